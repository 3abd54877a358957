"""Steps that evaluate an expression: filtering rows and deriving a column."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, override

import numpy as np
import pandas as pd
from msgspec.structs import force_setattr

from regcore.api import fit_spec
from regcore.data.base import BaseStep, StepResult, check_cell_count, check_new_name, replace_column
from regcore.design.expressions import evaluate_expression, parse_expression
from regcore.design.expressions.errors import build_error, check_columns_exist
from regcore.design.expressions.functions import FUNCTIONS, Function, Kind, Scope
from regcore.design.expressions.syntax import Node, is_call, iter_nodes, list_column_names, list_references
from regcore.design.expressions.values import convert_to_condition
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.limits import Limits
from regcore.linalg.arrays import FloatArray
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec
from regcore.notes import Note

MAX_MODEL_COUNT = 5
_MODEL_COLUMNS = frozendict(fitted="fitted", residuals="residual")  # The column of `Fit.rows`, by function.


class FilterRows(BaseStep, frozen=True, tag="filter"):
    """Keep the rows in which the expression `condition` is true."""

    condition: str

    def __post_init__(self) -> None:
        parse_expression(self.condition)

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        root = parse_expression(self.condition)
        value = _evaluate_on_frame(root, frame, FUNCTIONS)
        try:
            condition = convert_to_condition(value)
        except DataError as error:
            raise build_error(root.span, str(error)) from None
        is_kept = condition.to_numpy(bool, na_value=False)
        if not is_kept.any():
            raise DataError(f"No row satisfies {self.condition}. Change the condition.")
        notes = []
        if missing_count := int(condition.isna().sum()):
            message = (
                f"Left out {format_count(missing_count, 'row')} in which a missing value leaves the condition open."
            )
            notes.append(Note("missing_condition", message))
        return frame[is_kept], notes


class DeriveColumn(BaseStep, frozen=True, tag="derive"):
    """Set the column `name`, new or not, to `expression`.

    In it, fitted("A") and residuals("A") refer to the model "A" of `models`, fitted to the table at this step.
    """

    name: str
    expression: str
    models: frozendict[str, ModelSpec] = frozendict()

    def __post_init__(self) -> None:
        force_setattr(self, "models", frozendict(self.models))
        check_new_name(self.name)
        if len(self.models) > MAX_MODEL_COUNT:
            raise DataError(f"A step can use at most {MAX_MODEL_COUNT} models. Derive the columns separately.")
        parse_expression(self.expression, _add_model_functions(lambda *_: None))

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        check_cell_count(len(frame), len({*frame.columns, self.name}), limits)

        @cache
        def fit_model(name: str) -> Fit:
            return fit_spec(frame, self.models[name], limits=limits)

        def compute_model_column(column: str, names: Sequence[Any]) -> FloatArray:
            if len(names) != 1 or names[0] not in self.models:
                raise DataError(
                    f"Name one kept model, in quotes. The models are: {format_list(self.models) or 'none'}."
                )
            fit = fit_model(names[0])
            if column not in fit.rows or fit.rows[column].dtype.kind != "f":
                raise DataError(f"{names[0]} has no numeric {column} values. Choose another model.")
            values = np.full(len(frame), np.nan)
            values[fit.model_frame.row_positions] = fit.rows[column]
            return values

        functions = _add_model_functions(compute_model_column)
        root = parse_expression(self.expression, functions)
        value = _evaluate_on_frame(root, frame, functions)
        return replace_column(frame, self.name, value), self._build_notes(root, frame, value)

    def _build_notes(self, root: Node, frame: pd.DataFrame, value: pd.Series) -> list[Note]:
        """Return a note on the rows in which `value` is missing although `frame` has every column of `root`."""
        is_lost = value.isna().to_numpy() & frame[list_column_names(root)].notna().all(axis=1).to_numpy()
        if not is_lost.any():
            return []
        has_other_input = any(is_call(node, "lag", "lead", "diff", *_MODEL_COLUMNS) for node, _ in iter_nodes(root))
        state = "has no value" if has_other_input else "is undefined, and so missing,"
        rows = format_count(int(is_lost.sum()), "row")
        return [Note("undefined", f"{self.name} {state} in {rows}, first in row {frame.index[is_lost.argmax()]}.")]


def _add_model_functions(compute_column: Callable[[str, Sequence[Any]], Any]) -> Mapping[str, Function]:
    """Return the allow-list with fitted() and residuals(), which call `compute_column(column, model_names)`."""
    return FUNCTIONS | {
        name: Function(partial(compute_column, column), frozendict(model=Kind.CONSTANTS), scope=Scope.TABLE)
        for name, column in _MODEL_COLUMNS.items()
    }


def _evaluate_on_frame(root: Node, frame: pd.DataFrame, functions: Mapping[str, Function]) -> pd.Series:
    check_columns_exist(list_references(root), frame.columns.tolist())
    return evaluate_expression(root, {name: frame[name] for name in list_column_names(root)}, len(frame), functions)
