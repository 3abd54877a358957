import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regcore import DataError, examples
from regcore.teaching.descent import (
    build_loss_surface,
    count_steps_to_converge,
    run_batch_descent,
    select_frame_iterations,
)

X, Y = examples.descent().frame.to_numpy().T
SURFACE = build_loss_surface(X, Y)


@st.composite
def generate_problem(draw):
    """Return x, y and a start, over a wide range of scales and offsets."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    row_count = draw(st.integers(3, 60))
    scale = 10 ** draw(st.floats(-2, 2))
    shift = draw(st.floats(-20, 20))
    x = scale * (shift + rng.normal(size=row_count))
    return x, rng.normal() * x + rng.normal(size=row_count), rng.normal(0, 5, 2)


def run_iterative_descent(x, y, start, learning_rate, step_count):
    """Return the coefficients and MSE after each explicit step, as an oracle for the closed form."""
    design = np.column_stack([np.ones(len(x)), x])
    history = [np.array(start, float)]
    for _ in range(step_count):
        history.append(history[-1] + learning_rate * 2 / len(x) * design.T @ (y - design @ history[-1]))
    coefficients = np.array(history)
    return coefficients, np.mean((y - coefficients @ design.T) ** 2, axis=1)


def test_example_data_gives_known_values():
    trajectory = run_batch_descent(SURFACE, (0, 0), 0.001, 300)
    assert trajectory.coefficients[0] == pytest.approx([0.70824809, 2.36049641], abs=5e-9)
    assert SURFACE.optimum == pytest.approx([2.89739945, 2.01532592], abs=5e-9)
    assert SURFACE.stability_limit == pytest.approx(0.0313786, abs=5e-8)
    assert round(SURFACE.condition_number) == 137


@settings(derandomize=True, deadline=None, max_examples=60)
@given(generate_problem(), st.floats(0.001, 1.05))
def test_closed_form_matches_iterative_descent(problem, relative_rate):
    x, y, start = problem
    surface = build_loss_surface(x, y)
    learning_rate = relative_rate * surface.stability_limit
    expected, expected_mse = run_iterative_descent(x, y, start, learning_rate, 60)
    trajectory = run_batch_descent(surface, start, learning_rate, range(61))
    np.testing.assert_allclose(trajectory.coefficients, expected, atol=1e-9 * np.abs(expected).max())
    np.testing.assert_allclose(trajectory.mse, expected_mse, rtol=1e-7)
    expected_gradient = (expected[0] - expected[1]) / learning_rate
    np.testing.assert_allclose(surface.compute_gradient(start), expected_gradient, rtol=1e-5, atol=1e-8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(generate_problem(), st.booleans())
def test_converges_below_stability_limit_and_diverges_above(problem, standardize):
    x, y, start = problem
    surface = build_loss_surface(x, y, standardize=standardize)
    stable = run_batch_descent(surface, start, 0.9999 * surface.stability_limit, [0, 1e14])
    unstable = run_batch_descent(surface, start, 1.0001 * surface.stability_limit, [0, 1e14])
    design = np.column_stack([np.ones(len(x)), surface.z])
    assert stable.divergence_time is None
    np.testing.assert_allclose(stable.coefficients[1], np.linalg.lstsq(design, y)[0], rtol=1e-6, atol=1e-8)
    assert unstable.divergence_time
    assert 1e11 < unstable.mse[1] / unstable.mse[0] < 1e13


@settings(derandomize=True, deadline=None, max_examples=20)
@given(generate_problem())
def test_stability_limit_holds_for_iterative_descent(problem):
    x, y, start = problem
    limit = build_loss_surface(x, y).stability_limit
    _, stable_mse = run_iterative_descent(x, y, start, 0.99 * limit, 800)
    _, unstable_mse = run_iterative_descent(x, y, start, 1.01 * limit, 800)
    assert (np.diff(stable_mse) <= 1e-9 * stable_mse[0]).all()
    assert unstable_mse[-1] > 100 * unstable_mse[0]


def test_error_changes_sign_only_above_overshoot_limit():
    def compute_signed_errors(learning_rate):
        trajectory = run_batch_descent(SURFACE, (0, 0), learning_rate, range(4))
        return (trajectory.coefficients - SURFACE.optimum) @ SURFACE.eigenvectors[0]

    assert (compute_signed_errors(0.99 * SURFACE.overshoot_limit) < 0).all()
    assert compute_signed_errors(1.01 * SURFACE.overshoot_limit)[1] > 0


@pytest.mark.parametrize("learning_rate", [0.0314, 0.1, 1, 999_999])
def test_divergence_stops_before_overflow(learning_rate):
    trajectory = run_batch_descent(SURFACE, (0, 0), learning_rate, [0, 10**6, 10**15])
    assert np.isfinite([*trajectory.coefficients.ravel(), *trajectory.mse]).all()
    last_state = run_batch_descent(SURFACE, (0, 0), learning_rate, trajectory.divergence_time)
    assert trajectory.mse[1] == trajectory.mse[2] == last_state.mse[0]


def test_optimum_is_fixed_point_above_stability_limit():
    trajectory = run_batch_descent(SURFACE, SURFACE.optimum, 5, 10_000)
    assert trajectory.divergence_time is None
    assert (trajectory.coefficients[0] == SURFACE.optimum).all()


@pytest.mark.parametrize("x", [1.7e9 + 60 * np.arange(100.0), 1e-9 * X, 1 + 1e-7 * X])
def test_ill_conditioned_predictor_matches_high_precision_arithmetic(x):
    surface = build_loss_surface(x, Y)
    learning_rate = surface.overshoot_limit / 10
    with mpmath.workdps(80):
        design = mpmath.matrix([[1, value] for value in x])
        hessian = design.T * design * 2 / 100
        optimum = hessian**-1 * (design.T * mpmath.matrix(Y.tolist()) * 2 / 100)
        expected = optimum - (mpmath.eye(2) - learning_rate * hessian) ** 10_000 * optimum
        smallest, largest = mpmath.eigsy(hessian)[0]
    assert surface.eigenvalues == pytest.approx([float(largest), float(smallest)], rel=1e-8, abs=0)
    actual = run_batch_descent(surface, (0, 0), learning_rate, 10_000).coefficients[0]
    assert actual == pytest.approx([float(value) for value in expected], rel=1e-6, abs=0)


def test_standardized_surface_converges_in_one_step_to_same_line():
    surface = build_loss_surface(X, Y, standardize=True)
    assert surface.condition_number == 1
    assert surface.stability_limit == 1
    assert count_steps_to_converge(surface, 0.5) == 1
    coefficients = run_batch_descent(surface, (-7, 30), 0.5, 1).coefficients[0]
    assert surface.predict(coefficients, X) == pytest.approx(np.polyval(np.polyfit(X, Y, 1), X))


def test_step_count_is_exact_for_worst_start():
    step_count = count_steps_to_converge(SURFACE, 0.001)
    worst_start = SURFACE.optimum + SURFACE.eigenvectors[1]
    before, after = run_batch_descent(SURFACE, worst_start, 0.001, [step_count - 1, step_count]).relative_distance
    assert before > 0.01 >= after
    assert np.isnan(count_steps_to_converge(SURFACE, SURFACE.stability_limit))


@pytest.mark.parametrize("iteration_count", [0, 30, 100, 101, 300, 10_000])
def test_frame_iterations_include_first_ten_and_last(iteration_count):
    iterations = select_frame_iterations(iteration_count)
    assert iterations[:10].tolist() == list(range(min(10, iteration_count + 1)))
    assert iterations[-1] == iteration_count
    assert len(iterations) == min(iteration_count, 100) + 1
    assert (np.diff(iterations) > 0).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: build_loss_surface([2, 2, 2], [1, 2, 3]), "same x"),
        (lambda: build_loss_surface([1, np.nan], [1, 2]), "finite"),
        (lambda: build_loss_surface([1, 1e200], [1, 2]), "units"),
        (lambda: run_batch_descent(SURFACE, (0, 0), 0, 1), "learning rate"),
        (lambda: run_batch_descent(SURFACE, (0, np.nan), 0.01, 1), "start"),
        (lambda: run_batch_descent(SURFACE, (0, 0), 0.01, 1.5), "whole numbers"),
    ],
)
def test_invalid_input_raises_data_error(call, message):
    with pytest.raises(DataError, match=message):
        call()
