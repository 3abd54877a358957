"""Numbers to ordered intervals, closed on the right."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray

MAX_BIN_COUNT = 200
_RANGE_MARGIN = 0.001  # As in R's cut(), equal-width bins extend past the extremes by this fraction of the range.


def compute_breaks(x: FloatArray, breaks: Sequence[object], *, has_equal_counts: bool = False) -> list[float]:
    """Return the boundaries of the bins of `x`. `breaks` has the boundaries, or only the number of bins.

    A number of bins divides the range equally or, if `has_equal_counts`, the rows.
    """
    numbers = [value for value in breaks if isinstance(value, float)]
    if not numbers or len(numbers) < len(breaks) or len(numbers) > MAX_BIN_COUNT + 1:
        raise DataError(f"Give a number of bins, or boundaries such as c(0, 18, 65, Inf), up to {MAX_BIN_COUNT} bins.")
    if len(numbers) > 1:
        if len(set(numbers)) < len(numbers):
            raise DataError("A boundary of the bins is repeated. List each one once.")
        return sorted(numbers)
    if numbers[0] not in range(2, MAX_BIN_COUNT + 1):
        raise DataError(f"The number of bins is {numbers[0]:g}. Use a whole number from 2 to {MAX_BIN_COUNT}.")
    observed = x[np.isfinite(x)]
    if not len(observed) or observed.min() == observed.max():
        raise DataError("Bins need at least two different values. Choose another column.")
    boundary_count = int(numbers[0]) + 1
    if has_equal_counts:
        boundaries = np.quantile(observed, np.linspace(0, 1, boundary_count))
    else:
        boundaries = np.linspace(observed.min(), observed.max(), boundary_count)
        boundaries[[0, -1]] += np.array([-1, 1]) * _RANGE_MARGIN * np.ptp(observed)
    return [float(boundary) for boundary in np.unique(boundaries)]


def assign_bins(x: FloatArray, breaks: Sequence[object], *, has_equal_counts: bool = False) -> pd.Series:
    """Return the bin of each of `x`, missing outside them. `breaks` and `has_equal_counts` are as in `compute_breaks`."""
    boundaries = compute_breaks(x, breaks, has_equal_counts=has_equal_counts)
    codes = np.searchsorted(boundaries[1:], x)
    codes[~((boundaries[0] <= x) & (x <= boundaries[-1]))] = -1
    labels = [f"({low},{high}]" for low, high in pairwise(_format_boundaries(boundaries))]
    labels[0] = labels[0].replace("(", "[")
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(labels), ordered=True))


def _format_boundaries(boundaries: Sequence[float]) -> list[str]:
    """Return `boundaries` with enough significant digits, at least 6, to tell them apart."""
    candidates = (
        [f"{boundary:.{digits}g}".replace("inf", "Inf") for boundary in boundaries] for digits in range(6, 18)
    )
    return next(labels for labels in candidates if len(set(labels)) == len(labels))
