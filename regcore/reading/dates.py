"""Parsing dates and times in common formats, both day first and month first."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.reading.cells import Cells, cast_cells, match_cells, search_cells, to_mask, transform_masked
from regcore.reading.patterns import MONTH, MONTH_NAMES, WEEKDAY

type TimestampArray = NDArray[np.datetime64]

_DATE_TIME = (
    r"^(?P<first>[0-9]{1,4})(?P<separator>[-/.]) ?(?P<middle>[0-9]{1,2})[-/.] ?(?P<last>[0-9]{4}|[0-9]{1,2})"
    r"(?:(?:t|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?"
    r" ?(?P<meridiem>[ap]m)?"
    r" ?(?:z|utc|(?P<zone_sign>[-+])(?P<zone_hour>[01][0-9]):?(?P<zone_minute>[0-5][0-9])?)?)?$"
)
_PERIOD = f"[12][0-9]{{3}}[- ]?(?:m[0-9]{{1,2}}|q[1-4]|{MONTH})|q[1-4][- /][12][0-9]{{3}}|[01]?[0-9][-/][12][0-9]{{3}}"
_MONTH_AND_TWO_DIGITS = f"({MONTH})[-./ ']+([0-9]{{2}})"
_APPROXIMATE_DATE = f"(?i).*(?:[0-9][-/.] ?[0-9]+[-/.] ?[0-9]|{MONTH}.*[0-9]).*|[0-9]{{4}}[-/][0-9]{{2}}|{_PERIOD}"
_YEAR_MONTH = "[12][0-9]{3}[-/](?:0[1-9]|1[0-2])"
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = "([0-9]{4}|[0-9]{2})"
# Dates with a month name are rewritten as year-month-day. The prefix "y" marks that order, which a two-digit year hides.
_MONTH_NAME_REWRITES = frozendict(
    {
        rf"^{_DAY}[-./ ]+({MONTH})[-.,/ ]+{_YEAR}\b": r"y\3-\2-\1",
        rf"^({MONTH})[-./ ]+{_DAY}[-,/ ]+{_YEAR}\b": r"y\3-\1-\2",
        rf"^({MONTH})[-.,/ ]+([0-9]{{4}})$": r"y\2-\1-1",
        rf"^([0-9]{{4}})[-./ ]?({MONTH})$": r"y\1-\2-1",
    }
)
# A month or a quarter is read as its first day.
_PERIOD_REWRITES = frozendict(
    {
        "^([0-9]{4})[- ]?m([0-9]{1,2})$": r"\1-\2-1",
        "^([0-9]{1,2})[-/]([0-9]{4})$": r"\2-\1-1",
        "^q([1-4])[- /]([0-9]{4})$": r"\2q\1",
        **{f"^([0-9]{{4}})[- ]?q{quarter}$": rf"\1-{3 * quarter - 2}-1" for quarter in range(1, 5)},
    }
)
_COMPACT_DATE_REWRITES = frozendict(
    {
        "([12][0-9]{3})(0[1-9]|1[0-2])": r"\1-\2-01",
        "([0-9]{4})([0-9]{2})([0-9]{2})": r"\1-\2-\3",
        "([12][0-9]{3})": r"\1-01-01",
    }
)

_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")
SERIAL_DATE = r"[1-6][0-9]{4}(?:\.[0-9]+)?"  # A day count from 1927 to 2091.
_MAX_SERIAL_DATE = 1e6
_SERIAL_DATE_RANGES = ((20_000, 60_000), (19_540_000, 20_650_000))  # 1954 to 2064, as day counts and as 20240131.
# Two-digit years are read as 1936 to 2035. A constant, so that a file's result does not depend on today's date.
DEFAULT_LAST_YEAR = 2035
_SAMPLE_CELLS = 200
_MIN_DATE_LIKE_FRACTION = 0.3
_MIN_YEAR_MONTH_FRACTION = 0.9  # With fewer valid months, 2010-11 is a season like 2012-13.


@dataclass(frozen=True)
class ParsedDates:
    """Each cell parsed `day_first` and `month_first`, with NaT where invalid. They differ only if the year is last.

    `is_year_last` marks those cells, and `two_digit_years` are the distinct years that were written with two digits.
    """

    day_first: TimestampArray
    month_first: TimestampArray
    is_year_last: BoolArray
    uses_dots: bool = False
    two_digit_years: tuple[int, ...] = ()
    has_time_zones: bool = False

    @property
    def is_date(self) -> BoolArray:
        return ~(np.isnat(self.day_first) & np.isnat(self.month_first))


def parse_dates(cells: Cells, last_year: int = DEFAULT_LAST_YEAR) -> ParsedDates:
    """Parse the trimmed, unchunked `cells`, with two-digit years up to `last_year`. Times with a zone are converted to UTC."""
    iso_timestamps = cast_cells(cells, pa.timestamp("us"))
    if iso_timestamps is not None:
        return ParsedDates(iso_timestamps, iso_timestamps, np.zeros(len(cells), bool))

    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    text = _normalize_dates(encoded.dictionary)
    matches = pc.extract_regex(pc.utf8_ltrim(text, "y"), _DATE_TIME)
    groups = dict(zip(matches.type.names, matches.flatten(), strict=True))
    first, first_length = _parse_date_field(groups["first"])
    middle, middle_length = _parse_date_field(groups["middle"])
    last, last_length = _parse_date_field(groups["last"])
    uses_dots = to_mask(pc.equal(groups["separator"], "."))

    is_year_first = ((first_length == 4) | to_mask(pc.starts_with(text, "y"))) & (last_length <= 2)
    is_version_number = uses_dots & (first_length + middle_length != 4)  # 1.2.10 is a version; 01.02.10 is a date.
    is_year_last = (first_length <= 2) & ((last_length == 4) | ((last_length == 2) & ~is_version_number))
    time_of_day, is_valid_time = _parse_time_of_day(groups)
    is_valid = to_mask(matches.is_valid()) & (is_year_first | is_year_last) & is_valid_time

    year = np.where(is_year_first, first, last)
    has_two_digit_year = is_valid & (np.where(is_year_first, first_length, last_length) == 2)
    year = np.where(has_two_digit_year, last_year - (last_year - year) % 100, year)
    day_first = _build_dates(year, middle, np.where(is_year_first, last, first), is_valid)
    month_first = _build_dates(
        year, np.where(is_year_first, middle, first), np.where(is_year_first, last, middle), is_valid
    )
    indices = np.asarray(encoded.indices)
    return ParsedDates(
        day_first=(day_first + time_of_day)[indices],
        month_first=(month_first + time_of_day)[indices],
        uses_dots=bool(uses_dots[is_valid].all()),
        is_year_last=(is_year_last & is_valid)[indices],
        two_digit_years=tuple(np.unique(year[has_two_digit_year]).tolist()),
        has_time_zones=bool(match_cells(groups["zone_sign"], "[-+]").any()),
    )


def has_date_like_cells(cells: Cells) -> bool:
    """Return whether an evenly spaced sample of `cells` resembles dates. This is much cheaper than `parse_dates`."""
    non_null = cells.drop_null()
    sample = non_null.take(np.linspace(0, len(non_null) - 1, min(len(non_null), _SAMPLE_CELLS)).astype(np.int64))
    date_count = match_cells(sample, _APPROXIMATE_DATE).sum()
    return bool(
        date_count and date_count + match_cells(sample, SERIAL_DATE).sum() > _MIN_DATE_LIKE_FRACTION * len(sample)
    )


def is_in_serial_date_range(numbers: FloatArray) -> bool:
    """Return whether all `numbers` are plausible dates, as a spreadsheet's day counts or in the form 20240131."""
    present = numbers[~np.isnan(numbers)]
    return len(present) > 0 and any(low < present.min() and present.max() < high for low, high in _SERIAL_DATE_RANGES)


