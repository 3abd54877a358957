"""Exact lasso and elastic net solutions, by a search over the active set and its signs.

Given the signs s, the optimum solves (G + λ(1 − α)I)·β = Zᵀy/n − (λα/2)·s on the active columns. One
factorization serves a batch of consecutive penalties, and the optimality (KKT) conditions find the first one at
which a coefficient enters or leaves. Each such change lowers the objective, so the search terminates.

A column's correlation is Zⱼᵀ·residuals/n. Its coefficient stays 0 while |correlation| ≤ the threshold λα/2.
"""

import numpy as np
from scipy.linalg import blas, lapack

from regcore.linalg.arrays import EPSILON, FloatArray, IntArray
from regcore.penalties.condensed import MAX_GRAM_CONDITION, CondensedProblem

_KKT_TOLERANCE = 32 * EPSILON  # A correlation must exceed the threshold by more than its own rounding error.
_GRAM_RESOLUTION = 1e-9  # A threshold below this fraction of the largest possible correlation needs QR's accuracy.
_TIE_TOLERANCE = 1e-9  # Relative. Duplicate columns' violations differ only by rounding.
_BATCH_SIZE = 32  # Penalties solved with one sign vector. The signs usually change sooner.
_MAX_EIGEN_SIZE = 24  # With more active columns, an eigendecomposition per batch costs more than Cholesky per penalty.


def solve_sparse_path(problem: CondensedProblem, penalties: FloatArray, mix: float) -> FloatArray:
    """Return β for `problem`, with shape (penalties, p), for positive descending `penalties` and 0 < `mix` ≤ 1."""
    p = len(problem.scale)
    thresholds = penalties[:, None] * (mix / 2)
    ridge_penalties = penalties[:, None] * (1 - mix)
    gram_count = int((thresholds > _GRAM_RESOLUTION * problem.target_norm * problem.column_norms.max()).sum())
    # Without a ridge term or full rank, columns that entered together might be linearly dependent.
    can_enter_together = mix < 1 or problem.full_rank

    solutions = np.zeros((len(penalties), p))
    weights = np.zeros(p)
    signs = np.zeros(p)
    visited_signs: set[bytes] = set()
    solved_count = 0
    while solved_count < len(penalties):
        use_gram = solved_count < gram_count
        batch = slice(solved_count, min(solved_count + _BATCH_SIZE, gram_count if use_gram else len(penalties)))
        candidates, correlations, tolerances = _solve_with_signs(
            problem, signs, thresholds[batch], ridge_penalties[batch], use_gram=use_gram
        )
        bounds = thresholds[solved_count : solved_count + len(candidates)] + tolerances * problem.column_norms
        excess = np.abs(correlations) - bounds
        violations = np.where(signs, candidates * signs <= 0, excess > 0)

        # Accept the candidates before the first KKT violation.
        first_violation = int(violations.argmax())
        valid_count = first_violation // p if violations.flat[first_violation] else len(candidates)
        if valid_count:
            solutions[solved_count : solved_count + valid_count] = candidates[:valid_count]
            weights = candidates[valid_count - 1]
            solved_count += valid_count
            visited_signs.clear()
        if valid_count == len(candidates):
            continue

        # Update the active set for the first rejected candidate.
        leaving = (violations[valid_count] * signs).nonzero()[0]
        if len(leaving):
            weights, zeroed = _step_to_first_zero(weights, candidates[valid_count], leaving)
            signs[zeroed] = 0.0
        elif signs.tobytes() in visited_signs:
            # Only rounding can cause a cycle. The duality gap reports the remaining suboptimality.
            weights = candidates[valid_count]
            solutions[solved_count] = weights
            solved_count += 1
            visited_signs.clear()
        else:
            visited_signs.add(signs.tobytes())
            weights = candidates[valid_count]
            entering = violations[valid_count].nonzero()[0]
            if not can_enter_together:
                entering_excess = excess[valid_count, entering]
                is_largest = entering_excess >= (1 - _TIE_TOLERANCE) * entering_excess.max()
                entering = entering[is_largest][:1]
            signs[entering] = np.sign(correlations[valid_count, entering])
    return solutions


