"""A chart of coefficients over a categorical axis of predictors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import Axis, Figure, build_axis, build_figure
from regview.figures.common import build_zero_line
from regview.figures.marks import Trace
from regview.figures.palette import TRUTH_STYLE, TraceStyle
from regview.formatting import format_number, truncate_label

MAX_VALUE_LABELS = 4  # With more predictors, the bars are too narrow for value labels.

_MAX_TICKS = 12
_BAR_SPACING = 0.21  # Four bars fill most of the unit interval of one predictor.
_BAR_HALF_WIDTH = 0.09


@dataclass(frozen=True, eq=False)
class CoefficientChart:
    """Input traces have the predictors at x = 0, 1, 2, ... and their y on `value_axis`. `true_weights` may be empty.

    An `is_compact` chart is one of four in a view, so a long list of `names` gets a smaller font.
    """

    names: Sequence[str]
    value_axis: Axis
    true_weights: FloatArray
    truth_label: str = "Truth"
    is_compact: bool = False

    def build_figure(self, title: str, traces: Sequence[Trace], hint: str = "") -> Figure:
        """Return a figure of `traces` with `title` and `hint`, transposed if the names read better on the y axis."""
        if self._is_horizontal:
            transposed = [*map(_transpose_trace, traces), *self._static_traces]
            return build_figure(title, transposed, self.value_axis, self._predictor_axis, hint=hint)
        return build_figure(title, [*traces, *self._static_traces], self._predictor_axis, self.value_axis, hint=hint)

    def build_bars(self, name: str, group_index: int, weights: FloatArray, style: TraceStyle) -> list[Trace]:
        """Return bars called `name` for `weights` in `style`, at `group_index` 0 to 3 within each predictor's group.

        The bars are one polygon, which redraws much faster than a bar trace.
        """
        centers = np.arange(len(weights)) + _BAR_SPACING * (group_index - 1.5)
        x = (centers[:, None] + _BAR_HALF_WIDTH * np.array([-1, -1, 1, 1])).ravel()
        y = (weights[:, None] * np.array([0, 1, 1, 0])).ravel()
        traces = [marks.build_polygon(name, x, y, style, fill_opacity=0.85)]
        if len(weights) <= MAX_VALUE_LABELS:
            positions = ["middle left" if weight < 0 else "middle right" for weight in weights]
            texts = [f"\u00a0{format_number(weight, 3)}\u00a0" for weight in weights]
            traces.append(marks.build_labels(f"{name} values", centers, weights, texts, style, textposition=positions))
        return traces

    @cached_property
    def _is_horizontal(self) -> bool:
        """Value labels and long names fit only beside horizontal bars."""
        count = len(self.names)
        return count <= MAX_VALUE_LABELS or (count <= _MAX_TICKS and max(map(len, self.names)) > 3)

    @cached_property
    def _predictor_axis(self) -> Axis:
        count = len(self.names)
        stride = math.ceil(count / _MAX_TICKS)
        ticks = {index: truncate_label(self.names[index]) for index in range(0, count, stride)}
        if not self._is_horizontal:
            return build_axis("Predictor", (-0.6, count - 0.4), ticks=ticks, showgrid=False)
        axis = build_axis("", (count - 0.4, -0.6), ticks=ticks, showgrid=False)
        if self.is_compact and count > 8:
            axis["tickfont"] = {"size": 11}
        return axis

    @cached_property
    def _static_traces(self) -> list[Trace]:
        count = len(self.names)
        traces = [build_zero_line([-1, count])]
        if len(self.true_weights):
            value_coordinate = "x" if self._is_horizontal else "y"
            truth_trace = marks.build_points(
                self.truth_label,
                np.arange(count),
                self.true_weights,
                TRUTH_STYLE,
                size=11 if count <= _MAX_TICKS else 7,
                hovertemplate=f"%{{{value_coordinate}:,.4~r}}<extra></extra>",
            )
            traces.append(truth_trace)
        return list(map(_transpose_trace, traces)) if self._is_horizontal else traces


def _transpose_trace(trace: Trace) -> Trace:
    return trace | {"x": trace["y"], "y": trace["x"]}
