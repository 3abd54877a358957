"""The column that a table was most likely collected to predict, and whether the evidence suffices to assume it."""

import re
from typing import NamedTuple

import pandas as pd

from regcore.analysis.columns import is_constant
from regcore.analysis.target_kinds import suitable_models
from regcore.design.column_roles import is_identifier, is_integer_code
from regcore.design.variables import has_two_values, is_numeric_column
from regcore.errors import DataError

_TARGET_NAMES = frozenset({"y", "target", "outcome", "response"})
_OUTCOME_WORDS = frozenset({
    "price", "sales", "revenue", "profit", "rent", "salary", "wage", "wages", "charges", "yield", "score", "mpg",
    "survived", "default", "churn", "admit", "admitted", "passed", "target", "outcome", "response",
})  # fmt: skip
_TIME_WORDS = frozenset({"year", "quarter", "month", "week", "day", "date"})
_WORD_PATTERN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class TargetGuess(NamedTuple):
    """The most likely target `name`. Unless `is_confident`, the user should be asked."""

    name: str
    is_confident: bool


def guess_target(frame: pd.DataFrame) -> TargetGuess:
    """Return the most likely target in `frame`. Raises `DataError` if no model can predict any column."""
    columns = [name for name in frame if suitable_models(frame[name])]
    if not columns:
        raise DataError(
            "No column can be predicted: a target holds numbers, or a few classes. "
            "Check the separator, the header row and the column types."
        )
    informative = [name for name in columns if _is_informative(frame[name])] or columns
    if named := [name for name in informative if str(name).casefold() in _TARGET_NAMES]:
        return TargetGuess(str(named[0]), is_confident=len(named) == 1)
    # Text with several classes, and calendar fields, are more often predictors.
    candidates = [name for name in informative if not _is_multiclass_text(frame[name])] or informative
    candidates = [name for name in candidates if not set(_split_words(name)) & _TIME_WORDS] or candidates
    unfinished = [name for name in candidates if _has_only_trailing_blanks(frame[name])]
    if len(unfinished) == 1:
        return TargetGuess(str(unfinished[0]), is_confident=True)
    outcomes = [name for name in candidates if set(_split_words(name)) & _OUTCOME_WORDS]
    if len(outcomes) == 1 and outcomes[0] in (candidates[0], candidates[-1]):
        # The last column is the conventional target, so a first one such as revenue_usd may be only a predictor.
        name = str(outcomes[0])
        return TargetGuess(name, is_confident=outcomes[0] == candidates[-1] or _split_words(name)[-1] in _OUTCOME_WORDS)
    # By convention, a table of two columns lists x and then y.
    is_pair = frame.shape[1] == 2
    return TargetGuess(str(candidates[-1]), is_confident=is_pair or len(informative) == 1)


def _split_words(name: object) -> list[str]:
    return [word.lower() for word in _WORD_PATTERN.findall(str(name))]


def _has_only_trailing_blanks(column: pd.Series) -> bool:
    """Return whether `column` is complete except for its last rows, as when those are left to be predicted."""
    count = column.count()
    return bool(count < len(column) and column.head(count).count() == count)


def _is_multiclass_text(column: pd.Series) -> bool:
    return not is_numeric_column(column) and not has_two_values(column)


def _is_informative(column: pd.Series) -> bool:
    """Return whether `column` varies, is at least half filled, and is not a label."""
    if is_constant(column) or 2 * column.count() < len(column):
        return False
    return not (is_identifier(column) or is_integer_code(column))
