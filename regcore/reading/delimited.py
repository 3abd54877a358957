"""Reading CSV, TSV and other delimited text."""

import csv
import io
import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.limits import Limits
from regcore.linalg.arrays import IntArray
from regcore.notes import Note
from regcore.reading.aligned_text import convert_aligned_text
from regcore.reading.assemble import assemble_table
from regcore.reading.choices import Alternative, build_choice_error, build_choice_note
from regcore.reading.comments import remove_leading_comments
from regcore.reading.encoding import build_encoding_notes, convert_to_utf8
from regcore.reading.grid import EMPTY_FILE_MESSAGE, Grid
from regcore.reading.options import ReadOptions
from regcore.reading.separators import parse_lines, resolve_separator
from regcore.reading.size_checks import check_table_size
from regcore.reading.table import Table

_EDGE_BYTES = 8192  # Titles and footnotes are expected within this distance of either end of the file.
_BATCH_ROWS = 2000
_SCAN_BYTES = 2**18  # A block of this size stays in the processor's cache.
_DISABLE_QUOTES = Alternative("Read quotation marks as ordinary characters", {"quotes": False})


class _MalformedRecordError(Exception):
    """The record that starts on `line` has an unclosed quotation mark, or a cell beyond the `csv` module's limit."""

    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.line = line


def read_delimited(data: bytes, options: ReadOptions, limits: Limits) -> Table:
    """Read the text file `data` with `options`, within `limits`."""
    data, encoding = convert_to_utf8(data, options)
    notes = build_encoding_notes(encoding, options)
    if not options.header_row:
        data, comment_count = remove_leading_comments(data)
        if comment_count:
            notes.append(
                Note("comment", f"Left out {format_count(comment_count, 'line')} of comments above the table.")
            )
    separator, data = resolve_separator(data, options)
    tab_separated = None
    if separator == " " and not (options.quotes and b'"' in data):
        check_table_size(_count_lines(data), 1, limits)
        tab_separated = convert_aligned_text(data)
    grid = _parse_grid(tab_separated or data, "\t" if tab_separated else separator, options, limits)
    table = assemble_table(grid, separator, options, limits)
    return replace(table, notes=(*notes, *_build_multiline_notes(grid, options), *table.notes), encoding=encoding)


def _parse_grid(data: bytes, separator: str, options: ReadOptions, limits: Limits) -> Grid:
    has_quotes = options.quotes and b'"' in data
    # Arrow cannot split on runs of spaces, or recognize a quotation mark after padding.
    if len(data) > 4 * _EDGE_BYTES and separator != " " and not (has_quotes and _has_padded_quote(data)):
        batches = _parse_regular_text(data, separator, has_quotes, limits, options)
        if batches:
            return _concatenate_grids(batches, limits)
    if not has_quotes:  # Each line is then a row, so the row limit can be checked before parsing.
        check_table_size(_count_lines(data), 1, limits)
    try:
        batches, _ = _parse_batches(data, separator, limits, options)
    except _MalformedRecordError as error:
        reason = f"Line {error.line} opens a quotation mark that is not closed, or has a very long cell."
        alternatives = [_DISABLE_QUOTES] if has_quotes else []
        raise build_choice_error(options, "quote", reason, *alternatives) from None
    return _concatenate_grids(batches, limits)


def _build_multiline_notes(grid: Grid, options: ReadOptions) -> list[Note]:
    multiline_rows = np.flatnonzero(np.diff(grid.lines) > 1)
    if not len(multiline_rows):
        return []
    reason = f"A quoted cell runs on over several lines, from {grid.format_location(multiline_rows)}."
    return [build_choice_note(options, "multiline", reason, _DISABLE_QUOTES)]


def _parse_regular_text(
    data: bytes, separator: str, has_quotes: bool, limits: Limits, options: ReadOptions
) -> list[Grid] | None:
    """Parse the middle of `data` with Arrow, on all cores, and its ends with `csv`.

    Returns None unless the middle has one row on each line, all of the same width.
    """
    start = data.find(b"\n", _EDGE_BYTES) + 1
    stop = data.rfind(b"\n", 0, -_EDGE_BYTES) + 1
    if not 0 < start < stop:
        return None
    middle = memoryview(data)[start:stop]
    try:
        head, head_line_count = _parse_batches(data[:start], separator, limits, options)
        row_count = _count_lines(middle)
        width = max(int(head[-1].widths[-1]), 1)
        check_table_size(row_count, width, limits)
        table = _parse_with_arrow(middle, separator, has_quotes, width)
        if len(table) != row_count or table.columns[-1][-1].as_py().endswith("\n"):
            return None
        tail, _ = _parse_batches(data[stop:], separator, limits, options, line_offset=head_line_count + row_count)
    except pa.ArrowInvalid, _MalformedRecordError:
        return None
    body = Grid(table.columns, np.arange(row_count) + head_line_count + 1, np.full(row_count, width))
    return [*head, body, *tail]


