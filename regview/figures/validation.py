"""Training, held-out or true error against model complexity, with markers for the selected models.

Create one `ErrorCurvePlot` for all frames and call `build_figure` for each. Only the cursor and its markers change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regcore.crossval import CrossValidation
from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import Axis, AxisRange, Figure, build_axis, build_figure
from regview.figures.common import build_cursor_line
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, HELD_OUT_STYLE, TraceStyle

_MAX_MARKER_COUNT = 30  # A curve with more positions has no markers, and a band instead of error bars.
_LOG_RANGE_FACTOR = 100.0  # A log axis shows errors within this factor of the best held-out error.
_CLIP_INSET = 0.025  # The fraction of the axis between a clipped error and the edge, which keeps its marker visible.
_BEST_MARKER = {"color": FOREGROUND_STYLE.light, "symbol": "circle-open", "size": 17, "line": {"width": 2}}
_ONE_SE_MARKER = {"color": FOREGROUND_STYLE.light, "symbol": "square", "size": 9, "line": {"width": 0}}


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """One of `errors` for each position, or NaN where it is undefined, with error bars of ± `margin`.

    `best_index` marks the minimum, and `one_se_index` the simplest model within one standard error of it.
    """

    name: str
    errors: FloatArray
    style: TraceStyle
    margin: FloatArray | None = None
    best_index: int | None = None
    one_se_index: int | None = None


def build_training_curve(errors: FloatArray, name: str = "Training") -> ErrorCurve:
    """Return the curve `name` of training `errors`."""
    return ErrorCurve(name, errors, FIT_STYLE)


def build_validation_curve(
    errors: FloatArray, name: str = "Validation", style: TraceStyle = HELD_OUT_STYLE
) -> ErrorCurve:
    """Return the curve `name` of held-out `errors` in `style`, with its minimum marked."""
    best_index = int(np.nanargmin(errors)) if np.isfinite(errors).any() else None
    return ErrorCurve(name, errors, style, best_index=best_index)


def build_cross_validation_curve(result: CrossValidation, name: str = "Validation") -> ErrorCurve:
    """Return the curve `name` of the mean errors in `result` ± one standard error, with both selections marked."""
    return ErrorCurve(name, result.mean, HELD_OUT_STYLE, result.std_error, result.best, result.one_se)


@dataclass(frozen=True, eq=False)
class ErrorCurvePlot:
    """Plots `curves` at `positions`, which may increase or decrease, on the complexity axis `x_axis`.

    The error axis covers `y_limits`, by default computed from the curves. With `log` it is logarithmic and clipped, so
    that one extreme error does not flatten the rest. Errors outside it appear as arrowheads at its edge.
    `hover_labels` replace the positions in hover text. Set `connected=False` for unordered positions, such as folds.
    """

    title: str
    positions: ArrayLike
    x_axis: Axis
    curves: Sequence[ErrorCurve]
    y_title: str = "MSE"
    log: bool = False
    y_limits: AxisRange | None = None
    hint: str = ""
    hover_labels: Sequence[str] = ()
    connected: bool = True

    def build_figure(self, position: float | None = None, extra_traces: Iterable[Trace | None] = ()) -> Figure:
        """Build the figure, with a marker on each curve at `position` and `extra_traces` behind the curves."""
        traces = [*extra_traces, *self._static_traces]
        if position is not None:
            traces += self._build_cursor(position)
        return build_figure(self.title, traces, self.x_axis, self._y_axis, hint=self._full_hint)

    @cached_property
    def y_range(self) -> AxisRange:
        """The range of the error axis."""
        return self.y_limits or compute_error_range(self.curves, log=self.log)

    def clip_errors(self, errors: ArrayLike) -> FloatArray:
        """Clip `errors` to just inside the error axis, as the curves are."""
        low, high = self.y_range
        if self.log:
            inset_factor = (high / low) ** _CLIP_INSET
            return np.asarray(np.clip(errors, low * inset_factor, high / inset_factor), float)
        return np.asarray(np.clip(errors, low, high - _CLIP_INSET * (high - low)), float)

    @cached_property
    def _x(self) -> FloatArray:
        return np.asarray(self.positions, float)

    @property
    def _is_dense(self) -> bool:
        return len(self._x) > _MAX_MARKER_COUNT

    @cached_property
    def _full_hint(self) -> str:
        """The hint explains error bars, because one more entry would wrap the legend of a small figure."""
        if all(curve.margin is None for curve in self.curves):
            return self.hint
        return f"{'Shaded' if self._is_dense else 'Bars'}: ± 1 standard error. {self.hint}".strip()

    @cached_property
    def _y_axis(self) -> Axis:
        title = f"{self.y_title}, log scale" if self.log else self.y_title
        return build_axis(title, self.y_range, log=self.log)

    @cached_property
    def _static_traces(self) -> list[Trace]:
        error_bars = [self._build_error_bars(curve, curve.margin) for curve in self.curves if curve.margin is not None]
        lines = [self._build_line(curve) for curve in self.curves]
        selections = [trace for curve in self.curves for trace in self._build_selection_markers(curve)]
        return [*error_bars, *lines, *selections]

    def _build_line(self, curve: ErrorCurve) -> Trace:
        y = self.clip_errors(curve.errors)
        clip_signs = np.sign(np.nan_to_num(curve.errors - y)).astype(int)  # 1 above the axis, −1 below it.
        hover: dict[str, Any] = {"customdata": curve.errors}
        if self.hover_labels:
            hover["hovertext"] = self.hover_labels
            hover["hovertemplate"] = "%{hovertext}: %{customdata:,.4~g}<extra></extra>"
        else:
            hover["hovertemplate"] = "%{x:,.4~g}: %{customdata:,.4~g}<extra></extra>"
        if self._is_dense and not clip_signs.any():
            return marks.build_line(curve.name, self._x, y, curve.style, width=2.5, **hover)

        unclipped_symbol = "line-ew" if self._is_dense else curve.style.symbol  # "line-ew" is invisible at width 0.
        marker = {
            "color": curve.style.light,
            "size": np.where(clip_signs, 11, 6 if self.connected else 9).tolist(),
            "symbol": np.array([unclipped_symbol, "arrow-up", "arrow-down"])[clip_signs].tolist(),
            "opacity": 1,
            "line": {"width": 0},
        }
        mode = "lines+markers" if self.connected else "markers"
        return marks.build_line(curve.name, self._x, y, curve.style, width=2, mode=mode, marker=marker, **hover)

    def _build_error_bars(self, curve: ErrorCurve, margin: FloatArray) -> Trace:
        is_drawn = np.isfinite(curve.errors + margin)
        if not self._is_dense:  # The lower end of a bar around a clipped error could be mistaken for that error.
            is_drawn &= curve.errors <= self.y_range[1]
        x = self._x[is_drawn]
        low = self.clip_errors(curve.errors - margin)[is_drawn]
        high = self.clip_errors(curve.errors + margin)[is_drawn]
        name = "± 1 standard error"
        if self._is_dense:
            return marks.build_band(name, x, low, high, curve.style, legend=False)
        return marks.build_vertical_segments(name, x, low, high, curve.style, opacity=0.6, legend=False)

    def _build_selection_markers(self, curve: ErrorCurve) -> list[Trace]:
        y = self.clip_errors(curve.errors)
        selections = [("Best", curve.best_index, _BEST_MARKER), ("One-SE", curve.one_se_index, _ONE_SE_MARKER)]
        return [
            marks.build_trace(name, mode="markers", x=[self._x[index]], y=[y[index]], marker=marker)
            for name, index, marker in selections
            if index is not None
        ]

    def _build_cursor(self, position: float) -> list[Trace]:
        order = np.argsort(self._x)
        traces = [build_cursor_line(position, self.y_range)]
        for curve in self.curves:
            error = np.interp(position, self._x[order], curve.errors[order], left=np.nan, right=np.nan)
            y = float(self.clip_errors(error))
            traces.append(marks.build_marker(f"{curve.name} now", position, y, curve.style, legend=False))
        return traces


def compute_error_range(curves: Sequence[ErrorCurve], *, log: bool = False) -> AxisRange:
    """Return an axis range for `curves`: from zero, or with `log` within a factor of 100 of their largest minimum."""
    upper_bounds = [curve.errors + np.nan_to_num(0 if curve.margin is None else curve.margin) for curve in curves]
    maximums = [float(np.nanmax(bounds)) for bounds in upper_bounds if np.isfinite(bounds).any()]
    high = max(maximums, default=0.0) or 1.0
    if not log:
        return 0.0, 1.08 * high

    finite_errors = [curve.errors[np.isfinite(curve.errors)] for curve in curves]
    finite_errors = [errors for errors in finite_errors if len(errors)]
    minimums = [float(errors.min()) for errors in finite_errors] or [high]
    reference = max(minimums) or high
    # The simplest model stays in view, however large its error is.
    ceiling = max([_LOG_RANGE_FACTOR * reference, *(float(errors[0]) for errors in finite_errors)])
    return max(min(minimums), reference / _LOG_RANGE_FACTOR) / 1.5, min(high, ceiling) * 1.5
