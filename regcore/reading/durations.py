"""Columns of durations and times of day, which are read as numbers."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regcore.reading.cells import Cells, format_first_cell, match_cells, to_mask
from regcore.reading.column_context import ColumnContext
from regcore.reading.options import ColumnType

_FRACTION = "(?:[.,][0-9]+)?"
# The fields are in base 60. With two, the text does not say whether they are hours and minutes or minutes and seconds.
_CLOCK = (
    r"^(?P<sign>-?)(?:(?P<days>[0-9]+) days?,? )?(?:(?P<hours>[0-9]+):)?(?P<minutes>[0-9]+):"
    f"(?P<seconds>[0-5][0-9]{_FRACTION})$"
)
_WORDS = (
    r"^(?P<sign>-?)(?:(?P<days>[0-9]+) ?d(?:ays?)? ?)?(?:(?P<hours>[0-9]+) ?h(?:rs?|ours?)? ?)?"
    f"(?:(?P<minutes>[0-9]+) ?m(?:ins?)? ?)?(?:(?P<seconds>[0-9]+{_FRACTION}) ?s(?:ecs?)?)?$"
)
_TWO_WORDS = r"-?[0-9]+ ?[dhm][a-z]* ?[0-9]+ ?[hms].*"
_MINUTES_BY_FIELD = frozendict(days=1440, hours=60, minutes=1, seconds=1 / 60)
_SAMPLE_CELLS = 200
_MAX_CATEGORY_COUNT = 5  # With two fields, so few distinct values are time slots or ratios such as 1:10.


def read_durations(cells: Cells, column: ColumnContext) -> pd.Series | None:
    """Convert the cleaned `cells` of `column` to minutes if most are like 1:35:26 or 1h 35m. Otherwise return None."""
    sample = cells.drop_null().slice(0, _SAMPLE_CELLS)
    if column.requested_type is ColumnType.DATE or not len(sample):
        return None
    if match_cells(sample, _CLOCK).mean() > 0.5:
        pattern = _CLOCK
    elif match_cells(sample, _TWO_WORDS).any() and match_cells(sample, _WORDS).mean() > 0.5:
        pattern = _WORDS
    else:
        return None
    matches = pc.extract_regex(cells, pattern)
    fields = dict(zip(matches.type.names, matches.flatten(), strict=True))
    is_duration = to_mask(matches.is_valid())
    has_known_unit = pattern == _WORDS or match_cells(fields["hours"], ".+").any()
    if not has_known_unit and not column.requested_type and len(cells.drop_null().unique()) <= _MAX_CATEGORY_COUNT:
        return None
    minutes = np.zeros(len(cells))
    for name, factor in _MINUTES_BY_FIELD.items():
        digits = pc.utf8_lpad(pc.replace_substring(fields[name].fill_null(""), ",", "."), 1, "0")
        minutes += factor * np.asarray(pc.cast(digits, pa.float64()))
    minutes = np.where(is_duration, np.where(match_cells(fields["sign"], "-"), -minutes, minutes), np.nan)
    unit = "minutes" if has_known_unit else "the unit before the colon"
    example = f"{format_first_cell(cells, is_duration)} is {minutes[is_duration][0]:.4g}"
    column.add_type_note(
        "duration", f"{column.name} holds durations or times, read in {unit}: {example}.", ColumnType.TEXT
    )
    column.report_unparsed_cells(cells, ~is_duration, ColumnType.NUMBER)
    return pd.Series(minutes)