def _parse_with_arrow(data: memoryview, separator: str, has_quotes: bool, width: int) -> pa.Table:
    names = [str(index) for index in range(width)]
    return pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if has_quotes else False,
            newlines_in_values=has_quotes,
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _parse_batches(
    data: bytes, separator: str, limits: Limits, options: ReadOptions, line_offset: int = 0
) -> tuple[list[Grid], int]:
    """Parse any text that follows `line_offset` lines. Returns batches of rows, and the number of the last line."""
    batches = []
    row_count = 0
    max_width = 0
    last_line = line_offset
    records = _iter_records(data, separator, options.quotes, line_offset)
    for batch in itertools.batched(records, _BATCH_ROWS, strict=False):
        first_lines, last_lines, rows = zip(*batch, strict=True)
        row_count += len(rows)
        max_width = max(max_width, *map(len, rows))
        last_line = last_lines[-1]
        check_table_size(row_count, max_width, limits)
        batches.append(_build_grid(pa.array(rows, pa.list_(pa.string())), np.array(first_lines)))
    return batches, last_line


def _iter_records(data: bytes, separator: str, quotes: bool, line_offset: int) -> Iterator[tuple[int, int, list[str]]]:
    """Yield each record's first line number, last line number and cells."""
    record_lines: list[str] = []

    def iter_lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"):
            record_lines.append(line)
            yield line

    try:
        for row in parse_lines(iter_lines(), separator, quotes=quotes):
            if len(record_lines) > 1 or (row and row[-1].endswith("\n")):
                # An unmatched quotation mark would absorb the following lines. Strict parsing raises an error for that.
                list(parse_lines(record_lines, separator, quotes=quotes, strict=True))
            yield line_offset + 1, line_offset + len(record_lines), row
            line_offset += len(record_lines)
            record_lines.clear()
    except csv.Error:
        raise _MalformedRecordError(line_offset + 1) from None


def _build_grid(rows: pa.ListArray, lines: IntArray) -> Grid:
    """Transpose `rows` into columns, and pad short rows with blank cells."""
    offsets = np.asarray(rows.offsets, dtype=np.int64)
    widths = np.diff(offsets)
    cells = pa.concat_arrays([rows.values, pa.array([""])])
    blank_index = len(cells) - 1
    columns = [
        pc.take(cells, np.where(index < widths, offsets[:-1] + index, blank_index)) for index in range(widths.max())
    ]
    return Grid(columns, lines, widths)


def _concatenate_grids(batches: list[Grid], limits: Limits) -> Grid:
    width = max((len(batch.columns) for batch in batches), default=0)
    if not width:
        raise DataError(EMPTY_FILE_MESSAGE)
    check_table_size(sum(map(len, batches)), width, limits)
    columns = [
        pa.chunked_array([chunk for batch in batches for chunk in _get_chunks(batch, index)]) for index in range(width)
    ]
    lines = np.concatenate([batch.lines for batch in batches])
    return Grid(columns, lines, np.concatenate([batch.widths for batch in batches]))


def _get_chunks(grid: Grid, column_index: int) -> list[pa.Array]:
    if column_index >= len(grid.columns):
        return [pa.repeat("", len(grid))]
    column = grid.columns[column_index]
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def _count_lines(data: bytes | memoryview) -> int:
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[start : start + _SCAN_BYTES] for start in range(0, len(codes), _SCAN_BYTES))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _has_padded_quote(data: bytes) -> bool:
    """Return whether a space precedes a quotation mark in `data`. This is many times faster than the `in` operator."""
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[start : start + _SCAN_BYTES + 1] for start in range(0, len(codes), _SCAN_BYTES))
    return any(((block[:-1] == ord(" ")) & (block[1:] == ord('"'))).any() for block in blocks)
