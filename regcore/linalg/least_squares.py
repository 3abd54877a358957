"""Weighted least squares on arrays: minimize Σ wᵢ(yᵢ − Bᵢ·γ)² for B of shape (n, p), with W = diag(w).

Columns are processed in order. A column in the span of earlier ones is aliased, and its coefficient is 0.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import EPSILON, BoolArray, FloatArray, iter_row_blocks
from regcore.linalg.double_double import DoubleDouble

# Cholesky factorization squares the condition number. Up to this value, standard errors still keep 12 digits.
_MAX_CHOLESKY_CONDITION = 100.0
# A column is aliased when its component orthogonal to earlier columns is within this factor of the rounding error that
# it inherits from them. The margin covers values that a spreadsheet saved with 15 digits.
_ALIASING_MARGIN = 100.0
_FACTORIZATION_ERROR = 1e-14  # The relative rounding error that QR factorization adds to a column.
_PROJECTION_ERROR = 1e-11  # The same for a projection, which may be solved iteratively.


@dataclass(frozen=True)
class Factorization:
    """A triangular factorization of BᵀWB over the k columns that are `kept`.

    `root` is (k, p), with rootᵀ·root = BᵀWB. `inverse_root` is (p, k) and zero in aliased rows, with
    inverse_root·inverse_rootᵀ = (BᵀWB)⁻¹. `condition_number` is that of √W·B with columns scaled to unit norm.
    """

    kept: BoolArray
    root: FloatArray
    inverse_root: FloatArray
    condition_number: float

    @property
    def rank(self) -> int:
        return len(self.root)

    @property
    def column_norms(self) -> FloatArray:
        """The Euclidean norm of each column of √W·B."""
        return np.asarray(np.linalg.norm(self.root, axis=0))

    def apply_inverse(self, vector: FloatArray) -> FloatArray:
        """Return (BᵀWB)⁻¹·`vector`."""
        return self.inverse_root @ (self.inverse_root.T @ vector)

    def compute_null_space(self) -> FloatArray:
        """Return a (p, p − k) matrix with one column v for each aliased column of B, such that B·v = 0."""
        aliased = ~self.kept
        return np.eye(len(aliased))[:, aliased] - self.inverse_root @ self.root[:, aliased]


@dataclass(frozen=True)
class LeastSquaresSolution:
    """The `coefficients` (p,), the unweighted `residuals` (n,), and the `factorization` that produced them."""

    coefficients: FloatArray
    residuals: FloatArray
    factorization: Factorization


def solve_least_squares(
    matrix: FloatArray, y: FloatArray, *, weights: FloatArray | None = None, column_errors: FloatArray | None = None
) -> LeastSquaresSolution:
    """Regress `y` on `matrix` by the corrected seminormal equations, which are as accurate as a full QR solve.

    `weights` and `column_errors` are as in `factorize_gram`.
    """
    factorization = factorize_gram(matrix, weights=weights, column_errors=column_errors)
    return solve_factorized(matrix, y, factorization, weights=weights)


def solve_factorized(
    matrix: FloatArray, y: FloatArray, factorization: Factorization, *, weights: FloatArray | None = None
) -> LeastSquaresSolution:
    """Regress `y` on `matrix`, given its `factorization` under `weights`."""
    coefficients = np.zeros(matrix.shape[1])
    residuals = y
    pass_count = 2 if factorization.condition_number <= _MAX_CHOLESKY_CONDITION else 4
    for _ in range(pass_count):
        weighted_residuals = residuals if weights is None else weights * residuals
        coefficients = coefficients + factorization.apply_inverse(matrix.T @ weighted_residuals)
        residuals = y - matrix @ coefficients
    return LeastSquaresSolution(coefficients, residuals, factorization)


def factorize_gram(
    matrix: FloatArray, *, weights: FloatArray | None = None, column_errors: FloatArray | None = None
) -> Factorization:
    """Factorize the Gram matrix of `matrix`: by Cholesky if it is well conditioned, otherwise by QR.

    `weights` are non-negative, one for each row. `column_errors` are the columns' relative rounding errors, which set
    the tolerance for aliasing.
    """
    p = matrix.shape[1]
    gram = sum((block.T @ block for block in _iter_weighted_blocks(matrix, weights)), np.zeros((p, p)))
    norms = np.sqrt(np.diag(gram))
    if p and norms.all():
        unit_gram = gram / norms / norms[:, None]
        smallest, largest = np.linalg.eigvalsh(unit_gram)[[0, -1]]
        if largest <= smallest * _MAX_CHOLESKY_CONDITION**2:
            root = np.linalg.cholesky(unit_gram).T
            inverse_root = np.linalg.inv(root) / norms[:, None]
            return Factorization(np.ones(p, bool), root * norms, inverse_root, float(np.sqrt(largest / smallest)))

    triangle = np.empty((0, p))
    for block in _iter_weighted_blocks(matrix, weights):
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    norms = np.where(norms > 0, norms, 1.0)
    if column_errors is None:
        column_errors = np.zeros(p)
    kept, root, inverse_root = _drop_aliased_columns(triangle / norms, _FACTORIZATION_ERROR + column_errors)
    condition_number = float(np.linalg.cond(root[:, kept])) if kept.any() else 1.0
    return Factorization(kept, root * norms, inverse_root / norms[:, None], condition_number)


def factorize_projected(matrix: FloatArray, original_norms: FloatArray, column_errors: FloatArray) -> Factorization:
    """Factorize `matrix`, a projection of columns with `original_norms` and relative `column_errors`.

    A column keeps its absolute rounding error when a projection shrinks it, so one that nearly vanishes is aliased.
    """
    norms = np.sqrt(np.vecdot(matrix, matrix, axis=0))
    errors = (column_errors + _PROJECTION_ERROR) * original_norms
    is_nonzero = norms > _ALIASING_MARGIN * errors
    inner = factorize_gram(matrix[:, is_nonzero], column_errors=errors[is_nonzero] / norms[is_nonzero])
    kept = is_nonzero.copy()
    kept[is_nonzero] = inner.kept
    root = np.zeros((inner.rank, len(kept)))
    root[:, is_nonzero] = inner.root
    inverse_root = np.zeros((len(kept), inner.rank))
    inverse_root[is_nonzero] = inner.inverse_root
    return Factorization(kept, root, inverse_root, inner.condition_number)


def compute_squared_row_norms(matrix: FloatArray, root: FloatArray) -> FloatArray:
    """Return the squared norm of each row of `matrix`·`root`.

    With a factorization's `inverse_root` as `root`, these are the leverages divided by the weights.
    """
    squared_norms = np.empty(len(matrix))
    for rows in iter_row_blocks(*matrix.shape):
        product = root.T @ matrix[rows].T
        np.einsum("ij,ij->j", product, product, out=squared_norms[rows])
    return squared_norms


def estimate_rounding_error(
    solution: LeastSquaresSolution, y: FloatArray, *, weights: FloatArray | None = None
) -> FloatArray:
    """Estimate the absolute rounding error of each coefficient in `solution`, which was solved for `y` and `weights`."""
    factorization = solution.factorization
    residuals = solution.residuals
    if weights is not None:
        row_scales = np.sqrt(weights)
        y = y * row_scales
        residuals = residuals * row_scales
    magnitude = np.linalg.norm(y) + factorization.column_norms @ np.abs(solution.coefficients)
    magnitude += factorization.condition_number * np.linalg.norm(residuals)
    return np.asarray(EPSILON * magnitude * np.linalg.norm(factorization.inverse_root, axis=1))


def refine_solution(
    solution: LeastSquaresSolution,
    build_precise_rows: Callable[[slice], DoubleDouble],
    y: FloatArray,
    *,
    weights: FloatArray | None = None,
) -> tuple[DoubleDouble, FloatArray]:
    """Refine `solution`, which was solved for `y` and `weights`, in extended precision.

    `build_precise_rows` returns a slice of the rows of B. The result is the coefficients and the unweighted residuals.
    """
    factorization = solution.factorization
    coefficients = DoubleDouble(solution.coefficients)
    residuals = np.empty(len(y))
    # Each pass multiplies the error by about EPSILON × the condition number, so a well-conditioned problem needs one.
    pass_count = 1 if factorization.condition_number <= _MAX_CHOLESKY_CONDITION else 3
    for _ in range(pass_count):
        gradient = DoubleDouble(0.0)
        for rows in iter_row_blocks(len(y), len(factorization.kept)):
            block = build_precise_rows(rows)
            block_residuals = DoubleDouble(y[rows]) - (block * coefficients).sum_along(axis=1)
            residuals[rows] = block_residuals.high
            if weights is not None:
                block_residuals = block_residuals * weights[rows]
            residual_column = DoubleDouble(block_residuals.high[:, None], block_residuals.low[:, None])
            gradient = gradient + (block * residual_column).sum_along(axis=0)
        coefficients = coefficients + factorization.apply_inverse(gradient.high)
    return coefficients, residuals


def _iter_weighted_blocks(matrix: FloatArray, weights: FloatArray | None) -> Iterator[FloatArray]:
    for rows in iter_row_blocks(*matrix.shape):
        yield matrix[rows] if weights is None else matrix[rows] * np.sqrt(weights[rows])[:, None]


def _drop_aliased_columns(triangle: FloatArray, column_errors: FloatArray) -> tuple[BoolArray, FloatArray, FloatArray]:
    """Apply Gram–Schmidt to the unit-norm columns of `triangle`, and skip those within rounding error of the span.

    Returns the `kept`, `root` and `inverse_root` of a `Factorization`.
    """
    max_rank, p = triangle.shape
    kept = np.zeros(p, bool)
    directions = np.zeros((max_rank, max_rank))
    root = np.zeros((max_rank, p))
    inverse_root = np.zeros((p, max_rank))
    rank = 0
    for j, remainder in enumerate(triangle.T):
        for _ in range(2):  # The second projection restores the orthogonality that the first one loses.
            projections = directions[:rank] @ remainder
            root[:rank, j] += projections
            remainder = remainder - projections @ directions[:rank]
        combination = -inverse_root[:, :rank] @ root[:rank, j]  # remainder = triangle·combination
        combination[j] = 1.0
        norm = np.linalg.norm(remainder)
        inherited_error = float(np.abs(combination) @ column_errors)
        if rank < max_rank and norm > min(_ALIASING_MARGIN * inherited_error, 1 / _MAX_CHOLESKY_CONDITION):
            kept[j] = True
            directions[rank] = remainder / norm
            root[rank, j] = norm
            inverse_root[:, rank] = combination / norm
            rank += 1
    # The incremental inverse is accurate enough to detect aliasing. Solving needs root·inverse_root = I more closely.
    inverse_root[kept, :rank] = np.linalg.inv(root[:rank, kept])
    return kept, root[:rank], inverse_root[:, :rank]
