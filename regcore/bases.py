"""Basis expansions: ŷ = w₀ + w₁φ₁(u) + ... + w_m·φ_m(u).

Each fit minimizes RSS/n + λ·(w₁² + ... + w_m²), where u is x rescaled to [−1, 1] over the training rows.
Every basis function has a maximum of about 1, so the weights are comparable and are penalized unstandardized.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
lazy from scipy.interpolate import BSpline

from regcore.degrees import Rescaling, fit_degrees
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.penalties import condense, solve_path

GAUSSIAN_WIDTH = 0.7  # In units of the center spacing: neighbors overlap but remain distinguishable.


class Basis(StrEnum):
    POLYNOMIAL = "polynomial"
    SPLINE = "spline"
    GAUSSIAN = "gaussian"


def evaluate_powers(u: FloatArray, count: int) -> FloatArray:
    """Return the powers 1 to `count` of `u` as columns."""
    return np.vander(u, count + 1, increasing=True)[:, 1:]


def evaluate_splines(u: FloatArray, count: int) -> FloatArray:
    """Return `count` B-splines with uniform knots at `u`, as columns. Their degree is min(3, `count`).

    A complete B-spline basis sums to 1, so the first function is omitted in favor of the intercept.
    """
    if not count:
        return np.empty((len(u), 0))
    degree = min(3, count)
    knots = np.pad(np.linspace(-1, 1, count - degree + 2), degree, mode="edge")
    return np.asarray(BSpline(knots, np.eye(count + 1)[:, 1:], degree)(u))


def evaluate_gaussians(u: FloatArray, count: int) -> FloatArray:
    """Return Gaussians at `u` as columns, centered on the midpoints of `count` equal intervals of [−1, 1]."""
    spacing = 2 / max(count, 1)
    distances = u[:, None] + 1 - spacing * (np.arange(count) + 0.5)
    return np.exp(-0.5 * (distances / (GAUSSIAN_WIDTH * spacing)) ** 2)


BASES: frozendict[str, Callable[[FloatArray, int], FloatArray]] = frozendict(
    {Basis.POLYNOMIAL: evaluate_powers, Basis.SPLINE: evaluate_splines, Basis.GAUSSIAN: evaluate_gaussians}
)


@dataclass(frozen=True, eq=False)
class Expansion:
    """A fit at k points: `total` = `constant` + `functions` @ `weights`, where `functions` has shape (k, m)."""

    constant: float
    weights: FloatArray
    functions: FloatArray
    total: FloatArray

    def truncate_terms(self, fraction: float) -> Expansion:
        """Return the partial sum of the first `fraction` of the terms. A fractional last term is scaled down."""
        if fraction >= 1:
            return self
        term_count = len(self.weights)
        weights = self.weights * np.clip(fraction * term_count - np.arange(term_count), 0, 1)
        return Expansion(self.constant, weights, self.functions, self.constant + self.functions @ weights)


def expand(
    basis: str, x: FloatArray, y: FloatArray, x_new: FloatArray, penalty: float = 0.0
) -> Callable[[int], Expansion]:
    """Return a function from a number of `basis` functions to their fit of `y` on `x`, evaluated at `x_new`.

    `penalty` is the ridge λ. Underdetermined spline or Gaussian weights take the minimum-norm solution.
    """
    if basis not in BASES:
        raise DataError(f"There is no basis named {basis!r}. The bases are {format_list(BASES)}.")
    rescale = Rescaling(float(x.min()), float(x.max()))
    u_new = rescale(x_new)
    if basis == Basis.POLYNOMIAL:
        # Large weights on powers cancel, so the total comes from the well-conditioned fit and not from their sum.
        fits = fit_degrees(x, y, penalty=penalty)
        totals = fits.predict(x_new)

        def select_degree(degree: int) -> Expansion:
            constant, *weights = fits.weights[fits.basis.validate_degree(degree), : degree + 1]
            return Expansion(constant, np.array(weights), evaluate_powers(u_new, degree), totals[degree])

        return select_degree

    u_combined = np.concatenate([rescale(x), u_new])

    def fit_local_basis(count: int) -> Expansion:
        training_matrix, functions = np.split(BASES[basis](u_combined, count), [len(x)])
        if not count:
            return Expansion(float(y.mean()), np.empty(0), functions, np.full(len(u_new), y.mean()))
        path = solve_path(condense(training_matrix, y, standardize=False), penalty, mix=0)
        return Expansion(float(path.intercepts[0]), path.coefficients[0], functions, path.predict(functions)[:, 0])

    return fit_local_basis
