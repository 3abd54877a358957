"""Text whose columns are separated by spaces: fixed-width fields, and prose above the table."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from regcore.reading.patterns import is_value

_SAMPLE_LINES = 200  # From each end of the file.
_MAX_LINE_LENGTH = 10_000
_MAX_HEADER_LINES = 3  # Names, units and a horizontal rule.
_MIN_VALUE_FRACTION = 0.3
_WIDE_GAP = re.compile(r" {2,}")

type Field = tuple[int, int]  # The first character position, and the position after the last.


def find_first_data_line(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the index of the first of three consecutive `rows` of tokens that are largely numbers or dates."""
    is_data = [bool(row) and sum(map(is_value, row)) >= _MIN_VALUE_FRACTION * len(row) for row in rows]
    return next((index for index in range(len(rows)) if all(is_data[index : index + 3])), None)


def convert_aligned_text(data: bytes) -> bytes | None:
    """Return the space-separated UTF-8 `data` as tab-separated text with the same line numbers.

    Each title line becomes one cell. Returns None if splitting at every run of spaces is sufficient, or if the
    lines have no common column boundaries.
    """
    lines = [line.decode().expandtabs().rstrip() for line in data.splitlines()]
    filled_indices = [index for index, line in enumerate(lines) if line]
    token_counts = np.array([len(lines[index].split()) for index in filled_indices])
    start = find_first_data_line([lines[index].split() for index in filled_indices[:_SAMPLE_LINES]])
    if start is None or np.ptp(token_counts) == 0:
        return None
    modal_count = np.bincount(token_counts[start:]).argmax()
    body_indices = [index for index in filled_indices[start:] if any(map(is_value, lines[index].split()))]
    header_lines = [lines[index] for index in filled_indices[max(start - _MAX_HEADER_LINES, 0) : start]]
    # Lines of another length, such as "New Harbor 70" beside "Alder 77", are in the sample wherever they occur.
    irregular_indices = [index for index in body_indices if len(lines[index].split()) != modal_count]
    sample_indices = {*body_indices[:_SAMPLE_LINES], *body_indices[-_SAMPLE_LINES:], *irregular_indices[:_SAMPLE_LINES]}

    fields = None
    if irregular_indices or (start and token_counts[start - 1] != modal_count):
        fields = _find_fields([lines[index] for index in sample_indices], header_lines)
    if fields is None and not start:
        return None
    body_start = filled_indices[start]
    header_start = start
    while start - header_start < len(header_lines):
        line = lines[filled_indices[header_start - 1]]
        is_header = _is_aligned_with_fields(line, fields) if fields else len(line.split()) == modal_count
        if not is_header and header_start < start:
            break
        header_start -= 1
    first_index = filled_indices[header_start]
    rows = (
        [line] if index < first_index else _split_line(line, fields, is_header=index < body_start)
        for index, line in enumerate(lines)
    )
    return "\n".join(map("\t".join, rows)).encode()


def _find_fields(body_lines: Sequence[str], header_lines: Sequence[str]) -> list[Field] | None:
    """Return the character ranges between the positions that are blank in every line, one range for each column."""
    width = max(map(len, [*body_lines, *header_lines]))
    if width > _MAX_LINE_LENGTH:
        return None
    has_data = np.logical_or.reduce([_mark_characters(line, width) for line in body_lines])
    data_fields = _find_runs(has_data)
    if not header_lines:
        return data_fields if len(data_fields) > 1 else None
    has_name = _mark_characters(header_lines[-1], width)
    fields = _find_runs(has_data | has_name)
    # A range without a name is part of a label ("Site A"), and one without data is part of a name ("mean temp").
    while len(fields) > 1:
        is_partial = [not (has_name[start:stop].any() and has_data[start:stop].any()) for start, stop in fields]
        joinable = [
            index
            for index, (left, right) in enumerate(pairwise(fields))
            if right[0] - left[1] == 1 and (is_partial[index] or is_partial[index + 1])
        ]
        if not joinable:
            break
        index = joinable[0]
        fields[index : index + 2] = [(fields[index][0], fields[index + 1][1])]
    # Unaligned lines overlap, so that one range holds several numbers.
    has_joined_numbers = any(
        len(tokens := line[start:stop].split()) > 1 and all(map(is_value, tokens)) and not is_value(" ".join(tokens))
        for line in body_lines
        for start, stop in fields
    )
    value_counts = [sum(is_value(line[start:stop].strip()) for line in body_lines) for start, stop in fields]
    return fields if len(fields) > 1 and max(value_counts) > len(body_lines) / 2 and not has_joined_numbers else None


def _mark_characters(line: str, width: int) -> np.ndarray:
    return np.frombuffer(line.ljust(width).encode("utf-32-le"), "<u4") != ord(" ")


def _find_runs(mask: np.ndarray) -> list[Field]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _find_cuts(line: str, fields: Sequence[Field]) -> list[int] | None:
    """Return a blank position of `line` in each gap between `fields`, or None if a word spans a gap."""
    padded_line = line.ljust(fields[-1][1])
    cuts = [padded_line.find(" ", left[1], right[0]) for left, right in pairwise(fields)]
    return None if -1 in cuts else cuts


def _is_aligned_with_fields(line: str, fields: Sequence[Field]) -> bool:
    """Return whether `line` has text in at least half of `fields`, and only spaces between them."""
    gaps = "".join(line[left[1] : right[0]] for left, right in pairwise(fields))
    filled_count = sum(bool(line[start:stop].strip()) for start, stop in fields)
    return not gaps.strip(" -=") and filled_count >= max(len(fields) / 2, 2)


def _split_line(line: str, fields: Sequence[Field] | None, *, is_header: bool) -> list[str]:
    if not fields or not line:
        return line.split()
    cuts = _find_cuts(line, fields)
    if cuts is None:  # A footnote, or a horizontal rule.
        return line.split() if is_header else _WIDE_GAP.split(line.strip())
    return [line[start:stop].strip() for start, stop in pairwise([0, *cuts, len(line) + cuts[-1]])]
