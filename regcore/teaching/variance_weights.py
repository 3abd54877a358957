"""Weights for a straight line whose noise variance changes exponentially with x."""

import numpy as np
lazy from scipy import optimize

from regcore.linalg.arrays import FloatArray

MAX_LOG_RATIO = 16.0  # Bounds the log of the ratio of variances at the two ends of x, so that no row loses all weight.


def estimate_variance_weights(x: FloatArray, y: FloatArray) -> FloatArray:
    """Return the weights exp(−γz) that maximize the Gaussian likelihood of the line of `y` on `x`.

    z is `x`, centered and divided by its range. The weights therefore have a geometric mean of 1, and the likelihood
    is greatest where the weighted SSE is least.
    """
    z = (x - x.mean()) / (np.ptp(x) or 1.0)
    centered_y = (y - y.mean()) / (np.ptp(y) or 1.0)

    def compute_weighted_sse(log_ratio: float) -> float:
        weights = np.exp(-log_ratio * z)
        dz = z - weights @ z / weights.sum()
        dy = centered_y - weights @ centered_y / weights.sum()
        slope = (weights * dz) @ dy / ((weights * dz) @ dz or 1.0)
        return float(weights @ (dy - slope * dz) ** 2)

    bounds = (-MAX_LOG_RATIO, MAX_LOG_RATIO)
    return np.exp(-optimize.minimize_scalar(compute_weighted_sse, bounds=bounds).x * z)
