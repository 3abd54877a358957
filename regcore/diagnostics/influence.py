"""The influence check: deletion tests for single rows, and for the high-leverage rows jointly."""

import math

import numpy as np
from scipy import special

from regcore.design import CategoricalVariable
from regcore.diagnostics.residuals import SPAN_TOLERANCE, ResidualSpace
from regcore.diagnostics.verdicts import (
    SIGNIFICANCE_LEVEL,
    TOO_FEW_ROWS_REASON,
    Check,
    EffectThresholds,
    build_skipped_check,
    classify_severity,
)
from regcore.formatting import format_list
from regcore.linalg.arrays import BoolArray
from regcore.models.ols import LeastSquaresFit

_MIN_DF = 3
_MAX_FLAGGED_ROWS = 20
_MAX_RARE_LEVEL_SIZE = 3
_HIGH_LEVERAGE_RATIO = 3  # Relative to the mean leverage.
_SINGLE_ROW_THRESHOLDS = EffectThresholds(caution=0.1, problem=0.5)
_JOINT_THRESHOLDS = EffectThresholds(caution=4, problem=16)


def check_influence(fit: LeastSquaresFit, residuals: ResidualSpace) -> Check:
    """Test each row of `fit` alone. If that passes, test the `residuals` of its high-leverage rows jointly."""
    single_row_check = _check_single_rows(fit, residuals)
    # The joint test needs the hat matrix between rows, which is not formed for absorbed factors.
    if single_row_check.verdict != "fine" or residuals.absorbed_rank:
        return single_row_check
    return _check_joint_influence(fit, residuals) or single_row_check


def _check_single_rows(fit: LeastSquaresFit, residuals: ResidualSpace) -> Check:
    """Apply the Bonferroni test to the largest studentized residual. The effect size is the largest Cook's distance."""
    n = fit.model_frame.row_count
    df = fit.summary["df_residual"]
    if df < _MIN_DF:
        return build_skipped_check("influence", TOO_FEW_ROWS_REASON)
    if df == n:
        return build_skipped_check("influence", "the model estimates nothing")
    leverage = fit.rows["leverage"].to_numpy()
    if np.isnan(leverage).any():
        return build_skipped_check("influence", "the absorbed columns have too many levels to compute leverages")
    studentized = fit.rows["studentized"].to_numpy()
    is_interpolated = leverage == 1
    cooks_distance = np.where(is_interpolated, 0.0, fit.rows["cooks_distance"].to_numpy())
    # For leverage < 1, a studentized residual is NaN only if the other rows fit exactly, so its limit is infinite.
    magnitudes = np.where(is_interpolated, 0.0, np.where(np.isnan(studentized), np.inf, np.abs(studentized)))
    p_value = min(2 * n * float(special.stdtr(df - 1, -magnitudes.max())), 1.0)
    is_outlier = magnitudes > -special.stdtrit(df - 1, SIGNIFICANCE_LEVEL / (2 * n))
    verdict = classify_severity(p_value, float(cooks_distance[is_outlier].max(initial=0.0)), _SINGLE_ROW_THRESHOLDS)

    leverage_threshold = max(0.5, _HIGH_LEVERAGE_RATIO * (n - df) / n)
    # A level's only row decides that level's absorbed effect, and no listed term.
    is_decisive = is_interpolated & (
        residuals.absorbed_leverage is None or residuals.absorbed_leverage < 1 - SPAN_TOLERANCE
    )
    is_flagged = is_decisive | ((cooks_distance > 1) & (leverage > leverage_threshold))
    if is_flagged.any():
        is_flagged &= ~_mark_rare_level_rows(fit)
    if verdict != "fine":
        is_flagged |= is_outlier
    flagged = np.flatnonzero(is_flagged)
    labels = fit.rows.index[flagged[np.argsort(-cooks_distance[flagged])]].unique().tolist() if len(flagged) else []
    rows_text = f"{'row' if len(labels) == 1 else 'rows'} {format_list(labels)}"
    if verdict != "fine":
        sentence = f"The fit is pulled by {rows_text}, far from the pattern of the rest."
    elif labels:
        verdict = "caution"
        sentence = f"Part of the fit rests on {rows_text} alone, with no similar rows to confirm it."
    elif is_outlier.any():
        sentence = "Some residuals are extreme, but no single one moves the fit much."
    else:
        sentence = "No row is both far from the fit and able to move it much."
    return Check(
        "influence",
        verdict,
        sentence,
        test="largest studentized residual",
        statistic=float(magnitudes.max()) if np.isfinite(magnitudes).all() else math.nan,
        p_value=p_value,
        measure="largest Cook's distance",
        effect=float(cooks_distance.max()),
        rows=tuple(labels[:_MAX_FLAGGED_ROWS]),
    )


def _mark_rare_level_rows(fit: LeastSquaresFit) -> BoolArray:
    """Return a mask of the rows of `fit` in a rare level of a category or of a two-valued predictor.

    Such a row has a high leverage by design, which its level's standard error already reflects.
    """
    model_frame = fit.model_frame
    is_rare = np.zeros(model_frame.row_count, bool)
    for name, variable in model_frame.design.variables.items():
        _, codes, counts = np.unique(model_frame.values[name], return_inverse=True, return_counts=True)
        if isinstance(variable, CategoricalVariable) or (len(counts) == 2 and len(model_frame.design.variables) > 1):
            is_rare |= counts[codes] <= _MAX_RARE_LEVEL_SIZE
    return is_rare


def _check_joint_influence(fit: LeastSquaresFit, residuals: ResidualSpace) -> Check | None:
    """Test deleting all high-leverage rows at once, since they can mask each other. Return None unless that alarms.

    The rows are selected by leverage alone, which keeps the F test exact.
    """
    leverage_threshold = _HIGH_LEVERAGE_RATIO * residuals.rank / residuals.row_count
    indices = np.flatnonzero(fit.rows["leverage"].to_numpy() > leverage_threshold)
    deleted_count = len(indices)
    df = residuals.df - deleted_count
    if not 1 < deleted_count <= _MAX_FLAGGED_ROWS or df < _MIN_DF:
        return None
    hat_block = residuals.basis[:, indices].T @ residuals.basis[:, indices]
    if np.linalg.eigvalsh(hat_block)[-1] > 1 - SPAN_TOLERANCE:  # Some term is not estimable without these rows.
        return None
    deleted_residuals = np.linalg.solve(np.eye(deleted_count) - hat_block, residuals.values[indices])
    rss = residuals.rss
    rss_reduction = float(residuals.values[indices] @ deleted_residuals)
    statistic = (rss_reduction / deleted_count) / (max(rss - rss_reduction, SPAN_TOLERANCE * rss) / df)
    p_value = float(special.fdtrc(deleted_count, df, statistic))
    cooks_distance = float(deleted_residuals @ hat_block @ deleted_residuals) * residuals.df / (residuals.rank * rss)
    verdict = classify_severity(p_value, cooks_distance, _JOINT_THRESHOLDS)
    if verdict == "fine":
        return None
    labels = fit.rows.index[indices].unique().tolist()
    return Check(
        "influence",
        verdict,
        f"The fit is pulled by rows {format_list(labels)} together, far from the pattern of the rest.",
        test="F for the remote rows",
        statistic=statistic,
        p_value=p_value,
        measure="their joint Cook's distance",
        effect=cooks_distance,
        rows=tuple(labels),
    )
