"""Detecting the separator of delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from regcore.reading.aligned_text import find_first_data_line
from regcore.reading.options import ReadOptions
from regcore.reading.patterns import DECIMAL_COMMA_NUMBER, DECIMAL_POINT_NUMBER, UNIT_SYMBOL, is_value

_CANDIDATES = "\t;|, "  # The earliest wins a tie, because commas and spaces also occur inside values.
_SAMPLE_BYTES = 65_536
_SAMPLE_LINES = 60
_MAX_TITLE_LINES = 5
# Spaces occur in any prose, so as a separator they need stronger evidence.
_SPACE_PENALTY = 0.75
_MIN_SPACE_VALUE_FRACTION = 0.2

_DECLARATION = re.compile(rb'"?sep=([\t -!#-~])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_NUMBER = re.compile(f"{DECIMAL_COMMA_NUMBER}|{DECIMAL_POINT_NUMBER}")
_TRAILING_UNIT = re.compile(r"(?<=\d) [^\W\d]{1,8}$")


def resolve_separator(data: bytes, options: ReadOptions) -> tuple[str, bytes]:
    """Return the separator, and the UTF-8 text `data` without any `sep=` declaration.

    The separator is the one in `options`, otherwise the declared one, otherwise a detected one.
    """
    declaration = _DECLARATION.match(data)
    if declaration:
        return options.separator or declaration[1].decode(), data[declaration.end() :]
    return options.separator or _detect_separator(data[:_SAMPLE_BYTES].decode(errors="ignore"), options.quotes), data


def parse_lines(lines: Iterable[str], separator: str, *, quotes: bool, strict: bool = False) -> Iterator[list[str]]:
    """Split `lines` into rows at `separator`, where " " means any run of spaces and tabs.

    `quotes` enables quoting, and `strict` raises `csv.Error` for malformed quoting.
    """
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quotechar='"' if quotes else None, strict=strict
    )


def _detect_separator(sample: str, quotes: bool) -> str:
    """Return the separator that best gives rows of equal width, and cells that are numbers or dates."""
    lines = [line for line in re.split("[\r\n]+", sample, maxsplit=_SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    candidates = [separator for separator in _CANDIDATES if separator in sample]
    fallback = ","
    if "," in candidates and _has_commas_only_in_numbers(lines):
        candidates.remove(",")
        fallback = "\t"
    if " " in candidates and _is_single_value_column(lines):  # Its spaces are thousands separators, as in 1 234.
        candidates.remove(" ")
    scores = {separator: _score_separator(lines, separator, quotes) for separator in candidates}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else fallback


def _has_commas_only_in_numbers(lines: list[str]) -> bool:
    """Under a header with no comma, the commas in 1,5 and 1,234 belong to the numbers."""
    tokens = re.sub(UNIT_SYMBOL, " ", " ".join(lines[1:])).split()
    return bool(tokens) and "," not in lines[0] and all(map(_NUMBER.fullmatch, tokens))


def _is_single_value_column(lines: list[str]) -> bool:
    """Return whether `lines` are a one-word header, then one number or date each."""
    return len(lines) > 1 and all(map(is_value, lines[1:])) and not re.search(f"[{_CANDIDATES}]", lines[0].strip())


def _score_separator(lines: list[str], separator: str, quotes: bool) -> float:
    """Return how table-like `lines` are when split at `separator`, or 0 if they are not a table."""
    try:
        rows = list(parse_lines(lines, separator, quotes=quotes))
    except csv.Error:
        return 0
    # Splitting a title must not compensate for failing to split the header below it.
    leading_rows = rows[: min(_MAX_TITLE_LINES, len(rows) // 2)]
    start = max((index for index, row in enumerate(leading_rows) if len(row) < 2), default=0)
    rows = [row for row in rows[start:] if len(row) > 1]
    if len(rows) <= len(lines) / 4:
        return 0
    modal_width_count = Counter(map(len, rows)).most_common(1)[0][1]
    cells = [cell.strip() for row in rows[-20:] for cell in row[:8] if cell.strip()]
    value_fraction = sum(is_value(_TRAILING_UNIT.sub("", cell)) for cell in cells) / max(len(cells), 1)
    score = (modal_width_count + len(rows)) / len(lines) + value_fraction
    if separator != " ":
        return score
    header_index = max((find_first_data_line(rows) or 0) - 1, 0)
    splits_header = len(rows) == len(lines) or not any(map(is_value, rows[header_index]))
    return score - _SPACE_PENALTY if value_fraction > _MIN_SPACE_VALUE_FRACTION and splits_header else 0
