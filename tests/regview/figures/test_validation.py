import numpy as np
import pytest

from regcore.crossval import CrossValidation
from regview.figures.axes import build_axis
from regview.figures.validation import (
    ErrorCurvePlot,
    build_cross_validation_curve,
    build_training_curve,
    build_validation_curve,
)
from tests.regview.figures.traces import get_traces_by_name

X_AXIS = build_axis("Degree", (0, 4))
TRAINING_CURVE = build_training_curve(np.array([1, 0.3, 0.1, 0.05, 0]))


def test_log_axis_clips_errors_and_marks_them_with_arrows():
    held_out = build_validation_curve(np.array([1.1, 0.4, 0.2, 3, 1e9]))
    plot = ErrorCurvePlot("Errors", range(5), X_AXIS, [TRAINING_CURVE, held_out], log=True)
    traces = get_traces_by_name(plot.build_figure(4))
    assert plot.y_range == pytest.approx((0.002 / 1.5, 30))
    assert traces["Validation"]["marker"]["symbol"][-1] == "arrow-up"
    assert traces["Validation"]["customdata"][-1] == 1e9
    assert traces["Training"]["marker"]["symbol"][-1] == "arrow-down"
    assert 20 < traces["Validation now"]["y"][0] < 30
    assert traces["Best"]["x"] == [2]
    assert plot.build_figure()["layout"]["yaxis"]["ticktext"] == ["0.01", "0.1", "1", "10"]


def test_cross_validation_curve_has_error_bars_and_selections_at_decreasing_positions():
    result = CrossValidation(np.empty((3, 5)), np.array([3, 1.2, 1, 2, np.nan]), np.full(5, 0.25), 2, 1)
    traces = get_traces_by_name(
        ErrorCurvePlot("Errors", [4, 3, 2, 1, 0], X_AXIS, [build_cross_validation_curve(result)]).build_figure(3.5)
    )
    assert traces["± 1 standard error"]["y"][:2].tolist() == [2.75, 3.25]
    assert (traces["Best"]["x"], traces["One-SE"]["x"]) == ([2], [3])
    assert traces["Validation now"]["y"] == [pytest.approx(2.1)]


def test_hover_labels_replace_positions():
    curve = get_traces_by_name(
        ErrorCurvePlot("Errors", range(5), X_AXIS, [TRAINING_CURVE], hover_labels=list("abcde")).build_figure()
    )["Training"]
    assert curve["hovertext"] == list("abcde")
    assert "%{x" not in curve["hovertemplate"]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("value", [0.0, np.nan, 5.0])
def test_constant_or_missing_errors_have_valid_range(value, log):
    low, high = ErrorCurvePlot("Errors", range(5), X_AXIS, [build_validation_curve(np.full(5, value))], log=log).y_range
    assert 0 <= low < high < np.inf
