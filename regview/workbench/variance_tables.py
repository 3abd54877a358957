"""The tables of a mixed model's random effects."""

from regcore import Fit
from regcore.models.random_effects.result import MixedFit
from regview.formatting import format_percent
from regview.workbench.tables import DisplayTable

_HEADINGS = frozendict(term="Term", other_term="With", variance="Variance", std_dev="SD", correlation="Correlation")


def build_variance_tables(fit: Fit) -> list[DisplayTable]:
    """Return the variance components of `fit` and their correlations, or nothing if it has no random effects."""
    if not isinstance(fit, MixedFit):
        return []
    components = fit.variance_components.reset_index("term").rename(columns=_HEADINGS).rename_axis("Varies by")
    sentences = [
        f"The {fit.group_counts[str(name)]:,} groups of {name} account for {format_percent(share)} of the variance "
        "that the predictors leave."
        for name, share in fit.intraclass_correlations.dropna().items()
    ]
    tables = [DisplayTable("Variance components", components, " ".join(sentences))]
    correlations = fit.random_correlations.reset_index(["term", "other_term"]).rename(columns=_HEADINGS)
    if len(correlations):
        tables.append(DisplayTable("Correlations of the random effects", correlations.rename_axis("Varies by")))
    return tables
