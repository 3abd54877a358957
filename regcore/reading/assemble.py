"""From a grid of cells to a typed table: the steps that text files and workbooks share."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.limits import Limits
from regcore.notes import Note
from regcore.reading.cells import PADDING_CHARACTERS, Cells, trim_cells
from regcore.reading.choices import Alternative, build_choice_error
from regcore.reading.column_context import ColumnContext, FileContext
from regcore.reading.columns import read_column
from regcore.reading.extent import truncate_to_first_table
from regcore.reading.grid import EMPTY_FILE_MESSAGE, Grid
from regcore.reading.group_labels import fill_group_labels
from regcore.reading.header import Header, assign_column_names, split_header
from regcore.reading.numbers import detect_decimal_marks
from regcore.reading.options import ReadOptions
from regcore.reading.ratings import build_rating_notes
from regcore.reading.row_index import drop_row_index
from regcore.reading.rows import NonDataRow, drop_non_data_rows, select_data_rows
from regcore.reading.size_checks import check_table_size
from regcore.reading.summaries import find_summary_rows
from regcore.reading.table import Table
from regcore.reading.totals import find_total_rows

_MIN_THREADED_ROWS = 10_000  # Below this, starting threads costs more than they save.


def assemble_table(grid: Grid, separator: str | None, options: ReadOptions, limits: Limits) -> Table:
    """Find the table in `grid` and convert its columns, with `options` and within `limits`.

    `separator` is that of a text file, or None for a workbook.
    """
    blank_rows = grid.find_equal_rows([""] * len(grid.columns))
    grid = grid.drop_rows(np.union1d(blank_rows, grid.find_lines(options.skip_rows)))
    if not len(grid):
        raise DataError(EMPTY_FILE_MESSAGE)
    header, grid, header_notes = split_header(grid, options)
    grid, extent_notes = truncate_to_first_table(grid, header, options)
    header, grid, row_notes = select_data_rows(grid, header, options)
    if not len(grid):
        reason = f"There are no rows of data under the header on {grid.row_unit} {header.line}. Add some."
        alternatives = [Alternative("Read the header as data", {"header_row": 0})] if header.line else []
        raise build_choice_error(options, "no_rows", reason, *alternatives)
    grid, names, name_notes = _select_columns(grid, header, options, limits)
    grid, label_notes = fill_group_labels(grid, names, options, limits)
    notes = [*header_notes, *extent_notes, *row_notes, *name_notes, *label_notes]

    frame, columns = _convert_columns(grid, names, separator, options)
    precedes_summary = any(note.kind == NonDataRow.TOTALS for note in row_notes)
    summary_indices = find_summary_rows(grid, frame, precedes_summary=precedes_summary)
    total_indices = np.union1d(find_total_rows(grid, frame), summary_indices)
    grid = drop_non_data_rows(grid, total_indices, NonDataRow.TOTALS, options, notes)
    if len(grid) < len(frame):  # The labels of the totals may have changed a column's type or notes.
        frame, columns = _convert_columns(grid, names, separator, options)

    comma_names = [column.name for column in columns if column.decimal_mark == ","]
    if comma_names:
        message = f"Read {format_list(comma_names)} with decimal commas: 0,5 is 0.5."
        if separator == ";" and len(names) > 1:
            message += " Cells are separated by semicolons."
        notes.append(Note("decimal_comma", message))
    blank_names = [name for name, cells in zip(names, grid.columns, strict=True) if _is_blank(cells)]
    if blank_names:
        notes.append(Note("empty_column", f"There are no values in {format_list(blank_names)}."))
    notes += [note for column in columns for note in column.notes]
    notes += build_rating_notes(frame, [column.name for column in columns if column.has_rating_scores], options)
    is_first_unnamed = bool(header.line) and not header.cells[0] and names[0] == "column 1"
    frame, index_notes = drop_row_index(frame, options, is_first_unnamed=is_first_unnamed)
    if index_notes and sum(not cell for cell in header.cells[: len(names)]) == 1:
        notes = [note for note in notes if note.kind != "unnamed"]
    notes += index_notes
    decimal = options.decimal or ("," if comma_names else ".")
    date_orders = {column.day_first for column in columns} - {None}
    day_first = date_orders.pop() if len(date_orders) == 1 else None
    return Table(
        frame,
        tuple(notes),
        grid.lines,
        separator=separator,
        header_row=header.line,
        decimal=decimal,
        day_first=day_first,
    )


def _select_columns(
    grid: Grid, header: Header, options: ReadOptions, limits: Limits
) -> tuple[Grid, list[str], list[Note]]:
    """Drop the columns that are skipped, or both blank and unnamed. Returns the rest, their names and notes on those."""
    header_cells = {
        index: cell for index, cell in enumerate(header.cells) if cell or not _is_blank(grid.columns[index])
    }
    check_table_size(len(grid), len(header_cells), limits, row_allowance=0)
    names, notes = assign_column_names(header_cells, options, has_header=bool(header.line))
    columns = [grid.columns[index] for index in header_cells]
    selected = options.select_columns(names)
    return replace(grid, columns=[columns[index] for index in selected]), [names[index] for index in selected], notes


def _convert_columns(
    grid: Grid, names: Sequence[str], separator: str | None, options: ReadOptions
) -> tuple[pd.DataFrame, list[ColumnContext]]:
    file = FileContext(grid, options, detect_decimal_marks(grid.columns), separator)
    columns = [ColumnContext(name, file) for name in names]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow's kernels release the global interpreter lock.
        map_columns = pool.map if len(grid) >= _MIN_THREADED_ROWS else map
        converted = list(map_columns(read_column, grid.columns, columns))
    arrays = {name: series.array for name, series in zip(names, converted, strict=True)}
    return pd.DataFrame(arrays, copy=False), columns


def _is_blank(cells: Cells) -> bool:
    if cells[0].as_py().strip(PADDING_CHARACTERS):  # The first cell decides most columns.
        return False
    return not pc.any(pc.not_equal(trim_cells(cells), "")).as_py()
