import numpy as np
import pandas as pd

from regview.figures.common import build_extrapolation_region, build_fit_traces, build_x_handle


def test_extrapolation_region_covers_both_sides_of_data():
    left, right = build_extrapolation_region([4, 2, 6], (0, 10), (-1, 1))["x"].reshape(2, -1)[:, :2]
    assert (left.tolist(), right.tolist()) == ([0, 2], [6, 10])


def test_x_handle_is_on_its_line_within_y_range():
    line, handle = build_x_handle(3, (10, 20))
    assert (line["x"], handle["x"]) == ([3, 3], [3])
    assert 19 < handle["y"][0] < 20


def test_fit_curve_is_drawn_above_its_bands():
    predictions = pd.DataFrame({"pred_low": [1], "conf_low": [2], "fitted": [3], "conf_high": [4], "pred_high": [5]})
    traces = build_fit_traces("Fit", np.zeros(1), predictions, prediction_band=True)
    assert [trace["y"].tolist() for trace in traces] == [[1, 5], [2, 4], [3]]
