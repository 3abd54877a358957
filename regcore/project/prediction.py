"""The rows that a `PredictionSpec` selects, and their predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd

from regcore.analysis import is_indicator, predict, typical_row
from regcore.analysis.effects import list_input_variables
from regcore.design import CategoricalVariable, NumericVariable
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.project.column_matching import match_column_names
from regcore.project.data import DataTable
from regcore.project.results import Analysis
from regcore.project.spec import PredictionInput, PredictionSpec

_ROUNDING_DIVISOR = 200  # Rounding moves a typical value by at most this fraction of its range, which no plot shows.


@dataclass(frozen=True, eq=False)
class PredictionResult:
    """The predictions of `analysis` for `rows`, with intervals at `level`.

    typed_row: the predictors' values if `input` is TYPED_VALUES, and otherwise empty.
    renamed_columns: by its name in the second file, each column that the table of `analysis` spells differently.
    """

    analysis: Analysis
    input: PredictionInput
    rows: pd.DataFrame
    level: float
    typed_row: Mapping[str, Any] = frozendict()
    renamed_columns: Mapping[str, str] = frozendict()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return predict(self.analysis.fit, self.rows, self.level)

    @property
    def estimate_type(self) -> str:
        """What the predictions estimate: "mean", unless a back-transformed target has a "median" or a "quantile"."""
        return str(next(iter(self.predictions.get("estimate_type", ())), "mean"))

    @property
    def label(self) -> str:
        """The heading of the predictions, which names `estimate_type` for a back-transformed target."""
        return f"Predicted {self.estimate_type}" if "estimate_type" in self.predictions else "Prediction"


def resolve_input(spec: PredictionSpec, analysis: Analysis) -> PredictionInput:
    """Return `spec.input`. Its default is the blank targets of `analysis`, if any such row has every predictor."""
    if spec.input is not None:
        return spec.input
    frame = analysis.table.frame
    predictable = frame.loc[frame[analysis.target].isna(), list(analysis.model.terms.predictors)].dropna()
    return PredictionInput.BLANK_TARGETS if len(predictable) else PredictionInput.TYPED_VALUES


def build_prediction(spec: PredictionSpec, analysis: Analysis, file_table: DataTable | None) -> PredictionResult | None:
    """Return the predictions of `analysis` that `spec` requests, or None if they need `file_table` and it is None."""
    prediction_input = resolve_input(spec, analysis)
    match prediction_input:
        case PredictionInput.TYPED_VALUES:
            row = resolve_typed_row(spec, analysis)
            return PredictionResult(analysis, prediction_input, pd.DataFrame([row], index=[1]), spec.level, row)
        case PredictionInput.BLANK_TARGETS:
            return PredictionResult(analysis, prediction_input, _select_blank_targets(analysis), spec.level)
        case PredictionInput.FILE:
            if file_table is None:
                return None
            renamed = match_column_names(file_table.frame.columns, analysis.table.frame.columns)
            rows = file_table.frame.rename(columns=renamed)
            _check_predictors(analysis, rows, file_table.name)
            return PredictionResult(analysis, prediction_input, rows, spec.level, renamed_columns=renamed)


def resolve_typed_row(spec: PredictionSpec, analysis: Analysis) -> dict[str, Any]:
    """Return, for each predictor of `analysis`, its typed value in `spec` or else a rounded typical value.

    A value that does not suit the column is ignored, because it may have been typed when the column had another type.
    """
    inputs = list_input_variables(analysis.fit)
    row = {}
    for name, typical in typical_row(analysis.fit).items():
        variable, encoded_values = inputs[name]
        typed = spec.typed_values.get(name)
        if isinstance(variable, CategoricalVariable):
            row[name] = typed if isinstance(typed, str) else typical
        elif variable.is_date:
            precision = "min" if has_time_of_day(variable) else "D"
            local_time = (_parse_timestamp(typed) or typical.tz_localize(None).round(precision)).tz_localize(None)
            row[name] = local_time.tz_localize(variable.timezone, ambiguous=True, nonexistent="shift_forward")
        elif isinstance(typed, float):
            row[name] = typed
        else:
            row[name] = _round_typical_value(typical, variable, encoded_values)
    return row


def has_time_of_day(variable: NumericVariable) -> bool:
    """Return whether the earliest or the latest value of the date `variable` is not at midnight."""
    return bool(variable.low % 1 or variable.high % 1)


def _parse_timestamp(value: object) -> pd.Timestamp | None:
    if not isinstance(value, str):
        return None
    try:
        return pd.Timestamp(datetime.fromisoformat(value))
    except ValueError:
        return None


def _round_typical_value(value: float, variable: NumericVariable, encoded_values: FloatArray) -> float:
    """Return `value` with the fewest significant digits, at least 3, that keep it within tolerance."""
    if is_indicator(encoded_values):
        return float(round(value))
    scale = abs(value) if variable.logged else variable.high - variable.low
    candidates = (float(f"{value:.{digits}g}") for digits in range(3, 18))
    return next(rounded for rounded in candidates if abs(rounded - value) <= scale / _ROUNDING_DIVISOR)


def _select_blank_targets(analysis: Analysis) -> pd.DataFrame:
    frame = analysis.table.frame
    rows = frame[frame[analysis.target].isna()]
    if not len(rows):
        raise DataError(f"Every row has a value of {analysis.target}. Add rows with it blank, or use a second file.")
    return rows


def _check_predictors(analysis: Analysis, rows: pd.DataFrame, file_name: str) -> None:
    missing = [name for name in list_input_variables(analysis.fit) if name not in rows]
    if missing:
        raise DataError(f"{file_name} has no column named {format_list(missing)}. Give it the model's predictors.")
