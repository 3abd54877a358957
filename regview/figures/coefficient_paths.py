"""Coefficient paths: a labeled line for each predictor, against the penalty on a log scale that also includes 0.

Create one `CoefficientPaths` for all frames and call `build_figure` for each. Only the cursor and its markers change.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray, IntArray
from regcore.penalties import Path
from regview.figures import marks
from regview.figures.axes import (
    Axis,
    AxisRange,
    Figure,
    build_axis,
    build_figure,
    compute_axis_range,
    compute_log_ticks,
)
from regview.figures.common import build_cursor_line, build_zero_line
from regview.figures.marks import Trace
from regview.figures.palette import BACKGROUND_STYLE, FOREGROUND_STYLE, REFERENCE_STYLE, SERIES_STYLES, get_series_style
from regview.formatting import format_number, truncate_label

_ZERO_OFFSET = 0.09  # The distance from 0 to the smallest positive penalty, as a fraction of the log range.
_KNOT_MARKER = {"color": FOREGROUND_STYLE.light, "size": 8, "symbol": "circle-open", "line": {"width": 1.5}}
_ZERO_MARKER = {"color": BACKGROUND_STYLE.light, "size": 13, "line": {"color": FOREGROUND_STYLE.light, "width": 2}}


@dataclass(frozen=True, eq=False)
class PenaltyScale:
    """Maps `penalties`, at least two of them positive, to a log axis. Zero is drawn left of the smallest one."""

    penalties: FloatArray

    @cached_property
    def positive_range(self) -> AxisRange:
        return float(self.penalties[self.penalties > 0].min()), float(self.penalties.max())

    @cached_property
    def min_position(self) -> float:
        low, high = self.positive_range
        return low * (low / high) ** _ZERO_OFFSET if self._includes_zero else low

    @cached_property
    def positions(self) -> FloatArray:
        return np.array([self.to_position(penalty) for penalty in self.penalties.tolist()])

    @cached_property
    def labels(self) -> list[str]:
        return [f"λ = {format_number(penalty)}" for penalty in self.penalties.tolist()]

    @property
    def _includes_zero(self) -> bool:
        return not self.penalties.all()

    def to_position(self, penalty: float) -> float:
        """Return the axis position of `penalty`. Below the smallest positive penalty, the mapping is linear."""
        low = self.positive_range[0]
        if penalty >= low:
            return penalty
        return self.min_position + (low - self.min_position) * penalty / low

    def shift_left(self, position: float, fraction: float) -> float:
        """Move `position` left by `fraction` of the distance between the smallest and largest penalties."""
        return float(position * (self.min_position / self.positive_range[1]) ** fraction)

    def build_axis(self, label_margin: float = 0.0) -> Axis:
        """Build the axis, extended to the left by the fraction `label_margin` of its length."""
        low, high = self.positive_range
        gap_decades = max(0.25, 0.08 * math.log10(high / low))  # Keeps the first tick label clear of zero's.
        tick_count = 4 if label_margin < 0.4 else 3  # Long predictor names leave less room for tick labels.
        ticks = compute_log_ticks((min(low * 10**gap_decades, high / 2), high), tick_count)
        ticks = ticks or {high: format_number(high, 2)}
        if self._includes_zero:
            ticks = {self.min_position: "0"} | ticks
        limits = (self.shift_left(self.min_position, label_margin + 0.03), self.shift_left(high, -0.03))
        return build_axis("Penalty λ, log scale", limits, log=True, ticks=ticks)


@dataclass(frozen=True, eq=False)
class CoefficientPaths:
    """Plots `path`. The `max_labels` largest coefficients are colored and labeled from `names`, and the rest are gray.

    `multipliers` scales each predictor's coefficients, to put an unstandardized path on a common scale.
    """

    path: Path
    names: Sequence[str]
    title: str = "Coefficient paths"
    y_title: str = "Standardized coefficient"
    y_range: AxisRange | None = None
    max_labels: int = 12
    multipliers: FloatArray | float = 1.0

    def build_figure(self, penalty: float | None = None, weights: FloatArray | None = None) -> Figure:
        """Build the figure, with a cursor at `penalty` and a marker for each of `weights`. Exact zeros are hollow."""
        traces = self._static_traces
        if penalty is not None and weights is not None:
            traces = [*traces, *self._build_cursor(penalty, weights)]
        return build_figure(self.title, traces, self.x_axis, self._y_axis)

    @cached_property
    def scale(self) -> PenaltyScale:
        return PenaltyScale(self.path.penalties)

    @cached_property
    def x_axis(self) -> Axis:
        max_label_length = max(map(len, self._label_texts), default=0)
        return self.scale.build_axis(label_margin=min(0.06 + 0.046 * max_label_length, 0.75))

    @cached_property
    def _y_axis(self) -> Axis:
        limits = self.y_range or compute_axis_range(self.path.weights * self.multipliers, 0, padding=0.08)
        return build_axis(self.y_title, limits)

    @cached_property
    def _curves(self) -> tuple[FloatArray, FloatArray]:
        """Increasing x positions, and a row of coefficients for each predictor."""
        path = self.path
        order = np.argsort(path.penalties)
        if path.mix and not path.data.full_rank:
            # The least-squares solution is not unique, and the path need not converge to the one that we report.
            order = order[path.penalties[order] > 0]
        return self.scale.positions[order], (path.weights[order] * self.multipliers).T

    @cached_property
    def _labeled_indices(self) -> IntArray:
        """The predictors with the largest total absolute coefficient, in their original order."""
        _, coefficients = self._curves
        return np.sort(np.argsort(-np.abs(coefficients).sum(axis=1), kind="stable")[: self.max_labels])

    @cached_property
    def _label_texts(self) -> list[str]:
        return [truncate_label(self.names[index]) for index in self._labeled_indices]

    @cached_property
    def _static_traces(self) -> list[Trace]:
        x, coefficients = self._curves
        labeled = coefficients[self._labeled_indices]
        unlabeled = np.delete(coefficients, self._labeled_indices, axis=0)
        traces = [build_zero_line([self.scale.min_position, x[-1]])]
        if len(unlabeled):
            traces.append(marks.build_lines(f"{len(unlabeled):,} others", x, unlabeled, REFERENCE_STYLE, opacity=0.6))
        # Lines of one color share a trace, which keeps redrawing fast for any number of predictors.
        for index, style in enumerate(SERIES_STYLES[: len(labeled)]):
            y = labeled[index :: len(SERIES_STYLES)]
            traces.append(marks.build_lines(f"Paths {index + 1}", x, y, style, width=2.5, legend=False))
        if self.path.mix:
            is_zero = labeled == 0
            knots = x[1:][(is_zero[:, 1:] & ~is_zero[:, :-1]).any(axis=0)]
            y = np.zeros_like(knots)
            traces.append(marks.build_trace("Reaches exactly 0", mode="markers", x=knots, y=y, marker=_KNOT_MARKER))
        return [*traces, *self._build_labels(x[0], labeled[:, 0])]

    def _build_cursor(self, penalty: float, weights: FloatArray) -> list[Trace]:
        x = self.scale.to_position(penalty)
        nonzero = (weights * self.multipliers)[weights != 0]
        zeros = [] if len(nonzero) == len(weights) else [0.0]
        marker = {"color": FOREGROUND_STYLE.light, "size": 9 if len(weights) <= self.max_labels else 6}
        return [
            build_cursor_line(x, self._y_axis["range"]),
            marks.build_trace("Nonzero", mode="markers", x=[x] * len(nonzero), y=nonzero, marker=marker, legend=False),
            marks.build_trace("Zero", mode="markers", x=[x] * len(zeros), y=zeros, marker=_ZERO_MARKER, legend=False),
        ]

    def _build_labels(self, start_x: float, start_y: FloatArray) -> list[Trace]:
        """Build non-overlapping names left of the curves, each with a leader line to `start_x` and its `start_y`."""
        label_count = len(start_y)
        low, high = self._y_axis["range"]
        min_gap = (high - low) / max(1.6 * min(self.max_labels, label_count + 4), 6)
        label_y = _resolve_overlaps(start_y, min_gap, (low + min_gap / 2, high - min_gap / 2))
        label_x = self.scale.shift_left(self.scale.min_position, 0.04)
        leader_y = np.column_stack([label_y, start_y])
        return [
            marks.build_lines("Leads", [label_x, start_x], leader_y, REFERENCE_STYLE, legend=False),
            marks.build_labels(
                "Names",
                [label_x] * label_count,
                label_y,
                self._label_texts,
                position="middle left",
                textfont={"color": [get_series_style(index).light for index in range(label_count)]},
                cliponaxis=False,
            ),
        ]


def _resolve_overlaps(positions: FloatArray, min_gap: float, limits: AxisRange) -> FloatArray:
    """Move `positions` at least `min_gap` apart within `limits`, keeping their order.

    After the minimum offsets are subtracted, the constraint is monotonicity. The result averages the running maximum
    from below and the running minimum from above.
    """
    order = np.argsort(positions)
    offsets = min_gap * np.arange(len(positions))
    slack = positions[order] - offsets
    slack = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    separated = np.empty(len(positions))
    separated[order] = slack.clip(limits[0], limits[1] - offsets.max(initial=0)) + offsets
    return separated
