"""Axes, axis ranges and the figure that combines them with traces.

A figure is a dictionary in Plotly's schema, which `plotly.graph_objects.Figure` accepts unchanged.
Building one takes microseconds, so a view can build one for every position of its primary slider.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regview.figures.marks import Trace
from regview.formatting import escape_plotly_text, format_number

type Figure = dict[str, Any]
type Axis = dict[str, Any]
type AxisRange = tuple[float, float]

_LOG_TICK_MANTISSAS = (range(1, 10), (1, 2, 3, 5), (1, 2, 5), (1, 3))  # Densest first.


def compute_axis_range(*arrays: ArrayLike, padding: float = 0.06) -> AxisRange:
    """Return a nonempty range that contains the finite values of `arrays`, extended by `padding` times its width."""
    values = np.concatenate([np.ravel(np.asarray(array, float)) for array in arrays])
    values = values[np.isfinite(values)]
    low = float(values.min()) if len(values) else 0.0
    high = float(values.max()) if len(values) else 1.0
    is_constant = high - low <= 1e-12 * abs(high)  # A smaller width is rounding error.
    margin = (abs(high) / 10 or 1.0) if is_constant else (high - low) * padding
    return low - margin, high + margin


def extend_axis_range(limits: AxisRange, values: ArrayLike, max_widths: float = 12) -> AxisRange:
    """Extend `limits` to contain `values`, except any that lie over `max_widths` times its width outside it.

    Those would flatten everything else.
    """
    low, high = limits
    margin = max_widths * (high - low)
    candidates = np.ravel(np.asarray(values, float))
    included = candidates[(low - margin <= candidates) & (candidates <= high + margin)]
    padded_low, padded_high = compute_axis_range(limits, included, padding=0.04)
    return padded_low if (included < low).any() else low, padded_high if (included > high).any() else high


def compute_symmetric_range(*arrays: ArrayLike, padding: float = 0.1) -> AxisRange:
    """Return a range centered on zero that contains `arrays`, scaled by 1 + `padding`."""
    half_width = max(map(abs, compute_axis_range(*arrays, padding=0))) * (1 + padding)
    return -half_width, half_width


def round_up_step(min_step: float) -> float:
    """Return the smallest of 1, 2 and 5 times a power of ten that is at least `min_step`."""
    power = 10.0 ** math.floor(math.log10(min_step))
    return next(mantissa * power for mantissa in (1, 2, 5, 10) if mantissa * power >= min_step)


def format_axis_title(name: str, unit: str) -> str:
    """Return `name`, followed by `unit` in parentheses unless it is empty."""
    return f"{name} ({unit})" if unit else name


def compute_log_ticks(limits: AxisRange, target_count: float = 4.5) -> dict[float, str]:
    """Return labels by value for up to about `target_count` round ticks within `limits`.

    Powers of ten alone could leave a short axis with a single tick.
    """
    low, high = map(math.log10, limits)
    decades = high - low
    mantissas = next((option for option in _LOG_TICK_MANTISSAS if len(option) * decades <= target_count), (1,))
    stride = math.ceil(decades / target_count)
    exponents = range(math.floor(low / stride) * stride, math.floor(high) + 1, stride)
    values = (float(f"{mantissa}e{exponent}") for exponent in exponents for mantissa in mantissas)
    return {value: format_number(value).removeprefix("1×") for value in values if limits[0] <= value <= limits[1]}


def build_axis(
    title: str, limits: AxisRange, *, log: bool = False, ticks: Mapping[Any, str] | None = None, **attributes: Any
) -> Axis:
    """Build an axis with a plain-text `title` and fixed `limits`, which are in data units even with `log`.

    `ticks` maps positions to labels, and `attributes` are further Plotly axis attributes.
    """
    axis: Axis = {"title": {"text": escape_plotly_text(title)}, "range": list(limits), "type": "linear"}
    if log:
        axis |= {"type": "log", "range": [math.log10(limit) for limit in limits]}
        ticks = ticks or compute_log_ticks(limits)
    if ticks is not None:
        axis |= {"tickvals": list(ticks), "ticktext": [escape_plotly_text(label) for label in ticks.values()]}
    return axis | attributes


def build_figure(
    title: str,
    traces: Iterable[Trace | None],
    x_axis: Axis,
    y_axis: Axis,
    *,
    hint: str = "",
    equal_aspect: bool = False,
    **layout: Any,
) -> Figure:
    """Build a figure of `traces`, skipping None, on `x_axis` and `y_axis`.

    `hint` is a caption under `title` that says how to read the figure. `equal_aspect` gives both axes the same scale.
    `layout` holds further Plotly layout attributes.
    """
    if equal_aspect:
        x_axis = x_axis | {"constrain": "domain"}
        y_axis = y_axis | {"scaleanchor": "x", "constrain": "domain"}
    return {
        "data": [trace for trace in traces if trace],
        "layout": {
            "title": {"text": escape_plotly_text(title)},
            "meta": {"title": title, "hint": hint},
            "xaxis": x_axis,
            "yaxis": y_axis,
            **layout,
        },
    }
