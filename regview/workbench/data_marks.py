"""Axes and selectable points for a table's columns, which may hold numbers, dates or categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from regcore.analysis.effects import MAX_PLOTTED_LEVELS
from regcore.analysis.level_order import sort_levels
from regcore.design.variables import convert_to_floats, is_date_column, is_numeric_column
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.project import DataTable
from regview.figures import marks
from regview.figures.axes import Axis, build_axis, compute_axis_range
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, TraceStyle
from regview.formatting import truncate_label
from regview.workbench.column_labels import format_column_title

_JITTER_RADIUS = 0.18
_MAX_LEVEL_LENGTH = 16
_MIN_DAYS_FOR_DATE_TICKS = 8  # A shorter axis also shows the time of day.
_SECONDS_PER_DAY = 86_400


def encode_coordinates(column: pd.Series) -> tuple[FloatArray, Sequence[object]]:
    """Return the coordinates of `column` on an axis, and its levels if it has any. Rare levels share the last one."""
    if is_numeric_column(column):
        values = convert_to_floats(column)
        return np.where(np.isfinite(values), values, np.nan), ()
    counts = column.value_counts()
    levels = sort_levels(counts.index[:MAX_PLOTTED_LEVELS].tolist())
    indices = pd.Index(levels).get_indexer(column)
    coordinates = np.where(indices < 0, len(levels), indices).astype(float)
    if len(counts) > MAX_PLOTTED_LEVELS:
        levels.append("(others)")
    return coordinates, levels


def add_jitter(coordinates: FloatArray, levels: Sequence[object], positions: IntArray, seed: int = 0) -> FloatArray:
    """Return `coordinates` with uniform noise drawn from `seed` if they index `levels`, and otherwise unchanged.

    A row's noise depends only on its entry in `positions`, so that it is the same in every sample.
    """
    if not levels:
        return coordinates
    noise = np.random.default_rng(seed).uniform(-_JITTER_RADIUS, _JITTER_RADIUS, positions.max(initial=0) + 1)
    return coordinates + noise[positions]


def build_row_points(
    name: str,
    x: FloatArray,
    y: FloatArray,
    row_ids: pd.Index,
    *,
    style: TraceStyle = DATA_STYLE,
    hover_coordinates: bool = True,
    **options: Any,
) -> Trace:
    """Return the trace `name` of selectable points at `x` and `y`, identified by `row_ids`.

    `hover_coordinates` should be False for jittered levels and dates. `style` and `options` go to `build_points`.
    """
    if not hover_coordinates:
        options["hovertemplate"] = "Row %{customdata:d}<extra></extra>"
    return marks.build_points(name, x, y, style, row_ids=row_ids.to_numpy(), **options)


def build_column_axis(table: DataTable, name: str, coordinates: FloatArray, levels: Sequence[object]) -> Axis:
    """Return the axis of the column `name` of `table`, which shows `levels`, or else spans `coordinates`."""
    title = format_column_title(table, name)
    if levels:
        ticks = {float(index): truncate_label(level, _MAX_LEVEL_LENGTH) for index, level in enumerate(levels)}
        return build_axis(title, (-0.5, len(levels) - 0.5), ticks=ticks)
    axis_range = compute_axis_range(coordinates)
    if is_date_column(table.frame[name]):
        return build_axis(title, axis_range, ticks=_compute_date_ticks(*axis_range))
    return build_axis(title, axis_range)


def _compute_date_ticks(low: float, high: float) -> dict[float, str]:
    """Return four labeled ticks between `low` and `high`, which are days since 1970-01-01."""
    days = np.linspace(low, high, 9)[1::2]
    uses_whole_days = high - low > _MIN_DAYS_FOR_DATE_TICKS
    if uses_whole_days:
        days = days.round()
    labels = np.datetime_as_string((days * _SECONDS_PER_DAY).astype("datetime64[s]"), "D" if uses_whole_days else "m")
    return {day: label.replace("T", " ") for day, label in zip(days.tolist(), labels, strict=True)}
