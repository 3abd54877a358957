"""The groups check: an F test for an omitted categorical column, and a test for bimodal residuals."""

import math

import numpy as np
import pandas as pd
from scipy import special

from regcore.design.expressions import quote_name
from regcore.design.variables import is_numeric_column
from regcore.diagnostics.residuals import SPAN_TOLERANCE, ResidualSpace
from regcore.diagnostics.verdicts import (
    RSS_FRACTION_THRESHOLDS,
    Check,
    EffectThresholds,
    Remedy,
    build_skipped_check,
    classify_severity,
    describe_passed_check,
)
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.models.ols import CovarianceType, LeastSquaresFit

MAX_GROUP_COUNT = 200
MIN_CLUSTER_COUNT = 10  # A column with this many levels is treated as sampled units, such as subjects or sites.
_INDICATOR_COPIES = 4  # Transforming the indicator matrix holds this many arrays of its size.
_MIN_BIMODALITY_DF = 12
_MIN_BAND_FRACTION = 0.1  # A smaller fraction of the rows is a set of outliers, not a group.
_MAX_RSS_FRACTION = 1 - 1e-15  # Keeps the test statistics finite when the groups explain every residual.
# The best split explains 64% of the variance of a normal distribution and 75% of that of a uniform one.
_BIMODALITY_THRESHOLDS = EffectThresholds(caution=0.77, problem=0.85)


def check_groups(
    fit: LeastSquaresFit, residuals: ResidualSpace, detrended: ResidualSpace, group: pd.Series | None
) -> Check:
    """Test the `residuals` of `fit` against `group`, if given. Unless that alarms, test `detrended` for bimodality."""
    if group is None:
        return _check_bimodality(detrended)
    group_check = _check_omitted_group(fit, residuals, group)
    if group_check.alarm:
        return group_check
    bimodality_check = _check_bimodality(detrended)
    return bimodality_check if bimodality_check.alarm else group_check


def _check_bimodality(residuals: ResidualSpace) -> Check:
    """Test the fraction of variance that the best two-way split of the sorted `residuals` explains."""
    if residuals.df < _MIN_BIMODALITY_DF or residuals.is_exact_fit or np.ptp(residuals.values) < SPAN_TOLERANCE:
        return build_skipped_check("groups", "there are too few rows, or too little noise, to see bands")
    n = residuals.row_count
    e = np.sort(residuals.values - residuals.values.mean())
    min_band_size = max(2, math.ceil(_MIN_BAND_FRACTION * n))
    lower_sizes = np.arange(min_band_size, n - min_band_size + 1)
    between_squares = np.cumsum(e)[lower_sizes - 1] ** 2 * n / (lower_sizes * (n - lower_sizes))
    rss_fraction = min(float(between_squares.max() / (e @ e)), _MAX_RSS_FRACTION)
    # For normal values, log(total/within) is approximately normal with this mean and a variance of 1/(n − 2).
    z = (math.log((1 - 2 / math.pi) / (1 - rss_fraction)) - 2.4 / (n - 2)) * math.sqrt(n - 2)
    p_value = float(special.ndtr(-z))
    verdict = classify_severity(p_value, rss_fraction, _BIMODALITY_THRESHOLDS)
    if verdict == "fine":
        sentence = "There is no clear sign of separate bands."  # Light tails alone can give a small p-value.
    else:
        sentence = "The residuals fall in two bands, as if the rows came from groups that the model does not know."
    return Check(
        "groups",
        verdict,
        sentence,
        test="z for the best split in two",
        statistic=z,
        p_value=p_value,
        measure="share between bands",
        effect=rss_fraction,
    )


