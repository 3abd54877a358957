"""The `group` and `time` keywords, which keep dependent rows on one side of a split.

`group` names a column of group labels. `time` names a column of dates or numbers, or is True for the order of the rows.
"""

from typing import Any

import numpy as np
import pandas as pd

from regcore.design import get_column
from regcore.design.variables import is_numeric_column
from regcore.errors import DataError


def drop_unlabeled_rows(frame: pd.DataFrame, group: str | None, time: str | bool | None) -> pd.DataFrame:
    """Return the rows of `frame` in which neither the `group` column nor the `time` column is missing."""
    names = [get_column(frame, name).name for name in (group, time) if isinstance(name, str)]
    return frame.dropna(subset=names)


def extract_split_labels(frame: pd.DataFrame, group: str | None, time: str | bool | None) -> dict[str, Any]:
    """Return the `groups` and `times` keywords of `assign_folds` and `hold_out`, from `group` and `time` in `frame`."""
    groups = None if group is None else frame[group].to_numpy()
    if not isinstance(time, str):
        return {"groups": groups, "times": np.arange(len(frame)) if time else None}
    if not is_numeric_column(frame[time]):
        raise DataError(f"{time} holds text, which has no order in time. Choose a column of dates or numbers.")
    return {"groups": groups, "times": frame[time].to_numpy()}


def describe_folds(group: str | None, time: str | bool | None) -> str:
    """Return a noun phrase for the folds that `group` and `time` produce."""
    if time:
        return f"folds in the order of {'the file' if time is True else time}, each predicted from the past"
    if group is not None:
        return f"folds that keep each {group} together"
    return "shuffled folds"
