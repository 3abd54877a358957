import numpy as np
import pytest
from numpy.testing import assert_allclose

from regcore import examples
from regcore.line import Line
from regcore.teaching.orthogonal_regression import OrthogonalLoss

X, Y = examples.salary().frame.to_numpy().T
LOSS = OrthogonalLoss(X, Y, pivot=8, height=90, scale=5)


@pytest.mark.parametrize("slope", [-20, 0, 3])
def test_loss_is_sum_of_squared_orthogonal_distances(slope):
    projected_x = LOSS.project_points(slope)
    x_offsets = 5 * (projected_x - X)
    y_offsets = Line(slope, 90, 8)(projected_x) - Y
    assert_allclose(x_offsets * 5 + y_offsets * slope, 0, atol=1e-9)
    assert_allclose(LOSS.evaluate_at(slope), x_offsets @ x_offsets + y_offsets @ y_offsets)
    assert_allclose(
        LOSS.compute_derivative(slope),
        (LOSS.evaluate_at(slope + 1e-5) - LOSS.evaluate_at(slope - 1e-5)) / 2e-5,
        rtol=1e-6,
    )


def test_stationary_points_are_minimum_and_maximum():
    slopes, losses = LOSS.stationary_points
    grid_losses = LOSS.evaluate_at(5 * np.tan(np.linspace(-1.57, 1.57, 100_001)))
    assert_allclose(losses, [grid_losses.min(), grid_losses.max()], rtol=1e-6)
    assert_allclose(LOSS.evaluate_at(slopes), losses)
    assert_allclose([LOSS.compute_derivative(slope) for slope in slopes], 0, atol=1e-8)


def test_standardized_stationary_slopes_are_diagonals():
    scale = Y.std() / X.std()
    assert_allclose(OrthogonalLoss(X, Y, X.mean(), Y.mean(), scale).stationary_points[0], [scale, -scale])


def test_vertical_slope_is_infinite_and_isotropic_slope_is_nan():
    x, y = np.array([1.0, -1, 0, 0]), np.array([0.0, 0, 1, -1])
    assert_allclose(OrthogonalLoss(x, y, 0, 0, 2).stationary_points, [[0, np.inf], [2, 8]])
    assert np.isnan(OrthogonalLoss(x, y, 0, 0, 1).stationary_points[0]).all()
