"""Gamma regression: log μ = X·β + log(exposure) with variance φ·μ², for amounts above 0."""

import math

import numpy as np
from scipy import special

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.models.base import Capability, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.covariance import CLUSTER, COVARIANCE, FREQUENCY, LAGS, WEIGHTS
from regcore.models.common.distributions import GammaDistribution
from regcore.models.common.estimable import build_estimable_basis
from regcore.models.common.generalized import summarize_likelihood
from regcore.models.common.glm_errors import estimate_errors
from regcore.models.common.nonnegative import (
    EXPOSURE,
    LogLinkFit,
    build_log_link_equations,
    build_log_link_fit,
    validate_nonnegative_target,
)
from regcore.models.families import Tweedie
from regcore.models.glm import fit_glm
from regcore.models.links import LOG
from regcore.models.spec import ModelSpec


def fit_gamma(model_frame: ModelFrame, spec: ModelSpec, *, covariance: str, lags: int | None) -> LogLinkFit:
    """Fit `model_frame` for `spec`, with the standard errors that `covariance` and `lags` select."""
    y = validate_nonnegative_target(model_frame, spec)
    if not y.all():
        raise DataError(
            f"{model_frame.target} is 0 in row {model_frame.target_column.index[y.argmin()]}, and the gamma model "
            "needs values above 0. Use the Tweedie or hurdle model."
        )
    basis, matrix = build_estimable_basis(model_frame)
    likelihood = Tweedie(y, 2.0, weights=model_frame.total_weights, offset=model_frame.offset)
    solution = fit_glm(matrix, likelihood, basis.kept_factorization)
    errors = estimate_errors(basis, matrix, likelihood, solution, covariance, lags, has_dispersion=True)
    deviance = likelihood.compute_deviance(solution.linear_predictor)
    log_likelihood = _compute_log_likelihood(likelihood, deviance) if errors.dispersion > 0 else math.nan
    summary = summarize_likelihood(model_frame, log_likelihood, basis.factorization.rank + 1) | {"deviance": deviance}
    distribution = GammaDistribution(errors.dispersion)
    return build_log_link_fit(
        LogLinkFit, model_frame, spec, likelihood, solution, errors, basis.build_notes(), summary, distribution
    )


def _compute_log_likelihood(likelihood: Tweedie, deviance: float) -> float:
    """Return the log-likelihood with the dispersion at `deviance` over the total weight, as R's `logLik` has it."""
    if deviance <= 0:
        return math.nan
    total_weight = len(likelihood.y) if likelihood.weights is None else float(likelihood.weights.sum())
    shape = total_weight / deviance
    log_sum = likelihood.apply_weights(np.log(likelihood.y)).sum()
    return float(total_weight * (shape * (math.log(shape) - 1) - special.gammaln(shape) - 0.5) - log_sum)


DEFINITION = ModelDefinition(
    name="gamma",
    title="Gamma",
    menu_group=MenuGroup.NONNEGATIVE,
    menu_order=8,
    fit=fit_gamma,
    parameters=(EXPOSURE, COVARIANCE, CLUSTER, LAGS, WEIGHTS, FREQUENCY),
    target_kind=TargetKind.POSITIVE,
    link=LOG,
    capabilities=frozenset({Capability.COVARIANCE}),
    build_equations=build_log_link_equations,
)
