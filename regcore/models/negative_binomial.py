"""Negative binomial regression: log μ = X·β + log(exposure) with variance μ + μ²/θ, as in R's `MASS::glm.nb`."""

import math

import numpy as np

from regcore.design import ModelFrame
from regcore.models.base import Capability, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.covariance import CLUSTER, COVARIANCE, FREQUENCY, LAGS, WEIGHTS
from regcore.models.common.distributions import CountDistribution
from regcore.models.common.estimable import build_estimable_basis
from regcore.models.common.generalized import summarize_likelihood
from regcore.models.common.glm_errors import estimate_errors
from regcore.models.common.nonnegative import (
    EXPOSURE,
    CountFit,
    build_log_link_equations,
    build_log_link_fit,
    build_zero_notes,
    validate_nonnegative_target,
)
from regcore.models.common.targets import validate_whole_numbers
from regcore.models.glm import fit_glm
from regcore.models.links import LOG
from regcore.models.solvers.negative_binomial import (
    NegativeBinomial,
    ProfiledNegativeBinomial,
    compute_saturated_log_likelihood,
)
from regcore.models.spec import ModelSpec
from regcore.notes import Note


def fit_negative_binomial(model_frame: ModelFrame, spec: ModelSpec, *, covariance: str, lags: int | None) -> CountFit:
    """Fit β and θ to `model_frame` for `spec`. The standard errors, by `covariance` and `lags`, hold θ fixed."""
    y = validate_nonnegative_target(model_frame, spec)
    remedy = "For a rate, give the count and its exposure. For an amount, use the gamma or Tweedie model."
    validate_whole_numbers(model_frame.target_column, y, remedy)
    basis, matrix = build_estimable_basis(model_frame)
    weights = model_frame.total_weights
    profiled = ProfiledNegativeBinomial(y, 1.0, weights=weights, offset=model_frame.offset)
    solution = fit_glm(matrix, profiled, basis.kept_factorization)
    theta = profiled.update_theta(solution.linear_predictor) if y.any() else math.inf
    likelihood = NegativeBinomial(y, theta, weights=weights, offset=model_frame.offset)
    errors = estimate_errors(basis, matrix, likelihood, solution, covariance, lags, has_dispersion=False)
    notes = [*basis.build_notes(), *build_zero_notes(basis, solution)]
    theta_error = math.nan
    if math.isfinite(theta):
        _, information = profiled.differentiate_in_theta(np.exp(solution.linear_predictor), theta)
        theta_error = 1 / math.sqrt(information) if information > 0 else math.nan
    elif y.any():
        message = (
            f"{model_frame.target} varies no more than Poisson counts do, so θ has no finite estimate and this is the "
            "Poisson fit."
        )
        notes.append(Note("no_overdispersion", message))
    deviance = likelihood.compute_deviance(solution.linear_predictor)
    log_likelihood = compute_saturated_log_likelihood(y, weights, theta) - deviance / 2
    summary = summarize_likelihood(model_frame, log_likelihood, basis.factorization.rank + 1)
    summary |= {"deviance": deviance, "theta": theta, "theta_std_error": theta_error}
    return build_log_link_fit(
        CountFit, model_frame, spec, likelihood, solution, errors, notes, summary, CountDistribution(theta)
    )


DEFINITION = ModelDefinition(
    name="negative_binomial",
    title="Negative binomial",
    menu_group=MenuGroup.NONNEGATIVE,
    menu_order=6,
    fit=fit_negative_binomial,
    parameters=(EXPOSURE, COVARIANCE, CLUSTER, LAGS, WEIGHTS, FREQUENCY),
    target_kind=TargetKind.COUNT,
    link=LOG,
    capabilities=frozenset({Capability.COVARIANCE}),
    build_equations=build_log_link_equations,
    statistic_label="z",
    relative_cost=2,
)
