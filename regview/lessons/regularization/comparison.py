"""The view of least squares, ridge, lasso and elastic net at one penalty."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from regcore.formatting import format_list
from regcore.penalties import solve_path
from regview.figures.axes import build_axis, compute_axis_range
from regview.formatting import format_number
from regview.lessons.regularization.coefficient_chart import MAX_VALUE_LABELS, CoefficientChart
from regview.lessons.regularization.view_model import (
    METHOD_STYLES,
    Method,
    compute_true_weights,
    condense_sample,
    explain_non_uniqueness,
    get_method_mixes,
    select_solution,
)
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


class Loss(StrEnum):
    """The scaling of the loss to which the penalty is added. The value is stored in links."""

    MSE = "mse"
    SSE = "sse"
    HALF_SSE = "half"


LOSS_LABELS: frozendict[str, str] = frozendict({Loss.MSE: "SSE/n", Loss.SSE: "SSE", Loss.HALF_SSE: "SSE/2"})


def to_mse_penalty(penalty: float, loss: Loss, row_count: int) -> float:
    """Return the λ that, added to SSE/n, gives the same fit on `row_count` rows as `penalty` added to `loss`."""
    return penalty / {Loss.MSE: 1, Loss.SSE: row_count, Loss.HALF_SSE: row_count / 2}[loss]


def build_comparison_view(sample: Sample, mix: float, penalties: Sequence[float], loss: Loss) -> FrameFunction:
    """Return the frame for each of `penalties` added to `loss`: four fits to `sample`, elastic net's with `mix`."""
    names = sample.predictors
    problem = condense_sample(sample)
    true_weights = compute_true_weights(sample, problem)
    mse_penalties = [to_mse_penalty(penalty, loss, problem.n) for penalty in penalties]
    paths = {method: solve_path(problem, mse_penalties, value) for method, value in get_method_mixes(mix).items()}
    least_squares = solve_path(problem, 0, 0)
    least_squares_reason = explain_non_uniqueness(least_squares, names)

    padding = 0.28 if len(names) <= MAX_VALUE_LABELS else 0.08  # Value labels need the extra space.
    value_range = compute_axis_range(true_weights, 0, *(path.weights for path in paths.values()), padding=padding)
    chart = CoefficientChart(names, build_axis("Standardized coefficient", value_range), true_weights)

    def build_frame(penalty: float) -> ViewFrame:
        mse_penalty = to_mse_penalty(penalty, loss, problem.n)
        solutions = {Method.LEAST_SQUARES: least_squares}
        reasons = {Method.LEAST_SQUARES: least_squares_reason}
        for method, path in paths.items():
            solutions[method] = select_solution(path, mse_penalty)
            reasons[method] = explain_non_uniqueness(solutions[method], names)

        bars = []
        readouts = []
        for index, (method, solution) in enumerate(solutions.items()):
            style = METHOD_STYLES[method]
            bars += chart.build_bars(method.value, index, solution.weights[0], style)
            summary = f"{solution.nonzero[0]} nonzero, {'not unique' if reasons[method] else 'unique'}"
            readouts.append(Readout(method.value, summary, style, full_width=True))
        notes = []
        if loss is not Loss.MSE:
            notes.append(
                f"Beside {LOSS_LABELS[loss]}, λ = {format_number(penalty)} gives the same fits as "
                f"λ = {format_number(mse_penalty)} beside the usual SSE/n."
            )
        figure = chart.build_figure("Four fits", bars, "Each group is in the legend's order.")
        return ViewFrame([figure], readouts, _describe_uniqueness(reasons), notes)

    return build_frame


def _describe_uniqueness(reasons: Mapping[Method, str]) -> str:
    """`reasons` holds each method's cause of non-uniqueness, or "" if its solution is unique."""
    methods = [method for method, reason in reasons.items() if reason]
    if not methods:
        return (
            "All four answers are unique. One λ is not equally strong for each: lasso's has the target's units "
            "and ridge's has none, so each needs its own validation."
        )
    subject = format_list(method.lower() for method in methods).capitalize()
    return (
        f"{subject} {'has' if len(methods) == 1 else 'have'} no unique answer: "
        f"{reasons[methods[0]]}, so one of many is drawn. Any squared penalty settles the tie."
    )
