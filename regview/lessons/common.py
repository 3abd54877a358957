"""Fits, predictions and formatting that several lessons use."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import regcore
from regcore.linalg.arrays import FloatArray
from regcore.line import Line
from regcore.models.result import compute_critical_value
from regview.formatting import UNDEFINED, format_number, format_ratio
from regview.lessons.sample import Sample

MIN_VALIDATION_ROW_COUNT = 10  # With fewer rows, the lowest of many validation errors is mostly chance.


def stack_predictors(sample: Sample) -> FloatArray:
    """Return the predictors of `sample` as a matrix with one column each."""
    return np.column_stack([sample.get_column(name) for name in sample.predictors])


def fit_line(sample: Sample, intercept: bool = True) -> regcore.Fit:
    """Fit least squares on the first predictor of `sample`, with or without an `intercept`."""
    return regcore.fit(sample.frame, sample.target, [sample.predictor], intercept=intercept)


def to_line(fit: regcore.Fit) -> Line:
    """Return the line of the one-predictor `fit`."""
    *intercepts, slope = fit.terms["estimate"].tolist()
    return Line(slope, intercepts[0] if intercepts else 0.0)


def predict_at(
    fit: regcore.Fit, sample: Sample, x_values: ArrayLike, held_values: dict[str, Any] | None = None
) -> pd.DataFrame:
    """Predict from `fit` at `x_values` of the first predictor of `sample`, with the others fixed at `held_values`."""
    return fit.predict(pd.DataFrame({sample.predictor: x_values, **(held_values or {})}))


def is_clearly_worse(losses: FloatArray, reference_losses: FloatArray) -> bool:
    """Return whether `losses` exceed `reference_losses` of the same rows in a paired, two-sided 5% t test."""
    row_count = len(losses)
    if row_count < MIN_VALIDATION_ROW_COUNT:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        differences = losses - reference_losses
        std_error = differences.std(ddof=1) / np.sqrt(row_count)
        return bool(differences.mean() > compute_critical_value(0.95, row_count - 1) * std_error)


def format_interval(low: float, high: float, digits: int = 4) -> str:
    """Return "`low` to `high`" with significant `digits`, or "undefined" if either is NaN."""
    if np.isnan(low + high):
        return UNDEFINED
    return f"{format_number(low, digits)} to {format_number(high, digits)}"


def format_ratio_interval(low: float, high: float) -> str:
    """Return "`low` to `high`" with each one's distance from 1 visible, or "undefined" if either is NaN."""
    if np.isnan(low + high):
        return UNDEFINED
    return f"{format_ratio(low)} to {format_ratio(high)}"
