"""Converting columns that already have types, as in Parquet and in statistics programs' files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regcore.limits import Limits
from regcore.notes import Note
from regcore.reading.column_context import ColumnContext, FileContext
from regcore.reading.columns import read_column
from regcore.reading.grid import Grid, RowUnit
from regcore.reading.header import assign_column_names
from regcore.reading.missing_codes import mask_missing_codes
from regcore.reading.number_columns import MIN_INEXACT_INTEGER
from regcore.reading.options import ReadOptions
from regcore.reading.row_index import drop_row_index
from regcore.reading.size_checks import check_byte_count
from regcore.reading.table import Table
from regcore.reading.text_columns import encode_dictionary, read_text


def convert_typed_table(table: pa.Table, options: ReadOptions, limits: Limits) -> Table:
    """Convert `table` with `options`. `limits` bound the size of its dictionary-encoded text once decoded."""
    check_byte_count(_count_decoded_text_bytes(table), limits, "Unpacked, the file's text")
    names, notes = assign_column_names(dict(enumerate(table.column_names)), options)
    row_count = len(table)
    grid = Grid(table.columns, np.arange(row_count) + 1, np.full(row_count, table.num_columns), RowUnit.ROW)
    grid = grid.drop_rows(grid.find_lines(options.skip_rows))
    file = FileContext(grid, options)
    columns = {}
    for index in options.select_columns(names):
        columns[names[index]], column_notes = _convert_column(names[index], grid.columns[index], file)
        notes += column_notes
    frame, index_notes = drop_row_index(pd.DataFrame(columns), options)
    return Table(frame, (*notes, *index_notes), grid.lines)


def _count_decoded_text_bytes(table: pa.Table) -> int:
    byte_count = 0
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            for chunk in column.chunks:
                lengths = pc.binary_length(chunk.dictionary.cast(pa.string()))
                byte_count += pc.sum(lengths.take(chunk.indices)).as_py() or 0
    return byte_count


def _convert_column(name: str, values: pa.ChunkedArray, file: FileContext) -> tuple[pd.Series, list[Note]]:
    """Keep the stored type. Overridden columns, decimals, times and long integers are parsed from text, as in other formats."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    data_type = values.type
    is_integer = pa.types.is_integer(data_type)
    is_decimal = pa.types.is_decimal(data_type)
    is_numeric = is_integer or is_decimal or pa.types.is_floating(data_type)
    has_long_integers = is_integer and (np.abs(np.asarray(values, dtype=float)) >= MIN_INEXACT_INTEGER).any()
    is_overridden = name in file.options.types or name in file.options.missing
    if is_overridden or has_long_integers or is_decimal or pa.types.is_time(data_type):
        column = ColumnContext(name, replace(file, decimal_marks=frozenset({"."})) if is_numeric else file)
        series = read_column(values.cast(pa.string()).fill_null(""), column)
        return series, column.notes
    if is_numeric:
        column = ColumnContext(name, file)
        return mask_missing_codes(values.to_pandas().rename(None), column), column.notes
    if pa.types.is_timestamp(data_type) or pa.types.is_date(data_type) or pa.types.is_duration(data_type):
        return values.to_pandas(date_as_object=False).rename(None), []
    return read_text(name, encode_dictionary(values.cast(pa.string())), file.options, has_native_nulls=True)
