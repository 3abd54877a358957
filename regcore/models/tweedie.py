"""Tweedie regression: log μ = X·β with variance φ·μ^power, a single model for both zeros and positive amounts."""

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.models.base import Capability, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.covariance import CLUSTER, COVARIANCE, FREQUENCY, LAGS, WEIGHTS
from regcore.models.common.estimable import build_estimable_basis
from regcore.models.common.glm_errors import estimate_errors
from regcore.models.common.nonnegative import (
    EXPOSURE,
    build_log_link_equations,
    build_tweedie_fit,
    build_zero_notes,
    validate_nonnegative_target,
)
from regcore.models.families import Tweedie
from regcore.models.glm import fit_glm
from regcore.models.links import LOG
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec


def fit_tweedie(model_frame: ModelFrame, spec: ModelSpec, *, power: float, covariance: str, lags: int | None) -> Fit:
    """Fit `model_frame` for `spec`, with a variance proportional to the mean raised to `power`.

    `covariance` and `lags` select the standard errors.
    """
    target = model_frame.target
    y = validate_nonnegative_target(model_frame, spec)
    if power == 2 and not y.all():
        raise DataError(f"{target} has zeros, which a power of 2 rules out. Use a lower one, such as 1.5.")
    basis, matrix = build_estimable_basis(model_frame)
    likelihood = Tweedie(y, power, weights=model_frame.total_weights, offset=model_frame.offset)
    solution = fit_glm(matrix, likelihood, basis.kept_factorization)
    errors = estimate_errors(basis, matrix, likelihood, solution, covariance, lags, has_dispersion=True)
    notes = [*basis.build_notes(), *build_zero_notes(basis, solution)]
    return build_tweedie_fit(model_frame, spec, likelihood, solution, errors, notes)


DEFINITION = ModelDefinition(
    name="tweedie",
    title="Tweedie",
    menu_group=MenuGroup.NONNEGATIVE,
    menu_order=20,
    fit=fit_tweedie,
    parameters=(
        Parameter(
            name="power",
            kind=ParameterKind.FLOAT,
            default=1.5,
            label="Variance power (1 is quasi-Poisson, 2 is gamma)",
            bounds=(1.0, 2.0),
            hint="Use a number from 1 (quasi-Poisson) to 2 (gamma), such as 1.5.",
            form_step=0.1,
        ),
        EXPOSURE,
        COVARIANCE,
        CLUSTER,
        LAGS,
        WEIGHTS,
        FREQUENCY,
    ),
    target_kind=TargetKind.NONNEGATIVE,
    link=LOG,
    capabilities=frozenset({Capability.COVARIANCE, Capability.EXCESS_ZEROS}),
    build_equations=build_log_link_equations,
)
