"""The cross-products of a mixed model, computed once, and the elimination of its random effects for any Λ.

The factor with the most effects is the *leading* factor. Its groups share no rows, so it is eliminated by a batch of
small factorizations. The *trailing* factors, nested or crossed, then take one Cholesky factorization. No step after
the cross-products depends on the number of rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy import sparse

from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.models.solvers.mixed.cholesky import DenseCholesky, Matrix, SparseCholesky, estimate_factorization_cost

MAX_FACTORIZATION_COST = 4000**3 / 3  # About a second, and a fit needs about 50 factorizations.
_RANK_TOLERANCE = 1e-12  # A smaller eigenvalue of a group's Gram matrix, relative to its largest, is rounding error.
_MIN_DENSE_FRACTION = 0.04  # With this fraction of nonzero entries, BLAS forms a Gram matrix faster than SciPy.


@dataclass(frozen=True, eq=False)
class FactorShape:
    """A grouping factor with `level_count` groups. `pattern` (k, k) marks the free entries of its block of Λ."""

    level_count: int
    pattern: BoolArray

    @property
    def width(self) -> int:
        return len(self.pattern)

    @property
    def effect_count(self) -> int:
        return self.level_count * self.width


@dataclass(frozen=True, eq=False)
class TrailingProducts:
    """The products of the trailing columns Z₂, where Q is an orthonormal basis of the leading columns Z₁.

    between: Qᵀ·Z₂. within: Z₂ᵀ·(I − Q·Qᵀ)·Z₂. within_data: Z₂ᵀ·(I − Q·Qᵀ)·[X y].
    cost: the estimated number of operations in one factorization.
    """

    between: Matrix
    within: Matrix
    within_data: FloatArray
    cost: float


@dataclass(frozen=True, eq=False)
class MixedSystem:
    """The sufficient statistics of a model whose factors have `shapes`, the leading one first.

    group_roots: (groups, k, k), the R in Z₁ = Q·R for each leading group.
    between: Qᵀ·[X y], as (groups, k, p + 1).
    within: the Gram matrix of [X y] less its projection on Q. Keeping the two apart avoids cancellation at a large Λ.
    """

    shapes: tuple[FactorShape, ...]
    row_count: int
    group_roots: FloatArray
    between: FloatArray
    within: FloatArray
    trailing: TrailingProducts | None

    @classmethod
    def from_rows(
        cls, data: FloatArray, shapes: Sequence[FactorShape], codes: Sequence[IntArray], columns: Sequence[FloatArray]
    ) -> Self:
        """Reduce `data`, which is [X y], and the `codes` (n,) and `columns` (n, k) of each factor in `shapes`."""
        leading = shapes[0]
        group_roots, orthonormal = _orthonormalize_groups(codes[0], columns[0], leading.level_count)
        basis = build_effect_matrix([leading], codes[:1], [orthonormal])
        between = basis.T @ data
        residuals = data - basis @ between
        trailing = None
        if len(shapes) > 1:
            trailing = _reduce_trailing(basis, build_effect_matrix(shapes[1:], codes[1:], columns[1:]), residuals)
        between = between.reshape(leading.level_count, leading.width, -1)
        return cls(tuple(shapes), len(data), group_roots, between, residuals.T @ residuals, trailing)

    def count_residual_df(self, *, reml: bool) -> int:
        """Return the divisor of the penalized sum of squares in σ²: n − p if `reml`, and otherwise n."""
        return self.row_count - (len(self.within) - 1 if reml else 0)


class Elimination:
    """`system` with its random effects integrated out, for the blocks of Λ in `factor_roots`.

    With V = I + Z·Λ·Λᵀ·Zᵀ, `data_root` is the lower Cholesky factor of [X y]ᵀ·V⁻¹·[X y], and `log_determinant` is
    log |V|. Raises `LinAlgError` if rounding makes a matrix indefinite.
    """

    def __init__(self, system: MixedSystem, factor_roots: Sequence[FloatArray]) -> None:
        self.system = system
        self.factor_roots = factor_roots
        self.scaled_roots = system.group_roots @ factor_roots[0]
        covariances = self.scaled_roots @ self.scaled_roots.mT + np.eye(system.shapes[0].width)
        lower = np.linalg.cholesky(covariances)
        self.log_determinant = 2 * float(np.log(np.diagonal(lower, axis1=1, axis2=2)).sum())
        self.whiteners = _invert_triangles(lower)
        whitened = (self.whiteners @ system.between).reshape(-1, len(system.within))
        gram = system.within + whitened.T @ whitened
        if system.trailing is not None:
            gram -= self._eliminate_trailing(system.trailing, whitened)
        self.data_root = np.linalg.cholesky(gram)

    def compute_deviance(self, *, reml: bool) -> float:
        """Return −2 × the log likelihood, maximized over β and σ. It is the restricted one if `reml`."""
        df = self.system.count_residual_df(reml=reml)
        deviance = self.log_determinant + df * (1 + math.log(2 * math.pi * self.estimate_variance(reml=reml)))
        if reml:
            deviance += 2 * float(np.log(np.diag(self.data_root)[:-1]).sum())
        return deviance

    def estimate_variance(self, *, reml: bool) -> float:
        """Return σ², by restricted maximum likelihood if `reml`."""
        return float(self.data_root[-1, -1] ** 2) / self.system.count_residual_df(reml=reml)

    def compute_coefficient_root(self) -> FloatArray:
        """Return R, where σ²·R·Rᵀ is the covariance of β."""
        return np.linalg.inv(self.data_root[:-1, :-1].T)

    def _eliminate_trailing(self, products: TrailingProducts, whitened: FloatArray) -> FloatArray:
        """Factorize the trailing block, and return the part of the Gram matrix of [X y] that it explains."""
        between = build_block_diagonal(self.whiteners) @ products.between
        blocks = [
            build_block_diagonal(np.tile(root, (shape.level_count, 1, 1)))
            for shape, root in zip(self.system.shapes[1:], self.factor_roots[1:], strict=True)
        ]
        self.trailing_root = blocks[0] if len(blocks) == 1 else sparse.block_diag(blocks, format="csr")
        transposed = self.trailing_root.T
        gram = transposed @ (transposed @ (between.T @ between + products.within)).T
        self.cholesky = SparseCholesky(gram) if sparse.issparse(gram) else DenseCholesky(gram)
        self.log_determinant += self.cholesky.log_determinant
        right_side = transposed @ (products.within_data + between.T @ whitened)
        self.trailing_solution = self.cholesky.solve(right_side)
        return np.asarray(right_side.T @ self.trailing_solution)


def build_effect_matrix(
    shapes: Sequence[FactorShape], codes: Sequence[IntArray], columns: Sequence[FloatArray]
) -> Matrix:
    """Return the sparse Z for the `codes` and `columns` of each factor in `shapes`. A code of −1 gives zeros."""
    indices = []
    values = []
    offset = 0
    for shape, factor_codes, factor_columns in zip(shapes, codes, columns, strict=True):
        indices.append(offset + np.maximum(factor_codes, 0)[:, None] * shape.width + np.arange(shape.width))
        values.append(np.where(factor_codes[:, None] >= 0, factor_columns, 0.0))
        offset += shape.effect_count
    row_count = len(codes[0])
    row_starts = np.arange(row_count + 1) * sum(shape.width for shape in shapes)
    return sparse.csr_array((np.hstack(values).ravel(), np.hstack(indices).ravel(), row_starts), (row_count, offset))


def build_block_diagonal(blocks: FloatArray) -> Matrix:
    """Return the sparse matrix with `blocks` (count, rows, columns) on its diagonal."""
    count = len(blocks)
    return sparse.bsr_array((blocks, np.arange(count), np.arange(count + 1))).tocsr()


def _orthonormalize_groups(codes: IntArray, columns: FloatArray, level_count: int) -> tuple[FloatArray, FloatArray]:
    """Return R (groups, k, k) and the rows of Q (n, k). A group of deficient rank has columns of zeros in Q."""
    width = columns.shape[1]
    grams = np.zeros((level_count, width, width))
    for i, j in zip(*np.tril_indices(width), strict=True):
        grams[:, i, j] = np.bincount(codes, columns[:, i] * columns[:, j], level_count)
    eigenvalues, eigenvectors = np.linalg.eigh(grams)
    is_kept = eigenvalues > _RANK_TOLERANCE * eigenvalues[:, -1:]
    norms = np.sqrt(np.where(is_kept, eigenvalues, 1.0))
    inverse_roots = eigenvectors * (is_kept / norms)[:, None, :]
    orthonormal = np.zeros(columns.shape)
    for index in range(width):
        orthonormal += columns[:, index, None] * inverse_roots[codes, index]
    return (is_kept * norms)[:, :, None] * eigenvectors.mT, orthonormal


def _reduce_trailing(basis: Matrix, effects: Matrix, residuals: FloatArray) -> TrailingProducts:
    between = sparse.csr_array(basis.T @ effects)
    gram = effects.T @ effects
    projected = between.T @ between
    cost, is_sparse = estimate_factorization_cost(abs(gram) + abs(projected))
    within = sparse.csr_array(gram - projected)
    if not is_sparse and cost <= MAX_FACTORIZATION_COST:
        within = within.toarray()
        if between.nnz >= _MIN_DENSE_FRACTION * math.prod(between.shape):
            between = between.toarray()
    return TrailingProducts(between, within, effects.T @ residuals, cost)


def _invert_triangles(lower: FloatArray) -> FloatArray:
    """Invert a batch of small lower triangles by substitution, which is several times faster than `np.linalg.inv`."""
    inverse = np.zeros_like(lower)
    for i in range(lower.shape[1]):
        inverse[:, i, i] = 1.0
        for j in range(i):
            inverse[:, i] -= lower[:, i, j, None] * inverse[:, j]
        inverse[:, i] /= lower[:, i, i, None]
    return inverse
