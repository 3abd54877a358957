"""The lasso: minimize RSS/n + λ‖β‖₁."""

from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.penalized import PENALTY_PARAMETERS, build_fixed_mix_parameter, fit_penalized

DEFINITION = ModelDefinition(
    name="lasso",
    title="Lasso",
    menu_group=MenuGroup.PENALIZED,
    menu_order=20,
    fit=fit_penalized,
    parameters=(build_fixed_mix_parameter("Lasso", 1.0), *PENALTY_PARAMETERS),
    capabilities=frozenset({Capability.LOG_TARGET}),
    tuned_parameter="penalty",
)
