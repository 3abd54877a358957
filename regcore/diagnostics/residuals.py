"""A fit's residuals and an orthonormal basis of its column space, which is all that the checks need of the design."""

from dataclasses import dataclass, field, replace

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, iter_row_blocks
from regcore.linalg.least_squares import factorize_gram
from regcore.models.common.least_squares import fit_ols
from regcore.models.common.linear.inference import compute_absorbed_leverage
from regcore.models.common.linear.transform import RowTransform
from regcore.models.ols import LeastSquaresFit
from regcore.models.parameters import ParameterKind

# A column is in the model's span, up to rounding, if less than this fraction of its sum of squares is orthogonal to it.
SPAN_TOLERANCE = 1e-10


@dataclass(frozen=True)
class ResidualSpace:
    """`values` (n,) are residuals scaled to at most 1. The orthonormal rows of `basis` (rank, n) span the model.

    Both are after `transform`. Its absorbed factors add `absorbed_rank` and `absorbed_leverage` (n,) to the model's.
    """

    values: FloatArray
    basis: FloatArray
    transform: RowTransform = field(default_factory=RowTransform)
    absorbed_rank: int = 0
    absorbed_leverage: FloatArray | None = None

    @property
    def row_count(self) -> int:
        return len(self.values)

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def df(self) -> int:
        return self.row_count - self.rank - self.absorbed_rank

    @property
    def rss(self) -> float:
        return float(self.values @ self.values)

    @property
    def is_exact_fit(self) -> bool:
        return self.rss < SPAN_TOLERANCE**2

    def orthogonalize_columns(self, columns: FloatArray) -> FloatArray:
        """Return the component of `columns`, of shape (n,) or (k, n), that is orthogonal to the model."""
        return columns - (columns @ self.basis.T) @ self.basis

    def add_column(self, column: FloatArray) -> ResidualSpace:
        """Return the residual space of the model extended by the transformed `column`."""
        direction = self.orthogonalize_columns(column)
        if direction @ direction <= SPAN_TOLERANCE * (column @ column):
            return self
        direction /= np.linalg.norm(direction)
        values = self.values - direction * (direction @ self.values)
        return replace(self, values=values, basis=np.vstack([self.basis, direction]))

    def equalize_variances(self) -> ResidualSpace:
        """Undo the shrinkage of residuals in small absorbed levels, and omit the rows that the levels fit exactly."""
        if self.absorbed_leverage is None:
            return self
        is_free = self.absorbed_leverage < 1 - SPAN_TOLERANCE
        values = self.values[is_free] / np.sqrt(1 - self.absorbed_leverage[is_free])
        return ResidualSpace(values, self.basis[:, is_free], absorbed_rank=self.absorbed_rank - int((~is_free).sum()))


def build_residual_space(fit: LeastSquaresFit) -> ResidualSpace:
    """Return the scaled residuals of `fit` with an orthonormal basis of its design."""
    require_least_squares(fit)
    model_frame = fit.model_frame
    factorization = fit.solution.factorization
    values = fit.whitened_residuals
    if not fit.is_ordinary:
        transform = fit.transform
        basis = factorization.inverse_root.T @ fit.rebuild_system().matrix.T
        leverage = compute_absorbed_leverage(model_frame, transform)
        if leverage is not None:  # Where the leverages are not computed, their mean stands in.
            leverage = np.nan_to_num(leverage, nan=transform.absorbed_rank / len(values))
        return ResidualSpace(
            values / (np.abs(values).max() or 1.0), basis, transform, transform.absorbed_rank, leverage
        )
    basis = np.empty((factorization.rank, model_frame.row_count))
    for rows in iter_row_blocks(model_frame.row_count, len(factorization.kept)):
        block = {name: column[rows] for name, column in model_frame.values.items()}
        basis[:, rows] = (
            factorization.inverse_root.T @ model_frame.design.build_basis_matrix(block, len(values[rows])).T
        )
    return ResidualSpace(values / (np.abs(values).max() or 1.0), basis)


def build_variance_model(fit: LeastSquaresFit, residuals: ResidualSpace) -> tuple[ResidualSpace, float]:
    """Return the `residuals` of `fit` with the regressors for their variance, and a factor on the n·R² statistic.

    The regressors are a constant and the unweighted terms, or their first-stage fit. Absorption correlates the squared
    residuals within a level, which inflates n·R² by up to the reciprocal of the factor.
    """
    if fit.is_ordinary:
        if fit.model_frame.design.has_intercept:
            return residuals, 1.0
        return replace(residuals.add_column(np.ones(residuals.row_count)), values=residuals.values), 1.0
    if fit.first_stage is None:
        columns = fit.model_frame.build_basis_matrix().T
    else:
        columns = residuals.basis if fit.transform.row_scales is None else residuals.basis / fit.transform.row_scales
    equalized = replace(residuals, basis=columns).equalize_variances()
    columns = np.vstack([np.ones(equalized.row_count), equalized.basis])
    factorization = factorize_gram(columns.T, column_errors=np.full(len(columns), SPAN_TOLERANCE))
    model = ResidualSpace(equalized.values, factorization.inverse_root.T @ columns)
    return model, 1 - equalized.absorbed_rank / equalized.row_count


def expand_frequencies(fit: LeastSquaresFit) -> LeastSquaresFit:
    """Return `fit` with a row for each observation. Raises `DataError` if those rows are past the limits."""
    require_least_squares(fit)
    model_frame = fit.model_frame
    if model_frame.frequencies is None:
        return fit
    count = model_frame.observation_count
    if count > model_frame.limits.rows or count * len(model_frame.design.terms) > model_frame.limits.cells:
        raise DataError(f"The frequencies add up to {count:,} rows, too many to check. Use a sample of them.")
    positions = np.repeat(np.arange(model_frame.row_count), model_frame.frequencies.astype(np.intp))
    declared = fit.definition.parameters_by_name
    keywords = {
        name: value for name, value in fit.spec.parameters.items() if declared[name].kind is not ParameterKind.COLUMN
    }
    return fit_ols(replace(model_frame.select_rows(positions), frequencies=None), fit.spec, **keywords)


def compute_fitted_values(fit: LeastSquaresFit) -> FloatArray:
    """Return the fitted values of `fit` on the scale that it was fitted on."""
    return fit.model_frame.y - fit.solution.residuals


def standardize_residuals(fit: LeastSquaresFit) -> FloatArray:
    """Return eᵢ/(σ·√(1 − hᵢ)) for each row of `fit`, or NaN where hᵢ = 1 or σ = 0."""
    require_least_squares(fit)
    variance_ratio = 1 - fit.rows["leverage"].to_numpy()
    sigma = fit.summary["sigma"] or np.nan
    return np.asarray(fit.whitened_residuals / (sigma * np.sqrt(np.where(variance_ratio > 0, variance_ratio, np.nan))))


def require_least_squares(fit: object) -> None:
    """Raise `DataError` unless `fit` is a least-squares fit."""
    if not isinstance(fit, LeastSquaresFit):
        raise DataError("Residual diagnostics need a least-squares fit. Fit with model='ols'.")
