"""Generalization error of polynomial fits: bias and variance, approximation and estimation, and learning curves.

With a known truth, an error is an expectation over x uniform on a range, computed by Gauss-Legendre quadrature.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from regcore.crossval import hold_out
from regcore.degrees import (
    MAX_DEGREE,
    NestedPolynomialBasis,
    NestedPolynomialFits,
    build_nested_basis,
    discard_rounding_error,
    fit_degrees,
    fit_nested_polynomials,
)
from regcore.errors import DataError
from regcore.examples import GroundTruth
from regcore.linalg.arrays import FloatArray, IntArray

HOLDOUT_ROW_COUNT = 200
TRAINING_SIZES = (5, 7, 10, 15, 20, 25, 35, 50, 75, 100, 150, 250, 400)
LEARNING_REFIT_COUNT = 100
QUADRATURE_NODE_COUNT = 128  # Exact for the square of any fit here. Only a discontinuous truth is approximated.

type Rows = tuple[FloatArray, FloatArray]


class RandomStream(IntEnum):
    """The second entry of a generator's seed, which makes each use independent of the others and of the data."""

    VALIDATION = 1
    TEST = 2
    REFITS = 3
    ROW_ORDER = 4


def draw_holdout_rows(x: FloatArray, truth: GroundTruth, seed: int) -> tuple[Rows, Rows]:
    """Draw validation rows and test rows from `truth` with `seed`, uniformly over the range of `x`."""

    def draw_rows(stream: RandomStream) -> Rows:
        rng = np.random.default_rng([seed, stream])
        x_new = rng.uniform(x.min(), x.max(), HOLDOUT_ROW_COUNT)
        return x_new, truth.mean(x_new) + truth.noise(rng, x_new)

    return draw_rows(RandomStream.VALIDATION), draw_rows(RandomStream.TEST)


def split_train_validation_test(n: int, seed: int) -> tuple[IntArray, IntArray, IntArray]:
    """Return the indices of about 60%, 20% and 20% of `n` rows, shuffled with `seed`."""
    if n < 4:
        raise DataError("This needs at least 4 rows: two to train on, one to validate and one to test. Add more data.")
    outer = hold_out(n, 0.2, seed)
    inner = hold_out(len(outer.train), 0.25, seed)
    return outer.train[inner.train], outer.train[inner.test], outer.test


def true_errors(fits: NestedPolynomialFits, x: FloatArray, truth: GroundTruth) -> FloatArray:
    """Return the expected squared error of each of the `fits` on a new row from `truth` in the range of `x`."""
    nodes, weights = _build_quadrature(x)
    return truth.noise_variance + _integrate_squared_difference(fits.predict(nodes), truth.mean(nodes), weights)


@dataclass(frozen=True, eq=False)
class Approximation:
    """For each degree, true error = noise variance + `approximation` + `estimation`.

    `approximation` is the squared distance from the truth to its projection on the polynomials of that degree,
    which is the limit of the fit as n grows. `estimation` is the squared distance from that projection to the fit.
    """

    fits: NestedPolynomialFits
    legendre_coefficients: FloatArray  # Of the truth, as a function of u.
    approximation: FloatArray
    estimation: FloatArray

    def predict_best(self, x: FloatArray) -> FloatArray:
        """Return the truth's projection for each degree at `x`, with shape (degrees, len(x))."""
        return _evaluate_partial_sums(self.legendre_coefficients, self.fits.basis.rescale(x))


def approximate(x: FloatArray, y: FloatArray, truth: GroundTruth) -> Approximation:
    """Decompose the distance from `truth` to each degree's fit of `y` on `x`."""
    fits = fit_degrees(x, y)
    max_degree = fits.basis.max_degree
    nodes, weights = _build_quadrature(x)
    u = fits.basis.rescale(nodes)
    true_mean = truth.mean(nodes)
    # The k-th Legendre polynomial has mean square 1/(2k + 1) on [−1, 1].
    inner_products = (weights * true_mean) @ np.polynomial.legendre.legvander(u, max_degree)
    coefficients = inner_products * (2 * np.arange(max_degree + 1) + 1)
    projections = _evaluate_partial_sums(coefficients, u)
    return Approximation(
        fits,
        coefficients,
        approximation=_integrate_squared_difference(projections, true_mean, weights),
        estimation=_integrate_squared_difference(fits.predict(nodes), projections, weights),
    )


@dataclass(frozen=True, eq=False)
class BiasVariance:
    """Fits of every degree to `samples` of y, with shape (refits, n), which share x and differ in their noise.

    For each degree, the refits' mean true error is exactly `noise_variance` + `squared_bias` + `variance`.
    """

    basis: NestedPolynomialBasis
    samples: FloatArray
    coordinates: FloatArray  # Of each sample in the basis, with shape (refits, degrees).
    squared_bias: FloatArray
    variance: FloatArray
    noise_variance: float

    @property
    def expected_mse(self) -> FloatArray:
        return self.noise_variance + self.squared_bias + self.variance

    def predict(self, x: FloatArray) -> FloatArray:
        """Return every refit at `x`, with shape (degrees, refits, len(x))."""
        return np.cumsum(self.coordinates.T[:, :, None] * self.basis.evaluate_at(x).T[:, None, :], axis=0)


