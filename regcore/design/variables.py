"""Variables: table columns validated and converted to floats, as numbers or as level indices."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray, IntArray

type EncodedColumns = Mapping[str, FloatArray]  # The output of each variable's `encode_column`, by its column's name.

MAX_MAGNITUDE = 1e100  # Sums of squares and products of larger values would overflow.
_MICROSECONDS_PER_DAY = 86_400e6


@dataclass(frozen=True)
class NumericVariable:
    """The numeric or date column `name`. `low` and `high` bound its encoded training values."""

    name: str
    logged: bool
    is_date: bool
    low: float
    high: float
    timezone: tzinfo | None = None

    @property
    def label(self) -> str:
        return f"log({self.name})" if self.logged else self.name

    def encode_column(self, column: pd.Series) -> FloatArray:
        """Return the values of `column` as floats. Missing values and undefined logarithms are NaN."""
        if self.is_date and not is_date_column(column):
            try:
                column = pd.to_datetime(column, format="ISO8601")
            except ValueError, TypeError:
                raise DataError(f"{self.name} must hold dates. Write them as 2024-12-31.") from None
        values = convert_to_floats(column)
        return np.log(np.where(values > 0, values, np.nan)) if self.logged else values

    def decode_values(self, values: FloatArray) -> pd.Series:
        """Return the column whose encoded form is `values`."""
        numbers = np.exp(values) if self.logged else values
        if not self.is_date:
            return pd.Series(numbers)
        dates = pd.Series(np.round(numbers * _MICROSECONDS_PER_DAY).astype("datetime64[us]"))
        return dates if self.timezone is None else dates.dt.tz_localize("UTC").dt.tz_convert(self.timezone)


@dataclass(frozen=True)
class CategoricalVariable:
    """The column of labels `name`. The first of `levels` is the baseline."""

    name: str
    levels: tuple[object, ...]

    def encode_column(self, column: pd.Series) -> FloatArray:
        """Return the index in `levels` of each value of `column`. Missing and unseen values are NaN."""
        codes, unique_values = pd.factorize(column)
        return self.encode_codes(codes, unique_values.tolist())

    def encode_codes(self, codes: IntArray, unique_values: list[object]) -> FloatArray:
        """Encode a factorized column: `codes` are indices into `unique_values`, or −1 for a missing value."""
        index_by_level = {level: float(index) for index, level in enumerate(self.levels)}
        index_by_text = {str(level): float(index) for index, level in enumerate(self.levels)}
        indices = [index_by_level.get(value, index_by_text.get(str(value), np.nan)) for value in unique_values]
        return np.array([*indices, np.nan])[codes]

    def decode_values(self, values: FloatArray) -> pd.Series:
        """Return the column whose encoded form is `values`."""
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
        return pd.Series(self.levels).reindex(codes).reset_index(drop=True)


Variable = NumericVariable | CategoricalVariable


def is_date_column(column: pd.Series) -> bool:
    """Return whether `column` has a datetime type."""
    return bool(column.dtype.kind == "M")


def is_numeric_column(column: pd.Series) -> bool:
    """Return whether models treat `column` as numeric. Dates and durations are numeric; booleans are categorical."""
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in {"integer", "floating", "mixed-integer-float", "decimal"}
    return column.dtype.kind in "iufMm"


def has_two_values(column: pd.Series) -> bool:
    """Return whether `column` has exactly two distinct values, apart from missing ones."""
    # The first rows rule out most columns without a full pass.
    return bool(column.head(1000).nunique() <= 2 and column.nunique() == 2)


def convert_to_floats(column: pd.Series) -> FloatArray:
    """Return `column` as floats, possibly as a view. Dates become days since 1970-01-01, and durations become days."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return np.ascontiguousarray(column.to_numpy(), np.float64)
    if is_date_column(column):
        column = column - pd.Timestamp(0, unit="s", tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    if column.dtype.kind not in "iufb":
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        invalid = column[numbers.isna() & column.notna()]
        if len(invalid):
            raise DataError(
                f"{column.name} must hold numbers, but row {invalid.index[0]} has “{invalid.iloc[0]}”. "
                "Correct that value or choose another column."
            )
        column = numbers
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def fit_numeric_variable(column: pd.Series, *, logged: bool) -> tuple[NumericVariable, FloatArray]:
    """Return the variable and encoded values of `column`, which has no missing values. `logged` takes its logarithm."""
    name = str(column.name)
    values = convert_to_floats(column)
    low = float(values.min())
    high = float(values.max())
    if max(-low, high) > MAX_MAGNITUDE:
        row = column.index[np.abs(values).argmax()]
        raise DataError(
            f"{name} is infinite or beyond {MAX_MAGNITUDE:g} in row {row}. Correct it, blank it or rescale it."
        )
    if logged:
        if low <= 0:
            row = column.index[values.argmin()]
            raise DataError(
                f"{name} is {low:g} in row {row}, and a log needs values above 0. Use {name} without a log."
            )
        values = np.log(values)
        low = float(values.min())
        high = float(values.max())
    timezone = column.dt.tz if is_date_column(column) else None
    return NumericVariable(name, logged, is_date_column(column), low, high, timezone), values


def fit_categorical_variable(column: pd.Series, baseline: object = None) -> tuple[CategoricalVariable, FloatArray]:
    """Return the variable and level indices of `column`, which has no missing values.

    Levels are sorted, or follow an ordered categorical type, except that `baseline` comes first if it is given.
    """
    codes, unique_values = pd.factorize(column)
    return fit_categorical_from_codes(str(column.name), codes, unique_values, baseline)


def fit_category_predictor(
    name: str, codes: IntArray, unique_values: pd.Index, baseline: object = None
) -> tuple[CategoricalVariable, FloatArray]:
    """Apply `fit_categorical_from_codes` to its arguments, with whole numbers as integers: cyl=4, not cyl=4.0."""
    if unique_values.dtype.kind in "iuf":
        baseline = _normalize_number(baseline)
        unique_values = pd.Index([_normalize_number(value) for value in unique_values.tolist()], dtype=object)
    return fit_categorical_from_codes(name, codes, unique_values, baseline)


def _normalize_number(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def fit_categorical_from_codes(
    name: str, codes: IntArray, unique_values: pd.Index, baseline: object = None
) -> tuple[CategoricalVariable, FloatArray]:
    """Apply `fit_categorical_variable` with `baseline` to the column `name`, factorized as `codes` and `unique_values`."""
    observed = unique_values.tolist()
    level_types = {type(level) for level in observed}
    is_sortable = len(level_types) == 1 or level_types == {int, float}
    if isinstance(unique_values, pd.CategoricalIndex) and unique_values.ordered:
        levels = unique_values.sort_values().tolist()
    else:
        levels = sorted(observed) if is_sortable else sorted(observed, key=str)
    if baseline is not None:
        if str(baseline) not in map(str, levels):
            raise DataError(f"{name} has no level “{baseline}” in the rows used. Choose one of {format_list(levels)}.")
        levels.sort(key=lambda level: str(level) != str(baseline))
    variable = CategoricalVariable(name, tuple(levels))
    return variable, variable.encode_codes(codes, observed)
