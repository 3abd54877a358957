"""Estimates on a reference grid: equal weights over categories, and numeric predictors at their means.

They are on the scale of the fit's terms, such as log-odds, and for an exposure of 1.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import stats

from regcore.design import CategoricalVariable, NumericVariable
from regcore.errors import DataError
from regcore.inference.contrasts import ContrastSpace, build_contrast_table
from regcore.inference.reference_grid import ReferenceGrid, compute_steps
from regcore.linalg.arrays import FloatArray
from regcore.models.result import Fit

ADJUSTMENTS = ("tukey", "holm", "none")
MAX_COMPARED_LEVELS = 50
_ALPHA = 0.05


def estimate_marginal_means(
    fit: Fit, factor: str | Sequence[str], *, at: Mapping[str, object] = frozendict(), back_transform: bool = False
) -> pd.DataFrame:
    """Return the columns of `fit.terms` and `df`, by level of the category `factor`, or by combination of several.

    `at` fixes other predictors at the given values. `back_transform` applies the inverse link to the estimates and
    limits; the tests remain on the scale of the terms.
    """
    space = ContrastSpace.from_fit(fit)
    labels, rows = ReferenceGrid.from_fit(fit, at).build_level_rows(factor)
    if space.size > len(fit.terms):
        raise DataError("A fit with absorb has no intercept, so it has no marginal means. Use compare_levels.")
    estimates = space.estimate_contrasts(space.expand_rows(rows), space.expand_labels(labels))
    table = build_contrast_table(estimates, factor if isinstance(factor, str) else ", ".join(factor))
    if back_transform:
        if len(space.equation_maps) > 1 or space.threshold_count:
            raise DataError(f"The {fit.model} model has no single inverse link. Use estimate_marginal_effects.")
        table["std_error"] *= fit.link.compute_inverse_derivative(estimates.values)
        for name in ("estimate", "conf_low", "conf_high"):
            table[name] = fit.link.compute_mean(table[name].to_numpy())
    return table


def compare_levels(
    fit: Fit, factor: str | Sequence[str], *, adjustment: str = "tukey", at: Mapping[str, object] = frozendict()
) -> pd.DataFrame:
    """Return the difference "later - earlier" between each pair of the marginal means for `fit`, `factor` and `at`.

    `adjustment`, "tukey", "holm" or "none", applies to the p-values and the intervals, within each equation of the
    model. Holm's method has no intervals of its own, so it gets Bonferroni's.
    """
    if adjustment not in ADJUSTMENTS:
        raise DataError(f"adjustment is {adjustment!r}. Use 'tukey', 'holm' or 'none'.")
    space = ContrastSpace.from_fit(fit)
    labels, rows = ReferenceGrid.from_fit(fit, at).build_level_rows(factor)
    if not 2 <= len(labels) <= MAX_COMPARED_LEVELS:
        raise DataError(
            f"Comparisons need 2 to {MAX_COMPARED_LEVELS} levels, and {factor} has {len(labels):,}. "
            "Choose another category or merge levels."
        )
    earlier, later = np.triu_indices(len(labels), 1)
    pair_labels = [f"{labels[j]} - {labels[i]}" for i, j in zip(earlier, later, strict=True)]
    contrasts = space.expand_rows(rows[later] - rows[earlier])
    table = build_contrast_table(space.estimate_contrasts(contrasts, space.expand_labels(pair_labels)), "pair")
    pair_count = len(pair_labels)
    if adjustment == "none" or pair_count == 1:
        return table
    p_values = table["p_value"].to_numpy()
    df = table["df"].to_numpy()
    if adjustment == "holm":
        table["p_value"] = np.concatenate([_adjust_holm(family) for family in p_values.reshape(-1, pair_count)])
        critical_values = special.stdtrit(df, 1 - _ALPHA / 2 / pair_count)
    else:
        tail = stats.studentized_range.sf(math.sqrt(2) * table["statistic"].abs(), len(labels), df)
        # The integral has an absolute error near 1e-12, so the far tail takes Bonferroni's bound, which is tight there.
        bound = np.minimum(p_values * pair_count, 1.0)
        table["p_value"] = np.where(bound < 1e-9, bound, np.clip(tail, p_values, bound))
        critical_values = np.array([_compute_tukey_quantile(len(labels), float(f"{value:.6g}")) for value in df])
    table["conf_low"] = table["estimate"] - critical_values * table["std_error"]
    table["conf_high"] = table["estimate"] + critical_values * table["std_error"]
    return table


def estimate_simple_slopes(
    fit: Fit,
    predictor: str,
    moderator: str,
    values: Sequence[object] | None = None,
    *,
    at: Mapping[str, object] = frozendict(),
) -> pd.DataFrame:
    """Return the slope of `fit` along the numeric `predictor`, at each of the `values` of `moderator`.

    The default `values` are a category's levels, or a number's mean and one standard deviation to either side. Other
    predictors are as in `estimate_marginal_means`, with `at`. A logged `predictor` has its slope per unit of its log.
    """
    space = ContrastSpace.from_fit(fit)
    grid = ReferenceGrid.from_fit(fit, at)
    variable = grid.get_variable(predictor)
    if not isinstance(variable, NumericVariable):
        raise DataError(f"{predictor} is a category, so it has no slope. Use compare_levels with at.")
    moderator_variable = grid.get_variable(moderator)
    if values is not None:
        settings = [(str(value), grid.encode_value(moderator, value)) for value in values]
    elif isinstance(moderator_variable, CategoricalVariable):
        settings = [(str(level), float(index)) for index, level in enumerate(moderator_variable.levels)]
    else:
        settings = grid.list_typical_values(moderator)
    if not settings:
        raise DataError(f"values is empty. Give at least one value of {moderator}.")
    rows = []
    for _, setting in settings:
        center = (grid.values | {moderator: setting})[predictor]
        step = float(compute_steps(variable, np.array([center]))[0])
        low, high = center - step, center + step
        low_row, high_row = (grid.build_row({moderator: setting} | {predictor: x}) for x in (low, high))
        rows.append((high_row - low_row) / (high - low))
    labels = space.expand_labels([label for label, _ in settings])
    return build_contrast_table(space.estimate_contrasts(space.expand_rows(np.array(rows)), labels), moderator)


def _adjust_holm(p_values: FloatArray) -> FloatArray:
    order = np.argsort(p_values)  # NaN sorts last, and does not count as a test.
    multipliers = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * multipliers), 1.0)
    return adjusted


@lru_cache(maxsize=256)
def _compute_tukey_quantile(level_count: int, df: float) -> float:
    return float(stats.studentized_range.ppf(1 - _ALPHA, level_count, df)) / math.sqrt(2)
