"""Each oracle recomputes an answer from the inputs alone, by another method than the generator's if there is one."""

import math

import numpy as np
import pytest
from scipy import optimize
from sklearn import metrics
from sklearn.tree import DecisionTreeRegressor

from regcore import DataError, diagnostics
from regcore.teaching.exercises import (
    KINDS,
    PATTERNS,
    Grade,
    generate_exercise,
    generate_fit_with_pattern,
    grade_answer,
)


def find_minimizer(loss):
    return optimize.minimize_scalar(loss, bounds=(-50, 50), options={"xatol": 1e-9}).x


def find_stump_threshold(x, y):
    return DecisionTreeRegressor(max_depth=1).fit(x[:, None], y).tree_.threshold[0]


def compute_mse(w, x, y):
    return np.mean((y - w * x) ** 2)


ORACLES = {
    "best_guess": lambda low, high, chance_high, **_: find_minimizer(
        lambda g: (1 - chance_high) * (g - low) ** 2 + chance_high * (g - high) ** 2
    ),
    "expected_loss": lambda mean, sd, guess, **_: np.mean((mean + np.array([-sd, sd]) - guess) ** 2),
    "prediction": lambda intercept, slope, x: intercept + slope * x,
    "residual": lambda intercept, slope, x, y, **_: y - intercept - slope * x,
    "sse": lambda targets, predictions, **_: math.dist(targets, predictions) ** 2,
    "origin_slope": lambda x, y, **_: find_minimizer(lambda w: compute_mse(w, x, y)),
    "least_squares_slope": lambda x, y, **_: np.polyfit(x, y, 1)[0],
    "rmse": lambda errors, **_: metrics.root_mean_squared_error(errors, 0 * errors),
    "mae": lambda errors, **_: metrics.mean_absolute_error(errors, 0 * errors),
    "r_squared": lambda targets, predictions, **_: metrics.r2_score(targets, predictions),
    "outlier_share": lambda count, size, **_: 1 - count / (count + size**2),
    "polynomial_value": lambda a, b, c, x, **_: a + b * x + c * x * x,
    "bias_and_variance": lambda bias, variance, sd: np.mean(
        [(bias + a * variance**0.5 - b * sd) ** 2 for a in (-1, 1) for b in (-1, 1)]
    ),
    "l1_norm": lambda weights, **_: np.linalg.norm(weights, 1),
    "squared_norm": lambda weights, **_: np.linalg.norm(weights) ** 2,
    "elastic_penalty": lambda weights, penalty, mix, **_: (
        penalty * (mix * sum(abs(weights)) + (1 - mix) * sum(weights**2))
    ),
    "ridge_slope": lambda slope, penalty: find_minimizer(lambda b: (b - slope) ** 2 + penalty * b**2),
    "lasso_slope": lambda slope, penalty, **_: find_minimizer(lambda b: (b - slope) ** 2 + penalty * abs(b)),
    "penalty_on_sse": lambda n, penalty: n * penalty,
    "descent_step": lambda w, gradient, rate: w - rate * gradient,
    "mse_gradient": lambda x, y, w, **_: (compute_mse(w + 1, x, y) - compute_mse(w - 1, x, y)) / 2,
    "stability_limit": lambda sharp, gentle: optimize.brentq(
        lambda rate: max(abs(1 - rate * sharp), abs(1 - rate * gentle)) - 1, 1e-6, 100
    ),
    "after_half_lives": lambda size, level, half_life, time, **_: (
        size * math.exp(-math.log(2) / half_life * time) + level
    ),
    "half_life": lambda rate: optimize.brentq(lambda t: math.exp(-rate * t) - 0.5, 0, 100),
    "back_transform": lambda logged, **_: math.exp(logged) - 1,
    "hurdle_mean": lambda dry, amount, **_: np.average([0, amount], weights=[dry, 1 - dry]),
    "odds": lambda chance, **_: 1 / (1 / chance - 1),
    "odds_ratio": lambda chance, ratio, **_: ratio * chance / (ratio * chance + 1 - chance),
    "log_loss": lambda chance, **_: metrics.log_loss([0], [chance], labels=[0, 1]),
    "precision": lambda chances, classes, threshold, **_: classes[chances > threshold].mean(),
    "leaf_value": lambda x, y, threshold, new, **_: y[(x - threshold) * (new - threshold) > 0].mean(),
    "best_split": lambda x, y, **_: find_stump_threshold(x, y),
}


# Question files store these kinds, and shared links depend on the answers.
ANSWERS_AT_SEED_ZERO = {
    "best_guess": 1.3,
    "expected_loss": 25,
    "prediction": 77,
    "residual": -6,
    "sse": 26,
    "origin_slope": 1.56,
    "least_squares_slope": 2.2,
    "rmse": 4.8734,
    "mae": 5.5,
    "r_squared": 0.6316,
    "outlier_share": 0.5664,
    "polynomial_value": 9,
    "bias_and_variance": 32,
    "l1_norm": 15,
    "squared_norm": 41,
    "elastic_penalty": 3.46,
    "ridge_slope": 3.6667,
    "lasso_slope": 2,
    "penalty_on_sse": 50,
    "descent_step": 4.2,
    "mse_gradient": -14,
    "stability_limit": 0.08,
    "after_half_lives": 44,
    "half_life": 1.3863,
    "back_transform": 2,
    "hurdle_mean": 2.75,
    "odds": 4,
    "odds_ratio": 0.9,
    "log_loss": 1.6094,
    "precision": 0.6,
    "leaf_value": 7.5,
    "best_split": 1.5,
}


@pytest.mark.parametrize(("kind", "expected"), ANSWERS_AT_SEED_ZERO.items())
def test_released_kind_and_seed_give_same_answer(kind, expected):
    assert generate_exercise(kind, 0).answer == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_answers_match_oracle_and_slips_are_identified(kind):
    exercises = [generate_exercise(kind, seed) for seed in range(40)]
    assert len({exercise.answer for exercise in exercises}) >= 3
    for exercise in exercises:
        assert exercise.answer == pytest.approx(ORACLES[kind](**exercise.values), abs=1e-6)
        assert grade_answer(exercise, f"{exercise.answer:.2f}").is_correct
        for name, value in exercise.slips.items():
            assert grade_answer(exercise, f"{value:.4f}") == Grade(False, name)


def test_unknown_kind_error_lists_known_kinds():
    with pytest.raises(DataError, match="origin_slope"):
        generate_exercise("slope", 0)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_generated_fit_shows_only_requested_pattern(pattern):
    for seed in range(10):
        checks = diagnostics.diagnose(generate_fit_with_pattern(pattern, seed), time_ordered=True)
        detected = {name for name, fault in diagnostics.FAULTS.items() if checks[fault.check_name].alarm}
        if pattern == "extreme":
            assert pattern in detected
        else:
            assert detected == {pattern} - {"cloud"}
