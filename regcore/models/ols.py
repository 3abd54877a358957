"""Least squares: minimize Σ wᵢ(yᵢ − Xᵢ·β)², optionally with absorbed factors, instruments or AR(1) errors."""

from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.covariance import CLUSTER, COVARIANCE, FREQUENCY, LAGS, WEIGHTS, CovarianceType
from regcore.models.common.least_squares import LeastSquaresFit, fit_ols
from regcore.models.common.linear.instruments import INSTRUMENTS
from regcore.models.common.linear.transform import ABSORB
from regcore.models.parameters import Parameter, ParameterKind

__all__ = ["DEFINITION", "CovarianceType", "LeastSquaresFit"]

AUTOCORRELATION = Parameter(
    name="autocorrelation",
    kind=ParameterKind.CHOICE,
    default="none",
    label="Errors over time",
    choices=frozendict(none="Independent", ar1="AR(1): each follows the one before"),
)

DEFINITION = ModelDefinition(
    name="ols",
    relative_cost=0.4,
    title="Least squares",
    menu_group=MenuGroup.LINEAR,
    menu_order=10,
    fit=fit_ols,
    parameters=(COVARIANCE, CLUSTER, LAGS, WEIGHTS, FREQUENCY, AUTOCORRELATION, ABSORB, INSTRUMENTS),
    capabilities=frozenset(
        {Capability.LOG_TARGET, Capability.COVARIANCE, Capability.RESIDUAL_DIAGNOSTICS, Capability.DEFAULT_COMPARISON}
    ),
)
