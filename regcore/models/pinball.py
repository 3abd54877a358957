"""Exact quantile regression on arrays: minimize Σ rᵢ·(τ − [rᵢ < 0]), with r = y − B·γ.

A fit is optimal when there are dual variables aᵢ with Bᵀa = 0, where aᵢ is τ above the fit, τ − 1 below it, and
in between on it. Each of the three methods here verifies this condition on every row.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
lazy from scipy.optimize import linprog

from regcore.errors import DataError
from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.solvers.quantile_interior import iterate_candidates
from regcore.reweighting import IRLSStep, reweight

_DUAL_TOLERANCE = 1e-9  # The dual variables lie between −1 and 1.
_ZERO_RESIDUAL = 1e-13  # Relative to the operands of a residual. A smaller one is rounding error.
_PERTURBATION = 1e-9  # Relative to the mean absolute residual.
_MAX_SIMPLEX_CELLS = 30_000  # Up to this size, the whole simplex method costs less than setting up one linear program.
_MAX_PROGRAM_COUNT = 30
_MAX_PROGRAM_GROWTH = 4  # A program that outgrows its planned size by this factor has many rows on the fit.
_SIGN_TOLERANCE = 1e-6  # On the dual variable of a row off the fit.
_MIN_INTERIOR_POINT_VARIABLES = 2000


@dataclass(frozen=True)
class QuantileSolution:
    """The coefficients (p,), the fitted values (n,), and whether no other fit has the same loss."""

    coefficients: FloatArray
    linear_predictor: FloatArray
    unique: bool


def pinball_loss(residuals: FloatArray, quantile: float = 0.5) -> FloatArray:
    """Return the loss of each of `residuals` for τ = `quantile`."""
    return np.asarray(residuals * (quantile - (residuals < 0)))


def fit_quantile(
    matrix: FloatArray, y: FloatArray, quantile: float = 0.5, *, start: FloatArray | None = None
) -> QuantileSolution:
    """Fit `y` (n,) on `matrix` (n, p) for τ = `quantile`. `start` gives initial coefficients, such as a similar fit's."""
    factorization = factorize_gram(matrix)
    # Orthogonal columns with entries near 1 make the tolerances independent of the units.
    column_norm = math.sqrt(len(y))
    conversion = factorization.inverse_root * column_norm
    basis = (conversion.T @ matrix.T).T
    initial = basis.T @ y / len(y) if start is None else factorization.root @ start / column_norm
    solution = _solve_by_simplex(basis, y, quantile, initial) if basis.size <= _MAX_SIMPLEX_CELLS else None
    solution = (
        solution
        or _solve_by_dual_program(basis, y, quantile, initial, _MAX_PROGRAM_GROWTH)
        or _solve_by_interior_point(basis, y, quantile, initial)
        or _solve_by_dual_program(basis, y, quantile, initial, math.inf)
    )
    if solution is None:
        raise DataError("No exact quantile fit was found. Check the table for extreme values, or use fewer terms.")
    basis_coefficients, is_unique = solution
    coefficients = conversion @ basis_coefficients
    contributions = np.abs(coefficients) * np.linalg.norm(factorization.root, axis=0)
    coefficients[contributions < 1e-15 * contributions.max()] = 0.0  # Tied data often have a slope of exactly 0.
    return QuantileSolution(coefficients, matrix @ coefficients, is_unique)


