"""The penalty term, validation of its parameters, and their equivalents in other conventions."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from regcore.design.variables import MAX_MAGNITUDE
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray


@dataclass(frozen=True)
class Conversions:
    """The equivalent multiplier when the loss is SSE or SSE/2, and the scikit-learn `estimator` with its `keywords`."""

    on_sse: float
    on_half_sse: float
    estimator: str
    keywords: dict[str, float]


def convert(penalty: float, mix: float, n: int) -> Conversions:
    """Return the parameters that give the same fit on `n` rows as `penalty` and `mix`, in other conventions."""
    if mix == 0:
        estimator = "Ridge"
        keywords = {"alpha": n * penalty}
    elif mix == 1:
        estimator = "Lasso"
        keywords = {"alpha": penalty / 2}
    else:
        estimator = "ElasticNet"
        keywords = {"alpha": penalty * (1 - mix / 2), "l1_ratio": mix / (2 - mix)}
    return Conversions(n * penalty, n * penalty / 2, estimator, keywords)


def compute_penalty_term(weights: FloatArray, mix: float) -> FloatArray:
    """Return α‖β‖₁ + (1 − α)‖β‖₂², where α is `mix` and β is the last axis of `weights`."""
    magnitudes = np.abs(weights)
    return np.asarray((magnitudes * (mix + (1 - mix) * magnitudes)).sum(axis=-1))


def validate_mix(mix: float) -> None:
    """Raise DataError unless `mix` is a number from 0 to 1."""
    if not isinstance(mix, Real) or not 0 <= float(mix) <= 1:
        raise DataError(f"mix is {mix!r}. Use a number from 0 (ridge) to 1 (lasso).")


def validate_penalties(penalties: object) -> FloatArray:
    """Return `penalties`, a number or a sequence, as an array. Raise DataError unless all are finite and ≥ 0."""
    array = np.atleast_1d(np.asarray(penalties))
    if array.dtype.kind not in "iuf" or array.ndim > 1 or not ((array >= 0) & (array <= MAX_MAGNITUDE**2)).all():
        raise DataError(f"penalty is {penalties!r}. Use a finite number, 0 or more.")
    return array.astype(np.float64)
