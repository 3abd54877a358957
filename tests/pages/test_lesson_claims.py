"""The lessons' computed sentences and rounded numbers agree with their readouts, on data with years and millions."""

import re

import numpy as np
import pandas as pd
import pytest

from regview.state.upload import Upload
from tests.page_driver import PageDriver, run_python
from tests.pages.claim_helpers import NUMBER, UPLOADS, find_trace, get_values, iter_frames, open_view, parse_displayed
from tests.pages.view_helpers import assert_script_prints_readouts

GROWTH = UPLOADS["growth"]


def test_race_calls_batch_diverged_before_it_is_stopped():
    link = {"view": "race", "rate": 0.0408}
    view = open_view("descent", **link)
    assert view.readouts["Batch, MSE"].value == "diverged"
    assert view.frame.sentence.startswith("Batch")
    assert_script_prints_readouts("descent", link, ["Batch, MSE", "Mini-batch, MSE", "Adam, MSE"])
    assert "Batch is diverging" in open_view("descent", view="race", rate=0.0315).frame.sentence


def test_iteration_slider_steps_by_one():
    assert open_view("descent", steps=10_000).sliders["iteration"].to_dict("primary")["increment"] == 1


@pytest.mark.parametrize("link", [{}, {"folds": 5, "ridge": 0.001}])
def test_cross_validated_degree_and_penalty_reach_test_set(link):
    page = PageDriver("polynomial", view="folds", **link)
    degree = int(page.readouts["Best degree"])
    page.app.session_state["settings.polynomial"].values["view"] = "test"
    assert int(page.run().link["degree"]) == degree > 1
    test = open_view("polynomial", **page.link)
    fitted = open_view("polynomial", degree=degree, ridge=link.get("ridge", 0))
    assert test.readouts["Validation MSE"].value == fitted.readouts["Validation MSE"].value
    assert_script_prints_readouts("polynomial", {"view": "folds", **link}, ["Best degree", "Validation MSE"], rel=1e-5)


def test_test_error_stays_sealed_for_other_penalties():
    page = PageDriver("polynomial", view="test", degree=15, ridge=0.001)
    next(button for button in page.app.button if button.label == "Open the test set").click()
    link = page.run().link
    assert "degree 15 with λ = 0.001" in page.frame["sentence"]
    assert_script_prints_readouts("polynomial", link, ["Test MSE"], rel=1e-5)
    assert open_view("polynomial", **link | {"ridge": 0.01}).readouts["Test MSE"].value == "sealed"


def test_excessive_penalty_is_called_underfitting_at_every_degree():
    sentences = [frame.sentence for _, frame in iter_frames(open_view("polynomial", ridge=10))]
    assert all(sentence.startswith("Underfitting") and "ower λ" in sentence for sentence in sentences)
    assert "Underfitting" not in open_view("polynomial", degree=18, ridge=0.001).frame.sentence


def test_few_validation_rows_give_no_diagnosis():
    for _, frame in iter_frames(open_view("polynomial", UPLOADS["short line"], view="degree")):
        assert "too few to rank" in frame.sentence


@pytest.mark.parametrize("name", ["growth", "decay"])
def test_amplitude_is_the_same_on_every_tab(name):
    solver = open_view("exponential", UPLOADS[name], view="solver")
    *_, (_, last_frame) = iter_frames(solver)
    fitted = open_view("exponential", UPLOADS[name], view="read")
    amplitude = parse_displayed(fitted.readouts["Amplitude A, with 95% interval"].value.split()[0])
    assert amplitude == pytest.approx(get_values(last_frame)["Amplitude A"], rel=1e-3)
    assert fitted.frame.notes[0] == last_frame.notes[0]
    assert re.search(r"at Year = \d{4}\.$", fitted.frame.notes[0])
    link = {"view": "read", "data": "upload"}
    assert_script_prints_readouts("exponential", link, ["Time to level"], UPLOADS[name])


