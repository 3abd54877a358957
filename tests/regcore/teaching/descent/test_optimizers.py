import numpy as np
import pytest

from regcore import DataError, examples
from regcore.teaching.descent import (
    Optimizer,
    build_loss_surface,
    build_standard_optimizers,
    run_batch_descent,
    run_optimizer,
)

X, Y = examples.descent().frame.to_numpy().T
SURFACE = build_loss_surface(X, Y)
DESIGN = np.column_stack([np.ones(100), X])


def run_reference_optimizer(optimizer, epoch_count, seed):
    """Apply the textbook updates to the rows themselves, from (1, −1)."""
    theta = np.array([1.0, -1.0])
    velocity = mean = mean_square = t = 0
    for row_order in np.random.default_rng(seed).permuted(np.tile(np.arange(100), (epoch_count, 1)), axis=1):
        for batch_start in range(0, 100, optimizer.batch_size):
            rows = row_order[batch_start : batch_start + optimizer.batch_size]
            t += 1
            gradient = -2 / len(rows) * DESIGN[rows].T @ (Y[rows] - DESIGN[rows] @ theta)
            velocity = optimizer.momentum * velocity + gradient
            mean = 0.9 * mean + 0.1 * gradient
            mean_square = 0.999 * mean_square + 0.001 * gradient**2
            adam_direction = mean / (1 - 0.9**t) / (np.sqrt(mean_square / (1 - 0.999**t)) + 1e-8)
            theta = theta - optimizer.learning_rate * (adam_direction if optimizer.use_adam else velocity)
    return theta


@pytest.mark.parametrize("optimizer", list(build_standard_optimizers(100, 0.002, 7, 0.8, 0.05).values()))
def test_matches_reference_implementation(optimizer):
    trajectory = run_optimizer(SURFACE, (1, -1), optimizer, 5, seed=3)
    expected = run_reference_optimizer(optimizer, 5, seed=3)
    assert trajectory.coefficients[0] == pytest.approx(expected, rel=1e-10)
    assert trajectory.mse[0] == pytest.approx(np.mean((Y - DESIGN @ expected) ** 2))


def test_full_batch_matches_batch_descent_and_updates_once_per_epoch():
    actual = run_optimizer(SURFACE, (0, 0), Optimizer(0.02, 100), [0, 0.99, 1, 1.5, 40])
    expected = run_batch_descent(SURFACE, (0, 0), 0.02, [0, 0, 1, 1, 40])
    np.testing.assert_allclose(actual.coefficients, expected.coefficients)


def test_shuffle_does_not_depend_on_epoch_count():
    short_run = run_optimizer(SURFACE, (0, 0), Optimizer(0.001, 1), [2.2])
    long_run = run_optimizer(SURFACE, (0, 0), Optimizer(0.001, 1), [2.2, 30])
    assert (short_run.coefficients[0] == long_run.coefficients[0]).all()


def test_momentum_scales_stability_limit_by_one_plus_momentum():
    stable = run_optimizer(SURFACE, (0, 0), Optimizer(1.49 * SURFACE.stability_limit, 100, 0.5), 2000)
    unstable = run_optimizer(SURFACE, (0, 0), Optimizer(1.51 * SURFACE.stability_limit, 100, 0.5), 2000)
    assert stable.coefficients[0] == pytest.approx(SURFACE.optimum)
    assert unstable.divergence_time


@pytest.mark.parametrize("optimizer", [Optimizer(0.2, 1), Optimizer(9e5, 100), Optimizer(1, 10, 0.99)])
def test_divergence_stops_before_overflow(optimizer):
    trajectory = run_optimizer(SURFACE, (0, 0), optimizer, np.arange(31))
    assert trajectory.divergence_time < 30
    assert np.isfinite([*trajectory.coefficients.ravel(), *trajectory.mse]).all()


@pytest.mark.parametrize(
    ("optimizer", "epochs"), [(Optimizer(0.1, 0), 1), (Optimizer(0.1, 1, 1), 1), (Optimizer(0.1, 1), 1e9)]
)
def test_invalid_input_raises_data_error(optimizer, epochs):
    with pytest.raises(DataError):
        run_optimizer(SURFACE, (0, 0), optimizer, epochs)
