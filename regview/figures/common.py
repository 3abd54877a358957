"""Figures and traces that many pages share. `name`, `style`, `legend` and `attributes` are as in `marks`."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regcore.linalg.arrays import FloatArray, IntArray
from regcore.linalg.quadratic_loss import QuadraticLoss
from regview.figures import marks
from regview.figures.axes import Axis, AxisRange, Figure, build_axis, build_figure, format_axis_title
from regview.figures.marks import Trace
from regview.figures.palette import (
    FIT_STYLE,
    FOREGROUND_STYLE,
    GUESS_STYLE,
    REFERENCE_STYLE,
    RESIDUAL_STYLE,
    TraceStyle,
)


class ScatterData(Protocol):
    """Observations of a target against one predictor, such as a lesson's sample."""

    @property
    def predictor(self) -> str: ...

    @property
    def target(self) -> str: ...

    @property
    def x(self) -> FloatArray: ...

    @property
    def y(self) -> FloatArray: ...

    @property
    def row_ids(self) -> IntArray: ...

    def build_axis(self, name: str, limits: AxisRange | None = None, /) -> Axis:
        """Build the axis of the column `name`, over `limits` or else the column's own range."""
        ...


def build_data_trace(sample: ScatterData, name: str = "Data", **attributes: Any) -> Trace:
    """Build the points of `sample`, which can be selected or dragged where the page allows it."""
    return marks.build_points(name, sample.x, sample.y, row_ids=sample.row_ids, editable=True, **attributes)


def build_scatter_figure(
    title: str,
    sample: ScatterData,
    traces: Iterable[Trace | None],
    *,
    x_range: AxisRange | None = None,
    y_range: AxisRange | None = None,
    hint: str = "",
) -> Figure:
    """Build a figure of `traces` on the axes of `sample`. `x_range` and `y_range` override their limits."""
    x_axis = sample.build_axis(sample.predictor, x_range)
    y_axis = sample.build_axis(sample.target, y_range)
    return build_figure(title, traces, x_axis, y_axis, hint=hint)


def build_fit_traces(
    name: str,
    grid: FloatArray,
    predictions: pd.DataFrame,
    style: TraceStyle = FIT_STYLE,
    *,
    prediction_band: bool = False,
    **attributes: Any,
) -> list[Trace]:
    """Build the curve of a fit's `predictions` at `grid` over its confidence band, and optionally `prediction_band`."""
    legend = attributes.get("legend", True)

    def build_interval_band(label: str, column_prefix: str, fill_opacity: float) -> Trace:
        low = predictions[f"{column_prefix}_low"].to_numpy()
        high = predictions[f"{column_prefix}_high"].to_numpy()
        return marks.build_band(label, grid, low, high, style, fill_opacity=fill_opacity, legend=legend)

    traces = []
    if prediction_band:
        traces.append(build_interval_band("95% for one new row", "pred", 0.1))
    traces.append(build_interval_band("95% for the mean", "conf", 0.3))
    traces.append(marks.build_line(name, grid, predictions["fitted"].to_numpy(), style, **attributes))
    return traces


def build_extrapolation_region(
    observed_x: ArrayLike, x_range: AxisRange, y_range: AxisRange, *, legend: bool = False
) -> Trace:
    """Shade the parts of `x_range` that lie outside `observed_x`, over `y_range`."""
    x = np.asarray(observed_x, float)
    x_ranges = np.array([[x_range[0], x.min()], [x.max(), x_range[1]]])
    return marks.build_rectangles("Extrapolation", x_ranges, y_range, REFERENCE_STYLE, fill_opacity=0.13, legend=legend)


def build_infeasible_region(x_ranges: ArrayLike, y_ranges: ArrayLike, *, legend: bool = False) -> Trace:
    """Shade the rectangles `x_ranges` by `y_ranges`, which hold values that the target cannot take."""
    return marks.build_rectangles("Impossible", x_ranges, y_ranges, RESIDUAL_STYLE, fill_opacity=0.1, legend=legend)


def build_x_handle(x: float, y_range: AxisRange, name: str = "Predict at") -> list[Trace]:
    """Build a vertical line at `x` over `y_range`, with a horizontal drag handle at its top whose id is "x_handle"."""
    low, high = y_range
    handle = marks.build_drag_handle(name, [x], [high - 0.04 * (high - low)], drag_id="x_handle", drag_axes="x")
    return [marks.build_reference_line("Place", [x, x], y_range, GUESS_STYLE), handle]


def build_cursor_line(x: float, y_range: ArrayLike) -> Trace:
    """Build a vertical line over `y_range` at `x`, the slider's current value."""
    return marks.build_reference_line("Now", [x, x], y_range, FOREGROUND_STYLE, dash="solid", width=1)


def build_zero_line(x_range: ArrayLike) -> Trace:
    """Build the line y = 0 over `x_range`."""
    return marks.build_reference_line("Zero line", x_range, [0, 0], dash="solid")


def build_residual_points(x: ArrayLike, residuals: ArrayLike, name: str = "Residuals", **attributes: Any) -> Trace:
    """Build markers for `residuals` against `x`."""
    return marks.build_points(name, x, residuals, RESIDUAL_STYLE, symbol="circle", legend=False, **attributes)


def build_residual_figure(
    traces: Iterable[Trace | None], x_axis: Axis, y_range: AxisRange, unit: str = "", hint: str = ""
) -> Figure:
    """Build a figure of `traces` and a zero line on `x_axis`, with residuals in `unit` over `y_range`."""
    y_axis = build_axis(format_axis_title("Residual", unit), y_range)
    return build_figure("Residuals", [build_zero_line(x_axis["range"]), *traces], x_axis, y_axis, hint=hint)


def compute_bin_edges(limits: AxisRange, bin_count: int = 24) -> FloatArray:
    """Return the edges of `bin_count` equal bins over `limits`."""
    return np.linspace(*limits, bin_count + 1)


def build_histogram(
    name: str, counts: ArrayLike, edges: FloatArray, style: TraceStyle = FIT_STYLE, **attributes: Any
) -> Trace:
    """Build a histogram of `counts` between `edges` as one polygon, which redraws much faster than bars."""
    x = np.repeat(edges, 2)
    y = np.concatenate([[0], np.repeat(counts, 2), [0]])
    outline = {"width": 1.5, "color": style.light}
    return marks.build_polygon(name, x, y, style, fill_opacity=0.3, line=outline, **attributes)


def build_contour_lines(
    name: str, loss: QuadraticLoss, levels: ArrayLike, style: TraceStyle = REFERENCE_STYLE, **attributes: Any
) -> Trace:
    """Build the contours of `loss` at `levels` as one trace."""
    x, y = loss.compute_contours(levels)
    return marks.build_lines(name, x, y, style, **attributes)
