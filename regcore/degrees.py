"""Polynomial fits of every degree from one factorization.

Degree d minimizes RSS/n + λ·(w₁² + ... + w_d²) for ŷ = w₀ + w₁u + ... + w_d·uᵈ, where u is x rescaled to [−1, 1]
over the training rows. A triangular factorization preserves column order, so degree d is the first d + 1 terms
of one sum. A ridge penalty only appends rows to the matrix, which preserves that order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from sklearn.linear_model import LinearRegression

from regcore.crossval import CrossValidation, Folds, Split, cross_validate
from regcore.design.polynomials import PolynomialBasis, fit_polynomial_basis
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, is_constant
from regcore.linalg.least_squares import factorize_gram
from regcore.penalties.conventions import validate_penalties

MAX_DEGREE = 20

_EXACT_FIT_TOLERANCE = 1e-13  # An RMSE below this fraction of the range of y is rounding error.
_MAX_MAGNITUDE = 1e150  # Larger values overflow when squared and summed.
_ORTHONORMALITY_TOLERANCE = 1e-7  # A larger deviation would change the digits that a page displays.


@dataclass(frozen=True)
class Rescaling:
    """The affine map from x in [`low`, `high`] to u in [−1, 1]."""

    low: float
    high: float

    def __call__(self, x: FloatArray) -> FloatArray:
        return 2 * ((x - self.low) / (self.high - self.low or 1.0)) - 1


@dataclass(frozen=True, eq=False)
class NestedPolynomialBasis:
    """A basis that depends only on x, whose k-th vector is a polynomial of degree k.

    The upper triangular `transform` maps orthogonal `polynomials` to the basis, or the powers of u if that is
    None, as it is for ridge. `training_matrix` is the basis at the training rows, with shape (n, degrees).
    """

    rescale: Rescaling
    polynomials: PolynomialBasis | None
    transform: FloatArray
    training_matrix: FloatArray

    @property
    def max_degree(self) -> int:
        return len(self.transform) - 1

    def validate_degree(self, degree: float) -> int:
        """Return `degree` as an index. Raise DataError if it is outside 0 to `max_degree`."""
        if not 0 <= degree <= self.max_degree:
            raise DataError(
                f"These x values are too few or too bunched for more than degrees 0 to {self.max_degree}. "
                "Lower the degree."
            )
        return int(degree)

    def evaluate_at(self, x: FloatArray) -> FloatArray:
        """Return the basis at `x`, with shape (len(x), degrees). Values too large to square are NaN."""
        with np.errstate(over="ignore", invalid="ignore"):
            columns = _build_columns(self.rescale(x), self.polynomials, len(self.transform))
        # A high power that overflows far from the data must not propagate NaN to the lower degrees.
        is_usable = np.logical_and.accumulate(np.abs(columns) < _MAX_MAGNITUDE, axis=1)
        return np.where(is_usable, np.where(is_usable, columns, 0.0) @ self.transform, np.nan)

    def compute_training_mse(self, samples: FloatArray) -> FloatArray:
        """Return each degree's unpenalized training MSE, averaged over `samples` of y with shape (samples, n)."""
        centered = samples - np.median(samples[0])
        coordinates = centered @ self.training_matrix
        residuals = centered - coordinates @ self.training_matrix.T
        # Each degree removes one squared coordinate from the RSS. Adding them back from the highest degree
        # down makes the result monotonic even under rounding.
        rss_reductions = np.sum(coordinates**2, axis=0)[1:]
        rss = np.cumsum([np.sum(residuals**2), *rss_reductions[::-1]])[::-1]
        return discard_rounding_error(rss / samples.size, samples)

    def to_power_basis(self) -> FloatArray:
        """Return a matrix whose k-th column is the k-th basis vector's coefficients on 1, u, u², ..."""
        if self.polynomials is None:
            return self.transform
        expansions = np.eye(len(self.transform))
        for degree, coefficients in enumerate(self.polynomials.compute_power_coefficients()[: self.max_degree], 1):
            expansions[: degree + 1, degree] = coefficients
        return expansions @ self.transform