def _solve_by_simplex(
    basis: FloatArray, y: FloatArray, quantile: float, initial: FloatArray
) -> tuple[FloatArray, bool] | None:
    """Descend over the fits that interpolate p rows, exchanging one row at a time. Return None on a stall."""
    n, p = basis.shape
    distances = np.abs(y - basis @ initial)
    mean_distance = float(distances.mean()) or 1.0
    # The scaling favors rows near the initial fit.
    active_rows = _select_independent_rows(basis / (distances / mean_distance + 1e-3)[:, None])
    # With tied rows an exchange can gain nothing and cycle. Perturbing the target removes the ties.
    perturbed = y + _PERTURBATION * mean_distance * np.sin(np.arange(n) ** 2)
    for _ in range(10 * p + 10):
        active_matrix = basis[active_rows]
        if not abs(np.linalg.det(active_matrix)) > 1e-7:
            return None
        inverse = np.linalg.inv(active_matrix)
        residuals = perturbed - basis @ (inverse @ perturbed[active_rows])
        duals = quantile - (residuals < 0)
        duals[active_rows] = 0.0
        residuals[active_rows] = 0.0
        # The active rows' dual variables, relative to the middle of their feasible range.
        centered_duals = 0.5 - quantile - duals @ basis @ inverse
        leaving = np.abs(centered_duals).argmax()
        violation = abs(centered_duals[leaving]) - 0.5
        if violation <= _DUAL_TOLERANCE:
            coefficients = inverse @ y[active_rows]
            if (duals * _compute_residuals(basis, y, coefficients) < 0).any():  # The perturbation changed a sign.
                return None
            return coefficients, bool(violation < -_DUAL_TOLERANCE) or _is_unique(basis, y, quantile, coefficients)
        # Line search: each residual that changes sign reduces the rate of descent. The row that ends it enters.
        rates = basis @ inverse[:, leaving] * -np.sign(centered_duals[leaving])
        crossings = np.flatnonzero(duals * rates > 0)
        crossings = crossings[(residuals[crossings] / rates[crossings]).argsort()]
        active_rows[leaving] = crossings[np.abs(rates[crossings]).cumsum().searchsorted(violation - _DUAL_TOLERANCE)]
    return None


def _select_independent_rows(rows: FloatArray) -> IntArray:
    """Select p rows by pivoted Gram-Schmidt: each has the largest component outside the span of the earlier ones."""
    selected = []
    for _ in range(rows.shape[1]):
        squared_norms = np.einsum("ij,ij->i", rows, rows)
        pivot = squared_norms.argmax()
        selected.append(pivot)
        rows = rows - np.outer(rows @ rows[pivot] / squared_norms[pivot], rows[pivot])
    return np.array(selected)


