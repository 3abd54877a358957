"""The values that the regularization lesson's math and script templates substitute."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from regcore.penalties import compute_penalty_term, convert, solve_path
from regcore.penalties.bayes import build_posterior
from regview.formatting import format_number
from regview.lessons.regularization.sampling_variation import get_resample_count
from regview.lessons.regularization.view_model import (
    FOLD_COUNT,
    LASSO_MIX,
    RIDGE_MIX,
    Method,
    condense_sample,
    get_linear_dataset,
    get_method,
    get_method_mixes,
)
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_objective_math(
    sample: Sample, mix: float, penalty: float, *, with_geometry: bool, with_validation: bool
) -> str:
    """Explain the fit to `sample` with `mix` and `penalty`.

    `with_geometry` adds the ellipses of two predictors, and `with_validation` adds cross-validation.
    """
    path = solve_path(condense_sample(sample), penalty, mix)
    weights = path.weights[0]
    return render_math(
        "regularization/objective",
        path=path,
        method=get_method(mix),
        mix=float(mix),
        penalty_term=float(compute_penalty_term(weights, mix)),
        l1_norm=np.abs(weights).sum(),
        squared_l2_norm=weights @ weights,
        with_geometry=with_geometry,
        fold_count=_count_folds(sample) if with_validation else None,
        **_get_conversion_values(sample, mix, penalty),
    )


def render_validation_script(sample: Sample, mix: float, penalty: float, seed: int) -> str:
    """Return a script that fits `sample` with `mix` and `penalty`, and cross-validates it on folds from `seed`."""
    return render_script(
        "regularization/validation", sample=sample, mix=mix, penalty=penalty, seed=seed, fold_count=_count_folds(sample)
    )


def render_side_by_side_script(sample: Sample, penalty: float) -> str:
    """Return a script that prints the two ridge and lasso coefficients of `sample` at `penalty`."""
    return render_script("regularization/side_by_side", sample=sample, penalty=penalty)


def render_comparison_math(sample: Sample, mix: float, penalty: float) -> str:
    """Tabulate the four methods' coefficients on `sample` at `penalty`, elastic net's with `mix`."""
    problem = condense_sample(sample)
    solutions = [solve_path(problem, 0, 0)]
    solutions += [solve_path(problem, penalty, method_mix) for method_mix in get_method_mixes(mix).values()]
    weights = np.column_stack([solution.weights[0] for solution in solutions])
    return render_math(
        "regularization/comparison",
        mix=mix,
        rows=zip(sample.predictors, weights, strict=True),
        **_get_conversion_values(sample, RIDGE_MIX, penalty),
    )


def render_comparison_script(sample: Sample, mix: float, penalty: float) -> str:
    """Return a script that fits the four methods to `sample` at `penalty`, elastic net with `mix`."""
    settings = {Method.LEAST_SQUARES: (0.0, RIDGE_MIX)}
    settings |= {method: (penalty, method_mix) for method, method_mix in get_method_mixes(mix).items()}
    return render_script("regularization/comparison", sample=sample, settings=settings)


def render_resampling_math(sample: Sample) -> str:
    """Explain the spread, bias and variance of refits to resamples of `sample`."""
    return render_math("regularization/resampling", sample=sample, resample_count=get_resample_count(sample))


def render_resampling_script(sample: Sample, mixes: Mapping[Method, float], penalty: float, seed: int) -> str:
    """Return a script that refits each of `mixes` at `penalty` to resamples of `sample` drawn with `seed`."""
    return render_script(
        "regularization/resampling",
        sample=sample,
        dataset=get_linear_dataset(sample),
        mixes={method.lower(): mix for method, mix in mixes.items()},
        penalty=penalty,
        seed=seed,
        resample_count=get_resample_count(sample),
    )


def render_units_math(sample: Sample, column: int, factor: float) -> str:
    """Explain how multiplying the predictor of `sample` at index `column` by `factor` changes the penalty."""
    return render_math("regularization/units", name=sample.predictors[column], factor=factor)


def render_units_script(
    sample: Sample, column: int, factor: float, mix: float, penalty: float, *, standardize: bool
) -> str:
    """Return a script that fits `sample` before and after multiplying `column` by `factor`.

    `mix`, `penalty` and `standardize` apply to both fits.
    """
    return render_script(
        "regularization/units",
        sample=sample,
        column=column,
        factor=factor,
        mix=mix,
        penalty=penalty,
        standardize=standardize,
    )


def render_prior_math(sample: Sample, mix: float, penalty: float) -> str:
    """Explain `penalty` as a prior on the coefficient of `sample`: Laplace if `mix` is 1, and Gaussian if it is 0."""
    problem = condense_sample(sample)
    posterior = build_posterior(problem)
    is_laplace = mix == LASSO_MIX
    return render_math(
        "regularization/prior",
        is_laplace=is_laplace,
        prior_scale=posterior.compute_laplace_scale(penalty) if is_laplace else posterior.compute_gaussian_sd(penalty),
        n=problem.n,
        noise_variance=problem.estimate_noise_variance(),
        penalty=penalty,
    )


def render_prior_script(sample: Sample, mix: float, penalty: float) -> str:
    """Return a script that prints the posterior mode for `sample`, and the prior that `mix` and `penalty` imply."""
    return render_script("regularization/prior", sample=sample, mix=mix, penalty=penalty)


def _count_folds(sample: Sample) -> int:
    return min(FOLD_COUNT, len(sample.y))


def _get_conversion_values(sample: Sample, mix: float, penalty: float) -> dict[str, Any]:
    """Return the values that conversions.md.jinja needs."""
    n = len(sample.y)
    return {"n": n, "penalty": penalty, "conversions": convert(penalty, mix, n), "format_number": format_number}
