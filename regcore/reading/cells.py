"""Vectorized operations on a column of text cells."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from regcore.linalg.arrays import BoolArray

type Cells = Any  # An Arrow array of strings, chunked or not.

PADDING_CHARACTERS = " \t\r\n\0\x1a\u00a0\u2009\u200b\u202f\u3000\ufeff"

_MAX_QUOTED_LENGTH = 40


def trim_cells(cells: Cells) -> Cells:
    """Return `cells` without leading and trailing padding."""
    return pc.utf8_trim(cells, PADDING_CHARACTERS)


def clean_cells(cells: Cells, missing_markers: Sequence[str] = ()) -> Cells:
    """Return `cells` trimmed and unchunked, with null for blanks and for `missing_markers`."""
    cells = trim_cells(cells)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    is_missing = pc.is_in(cells, pa.array(["", *missing_markers])) if missing_markers else pc.equal(cells, "")
    return pc.if_else(is_missing, None, cells) if pc.any(is_missing).as_py() else cells


def to_mask(flags: Any) -> BoolArray:
    """Convert the Arrow boolean array `flags` to NumPy, with False for null."""
    return np.asarray(pc.fill_null(flags, False) if flags.null_count else flags, dtype=bool)


def match_cells(cells: Cells, pattern: str) -> BoolArray:
    """Return a mask of the `cells` that match the regular expression `pattern` in full."""
    return search_cells(cells, f"^(?:{pattern})$")


def search_cells(cells: Cells, pattern: str) -> BoolArray:
    """Return a mask of the `cells` that contain a match of the regular expression `pattern`."""
    return to_mask(pc.match_substring_regex(cells, pattern))


def mark_non_ascii(cells: Cells) -> BoolArray:
    """Return a mask of the `cells` that contain a non-ASCII character."""
    return to_mask(pc.invert(pc.string_is_ascii(cells)))


def transform_masked(cells: Cells, mask: BoolArray, transform: Callable[[Cells], Cells]) -> Cells:
    """Apply `transform` only to the `cells` in `mask`, so that rare formats cost little."""
    if not mask.any():
        return cells
    return pc.replace_with_mask(cells, pa.array(mask), transform(cells.filter(mask)))


def cast_cells(cells: Cells, data_type: pa.DataType) -> NDArray[Any] | None:
    """Return `cells` cast to `data_type`, or None if any cell is invalid."""
    try:
        pc.cast(cells.slice(0, 64), data_type)  # A failing cast is slow, so most failures are detected on a sample.
        return np.asarray(pc.cast(cells, data_type))
    except pa.ArrowInvalid:
        return None


def normalize_unicode(cells: Cells, form: Literal["NFC", "NFKC"]) -> Cells:
    """Return the non-null `cells` in the Unicode normalization `form`."""
    return pa.array([unicodedata.normalize(form, cell) for cell in cells.to_pylist()])


def quote_cell(text: str) -> str:
    """Return `text` in quotation marks for a message, truncated if it is long."""
    if len(text) > _MAX_QUOTED_LENGTH:
        text = f"{text[:_MAX_QUOTED_LENGTH]}…"
    return f"“{text}”"


def format_first_cell(cells: Cells, mask: BoolArray) -> str:
    """Quote the first of the `cells` in `mask`."""
    return quote_cell(cells[int(mask.argmax())].as_py())
