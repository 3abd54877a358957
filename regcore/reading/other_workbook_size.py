"""Bounding the memory that an XLS or ODS workbook needs, before it is loaded."""

import io
import struct
import zipfile
from bisect import bisect_left
from itertools import accumulate
from xml.parsers import expat

import olefile

from regcore.errors import DataError
from regcore.limits import Limits
from regcore.reading.size_checks import check_byte_count
from regcore.reading.workbook_size import check_sheet_extent

# BIFF record types. A cell record starts with its row and column.
_CELL_RECORDS = frozenset({0x0006, 0x00BD, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E})
_MULTIPLE_NUMBERS = 0x00BD
_SHARED_STRING_CELL = 0x00FD
_SHARED_STRINGS = 0x00FC
_CONTINUE = 0x003C
_END_OF_SHEET = 0x000A
# For rich text and for phonetic data: the flag, the size of the item count, and the size of an item.
_STRING_TRAILERS = ((0x08, 2, 4), (0x04, 4, 1))
_PASSWORD_MESSAGE = "The file has a password, or is not a workbook. Save the table as XLSX or CSV, without a password."


def check_xls_size(data: bytes, limits: Limits) -> None:
    """Raise `DataError` if loading the XLS file `data`, whose sheets all load at once, would exceed `limits`."""
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        stream_name = next(filter(container.exists, ("Workbook", "Book")), None)
        if stream_name is None:
            raise DataError(_PASSWORD_MESSAGE)
        stream = container.openstream(stream_name).read()
    row_count = column_count = filled_count = total_area = 0
    string_records = []
    string_indices = []
    in_string_table = False
    position = 0
    while position + 4 <= len(stream):
        record_type, size = struct.unpack_from("<HH", stream, position)
        body = stream[position + 4 : position + 4 + size]
        position += 4 + size
        in_string_table = record_type == _SHARED_STRINGS or (in_string_table and record_type == _CONTINUE)
        if in_string_table:
            string_records.append(body)
        elif record_type in _CELL_RECORDS and len(body) >= 4:
            row, column = struct.unpack_from("<HH", body)
            cell_count = max((size - 6) // 6, 1) if record_type == _MULTIPLE_NUMBERS else 1
            row_count = max(row_count, row + 1)
            column_count = max(column_count, column + cell_count)
            filled_count += cell_count
            if record_type == _SHARED_STRING_CELL:
                string_indices.append(int.from_bytes(body[6:10], "little"))
        elif record_type == _END_OF_SHEET:
            total_area += row_count * column_count
            check_sheet_extent(row_count, column_count, filled_count, limits)
            row_count = column_count = filled_count = 0
    check_sheet_extent(row_count, column_count, filled_count, limits)
    check_byte_count(8 * total_area, limits, "Unpacked, the workbook")
    # Each cell gets its own copy of a shared string.
    lengths = _measure_shared_strings(string_records)
    text_bytes = sum(lengths[index] for index in string_indices if index < len(lengths))
    check_byte_count(text_bytes, limits, "Unpacked, the workbook's text")


def _measure_shared_strings(records: list[bytes]) -> list[int]:
    """Return the character count of each string in the shared string table, which is split across `records`."""
    table = b"".join(records)
    record_ends = list(accumulate(map(len, records)))
    lengths = []
    position = 8
    while position + 3 <= len(table):
        length, flags = struct.unpack_from("<HB", table, position)
        lengths.append(length)
        position += 3
        trailer_size = 0
        for flag, field_size, item_size in _STRING_TRAILERS:
            if flags & flag:
                trailer_size += item_size * int.from_bytes(table[position : position + field_size], "little")
                position += field_size
        # Each record that continues a string starts with a byte that restates the size of its characters.
        while length and position < len(table):
            record_end = record_ends[bisect_left(record_ends, position)]
            character_size = 1 + (flags & 1)
            count = min(length, (record_end - position) // character_size)
            length -= count
            position += count * character_size
            if length:
                flags = int.from_bytes(table[record_end : record_end + 1])
                position = record_end + 1
        position += trailer_size
    return lengths


def check_ods_size(data: bytes, limits: Limits) -> None:
    """Raise `DataError` if loading the ODS file `data`, with its repeated rows and cells, would exceed `limits`."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_byte_count(sum(member.file_size for member in archive.infolist()), limits, "Unpacked, the workbook")
        content = archive.read("content.xml")
    scanner = _OdsScanner(limits)
    parser = expat.ParserCreate()
    parser.StartElementHandler = scanner.start_element
    parser.CharacterDataHandler = scanner.add_text
    parser.Parse(content, True)


class _OdsScanner:
    """Tracks the extent of the filled cells and the size of their text, and checks both against `limits`."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._text_bytes = 0
        self._total_filled_count = 0
        self._start_sheet()

    def start_element(self, name: str, attributes: dict[str, str]) -> None:
        if name == "table:table":
            self._start_sheet()
        elif name == "table:table-row":
            self._row_repeats = max(int(attributes.get("table:number-rows-repeated", 1)), 1)
            self._row_count += self._row_repeats
            self._column = 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            column_repeats = max(int(attributes.get("table:number-columns-repeated", 1)), 1)
            self._column += column_repeats
            self._copy_count = self._row_repeats * column_repeats
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                self._add_cells()
                self.add_text(attributes.get("office:string-value", "") + attributes.get("table:formula", ""))
        elif name == "text:s":  # A run of spaces.
            self._add_bytes(max(int(attributes.get("text:c", 1)), 1))

    def add_text(self, text: str) -> None:
        self._add_bytes(len(text))

    def _start_sheet(self) -> None:
        self._row_count = self._column = self._column_count = self._filled_count = 0
        self._row_repeats = self._copy_count = 1

    def _add_cells(self) -> None:
        self._filled_count += self._copy_count
        self._total_filled_count += self._copy_count
        self._column_count = max(self._column_count, self._column)
        check_sheet_extent(self._row_count, self._column_count, self._filled_count, self._limits)
        check_byte_count(8 * self._total_filled_count, self._limits, "Unpacked, the workbook")

    def _add_bytes(self, byte_count: int) -> None:
        self._text_bytes += byte_count * self._copy_count
        check_byte_count(self._text_bytes, self._limits, "Unpacked, the workbook's text")
