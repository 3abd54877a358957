"""Rules that detect a mismatch between a model and its table, and propose changes."""

from collections.abc import Callable
from dataclasses import dataclass

from regcore.analysis.default_model import count_terms
from regcore.diagnostics import check_overdispersion
from regcore.diagnostics.verdicts import Remedy
from regcore.formatting import format_count
from regcore.models.base import Capability
from regcore.project.results import Analysis

type NameFormatter = Callable[[str], str]

_EXCESS_ZERO_REMEDIES = (
    Remedy("Use a Tweedie model", {"model": "tweedie"}),
    Remedy("Use a hurdle model", {"model": "hurdle"}),
)


@dataclass(frozen=True)
class Recommendation:
    """A `message` for the user, and the changes to the model that address it."""

    message: str
    remedies: tuple[Remedy, ...] = ()


def list_recommendations(
    analysis: Analysis, format_in_message: NameFormatter = str, format_in_label: NameFormatter = str
) -> list[Recommendation]:
    """Return the recommendations for `analysis`. `format_in_message` and `format_in_label` format column names."""
    candidates = [
        _check_unused_columns(analysis),
        _check_clusters(analysis, format_in_message, format_in_label),
        _check_excess_zeros(analysis, format_in_message),
        _check_separation(analysis),
        _check_overdispersion(analysis),
    ]
    return [recommendation for recommendation in candidates if recommendation]


def _check_unused_columns(analysis: Analysis) -> Recommendation | None:
    """The default model selects columns by position, so the omitted ones may be the relevant ones."""
    if not analysis.omitted_column_notes:
        return None
    used_count = len(analysis.model.terms.predictors)
    usable = analysis.table.get_usable_predictors(analysis.target)
    if len(usable) <= used_count:
        return None
    remedies = []
    term_count = 1 + sum(count_terms(analysis.table.frame[name]) for name in usable)
    if term_count < analysis.fit.model_frame.row_count:
        remedies.append(Remedy("Use them all", {"predictors": usable}))
    if not analysis.is_classification:
        remedies.append(Remedy("Let the lasso choose among them", {"predictors": usable, "model": "lasso"}))
    elif analysis.model.definition.has_parameter("penalty"):
        remedies.append(Remedy("Use them all, with a penalty", {"predictors": usable, "penalty": 0.1}))
    message = f"This model uses only the first {used_count:,} of {format_count(len(usable), 'usable column')}."
    return Recommendation(message, tuple(remedies))


def _check_clusters(
    analysis: Analysis, format_in_message: NameFormatter, format_in_label: NameFormatter
) -> Recommendation | None:
    if analysis.inference.message:  # The residuals have been tested against each possible cluster.
        return None
    if analysis.model.definition.supports(Capability.RANDOM_TERMS):  # Its intervals allow for its groups.
        return None
    clusters = analysis.table.list_unmodeled_clusters(analysis.model)
    if not clusters or "cluster" in analysis.model.parameters or analysis.fit.terms["std_error"].isna().all():
        return None
    column = clusters[0]
    message = (
        f"Several rows share each {format_in_message(column)}. Intervals and p-values take rows to be independent, "
        "and mislead if those rows are alike."
    )
    if not analysis.model.definition.has_parameter("cluster"):
        return Recommendation(message)
    remedy = Remedy(f"Cluster standard errors by {format_in_label(column)}", {"cluster": column})
    return Recommendation(message, (remedy,))


def _check_excess_zeros(analysis: Analysis, format_in_message: NameFormatter) -> Recommendation | None:
    if not analysis.model.definition.supports(Capability.RESIDUAL_DIAGNOSTICS) or not analysis.has_excess_zeros:
        return None
    zero_fraction = (analysis.fit.model_frame.y == 0).mean()
    message = (
        f"{format_in_message(analysis.target)} is 0 in {zero_fraction:.0%} of these rows and never below, "
        "but least squares can predict less than 0 and assumes a bell curve."
    )
    return Recommendation(message, _EXCESS_ZERO_REMEDIES)


def _check_separation(analysis: Analysis) -> Recommendation | None:
    note = next((note for note in analysis.fit.notes if note.kind == "separation"), None)
    if note is None:
        return None
    if not analysis.model.definition.has_parameter("penalty"):
        return Recommendation(note.message)
    return Recommendation(note.message, (Remedy("Use that penalty", {"penalty": 0.01}),))


def _check_overdispersion(analysis: Analysis) -> Recommendation | None:
    check = check_overdispersion(analysis.fit)
    if not check.alarm:
        return None
    # A change of model discards the parameters, so it is offered only where none, such as an exposure, would be lost.
    remedies = (remedy for remedy in check.remedies if "model" not in remedy.changes or not analysis.model.parameters)
    return Recommendation(check.sentence, tuple(remedies))
