"""The line that the learner drags, which several views share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.line import (
    Line,
    compute_correlation,
    compute_slope_scale,
    interpolate_line,
)
from regview.figures import marks
from regview.figures.axes import (
    Axis,
    AxisRange,
    Figure,
    build_axis,
    compute_axis_range,
)
from regview.figures.common import build_scatter_figure
from regview.figures.marks import Trace
from regview.figures.palette import GUESS_STYLE
from regview.formatting import format_number, format_percent
from regview.lessons.linear.least_squares import get_axis_ranges
from regview.lessons.sample import Sample

_MAX_ANGLE_DEGREES = 60


@dataclass(frozen=True)
class LineEditor:
    """The pivot, slopes and drag handles of the learner's line. `sample` is unedited, so they ignore point edits."""

    sample: Sample
    intercept: bool
    fixed_pivot: float | None = None  # Overrides the default pivot.

    @cached_property
    def pivot(self) -> float:
        """A round x near the middle of the data, about which the line rotates."""
        if self.intercept and self.fixed_pivot is not None:
            return self.fixed_pivot
        left, right = self.sample.get_range(self.sample.predictor)
        return round(float(self.sample.x.mean()), 1 - int(np.floor(np.log10(right - left)))) if self.intercept else 0.0

    @cached_property
    def slopes(self) -> FloatArray:
        """The slider's positions, which rotate the line by one degree each."""
        return compute_slope_scale(self.sample.x, self.sample.y, intercept=self.intercept) * np.tan(
            np.radians(range(-_MAX_ANGLE_DEGREES, _MAX_ANGLE_DEGREES + 1))
        )

    @property
    def slope_axis(self) -> Axis:
        return build_axis("Slope", compute_axis_range(self.slopes, padding=0.02))

    @property
    def initial_slope(self) -> float:
        """About 20 degrees from the best slope, so that the learner has to search for it."""
        best_angle = np.degrees(np.arctan(np.nan_to_num(compute_correlation(self.sample.x, self.sample.y))))
        return float(self.slopes[_MAX_ANGLE_DEGREES + round(best_angle - np.copysign(20, best_angle))])

    @cached_property
    def handle_x(self) -> FloatArray:
        left, right = get_axis_ranges(self.sample, self.intercept)[0]
        if self.intercept:
            return left + (right - left) * np.array([0.15, 0.85])
        return np.array([0.8 * max(left, right, key=abs)])

    def make_line(self, slope: float, height: float) -> Line:
        """Return the line with `slope` and `height` at the pivot. Without an intercept, `height` is ignored."""
        return Line(slope, height if self.intercept else 0.0, self.pivot)

    def move_handle(self, line: Line, handle_index: int, y: float) -> Line:
        """Return `line` after its drag handle `handle_index` has moved to `y`."""
        x = self.handle_x if self.intercept else np.append(self.handle_x, 0.0)
        return interpolate_line(x, np.where(np.arange(2) == handle_index, y, line(x)), self.pivot)


def build_editable_line(editor: LineEditor, line: Line, x_range: AxisRange) -> list[Trace]:
    """Return the traces of `line` over `x_range`, with the drag handles of `editor`."""
    x_ends = np.array(x_range)
    return [
        marks.build_line("Your line", x_ends, line(x_ends), GUESS_STYLE),
        marks.build_drag_handle("Handles", editor.handle_x, line(editor.handle_x), drag_id="line", drag_axes="y"),
    ]


def build_line_figure(
    editor: LineEditor, sample: Sample, line: Line, background: list[Trace], title: str = "On the data"
) -> Figure:
    """Return a figure of `sample` with the editable `line` over the `background` traces."""
    x_range, y_range = get_axis_ranges(sample, editor.intercept)
    return build_scatter_figure(
        title, sample, [*background, *build_editable_line(editor, line, x_range)], x_range=x_range, y_range=y_range
    )


def describe_excess_sse(sse: float, min_sse: float) -> str:
    """Return a sentence that compares `sse` with `min_sse`."""
    if not min_sse:
        return "The best line has no error at all."
    excess = sse / min_sse - 1
    if excess >= 1:
        return f"Your SSE is {format_number(excess + 1, 2)} times the least possible."
    return (
        "Your line is as good as any."
        if excess < 0.0005
        else f"Your SSE is {format_percent(excess, 1)} above the least possible."
    )
