"""Target leakage: predictors that are a copy of the target, or are tied to it by an arithmetic identity."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from regcore.design.variables import MAX_MAGNITUDE, convert_to_floats, is_date_column, is_numeric_column
from regcore.linalg.arrays import FloatArray

_MAX_SAMPLE_ROWS = 1000
_MIN_RESIDUAL_DF = 10  # With fewer spare rows, an exact relation may be a coincidence.
_MAX_IDENTITY_COLUMNS = 100
_MAX_UNEXPLAINED_FRACTION = 1e-3
_MAX_DECIMALS = 6
_RELATIVE_PRECISION = 1e-6  # Of values that were stored as float32, or printed with seven digits.
_ROUNDING_MARGIN = 1.5  # The fitted coefficients have errors of their own.
_MIN_ROUNDED_INTEGER_RANGE = 1000  # Integers with a smaller range are taken to be exact counts or settings.
_COEFFICIENT_TOLERANCE = 0.02
_MAX_CLASS_COUNT = 12
_MIN_ROWS_FOR_CLASSES = 40  # With fewer rows, a strong predictor can separate classes by chance.
_MIN_ROWS_PER_CLASS = 5
_MAX_BOUNDARY_GAP = 0.1  # As a fraction of the range. Classes with a wider gap are distinct groups, not bins.


class _Series(NamedTuple):
    """A column's `values` on a linear or logarithmic scale, and a bound on the rounding `errors` of each."""

    values: FloatArray
    errors: FloatArray


