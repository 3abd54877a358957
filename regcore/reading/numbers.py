"""Parsing numbers with either decimal mark, thousands separators, currency symbols, percent signs and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.reading.cells import (
    Cells,
    cast_cells,
    mark_non_ascii,
    match_cells,
    normalize_unicode,
    search_cells,
    to_mask,
    transform_masked,
)
from regcore.reading.patterns import (
    AMBIGUOUS_NUMBER,
    CURRENCY,
    DASH,
    DECIMAL_COMMA_NUMBER,
    DECIMAL_POINT_NUMBER,
    EXPONENT,
    UNIT_SYMBOL,
)

_NUMBER_WITH_SUFFIX = re.compile(r"[-+]?[0-9][0-9.,]*( (?:[^\W\d]|[°/]){1,8}|°[CF]?|[kmc]?m|[km]?g|m[lsL]|lbs?)")
_NUMBER_WITH_AFFIXES = rf"(?:[-+(]|{UNIT_SYMBOL}| )*[0-9.,][0-9.,' ]*{EXPONENT}(?:[-)]|{UNIT_SYMBOL}| )*"
_FULL_WIDTH_NUMBER = "[！-～]+|[-0-9.,０-９]*[０-９][-0-9.,０-９]*"
_MIN_SUFFIX_FRACTION = 0.9
_SAMPLE_CELLS = 2000
_MIN_SAMPLE_ROWS = 5


@dataclass(frozen=True)
class ScannedNumbers:
    """A column's cells, `stripped` of units. `units` has a mask of the numbers that had each unit.

    `allows_point` and `allows_comma` mark the cells that are valid numbers with that decimal mark.
    """

    stripped: Cells
    allows_point: BoolArray
    allows_comma: BoolArray
    units: dict[str, BoolArray]

    @property
    def is_number(self) -> BoolArray:
        return self.allows_point | self.allows_comma

    def mark_ambiguous_cells(self) -> BoolArray:
        """Return a mask of the cells such as 1,234, whose value depends on the decimal mark."""
        return match_cells(self.stripped, AMBIGUOUS_NUMBER)

    def find_decimal_marks(self) -> frozenset[str]:
        """Return the decimal marks of the cells that are valid with only one of them."""
        masks = {".": self.allows_point & ~self.allows_comma, ",": self.allows_comma & ~self.allows_point}
        return frozenset(mark for mark, mask in masks.items() if mask.any())

    def to_floats(self, decimal_mark: str) -> FloatArray:
        """Return the values, with NaN for invalid cells. `decimal_mark` applies only to cells that allow both marks."""
        uses_comma = self.allows_comma if decimal_mark == "," else self.allows_comma & ~self.allows_point
        text = transform_masked(self.stripped, uses_comma, _convert_to_decimal_point)
        for thousands_separator in ", '":
            text = _remove_substring(text, thousands_separator)
        return np.asarray(pc.cast(pc.if_else(self.is_number, text, None), pa.float64()))


def parse_plain_numbers(cells: Cells) -> FloatArray | None:
    """Return `cells` correctly rounded if each is blank or a finite float literal. Otherwise return None."""
    if pc.min(pc.binary_length(cells)).as_py() == 0:
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    values = cast_cells(cells, pa.float64())
    if values is None or np.count_nonzero(np.isfinite(values)) != len(values) - cells.null_count:
        return None
    return values


def parse_decimal_comma_numbers(cells: Cells) -> FloatArray | None:
    """Apply `parse_plain_numbers` to `cells` that have a decimal comma in place of the point."""
    if pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    return parse_plain_numbers(pc.replace_substring(cells, ",", "."))


def scan_numbers(cells: Cells) -> ScannedNumbers:
    """Strip the units from the trimmed, unchunked `cells`, and test them against both number formats."""
    cells = transform_masked(cells, mark_non_ascii(cells), _convert_to_ascii)
    units: dict[str, BoolArray] = {}
    suffix = _find_common_suffix(cells)
    if suffix:
        units[suffix.strip()] = to_mask(pc.ends_with(cells, suffix))
        cells = _remove_substring(cells, suffix)
    has_affixes = ~match_cells(cells, "[-+]?[0-9.,]*")
    if has_affixes.any():
        has_affixes &= match_cells(cells, _NUMBER_WITH_AFFIXES)
        units |= _find_unit_symbols(cells, has_affixes)
        for unit in sorted(units, key=len, reverse=True):  # "US$" must be removed before "$".
            cells = transform_masked(cells, has_affixes, partial(_remove_substring, substring=unit))
        cells = transform_masked(cells, has_affixes, partial(pc.utf8_trim, characters=" "))
        is_accounting_negative = has_affixes & match_cells(cells, r"\(.*\)|.*-|- .*")
        cells = transform_masked(cells, is_accounting_negative, _normalize_negative_sign)
    allows_point = match_cells(cells, DECIMAL_POINT_NUMBER)
    allows_comma = match_cells(cells, DECIMAL_COMMA_NUMBER)
    units = {unit: mask & (allows_point | allows_comma) for unit, mask in units.items()}
    return ScannedNumbers(cells, allows_point, allows_comma, {unit: mask for unit, mask in units.items() if mask.any()})


def detect_decimal_marks(columns: Sequence[Cells]) -> frozenset[str]:
    """Return the decimal marks of the unambiguous numbers in the first rows of the chunked `columns`."""
    row_count = max(_SAMPLE_CELLS // len(columns), _MIN_SAMPLE_ROWS)
    chunks = [chunk for column in columns for chunk in column.slice(0, row_count).chunks]
    sample = pa.chunked_array(chunks, pa.string()).combine_chunks()
    return scan_numbers(pc.utf8_trim_whitespace(sample)).find_decimal_marks()


def _remove_substring(cells: Cells, substring: str) -> Cells:
    return pc.replace_substring(cells, substring, "")


def _convert_to_decimal_point(cells: Cells) -> Cells:
    return pc.replace_substring(_remove_substring(cells, "."), ",", ".")


def _convert_to_ascii(cells: Cells) -> Cells:
    """Replace typographic spaces, minus signs and apostrophes, and full-width digits."""
    cells = pc.replace_substring_regex(cells, "[\u00a0\u2009\u202f]", " ")
    cells = pc.replace_substring_regex(cells, DASH, "-")
    cells = pc.replace_substring(cells, "’", "'")
    return transform_masked(cells, match_cells(cells, _FULL_WIDTH_NUMBER), partial(normalize_unicode, form="NFKC"))


def _normalize_negative_sign(cells: Cells) -> Cells:
    """Rewrite "(12)", "12-" and "- 12" as "-12"."""
    return pc.replace_substring_regex(cells, r"^(?:\( *(.*?) *\)|(.*?) *-|- +(.*))$", r"-\1\2\3")


def _find_common_suffix(cells: Cells) -> str:
    """Return the unit, such as " kg", that follows the number in nearly all `cells`, or "" if there is none."""
    non_null = cells.drop_null()
    match = _NUMBER_WITH_SUFFIX.fullmatch(non_null[0].as_py()) if len(non_null) else None
    if not match or re.fullmatch(CURRENCY, match[1].strip()):
        return ""
    suffix = match[1]
    return suffix if to_mask(pc.ends_with(non_null, suffix)).mean() > _MIN_SUFFIX_FRACTION else ""


def _find_unit_symbols(cells: Cells, has_affixes: BoolArray) -> dict[str, BoolArray]:
    """Return each currency symbol or percent sign in use, with a mask of the cells that have it."""
    masks = {}
    is_pending = has_affixes & search_cells(cells, UNIT_SYMBOL)
    while is_pending.any():
        first_index = int(is_pending.argmax())
        symbol = re.findall(UNIT_SYMBOL, cells[first_index].as_py())[0]
        mask = is_pending & match_cells(cells, f"(?:[^A-Z]*){re.escape(symbol)}.*")
        mask[first_index] = True  # Guarantees progress if the pattern misses this cell, as in 1E5%.
        masks[symbol] = mask
        is_pending &= ~mask
    return masks
