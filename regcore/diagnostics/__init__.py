"""Assumption checks for least-squares and generalized fits, and the data behind their residual plots."""

from regcore.diagnostics.checks import diagnose
from regcore.diagnostics.faults import FAULTS, generate_faulty_data
from regcore.diagnostics.generalized import (
    check_excess_zeros,
    check_overdispersion,
    compute_binned_residuals,
    compute_quantile_residuals,
    diagnose_generalized,
)
from regcore.diagnostics.plot_data import (
    Lineup,
    QQPoints,
    compute_cooks_contour,
    compute_qq_points,
    compute_scale_location,
    compute_smoothed_trend,
    generate_lineup,
)
from regcore.diagnostics.residuals import standardize_residuals
from regcore.diagnostics.term_influence import compute_added_variable, compute_dfbetas, compute_dffits
from regcore.diagnostics.verdicts import Check, Remedy, Verdict
from regcore.diagnostics.white import WhiteTest, compute_white_test

__all__ = [
    "FAULTS",
    "Check",
    "Lineup",
    "QQPoints",
    "Remedy",
    "Verdict",
    "WhiteTest",
    "check_excess_zeros",
    "check_overdispersion",
    "compute_added_variable",
    "compute_binned_residuals",
    "compute_cooks_contour",
    "compute_dfbetas",
    "compute_dffits",
    "compute_qq_points",
    "compute_quantile_residuals",
    "compute_scale_location",
    "compute_smoothed_trend",
    "compute_white_test",
    "diagnose",
    "diagnose_generalized",
    "generate_faulty_data",
    "generate_lineup",
    "standardize_residuals",
]
