"""Applying `Limits` to a file and its table."""

from regcore.errors import DataError
from regcore.limits import Limits

_COLUMNS_PER_TERM = 10  # A table may be this many times wider than the largest model.
_NON_DATA_ROW_ALLOWANCE = 1000  # Titles, headers and footnotes do not count toward the row limit.
_REMEDY = "Keep fewer columns, or use a sample of the rows."


def check_table_size(
    row_count: int, column_count: int, limits: Limits, *, row_allowance: int = _NON_DATA_ROW_ALLOWANCE
) -> None:
    """Raise `DataError` if `row_count` × `column_count` exceeds `limits`. Up to `row_allowance` rows may not be data."""
    limits.check_rows(row_count - row_allowance)
    max_columns = limits.terms * _COLUMNS_PER_TERM
    if column_count > max_columns:
        raise DataError(
            f"The table has {column_count:,} columns, and the limit is {max_columns:,}. Keep only those you need."
        )
    if (row_count - min(row_allowance, row_count // 2)) * column_count > limits.cells:
        raise DataError(
            f"{row_count:,} rows × {column_count:,} columns is past the limit of {limits.cells:,} cells. {_REMEDY}"
        )


def check_byte_count(byte_count: int, limits: Limits, subject: str) -> None:
    """Raise `DataError` if `byte_count` exceeds `limits`. `subject` starts the message."""
    if byte_count > limits.megabytes * 2**20:
        raise DataError(f"{subject} is larger than {limits.megabytes:,} MB, which is the limit. {_REMEDY}")
