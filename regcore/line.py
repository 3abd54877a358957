"""A straight line in one predictor, and its squared-error loss."""

import math
from dataclasses import dataclass

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import EPSILON, FloatArray, is_constant
from regcore.linalg.least_squares import solve_least_squares
from regcore.linalg.quadratic_loss import QuadraticLoss


@dataclass(frozen=True)
class Line:
    """y = `height` + `slope`·(x − `pivot`). With the pivot near the mean of x, slope and height are nearly independent."""

    slope: float
    height: float = 0.0
    pivot: float = 0.0

    def __call__(self, x: FloatArray) -> FloatArray:
        return self.height + self.slope * (x - self.pivot)

    @property
    def intercept(self) -> float:
        return self.height - self.slope * self.pivot

    def compute_sse(self, x: FloatArray, y: FloatArray) -> float:
        """Return the sum of squared residuals of the points (`x`, `y`)."""
        residuals = y - self(x)
        return float(residuals @ residuals)


def interpolate_line(x: FloatArray, y: FloatArray, pivot: float) -> Line:
    """Return the line through the two points (`x`, `y`), expressed about `pivot`."""
    slope = float((y[1] - y[0]) / (x[1] - x[0]))
    return Line(slope, float(y[0] + slope * (pivot - x[0])), pivot)


def compute_slope_scale(x: FloatArray, y: FloatArray, *, intercept: bool = True) -> float:
    """Return the scale of `y` divided by that of `x`, which bounds the magnitude of the least-squares slope.

    The scale is the standard deviation, or the root mean square for a constant column or without an `intercept`.
    """

    def compute_scale(values: FloatArray) -> float:
        is_centered = intercept and not is_constant(values)
        return float(np.std(values) if is_centered else np.sqrt(np.mean(values**2))) or 1.0

    return compute_scale(y) / compute_scale(x)


def build_sse_loss(x: FloatArray, y: FloatArray, pivot: float, *, intercept: bool = True) -> QuadraticLoss:
    """Return the SSE on (`x`, `y`) as a function of slope and height at `pivot`. Without `intercept`, height is 0."""
    matrix = build_pivoted_matrix(x, pivot, intercept)
    solution = solve_least_squares(matrix, y)
    term_count = matrix.shape[1]
    center = np.zeros(2)
    center[:term_count] = solution.coefficients
    curvature = np.eye(2)
    curvature[:term_count, :term_count] = matrix.T @ matrix
    is_exact = np.linalg.norm(solution.residuals) <= 4 * EPSILON * np.linalg.norm(y)  # Only rounding error remains.
    return QuadraticLoss(center, curvature, 0.0 if is_exact else float(solution.residuals @ solution.residuals))


def build_design_matrix(x: FloatArray, *, intercept: bool = True) -> FloatArray:
    """Return the columns [1, `x`], or only [`x`] without an `intercept`."""
    return np.column_stack([np.ones(len(x)), x] if intercept else [x])


def build_pivoted_matrix(x: FloatArray, pivot: float, intercept: bool) -> FloatArray:
    """Return the columns [`x` − `pivot`, 1], or only [`x`] without an `intercept`. Raises DataError if singular."""
    is_singular = is_constant(x) if intercept else not x.any()
    if is_singular:
        raise DataError(f"Every point has {'the same x' if intercept else 'x = 0'}, so all slopes fit equally well.")
    return np.column_stack([x - pivot, np.ones(len(x))] if intercept else [x])


def compute_gaussian_log_likelihood(sse: FloatArray, n: int, sigma: float) -> FloatArray:
    """Return the log density of `n` independent N(0, `sigma`²) residuals whose squares sum to `sse`."""
    return -n * math.log(sigma * math.sqrt(2 * math.pi)) - sse / (2 * sigma**2)


def compute_correlation(x: FloatArray, y: FloatArray) -> float:
    """Return Pearson's correlation of `x` and `y`, or NaN if either is constant."""
    return np.nan if is_constant(x) or is_constant(y) else float(np.corrcoef(x, y)[0, 1])
