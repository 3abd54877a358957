"""The duality gap. Any estimate of the optimal residuals is a dual point, which bounds the objective from below."""

import numpy as np

from regcore.linalg.arrays import EPSILON, FloatArray
from regcore.penalties.active_set import solve_by_qr
from regcore.penalties.condensed import CondensedProblem
from regcore.penalties.conventions import compute_penalty_term

_REFINEMENT_THRESHOLD = 1e-12  # Relative to the explained mean square. A smaller gap is not worth a QR factorization.


def compute_duality_gap(
    problem: CondensedProblem, weights: FloatArray, penalties: FloatArray, mix: float
) -> FloatArray:
    """Bound how far each row of `weights` is above the minimum of `problem`, at its entry of `penalties` and `mix`."""
    dual_points = problem.target - weights @ problem.root.T
    gaps = _evaluate_gap(problem, weights, penalties, mix, dual_points)
    loose_indices = np.flatnonzero((gaps > _REFINEMENT_THRESHOLD * problem.target_norm**2) & weights.any(axis=1))
    if not len(loose_indices):
        return gaps
    # Huge weights cancel in their own residuals, which loosens the bound. Projection gives a better dual point.
    for index in loose_indices:
        threshold = penalties[[index], None] * mix / 2
        _, residuals = solve_by_qr(problem, np.sign(weights[index]), threshold, penalties[index] * (1 - mix))
        dual_points[index] = residuals[0]
    return np.fmin(gaps, _evaluate_gap(problem, weights, penalties, mix, dual_points))


def _evaluate_gap(
    problem: CondensedProblem, weights: FloatArray, penalties: FloatArray, mix: float, dual_points: FloatArray
) -> FloatArray:
    """Return the smaller of two gaps: for `dual_points` scaled until feasible for the lasso, and for them unscaled."""
    residuals = problem.target - weights @ problem.root.T
    thresholds = penalties * mix / 2
    with np.errstate(all="ignore"):  # A bound that does not apply is infinite or NaN, and fmin ignores it.
        correlations = dual_points @ problem.root
        # Discount each correlation's rounding error, which for a column in large units can exceed the threshold.
        rounding_errors = 4 * EPSILON * np.linalg.norm(dual_points, axis=1, keepdims=True) * problem.column_norms
        correlations -= correlations.clip(-rounding_errors, rounding_errors)
        magnitudes = np.abs(correlations)
        penalty_terms = penalties * compute_penalty_term(weights, mix)
        linear_terms = 2 * (correlations * weights).sum(axis=1)

        scales = np.fmin(thresholds / magnitudes.max(axis=1, initial=0.0), 1.0)
        scaled_distances = ((residuals - scales[:, None] * dual_points) ** 2).sum(axis=1)
        scaled_gaps = scaled_distances + penalty_terms - scales * linear_terms

        conjugate_terms = ((magnitudes - thresholds[:, None]).clip(0) ** 2).sum(axis=1) / (penalties * (1 - mix))
        unscaled_gaps = ((residuals - dual_points) ** 2).sum(axis=1) + penalty_terms - linear_terms + conjugate_terms
    return np.asarray(np.fmin(scaled_gaps, unscaled_gaps).clip(0))