def bias_variance(
    x: FloatArray, truth: GroundTruth, max_degree: int = 15, refits: int = 200, seed: int = 0, penalty: float = 0.0
) -> BiasVariance:
    """Fit every degree up to `max_degree`, with ridge `penalty`, to `refits` samples of `truth` at `x` from `seed`."""
    return _simulate_refits(build_nested_basis(x, max_degree, penalty), x, truth, refits, seed, x_domain=x)


def _simulate_refits(
    basis: NestedPolynomialBasis, x: FloatArray, truth: GroundTruth, refits: int, seed: int, x_domain: FloatArray
) -> BiasVariance:
    """Draw the samples at `x`, and average their errors over the range of `x_domain`."""
    if refits < 2:
        raise DataError(f"refits is {refits}. A variance needs at least 2.")
    rng = np.random.default_rng([seed, RandomStream.REFITS])
    samples = truth.mean(x) + truth.noise(rng, np.tile(x, (refits, 1)))
    coordinates = samples @ basis.training_matrix
    mean_coordinates = coordinates.mean(axis=0)

    nodes, weights = _build_quadrature(x_domain)
    basis_matrix = basis.evaluate_at(nodes)
    mean_curves = np.cumsum((basis_matrix * mean_coordinates).T, axis=0)
    squared_bias = _integrate_squared_difference(mean_curves, truth.mean(nodes), weights)

    # A fit is linear in its coordinates, so their covariance gives its variance without evaluating each refit.
    deviations = coordinates - mean_coordinates
    terms = (deviations.T @ deviations / refits) * (basis_matrix.T * weights @ basis_matrix)
    variance = discard_rounding_error(terms.cumsum(axis=0).cumsum(axis=1).diagonal(), samples)
    return BiasVariance(basis, samples, coordinates, squared_bias, variance, truth.noise_variance)


@dataclass(frozen=True, eq=False)
class LearningCurvePoint:
    """One training size: one sample's `x` and `fits`, and the errors by degree, NaN where unsupported."""

    x: FloatArray
    fits: NestedPolynomialFits
    training_mse: FloatArray
    holdout_mse: FloatArray


def expected_learning(
    x: FloatArray, truth: GroundTruth, seed: int, refits: int = LEARNING_REFIT_COUNT
) -> list[LearningCurvePoint]:
    """For each of TRAINING_SIZES, average the errors over `refits` samples of `truth`, drawn with `seed`.

    A sample has one row at the midpoint of each equal interval of the range of `x`.
    """
    points = []
    for size in TRAINING_SIZES:
        # Rows on the endpoints would give the ends more weight in training than they have among new rows.
        midpoints = x.min() + np.ptp(x) * (np.arange(size) + 0.5) / size
        basis = build_nested_basis(midpoints)
        simulation = _simulate_refits(basis, midpoints, truth, refits, seed, x_domain=x)
        fits = fit_nested_polynomials(basis, simulation.samples[0])
        training_mse = _pad_degrees(basis.compute_training_mse(simulation.samples))
        points.append(LearningCurvePoint(midpoints, fits, training_mse, _pad_degrees(simulation.expected_mse)))
    return points


def compute_observed_learning_curve(
    x: FloatArray, y: FloatArray, validation: Rows, seed: int
) -> list[LearningCurvePoint]:
    """Fit growing prefixes of the rows (`x`, `y`), shuffled with `seed`, and score each on `validation`."""
    order = np.random.default_rng([seed, RandomStream.ROW_ORDER]).permutation(len(x))
    points = []
    for size in list_training_sizes(len(x)):
        rows = order[:size]
        fits = fit_degrees(x[rows], y[rows])
        holdout_mse = fits.compute_mse(*validation)
        points.append(LearningCurvePoint(x[rows], fits, _pad_degrees(fits.mse), _pad_degrees(holdout_mse)))
    return points


def list_training_sizes(n: int) -> tuple[int, ...]:
    """Return the TRAINING_SIZES below `n`, then `n`."""
    return (*(size for size in TRAINING_SIZES if size < n), n)


def _pad_degrees(errors: FloatArray) -> FloatArray:
    padded = np.full(MAX_DEGREE + 1, np.nan)
    padded[: len(errors)] = errors
    return padded


def _integrate_squared_difference(curves: FloatArray, reference: FloatArray, weights: FloatArray) -> FloatArray:
    return discard_rounding_error((curves - reference) ** 2 @ weights, reference)


def _evaluate_partial_sums(legendre_coefficients: FloatArray, u: FloatArray) -> FloatArray:
    terms = np.polynomial.legendre.legvander(u, len(legendre_coefficients) - 1) * legendre_coefficients
    return np.cumsum(terms.T, axis=0)


def _build_quadrature(x: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return nodes across the range of `x`, and weights that sum to 1."""
    nodes, weights = _compute_gauss_legendre_rule()
    return x.min() + np.ptp(x) * (nodes + 1) / 2, weights / 2


@cache
def _compute_gauss_legendre_rule() -> tuple[FloatArray, FloatArray]:
    return np.polynomial.legendre.leggauss(QUADRATURE_NODE_COUNT)
