"""The normality check: D'Agostino and Pearson's K² test.

It is computed here because `scipy.stats` is slow to import, and its per-call overhead is too large for a slider sweep.
"""

import math

import numpy as np

from regcore.diagnostics.plot_data import compute_normal_scores
from regcore.diagnostics.remedies import suggest_log_target
from regcore.diagnostics.residuals import SPAN_TOLERANCE, ResidualSpace
from regcore.diagnostics.verdicts import (
    MIN_RESIDUAL_DF,
    Check,
    EffectThresholds,
    Remedy,
    build_skipped_check,
    classify_severity,
    describe_passed_check,
)
from regcore.models.ols import LeastSquaresFit

_THRESHOLDS = EffectThresholds(caution=0.02, problem=0.1)
_MIN_ROW_COUNT = 8  # The skewness transformation is undefined for fewer rows.


def check_normality(fit: LeastSquaresFit, residuals: ResidualSpace) -> Check:
    """Test the skewness and kurtosis of the `residuals` of `fit`. The effect size is 1 − r² of the Q-Q plot."""
    n = residuals.row_count
    e = np.sort(residuals.values - residuals.values.mean())
    if residuals.df < MIN_RESIDUAL_DF or n < _MIN_ROW_COUNT or e[-1] < SPAN_TOLERANCE:
        return build_skipped_check("normality", "there are too few rows or different residuals")
    e /= math.sqrt(e @ e / n)
    squares = e * e
    skewness = float(squares @ e) / n
    kurtosis = float(squares @ squares) / n
    skewness_z = _compute_skewness_z(skewness, n)
    kurtosis_z = _compute_kurtosis_z(kurtosis, n)
    statistic = skewness_z**2 + kurtosis_z**2
    p_value = math.exp(-statistic / 2)  # The χ² survival function with 2 degrees of freedom.
    scores = compute_normal_scores(n)
    effect_size = 1 - float((e @ scores) ** 2 / (n * (scores @ scores)))
    verdict = classify_severity(p_value, effect_size, _THRESHOLDS)

    remedies: tuple[Remedy, ...] = ()
    if verdict == "fine":
        sentence = describe_passed_check(p_value, "a departure from the bell curve")
    else:
        if abs(skewness_z) <= abs(kurtosis_z):
            shape = "have heavy tails" if kurtosis > 3 else "are flatter than a bell curve"
        elif skewness > 0:
            shape = "are skewed to the right"
            remedies = suggest_log_target(fit)
        else:
            shape = "are skewed to the left"
        sentence = f"The residuals {shape}, so prediction intervals may mislead."
    return Check(
        "normality",
        verdict,
        sentence,
        test="D'Agostino K²",
        statistic=statistic,
        p_value=p_value,
        measure="1 − r² of the Q-Q plot",
        effect=effect_size,
        remedies=remedies,
    )


def _compute_skewness_z(skewness: float, n: int) -> float:
    """Apply D'Agostino's normalizing transformation to the sample `skewness` of `n` values."""
    standardized = skewness * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    null_kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w = math.sqrt(2 * (null_kurtosis - 1)) - 1
    return math.asinh(standardized * math.sqrt((w - 1) / 2)) / math.sqrt(math.log(w) / 2)


def _compute_kurtosis_z(kurtosis: float, n: int) -> float:
    """Apply Anscombe and Glynn's normalizing transformation to the sample `kurtosis` of `n` values."""
    null_variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    standardized = (kurtosis - 3 * (n - 1) / (n + 1)) / math.sqrt(null_variance)
    null_skewness = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    null_skewness *= math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / null_skewness * (2 / null_skewness + math.sqrt(1 + 4 / null_skewness**2))
    denominator = 1 + standardized * math.sqrt(2 / (a - 4))
    cube_root = math.cbrt((1 - 2 / a) / (denominator or SPAN_TOLERANCE))
    return (1 - 2 / (9 * a) - cube_root) / math.sqrt(2 / (9 * a))
