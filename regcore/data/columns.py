"""Steps that change one column's name or type, or one of its cells."""

import math
from enum import StrEnum
from typing import override

import numpy as np
import pandas as pd
from msgspec.structs import force_setattr

from regcore.data.base import BaseStep, StepResult, check_new_name, check_texts, replace_column, require_column
from regcore.data.levels import build_ordered_column, list_levels
from regcore.design.expressions.values import convert_to_labels, format_label
from regcore.design.variables import convert_to_floats, is_date_column, is_numeric_column
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.limits import Limits
from regcore.models.parameters import to_scalar
from regcore.notes import Note

_BOOLEANS = frozendict({"true": True, "false": False, "1": True, "0": False})


class ColumnType(StrEnum):
    """The types to which a column can be converted."""

    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"


class RenameColumn(BaseStep, frozen=True, tag="rename"):
    """Give `column` the new `name`."""

    column: str
    name: str

    def __post_init__(self) -> None:
        check_new_name(self.name)

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        require_column(frame, self.column)
        check_new_name(self.name, frame.columns.drop(self.column))
        return frame.rename(columns={self.column: self.name}), []


class SetColumnType(BaseStep, frozen=True, tag="set_type"):
    """Convert `column` to `type`. A value that cannot be converted becomes missing, with a note."""

    column: str
    type: ColumnType

    def __post_init__(self) -> None:
        if self.type not in ColumnType:
            raise DataError(f"type is {self.type!r}. Use {' or '.join(repr(item.value) for item in ColumnType)}.")
        force_setattr(self, "type", ColumnType(self.type))

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        column = require_column(frame, self.column)
        match self.type:
            case ColumnType.CATEGORY:
                result = build_ordered_column(convert_to_labels(column), list_levels(column))
            case ColumnType.DATE:
                result = column if is_date_column(column) else _parse_dates(convert_to_labels(column))
            case ColumnType.NUMBER if is_numeric_column(column) or column.dtype.kind == "b":
                result = pd.Series(convert_to_floats(column), column.index)
            case _:
                result = _parse_numbers(convert_to_labels(column))
        lost = column[(result.isna() & column.notna()).to_numpy()]
        notes = []
        if len(lost):
            examples = format_list((f"“{value}”" for value in lost.unique()), 4)
            if len(lost) == column.count():
                example = "2024-12-31" if self.type is ColumnType.DATE else "1234.5"
                raise DataError(
                    f"No value of {self.column} is a {self.type} such as {example}: {examples}. Recode them."
                )
            message = (
                f"{self.column} is now missing in {format_count(len(lost), 'row')} without a {self.type}: {examples}."
            )
            notes.append(Note("not_converted", message))
        return replace_column(frame, self.column, result), notes


class EditCell(BaseStep, frozen=True, tag="edit_cell"):
    """Set `column` to `value` in the row whose label is `row`. None or blank text makes the cell missing."""

    row: int | str
    column: str
    value: str | bool | int | float | None

    def __post_init__(self) -> None:
        force_setattr(self, "row", to_scalar(self.row))
        value = None if pd.isna(self.value) else to_scalar(self.value)
        if isinstance(value, float) and not math.isfinite(value):
            raise DataError(f"value is {value}. Use a finite number, or None for a missing value.")
        force_setattr(self, "value", value)
        check_texts([str(value)])

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        column = require_column(frame, self.column)
        is_edited = np.asarray(frame.index == self.row)
        if is_edited.sum() != 1:
            raise DataError(
                f"The table has {format_count(int(is_edited.sum()), 'row')} labeled {self.row} at this step. "
                "Remove this edit, or move it before the step that removes that row."
            )
        text = "" if self.value is None else format_label(self.value).strip()
        if column.dtype.kind == "b":
            column = column.astype("boolean")
        if not text:
            return replace_column(frame, self.column, column.mask(is_edited)), []
        value = _parse_cell(text, column)
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = [*list_levels(column), text]
            labels = convert_to_labels(column)
            column = build_ordered_column(labels, levels) if column.dtype.ordered else labels
        elif isinstance(value, float) and column.dtype.kind != "f":
            column = pd.Series(convert_to_floats(column), column.index)
        return replace_column(frame, self.column, column.mask(is_edited, value)), []


def _parse_cell(text: str, column: pd.Series) -> object:
    """Return `text` as a value of the type of `column`."""
    labels = pd.Series([text], dtype="str")
    if is_date_column(column):
        dates = _parse_dates(labels)
        if dates.dt.tz is None:
            dates = dates.dt.tz_localize(column.dt.tz, ambiguous="NaT", nonexistent="NaT")
        else:
            dates = dates.dt.tz_convert(column.dt.tz)
        value, expected = dates.dt.as_unit(column.dt.unit).iloc[0], "a date such as 2024-12-31"
    elif is_numeric_column(column):
        value, expected = float(_parse_numbers(labels).iloc[0]), "a number such as 1234.5"
    elif column.dtype.kind == "b":
        value, expected = _BOOLEANS.get(text.lower()), "true or false"
    else:
        return text
    if pd.isna(value):
        raise DataError(f"{column.name} cannot hold “{text}”. Enter {expected}, or change the column's type first.")
    return value


def _parse_numbers(labels: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(labels.str.strip().str.replace("−", "-"), errors="coerce").astype(np.float64)
    return numbers.where(np.isfinite(numbers))


def _parse_dates(labels: pd.Series) -> pd.Series:
    try:
        return pd.to_datetime(labels.str.strip(), format="ISO8601", errors="coerce")
    except ValueError:
        raise DataError(f"{labels.name} mixes time zones. Write all its dates in one zone.") from None
