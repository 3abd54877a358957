"""Column summaries, and heuristics for a column's role: cluster label or time index."""

from typing import Any

import numpy as np
import pandas as pd

from regcore.design.column_roles import MAX_CATEGORY_COUNT, has_label_name, is_integer_code
from regcore.design.variables import MAX_MAGNITUDE, convert_to_floats, is_date_column, is_numeric_column
from regcore.diagnostics.groups import MIN_CLUSTER_COUNT
from regcore.formatting import format_list

_STATISTICS = ("mean", "sd", "min", "q1", "median", "q3", "max")
_MAX_LISTED_LEVELS = 4


def describe(frame: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each column of `frame`, with `type`, `n` and `missing`.

    A numeric column also has its mean, standard deviation and quartiles. Any other has a text summary in `values`.
    """
    return pd.DataFrame(
        [_summarize_column(frame[name]) for name in frame],
        index=pd.Index(frame.columns, name="column"),
        columns=["type", "n", "missing", *_STATISTICS, "values"],
    )


def is_cluster_label(column: pd.Series) -> bool:
    """Return whether `column` labels many clusters, such as subjects or sites, with at least two rows on average."""
    if is_numeric_column(column) and not is_integer_code(column):
        return False
    min_cluster_count = MIN_CLUSTER_COUNT if has_label_name(column) else MAX_CATEGORY_COUNT + 1
    return bool(min_cluster_count <= column.nunique() <= column.count() / 2)


def is_time_index(column: pd.Series) -> bool:
    """Return whether `column` holds strictly increasing or strictly decreasing dates."""
    if not is_date_column(column):
        return False
    return bool((column.is_monotonic_increasing or column.is_monotonic_decreasing) and column.is_unique)


def is_constant(column: pd.Series) -> bool:
    """Return whether `column` has at most one distinct value."""
    # The first rows rule out most columns without a full pass.
    return bool(column.head(100).nunique() <= 1 and column.nunique() <= 1)


def _summarize_column(column: pd.Series) -> dict[str, Any]:
    values = column.dropna() if column.hasnans else column
    if is_date_column(column):
        column_type, summarize = "date", _summarize_dates
    elif is_numeric_column(column):
        column_type, summarize = "number", _summarize_numbers
    else:
        column_type, summarize = "text", _summarize_levels
    summary = {"type": column_type, "n": len(values), "missing": len(column) - len(values), "values": ""}
    return summary | summarize(values) if len(values) else summary


def _summarize_dates(values: pd.Series) -> dict[str, Any]:
    return {"values": f"{values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}"}


def _summarize_levels(values: pd.Series) -> dict[str, Any]:
    counts = values.value_counts()
    items = [f"{level} ({count:,})" for level, count in counts.head(_MAX_LISTED_LEVELS).items()]
    if len(counts) > _MAX_LISTED_LEVELS:
        items.append(f"{len(counts) - _MAX_LISTED_LEVELS:,} more")
    return {"values": format_list(items)}


def _summarize_numbers(values: pd.Series) -> dict[str, Any]:
    numbers = convert_to_floats(values)
    if np.abs(numbers).max() > MAX_MAGNITUDE:
        return {"values": f"Some are infinite or beyond {MAX_MAGNITUDE:g}"}
    if len(numbers) == 1:
        sd = np.nan
    elif np.ptp(numbers) == 0:
        sd = 0.0  # Rounding in the mean would give a constant column a small positive value.
    else:
        sd = float(numbers.std(ddof=1))
    quartiles = np.quantile(numbers, [0, 0.25, 0.5, 0.75, 1])
    return dict(zip(_STATISTICS, [numbers.mean(), sd, *quartiles], strict=True))
