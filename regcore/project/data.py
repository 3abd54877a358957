"""The table of an analysis, and the file or example that it is loaded from."""

import hashlib
from collections.abc import Callable, Hashable, Mapping
from copy import replace
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, cast

import pandas as pd

from regcore import analysis, datasets
from regcore.analysis import InferenceChoice
from regcore.analysis.default_model import build_default_model
from regcore.design.column_roles import is_category_code
from regcore.design.variables import is_numeric_column
from regcore.errors import DataError
from regcore.examples import Dataset
from regcore.limits import LOCAL, Limits
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.project.column_matching import match_column_names
from regcore.project.sources import FileSource
from regcore.reading import Table, read_table
from regcore.reading.stray_classes import STRAY_CLASS_KIND

_MAX_GROUP_COUNT = 20
_INHERITED_OVERRIDES = ("decimal", "day_first", "last_year")

type DefaultModel = tuple[ModelSpec, tuple[Note, ...]]


@dataclass(frozen=True, eq=False)
class DataTable:
    """A table with cached facts about its columns.

    key: differs between any two files, and between any two readings of one file.
    load_origin: returns the example or the parsed file, on first use and again after `release_rows`.
    """

    name: str
    key: str
    load_origin: Callable[[], Dataset | Table] = field(repr=False)
    limits: Limits = LOCAL
    _default_models: dict[str | None, DefaultModel] = field(default_factory=dict, init=False, repr=False)
    _default_choices: dict[str, InferenceChoice] = field(default_factory=dict, init=False, repr=False)
    inference_cache: dict[Hashable, InferenceChoice] = field(default_factory=dict, init=False, repr=False)
    _level_counts: dict[str, int] = field(default_factory=dict, init=False, repr=False)
    _usable_predictors: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def origin(self) -> Dataset | Table:
        """The example or the parsed file that `frame` comes from."""
        return self.load_origin()

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows, indexed by their line in the file, or from 1 for an example."""
        origin = self.origin
        return origin.frame.set_axis(origin.lines if isinstance(origin, Table) else origin.frame.index + 1)

    @property
    def is_loaded(self) -> bool:
        return "origin" in vars(self)

    def release_rows(self) -> None:
        """Free `origin` and `frame` in place, so that a remaining reference to this table does not retain them."""
        vars(self).pop("frame", None)
        vars(self).pop("origin", None)

    @property
    def example(self) -> Dataset | None:
        return self.origin if isinstance(self.origin, Dataset) else None

    @property
    def notes(self) -> tuple[Note, ...]:
        """The reader's notes on the file."""
        return self.origin.notes if isinstance(self.origin, Table) else ()

    @property
    def decimal_mark(self) -> str:
        return (self.origin.decimal if isinstance(self.origin, Table) else None) or "."

    @cached_property
    def numeric_columns(self) -> list[str]:
        return [name for name in self.frame if is_numeric_column(self.frame[name])]

    def count_levels(self, column: str) -> int:
        """Return the number of distinct values in `column`, or 0 if there is no such column."""
        if column not in self._level_counts:
            self._level_counts[column] = self.frame[column].nunique() if column in self.frame else 0
        return self._level_counts[column]

    @cached_property
    def cluster_columns(self) -> list[str]:
        """The columns that label subjects, sites or similar clusters of rows."""
        return [name for name in self.frame if analysis.is_cluster_label(self.frame[name])]

    @cached_property
    def category_code_columns(self) -> tuple[str, ...]:
        """The numeric columns that are categories by default."""
        return tuple(name for name in self.numeric_columns if is_category_code(self.frame[name]))

    @cached_property
    def time_column(self) -> str | None:
        """The first column of strictly monotonic dates."""
        return next((name for name in self.numeric_columns if analysis.is_time_index(self.frame[name])), None)

    @cached_property
    def models_by_target(self) -> dict[str, list[str]]:
        """The names of the suitable models, for each column that has any."""
        models = {name: analysis.suitable_models(self.frame[name]) for name in self.frame}
        return {name: names for name, names in models.items() if names}

    @cached_property
    def is_target_evident(self) -> bool:
        """Whether the default target can be assumed without asking. Raises `DataError` if there is none."""
        return self.example is not None or analysis.guess_target(self.frame).is_confident

    def get_unit(self, column: str) -> str:
        """Return the unit of `column`, or an empty string. Only examples have units."""
        return self.example.units.get(column, "") if self.example else ""

    def get_default_model(self, target: str | None = None) -> DefaultModel:
        """Return the default model for `target`, or for the default target, with notes on the columns that it omits."""
        example = self.example
        if example and target in (None, example.target):
            name = self.models_by_target[example.target][0]
            return ModelSpec.from_keywords(target=example.target, predictors=example.predictors, model=name), ()
        if target not in self._default_models:
            keywords, notes, choice = build_default_model(self.frame, target, self.limits)
            self._default_choices[keywords["target"]] = choice
            default = ModelSpec.from_keywords(**keywords), notes
            self._default_models[target] = default
            self._default_models[keywords["target"]] = default
        return self._default_models[target]

    def get_default_inference(self, target: str) -> InferenceChoice:
        """Return the inference for the default model of `target`, on all the rows."""
        model, _ = self.get_default_model(target)
        if target not in self._default_choices:
            self._default_choices[target] = analysis.choose_inference(self.frame, model, self.limits)
        return self._default_choices[target]

    def get_usable_predictors(self, target: str) -> list[str]:
        """Return `analysis.usable_predictors` for `target`."""
        if target not in self._usable_predictors:
            self._usable_predictors[target] = analysis.usable_predictors(self.frame, target, self.limits)
        return self._usable_predictors[target]

    def list_auxiliary_columns(self, model: ModelSpec) -> list[str]:
        """Return the columns that are neither the target nor a categorical predictor of `model`, cluster labels first."""
        used = {model.target, *set(model.terms.predictors).difference(self.numeric_columns)}
        names = [name for name in self.frame if name not in used]
        return sorted(names, key=lambda name: name not in self.cluster_columns)

    def list_unmodeled_clusters(self, model: ModelSpec) -> list[str]:
        """Return the cluster labels that `model` does not use as its target or as a categorical predictor."""
        return [name for name in self.list_auxiliary_columns(model) if name in self.cluster_columns]

    def list_unmodeled_groups(self, model: ModelSpec) -> list[str]:
        """Return the cluster labels and then the categorical columns by which the residuals of `model` may differ."""
        clusters = self.list_unmodeled_clusters(model)
        ineligible = {model.target, *model.terms.predictors, *self.numeric_columns, *clusters}
        return [*clusters, *(name for name in self.frame if name not in ineligible and _has_groups(self.frame[name]))]


