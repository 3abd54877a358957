"""The views of the loss surface: SSE, other losses with the same minimizer, and SSE without a unique minimizer."""

from dataclasses import replace

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.line import build_sse_loss
from regview.figures import marks
from regview.figures.axes import Axis, Figure, build_axis, build_figure
from regview.figures.common import build_contour_lines, build_data_trace
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, REFERENCE_STYLE, get_series_style
from regview.formatting import format_number
from regview.lessons.linear.line_editor import LineEditor, build_line_figure, describe_excess_sse
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_sse_frames(editor: LineEditor, sample: Sample, height: float) -> FrameFunction:
    """Show the SSE on `sample` as contours, and as a profile over slopes at `height`."""
    loss = build_sse_loss(sample.x, sample.y, editor.pivot, intercept=editor.intercept)
    slopes = editor.slopes
    best_slope = float(loss.center[0])
    max_sse = float(loss.evaluate_at(slopes[[0, -1]], loss.center[1]).max())
    contours = build_contour_lines(
        "Equal SSE", loss, loss.minimum + (max_sse - loss.minimum) * np.linspace(0.1, 1, 8) ** 2
    )
    contour_traces = [contours, marks.build_optimum_marker("Best line", best_slope, loss.center[1])]
    profile_traces = [
        _build_profile_trace(editor, loss.evaluate_at(slopes, height)),
        marks.build_optimum_marker("Best line", best_slope, loss.minimum, legend=not editor.intercept),
    ]
    data_trace = build_data_trace(sample, legend=False)
    # The contours are tilted unless the pivot is the mean of x, so the best slope depends on the height.
    min_sse_at_height = float(loss.evaluate_at(loss.minimize_first(height), height))
    convexity = "The bowl curves upward everywhere, so its one level spot is the minimum."

    def build_frame(slope: float) -> ViewFrame:
        sse = float(loss.evaluate_at(slope, height))
        derivative = float(loss.compute_gradient(slope, height)[0])
        figures = [
            *_build_contour_figures(editor, contour_traces, slope, height),
            _build_profile_figure(editor, profile_traces, slope, sse, max_sse),
            build_line_figure(editor, sample, editor.make_line(slope, height), [data_trace]),
        ]
        direction = _describe_direction(sse, min_sse_at_height, derivative)
        readouts = [
            Readout("Your SSE", sse, GUESS_STYLE),
            Readout("Best SSE", loss.minimum, FIT_STYLE),
            Readout("dSSE/dslope", derivative),
        ]
        return ViewFrame(figures, readouts, f"{direction}. {convexity} {describe_excess_sse(sse, loss.minimum)}")

    return build_frame


def _describe_direction(sse: float, min_sse_at_height: float, derivative: float) -> str:
    if format_number(sse) == format_number(min_sse_at_height) or not derivative:
        return "Turning your line no longer helps"
    return f"A {'smaller' if derivative > 0 else 'larger'} slope leads downhill"


def build_loss_comparison_frames(editor: LineEditor, sample: Sample, height: float) -> FrameFunction:
    """Show four affine transforms of the SSE on `sample`, over slopes at `height`."""
    loss = build_sse_loss(sample.x, sample.y, editor.pivot, intercept=editor.intercept)
    n = len(sample.x)
    max_sse = float(loss.evaluate_at(editor.slopes[[0, -1]], loss.center[1]).max())
    best_slope = loss.minimize_first(height)
    constant = float(f"{max_sse / 3:.0e}")
    names = ["SSE", "Half-SSE", "MSE", f"SSE + {format_number(constant)}"]

    def compute_losses(slopes: FloatArray | float) -> FloatArray:
        sse = loss.evaluate_at(slopes, height)
        return np.array([sse, sse / 2, sse / n, sse + constant])

    styles = [GUESS_STYLE, get_series_style(2), get_series_style(3), get_series_style(4)]
    background = [
        marks.build_reference_line("Best slope", [best_slope] * 2, [-max_sse, 2 * max_sse]),
        *(
            marks.build_line(*curve, width=2)
            for curve in zip(names, [editor.slopes] * 4, compute_losses(editor.slopes), styles, strict=True)
        ),
        marks.build_points(
            "Least", [best_slope] * 4, compute_losses(best_slope), FIT_STYLE, size=13, symbol="star", legend=False
        ),
    ]
    axes = (editor.slope_axis, _build_loss_axis("Loss", max_sse))
    data_trace = build_data_trace(sample, legend=False)
    sentence = (
        f"{'At your height, all' if editor.intercept else 'All'} four are least at the same slope, {format_number(best_slope)}. "
        "A positive factor or an added constant changes a loss's values, but not which line wins."
    )

    def build_frame(slope: float) -> ViewFrame:
        current_losses = compute_losses(slope)
        guess_marker = marks.build_points("Your line", [slope] * 4, current_losses, GUESS_STYLE, size=11, legend=False)
        figures = [
            build_figure("Four losses", [*background, guess_marker], *axes, hint="Stars mark their lowest points."),
            build_line_figure(editor, sample, editor.make_line(slope, height), [data_trace]),
        ]
        readout_fields = zip(["Your SSE", "Your half-SSE", "Your MSE"], current_losses.tolist(), styles, strict=False)
        return ViewFrame(figures, [Readout(*readout) for readout in readout_fields], sentence)

    return build_frame


