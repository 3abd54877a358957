"""Runs the six checks on a least-squares fit."""

import numpy as np
import pandas as pd

from regcore.diagnostics.autocorrelation import check_autocorrelation
from regcore.diagnostics.curvature import check_curvature
from regcore.diagnostics.groups import align_group, check_groups
from regcore.diagnostics.influence import check_influence
from regcore.diagnostics.normality import check_normality
from regcore.diagnostics.remedies import adapt_remedies
from regcore.diagnostics.residuals import build_residual_space, expand_frequencies, require_least_squares
from regcore.diagnostics.spread import check_spread
from regcore.diagnostics.verdicts import CHECK_TITLES, Check, build_skipped_check
from regcore.errors import DataError
from regcore.models.ols import LeastSquaresFit


def diagnose(fit: LeastSquaresFit, *, time_ordered: bool = False, group: pd.Series | None = None) -> dict[str, Check]:
    """Return the checks of `fit` by name: curvature, spread, normality, autocorrelation, influence and groups.

    Autocorrelation is checked only if `time_ordered` declares the rows to be in time order. `group` is a categorical
    column of the fitted table that the model omits. Each check is of the errors that remain after the fit's weights,
    absorbed factors and AR(1) filter.
    """
    require_least_squares(fit)
    frequencies = fit.model_frame.frequencies
    if frequencies is not None:
        group = None if group is None else align_group(group, fit.rows.index)
        try:
            fit = expand_frequencies(fit)
        except DataError:
            return {name: build_skipped_check(name, "the frequencies add up to too many rows") for name in CHECK_TITLES}
        group = None if group is None else group.repeat(frequencies.astype(np.intp))
    residuals = build_residual_space(fit)
    if not fit.summary["rss"]:
        reason = "the fit passes through every point, so there are no residuals"
        return {name: build_skipped_check(name, reason) for name in CHECK_TITLES}
    # Unmodeled curvature also makes residuals autocorrelated and bimodal, so those tests use detrended residuals.
    curvature, detrended = check_curvature(fit, residuals)
    if time_ordered and (frequencies is not None or residuals.absorbed_rank):
        autocorrelation = build_skipped_check("autocorrelation", "counted or absorbed rows are not a single series")
    elif time_ordered:
        autocorrelation = check_autocorrelation(fit, detrended, is_detrended=curvature.alarm)
    else:
        autocorrelation = build_skipped_check("autocorrelation", "the rows are not declared to be in time order")
    checks = [
        curvature,
        check_spread(fit, residuals, detrended),
        check_normality(fit, residuals.equalize_variances()),
        autocorrelation,
        check_influence(fit, residuals),
        check_groups(fit, residuals, detrended.equalize_variances(), group),
    ]
    return {check.name: adapt_remedies(fit, check) for check in checks}
