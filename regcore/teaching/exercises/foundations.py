"""Exercise generators for noise, straight lines and metrics."""

import numpy as np
from numpy.random import Generator

from regcore.line import build_sse_loss
from regcore.scores import compute_scores
from regcore.teaching.exercises.exercise import (
    Exercise,
    ExerciseGenerator,
    Values,
    sample_choice,
    sample_distinct_integers,
    sample_integer,
    sample_signed_integers,
)


def _generate_optimal_constant(rng: Generator) -> Exercise:
    low, high = np.sort(sample_distinct_integers(rng, 1, 12, 2))
    probability = sample_choice(rng, 0.1, 0.2, 0.25, 0.75, 0.8, 0.9)
    values: Values = {"low": low, "high": high, "chance_low": 1 - probability, "chance_high": probability}
    slips = {"likeliest": high if probability > 0.5 else low, "midpoint": (low + high) / 2}
    return Exercise(values, (1 - probability) * low + probability * high, slips)


def _generate_expected_loss(rng: Generator) -> Exercise:
    mean = sample_integer(rng, 10, 30)
    sd = sample_integer(rng, 2, 5)
    bias = sample_integer(rng, 1, 4)
    values: Values = {"mean": mean, "sd": sd, "guess": mean + bias, "gap": bias}
    return Exercise(values, sd**2 + bias**2, {"no_noise": bias**2, "added_first": (sd + bias) ** 2})


def _generate_prediction(rng: Generator) -> Exercise:
    slope = sample_choice(rng, 1.5, 2, 2.5, 3, 4, 6)
    intercept = 5 * sample_integer(rng, 4, 9)
    x = sample_integer(rng, 2, 12)
    slips = {"no_intercept": slope * x, "swapped": slope + intercept * x}
    return Exercise({"intercept": intercept, "slope": slope, "x": x}, intercept + slope * x, slips)


def _generate_residual(rng: Generator) -> Exercise:
    slope = sample_integer(rng, 2, 5)
    intercept = sample_integer(rng, 5, 9)
    x = sample_integer(rng, 2, 6)
    residual = sample_signed_integers(rng, 6, 2)[0]
    fitted = intercept + slope * x
    values: Values = {"intercept": intercept, "slope": slope, "x": x, "y": fitted + residual, "fitted": fitted}
    return Exercise(values, residual, {"reversed": -residual, "fitted": fitted})


def _generate_sse(rng: Generator) -> Exercise:
    y = sample_distinct_integers(rng, 5, 12, 3)
    errors = sample_signed_integers(rng, 4, 3)
    scores = compute_scores(y, y - errors)
    values: Values = {"targets": y, "predictions": y - errors, "errors": errors, "squares": errors**2}
    return Exercise(values, scores.sse, {"mean": scores.mse, "added_first": errors.sum() ** 2})


def _generate_origin_slope(rng: Generator) -> Exercise:
    x = np.sort(sample_distinct_integers(rng, 1, 4, 2))
    y = sample_distinct_integers(rng, 1, 9, 2)
    slope = build_sse_loss(x, y, 0, intercept=False).center[0]
    slips = {"mean_ratio": (y / x).mean(), "with_intercept": build_sse_loss(x, y, 0).center[0]}
    return Exercise({"x": x, "y": y, "sum_xy": x @ y, "sum_xx": x @ x}, slope, slips)


def _generate_least_squares_slope(rng: Generator) -> Exercise:
    dx = np.array([-2.0, -1, 1, 2])
    dy = sample_signed_integers(rng, 4, 3)
    dy = np.append(dy, -dy.sum())
    mean_x = sample_integer(rng, 3, 5)
    mean_y = sample_integer(rng, 8, 12)
    x = mean_x + dx
    y = mean_y + dy
    values: Values = {"x": x, "y": y, "mean_x": mean_x, "mean_y": mean_y}
    values |= {"dx": dx, "dy": dy, "sum_xy": dx @ dy, "sum_xx": dx @ dx}
    slips = {
        "uncentered": build_sse_loss(x, y, 0, intercept=False).center[0],
        "end_points": (y[-1] - y[0]) / (x[-1] - x[0]),
    }
    return Exercise(values, build_sse_loss(x, y, mean_x).center[0], slips)


def _generate_rmse(rng: Generator) -> Exercise:
    errors = sample_signed_integers(rng, 7, 4)
    scores = compute_scores(errors, np.zeros(4))
    values: Values = {"errors": errors, "squares": errors**2, "sse": scores.sse, "mse": scores.mse}
    return Exercise(values, scores.rmse, {"no_root": scores.mse, "no_mean": scores.sse**0.5, "mae": scores.mae})


def _generate_mae(rng: Generator) -> Exercise:
    errors = sample_signed_integers(rng, 9, 4)
    total = np.abs(errors).sum()
    values: Values = {"errors": errors, "sizes": np.abs(errors), "total": total}
    return Exercise(values, compute_scores(errors, np.zeros(4)).mae, {"signs": errors.mean(), "no_mean": total})


def _generate_r_squared(rng: Generator) -> Exercise:
    mean = sample_integer(rng, 9, 14)
    deviations = sample_signed_integers(rng, 5, 2)
    errors = sample_signed_integers(rng, 3, 3)
    y = mean + np.append(deviations, -deviations.sum())
    scores = compute_scores(y, y - errors)
    values: Values = {"targets": y, "predictions": y - errors, "errors": errors, "mean": mean}
    values |= {"sse": scores.sse, "sst": scores.sst}
    return Exercise(values, scores.r2, {"unexplained": 1 - scores.r2})


def _generate_outlier_fraction(rng: Generator) -> Exercise:
    inlier_count = sample_choice(rng, 9, 19, 24, 36, 49)  # Each has an error of 1.
    outlier_error = sample_choice(rng, 4, 5, 6, 8, 10)
    sse = inlier_count + outlier_error**2
    values: Values = {"count": inlier_count, "size": outlier_error, "square": outlier_error**2, "sse": sse}
    return Exercise(values, outlier_error**2 / sse, {"unsquared": outlier_error / (inlier_count + outlier_error)})


KINDS: frozendict[str, ExerciseGenerator] = frozendict(
    {
        "best_guess": _generate_optimal_constant,
        "expected_loss": _generate_expected_loss,
        "prediction": _generate_prediction,
        "residual": _generate_residual,
        "sse": _generate_sse,
        "origin_slope": _generate_origin_slope,
        "least_squares_slope": _generate_least_squares_slope,
        "rmse": _generate_rmse,
        "mae": _generate_mae,
        "r_squared": _generate_r_squared,
        "outlier_share": _generate_outlier_fraction,
    }
)