@dataclass(frozen=True, eq=False)
class DataFile:
    """The `content` of `source`. It is parsed once, on first use."""

    source: FileSource
    content: bytes = field(repr=False)
    limits: Limits = LOCAL

    @property
    def parse_result(self) -> Table | DataError:
        outcome = self._outcome
        return outcome if isinstance(outcome, DataError) else cast(Table, outcome.origin)

    @property
    def table(self) -> DataTable | None:
        """The table, or None if `parse_result` is an error."""
        outcome = self._outcome
        return None if isinstance(outcome, DataError) else outcome

    @cached_property
    def _outcome(self) -> DataTable | DataError:
        parse = partial(read_table, self.content, name=self.source.name, limits=self.limits, **self.source.overrides)
        table = DataTable(self.source.name, self.key, parse, self.limits)
        try:
            _ = table.origin
        except DataError as error:
            return error.with_traceback(None)  # The stack frames refer to every cell of the file.
        return table

    def release_table(self) -> None:
        """Free the parsed rows. The next use of them parses `content` again."""
        if self.is_parsed and self.table:
            self.table.release_rows()

    @cached_property
    def digest(self) -> str:
        """The SHA-256 hex digest of `content`."""
        return hashlib.sha256(self.content).hexdigest()

    @property
    def is_parsed(self) -> bool:
        """Whether `parse_result` is available without parsing."""
        return "_outcome" in vars(self) and (self.table is None or self.table.is_loaded)

    @property
    def key(self) -> str:
        """The `DataTable.key` of this reading."""
        return f"{self.source.file_id} {self.source.overrides!r}"

    def with_overrides(self, overrides: Mapping[str, Any]) -> DataFile:
        """Return this file with `overrides` in place of its own. It is parsed again only if they differ."""
        source = self.source.with_overrides(overrides)
        return self if source == self.source else replace(self, source=source)

    def inherit_overrides(self, reference: DataTable) -> DataFile:
        """Return this file with overrides that read its columns as `reference` was read.

        A code such as 007 then stays text, and a missing-value code such as −999 stays missing.
        """
        origin = reference.origin
        inherited = origin.overrides if isinstance(origin, Table) else {}
        overrides = {name: inherited[name] for name in _INHERITED_OVERRIDES if name in inherited}
        if isinstance(origin, Table) and origin.day_first is not None:
            overrides["day_first"] = origin.day_first
        file = self.with_overrides(overrides)
        parsed = file.parse_result
        if isinstance(parsed, DataError):
            return file
        renamed = match_column_names(parsed.frame.columns, reference.frame.columns)
        has_strays = any(note.kind == STRAY_CLASS_KIND for note in parsed.notes)
        types = {}
        missing = {}
        for name, column_type in parsed.types.items():
            reference_name = renamed.get(name, name)
            is_text = reference_name in reference.frame and reference_name not in reference.numeric_columns
            if is_text and column_type != "text":
                types[name] = "text"
            elif reference_name in inherited.get("types", {}):
                types[name] = inherited["types"][reference_name]
            if reference_name in inherited.get("missing", {}):
                missing[name] = inherited["missing"][reference_name]
            elif is_text and has_strays and reference.count_levels(reference_name) > 2:
                missing[name] = []  # A class of the reference is no stray, however rare it is in this file.
        if types:
            overrides["types"] = types
        if missing:
            overrides["missing"] = missing
        return file.with_overrides(overrides)


def load_example(key: str, limits: Limits = LOCAL) -> DataTable:
    """Return the data set `key`, with rows numbered from 1 and fits bounded by `limits`."""
    dataset = datasets.load(key)
    return DataTable(dataset.title, key, lambda: dataset, limits)


def _has_groups(column: pd.Series) -> bool:
    return bool(column.head(1000).nunique() <= _MAX_GROUP_COUNT and 1 < column.nunique() < column.count())
