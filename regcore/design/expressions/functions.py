"""The allow-list: every function and operator that an expression can use, with its parameters."""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from regcore.design.expressions.bins import assign_bins
from regcore.design.expressions.values import (
    compare_values,
    convert_to_dates,
    convert_to_labels,
    convert_to_numbers,
    format_label,
    is_text,
)
from regcore.design.variables import is_date_column
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, is_constant


class Kind(Enum):
    """What a function receives for one parameter."""

    NUMBERS = auto()  # A float array.
    CONDITION = auto()  # A series of nullable booleans.
    DATES = auto()  # A series of dates.
    ANY = auto()  # A series.
    INTEGER = auto()  # One int, written in the text.
    CONSTANTS = auto()  # A list of the constants written in c(...), or of a single one.


class Scope(Enum):
    """The input on which one row of a function's result depends."""

    ROW = auto()  # Its own row.
    STATISTIC = auto()  # Its own row and statistics of the whole column, which a formula learns in training.
    TABLE = auto()  # Other rows, missing values or models. Only data preparation has these.


@dataclass(frozen=True)
class Function:
    """An `implementation` with `parameters` by name, of which the last `optional_count` may be omitted."""

    implementation: Callable[..., Any]
    parameters: frozendict[str, Kind]
    optional_count: int = 0
    scope: Scope = Scope.ROW


def _define_function(
    implementation: Callable[..., Any], scope: Scope = Scope.ROW, optional_count: int = 0, **parameters: Kind
) -> Function:
    return Function(implementation, frozendict(parameters), optional_count, scope)


def _add_values(left: pd.Series, right: pd.Series | None = None, *, sign: int) -> Any:
    """Return `left` + `sign` × `right`, or `sign` × `left` alone. Numbers added to dates are days."""
    if right is None:
        return sign * convert_to_numbers(left)
    if sign > 0 and is_date_column(right):
        left, right = right, left
    if is_date_column(left) and not is_date_column(right) and not is_text(right):
        try:
            return left + pd.to_timedelta(sign * convert_to_numbers(right), unit="D")
        except OverflowError, ValueError:
            raise DataError("The resulting dates are out of range. Add fewer days.") from None
    if sign < 0 and (is_date_column(left) or is_date_column(right)):
        timezone = (left if is_date_column(left) else right).dt.tz
        left, right = convert_to_dates(left, timezone), convert_to_dates(right, timezone)
    return convert_to_numbers(left) + sign * convert_to_numbers(right)


def _compute_power(base: FloatArray, exponent: FloatArray) -> FloatArray:
    # NumPy gives 1 for NaN⁰ and for 1^NaN.
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, base**exponent)


def _compute_logarithm(x: FloatArray, base: FloatArray | None = None) -> FloatArray:
    return np.log(x) if base is None else np.log(x) / np.log(np.where(base > 0, base, np.nan))


def _round_numbers(x: FloatArray, digits: int = 0) -> FloatArray:
    if abs(digits) > sys.float_info.dig:
        raise DataError(f"digits is {digits:,}. Use a number from -{sys.float_info.dig} to {sys.float_info.dig}.")
    return np.round(x, digits)


def _mark_members(x: pd.Series, members: Sequence[Any]) -> pd.Series:
    if is_text(x):
        is_member = convert_to_labels(x).isin([format_label(member) for member in members])
    elif is_date_column(x):
        is_member = x.isin(convert_to_dates(pd.Series(members, dtype="str"), x.dt.tz))
    elif any(isinstance(member, str) for member in members):
        raise DataError("This compares text with numbers. Put text in quotes, and numbers without them.")
    else:
        is_member = pd.Series(np.isin(convert_to_numbers(x), np.array(members, float)))
    return is_member.astype("boolean").mask(x.isna())


def _select_values(test: pd.Series, yes: pd.Series, no: pd.Series) -> pd.Series:
    if no.dtype != yes.dtype:
        if no.isna().all():  # NA has no type of its own.
            no = yes.mask(np.ones(len(yes), bool))
        elif yes.isna().all():
            yes = no.mask(np.ones(len(no), bool))
        elif is_date_column(yes) or is_date_column(no):
            timezone = (yes if is_date_column(yes) else no).dt.tz
            yes, no = [convert_to_dates(value, timezone).dt.as_unit("us") for value in (yes, no)]
        elif is_text(yes) or is_text(no):
            yes, no = convert_to_labels(yes), convert_to_labels(no)
        else:
            yes, no = pd.Series(convert_to_numbers(yes)), pd.Series(convert_to_numbers(no))
    return yes.where(test.to_numpy(bool, na_value=False), no).mask(test.isna())


def _compute_statistic(x: FloatArray, *, name: str) -> FloatArray:
    """Return the statistic `name` of the values of `x` that are not missing, repeated for each row."""
    observed = x[~np.isnan(x)]
    if name == "std" and len(observed) > 1 and is_constant(observed):
        return np.zeros(len(x))  # Rounding in the mean would otherwise leave a tiny spread to divide by.
    return np.full(len(x), pd.Series(observed).agg(name))


def _center_numbers(x: FloatArray) -> FloatArray:
    return x - _compute_statistic(x, name="mean")