def set_constant_x(sample: Sample, x_value: float) -> Sample:
    """Return `sample` with every x set to `x_value`."""
    name = sample.predictor
    axis_ranges = {name: sample.get_range(name)}
    return replace(sample, frame=sample.frame.assign(**{name: x_value}), truth=None, axis_ranges=axis_ranges)


def build_constant_x_frames(editor: LineEditor, sample: Sample, height: float) -> FrameFunction:
    """Show the SSE on a `sample` whose x all equal the pivot of `editor`, so that the slope has no effect."""
    x = sample.x
    y = sample.y
    slope_ends = np.array(editor.slope_axis["range"])
    best_line = editor.make_line(0, float(y.mean()))
    heights = editor.sample.get_range(sample.target)
    sse = editor.make_line(0, height).compute_sse(x, y)
    min_sse = best_line.compute_sse(x, y)
    max_sse = (
        max(editor.make_line(0, end_height).compute_sse(x, y) for end_height in heights)
        if editor.intercept
        else 2 * sse
    )
    levels = best_line.height + np.ptp(heights) * np.linspace(-0.6, 0.6, 13)[:, None]
    contour_traces = [
        marks.build_lines("Equal SSE", slope_ends, levels, REFERENCE_STYLE),
        marks.build_line("Best lines", slope_ends, [best_line.height] * 2),
    ]
    profile_traces = [_build_profile_trace(editor, np.full(len(editor.slopes), sse))]
    data_trace = build_data_trace(sample, legend=False)
    readouts = [
        Readout("Your SSE", sse, GUESS_STYLE),
        Readout("Best SSE", min_sse, FIT_STYLE),
        Readout("dSSE/dslope", 0),
    ]
    sentence = (
        f"With every x at {format_number(editor.pivot)}, turning your line changes no prediction, so all slopes tie. "
        + (
            "The bowl is now a level trough: still convex, but with no single best line."
            if editor.intercept
            else "The formula for the slope, Σxy / Σx², is 0/0."
        )
    )

    def build_frame(slope: float) -> ViewFrame:
        figures = [
            *_build_contour_figures(editor, contour_traces, slope, height),
            _build_profile_figure(editor, profile_traces, slope, sse, max_sse or 1.0),
            build_line_figure(editor, sample, editor.make_line(slope, height), [data_trace]),
        ]
        return ViewFrame(figures, readouts, sentence)

    return build_frame


def _build_contour_figures(
    editor: LineEditor, contour_traces: list[Trace], slope: float, height: float
) -> list[Figure]:
    """Return the contour figure, or no figure for a line through the origin, which has only one coefficient."""
    if not editor.intercept:
        return []
    sample = editor.sample
    guess_marker = marks.build_drag_handle(
        "Your line", [slope], [height], drag_id="bowl", drag_anywhere=True, legend=True
    )
    heights = build_axis(
        f"Height at {sample.predictor} = {format_number(editor.pivot, sample.count_digits(sample.predictor))}",
        sample.get_range(sample.target),
    )
    hint = "Every spot is a line. Drag yours."
    return [build_figure("The bowl from above", [*contour_traces, guess_marker], editor.slope_axis, heights, hint=hint)]


def _build_profile_figure(
    editor: LineEditor, profile_traces: list[Trace], slope: float, sse: float, max_sse: float
) -> Figure:
    traces = [*profile_traces, marks.build_marker("Your line", slope, sse, GUESS_STYLE)]
    return build_figure("The bowl from the side", traces, editor.slope_axis, _build_loss_axis("SSE", max_sse))


def _build_profile_trace(editor: LineEditor, sse: FloatArray) -> Trace:
    return marks.build_line(
        "SSE at your height" if editor.intercept else "SSE", editor.slopes, sse, GUESS_STYLE, width=2
    )


def _build_loss_axis(name: str, max_sse: float) -> Axis:
    return build_axis(name, (-0.06 * max_sse, 1.05 * max_sse))
