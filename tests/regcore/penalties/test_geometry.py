import numpy as np
import pytest
from numpy.testing import assert_allclose

from regcore import DataError
from regcore.penalties import compute_penalty_term, condense, examples, solve_path
from regcore.penalties.geometry import build_quadratic_loss, compute_constraint_boundary


def make_data(weights, correlation):
    table = examples.reshaped(examples.generate_two_predictors().frame, weights, correlation).to_numpy()
    return table[:, :2], table[:, 2]


def test_quadratic_loss_equals_training_mse():
    x, y = make_data((1, -2), 0.8)
    assert_allclose(build_quadratic_loss(condense(x, y)).evaluate_at(0.3, 0.9), np.mean((y - x @ [0.3, 0.9]) ** 2))


def test_quadratic_loss_raises_on_collinear_predictors():
    x, y = make_data((1, -2), 0.8)
    with pytest.raises(DataError, match="exact multiples"):
        build_quadratic_loss(condense(x[:, [0, 0]], y))


@pytest.mark.parametrize("mix", [0, 0.3, 1])
@pytest.mark.parametrize("penalty", [0.2, 2.5, 40])
def test_solution_minimizes_mse_on_constraint_boundary(mix, penalty):
    problem = condense(*make_data((2.6, 0.7), 0.5))
    path = solve_path(problem, penalty, mix)
    bound = float(compute_penalty_term(path.weights[0], mix))
    boundary = compute_constraint_boundary(bound, mix)
    assert_allclose(compute_penalty_term(boundary.T, mix), bound)
    assert -1e-12 < build_quadratic_loss(problem).evaluate_at(*boundary).min() - path.mse[0] < 0.02
