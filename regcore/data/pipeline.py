"""Replaying steps on a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from regcore.data.columns import EditCell, RenameColumn, SetColumnType
from regcore.data.computed import DeriveColumn, FilterRows
from regcore.data.levels import MergeLevels, OrderLevels, RecodeValues
from regcore.data.stacking import StackColumns
from regcore.design import get_columns
from regcore.errors import DataError
from regcore.limits import LOCAL, Limits
from regcore.notes import Note

MAX_STEP_COUNT = 200

type Step = (
    FilterRows
    | DeriveColumn
    | RecodeValues
    | MergeLevels
    | OrderLevels
    | SetColumnType
    | RenameColumn
    | EditCell
    | StackColumns
)


class StepError(DataError):
    """The failure of the step at the zero-based `step_index`. Its `__cause__` may be an `ExpressionError`."""

    step_index: int


@dataclass(frozen=True)
class StepReport:
    """The numbers of rows that remain after a step and that it removed, and its `notes`."""

    row_count: int
    removed_count: int
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class PreparedTable:
    """The prepared `frame`, and one of `reports` for each step."""

    frame: pd.DataFrame
    reports: tuple[StepReport, ...]


def apply_steps(frame: pd.DataFrame, steps: Sequence[Step], *, limits: Limits = LOCAL) -> PreparedTable:
    """Apply `steps` in order to a copy of `frame`, within `limits`. Raises `StepError` at the first one that fails."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError("apply_steps needs a pandas DataFrame. For a table from read_table, pass its .frame.")
    if len(steps) > MAX_STEP_COUNT:
        raise DataError(f"There are {len(steps):,} steps, and the limit is {MAX_STEP_COUNT}. Remove some.")
    limits.check_rows(len(frame))
    frame = frame.set_axis(list(get_columns(frame, map(str, frame.columns))), axis="columns")
    reports = []
    for index, step in enumerate(steps):
        try:
            result, notes = step.transform_frame(frame, limits)
        except DataError as cause:
            error = StepError(f"Step {index + 1}: {cause}")
            error.step_index = index
            raise error from cause
        reports.append(StepReport(len(result), max(len(frame) - len(result), 0), tuple(notes)))
        frame = result
    return PreparedTable(frame, tuple(reports))
