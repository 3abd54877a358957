"""Reading one sheet of an XLSX, XLS or ODS workbook."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.limits import Limits
from regcore.notes import Note
from regcore.reading.assemble import assemble_table
from regcore.reading.choices import Alternative, build_choice_error, build_choice_note
from regcore.reading.formats import FileFormat
from regcore.reading.grid import Grid, RowUnit
from regcore.reading.options import ReadOptions
from regcore.reading.patterns import AMBIGUOUS_NUMBER
from regcore.reading.size_checks import check_byte_count
from regcore.reading.table import Table
from regcore.reading.workbook_size import check_xlsx_size
lazy from regcore.reading.other_workbook_size import check_ods_size, check_xls_size

type CellRange = tuple[tuple[int, int], tuple[int, int]]  # The (row, column) of the first and of the last cell.

_CORRUPTION_ERRORS = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
    KeyError,
    struct.error,
    ExpatError,
)
_AMBIGUOUS_NUMBER = re.compile(AMBIGUOUS_NUMBER)
_MAX_SHEET_CHOICES = 5


def read_workbook(data: bytes, file_format: FileFormat, options: ReadOptions, limits: Limits) -> Table:
    """Read a sheet of `data`, which has `file_format`, with `options`, within `limits`."""
    grid, sheet_name, sheet_names, notes = _load_grid(data, file_format, options, limits)
    table = assemble_table(grid, None, options, limits)
    return replace(
        table, notes=(*notes, *table.notes), format=file_format.value, sheets=tuple(sheet_names), sheet=sheet_name
    )


def _load_grid(
    data: bytes, file_format: FileFormat, options: ReadOptions, limits: Limits
) -> tuple[Grid, str, list[str], list[Note]]:
    """Return a sheet's cells, its name, the names of all sheets, and notes."""
    try:
        _check_size(data, file_format, limits)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheet, sheet_names, notes = _select_sheet(workbook, options, file_format)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merged_ranges = [] if file_format is FileFormat.ODS else sheet.merged_cell_ranges or []
    except DataError:  # It is a ValueError, which the next clause would catch.
        raise
    except _CORRUPTION_ERRORS:
        raise DataError("The workbook is damaged, or has a password. Save it again as XLSX or CSV.") from None
    notes += _fill_merged_cells(rows, merged_ranges, limits)
    columns = [pa.chunked_array([list(map(_format_cell, cells))], pa.string()) for cells in zip(*rows, strict=True)]
    grid = Grid(columns, np.arange(len(rows)) + 1, np.full(len(rows), len(columns)), RowUnit.ROW)
    return grid, sheet.name, sheet_names, notes


def _check_size(data: bytes, file_format: FileFormat, limits: Limits) -> None:
    if file_format is FileFormat.XLS:
        check_xls_size(data, limits)
    elif file_format is FileFormat.ODS:
        check_ods_size(data, limits)
    else:
        check_xlsx_size(data, limits)


def _select_sheet(
    workbook: CalamineWorkbook, options: ReadOptions, file_format: FileFormat
) -> tuple[CalamineSheet, list[str], list[Note]]:
    """Return the sheet to read, the names of all sheets, and a note that offers any other visible ones."""
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if options.sheet is not None:
        if options.sheet not in names:
            reason = f"The workbook has no sheet named “{options.sheet}”."
            raise build_choice_error(options, "sheet", reason, *_build_sheet_alternatives(names))
        return _find_table_sheet(workbook, [options.sheet], file_format), names, []
    visible_names = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    sheet = _find_table_sheet(workbook, visible_names or names, file_format)
    other_names = [name for name in visible_names if name != sheet.name]
    if not other_names:
        return sheet, names, []
    reason = f"Read the sheet “{sheet.name}”, one of {len(visible_names)}."
    alternatives = _build_sheet_alternatives(other_names[:_MAX_SHEET_CHOICES])
    return sheet, names, [build_choice_note(options, "sheet", reason, *alternatives)]


def _build_sheet_alternatives(names: Sequence[str]) -> list[Alternative]:
    return [Alternative(f"Read {name}", {"sheet": name}) for name in names]


def _find_table_sheet(workbook: CalamineWorkbook, names: Sequence[str], file_format: FileFormat) -> CalamineSheet:
    """Return the first of `names` with several rows and columns, which skips cover pages, or else the first non-empty."""
    first_non_empty = None
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=file_format is not FileFormat.ODS)
        if sheet.height > 2 and sheet.width > 1:
            return sheet
        if first_non_empty is None and sheet.height:
            first_non_empty = sheet
    if first_non_empty is None:
        subject = format_list(names) or "the workbook"
        raise DataError(f"There are no cells in {subject}. Choose a sheet that holds a table.")
    return first_non_empty


def _fill_merged_cells(rows: list[list[Any]], merged_ranges: Sequence[CellRange], limits: Limits) -> list[Note]:
    """Copy each vertically merged cell, which the file stores once, into all its `rows` in place. Returns notes.

    `limits` bound the copied text.
    """
    first_lines = set()
    copied_bytes = 0
    for (top, left), (bottom, right) in merged_ranges:
        is_vertical = left == right and top < bottom
        if is_vertical and top < len(rows) and left < len(rows[top]) and rows[top][left] != "":
            first_lines.add(top + 1)
            # Each copy also takes a 4-byte offset, which bounds the work on overlapping ranges of short cells.
            copied_bytes += (min(bottom, len(rows)) - top) * (len(_format_cell(rows[top][left]).encode()) + 4)
            check_byte_count(copied_bytes, limits, "With its merged cells filled, the workbook's text")
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    if not first_lines:
        return []
    lines = format_list(sorted(first_lines))
    return [Note("merged", f"Cells merged down from row {lines} give their value to each row that they span.")]


def _format_cell(cell: Any) -> str:
    if type(cell) is float:
        text = repr(cell).removesuffix(".0")
        # A stored number is never ambiguous. With a trailing zero, the point in 1.234 cannot be a thousands separator.
        return text + "0" if text[-4:-3] == "." and _AMBIGUOUS_NUMBER.fullmatch(text) else text
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)
