"""Exercise generators for polynomials, penalties and gradient descent."""

import numpy as np
from numpy.random import Generator

from regcore.penalties import compute_penalty_term, condense, convert, solve_path
from regcore.teaching.descent import build_loss_surface
from regcore.teaching.exercises.exercise import (
    Exercise,
    ExerciseGenerator,
    Values,
    sample_choice,
    sample_distinct_integers,
    sample_integer,
    sample_signed_integers,
)

_RIDGE_MIX = 0.0
_LASSO_MIX = 1.0


def _generate_polynomial_value(rng: Generator) -> Exercise:
    a, b, c = sample_distinct_integers(rng, 2, 6, 3)
    x = -sample_integer(rng, 2, 4)
    values: Values = {"a": a, "b": b, "c": c, "x": x, "square": x**2}
    return Exercise(values, float(np.polyval([c, b, a], x)), {"negative_square": a + b * x - c * x**2})


def _generate_error_decomposition(rng: Generator) -> Exercise:
    bias = sample_integer(rng, 2, 4)
    variance = sample_integer(rng, 2, 9)
    sd = sample_integer(rng, 2, 3)
    slips = {"no_noise": bias**2 + variance, "unsquared": bias + variance + sd}
    return Exercise({"bias": bias, "variance": variance, "sd": sd}, bias**2 + variance + sd**2, slips)


def _generate_l1_norm(rng: Generator) -> Exercise:
    weights = sample_signed_integers(rng, 6, 3)
    l1_norm = float(compute_penalty_term(weights, _LASSO_MIX))
    slips = {"signs": weights.sum(), "squared": float(compute_penalty_term(weights, _RIDGE_MIX))}
    return Exercise({"weights": weights, "sizes": np.abs(weights)}, l1_norm, slips)


def _generate_squared_norm(rng: Generator) -> Exercise:
    weights = sample_signed_integers(rng, 6, 2)
    squared_norm = float(compute_penalty_term(weights, _RIDGE_MIX))
    slips = {"root": squared_norm**0.5, "added_first": np.abs(weights).sum() ** 2}
    return Exercise({"weights": weights, "squares": weights**2}, squared_norm, slips)


def _generate_elastic_net_penalty(rng: Generator) -> Exercise:
    weights = sample_signed_integers(rng, 5, 2)
    penalty = sample_choice(rng, 0.1, 0.5, 2)
    mix = sample_choice(rng, 0.2, 0.25, 0.75, 0.8)
    values: Values = {"weights": weights, "penalty": penalty, "mix": mix, "rest": 1 - mix}
    values["l1"] = float(compute_penalty_term(weights, _LASSO_MIX))
    values["l2"] = float(compute_penalty_term(weights, _RIDGE_MIX))
    penalty_term = float(compute_penalty_term(weights, mix))
    slips = {"swapped": penalty * float(compute_penalty_term(weights, 1 - mix)), "no_penalty": penalty_term}
    return Exercise(values, penalty * penalty_term, slips)


def _generate_ridge_slope(rng: Generator) -> Exercise:
    slope = sample_integer(rng, 2, 12)
    penalty = sample_choice(rng, 0.25, 0.5, 1, 2, 3)
    answer = _compute_penalized_slope(slope, penalty, _RIDGE_MIX)
    return Exercise({"slope": slope, "penalty": penalty}, answer, {"subtracted": slope - penalty})


def _generate_lasso_slope(rng: Generator) -> Exercise:
    slope = sample_integer(rng, 1, 5)
    penalty = sample_integer(rng, 1, 8)
    values: Values = {"slope": slope, "penalty": penalty, "pull": penalty / 2}
    slips = {"ridge": _compute_penalized_slope(slope, penalty, _RIDGE_MIX), "whole_penalty": slope - penalty}
    return Exercise(values, _compute_penalized_slope(slope, penalty, _LASSO_MIX), slips)


def _generate_penalty_conversion(rng: Generator) -> Exercise:
    row_count = sample_choice(rng, 20, 40, 50, 120, 200)
    penalty = sample_choice(rng, 0.05, 0.1, 0.25, 0.5)
    answer = convert(penalty, _RIDGE_MIX, int(row_count)).on_sse
    slips = {"unchanged": penalty, "divided": penalty / row_count}
    return Exercise({"n": row_count, "penalty": penalty}, answer, slips)


def _generate_descent_step(rng: Generator) -> Exercise:
    w = sample_integer(rng, 1, 5)
    gradient = sample_signed_integers(rng, 8, 2)[0]
    learning_rate = sample_choice(rng, 0.1, 0.2, 0.25, 0.5)
    slips = {"uphill": w + learning_rate * gradient, "no_rate": w - gradient}
    return Exercise({"w": w, "gradient": gradient, "rate": learning_rate}, w - learning_rate * gradient, slips)


def _generate_mse_gradient(rng: Generator) -> Exercise:
    x = np.sort(sample_distinct_integers(rng, 1, 4, 2))
    y = sample_distinct_integers(rng, 1, 9, 2)
    w = sample_integer(rng, 1, 3)
    gradient = build_loss_surface(x, y).compute_gradient([0, w])[1]
    errors = y - w * x
    values: Values = {"x": x, "y": y, "w": w, "errors": errors, "total": x @ errors}
    answer = round(gradient, 9)  # The exact value is an integer.
    return Exercise(values, answer, {"sign": -gradient, "of_sse": 2 * gradient})


def _generate_stability_limit(rng: Generator) -> Exercise:
    max_curvature = sample_choice(rng, 4, 5, 8, 10, 20, 25, 40)
    min_curvature = sample_choice(rng, 0.2, 0.5, 1, 2)
    slips = {"gentlest": 2 / min_curvature, "overshoot": 1 / max_curvature}
    return Exercise({"sharp": max_curvature, "gentle": min_curvature}, 2 / max_curvature, slips)


def _compute_penalized_slope(slope: float, penalty: float, mix: float) -> float:
    """Return the penalized slope on one standardized predictor whose least-squares slope is `slope`."""
    z = np.array([-1.0, 1.0])
    path = solve_path(condense(z[:, None], slope * z), penalty, mix)
    return round(path.weights.item(), 12)  # Removes the solver's rounding error.


KINDS: frozendict[str, ExerciseGenerator] = frozendict(
    {
        "polynomial_value": _generate_polynomial_value,
        "bias_and_variance": _generate_error_decomposition,
        "l1_norm": _generate_l1_norm,
        "squared_norm": _generate_squared_norm,
        "elastic_penalty": _generate_elastic_net_penalty,
        "ridge_slope": _generate_ridge_slope,
        "lasso_slope": _generate_lasso_slope,
        "penalty_on_sse": _generate_penalty_conversion,
        "descent_step": _generate_descent_step,
        "mse_gradient": _generate_mse_gradient,
        "stability_limit": _generate_stability_limit,
    }
)
