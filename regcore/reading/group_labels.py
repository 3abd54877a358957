"""Columns that name each group on its first row only, as pivot tables and merged cells do when saved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regcore.limits import Limits
from regcore.linalg.arrays import BoolArray
from regcore.notes import Note
from regcore.reading.cells import PADDING_CHARACTERS, Cells, clean_cells, match_cells, search_cells, to_mask
from regcore.reading.choices import Alternative, build_choice_error, build_choice_note
from regcore.reading.grid import Grid
from regcore.reading.options import ReadOptions
from regcore.reading.patterns import VALUE_PREFIX
from regcore.reading.size_checks import check_byte_count

_MIN_ROWS = 6
_PROBE_ROWS = 12
_MIN_BLANK_FRACTION = 0.45  # Groups of two rows have half.
_MIN_MULTIROW_FRACTION = 0.6


def fill_group_labels(
    grid: Grid, names: Sequence[str], options: ReadOptions, limits: Limits
) -> tuple[Grid, list[Note]]:
    """Return `grid` with each group's label copied into the blank cells below it, and notes on the columns `names`.

    Leading columns are filled unless `options.fill_down` says otherwise. A later text column with the same pattern
    could be sparse remarks, so it raises `ChoiceError`. `limits` bound the copied text.
    """
    columns = list(grid.columns)
    notes: list[Note] = []
    is_leading = True
    parent_starts = np.arange(len(grid)) == 0
    copied_bytes = 0
    for index, name in enumerate(names):
        should_fill = options.fill_down.get(name)
        if should_fill is False or (should_fill is None and not _has_early_blank(columns[index])):
            is_leading = False
            continue
        cells = clean_cells(columns[index])
        is_filled = to_mask(cells.is_valid())
        if should_fill is None:
            labels = cells.drop_null()
            has_text = not search_cells(labels, VALUE_PREFIX).all()
            # A measurement that is taken on some rows only has decimals. Years, ids and dates have none.
            can_be_label = has_text or (is_leading and not match_cells(labels, r"[-+]?\d*[.,]\d+").any())
            if not can_be_label or len(names) < 2 or not _is_group_pattern(labels, is_filled, parent_starts):
                is_leading = False
                continue
            reason = f"{name} is blank except on what looks like the first row of each group."
            keep_blanks = Alternative("Read the blanks as missing", {"fill_down": {name: False}})
            if not is_leading:
                fill_blanks = Alternative("Fill each label down", {"fill_down": {name: True}})
                raise build_choice_error(options, "group_label", reason, fill_blanks, keep_blanks)
            notes.append(build_choice_note(options, "group_label", f"{reason} Each label is filled down.", keep_blanks))
        source_indices = np.maximum.accumulate(np.where(is_filled, np.arange(len(grid)), 0))
        copied_bytes += pc.sum(pc.binary_length(cells).take(source_indices)).as_py() or 0
        check_byte_count(copied_bytes, limits, "With its labels filled down, the table's text")
        columns[index] = pa.chunked_array([cells.take(source_indices).fill_null("")])
        parent_starts = is_filled
    return replace(grid, columns=columns), notes


def _has_early_blank(cells: Cells) -> bool:
    """Return whether `cells` start with a label that is soon followed by a blank. This rules out most columns cheaply."""
    first, *rest = (cell.strip(PADDING_CHARACTERS) for cell in cells.slice(0, _PROBE_ROWS).to_pylist())
    return len(cells) >= _MIN_ROWS and bool(first) and not all(rest)


def _is_group_pattern(labels: Cells, is_filled: BoolArray, parent_starts: BoolArray) -> bool:
    """Return whether `labels`, at the rows `is_filled`, head runs of blanks and are distinct within each parent group."""
    starts = np.flatnonzero(is_filled)
    run_lengths = np.diff(starts, append=len(is_filled))
    parents = np.cumsum(parent_starts)[starts].tolist()
    return bool(
        len(labels.unique()) > 1
        and is_filled[parent_starts].all()
        and 1 - is_filled.mean() >= _MIN_BLANK_FRACTION
        and (run_lengths > 1).mean() >= _MIN_MULTIROW_FRACTION
        # Equally long runs are a design even if labels repeat, as a treatment does across blocks.
        and (len(set(zip(parents, labels.to_pylist(), strict=True))) == len(starts) or np.ptp(run_lengths) == 0)
    )
