"""Locating the header below any titles, and giving each column a unique name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.notes import Note
from regcore.reading.cells import quote_cell
from regcore.reading.choices import Alternative, build_choice_note
from regcore.reading.grid import Grid
from regcore.reading.options import ReadOptions
from regcore.reading.patterns import is_missing_marker, is_text, is_value

UNIT_LABEL = re.compile(
    r"[(\[].*[)\]]|[-:=_ ]+|[%$€£]|°.?|[kcmµ]?[gmls](/\w+)?|units?|years?|days?|usd|eur", re.IGNORECASE
)

_SAMPLE_ROWS = 100
_MAX_METADATA_ROWS = 10  # The search for a header stops after more rows than this look like data.
# A candidate header scores 1 for each distinct name, and these break near ties.
_BLANK_LINE_BONUS = 0.5
_METADATA_PENALTY = 0.75
_YEAR = re.compile(r"(1[89]|20|21)\d\d")


@dataclass(frozen=True)
class Header:
    """The header's `cells`, one for each grid column, and its `width` in the file. `line` is 0 if there is no header.

    `value_columns` are the indices of the columns that hold numbers or dates.
    """

    cells: list[str]
    line: int
    width: int
    value_columns: list[int]


def split_header(grid: Grid, options: ReadOptions) -> tuple[Header, Grid, list[Note]]:
    """Return the header of `grid`, the rows below it, and notes on what was inferred where `options` are silent."""
    rows = grid.get_rows(0, _SAMPLE_ROWS)
    value_columns = _find_value_columns(rows)
    header_index = _resolve_header_index(grid, rows, value_columns, options)
    start = _find_first_full_row(rows) if header_index is None else header_index
    start_line = int(grid.lines[start])
    notes: list[Note] = []
    if start and not options.header_row:
        title = quote_cell(next(cell for cell in rows[0] if cell))
        reason = f"Left out {grid.format_location(np.arange(start))} above the table, starting with {title}."
        first_line = int(grid.lines[0])
        alternative = Alternative(f"Use {grid.row_unit} {first_line} as the header", {"header_row": first_line})
        notes.append(build_choice_note(options, "title", reason, alternative))
    if header_index is not None:
        header = Header(grid.get_row(start), start_line, int(grid.widths[start]), value_columns)
        return header, grid.drop_rows(np.arange(start + 1)), notes

    if options.header_row is None:
        location = grid.format_location([start])
        reason = f"There seems to be no header: {location} holds data, so the columns are numbered."
        alternative = Alternative("Use it as the header", {"header_row": start_line})
        notes.append(build_choice_note(options, "no_header", reason, alternative))
    modal_width = int(np.bincount(grid.widths[start : start + _SAMPLE_ROWS]).argmax())
    return Header([""] * len(grid.columns), 0, modal_width, value_columns), grid.drop_rows(np.arange(start)), notes


def assign_column_names(
    cells: Mapping[int, str], options: ReadOptions, *, has_header: bool = True
) -> tuple[list[str], list[Note]]:
    """Return a unique name for each of the header's `cells`, given by column index, and notes on replaced names.

    Columns that `options` skip get no note. Nor do blank cells, unless `has_header`.
    """
    cells = {index: unicodedata.normalize("NFC", re.sub(r"[\r\n]+", " ", cell)) for index, cell in cells.items()}
    names = _deduplicate_names(cells)
    renamed = {
        index: name for index, name in names.items() if name != cells[index] and name not in options.skip_columns
    }
    duplicates = {index: name for index, name in renamed.items() if cells[index]}
    unnamed = [f"“{name}”" for index, name in renamed.items() if not cells[index]]
    notes: list[Note] = []
    if duplicates:
        descriptions = format_list(f"“{name}” (column {index + 1})" for index, name in duplicates.items())
        reason = f"The header repeats a name, so the repeats became {descriptions}."
        alternative = Alternative("Leave out the repeats", {"skip_columns": list(duplicates.values())})
        notes.append(build_choice_note(options, "duplicate_header", reason, alternative))
    if unnamed and has_header:
        message = f"Where the header is blank, columns are named by position: {format_list(unnamed)}."
        notes.append(Note("unnamed", message))
    return list(names.values()), notes


def is_units_row(row: list[str]) -> bool:
    """Return whether most non-blank cells of `row` look like units."""
    cells = [cell for cell in row if cell]
    return sum(UNIT_LABEL.fullmatch(cell) is not None for cell in cells) > len(cells) / 2


def _deduplicate_names(cells: Mapping[int, str]) -> dict[int, str]:
    reserved = set(cells.values())
    use_counts = Counter[str]()
    names = {}
    for index, cell in cells.items():
        stem = cell or f"column {index + 1}"
        use_counts[stem] += 1
        name = stem
        while name in reserved and (use_counts[stem] > 1 or not cell):
            name = f"{stem} ({max(use_counts[stem], 2)})"
            if name in reserved:
                use_counts[stem] += 1
        reserved.add(name)
        names[index] = name
    return names


def _resolve_header_index(
    grid: Grid, rows: list[list[str]], value_columns: list[int], options: ReadOptions
) -> int | None:
    if options.header_row is None:
        return _detect_header(grid, rows, value_columns)
    if options.header_row == 0:
        return None
    indices = grid.find_lines([options.header_row])
    if not len(indices):
        raise DataError(f"The header cannot be {grid.row_unit} {options.header_row}, which is empty. Choose another.")
    return int(indices[0])


def _find_value_columns(rows: list[list[str]]) -> list[int]:
    """Return the indices of the columns in which at least half of the non-missing cells are numbers or dates."""
    last_rows = rows[max(len(rows) // 3, len(rows) - 25) :]  # Titles and the header are usually above these.
    indices = []
    for index, cells in enumerate(zip(*last_rows, strict=True)):
        present_count = sum(not is_missing_marker(cell) for cell in cells)
        if sum(map(is_value, cells)) >= max(present_count / 2, 1):
            indices.append(index)
    return indices


def _count_filled_cells(row: list[str]) -> int:
    return len(row) - row.count("")


def _find_first_full_row(rows: list[list[str]]) -> int:
    """Return the index of the first row below the titles, which have one cell or under half the typical number."""
    typical_count = sorted(map(_count_filled_cells, rows))[len(rows) * 2 // 3]
    min_count = max(typical_count / 2, min(typical_count, 2))
    return next(index for index, row in enumerate(rows) if _count_filled_cells(row) >= min_count)


def _detect_header(grid: Grid, rows: list[list[str]], value_columns: list[int]) -> int | None:
    """Return the index of the row above the data that best names `value_columns`, or None if no row does."""
    start = _find_first_full_row(rows)
    if not value_columns:
        return start
    if start and len(grid.columns) == 2 and not rows[start - 1][0]:
        start -= 1  # The header of one column with row labels has a single cell.
    typical_count = _count_filled_cells(rows[len(rows) // 2])
    best_index = None
    best_score = 0.0
    data_row_count = 0
    for index, row in enumerate(rows[start:], start):
        text_flags = [is_text(row[column]) for column in value_columns]
        if not any(text_flags) and not _is_year_header(row, rows[index + 1 :], value_columns):
            if _count_filled_cells(row) >= max(best_score, typical_count):
                data_row_count += 1
            if data_row_count > min(_MAX_METADATA_ROWS, len(rows) // 2):
                break
            continue
        # Below rows that look like data, such as "Samples, 25", a header must be all text and follow a blank line.
        is_after_blank_line = grid.is_after_blank_line(index)
        starts_longer_table = is_after_blank_line and all(text_flags) and data_row_count < len(rows) - index - 1
        if data_row_count and not starts_longer_table:
            continue
        score = _score_header(row, is_after_blank_line)
        if best_index is None or (score > best_score and not is_units_row(row) and not _has_data(row, value_columns)):
            best_index = index
            best_score = score
    return best_index


def _score_header(row: list[str], is_after_blank_line: bool) -> float:
    score = float(len(set(row) - {""}))
    if is_after_blank_line:
        score += _BLANK_LINE_BONUS
    if row[0].endswith(":"):
        score -= _METADATA_PENALTY
    if row[0].startswith("#"):
        score -= _METADATA_PENALTY
    return score


def _has_data(row: list[str], value_columns: list[int]) -> bool:
    return any(is_value(row[column]) and not _YEAR.fullmatch(row[column]) for column in value_columns)


def _is_year_header(row: list[str], rows_below: list[list[str]], value_columns: list[int]) -> bool:
    """Recognize a header such as "country, 2019, 2020": distinct years above other values, or evenly spaced years."""
    years = [row[column] for column in value_columns if row[column]]
    if not years or len(set(years)) < len(years) or not all(map(_YEAR.fullmatch, years)):
        return False
    cells_below = [row_below[column] for row_below in rows_below for column in value_columns]
    four_digit_count = sum(cell.isdecimal() and len(cell) == 4 for cell in cells_below)
    is_evenly_spaced = len(years) > 2 and len(set(np.diff([int(year) for year in years]))) == 1
    return four_digit_count < len(cells_below) / 2 or is_evenly_spaced
