"""The result type, input validation and divergence threshold that all optimizers share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray

DIVERGENCE_FACTOR = 1e12  # A run stops once its loss has grown by about this factor, well before it overflows.


@dataclass(frozen=True)
class Trajectory:
    """An optimizer's `coefficients` (k, 2) and losses at k `times`, which count iterations or epochs.

    `excess_mse` is the MSE minus its minimum. `relative_distance` is the distance to the optimum divided by the
    start's. A run that diverged stopped at `divergence_time`, and later rows repeat its last state.
    """

    times: FloatArray
    coefficients: FloatArray
    mse: FloatArray
    excess_mse: FloatArray
    relative_distance: FloatArray
    divergence_time: float | None = None

    def has_diverged_by(self, time: float) -> bool:
        """Return whether the run was stopped at or before `time`."""
        return self.divergence_time is not None and self.divergence_time <= time


def validate_start(start: ArrayLike) -> FloatArray:
    """Return `start` as an (intercept, slope) array whose loss cannot overflow, or raise `DataError`."""
    coefficients = np.asarray(start, float)
    if coefficients.shape != (2,) or not (np.abs(coefficients) < 1e70).all():
        raise DataError("The start must be two numbers, an intercept and a slope, each smaller than 1e70.")
    return coefficients


def validate_learning_rate(learning_rate: float) -> None:
    """Raise `DataError` unless 0 < `learning_rate` < 1e6."""
    if not 0 < learning_rate < 1e6:
        raise DataError("The learning rate must be above 0 and below a million.")
