"""The lasso, the tables and the readings of a fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regcore import ModelSpec
from regcore.project import Analysis
from regview.live.lasso import find_enclosed_rows
from regview.workbench import tables, views
from regview.workbench.interpretation import interpret_terms
from tests.analyze_driver import AnalyzeDriver, make_file


def make_analysis(columns, **keywords):
    table = make_file(pd.DataFrame(columns).to_parquet()).table
    predictors = [name for name in columns if name != "y"]
    return Analysis(table, ModelSpec.from_keywords(target="y", predictors=predictors, **keywords))


def get_row_trace(figure):
    return next(trace for trace in figure["data"] if trace["meta"].get("rows"))


def test_lasso_takes_every_row_in_its_region():
    x, y = np.random.default_rng(0).uniform(size=(2, 5000))
    analysis = make_analysis({"x": x, "y": y})
    figure = views.build_data_view(analysis, ["x"]).complete_figures[0]()
    expected = analysis.table.frame.index[(x > 0.2) & (y > 0.1) & (x + y < 1)]
    assert find_enclosed_rows(figure, [0.2, 0.9, 0.2], [0.1, 0.1, 0.8]) == expected.tolist()


@pytest.mark.parametrize("model", ["ols", "poisson", "logistic"])
def test_complete_figures_place_rows_where_they_are_drawn(model):
    rng = np.random.default_rng(0)
    columns = {"kind": rng.choice(list("abc"), 1500), "x": rng.normal(size=1500), "y": rng.integers(0, 2, 1500)}
    analysis = make_analysis(columns, model=model)
    frames = [views.build_data_view(analysis, ["kind"]), views.build_model_view(analysis, "kind")]
    for frame in [*frames, views.build_check_view(analysis)]:
        for index, figure in enumerate(frame.figures):
            if any(trace["meta"].get("rows") for trace in figure["data"]):
                drawn, complete = (
                    pd.DataFrame({"x": trace["x"], "y": trace["y"]}, trace["customdata"])
                    for trace in map(get_row_trace, [figure, frame.complete_figures[index]()])
                )
                assert (len(drawn), len(complete)) == (1000, 1500)
                np.testing.assert_allclose(complete.loc[drawn.index], drawn, atol=1e-9)


def test_powers_are_read_jointly():
    rng = np.random.default_rng(1)
    age = rng.uniform(20, 70, 200)
    analysis = make_analysis({"age": age, "y": age + rng.normal(0, 12, 200)}, degree=5)
    text = " ".join(interpret_terms(analysis))
    assert (analysis.fit.terms["p_value"] > 0.05).all()
    assert "no effect" not in text
    assert f"the terms with age show an effect (F = {analysis.fit.summary['f']:.3g} on 5 df" in text


def test_months_are_displayed_in_calendar_order_and_tested_jointly():
    months = ["Jan", "Feb", "Mar", "Apr", "May"]
    y = np.random.default_rng(0).normal(size=50)
    analysis = make_analysis({"month": months * 10, "y": y})
    table = tables.build_coefficient_table(analysis).frame
    assert table.index[1:].tolist() == ["month=Jan", "month=Feb", "month=Mar", "month=May"]
    assert table.loc["month=Jan", "Estimate"] == pytest.approx(y[::5].mean() - y[3::5].mean())
    reading = tables.build_interpretation_table(analysis).frame["Reading"].iloc[1]
    assert f"(F = {stats.f_oneway(*y.reshape(10, 5).T).statistic:.3g} on 4 df" in reading
    for frame in (views.build_data_view(analysis, ["month"]), views.build_model_view(analysis, "month")):
        assert list(frame.figures[0]["layout"]["xaxis"]["ticktext"]) == months


def test_odds_ratio_has_its_own_limits():
    y = [1] * 10 + [0] * 20 + [1] * 18 + [0] * 12
    table = tables.build_coefficient_table(make_analysis({"x": [0] * 30 + [1] * 30, "y": y}, model="logistic")).frame
    margin = 1.959964 * np.sqrt(1 / 10 + 1 / 20 + 1 / 18 + 1 / 12)  # Woolf's interval.
    expected = 3 * np.exp([0, -margin, margin])
    np.testing.assert_allclose(table.loc["x", ["Odds ratio", "Ratio, 95% low", "Ratio, 95% high"]], expected, rtol=1e-5)


def test_page_asks_for_uncertain_target_and_reads_typed_numbers():
    content = "a,b,c\n" + "".join(f"{i * i % 17},{i * 3 % 7},{i * 5 % 11}\n" for i in range(20))
    page = AnalyzeDriver(content, asks_target=True)
    assert page.content is None
    assert page.set_widget("pills", "first_target", "a").analysis.target == "a"
    assert page.content
    typical = page.open_step("predict").get_widget("text_input", "typed.number.0").value
    page.set_widget("text_input", "typed.number.0", "95,5").set_widget("text_input", "typed.number.0", "9x")
    assert page.project.spec.prediction.typed_values == {"b": 95.5}
    assert "b was not changed" in page.message_text
    assert (
        page.set_widget("text_input", "typed.number.0", "").get_widget("text_input", "typed.number.0").value == typical
    )
