"""The kinds of target that a column can be, and the models that suit it."""

import numpy as np
import pandas as pd

from regcore.design.variables import convert_to_floats, has_two_values, is_date_column, is_numeric_column
from regcore.models.base import TargetKind
from regcore.models.registry import list_definitions

_MAX_CLASS_COUNT = 12
_MIN_ROWS_PER_CLASS = 5  # On average. With fewer, the values are more likely names or measurements than classes.
_PREVIEW_ROW_COUNT = 1000


def infer_target_kinds(column: pd.Series) -> set[TargetKind]:
    """Return every kind of target that the values of `column` satisfy."""
    kinds = set()
    if has_two_values(column):
        kinds.add(TargetKind.BINARY)
    if is_numeric_column(column) and not is_date_column(column):
        values = convert_to_floats(column)
        minimum = np.fmin.reduce(values, initial=np.nan)
        if not np.isnan(minimum):
            kinds.add(TargetKind.NUMERIC)
        if minimum >= 0:
            kinds.add(TargetKind.NONNEGATIVE)
        if minimum > 0:
            kinds.add(TargetKind.POSITIVE)
        # The first rows rule out most columns without a full pass.
        if any((np.floor(part) < part).any() for part in (values[:_PREVIEW_ROW_COUNT], values)):
            return kinds
        if minimum >= 0:
            kinds.add(TargetKind.COUNT)
    if not is_date_column(column) and _has_several_classes(column):
        kinds.add(TargetKind.CLASSES)
    return kinds


def suitable_models(target: pd.Series) -> list[str]:
    """Return the names of the models that can predict `target`, the default first. Dates and free text have none."""
    kinds = infer_target_kinds(target)
    definitions = [definition for definition in list_definitions() if definition.target_kind in kinds]
    definitions.sort(key=lambda definition: definition.target_kind is not TargetKind.BINARY)
    return [definition.name for definition in definitions]


def _has_several_classes(column: pd.Series) -> bool:
    if column.head(_PREVIEW_ROW_COUNT).nunique() > _MAX_CLASS_COUNT:
        return False
    return bool(2 < column.nunique() <= min(_MAX_CLASS_COUNT, column.count() // _MIN_ROWS_PER_CLASS))
