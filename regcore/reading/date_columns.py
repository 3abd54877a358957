"""Date columns: recognizing them, and resolving whether the day or the month comes first."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from regcore.linalg.arrays import BoolArray
from regcore.notes import Note
from regcore.reading.cells import Cells, match_cells
from regcore.reading.choices import Alternative, build_choice_error, build_type_alternative
from regcore.reading.column_context import ColumnContext
from regcore.reading.dates import (
    DEFAULT_LAST_YEAR,
    SERIAL_DATE,
    ParsedDates,
    TimestampArray,
    convert_numbers_to_dates,
    has_date_like_cells,
    parse_dates,
)
from regcore.reading.numbers import parse_plain_numbers
from regcore.reading.options import ColumnType

_MIN_TEXT_DATE_FRACTION = 0.1
_MAX_YEAR_GAP = 10
_MIN_SWAPPED_COUNT = 8  # So many true dates would all fall on days 1 to 12 with probability 0.0006.
_DAY_FIRST = Alternative("Read the day first", {"day_first": True})
_MONTH_FIRST = Alternative("Read the month first", {"day_first": False})


def read_dates(cells: Cells, column: ColumnContext) -> pd.Series | None:
    """Convert the cleaned `cells` if dates are requested for `column`, or if most are dates. Otherwise return None."""
    is_requested = column.requested_type is ColumnType.DATE
    if not is_requested and (column.requested_type or not has_date_like_cells(cells)):
        return None
    dates = parse_dates(cells, column.options.last_year or DEFAULT_LAST_YEAR)
    is_serial = match_cells(cells, SERIAL_DATE) & dates.is_date.any()
    # One date among many numbers is more likely a number that a spreadsheet formatted as a date.
    is_mostly_serial = dates.is_date.sum() < _MIN_TEXT_DATE_FRACTION * is_serial.sum()
    date_count = dates.is_date.sum() + (0 if is_mostly_serial else is_serial.sum())
    if not is_requested and date_count <= (len(cells) - cells.null_count) / 2:
        return None
    is_day_first = _resolve_day_first(cells, dates, column)
    timestamps = dates.day_first if is_day_first else dates.month_first
    if (dates.is_year_last & (dates.day_first != dates.month_first)).any():
        column.day_first = is_day_first
    number_cells = pc.if_else(is_serial, cells, None) if dates.is_date.any() else cells
    numbers = parse_plain_numbers(number_cells) if number_cells.null_count < len(cells) else None
    if numbers is not None:
        timestamps = np.where(dates.is_date, timestamps, convert_numbers_to_dates(number_cells, numbers))
    if is_serial.any():
        example = column.format_example(cells, is_serial)
        column.notes.append(Note("day_count", f"In {column.name}, {example} is read as a spreadsheet's count of days."))
    timestamps = _undo_day_month_swap(cells, timestamps, dates.is_year_last, column)
    if dates.has_time_zones:
        column.notes.append(Note("time_zone", f"In {column.name}, times with a zone are converted to UTC."))
    if dates.two_digit_years:
        _check_century(dates.two_digit_years, column)
    column.report_unparsed_cells(cells, np.isnat(timestamps), ColumnType.DATE)
    return pd.Series(timestamps)


def _check_century(years: tuple[int, ...], column: ColumnContext) -> None:
    """Note how the sorted two-digit `years` were read. Raises `ChoiceError` if the default century splits their run."""
    gaps = np.diff(years)
    wrap_gap = years[0] + 100 - years[-1]
    if column.options.last_year is None and len(gaps) and wrap_gap <= _MAX_YEAR_GAP and 2 * wrap_gap < gaps.max():
        last_year = years[gaps.argmax()]
        first_year = years[gaps.argmax() + 1] - 100
        alternatives = [
            Alternative(f"Read them as {first_year + shift} to {last_year + shift}", {"last_year": last_year + shift})
            for shift in (0, 100)
        ]
        alternatives.append(Alternative(f"Read them as {years[0]} to {years[-1]}", {"last_year": DEFAULT_LAST_YEAR}))
        reason = f"{column.name} has two-digit years, whose century is not clear."
        raise build_choice_error(column.options, "short_year", reason, *alternatives)
    reason = f"{column.name} has two-digit years, which are read as {years[0]} to {years[-1]}."
    last_year = years[-1] + (100 if years[-1] < 2000 else -100)
    label = f"Read them as {years[0] + last_year - years[-1]} to {last_year}"
    column.add_choice_note("short_year", reason, Alternative(label, {"last_year": last_year}))


def _undo_day_month_swap(
    cells: Cells, timestamps: TimestampArray, is_text_date: BoolArray, column: ColumnContext
) -> TimestampArray:
    """Repair dates that a spreadsheet converted with the wrong field first.

    It converts those whose day is at most 12, and leaves the rest, which are marked in `is_text_date`, as text.
    """
    should_swap = column.options.swap_dates.get(column.name)
    if should_swap is False or not (should_swap or is_text_date.any()):
        return timestamps
    months = timestamps.astype("datetime64[M]")
    day_indices = (timestamps.astype("datetime64[D]") - months).astype(np.int64)
    month_indices = months.astype(np.int64) % 12
    is_converted = ~np.isnat(timestamps) & ~is_text_date
    is_swappable = is_converted & (day_indices < 12) & (day_indices != month_indices)
    has_pattern = (day_indices[is_converted] < 12).all() and (
        day_indices[is_text_date & ~np.isnat(timestamps)] >= 12
    ).all()
    if not is_swappable.any() or not (should_swap or has_pattern):
        return timestamps
    shifts = np.where(is_swappable, day_indices - month_indices, 0)
    swapped = timestamps - months + (months + shifts.astype("timedelta64[M]")) - shifts.astype("timedelta64[D]")
    reason = (
        f"{column.name} mixes date cells, such as {column.format_example(cells, is_swappable)}, with dates in text. "
        "A spreadsheet seems to have swapped the day and the month wherever the day is at most 12."
    )
    keep_dates = Alternative("Keep them as they are", {"swap_dates": {column.name: False}})
    if should_swap is None:
        is_order_restored = _is_monotonic(swapped) and not _is_monotonic(timestamps)
        if not is_order_restored and (_is_monotonic(timestamps) or is_converted.sum() < _MIN_SWAPPED_COUNT):
            swap_back = Alternative("Swap them back", {"swap_dates": {column.name: True}})
            raise build_choice_error(column.options, "swapped_date", reason, swap_back, keep_dates)
        column.add_choice_note("swapped_date", f"{reason} They are swapped back.", keep_dates)
    return swapped


def _is_monotonic(timestamps: TimestampArray) -> bool:
    steps = np.diff(timestamps[~np.isnat(timestamps)]).astype(np.int64)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _resolve_day_first(cells: Cells, dates: ParsedDates, column: ColumnContext) -> bool:
    """Return whether the day comes first: from the cells, otherwise from the override, otherwise from the separator."""
    allows_day_first = ~np.isnat(dates.day_first)
    allows_month_first = ~np.isnat(dates.month_first)
    needs_day_first = allows_day_first & ~allows_month_first
    needs_month_first = allows_month_first & ~allows_day_first
    if needs_day_first.any() != needs_month_first.any():
        return bool(needs_day_first.any())
    if column.options.day_first is not None:
        return column.options.day_first

    if needs_day_first.any():
        day_first_example = column.format_example(cells, needs_day_first)
        month_first_example = column.format_example(cells, needs_month_first)
        reason = f"{column.name} mixes day-first and month-first dates: {day_first_example} and {month_first_example}."
    else:
        is_ambiguous = allows_day_first & allows_month_first & (dates.day_first != dates.month_first)
        if not is_ambiguous.any():
            return False
        example = column.format_example(cells, is_ambiguous)
        reason = f"In {column.name}, {example} could have the day or the month first."
        if dates.uses_dots:
            reason += " With dots it is usually the day, so it is read that way."
            column.add_choice_note("ambiguous_date", reason, _MONTH_FIRST)
            return True
    read_as_text = build_type_alternative(column.name, ColumnType.TEXT)
    raise build_choice_error(column.options, "ambiguous_date", reason, _DAY_FIRST, _MONTH_FIRST, read_as_text)
