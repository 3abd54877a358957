"""Residuals and checks for generalized linear models, whose raw residuals are neither normal nor equally spread."""

import math

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import stats

from regcore.diagnostics.verdicts import (
    MIN_RESIDUAL_DF,
    TOO_FEW_ROWS_REASON,
    Check,
    EffectThresholds,
    Remedy,
    build_skipped_check,
    classify_severity,
)
from regcore.errors import DataError
from regcore.linalg.arrays import EPSILON, FloatArray
from regcore.models.common.binary import TRIALS, BinaryFit
from regcore.models.common.class_fit import MulticlassFit
from regcore.models.common.covariance import CovarianceType
from regcore.models.common.distributions import CountDistribution
from regcore.models.common.glm_errors import MIN_NOTABLE_DISPERSION, QUASI
from regcore.models.common.nonnegative import CountFit, LogLinkFit
from regcore.models.common.targets import encode_class_target
from regcore.models.result import Fit, compute_critical_value

_DISPERSION_THRESHOLDS = EffectThresholds(caution=MIN_NOTABLE_DISPERSION, problem=2.0)
_ZERO_THRESHOLDS = EffectThresholds(caution=0.02, problem=0.1)  # The excess, as a fraction of all rows.
_MAX_DEFAULT_BIN_COUNT = 40
_MIN_TAIL_PROBABILITY = EPSILON  # Smaller upper tails are lost to rounding, so residuals stop at about ±8.


def compute_quantile_residuals(fit: Fit, seed: int = 0) -> pd.Series:
    """Return Dunn and Smyth's residuals by row of `fit`, which are standard normal if the model is right.

    For a discrete target they are randomized, with `seed`. Raises `DataError` if the model specifies no distribution.
    """
    own_residuals: pd.Series | None = getattr(fit, "quantile_residuals", None)  # A mixed model computes its own.
    if own_residuals is not None:
        return own_residuals
    low, high = _compute_cdf_limits(fit)
    probabilities = low + (high - low) * np.random.default_rng(seed).random(len(low))
    residuals = special.ndtri(probabilities.clip(_MIN_TAIL_PROBABILITY, 1 - _MIN_TAIL_PROBABILITY))
    return pd.Series(residuals, fit.rows.index, name="quantile_residual")


def compute_binned_residuals(fit: Fit, bin_count: int | None = None, level: float = 0.95) -> pd.DataFrame:
    """Return the mean `fitted` value and `residual` of `fit` in up to `bin_count` bins of about equal `count`.

    If the model is right, `residual` is within ±`bound` in about the fraction `level` of the bins. By default there
    are √n bins, and at most 40. Rows with the same fitted value share a bin.
    """
    if bin_count is not None and bin_count < 1:
        raise DataError(f"bin_count is {bin_count}. Use a whole number of at least 1.")
    if not 0 < level < 1:
        raise DataError(f"level is {level}. Use a number between 0 and 1, such as 0.95.")
    rows = fit.rows[["fitted", "residual"]].assign(count=_get_frequencies(fit)).dropna()
    fitted, residuals, frequencies = rows.to_numpy().T
    bin_count = min(bin_count or min(math.isqrt(int(frequencies.sum())), _MAX_DEFAULT_BIN_COUNT), len(rows))
    edges = np.quantile(fitted, np.arange(1, bin_count) / bin_count, weights=frequencies, method="inverted_cdf")
    _, codes = np.unique(np.searchsorted(edges, fitted), return_inverse=True)
    counts = np.bincount(codes, frequencies)

    def average_bins(values: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(codes, frequencies * values) / counts)

    means = average_bins(residuals)
    with np.errstate(invalid="ignore", divide="ignore"):
        if fit.definition.is_classifier:
            # A bin with one class has almost no spread of residuals, so the model's variance is used.
            variances = average_bins(fitted * (1 - fitted) / _get_trials(fit))
            critical_values = np.full(len(counts), compute_critical_value(level, None))
        else:
            variances = average_bins((residuals - means[codes]) ** 2) * counts / (counts - 1)
            critical_values = special.stdtrit(counts - 1, (1 + level) / 2)
    bounds = critical_values * np.sqrt(variances / counts)
    table = {"fitted": average_bins(fitted), "residual": means, "bound": bounds, "count": counts.astype(int)}
    return pd.DataFrame(table).rename_axis("bin")


