import numpy as np
from numpy.testing import assert_allclose

from regcore.reweighting import IRLSStep, build_convergence_notes, reweight

ONES = np.ones((3, 1))


def compute_pseudo_huber_step(linear_predictor):
    """Newton's method diverges on √(1 + r²) from any |r| above 1."""
    residuals = np.array([4.0, 5.0, 6.0]) - linear_predictor
    return IRLSStep((1 + residuals**2) ** -1.5, residuals / np.hypot(1, residuals), 1e-10)


def test_fixed_weights_give_weighted_least_squares():
    y = np.array([1.0, 2.0, 6.0])
    weights = np.array([1.0, 1.0, 2.0])
    result = reweight(
        ONES,
        np.zeros(1),
        lambda linear_predictor: IRLSStep(weights, weights * (y - linear_predictor), 1e-12),
        max_iter=5,
    )
    assert_allclose(result.coefficients, [3.75])
    assert (result.iterations, build_convergence_notes(result)) == (2, [])


def test_step_halving_converges_where_full_steps_diverge():
    assert not reweight(ONES, np.array([50.0]), compute_pseudo_huber_step, max_iter=30).converged
    result = reweight(ONES, np.array([50.0]), compute_pseudo_huber_step, max_iter=30, max_safe_change=0.5)
    assert_allclose(result.coefficients, [5.0])


def test_reaching_max_iter_adds_not_converged_note():
    result = reweight(ONES, np.array([50.0]), compute_pseudo_huber_step, max_iter=2, max_safe_change=0.5)
    assert [note.kind for note in build_convergence_notes(result)] == ["not_converged"]
