"""Analyze with a count, an amount, or several classes as its target."""

import numpy as np
import pandas as pd
import pytest

from regcore.project import edits
from regview.workbench.export.report import export_report
from tests.analyze_driver import AnalyzeDriver


def open_table(**link):
    rng = np.random.default_rng(0)
    x = rng.normal(size=150)
    frame = pd.DataFrame(
        {
            "x": x,
            "group": rng.choice(["a", "b"], 150),
            "rating": np.take(["low", "middle", "top"], np.digitize(x + rng.logistic(size=150), [-1, 1])),
            "passed": x + rng.normal(size=150) > 0,
            "cost": rng.gamma(3, np.exp(x / 2)),
            "visits": rng.poisson(5 * np.exp(x / 2) * rng.gamma(2, 1 / 2, 150)),
        }
    )
    return AnalyzeDriver(frame.to_csv(index=False), view="model", **link)


def test_overdispersed_poisson_fit_offers_negative_binomial():
    page = open_table().set_widget("selectbox", "target", "visits")
    assert "quasi-Poisson, because" in page.message_text
    page.click_button("Use classical errors")
    assert "times the variance that the model assumes" in page.message_text
    assert page.click_button("Use a negative binomial").analysis.fit.summary["theta"] > 0
    assert "times the variance" not in page.message_text


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("target", "model", "left_side"),
    [
        ("visits", "negative_binomial", "log(mean visits) ="),
        ("cost", "gamma", "log(mean cost) ="),
        ("passed", "probit", "probit(passed = True) ="),
        ("rating", "multinomial", "log-odds(rating = top, against low) ="),
        ("rating", "ordinal", "log-odds(rating above a threshold)"),
    ],
)
def test_every_step_shows_model(target, model, left_side):
    page = open_table()
    page.set_widget("selectbox", "target", target)
    page.set_widget("selectbox", "model", model)
    if model == "ordinal":
        assert "no known order" in page.message_text
        page.project.update_spec(edits.update_model, page.analysis.model, {"levels": ["low", "middle", "top"]})
        page.run()
    assert left_side in page.message_text
    page.assert_all_steps_valid()
    assert page.project.validation_result.comparison.scores.notna().all(axis=None)
    assert left_side in export_report(page.project.build_export_bundle())
