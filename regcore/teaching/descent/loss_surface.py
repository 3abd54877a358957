"""MSE(θ) = (1/n)‖y − Φθ‖² for Φ = [1, z], where z = (x − shift)/scale is the transformed predictor.

Everything derives from the mean and variance of z. Forming ΦᵀΦ would lose the small eigenvalue of an uncentered x.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray
from regcore.linalg.quadratic_loss import QuadraticLoss
from regcore.line import Line, build_sse_loss

# These keep squared coefficients, eigenvalues and their products far from overflow and underflow.
_MIN_MAGNITUDE = 1e-30
_MAX_MAGNITUDE = 1e30


@dataclass(frozen=True, eq=False)
class LossSurface:
    """The MSE as a function of θ. `best_line` is the least-squares line, pivoted at the mean of `x`."""

    x: FloatArray
    y: FloatArray
    best_line: Line
    min_mse: float
    x_std: float  # With divisor n.
    shift: float = 0.0
    scale: float = 1.0

    def standardize(self, centering: float = 1.0, scaling: float = 1.0) -> Self:
        """Return the surface for a standardized x. `centering` and `scaling` run from 0 (none) to 1 (complete)."""
        return replace(self, shift=centering * self.best_line.pivot, scale=self.x_std**scaling)

    @property
    def z(self) -> FloatArray:
        return (self.x - self.shift) / self.scale

    @property
    def z_mean(self) -> float:
        return (self.best_line.pivot - self.shift) / self.scale

    @property
    def z_variance(self) -> float:
        return (self.x_std / self.scale) ** 2

    @property
    def z_mean_square(self) -> float:
        return self.z_mean**2 + self.z_variance

    @cached_property
    def optimum(self) -> FloatArray:
        slope = self.best_line.slope * self.scale
        return np.array([self.best_line.height - slope * self.z_mean, slope])

    @property
    def hessian(self) -> FloatArray:
        return 2 * np.array([[1, self.z_mean], [self.z_mean, self.z_mean_square]])

    @cached_property
    def eigenvalues(self) -> FloatArray:
        """The Hessian's eigenvalues, descending. The smaller comes from the determinant, which avoids cancellation."""
        largest = 1 + self.z_mean_square + math.hypot(1 - self.z_mean_square, 2 * self.z_mean)
        return np.array([largest, 4 * self.z_variance / largest])

    @cached_property
    def eigenvectors(self) -> FloatArray:
        """The Hessian's unit eigenvectors as rows, in the order of `eigenvalues`."""
        half_eigenvalue = self.eigenvalues[0] / 2
        # Of the two formulas for the eigenvector, use the one that subtracts the smaller number.
        if self.z_mean_square > 1:
            a = self.z_mean
            b = half_eigenvalue - 1
        else:
            a = half_eigenvalue - self.z_mean_square
            b = self.z_mean
        norm = math.hypot(a, b)
        return np.array([[a, b], [-b, a]]) / norm if norm else np.eye(2)

    @property
    def condition_number(self) -> float:
        return float(self.eigenvalues[0] / self.eigenvalues[1])

    @property
    def stability_limit(self) -> float:
        """Batch descent converges from every start if and only if its learning rate is below this."""
        return float(2 / self.eigenvalues[0])

    @property
    def overshoot_limit(self) -> float:
        """The largest learning rate at which batch descent never overshoots."""
        return self.stability_limit / 2

    @property
    def quadratic_loss(self) -> QuadraticLoss:
        return QuadraticLoss(self.optimum, self.hessian / 2, self.min_mse)

    def compute_excess_mse(self, theta: ArrayLike) -> FloatArray:
        """Return MSE(`theta`) − `min_mse`, for coefficients along the last axis."""
        height_error, slope_error = self._compute_errors(theta)
        return height_error**2 + self.z_variance * slope_error**2

    def compute_gradient(self, theta: ArrayLike) -> FloatArray:
        """Return −(2/n)·Φᵀ(y − Φ·`theta`), for coefficients along the last axis."""
        height_error, slope_error = self._compute_errors(theta)
        return 2 * np.stack([height_error, self.z_mean * height_error + self.z_variance * slope_error], axis=-1)

    def compute_relative_distance(self, start: FloatArray, coefficients: FloatArray) -> FloatArray:
        """Return the distance from each row of `coefficients` to the optimum, divided by `start`'s unless that is 0."""
        return np.hypot(*(coefficients - self.optimum).T) / (math.dist(start, self.optimum) or 1.0)

    def predict(self, theta: ArrayLike, x: FloatArray) -> FloatArray:
        """Return predictions at the untransformed `x`, one row for each row of `theta`."""
        coefficients = np.asarray(theta, float)
        return coefficients[..., :1] + coefficients[..., 1:] * ((x - self.shift) / self.scale)

    def _compute_errors(self, theta: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """Return how `theta`'s line differs from the best one: in height at the mean of z, and in slope."""
        error = np.asarray(theta, float) - self.optimum
        return error[..., 0] + self.z_mean * error[..., 1], error[..., 1]


def build_loss_surface(x: ArrayLike, y: ArrayLike, *, standardize: bool = False) -> LossSurface:
    """Return the MSE surface for regressing `y` (n,) on `x` (n,), which `standardize` centers and scales."""
    x = np.asarray(x, float)
    y = np.asarray(y, float)
    if x.ndim != 1 or x.shape != y.shape or not len(x) or not np.isfinite(np.stack([x, y])).all():
        raise DataError("Gradient descent needs one x and one y in every row, all finite. Drop the other rows.")
    magnitudes = np.abs(np.stack([x, y])).max(axis=1)
    if any(magnitude and not _MIN_MAGNITUDE < magnitude < _MAX_MAGNITUDE for magnitude in magnitudes):
        raise DataError("These numbers are too large or too small to descend on. Change their units.")
    pivot = float(x.mean())
    sse_loss = build_sse_loss(x, y, pivot)
    slope, height = sse_loss.center.tolist()
    surface = LossSurface(x, y, Line(slope, height, pivot), sse_loss.minimum / len(x), float(x.std()))
    return surface.standardize() if standardize else surface
