"""Steps on a column's distinct values: recoding, merging and ordering them. Values are matched by their text."""

from collections.abc import Iterable, Mapping
from typing import override

import numpy as np
import pandas as pd
from msgspec.structs import force_setattr

from regcore.data.base import BaseStep, StepResult, check_texts, replace_column, require_column
from regcore.design.expressions.values import convert_to_labels, format_label
from regcore.design.variables import fit_categorical_variable, is_numeric_column
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.limits import Limits
from regcore.notes import Note


class RecodeValues(BaseStep, frozen=True, tag="recode"):
    """Replace each value of `column` that is a key of `replacements`. A replacement of None makes it missing.

    Numbers stay numbers if every replacement is one. Otherwise the column becomes a category.
    """

    column: str
    replacements: frozendict[str, str | None]

    def __post_init__(self) -> None:
        labels = {
            format_label(old): None if new is None else format_label(new) for old, new in self.replacements.items()
        }
        force_setattr(self, "replacements", frozendict(labels))
        check_texts(labels.keys())
        check_texts(labels.values())

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        column = require_column(frame, self.column)
        replacements = pd.Series(self.replacements, dtype="str")
        numbers = pd.to_numeric(replacements, errors="coerce")
        labels = convert_to_labels(column)
        if column.dtype.kind in "iuf" and (np.isfinite(numbers) == replacements.notna()).all():
            result = column.mask(labels.isin(replacements.index), labels.map(numbers))
        elif replacements.isna().all() and column.dtype.kind == "M":
            result = column.mask(labels.isin(replacements.index))
        else:
            result = _replace_labels(column, labels, self.replacements)
        return replace_column(frame, self.column, result), _build_absence_notes(labels, self.replacements)


class MergeLevels(BaseStep, frozen=True, tag="merge_levels"):
    """Replace all `levels` of `column` by the single level `into`."""

    column: str
    levels: tuple[str, ...]
    into: str

    def __post_init__(self) -> None:
        force_setattr(self, "levels", normalize_labels(self.levels))
        force_setattr(self, "into", format_label(self.into))
        check_texts([self.into])

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        column = require_column(frame, self.column)
        labels = convert_to_labels(column)
        result = _replace_labels(column, labels, dict.fromkeys(self.levels, self.into))
        return replace_column(frame, self.column, result), _build_absence_notes(labels, self.levels)


class OrderLevels(BaseStep, frozen=True, tag="order_levels"):
    """Make `column` a category whose first levels are `levels`. The others follow in their present order."""

    column: str
    levels: tuple[str, ...]

    def __post_init__(self) -> None:
        force_setattr(self, "levels", normalize_labels(self.levels))
        if len(set(self.levels)) < len(self.levels):
            raise DataError(f"A level of {self.column} is listed twice. List each one once.")

    @override
    def transform_frame(self, frame: pd.DataFrame, limits: Limits) -> StepResult:
        column = require_column(frame, self.column)
        labels = convert_to_labels(column)
        result = build_ordered_column(labels, [*self.levels, *list_levels(column)])
        return replace_column(frame, self.column, result), _build_absence_notes(labels, self.levels)


def normalize_labels(values: Iterable[object]) -> tuple[str, ...]:
    """Return `values`, or the single string that it is, as texts. Raises `DataError` if they exceed the limits."""
    labels = (values,) if isinstance(values, str) else tuple(map(format_label, values))
    check_texts(labels)
    return labels


def list_levels(column: pd.Series) -> list[str]:
    """Return the text of each distinct value of `column`, in the order that a model gives them."""
    variable, _ = fit_categorical_variable(column.dropna())
    return list(convert_to_labels(pd.Series(variable.levels)))


def build_ordered_column(labels: pd.Series, levels: Iterable[str | None]) -> pd.Series:
    """Return the text `labels` as a category in the order of `levels`, whose repeats and None are ignored."""
    categories = pd.Index([level for level in dict.fromkeys(levels) if level is not None], dtype="str")
    return labels.astype(pd.CategoricalDtype(categories, ordered=True))


def _replace_labels(column: pd.Series, labels: pd.Series, replacements: Mapping[str, str | None]) -> pd.Series:
    """Return `labels`, the text of `column`, with `replacements`. Ordered levels and numbers keep their order."""
    result = labels.mask(labels.isin(list(replacements)), labels.map(pd.Series(replacements, dtype="str")))
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    if not is_ordered and not is_numeric_column(column):
        return result
    return build_ordered_column(result, (replacements.get(level, level) for level in list_levels(column)))


def _build_absence_notes(labels: pd.Series, listed_labels: Iterable[str]) -> list[Note]:
    """Return a note on the `listed_labels` that are not in `labels`. That is no error, since other data may have them."""
    present_labels = set(labels.unique())
    absent_labels = [f"“{label}”" for label in listed_labels if label not in present_labels]
    return [Note("absent_level", f"No row of {labels.name} has {format_list(absent_labels)}.")] if absent_labels else []
