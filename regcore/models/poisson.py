"""Poisson regression: log μ = X·β + log(exposure) with variance μ, or φ·μ for the quasi-Poisson model."""

import math

import numpy as np

from regcore.design import ModelFrame
from regcore.models.base import Capability, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.covariance import CLUSTER, FREQUENCY, LAGS, WEIGHTS, CovarianceType
from regcore.models.common.distributions import CountDistribution
from regcore.models.common.estimable import build_estimable_basis
from regcore.models.common.generalized import summarize_likelihood
from regcore.models.common.glm_errors import QUASI, QUASI_COVARIANCE, build_overdispersion_notes, estimate_errors
from regcore.models.common.nonnegative import (
    EXPOSURE,
    CountFit,
    build_log_link_equations,
    build_log_link_fit,
    build_zero_notes,
    validate_nonnegative_target,
)
from regcore.models.common.targets import validate_whole_numbers
from regcore.models.families import Tweedie
from regcore.models.glm import fit_glm
from regcore.models.links import LOG
from regcore.models.solvers.negative_binomial import compute_saturated_log_likelihood
from regcore.models.spec import ModelSpec


def fit_poisson(model_frame: ModelFrame, spec: ModelSpec, *, covariance: str, lags: int | None) -> CountFit:
    """Fit `model_frame` for `spec`, with the standard errors that `covariance` and `lags` select."""
    y = validate_nonnegative_target(model_frame, spec)
    # Other standard errors rest on the mean alone, so they also suit amounts that are not counts.
    if covariance == CovarianceType.CLASSICAL and CLUSTER.name not in model_frame.auxiliary:
        remedy = "For a rate, give the count and its exposure. For an amount, use covariance='quasi'."
        validate_whole_numbers(model_frame.target_column, y, remedy)
    basis, matrix = build_estimable_basis(model_frame)
    likelihood = Tweedie(y, 1.0, weights=model_frame.total_weights, offset=model_frame.offset)
    solution = fit_glm(matrix, likelihood, basis.kept_factorization)
    is_quasi = covariance == QUASI
    errors = estimate_errors(basis, matrix, likelihood, solution, covariance, lags, has_dispersion=is_quasi)
    notes = [*basis.build_notes(), *build_zero_notes(basis, solution)]
    notes += build_overdispersion_notes(errors, "Use covariance='quasi', or the negative binomial model.")
    deviance = likelihood.compute_deviance(solution.linear_predictor)
    has_likelihood = not is_quasi and np.array_equal(y, np.floor(y))
    saturated = compute_saturated_log_likelihood(y, likelihood.weights, math.inf) if has_likelihood else math.nan
    summary = summarize_likelihood(model_frame, saturated - deviance / 2, basis.factorization.rank)
    return build_log_link_fit(
        CountFit,
        model_frame,
        spec,
        likelihood,
        solution,
        errors,
        notes,
        summary | {"deviance": deviance},
        CountDistribution(math.inf) if has_likelihood else None,
    )


DEFINITION = ModelDefinition(
    name="poisson",
    title="Poisson",
    menu_group=MenuGroup.NONNEGATIVE,
    menu_order=4,
    fit=fit_poisson,
    parameters=(EXPOSURE, QUASI_COVARIANCE, CLUSTER, LAGS, WEIGHTS, FREQUENCY),
    target_kind=TargetKind.COUNT,
    link=LOG,
    capabilities=frozenset({Capability.COVARIANCE}),
    build_equations=build_log_link_equations,
    statistic_label="z",
)