@dataclass(frozen=True, eq=False)
class NestedPolynomialFits:
    """One fit for each degree from 0 to `basis.max_degree`. The first axis of every result is the degree."""

    basis: NestedPolynomialBasis
    y: FloatArray
    y_offset: float  # Subtracted from y before fitting, so that a large offset loses no precision.
    coordinates: FloatArray  # Of y − y_offset in the basis.

    @cached_property
    def fitted(self) -> FloatArray:
        return self._sum_terms(self.basis.training_matrix)

    @cached_property
    def mse(self) -> FloatArray:
        """The training MSE."""
        if self.basis.polynomials is None:
            return compute_mse(self.y, self.fitted)
        return self.basis.compute_training_mse(self.y[None])

    @cached_property
    def weights(self) -> FloatArray:
        """w₀, w₁, ..., padded with zeros above each degree."""
        weights = np.cumsum((self.basis.to_power_basis() * self.coordinates).T, axis=0)
        weights[:, 0] += self.y_offset
        return weights

    def predict(self, x: FloatArray) -> FloatArray:
        """Return predictions at `x`, with shape (degrees, len(x))."""
        return self._sum_terms(self.basis.evaluate_at(x))

    def compute_mse(self, x: FloatArray, y: FloatArray) -> FloatArray:
        """Return each degree's MSE on the rows (`x`, `y`)."""
        return compute_mse(y, self.predict(x))

    def _sum_terms(self, basis_matrix: FloatArray) -> FloatArray:
        return self.y_offset + np.cumsum((basis_matrix * self.coordinates).T, axis=0)


def compute_max_degree(x: FloatArray, limit: int = MAX_DEGREE) -> int:
    """Return the highest degree up to `limit` with a unique fit: one less than the distinct values in `x`."""
    return 0 if is_constant(x) else min(limit, len(np.unique(x)) - 1)


def build_nested_basis(x: FloatArray, max_degree: int = MAX_DEGREE, penalty: float = 0.0) -> NestedPolynomialBasis:
    """Factorize for every degree up to `max_degree` that `x` supports, with the ridge `penalty` λ."""
    if not len(x) or not np.isfinite(x).all() or max_degree < 0:
        raise DataError("A polynomial needs a degree of 0 or more and at least one row, with no x missing.")
    (penalty,) = validate_penalties(penalty)
    rescale = Rescaling(float(x.min()), float(x.max()))
    max_degree = compute_max_degree(x, max_degree)
    u = rescale(x)
    polynomials = None if penalty else fit_polynomial_basis(u, max_degree)
    matrix = _build_columns(u, polynomials, max_degree + 1)
    if penalty:
        matrix = np.vstack([matrix, np.sqrt(len(x) * penalty) * np.eye(max_degree + 1)[1:]])
    factor = factorize_gram(matrix)
    orthonormal = matrix @ factor.inverse_root

    # Nesting requires consecutive degrees, so the basis ends before the first inaccurate or aliased column.
    deviations = np.abs(orthonormal.T @ orthonormal - np.eye(factor.rank))
    is_inaccurate = np.tril(deviations > _ORTHONORMALITY_TOLERANCE).any(axis=1)
    rejected = np.flatnonzero(is_inaccurate | ~factor.kept[: factor.rank])
    size = int(rejected[0]) if len(rejected) else factor.rank
    return NestedPolynomialBasis(rescale, polynomials, factor.inverse_root[:size, :size], orthonormal[: len(x), :size])


def fit_degrees(x: FloatArray, y: FloatArray, most: int = MAX_DEGREE, penalty: float = 0.0) -> NestedPolynomialFits:
    """Fit `y` at every degree up to `most` that `x` supports, with the ridge `penalty` λ."""
    return fit_nested_polynomials(build_nested_basis(x, most, penalty), y)


