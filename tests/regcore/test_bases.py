import numpy as np
import pytest
from scipy.interpolate import make_lsq_spline
from sklearn.linear_model import Ridge

from regcore import DataError, examples
from regcore.bases import BASES, expand

X, Y = examples.sine().frame.to_numpy().T
GRID = np.linspace(0, 1, 41)


def test_spline_matches_scipy_least_squares_spline():
    knots = [0, 0, 0, *np.linspace(0, 1, 7), 1, 1, 1]
    assert expand("spline", X, Y, GRID)(8).total == pytest.approx(make_lsq_spline(X, Y, knots)(GRID))


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_spline_without_interior_knots_is_polynomial(count):
    assert expand("spline", X, Y, GRID)(count).total == pytest.approx(np.polyval(np.polyfit(X, Y, count), GRID))


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize("penalty", [0, 0.01])
def test_weights_match_ridge_and_are_invariant_to_x_units(basis, penalty):
    seconds = 1.7e9 + 86_400 * X
    fit = expand(basis, seconds, Y, seconds, penalty)(9)
    oracle = Ridge(len(X) * penalty, solver="svd").fit(BASES[basis](2 * X - 1, 9), Y)
    assert [fit.constant, *fit.weights] == pytest.approx([oracle.intercept_, *oracle.coef_], rel=1e-6)
    assert fit.total == pytest.approx(fit.constant + fit.functions @ fit.weights)


@pytest.mark.parametrize("basis", ["spline", "gaussian"])
@pytest.mark.parametrize("count", [5, 12, 18])
def test_impulse_response_of_local_basis_peaks_at_impulse(basis, count):
    response = expand(basis, X, np.eye(25)[12], GRID)(count).total
    assert GRID[np.abs(response).argmax()] == pytest.approx(0.5, abs=0.05)


def test_truncate_terms_keeps_leading_terms():
    fit = expand("gaussian", X, Y, GRID)(4)
    assert fit.truncate_terms(0).total == pytest.approx(np.full(41, fit.constant))
    assert fit.truncate_terms(0.375).weights == pytest.approx(fit.weights * [1, 0.5, 0, 0])


def test_unknown_basis_raises():
    with pytest.raises(DataError, match="polynomial, spline and gaussian"):
        expand("fourier", X, Y, GRID)
