"""`read_table`: loads a source, detects its format and calls that format's reader."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from regcore.errors import DataError
from regcore.limits import LOCAL, Limits
from regcore.reading.formats import WORKBOOK_FORMATS, FileFormat, detect_format, reject_unsupported_format
from regcore.reading.options import ReadOptions
from regcore.reading.size_checks import check_byte_count
from regcore.reading.table import Table

# Each format's libraries load on first use, which keeps `import regcore` fast.
lazy from regcore.reading.delimited import read_delimited
lazy from regcore.reading.parquet import read_parquet
lazy from regcore.reading.statistical_files import read_statistical_file
lazy from regcore.reading.workbook import read_workbook


def read_table(
    source: str | os.PathLike[str] | bytes,
    *,
    name: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quotes: bool = True,
    header_row: int | None = None,
    skip_rows: Sequence[int] = (),
    keep_rows: Sequence[int] = (),
    skip_columns: Sequence[str] = (),
    ragged: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    types: Mapping[str, str] | None = None,
    missing: Mapping[str, Sequence[str]] | None = None,
    merge_case: Sequence[str] = (),
    last_row: int | None = None,
    last_year: int | None = None,
    swap_dates: Mapping[str, bool] | None = None,
    censored: Mapping[str, str] | None = None,
    fill_down: Mapping[str, bool] | None = None,
    limits: Limits = LOCAL,
) -> Table:
    """Read a table from `source`: a path, or the bytes of an upload or of pasted text.

    The format is detected from the content, and `name` only labels the table. `limits` bounds its size. Each other
    keyword overrides something that is otherwise inferred. Line numbers start at 1.

    sheet: the name of a workbook's sheet.
    encoding, separator: of a text file. The separator " " means any run of spaces and tabs.
    quotes: False reads quotation marks as ordinary characters.
    header_row: the line that names the columns, or 0 for none.
    last_row: the table's last line, where another table follows.
    skip_rows, keep_rows: lines to omit, and lines to keep although they look like totals or footnotes.
    skip_columns: the names of columns to omit.
    ragged: "keep" or "skip" the rows that have too many or too few cells; "labels" if each row starts with
        a label that the header does not name.
    decimal, day_first: resolve ambiguous numbers (1,234) and dates (01/02/2024).
    last_year: the latest year that a two-digit year can mean.
    swap_dates: by column, whether a spreadsheet swapped the day and month of the dates that it converted.
    types: "number", "date" or "text", by column.
    missing: by column, markers such as "-999" that mean a missing value. In text they replace the default markers.
    censored: by column, how to read "<0.05": as "half" the limit, the "limit", "zero" or "missing".
    fill_down: by column, whether a blank cell repeats the label above it.
    merge_case: columns whose categories are merged where they differ only by case.

    Raises `DataError` for a file that cannot be used, or its subclass `ChoiceError` if an override would resolve it.
    """
    options = ReadOptions.from_overrides(
        {
            "sheet": sheet,
            "encoding": encoding,
            "separator": separator,
            "quotes": quotes,
            "header_row": header_row,
            "skip_rows": skip_rows,
            "keep_rows": keep_rows,
            "skip_columns": skip_columns,
            "ragged": ragged,
            "decimal": decimal,
            "day_first": day_first,
            "types": types or {},
            "missing": missing or {},
            "merge_case": merge_case,
            "last_row": last_row,
            "last_year": last_year,
            "swap_dates": swap_dates or {},
            "censored": censored or {},
            "fill_down": fill_down or {},
        }
    )
    if isinstance(source, bytes | bytearray | memoryview):
        data = bytes(source)
    else:
        data = _read_file(source, limits)
        name = name or Path(source).name
    check_byte_count(len(data), limits, "The file")
    return replace(_parse_table(data, options, limits), name=name or "", overrides=options.to_overrides())


def _read_file(source: object, limits: Limits) -> bytes:
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"read_table needs a path or bytes, not {type(source).__name__}.")
    if re.match(r"\w\w+://", str(source)):
        raise DataError("read_table does not fetch addresses. Download the file, then give its path.")
    path = Path(source)
    truncated_path = str(path)[:200]  # The caller may have passed a whole table as a string.
    try:
        if not path.is_file():
            raise DataError(f"There is no file at {truncated_path}. Check the path, or give pasted text as bytes.")
        check_byte_count(path.stat().st_size, limits, "The file")
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"{truncated_path} cannot be read: {error.strerror}.") from None


def _parse_table(data: bytes, options: ReadOptions, limits: Limits) -> Table:
    reject_unsupported_format(data)
    file_format = detect_format(data)
    if file_format is FileFormat.TEXT:
        return read_delimited(data, options, limits)
    if file_format is FileFormat.PARQUET:
        return read_parquet(data, options, limits)
    if file_format in WORKBOOK_FORMATS:
        return read_workbook(data, file_format, options, limits)
    return read_statistical_file(data, file_format, options, limits)
