"""The classical results that stand beside other standard errors in the coefficient table."""

import pandas as pd

from regcore import Fit
from regcore.analysis.default_inference import compute_classical_terms
from regcore.models.spec import ModelSpec

_HEADINGS = frozendict(estimate="Classical estimate", std_error="Classical SE")


def add_classical_columns(terms: pd.DataFrame, fit: Fit) -> pd.DataFrame:
    """Return `terms` with the classical results of `fit` after its `std_error` column."""
    classical = compute_classical_terms(fit).reindex(terms.index).rename(columns=dict(_HEADINGS))
    position = list(terms.columns).index("std_error") + 1
    return pd.concat([terms.iloc[:, :position], classical, terms.iloc[:, position:]], axis=1)


def describe_standard_errors(model: ModelSpec) -> str:
    """Return a sentence on the standard errors of `model`, which are not classical."""
    parameters = model.parameters
    covariance = parameters.get("covariance")
    if "cluster" in parameters:
        return f"Standard errors are clustered{' (CR2)' if covariance == 'CR2' else ''} by {parameters['cluster']}."
    if "autocorrelation" in parameters:
        suffix = f", with {covariance} standard errors" if covariance else ""
        return f"The fit allows for AR(1) errors in the order of the rows{suffix}."
    if covariance == "HAC":
        return "Standard errors are Newey–West, which allow for correlation between neighboring rows."
    if covariance == "quasi":
        return "Standard errors are scaled for overdispersion."
    return f"Standard errors are {covariance}, which allow for unequal spread."
