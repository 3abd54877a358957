"""The view in which the learner sets a sigmoid's steepness and midpoint to minimize the cross-entropy."""

from dataclasses import replace

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.sigmoid import centered_at
from regview.figures import marks
from regview.figures.axes import AxisRange, build_axis, build_figure, compute_axis_range
from regview.figures.common import build_infeasible_region, build_residual_points
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, LINEAR_BASELINE_STYLE
from regview.formatting import format_number
from regview.lessons.common import fit_line, to_line
from regview.lessons.logistic.model import LogisticViewModel, build_class_traces, build_probability_axis, build_x_grid
from regview.live.frame import FrameFunction, Readout, ViewFrame

_Y_RANGE = (-0.3, 1.3)  # Wide enough to show a straight line leaving [0, 1].
# Larger losses are drawn at these limits.
_MAX_ROW_LOSS = 6.0
_MAX_MEAN_LOSS = 2.0
_ROW_LOSS_TICKS = {0: "0", _MAX_ROW_LOSS / 2: f"{_MAX_ROW_LOSS / 2:g}", _MAX_ROW_LOSS: f"{_MAX_ROW_LOSS:g}+"}


def compute_steepness_range(model: LogisticViewModel) -> AxisRange:
    """Return a symmetric range that includes both the fitted slope of `model` and a nearly vertical curve."""
    limit = max(1.5 * abs(model.curve.log_odds.slope), 6 / float(model.sample.x.std()))
    return -limit, limit


def compute_midpoint_range(model: LogisticViewModel) -> AxisRange:
    """Return the predictor's range, extended toward the fitted midpoint of `model` by at most three times its width."""
    x_range = model.sample.get_range(model.sample.predictor)
    fitted_midpoint = np.clip(model.curve.invert(0.5), *compute_axis_range(x_range, padding=3))
    return compute_axis_range(x_range, fitted_midpoint, padding=0)


def build_manual_fit_frames(
    model: LogisticViewModel, steepness_positions: list[float], midpoint: float, show_best: bool, show_line: bool
) -> FrameFunction:
    """Return frames by steepness of the sigmoid at `midpoint`, with its loss plotted over `steepness_positions`.

    `show_best` adds the fit of `model`, and `show_line` a least-squares line.
    """
    sample = model.sample
    x = sample.x
    y = model.y
    best_curve = model.curve
    best_loss = float(best_curve.compute_losses(x, y).mean())
    x_range = compute_midpoint_range(model)
    x_grid = build_x_grid(x_range)
    mean_losses = [centered_at(midpoint, steepness).compute_losses(x, y).mean() for steepness in steepness_positions]

    static_traces = build_class_traces(model, legend=not show_line)
    profile_traces = [marks.build_line("At your midpoint", steepness_positions, mean_losses, GUESS_STYLE, width=2)]
    static_readouts = []
    conclusion = "Lower the average, then show the best curve."
    if show_best:
        static_traces.append(marks.build_line(model.curve_label, x_grid, best_curve(x_grid)))
        profile_traces.append(marks.build_optimum_marker(model.curve_label, best_curve.log_odds.slope, best_loss))
        static_readouts.append(Readout(model.loss_label, best_loss, FIT_STYLE, best_loss / _MAX_MEAN_LOSS))
        conclusion = "" if model.penalty else "The least cross-entropy is the greatest likelihood."
    if show_line:
        line_traces, invalid_count = _fit_linear_probability_model(model, x_grid[[0, -1]])
        static_traces = [*line_traces, *static_traces]
        static_readouts.append(
            Readout("Line's impossible predictions", invalid_count, LINEAR_BASELINE_STYLE, full_width=True)
        )
        conclusion = f"A straight line gives {invalid_count} of the {len(x)} rows a probability below 0 or above 1."

    x_axis = sample.build_axis(sample.predictor, x_range)
    y_axis = build_probability_axis(model, _Y_RANGE)
    row_loss_axis = build_axis("Cost", (-0.3, _MAX_ROW_LOSS + 1), ticks=_ROW_LOSS_TICKS)
    steepness_axis = build_axis("Steepness", compute_axis_range(steepness_positions, padding=0.02))
    mean_loss_axis = build_axis("Mean cost", (0, _MAX_MEAN_LOSS))
    handle = marks.build_drag_handle("Midpoint", [midpoint], [0.5], drag_id="midpoint", drag_axes="x")
    notes = model.notes

    def build_frame(steepness: float) -> ViewFrame:
        curve = centered_at(midpoint, steepness)
        row_losses = curve.compute_losses(x, y)
        loss = float(row_losses.mean())
        traces = [*static_traces, marks.build_line("Your curve", x_grid, curve(x_grid), GUESS_STYLE), handle]
        if not marks.is_dense(len(x)):
            traces.insert(0, marks.build_vertical_segments("Residuals", x, y, curve(x), opacity=0.25, legend=False))
        loss_points = build_residual_points(x, np.minimum(row_losses, _MAX_ROW_LOSS), "Costs", size=5)
        marker = marks.build_marker("Your curve", steepness, min(loss, _MAX_MEAN_LOSS), GUESS_STYLE, legend=False)
        figures = [
            build_figure("Fit a sigmoid by hand", traces, x_axis, y_axis, hint="Drag the ring sideways."),
            build_figure("Row costs", [loss_points], x_axis, row_loss_axis, hint="Sure and wrong costs most."),
            build_figure(
                "Cross-entropy", [*profile_traces, marker], steepness_axis, mean_loss_axis, hint="Lower is better."
            ),
        ]
        readouts = [
            Readout("Your log-likelihood", -float(row_losses.sum()), GUESS_STYLE, full_width=True),
            Readout("Your cross-entropy", loss, GUESS_STYLE, min(loss / _MAX_MEAN_LOSS, 1)),
            *static_readouts,
        ]
        sentence = _describe_best_curve(model, best_loss, loss) if show_best else _describe_losses(row_losses)
        return ViewFrame(figures, readouts, f"{sentence} {conclusion}".strip(), notes)

    return build_frame


def _fit_linear_probability_model(model: LogisticViewModel, endpoints: FloatArray) -> tuple[list[Trace], int]:
    """Return the traces of a least-squares line through the 0/1 labels, and its count of fitted values outside [0, 1]."""
    sample = model.sample
    numeric_sample = replace(sample, frame=sample.frame.assign(**{sample.target: model.y}))
    line = to_line(fit_line(numeric_sample))
    fitted = line(sample.x)
    traces = [
        build_infeasible_region(endpoints, [(_Y_RANGE[0], 0), (1, _Y_RANGE[1])], legend=True),
        marks.build_line("Straight line", endpoints, line(endpoints), LINEAR_BASELINE_STYLE, width=2),
    ]
    return traces, int(((fitted < 0) | (fitted > 1)).sum())


def _describe_best_curve(model: LogisticViewModel, best_loss: float, loss: float) -> str:
    best_curve = model.curve
    return (
        f"The fit has steepness {format_number(best_curve.log_odds.slope, 3)} "
        f"and midpoint {model.sample.format_position(model.sample.predictor, best_curve.invert(0.5), 3)}. "
        f"Its cross-entropy is {format_number(best_loss, 3)}, and yours is {format_number(loss, 3)}."
    )


def _describe_losses(row_losses: FloatArray) -> str:
    return (
        "A row costs −log of the probability that your curve gives its class: "
        f"{format_number(row_losses.mean(), 3)} on average, and {format_number(row_losses.max(), 3)} at worst."
    )
