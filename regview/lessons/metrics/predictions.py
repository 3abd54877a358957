"""Observed and predicted values, one of which receives an outlier, for the views of error metrics."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regcore.linalg.arrays import FloatArray, is_constant
from regcore.scores import Scores, compute_scores
from regcore.teaching.outliers import LineFitter, add_outlier
from regview.figures.axes import Axis, AxisRange, build_axis, format_axis_title
from regview.figures.palette import RESIDUAL_STYLE, get_series_style
from regview.lessons.sample import Sample

EXAMPLE_KEY = "outlier"  # The example whose predictor holds observed values and whose target holds predictions.
ABSOLUTE_ERROR_STYLE = get_series_style(1)
SQUARED_ERROR_STYLE = RESIDUAL_STYLE


@dataclass(frozen=True, eq=False)
class Predictions:
    """`observed` values in `unit`, and their `predicted` values. An outlier is added at `outlier_index`."""

    observed: FloatArray
    predicted: FloatArray
    outlier_index: int
    unit: str

    def add_outlier(self, size: float) -> FloatArray:
        """Return the predicted values with an outlier of `size`."""
        return add_outlier(self.predicted, self.outlier_index, size)

    def compute_scores(self, size: float) -> Scores:
        """Return the error metrics with an outlier of `size`."""
        return compute_scores(self.observed, self.add_outlier(size))

    def build_axis(self, name: str, limits: AxisRange, **attributes: Any) -> Axis:
        """Return an axis over `limits` with Plotly `attributes`, titled with `name` and the unit."""
        return build_axis(format_axis_title(name, self.unit), limits, **attributes)


def build_predictions(sample: Sample) -> Predictions:
    """Return the example's own predictions, or for any other `sample` those of its least-squares line.

    In the latter case the most accurate prediction gets the outlier, because raising a low one would reduce the error.
    """
    unit = sample.get_unit(sample.target)
    if sample.key == EXAMPLE_KEY:
        return Predictions(sample.x, sample.y, int(sample.x.argmax()), unit)
    predicted = LineFitter(sample.x).fit_least_squares(sample.y)(sample.x)
    return Predictions(sample.y, predicted, int(np.abs(sample.y - predicted).argmin()), unit)


def compute_default_outlier_size(sample: Sample) -> float:
    """Return the range of the observed values of `sample`, or their magnitude if they are constant."""
    observed = sample.x if sample.key == EXAMPLE_KEY else sample.y
    if is_constant(observed):
        return max(abs(float(observed[0])), 1.0)
    return float(np.ptp(observed))
