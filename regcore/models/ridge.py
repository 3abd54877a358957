"""Ridge regression: minimize RSS/n + λ‖β‖₂²."""

from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.penalized import PENALTY_PARAMETERS, build_fixed_mix_parameter, fit_penalized

DEFINITION = ModelDefinition(
    name="ridge",
    title="Ridge",
    menu_group=MenuGroup.PENALIZED,
    menu_order=10,
    fit=fit_penalized,
    parameters=(build_fixed_mix_parameter("Ridge", 0.0), *PENALTY_PARAMETERS),
    capabilities=frozenset({Capability.LOG_TARGET, Capability.DEFAULT_COMPARISON}),
    tuned_parameter="penalty",
)
