"""Regularization paths: solutions over a grid of penalties, with their optimality gaps and uniqueness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.penalties.active_set import solve_sparse_path
from regcore.penalties.condensed import CondensedProblem
from regcore.penalties.conventions import compute_penalty_term, validate_mix, validate_penalties
from regcore.penalties.optimality import compute_duality_gap

_MIN_SPARSE_MIX = 1e-3  # Below this mix, coefficients are negligible long before they are exactly 0.
_RIDGE_SHRINKAGE = 1e3  # Ridge's useful range: from shrinking by a thousandth to shrinking a thousandfold.
_GAP_TOLERANCE = 1e-8  # Relative to the objective at β = 0.
_THRESHOLD_TOLERANCE = 1e-7  # Relative. Correlations from a Gram matrix have about 10 significant digits.
_RANK_TOLERANCE = 1e-13  # For singular values of unit-norm columns: a few hundred rounding errors.
_LEVERAGE_TOLERANCE = 1e-10  # An independent column's squared projection on the row space is 1, up to rounding.
_VISIBLE_FRACTION = 0.01  # Of the largest effect: a few pixels in a plot of the path.


@dataclass(frozen=True, eq=False)
class Path:
    """One solution per penalty. `weights`, with shape (penalties, p), is the penalized β: standardized by default."""

    data: CondensedProblem
    penalties: FloatArray
    mix: float
    weights: FloatArray

    @cached_property
    def coefficients(self) -> FloatArray:
        """The slopes in the predictors' original units, with shape (penalties, p)."""
        return self.weights / self.data.scale

    @property
    def intercepts(self) -> FloatArray:
        means = self.data.origin + self.data.shift
        return np.asarray(means[-1] - self.coefficients @ means[:-1])

    @property
    def nonzero(self) -> IntArray:
        """The number of nonzero weights."""
        return np.asarray(np.count_nonzero(self.weights, axis=1))

    @cached_property
    def mse(self) -> FloatArray:
        """RSS/n on the training rows."""
        return self.data.compute_mse(self.weights)

    @property
    def objective(self) -> FloatArray:
        return self.mse + self.penalties * compute_penalty_term(self.weights, self.mix)

    @cached_property
    def gap(self) -> FloatArray:
        """The duality gap: an upper bound on `objective` minus its minimum."""
        return compute_duality_gap(self.data, self.weights, self.penalties, self.mix)

    @cached_property
    def converged(self) -> BoolArray:
        """Whether `gap` is negligible relative to the objective at β = 0."""
        return self.gap <= _GAP_TOLERANCE * self.data.compute_mse(np.zeros(len(self.data.scale)))

    @cached_property
    def unique(self) -> BoolArray:
        """Whether the minimizer is unique. Fitted values on the training rows always are."""
        indices = range(len(self.penalties))
        return np.array([not self.find_interchangeable_columns(index).any() for index in indices], bool)

    def find_interchangeable_columns(self, index: int) -> BoolArray:
        """Return a mask of the columns that can exchange weight at penalty `index` without changing the objective."""
        problem = self.data
        penalty = self.penalties[index]
        weights = self.weights[index]
        is_interchangeable = np.zeros(len(weights), bool)
        if problem.full_rank or (penalty and (self.mix < 1 or not weights.any())):
            return is_interchangeable
        is_candidate = problem.varying
        if penalty:  # Only a column whose correlation reaches the threshold can be nonzero in any solution.
            correlations = np.abs(problem.moments - weights @ problem.gram)
            is_at_threshold = correlations >= penalty / 2 * (1 - _THRESHOLD_TOLERANCE)
            is_candidate = is_candidate & ((weights != 0) | is_at_threshold)
        unit_columns = problem.root[:, is_candidate] / problem.column_norms[is_candidate]
        _, singular_values, vt = np.linalg.svd(unit_columns, full_matrices=False)
        # A column is part of a linear dependence when its unit vector is not entirely in the row space.
        leverages = (vt[singular_values > _RANK_TOLERANCE] ** 2).sum(axis=0)
        is_interchangeable[is_candidate] = leverages < 1 - _LEVERAGE_TOLERANCE
        return is_interchangeable

    def predict(self, x: FloatArray) -> FloatArray:
        """Return predictions with shape (rows, penalties) for `x`, which has shape (rows, p)."""
        origin = self.data.origin
        shift = self.data.shift
        slopes = self.coefficients.T
        return np.asarray((x - origin[:-1]) @ slopes + (shift[-1] - shift[:-1] @ slopes) + origin[-1])

    def select_penalty(self, index: int) -> Path:
        """Return the path that holds only the solution at `index`."""
        return Path(self.data, self.penalties[[index]], self.mix, self.weights[[index]])