def find_leaking_predictors(frame: pd.DataFrame, target: str, predictors: Sequence[str]) -> dict[str, str]:
    """Return, by name, the reason that each of `predictors` in `frame` restates `target`.

    The result is empty if every predictor does, since the exact relation is then the subject of the table.
    """
    rows = frame.iloc[:: max(1, len(frame) // _MAX_SAMPLE_ROWS)][[target, *predictors]].dropna()
    if len(rows) < _MIN_RESIDUAL_DF + 2 or rows[target].nunique() < 2:
        return {}
    linear = {name: series for name in rows if (series := _measure_column(rows[name]))}
    logged = {
        name: _Series(np.log(values), errors / values) for name, (values, errors) in linear.items() if values.min() > 0
    }
    reasons = {}
    for name in predictors:
        scales = itertools.product(
            *([scale[key] for scale in (linear, logged) if key in scale] for key in (target, name))
        )
        is_converted = any(_is_conversion(y, x, _has_related_names(target, name)) for y, x in scales)
        if is_converted or _is_recoding(rows[target], rows[name]) or _is_recoding(rows[name], rows[target]):
            reasons[name] = f"a copy of {target}, rescaled or recoded"
    for scale in (linear, logged):
        while target in scale:
            candidates = {name: scale[name] for name in predictors if name in scale and name not in reasons}
            parts = _find_identity(scale[target], dict(itertools.islice(candidates.items(), _MAX_IDENTITY_COLUMNS)))
            if not parts:
                break
            reasons |= dict.fromkeys(parts, f"parts of an exact formula for {target}")
    return reasons if len(reasons) < len(predictors) else {}


def _measure_column(column: pd.Series) -> _Series | None:
    """Return `column` with its rounding errors, or None unless it holds finite numbers of at least three values."""
    if not is_numeric_column(column) or is_date_column(column):
        return None
    values = convert_to_floats(column)
    if np.abs(values).max() > MAX_MAGNITUDE or len(np.unique(values)) < 3:
        return None
    decimals = next((count for count in range(_MAX_DECIMALS + 1) if (values.round(count) == values).all()), None)
    is_exact = decimals is None or (decimals == 0 and np.ptp(values) < _MIN_ROUNDED_INTEGER_RANGE)
    rounding_error = 0.0 if is_exact else 0.5 * 10.0 ** -(decimals or 0)
    return _Series(values, np.full(len(values), rounding_error + _RELATIVE_PRECISION * np.ptp(values)))


def _has_related_names(first: str, second: str) -> bool:
    """Return whether one name contains the other, as lwage does wage, or both start alike, as price_usd and price_eur."""
    shorter, longer = sorted((str(first).casefold(), str(second).casefold()), key=len)
    return len(shorter) >= 3 and (shorter in longer or shorter[:4] == longer[:4])


def _is_conversion(y: _Series, x: _Series, has_related_name: bool) -> bool:
    """Return whether `y` is a linear function of `x`, to within rounding or, if `has_related_name`, very nearly."""
    centered_x = x.values - x.values.mean()
    centered_y = y.values - y.values.mean()
    if not (centered_x @ centered_x > 0 and centered_y @ centered_y > 0):
        return False
    slope = centered_x @ centered_y / (centered_x @ centered_x)
    residuals = centered_y - slope * centered_x
    if residuals.var() > _MAX_UNEXPLAINED_FRACTION * centered_y.var():
        return False
    return has_related_name or _is_rounding_error(residuals, y.errors + abs(slope) * x.errors)


def _find_identity(y: _Series, columns: dict[str, _Series]) -> list[str]:
    """Return the names of two or more `columns` whose sum, difference or mean is `y`, or none."""
    columns = {name: series for name, series in columns.items() if series.values.std() > 0}
    if not 2 <= len(columns) <= len(y.values) - _MIN_RESIDUAL_DF:
        return []
    matrix = np.column_stack([series.values for series in columns.values()])
    scales = matrix.std(axis=0)
    standardized = (matrix - matrix.mean(axis=0)) / scales
    is_independent = np.abs(np.linalg.qr(standardized, mode="r").diagonal()) > 1e-6
    centered_y = y.values - y.values.mean()
    coefficients = np.zeros(len(columns))
    coefficients[is_independent] = np.linalg.lstsq(standardized[:, is_independent], centered_y)[0]
    residuals = centered_y - standardized @ coefficients
    if residuals.var() > _MAX_UNEXPLAINED_FRACTION * centered_y.var():
        return []
    is_part = np.abs(coefficients) > max(3 * residuals.std(), _RELATIVE_PRECISION * centered_y.std())
    weights = np.abs(coefficients / scales)[is_part]
    if len(weights) < 2 or not _has_simple_weights(weights):
        return []
    errors = np.column_stack([series.errors for series in columns.values()])[:, is_part]
    is_exact = _is_rounding_error(residuals, y.errors + errors @ weights)
    return list(itertools.compress(columns, is_part)) if is_exact else []


def _has_simple_weights(weights: FloatArray) -> bool:
    """Return whether `weights` are equal or 1 to 2, as in mass / height². Others are a law for the user to estimate."""
    multiples = weights / weights.min()
    return bool(multiples.max() < 2.5 and np.allclose(multiples, multiples.round(), rtol=_COEFFICIENT_TOLERANCE))


def _is_rounding_error(residuals: FloatArray, bounds: FloatArray) -> bool:
    return bool((np.abs(residuals) <= _ROUNDING_MARGIN * np.maximum(bounds, bounds.mean())).all())


def _is_recoding(classes: pd.Series, source: pd.Series) -> bool:
    """Return whether `classes` relabels the values of `source` one to one, or cuts them into adjacent bins."""
    class_count = classes.nunique()
    if not 2 <= class_count <= min(_MAX_CLASS_COUNT, len(classes) // _MIN_ROWS_PER_CLASS):
        return False
    if len(classes) < _MIN_ROWS_FOR_CLASSES or classes.value_counts().iloc[1] < _MIN_ROWS_PER_CLASS:
        return False
    if source.nunique() == class_count:
        return bool((source.groupby(classes.to_numpy()).nunique() == 1).all())
    if not is_numeric_column(source) or is_date_column(source):
        return False
    bounds = pd.Series(convert_to_floats(source)).groupby(classes.to_numpy()).agg(["min", "max"]).sort_values("min")
    lows, highs = bounds.to_numpy().T
    gaps = lows[1:] - highs[:-1]
    return bool(((gaps > 0) & (gaps <= _MAX_BOUNDARY_GAP * (highs[-1] - lows[0]))).all())
