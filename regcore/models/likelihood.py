"""The likelihood of a generalized linear model: data, paired with a `Family` and a `Link` that hold none."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.models.links import Link
from regcore.reweighting import IRLSStep

# On η. Fisher scoring converges only linearly with a non-canonical link, so it needs a tighter one than Newton's method.
_FISHER_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Family(ABC):
    """An exponential dispersion family, defined by its variance function and unit deviance."""

    @abstractmethod
    def compute_variance(self, mean: FloatArray) -> FloatArray:
        """Return V(μ) at `mean`. The variance of y is the dispersion times V(μ)."""

    @abstractmethod
    def compute_unit_deviance(self, y: FloatArray, mean: FloatArray) -> FloatArray:
        """Return the deviance of each `y` at its `mean`."""

    @abstractmethod
    def compute_separation_signs(self, y: FloatArray) -> FloatArray:
        """Return +1 where `y` is the upper limit of the mean, −1 where it is the lower limit, and 0 elsewhere."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Likelihood:
    """The likelihood of `y` (n,) as a function of the linear predictor η = B·γ + `offset`.

    `weights` (n,) are positive prior weights: each divides its row's variance. The methods work for any family and
    link, by Fisher scoring. A subclass may override them with formulas that are faster or more accurate for one pair.
    """

    y: FloatArray = field(kw_only=False)
    family: Family
    link: Link
    weights: FloatArray | None = None
    offset: FloatArray | None = None

    def __post_init__(self) -> None:
        for name, values in (("weights", self.weights), ("offset", self.offset)):
            if values is not None and (np.shape(values) != np.shape(self.y) or not np.isfinite(values).all()):
                raise DataError(f"{name} must have one finite number for each of the {len(self.y):,} values of y.")
        if self.weights is not None and (self.weights <= 0).any():
            raise DataError(f"weights contains {self.weights.min():g}. Use weights above 0, or remove those rows.")

    @cached_property
    def separation_signs(self) -> FloatArray:
        """By row, +1 or −1 if its likelihood keeps increasing as η → ±∞, and 0 if it has a finite maximum."""
        return self.family.compute_separation_signs(self.y)

    @property
    def null_linear_predictor(self) -> float:
        """The constant η that maximizes the likelihood."""
        return float(self.link.transform_mean(np.asarray(np.average(self.y, weights=self.weights))))

    def select_rows(self, rows: BoolArray | slice) -> Self:
        """Return the likelihood of the subset `rows`."""
        weights = None if self.weights is None else self.weights[rows]
        offset = None if self.offset is None else self.offset[rows]
        return replace(self, y=self.y[rows], weights=weights, offset=offset)

    def compute_step(self, linear_predictor: FloatArray) -> IRLSStep:
        """Return the IRLS weights and score contributions at `linear_predictor`."""
        mean = self.link.compute_mean(linear_predictor)
        derivative = self.link.compute_inverse_derivative(linear_predictor)
        ratio = self.apply_weights(self._divide_by_variance(derivative, mean))
        return IRLSStep(ratio * derivative, ratio * (self.y - mean), _FISHER_TOLERANCE)

    def compute_information(self, linear_predictor: FloatArray) -> FloatArray:
        """Return each row's expected information on η at `linear_predictor`, for a dispersion of 1."""
        return self.compute_step(linear_predictor).weights

    def compute_deviance(self, linear_predictor: FloatArray) -> float:
        """Return the weighted deviance at `linear_predictor`."""
        deviances = self.family.compute_unit_deviance(self.y, self.link.compute_mean(linear_predictor))
        return float(self.apply_weights(deviances).sum())

    def compute_pearson_statistic(self, linear_predictor: FloatArray) -> float:
        """Return Σ w·(y − μ)²/V(μ) at a finite `linear_predictor`."""
        mean = self.link.compute_mean(linear_predictor)
        return float(self.apply_weights(self._divide_by_variance((self.y - mean) ** 2, mean)).sum())

    def apply_weights(self, values: FloatArray, rows: IntArray | slice = slice(None)) -> FloatArray:
        """Return `values`, one for each of `rows`, multiplied by the prior weights."""
        return values if self.weights is None else values * self.weights[rows]

    def _divide_by_variance(self, values: FloatArray, mean: FloatArray) -> FloatArray:
        """Return `values`/V(μ), or 0 where the mean has rounded to a limit of its range and carries no information."""
        variance = self.family.compute_variance(mean)
        return np.divide(values, variance, out=np.zeros(len(values)), where=variance != 0)
