"""Solves for the coefficients of a least-squares model, as an ordinary problem on transformed rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import EPSILON, FloatArray
from regcore.linalg.autoregression import estimate_autoregression
from regcore.linalg.least_squares import (
    Factorization,
    LeastSquaresSolution,
    factorize_gram,
    factorize_projected,
    solve_factorized,
)
from regcore.models.common.linear.instruments import FirstStage, build_first_stage
from regcore.models.common.linear.transform import RowTransform, build_row_transform, remove_effects
from regcore.models.common.refined_least_squares import solve_with_refinement

_MIN_AUTOREGRESSION_DF = 3  # One each for σ and ρ, and one to spare.
_PROJECTION_ROUNDING = 100 * EPSILON  # Relative to the target's norm, smaller residuals are rounding error.


@dataclass(frozen=True, eq=False)
class LinearSystem:
    """A solved model.

    solution: the basis coefficients, the residuals on the target's scale, and the factorization of `matrix`.
    estimates: the coefficients of the user's terms.
    matrix, residuals: transformed, and orthogonal to each other. With instruments, `matrix` is the first-stage fit.
    level_effects: (p + 1, levels), the absorbed effects on each basis column, and then on the target.
    """

    solution: LeastSquaresSolution
    estimates: FloatArray
    matrix: FloatArray
    residuals: FloatArray
    transform: RowTransform
    level_effects: FloatArray | None = None
    first_stage: FirstStage | None = None

    @property
    def rank(self) -> int:
        """The number of coefficients that are estimated, absorbed ones included."""
        return self.solution.factorization.rank + self.transform.absorbed_rank


def solve_linear_system(
    model_frame: ModelFrame,
    absorb: Sequence[str] | None = None,
    instruments: Mapping[str, Sequence[str]] | None = None,
    *,
    has_autocorrelation: bool = False,
) -> LinearSystem:
    """Solve `model_frame` with the keywords `absorb` and `instruments`, or with AR(1) errors if `has_autocorrelation`."""
    transform = build_row_transform(model_frame, absorb or ())
    basis = model_frame.build_basis_matrix()
    if absorb or instruments:
        return _solve_projected(model_frame, basis, transform, instruments)
    solution, estimates = solve_with_refinement(model_frame, basis)
    residuals = transform.whiten_columns(solution.residuals[:, None])[:, 0]
    system = LinearSystem(solution, estimates, transform.whiten_columns(basis), residuals, transform)
    return _add_autoregression(model_frame, basis, system) if has_autocorrelation else system


def _solve_projected(
    model_frame: ModelFrame, basis: FloatArray, transform: RowTransform, instruments: Mapping[str, Sequence[str]] | None
) -> LinearSystem:
    design = model_frame.design
    center = float(model_frame.y.mean()) if transform.absorber else 0.0
    y = model_frame.y - center
    whitened = transform.whiten_columns(basis)
    norms = np.sqrt(np.vecdot(whitened, whitened, axis=0))
    level_effects = None
    if absorber := transform.absorber:
        basis, basis_effects = remove_effects(absorber, basis)
        y_column, y_effects = remove_effects(absorber, y[:, None])
        y = y_column[:, 0]
        level_effects = np.vstack([basis_effects, y_effects + center * basis_effects[0]])
        whitened = transform.whiten_columns(basis)
    whitened_y = transform.whiten_columns(y[:, None])[:, 0]

    matrix = whitened
    factorization = factorize_projected(matrix, norms, design.column_errors)
    first_stage = None
    if instruments:
        first_stage = build_first_stage(model_frame, instruments, transform, factorization.kept)
        matrix = first_stage.matrix @ first_stage.solve_coefficients(whitened)
        factorization = _factorize_second_stage(model_frame, matrix, norms, factorization, list(instruments))
    coefficients = solve_factorized(matrix, whitened_y, factorization).coefficients
    residuals = y - basis @ coefficients
    is_saturated = model_frame.observation_count == factorization.rank + transform.absorbed_rank
    if is_saturated or np.linalg.norm(residuals) <= _PROJECTION_ROUNDING * np.linalg.norm(model_frame.y):
        residuals = np.zeros(len(y))
    return LinearSystem(
        LeastSquaresSolution(coefficients, residuals, factorization),
        design.convert_coefficients(coefficients, factorization),
        matrix,
        transform.whiten_columns(residuals[:, None])[:, 0],
        transform,
        level_effects,
        first_stage,
    )


def _factorize_second_stage(
    model_frame: ModelFrame, matrix: FloatArray, norms: FloatArray, structural: Factorization, names: list[str]
) -> Factorization:
    """Factorize the first-stage fit `matrix`, which must keep every column that `structural` does."""
    factorization = factorize_projected(matrix, norms, model_frame.design.column_errors)
    if factorization.rank < structural.rank:
        raise DataError(
            f"The instruments say nothing about {format_list(names)} beyond what the other terms do. "
            "Choose other columns in instruments."
        )
    return factorization


def _add_autoregression(model_frame: ModelFrame, basis: FloatArray, ordinary: LinearSystem) -> LinearSystem:
    """Return the generalized least-squares solution, as a correction to the `ordinary` one, which keeps its digits."""
    gaps = np.diff(model_frame.row_positions)
    if (gaps < 1).any():
        raise DataError("autocorrelation='ar1' needs each row once, in time order. Remove it to resample the rows.")
    if model_frame.row_count - ordinary.rank < _MIN_AUTOREGRESSION_DF:
        raise DataError(
            f"autocorrelation='ar1' needs {_MIN_AUTOREGRESSION_DF} more rows than coefficients. "
            "Add rows, or remove terms."
        )
    if not ordinary.residuals.any():
        return ordinary
    start = ordinary.solution
    orthonormal = ordinary.matrix @ start.factorization.inverse_root
    transform = replace(
        ordinary.transform, autoregression=estimate_autoregression(orthonormal, ordinary.residuals, gaps)
    )
    # Whitening the orthonormal columns keeps the aliasing of the ordinary fit.
    whitened = transform.whiten_columns(basis @ start.factorization.inverse_root)
    inner = factorize_gram(whitened)
    correction = solve_factorized(whitened, transform.whiten_columns(start.residuals[:, None])[:, 0], inner)
    step = start.factorization.inverse_root @ correction.coefficients
    factorization = Factorization(
        start.factorization.kept,
        inner.root @ start.factorization.root,
        start.factorization.inverse_root @ inner.inverse_root,
        start.factorization.condition_number * inner.condition_number,
    )
    assert transform.autoregression is not None
    change = inner.root @ transform.autoregression.covariance_change @ inner.root.T
    return LinearSystem(
        LeastSquaresSolution(start.coefficients + step, start.residuals - basis @ step, factorization),
        ordinary.estimates + model_frame.design.convert_coefficients(step, factorization),
        transform.whiten_columns(basis),
        correction.residuals,
        replace(transform, autoregression=replace(transform.autoregression, covariance_change=change)),
    )
