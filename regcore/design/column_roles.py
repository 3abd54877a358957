"""Heuristics for columns whose values name something and measure nothing: identifiers and category codes."""

import re

import numpy as np
import pandas as pd

from regcore.design.variables import convert_to_floats, is_date_column, is_numeric_column

MAX_CATEGORY_COUNT = 20  # A column with more levels is treated as a label and not as a predictor.

_SAVED_INDEX_PATTERN = re.compile(r"^(__index_level_\d+__|unnamed.*|level_0)$", re.IGNORECASE)
_ROW_NUMBER_PATTERN = re.compile(r"(^|[\W_])index$|^(row|obs|no\.?|#)$", re.IGNORECASE)
_ENTITIES = (
    "student|subject|participant|patient|respondent|person|customer|employee|transaction|record|animal|store|site"
)
_ID_PATTERN = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[dD]$")
_LABEL_PATTERN = re.compile(
    rf"(?i:(^|[\W_])(nr\.?|zip|zip.?code|post(al)?.?code|plz)$|^({_ENTITIES})[\W_]*(id|no\.?|num|number|code)?$)"
    rf"|{_ID_PATTERN.pattern}"
)
_CATEGORY_PATTERN = re.compile(
    r"(?i:(^|[\W_])(code|cd|category|type|kind|group)$|^(region|race|ethnicity|species|occupation|industry|sector)$)"
    r"|[a-z](Code|Category|Type|Group)$"
)


def is_identifier(column: pd.Series) -> bool:
    """Return whether the values of `column` are unique, and are text or integers named like a label or a row number."""
    patterns = (_LABEL_PATTERN, _ROW_NUMBER_PATTERN, _SAVED_INDEX_PATTERN)
    if is_numeric_column(column) and not any(is_integer_code(column, pattern) for pattern in patterns):
        return False
    values = column.dropna()
    # The first rows rule out most columns without a full pass.
    return len(values) > 2 and values.head(1000).is_unique and values.is_unique


def is_numeric_identifier(column: pd.Series) -> bool:
    """Return whether `column` holds integers that identify rows or subjects: an `id`, or a saved pandas index."""
    if any(is_integer_code(column, pattern) for pattern in (_ID_PATTERN, _SAVED_INDEX_PATTERN)):
        return True
    return is_numeric_column(column) and is_identifier(column)


def is_category_code(column: pd.Series) -> bool:
    """Return whether `column` holds repeated integers that stand for categories, as `region_code` does."""
    if has_label_name(column) or not is_integer_code(column, _CATEGORY_PATTERN):
        return False
    return bool(column.nunique() <= column.count() / 2)


def has_label_name(column: pd.Series) -> bool:
    """Return whether the name of `column` suggests a label, as `Subject`, `store_id` and `ZIP` do."""
    return bool(_LABEL_PATTERN.search(str(column.name)))


def is_integer_code(column: pd.Series, name_pattern: re.Pattern[str] = _LABEL_PATTERN) -> bool:
    """Return whether `column` holds integers and its name matches `name_pattern`.

    A two-valued column, such as a 0/1 `student`, is exempt: its slope is valid whatever the two values mean.
    """
    return bool(name_pattern.search(str(column.name))) and has_integer_values(column) and column.nunique() > 2


def has_integer_values(column: pd.Series) -> bool:
    """Return whether `column` is numeric, is not a date, and has no fractional value."""
    if not is_numeric_column(column) or is_date_column(column):
        return False
    # The first rows rule out most columns without a full pass.
    parts = (convert_to_floats(part) for part in (column.iloc[:100], column))
    return not any((np.floor(values) < values).any() for values in parts)
