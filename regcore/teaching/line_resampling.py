"""The sampling distribution of a least-squares line, by simulation."""

import math
from dataclasses import dataclass

import numpy as np

from regcore.errors import DataError
from regcore.examples import GroundTruth
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.linalg.least_squares import solve_least_squares
from regcore.line import Line, build_pivoted_matrix
from regcore.models.result import compute_critical_value


@dataclass(frozen=True)
class LineResamples:
    """The line fitted to each row of `samples`, and the `target` line that they all estimate."""

    target: Line
    slopes: FloatArray
    heights: FloatArray
    margins: FloatArray  # The half-width of each slope's 95% interval.
    samples: FloatArray
    std_errors: FloatArray

    def compute_slope_sd(self, sample_count: int) -> float:
        """Return the standard deviation of the first `sample_count` slopes, which their standard errors estimate."""
        return float(self.slopes[:sample_count].std(ddof=1)) if sample_count > 1 else np.nan

    @property
    def is_covered(self) -> BoolArray:
        """Whether each interval contains the target slope."""
        return np.abs(self.slopes - self.target.slope) <= self.margins


def resample_line(
    x: FloatArray, y: FloatArray, truth: GroundTruth | None, sample_count: int, seed: int, *, intercept: bool = True
) -> LineResamples:
    """Fit a line to each of `sample_count` samples at the same `x`, drawn from `seed`.

    With a `truth`, each sample has new noise. Otherwise it is a residual bootstrap of the line fitted to `y`.
    """
    pivot = float(x.mean()) if intercept else 0.0
    matrix = build_pivoted_matrix(x, pivot, intercept)
    rng = np.random.default_rng(seed)
    solution = solve_least_squares(matrix, truth.mean(x) if truth else y)
    df = len(x) - matrix.shape[1]
    if df < 1:
        raise DataError("There are too few points to estimate the noise. Add some.")
    if truth:
        samples = truth.mean(x) + truth.noise(rng, np.tile(x, (sample_count, 1)))
    else:
        # The residuals' variance is smaller than the noise's by the factor df/n.
        noise = (solution.residuals - solution.residuals.mean()) * math.sqrt(len(x) / df)
        samples = y - solution.residuals + rng.choice(noise, (sample_count, len(x)))
    coefficients = solution.factorization.apply_inverse(matrix.T @ samples.T)
    sigmas = np.linalg.norm(samples.T - matrix @ coefficients, axis=0) / math.sqrt(df)
    if sigmas.max() <= 1e-13 * np.abs(samples).max():  # The residuals are rounding error.
        raise DataError("These points lie exactly on a line, so every sample would be the same. Add some noise.")
    std_errors = sigmas * np.linalg.norm(solution.factorization.inverse_root[0])
    target = Line(float(solution.coefficients[0]), float(solution.coefficients[1]) if intercept else 0.0, pivot)
    heights = coefficients[1] if intercept else np.zeros(sample_count)
    margins = compute_critical_value(0.95, df) * std_errors
    return LineResamples(target, coefficients[0], heights, margins, samples, std_errors)
