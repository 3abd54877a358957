"""The families, which hold no data, and the likelihoods that pair them with data and a link."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import override

import numpy as np
from scipy import special

from regcore.linalg.arrays import FloatArray, IntArray, apply_blockwise, iter_row_blocks
from regcore.models.likelihood import Family, Likelihood
from regcore.models.links import LOG, LOGIT, Link, SymmetricLink
from regcore.reweighting import IRLSStep

# On η. Newton's method squares the error, so an update this small leaves about 1e-12.
_NEWTON_TOLERANCE = 1e-6
# Weights this far out of date still reduce the error by a factor of ten thousand in each iteration.
_REFACTORIZATION_THRESHOLD = 1e-4


class BinomialFamily(Family):
    """A proportion from 0 to 1, with V(μ) = μ(1 − μ). The prior weights are the numbers of trials."""

    @override
    def compute_variance(self, mean: FloatArray) -> FloatArray:
        return mean * (1 - mean)

    @override
    def compute_unit_deviance(self, y: FloatArray, mean: FloatArray) -> FloatArray:
        return np.asarray(2 * (special.rel_entr(y, mean) + special.rel_entr(1 - y, 1 - mean)))

    @override
    def compute_separation_signs(self, y: FloatArray) -> FloatArray:
        return np.subtract(y == 1, y == 0, dtype=np.float64)


@dataclass(frozen=True)
class TweedieFamily(Family):
    """A nonnegative amount, with V(μ) = μ^`power`. `power` runs from 1 (Poisson) to 2 (gamma)."""

    power: float

    @override
    def compute_variance(self, mean: FloatArray) -> FloatArray:
        return np.asarray(mean**self.power)

    @override
    def compute_unit_deviance(self, y: FloatArray, mean: FloatArray) -> FloatArray:
        is_positive = y > 0
        log_y = np.log(y[is_positive])
        deviances = np.empty(len(y))
        deviances[is_positive] = self.compute_positive_deviance(log_y, np.log(mean[is_positive]))
        deviances[~is_positive] = 2 * mean[~is_positive] ** (2 - self.power) / (2 - self.power)
        return deviances

    @override
    def compute_separation_signs(self, y: FloatArray) -> FloatArray:
        return np.asarray((y > 0) - 1.0)

    def compute_positive_deviance(self, log_y: FloatArray, log_mean: FloatArray) -> FloatArray:
        """Return the unit deviance for y > 0 from `log_y` and `log_mean`, accurately even as the power nears 1 or 2."""
        log_ratio = log_mean - log_y
        difference = _integrate_exponential(2 - self.power, log_ratio) - _integrate_exponential(
            1 - self.power, log_ratio
        )
        return np.asarray(2 * np.exp((2 - self.power) * log_y) * difference)


def _integrate_exponential(rate: float, upper_limit: FloatArray) -> FloatArray:
    """Return the integral of exp(`rate`·t) from 0 to `upper_limit`."""
    return np.expm1(rate * upper_limit) / rate if rate else upper_limit


@dataclass(frozen=True, eq=False)
class Binomial(Likelihood):
    """The binomial family with the logit link, for `y` of 0 or 1. It stays accurate for probabilities near 0 and 1."""

    family: Family = field(default=BinomialFamily(), init=False)
    link: Link = field(default=LOGIT, init=False)

    @override
    def compute_step(self, linear_predictor: FloatArray) -> IRLSStep:
        def compute_block(signs: FloatArray, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            other_class_probability = 1 / (1 + np.exp(signs * eta))
            return other_class_probability * (1 - other_class_probability), signs * other_class_probability

        weights, scores = map(
            self.apply_weights, apply_blockwise(compute_block, self.separation_signs, linear_predictor)
        )
        return IRLSStep(weights, scores, _NEWTON_TOLERANCE, _REFACTORIZATION_THRESHOLD)

    @override
    def compute_information(self, linear_predictor: FloatArray) -> FloatArray:
        (information,) = apply_blockwise(lambda eta: [LOGIT.compute_inverse_derivative(eta)], linear_predictor)
        return self.apply_weights(information)

    @override
    def compute_deviance(self, linear_predictor: FloatArray) -> float:
        total = 0.0
        for rows in iter_row_blocks(len(linear_predictor)):
            margins = self.separation_signs[rows] * linear_predictor[rows]
            total += self.apply_weights(np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0), rows).sum()
        return 2 * float(total)


@dataclass(frozen=True, eq=False, kw_only=True)
class Proportions(Likelihood):
    """The binomial family with any symmetric `link`, for `y` from 0 to 1. The weights include the numbers of trials."""

    family: Family = field(default=BinomialFamily(), init=False)
    link: SymmetricLink

    @override
    def compute_step(self, linear_predictor: FloatArray) -> IRLSStep:
        def compute_block(y: FloatArray, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            success_slope, success_curvature = self.link.differentiate_log_mean(eta)
            failure_slope, failure_curvature = self.link.differentiate_log_mean(-eta)
            return y * success_curvature + (1 - y) * failure_curvature, y * success_slope - (1 - y) * failure_slope

        weights, scores = map(self.apply_weights, apply_blockwise(compute_block, self.y, linear_predictor))
        return IRLSStep(weights, scores, _NEWTON_TOLERANCE, _REFACTORIZATION_THRESHOLD)

    @override
    def compute_information(self, linear_predictor: FloatArray) -> FloatArray:
        success_slope, _ = self.link.differentiate_log_mean(linear_predictor)
        failure_slope, _ = self.link.differentiate_log_mean(-linear_predictor)
        return self.apply_weights(success_slope * failure_slope)

    @override
    def compute_deviance(self, linear_predictor: FloatArray) -> float:
        total = 0.0
        for shares, eta in ((self.y, linear_predictor), (1 - self.y, -linear_predictor)):
            rows = np.flatnonzero(shares)
            log_ratios = np.log(shares[rows]) - self.link.compute_log_mean(eta[rows])
            total += float(self.apply_weights(shares[rows] * log_ratios, rows).sum())
        return max(2 * total, 0.0)


@dataclass(frozen=True, eq=False)
class Tweedie(Likelihood):
    """The Tweedie family of `power` with the log link, for `y` ≥ 0. It works on η, so it is accurate in any unit."""

    power: float
    family: TweedieFamily = field(init=False)
    link: Link = field(default=LOG, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "family", TweedieFamily(self.power))

    @override
    def compute_step(self, linear_predictor: FloatArray) -> IRLSStep:
        # The observed information is positive for these powers, and converges far faster than the expected one.
        def compute_block(y: FloatArray, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            if self.power == 1:
                mean = np.exp(eta)
                return mean, y - mean
            # Zeroing the exponent where y is 0 avoids 0 × ∞.
            observed = y * np.exp((1 - self.power) * eta * (y > 0))
            expected = self._compute_unit_information(eta)
            return (self.power - 1) * observed + (2 - self.power) * expected, observed - expected

        weights, scores = map(self.apply_weights, apply_blockwise(compute_block, self.y, linear_predictor))
        return IRLSStep(weights, scores, _NEWTON_TOLERANCE, _REFACTORIZATION_THRESHOLD)

    @override
    def compute_information(self, linear_predictor: FloatArray) -> FloatArray:
        return self.apply_weights(self._compute_unit_information(linear_predictor))

    @override
    def compute_deviance(self, linear_predictor: FloatArray) -> float:
        positive_rows, zero_rows, log_y = self._partitioned_rows
        total = 0.0
        if self.power < 2:
            information = self._compute_unit_information(linear_predictor[zero_rows])
            total = 2 * self.apply_weights(information, zero_rows).sum() / (2 - self.power)
        for block in iter_row_blocks(len(positive_rows)):
            rows = positive_rows[block]
            deviances = self.family.compute_positive_deviance(log_y[block], linear_predictor[rows])
            total += self.apply_weights(deviances, rows).sum()
        return float(total)

    @override
    def compute_pearson_statistic(self, linear_predictor: FloatArray) -> float:
        total = 0.0
        for rows in iter_row_blocks(len(linear_predictor)):
            y = self.y[rows]
            eta = linear_predictor[rows]
            relative_errors = y * np.exp(-eta * (y > 0)) - 1
            total += float(relative_errors**2 @ self.apply_weights(self._compute_unit_information(eta), rows))
        return total

    def _compute_unit_information(self, linear_predictor: FloatArray) -> FloatArray:
        return np.exp((2 - self.power) * linear_predictor)

    @cached_property
    def _partitioned_rows(self) -> tuple[IntArray, IntArray, FloatArray]:
        """The positions of the positive rows, those of the zero rows, and the logarithms of the positive values."""
        positive_rows = np.flatnonzero(self.y > 0)
        return positive_rows, np.flatnonzero(self.y == 0), np.log(self.y[positive_rows])
