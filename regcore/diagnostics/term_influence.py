"""How each row bears on each coefficient of a least-squares fit: added-variable data, DFBETAS and DFFITS.

With frequencies, a row's influence is that of one of its observations. The first stage of instruments and the ρ of
AR(1) errors are held at their estimates.
"""

import numpy as np
import pandas as pd

from regcore.diagnostics.residuals import require_least_squares
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.models.ols import LeastSquaresFit


def compute_added_variable(fit: LeastSquaresFit, term: str) -> pd.DataFrame:
    """Return, by row of `fit`, `term_residual` and `target_residual`: what the other terms leave of `term` and the target.

    Under the column `weight`, their least-squares line passes through the origin with the slope of `term`.
    """
    require_least_squares(fit)
    estimates = fit.terms["estimate"].dropna()
    if term not in estimates.index:
        raise DataError(f"The fit has no estimate for “{term}”. Choose one of {format_list(estimates.index)}.")
    directions, unit_errors = _compute_term_directions(fit, [term])
    transform = fit.transform
    scales = 1.0 if transform.row_scales is None else transform.row_scales
    term_residuals = directions[:, 0] / unit_errors[0] / scales
    residuals = transform.whiten_columns(fit.solution.residuals[:, None])[:, 0] / scales
    columns = {"term_residual": term_residuals, "target_residual": residuals + estimates[term] * term_residuals}
    return pd.DataFrame(columns | {"weight": np.square(scales)}, fit.rows.index)


def compute_dfbetas(fit: LeastSquaresFit) -> pd.DataFrame:
    """Return, by row and term of `fit`, the estimate less that without the row, in classical standard errors without it."""
    require_least_squares(fit)
    directions, _ = _compute_term_directions(fit, list(fit.terms.index))
    multipliers = _scale_studentized_residuals(fit)
    if fit.model_frame.frequencies is not None:
        multipliers /= np.sqrt(fit.model_frame.frequencies)
    return pd.DataFrame(directions * multipliers[:, None], fit.rows.index, fit.terms.index.copy())


def compute_dffits(fit: LeastSquaresFit) -> pd.Series:
    """Return, by row of `fit`, its fitted value less that without the row, in classical standard errors without it."""
    require_least_squares(fit)
    values = _scale_studentized_residuals(fit) * np.sqrt(fit.rows["leverage"].to_numpy())
    return pd.Series(values, fit.rows.index, name="dffits")


def _scale_studentized_residuals(fit: LeastSquaresFit) -> FloatArray:
    """Return tᵢ/√(1 − hᵢ). The studentized residual tᵢ is NaN where hᵢ = 1."""
    return np.asarray(fit.rows["studentized"].to_numpy() / np.sqrt(1 - fit.rows["leverage"].to_numpy()))


def _compute_term_directions(fit: LeastSquaresFit, terms: list[str]) -> tuple[FloatArray, FloatArray]:
    """Return the unit vectors (n, terms) of the parts of `terms` that no other term spans, and their errors for σ = 1."""
    design = fit.model_frame.design
    factorization = fit.solution.factorization
    root = design.convert_covariance_root(factorization.inverse_root, factorization)
    root = root[pd.Index(design.term_names).get_indexer(pd.Index(terms))]
    unit_errors = np.hypot.reduce(root, axis=1, initial=0.0)
    return fit.rebuild_system().matrix @ (factorization.inverse_root @ (root.T / unit_errors)), unit_errors
