"""Reading SPSS, Stata and SAS files, with their value labels and declared missing values."""

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

from regcore.errors import DataError
from regcore.limits import Limits
from regcore.notes import Note
from regcore.reading.choices import build_choice_note, build_type_alternative
from regcore.reading.formats import FileFormat
from regcore.reading.options import ColumnType, ReadOptions
from regcore.reading.size_checks import check_byte_count, check_table_size
from regcore.reading.table import Table
from regcore.reading.typed_columns import convert_typed_table

_READERS: frozendict[FileFormat, tuple[str, Callable[..., Any]]] = frozendict(
    {
        FileFormat.SPSS: ("SPSS", pyreadstat.read_sav),
        FileFormat.STATA: ("Stata", pyreadstat.read_dta),
        FileFormat.SAS: ("SAS", pyreadstat.read_sas7bdat),
        FileFormat.SAS_TRANSPORT: ("SAS", pyreadstat.read_xport),
    }
)
_LONG_STRING_BYTES = 2**13  # Assumed for a Stata strL, whose width is not declared.


def read_statistical_file(data: bytes, file_format: FileFormat, options: ReadOptions, limits: Limits) -> Table:
    """Read `data`, which has `file_format`, with `options` and within `limits`."""
    program, read_file = _READERS[file_format]
    try:
        _, metadata = read_file(io.BytesIO(data), metadataonly=True, encoding=options.encoding)
        row_limit = _compute_row_limit(metadata, limits)
        frame, _ = read_file(
            io.BytesIO(data), row_limit=row_limit + 1, dates_as_pandas_datetime=True, encoding=options.encoding
        )
        if len(frame) > row_limit:
            _check_size(len(frame), metadata, limits)
        notes: list[Note] = []
        columns = {}
        for name, column in frame.items():
            labels = metadata.variable_value_labels.get(name, {})
            columns[name] = _convert_column(column, labels, options, notes)
    except DataError:  # It is a ValueError, which the next clause would catch.
        raise
    except pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError:
        raise DataError(
            f"The {program} file is damaged, or has a password. Save it again, or save it as CSV."
        ) from None
    if frame.empty:
        raise DataError(f"The {program} file has no rows. Choose another file.")
    table = convert_typed_table(pa.table(columns), options, limits)
    return replace(table, notes=(*notes, *table.notes), format=file_format.value)


def _compute_row_bytes(metadata: Any) -> int:
    """Return the declared width of one row's text, which bounds its size after decompression."""
    text_names = [name for name, kind in metadata.readstat_variable_types.items() if kind == "string"]
    return sum(metadata.variable_storage_width[name] or _LONG_STRING_BYTES for name in text_names)


def _check_size(row_count: int, metadata: Any, limits: Limits) -> None:
    check_table_size(row_count, metadata.number_columns, limits, row_allowance=0)
    check_byte_count(row_count * _compute_row_bytes(metadata), limits, "Unpacked, the file's text")


def _compute_row_limit(metadata: Any, limits: Limits) -> int:
    """Return the most rows that `limits` allow, which some formats do not state in their `metadata`."""
    _check_size(metadata.number_rows or 0, metadata, limits)
    text_limit = limits.megabytes * 2**20 // max(_compute_row_bytes(metadata), 1)
    return min(limits.rows, limits.cells // max(metadata.number_columns, 1), text_limit)


def _convert_column(column: pd.Series, labels: Mapping[Any, str], options: ReadOptions, notes: list[Note]) -> pa.Array:
    """Return `column` as its `labels` if every value has one. A scale labeled only at its ends stays numeric."""
    codes, levels = pd.factorize(column)
    name = str(column.name)
    if not len(levels) or options.types.get(name) is ColumnType.NUMBER or not all(level in labels for level in levels):
        return pa.array(column)
    reason = f"{name} is read as its value labels, such as “{labels[levels[0]]}”."
    notes.append(build_choice_note(options, "value_labels", reason, build_type_alternative(name, ColumnType.NUMBER)))
    return pa.DictionaryArray.from_arrays(codes, pa.array([labels[level] for level in levels]), mask=codes < 0)
