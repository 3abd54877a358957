"""Error measures of predictions."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import FloatArray, is_constant


@dataclass(frozen=True)
class Scores:
    """`sst` is the squared error of the targets' mean, and r2 = 1 − sse/sst, which is NaN for a constant target.

    A score that overflows is infinite, and does not affect the others.
    """

    sse: float
    sst: float
    mse: float
    rmse: float
    mae: float
    r2: float


def compute_scores(y: FloatArray, predicted: FloatArray) -> Scores:
    """Return the error measures of `predicted` (n,) against `y` (n,)."""
    row_count = len(y)
    with np.errstate(over="ignore", invalid="ignore"):
        errors = y - predicted
        deviations = np.zeros(1) if is_constant(y) else y - y.sum() / row_count
        sse = float(errors @ errors)
        sst = float(deviations @ deviations)
        mae = float(np.abs(errors, out=errors).sum()) / row_count
        error_norm = _compute_norm(errors, sse)
        deviation_norm = _compute_norm(deviations, sst)
    ratio = error_norm / deviation_norm if deviation_norm else math.nan
    return Scores(sse, sst, sse / row_count, error_norm / math.sqrt(row_count), mae, 1 - ratio * ratio)


def compute_error_shares(y: FloatArray, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each row's share of the absolute and of the squared error. Both are NaN if `predicted` equals `y`."""
    errors = np.abs(y - predicted)
    errors = errors / (errors.max() or np.nan)
    return errors / errors.sum(), errors**2 / (errors @ errors)


def _compute_norm(values: FloatArray, sum_of_squares: float) -> float:
    """Return the Euclidean norm, by the slower `hypot` if `sum_of_squares` underflowed or overflowed."""
    if sys.float_info.min**0.5 < sum_of_squares < math.inf:
        return math.sqrt(sum_of_squares)
    return float(np.hypot.reduce(values, initial=0.0))
