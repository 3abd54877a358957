"""The view of training and held-out error against the number of training rows."""

from collections.abc import Sequence

import numpy as np

from regcore.generalization import (
    TRAINING_SIZES,
    LearningCurvePoint,
    compute_observed_learning_curve,
    expected_learning,
    list_training_sizes,
)
from regview.figures import marks
from regview.figures.axes import AxisRange, build_axis
from regview.figures.palette import FIT_STYLE, HELD_OUT_STYLE, TRUTH_STYLE
from regview.figures.validation import ErrorCurve, ErrorCurvePlot, build_training_curve
from regview.formatting import format_number
from regview.lessons.polynomial.view_model import PolynomialViewModel
from regview.live.frame import FrameFunction, Readout, ViewFrame


def list_sizes(model: PolynomialViewModel) -> Sequence[int]:
    """Return the training sizes on the learning curve of `model`."""
    return TRAINING_SIZES if model.truth else list_training_sizes(len(model.train.x))


def compute_learning_curve(model: PolynomialViewModel) -> list[LearningCurvePoint]:
    """Simulate the curve from the truth of `model` if it is known. Otherwise fit subsets of its training rows."""
    if model.truth:
        return expected_learning(model.train.x, model.truth, model.seed)
    return compute_observed_learning_curve(model.train.x, model.train.y, model.validation, model.seed)


def build_learning_curve_view(
    model: PolynomialViewModel, points: Sequence[LearningCurvePoint], degree: int
) -> FrameFunction:
    """Return the frame for each training size among `points`, at `degree`, on the axes of `model`."""
    sizes = [len(point.x) for point in points]
    grid = model.make_grid()
    training_mse = np.array([point.training_mse[degree] for point in points])
    holdout_mse = np.array([point.holdout_mse[degree] for point in points])
    if model.truth:
        curve_name = "New rows"
        readout_label = "Expected MSE"
        method = "averaged over many samples of this size"
    else:
        curve_name = "Validation"
        readout_label = "Validation MSE"
        method = "for one random order of the training rows"

    x_axis = build_axis("Training rows, log scale", (sizes[0] / 1.15, sizes[-1] * 1.15), log=True)
    curves = [build_training_curve(training_mse), ErrorCurve(curve_name, holdout_mse, HELD_OUT_STYLE)]
    plot = ErrorCurvePlot("Learning curve", sizes, x_axis, curves, log=True, y_limits=_compute_y_range(points[-1]))
    noise_line = None
    if model.truth and model.truth.noise_variance:
        heights = [model.truth.noise_variance] * 2
        noise_line = marks.build_reference_line(
            "Noise variance", [1, 1000], heights, TRUTH_STYLE, dash="dash", legend=True
        )

    def build_frame(size: float) -> ViewFrame:
        index = sizes.index(int(size))
        point = points[index]
        max_degree = point.fits.basis.max_degree
        if degree <= max_degree:
            curve = model.clip_curves(point.fits.predict(grid)[degree])
            sentence = (
                f"With {len(point.x)} rows, degree {degree} has an error of {format_number(training_mse[index], 3)} "
                f"on them and {format_number(holdout_mse[index], 3)} on new rows, {method}. "
                "More rows tend to close that gap, but cannot bend a stiff model."
            )
        else:
            curve = np.full(len(grid), np.nan)
            sentence = (
                f"These {len(point.x)} rows determine only degrees up to {max_degree}. Add rows or lower the degree."
            )
        traces = [
            marks.build_points("Training rows", point.x, point.fits.y, size=6),
            marks.build_line("Fit", grid, curve),
        ]
        figures = [plot.build_figure(size, [noise_line]), model.build_data_figure("One sample of this size", traces)]
        readouts = [
            Readout("Training MSE", training_mse[index], FIT_STYLE),
            Readout(readout_label, holdout_mse[index], HELD_OUT_STYLE),
        ]
        return ViewFrame(figures, readouts, sentence, equal_widths=True)

    return build_frame


def _compute_y_range(largest_point: LearningCurvePoint) -> AxisRange:
    """Span from below the best degree's error to above degree 0's, so that the range is the same for every degree."""
    min_mse = float(np.nanmin(largest_point.holdout_mse))
    constant_mse = float(largest_point.holdout_mse[0]) or 1.0
    return max(min_mse, constant_mse / 1e4) / 10, constant_mse * 4
