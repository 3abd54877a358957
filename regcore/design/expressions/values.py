"""The types of values in expressions, and conversions and comparisons between them.

A value is a series with a default index and one entry for each row: floats, nullable booleans, dates, or text.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from regcore.design.expressions.syntax import format_constant
from regcore.design.variables import convert_to_floats, is_date_column, is_numeric_column
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray


def normalize_column(column: pd.Series) -> pd.Series:
    """Return the table's `column` as a value."""
    column = column.reset_index(drop=True)
    if is_date_column(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if is_numeric_column(column):
        return pd.Series(convert_to_floats(column), copy=False)
    if column.dtype.kind == "b" or pd.api.types.infer_dtype(column) == "boolean":
        return column.astype("boolean")
    return column.astype("str")


def is_text(value: pd.Series) -> bool:
    """Return whether `value` holds text or categories."""
    return value.dtype.kind not in "fbM"


def convert_to_numbers(value: pd.Series) -> FloatArray:
    """Return `value` as floats: true is 1, and a date is days since 1970-01-01. Raises `DataError` for text."""
    if is_text(value):
        raise DataError("This is text, and numbers are needed here. Change the column's type, or compare it with ==.")
    return convert_to_floats(value)


def convert_to_condition(value: pd.Series) -> pd.Series:
    """Return `value` as nullable booleans. Raises `DataError` unless it holds true and false, or 1 and 0."""
    if value.dtype.kind == "b":
        return value
    if value.dtype.kind != "f" or not value.dropna().isin([0, 1]).all():
        raise DataError("A condition is needed here. Use a comparison, such as x > 0.")
    return value.astype("boolean")


def convert_to_dates(value: pd.Series, timezone: Any = None) -> pd.Series:
    """Return `value`, dates or ISO 8601 text, as dates. Those without a time zone are given `timezone`."""
    if not is_date_column(value):
        try:
            value = pd.to_datetime(value.astype("str"), format="ISO8601") if is_text(value) else value
        except ValueError:
            raise DataError('This text is not a date. Write dates as "2024-12-31".') from None
    if not is_date_column(value):
        raise DataError('Dates are needed here. Use a date column, or a date in quotes, such as "2024-12-31".')
    if timezone is not None and value.dt.tz is None:
        return value.dt.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT")
    return value


def convert_to_labels(column: pd.Series) -> pd.Series:
    """Return any `column` as text. A whole number has no decimal point, and missing values stay missing."""
    codes, unique_values = pd.factorize(column)
    labels = (
        unique_values.astype("str").tolist()
        if is_date_column(column)
        else [format_label(value) for value in unique_values.tolist()]
    )
    return pd.Series(pd.array(labels, dtype="str").take(codes, allow_fill=True), column.index, name=column.name)


def format_label(value: object) -> str:
    """Return the text of the level `value`."""
    return format_constant(value) if isinstance(value, float) else str(value)


def compare_values(operator: Callable[[Any, Any], Any], left: pd.Series, right: pd.Series) -> pd.Series:
    """Return the comparison `operator` of `left` and `right`, missing where either one is."""
    if is_date_column(left) or is_date_column(right):
        timezone = next((value.dt.tz for value in (left, right) if is_date_column(value)), None)
        left, right = [_convert_to_utc(convert_to_dates(value, timezone)) for value in (left, right)]
    elif is_text(left) or is_text(right):
        left, right = _align_labels(left, right, needs_order=operator(0, 1) != operator(1, 0))
    else:
        left, right = [pd.Series(convert_to_floats(value), copy=False) for value in (left, right)]
    is_missing = (left.isna() | right.isna()).to_numpy()
    return pd.Series(pd.arrays.BooleanArray(operator(left, right).to_numpy(bool), is_missing))


def _convert_to_utc(dates: pd.Series) -> pd.Series:
    return dates if dates.dt.tz is None else dates.dt.tz_convert(None)


def _align_labels(left: pd.Series, right: pd.Series, *, needs_order: bool) -> tuple[pd.Series, pd.Series]:
    """Return `left` and `right` as text or, if `needs_order`, as positions in the ordered levels of one of them."""
    dtypes = [value.dtype for value in (left, right) if isinstance(value.dtype, pd.CategoricalDtype)]
    if not dtypes and not all(is_text(value) or value.isna().all() for value in (left, right)):
        raise DataError("This compares text with numbers. Put text in quotes, and numbers without them.")
    left = convert_to_labels(left)
    right = convert_to_labels(right)
    if not needs_order:
        return left, right
    ordered_dtype = next((dtype for dtype in dtypes if dtype.ordered), None)
    if ordered_dtype is None:
        raise DataError("This text has no order. Compare it with == or %in%, or order its levels first.")
    positions = {format_label(level): float(index) for index, level in enumerate(ordered_dtype.categories.tolist())}
    for labels in (left, right):
        unknown = labels[labels.notna() & ~labels.isin(positions)]
        if len(unknown):
            raise DataError(f"“{unknown.iloc[0]}” is not one of the ordered levels. Correct its spelling.")
    return left.map(positions).astype(np.float64), right.map(positions).astype(np.float64)