def _check_omitted_group(fit: LeastSquaresFit, residuals: ResidualSpace, group: pd.Series) -> Check:
    """Test adding `group` as a categorical predictor. Its missing values form one more level."""
    name = str(group.name)
    group = align_group(group, fit.model_frame.target_column.index)
    codes, levels = pd.factorize(group, use_na_sentinel=False)
    level_count = len(levels)
    if level_count > MAX_GROUP_COUNT:
        return build_skipped_check("groups", f"{name} has more than {MAX_GROUP_COUNT} different values")

    limits = fit.model_frame.limits
    if not residuals.transform.is_identity and level_count * residuals.row_count > limits.cells // _INDICATOR_COPIES:
        return build_skipped_check("groups", f"{name} has too many different values for so many rows")

    gram, level_scores = _project_indicators(residuals, codes)
    eigenvalues, contrasts = np.linalg.eigh(gram)
    is_estimable = eigenvalues > SPAN_TOLERANCE
    added_df = int(is_estimable.sum())
    residual_df = residuals.df - added_df
    if not added_df:
        return build_skipped_check("groups", f"{name} adds nothing to the model")
    if residual_df < 2:
        return build_skipped_check("groups", f"{name} has too few rows a level")
    scores = level_scores @ contrasts[:, is_estimable]
    rss_fraction = min(float((scores**2 / eigenvalues[is_estimable]).sum()) / residuals.rss, _MAX_RSS_FRACTION)
    statistic = rss_fraction / added_df / ((1 - rss_fraction) / residual_df)
    p_value = float(special.fdtrc(added_df, residual_df, statistic))
    verdict = classify_severity(p_value, rss_fraction, RSS_FRACTION_THRESHOLDS)

    remedies: tuple[Remedy, ...] = ()
    if verdict == "fine":
        sentence = describe_passed_check(p_value, f"a difference by {name}")
    else:
        sentence = _describe_group_effect(fit, name, level_count, rss_fraction)
        if fit.cluster != name:
            remedies = _suggest_remedies(fit, group, level_count)
        elif level_count >= MIN_CLUSTER_COUNT or fit.covariance_type is CovarianceType.CR2:
            verdict = "fine"
    return Check(
        "groups",
        verdict,
        sentence,
        test="F for adding the group",
        statistic=statistic,
        p_value=p_value,
        measure="share of squared error",
        effect=rss_fraction,
        remedies=remedies,
    )


def _project_indicators(residuals: ResidualSpace, codes: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return the Gram matrix of the unit-length indicators of `codes` beyond the model, and their residual products."""
    transform = residuals.transform
    level_count = codes.max() + 1
    if transform.is_identity:
        norms = np.sqrt(np.bincount(codes))
        level_sums = np.array([np.bincount(codes, direction) for direction in residuals.basis])
        projections = level_sums.reshape(-1, level_count) / norms
        return np.eye(level_count) - projections.T @ projections, np.bincount(codes, residuals.values) / norms
    indicators = (np.arange(level_count)[:, None] == codes).astype(np.float64).T
    norms = np.linalg.norm(transform.whiten_columns(indicators), axis=0)
    indicators = transform.transform_columns(indicators) / norms
    projections = residuals.basis @ indicators
    return indicators.T @ indicators - projections.T @ projections, residuals.values @ indicators


def align_group(group: pd.Series, index: pd.Index) -> pd.Series:
    """Return the values of `group` for the row labels `index`."""
    if group.index.equals(index):
        return group
    if not group.index.is_unique or not index.isin(group.index).all():
        raise DataError(f"The rows of {group.name} cannot be matched to the fit's. Use one table, with a unique index.")
    return group.reindex(index)


def _describe_group_effect(fit: LeastSquaresFit, name: str, level_count: int, rss_fraction: float) -> str:
    if level_count < MIN_CLUSTER_COUNT and fit.cluster != name:
        return f"The residuals differ by {name}: adding it would remove {rss_fraction:.0%} of the squared error."
    finding = f"Rows that share their {name} are alike: it accounts for {rss_fraction:.0%} of the squared error."
    if fit.cluster == name:
        return f"{finding} Clustered standard errors allow for that."
    return f"{finding} They are not independent, so the intervals and p-values mislead."


def _suggest_remedies(fit: LeastSquaresFit, group: pd.Series, level_count: int) -> tuple[Remedy, ...]:
    name = str(group.name)
    remedies = []
    is_series = fit.transform.autoregression is not None or fit.covariance_type is CovarianceType.HAC
    if level_count >= MIN_CLUSTER_COUNT and not is_series:
        remedies.append(Remedy(f"Cluster standard errors by {name}", {"cluster": name}))
    if formula := fit.spec.terms.formula:
        term = f"factor({quote_name(name)})" if is_numeric_column(group) else quote_name(name)
        return (*remedies, Remedy(f"Add {name}", {"formula": f"{formula} + {term}"}))
    # A numeric column would be fitted as a slope, which equals the tested model only if it has two levels.
    if level_count == 2 or not is_numeric_column(group):
        remedies.append(Remedy(f"Add {name}", {"predictors": [*fit.model_frame.design.variables, name]}))
    return tuple(remedies)
