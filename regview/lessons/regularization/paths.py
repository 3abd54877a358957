"""The view of coefficient paths and their cross-validation, for any number of predictors."""

from collections.abc import Sequence

import numpy as np

from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.penalties import Path
from regview.figures import marks
from regview.figures.axes import build_axis, compute_axis_range
from regview.figures.coefficient_paths import CoefficientPaths
from regview.figures.palette import FIT_STYLE
from regview.lessons.regularization.coefficient_chart import CoefficientChart
from regview.lessons.regularization.view_model import (
    RIDGE_MIX,
    TuningViewModel,
    compute_true_weights,
    explain_non_uniqueness,
    get_method,
    select_labels,
    select_solution,
)
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_paths_view(model: TuningViewModel) -> FrameFunction:
    """Return the frame for each penalty: the paths and validation of `model`, and the true weights if known."""
    names = model.sample.predictors
    path = model.path
    true_weights = compute_true_weights(model.sample, path.data)
    path_plot = CoefficientPaths(
        path, names, f"{get_method(model.mix)} paths", max_labels=10 if len(names) <= 10 else 6
    )
    error_plot = model.build_error_plot(model.scale.build_axis())
    value_axis = build_axis("Coefficient β", compute_axis_range(path.weights, true_weights, 0, padding=0.12))
    chart = CoefficientChart(names, value_axis, true_weights)
    indices = np.arange(len(names), dtype=float)
    bar_width = 6 if len(names) < 20 else 4

    notes = [note.message for note in model.folds.notes]
    constant_names = select_labels(names, ~path.data.varying)
    if constant_names:
        notes.append(f"With only one value, {format_list(constant_names, 3)} cannot be used.")

    def build_frame(penalty: float) -> ViewFrame:
        solution = select_solution(path, penalty)
        weights = solution.weights[0]
        figures = [path_plot.build_figure(penalty, weights), error_plot.build_figure(model.scale.to_position(penalty))]
        if len(true_weights):
            estimates = marks.build_vertical_segments("Estimate", indices, 0, weights, FIT_STYLE, width=bar_width)
            figures.append(chart.build_figure("Against the truth", [estimates]))
        readouts = model.build_readouts(solution)
        readouts.append(Readout("Predictors kept", f"{np.count_nonzero(weights)} of {len(names)}"))
        sentence = f"{_describe_selection(solution, names, true_weights)} {model.describe_penalty(penalty)}"
        return ViewFrame(figures, readouts, sentence, notes + _list_warnings(solution, names))

    return build_frame


def _describe_selection(solution: Path, names: Sequence[str], true_weights: FloatArray) -> str:
    is_active = solution.weights[0] != 0
    method = get_method(solution.mix)
    if not solution.penalties[0]:
        return "With no penalty this is least squares, which has the lowest training error."
    if not is_active.any():
        return "Every coefficient is exactly 0. Only the unpenalized intercept is left, and it predicts the mean."
    if solution.mix == RIDGE_MIX:
        return "Ridge shrinks the coefficients as a whole, but selects no predictors."
    if len(true_weights) and not true_weights.all():
        is_relevant = true_weights != 0
        return (
            f"{method} keeps {is_active[is_relevant].sum()} of the {is_relevant.sum()} predictors that matter, "
            f"and {is_active[~is_relevant].sum()} of the {(~is_relevant).sum()} that do not."
        )
    if is_active.all():
        return f"{method} still keeps every predictor."
    if is_active.mean() <= 0.5:
        return f"{method} keeps only {format_list(select_labels(names, is_active), 4)}."
    return f"{method} drops {format_list(select_labels(names, ~is_active), 4)}."


def _list_warnings(solution: Path, names: Sequence[str]) -> list[str]:
    warnings = []
    reason = explain_non_uniqueness(solution, names)
    if reason:
        warnings.append(f"This answer is one of many: {reason}.")
    if not solution.converged[0]:
        warnings.append("The solver stopped short of the optimum. Raise λ.")
    return warnings
