import numpy as np
import pytest

from regcore.linalg.quadratic_loss import QuadraticLoss

LOSS = QuadraticLoss(np.array([1.0, -2.0]), np.array([[3.0, 1.0], [1.0, 2.0]]), 5.0)


def test_gradient_matches_central_differences():
    # Central differences are exact for a quadratic.
    along_first = LOSS.evaluate_at([5, 3], 7)
    along_second = LOSS.evaluate_at(4, [8, 6])
    assert LOSS.compute_gradient(4, 7) == pytest.approx(
        [(along_first[0] - along_first[1]) / 2, (along_second[0] - along_second[1]) / 2]
    )


def test_partial_derivative_is_zero_at_conditional_minimum():
    assert LOSS.compute_gradient(LOSS.minimize_first(7), 7)[0] == pytest.approx(0, abs=1e-12)
