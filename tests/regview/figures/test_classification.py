import numpy as np
import pytest

from regcore.classification import auc, calibration, confusion, roc
from regview.figures.classification import (
    add_threshold_marker,
    build_calibration_figure,
    build_confusion_figure,
    build_roc_figure,
)
from tests.regview.figures.traces import get_traces_by_name

Y = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
PROBABILITIES = np.array([0.9, 0.8, 0.7, 0.1, 0.85, 0.75, 0.3, 0.2, 0.15, 0.05])


def test_confusion_counts_are_at_predicted_and_observed_class():
    figure = build_confusion_figure(confusion(Y, PROBABILITIES), "<b>ill", "well")
    counts = get_traces_by_name(figure)["Counts"]
    assert dict(zip(zip(counts["x"], counts["y"], strict=True), counts["text"], strict=True)) == {
        (1, 1): "3<br>true positive",
        (0, 1): "1<br>false negative",
        (1, 0): "2<br>false positive",
        (0, 0): "4<br>true negative",
    }
    assert figure["layout"]["xaxis"]["ticktext"] == ["Predicted well", "Predicted &lt;b&gt;ill"]


def test_confusion_areas_are_proportional_to_counts_within_class():
    traces = get_traces_by_name(build_confusion_figure(confusion(Y, PROBABILITIES), 1, 0))
    true_positive_side = np.ptp(traces["Right"]["x"][:5])
    false_negative_side = np.ptp(traces["Wrong"]["x"][6:11])
    assert (true_positive_side / false_negative_side) ** 2 == pytest.approx(3)


def test_threshold_marker_is_at_false_positive_rate_and_recall():
    roc_figure = build_roc_figure(roc(Y, PROBABILITIES), auc(Y, PROBABILITIES))
    marker = get_traces_by_name(add_threshold_marker(roc_figure, confusion(Y, PROBABILITIES)))["This threshold"]
    assert (marker["x"], marker["y"]) == ([2 / 6], [3 / 4])


def test_calibration_plots_observed_against_predicted():
    bins = get_traces_by_name(build_calibration_figure(calibration(Y, PROBABILITIES, 2), "ill"))["A bin of rows"]
    np.testing.assert_allclose([bins["x"], bins["y"]], [[0.16, 0.8], [0.2, 0.6]])
