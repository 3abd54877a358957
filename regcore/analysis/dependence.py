"""Columns that may group or order the rows, and tests of a fit's residuals against them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from regcore.design.column_roles import has_integer_values, has_label_name, is_category_code
from regcore.design.variables import convert_to_floats, is_date_column, is_numeric_column
from regcore.diagnostics.groups import MIN_CLUSTER_COUNT
from regcore.diagnostics.residuals import ResidualSpace
from regcore.linalg.arrays import FloatArray, IntArray

MIN_GROUP_COUNT = 4  # With fewer, a clustered test has at most one degree of freedom.

_MIN_NUMBERED_GROUP_COUNT = 6  # An integer column with fewer values is more often a count or a rating.
_MIN_NUMBERING_DENSITY = 0.8  # The fraction of the integers in a column's range that occur in it.
_TREND_DEGREE = 3
_TREND_SIGNIFICANCE_LEVEL = 0.01
_PREVIEW_ROW_COUNT = 1000
_YEAR_RANGE = (1500, 2200)
_MAX_ROWS_PER_PERIOD = 12  # Monthly rows under a year column.
_TIME_NAME_PATTERN = re.compile(
    r"(^|[\W_])(t|time|year|yr|quarter|month|week|day|date|hour|minute|second|period)s?($|[\W_])", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class GroupCandidate:
    """The column `name`, with each row's level in `codes`.

    has_nested_predictor: some predictor is constant within each level, so the levels are its true sample size.
    has_trend: the target follows the column's numeric values, so it is also a measurement.
    """

    name: str
    codes: IntArray
    has_nested_predictor: bool
    has_trend: bool

    @property
    def level_count(self) -> int:
        return int(self.codes.max()) + 1


@dataclass(frozen=True)
class TimeCandidate:
    """The monotonic column `name`. `is_calendar` says that it has one row for each date, year or named period."""

    name: str
    is_calendar: bool


def build_group_candidate(
    column: pd.Series, predictors: Iterable[pd.Series], target: FloatArray
) -> GroupCandidate | None:
    """Return `column` as a candidate if it could label sampled units, given the other `predictors` and the `target`."""
    is_number = is_numeric_column(column) and not is_date_column(column)
    if is_number and not has_integer_values(column):
        return None
    codes, levels = pd.factorize(column)
    if not MIN_GROUP_COUNT <= len(levels) <= column.count() / 1.5:
        return None
    is_labeled = codes >= 0
    codes[~is_labeled] = len(levels) + np.arange((~is_labeled).sum())
    is_nested = any(is_constant_within(predictor, codes) for predictor in predictors)
    has_many_levels = len(levels) >= MIN_CLUSTER_COUNT
    if not is_number or has_label_name(column) or is_category_code(column):
        is_plausible = is_nested or has_many_levels or has_label_name(column)
        return GroupCandidate(str(column.name), codes, is_nested, has_trend=False) if is_plausible else None

    values = levels.to_numpy(np.float64)
    is_contiguous = np.count_nonzero(np.diff(codes)) == codes.max()
    is_numbering = len(values) >= _MIN_NUMBERING_DENSITY * (np.ptp(values) + 1)
    is_plausible = (is_contiguous and is_numbering) or (has_many_levels and (is_contiguous or is_numbering))
    if len(values) < _MIN_NUMBERED_GROUP_COUNT or not np.isfinite(values).all() or not (is_nested or is_plausible):
        return None
    means = np.bincount(codes[is_labeled], target[is_labeled]) / np.bincount(codes[is_labeled])
    has_trend = _has_trend(values, means)
    return GroupCandidate(str(column.name), codes, is_nested, has_trend) if is_nested or not has_trend else None


def is_constant_within(column: pd.Series, codes: IntArray) -> bool:
    """Return whether `column` varies, but never between rows with equal `codes`."""
    for rows in (slice(_PREVIEW_ROW_COUNT), slice(None)):  # The first rows rule out most columns.
        value_codes, _ = pd.factorize(column.iloc[rows], use_na_sentinel=False)
        code_by_level = np.empty(codes.max() + 1, value_codes.dtype)
        code_by_level[codes[rows]] = value_codes
        if (code_by_level[codes[rows]] != value_codes).any():
            return False
    return bool(value_codes.any())


def compute_group_test(residuals: ResidualSpace, codes: IntArray) -> tuple[float, float]:
    """Return the F ratio of `residuals` between and within the levels `codes`, and its p-value.

    The degrees of freedom between levels are the expected sum of squares, so no matrix of indicators is formed.
    """
    sizes = np.bincount(codes)
    between, *fitted = (
        float((np.bincount(codes, values) ** 2 / sizes).sum()) for values in (residuals.values, *residuals.basis)
    )
    between_df = len(sizes) - sum(fitted)
    within_df = residuals.df - between_df
    if min(between_df, within_df) < 1:
        return 0.0, 1.0
    within = max(residuals.rss - between, np.finfo(float).eps * residuals.rss)
    statistic = (between / between_df) / (within / within_df)
    return statistic, float(special.fdtrc(between_df, within_df, statistic))


def find_time_candidate(columns: Iterable[pd.Series]) -> TimeCandidate | None:
    """Return the one of `columns` that best shows the rows to be a series in time order, if any does."""
    candidates = [candidate for column in columns if (candidate := _build_time_candidate(column))]
    return max(candidates, key=lambda candidate: candidate.is_calendar, default=None)


def _build_time_candidate(column: pd.Series) -> TimeCandidate | None:
    if not is_numeric_column(column) or not (column.is_monotonic_increasing or column.is_monotonic_decreasing):
        return None
    values = convert_to_floats(column)
    if not np.isfinite(values).all():
        return None
    steps = np.abs(np.diff(values))
    is_regular = np.isclose(steps, np.median(steps), rtol=0.05).mean() > 0.8
    is_year = _YEAR_RANGE[0] <= values.min() and values.max() <= _YEAR_RANGE[1] and np.median(steps) <= 10
    is_time = bool(is_date_column(column) or is_year or _TIME_NAME_PATTERN.search(str(column.name)))
    if steps.all():
        return TimeCandidate(str(column.name), is_time) if is_time or is_regular else None
    is_coarse_time = is_time and len(values) <= _MAX_ROWS_PER_PERIOD * (np.count_nonzero(steps) + 1)
    return TimeCandidate(str(column.name), is_calendar=False) if is_coarse_time else None


def _has_trend(values: FloatArray, means: FloatArray) -> bool:
    """Return whether a polynomial in the level `values` predicts their `means`. An arbitrary numbering would not."""
    scaled = (values - values.mean()) / np.ptp(values)
    total = float(((means - means.mean()) ** 2).sum())
    for degree in range(1, _TREND_DEGREE + 1):
        basis = np.linalg.qr(np.vander(scaled, degree + 1)).Q
        rss = float(((means - basis @ (basis.T @ means)) ** 2).sum())
        critical_fraction = special.betaincinv((len(values) - degree - 1) / 2, degree / 2, _TREND_SIGNIFICANCE_LEVEL)
        if rss < critical_fraction * total:
            return True
    return False
