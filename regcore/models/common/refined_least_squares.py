"""Least squares on a design's basis, refined in extended precision where rounding would affect an estimate."""

import math
from functools import partial

import numpy as np

from regcore.design import ModelFrame
from regcore.linalg.arrays import EPSILON, FloatArray
from regcore.linalg.least_squares import (
    LeastSquaresSolution,
    estimate_rounding_error,
    refine_solution,
    solve_least_squares,
)

_MAX_FULL_PRECISION_CELLS = 50_000  # Up to this size, refinement takes milliseconds, so every digit is computed.


def solve_with_refinement(model_frame: ModelFrame, matrix: FloatArray) -> tuple[LeastSquaresSolution, FloatArray]:
    """Return the solution on `matrix`, the basis of `model_frame`, and the estimates in the user's terms."""
    design = model_frame.design
    y = model_frame.y
    row_count = model_frame.row_count
    weights = model_frame.total_weights
    solution = solve_least_squares(matrix, y, weights=weights, column_errors=design.column_errors)
    factorization = solution.factorization
    coefficients = solution.coefficients
    residuals = solution.residuals
    estimates = design.convert_coefficients(coefficients, factorization)

    rounding_errors = np.abs(design.conversion_matrix) @ estimate_rounding_error(solution, y, weights=weights)
    if matrix.size <= _MAX_FULL_PRECISION_CELLS:
        tolerances = 1e-14 * np.abs(estimates)
    else:  # Refinement would take seconds, so digits far below the standard error are not computed.
        sigma = (residuals if weights is None else residuals * np.sqrt(weights)).std()
        standard_errors = design.compute_standard_errors(factorization.inverse_root, factorization) * sigma
        tolerances = np.maximum(1e-11 * np.abs(estimates), 1e-6 * standard_errors)
    if (rounding_errors > tolerances).any():
        build_precise_rows = partial(design.build_precise_basis_matrix, model_frame.values, row_count)
        refined, residuals = refine_solution(solution, build_precise_rows, y, weights=weights)
        coefficients = refined.high
        estimates = design.convert_coefficients(refined, factorization)
        estimates[np.abs(estimates) < 1e-13 * rounding_errors] = 0.0  # Rounding error on an exact zero.

    # The fit is exact if the residuals are within the rounding of y, plus that of x multiplied by its slope.
    rounding_floor = EPSILON * np.linalg.norm(y)
    rounding_floor += (design.column_errors + EPSILON) @ np.abs(coefficients) * math.sqrt(row_count)
    if row_count == factorization.rank or np.linalg.norm(residuals) <= 2 * rounding_floor:
        residuals = np.zeros(row_count)
    return LeastSquaresSolution(coefficients, residuals, factorization), estimates
