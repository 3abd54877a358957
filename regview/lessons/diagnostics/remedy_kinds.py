"""The remedies that the lesson offers, and which of them it suggests."""

from enum import StrEnum

from regcore import DataError
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel, FitKeywords


class RemedyKind(StrEnum):
    """The values are those of the `remedy` URL parameter."""

    NONE = "none"
    QUADRATIC = "square"
    CUBIC = "cube"
    LOG = "log"
    GROUP = "group"
    WEIGHTS = "weights"
    HC3 = "hc3"
    AR1 = "ar1"


REMEDY_LABELS = frozendict(
    {
        RemedyKind.NONE: "No remedy",
        RemedyKind.QUADRATIC: "Quadratic",
        RemedyKind.CUBIC: "Cubic",
        RemedyKind.LOG: "Log",
        RemedyKind.GROUP: "Group",
        RemedyKind.WEIGHTS: "Weights",
        RemedyKind.HC3: "HC3",
        RemedyKind.AR1: "AR(1)",
    }
)
REMEDY_BUTTON_LABELS = frozendict(
    {
        RemedyKind.QUADRATIC: "Add a quadratic term",
        RemedyKind.CUBIC: "Add a cubic term",
        RemedyKind.LOG: "Take the log",
        RemedyKind.GROUP: "Add the group",
        RemedyKind.WEIGHTS: "Weight the rows",
        RemedyKind.HC3: "Use HC3 errors",
        RemedyKind.AR1: "Use AR(1) errors",
    }
)
# The checks cannot suggest these themselves: they need estimated weights, or a declared time order.
_REMEDY_BY_CHECK = frozendict(spread=RemedyKind.WEIGHTS, autocorrelation=RemedyKind.AR1)


def list_remedies(model: DiagnosticsViewModel) -> dict[RemedyKind, FitKeywords]:
    """Return the `regcore.fit` keywords of each remedy that the data of `model` allow."""
    predictor = model.sample.predictor
    remedies: dict[RemedyKind, FitKeywords] = {RemedyKind.NONE: {}, RemedyKind.QUADRATIC: {"degree": {predictor: 2}}}
    if not model.fault:
        remedies[RemedyKind.CUBIC] = {"degree": {predictor: 3}}
    if model.sample.y.min() > 0:
        remedies[RemedyKind.LOG] = {"log": [model.sample.target]}
    if model.group:
        remedies[RemedyKind.GROUP] = {"predictors": [predictor, model.group]}
    remedies[RemedyKind.WEIGHTS] = {"weights": model.weight_column}
    remedies[RemedyKind.HC3] = {"covariance": "HC3"}
    if model.is_time_ordered:
        remedies[RemedyKind.AR1] = {"autocorrelation": "ar1"}
    return remedies


def suggest_remedies(model: DiagnosticsViewModel, strength: float) -> list[RemedyKind]:
    """Return the available remedies for the primary alarm of `model` at `strength`: those that clear it, if any do."""
    try:
        alarm = model.find_primary_alarm(model.get_checks(strength))
    except DataError:  # The live view reports the same error.
        return []
    if alarm is None:
        return []
    suggested_changes = [remedy.changes for remedy in alarm.remedies]
    candidates = {
        kind: changes
        for kind, changes in list_remedies(model).items()
        if changes in suggested_changes or kind == _REMEDY_BY_CHECK.get(alarm.name)
    }
    effective = [
        kind for kind, changes in candidates.items() if _is_alarm_cleared(model, strength, changes, alarm.name)
    ]
    return effective or [kind for kind, changes in candidates.items() if changes in suggested_changes]


def _is_alarm_cleared(model: DiagnosticsViewModel, strength: float, changes: FitKeywords, check_name: str) -> bool:
    try:
        return model.get_checks(strength, changes)[check_name].verdict == "fine"
    except DataError:
        return False
