"""The step that reshapes a wide table into a long one."""

from typing import override

import numpy as np
import pandas as pd
from msgspec.structs import force_setattr

from regcore.data.base import BaseStep, StepResult, check_cell_count, check_new_name, require_column
from regcore.data.levels import normalize_labels
from regcore.design.expressions.values import convert_to_labels, is_text, normalize_column
from regcore.errors import DataError
from regcore.limits import Limits


class StackColumns(BaseStep, frozen=True, tag="stack"):
    """Replace each row by one row for each of `columns`, with its name in `names_to` and its value in `values_to`.

    The new rows are labeled from 1. If `rows_to` is given, that column holds each one's former label, as a category.
    """

    columns: tuple[str, ...]
    names_to: str = "name"
    values_to: str = "value"
    rows_to: str | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "columns", normalize_labels(self.columns))
        if not 2 <= len(set(self.columns)) == len(self.columns):
            raise DataError("Stacking needs at least two columns, each listed once. Choose the columns to stack.")
        for index, name in enumerate(self._new_names):
            check_new_name(name, self._new_names[:index])

    @property
    def _new_names(self) -> list[str]:
        return [self.names_to, self.values_to, *([] if self.rows_to is None else [self.rows_to])]

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        stacked_columns = [require_column(frame, name) for name in self.columns]
        result = frame.drop(columns=list(self.columns))
        for name in self._new_names:
            check_new_name(name, result.columns)
        values = self._concatenate_values(stacked_columns)
        width = len(self.columns)
        check_cell_count(len(frame) * width, result.shape[1] + len(self._new_names), limits)

        positions = np.repeat(np.arange(len(frame)), width)
        column_indices = np.tile(np.arange(width), len(frame))
        result = result.iloc[positions].set_axis(pd.RangeIndex(1, len(positions) + 1))
        if self.rows_to is not None:
            codes, labels = pd.factorize(frame.index.astype("str"))
            result[self.rows_to] = pd.Categorical.from_codes(codes[positions], labels, ordered=True)
        result[self.names_to] = pd.Categorical.from_codes(column_indices, pd.Index(self.columns), ordered=True)
        result[self.values_to] = values.array[column_indices * len(frame) + positions]
        return result, []

    def _concatenate_values(self, columns: list[pd.Series]) -> pd.Series:
        """Return the values of `columns`, one column after another, in their common type."""
        values = {str(column.name): normalize_column(column) for column in columns}
        # An empty column has no type of its own.
        typed = {name: value for name, value in values.items() if value.count()} or values
        first_name, first = next(iter(typed.items()))
        for name, value in typed.items():
            if is_text(value) != is_text(first) or (not is_text(value) and value.dtype.kind != first.dtype.kind):
                raise DataError(f"{first_name} and {name} have different types. Give them one type before stacking.")
        empty = first.mask(np.ones(len(first), bool))
        blocks = [typed.get(name, empty) for name in values]
        if is_text(first) and any(block.dtype != first.dtype for block in blocks):
            blocks = [convert_to_labels(block) for block in blocks]
        return pd.concat(blocks, ignore_index=True)