def solve_by_qr(
    problem: CondensedProblem, signs: FloatArray, thresholds: FloatArray, ridge_penalty: float
) -> tuple[FloatArray, FloatArray]:
    """Solve `problem` with fixed `signs` and `ridge_penalty`, without squaring the condition number.

    Return the active β and the residuals for each of `thresholds`, which has shape (m, 1). The residuals come
    from projection, so they stay accurate when β is huge. The damping is at least the rounding error: with
    dependent columns, β then lies far along a null direction that lowers the penalty, and `_step_to_first_zero`
    stops where a coefficient vanishes.
    """
    active = signs.nonzero()[0]
    rank = len(problem.root)
    damping = np.diag(np.maximum(ridge_penalty**0.5, EPSILON * problem.column_norms[active]))
    q, r = np.linalg.qr(np.concatenate([problem.root[:, active], damping]))
    projection = problem.target @ q[:rank]
    residuals = np.append(problem.target, np.zeros(len(active))) - q @ projection
    residuals -= q @ (residuals @ q)  # Reorthogonalization restores what the first projection loses to rounding.
    whitened_signs = blas.dtrsv(r, signs[active], trans=1)  # Unlike dtrtrs, dtrsv starts no threads for a small solve.
    first_solution = blas.dtrsv(r, projection - thresholds[0] * whitened_signs)
    slope = blas.dtrsv(r, whitened_signs)
    return (
        first_solution + (thresholds[0] - thresholds) * slope,
        residuals[:rank] + thresholds * (q[:rank] @ whitened_signs),
    )


def _solve_with_signs(
    problem: CondensedProblem, signs: FloatArray, thresholds: FloatArray, ridge_penalties: FloatArray, *, use_gram: bool
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Solve with fixed `signs` for as many of the leading penalties as one factorization serves.

    Return β, the columns' correlations, and the rounding error in the correlation of a column with unit norm.
    """
    active = signs.nonzero()[0]
    active_weights = None
    residuals = None
    if use_gram or not len(active):
        active_weights = _solve_by_gram(problem, signs, active, thresholds, ridge_penalties)
    if active_weights is None:
        ridge_penalty = float(ridge_penalties[0, 0])
        qr_thresholds = thresholds[:1] if ridge_penalty else thresholds  # A ridge term changes the matrix with λ.
        active_weights, residuals = solve_by_qr(problem, signs, qr_thresholds, ridge_penalty)
    weights = np.zeros((len(active_weights), len(signs)))
    weights[:, active] = active_weights
    if residuals is None:
        magnitudes = np.abs(weights).dot(problem.column_norms)[:, None] + problem.target_norm
        return weights, problem.moments - weights.dot(problem.gram), _KKT_TOLERANCE * magnitudes
    return weights, residuals @ problem.root, _KKT_TOLERANCE * np.hypot.reduce(residuals, axis=1, keepdims=True)


def _solve_by_gram(
    problem: CondensedProblem, signs: FloatArray, active: IntArray, thresholds: FloatArray, ridge_penalties: FloatArray
) -> FloatArray | None:
    """Return the `active` β for the leading penalties, or None if the Gram matrix is too ill-conditioned."""
    if not len(active):
        return np.empty((len(ridge_penalties), 0))
    gram = problem.gram.take(active, 0).take(active, 1)
    active_signs = signs[active]
    ridge_penalty = float(ridge_penalties[0, 0])
    right_sides = problem.moments[active] - thresholds * active_signs

    if ridge_penalty and len(active) <= _MAX_EIGEN_SIZE:
        eigenvalues, eigenvectors, _ = lapack.dsyev(gram)
        count = np.count_nonzero(ridge_penalties > eigenvalues[-1] / MAX_GRAM_CONDITION - eigenvalues[0])
        if not count:
            return None
        rotated = right_sides[:count].dot(eigenvectors) / (eigenvalues + ridge_penalties[:count])
        return np.asarray(rotated.dot(eigenvectors.T))

    gram.flat[:: len(active) + 1] += ridge_penalty
    cholesky, solved, failed = lapack.dposv(gram, np.array([right_sides[0], active_signs]).T)
    if failed or lapack.dpocon(cholesky, lapack.dlange("1", gram))[0] * MAX_GRAM_CONDITION < 1:
        return None
    if ridge_penalty:
        return np.asarray(solved.T[:1])
    # Without a ridge term, the solution is linear in the threshold.
    return np.asarray(solved[:, 0] + (thresholds[0] - thresholds) * solved[:, 1])


def _step_to_first_zero(weights: FloatArray, candidate: FloatArray, crossing: IntArray) -> tuple[FloatArray, IntArray]:
    """Move `weights` toward `candidate` until a `crossing` entry is 0. Return them and the zeroed indices."""
    distances = np.abs(weights[crossing])
    steps = distances / np.where(distances, distances + np.abs(candidate[crossing]), 1.0)
    step = steps.min()
    zeroed = crossing[steps == step]
    weights = weights + step * (candidate - weights)
    weights[zeroed] = 0.0
    return weights, zeroed
