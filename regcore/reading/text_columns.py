"""Text columns: missing-value markers, and categories that differ only by case."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import IntArray
from regcore.notes import Note
from regcore.reading.cells import (
    Cells,
    clean_cells,
    mark_non_ascii,
    match_cells,
    normalize_unicode,
    quote_cell,
    to_mask,
    transform_masked,
)
from regcore.reading.choices import Alternative, build_choice_note
from regcore.reading.options import ReadOptions
from regcore.reading.patterns import TEXT_MISSING_MARKERS
from regcore.reading.stray_classes import mask_stray_classes

_MAX_EXAMPLE_COUNT = 4


def encode_dictionary(cells: Cells) -> pa.DictionaryArray:
    """Return the chunked `cells` as their distinct values, null included, and an index for each cell."""
    return pc.dictionary_encode(cells.combine_chunks(), null_encoding="encode")


def read_text(
    name: str, encoded: pa.DictionaryArray, options: ReadOptions, *, has_native_nulls: bool = False
) -> tuple[pd.Series, list[Note]]:
    """Convert the dictionary-`encoded` column `name` with `options`, processing each distinct value once.

    With `has_native_nulls`, the format stores missing values as null, so markers such as "NA" are ordinary text.
    """
    counts = np.bincount(encoded.indices)
    levels = clean_cells(encoded.dictionary, options.missing.get(name, ()))
    # macOS stores an accent as a separate character, which would split a category in two.
    levels = transform_masked(levels, mark_non_ascii(levels), lambda cells: normalize_unicode(cells, "NFC"))
    notes: list[Note] = []
    if not has_native_nulls and name not in options.missing:
        levels = _replace_missing_markers(name, levels, counts, options, notes)
    if name not in options.missing:
        levels = mask_stray_classes(name, levels, counts, options, notes)
    levels = _handle_case_variants(name, levels, counts, options, notes)
    return pd.Series(pd.array(levels.cast(pa.large_string()).take(encoded.indices), dtype="str")), notes


def _replace_missing_markers(
    name: str, levels: Cells, counts: IntArray, options: ReadOptions, notes: list[Note]
) -> Cells:
    """Return `levels` with null for the default markers, and append to `notes`."""
    is_marker = to_mask(pc.is_in(levels, pa.array(TEXT_MISSING_MARKERS)))
    if not is_marker.any():
        return levels
    markers = levels.filter(is_marker).unique().to_pylist()
    categories = levels.filter(~is_marker).drop_null().unique()
    if "NA" in markers and _is_letter_code_list(categories):  # NA is then Namibia or North America.
        reason = f"{name} holds codes such as {quote_cell(categories[0].as_py())}, so “NA” is kept as one of them."
        alternative = Alternative("Read NA as missing", {"missing": {name: list(markers)}})
        notes.append(build_choice_note(options, "na_code", reason, alternative))
        markers.remove("NA")
        is_marker &= ~match_cells(levels, "NA")
    if markers:
        count = format_count(int(counts[is_marker].sum()), "cell")
        reason = f"{name} has {count} marked {format_list(map(quote_cell, markers))}, read as missing."
        alternative = Alternative("Keep as a category", {"missing": {name: []}})
        notes.append(build_choice_note(options, "missing", reason, alternative))
    return pc.if_else(is_marker, None, levels)


def _is_letter_code_list(categories: Cells) -> bool:
    """Return whether `categories` are all short uppercase codes, at least one of them of two letters."""
    return bool(len(categories) and match_cells(categories, "[A-Z]{2,5}").all() and match_cells(categories, "..").any())


def _handle_case_variants(name: str, levels: Cells, counts: IntArray, options: ReadOptions, notes: list[Note]) -> Cells:
    """Append a note on `levels` that differ only by case. If `options` request it, merge each into the most frequent."""
    by_frequency = levels.take(np.argsort(-counts, kind="stable"))
    keys = transform_masked(by_frequency, mark_non_ascii(by_frequency), lambda cells: pc.utf8_normalize(cells, "NFKC"))
    keys = pc.replace_substring(pc.utf8_rtrim(pc.utf8_lower(keys), "."), "  ", " ")
    canonical = by_frequency.take(pc.index_in(keys, keys))
    variant_indices = np.flatnonzero(to_mask(pc.not_equal(by_frequency, canonical)))
    if not len(variant_indices):
        return levels
    examples = format_list(
        f"{quote_cell(canonical[index].as_py())} / {quote_cell(by_frequency[index].as_py())}"
        for index in variant_indices[:_MAX_EXAMPLE_COUNT].tolist()
    )
    if name in options.merge_case:
        notes.append(Note("case_merged", f"In {name}, spellings such as {examples} were merged into the commonest."))
        return canonical.take(pc.index_in(levels, by_frequency))
    reason = f"{name} has categories that differ only by case or typing, such as {examples}. They are kept apart."
    notes.append(build_choice_note(options, "case", reason, Alternative("Merge them", {"merge_case": [name]})))
    return levels
