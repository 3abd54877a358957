"""The view of a non-convex loss: orthogonal distances, which are stationary at the worst line too."""

import numpy as np

from regcore.line import compute_slope_scale
from regcore.teaching.orthogonal_regression import OrthogonalLoss
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, compute_axis_range
from regview.figures.common import build_data_trace
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE, RESIDUAL_STYLE
from regview.formatting import format_number
from regview.lessons.linear.least_squares import get_axis_ranges
from regview.lessons.linear.line_editor import LineEditor, build_editable_line
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_orthogonal_loss(editor: LineEditor, sample: Sample, height: float) -> OrthogonalLoss:
    """Return the orthogonal loss on `sample` of lines at `height`, scaled by the unedited data of `editor`."""
    scale = compute_slope_scale(editor.sample.x, editor.sample.y, intercept=editor.intercept)
    return OrthogonalLoss(sample.x, sample.y, editor.pivot, height, scale)


def build_orthogonal_frames(editor: LineEditor, sample: Sample, height: float) -> FrameFunction:
    """Show the orthogonal loss on `sample` of the learner's line at `height`, by slope."""
    loss = build_orthogonal_loss(editor, sample, height)
    (best_slope, worst_slope), (min_loss, max_loss) = loss.stationary_points
    background = [
        marks.build_line("Loss", editor.slopes, loss.evaluate_at(editor.slopes), GUESS_STYLE, width=2, legend=False),
        marks.build_optimum_marker("Minimum", best_slope, min_loss) if np.isfinite(best_slope) else None,
        marks.build_marker("Maximum", worst_slope, max_loss, RESIDUAL_STYLE) if np.isfinite(worst_slope) else None,
    ]
    loss_axes = (
        editor.slope_axis,
        build_axis("Sum of squared distances", compute_axis_range([0, max_loss], padding=0.1)),
    )
    x_range, y_range = get_axis_ranges(sample, editor.intercept)
    data_axes = (
        sample.build_axis(sample.predictor, x_range),
        sample.build_axis(sample.target, y_range) | {"scaleratio": 1 / loss.scale},
    )
    data_trace = build_data_trace(sample, size=5, legend=False)
    tangent_offsets = np.ptp(editor.slopes) * np.array([-0.1, 0.1])
    sentence = (
        f"As your line turns, this loss is level twice: at its minimum, {_describe_slope(best_slope)}, "
        f"and at its maximum, {_describe_slope(worst_slope)}. "
        "A level spot, or stationary point, need not be a minimum. It is for SSE, which is convex."
        if not np.isnan(best_slope)
        else "These points spread equally in every direction, so at right angles all slopes tie."
    )

    def build_frame(slope: float) -> ViewFrame:
        line = editor.make_line(slope, height)
        current_loss = float(loss.evaluate_at(slope))
        projected_x = loss.project_points(slope)
        guess_traces = [
            marks.build_line(
                "Tangent",
                slope + tangent_offsets,
                current_loss + loss.compute_derivative(slope) * tangent_offsets,
                FOREGROUND_STYLE,
                width=2,
                dash="solid",
            ),
            marks.build_marker("Your line", slope, current_loss, GUESS_STYLE),
        ]
        endpoints = np.column_stack([sample.x, projected_x]), np.column_stack([sample.y, line(projected_x)])
        distance_trace = marks.build_lines(
            "Distances", *endpoints, RESIDUAL_STYLE, opacity=0.35 if marks.is_dense(len(projected_x)) else 1
        )
        figures = [
            build_figure("A loss that is no bowl", [*background, *guess_traces], *loss_axes),
            build_figure(
                "Misses at right angles",
                [distance_trace, data_trace, *build_editable_line(editor, line, x_range)],
                *data_axes,
                equal_aspect=True,
            ),
        ]
        readouts = [
            Readout("Your loss", current_loss, GUESS_STYLE, full_width=True),
            Readout("Least loss", min_loss, FIT_STYLE),
            Readout("Greatest loss", max_loss, RESIDUAL_STYLE),
        ]
        return ViewFrame(figures, readouts, sentence, equal_widths=True)

    return build_frame


def _describe_slope(slope: float) -> str:
    return f"slope {format_number(slope, 3)}" if np.isfinite(slope) else "a vertical line"
