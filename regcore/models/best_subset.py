"""Least squares on the subset of predictors with the lowest AIC or BIC, found exactly."""

from regcore.design import ModelFrame
from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.selection import CRITERION, Candidates, SelectionFit
from regcore.models.spec import ModelSpec


def fit_best_subset(model_frame: ModelFrame, spec: ModelSpec, *, criterion: str) -> SelectionFit:
    """Fit `model_frame` for `spec`, on the predictors that minimize `criterion`."""
    candidates = Candidates.from_model_frame(model_frame)
    best_by_size, contenders = candidates.search_exhaustively()
    best = min(contenders, key=lambda subset: candidates.compute_criterion(subset, criterion))
    return candidates.build_fit(spec, best, candidates.build_table(best_by_size, "size"))


DEFINITION = ModelDefinition(
    name="best_subset",
    title="Best subset",
    menu_group=MenuGroup.REDUCED,
    menu_order=10,
    fit=fit_best_subset,
    parameters=(CRITERION,),
    capabilities=frozenset({Capability.LOG_TARGET, Capability.SELECTS_TERMS}),
    relative_cost=2,
)
