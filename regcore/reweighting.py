"""Iteratively reweighted least squares (IRLS), shared by Huber regression and the generalized linear models.

Each iteration evaluates weights W and score contributions g = −∂loss/∂η at the linear predictor η = B·γ,
and adds (BᵀWB)⁻¹Bᵀg to γ.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import EPSILON, FloatArray
from regcore.linalg.least_squares import factorize_gram
from regcore.notes import Note

# Without this cap on the condition number, a diverging iteration could pass as rounding noise.
_MAX_CONDITION_NUMBER = 1e8


@dataclass(frozen=True)
class IRLSStep:
    """Each row's weight and score contribution at one η.

    tolerance: the iteration has converged when no element of η changes by more than this.
    refactorization_threshold: the factorization of BᵀWB is reused until η has changed by more than this in total.
    """

    weights: FloatArray
    score_contribution: FloatArray
    tolerance: float
    refactorization_threshold: float = 0.0


@dataclass(frozen=True)
class IRLSResult:
    """The coefficients (p,) and the linear predictor (n,) at the last iteration."""

    coefficients: FloatArray
    linear_predictor: FloatArray
    iterations: int
    converged: bool


def reweight(
    matrix: FloatArray,
    start: FloatArray,
    compute_step: Callable[[FloatArray], IRLSStep],
    *,
    max_iter: int,
    max_safe_change: float = np.inf,
) -> IRLSResult:
    """Run at most `max_iter` iterations on `matrix` (n, p) from the coefficients `start`. `compute_step` takes η.

    An update that changes no η by more than `max_safe_change` must be known to lower the loss. A larger one is halved
    until it no longer passes the minimum along its direction, which lowers a convex loss without evaluating it.
    """
    coefficients = start
    linear_predictor = matrix @ start
    rank = 0
    change_since_factorization = np.inf
    with np.errstate(over="ignore", invalid="ignore"):  # A trial update may overflow. It is then halved.
        step = compute_step(linear_predictor)
        for iteration in range(1, max_iter + 1):
            if change_since_factorization > step.refactorization_threshold:
                factorization = factorize_gram(matrix, weights=step.weights)
                change_since_factorization = 0.0
            update = factorization.apply_inverse(matrix.T @ step.score_contribution)
            trial = matrix @ (coefficients + update)
            change = np.abs(trial - linear_predictor).max()
            # Vanishing weights reduce the rank and also make the update small, which is not convergence.
            if not np.isfinite(change) or factorization.rank < rank:
                break
            rank = factorization.rank
            condition_number = min(factorization.condition_number, _MAX_CONDITION_NUMBER)
            rounding_noise = 8 * EPSILON * condition_number * np.abs(linear_predictor).max()
            if change <= step.tolerance + rounding_noise:
                return IRLSResult(coefficients + update, trial, iteration, converged=True)
            step = compute_step(trial)
            while change > max_safe_change and not step.score_contribution @ (trial - linear_predictor) >= 0:
                update = update / 2
                change = change / 2
                trial = matrix @ (coefficients + update)
                step = compute_step(trial)
            coefficients = coefficients + update
            linear_predictor = trial
            change_since_factorization += change
    return IRLSResult(coefficients, linear_predictor, iteration, converged=False)


def build_convergence_notes(result: IRLSResult) -> list[Note]:
    """Return a `not_converged` note if `result` did not converge, and otherwise no notes."""
    if result.converged:
        return []
    message = (
        f"The fit had not settled after {result.iterations} steps, so its estimates are approximate and it has no "
        "standard errors. Try fewer terms, and check for extreme values."
    )
    return [Note("not_converged", message)]
