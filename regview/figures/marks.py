"""Graphical primitives. Each builder returns one Plotly trace.

The builders share these parameters: `name` is plain text, `style` gives the color, dash and symbol, `legend=False`
omits the trace from the legend, and other `attributes` are Plotly's and override the builder's defaults.
A trace's `meta` tells the live component how to draw it and which gestures it accepts.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regcore.linalg.arrays import FloatArray
from regview.figures.palette import (
    BACKGROUND_STYLE,
    DATA_STYLE,
    FIT_STYLE,
    FOREGROUND_STYLE,
    GUESS_STYLE,
    REFERENCE_STYLE,
    RESIDUAL_STYLE,
    TraceStyle,
)
from regview.formatting import MIN_GROUPED_MAGNITUDE, escape_plotly_text

type Trace = dict[str, Any]

_MAX_SPARSE_POINT_COUNT = 150


def is_dense(point_count: int) -> bool:
    """Return whether `point_count` points overlap enough to need smaller or more transparent marks."""
    return point_count > _MAX_SPARSE_POINT_COUNT


def get_marker_size(point_count: int, default_size: int = 8) -> int:
    """Return `default_size` in pixels, reduced by a quarter if `point_count` points are dense."""
    return 3 * default_size // 4 if is_dense(point_count) else default_size


def format_hover_field(coordinate: str, values: ArrayLike) -> str:
    """Return the hover template field for `coordinate`, with thousands separators only if `values` are large."""
    separator = "," if (np.abs(np.asarray(values)) >= MIN_GROUPED_MAGNITUDE).any() else ""
    return f"%{{{coordinate}:{separator}.6~r}}"


def build_trace(name: str, *, legend: bool = True, meta: dict[str, Any] | None = None, **attributes: Any) -> Trace:
    """Build a trace with extra `meta` entries. It is a scatter without hover text unless `attributes` override that."""
    hover = {} if "hovertemplate" in attributes else {"hoverinfo": "skip"}
    return {
        "type": "scatter",
        "name": escape_plotly_text(name),
        "showlegend": legend,
        "meta": {"label": name, **meta} if meta else {"label": name},
        **hover,
        **attributes,
    }


def build_points(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    style: TraceStyle = DATA_STYLE,
    *,
    row_ids: ArrayLike | None = None,
    editable: bool = False,
    size: float | None = None,
    symbol: str | None = None,
    **attributes: Any,
) -> Trace:
    """Build markers at `x` and `y`. `size` and `symbol` override the defaults.

    Where the page allows it, points with `row_ids` can be selected, and with `editable` also dragged.
    """
    point_count = np.size(x)
    marker = {
        "color": style.light,
        "size": size or get_marker_size(point_count),
        "symbol": symbol or style.symbol,
        "opacity": 0.6 if is_dense(point_count) else 0.85,
    }
    if row_ids is not None:
        attributes.setdefault("customdata", row_ids)
        attributes["meta"] = {"rows": True, "edit": editable}
    if "hovertemplate" not in attributes:
        prefix = "" if row_ids is None else "Row %{customdata:d}: "
        coordinates = f"{format_hover_field('x', x)}, {format_hover_field('y', y)}"
        attributes["hovertemplate"] = f"{prefix}{coordinates}<extra></extra>"
    return build_trace(name, mode="markers", x=x, y=y, marker=marker, **attributes)


def build_marker(
    name: str, x: float, y: float, style: TraceStyle = FOREGROUND_STYLE, *, symbol: str | None = None, **attributes: Any
) -> Trace:
    """Build one large marker at `x` and `y`. `symbol` overrides the style's."""
    outline = {"color": BACKGROUND_STYLE.light, "width": 1.5}
    marker = {"color": style.light, "size": 14, "symbol": symbol or style.symbol, "line": outline}
    return build_trace(name, mode="markers", x=[x], y=[y], marker=marker, **attributes)


def build_optimum_marker(name: str, x: float, y: float, **attributes: Any) -> Trace:
    """Build the star that marks a loss's minimum at `x` and `y`."""
    return build_marker(name, x, y, FIT_STYLE, symbol="star", **attributes)


def build_drag_handle(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    *,
    drag_id: str,
    drag_axes: str = "xy",
    drag_anywhere: bool = False,
    **attributes: Any,
) -> Trace:
    """Build handles at `x` and `y` that can be dragged along `drag_axes`: "x", "y" or "xy".

    A drag calls the page's handler for `drag_id` with the handle's index and its new x and y. With `drag_anywhere`,
    pressing any point of the figure moves the handle there.
    """
    marker = {"color": BACKGROUND_STYLE.light, "size": 15, "line": {"color": GUESS_STYLE.light, "width": 3.5}}
    meta = {"drag": drag_id, "along": drag_axes, "anywhere": drag_anywhere}
    attributes.setdefault("legend", False)
    return build_trace(name, mode="markers", x=x, y=y, marker=marker, meta=meta, **attributes)


def build_line(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    style: TraceStyle = FIT_STYLE,
    *,
    width: float = 3,
    dash: str | None = None,
    shape: str = "linear",
    visible_count: int | None = None,
    **attributes: Any,
) -> Trace:
    """Build a line through `x` and `y`, with gaps at NaN. `width`, `dash` and `shape` are Plotly's line attributes.

    To animate a path, pass the same arrays in every frame and increase `visible_count`.
    """
    attributes.setdefault("mode", "lines")
    attributes.setdefault("line", {"color": style.light, "width": width, "dash": dash or style.dash, "shape": shape})
    trace = build_trace(name, x=x, y=y, **attributes)
    return trace if visible_count is None else limit_visible_points(trace, visible_count)


