"""Weighted projection on the indicator columns of categorical factors, without forming those columns.

The factor with the most levels is eliminated by its group means. That leaves the Schur complement S for the levels of
the other factors, which is decomposed if it is small, and otherwise solved by conjugate gradients.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse import csgraph
lazy from scipy.sparse.linalg import LinearOperator, cg

from regcore.errors import DataError
from regcore.linalg.arrays import BoolArray, FloatArray, IntArray

MAX_DIRECT_LEVEL_COUNT = 2000  # Decomposing S takes about a second at this size.
_NULL_EIGENVALUE = 1e-11  # S is scaled to have eigenvalues of order 1, so a null one computes as about 1e-15.
_MAX_BLOCK_CELLS = 2_000_000
_MAX_DENSE_CELLS_PER_ROW = 4
_MAX_ITERATIONS = 10_000


@dataclass(frozen=True, eq=False)
class Absorber:
    """The projection on some factors. Construct it with `build_absorber`.

    An effects vector has an entry for each level: those of the largest factor, and then the others'.

    codes: for each factor, in the caller's order, each training row's level from 0.
    order: the factors' indices, by decreasing number of levels.
    totals: the total weight of each level, as an effects vector.
    shares: dense or sparse. Entry (i, j) is the share of level j of the other factors in level i of the largest.
    inverse: a generalized inverse of S, or None if S is too large to decompose.
    null_effects: a generic effects vector whose sum is 0 for exactly the estimable combinations of levels.
    """

    codes: tuple[IntArray, ...]
    weights: FloatArray | None
    order: tuple[int, ...]
    level_counts: tuple[int, ...]
    totals: FloatArray
    shares: Any
    inverse: FloatArray | None
    null_effects: FloatArray
    rank: int

    def solve_effects(self, column: FloatArray) -> FloatArray:
        """Return a least-squares effects vector for the training `column`."""
        weighted = column if self.weights is None else column * self.weights
        largest_sums, *other_sums = [np.bincount(self.codes[factor], weighted) for factor in self.order]
        means = largest_sums / self.totals[: len(largest_sums)]
        if not other_sums:
            return means
        right_side = np.concatenate(other_sums) - largest_sums @ self.shares
        if self.inverse is None:
            others = self._solve_iteratively(right_side, 1e-14 * float(np.linalg.norm(weighted)))
        else:
            others = self.inverse @ right_side
        return np.concatenate([means - self.shares @ others, others])

    def sum_effects(self, effects: FloatArray, codes: Sequence[IntArray]) -> FloatArray:
        """Return the sum of the entries of `effects` for each row of `codes`."""
        first, *others = np.split(effects, np.cumsum([self.level_counts[factor] for factor in self.order[:-1]]))
        total = first.take(codes[self.order[0]])
        for factor, factor_effects in zip(self.order[1:], others, strict=True):
            total += factor_effects.take(codes[factor])
        return total

    def mark_non_estimable_rows(self, codes: Sequence[IntArray]) -> BoolArray:
        """Return a mask of the rows of `codes` that combine levels which no chain of training rows connects."""
        return np.abs(self.sum_effects(self.null_effects, codes)) > 1e-6

    def compute_variances(self, codes: Sequence[IntArray]) -> FloatArray:
        """Return the variance of each row's sum of effects, in units of σ², or NaN if S was not decomposed.

        For training `codes`, these are the leverages divided by the weights.
        """
        largest = codes[self.order[0]]
        if self.inverse is None:
            return np.full(len(largest), np.nan)
        variances = (1 / self.totals).take(largest)
        offsets = np.cumsum([0, *(self.level_counts[factor] for factor in self.order[1:])])
        others = [codes[factor] + offset for factor, offset in zip(self.order[1:], offsets, strict=False)]
        if not others:
            return variances
        width = len(self.inverse)
        for index, left in enumerate(others):
            variances += np.diag(self.inverse).take(left)
            for right in others[:index]:
                variances += 2 * self.inverse.take(left * width + right)
        is_present = np.bincount(largest) > 0
        levels = np.flatnonzero(is_present)
        positions = (np.cumsum(is_present) - 1).take(largest)
        block_size = _MAX_BLOCK_CELLS // width
        for start in range(0, len(levels), block_size):
            shares = self.shares[levels[start : start + block_size]]
            products = shares @ self.inverse
            is_single_block = len(levels) <= block_size
            rows = slice(None) if is_single_block else np.flatnonzero(positions // block_size == start // block_size)
            block_positions = positions[rows] - start
            variances[rows] += (shares * products).sum(axis=1).take(block_positions)
            for other in others:
                variances[rows] -= 2 * products.take(block_positions * width + other[rows])
        return variances

    def _solve_iteratively(self, right_side: FloatArray, tolerance: float) -> FloatArray:
        """Solve S·x = `right_side` for two factors, to the absolute `tolerance` or a relative one of 10⁻¹²."""
        largest_totals, totals = np.split(self.totals, [self.shares.shape[0]])
        transposed = self.shares.T.tocsr()
        shape = (len(totals), len(totals))
        schur = LinearOperator(shape, lambda x: totals * x - transposed @ (largest_totals * (self.shares @ x)))
        preconditioner = LinearOperator(shape, lambda x: x / totals)
        solution, status = cg(schur, right_side, rtol=1e-12, atol=tolerance, maxiter=_MAX_ITERATIONS, M=preconditioner)
        if status:
            raise DataError(
                "Too few rows connect the levels in absorb to separate their effects. Absorb fewer columns."
            )
        return np.asarray(solution)


def build_absorber(codes: Sequence[IntArray], weights: FloatArray | None = None) -> Absorber:
    """Return the projection on the factors with `codes`, in which every level occurs, under positive row `weights`."""
    factor_totals = [np.bincount(factor, weights).astype(np.float64) for factor in codes]
    level_counts = tuple(map(len, factor_totals))
    order = tuple(sorted(range(len(codes)), key=lambda factor: -level_counts[factor]))
    totals = np.concatenate([factor_totals[factor] for factor in order])
    largest_totals, other_totals = np.split(totals, [max(level_counts)])
    width = len(other_totals)
    is_direct = width <= MAX_DIRECT_LEVEL_COUNT
    if not is_direct and len(codes) > 2:
        raise DataError(
            f"Besides its largest column, absorb has {width:,} levels, and the limit for three or more columns is "
            f"{MAX_DIRECT_LEVEL_COUNT:,}. Absorb the two largest, and use the others as category predictors."
        )
    offsets = np.cumsum([0, *(level_counts[factor] for factor in order[1:])])
    others = [codes[factor] + offset for factor, offset in zip(order[1:], offsets, strict=False)]
    largest = codes[order[0]]
    is_dense = is_direct and len(largest_totals) * width <= _MAX_DENSE_CELLS_PER_ROW * len(largest)
    table = _cross_tabulate(largest, others, weights, (len(largest_totals), width), is_dense=is_dense)
    shares = table / largest_totals[:, None] if is_dense else sparse.diags_array(1 / largest_totals) @ table

    inverse = None
    if is_direct:
        schur = np.diag(other_totals) - table.T @ shares
        for index in range(1, len(others)):
            cross = _cross_tabulate(others[index], others[:index], weights, (width, width), is_dense=True)
            schur += cross + cross.T
        scales = np.sqrt(other_totals)[:, None]
        eigenvalues, eigenvectors = np.linalg.eigh(schur / scales / scales.T)
        is_null = eigenvalues < _NULL_EIGENVALUE
        inverse_root = eigenvectors[:, ~is_null] / scales / np.sqrt(eigenvalues[~is_null])
        inverse = inverse_root @ inverse_root.T
        nullity = int(is_null.sum())
        null_vector = eigenvectors[:, is_null] / scales @ np.random.default_rng(0).standard_normal(nullity)
        null_vector /= np.abs(null_vector).max(initial=0.0) or 1.0
    else:
        nullity, components = csgraph.connected_components(sparse.block_array([[None, table], [table.T, None]]))
        null_vector = components[-width:].astype(np.float64)
    null_effects = np.concatenate([-(shares @ null_vector), null_vector])
    rank = len(totals) - int(nullity)
    return Absorber(tuple(codes), weights, order, level_counts, totals, shares, inverse, null_effects, rank)


def _cross_tabulate(
    rows: IntArray, columns: Sequence[IntArray], weights: FloatArray | None, shape: tuple[int, int], *, is_dense: bool
) -> Any:
    """Return the table of `shape` that totals `weights` by `rows` and by each of `columns`."""
    if is_dense:
        counts = (np.bincount(rows * shape[1] + factor, weights, shape[0] * shape[1]) for factor in columns)
        return sum(counts, np.zeros(shape[0] * shape[1])).reshape(shape)
    values = np.ones(len(rows)) if weights is None else weights
    return sum((sparse.csr_array((values, (rows, factor)), shape) for factor in columns), sparse.csr_array(shape))
