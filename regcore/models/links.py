"""Link functions η = g(μ), which map a mean μ to a linear predictor η. They hold no data."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np
from scipy import special

from regcore.linalg.arrays import FloatArray


@dataclass(frozen=True)
class Link(ABC):
    """An increasing link function. Instances of one class compare equal."""

    name: ClassVar[str]

    @abstractmethod
    def transform_mean(self, mean: FloatArray) -> FloatArray:
        """Return η for `mean`."""

    @abstractmethod
    def compute_mean(self, linear_predictor: FloatArray) -> FloatArray:
        """Return μ for `linear_predictor`."""

    @abstractmethod
    def compute_inverse_derivative(self, linear_predictor: FloatArray) -> FloatArray:
        """Return dμ/dη at `linear_predictor`."""


class IdentityLink(Link):
    """η = μ."""

    name = "identity"

    @override
    def transform_mean(self, mean: FloatArray) -> FloatArray:
        return mean

    @override
    def compute_mean(self, linear_predictor: FloatArray) -> FloatArray:
        return linear_predictor

    @override
    def compute_inverse_derivative(self, linear_predictor: FloatArray) -> FloatArray:
        return np.ones_like(linear_predictor)


class LogLink(Link):
    """η = log μ."""

    name = "log"

    @override
    def transform_mean(self, mean: FloatArray) -> FloatArray:
        with np.errstate(divide="ignore"):
            return np.log(mean)

    @override
    def compute_mean(self, linear_predictor: FloatArray) -> FloatArray:
        return np.exp(linear_predictor)

    @override
    def compute_inverse_derivative(self, linear_predictor: FloatArray) -> FloatArray:
        return np.exp(linear_predictor)


class Log1pLink(Link):
    """η = log(1 + μ)."""

    name = "log1p"

    @override
    def transform_mean(self, mean: FloatArray) -> FloatArray:
        return np.log1p(mean)

    @override
    def compute_mean(self, linear_predictor: FloatArray) -> FloatArray:
        return np.expm1(linear_predictor)

    @override
    def compute_inverse_derivative(self, linear_predictor: FloatArray) -> FloatArray:
        return np.exp(linear_predictor)


class SymmetricLink(Link):
    """A link to a probability with μ(−η) = 1 − μ(η). Its logarithmic forms stay accurate where μ rounds to 0 or 1."""

    @abstractmethod
    def compute_log_mean(self, linear_predictor: FloatArray) -> FloatArray:
        """Return log μ for `linear_predictor`."""

    @abstractmethod
    def differentiate_log_mean(self, linear_predictor: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the first derivative of log μ at a finite `linear_predictor`, and the negated second derivative."""


class LogitLink(SymmetricLink):
    """η = log(μ/(1 − μ))."""

    name = "logit"

    @override
    def transform_mean(self, mean: FloatArray) -> FloatArray:
        return np.asarray(special.logit(mean))

    @override
    def compute_mean(self, linear_predictor: FloatArray) -> FloatArray:
        # Four times as fast as scipy.special.expit.
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-linear_predictor))

    @override
    def compute_inverse_derivative(self, linear_predictor: FloatArray) -> FloatArray:
        odds = np.exp(-np.abs(linear_predictor))
        return np.asarray(odds / (1 + odds) ** 2)

    @override
    def compute_log_mean(self, linear_predictor: FloatArray) -> FloatArray:
        return np.asarray(np.minimum(linear_predictor, 0) - np.log1p(np.exp(-np.abs(linear_predictor))))

    @override
    def differentiate_log_mean(self, linear_predictor: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self.compute_mean(-linear_predictor), self.compute_inverse_derivative(linear_predictor)


class ProbitLink(SymmetricLink):
    """η = Φ⁻¹(μ), where Φ is the standard normal distribution function."""

    name = "probit"

    @override
    def transform_mean(self, mean: FloatArray) -> FloatArray:
        return np.asarray(special.ndtri(mean))

    @override
    def compute_mean(self, linear_predictor: FloatArray) -> FloatArray:
        return np.asarray(special.ndtr(linear_predictor))

    @override
    def compute_inverse_derivative(self, linear_predictor: FloatArray) -> FloatArray:
        return np.asarray(np.exp(-(linear_predictor**2) / 2) / math.sqrt(2 * math.pi))

    @override
    def compute_log_mean(self, linear_predictor: FloatArray) -> FloatArray:
        return np.asarray(special.log_ndtr(linear_predictor))

    @override
    def differentiate_log_mean(self, linear_predictor: FloatArray) -> tuple[FloatArray, FloatArray]:
        slope = math.sqrt(2 / math.pi) / special.erfcx(-linear_predictor / math.sqrt(2))
        # Far in the lower tail the sum cancels, and rounding error could leave the true range.
        return slope, (slope * (slope + linear_predictor)).clip(0, 1)


IDENTITY = IdentityLink()
LOG = LogLink()
LOG1P = Log1pLink()
LOGIT = LogitLink()
PROBIT = ProbitLink()
