"""Finding where a table ends, when another one follows it in the same file or sheet."""

import re

import numpy as np
import pyarrow.compute as pc

from regcore.linalg.arrays import IntArray
from regcore.notes import Note
from regcore.reading.cells import quote_cell, to_mask
from regcore.reading.choices import Alternative, build_choice_error, build_choice_note
from regcore.reading.grid import Grid
from regcore.reading.header import Header
from regcore.reading.options import ReadOptions
from regcore.reading.patterns import is_text, is_value

_MAX_CANDIDATES = 100
_MAX_TITLE_ROWS = 5
_MAX_UNIT_ROWS = 2


def truncate_to_first_table(grid: Grid, header: Header, options: ReadOptions) -> tuple[Grid, list[Note]]:
    """Return the rows of `grid`, which start below `header`, up to `options.last_row` or else to the next table.

    The next table starts at a header that follows a blank line or a title. Raises `ChoiceError` if it may be a
    continuation: it has the same header, and its first column has the same format.
    """
    if options.last_row is not None:
        return grid.drop_rows(np.flatnonzero(grid.lines > options.last_row)), []
    boundaries = _find_boundaries(grid, header)
    if not boundaries:
        return grid, []
    title_index, header_index = boundaries[0]
    first_cell = quote_cell(next(filter(None, grid.get_row(title_index))))
    reason = f"A second table starts on {grid.format_location([title_index])} ({first_cell})."
    read_second = Alternative("Read the second table", {"header_row": int(grid.lines[header_index])})
    alternatives = [read_second]
    if grid.get_row(header_index) == header.cells:
        title_lines = [int(line) for start, stop in boundaries for line in grid.lines[start:stop]]
        alternatives.append(Alternative("Join the tables", {"last_row": int(grid.lines[-1]), "skip_rows": title_lines}))
        if _get_formats(grid, header_index + 1, header) & _get_formats(grid, max(title_index - 3, 0), header):
            read_first = Alternative("Read the first table", {"last_row": int(grid.lines[title_index - 1])})
            reason += " It has the same columns as the first."
            raise build_choice_error(options, "second_table", reason, read_first, *alternatives)
    note = build_choice_note(options, "second_table", f"{reason} Only the first is read.", *alternatives)
    return grid.drop_rows(np.arange(title_index, len(grid))), [note]


def _find_boundaries(grid: Grid, header: Header) -> list[tuple[int, int]]:
    """Return the row indices of the first title, or else of the header, and of the header of each further table."""
    boundaries = []
    for index in _list_candidates(grid, header).tolist():
        row, *rows_below = grid.get_rows(index, 2 + _MAX_UNIT_ROWS)
        names = [cell for cell in row if cell]
        is_header = row == header.cells or (len(set(names)) == len(names) > 1 and all(map(is_text, names)))
        if not is_header or not any(is_value(cell) for row_below in rows_below for cell in row_below):
            continue
        start = index
        while start > max(index - _MAX_TITLE_ROWS, 0) and _is_title(grid.get_row(start - 1)):
            start -= 1
        has_rows_above = start > 0 and any(map(is_value, grid.get_row(start - 1)))
        if has_rows_above and (start < index or grid.is_after_blank_line(index)):
            boundaries.append((start, index))
    return boundaries


def _list_candidates(grid: Grid, header: Header) -> IntArray:
    """Return the rows that follow a blank line, and those with a letter in the last column of numbers or dates."""
    if not header.line or len(grid.columns) < 2:
        return np.array([], np.intp)
    indices = (np.flatnonzero(np.diff(grid.lines) > 1) + 1)[:_MAX_CANDIDATES]
    after_titles = (indices[:, None] + np.arange(1, _MAX_TITLE_ROWS + 1)).ravel()
    if header.value_columns:
        # Digits and signs sort before letters, and a comparison is much faster than a regular expression.
        has_letter = to_mask(pc.greater_equal(grid.columns[header.value_columns[-1]], "A"))
        indices = np.append(indices, np.flatnonzero(has_letter)[:_MAX_CANDIDATES])
    indices = np.union1d(indices, after_titles)
    return indices[(indices > 0) & (indices < len(grid))]


def _is_title(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(cells) == 1 and bool(row[0])


def _get_formats(grid: Grid, start: int, header: Header) -> set[str]:
    """Return the formats of the first cell of three rows from `start`: "000000" for 201912, and "" for any label."""
    cells = [row[0] for row in grid.get_rows(start, 3)]
    is_period = 0 in header.value_columns and all(len(cell) >= 4 and "." not in cell for cell in cells)
    return {re.sub(r"\d", "0", cell) if is_period else "" for cell in cells}
