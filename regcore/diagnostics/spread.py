"""The heteroscedasticity check: Koenker's Breusch-Pagan test, and a test for spread that changes on both sides."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from regcore.diagnostics.remedies import suggest_log_target
from regcore.diagnostics.residuals import SPAN_TOLERANCE, ResidualSpace, build_variance_model, compute_fitted_values
from regcore.diagnostics.verdicts import (
    MIN_RESIDUAL_DF,
    TOO_FEW_ROWS_REASON,
    Check,
    EffectThresholds,
    Remedy,
    build_skipped_check,
    classify_severity,
    describe_passed_check,
)
from regcore.models.ols import LeastSquaresFit

_THRESHOLDS = EffectThresholds(caution=1.25, problem=1.75)
_HC3_REMEDY = Remedy("Use HC3 standard errors", {"covariance": "HC3"})
# For `has_unequal_spread`. A needless HC3 costs little, so these are more lenient than an alarm's.
_DISTANCE_TEST_LEVEL = 0.04
_MIN_SPREAD_RATIO = 1.05


def check_spread(fit: LeastSquaresFit, residuals: ResidualSpace, detrended: ResidualSpace) -> Check:
    """Test the `residuals` of `fit` for a trend in spread. If that passes, test `detrended` on both sides of each term."""
    trend_check = _check_spread_trend(fit, residuals)
    if trend_check.verdict != "fine":
        return trend_check
    statistic, p_value, ratio = _compute_distance_test(fit, detrended)
    p_value = min(2 * p_value, 1.0)  # This is the check's second test.
    verdict = classify_severity(p_value, ratio, _THRESHOLDS)
    if verdict == "fine":
        return trend_check
    return Check(
        "spread",
        verdict,
        _describe_alarm(fit, ratio),
        test="t for distance from the center",
        statistic=statistic,
        p_value=p_value,
        measure="ratio of spreads",
        effect=ratio,
        remedies=(_HC3_REMEDY,) if fit.covariance_type == "classical" else (),
    )


def has_unequal_spread(fit: LeastSquaresFit, residuals: ResidualSpace) -> bool:
    """Return whether the `residuals` of `fit` are unequal enough in spread to distrust classical standard errors."""
    _, p_value, ratio = _compute_distance_test(fit, residuals)
    return (p_value < _DISTANCE_TEST_LEVEL and ratio >= _MIN_SPREAD_RATIO) or _check_spread_trend(fit, residuals).alarm


def _compute_distance_test(fit: LeastSquaresFit, residuals: ResidualSpace) -> tuple[float, float, float]:
    """Correlate √|standardized `residuals`| with each term's distance from its mean in `fit`.

    Those distances weight the rows in a slope, so this is the pattern that biases a classical standard error.
    Returns the largest t statistic, its Bonferroni p-value, and the ratio of spreads between near and far rows.
    """
    variance_ratios = 1 - np.einsum("ij,ij->j", residuals.basis, residuals.basis)
    is_free = variance_ratios > SPAN_TOLERANCE
    df = int(is_free.sum()) - 2
    if residuals.absorbed_rank or fit.first_stage is not None or residuals.is_exact_fit or df < MIN_RESIDUAL_DF:
        return 0.0, 1.0, 1.0
    magnitudes = np.abs(residuals.values[is_free]) / np.sqrt(variance_ratios[is_free])
    roots = np.sqrt(magnitudes)
    roots -= roots.mean()
    results = []
    for column in fit.model_frame.build_basis_matrix().T:
        values = column[is_free]
        distances = np.abs(values - values.mean())
        distances -= distances.mean()
        if distances @ distances > SPAN_TOLERANCE * (values @ values) and roots @ roots > SPAN_TOLERANCE:
            correlation = float(distances @ roots / np.sqrt((distances @ distances) * (roots @ roots)))
            results.append((correlation, distances > 0))
    if not results:
        return 0.0, 1.0, 1.0
    correlation, is_far = max(results, key=lambda result: abs(result[0]))
    statistic = correlation * math.sqrt(df / max(1 - correlation**2, SPAN_TOLERANCE))
    p_value = min(2 * len(results) * float(special.stdtr(df, -abs(statistic))), 1.0)
    low, high = sorted([float(magnitudes[is_far].mean()), float(magnitudes[~is_far].mean())])
    return statistic, p_value, high / max(low, SPAN_TOLERANCE)


def _check_spread_trend(fit: LeastSquaresFit, residuals: ResidualSpace) -> Check:
    """Test n·R² from regressing the squared `residuals` on the terms of `fit`.

    The effect size is the ratio of mean absolute residuals between rows of above- and below-average predicted variance.
    """
    auxiliary_model, deflation = build_variance_model(fit, residuals)
    term_count = auxiliary_model.rank - 1
    if not term_count:
        return build_skipped_check("spread", "the model has no predictor")
    if auxiliary_model.df < MIN_RESIDUAL_DF:
        return build_skipped_check("spread", TOO_FEW_ROWS_REASON)

    squares = auxiliary_model.values**2
    centered = squares - squares.mean()
    predicted = centered - auxiliary_model.orthogonalize_columns(centered)
    statistic = 0.0
    ratio = 1.0
    if predicted @ predicted > SPAN_TOLERANCE**2 * (squares @ squares):
        statistic = deflation * auxiliary_model.row_count * float(predicted @ predicted) / float(centered @ centered)
        magnitudes = np.abs(auxiliary_model.values)
        is_high_variance = predicted > 0
        ratio = float(magnitudes[is_high_variance].mean() / max(magnitudes[~is_high_variance].mean(), SPAN_TOLERANCE))
    p_value = float(special.chdtrc(term_count, statistic))
    verdict = classify_severity(p_value, ratio, _THRESHOLDS)

    remedies: list[Remedy] = []
    if verdict == "fine":
        sentence = describe_passed_check(p_value, "unequal spread")
    else:
        sentence = _describe_alarm(fit, ratio)
        if fit.covariance_type == "classical":
            remedies.append(_HC3_REMEDY)
        fitted = replace(residuals, basis=compute_fitted_values(fit)[None]).equalize_variances().basis[0]
        if predicted @ fitted > 0:  # The variance increases with the mean.
            remedies.extend(suggest_log_target(fit))
    return Check(
        "spread",
        verdict,
        sentence,
        test="Breusch-Pagan χ²",
        statistic=statistic,
        p_value=p_value,
        measure="ratio of spreads",
        effect=ratio,
        remedies=tuple(remedies),
    )


def _describe_alarm(fit: LeastSquaresFit, ratio: float) -> str:
    ratio_text = f"{ratio:.1f}" if ratio < 100 else "over 100"
    finding = f"Residuals are {ratio_text} times as large in one part of the data"
    if fit.covariance_type == "classical":
        return f"{finding}, so classical intervals mislead."
    estimator = fit.covariance_type.value if fit.cluster is None else "Clustered"
    return f"{finding}. {estimator} standard errors allow for that, but prediction intervals do not."
