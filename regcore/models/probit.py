"""Probit regression: P(y = positive) = Φ(X·β), by maximum likelihood as in R's `glm`."""

from regcore.design import ModelFrame
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.binary import POSITIVE_CLASS, TRIALS, BinaryFit, encode_binary_target, fit_binomial
from regcore.models.common.covariance import CLUSTER, FREQUENCY, LAGS, WEIGHTS
from regcore.models.common.glm_errors import QUASI_COVARIANCE
from regcore.models.links import PROBIT
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec


def fit_probit(
    model_frame: ModelFrame, spec: ModelSpec, *, positive: object, covariance: str, lags: int | None
) -> BinaryFit:
    """Fit the probability of the label `positive` in `model_frame` for `spec`, with errors by `covariance` and `lags`."""
    target = encode_binary_target(model_frame, positive)
    remedy = "For finite estimates, use logistic regression with a penalty."
    return fit_binomial(BinaryFit, model_frame, spec, target, PROBIT, covariance, lags, separation_remedy=remedy)


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    positive = fit.summary["positive"]
    return (Equation(f"probit({target} = {positive})", f"the z-score of the chance that {target} is {positive} is"),)


DEFINITION = ModelDefinition(
    name="probit",
    title="Probit",
    menu_group=MenuGroup.CLASSES,
    menu_order=20,
    fit=fit_probit,
    parameters=(POSITIVE_CLASS, TRIALS, QUASI_COVARIANCE, CLUSTER, LAGS, WEIGHTS, FREQUENCY),
    target_kind=TargetKind.BINARY,
    link=PROBIT,
    capabilities=frozenset({Capability.COVARIANCE}),
    build_equations=_build_equations,
    statistic_label="z",
)
