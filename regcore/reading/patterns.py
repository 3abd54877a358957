"""The text formats of numbers, dates and missing values. The public patterns are valid in both `re` and Arrow."""

import re

_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!"),  # German Excel
)
# In a text column only these exact strings mean a missing value, because "None", "Na" and "-" can be categories.
TEXT_MISSING_MARKERS = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "?", ".", *_SPREADSHEET_ERRORS)
# In a column of numbers or dates these mean a missing value in any letter case.
VALUE_MISSING_MARKERS = sorted(
    {marker.lower() for marker in TEXT_MISSING_MARKERS}
    | {"", "n.a.", "n.a", "none", "nil", "nat", "-nan", "missing", "-", "--", "---", "–", "—", "..", "...", "…", ":"}
)

CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪₫₱฿¢]|USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|kr|zł|Kč)"
UNIT_SYMBOL = f"(?:{CURRENCY}|%)"
DASH = "[-−–—‒‐‑]"
# The marks of statistical offices for a provisional, estimated or revised value. Letters such as k, m and g are units.
_FLAG_LETTERS = "(?:[bcdefnprsuz]{1,3}|[EPR])"
STATUS_FLAG = rf"(?: {_FLAG_LETTERS}| ?[(\[]{_FLAG_LETTERS}[)\]]| ?[*†‡]{{1,3}}|[epr])"
EXPONENT = "(?:[eE][-+]?[0-9]+)?"


def _build_number_pattern(decimal_mark: str, thousands_separator: str) -> str:
    integer_formats = [
        "[0-9]+",
        f"[1-9][0-9]{{0,2}}(?:[{thousands_separator}][0-9]{{3}})+",
        "[1-9][0-9]{0,2}(?:[ '][0-9]{3})+",
    ]
    if thousands_separator == ",":
        integer_formats.append("[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")  # Indian grouping: 12,34,567
    integer = f"(?:{'|'.join(integer_formats)})"
    return f"[-+]?(?:{integer}(?:[{decimal_mark}][0-9]*)?|[{decimal_mark}][0-9]+){EXPONENT}"


DECIMAL_POINT_NUMBER = _build_number_pattern(".", ",")
DECIMAL_COMMA_NUMBER = _build_number_pattern(",", ".")
AMBIGUOUS_NUMBER = "[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"

# `calendar.month_name` depends on the locale.
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH = f"(?:{'|'.join([*MONTH_NAMES, 'sept', *(name[:3] for name in MONTH_NAMES)])})"
WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"

# Before its first digit, a number or date has no letters except those of a currency, month or weekday.
# Use it only with Arrow: `re` would backtrack exponentially.
VALUE_PREFIX = f"^(?:[^A-Za-z]|{CURRENCY}|(?i:{MONTH}|{WEEKDAY}))*[0-9０-９]|^Q[1-4][- /][12][0-9]{{3}}$"

_APPROXIMATE_NUMBER = (
    rf"(?:[+(<>≤≥]|{DASH})? ?(?:{UNIT_SYMBOL} ?)?{DASH}?[.,]?\d[\d.,'’\s]*{EXPONENT}(?:\s?{UNIT_SYMBOL})?[-)]?"
    rf"(?-i:{STATUS_FLAG})?|{CURRENCY} *{DASH}|{DASH} *{CURRENCY}|\d+(?::\d\d){{1,2}}(?:[.,]\d+)?"
)
_APPROXIMATE_DATE = (
    rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|(?:{WEEKDAY},? +)?(?:\d\d?[-. ]+)?{MONTH}[-., ]+\d[\d, ]*)"
    r"(?:[T ]\d\d?:[\d:.+\-apmz ]+)?|\d{4}[- ]?[mq]\d\d?|q[1-4][- /]\d{4}"
)
_APPROXIMATE_VALUE = re.compile(f"{_APPROXIMATE_NUMBER}|{_APPROXIMATE_DATE}", re.IGNORECASE)
_MAX_VALUE_LENGTH = 59  # Bounds the backtracking of `_APPROXIMATE_VALUE`.


def is_value(cell: str) -> bool:
    """Return whether `cell` resembles a number or a date. This approximate test is for layout detection only."""
    return len(cell) <= _MAX_VALUE_LENGTH and _APPROXIMATE_VALUE.fullmatch(cell) is not None


def is_missing_marker(cell: str) -> bool:
    """Return whether `cell` means a missing value in a column of numbers or dates."""
    return cell.lower() in VALUE_MISSING_MARKERS


def is_text(cell: str) -> bool:
    """Return whether `cell` is neither a missing-value marker nor a number or date."""
    return not is_missing_marker(cell) and not is_value(cell)