def _solve_by_dual_program(
    basis: FloatArray, y: FloatArray, quantile: float, coefficients: FloatArray, max_growth: float
) -> tuple[FloatArray, bool] | None:
    """Solve the dual program on the rows near an approximate fit, with the signs of the other residuals fixed.

    Return None if it needs over `max_growth` times the planned number of rows, because its time is then quadratic.
    """
    n, p = basis.shape
    free_count = min(n, 100 + 10 * p + math.isqrt(n * p) // 2)
    max_free_count = max_growth * free_count
    coefficients = _fit_smoothed_loss(basis, y, quantile, coefficients, free_count)
    residuals = _compute_residuals(basis, y, coefficients)
    # The approximate fit is least accurate at rows of high leverage.
    row_norms = np.sqrt(np.einsum("ij,ij->i", basis, basis))
    distances = np.abs(residuals) / np.maximum(row_norms, 1e-300)
    is_free = _mark_smallest(distances, free_count)
    for _ in range(_MAX_PROGRAM_COUNT):
        if is_free.sum() > max_free_count:
            return None
        duals = np.where(is_free, 0.0, quantile - (residuals < 0))
        magnitudes = np.abs(residuals[is_free])
        scale = float(np.median(magnitudes[magnitudes > 0])) if magnitudes.any() else 1.0
        costs = np.clip(-residuals[is_free] / scale, -1e9, 1e9)  # HiGHS treats a huge cost as infinite.
        result = _solve_linear_program(costs, basis[is_free].T, -duals @ basis, (quantile - 1, quantile))
        if not result.success:
            free_count = min(n, 3 * free_count)
            is_free |= _mark_smallest(distances, free_count)
            continue
        duals[is_free] = result.x
        coefficients = _apply_update(coefficients, -scale * result.eqlin.marginals)
        residuals = _compute_residuals(basis, y, coefficients)
        is_violated = _mark_violations(residuals, duals, quantile)
        if not is_violated.any():
            if (residuals == 0).sum() > max_free_count:  # `_is_unique` would solve a program on all of these rows.
                return None
            return coefficients, _is_unique(basis, y, quantile, coefficients)
        is_free |= is_violated
    return None


def _solve_by_interior_point(
    basis: FloatArray, y: FloatArray, quantile: float, initial: FloatArray
) -> tuple[FloatArray, bool] | None:
    """Move each candidate exactly onto its active rows, and return the first that is optimal. None if none is."""
    for candidate in iterate_candidates(basis, y, quantile, initial):
        active_matrix = basis[candidate.is_active]
        active_residuals = y[candidate.is_active] - active_matrix @ candidate.coefficients
        update, _, rank, _ = np.linalg.lstsq(active_matrix, active_residuals, rcond=1e-11)
        coefficients = _apply_update(candidate.coefficients, update)
        residuals = _compute_residuals(basis, y, coefficients)
        is_feasible = np.abs(candidate.duals @ basis).max() <= _SIGN_TOLERANCE
        if is_feasible and not _mark_violations(residuals, candidate.duals, quantile).any():
            return coefficients, bool(rank == basis.shape[1])
    return None


def _apply_update(coefficients: FloatArray, update: FloatArray) -> FloatArray:
    updated = coefficients + update
    if np.abs(updated).max() <= _ZERO_RESIDUAL * np.abs(update).max():  # Rounding error on a fit of 0.
        return np.zeros_like(updated)
    return updated


def _mark_violations(residuals: FloatArray, duals: FloatArray, quantile: float) -> BoolArray:
    """Mark the rows off the fit whose dual variable is not the one that the sign of their residual requires."""
    return np.asarray((residuals != 0) & (np.abs(quantile - (residuals < 0) - duals) > _SIGN_TOLERANCE))


def _fit_smoothed_loss(
    basis: FloatArray, y: FloatArray, quantile: float, coefficients: FloatArray, free_count: int
) -> FloatArray:
    """Minimize a smoothed loss with a shrinking bandwidth, until about `free_count` residuals lie within it."""

    def compute_step(bandwidth: float, linear_predictor: FloatArray) -> IRLSStep:
        ratios = (y - linear_predictor) / bandwidth
        damping = 1 / np.sqrt(1 + ratios * ratios)
        weights = damping * damping * damping / (2 * bandwidth)
        return IRLSStep(weights, quantile - 0.5 + ratios * damping / 2, tolerance=bandwidth)

    rank = len(y) // 2
    while rank > free_count // 4:
        bandwidth = float(np.partition(np.abs(_compute_residuals(basis, y, coefficients)), rank)[rank])
        if bandwidth:
            step_function = partial(compute_step, bandwidth)
            result = reweight(basis, coefficients, step_function, max_iter=10, max_safe_change=bandwidth / 2)
            coefficients = result.coefficients
        rank //= 6
    return coefficients


def _is_unique(basis: FloatArray, y: FloatArray, quantile: float, coefficients: FloatArray) -> bool:
    """Return whether the rows on the fit have full rank and dual variables strictly inside their range."""
    residuals = _compute_residuals(basis, y, coefficients)
    active_matrix = basis[residuals == 0]
    required_sum = np.where(residuals == 0, 0.5 - quantile, (residuals < 0) - quantile) @ basis
    centered_duals, _, rank, _ = np.linalg.lstsq(active_matrix.T, required_sum, rcond=1e-11)
    if rank < basis.shape[1]:
        return False
    is_interior = bool(np.abs(centered_duals).max() < 0.5 - _DUAL_TOLERANCE)
    if is_interior or len(active_matrix) == rank:
        return is_interior
    # With ties the dual variables are not unique. Find the largest feasible multiple of the required sum.
    distinct_rows, counts = np.unique(active_matrix, axis=0, return_counts=True)
    limits = np.append(counts / 2, 2.0)
    result = _solve_linear_program(
        np.append(np.zeros(len(distinct_rows)), -1.0),
        np.column_stack([distinct_rows.T, -required_sum]),
        np.zeros(len(required_sum)),
        np.column_stack([-limits, limits]),
    )
    return bool(result.success and result.x[-1] > 1 + 100 * _DUAL_TOLERANCE)


def _compute_residuals(basis: FloatArray, y: FloatArray, coefficients: FloatArray) -> FloatArray:
    """Return the residuals, with rounding error replaced by exact zeros."""
    residuals = y - basis @ coefficients
    residuals[np.abs(residuals) <= _ZERO_RESIDUAL * (np.abs(y) + np.abs(coefficients).sum())] = 0.0
    return residuals


def _mark_smallest(values: FloatArray, count: int) -> BoolArray:
    return np.asarray(values <= np.partition(values, count - 1)[count - 1])


def _solve_linear_program(costs: FloatArray, constraints: FloatArray, totals: FloatArray, bounds: Any) -> Any:
    method = "highs-ds" if len(costs) < _MIN_INTERIOR_POINT_VARIABLES else "highs-ipm"
    return linprog(costs, A_eq=constraints, b_eq=totals, bounds=bounds, method=method, options={"presolve": False})
