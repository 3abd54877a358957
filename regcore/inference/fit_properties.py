"""The properties of a fit that decide which test or resampling scheme is valid for it."""

from regcore.models.base import Capability
from regcore.models.result import Fit


def is_model_based(fit: Fit) -> bool:
    """Return whether the covariance of `fit` follows from its own error distribution, and is not a sandwich."""
    return getattr(fit, "covariance_type", "classical") in ("classical", "quasi")


def is_least_squares(fit: Fit) -> bool:
    """Return whether `fit` minimizes a weighted sum of squared residuals, without instruments or AR(1) errors."""
    parameters = fit.spec.parameters
    has_other_objective = "instruments" in parameters or "autocorrelation" in parameters
    return fit.definition.supports(Capability.RESIDUAL_DIAGNOSTICS) and not has_other_objective


def is_classical_least_squares(fit: Fit) -> bool:
    """Return whether the Wald tests of `fit` are F tests on sums of squares."""
    return is_least_squares(fit) and is_model_based(fit)


def is_time_ordered(fit: Fit) -> bool:
    """Return whether `fit` allows for correlation between neighboring rows."""
    return "autocorrelation" in fit.spec.parameters or getattr(fit, "covariance_type", "") == "HAC"
