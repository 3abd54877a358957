"""Penalty tuning for grouped or time-ordered rows, on which shuffled folds would choose too small a penalty."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from regcore import api
from regcore.analysis.grouping import describe_folds, drop_unlabeled_rows, extract_split_labels
from regcore.crossval import Folds, assign_folds
from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.limits import LOCAL, Limits
from regcore.linalg.arrays import IntArray
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec
from regcore.notes import Note


def fit(
    frame: pd.DataFrame,
    *,
    group: str | None = None,
    time: str | bool | None = None,
    limits: Limits = LOCAL,
    **keywords: Any,
) -> Fit:
    """Return `regcore.fit(frame, limits=limits, **keywords)`, tuning any penalty on folds by `group` or `time`.

    `group` and `time` are as in `compare`.
    """
    if group is None and not time:
        return api.fit(frame, limits=limits, **keywords)
    spec = api.build_spec(frame, **keywords)
    fold_builder = partial(_build_folds, frame, spec, group, time) if spec.needs_tuning else None
    return api.fit_spec(frame, spec, limits=limits, fold_builder=fold_builder)


def _build_folds(
    frame: pd.DataFrame, spec: ModelSpec, group: str | None, time: str | bool | None, model_frame: ModelFrame
) -> tuple[IntArray, Folds]:
    """Return the positions in `model_frame` of the rows that have a group or a time, and their folds."""
    rows = drop_unlabeled_rows(frame.iloc[model_frame.row_positions].reset_index(drop=True), group, time)
    labels = extract_split_labels(rows, group, time)
    parameters = spec.resolved_parameters
    try:
        folds = assign_folds(len(rows), parameters["folds"], parameters["seed"], **labels)
    except DataError as error:
        raise DataError(f"No penalty can be chosen, so give one. {error}") from None
    note = Note("penalized", f"The penalty was chosen on {len(folds)} {describe_folds(group, time)}.")
    return rows.index.to_numpy(), replace(folds, notes=(note,))
