"""Dropping rows that are not observations: units, repeated headers, labeled totals, footnotes and ragged rows."""

import re
from dataclasses import replace
from enum import StrEnum

import numpy as np
import pyarrow.compute as pc

from regcore.formatting import format_count
from regcore.notes import Note
from regcore.reading.cells import quote_cell, to_mask, trim_cells
from regcore.reading.choices import Alternative, build_choice_error, build_choice_note
from regcore.reading.grid import Grid, RowIndices, RowUnit
from regcore.reading.header import UNIT_LABEL, Header, is_units_row
from regcore.reading.options import RaggedRowPolicy, ReadOptions
from regcore.reading.patterns import is_text, is_value


class NonDataRow(StrEnum):
    """Why a row is dropped. The value is the `kind` of the note."""

    UNITS = "units"
    REPEATED_HEADER = "repeated_header"
    TOTALS = "totals"
    FOOTNOTE = "footnote"
    COMMENT = "comment"


_DESCRIPTIONS = frozendict(
    {
        NonDataRow.UNITS: "holds words above the numbers, like units or more header",
        NonDataRow.REPEATED_HEADER: "repeats the header",
        NonDataRow.TOTALS: "looks like totals or another summary",
        NonDataRow.FOOTNOTE: "looks like a footnote",
        NonDataRow.COMMENT: "is a comment",
    }
)
_MAX_FOOTER_ROWS = 30
_MAX_SUBHEADER_ROWS = 5
_SAMPLE_ROWS = 60
_MIN_CATEGORY_ROWS = 12
_SUMMARY_LABEL = re.compile(
    r"(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|suma|gesamt|average|avg|mean|median|sd|std\.? ?dev|min|max"
    r"|count|итого|合计|合計)[.: ]*(\(.*\))?",
    re.IGNORECASE,
)
_AMBIGUOUS_SUMMARY_LABELS = frozenset({"max", "min", "sd"})  # Alone, these are more likely a name or a US state.
_FOOTNOTE_PREFIX = re.compile(r"[*†#©`]|(notes?|sources?)\b", re.IGNORECASE)

_SKIP_RAGGED = Alternative("Leave out uneven rows", {"ragged": RaggedRowPolicy.SKIP.value})
_KEEP_RAGGED = Alternative("Keep the extra cells as new columns", {"ragged": RaggedRowPolicy.KEEP.value})
_USE_ROW_LABELS = Alternative("Take the first cell as an unnamed row label", {"ragged": RaggedRowPolicy.LABELS.value})


def select_data_rows(grid: Grid, header: Header, options: ReadOptions) -> tuple[Header, Grid, list[Note]]:
    """Return `header`, the rows of `grid` that are data under `options`, and notes on the dropped rows.

    The returned header gains a leading blank cell if the rows have labels that it does not name.
    """
    notes: list[Note] = []
    if header.line and len(grid):
        # In a single text column, a cell that equals the header can be data.
        if sum(map(bool, header.cells)) > 1 or header.value_columns:
            grid = drop_non_data_rows(
                grid, grid.find_equal_rows(header.cells), NonDataRow.REPEATED_HEADER, options, notes
            )
        if subheader_count := _count_subheader_rows(grid, header):
            label = "Use it as the header" if subheader_count == 1 else "Use the first as the header"
            use_as_header = Alternative(label, {"header_row": int(grid.lines[0])})
            grid = drop_non_data_rows(grid, np.arange(subheader_count), NonDataRow.UNITS, options, notes, use_as_header)
    grid = drop_non_data_rows(grid, _find_comment_rows(grid, header), NonDataRow.COMMENT, options, notes)
    for kind, lines in _find_footer_lines(grid, header).items():
        grid = drop_non_data_rows(grid, grid.find_lines(lines), kind, options, notes)
    if options.ragged is RaggedRowPolicy.LABELS and len(header.cells) > header.width:
        header = replace(header, cells=["", *header.cells[:-1]], width=header.width + 1)
    grid = _handle_ragged_rows(grid, header, options, notes)
    return header, grid, notes


def drop_non_data_rows(
    grid: Grid,
    indices: RowIndices,
    kind: NonDataRow,
    options: ReadOptions,
    notes: list[Note],
    *alternatives: Alternative,
) -> Grid:
    """Return `grid` without the rows at `indices`, except those that `options` keep.

    Appends a note of this `kind` to `notes`, which offers to keep the rows, and then `alternatives`.
    """
    indices = np.asarray(indices, dtype=np.intp)
    indices = indices[~np.isin(grid.lines[indices], options.keep_rows)]
    if not len(indices):
        return grid
    first_cell = quote_cell(next(filter(None, grid.get_row(int(indices[0]))), ""))
    pronoun = "it" if len(indices) == 1 else "each"
    reason = f"Left out {grid.format_location(indices)} ({first_cell}): {pronoun} {_DESCRIPTIONS[kind]}."
    keep_rows = Alternative("Keep as data", {"keep_rows": grid.lines[indices].tolist()})
    notes.append(build_choice_note(options, kind.value, reason, keep_rows, *alternatives))
    return grid.drop_rows(indices)


def _count_subheader_rows(grid: Grid, header: Header) -> int:
    """Return how many rows below `header` describe the columns: units, rules, questions or ids."""
    rows = grid.get_rows(0, _SAMPLE_ROWS)
    count = 0
    for index, row in enumerate(rows[: min(_MAX_SUBHEADER_ROWS, len(rows) - 1)]):
        if any(is_value(row[column]) for column in header.value_columns):
            break
        if _is_subheader(row, header) or _is_unlike_every_column(row, rows[index + 1 :], header):
            count = index + 1
        elif count < index:
            break
    return count


