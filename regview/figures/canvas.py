"""Figures with hidden axes, whose labels are traces: diagrams and labeled horizontal bars."""

from collections.abc import Collection, Iterable
from typing import Any

from regview.figures import marks
from regview.figures.axes import AxisRange, Figure, build_axis, build_figure
from regview.figures.marks import Trace

_LABEL_WIDTH_FRACTION = 0.33  # Fits 13 characters left of the bars in presentation mode.


def build_canvas_figure(
    title: str, traces: Iterable[Trace | None], x_range: AxisRange, y_range: AxisRange, *, hint: str = "", **layout: Any
) -> Figure:
    """Build a figure of `traces` without axes or margins, so that `x_range` and `y_range` fill its whole area."""
    x_axis = build_axis("", x_range, visible=False, fixedrange=True)
    y_axis = build_axis("", y_range, visible=False, fixedrange=True)
    # With autoexpand, Plotly would keep the margins of the previous figure.
    margin = {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False}
    return build_figure(title, traces, x_axis, y_axis, hint=hint, margin=margin, **layout)


def build_labeled_bar_figure(
    title: str, traces: Iterable[Trace | None], names: Collection[str], max_value: float, **layout: Any
) -> Figure:
    """Build a canvas for `traces`, horizontal bars from 0 to `max_value`, with `names` at y = 0, −1, −2 and so on."""
    row_count = len(names)
    texts = [f"{name}\N{NO-BREAK SPACE}" for name in names]
    labels = marks.build_labels("Names", [0] * row_count, list(range(0, -row_count, -1)), texts, position="middle left")
    x_range = (-max_value * _LABEL_WIDTH_FRACTION / (1 - _LABEL_WIDTH_FRACTION), max_value)
    return build_canvas_figure(title, [*traces, labels], x_range, (0.4 - row_count, 0.6), **layout)
