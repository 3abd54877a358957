from dataclasses import replace

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model

from regcore import DataError, datasets, examples
from regcore.penalties import compute_penalty_term, condense, convert, largest_penalty, penalty_grid, solve_path
from regcore.penalties.examples import generate_sparse
from regcore.penalties.paths import changing_range

DESIGNS = ["generic", "near duplicates", "duplicates", "sum", "binary", "powers"]
MIXES = [0, 0.01, 0.5, 0.999999, 1]
HYPOTHESIS_SETTINGS = settings(max_examples=150, derandomize=True, deadline=None)


def make_data(seed, n=40, p=5, design="generic"):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    match design:
        case "near duplicates":
            x = x[:, :1] + 10.0 ** -rng.integers(2, 9) * x
        case "duplicates":
            x[:, p // 2 :] = -0.9 * x[:, :1]
        case "sum":
            x[:, -1] = x[:, :-1].sum(axis=1)
        case "binary":
            return (x > 0.5).astype(float), rng.integers(0, 3, n).astype(float)
        case "powers":
            x = rng.uniform(size=(n, 1)) ** np.arange(1, p + 1)
    return x, x[:, :3].sum(axis=1) + rng.normal(size=n)


def make_twenty_powers():
    x, y = examples.sine().frame.to_numpy().T
    return x[:, None] ** np.arange(1, 21), y


def solve_ridge_with_mpmath(x, y, penalty, standardize):
    n = len(y)
    with mpmath.workdps(120):
        z = mpmath.matrix(x.tolist())
        for column in range(z.cols):
            z[:, column] -= sum(z[:, column]) / n
            if standardize:
                z[:, column] /= mpmath.norm(z[:, column]) / mpmath.sqrt(n)
        weights = mpmath.lu_solve(z.T * z + n * mpmath.mpf(penalty) * mpmath.eye(z.cols), z.T * mpmath.matrix(y))
        return np.array(list(weights), float)


@HYPOTHESIS_SETTINGS
@given(
    seed=st.integers(0, 999),
    n=st.integers(2, 40),
    p=st.integers(1, 30),
    design=st.sampled_from(DESIGNS),
    mix=st.sampled_from(MIXES),
    standardize=st.booleans(),
)
def test_kkt_conditions_hold_along_path(seed, n, p, design, mix, standardize):
    x, y = make_data(seed, n, p, design)
    problem = condense(x, y, standardize=standardize)
    path = solve_path(problem, penalty_grid(problem, mix, 25), mix)
    z = (x - x.mean(axis=0)) / (np.where(x.std(axis=0), x.std(axis=0), 1) if standardize else 1)
    penalties = path.penalties[:, None]
    weights = path.weights
    residuals = y - y.mean() - weights @ z.T
    descent = 2 * residuals @ z / n - 2 * penalties * (1 - mix) * weights
    thresholds = penalties * mix
    violations = np.where(weights, np.abs(descent - thresholds * np.sign(weights)), np.abs(descent) - thresholds)
    assert (violations <= 1e-11 * (1 + np.abs(weights).sum(axis=1, keepdims=True))).all()
    assert path.converged.all()
    assert_allclose(path.mse, (residuals**2).mean(axis=1), atol=1e-9)
    cold_start = solve_path(problem, path.penalties[17], mix)
    assert_allclose(cold_start.objective, path.objective[17], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("n", "p"), [(40, 5), (6, 15), (3000, 5)])
def test_zero_penalty_is_minimum_norm_least_squares(mix, standardize, n, p):
    x, y = make_data(1, n, p)
    path = solve_path(condense(x, y, standardize=standardize), [0.0, 0.3], mix)
    scale = x.std(axis=0) if standardize else 1
    assert_allclose(path.weights[0], np.linalg.lstsq((x - x.mean(axis=0)) / scale, y - y.mean())[0], rtol=1e-10)
    assert_array_equal(path.unique, [n > p, True])
    assert path.converged.all()


@settings(HYPOTHESIS_SETTINGS, max_examples=40)
@given(seed=st.integers(0, 999), mix=st.sampled_from(MIXES), n=st.sampled_from([30, 2000]))
def test_fit_is_invariant_to_scale_offset_and_order(seed, mix, n):
    x, y = make_data(seed, n)
    # Integers are represented exactly after a large offset.
    x = (x * 64).round()
    y = (y * 64).round()
    rng = np.random.default_rng(seed)
    rows = rng.permutation(n)
    columns = rng.permutation(5)
    scales = 2.0 ** rng.integers(-200, 200, 5)
    transformed = ((x + 1e12) * scales)[rows][:, columns]
    expected = solve_path(condense(x, y), [0.01, 1, 30], mix)
    actual = solve_path(condense(transformed, y[rows] + 1e12), [0.01, 1, 30], mix)
    assert_allclose(actual.weights, expected.weights[:, columns], rtol=1e-9)
    assert_allclose(actual.predict(transformed) - 1e12, expected.predict(x)[rows], atol=1e-3)


@pytest.mark.parametrize(("penalty", "tolerance"), [(1e-6, 1e-10), (1e-12, 1e-7), (1e-16, 1e-5)])
def test_ridge_on_twenty_powers_matches_mpmath(penalty, tolerance):
    x, y = make_twenty_powers()
    expected = solve_ridge_with_mpmath(x, y, penalty, standardize=True)
    actual = solve_path(condense(x, y), penalty, 0).weights[0]
    assert_allclose(actual, expected, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("mix", [0.5, 1])
def test_sparse_fit_on_twenty_powers_satisfies_kkt_in_mpmath(mix):
    x, y = make_twenty_powers()
    penalty = 1e-10
    weights = solve_path(condense(x, y, standardize=False), penalty, mix).weights[0]
    is_active = weights != 0
    signs = np.sign(weights[is_active])
    with mpmath.workdps(80):
        centering = mpmath.eye(25) - mpmath.ones(25) / 25
        z = centering * mpmath.matrix(x)
        z_active = centering * mpmath.matrix(x[:, is_active])
        gram = z_active.T * z_active / 25 + penalty * (1 - mix) * mpmath.eye(len(signs))
        right_side = z_active.T * mpmath.matrix(y) / 25 - mpmath.matrix(signs * penalty * mix / 2)
        expected = mpmath.lu_solve(gram, right_side)
        correlations = np.array(list(z.T * (mpmath.matrix(y) - z_active * expected) / 25), float)
    assert_allclose(weights[is_active], np.array(list(expected), float), rtol=1e-5)
    assert (np.abs(correlations[~is_active]) <= penalty * mix / 2).all()


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("mix", [0, 1e-30])
def test_ridge_on_badly_scaled_longley_matches_mpmath(standardize, mix):
    longley = datasets.load("longley")
    x = longley.frame[list(longley.predictors)].to_numpy(float) * [1e-9, 1e6, 1, 1e-6, 1e9, 1]
    y = longley.frame[longley.target].to_numpy(float)
    actual = solve_path(condense(x, y, standardize=standardize), 1e-10, mix).weights[0]
    assert_allclose(actual, solve_ridge_with_mpmath(x, y, 1e-10, standardize), rtol=1e-9)


@pytest.mark.parametrize("mix", [0, 0.5])
def test_ridge_term_gives_duplicate_columns_equal_weights(mix):
    x, y = make_data(2, p=3)
    path = solve_path(condense(np.column_stack([x, 0.9 * x[:, 0]]), y), [1, 1e-4, 1e-9, 1e-15, 1e-30], mix)
    assert_allclose(path.weights[:, 0], path.weights[:, 3], rtol=1e-6)
    assert path.unique.all()


def test_lasso_is_not_unique_only_when_duplicate_column_is_active():
    x, _ = make_data(3, p=2)
    problem = condense(np.column_stack([x, 2 * x[:, 1]]), 5 * x[:, 0] + x[:, 1])
    path = solve_path(problem, largest_penalty(problem, 1) * np.array([1, 0.9, 1e-3]), 1)
    assert_array_equal(path.unique, [True, True, False])
    assert_array_equal(path.find_interchangeable_columns(2), [False, True, True])


@pytest.mark.parametrize("mix", [0.1, 0.7, 1])
def test_largest_penalty_is_threshold_for_all_zero_solution(mix):
    problem = condense(*make_data(4))
    penalties = largest_penalty(problem, mix) * np.array([1, 1 - 1e-9])
    assert_array_equal(solve_path(problem, penalties, mix).nonzero, [0, 1])


@pytest.mark.parametrize("mix", MIXES)
def test_penalty_grid_spans_zero_solution_to_least_squares(mix):
    x, y = make_data(5)
    problem = condense(x, 1000 * y)
    path = solve_path(problem, penalty_grid(problem, mix), mix)
    least_squares = solve_path(problem, 0, mix).weights[0]
    assert_allclose(path.weights[[0, -1]], [np.zeros(5), least_squares], atol=2e-3 * np.abs(least_squares).max())


@pytest.mark.parametrize("mix", MIXES)
def test_duality_gap_bounds_suboptimality(mix):
    optimal = solve_path(condense(*make_data(6)), [0, 0.01, 1], mix)
    perturbed = replace(optimal, weights=optimal.weights + 0.05)
    assert (optimal.gap < 1e-12).all()
    assert (perturbed.gap >= perturbed.objective - optimal.objective - 1e-12).all()
    assert not perturbed.converged.any()


@pytest.mark.parametrize("mix", [0, 0.3, 1])
@pytest.mark.parametrize("intercept", [True, False])
def test_converted_parameters_reproduce_fit_in_scikit_learn(mix, intercept):
    x, y = make_data(7)
    path = solve_path(condense(x, y, standardize=False, intercept=intercept), 0.4, mix)
    conversions = convert(0.4, mix, 40)
    estimator_class = getattr(linear_model, conversions.estimator)
    oracle = estimator_class(**conversions.keywords, fit_intercept=intercept, tol=1e-14).fit(x, y)
    assert_allclose([*path.intercepts, *path.coefficients[0]], [oracle.intercept_, *oracle.coef_], rtol=1e-8)
    sse = ((y - oracle.predict(x)) ** 2).sum()
    penalty_term = compute_penalty_term(oracle.coef_, mix)
    assert_allclose(sse + conversions.on_sse * penalty_term, 40 * path.objective[0])
    assert_allclose(sse / 2 + conversions.on_half_sse * penalty_term, 20 * path.objective[0])


def test_penalty_term_is_l1_norm_or_squared_l2_norm():
    assert [compute_penalty_term(np.array([3.0, -4.0]), mix) for mix in (1, 0)] == [7, 25]


@pytest.mark.parametrize("n", [10, 5000])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_values_raise(n, value):
    x, y = make_data(8, n)
    x[3, 1] = value
    with pytest.raises(DataError, match="missing or infinite"):
        condense(x, y)


@pytest.mark.parametrize("mix", [0, 0.5, 1])
def test_weights_are_nearly_constant_outside_changing_range(mix):
    table = generate_sparse().frame.to_numpy()
    problem = condense(table[:, :-1], table[:, -1])
    low, high = changing_range(problem, mix)
    path = solve_path(problem, [0, low, 2 * low, high / 2, high], mix)
    least_squares, at_low, above_low, below_high, at_high = path.weights
    tolerance = 0.01 * np.abs(least_squares).max()
    assert np.abs(at_low - least_squares).max() < 1.1 * tolerance < np.abs(above_low - least_squares).max()
    assert np.abs(at_high).max() <= tolerance < np.abs(below_high).max()
