"""The current model against a kept one, on their common rows: AIC, BIC and, if they are nested, the test."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from regcore import inference
from regcore.api import fit_spec
from regcore.errors import DataError
from regcore.limits import Limits
from regcore.models.base import Capability, Structure
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec

_CRITERIA = ["aic", "bic"]
_LIKELIHOOD_PARAMETERS = ("weights", "frequency", "trials")
# Within a set, every model's likelihood is a density, or a probability, of the same observed values.
_COMPARABLE_MODELS = (
    frozenset({"ols", "mixed", "curve", "exponential", "gamma"}),
    frozenset({"poisson", "negative_binomial"}),
    frozenset({"logistic", "probit", "multinomial", "ordinal"}),
)


@dataclass(frozen=True, eq=False)
class PairComparison:
    """Two `models`, as they were fitted to the `row_count` rows that both can use.

    criteria: `aic` and `bic` with one row for each model, or None if their likelihoods are not comparable.
    dropped_rows: the index labels of the rows that only one of them can use.
    test, reduced_index: the nested test and the index in `models` of the smaller model, if they are nested.
    """

    models: tuple[ModelSpec, ...]
    row_count: int
    dropped_rows: list[int]
    criteria: pd.DataFrame | None
    test: inference.JointTest | None
    reduced_index: int


def compare_pair(
    frame: pd.DataFrame,
    models: tuple[ModelSpec, ModelSpec],
    limits: Limits,
    *,
    progress: Callable[[int, int], object] | None = None,
) -> PairComparison:
    """Fit both `models` to `frame` within `limits`, and compare them. `progress` is called before each fit."""
    specs = tuple(map(_select_maximum_likelihood, models))

    def fit_models(rows: pd.DataFrame) -> list[Fit]:
        fits: list[Fit] = []
        for spec in specs:
            if progress:
                progress(len(fits), len(specs))
            fits.append(fit_spec(rows, spec, limits=limits))
        return fits

    fits = fit_models(frame)
    dropped_rows = fits[0].rows.index.symmetric_difference(fits[1].rows.index).tolist()
    if dropped_rows:
        fits = fit_models(frame.drop(dropped_rows))
    criteria = None
    if _can_compare_likelihoods(*fits):
        criteria = pd.DataFrame([fit.summary for fit in fits]).reindex(columns=_CRITERIA).astype(float)
        if criteria.isna().any(axis=None):
            criteria = None
    reduced_index = int(_count_parameters(fits[1]) < _count_parameters(fits[0]))
    test = None
    with suppress(DataError):  # Neither model is a special case of the other.
        test = inference.compare_nested(fits[reduced_index], fits[1 - reduced_index])
    return PairComparison(specs, len(fits[0].rows), dropped_rows, criteria, test, reduced_index)


def can_compare_pair(first: ModelSpec, second: ModelSpec) -> bool:
    """Return whether `first` and `second` are different models of one target, both with standard errors."""
    has_errors = all(model.definition.supports(Capability.COVARIANCE) for model in (first, second))
    return has_errors and first != second and first.target == second.target


def _select_maximum_likelihood(model: ModelSpec) -> ModelSpec:
    """Return `model` without REML, whose likelihood cannot be compared across fixed terms."""
    return model.replace_keywords(reml=False) if model.definition.has_parameter("reml") else model


def _count_parameters(fit: Fit) -> int:
    if fit.definition.structure is Structure.CURVE:
        return len(fit.terms)
    return int(fit.summary.get("parameter_count", fit.terms["estimate"].count()))


def _can_compare_likelihoods(first: Fit, second: Fit) -> bool:
    names = {first.model, second.model}
    if len(names) > 1 and not any(names <= group for group in _COMPARABLE_MODELS):
        return False
    if any(first.spec.parameters.get(name) != second.spec.parameters.get(name) for name in _LIKELIHOOD_PARAMETERS):
        return False
    if any(not fit.spec.parameters.keys().isdisjoint({"autocorrelation", "instruments"}) for fit in (first, second)):
        return False  # These fits do not maximize the likelihood.
    # The left side of a formula shows any transformation of the target.
    return len({fit.spec.to_formula().partition("~")[0].replace(" ", "") for fit in (first, second)}) == 1
