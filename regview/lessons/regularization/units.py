"""The view of how rescaling one predictor changes a penalized fit, with and without standardization."""

from collections.abc import Sequence

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.penalties import Path, condense, solve_path
from regview.figures.axes import compute_axis_range
from regview.figures.coefficient_paths import CoefficientPaths
from regview.figures.palette import FIT_STYLE
from regview.formatting import format_number, truncate_label
from regview.lessons.common import stack_predictors
from regview.lessons.regularization.view_model import select_solution
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def rescale_predictor(sample: Sample, column: int, factor: float) -> FloatArray:
    """Return the predictors of `sample`, with the one at index `column` multiplied by `factor`."""
    x = stack_predictors(sample)
    x[:, column] *= factor
    return x


def build_units_view(
    sample: Sample, column: int, factor: float, mix: float, penalties: Sequence[float], *, standardize: bool
) -> FrameFunction:
    """Return the frame for each of `penalties`: fits to `sample` before and after multiplying `column` by `factor`.

    `mix` and `standardize` apply to both fits.
    """
    name = truncate_label(sample.predictors[column])
    original_x = stack_predictors(sample)
    rescaled_x = rescale_predictor(sample, column, factor)
    original_path = solve_path(condense(original_x, sample.y, standardize=standardize), penalties, mix)
    rescaled_path = solve_path(condense(rescaled_x, sample.y, standardize=standardize), penalties, mix)
    y_range = compute_axis_range(0, _compute_effects(original_path), _compute_effects(rescaled_path), padding=0.08)

    def build_path_plot(path: Path, title: str) -> CoefficientPaths:
        y_title = "Effect of one standard deviation"
        return CoefficientPaths(path, sample.predictors, title, y_title, y_range, multipliers=path.data.column_norms)

    original_plot = build_path_plot(original_path, "In the original units")
    rescaled_plot = build_path_plot(rescaled_path, f"With {name} multiplied")
    # The solver's error in the fitted values, plus the rounding of y itself.
    tolerance = 1e-9 * original_path.data.target_norm + 1e-12 * np.abs(sample.y).max()

    def build_frame(penalty: float) -> ViewFrame:
        original = select_solution(original_path, penalty)
        rescaled = select_solution(rescaled_path, penalty)
        effect_before = _compute_effects(original)[0, column]
        effect_after = _compute_effects(rescaled)[0, column]
        max_change = float(np.abs(original.predict(original_x) - rescaled.predict(rescaled_x)).max())
        if max_change <= tolerance:
            max_change = 0.0
        readouts = [
            Readout("Effect before", effect_before, FIT_STYLE),
            Readout("Effect after", effect_after, FIT_STYLE),
            Readout("Largest change in a prediction", max_change, full_width=True),
        ]
        if standardize:
            sentence = f"Standardizing divides the unit out again, so the unit of {name} changes nothing at any λ."
        elif factor == 1:
            sentence = f"Both figures use the same units. Multiply {name} by another number to change its unit."
        elif not max_change:
            sentence = "The predictions agree here. A unit matters only through the penalty on its own coefficient."
        else:
            sentence = _describe_effect_change(name, factor, effect_before, effect_after)
        figures = [
            original_plot.build_figure(penalty, original.weights[0]),
            rescaled_plot.build_figure(penalty, rescaled.weights[0]),
        ]
        return ViewFrame(figures, readouts, sentence, equal_widths=True)

    return build_frame


def _compute_effects(path: Path) -> FloatArray:
    """Return each coefficient times its predictor's standard deviation."""
    return path.weights * path.data.column_norms


def _describe_effect_change(name: str, factor: float, effect_before: float, effect_after: float) -> str:
    before = format_number(effect_before, 3)
    after = format_number(effect_after, 3)
    if before == after:
        return f"At this λ the effect of {name} is about {before} in either unit. Try another λ or factor."
    if factor > 1:
        cause = f"Larger numbers for {name} need a smaller coefficient, which costs less."
    else:
        cause = f"Smaller numbers for {name} need a larger coefficient, which costs more."
    return f"{cause} The information is the same, yet its effect goes from {before} to {after}."
