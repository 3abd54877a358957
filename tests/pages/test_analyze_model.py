"""The Model step: the formula box, the parameter fields, and every model in the menu."""

import numpy as np
import pandas as pd
import pytest

from regcore.models.registry import list_definitions
from regcore.project import Project, edits
from regcore.project.formula_edit import apply_formula
from regview.state.settings import Settings
from regview.workbench.export.script import export_script
from regview.workbench.link import apply_link, encode_link
from tests.analyze_driver import AnalyzeDriver

TARGETS_BY_KIND = {"BINARY": "passed", "CLASSES": "rating", "COUNT": "visits", "NONNEGATIVE": "visits"}


def open_table(**changes):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 4, 90)
    frame = pd.DataFrame(
        {
            "x": x,
            "z": x + rng.normal(size=90),
            "w": rng.integers(1, 4, 90),
            "arm": rng.choice(list("abc"), 90),
            "site": np.repeat(list("ABCDEF"), 15),
            "rating": np.take(["low", "middle", "top"], np.digitize(x + rng.logistic(size=90), [2, 3])),
            "passed": x + rng.normal(size=90) > 2.5,
            "visits": rng.poisson(x / 2),
            "y": 20 * x / (1 + x) + rng.normal(0, 0.5, 90) + np.repeat(rng.normal(size=6), 15),
        }
    )
    page = AnalyzeDriver(frame.to_csv(index=False), view="model")
    keywords = {"target": "y", "predictors": ["x", "arm"]} | changes
    page.project.update_spec(edits.set_current_model, page.analysis.model.from_keywords(**keywords))
    return page.run()


def test_formula_and_menus_follow_each_other_and_mistake_keeps_result():
    page = open_table()
    assert page.get_widget("text_input", "formula").value == "y ~ x + arm"
    page.set_widget("text_input", "formula", "log(y) ~ z * arm")
    assert page.get_widget("multiselect", "predictors").value == ["z", "arm"]
    model = page.analysis.model
    assert (model.terms.log, model.terms.interactions, model.terms.formula) == (("y",), (("z", "arm"),), "")

    page.set_widget("text_input", "formula", "y ~ x + sitte")
    assert "At character 9" in page.message_text
    assert any("<mark>sitte</mark>" in message for message in page.messages)
    assert page.analysis.model == model
    assert page.content
    assert page.click_button("Use site").analysis.model.terms.predictors == ("x", "site")

    page.set_widget("text_input", "formula", "y ~ log(arm)")
    assert "The model has not changed" in page.message_text
    page.set_widget("multiselect", "predictors", ["x"])
    assert page.get_widget("text_input", "formula").value == "y ~ x"


def test_random_term_selects_mixed_model_and_shows_variances():
    page = open_table().set_widget("text_input", "formula", "y ~ x + (1 | site)")
    assert page.get_table("Variance")["Variance"].tolist() == page.analysis.fit.variance_components["variance"].tolist()
    assert page.set_widget("text_input", "formula", "y ~ x").analysis.model.model == "ols"


@pytest.mark.parametrize(
    "keywords",
    [
        {"weights": "weight", "covariance": "HAC", "lags": 3},
        {"autocorrelation": "ar1"},
        {"frequency": "cylinders", "absorb": ["origin"]},
        {"instruments": {"horsepower": ["weight", "cylinders"]}},
        {"model": "curve", "curve": "power_law", "by": "origin"},
        {"formula": "mpg ~ ns(horsepower, df = 3) + I(weight / 1000)"},
        {"formula": "mpg ~ horsepower * weight * origin"},
        {"formula": "mpg ~ horsepower + factor(cylinders)"},
    ],
)
def test_keywords_round_trip_through_link_and_script(keywords):
    project = Project.from_example("auto")
    default_spec = project.spec
    if "formula" in keywords:
        project.update_spec(apply_formula, project.table, keywords["formula"])
    else:
        model = project.analysis.model.from_keywords(target="mpg", predictors=["horsepower"], **keywords)
        project.update_spec(edits.set_current_model, model)
        assert project.analysis.model == model
    linked = apply_link(default_spec, Settings(encode_link(project.spec, project.table)), project.table)
    assert Project(linked).analysis.model == project.analysis.model
    namespace = {}
    exec(export_script(project.build_export_bundle()), namespace)
    pd.testing.assert_frame_equal(namespace["fit"].terms, project.analysis.fit.terms)


@pytest.mark.exhaustive
def test_parameter_fields_appear_when_relevant():
    page = open_table(predictors=["x", "z", "site"])

    def set_option(widget_type, name, value):
        page.app.session_state["open.Options"] = True
        page.run().app.session_state["open.Options"] = True
        return page.set_widget(widget_type, name, value).analysis.model

    set_option("selectbox", "covariance", "HAC")
    assert set_option("number_input", "lags", 2).parameters["lags"] == 2
    assert not set_option("selectbox", "covariance", "classical").parameters
    assert set_option("multiselect", "absorb", ["site"]).terms.predictors == ("x", "z")
    assert "instruments" not in set_option("multiselect", "instrumented", ["x"]).parameters
    assert set_option("multiselect", "instruments", ["z"]).terms.predictors == ("x",)
    assert page.analysis.fit.summary["first_stage_f"] > 10
    page.set_widget("selectbox", "model", "mixed").set_widget("selectbox", "random_intercept", "site")
    assert page.get_widget("text_input", "formula").value == "y ~ x + (1 | site)"
    assert page.analysis.fit.group_counts == {"site": 6}
    page.set_widget("selectbox", "model", "curve").set_widget("selectbox", "curve", "michaelis_menten")
    assert page.analysis.fit.summary["converged"]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "keywords",
    [
        {"weights": "w"},
        {"frequency": "w"},
        {"absorb": ["site"]},
        {"autocorrelation": "ar1"},
        {"instruments": {"x": ["z"]}},
        {"model": "mixed", "random_intercept": "site"},
        {"model": "curve", "predictors": ["x"], "curve": "michaelis_menten", "by": "arm"},
        {"model": "logistic", "target": "passed", "frequency": "w"},
        {"model": "poisson", "target": "visits", "exposure": "w"},
        *(
            {"model": item.name, "target": TARGETS_BY_KIND.get(item.target_kind.name, "y")}
            for item in list_definitions()
        ),
    ],
    ids=lambda keywords: "-".join([keywords.get("model", "ols"), *sorted(keywords.keys() - {"model", "target"})]),
)
def test_every_step_renders_every_model(keywords):
    page = open_table(**keywords).replace_spec(alternative_models=())
    assert page.analysis.model.model == keywords.get("model", "ols")
    page.assert_all_steps_valid()
