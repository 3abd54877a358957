"""The view that standardizes the predictor gradually, reducing the condition number to 1."""

import numpy as np

from regcore.teaching.descent import LossSurface, count_steps_to_converge, run_batch_descent
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.common import build_contour_lines
from regview.figures.palette import FOREGROUND_STYLE, GUESS_STYLE, REFERENCE_STYLE
from regview.formatting import format_number, format_signed_term
from regview.lessons.descent.contour_plot import compute_equal_aspect_ranges
from regview.live.frame import FrameFunction, Readout, ViewFrame

# The slider centers x up to CENTERED_PERCENT, and scales it from there up to SCALED_PERCENT.
CENTERED_PERCENT = 50.0
SCALED_PERCENT = 100.0

_STEP_COUNT = 30
_ITERATIONS = np.arange(_STEP_COUNT + 1.0)
_START = np.zeros(2)
_NOTE = "Each run takes its fastest rate without overshoot. The steps counted close 99% of the distance from any start."


def split_progress(percent: float) -> tuple[float, float]:
    """Return the fractions of centering and of scaling at the slider's `percent`."""
    return min(percent / CENTERED_PERCENT, 1.0), max(percent / CENTERED_PERCENT - 1, 0.0)


def build_standardization_frames(raw_surface: LossSurface, predictor: str) -> FrameFunction:
    """Return the frames of `raw_surface` by percent of standardization. `predictor` is the column's name."""
    optima = np.array(
        [raw_surface.standardize(*split_progress(percent)).optimum for percent in (0, CENTERED_PERCENT, SCALED_PERCENT)]
    )
    intercept_range, slope_range = compute_equal_aspect_ranges(np.vstack([_START, 1.25 * optima]))
    contour_axes = build_axis("Intercept", intercept_range), build_axis("Slope on z", slope_range)
    distance_axes = build_axis("Iteration", (-0.5, _STEP_COUNT + 0.5)), build_axis("Distance left (%)", (-3, 103))
    baseline = run_batch_descent(raw_surface, _START, raw_surface.overshoot_limit, _ITERATIONS)
    contour_levels = raw_surface.min_mse + baseline.excess_mse[0] * np.geomspace(0.05, 3.3, 8) ** 2
    baseline_curve = marks.build_line("With x", _ITERATIONS, 100 * baseline.relative_distance, REFERENCE_STYLE, width=2)
    start_marker = marks.build_marker("Start", 0, 0, FOREGROUND_STYLE, symbol="circle")

    def build_frame(percent: float) -> ViewFrame:
        surface = raw_surface.standardize(*split_progress(percent))
        learning_rate = surface.overshoot_limit
        trajectory = run_batch_descent(surface, _START, learning_rate, _ITERATIONS)
        intercepts, slopes = trajectory.coefficients.T
        traces = [
            build_contour_lines("Equal MSE", surface.quadratic_loss, contour_levels),
            marks.build_line(f"First {_STEP_COUNT} steps", intercepts, slopes, GUESS_STYLE),
            start_marker,
            marks.build_optimum_marker("Optimum", surface.optimum[0], surface.optimum[1]),
        ]
        curve = marks.build_line("With z in its place", _ITERATIONS, 100 * trajectory.relative_distance, GUESS_STYLE)
        hint = "The best line never changes."
        figures = [
            build_figure("The loss from above", traces, *contour_axes, hint=hint, equal_aspect=True),
            build_figure("How far from the optimum", [baseline_curve, curve], *distance_axes),
        ]
        readouts = [
            Readout("Descent's predictor", _format_transform(surface, percent), full_width=True),
            Readout("Condition number", format_number(surface.condition_number, 3)),
            Readout("Stability limit", surface.stability_limit),
            Readout("Learning rate η", learning_rate, GUESS_STYLE),
            Readout("Steps to close 99%", count_steps_to_converge(surface, learning_rate), GUESS_STYLE),
        ]
        return ViewFrame(figures, readouts, _describe_conditioning(surface, percent, predictor), [_NOTE])

    return build_frame


def _format_transform(surface: LossSurface, percent: float) -> str:
    centered = f"x {format_signed_term(-surface.shift, 3)}" if surface.shift else "x"
    if percent > CENTERED_PERCENT:
        return f"z = ({centered}) / {format_number(surface.scale, 3)}"
    return f"z = {centered}"


def _describe_conditioning(surface: LossSurface, percent: float, predictor: str) -> str:
    ratio = format_number(surface.condition_number, 3)
    conditioning = f"The bowl bends {ratio} times as sharply across the valley as along it."
    if percent == 0:
        return f"{conditioning} Slide right to center {predictor}, and then to scale it."
    if percent < CENTERED_PERCENT:
        return f"Subtracting the mean turns the valley, so intercept and slope trade off less. {conditioning}"
    if percent < SCALED_PERCENT:
        return f"Centered, the valley lines up with the axes. Scaling then evens it out. {conditioning}"
    return (
        "The bowl is round, so downhill points straight at the optimum and one step can land on it. "
        "With several predictors, their correlations would still leave a valley."
    )
