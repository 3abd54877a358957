"""The distribution of one row's target given its fitted mean, for prediction intervals and quantile residuals."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special
lazy from scipy import stats

from regcore.linalg.arrays import FloatArray

_MAX_COUNT = 1e12  # The search for a quantile slows down beyond this mean, and then fails.
_MIN_EXTRA_VARIANCE = 1e-9  # Relative to the mean. With less, a negative binomial's probability rounds to 1.


class Distribution(Protocol):
    """A family with its estimated shape."""

    def compute_cdf_limits(self, y: FloatArray, mean: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return P(Y < `y`) and P(Y ≤ `y`) for each row's `mean`."""

    def compute_quantile(self, probability: float, mean: FloatArray, log_mean_error: FloatArray) -> FloatArray:
        """Return the quantile at `probability` for new rows, whose log `mean` has the standard error `log_mean_error`."""


@dataclass(frozen=True)
class CountDistribution:
    """The negative binomial with variance μ + μ²/`theta`, which is the Poisson distribution if `theta` is infinite."""

    theta: float

    def compute_cdf_limits(self, y: FloatArray, mean: FloatArray) -> tuple[FloatArray, FloatArray]:
        return np.where(y > 0, self._compute_cdf(y - 1, mean), 0.0), self._compute_cdf(y, mean)

    def compute_quantile(self, probability: float, mean: FloatArray, log_mean_error: FloatArray) -> FloatArray:
        mean = np.where(mean < _MAX_COUNT, mean, np.nan)
        extra_variance = np.maximum(mean * _add_estimation_error(1 / self.theta, log_mean_error), _MIN_EXTRA_VARIANCE)
        return np.asarray(stats.nbinom.ppf(probability, mean / extra_variance, 1 / (1 + extra_variance)))

    def _compute_cdf(self, y: FloatArray, mean: FloatArray) -> FloatArray:
        if np.isinf(self.theta):
            return np.asarray(special.gammaincc(y + 1, mean))
        return np.asarray(special.betainc(self.theta, y + 1, self.theta / (self.theta + mean)))


@dataclass(frozen=True)
class GammaDistribution:
    """The gamma distribution with variance `dispersion`·μ²."""

    dispersion: float

    def compute_cdf_limits(self, y: FloatArray, mean: FloatArray) -> tuple[FloatArray, FloatArray]:
        probabilities = special.gammainc(1 / self.dispersion, y / mean / self.dispersion)
        return probabilities, probabilities

    def compute_quantile(self, probability: float, mean: FloatArray, log_mean_error: FloatArray) -> FloatArray:
        dispersion = _add_estimation_error(self.dispersion, log_mean_error)
        return np.asarray(mean * dispersion * special.gammaincinv(1 / dispersion, probability))


def _add_estimation_error(relative_variance: float, log_mean_error: FloatArray) -> FloatArray:
    """Return the squared coefficient of variation of a product of two independent factors with mean 1."""
    return relative_variance + (1 + relative_variance) * log_mean_error**2
