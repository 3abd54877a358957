"""Least squares on predictors that are added or removed one at a time, while that lowers AIC or BIC."""

from functools import partial

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.selection import CRITERION, Candidates, SelectionFit
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.solvers.subsets import search_stepwise
from regcore.models.spec import ModelSpec


def fit_stepwise(model_frame: ModelFrame, spec: ModelSpec, *, criterion: str, direction: str) -> SelectionFit:
    """Fit `model_frame` for `spec`, on the predictors where steps in `direction` stop lowering `criterion`."""
    candidates = Candidates.from_model_frame(model_frame)
    if direction == "backward" and candidates.is_saturated:
        raise DataError("direction is 'backward', which needs more rows than terms. Use 'forward' or 'both'.")
    path = search_stepwise(candidates.problem, partial(candidates.compute_criterion, criterion=criterion), direction)
    return candidates.build_fit(spec, path[-1], candidates.build_table(path, "step"))


DEFINITION = ModelDefinition(
    name="stepwise",
    title="Stepwise",
    menu_group=MenuGroup.REDUCED,
    menu_order=20,
    fit=fit_stepwise,
    parameters=(
        CRITERION,
        Parameter(
            name="direction",
            kind=ParameterKind.CHOICE,
            default="forward",
            label="Direction",
            choices=frozendict(forward="Forward", backward="Backward", both="Both"),
        ),
    ),
    capabilities=frozenset({Capability.LOG_TARGET, Capability.SELECTS_TERMS}),
    relative_cost=2,
)