def convert_numbers_to_dates(cells: Cells, numbers: FloatArray) -> TimestampArray:
    """Convert `cells`, whose values are `numbers`: 20240131 and 2024 as written, others as a spreadsheet's day counts."""
    for pattern, replacement in _COMPACT_DATE_REWRITES.items():
        if (match_cells(cells, pattern) == ~np.isnan(numbers)).all():
            return parse_dates(pc.replace_substring_regex(cells, f"^{pattern}$", replacement)).day_first
    days = np.where((numbers > 0) & (numbers < _MAX_SERIAL_DATE), numbers, np.nan)
    return _SPREADSHEET_EPOCH + np.round(days * 86400).astype("timedelta64[s]")


def _normalize_dates(cells: Cells) -> Cells:
    """Return `cells` in lowercase, with month names as numbers and with day 1 appended to year-month values."""
    text = pc.utf8_lower(cells)
    is_month_and_two_digits = match_cells(text, _MONTH_AND_TWO_DIGITS)
    if _is_month_and_year(text.filter(is_month_and_two_digits)):
        text = pc.replace_substring_regex(text, f"^{_MONTH_AND_TWO_DIGITS}$", r"1 \1 \2")
    text = transform_masked(text, search_cells(text, MONTH), _replace_month_names)
    text = transform_masked(text, match_cells(text, _PERIOD), _replace_periods)
    is_year_month = match_cells(text, _YEAR_MONTH)
    if is_year_month.sum() > _MIN_YEAR_MONTH_FRACTION * (len(text) - text.null_count):
        text = transform_masked(text, is_year_month, lambda months: pc.binary_join_element_wise(months, "1", "-"))
    return text


