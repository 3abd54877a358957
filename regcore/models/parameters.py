"""A model's keyword parameters. Validation, forms and links all derive from these declarations."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from regcore.errors import DataError

type Scalar = str | bool | int | float

_SEQUENCE_TYPES = (list, tuple, np.ndarray, pd.Index)


class ParameterKind(StrEnum):
    """The type of a parameter's value."""

    FLOAT = "float"
    INTEGER = "integer"
    BOOLEAN = "boolean"
    CHOICE = "choice"  # A key of `Parameter.choices`.
    COLUMN = "column"  # A column name. Its values reach the fit function through the model frame.
    COLUMNS = "columns"  # Column names. Their values are `ModelFrame.auxiliary["<parameter>:<column>"]`.
    COLUMN_LISTS = "column_lists"  # A mapping from a predictor to column names, which reach the frame as COLUMNS do.
    LEVELS = "levels"  # The target's distinct values, in order.
    TARGET_LEVEL = "target_level"  # One of the target's distinct values.
    EXPRESSION = "expression"  # A formula in x, as text.
    START_VALUES = "start_values"  # A mapping from a curve's coefficient names to numbers.


class ColumnRole(StrEnum):
    """How a COLUMN parameter enters the model frame. A missing value drops its row, except for LABELS."""

    DATA = "data"  # `ModelFrame.auxiliary[parameter.name]`.
    LABELS = "labels"  # The same, with missing values kept.
    WEIGHTS = "weights"  # `ModelFrame.weights`.
    FREQUENCY = "frequency"  # `ModelFrame.frequencies`.
    OFFSET = "offset"  # `ModelFrame.offset`, and `EncodedRows.offset` at prediction.
    LOG_OFFSET = "log_offset"  # The same, for the column's logarithm.


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """One keyword of a model.

    name: the keyword in `regcore.fit`, and the key in a link.
    default: the value when the keyword is omitted. None is a valid value only where it, or "none", is the default.
    label: the label of the form control.
    bounds: the inclusive range of a FLOAT or an INTEGER.
    choices: the label of each value of a CHOICE.
    column_role: the use of a COLUMN.
    hint: the end of the error message for an invalid value. By default it is derived from `kind` and `bounds`.
    affects_scores: False if a comparison of models may omit the parameter, because no error measure depends on it.
    in_form: whether forms and links offer the parameter.
    form_bounds: a narrower range for forms and links.
    form_step: the increment of a number input.
    form_initial: the value that a new form starts with, where `default` cannot be fitted.
    placeholder: if set, a form shows the default as an empty control with this text.
    """

    name: str
    kind: ParameterKind
    default: Any
    label: str
    bounds: tuple[float, float] = (-math.inf, math.inf)
    choices: frozendict[str, str] = frozendict()
    column_role: ColumnRole = ColumnRole.DATA
    hint: str = ""
    affects_scores: bool = True
    in_form: bool = True
    form_bounds: tuple[float, float] | None = None
    form_step: float | None = None
    form_initial: Any = None
    placeholder: str = ""

    @property
    def input_bounds(self) -> tuple[float, float]:
        """The inclusive range that forms and links accept."""
        return self.form_bounds or self.bounds

    def validate(self, value: object) -> Any:
        """Return `value` as an immutable built-in type, or raise `DataError` if it is invalid."""
        if value is None and (self.default is None or "none" in self.choices):
            return self.default
        value = convert_numpy_scalar(value)
        match self.kind:
            case ParameterKind.FLOAT if isinstance(value, Real) and self._is_in_bounds(value):
                return float(value)
            case ParameterKind.INTEGER if isinstance(value, Integral) and self._is_in_bounds(value):
                return int(value)
            case ParameterKind.BOOLEAN if isinstance(value, Real) and value in (True, False):
                return bool(value)
            case ParameterKind.CHOICE if isinstance(value, str) and value in self.choices:
                return str(value)
            case ParameterKind.COLUMN:
                return str(value)
            case ParameterKind.COLUMNS if _is_name_list(value):
                return _to_names(value) or None
            case ParameterKind.COLUMN_LISTS if isinstance(value, Mapping) and all(map(_is_name_list, value.values())):
                return frozendict({str(name): _to_names(names) for name, names in value.items()}) or None
            case ParameterKind.LEVELS if isinstance(value, _SEQUENCE_TYPES):
                return tuple(map(to_scalar, value))
            case ParameterKind.TARGET_LEVEL:
                return to_scalar(value)
            case ParameterKind.EXPRESSION if isinstance(value, str):
                return value
            case ParameterKind.START_VALUES if isinstance(value, Mapping):
                return frozendict({str(name): self._validate_start(name, number) for name, number in value.items()})
        raise DataError(f"{self.name} is {value!r}. {self.hint or self._describe_valid_values()}")

    def list_columns(self, value: Any) -> list[str]:
        """Return the columns whose data the validated `value` adds to a model."""
        if value is None:
            return []
        match self.kind:
            case ParameterKind.COLUMN:
                return [value]
            case ParameterKind.COLUMNS:
                return list(value)
            case ParameterKind.COLUMN_LISTS:
                return list(dict.fromkeys(name for names in value.values() for name in names))
        return []

    def _is_in_bounds(self, value: Any) -> bool:
        low, high = self.bounds
        return not isinstance(value, bool) and _is_finite_number(value) and bool(low <= value <= high)

    def _validate_start(self, name: object, value: Any) -> float:
        if not _is_finite_number(value):
            raise DataError(
                f"The parameter {name} has no usable starting value. Give it a finite number in {self.name}."
            )
        return float(value)

    def _describe_valid_values(self) -> str:
        low, high = self.bounds
        match self.kind:
            case ParameterKind.FLOAT:
                return f"Use a number from {low:g} to {high:g}."
            case ParameterKind.INTEGER:
                return f"Use a whole number from {low:,} to {high:,}."
            case ParameterKind.BOOLEAN:
                return "Use True or False."
            case ParameterKind.CHOICE:
                return f"Use {' or '.join(map(repr, self.choices))}."
            case ParameterKind.COLUMNS:
                return "Use a list of column names."
            case ParameterKind.COLUMN_LISTS:
                return "It must map each predictor to a list of column names."
            case ParameterKind.LEVELS:
                return "Use a list of the target's values, in order."
            case ParameterKind.START_VALUES:
                return "It must map each parameter to a number, as in {'k': 1}."
            case _:
                return "Use an expression in x, such as a*exp(-k*x)."


