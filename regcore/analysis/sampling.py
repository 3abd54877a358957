"""Downsampling of a large table for plotting, preserving its density and its outliers."""

import itertools
from collections.abc import Sequence

import numpy as np

from regcore.linalg.arrays import FloatArray, IntArray

MAX_PLOTTED_ROWS = 1000

_MAX_ISOLATED_FRACTION = 0.02  # Of the sample. More would be visible as a ring around the random rows.
_TAIL_SIZE = 3
_BIN_COUNT = 32
_MIN_ISOLATION = 2  # In bins. A row in a bin next to a sampled one is not an outlier.


def rows_to_plot(columns: Sequence[FloatArray], max_rows: int = MAX_PLOTTED_ROWS, seed: int = 0) -> IntArray:
    """Return at most `max_rows` sorted positions: a uniform sample drawn with `seed`, and the outliers that it misses.

    Those are the three at each end of each of `columns`, and the few rows that lie farthest from the sample in a plot
    of two consecutive columns. `columns` should hold the plotted variables and any measure of influence.
    """
    row_count = len(columns[0])
    if row_count <= max_rows:
        return np.arange(row_count)
    sample = np.random.default_rng(seed).choice(row_count, max_rows, replace=False)
    finite_columns = [np.where(np.isfinite(column), column, np.nan) for column in columns if np.isfinite(column).any()]
    tail_size = min(_TAIL_SIZE, row_count - 1)
    tails = [np.argpartition(sign * column, tail_size)[:tail_size] for column in finite_columns for sign in (1, -1)]
    bins = [_assign_bins(column) for column in finite_columns]
    isolation = np.zeros(row_count)
    for x_bins, y_bins in itertools.pairwise(bins * 2 if len(bins) == 1 else bins):
        np.maximum(isolation, _measure_isolation(x_bins, y_bins, sample), out=isolation)
    candidates = np.flatnonzero(isolation)
    isolated = candidates[np.argsort(-isolation[candidates], kind="stable")[: int(_MAX_ISOLATED_FRACTION * max_rows)]]
    by_priority = dict.fromkeys([*map(int, itertools.chain(*tails)), *isolated.tolist(), *sample.tolist()])
    return np.sort(np.array(list(by_priority)[:max_rows], np.intp))


def _assign_bins(values: FloatArray) -> IntArray:
    """Return the equal-width bin of each of `values`. A missing value is in bin `_BIN_COUNT`."""
    halves = values / 2  # Their range cannot overflow.
    low = np.nanmin(halves)
    scaled = (halves - low) / (np.nanmax(halves) - low or 1) * _BIN_COUNT
    return np.nan_to_num(np.minimum(scaled, _BIN_COUNT - 1), nan=_BIN_COUNT).astype(np.intp)


def _measure_isolation(x_bins: IntArray, y_bins: IntArray, sample: IntArray) -> FloatArray:
    """Return each row's distance in bins from the nearest row of `sample`, or 0 if it is near or has a missing value."""
    side = _BIN_COUNT + 1
    cells = x_bins * side + y_bins
    cell_x, cell_y = np.divmod(np.arange(side**2), side)
    is_visible = (cell_x < _BIN_COUNT) & (cell_y < _BIN_COUNT)
    sampled = np.unique(cells[sample])
    sampled = sampled[is_visible[sampled]]
    distances = np.hypot(cell_x[:, None] - cell_x[sampled], cell_y[:, None] - cell_y[sampled]).min(axis=1, initial=side)
    isolation = np.where(is_visible & (distances >= _MIN_ISOLATION), distances, 0.0)[cells]
    # The k-th row of a cell counts 1/k, so that one cluster of outliers cannot displace all others.
    rows = np.flatnonzero(isolation)
    rows = rows[np.argsort(cells[rows], kind="stable")]
    isolation[rows] /= 1 + np.arange(len(rows)) - np.searchsorted(cells[rows], cells[rows])
    return isolation