def _standardize_numbers(x: FloatArray) -> FloatArray:
    return _center_numbers(x) / _compute_statistic(x, name="std")


def _shift_rows(x: pd.Series, n: int = 1, by: pd.Series | None = None, *, direction: int = 1) -> pd.Series:
    return x.shift(direction * n) if by is None else x.groupby(by).shift(direction * n)


def _subtract_lag(x: FloatArray, n: int = 1, by: pd.Series | None = None) -> FloatArray:
    return np.asarray(x - _shift_rows(pd.Series(x), n, by).to_numpy())


def _compute_group_mean(x: FloatArray, by: pd.Series) -> pd.Series:
    return pd.Series(x).groupby(by).transform("mean")


def _extract_date_part(x: pd.Series, *, attribute: str) -> FloatArray:
    return np.asarray(getattr(x.dt, attribute).to_numpy(np.float64, na_value=np.nan))


_NUMBERS = Kind.NUMBERS
_UNARY_MATH = {
    "log10": np.log10,
    "log2": np.log2,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceiling": np.ceil,
    "sin": np.sin,
    "cos": np.cos,
}
_BINARY_MATH: dict[str, Callable[..., Any]] = {
    "*": np.multiply,
    "/": np.divide,
    "^": _compute_power,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "pmin": np.minimum,
    "pmax": np.maximum,
}
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_STATISTICS = {"mean": "mean", "median": "median", "sd": "std", "min": "min", "max": "max"}
_DATE_PARTS = {name: name for name in ("year", "quarter", "month", "day", "hour")} | {"yday": "day_of_year"}
_SHIFT_PARAMETERS = {"n": Kind.INTEGER, "by": Kind.ANY}

FUNCTIONS: frozendict[str, Function] = frozendict(
    {name: _define_function(function, x=_NUMBERS) for name, function in _UNARY_MATH.items()}
    | {name: _define_function(function, x=_NUMBERS, y=_NUMBERS) for name, function in _BINARY_MATH.items()}
    | {
        symbol: _define_function(partial(compare_values, getattr(operator, name)), x=Kind.ANY, y=Kind.ANY)
        for symbol, name in _COMPARISONS.items()
    }
    | {
        name: _define_function(partial(_compute_statistic, name=method), Scope.STATISTIC, x=_NUMBERS)
        for name, method in _STATISTICS.items()
    }
    | {
        name: _define_function(partial(_extract_date_part, attribute=attribute), x=Kind.DATES)
        for name, attribute in _DATE_PARTS.items()
    }
    | {
        "+": _define_function(partial(_add_values, sign=1), Scope.ROW, 1, x=Kind.ANY, y=Kind.ANY),
        "-": _define_function(partial(_add_values, sign=-1), Scope.ROW, 1, x=Kind.ANY, y=Kind.ANY),
        "&": _define_function(operator.and_, x=Kind.CONDITION, y=Kind.CONDITION),
        "|": _define_function(operator.or_, x=Kind.CONDITION, y=Kind.CONDITION),
        "||": _define_function(operator.or_, x=Kind.CONDITION, y=Kind.CONDITION),
        "!": _define_function(operator.invert, x=Kind.CONDITION),
        "%in%": _define_function(_mark_members, x=Kind.ANY, members=Kind.CONSTANTS),
        "I": _define_function(lambda x: x, x=Kind.ANY),
        "pi": _define_function(lambda: math.pi),
        "log": _define_function(_compute_logarithm, Scope.ROW, 1, x=_NUMBERS, base=_NUMBERS),
        "round": _define_function(_round_numbers, Scope.ROW, 1, x=_NUMBERS, digits=Kind.INTEGER),
        "ifelse": _define_function(_select_values, test=Kind.CONDITION, yes=Kind.ANY, no=Kind.ANY),
        "weekday": _define_function(lambda x: _extract_date_part(x, attribute="day_of_week") + 1, x=Kind.DATES),
        "center": _define_function(_center_numbers, Scope.STATISTIC, x=_NUMBERS),
        "scale": _define_function(_standardize_numbers, Scope.STATISTIC, x=_NUMBERS),
        "standardize": _define_function(_standardize_numbers, Scope.STATISTIC, x=_NUMBERS),
        "cut": _define_function(assign_bins, Scope.STATISTIC, x=_NUMBERS, breaks=Kind.CONSTANTS),
        "qcut": _define_function(
            partial(assign_bins, has_equal_counts=True), Scope.STATISTIC, x=_NUMBERS, breaks=Kind.CONSTANTS
        ),
        "is.na": _define_function(lambda x: x.isna().astype("boolean"), Scope.TABLE, x=Kind.ANY),
        "lag": _define_function(_shift_rows, Scope.TABLE, 2, x=Kind.ANY, **_SHIFT_PARAMETERS),
        "lead": _define_function(partial(_shift_rows, direction=-1), Scope.TABLE, 2, x=Kind.ANY, **_SHIFT_PARAMETERS),
        "diff": _define_function(_subtract_lag, Scope.TABLE, 2, x=_NUMBERS, **_SHIFT_PARAMETERS),
        "group_mean": _define_function(_compute_group_mean, Scope.TABLE, x=_NUMBERS, by=Kind.ANY),
    }
)
