"""Reduction of n rows to at most p rows that give the same squared error for every coefficient vector.

Rows are first reduced to a triangular factor R with RᵀR = AᵀA, where A = [1, x − origin, y − origin]. Stacking
factors concatenates their rows, so folds are combined without the cancellation of subtracting Gram matrices.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.linalg import lapack

from regcore.errors import DataError
from regcore.linalg.arrays import EPSILON, BoolArray, FloatArray, iter_row_blocks

MAX_GRAM_CONDITION = 1e6  # A Gram matrix with this condition number still leaves 10 significant digits.

_MAX_QR_SIZE = 4000  # Up to this many entries, QR costs no more than checking a Gram matrix's condition.
_MAX_SCALE_EXPONENT = 40  # Unstandardized scales beyond 10^±40 would overflow the penalty or the duality gap.
_RANK_MARGIN = 16.0  # A singular value within this factor of the predictors' rounding error counts as 0.
_MAX_RANK_TOLERANCE = 0.01  # For unit-norm columns, a larger singular value is signal even if x is coarsely rounded.
_MIN_COLUMN_NORM = 1e-140  # The squares of smaller columns underflow in a Gram matrix.
_MIN_RESIDUAL_PIVOT = 1e-4  # The residual norm relative to y. Its square must be far above rounding error.
_ORIGIN_SAMPLE_SIZE = 64


@dataclass(frozen=True, eq=False)
class CondensedProblem:
    """A problem with RSS/n = ‖target − root·β‖² + min_mse, where β = coefficients × scale.

    `root` has shape (rank, p). The means of x and y, y last, are `origin + shift`, stored separately so that a
    large offset loses no precision. Columns that are not `varying` are 0 in `root`, and their β is always 0.
    """

    n: int
    root: FloatArray
    target: FloatArray
    min_mse: float
    origin: FloatArray
    shift: FloatArray
    scale: FloatArray
    varying: BoolArray
    standardize: bool

    @cached_property
    def gram(self) -> FloatArray:
        """ZᵀZ/n: for standardized predictors, the correlation matrix."""
        return self.root.T @ self.root

    @cached_property
    def moments(self) -> FloatArray:
        """Zᵀy/n."""
        return self.target @ self.root

    @cached_property
    def column_norms(self) -> FloatArray:
        """Each penalized column's root mean square."""
        return np.asarray(np.hypot.reduce(self.root, axis=0, initial=0.0))

    @cached_property
    def target_norm(self) -> float:
        """The root mean square of the projection of y on the predictors."""
        return float(np.linalg.norm(self.target))

    @cached_property
    def full_rank(self) -> bool:
        return bool(len(self.root) == self.varying.sum())

    @cached_property
    def spectrum(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """For `root` = U·diag(s)·Vᵀ: the singular values s, Vᵀ, and Uᵀ·target."""
        if self.standardize or not len(self.root):  # The rows are already orthogonal.
            singular_values = np.linalg.norm(self.root, axis=1)
            return singular_values, self.root / singular_values[:, None], self.target
        # Unlike the default SVD, Jacobi's keeps small singular values accurate when column scales differ widely.
        rank, p = self.root.shape
        square = np.concatenate([self.root, np.zeros((p - rank, p))])
        scaled_values, u, v, work, _, _ = lapack.dgejsv(square, joba=0, jobr=0, jobp=0)
        return scaled_values[:rank] * (work[0] / work[1]), v.T[:rank] * self.varying, self.target @ u[:rank, :rank]

    def compute_mse(self, weights: FloatArray) -> FloatArray:
        """Return RSS/n for `weights`, which has β along its last axis."""
        return np.asarray(((self.target - weights @ self.root.T) ** 2).sum(axis=-1) + self.min_mse)

    def estimate_noise_variance(self) -> float:
        """Estimate σ² from the residuals of least squares with an intercept."""
        residual_df = self.n - len(self.root) - 1
        if residual_df < 1 or self.is_rounding_error(self.min_mse):
            raise DataError(
                "Least squares fits these rows exactly, so the noise cannot be estimated. "
                "Use more rows or fewer predictors."
            )
        return self.min_mse * self.n / residual_df

    def is_rounding_error(self, mse: float) -> bool:
        """Return whether `mse` is that of an exact fit: residuals below the 12th digit of the fitted values."""
        return mse <= (1e-12 * self.target_norm) ** 2


def condense(x: FloatArray, y: FloatArray, *, standardize: bool = True, intercept: bool = True) -> CondensedProblem:
    """Condense `x`, with shape (n, p), and `y`, with shape (n,).

    `standardize` divides each column by its root mean square, after centering if there is an `intercept`.
    """
    origin = compute_origin(x, y, intercept=intercept)
    factor = compute_triangular_factor(x, y, origin)
    return condense_factors([factor], len(y), origin, standardize=standardize, intercept=intercept)


def compute_origin(x: FloatArray, y: FloatArray, *, intercept: bool) -> FloatArray:
    """Return an approximate median of each column of `x` and then `y`, or zeros without an `intercept`.

    Unlike a mean, a median stays near the bulk of the rows when there is an outlier.
    """
    if x.ndim != 2 or y.shape != x.shape[:1] or not len(y):
        raise DataError("x must be a table with at least one row, and y must have one value for each row.")
    if not intercept:
        return np.zeros(x.shape[1] + 1)
    stride = len(y) // _ORIGIN_SAMPLE_SIZE + 1
    sample = np.sort(np.column_stack([x[::stride], y[::stride]]), axis=0)
    return np.asarray(sample[len(sample) // 2], np.float64)


def compute_triangular_factor(x: FloatArray, y: FloatArray, origin: FloatArray) -> FloatArray:
    """Return R for the columns [1, `x`, `y`] relative to `origin`: by Cholesky if faster and accurate, else by QR."""
    with np.errstate(all="ignore"):  # `condense_factors` rejects values that are not finite.
        if x.size > _MAX_QR_SIZE:
            factor = _factorize_by_cholesky(_iter_shifted_blocks(x, y, origin))
            if factor is not None:
                return factor
        return _merge_factors([_factorize_by_qr(block) for block in _iter_shifted_blocks(x, y, origin)])


def condense_factors(
    factors: Sequence[FloatArray], n: int, origin: FloatArray, *, standardize: bool, intercept: bool
) -> CondensedProblem:
    """Condense the `n` rows whose triangular `factors` are relative to `origin`, centering and scaling on them alone.

    `standardize` and `intercept` are as in `condense`.
    """
    factor = _merge_factors(factors)
    if not np.isfinite(factor).all():
        raise DataError("Some values are missing or infinite. Correct them or leave their rows out.")
    if intercept:
        shift = factor[0, 1:] / factor[0, 0]
        centered = factor[1:, 1:] / np.sqrt(n)  # Dropping the intercept's row centers the other columns.
    else:
        shift = np.zeros(len(origin))
        centered = factor[:, 1:] / np.sqrt(n)

    norms = np.asarray(np.hypot.reduce(centered, axis=0, initial=0.0))
    # The input's own rounding, plus what the factorization accumulates in the mean.
    is_varying = norms > EPSILON * (np.abs(origin) + 64 * np.abs(shift))
    varying = is_varying[:-1]
    y = centered[:, -1] * is_varying[-1]
    x_norms = np.where(varying, norms[:-1], 1.0)
    if not standardize and (np.abs(np.log10(x_norms)) > _MAX_SCALE_EXPONENT).any():
        raise DataError("A predictor is too large or small to penalize as it is. Standardize, or change its units.")

    u, singular_values, vt = np.linalg.svd(centered[:, :-1] * (varying / x_norms), full_matrices=False)
    rounding_errors = EPSILON * (1 + np.abs(origin + shift)[:-1] * varying / x_norms)
    kept = singular_values > np.minimum(_RANK_MARGIN * (np.abs(vt) @ rounding_errors), _MAX_RANK_TOLERANCE)
    u = u[:, kept]
    target = y @ u
    residuals = y - u @ target
    scale = x_norms if standardize else np.ones(len(x_norms))
    root = singular_values[kept, None] * vt[kept] * varying * (x_norms / scale)
    return CondensedProblem(n, root, target, float(residuals @ residuals), origin, shift, scale, varying, standardize)


def _merge_factors(factors: Sequence[FloatArray]) -> FloatArray:
    if len(factors) == 1:
        return factors[0]
    stacked = np.concatenate(factors)
    if stacked.size > _MAX_QR_SIZE:
        factor = _factorize_by_cholesky(factors)
        if factor is not None:
            return factor
    return _factorize_by_qr(stacked)


def _factorize_by_qr(matrix: FloatArray) -> FloatArray:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _factorize_by_cholesky(row_blocks: Iterable[FloatArray]) -> FloatArray | None:
    """Return R for the concatenated `row_blocks`, or None if forming their Gram matrix loses too much precision."""
    with np.errstate(all="ignore"):  # Overflow and underflow fail the checks below.
        gram = reduce(np.add, (block.T @ block for block in row_blocks))
        norms = np.sqrt(gram.diagonal())
        unit_factor, failed = lapack.dpotrf(gram / norms / norms[:, None])
    if failed or not (norms.min() > _MIN_COLUMN_NORM and unit_factor[-1, -1] > _MIN_RESIDUAL_PIVOT):
        return None
    singular_values = np.linalg.svd(unit_factor[:-1, :-1], compute_uv=False)
    condition = (singular_values[0] / singular_values[-1]) ** 2
    return np.asarray(unit_factor * norms) if condition < MAX_GRAM_CONDITION else None


def _iter_shifted_blocks(x: FloatArray, y: FloatArray, origin: FloatArray) -> Iterator[FloatArray]:
    for rows in iter_row_blocks(*x.shape):
        block = np.empty((len(y[rows]), len(origin) + 1), order="F")
        block[:, 0] = 1.0
        np.subtract(x[rows], origin[:-1], out=block[:, 1:-1])
        np.subtract(y[rows], origin[-1], out=block[:, -1])
        yield block
