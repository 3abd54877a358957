"""Bounding the memory that an XLSX workbook needs, from its XML and before it is loaded."""

import io
import re
import zipfile

import numpy as np

from regcore.errors import DataError
from regcore.limits import Limits
from regcore.reading.size_checks import check_byte_count, check_table_size

_CELL_TAG = re.compile(rb"<(?:\w+:)?c[\s/>]")
_FILLED_CELL_ADDRESS = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*+(?<!/)>""")
_CELL_WITHOUT_ADDRESS = re.compile(rb"<(?:\w+:)?c(?:>|\s(?![^<>]*\br=))")
_ROW_TAG = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\br=["'](\d+))?""")
_SHARED_STRING_TAG = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_STRING_REFERENCE = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})""")

_SCAN_BYTES = 2**22  # Bounds the memory for one list of matches.
_MAX_COLUMN_LETTERS = 8  # A longer column name is beyond every limit.
# A sheet is loaded as a dense rectangle. One that is larger and sparser than this has a cell far outside the table.
_MAX_SPARSE_AREA = 2_000_000
_MIN_DENSITY = 0.02


def check_xlsx_size(data: bytes, limits: Limits) -> None:
    """Raise `DataError` if the ZIP archive `data` is not a workbook, or if loading it would exceed `limits`."""
    string_lengths = np.zeros(1, np.int64)
    string_references = [np.zeros(0, np.int64)]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        check_byte_count(sum(member.file_size for member in members), limits, "Unpacked, the workbook")
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError("The file is an archive, but not an XLSX workbook. Save the table as XLSX or CSV.")
        for member in members:
            xml = archive.read(member)
            if member.filename.lower().endswith("sharedstrings.xml"):
                string_lengths = np.array([len(item) for item in _SHARED_STRING_TAG.split(xml)[1:]] or [0])
            elif b"sheetData" in xml:
                _check_sheet_size(xml, limits)
                string_references.append(np.array(_SHARED_STRING_REFERENCE.findall(xml), dtype="S9").astype(np.int64))
    # A shared string is stored once, but is loaded once for each cell that refers to it.
    text_bytes = int(string_lengths.take(np.concatenate(string_references), mode="clip").sum())
    check_byte_count(text_bytes, limits, "Unpacked, the workbook's text")


def _check_sheet_size(xml: bytes, limits: Limits) -> None:
    row_count, last_column, filled_count = _scan_cell_addresses(xml)
    column_count = _parse_column_name(last_column)
    if _CELL_WITHOUT_ADDRESS.search(xml):
        # Some programs omit addresses. Each cell and row then follows the previous one, which gives upper bounds.
        segments = _ROW_TAG.split(xml)
        row_numbers = segments[1::2]
        cell_counts = [len(_CELL_TAG.findall(row_xml)) for row_xml in segments[::2]]
        row_count = max([row_count, *(int(number or 0) for number in row_numbers)]) + row_numbers.count(None)
        column_count += max(cell_counts)
        filled_count = sum(cell_counts)
    check_sheet_extent(row_count, column_count, filled_count, limits, last_column)


def check_sheet_extent(
    row_count: int, column_count: int, filled_count: int, limits: Limits, last_column: str = ""
) -> None:
    """Raise `DataError` if a sheet of `row_count` × `column_count`, with `filled_count` cells, exceeds `limits`.

    `last_column` is the name of its last column, if that is known.
    """
    if row_count * column_count > max(_MAX_SPARSE_AREA, filled_count / _MIN_DENSITY):
        raise DataError(
            f"A sheet reaches row {row_count:,} and column {last_column or column_count}, but is nearly empty. "
            "Delete the stray cells far from the table, or copy the table to a new workbook."
        )
    check_table_size(row_count, column_count, limits)


def _scan_cell_addresses(xml: bytes) -> tuple[int, str, int]:
    """Return the last row number, the last column name and the count of the filled cells that have an address."""
    last_row = 0
    last_column = b"A"
    filled_count = 0
    start = 0
    while start < len(xml):
        stop = xml.find(b">", start + _SCAN_BYTES) + 1 or len(xml)
        addresses = _FILLED_CELL_ADDRESS.findall(xml, start, stop)
        if addresses:
            column_names, row_numbers = map(set, zip(*addresses, strict=True))
            last_column = max({last_column, *map(bytes.upper, column_names)}, key=lambda name: (len(name), name))
            last_row = max(last_row, *map(int, row_numbers))
            filled_count += len(addresses)
        start = stop
    return last_row, last_column[:_MAX_COLUMN_LETTERS].decode(), filled_count


def _parse_column_name(name: str) -> int:
    """Return the number of the column `name`: 1 for "A", 27 for "AA"."""
    number = 0
    for letter in name:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
