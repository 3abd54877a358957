"""The autocorrelation check: a two-sided Durbin-Watson test."""

import numpy as np
from scipy import special

from regcore.diagnostics.residuals import ResidualSpace
from regcore.diagnostics.verdicts import (
    MIN_RESIDUAL_DF,
    TOO_FEW_ROWS_REASON,
    Check,
    EffectThresholds,
    build_skipped_check,
    classify_severity,
    describe_passed_check,
)
from regcore.linalg.arrays import FloatArray, iter_row_blocks
from regcore.models.ols import CovarianceType, LeastSquaresFit

_THRESHOLDS = EffectThresholds(caution=0.15, problem=0.4)


def check_autocorrelation(fit: LeastSquaresFit, residuals: ResidualSpace, *, is_detrended: bool) -> Check:
    """Test the `residuals` of `fit` in row order, approximating d/4 by a beta distribution with its exact mean and variance.

    `is_detrended` says that the curvature check has removed a trend, which the sentence then mentions.
    """
    if residuals.is_exact_fit:
        return build_skipped_check("autocorrelation", "the bend explains every residual")
    if residuals.df < MIN_RESIDUAL_DF:
        return build_skipped_check("autocorrelation", TOO_FEW_ROWS_REASON)
    d, mean, lower_tail, upper_tail = compute_durbin_watson(residuals)
    p_value = 2 * min(lower_tail, upper_tail)
    correlation = 1 - d / 2
    verdict = classify_severity(p_value, abs(correlation), _THRESHOLDS)

    if verdict == "fine":
        sentence = describe_passed_check(p_value, "a pattern in time")
    else:
        pattern = "follows" if d < mean else "swings against"
        finding = f"Each residual {pattern} the one before (correlation {correlation:.2f})"
        sentence = f"{finding}, so the intervals mislead."
        if fit.covariance_type is CovarianceType.HAC:
            sentence = f"{finding}. Newey–West standard errors allow for that, given enough lags."
    if fit.transform.autoregression:
        sentence = f"Beyond the AR(1) pattern, {sentence[0].lower()}{sentence[1:]}"
    if is_detrended:
        sentence = f"With the bend allowed for, {sentence[0].lower()}{sentence[1:]}"
    return Check(
        "autocorrelation",
        verdict,
        sentence,
        test="Durbin-Watson d",
        statistic=d,
        p_value=p_value,
        measure="lag-1 correlation",
        effect=correlation,
    )


def compute_durbin_watson(residuals: ResidualSpace) -> tuple[float, float, float, float]:
    """Return d for `residuals`, its null mean, and the p-values for positive and for negative correlation."""
    differences = np.diff(residuals.values)
    d = float(differences @ differences) / residuals.rss
    mean, variance = _compute_null_moments(residuals.basis)
    concentration = mean * (4 - mean) / variance - 1
    a = concentration * mean / 4
    b = concentration * (1 - mean / 4)
    return d, mean, float(special.betainc(a, b, d / 4)), float(special.betainc(b, a, 1 - d / 4))


def _compute_null_moments(basis: FloatArray) -> tuple[float, float]:
    """Return the mean and variance of d = eᵀAe/eᵀe under independent normal errors.

    They follow from tr(MA) and tr((MA)²), where M = I − QᵀQ and Q is `basis`. No n × n matrix is formed.
    """
    rank, n = basis.shape
    projected = np.zeros((rank, rank))  # QAQᵀ
    squared_norm = float(((basis[:, -1] - basis[:, -2]) ** 2).sum())  # ‖QA‖², starting from its last column.
    previous = np.zeros((rank, 1))
    for rows in iter_row_blocks(n - 1, rank):
        differences = np.diff(basis[:, rows.start : rows.stop + 1])
        projected += differences @ differences.T
        squared_norm += float((np.diff(differences, prepend=previous) ** 2).sum())
        previous = differences[:, -1:]
    df = n - rank
    trace = 2 * (n - 1) - np.trace(projected)
    trace_of_square = 2 * (3 * n - 4) - 2 * squared_norm + (projected**2).sum()
    return float(trace / df), float(2 * (trace_of_square - trace**2 / df) / (df * (df + 2)))
