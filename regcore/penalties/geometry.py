"""The constrained form of a penalized fit of two predictors: the minimum MSE subject to a bound on the penalty term."""

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray
from regcore.linalg.quadratic_loss import QuadraticLoss
from regcore.penalties.condensed import CondensedProblem
from regcore.penalties.paths import solve_path

_ANGLES = np.linspace(0, 2 * np.pi, 65)  # The step count is a multiple of 4, so the lasso's vertices are included.
_UNIT_VECTORS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_L1_NORMS = np.abs(_UNIT_VECTORS).sum(axis=0)


def build_quadratic_loss(problem: CondensedProblem) -> QuadraticLoss:
    """Return the training MSE of `problem` as a function of its two weights."""
    if problem.root.shape != (2, 2):
        raise DataError(
            "The ellipses need two predictors that both vary and are not exact multiples of each other. "
            "Choose other predictors or other data."
        )
    return QuadraticLoss(solve_path(problem, 0, 0).weights[0], problem.gram, problem.min_mse)


def compute_constraint_boundary(bound: float, mix: float) -> FloatArray:
    """Return the closed curve α‖β‖₁ + (1 − α)‖β‖₂² = `bound`, where α is `mix`, with shape (2, points)."""
    if not bound:
        return np.zeros_like(_UNIT_VECTORS)
    # The positive root of (1 − α)·r² + α·‖v‖₁·r = bound for a unit vector v, in the form that also holds at α = 1.
    linear_coefficients = mix * _L1_NORMS
    radii = 2 * bound / (linear_coefficients + np.sqrt(linear_coefficients**2 + 4 * (1 - mix) * bound))
    return np.asarray(radii * _UNIT_VECTORS)
