"""The block of `#` comments at the top of a text file."""

import re

from regcore.reading.patterns import is_value

_COMMENT_BLOCK = re.compile(rb"\A(?:\s*+#[^\r\n]*+)+")
_FIRST_LINE = re.compile(rb"\s*([^\r\n]*)")
_ANY_SEPARATOR = re.compile(r"[,;|\t]")


def remove_leading_comments(data: bytes) -> tuple[bytes, int]:
    """Return the UTF-8 `data` with its leading comment lines blank, and the number of those lines.

    The last comment is kept if it is the header: it has as many cells as the next line, and that line holds data.
    """
    block = _COMMENT_BLOCK.match(data)
    if not block:
        return data, 0
    lines = block[0].splitlines()
    next_line = _FIRST_LINE.match(data, block.end())
    assert next_line, "the pattern matches any text"
    comment = lines[-1].decode().strip()
    cells = _split_cells(next_line[1].decode())
    if not cells or (any(map(is_value, _split_cells(lines[0].decode())[1:])) and _has_equal_widths(lines, len(cells))):
        return data, 0  # The lines are rows whose labels start with "#".
    header = b""
    comment_count = sum(bool(line.strip()) for line in lines)
    if any(map(is_value, cells)):
        # A single "#" line may name a column ("# of rooms", "#"). After other comments, it is only their marker.
        candidates = [comment, comment.lstrip("# ")] if comment_count == 1 else [comment.lstrip("# "), comment]
        header = next((line for line in candidates if len(_split_cells(line)) == len(cells)), "").encode()
    elif comment_count == 1 and _ANY_SEPARATOR.search(comment) and len(_split_cells(comment)) == len(cells):
        return data, 0  # Header detection decides between two lines of text.
    return b"\n" * (len(lines) - 1) + header + data[block.end() :], comment_count - bool(header)


def _split_cells(line: str) -> list[str]:
    return [cell.strip() for cell in _ANY_SEPARATOR.split(line)] if _ANY_SEPARATOR.search(line) else line.split()


def _has_equal_widths(lines: list[bytes], width: int) -> bool:
    return all(not line.lstrip(b"#")[:1].isspace() and len(_split_cells(line.decode())) == width for line in lines)
