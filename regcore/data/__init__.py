"""Preparing a table: immutable, serializable steps that `apply_steps` replays on it."""

from regcore.data.columns import ColumnType, EditCell, RenameColumn, SetColumnType
from regcore.data.computed import DeriveColumn, FilterRows
from regcore.data.levels import MergeLevels, OrderLevels, RecodeValues
from regcore.data.pipeline import MAX_STEP_COUNT, PreparedTable, Step, StepError, StepReport, apply_steps
from regcore.data.stacking import StackColumns

__all__ = [
    "MAX_STEP_COUNT",
    "ColumnType",
    "DeriveColumn",
    "EditCell",
    "FilterRows",
    "MergeLevels",
    "OrderLevels",
    "PreparedTable",
    "RecodeValues",
    "RenameColumn",
    "SetColumnType",
    "StackColumns",
    "Step",
    "StepError",
    "StepReport",
    "apply_steps",
]