def _is_month_and_year(labels: Cells) -> bool:
    """Return whether the distinct `labels`, such as "jan-21", are months of years and not days of months."""
    months = [label[:3] for label in labels.to_pylist()]
    numbers = [int(label[-2:]) for label in labels.to_pylist()]
    if not numbers or min(numbers) == 0 or max(numbers) > 31:
        return bool(numbers)
    # In a monthly series the month changes on most rows, and in a daily one the number does.
    month_changes, number_changes = (sum(a != b for a, b in pairwise(values)) for values in (months, numbers))
    return month_changes > number_changes


def _replace_periods(text: Cells) -> Cells:
    for pattern, replacement in _PERIOD_REWRITES.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _replace_month_names(text: Cells) -> Cells:
    text = pc.replace_substring_regex(text, f"^{WEEKDAY},? +", "")
    for pattern, replacement in _MONTH_NAME_REWRITES.items():
        text = pc.replace_substring_regex(text, pattern, replacement, max_replacements=1)
    for number, name in enumerate(MONTH_NAMES, 1):
        text = pc.replace_substring_regex(text, f"^(y[0-9]+)-{name[:3]}[a-z]*-", rf"\1-{number}-")
    return text


def _parse_digits(digits: Cells) -> FloatArray:
    """Return `digits` as numbers, with 0 for a null or empty cell."""
    return np.asarray(pc.cast(pc.utf8_lpad(digits.fill_null(""), 1, "0"), pa.float64()))


def _parse_date_field(digits: Cells) -> tuple[IntArray, IntArray]:
    """Return each cell's value and its number of digits."""
    return _parse_digits(digits).astype(np.int64), np.asarray(pc.utf8_length(digits).fill_null(0))


def _parse_time_of_day(groups: Mapping[str, Cells]) -> tuple[NDArray[np.timedelta64], BoolArray]:
    """Return the time since midnight in UTC, and a mask of the valid hours, from the `groups` of `_DATE_TIME`."""
    hour = _parse_digits(groups["hour"])
    has_meridiem = match_cells(groups["meridiem"], ".m")
    is_valid = hour <= np.where(has_meridiem, 12, 23)
    hour = np.where(has_meridiem, hour % 12 + np.where(match_cells(groups["meridiem"], "pm"), 12, 0), hour)
    zone_minutes = 60 * _parse_digits(groups["zone_hour"]) + _parse_digits(groups["zone_minute"])
    zone_minutes = np.where(match_cells(groups["zone_sign"], "-"), -zone_minutes, zone_minutes)
    minutes = 60 * hour + _parse_digits(groups["minute"]) - zone_minutes
    seconds = 60 * minutes + _parse_digits(groups["second"])
    return np.round(seconds * 1e6).astype("timedelta64[us]"), is_valid


def _build_dates(year: IntArray, month: IntArray, day: IntArray, is_valid: BoolArray) -> TimestampArray:
    """Return the dates, with NaT outside `is_valid` and for a day that the calendar does not have."""
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    exists = is_valid & (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(exists, days, np.datetime64("NaT", "D")).astype("datetime64[us]")
