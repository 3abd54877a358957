"""Numeric columns: distinguishing them from codes and categories, and resolving their decimal mark and units."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from regcore.formatting import format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.notes import Note
from regcore.reading.annotated_numbers import (
    mark_censored_cells,
    remove_annotations,
    remove_bounds,
    substitute_censored_values,
)
from regcore.reading.cells import Cells, format_first_cell, match_cells, quote_cell, to_mask
from regcore.reading.choices import Alternative, build_choice_error, build_type_alternative
from regcore.reading.column_context import ColumnContext
from regcore.reading.dates import is_in_serial_date_range
from regcore.reading.numbers import ScannedNumbers, parse_decimal_comma_numbers, parse_plain_numbers, scan_numbers
from regcore.reading.options import ColumnType

MIN_INEXACT_INTEGER = 1e15  # From this magnitude on, spreadsheets and floats can lose an integer's last digits.

_CODE = "0[0-9]+|-?[0-9]{16,}"
_NUMBER_WITH_UNIT = "[-+]?[0-9][0-9.,]* ?[A-Za-z]{1,4}"
_DATE_COLUMN_NAME = re.compile(r"date|datum|fecha|day|time|week|month|period", re.IGNORECASE)
_MAX_CATEGORY_COUNT = 10  # A column with at most this many distinct numbers may be categorical.
_DECIMAL_MARK_NAMES = frozendict({".": "point", ",": "comma"})


def read_plain_numbers(cells: Cells, column: ColumnContext) -> pd.Series | None:
    """Convert `cells` if all are unformatted numbers with the decimal mark of the file of `column`, else return None.

    This fast path handles most numeric columns.
    """
    if column.requested_type is ColumnType.DATE:
        return None
    decimal_mark = column.file.default_decimal_mark
    values = parse_decimal_comma_numbers(cells) if decimal_mark == "," else parse_plain_numbers(cells)
    if values is None:
        return None
    is_integral = _is_integral(values)
    if is_integral and _has_codes(cells, values, column):
        return None
    # With no known decimal mark, a point could be a thousands separator.
    if decimal_mark is None and not (is_integral and match_cells(cells, "[^.]*").all()):
        return None
    column.decimal_mark = "," if decimal_mark == "," and not is_integral else "."
    if not column.requested_type and _DATE_COLUMN_NAME.search(column.name) and is_in_serial_date_range(values):
        reason = f"{column.name} is read as numbers, but may hold dates as a spreadsheet counts them."
        column.add_type_note("day_count", reason, ColumnType.DATE)
    return build_numeric_series(values, is_integral=is_integral)


def read_formatted_numbers(cells: Cells, column: ColumnContext) -> pd.Series | None:
    """Convert the cleaned `cells` of `column`, which may have separators, units and some text. Returns None for text."""
    note_count = len(column.notes)
    cells = remove_annotations(cells, column)
    annotation_notes = slice(note_count, len(column.notes))
    is_censored = mark_censored_cells(cells)
    numbers = scan_numbers(remove_bounds(cells, is_censored))
    if not column.requested_type and not _is_mostly_numeric(cells, numbers.is_number, column):
        del column.notes[annotation_notes]
        return None
    column.decimal_mark = _resolve_decimal_mark(cells, numbers, column)
    values = numbers.to_floats(column.decimal_mark)
    values = np.where(np.isfinite(values), values, np.nan)
    is_integral = _is_integral(values)
    if is_integral and _has_codes(cells, values, column):
        del column.notes[annotation_notes]
        example = column.format_example(cells, match_cells(cells, _CODE))
        reason = f"{column.name} is read as text, since {example} looks like a code: as a number it would lose digits."
        column.add_type_note("code", reason, ColumnType.NUMBER)
        return None
    _check_units(cells, numbers, column)
    column.report_unparsed_cells(cells, np.isnan(values), ColumnType.NUMBER)
    if is_censored.any():
        values = substitute_censored_values(cells, values, is_censored, column)
    return build_numeric_series(values, is_integral=_is_integral(values))


def build_numeric_series(values: FloatArray, *, is_integral: bool) -> pd.Series:
    """Return `values` as a writable series: of integers if `is_integral` and all are exact, otherwise of floats."""
    if is_integral and (np.abs(values) < MIN_INEXACT_INTEGER).all():
        return pd.Series(values.astype(np.int64), copy=False)
    return pd.Series(values, copy=not values.flags.writeable)


def _is_integral(values: FloatArray) -> bool:
    """Return whether all `values` are integers or NaN. The first few rule out most columns."""
    return all(not (np.abs(subset - np.trunc(subset)) > 0).any() for subset in (values[:64], values))


def _has_codes(cells: Cells, values: FloatArray, column: ColumnContext) -> bool:
    """Return whether inferring a numeric type would lose a leading zero or the last digits of a long integer."""
    if column.requested_type:
        return False
    has_leading_zero = to_mask(pc.and_(pc.starts_with(cells, "0"), pc.not_equal(cells, "0")))
    is_candidate = has_leading_zero | (np.abs(values) >= MIN_INEXACT_INTEGER)
    return bool(is_candidate.any() and match_cells(cells.filter(is_candidate), _CODE).any())


def _is_mostly_numeric(cells: Cells, is_number: BoolArray, column: ColumnContext) -> bool:
    """Distinguish measurements with some text cells from categories such as 1, 2, 3 and "4 or more"."""
    if not is_number.any():
        _report_mixed_units(cells, column)
        return False
    is_text = to_mask(cells.is_valid()) & ~is_number
    if not is_text.any():
        return True
    number_count = int(is_number.sum())
    text_count = int(is_text.sum())
    distinct_number_count = len(cells.filter(is_number).unique())
    number_fraction = number_count / (number_count + text_count)
    if distinct_number_count > _MAX_CATEGORY_COUNT:
        is_numeric = number_fraction > 0.5 or distinct_number_count > 2 * len(cells.filter(is_text).unique())
    else:
        has_few_repeats = distinct_number_count > 0.75 * number_count
        is_numeric = number_fraction > 0.9 or (number_fraction >= 0.5 and (text_count == 1 or has_few_repeats))
    if not is_numeric and number_fraction > 0.2:
        example = column.format_example(cells, is_text)
        reason = f"{column.name} is read as text: it mixes numbers with words, such as {example}."
        column.add_type_note("mixed", reason, ColumnType.NUMBER)
    return is_numeric


def _report_mixed_units(cells: Cells, column: ColumnContext) -> None:
    measurements = cells.filter(match_cells(cells, _NUMBER_WITH_UNIT)).unique()
    if len(measurements) > _MAX_CATEGORY_COUNT:
        message = (
            f"{column.name} is read as text, since its numbers, such as {quote_cell(measurements[0].as_py())}, "
            "do not share one unit. Convert them to one unit to use them as numbers."
        )
        column.notes.append(Note("mixed_units", message))


def _resolve_decimal_mark(cells: Cells, numbers: ScannedNumbers, column: ColumnContext) -> str:
    """Return the mark for cells such as 1,234: from the override, the column's other cells, or the rest of the file."""
    column_marks = numbers.find_decimal_marks()
    is_ambiguous = numbers.mark_ambiguous_cells()
    has_both_marks = len(column_marks) > 1
    if has_both_marks:
        example = column.format_example(cells, numbers.allows_comma & ~numbers.allows_point)
        column.notes.append(Note("mixed_marks", f"{column.name} has decimal points and commas, as in {example}."))
    if not column_marks and not is_ambiguous.any():
        return "."
    if column.options.decimal:
        return column.options.decimal
    if len(column_marks) == 1:
        return next(iter(column_marks))
    if not is_ambiguous.any():
        return "."

    decimal_mark = None if has_both_marks else _infer_mark_from_file(numbers, is_ambiguous, column)
    ambiguous_text = numbers.stripped[int(is_ambiguous.argmax())].as_py()
    alternatives = {mark: _build_decimal_alternative(ambiguous_text, mark) for mark in _DECIMAL_MARK_NAMES}
    example = column.format_example(cells, is_ambiguous)
    reason = f"In {column.name}, {example} could have a decimal mark or a thousands separator."
    if decimal_mark is None:
        raise build_choice_error(column.options, "ambiguous_number", reason, *alternatives.values())
    if decimal_mark not in ambiguous_text or decimal_mark not in column.file.decimal_marks:
        reason += f" The file suggests a decimal {_DECIMAL_MARK_NAMES[decimal_mark]}."
        column.add_choice_note("ambiguous_number", reason, alternatives["," if decimal_mark == "." else "."])
    return decimal_mark


