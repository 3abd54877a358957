"""Summary rows at the end of a table, recognized by their values whatever their labels."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from regcore.linalg.arrays import FloatArray, IntArray
from regcore.reading.grid import Grid
from regcore.reading.patterns import is_text

_MAX_SUMMARY_ROWS = 12
_MIN_DATA_ROWS = 3
_CONTEXT_ROWS = 20
# The largest probability that an observation matches a statistic by chance, for a label unlike and like the others.
_MAX_CHANCE_WITH_DISTINCT_LABEL = 0.05
_MAX_CHANCE = 1e-4
_MAX_CHANCE_IN_BLOCK = 1e-3  # For a row above a recognized summary.
_DECIMALS = re.compile(r"[.,](\d+)\D*$")


def find_summary_rows(grid: Grid, frame: pd.DataFrame, *, precedes_summary: bool) -> IntArray:
    """Return the indices of the last rows of `grid` that are statistics of the rows above. `frame` has their values.

    The block must contain a mean, sum or measure of spread, unless it `precedes_summary` rows that were recognized
    by label: a minimum or a median alone could be an observation.
    """
    column_indices = [index for index, dtype in enumerate(frame.dtypes) if dtype.kind in "if"]
    tail_start = max(len(grid) - _MAX_SUMMARY_ROWS - _CONTEXT_ROWS, 0)
    tail = grid.get_rows(tail_start, len(grid))
    label_index = next((index for index, cell in enumerate(tail[-1]) if is_text(cell)), None)
    if label_index is None or not column_indices:
        return np.array([], np.intp)
    columns = {index: frame.iloc[:, index].to_numpy(float) for index in column_indices if index != label_index}
    labels = [row[label_index] for row in tail]

    for start in range(max(len(grid) - _MAX_SUMMARY_ROWS, _MIN_DATA_ROWS), len(grid)):
        block_labels = labels[start - tail_start :]
        if not all(is_text(label) and labels.count(label) == 1 for label in block_labels):
            continue
        is_distinct = _is_distinct_label(block_labels[0], labels[: start - tail_start]) or grid.is_after_blank_line(
            start
        )
        max_chance = _MAX_CHANCE_WITH_DISTINCT_LABEL if is_distinct else _MAX_CHANCE
        matcher = _StatisticMatcher(columns, start)
        chances = [matcher.compute_chance(index, tail[index - tail_start]) for index in range(start, len(grid))]
        if min(chances) > max_chance and not precedes_summary:
            continue
        # One more observation hardly changes a statistic, so the first row needs evidence of its own.
        first_chance = matcher.compute_chance(start, tail[start - tail_start], with_order_statistics=True)
        if first_chance <= (_MAX_CHANCE_WITH_DISTINCT_LABEL if is_distinct else _MAX_CHANCE_IN_BLOCK):
            return np.arange(start, len(grid))
    return np.array([], np.intp)


def _is_distinct_label(label: str, labels_above: Sequence[str]) -> bool:
    """Return whether `labels_above` are all repeated or blank, or all contain a digit while `label` does not."""
    has_digit = [bool(re.search(r"\d", text)) for text in [label, *labels_above]]
    return len(set(labels_above)) <= len(labels_above) / 2 or (all(has_digit[1:]) and not has_digit[0])


class _StatisticMatcher:
    """Compares a row with statistics of the first `row_count` values of `columns`, which are keyed by column index."""

    def __init__(self, columns: dict[int, FloatArray], row_count: int) -> None:
        self._columns = columns
        self._row_count = row_count
        self._moments: dict[int, tuple[FloatArray, float]] = {}

    def compute_chance(self, row_index: int, row: Sequence[str], *, with_order_statistics: bool = False) -> float:
        """Return the probability that an observation would match one statistic in every column as `row` does, or 1."""
        chance = 1.0
        is_match = np.ones(1, bool)
        for index, value, tolerance in self._iter_values(row_index, row):
            statistics, sd = self._get_moments(index)
            if with_order_statistics:
                quantiles = np.nanquantile(self._columns[index][: self._row_count], [0, 0.25, 0.5, 0.75, 1])
                statistics = np.concatenate([statistics, quantiles, [quantiles[-1] - quantiles[0]]])
            is_match = is_match & (np.abs(statistics - value) <= tolerance)
            if not is_match.any():
                return 1.0
            # The normal density at the value, with a floor for the heavier tails of real data.
            z = (value - statistics[0]) / sd if sd else 0.0
            density = max(0.4 * np.exp(-(min(abs(z), 10) ** 2) / 2), 0.02)
            chance *= min(1.0, 2 * tolerance / sd * density) if sd else 1.0
        return chance

    def _iter_values(self, row_index: int, row: Sequence[str]) -> Iterator[tuple[int, float, float]]:
        for index, values in self._columns.items():
            if np.isfinite(values[row_index]) and np.isfinite(self._get_moments(index)[1]):
                decimals = _DECIMALS.search(row[index])
                half_unit = 0.5 * 10.0 ** -len(decimals[1] if decimals else "")
                yield index, values[row_index], 1.001 * half_unit + 1e-9 * abs(values[row_index])

    def _get_moments(self, index: int) -> tuple[FloatArray, float]:
        """Return the mean, sum, count and measures of spread of the column `index`, and its standard deviation."""
        if index not in self._moments:
            values = self._columns[index][: self._row_count]
            values = values[~np.isnan(values)]
            with np.errstate(all="ignore"):
                n = np.float64(len(values))
                mean = values.sum() / n
                sd = values.std(ddof=1) if n >= _MIN_DATA_ROWS else np.nan
                spreads = [sd, sd * np.sqrt(1 - 1 / n), sd / np.sqrt(n), sd**2, sd / mean, 100 * sd / mean]
                self._moments[index] = np.array([mean, mean * n, n, *spreads]), float(sd)
        return self._moments[index]
