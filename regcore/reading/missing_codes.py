"""Numbers such as −999 that stand for a missing value."""

import re

import numpy as np
import pandas as pd

from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.reading.choices import Alternative, build_choice_error
from regcore.reading.column_context import ColumnContext

# Runs of nines, their neighbors in survey codebooks, and the fill values of 16-bit integers and of NetCDF.
_CODE = re.compile(r"-?(?:9+(?:\.9+)?|9+[78]|8{2,}|7{2,})|-3276[78]|-?1e\+[23]\d|-?9\.9+\d*e\+[23]\d")
_MIN_OTHER_VALUES = 5
_MAX_CODE_FRACTION = 0.9
_MIN_CODE_RATIO = 1.1
# Distances from the other values, in units of their range.
_SUSPICIOUS_GAP = 0.5
_CERTAIN_REPEATED_GAP = 3
_CERTAIN_GAP = 10


def mask_missing_codes(series: pd.Series, column: ColumnContext) -> pd.Series:
    """Return the numeric `series` of `column` with NaN for its missing-value codes.

    These are the override's, or else conventional codes far outside the other values. Raises `ChoiceError` for a
    repeated code that is not far enough to be certain.
    """
    values = series.to_numpy()
    if column.name in column.options.missing:
        codes = pd.to_numeric(pd.Series(column.options.missing[column.name], dtype=object), errors="coerce").to_numpy()
        is_code = np.isin(values, codes)
        return series.mask(is_code) if is_code.any() else series
    if not len(values) or not any(_CODE.fullmatch(f"{limit.reduce(values):.10g}") for limit in (np.fmin, np.fmax)):
        return series
    certain_codes, suspected_codes = _classify_codes(values[~np.isnan(values)].astype(float))
    codes = [*certain_codes, *suspected_codes]
    if not codes:
        return series
    is_code = np.isin(values, codes)
    markers = [f"{code:.10g}" for code in codes]
    reason = f"{column.name} is {format_list(markers)} on {column.format_location(is_code)}, far from its other values."
    keep_values = Alternative("Keep as measurements", {"missing": {column.name: []}})
    if suspected_codes:
        read_as_missing = Alternative("Read as missing", {"missing": {column.name: markers}})
        reason += " That may be a code for a missing value."
        raise build_choice_error(column.options, "missing_code", reason, read_as_missing, keep_values)
    column.add_choice_note("missing_code", f"{reason} That is read as a code for a missing value.", keep_values)
    return series.mask(is_code)


def _classify_codes(values: FloatArray) -> tuple[list[float], list[float]]:
    """Return the conventional codes beyond the range of the other `values`: the certain ones, and the suspected."""
    levels, counts = np.unique(values, return_counts=True)
    start = 0
    stop = len(levels)
    while start < stop and levels[start] < 0 and _CODE.fullmatch(f"{levels[start]:.10g}"):
        start += 1
    while start < stop and _CODE.fullmatch(f"{levels[stop - 1]:.10g}"):
        stop -= 1
    if start < stop < len(levels) and 0 < levels[stop] < _MIN_CODE_RATIO * levels[stop - 1]:
        stop = len(levels)  # The values run up to it, as the years 95, 96 and 97 do.
    other_count = counts[start:stop].sum()
    if stop - start < 2 or other_count < max(_MIN_OTHER_VALUES, (1 - _MAX_CODE_FRACTION) * len(values)):
        return [], []
    low = levels[start]
    high = levels[stop - 1]
    is_rating_scale = low == 1 and stop - start >= 4 and (np.diff(levels[start:stop]) == 1).all()
    certain_codes = []
    suspected_codes = []
    for index in [*range(start), *range(stop, len(levels))]:
        code = float(levels[index])
        gap = max(low - code, code - high) / (high - low)
        is_repeated = counts[index] > 1
        if abs(code) < 10:  # One digit is a code only beside a short scale, or below values that are never negative.
            if is_repeated and ((is_rating_scale and gap >= _SUSPICIOUS_GAP) or code == -9 < 0 <= low):
                suspected_codes.append(code)
        elif _is_certain_code(code, gap, low, is_repeated=is_repeated):
            certain_codes.append(code)
        elif gap > (_SUSPICIOUS_GAP if is_repeated else _CERTAIN_REPEATED_GAP) and "9" in f"{code:g}":
            suspected_codes.append(code)
    # A codebook's codes are neighbors, such as -97, -98 and -99.
    outer_levels = [*levels[:start].tolist(), *levels[stop:].tolist()]
    certain_codes = [code for code in outer_levels if any(abs(code - certain) <= 2 for certain in certain_codes)]
    return certain_codes, [code for code in suspected_codes if code not in certain_codes]


def _is_certain_code(code: float, gap: float, low: float, *, is_repeated: bool) -> bool:
    if code <= -99 and (low >= 0 or gap > _SUSPICIOUS_GAP) and (is_repeated or "99" in f"{code:g}"):
        return True
    # A single 88 or 97 is an ordinary outlier.
    return gap > _CERTAIN_REPEATED_GAP if is_repeated else gap > _CERTAIN_GAP and "99" in f"{code:g}"