@pytest.mark.parametrize(("column", "unit"), [("Year", "years"), ("Batch", "units of Batch")])
def test_half_life_has_unit(column, unit):
    upload = Upload("mine.csv", UPLOADS["decay"].frame.rename(columns={"Year": column}), column)
    assert re.search(rf"halves every {NUMBER} {unit}\.", open_view("exponential", upload, view="hand").frame.sentence)


@pytest.mark.parametrize("name", ["growth", "decay"])
def test_extrapolated_curves_stay_on_chart(name):
    frame = open_view("exponential", UPLOADS[name], view="rivals").frame
    low, high = frame.figures[0]["layout"]["yaxis"]["range"]
    assert all(low <= value <= high for value in get_values(frame).values())
    for path, view, trace_name in [
        ("exponential", "rivals", "Exponential"),
        ("exponential", "rivals", "Line on log y"),
        ("exponential", "read", "Best curve"),
    ]:
        figure = open_view(path, UPLOADS[name], view=view).frame.figures[0]
        low, high = figure["layout"]["yaxis"]["range"]
        y = find_trace(figure, trace_name)["y"]
        assert low <= y.min() <= y.max() <= high


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(("column_number", "column"), [(1, "Year"), (2, "Budget")])
def test_stated_logistic_rule_reproduces_stated_counts(column_number, column, positive):
    view = open_view("logistic", GROWTH, view="threshold", x=column_number, positive=positive)
    x = GROWTH.frame[column]
    is_positive = GROWTH.frame["Won"] == ["no", "yes"][positive]
    pattern = rf"is ({NUMBER}) or (more|less)\. That finds (\d+) of .* includes (\d+) of"
    matches = [match for _, frame in iter_frames(view) if (match := re.search(pattern, frame.sentence))]
    assert len(matches) > 50
    for match in matches:
        boundary = parse_displayed(match[1])
        is_selected = x >= boundary if match[2] == "more" else x <= boundary
        assert [(is_selected & is_positive).sum(), (is_selected & ~is_positive).sum()] == [int(match[3]), int(match[4])]


def test_odds_ratio_of_large_predictor_uses_round_step():
    link = {"view": "odds", "data": "upload", "x": 2}
    assert_script_prints_readouts("logistic", link, ["Odds ratio, per 100,000"], GROWTH)
    ratio = open_view("logistic", GROWTH, **link).readouts["Odds ratio, per 100,000"].value
    frame = open_view("logistic", GROWTH, view="ratios", ratios_x=2).frame
    assert "Budget is 100,000 units higher" in frame.sentence
    assert find_trace(frame.figures[0], "Values")["text"][0].startswith(f"per 100,000: {ratio:.2f} (")


@pytest.mark.parametrize(
    "link", [{"view": "both"}, {"view": "geometry", "method": "ridge"}, {"view": "geometry", "method": "net"}]
)
def test_constraint_region_is_visible_for_target_in_millions(link):
    for figure in open_view("regularization", GROWTH, **link).frame.figures[: 2 if link["view"] == "both" else 1]:
        assert np.max(find_trace(figure, "Allowed")["y"]) > 0.15 * figure["layout"]["yaxis"]["range"][1]


@pytest.mark.parametrize("training_amounts", [[], [2.0]])
def test_rainfall_script_runs_with_almost_no_positive_training_row(training_amounts):
    y = np.zeros(30)
    y[10 : 10 + len(training_amounts)] = training_amounts
    y[-3:] = [1, 3, 4]
    columns = {"day": pd.date_range("2020-01-01", periods=30), "y": y}
    view = open_view("rainfall", Upload("mine.csv", pd.DataFrame(columns), "dry"), view="errors")
    printed = run_python(view.context.render_script())
    for label, value in get_values(view.frame).items():
        assert float(printed[label]) == pytest.approx(value, rel=1e-5, nan_ok=True), label
