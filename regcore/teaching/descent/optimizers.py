"""Mini-batch descent: plain, with momentum, and Adam. Time is counted in epochs, or passes over the data.

The update loops use Python floats, which for two coefficients are many times faster than arrays. In them, b is the
intercept and w the slope.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray
from regcore.teaching.descent.loss_surface import LossSurface
from regcore.teaching.descent.trajectory import DIVERGENCE_FACTOR, Trajectory, validate_learning_rate, validate_start

ADAM_BETA1 = 0.9
ADAM_BETA2 = 0.999
ADAM_EPSILON = 1e-8
MAX_ROWS_READ = 10_000_000

type BatchMeans = Iterable[tuple[float, float, float, float]]  # Each batch's means of z, z², y and z·y.


@dataclass(frozen=True)
class Optimizer:
    """Each update uses the gradient g of `batch_size` rows: v ← `momentum`·v + g, then θ ← θ − `learning_rate`·v.

    With `use_adam`, Adam's rule replaces that one, and `learning_rate` is roughly a coefficient's change per update.
    """

    learning_rate: float
    batch_size: int
    momentum: float = 0.0
    use_adam: bool = False


def build_standard_optimizers(
    row_count: int, learning_rate: float, batch_size: int, momentum: float, adam_learning_rate: float
) -> dict[str, Optimizer]:
    """Return five optimizers for `row_count` rows, by display name.

    Mini-batch, `momentum` and Adam share `batch_size`. Adam uses `adam_learning_rate` and the rest `learning_rate`.
    """
    return {
        "Batch": Optimizer(learning_rate, row_count),
        "Mini-batch": Optimizer(learning_rate, batch_size),
        "Stochastic": Optimizer(learning_rate, 1),
        "Momentum": Optimizer(learning_rate, batch_size, momentum),
        "Adam": Optimizer(adam_learning_rate, batch_size, use_adam=True),
    }


def run_optimizer(
    surface: LossSurface, start: ArrayLike, optimizer: Optimizer, epochs: ArrayLike, seed: int = 0
) -> Trajectory:
    """Run `optimizer` on `surface` from `start`, and return its state after each of `epochs`, which may be fractional.

    `seed` determines each epoch's shuffle. An epoch's last batch takes the remaining rows. Losses are over all rows.
    """
    start = validate_start(start)
    validate_learning_rate(optimizer.learning_rate)
    times = np.atleast_1d(np.asarray(epochs, float))
    n = len(surface.y)
    if optimizer.batch_size < 1 or not 0 <= optimizer.momentum < 1:
        raise DataError("A batch needs at least 1 row, and momentum must be from 0 to just under 1.")
    if not ((times >= 0) & (times * n <= MAX_ROWS_READ)).all():
        raise DataError(f"Passes must be 0 or more, and read at most {MAX_ROWS_READ:,} rows in all.")

    epoch_count = max(1, math.ceil(times.max(initial=0)))
    row_order = np.random.default_rng(seed).permuted(np.tile(np.arange(n), (epoch_count, 1)), axis=1).ravel()
    batch_starts = (n * np.arange(epoch_count)[:, None] + np.arange(0, n, optimizer.batch_size)).ravel()
    rows_read = np.append(batch_starts, n * epoch_count)  # Before the first update, and after each.
    z = surface.z[row_order]
    y = surface.y[row_order]
    batch_means = np.add.reduceat([z, z * z, y, z * y], batch_starts, axis=1) / np.diff(rows_read)
    apply_updates = _apply_adam_updates if optimizer.use_adam else _apply_momentum_updates
    history = apply_updates(zip(*batch_means.tolist(), strict=True), start, optimizer)

    last_update = _find_divergence_index(surface, history)
    # Rounding keeps a product such as 0.29 × 100 = 28.999… from missing the update that ends at row 29.
    update_counts = np.searchsorted(rows_read, np.round(times * n, 6), side="right") - 1
    coefficients = history[np.minimum(update_counts, last_update)]
    excess_mse = surface.compute_excess_mse(coefficients)
    has_diverged = last_update <= update_counts.max(initial=0)
    return Trajectory(
        times=times,
        coefficients=coefficients,
        mse=surface.min_mse + excess_mse,
        excess_mse=excess_mse,
        relative_distance=surface.compute_relative_distance(start, coefficients),
        divergence_time=float(rows_read[last_update] / n) if has_diverged else None,
    )


def _find_divergence_index(surface: LossSurface, history: FloatArray) -> int:
    """Return the index of the first row of `history` that has diverged, or `len(history)`."""
    with np.errstate(over="ignore", invalid="ignore"):  # Only rows after the divergence can overflow.
        excess_mse = surface.compute_excess_mse(history)
    # The mean of y² keeps rounding error from counting as divergence when the initial excess is 0.
    has_diverged = excess_mse > DIVERGENCE_FACTOR * (excess_mse[0] + np.mean(surface.y**2))
    return int(has_diverged.argmax()) if has_diverged.any() else len(history)


def _apply_momentum_updates(batches: BatchMeans, start: FloatArray, optimizer: Optimizer) -> FloatArray:
    """Return `start` and the coefficients after each of `batches`, as rows."""
    b, w = start.tolist()
    velocity_b = 0.0
    velocity_w = 0.0
    step_size = 2 * float(optimizer.learning_rate)  # Includes the gradient's factor of 2.
    momentum = float(optimizer.momentum)
    intercepts = [b]
    slopes = [w]
    for z, zz, y, zy in batches:
        velocity_b = momentum * velocity_b + (b + w * z - y)
        velocity_w = momentum * velocity_w + (b * z + w * zz - zy)
        b -= step_size * velocity_b
        w -= step_size * velocity_w
        intercepts.append(b)
        slopes.append(w)
    return np.array([intercepts, slopes]).T


def _apply_adam_updates(batches: BatchMeans, start: FloatArray, optimizer: Optimizer) -> FloatArray:
    """Return `start` and the coefficients after each of `batches`, as rows."""
    b, w = start.tolist()
    mean_b = 0.0
    mean_w = 0.0
    mean_square_b = 0.0
    mean_square_w = 0.0
    intercepts = [b]
    slopes = [w]
    for t, (z, zz, y, zy) in enumerate(batches, 1):
        gradient_b = 2 * (b + w * z - y)
        gradient_w = 2 * (b * z + w * zz - zy)
        mean_b += (1 - ADAM_BETA1) * (gradient_b - mean_b)
        mean_w += (1 - ADAM_BETA1) * (gradient_w - mean_w)
        mean_square_b += (1 - ADAM_BETA2) * (gradient_b * gradient_b - mean_square_b)
        mean_square_w += (1 - ADAM_BETA2) * (gradient_w * gradient_w - mean_square_w)
        # Both moving averages start at zero. Dividing by 1 − βᵗ removes that bias.
        step_size = optimizer.learning_rate / (1 - ADAM_BETA1**t)
        bias_correction = 1 - ADAM_BETA2**t
        b -= step_size * mean_b / (math.sqrt(mean_square_b / bias_correction) + ADAM_EPSILON)
        w -= step_size * mean_w / (math.sqrt(mean_square_w / bias_correction) + ADAM_EPSILON)
        intercepts.append(b)
        slopes.append(w)
    return np.array([intercepts, slopes]).T
