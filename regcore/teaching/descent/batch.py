"""Batch descent, θ ← θ − η·gradient, in closed form: any iteration costs the same as the first.

Each step multiplies the error along an eigenvector of the Hessian by 1 − η·eigenvalue, so k steps multiply it by
that factor's kth power. The product η·eigenvalue is called the effective rate here.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.teaching.descent.loss_surface import LossSurface
from regcore.teaching.descent.trajectory import DIVERGENCE_FACTOR, Trajectory, validate_learning_rate, validate_start


def run_batch_descent(
    surface: LossSurface, start: ArrayLike, learning_rate: float, iterations: ArrayLike
) -> Trajectory:
    """Descend `surface` from `start` at `learning_rate`, and return the state after each of `iterations` steps."""
    start = validate_start(start)
    validate_learning_rate(learning_rate)
    times = np.atleast_1d(np.asarray(iterations, float))
    if not (np.isfinite(times).all() and (times >= 0).all() and (times == times.round()).all()):
        raise DataError("Iterations must be whole numbers, 0 or more.")

    # These three have one entry for each eigenvector.
    errors = surface.eigenvectors @ (start - surface.optimum)
    effective_rates = np.where(errors == 0, 0.0, learning_rate * surface.eigenvalues)
    loss_components = surface.eigenvalues / 2 * errors**2

    initial_loss = surface.min_mse + loss_components.sum()
    last_step = min(
        _find_divergence_step(rate, component, initial_loss)
        for rate, component in zip(effective_rates, loss_components, strict=True)
    )
    step_counts = np.minimum(times, last_step)
    remaining, removed = np.stack([_compute_error_fractions(rate, step_counts) for rate in effective_rates], axis=-1)
    excess_mse = remaining**2 @ loss_components
    coefficients = start - (removed * errors) @ surface.eigenvectors
    return Trajectory(
        times=times,
        coefficients=coefficients,
        mse=surface.min_mse + excess_mse,
        excess_mse=excess_mse,
        relative_distance=surface.compute_relative_distance(start, coefficients),
        divergence_time=last_step if last_step <= times.max(initial=0) else None,
    )


def count_steps_to_converge(surface: LossSurface, learning_rate: float, fraction: float = 0.99) -> float:
    """Return how many steps at `learning_rate` cover `fraction` of the distance to `surface`'s optimum.

    The count holds for the worst start. It is NaN if descent does not converge.
    """
    if not 0 < learning_rate < surface.stability_limit:
        return math.nan
    slowest_contraction = min(min(rate, 2 - rate) for rate in learning_rate * surface.eigenvalues)
    if slowest_contraction <= 0:
        return math.nan
    if slowest_contraction >= 1:
        return 1.0
    return float(math.ceil(math.log1p(-fraction) / math.log1p(-slowest_contraction)))


def select_frame_iterations(iteration_count: int, frame_count: int = 100) -> IntArray:
    """Return 0 and at most `frame_count` more iterations, up to `iteration_count`.

    They are consecutive at first, where the coefficients change fastest, and then increasingly sparse.
    """
    indices = np.arange(min(iteration_count, frame_count) + 1)
    skipped_count = max(iteration_count - frame_count, 0)
    return indices + np.rint(skipped_count * (indices / frame_count) ** 5).astype(np.intp)


def _compute_error_fractions(effective_rate: float, step_counts: FloatArray) -> FloatArray:
    """Return two rows: (1 − `effective_rate`)^`step_counts`, the fraction of an error that remains, and 1 minus it."""
    if effective_rate < 0.5:  # 1 − effective_rate would round a tiny rate to zero.
        log_remaining = step_counts * math.log1p(-effective_rate)
        return np.array([np.exp(log_remaining), -np.expm1(log_remaining)])
    remaining = (1 - effective_rate) ** step_counts
    return np.array([remaining, 1 - remaining])


def _find_divergence_step(effective_rate: float, loss_component: float, initial_loss: float) -> float:
    """Return the step at which one eigenvector's `loss_component` exceeds DIVERGENCE_FACTOR × `initial_loss`."""
    if effective_rate <= 2:
        return math.inf
    fraction = loss_component / initial_loss if loss_component else 0.0
    # An error whose square underflowed to 0 still grows, so the lower bound makes sure that it is cut off too.
    growth = DIVERGENCE_FACTOR / max(fraction, 1e-100)
    return float(math.ceil(math.log(growth) / (2 * math.log(effective_rate - 1))))
