"""Least-squares, Huber and quantile lines for the lesson on metrics and outliers, and that lesson's example data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regcore import examples
from regcore.errors import DataError
from regcore.examples import Dataset
from regcore.linalg.arrays import FloatArray, IntArray, is_constant
from regcore.linalg.least_squares import compute_squared_row_norms, factorize_gram, solve_least_squares
from regcore.line import Line
from regcore.models.huber import fit_huber
from regcore.models.pinball import fit_quantile

HUBER_TOLERANCE = 1e-6  # Sufficient for four displayed digits, and faster than the solver's default.
_ZERO_SLOPE_TOLERANCE = 1e-14  # Relative to max|y|: the rounding error in a slope that is exactly 0.
_ON_LINE_TOLERANCE = 1e-12  # Relative to the largest fitted value: the rounding error at an interpolated point.


@dataclass(frozen=True)
class LineComparison:
    """Three lines fitted to the same points. `huber_weights` (n,) are the rows' final weights in the Huber fit."""

    least_squares: Line
    huber: Line
    median: Line
    huber_weights: FloatArray

    @property
    def lines(self) -> tuple[Line, Line, Line]:
        return self.least_squares, self.huber, self.median

    @property
    def slopes(self) -> list[float]:
        return [line.slope for line in self.lines]


class LineFitter:
    """Fits lines to any y at a fixed `x`, reusing one centered and scaled design matrix."""

    def __init__(self, x: FloatArray) -> None:
        if is_constant(x):
            raise DataError("Every point has the same x, so all slopes fit equally well. Choose other data.")
        self._center = float(x.mean())
        self._scale = float(np.ptp(x))
        self._matrix = np.column_stack([np.ones(len(x)), (x - self._center) / self._scale])

    @property
    def leverage(self) -> FloatArray:
        return compute_squared_row_norms(self._matrix, factorize_gram(self._matrix).inverse_root)

    def fit_least_squares(self, y: FloatArray) -> Line:
        """Return the least-squares line of `y`."""
        return self._to_line(solve_least_squares(self._matrix, y).coefficients, y)

    def fit_quantile(self, y: FloatArray, quantile: float) -> Line:
        """Return the line that minimizes the pinball loss of `y` at `quantile`."""
        return self._to_line(fit_quantile(self._matrix, y, quantile).coefficients, y)

    def compare_losses(self, y: FloatArray) -> LineComparison:
        """Fit `y` with the squared, Huber and absolute losses."""
        huber = fit_huber(self._matrix, y, tolerance=HUBER_TOLERANCE)
        return LineComparison(
            self.fit_least_squares(y), self._to_line(huber.coefficients, y), self.fit_quantile(y, 0.5), huber.weights
        )

    def _to_line(self, coefficients: FloatArray, y: FloatArray) -> Line:
        height, scaled_slope = coefficients.tolist()
        if abs(scaled_slope) <= _ZERO_SLOPE_TOLERANCE * np.abs(y).max():
            scaled_slope = 0.0
        return Line(scaled_slope / self._scale, height, self._center)


def add_outlier(values: FloatArray, indices: int | IntArray, size: float) -> FloatArray:
    """Return a copy of `values` with `size` added at `indices`."""
    contaminated = values.copy()
    contaminated[indices] += size
    return contaminated


def compute_fraction_below(line: Line, x: FloatArray, y: FloatArray) -> float:
    """Return the fraction of the points (`x`, `y`) that lie strictly below `line`."""
    fitted = line(x)
    return float((y < fitted - _ON_LINE_TOLERANCE * np.abs(fitted).max()).mean())


def generate_clean_predictions(seed: int = 42) -> Dataset:
    """Return `examples.outlier` for `seed`, with an outlier of size 0."""
    return examples.outlier(seed, size=0)


def generate_random_walks(seed: int = 7, row_count: int = 100) -> Dataset:
    """Return two independent Gaussian random walks of `row_count` steps, drawn from `seed`."""
    x, y = np.random.default_rng(seed).standard_normal((2, row_count)).cumsum(axis=1)
    about = (
        "Generated: x and y each take a random step every day, independently of each other. "
        "The opening seed was chosen for its high R². Others are under Options."
    )
    return Dataset("Two unrelated series", pd.DataFrame({"x": x, "y": y}), "y", ("x",), about=about)
