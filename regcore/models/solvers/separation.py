"""Separation: rows whose likelihood keeps increasing as a generalized linear model's coefficients diverge.

Each row has a sign: +1 if its likelihood increases as η → ∞, −1 if as η → −∞, and 0 if it needs a finite η.
A direction d separates when every margin signᵢ·Bᵢ·d is at least 0, Bᵢ·d = 0 where the sign is 0, and some margin is
positive.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import linprog, nnls

from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.linalg.least_squares import Factorization, factorize_gram

_MIN_MARGIN = 1e-8  # On rows of unit length. It is a hundred times the linear program's tolerance.
_CONSTRAINT_BATCH_SIZE = 300  # Constraints are added in batches, because few rows of a large table are ever active.
_MAX_GENERATOR_COUNT = 2000
_MAX_PROJECTION_COUNT = 1000
# Outside both limits, nearly every new row lies in a subcone of its own, and needs a projection of several milliseconds.
_MAX_PROVABLE_DIMENSION = 3
_MAX_PROVABLE_GENERATOR_COUNT = 100


@dataclass(frozen=True)
class SeparationCone:
    """The limit of η along `null_space` (p, k), the directions that the overlapping rows do not determine.

    `generators` (m, k) are the distinct separated rows in those coordinates, multiplied by their signs, in ascending
    order of their margin along `direction` (k,), which is one separating direction. All separating directions agree
    on a new row only if it lies in the generators' cone.
    """

    null_space: FloatArray
    generators: FloatArray
    direction: FloatArray

    def compute_linear_predictor(self, matrix: FloatArray) -> FloatArray:
        """Return ±∞ for each row of `matrix` with a proven limit along every separating direction, and otherwise NaN."""
        points = _normalize_rows(matrix @ self.null_space)
        signs = np.where(points @ self.direction > 0, 1.0, -1.0)
        points = points * signs[:, None]
        is_inside = self._mark_generators(points)
        generator_count, dimension = self.generators.shape
        if dimension <= _MAX_PROVABLE_DIMENSION or generator_count <= max(_MAX_PROVABLE_GENERATOR_COUNT, dimension):
            is_inside[~is_inside] = self._mark_inside(points[~is_inside])
        return np.where(is_inside, signs * np.inf, np.nan)

    def _mark_generators(self, points: FloatArray) -> BoolArray:
        """Return a mask of the unit vectors `points` that equal a generator, as those of the training rows do."""
        margins = self.generators @ self.direction
        nearest = np.searchsorted((margins[:-1] + margins[1:]) / 2, points @ self.direction)
        return np.asarray(np.abs(self.generators[nearest] - points).max(axis=1) <= _MIN_MARGIN)

    def _mark_inside(self, points: FloatArray) -> BoolArray:
        """Return a mask of the unit vectors `points` that a bounded number of projections proves to be in the cone."""
        # The rows nearest the boundary span nearly all of the cone, and nothing outside it.
        generators = self.generators[:_MAX_GENERATOR_COUNT]
        is_inside = np.zeros(len(points), bool)
        pending = np.arange(len(points))
        # One projection resolves every point in the same simplicial subcone, or beyond the same face.
        for _ in range(min(_MAX_PROJECTION_COUNT, 20 + 10**8 // max(points.size, 1))):
            if not len(pending):
                break
            candidates = points[pending]
            weights, distance = nnls(generators.T, candidates[0], maxiter=100 * max(generators.shape))
            if distance > _MIN_MARGIN:
                is_resolved = candidates @ (candidates[0] - weights @ generators) > _MIN_MARGIN * distance
            else:
                subcone = generators[weights > 0]
                coordinates = np.maximum(candidates @ np.linalg.pinv(subcone), 0)
                is_resolved = np.abs(coordinates @ subcone - candidates).max(axis=1) <= _MIN_MARGIN
                is_inside[pending[is_resolved]] = True
            is_resolved[0] = True
            pending = pending[~is_resolved]
        return is_inside


def find_separated_rows(matrix: FloatArray, signs: FloatArray, candidate: FloatArray) -> tuple[BoolArray, FloatArray]:
    """Return a mask of all separable rows of `matrix`, given their `signs`, and a direction that separates them.

    The direction `candidate` is tried first, which avoids a linear program under complete separation.
    """
    if ((matrix @ candidate) * signs > _MIN_MARGIN * (np.abs(matrix) @ np.abs(candidate))).all():
        return np.ones(len(matrix), bool), candidate
    separated = np.zeros(len(matrix), bool)
    direction = np.zeros(matrix.shape[1])
    factorization = factorize_gram(matrix)
    while factorization.rank:
        remaining = np.flatnonzero(~separated)
        has_margin, update = _maximize_margins(matrix[remaining] @ factorization.inverse_root, signs[remaining])
        overlap_factorization = factorize_gram(matrix[remaining[~has_margin]])
        # True separation reduces the rank of the other rows. Otherwise the margins are the program's tolerance.
        if overlap_factorization.rank >= factorization.rank:
            break
        update = factorization.inverse_root @ update
        if separated.any():  # Shrink the update, so that the rows already separated keep positive margins.
            earlier_rows = matrix[separated]
            update = update / (1 + 2 * np.abs((earlier_rows @ update) / (earlier_rows @ direction)).max())
        separated[remaining[has_margin]] = True
        direction = direction + update
        factorization = overlap_factorization
    return separated, direction


def build_separation_cone(signed_rows: FloatArray, direction: FloatArray, support: Factorization) -> SeparationCone:
    """Return the cone of `signed_rows`, the rows that `direction` separates. `support` factorizes the other rows."""
    null_space = support.compute_null_space()
    factorization = factorize_gram(signed_rows @ null_space)
    null_space = null_space @ factorization.inverse_root
    direction = factorization.root @ direction[~support.kept]
    generators = _normalize_rows(signed_rows @ null_space)
    _, distinct = np.unique(generators.round(10) + 0.0, axis=0, return_index=True)
    generators = generators[distinct]
    return SeparationCone(null_space, generators[np.argsort(generators @ direction)], direction)


def _maximize_margins(rows: FloatArray, signs: FloatArray) -> tuple[BoolArray, FloatArray]:
    """Maximize the sum of the margins, none of them negative. Return a mask of the positive ones, and the direction."""
    rows = _normalize_rows(rows)
    # A row with sign 0 is an equality, written as two opposite inequalities.
    constraints = np.vstack([rows * np.where(signs, signs, 1.0)[:, None], -rows[signs == 0]])
    costs = -constraints.mean(axis=0)
    is_active = np.zeros(len(constraints), bool)
    is_active[:: 1 + len(constraints) // _CONSTRAINT_BATCH_SIZE] = True
    options = {"primal_feasibility_tolerance": _MIN_MARGIN / 100, "dual_feasibility_tolerance": _MIN_MARGIN / 100}
    while True:
        result = linprog(costs, -constraints[is_active], np.zeros(is_active.sum()), bounds=(-1, 1), options=options)
        direction = result.x if result.success else np.zeros(len(costs))
        margins = constraints @ direction
        violated = np.flatnonzero((margins < -_MIN_MARGIN / 10) & ~is_active)
        if not len(violated):
            return (margins[: len(rows)] > _MIN_MARGIN) & (signs != 0), direction
        is_active[violated[margins[violated].argsort()[:_CONSTRAINT_BATCH_SIZE]]] = True


def _normalize_rows(rows: FloatArray) -> FloatArray:
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(norms > 0, norms, 1.0))
