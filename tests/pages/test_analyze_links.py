"""Links to the Analyze page."""

import pytest

from pages.analyze import VIEWS
from regcore.models.registry import list_definitions
from regcore.project import ModelChoices, Project
from regview.workbench.link import build_analysis_parsers
from tests.analyze_driver import AnalyzeDriver

INVALID_TEXTS = ["", "nan", "-1", "1e999", "mpg", "mpg:mpg", "origin:2", "time:origin", "model=x"]


def test_link_reopens_same_analysis_of_example():
    page = AnalyzeDriver(data="penguins", view="model").set_widget("selectbox", "target", "bill depth")
    page.set_widget("multiselect", "predictors", ["body mass", "species"])
    page.set_widget("multiselect", "log", ["bill depth"]).set_widget("multiselect", "powers", ["body mass"])
    page.set_widget("multiselect", "interactions", [("body mass", "species")])
    page.set_widget("selectbox", "baseline.1", "Gentoo").set_widget("selectbox", "covariance", "HC3")
    page.replace_spec(excluded_rows=frozenset({3, 9}))
    page.open_step("compare").click_button("Keep the current")
    page.set_widget("selectbox", "split", "time").set_widget("toggle", "seal", True)
    page.set_widget("multiselect", "alternatives", []).set_widget("number_input", "split.fold_count", 3)
    page.open_step("model").set_widget("selectbox", "model", "elastic_net").set_widget("text_input", "mix", "0.25")
    page.open_step("predict").set_widget("text_input", "typed.number.0", "4321,5").set_widget("selectbox", "level", 0.8)

    reopened = AnalyzeDriver(**page.link)
    assert reopened.link == page.link
    assert reopened.readouts == page.readouts
    assert "not understood" not in reopened.message_text
    assert reopened.open_step("compare").get_table("RMSE").equals(page.open_step("compare").get_table("RMSE"))
    assert reopened.project.spec.kept_models == page.project.spec.kept_models != ()
    assert reopened.click_button("Reset").link == {"data": "penguins"}


@pytest.mark.parametrize(
    "link",
    [
        {"data": "auto", "predictors": "none", "intercept": "0"},
        {"data": "challenger", "positive": "no", "penalty": "0.5"},
        {"data": "engel", "model": "curve", "expression": "a * x / (b + x)", "start": "a:2000.0,b:1000.0"},
        {"data": "laguardia", "predictors": "date", "at": "date:2013-05-01", "view": "predict"},
        {"data": "auto", "plots": "none", "rivals": "none", "time_ordered": "0", "source": "typed", "split": "time:1"},
    ],
)
def test_link_round_trips(link):
    assert AnalyzeDriver(**link).link == link


@pytest.mark.parametrize("text", ["1", *(pytest.param(text, marks=pytest.mark.exhaustive) for text in INVALID_TEXTS)])
def test_invalid_link_values_warn_and_all_steps_render(text):
    keys = AnalyzeDriver(data="auto").settings.declared_names - {"data", "view"}
    page = AnalyzeDriver(data="auto", view="model", **dict.fromkeys(keys, text))
    assert "not understood" in page.message_text
    for view in VIEWS:
        assert page.open_step(view).content or page.messages


def test_link_contains_nothing_from_upload():
    page = AnalyzeDriver(
        "size,age,price\n1,5,2\n2,3,5\n3,9,5\n4,1,9\n5,2,9\n6,4,13\n", data="auto", view="model", log="mpg"
    )
    page.open_step("data").set_widget("selectbox", "data", "upload").open_step("model")
    page.set_widget("multiselect", "predictors", ["size"]).set_widget("selectbox", "model", "ridge")
    assert page.link == {"view": "model"}
    assert page.open_step("data").set_widget("selectbox", "data", "auto").link == {"data": "auto", "log": "mpg"}


def test_model_parameters_do_not_collide_with_other_link_keys():
    reserved_keys = {"data", "view", "selected", "present", *ModelChoices.__struct_fields__}
    reserved_keys |= build_analysis_parsers(Project.from_example("auto").table).keys()
    for definition in list_definitions():
        assert not reserved_keys & {parameter.name for parameter in definition.form_parameters}, definition.name