def _infer_mark_from_file(numbers: ScannedNumbers, is_ambiguous: BoolArray, column: ColumnContext) -> str | None:
    """Return the decimal mark that the rest of the file implies for the ambiguous cells, or None if it implies none."""
    file = column.file
    has_commas = to_mask(pc.match_substring(numbers.stripped, ","))[is_ambiguous].any()
    if file.separator == "," and file.default_decimal_mark == "," and not has_commas:
        # In a comma-separated file an unquoted 1.234 is usually a decimal, which contradicts the quoted cells.
        return None
    if file.default_decimal_mark:
        return file.default_decimal_mark
    return None if has_commas or file.separator == ";" else "."


def _build_decimal_alternative(ambiguous_text: str, decimal_mark: str) -> Alternative:
    value = re.sub("[.,]", "." if decimal_mark in ambiguous_text else "", ambiguous_text)
    return Alternative(f"Read it as {value} (decimal {_DECIMAL_MARK_NAMES[decimal_mark]})", {"decimal": decimal_mark})


def _check_units(cells: Cells, numbers: ScannedNumbers, column: ColumnContext) -> None:
    """Add a note on the unit that was removed. Raises `ChoiceError` if the cells have different units."""
    unit_masks = list(numbers.units.values())
    if not unit_masks:
        return
    if "%" in numbers.units:
        # Next to 5%, 0.07 could mean 7% or 0.07%. Only 0 is unambiguous.
        lacks_percent = numbers.is_number & ~numbers.units["%"] & ~match_cells(numbers.stripped, "[0.,]+")
        if lacks_percent.any():
            unit_masks.append(lacks_percent)
    if len(unit_masks) > 1 and not column.requested_type:
        examples = format_list(column.format_example(cells, mask) for mask in unit_masks[:2])
        reason = f"{column.name} mixes currencies or units, so its values may not be comparable: {examples}."
        read_as_text = build_type_alternative(column.name, ColumnType.TEXT)
        ignore_units = Alternative("Ignore the signs", {"types": {column.name: ColumnType.NUMBER.value}})
        raise build_choice_error(column.options, "mixed_units", reason, read_as_text, ignore_units)
    example = format_first_cell(cells, unit_masks[0])
    reason = f"{column.name} is read without its {format_list(numbers.units)}, as in {example}, and is not rescaled."
    column.add_type_note("unit", reason, ColumnType.TEXT)
