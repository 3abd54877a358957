"""Validation and encoding of targets that are counts or classes."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regcore.design import CategoricalVariable, ModelFrame
from regcore.design.variables import fit_categorical_variable
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.models.parameters import Parameter, ParameterKind
from regcore.notes import Note

MAX_CLASS_COUNT = 50
LEVELS = Parameter(name="levels", kind=ParameterKind.LEVELS, default=None, label="Classes, in order")


@dataclass(frozen=True, eq=False)
class ClassTarget:
    """A target encoded as `codes`, which index `levels`. `fitted` is the probability of the class `positive_index`."""

    levels: tuple[object, ...]
    codes: IntArray
    positive_index: int
    notes: list[Note]


def validate_whole_numbers(column: pd.Series, values: FloatArray, remedy: str) -> None:
    """Raise `DataError`, ending in `remedy`, unless all `values`, which are those of `column`, are whole numbers."""
    is_fractional = values != np.floor(values)
    if is_fractional.any():
        position = int(is_fractional.argmax())
        raise DataError(
            f"{column.name} is {values[position]:.15g} in row {column.index[position]}, and a count must be a whole "
            f"number. {remedy}"
        )


def validate_unlogged_classes(model_frame: ModelFrame) -> None:
    """Raise `DataError` if the target of `model_frame` is logged."""
    if model_frame.log_target:
        raise DataError(f"{model_frame.target} holds classes, which have no logarithm. Remove it from log.")


def encode_class_target(model_frame: ModelFrame, levels: Sequence[object] | None, positive: object) -> ClassTarget:
    """Encode the target of `model_frame` in the order of `levels`, of an ordered categorical column, or else sorted.

    `positive` defaults to the last class.
    """
    validate_unlogged_classes(model_frame)
    column = model_frame.target_column
    name = model_frame.target
    class_count = column.nunique()
    if not 2 <= class_count <= MAX_CLASS_COUNT:
        remedy = "Add rows of other classes." if class_count == 1 else "Merge some, or choose another model."
        raise DataError(
            f"{name} has {format_count(class_count, 'value')}, and this model needs 2 to {MAX_CLASS_COUNT} classes. {remedy}"
        )
    variable, codes = fit_categorical_variable(column)
    if levels is None and has_declared_order(column):
        levels = column.cat.categories.tolist()
    notes = []
    if levels is not None:
        positions = variable.encode_column(pd.Series(levels, dtype=object))
        order = positions[~np.isnan(positions)].astype(np.intp)
        if omitted := [level for index, level in enumerate(variable.levels) if index not in order]:
            raise DataError(f"{name} has {format_list(omitted)}, which levels omits. List every class in levels.")
        if len(order) > class_count:
            raise DataError(f"levels repeats a class of {name}. List each class once.")
        if absent := list(itertools.compress(levels, np.isnan(positions))):
            notes.append(Note("empty_class", f"Left out {format_list(absent)}: no row used has that {name}."))
        variable = CategoricalVariable(name, tuple(variable.levels[index] for index in order))
        codes = np.argsort(order)[codes.astype(np.intp)].astype(np.float64)
    index = class_count - 1 if positive is None else variable.encode_column(pd.Series([positive], dtype=object))[0]
    if np.isnan(index):
        raise DataError(f"{name} is never “{positive}”. Set positive to one of {format_list(variable.levels)}.")
    return ClassTarget(variable.levels, codes.astype(np.intp), int(index), notes)


def has_declared_order(column: pd.Series) -> bool:
    """Return whether `column` is an ordered categorical."""
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def get_row_weights(model_frame: ModelFrame) -> FloatArray:
    """Return the total weight of each row of `model_frame`."""
    weights = model_frame.total_weights
    return np.ones(model_frame.row_count) if weights is None else weights
