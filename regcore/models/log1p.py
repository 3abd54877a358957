"""Least squares on log(1 + y), back-transformed to the mean of y: exp(η)·S − 1, with Duan's smearing factor S."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from regcore.design import ModelFrame
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.estimable import summarize_errors
from regcore.models.common.least_squares import LeastSquaresFit, fit_ols
from regcore.models.common.nonnegative import validate_nonnegative_target
from regcore.models.links import LOG1P
from regcore.models.result import EncodedRows, Fit, Predictor, build_rows_table, compute_critical_value
from regcore.models.spec import ModelSpec
from regcore.notes import Note


@dataclass(frozen=True, kw_only=True, eq=False)
class Log1pFit(Fit):
    """A `Fit` with `log_scale`, the underlying least-squares fit of log(1 + y), which shares its `spec`."""

    log_scale: LeastSquaresFit = field(repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class SmearingPredictor:
    """Back-transforms the predictions of `log_scale_predictor`.

    S is an estimate too. By the delta method, `log_smearing_variance` replaces `mean_residual_variance` in the variance
    of a prediction.
    """

    log_scale_predictor: Predictor
    smearing: float
    log_smearing_variance: float
    mean_residual_variance: float
    df: int

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return the prediction columns for `rows`, with intervals at `level`."""
        log_scale = self.log_scale_predictor.predict(rows, level)
        center = log_scale["fitted"] + math.log(self.smearing)
        critical_value = compute_critical_value(level, self.df)
        variance = ((log_scale["conf_high"] - log_scale["fitted"]) / critical_value) ** 2
        slope_variance = np.maximum(variance - self.mean_residual_variance, 0.0)
        margin = critical_value * np.sqrt(slope_variance + self.log_smearing_variance)
        return {
            "fitted": np.expm1(center),
            "conf_low": np.expm1(center - margin),
            "conf_high": np.expm1(center + margin),
            "pred_low": np.expm1(log_scale["pred_low"]),
            "pred_high": np.expm1(log_scale["pred_high"]),
            "plain": np.expm1(log_scale["fitted"]),
            "extrapolated": log_scale["extrapolated"],
        }


def fit_log1p(model_frame: ModelFrame, spec: ModelSpec) -> Log1pFit:
    """Fit `model_frame` for `spec`. The smearing factor is the mean of exp(residual)."""
    y = validate_nonnegative_target(model_frame, spec)
    target = model_frame.target
    log_column = pd.Series(np.log1p(y), model_frame.target_column.index, name=target, copy=False)
    log_fit = fit_ols(replace(model_frame, target_column=log_column), spec)
    residuals = log_fit.solution.residuals
    df = log_fit.summary["df_residual"]
    factors = np.exp(residuals)
    smearing = float(factors.mean())
    linear_predictor = log_fit.rows["fitted"].to_numpy()
    fitted = np.expm1(linear_predictor + math.log(smearing))
    plain = np.expm1(linear_predictor)
    negative_count = int((fitted < 0).sum())
    negative_plain_count = int((plain < 0).sum())

    message = (
        f"Estimates and tests are for log(1 + {target}). Fitted values and predictions estimate the mean of "
        f"{target} itself, with a smearing factor of {smearing:.4g}."
    )
    notes = [*log_fit.notes, Note("log1p", message)]
    if negative_count or negative_plain_count:
        message = (
            f"The fit is below 0, which is impossible, in {format_count(negative_count, 'row')} "
            f"({negative_plain_count:,} with the plain back-transform). The Tweedie and hurdle models never are."
        )
        notes.append(Note("negative_predictions", message))
    summary = summarize_errors(y, fitted) | {
        "df_residual": df,
        "log_r2": log_fit.summary["r2"],
        "smearing": smearing,
        "negative": negative_count,
        "negative_plain": negative_plain_count,
    }
    return Log1pFit(
        spec=spec,
        estimates=log_fit.estimates,
        rows=build_rows_table(model_frame, fitted, y - fitted, plain=plain),
        summary=summary,
        notes=tuple(notes),
        link=LOG1P,
        model_frame=model_frame,
        predictor=SmearingPredictor(
            log_scale_predictor=log_fit.predictor,
            smearing=smearing,
            log_smearing_variance=float((factors / smearing).var()) / len(y),
            mean_residual_variance=float(residuals.var()) / len(y),
            df=df,
        ),
        log_scale=log_fit,
    )


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    return (Equation(f"log(1 + {target})", f"typical 1 + {target} is", is_multiplicative=True),)


DEFINITION = ModelDefinition(
    name="log1p",
    title="Log of 1 + target",
    menu_group=MenuGroup.NONNEGATIVE,
    menu_order=10,
    fit=fit_log1p,
    target_kind=TargetKind.NONNEGATIVE,
    link=LOG1P,
    capabilities=frozenset({Capability.COVARIANCE}),
    build_equations=_build_equations,
)