def solve_path(data: CondensedProblem, penalties: ArrayLike, mix: float) -> Path:
    """Solve `data` with `mix` at one or several `penalties`, in any order. At 0 this is minimum-norm least squares."""
    validate_mix(mix)
    grid = validate_penalties(penalties)
    weights = np.zeros((len(grid), len(data.scale)))
    if len(data.root):
        is_sparse = grid * mix > 0
        if not is_sparse.all():
            singular_values, vt, projections = data.spectrum
            with np.errstate(over="ignore"):  # An infinite denominator gives the correct weight, 0.
                denominators = singular_values + grid[~is_sparse, None] / singular_values
                weights[~is_sparse] = projections / denominators @ vt
        if is_sparse.any():
            descending = np.argsort(-grid)[: is_sparse.sum()]
            weights[descending] = solve_sparse_path(data, grid[descending], mix)
    return Path(data, grid, float(mix), weights)


def largest_penalty(data: CondensedProblem, mix: float) -> float:
    """Return the smallest λ that zeroes every weight of `data`. For `mix` near 0, one that shrinks all 1000-fold."""
    validate_mix(mix)
    if mix < _MIN_SPARSE_MIX:
        return _RIDGE_SHRINKAGE * float(data.spectrum[0].max(initial=0.0)) ** 2
    return 2 * float(np.abs(data.moments).max(initial=0.0)) / mix


def penalty_grid(data: CondensedProblem, mix: float, count: int = 100) -> FloatArray:
    """Return `count` log-spaced penalties for `data` and `mix`, from `largest_penalty` down to nearly least squares."""
    largest = largest_penalty(data, mix)
    if not largest or not data.moments.any():  # Every solution is 0, so the range is arbitrary.
        return np.geomspace(1.0, 1e-4, count)
    norms = data.column_norms[data.varying]
    smallest = largest / _RIDGE_SHRINKAGE
    if mix >= _MIN_SPARSE_MIX:
        signal = float((np.abs(data.moments[data.varying]) / norms).max())
        # Low noise needs small penalties: go to a tenth of a coefficient's standard error, if that is defined.
        has_residual_df = len(data.root) < data.n - 1
        resolution = (data.min_mse / data.n) ** 0.5 / 10 if has_residual_df else signal
        smallest = min(smallest, 2 * norms.min() * np.clip(resolution, 1e-8 * signal, 1e-4 * signal) / mix)
    if mix < 1:
        min_singular_value = max(data.spectrum[0].min(), 1e-5 * norms.min())
        smallest = min(smallest, min_singular_value**2 / _RIDGE_SHRINKAGE / (1 - mix))
    return np.geomspace(largest, max(smallest, np.finfo(np.float64).tiny), count)


def changing_range(data: CondensedProblem, mix: float) -> tuple[float, float]:
    """Return the penalties between which the solution for `data` and `mix` changes by over 1% of the largest effect."""
    grid = penalty_grid(data, mix, 40)
    effects = solve_path(data, grid, mix).weights * data.column_norms
    tolerance = _VISIBLE_FRACTION * np.abs(effects).max(initial=0.0)
    if not tolerance:
        return float(grid[-1]), float(grid[0])
    first_nonzero = int((np.abs(effects) > tolerance).any(axis=1).nonzero()[0][0])
    last_shrunk = int((np.abs(effects - effects[-1]) > tolerance).any(axis=1).nonzero()[0][-1])
    return float(grid[last_shrunk + 1]), float(grid[max(first_nonzero - 1, 0)])
