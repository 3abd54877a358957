"""`Analysis`: one model of one table, with each result computed once, on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, Self

import msgspec
import pandas as pd

from regcore import analysis
from regcore.analysis.default_inference import (
    MAX_TESTED_ROWS,
    InferenceChoice,
    remove_inference,
    supports_inference_choice,
)
from regcore.analysis.target_kinds import infer_target_kinds
from regcore.diagnostics import Check, diagnose
from regcore.diagnostics.verdicts import CHECK_TITLES
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import IntArray
from regcore.models.base import TargetKind
from regcore.models.common.penalized import PenalizedFit
from regcore.models.ols import LeastSquaresFit
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.project.cost import Cost, estimate_fit_cost
from regcore.project.data import DataTable
from regcore.project.spec import AnalysisSpec, DiagnosticsSpec, SplitSpec

_EXCESS_ZERO_FRACTION = 0.3
_MAX_CHOICE_SECONDS = 0.3
_MAX_CACHED_CHOICES = 32
_MAX_INFERENCE_RESULTS = 32
_INFLUENCE_COLUMNS = ("fitted", "residual", "leverage", "cooks_distance")


@dataclass(frozen=True)
class Analysis:
    """The part of an `AnalysisSpec` that determines the current fit. Two instances are equal if their results are.

    seal_keywords: for `analysis.seal`. They are empty if there is no test set.
    tuning_keywords: `group` or `time` for `analysis.fit`, if the model is tuned by cross-validation.
    diagnostics: resolved against the table, so None means no time order or no group.
    inference: the choice that the data suggest. It is part of `model` if `has_automatic_inference`.
    """

    table: DataTable
    model: ModelSpec
    excluded_rows: frozenset[int] = frozenset()
    seal_keywords: Mapping[str, Any] = frozendict()
    tuning_keywords: Mapping[str, Any] = frozendict()
    diagnostics: DiagnosticsSpec = field(default_factory=DiagnosticsSpec)
    inference: InferenceChoice = field(default_factory=InferenceChoice)
    has_automatic_inference: bool = True

    @classmethod
    def from_spec(cls, spec: AnalysisSpec, table: DataTable) -> Self:
        """Resolve `spec` against `table`. Raises `DataError` if no column can be a target."""
        model = spec.current_model.resolve_model(table)
        requested = cls(table, model, spec.excluded_rows, spec.split.seal_keywords)
        inference = requested._choose_inference()
        is_automatic = not spec.current_model.get_inference_keywords(model.model)
        if is_automatic and inference.keywords:
            model = model.replace_keywords(**inference.keywords)
        return replace(
            requested,
            model=model,
            tuning_keywords=requested.resolve_split(spec.split).grouping_keywords if model.needs_tuning else {},
            diagnostics=_resolve_diagnostics(spec.diagnostics, table, model, inference),
            inference=inference,
            has_automatic_inference=is_automatic,
        )

    def resolve_split(self, split: SplitSpec) -> SplitSpec:
        """Return `split`, by group or in time order if it leaves that open and the table's rows are dependent.

        A sealed split is never changed, because its test set must not depend on the target.
        """
        if split.is_sealed or split.group is not None or split.time is not None:
            return split
        choice = self.table.get_default_inference(self.target)
        return msgspec.structs.replace(split, group=choice.group, time=choice.time)

    def _choose_inference(self) -> InferenceChoice:
        """Return the automatic choice for this model and these rows. A costly model is tested on a sample of them."""
        model = remove_inference(self.model)
        if not supports_inference_choice(model):
            return InferenceChoice()
        if not self.excluded_rows and not self.seal_keywords and model == self.table.get_default_model(self.target)[0]:
            return self.table.get_default_inference(self.target)
        cache = self.table.inference_cache
        key = (model, self.excluded_rows, frozendict(self.seal_keywords))
        if key not in cache:
            try:
                frame = self.training_frame
            except DataError:  # The test set cannot be split off, which the fit reports.
                return InferenceChoice()
            affordable_rows = int(len(frame) * _MAX_CHOICE_SECONDS / self.estimate_fit_cost().seconds)
            if len(cache) >= _MAX_CACHED_CHOICES:
                cache.clear()
            cache[key] = analysis.choose_inference(
                frame, model, self.table.limits, min(affordable_rows, MAX_TESTED_ROWS)
            )
        return cache[key]

    @property
    def target(self) -> str:
        return self.model.target

    @property
    def is_classification(self) -> bool:
        return self.model.definition.is_classifier

    @cached_property
    def sealed_rows(self) -> pd.Index:
        if not self.seal_keywords:
            return pd.Index([], int)
        return analysis.seal(self.table.frame, **self.seal_keywords)

    @cached_property
    def training_frame(self) -> pd.DataFrame:
        """The rows that are neither sealed nor excluded."""
        if not self.excluded_rows and not self.seal_keywords:
            return self.table.frame
        # After a change of reading overrides, an excluded line may no longer be a row of the table.
        return self.table.frame.drop(self.sealed_rows.union(list(self.excluded_rows)), errors="ignore")

    @property
    def test_frame(self) -> pd.DataFrame:
        """The rows that are sealed. Exclusions do not apply: omitting rows that fit badly would flatter the scores."""
        return self.table.frame.loc[self.sealed_rows]

    @property
    def excluded_frame(self) -> pd.DataFrame:
        return self.table.frame[self.table.frame.index.isin(self.excluded_rows)]

    @cached_property
    def column_summaries(self) -> pd.DataFrame:
        return analysis.describe(self.training_frame)

    @property
    def fit(self) -> Fit:
        """The fit, computed on first use unless `record_fit` has supplied it."""
        outcome = self._fit_outcome
        if isinstance(outcome, DataError):
            raise DataError(str(outcome))
        return outcome

    @property
    def has_fit(self) -> bool:
        """Whether `fit` returns or raises without fitting."""
        return "_fit_outcome" in vars(self)

    def build_fit_task(self) -> Callable[..., Fit | DataError]:
        """Return a function that pickles, and that computes the argument of `record_fit`."""
        keywords = {**self.model.to_keywords(), **self.tuning_keywords, "limits": self.table.limits}
        return partial(_try_fit, self.training_frame, keywords)

    def record_fit(self, outcome: Fit | DataError) -> None:
        """Store `outcome`, the result of `build_fit_task()`, which another process may have run."""
        vars(self)["_fit_outcome"] = outcome

    @cached_property
    def inference_results(self) -> dict[object, Any]:
        """The latest results of tests of this model, by the `InferenceCall` or the kept model that they are for."""
        return {}

    def record_inference_result(self, key: object, result: object) -> None:
        """Store `result` under `key` in `inference_results`, discarding the oldest entry if that is full."""
        results = self.inference_results
        results[key] = result
        if len(results) > _MAX_INFERENCE_RESULTS:
            del results[next(iter(results))]

    def release_results(self) -> None:
        """Free every cached result in place, so that a remaining reference to this analysis does not retain them."""
        for name in vars(self).keys() - {item.name for item in fields(self)}:
            vars(self).pop(name, None)

    @cached_property
    def _fit_outcome(self) -> Fit | DataError:
        return self.build_fit_task()()

    @cached_property
    def without_exclusions(self) -> Self:
        """This analysis with its excluded rows restored."""
        return replace(self, excluded_rows=frozenset())

    @property
    def fit_without_exclusions(self) -> Fit:
        return self.without_exclusions.fit

    def estimate_fit_cost(self) -> Cost:
        return estimate_fit_cost(self.model, self.table, len(self.training_frame))

    @cached_property
    def identifier_predictors(self) -> list[str]:
        return [name for name in self.model.terms.predictors if analysis.is_identifier(self.training_frame[name])]

    @cached_property
    def fitted_predictors(self) -> list[str]:
        """The predictors in the fit. Those whose terms a penalty set to zero come last."""
        design = self.fit.model_frame.design
        weights = self.fit.weights if isinstance(self.fit, PenalizedFit) else {}
        active = design.list_columns(
            *(key for term in design.terms if weights.get(term.name, 1) for key, _ in term.parts)
        )
        return sorted(design.variables, key=lambda name: name not in active)

    @cached_property
    def has_excess_zeros(self) -> bool:
        """Whether the target is nonnegative, is not binary, and is often 0."""
        kinds = infer_target_kinds(self.table.frame[self.target])
        if TargetKind.NONNEGATIVE not in kinds or TargetKind.BINARY in kinds:
            return False
        values = self.training_frame[self.target]
        return bool((values == 0).sum() > _EXCESS_ZERO_FRACTION * values.count())

    @cached_property
    def checks(self) -> dict[str, Check]:
        """The residual diagnostics by name, which only a least-squares fit has."""
        if not isinstance(self.fit, LeastSquaresFit):
            return {}
        group = None if self.diagnostics.group is None else self.training_frame[self.diagnostics.group]
        return diagnose(self.fit, time_ordered=bool(self.diagnostics.time_ordered), group=group)

    @property
    def failed_checks(self) -> list[Check]:
        """The checks with an alarm, by severity. Within a severity, a cause such as an outlier precedes its symptom."""
        failed = [self.checks[name] for name in CHECK_TITLES if name in self.checks and self.checks[name].alarm]
        return sorted(failed, key=lambda check: check.verdict != "problem")

    @property
    def omitted_column_notes(self) -> tuple[Note, ...]:
        """The default model's notes on the columns that it omits, while its predictors are unchanged."""
        default, notes = self.table.get_default_model(self.target)
        return notes if default.terms.predictors == self.model.terms.predictors else ()

    @property
    def row_notes(self) -> list[Note]:
        """Notes on the excluded and sealed rows. Raises `DataError` if the test set cannot be split off."""
        notes = []
        if self.excluded_rows:
            count = format_count(len(self.excluded_rows), "row")
            notes.append(Note("excluded", f"{count} excluded by hand: {format_list(sorted(self.excluded_rows), 12)}."))
        if self.seal_keywords:
            count = format_count(len(self.sealed_rows), "row")
            notes.append(Note("sealed", f"{count} sealed as a test set, and in no fit, plot or summary."))
            if scored := sorted(self.excluded_rows.intersection(self.sealed_rows.tolist())):
                message = f"Excluded but in the test set, which is always scored whole: row {format_list(scored, 12)}."
                notes.append(Note("excluded_test_rows", message))
        return notes

    @cached_property
    def plotted_positions(self) -> IntArray:
        """The positions in `fit.rows` to plot."""
        return self.sample_positions()

    def sample_positions(self, *predictors: str) -> IntArray:
        """Return positions in `fit.rows` to plot, including the influential rows and the extremes of `predictors`."""
        columns = [self.fit.rows[name].to_numpy() for name in _INFLUENCE_COLUMNS if name in self.fit.rows]
        columns += [self.fit.model_frame.values[name] for name in predictors]
        return analysis.rows_to_plot(columns)


def _try_fit(frame: pd.DataFrame, keywords: Mapping[str, Any], *, progress: object = None) -> Fit | DataError:
    """Return the fit of `frame` with `keywords`, or its error. A fit is one step, so `progress` is never called."""
    try:
        return analysis.fit(frame, **keywords)
    except DataError as error:
        return DataError(str(error))  # The original's traceback refers to the design matrix.


def _resolve_diagnostics(
    requested: DiagnosticsSpec, table: DataTable, model: ModelSpec, inference: InferenceChoice
) -> DiagnosticsSpec:
    groups = table.list_unmodeled_groups(model)
    if inference.group:
        groups.insert(0, inference.group)
    group = requested.group if requested.group in groups else next(iter(groups), None)
    time_ordered = (
        bool(table.time_column or inference.time) if requested.time_ordered is None else requested.time_ordered
    )
    return DiagnosticsSpec(time_ordered=time_ordered, group=group)
