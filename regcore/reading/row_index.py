"""The row index that pandas and R save beside the data, which is not a variable."""

import re

import pandas as pd

from regcore.notes import Note
from regcore.reading.choices import Alternative, build_choice_note
from regcore.reading.options import ColumnType, ReadOptions

_INDEX_NAME = re.compile(r"__index_level_\d+__|Unnamed: 0(?:\.\d+)?")
_PERIOD_RANGES = ((1500, 2200), (150_001, 220_012), (15_000_101, 22_001_231))  # 2024, 202401 and 20240131.


def drop_row_index(
    frame: pd.DataFrame, options: ReadOptions, *, is_first_unnamed: bool = False
) -> tuple[pd.DataFrame, list[Note]]:
    """Return `frame` without saved row numbers, and a note for each such column that `options` give no type.

    They have a name that pandas generates, or are the first column if that `is_first_unnamed`.
    """
    notes: list[Note] = []
    for index, name in enumerate(frame.columns):
        is_candidate = _INDEX_NAME.fullmatch(name) or (index == 0 and is_first_unnamed)
        if is_candidate and name not in options.types and frame.shape[1] > 1 and _has_row_numbers(frame[name]):
            reason = f"Left out “{name}”, which holds the row numbers that pandas or R saved with the table."
            keep_column = Alternative("Keep it", {"types": {name: ColumnType.NUMBER.value}})
            notes.append(build_choice_note(options, "row_index", reason, keep_column))
            frame = frame.drop(columns=name)
    return frame, notes


def _has_row_numbers(column: pd.Series) -> bool:
    """Return whether `column` has non-negative integers, other than years or dates.

    They may be shuffled or have gaps, and they repeat from 0 after a concatenation.
    """
    if column.dtype.kind not in "iu" or column.min() < 0 or not (column.is_unique or column.min() == 0):
        return False
    is_period = any(low <= column.min() and column.max() <= high for low, high in _PERIOD_RANGES)
    return not is_period and column.nunique() > 2
