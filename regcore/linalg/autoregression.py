"""Regression errors with the correlation ρ^|s − t| between times s and t, estimated by restricted maximum likelihood.

The search is over θ = artanh ρ. The rows are reduced once to cross-products, so no step depends on their number.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy import optimize

from regcore.linalg.arrays import FloatArray, IntArray

_MAX_THETA = math.atanh(0.9999)
_GRID_SIZE = 41  # The restricted likelihood of a short series can have several maxima.
_DIFFERENCE_STEP = 0.01


@dataclass(frozen=True, eq=False)
class AutoregressionDf:
    """Satterthwaite degrees of freedom that allow for the uncertainty of ρ, for contrasts of p coefficients.

    root: (p, k), a root of the coefficients' covariance.
    sensitivity: (k, k), the covariance's change for one standard error of θ, in coordinates where it is I.
    """

    root: FloatArray
    sensitivity: FloatArray
    residual_df: int

    @property
    def operations_per_row(self) -> int:
        """The cost of `compute_row_dfs` for one contrast, beyond that of its variance."""
        return 0

    def __call__(self, contrasts: FloatArray) -> tuple[float, float]:
        """Return Fai and Cornelius's denominator degrees of freedom for `contrasts` (q, p), and a factor of 1 on F."""
        directions = np.linalg.qr((contrasts @ self.root).T).Q
        dfs = self._convert_to_df(np.linalg.eigvalsh(directions.T @ self.sensitivity @ directions))
        if dfs.min() <= 2:
            return float(dfs.min()), 1.0
        expectation = float((dfs / (dfs - 2)).sum())
        return 2 * expectation / (expectation - len(dfs)), 1.0

    def compute_row_dfs(self, contrasts: FloatArray) -> FloatArray:
        """Return the degrees of freedom of each row of `contrasts` (q, p)."""
        effects = contrasts @ self.root
        with np.errstate(invalid="ignore"):
            effects /= np.abs(effects).max(axis=1, keepdims=True)
        return self._convert_to_df(np.vecdot(effects @ self.sensitivity, effects) / np.vecdot(effects, effects))

    def _convert_to_df(self, relative_changes: FloatArray) -> FloatArray:
        return np.asarray((2 / (2 / self.residual_df + relative_changes**2)).clip(1))


@dataclass(frozen=True, eq=False)
class Autoregression:
    """The estimate `rho`, and the time `gaps` (n − 1,) between consecutive rows.

    `covariance_change` (k, k) is the change in the covariance of the coefficients on the orthonormal columns for one
    standard error of θ, divided by the estimate of σ².
    """

    rho: float
    gaps: IntArray
    covariance_change: FloatArray

    @property
    def log_determinant(self) -> float:
        """The logarithm of the determinant of the errors' correlation matrix."""
        return float(np.log1p(-(self.rho ** (2 * self.gaps))).sum())

    def whiten_columns(self, columns: FloatArray) -> FloatArray:
        """Return the Prais–Winsten transform of `columns` (n, m), scaled so that the errors keep their variance."""
        correlations = (self.rho**self.gaps)[:, None]
        return np.vstack([columns[:1], (columns[1:] - correlations * columns[:-1]) / np.sqrt(1 - correlations**2)])


class _RestrictedLikelihood:
    """The profile likelihood of θ for `columns` (n, k + 1), the last of which is the response."""

    def __init__(self, columns: FloatArray, gaps: IntArray) -> None:
        self._df = len(columns) - columns.shape[1] + 1
        self._first = np.outer(columns[0], columns[0])
        self._gaps, self._counts = np.unique(gaps, return_counts=True)
        # Products of differences do not cancel as ρ approaches 1.
        moments = []
        for gap in self._gaps:
            positions = np.flatnonzero(gaps == gap)
            previous = columns[positions]
            differences = columns[positions + 1] - previous
            cross = differences.T @ previous
            moments.append([differences.T @ differences, cross + cross.T, previous.T @ previous])
        self._moments = np.array(moments)

    def compute_deviance(self, theta: float) -> float:
        """Return −2 times the restricted log-likelihood at `theta`, up to a constant."""
        logs = 2 * np.log(np.diag(self._factorize(theta)))
        log_determinant = self._counts @ np.log1p(-(math.tanh(theta) ** (2 * self._gaps)))
        return float(self._df * logs[-1] + logs[:-1].sum() + log_determinant)

    def compute_covariance(self, theta: float) -> tuple[FloatArray, float]:
        """Return the coefficients' covariance at `theta`, and the estimate of σ²."""
        lower = self._factorize(theta)
        inverse = np.linalg.inv(lower[:-1, :-1])
        variance = float(lower[-1, -1]) ** 2 / self._df
        return variance * inverse.T @ inverse, variance

    def _factorize(self, theta: float) -> FloatArray:
        correlations = (math.tanh(theta) ** self._gaps)[:, None]
        factors = (1 - correlations) ** np.arange(3) / (1 - correlations**2)
        return np.asarray(np.linalg.cholesky(self._first + np.tensordot(factors, self._moments)))


def estimate_autoregression(orthonormal: FloatArray, residuals: FloatArray, gaps: IntArray) -> Autoregression:
    """Estimate ρ from the `orthonormal` design (n, k) and its least-squares `residuals`, which are not all 0.

    `gaps` are the positive numbers of time steps between consecutive rows.
    """
    likelihood = _RestrictedLikelihood(np.column_stack([orthonormal, residuals / np.linalg.norm(residuals)]), gaps)
    grid = np.linspace(_MAX_THETA, -_MAX_THETA, _GRID_SIZE)
    best = int(np.argmin([likelihood.compute_deviance(theta) for theta in grid]))
    bounds = (grid[min(best + 1, _GRID_SIZE - 1)], grid[max(best - 1, 0)])
    theta = optimize.minimize_scalar(likelihood.compute_deviance, bounds=bounds, options={"xatol": 1e-10}).x

    below, center, above = (likelihood.compute_deviance(theta + sign * _DIFFERENCE_STEP) for sign in (-1, 0, 1))
    information = (below - 2 * center + above) / (2 * _DIFFERENCE_STEP**2)
    standard_error = 1 / math.sqrt(max(information, 1 / _MAX_THETA**2))  # At a bound, the likelihood is flat.
    low, high = (likelihood.compute_covariance(theta + sign * _DIFFERENCE_STEP)[0] for sign in (-1, 1))
    change = (high - low) / (2 * _DIFFERENCE_STEP) * standard_error / likelihood.compute_covariance(theta)[1]
    return Autoregression(math.tanh(theta), gaps, change)
