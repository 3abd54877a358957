"""The least-squares, Huber and quantile lines of the metrics lesson, and its example data."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from regcore import DataError, datasets, examples
from regcore.teaching.outliers import (
    LineFitter,
    add_outlier,
    compute_fraction_below,
    generate_clean_predictions,
    generate_random_walks,
)

X, Y = datasets.load("engel").frame[["income", "food spending"]].to_numpy().T


def test_lines_match_statsmodels():
    design = sm.add_constant(X)
    ols = sm.OLS(Y, design).fit()
    huber = sm.RLM(Y, design).fit()
    median = sm.QuantReg(Y, design).fit(p_tol=1e-10)
    fitter = LineFitter(X)
    comparison = fitter.compare_losses(Y)
    for line, reference in zip(comparison.lines, [ols, huber, median], strict=True):
        assert_allclose([line.intercept, line.slope], reference.params, rtol=1e-4)
    assert_allclose(comparison.huber_weights, huber.weights, rtol=1e-3)
    assert_allclose(fitter.leverage, ols.get_influence().hat_matrix_diag)


@pytest.mark.parametrize("quantile", [0.02, 0.3, 0.9])
def test_fraction_below_quantile_line_is_within_two_rows_of_quantile(quantile):
    fraction = compute_fraction_below(LineFitter(X).fit_quantile(Y, quantile), X, Y)
    assert quantile - 2 / len(X) <= fraction <= quantile


def test_slopes_are_invariant_to_large_offset_in_x():
    x = np.arange(len(Y), dtype=float)
    expected = LineFitter(x).compare_losses(Y)
    actual = LineFitter(x + 1.7e12).compare_losses(Y)
    assert_allclose(actual.least_squares.slope, expected.least_squares.slope)
    assert_allclose(actual.huber.slope, expected.huber.slope)


def test_constant_target_has_exactly_zero_slopes():
    assert LineFitter(X).compare_losses(np.full(len(X), 7.4)).slopes == [0, 0, 0]


def test_constant_predictor_is_rejected():
    with pytest.raises(DataError, match="same x"):
        LineFitter(np.full(5, 7.4))


def test_add_outlier_reproduces_example_without_mutating_input():
    clean = generate_clean_predictions().frame["prediction"].to_numpy()
    assert_allclose(add_outlier(clean, 49, 10), examples.outlier().frame["prediction"])
    assert clean[49] < 11


def test_random_walk_steps_are_uncorrelated():
    steps = generate_random_walks(row_count=20_000).frame.diff().dropna()
    assert_allclose(steps.cov(), np.eye(2), atol=0.03)
