import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from regcore.scores import compute_error_shares, compute_scores

Y, PREDICTED = np.random.default_rng(0).normal(size=(2, 30))


def test_scores_match_scikit_learn():
    scores = compute_scores(Y, PREDICTED)
    oracles = [
        metrics.mean_absolute_error,
        metrics.mean_squared_error,
        metrics.root_mean_squared_error,
        metrics.r2_score,
    ]
    assert_allclose([scores.mae, scores.mse, scores.rmse, scores.r2], [oracle(Y, PREDICTED) for oracle in oracles])


def test_scores_match_hand_computed_values():
    y = np.array([1.0, 7])
    predicted = np.array([2.0, 5])
    assert compute_scores(y, predicted).sse == 5
    assert_allclose(compute_error_shares(y, predicted), [[1 / 3, 2 / 3], [1 / 5, 4 / 5]])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_scores_are_accurate_when_squares_overflow_or_underflow(unit):
    baseline = compute_scores(Y, PREDICTED)
    scores = compute_scores(Y * unit, PREDICTED * unit)
    assert_allclose([scores.mae / unit, scores.rmse / unit, scores.r2], [baseline.mae, baseline.rmse, baseline.r2])
    assert_allclose(compute_error_shares(Y * unit, PREDICTED * unit), compute_error_shares(Y, PREDICTED))


@pytest.mark.parametrize("huge", [1e200, math.inf])
def test_huge_predictions_give_infinite_scores_without_warning(huge):
    scores = compute_scores(Y, np.full(30, huge))
    assert (scores.sse, scores.r2, scores.rmse) == (math.inf, -math.inf, pytest.approx(huge))


def test_undefined_scores_are_nan():
    assert math.isnan(compute_scores(np.full(30, 7.4), PREDICTED).r2)
    assert np.isnan(compute_error_shares(Y, Y)).all()
