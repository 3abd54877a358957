"""The elastic net: minimize RSS/n + λ·(α‖β‖₁ + (1 − α)‖β‖₂²)."""

from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.penalized import PENALTY_PARAMETERS, fit_penalized
from regcore.models.parameters import Parameter, ParameterKind

DEFINITION = ModelDefinition(
    name="elastic_net",
    title="Elastic net",
    menu_group=MenuGroup.PENALIZED,
    menu_order=30,
    fit=fit_penalized,
    parameters=(
        Parameter(
            name="mix",
            kind=ParameterKind.FLOAT,
            default=0.5,
            label="Mix α (0 is ridge, 1 is lasso)",
            bounds=(0.0, 1.0),
            hint="Use a number from 0 (ridge) to 1 (lasso).",
            form_step=0.1,
        ),
        *PENALTY_PARAMETERS,
    ),
    capabilities=frozenset({Capability.LOG_TARGET}),
    tuned_parameter="penalty",
)
