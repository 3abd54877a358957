import subprocess
import sys

import mpmath
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold

from regcore import DataError, datasets, examples
from regcore.crossval import Folds, assign_folds
from regcore.degrees import cross_validate_degrees, fit_degrees, get_truncation_tolerance, truncated_fit
from tests.page_driver import PROJECT_ROOT

X, Y = examples.sine().frame.to_numpy().T
RNG = np.random.default_rng(1)
X_DISTRIBUTIONS = {
    "years": np.arange(1990.0, 2025),
    "epoch seconds": 1.7e9 + 60 * np.arange(40),
    "tiny": 1e-9 * RNG.uniform(size=30),
    "skewed": np.exp(2 * RNG.normal(size=60)),
    "outlier": np.append(RNG.uniform(size=40), 100),
    "ties": datasets.load("auto").frame["horsepower"].to_numpy(float)[:80],
}


def predict_with_mpmath(x, y, degree, x_new):
    """Solve the normal equations in raw powers with 700 digits, and predict at `x_new`."""

    def build_powers(values):
        return mpmath.matrix([[mpmath.mpf(value) ** power for power in range(degree + 1)] for value in values])

    with mpmath.workdps(700):
        powers = build_powers(x)
        weights = mpmath.lu_solve(powers.T * powers, powers.T * mpmath.matrix(y.tolist()))
        return np.array([float(value) for value in build_powers(x_new) * weights])


def test_examples_match_reference_values():
    assert fit_degrees(X, Y).mse[[1, 4, 15]] == pytest.approx([0.318872234, 0.030099706, 0.015372890], abs=1e-9)
    weights = fit_degrees(*examples.curved().frame.to_numpy().T).weights[2]
    assert weights[:3] / [1, 5, 25] == pytest.approx([2.21405257, 2.95007469, -0.49682642], abs=1e-8)
    assert not weights[3:].any()


@pytest.mark.parametrize("distribution", X_DISTRIBUTIONS)
def test_training_mse_is_monotonic_and_matches_mpmath(distribution):
    x = X_DISTRIBUTIONS[distribution]
    y = 1e6 + np.random.default_rng(0).normal(size=len(x))
    fits = fit_degrees(x, y)
    degree = fits.basis.max_degree
    x_new = np.quantile(x, [0.13, 0.51, 0.87])
    assert degree >= {"skewed": 17, "outlier": 10}.get(distribution, 20)
    assert (np.diff(fits.mse) <= 0).all()
    expected = predict_with_mpmath(x, y, degree, [*x, *x_new])
    assert fits.mse[degree] == pytest.approx(np.mean((y - expected[:-3]) ** 2), rel=1e-7)
    assert fits.predict(x_new)[degree] - 1e6 == pytest.approx(expected[-3:] - 1e6, rel=1e-6, abs=1e-6)


def test_weights_apply_to_powers_of_rescaled_x():
    fits = fit_degrees(1990 + 30 * X, Y)
    assert fits.weights @ np.vander(2 * X - 1, 21, increasing=True).T == pytest.approx(fits.fitted, abs=1e-7)


@pytest.mark.parametrize("penalty", [1e-10, 1e-3, 10])
@pytest.mark.parametrize("degree", [1, 7, 18])
def test_ridge_matches_scikit_learn(penalty, degree):
    powers = np.vander(2 * X - 1, degree + 1, increasing=True)[:, 1:]
    oracle = Ridge(len(X) * penalty, solver="svd").fit(powers, Y)
    fits = fit_degrees(X, Y, penalty=penalty)
    assert fits.weights[degree, : degree + 1] == pytest.approx([oracle.intercept_, *oracle.coef_], rel=1e-6)
    assert fits.mse[degree] == pytest.approx(np.mean((Y - oracle.predict(powers)) ** 2), rel=1e-8)


def test_distinct_values_limit_degree_and_exact_fits_have_zero_mse():
    x = np.repeat([1.0, 2, 4], 3)
    fits = fit_degrees(x, 0.1 * x + 7.4)
    assert fits.mse.tolist() == [pytest.approx(0.01 * x.var()), 0, 0]
    with pytest.raises(DataError, match="0 to 2"):
        fits.basis.validate_degree(3)
    assert fit_degrees(np.full(4, 7.4), np.arange(4.0)).mse.tolist() == [1.25]
    assert not fit_degrees(X, np.full(25, 7.4)).mse.any()


@pytest.mark.parametrize(("x", "y", "penalty"), [(X[:0], Y[:0], 0), (X, Y[1:], 0), (X, Y * np.nan, 0), (X, Y, -1)])
def test_invalid_input_raises(x, y, penalty):
    with pytest.raises(DataError):
        fit_degrees(x, y, penalty=penalty)


def test_overflow_in_high_powers_does_not_affect_lower_degrees():
    mse = fit_degrees(X, Y).compute_mse(np.array([1e40]), np.zeros(1))
    assert mse[:2] == pytest.approx([Y.mean() ** 2, (np.polyfit(X, Y, 1)[0] * 1e40) ** 2])
    assert np.isnan(mse[4:]).all()


def test_cross_validation_matches_separate_fits_up_to_common_max_degree():
    folds = assign_folds(25, 2)
    validation = cross_validate_degrees(X, Y, folds)
    assert validation.max_degree == 11
    for errors, split in zip(validation.result.errors, folds, strict=True):
        predicted = predict_with_mpmath(X[split.train], Y[split.train], 11, X[split.test])
        assert errors[11] == pytest.approx(np.mean((Y[split.test] - predicted) ** 2), rel=1e-8)


def test_extrapolating_folds_dominate_cross_validation_error():
    parts = tuple(test for _, test in KFold(10, shuffle=True, random_state=0).split(X))
    errors = cross_validate_degrees(X, Y, Folds(parts, is_time_ordered=False, notes=())).result.errors[:, 15]
    assert errors.mean() == pytest.approx(18_000, rel=0.03)
    assert {0, 24} & set(parts[errors.argmax()])


@pytest.mark.parametrize(("degree", "rank"), [(1, 1), (4, 4), (15, 10)])
def test_truncated_fit_matches_linear_regression(degree, rank):
    powers = np.vander(X, degree + 1, increasing=True)[:, 1:]
    fit = truncated_fit(X, Y, degree)
    oracle = LinearRegression().fit(powers, Y)
    assert fit.rank == oracle.rank_ == rank
    assert fit.predict(X) == pytest.approx(oracle.predict(powers), abs=1e-7)


def test_linear_regression_centers_and_truncates_as_documented():
    """Fails if a scikit-learn release changes the behavior that the lesson and the docs describe."""
    powers = np.vander(X, 16, increasing=True)[:, 1:]
    slopes = np.linalg.lstsq(powers - powers.mean(axis=0), Y - Y.mean(), rcond=1e-6)[0]
    assert get_truncation_tolerance() == 1e-6
    assert truncated_fit(X, Y, 15).weights[1:] == pytest.approx(slopes, rel=1e-6)


def test_truncated_fit_of_degree_zero_is_mean():
    assert truncated_fit(X, Y, 0).predict(X) == pytest.approx(Y.mean())


def test_truncated_fit_raises_on_overflow():
    with pytest.raises(DataError, match="overflow"):
        truncated_fit(1e40 * X, Y, 10)


def test_scikit_learn_is_imported_lazily():
    code = "import sys, regcore.degrees; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=PROJECT_ROOT, check=True)
