"""The models that an analysis compares, and their scores by cross-validation and on the test set."""

import math
from collections.abc import Callable, Mapping
from copy import replace
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import pandas as pd

from regcore.analysis import Comparison, compare, score_test
from regcore.models.base import Capability
from regcore.models.registry import get_definition, list_definitions
from regcore.models.spec import ModelSpec
from regcore.project.cost import Cost, estimate_fit_cost
from regcore.project.results import Analysis
from regcore.project.spec import AnalysisSpec, SplitSpec


@dataclass(frozen=True)
class ComparisonSpec:
    """The inputs of a comparison. A stored result is current while these are unchanged.

    models: by display name, the kept models, the current model and its alternatives.
    """

    table_key: str
    excluded_rows: frozenset[int]
    target: str
    models: Mapping[str, ModelSpec]
    split: SplitSpec

    @classmethod
    def from_spec(cls, spec: AnalysisSpec, analysis: Analysis) -> Self:
        """Return the comparison that `spec` describes. `analysis` is `spec` resolved against its table."""
        current = analysis.model
        models = {
            f"Kept {number}": model
            for number, model in enumerate(spec.kept_models, start=1)
            if model.target == current.target and model != current
        }
        models[f"{current.definition.title} (current)"] = current
        for name in list_alternative_models(spec, analysis):
            alternative = replace(spec.current_model, target=current.target, model=name).resolve_model(analysis.table)
            if alternative not in spec.kept_models:
                models[get_definition(name).title] = alternative
        return cls(analysis.table.key, spec.excluded_rows, current.target, models, analysis.resolve_split(spec.split))

    @property
    def model_keywords(self) -> dict[str, dict[str, Any]]:
        """The `models` argument of `analysis.compare` and `analysis.score_test`."""
        return {name: model.to_keywords() for name, model in self.models.items()}

    @property
    def fit_count(self) -> int:
        """The number of fits in the cross-validation."""
        return len(self.models) * self.split.fold_count

    def estimate_cost(self, analysis: Analysis, split_count: int) -> Cost:
        """Return the cost of fitting every model `split_count` times to the training rows of `analysis`."""
        row_count = len(analysis.training_frame)
        costs = [estimate_fit_cost(model, analysis.table, row_count) for model in self.models.values()]
        return Cost(split_count * sum(cost.seconds for cost in costs), max(cost.byte_count for cost in costs))

    def build_validation_task(self, analysis: Analysis) -> Callable[..., Comparison]:
        """Return a function that pickles, and that cross-validates on `analysis`. It takes the keyword `progress`."""
        keywords = {**self.split.compare_keywords, "limits": analysis.table.limits}
        return partial(compare, analysis.training_frame, self.model_keywords, **keywords)

    def build_test_task(self, analysis: Analysis) -> Callable[..., Comparison]:
        """Like `build_validation_task`, for the scores on the test set of `analysis`."""
        keywords = {**self.split.grouping_keywords, "limits": analysis.table.limits}
        return partial(score_test, analysis.training_frame, analysis.test_frame, self.model_keywords, **keywords)


@dataclass(frozen=True, eq=False)
class ComparisonResult:
    """The scores for `spec`. `test_open_count` is 0 for cross-validation, and otherwise includes this opening."""

    spec: ComparisonSpec
    comparison: Comparison
    test_open_count: int = 0

    @property
    def ranked_errors(self) -> pd.Series:
        """The primary error of each model that has one, in ascending order."""
        return self.comparison.scores.iloc[:, 0].dropna().sort_values(kind="stable")

    def has_clear_lead(self, model: str, other: str) -> bool:
        """Return whether the error of `model` is below that of `other` by over two standard errors across folds."""
        differences = self.comparison.folds[other] - self.comparison.folds[model]
        return bool(differences.mean() > 2 * differences.std() / math.sqrt(len(differences)))


def list_alternative_models(spec: AnalysisSpec, analysis: Analysis) -> list[str]:
    """Return the alternatives in `spec`, or else the defaults, that suit the target of `analysis`."""
    names = _list_default_alternatives(analysis) if spec.alternative_models is None else spec.alternative_models
    suitable = analysis.table.models_by_target[analysis.target]
    return [name for name in names if name in suitable and name != analysis.model.model]


def _list_default_alternatives(analysis: Analysis) -> list[str]:
    if not analysis.model.terms.predictors:
        return []
    definitions = [
        definition for definition in list_definitions() if definition.is_classifier == analysis.is_classification
    ]
    names = [definition.name for definition in definitions if definition.supports(Capability.DEFAULT_COMPARISON)]
    if analysis.has_excess_zeros:
        names += [definition.name for definition in definitions if definition.supports(Capability.EXCESS_ZEROS)]
    return list(dict.fromkeys(names))
