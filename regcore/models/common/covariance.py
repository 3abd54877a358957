"""The choice of a covariance estimator, and the parameters that least-squares and generalized models share."""

import math
from dataclasses import dataclass
from enum import StrEnum

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regcore.models.common.clusters import Clusters
from regcore.models.parameters import ColumnRole, Parameter, ParameterKind
from regcore.notes import Note

_MIN_RELIABLE_CLUSTER_COUNT = 20


class CovarianceType(StrEnum):
    """The estimator of the coefficients' covariance. CLUSTER is the cluster sandwich with a scalar correction."""

    CLASSICAL = "classical"
    HC0 = "HC0"
    HC1 = "HC1"
    HC2 = "HC2"
    HC3 = "HC3"
    CR2 = "CR2"
    HAC = "HAC"
    CLUSTER = "cluster"


COVARIANCE = Parameter(
    name="covariance",
    kind=ParameterKind.CHOICE,
    default=CovarianceType.CLASSICAL.value,
    label="Standard errors",
    choices=frozendict(
        classical="Classical",
        HC3="HC3, for unequal spread",
        HC2="HC2",
        HC1="HC1",
        HC0="HC0",
        CR2="CR2, for clusters",
        HAC="Newey–West, for rows in time order",
    ),
)
CLUSTER = Parameter(
    name="cluster",
    kind=ParameterKind.COLUMN,
    default=None,
    label="Cluster standard errors by",
    column_role=ColumnRole.LABELS,
    affects_scores=False,
    placeholder="Nothing: the rows are independent",
)
LAGS = Parameter(
    name="lags",
    kind=ParameterKind.INTEGER,
    default=None,
    label="Lags",
    bounds=(0, math.inf),
    hint="Use a whole number of at least 0, such as 4.",
    form_bounds=(0, 1000),
    placeholder="Chosen from the number of rows",
)
WEIGHTS = Parameter(
    name="weights",
    kind=ParameterKind.COLUMN,
    default=None,
    label="Precision weights",
    column_role=ColumnRole.WEIGHTS,
    placeholder="None: the rows are equally precise",
)
FREQUENCY = Parameter(
    name="frequency",
    kind=ParameterKind.COLUMN,
    default=None,
    label="Row counts",
    column_role=ColumnRole.FREQUENCY,
    placeholder="None: each row is one case",
)


@dataclass(frozen=True, eq=False)
class CovarianceChoice:
    """A validated estimator, with the `clusters`, `lags` and row `frequencies` that it uses."""

    kind: CovarianceType
    observation_count: int
    clusters: Clusters | None = None
    lags: int = 0
    frequencies: FloatArray | None = None

    def build_notes(self, single_cluster_terms: list[str]) -> list[Note]:
        """Return the notes on the estimator. `single_cluster_terms` are the terms left without a standard error."""
        if self.kind is CovarianceType.HAC:
            lags = format_count(self.lags, "lag")
            return [Note("newey_west", f"Newey–West standard errors use {lags}, and take the rows in their order.")]
        if self.clusters is None:
            return []
        is_biased = self.kind is CovarianceType.CLUSTER and self.clusters.count < _MIN_RELIABLE_CLUSTER_COUNT
        return self.clusters.build_notes(single_cluster_terms, is_biased=is_biased)


def resolve_covariance(model_frame: ModelFrame, covariance: str, lags: int | None = None) -> CovarianceChoice:
    """Validate the keywords `covariance` and `lags` against the cluster and frequency columns of `model_frame`.

    A cluster column takes precedence over classical and HC estimators. By default, `lags` is ⌊4·(n/100)^(2/9)⌋.
    """
    kind = CovarianceType(covariance)
    count = model_frame.observation_count
    labels = model_frame.auxiliary.get(CLUSTER.name)
    if kind is CovarianceType.HAC:
        if labels is not None:
            raise DataError("covariance='HAC' is for one series in time order. Remove cluster, or use 'CR2'.")
        if model_frame.frequencies is not None:
            raise DataError("covariance='HAC' needs one row for each time. Remove frequency.")
        if lags is None:
            lags = min(int(4 * (count / 100) ** (2 / 9)), count - 1)
        if lags >= count:
            raise DataError(
                f"lags is {lags:,}, and the model has {format_count(count, 'row')}. Use fewer lags than rows."
            )
        return CovarianceChoice(kind, count, lags=lags)
    if lags is not None:
        raise DataError("lags applies only to Newey–West standard errors. Add covariance='HAC', or remove lags.")
    if labels is None:
        if kind is CovarianceType.CR2:
            raise DataError("CR2 standard errors need clusters. Choose a cluster column, or use HC3.")
        return CovarianceChoice(kind, count, frequencies=model_frame.frequencies)
    if kind is not CovarianceType.CR2:
        kind = CovarianceType.CLUSTER
    return CovarianceChoice(kind, count, Clusters.from_labels(model_frame, labels), frequencies=model_frame.frequencies)
