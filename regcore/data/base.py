"""The interface of a step, and the checks that steps share."""

from collections.abc import Iterable

import msgspec
import pandas as pd

from regcore.design.expressions.errors import find_nearest_name
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.limits import Limits
from regcore.notes import Note

MAX_TEXT_LENGTH = 500
MAX_LIST_LENGTH = 5_000

type StepResult = tuple[pd.DataFrame, list[Note]]


class BaseStep(msgspec.Struct, frozen=True, tag_field="kind", omit_defaults=True, forbid_unknown_fields=True):
    """One change to a table. Each subclass's tag is a stored format."""

    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        """Return a changed copy of `frame`, whose column names are unique strings, within `limits`, and notes."""
        raise NotImplementedError


def require_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """Return the column `name` of `frame`. Raises `DataError`, with the nearest name, if there is none."""
    if name in frame.columns:
        return frame[name]
    nearest_name = find_nearest_name(name, frame.columns)
    remedy = f"Did you mean {nearest_name}?" if nearest_name else f"The columns are {format_list(frame.columns, 12)}."
    raise DataError(f"There is no column named “{name}”. {remedy}")


def replace_column(frame: pd.DataFrame, name: str, column: pd.Series) -> pd.DataFrame:
    """Return a copy of `frame` in which the column `name`, which may be new, has the values of `column` by position."""
    result = frame.copy(deep=False)
    result[name] = column.set_axis(frame.index)
    return result


def check_new_name(name: str, existing_names: Iterable[str] = ()) -> None:
    """Raise `DataError` unless `name` can name a column beside `existing_names`."""
    if not name.strip() or len(name) > MAX_TEXT_LENGTH:
        raise DataError(f"A column's name must have from 1 to {MAX_TEXT_LENGTH} characters. Choose another name.")
    if name in existing_names:
        raise DataError(f"There is already a column named “{name}”. Choose another name.")


def check_texts(texts: Iterable[str | None]) -> None:
    """Raise `DataError` if there are too many `texts`, or if one is too long."""
    lengths = [len(text or "") for text in texts]
    if len(lengths) > MAX_LIST_LENGTH or max(lengths, default=0) > MAX_TEXT_LENGTH:
        raise DataError(f"A step can list {MAX_LIST_LENGTH:,} values of up to {MAX_TEXT_LENGTH} characters. Use less.")


def check_cell_count(row_count: int, column_count: int, limits: Limits) -> None:
    """Raise `DataError` if a table of `row_count` × `column_count` exceeds `limits`."""
    limits.check_rows(row_count)
    if row_count * column_count > limits.cells:
        raise DataError(
            f"{row_count:,} rows × {column_count:,} columns is past the limit of {limits.cells:,}. Filter the rows first."
        )