def _is_unlike_every_column(row: list[str], rows_below: list[list[str]], header: Header) -> bool:
    """Return whether `row` is all text, and fits none of at least two columns of values or categories below it."""
    if len(rows_below) < _MIN_CATEGORY_ROWS or not all(map(is_text, row)):
        return False
    misfit_count = 0
    for index, (cell, *cells_below) in enumerate(zip(row, *rows_below, strict=True)):
        if cell in cells_below:
            return False
        if index in header.value_columns or len(set(cells_below)) <= len(cells_below) / 3:
            misfit_count += 1
    return misfit_count > 1


def _find_comment_rows(grid: Grid, header: Header) -> list[int]:
    """Return the indices of the rows that start with "# ", in a table whose other rows do not."""
    if not header.value_columns or not len(grid):
        return []
    first_cells = grid.columns[0]
    indices = np.flatnonzero(to_mask(pc.or_(pc.starts_with(first_cells, "# "), pc.equal(first_cells, "#"))))
    return indices.tolist() if len(indices) < len(grid) / 2 else []


def _is_subheader(row: list[str], header: Header) -> bool:
    """Return whether `row`, which is directly below `header`, holds units, a horizontal rule or more names."""
    cells = [row[column] for column in header.value_columns]
    if any(map(is_value, cells)):
        return False
    if all(UNIT_LABEL.fullmatch(cell) for cell in row if cell) and (any(cells) or "---" in "".join(row)):
        return True
    text_count = sum(map(is_text, cells))
    return text_count > 1 or (text_count == 1 and is_units_row(row))


def _find_footer_lines(grid: Grid, header: Header) -> dict[NonDataRow, list[int]]:
    """Return the line numbers of totals and footnotes, scanning up from the last row to the first data row."""
    start = max(len(grid) - _MAX_FOOTER_ROWS, 0)
    rows = grid.get_rows(start, _MAX_FOOTER_ROWS)
    summary_labels: dict[int, str] = {}
    footnote_lines = []
    for index in range(len(grid) - 1, start, -1):
        row = rows[index - start]
        line = int(grid.lines[index])
        column, label = next((column, cell) for column, cell in enumerate(row) if cell)
        has_values = any(map(is_value, row))
        if not has_values and _is_footnote(grid, index, row, header):
            footnote_lines.append(line)
        elif has_values and _SUMMARY_LABEL.fullmatch(label) and _is_unique_in_column(grid, column, label):
            summary_labels[line] = label.lower()
        else:
            break
    is_ambiguous = len(summary_labels) == 1 and _AMBIGUOUS_SUMMARY_LABELS.issuperset(summary_labels.values())
    return {NonDataRow.TOTALS: [] if is_ambiguous else list(summary_labels), NonDataRow.FOOTNOTE: footnote_lines}


def _is_footnote(grid: Grid, index: int, row: list[str], header: Header) -> bool:
    column, *other_columns = (column for column, cell in enumerate(row) if cell)
    text = row[column]
    if header.width == 1 or not is_text(text):
        return text.startswith("```")  # The end of a Markdown code block.
    has_prefix = _FOOTNOTE_PREFIX.match(text) is not None
    if other_columns:
        return has_prefix and bool(header.value_columns)
    is_detached = grid.is_after_blank_line(index) or bool(grid.widths[index] == 1)
    is_sentence = len(text.split()) > 3
    return has_prefix or is_detached or is_sentence or column in header.value_columns


def _is_unique_in_column(grid: Grid, column: int, label: str) -> bool:
    return bool(to_mask(pc.equal(trim_cells(grid.columns[column]), label)).sum() == 1)


def _handle_ragged_rows(grid: Grid, header: Header, options: ReadOptions, notes: list[Note]) -> Grid:
    """Apply `options.ragged`. By default, long rows raise `ChoiceError` and short rows append to `notes`."""
    if grid.row_unit is not RowUnit.LINE or options.ragged is RaggedRowPolicy.KEEP:
        return grid
    is_long = np.zeros(len(grid), bool)
    for cells in grid.columns[header.width :]:
        is_long |= to_mask(pc.not_equal(trim_cells(cells), ""))
    named_width = max((index + 1 for index, cell in enumerate(header.cells) if cell), default=header.width)
    is_short = grid.widths < named_width
    ragged_indices = np.flatnonzero(is_long | is_short)
    if not len(ragged_indices):
        return grid
    if options.ragged is RaggedRowPolicy.SKIP:
        message = f"Left out {grid.format_location(ragged_indices)}, for having too many or too few cells."
        notes.append(Note("ragged", message))
        return grid.drop_rows(ragged_indices)
    if is_long.any():
        reason = (
            f"The table has {format_count(header.width, 'column')}, but there are more cells on "
            f"{grid.format_location(np.flatnonzero(is_long))}. A value may hold the separator without quotes around it."
        )
        alternatives = [_KEEP_RAGGED] if len(ragged_indices) == len(grid) else [_SKIP_RAGGED, _KEEP_RAGGED]
        if (grid.widths == header.width + 1).all():  # R's write.table names every column except the first.
            alternatives.append(_USE_ROW_LABELS)
        raise build_choice_error(options, "ragged", reason, *alternatives)
    reason = (
        f"The table has {format_count(named_width, 'column')}, but there are fewer cells on "
        f"{grid.format_location(ragged_indices)}. The last columns are read as missing there."
    )
    notes.append(build_choice_note(options, "ragged", reason, _SKIP_RAGGED))
    return grid