# The parameters of a model that tunes itself by cross-validation.
FOLDS = Parameter(
    name="folds",
    kind=ParameterKind.INTEGER,
    default=10,
    label="Folds",
    bounds=(2, math.inf),
    hint="Use a whole number of at least 2, such as 10.",
    in_form=False,
    form_bounds=(2, 20),
)
SEED = Parameter(
    name="seed",
    kind=ParameterKind.INTEGER,
    default=0,
    label="Seed",
    bounds=(0, 2**32 - 1),
    form_bounds=(0, 999_999),
    form_step=1,
)


def convert_numpy_scalar(value: object) -> Any:
    """Return `value` as a built-in if it is a NumPy number, string or 0-dimensional array, and otherwise unchanged."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 and value.dtype.kind in "biufU":
        return value.item()
    return value


def to_scalar(value: object) -> Scalar:
    """Return `value` as a JSON scalar. Other types become text, which is how levels are matched in any case."""
    value = convert_numpy_scalar(value)
    if isinstance(value, str | bool | int | float):
        return value
    return str(value)


def _is_name_list(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, _SEQUENCE_TYPES) and all(isinstance(v, str) for v in value))


def _to_names(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(dict.fromkeys(map(str, value)))


def _is_finite_number(value: Any) -> bool:
    # Unlike math.isfinite, a comparison does not overflow on a huge integer.
    number: Any = convert_numpy_scalar(value)
    is_number = isinstance(number, Real)
    return is_number and bool(abs(number) <= sys.float_info.max)