def fit_nested_polynomials(basis: NestedPolynomialBasis, y: FloatArray) -> NestedPolynomialFits:
    """Fit `y`, which has one value for each training row of `basis`."""
    if y.shape != basis.training_matrix.shape[:1] or not np.isfinite(y).all():
        raise DataError("Each x needs one y, and none may be missing. Leave the incomplete rows out.")
    y_offset = float(np.median(y))
    return NestedPolynomialFits(basis, y, y_offset, (y - y_offset) @ basis.training_matrix)


@dataclass(frozen=True, eq=False)
class DegreeCrossValidation:
    """Each fold's split and fits, and the `result` for the degrees that every fold supports."""

    splits: list[Split]
    fits: list[NestedPolynomialFits]
    result: CrossValidation

    @property
    def max_degree(self) -> int:
        return len(self.result.mean) - 1


def cross_validate_degrees(x: FloatArray, y: FloatArray, folds: Folds, penalty: float = 0.0) -> DegreeCrossValidation:
    """Cross-validate the fits of `y` on `x` with the ridge `penalty`, rebuilding the basis in each of the `folds`."""
    splits = list(folds)
    fits_by_part = {split.test_part: fit_degrees(x[split.train], y[split.train], penalty=penalty) for split in splits}
    max_degree = min(fits.basis.max_degree for fits in fits_by_part.values())

    def compute_losses(split: Split) -> FloatArray:
        return fits_by_part[split.test_part].compute_mse(x[split.test], y[split.test])[: max_degree + 1]

    return DegreeCrossValidation(splits, list(fits_by_part.values()), cross_validate(folds, compute_losses))


@dataclass(frozen=True, eq=False)
class TruncatedFit:
    """The `weights` of 1, x, x², ... from a solver that kept `rank` singular values of the centered powers."""

    weights: FloatArray
    rank: int

    def predict(self, x: FloatArray) -> FloatArray:
        """Return predictions at `x`, which are not finite where a power overflows."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(np.polynomial.polynomial.polyval(x, self.weights))


def truncated_fit(x: FloatArray, y: FloatArray, degree: int) -> TruncatedFit:
    """Fit `y` on the raw powers of `x` up to `degree` with scikit-learn's LinearRegression, at its defaults.

    It discards singular values below `tol` times the largest. If `rank` < `degree`, the fit is not least squares.
    """
    if not degree:  # scikit-learn rejects a matrix with no columns.
        return TruncatedFit(np.array([y.mean()]), rank=0)
    if np.abs(x).max() > _MAX_MAGNITUDE ** (1 / degree):
        raise DataError(f"These x values overflow when raised to the power {degree}. Lower the degree.")
    model = LinearRegression().fit(np.vander(x, degree + 1, increasing=True)[:, 1:], y)
    return TruncatedFit(np.append(model.intercept_, model.coef_), int(model.rank_))


def get_truncation_tolerance() -> float:
    """Return the relative singular value below which `truncated_fit` discards a direction."""
    return float(LinearRegression().tol)


def compute_mse(y: FloatArray, predicted: FloatArray) -> FloatArray:
    """Return the MSE of `predicted` against `y` along the last axis, or NaN where it overflows."""
    with np.errstate(over="ignore"):
        mse = np.mean((y - predicted) ** 2, axis=-1)
    return discard_rounding_error(np.where(np.isinf(mse), np.nan, mse), y)


def discard_rounding_error(mean_squares: FloatArray, y: FloatArray) -> FloatArray:
    """Replace the `mean_squares` that are within the rounding error of `y` by 0, so that exact fits tie."""
    tolerance = _EXACT_FIT_TOLERANCE * np.ptp(y) + np.spacing(np.abs(y).max())
    return np.where(mean_squares <= tolerance**2, 0.0, mean_squares)


def _build_columns(u: FloatArray, polynomials: PolynomialBasis | None, column_count: int) -> FloatArray:
    if polynomials is None:
        return np.vander(u, column_count, increasing=True)
    return np.array([np.ones(len(u)), *polynomials.evaluate_at(u)[: column_count - 1]]).T