def limit_visible_points(trace: Trace, count: int) -> Trace:
    """Return a copy of `trace` that shows its first `count` points. Its arrays are sent once for all frames."""
    return trace | {"meta": trace["meta"] | {"upto": count}}


def build_reference_line(
    name: str, x: ArrayLike, y: ArrayLike, style: TraceStyle = REFERENCE_STYLE, **attributes: Any
) -> Trace:
    """Build a thin dotted line through `x` and `y`, by default without a legend entry."""
    defaults: dict[str, Any] = {"width": 1.5, "dash": "dot", "legend": False}
    return build_line(name, x, y, style, **(defaults | attributes))


def build_lines(name: str, x: ArrayLike, y: ArrayLike, style: TraceStyle = FIT_STYLE, **attributes: Any) -> Trace:
    """Build one trace with a line for each row of `x` and `y`, which are broadcast together."""
    x_rows, y_rows = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    attributes.setdefault("width", 1)
    attributes.setdefault("dash", "solid")
    return build_line(name, _join_with_gaps(x_rows), _join_with_gaps(y_rows), style, **attributes)


def build_vertical_segments(
    name: str, x: FloatArray, start: ArrayLike, end: ArrayLike, style: TraceStyle = RESIDUAL_STYLE, **attributes: Any
) -> Trace:
    """Build one trace with a vertical segment from `start` to `end` at each `x`."""
    endpoints = np.empty((len(x), 2))
    endpoints[:, 0] = start
    endpoints[:, 1] = end
    attributes.setdefault("width", 1.5)
    return build_lines(name, x[:, None], endpoints, style, **attributes)


def build_residual_squares(
    name: str, x: FloatArray, y: FloatArray, fitted: FloatArray, style: TraceStyle = RESIDUAL_STYLE
) -> Trace:
    """Build a square at each `x` whose side runs from `y` to `fitted`.

    The browser computes the vertices, because only it knows the figure's aspect ratio.
    """
    dense = is_dense(len(x))
    outline = {"color": style.to_rgba(0.25 if dense else 0.55), "width": 1}
    fill_color = style.to_rgba(0.03 if dense else 0.07)
    meta = {"squares": fitted}
    return build_trace(name, mode="lines", x=x, y=y, line=outline, fill="toself", fillcolor=fill_color, meta=meta)


def build_polygon(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    style: TraceStyle = FIT_STYLE,
    *,
    fill_opacity: float = 0.18,
    **attributes: Any,
) -> Trace:
    """Build a polygon with vertices `x` and `y`, filled at `fill_opacity`."""
    outline = {"width": 0, "color": style.light}
    defaults: dict[str, Any] = {"line": outline, "fill": "toself", "fillcolor": style.to_rgba(fill_opacity)}
    return build_trace(name, mode="lines", x=x, y=y, **(defaults | attributes))


def build_band(
    name: str, x: ArrayLike, low: ArrayLike, high: ArrayLike, style: TraceStyle = FIT_STYLE, **attributes: Any
) -> Trace:
    """Build the filled region between the curves `low` and `high` over `x`."""
    x = np.asarray(x)
    vertex_x = np.concatenate([x, x[::-1]])
    vertex_y = np.concatenate([np.asarray(low), np.asarray(high)[::-1]])
    return build_polygon(name, vertex_x, vertex_y, style, **attributes)


def compute_rectangle_vertices(x_ranges: ArrayLike, y_ranges: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Return x and y of closed rectangles, one a row. `x_ranges` and `y_ranges` are pairs of limits, and broadcast."""
    x, y = np.broadcast_arrays(np.array(x_ranges, float, ndmin=2), np.array(y_ranges, float, ndmin=2))
    return x[:, [0, 1, 1, 0, 0]], y[:, [0, 0, 1, 1, 0]]


def build_rectangles(
    name: str, x_ranges: ArrayLike, y_ranges: ArrayLike, style: TraceStyle = FIT_STYLE, **attributes: Any
) -> Trace:
    """Build one trace of filled rectangles. `x_ranges` and `y_ranges` are as for `compute_rectangle_vertices`."""
    x, y = compute_rectangle_vertices(x_ranges, y_ranges)
    return build_polygon(name, _join_with_gaps(x), _join_with_gaps(y), style, **attributes)


def build_bars(name: str, x: ArrayLike, y: ArrayLike, style: TraceStyle = FIT_STYLE, **attributes: Any) -> Trace:
    """Build bars at `x` of height `y`, or horizontal ones with `orientation="h"`. Label categories with axis ticks."""
    attributes.setdefault("marker", {"color": style.light})
    return build_trace(name, type="bar", x=x, y=y, **attributes)


def build_labels(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    texts: Iterable[str],
    style: TraceStyle = FOREGROUND_STYLE,
    *,
    position: str = "top center",
    **attributes: Any,
) -> Trace:
    """Build plain-text labels from `texts`, each at `position` relative to its `x` and `y`. Newlines are kept."""
    escaped_texts = [escape_plotly_text(text).replace("\n", "<br>") for text in texts]
    defaults: dict[str, Any] = {"textposition": position, "textfont": {"color": style.light}, "legend": False}
    return build_trace(name, mode="text", x=x, y=y, text=escaped_texts, **(defaults | attributes))


def _join_with_gaps(rows: FloatArray) -> FloatArray:
    """Flatten `rows` with a NaN after each, where Plotly breaks the line."""
    padded = np.full((len(rows), rows.shape[1] + 1), np.nan)
    padded[:, :-1] = rows
    return padded.ravel()
