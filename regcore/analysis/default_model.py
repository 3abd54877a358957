"""The default target, predictors and model for a table."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from regcore.analysis.columns import is_cluster_label, is_constant
from regcore.analysis.default_inference import InferenceChoice, choose_inference
from regcore.analysis.dependence import MIN_GROUP_COUNT, is_constant_within
from regcore.analysis.leakage import find_leaking_predictors
from regcore.analysis.target_guess import guess_target
from regcore.analysis.target_kinds import infer_target_kinds, suitable_models
from regcore.design.column_roles import (
    MAX_CATEGORY_COUNT,
    has_label_name,
    is_category_code,
    is_identifier,
    is_integer_code,
    is_numeric_identifier,
)
from regcore.design.variables import is_numeric_column
from regcore.formatting import format_list
from regcore.limits import LOCAL, Limits
from regcore.models.base import TargetKind
from regcore.models.spec import ModelSpec
from regcore.notes import Note

_MAX_DEFAULT_TERMS = 40
_MIN_COMPLETE_FRACTION = 0.7  # Of the rows with a target, the fraction that must have every default predictor.
# Counts of events reach down to about 0 and have a long right tail. Other whole numbers, such as prices, seldom do both.
_MAX_SMALLEST_COUNT = 1
_MIN_COUNT_SKEWNESS = 0.8
_MIN_COUNT_ROWS = 30
_MIN_DISTINCT_COUNTS = 5
_LABEL_REASON = "a label, not a measurement"


def first_model(
    frame: pd.DataFrame, target: str | None = None, limits: Limits = LOCAL
) -> tuple[dict[str, Any], tuple[Note, ...]]:
    """Return keywords for `regcore.fit` on `frame` within `limits`, and notes on what they omit and choose.

    The keywords include standard errors that suit the residuals, if classical ones do not.
    `target` defaults to the result of `guess_target`.
    """
    keywords, notes, choice = build_default_model(frame, target, limits)
    if not choice.keywords:
        return keywords, notes
    return keywords | dict(choice.keywords), (*notes, Note("inference", choice.message))


def build_default_model(
    frame: pd.DataFrame, target: str | None, limits: Limits
) -> tuple[dict[str, Any], tuple[Note, ...], InferenceChoice]:
    """Return the keywords and notes of `first_model` for `frame`, `target` and `limits`, and its inference apart."""
    if target is None:
        target = guess_target(frame).name
    row_count = frame[target].count()
    max_terms = min(_MAX_DEFAULT_TERMS, _compute_term_limit(row_count, limits), max(1, row_count // 2 - 1))
    predictors, omitted_by_reason = _select_predictors(frame, target, max_terms)
    keywords: dict[str, Any] = {"target": target, "predictors": predictors, "model": suitable_models(frame[target])[0]}
    if codes := [name for name in predictors if is_category_code(frame[name])]:
        keywords["categorical"] = codes

    def choose_for_model(**changes: Any) -> InferenceChoice:
        return choose_inference(frame, ModelSpec.from_keywords(**keywords | changes), limits)

    choice = choose_for_model()
    if choice.is_label and choice.group in predictors:
        predictors.remove(choice.group)
        omitted_by_reason.setdefault(_LABEL_REASON, []).append(choice.group)
        choice = choose_for_model()
    if not (choice.group or choice.time) and _has_skewed_counts(frame[target]):
        count_choice = choose_for_model(model="poisson")
        if count_choice.keywords.get("covariance") == "quasi":
            keywords["model"] = "poisson"
            choice = count_choice
    if not omitted_by_reason:
        return keywords, (), choice
    reasons = "; ".join(f"{format_list(names)} ({reason})" for reason, names in omitted_by_reason.items())
    return keywords, (Note("left_out", f"The first model leaves out {reasons}."),), choice


def usable_predictors(frame: pd.DataFrame, target: str, limits: Limits = LOCAL) -> list[str]:
    """Return the predictors of `target` that `first_model` would select from `frame` if only `limits` capped them."""
    predictors, _ = _select_predictors(frame, target, _compute_term_limit(frame[target].count(), limits))
    return predictors


def count_terms(column: pd.Series) -> int:
    """Return the number of terms that `column` adds to a model with an intercept."""
    return 1 if is_numeric_column(column) and not is_category_code(column) else int(column.nunique()) - 1


def _compute_term_limit(row_count: int, limits: Limits) -> int:
    """Return the number of terms that `limits` allow, apart from the intercept."""
    return min(limits.terms, limits.cells // max(row_count, 1)) - 1


def _select_predictors(frame: pd.DataFrame, target: str, max_terms: int) -> tuple[list[str], dict[str, list[str]]]:
    """Return predictors selected from left to right up to `max_terms`, and the omitted columns by reason."""
    is_complete = frame[target].notna().to_numpy()
    min_row_count = _MIN_COMPLETE_FRACTION * int(is_complete.sum())
    remaining_terms = max_terms
    predictors: list[str] = []
    omitted_by_reason = defaultdict(list)
    for name, column in frame.drop(columns=target).items():
        term_count = count_terms(column)
        is_complete_with_column = is_complete & ~pd.isna(column.array)
        if is_identifier(column):
            omitted_by_reason["different in every row, like an identifier"].append(name)
        elif _is_label(column):
            omitted_by_reason[_LABEL_REASON].append(name)
        elif np.count_nonzero(is_complete_with_column) < min_row_count:
            omitted_by_reason["too often missing"].append(name)
        elif is_constant(column):
            omitted_by_reason["always the same"].append(name)
        elif term_count >= MAX_CATEGORY_COUNT:
            omitted_by_reason[f"more than {MAX_CATEGORY_COUNT} categories"].append(name)
        elif term_count > remaining_terms:
            omitted_by_reason["to keep it small"].append(name)
        else:
            predictors.append(name)
            remaining_terms -= term_count
            is_complete = is_complete_with_column
    for name, reason in find_leaking_predictors(frame, target, predictors).items():
        predictors.remove(name)
        omitted_by_reason[reason].append(name)
    for name in [name for name in predictors if count_terms(frame[name]) + 1 >= MIN_GROUP_COUNT]:
        # With an effect for each level, such a predictor's coefficient would only compare two arbitrary levels.
        codes, _ = pd.factorize(frame[name], use_na_sentinel=False)
        if nested := [other for other in predictors if other != name and is_constant_within(frame[other], codes)]:
            predictors.remove(name)
            omitted_by_reason[f"groups within which {nested[0]} never varies"].append(name)
    return predictors, omitted_by_reason


def _is_label(column: pd.Series) -> bool:
    is_named_group = has_label_name(column) and is_cluster_label(column)
    return is_named_group or is_integer_code(column) or is_numeric_identifier(column)


def _has_skewed_counts(column: pd.Series) -> bool:
    kinds = infer_target_kinds(column)
    if TargetKind.COUNT not in kinds or TargetKind.BINARY in kinds or column.count() < _MIN_COUNT_ROWS:
        return False
    has_count_range = column.min() <= _MAX_SMALLEST_COUNT and column.nunique() >= _MIN_DISTINCT_COUNTS
    return bool(has_count_range and column.skew() >= _MIN_COUNT_SKEWNESS)
