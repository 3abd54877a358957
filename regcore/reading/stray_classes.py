"""Stray values, such as one "unknown", in a column that otherwise has two classes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import IntArray
from regcore.notes import Note
from regcore.reading.cells import Cells, quote_cell
from regcore.reading.choices import Alternative, build_choice_note
from regcore.reading.options import ReadOptions

STRAY_CLASS_KIND = "stray_class"

_PLACEHOLDERS = frozenset({
    "unknown", "unk", "not known", "don't know", "dont know", "dk", "unsure", "not sure", "missing", "not recorded",
    "no answer", "no response", "refused", "tbd", "pending", "na", "n/a", "n.a.", "-", "--", "?", "??",
})  # fmt: skip
_ANSWER_PAIRS = ({"yes", "no"}, {"y", "n"}, {"true", "false"}, {"pass", "fail"}, {"positive", "negative"})
_MAX_LEVEL_COUNT = 12
_MIN_ROW_COUNT = 10
# Above these fractions of the rows, the values form a class of their own. A single cell is always a stray.
_MAX_PLACEHOLDER_FRACTION = 0.05
_MAX_OTHER_FRACTION = 0.01


def mask_stray_classes(name: str, levels: Cells, counts: IntArray, options: ReadOptions, notes: list[Note]) -> Cells:
    """Return the `levels` of the column `name` with null for its strays, and append a choice of `options` to `notes`.

    `counts` has the number of rows for each of `levels`, which may repeat.
    """
    if not 2 < len(levels) <= _MAX_LEVEL_COUNT:
        return levels
    texts = levels.to_pylist()
    totals: dict[str, int] = {}
    for text, count in zip(texts, counts.tolist(), strict=True):
        if text is not None:
            totals[text.casefold()] = totals.get(text.casefold(), 0) + count
    by_frequency = sorted(totals, key=lambda key: (key in _PLACEHOLDERS, -totals[key]))
    classes = set(by_frequency[:2])
    strays = set(by_frequency[2:])
    row_count = sum(totals.values())
    stray_count = sum(totals[key] for key in strays)
    if not strays or row_count < _MIN_ROW_COUNT or classes & _PLACEHOLDERS:
        return levels
    if strays <= _PLACEHOLDERS:
        max_fraction = _MAX_PLACEHOLDER_FRACTION
    elif classes in _ANSWER_PAIRS:
        max_fraction = _MAX_OTHER_FRACTION
    else:
        return levels
    if stray_count > max(1, max_fraction * row_count):
        return levels
    is_stray = np.array([text is not None and text.casefold() in strays for text in texts])
    examples = format_list(map(quote_cell, levels.filter(is_stray).unique().to_pylist()))
    reason = f"{name} has two classes, except for {format_count(stray_count, 'cell')} read as missing: {examples}."
    alternative = Alternative("Keep as a category", {"missing": {name: []}})
    notes.append(build_choice_note(options, STRAY_CLASS_KIND, reason, alternative))
    return pc.if_else(pa.array(is_stray), None, levels)
