"""Detecting rows of totals by arithmetic, after the columns have types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from regcore.linalg.arrays import BoolArray, IntArray
from regcore.reading.cells import match_cells, to_mask
from regcore.reading.grid import Grid

type NumericColumns = Sequence[NDArray[Any]]

_TOTAL_LABEL = r"(?i)\s*(?:(?:.* |sub-?)?total:?|total\b.*)\s*"
_LABEL_COLUMN_COUNT = 3
_SUM_TOLERANCE = 1e-4  # Relative, and loose enough for a total of rounded values.


def find_total_rows(grid: Grid, frame: pd.DataFrame) -> IntArray:
    """Return the indices of subtotals, and of a first or last row that sums the others. `frame` is `grid` with types."""
    columns = [column for _, column in frame.items()]
    numeric_columns = [column.to_numpy() for column in columns if column.dtype.kind in "if"]
    if not numeric_columns or len(frame) < 3:
        return np.array([], np.intp)
    is_labeled = _mark_labeled_rows(grid, columns)
    indices = np.flatnonzero(is_labeled)
    if len(indices) and not _is_subtotal_series(numeric_columns, indices):
        indices = indices[:0]
    last_index = len(grid) - 1
    is_last_marked = bool(is_labeled[last_index]) or not grid.get_row(last_index)[0]
    if _is_last_row_total(numeric_columns, is_marked=is_last_marked):
        indices = np.union1d(indices, [last_index])
    if is_labeled[0] and _is_last_row_total([values[::-1] for values in numeric_columns], is_marked=True):
        indices = np.union1d(indices, [0])
    return indices


def _mark_labeled_rows(grid: Grid, columns: Sequence[pd.Series]) -> BoolArray:
    is_labeled = np.zeros(len(grid), bool)
    for cells, column in zip(grid.columns[:_LABEL_COLUMN_COUNT], columns, strict=False):
        can_hold_label = column.dtype.kind == "O" or column.hasnans  # In a numeric column, a label was read as NaN.
        # The substring search is much faster than the regular expression.
        if can_hold_label and to_mask(pc.match_substring(pc.ascii_lower(cells), "total")).any():
            is_labeled |= match_cells(cells, _TOTAL_LABEL)
    return is_labeled


def _is_subtotal_series(numeric_columns: NumericColumns, indices: IntArray) -> bool:
    """Return whether at least half of the rows at `indices` sum the rows since the previous one, in some column.

    A real category named "total" does so only by chance.
    """
    starts = np.append(0, indices[:-1] + 1)
    bounds = np.column_stack([starts, indices]).ravel()
    is_subtotal = np.zeros(len(indices), bool)
    with np.errstate(all="ignore"):
        for values in numeric_columns:
            sums = np.add.reduceat(np.nan_to_num(values.astype(float)), bounds)[::2]
            is_subtotal |= _match_totals(sums, values[indices])
    return bool((is_subtotal & (indices > starts)).mean() >= 0.5)


def _is_last_row_total(numeric_columns: NumericColumns, *, is_marked: bool) -> bool:
    """Return whether the last row sums the others in every column where it has a value.

    Small counts add up by chance, so a row needs more evidence unless `is_marked` by a label or a blank first cell.
    """
    min_addend_count = 2 if is_marked else 4
    min_column_count = 1 if is_marked else 2
    column_count = 0
    for values in numeric_columns:
        if np.isnan(values[-1]):
            continue
        with np.errstate(all="ignore"):
            total = values[:-1].sum(dtype=float)
            if np.isnan(total):
                total = np.nansum(values[:-1])
        if not _match_totals(total, values[-1]):
            return False
        if np.count_nonzero(values[:-1]) >= min_addend_count:
            column_count += 1
    return column_count >= min_column_count


def _match_totals(computed: Any, stated: Any) -> Any:
    return np.isclose(computed, stated, rtol=_SUM_TOLERANCE, atol=0) & (stated != 0)