def check_overdispersion(fit: Fit) -> Check:
    """Test whether the counts of `fit`, or its successes out of trials, vary more than its family allows."""
    name = "overdispersion"
    if not isinstance(fit, CountFit | BinaryFit) or (isinstance(fit, BinaryFit) and _get_trials(fit).max() == 1):
        return build_skipped_check(name, "only counts, and successes out of several trials, can be overdispersed")
    dispersion = fit.summary.get("pearson_dispersion", fit.summary.get("dispersion"))
    df = fit.summary["df_residual"]
    if df < MIN_RESIDUAL_DF or math.isnan(dispersion):
        return build_skipped_check(name, TOO_FEW_ROWS_REASON if df < MIN_RESIDUAL_DF else "the fit is exact")
    p_value = float(special.chdtrc(df, dispersion * df))
    verdict = classify_severity(p_value, dispersion, _DISPERSION_THRESHOLDS)
    sentence = f"The counts have {dispersion:,.2f} times the variance that the model assumes"
    remedies = []
    if verdict == "fine":
        sentence += ", which is no clear cause for concern."
    elif fit.covariance_type != CovarianceType.CLASSICAL:
        verdict = "fine"
        sentence += ", and its standard errors already allow for that."
    else:
        sentence += ", so its standard errors are too small."
        covariance = QUASI if QUASI in fit.definition.parameters_by_name["covariance"].choices else "HC3"
        remedies.append(Remedy("Allow for it in the standard errors", {"covariance": covariance}))
        if isinstance(fit, CountFit) and "theta" not in fit.summary:
            remedies.append(Remedy("Use a negative binomial model", {"model": "negative_binomial"}))
    return Check(
        name, verdict, sentence, "Pearson χ²", dispersion * df, p_value, "Dispersion", dispersion, tuple(remedies)
    )


def check_excess_zeros(fit: Fit) -> Check:
    """Test whether the counts of `fit` are 0 more often than its distribution predicts."""
    name = "zeros"
    if not isinstance(fit, CountFit) or not isinstance(fit.distribution, CountDistribution):
        return build_skipped_check(name, "the model gives no probability of a count of 0")
    y = fit.model_frame.y
    frequencies = _get_frequencies(fit)
    _, probabilities = fit.distribution.compute_cdf_limits(np.zeros(len(y)), fit.rows["fitted"].to_numpy())
    observed = float(frequencies @ (y == 0))
    expected = float(frequencies @ probabilities)
    # A sum of independent indicators has lighter tails than the binomial with its mean (Hoeffding), and fitting
    # narrows it further, so this p-value errs on the large side.
    count = int(frequencies.sum())
    p_value = float(stats.binom.sf(observed - 1, count, min(expected / count, 1.0)))
    excess = (observed - expected) / count
    verdict = classify_severity(p_value, excess, _ZERO_THRESHOLDS)
    sentence = f"The target is 0 in {observed:,.0f} of {count:,} rows, and the model expects {expected:,.0f}."
    remedies = []
    if verdict != "fine":
        if "theta" not in fit.summary:
            remedies.append(Remedy("Use a negative binomial model", {"model": "negative_binomial"}))
        if not fit.spec.parameters:  # The hurdle model takes none of them.
            remedies.append(Remedy("Use a hurdle model", {"model": "hurdle"}))
    return Check(name, verdict, sentence, "Rows at 0", observed, p_value, "Excess fraction", excess, tuple(remedies))


def diagnose_generalized(fit: Fit) -> dict[str, Check]:
    """Return the checks of the generalized linear model `fit` by name: overdispersion and zeros."""
    return {check.name: check for check in (check_overdispersion(fit), check_excess_zeros(fit))}


def _compute_cdf_limits(fit: Fit) -> tuple[FloatArray, FloatArray]:
    """Return P(Y < y) and P(Y ≤ y) by row."""
    fitted = fit.rows["fitted"].to_numpy()
    if isinstance(fit, LogLinkFit) and fit.distribution is not None:
        return fit.distribution.compute_cdf_limits(fit.model_frame.y, fitted)
    if isinstance(fit, BinaryFit):
        trials = _get_trials(fit)
        successes = np.round(fit.rows["observed"].to_numpy() * trials)
        return stats.binom.cdf(successes - 1, trials, fitted), stats.binom.cdf(successes, trials, fitted)
    if isinstance(fit, MulticlassFit):
        codes = encode_class_target(fit.model_frame, fit.levels, None).codes
        cumulative = np.pad(fit.select_probabilities(fit.rows).to_numpy().cumsum(axis=1), ((0, 0), (1, 0)))
        positions = np.arange(len(codes))
        return cumulative[positions, codes], cumulative[positions, codes + 1]
    raise DataError(
        f"This {fit.model} fit gives no distribution for a row, so it has no quantile residuals. Use binned residuals."
    )


def _get_frequencies(fit: Fit) -> FloatArray:
    frequencies = fit.model_frame.frequencies
    return np.ones(len(fit.rows)) if frequencies is None else frequencies


def _get_trials(fit: Fit) -> FloatArray:
    trials = fit.model_frame.auxiliary.get(TRIALS.name)
    return np.ones(len(fit.rows)) if trials is None else trials.to_numpy(np.float64)
