"""The negative binomial likelihood, with variance μ + μ²/θ and the log link, and the estimation of θ."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import override

import numpy as np
import pandas as pd
from scipy import special

from regcore.linalg.arrays import FloatArray, apply_blockwise, iter_row_blocks
from regcore.models.likelihood import Family, Likelihood
from regcore.models.links import LOG, Link
from regcore.reweighting import IRLSStep

# On η. Steps ignore the small dependence of θ on β, so they converge linearly, though at a rate of about 1/√n.
_TOLERANCE = 1e-8
_REFACTORIZATION_THRESHOLD = 0.05
_LOG_THETA_TOLERANCE = 1e-5  # Newton's method squares the error, so an update this small leaves about 1e-10.
_MAX_LOG_THETA_STEP = 2.0
_MAX_THETA_ITER = 60
# θ relative to the mean count. Beyond it, the extra variance is under a millionth, and θ's score is rounding error.
_MAX_RELATIVE_THETA = 1e6


@dataclass(frozen=True)
class NegativeBinomialFamily(Family):
    """A count with V(μ) = μ + μ²/`theta`. An infinite `theta` gives the Poisson family."""

    theta: float

    @override
    def compute_variance(self, mean: FloatArray) -> FloatArray:
        return mean + mean**2 / self.theta

    @override
    def compute_unit_deviance(self, y: FloatArray, mean: FloatArray) -> FloatArray:
        if math.isinf(self.theta):
            return np.asarray(2 * special.kl_div(y, mean))
        log_ratio = np.log(np.divide(y, mean, out=np.ones(len(y)), where=y > 0))
        return np.asarray(2 * (y * log_ratio - (y + self.theta) * np.log1p((y - mean) / (mean + self.theta))))

    @override
    def compute_separation_signs(self, y: FloatArray) -> FloatArray:
        return np.asarray((y > 0) - 1.0)


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Likelihood):
    """The likelihood of the counts `y` for a fixed `theta`."""

    theta: float
    family: NegativeBinomialFamily = field(init=False)
    link: Link = field(default=LOG, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "family", NegativeBinomialFamily(self.theta))

    @override
    def compute_step(self, linear_predictor: FloatArray) -> IRLSStep:
        return self._compute_step_at(linear_predictor, self.theta)

    @override
    def compute_information(self, linear_predictor: FloatArray) -> FloatArray:
        return self.apply_weights(1 / (np.exp(-linear_predictor) + 1 / self.theta))

    def _compute_step_at(self, linear_predictor: FloatArray, theta: float) -> IRLSStep:
        def compute_block(y: FloatArray, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            mean = np.exp(eta)
            shrinkage = 1 / (1 + mean / theta)
            return mean * shrinkage * (1 + y / theta) * shrinkage, (y - mean) * shrinkage

        weights, scores = map(self.apply_weights, apply_blockwise(compute_block, self.y, linear_predictor))
        return IRLSStep(weights, scores, _TOLERANCE, _REFACTORIZATION_THRESHOLD)


@dataclass(frozen=True, eq=False)
class ProfiledNegativeBinomial(NegativeBinomial):
    """The likelihood with θ at its maximum for each η. `theta` is the latest estimate, from which the next starts."""

    @override
    def compute_step(self, linear_predictor: FloatArray) -> IRLSStep:
        return self._compute_step_at(linear_predictor, self.update_theta(linear_predictor))

    def update_theta(self, linear_predictor: FloatArray) -> float:
        """Set `theta` to its maximum-likelihood estimate at `linear_predictor`, and return it."""
        mean = np.exp(linear_predictor)
        max_log_theta = math.log(_MAX_RELATIVE_THETA * max(self._mean_count, 1.0))
        log_theta = math.log(self.theta) if math.isfinite(self.theta) else max_log_theta - 10
        low = -math.inf
        high = math.inf
        for _ in range(_MAX_THETA_ITER):
            theta = math.exp(log_theta)
            score, information = self.differentiate_in_theta(mean, theta)
            if not math.isfinite(score) or not self._mean_count:  # A trial η that overflows is about to be halved.
                return self.theta
            curvature = theta * information - score  # That of the likelihood in log θ, divided by θ.
            step = score / curvature if curvature > 0 else math.copysign(math.inf, score)
            step = max(-_MAX_LOG_THETA_STEP, min(step, _MAX_LOG_THETA_STEP))
            low, high = (log_theta, high) if score > 0 else (low, log_theta)
            log_theta = log_theta + step if low <= log_theta + step <= high else (low + high) / 2
            if abs(step) < _LOG_THETA_TOLERANCE or log_theta > max_log_theta:
                break
        object.__setattr__(self, "theta", math.exp(log_theta) if log_theta <= max_log_theta else math.inf)
        return self.theta

    def differentiate_in_theta(self, mean: FloatArray, theta: float) -> tuple[float, float]:
        """Return the score and the observed information of `theta`, with the rows' `mean` fixed."""
        counts, totals = self._count_table
        score = float((special.digamma(counts + theta) - special.digamma(theta)) @ totals)
        information = float((special.zeta(2, theta) - special.zeta(2, counts + theta)) @ totals)
        for rows in iter_row_blocks(len(mean)):
            block = mean[rows]
            reciprocal = 1 / (block + theta)
            relative_error = (block - self.y[rows]) * reciprocal
            score += float(self.apply_weights(relative_error - np.log1p(block / theta), rows).sum())
            information += float(self.apply_weights(relative_error - block / theta, rows) @ reciprocal)
        return score, information

    @cached_property
    def _count_table(self) -> tuple[FloatArray, FloatArray]:
        return build_count_table(self.y, self.weights)

    @cached_property
    def _mean_count(self) -> float:
        return float(np.average(self.y, weights=self.weights))


def build_count_table(y: FloatArray, weights: FloatArray | None) -> tuple[FloatArray, FloatArray]:
    """Return the distinct values of `y` and the total of `weights` for each, which saves evaluating gamma functions."""
    codes, counts = pd.factorize(y)
    return counts, np.bincount(codes, weights).astype(np.float64)


def compute_saturated_log_likelihood(y: FloatArray, weights: FloatArray | None, theta: float) -> float:
    """Return the log-likelihood of the counts `y` with `weights` at μ = y, for `theta`, which may be infinite."""
    counts, totals = build_count_table(y, weights)
    is_positive = counts > 0  # A count of 0 has a probability of 1.
    counts = counts[is_positive]
    if math.isinf(theta):
        log_probabilities = counts * (np.log(counts) - 1) - special.gammaln(counts + 1)
    else:
        log_coefficients = -special.betaln(counts, theta) - np.log(counts)
        log_probabilities = log_coefficients - theta * np.log1p(counts / theta) - counts * np.log1p(theta / counts)
    return float(log_probabilities @ totals[is_positive])
