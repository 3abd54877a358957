import mpmath
import numpy as np
from numpy.testing import assert_allclose

from regcore.linalg.double_double import DoubleDouble
from regcore.linalg.least_squares import estimate_rounding_error, refine_solution, solve_least_squares


def make_ill_conditioned_problem():
    rng = np.random.default_rng(0)
    matrix = np.vander(rng.uniform(1, 2, 40), 7, increasing=True)
    return matrix, rng.normal(size=40), 10.0 ** rng.uniform(2, 8, 40)


def solve_with_mpmath(matrix, y, weights):
    with mpmath.workdps(100):
        x = mpmath.matrix(matrix.tolist())
        weighted = x.T * mpmath.diag(weights.tolist())
        return np.array(list(mpmath.lu_solve(weighted * x, weighted * mpmath.matrix(y.tolist()))), float)


def test_weighted_refinement_matches_mpmath():
    matrix, y, weights = make_ill_conditioned_problem()
    solution = solve_least_squares(matrix, y, weights=weights)
    refined, residuals = refine_solution(
        solution, lambda rows: DoubleDouble(matrix[rows], np.zeros_like(matrix[rows])), y, weights=weights
    )
    assert_allclose(refined.high, solve_with_mpmath(matrix, y, weights), rtol=1e-15)
    assert_allclose(residuals, y - matrix @ refined.high, atol=1e-8)


def test_rounding_error_estimate_bounds_the_weighted_error():
    matrix, y, weights = make_ill_conditioned_problem()
    solution = solve_least_squares(matrix, y, weights=weights)
    actual_error = np.abs(solution.coefficients - solve_with_mpmath(matrix, y, weights))
    estimated_error = estimate_rounding_error(solution, y, weights=weights)
    assert (actual_error <= estimated_error).all()
    assert (estimated_error < 1e-5 * np.abs(solution.coefficients)).all()


def test_aliased_column_has_zero_coefficient_and_spans_the_null_space():
    a, b, y = np.random.default_rng(1).normal(size=(3, 20))
    solution = solve_least_squares(np.column_stack([a, 2 * a, b]), y)
    expected = np.linalg.lstsq(np.column_stack([a, b]), y)[0]
    assert solution.factorization.kept.tolist() == [True, False, True]
    assert_allclose(solution.coefficients, [expected[0], 0, expected[1]])
    assert_allclose(solution.factorization.compute_null_space().ravel(), [-2, 1, 0], atol=1e-14)
