"""Selecting a table's columns by name, and the rows that a model can use."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import BoolArray, IntArray
from regcore.notes import Note


def get_columns(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, pd.Series]:
    """Return the column of `frame` for each of `names`. Labels are compared as strings, and must be unique."""
    labels_by_name: dict[str, list[object]] = {}
    for label in frame.columns.tolist():
        labels_by_name.setdefault(str(label), []).append(label)
    columns = {}
    for name in names:
        labels = labels_by_name.get(name)
        if not labels:
            available = format_list(frame.columns, 12) or "none"
            raise DataError(f"There is no column named “{name}”. The columns are {available}.")
        if len(labels) > 1:
            raise DataError(f"{len(labels)} columns are named “{name}”. Give each its own name.")
        column = frame[labels[0]]
        columns[name] = column if column.name == name else column.rename(name)
    return columns


def get_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """Return the only column of `frame` that is called `name`."""
    return get_columns(frame, [name])[name]


def mark_complete_rows(columns: Mapping[str, pd.Series]) -> tuple[BoolArray, list[Note]]:
    """Return a mask of the rows that have a value in all of `columns`, and a note on any others."""
    row_count = len(next(iter(columns.values())))
    if not row_count:
        raise DataError("The table has no rows. Add some data.")
    is_complete = np.ones(row_count, bool)
    missing_counts = []
    for name, column in columns.items():
        is_missing = pd.isna(column.array)
        if is_missing.any():
            is_complete &= ~is_missing
            missing_counts.append(f"{name} ({np.count_nonzero(is_missing):,})")
    if not missing_counts:
        return is_complete, []
    locations = format_list(missing_counts)
    if not is_complete.any():
        raise DataError(f"Every row has a missing value, in {locations}. Leave out the emptiest column.")
    dropped = format_count(row_count - int(is_complete.sum()), "row")
    message = f"Left out {dropped} of {row_count:,} for missing values in {locations}."
    return is_complete, [Note("rows_dropped", message)]


def select_rows(columns: Mapping[str, pd.Series], positions: IntArray) -> dict[str, pd.Series]:
    """Return the rows of `columns` at `positions`. The columns must have the same index, which is selected only once."""
    if not columns:
        return {}
    index = next(iter(columns.values())).index[positions]
    return {
        key: pd.Series(column.array[positions], index, column.dtype, column.name, copy=False)
        for key, column in columns.items()
    }
