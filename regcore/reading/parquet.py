"""Reading Parquet, whose columns already have types."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.limits import Limits
from regcore.notes import Note
from regcore.reading.formats import FileFormat
from regcore.reading.options import ReadOptions
from regcore.reading.size_checks import check_byte_count, check_table_size
from regcore.reading.table import Table
from regcore.reading.typed_columns import convert_typed_table


def read_parquet(data: bytes, options: ReadOptions, limits: Limits) -> Table:
    """Read the Parquet file `data` with `options`, within `limits`."""
    try:
        table, notes = _load_arrow_table(data, limits)
        result = convert_typed_table(table, options, limits)
    except DataError:  # It is a ValueError, which the next clause would catch.
        raise
    except pa.ArrowException, OSError, ValueError:
        raise DataError("The Parquet file is damaged. Save it again, or save the table as CSV.") from None
    return replace(result, notes=(*notes, *result.notes), format=FileFormat.PARQUET.value)


def _load_arrow_table(data: bytes, limits: Limits) -> tuple[pa.Table, list[Note]]:
    """Return the supported columns and a note on any others. `limits` are checked before each expansion of the data."""
    metadata = pq.read_metadata(pa.BufferReader(data))
    row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    row_count = max(metadata.num_rows, sum(group.num_rows for group in row_groups))
    check_table_size(row_count, metadata.num_columns, limits, row_allowance=0)
    check_byte_count(sum(group.total_byte_size for group in row_groups), limits, "Unpacked, the file")
    schema = metadata.schema.to_arrow_schema()
    fields = [field for field in schema if _is_supported_type(field.type)]
    if not fields or not row_count:
        raise DataError("The Parquet file has no rows of numbers, dates or text. Choose another file.")

    # Text is loaded dictionary-encoded, so that its decoded size is known before it is allocated.
    text_names = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=text_names)
    table = file.read(list(dict.fromkeys(field.name for field in fields)), use_pandas_metadata=False)
    table.validate(full=True)

    unsupported_names = [field.name for field in schema if not _is_supported_type(field.type)]
    if not unsupported_names:
        return table, []
    message = f"Left out {format_list(unsupported_names)}: lists, records and raw bytes cannot be used in a model."
    return table, [Note("nested", message)]


def _is_supported_type(data_type: pa.DataType) -> bool:
    if pa.types.is_dictionary(data_type):
        return _is_supported_type(data_type.value_type)
    is_text = data_type in (pa.string(), pa.large_string(), pa.string_view())
    return is_text or pa.types.is_primitive(data_type) or pa.types.is_decimal(data_type)
