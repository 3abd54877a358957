"""Validation and results for curves in one numeric predictor, with linearized inference as in R's `nls`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from regcore.design import ModelFrame, NumericVariable
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import FloatArray, apply_blockwise, compute_hypot, is_constant
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import (
    EncodedRows,
    Fit,
    TermEstimates,
    build_interval_columns,
    build_rows_table,
    compute_critical_value,
)
from regcore.models.solvers.nonlinear import CurveFunction, NonlinearSolution
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.scores import compute_scores

START_VALUES = Parameter(name="start", kind=ParameterKind.START_VALUES, default=None, label="Starting values")
MIN_R2 = -1e-9  # Below this, a fit is worse than the mean by more than rounding error.


@dataclass(frozen=True)
class FittedCurve:
    """A curve function at its `solution`. `covariance_root` belongs to the solver's parameters."""

    function: CurveFunction
    solution: NonlinearSolution
    covariance_root: FloatArray
    sigma: float
    df: int

    @classmethod
    def from_solution(cls, function: CurveFunction, solution: NonlinearSolution, row_count: int) -> Self:
        """Estimate the uncertainty of `function` fitted to `row_count` rows. It is NaN unless `solution` is regular."""
        df = row_count - solution.inverse_root.shape[1]
        if not df:
            sigma = np.nan
        elif solution.exact:
            sigma = 0.0
        else:
            sigma = float(solution.residual_norms[-1] / math.sqrt(df))
        covariance_root = np.full((len(solution.identified), 1), np.nan)
        with np.errstate(all="ignore"):
            return cls(function, solution, covariance_root, sigma, df).replace_noise(sigma, df)

    def replace_noise(self, sigma: float, df: int) -> Self:
        """Return this curve with the noise estimate `sigma`, which has `df` degrees of freedom."""
        if not (self.solution.is_regular and sigma > 0):
            return replace(self, sigma=sigma, df=df)
        return replace(self, covariance_root=self.solution.inverse_root * sigma, sigma=sigma, df=df)

    def evaluate(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the curve's value and standard error at `x`."""
        with np.errstate(all="ignore"):
            result = self.function(self.solution.parameters, x)
            return result[-1], compute_hypot(*self.covariance_root.T @ result[:-1])

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return the prediction columns for `rows`, with intervals at `level`."""
        fitted, standard_errors = self.evaluate(*rows.values.values())
        critical_value = compute_critical_value(level, self.df)
        prediction_errors = compute_hypot(standard_errors, self.sigma)
        return build_interval_columns(fitted, critical_value * standard_errors, critical_value * prediction_errors)


@dataclass(frozen=True, kw_only=True, eq=False)
class CurveFit(Fit):
    """A `Fit` with the solver's iterations.

    steps: by accepted step, beginning with the start, the value of each parameter.
    summary: has `converged` and `identified`. Unless both are true, there are no standard errors or intervals.
    """

    steps: pd.DataFrame = field(repr=False)
    fitted_curve: FittedCurve = field(repr=False)

    @classmethod
    def from_curve(
        cls,
        model_frame: ModelFrame,
        spec: ModelSpec,
        curve: FittedCurve,
        estimates: TermEstimates,
        steps: FloatArray,
        notes: Sequence[Note],
        extra_summary: Mapping[str, Any] = frozendict(),
        **extra_fields: Any,
    ) -> Self:
        """Return the result for `spec` of fitting `curve` to `model_frame`, with `notes` and `extra_summary` added.

        `estimates` and `steps` (steps, p) are in the user's terms. `extra_fields` are those of a subclass.
        """
        solution = curve.solution
        y = model_frame.y
        (x,) = model_frame.values.values()
        (fitted,) = apply_blockwise(lambda block: [curve.function(solution.parameters, block)[-1]], x)
        with np.errstate(all="ignore"):
            summary = {
                "n": model_frame.observation_count,
                "df_residual": curve.df,
                "rss": 0.0 if solution.exact else float(solution.residual_norms[-1] ** 2),
                "r2": compute_weighted_r2(model_frame, fitted),
                "sigma": curve.sigma,
                "iterations": len(steps) - 1,
                "converged": solution.converged,
                "identified": bool(solution.identified.all()),
                **extra_summary,
            }
        return cls(
            spec=spec,
            estimates=estimates,
            rows=build_rows_table(model_frame, fitted, y - fitted),
            summary=summary,
            notes=(*model_frame.notes, *notes, *_build_notes(curve, summary["r2"])),
            model_frame=model_frame,
            predictor=curve,
            steps=pd.DataFrame(steps, pd.RangeIndex(len(steps), name="step"), list(estimates.names)),
            fitted_curve=curve,
            **extra_fields,
        )

    @property
    def step_rss(self) -> FloatArray:
        """The residual sum of squares at each step."""
        with np.errstate(over="ignore"):
            return self.fitted_curve.solution.residual_norms**2

    def step_curves(self, frame: pd.DataFrame) -> FloatArray:
        """Return the (steps, rows) predictions of each step's curve for `frame`. An overflow is NaN."""
        (x,) = self.model_frame.design.encode_frame(frame).values()
        curve = self.fitted_curve
        return replace_infinite(np.array([curve.function(step, x)[-1] for step in curve.solution.steps]))


def compute_weighted_r2(model_frame: ModelFrame, fitted: FloatArray) -> float:
    """Return the R² of `fitted` against the mean of the target, both with the weights of `model_frame`."""
    y = model_frame.y
    weights = model_frame.total_weights
    if weights is None or is_constant(y):
        return compute_scores(y, fitted).r2
    row_scales = np.sqrt(weights)
    deviations = y - np.average(y, weights=weights)
    return float(1 - (np.hypot.reduce(row_scales * (y - fitted)) / np.hypot.reduce(row_scales * deviations)) ** 2)


def replace_infinite(values: FloatArray) -> FloatArray:
    """Return `values` with NaN in place of ±∞."""
    return np.where(np.isfinite(values), values, np.nan)


def validate_single_predictor(model_frame: ModelFrame, spec: ModelSpec) -> FloatArray:
    """Return x. Raise `DataError`, naming the model of `spec`, unless `model_frame` has one plain numeric predictor."""
    design = model_frame.design
    variables = design.variables
    if len(variables) != 1 or not all(isinstance(variable, NumericVariable) for variable in variables.values()):
        names = format_list(variables) or "none"
        raise DataError(
            f"The {spec.model} model needs exactly one numeric or date predictor, but has {names}. Choose one."
        )
    if len(design.terms) != 2 or not design.has_intercept:
        raise DataError(
            f"The {spec.model} model has its own shape, so degree and intercept do not apply. Leave them out."
        )
    (x,) = model_frame.values.values()
    return x


def order_start_values(start: Mapping[str, float], names: Sequence[str]) -> FloatArray:
    """Return the values of `start` in the order of `names`. Raise `DataError` unless it has exactly those keys."""
    unknown = [name for name in start if name not in names]
    if unknown:
        raise DataError(
            f"start has {format_list(unknown)}, but the parameters are {format_list(names, 12)}. Remove the others."
        )
    for name in names:
        if name not in start:
            raise DataError(f"The parameter {name} has no usable starting value. Give it a finite number in start.")
    return np.array([start[name] for name in names])


def _build_notes(curve: FittedCurve, r2: float) -> list[Note]:
    if not curve.solution.converged and r2 < MIN_R2:
        message = (
            f"The fit failed: the curve is further from the data than their mean is (R² = {r2:.3g}), so it has no "
            "tests or intervals. Try another curve. If you gave starting values, try others or leave them out."
        )
        return [Note("not_converged", message)]
    if not curve.solution.converged:
        message = (
            f"The fit failed: after {format_count(len(curve.solution.steps) - 1, 'step')} the solver had not reached a "
            "minimum. The values are only where it stopped, and have no intervals. Try another start or curve."
        )
        return [Note("not_converged", message)]
    if not curve.df:
        message = "There are no more rows than parameters, so the fit is exact and has no standard errors or tests."
        return [Note("too_few_rows", message)]
    if curve.solution.exact:
        message = "The curve passes through every point, so there is no noise from which to estimate standard errors."
        return [Note("exact_fit", message)]
    return []
