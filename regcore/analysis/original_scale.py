"""Predictions in the target's units, whether or not the model was fitted to a transformation of it."""

import itertools
import math

import numpy as np
import pandas as pd

from regcore.analysis.log_spread import fit_log_spread, predict_with_spread
from regcore.design.target_inverse import TargetInverse
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability
from regcore.models.ols import LeastSquaresFit
from regcore.models.result import Fit, compute_critical_value

_INTERVALS = (("conf_low", "conf_high"), ("pred_low", "pred_high"))


def predict(fit: Fit, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    """Return `fit.predict(frame, level)`, back-transformed if the target has a `ModelFrame.target_inverse`.

    The inverse of `fitted` is a biased estimate of the mean, so Duan's smearing averages it over the residuals.
    Quantiles, and therefore prediction intervals, are only inverted. Where one smearing factor does not suit all rows,
    `fitted` is inverted too, and is a median. For a back-transformed target, `estimate_type` names what it is.
    """
    spread = fit_log_spread(fit)
    if spread and isinstance(fit, LeastSquaresFit):
        predictions = predict_with_spread(fit, spread, frame, level)
    else:
        predictions = fit.predict(frame, level)
    inverse = fit.model_frame.target_inverse
    if inverse is None:
        return predictions
    is_quantile = fit.definition.supports(Capability.PREDICTS_QUANTILE)
    values = predictions.filter(["fitted", *itertools.chain(*_INTERVALS)])
    with np.errstate(over="ignore", invalid="ignore"):
        if inverse.power == 1 or spread or is_quantile:
            values = inverse.map_values(values)
        else:
            values = _invert_with_smearing(fit, inverse, values, level)
    values = values.replace([np.inf, -np.inf], np.nan)
    if inverse.inner.slope * inverse.outer.slope < 0:
        values = values.rename(columns=dict(_INTERVALS) | {high: low for low, high in _INTERVALS})
    estimate_type = "median" if spread else "mean"
    return predictions.assign(**values, estimate_type="quantile" if is_quantile else estimate_type)


def _invert_with_smearing(fit: Fit, inverse: TargetInverse, values: pd.DataFrame, level: float) -> pd.DataFrame:
    """Return `inverse` of the predictions `values` of `fit`, with the mean and its interval at `level` smeared."""
    residuals = inverse.inner.slope * fit.rows["residual"].to_numpy()
    inner_values = inverse.inner.map_values(values)
    if inverse.power is None:
        result = np.exp(_apply_smearing(fit, residuals, inner_values, level))
        if inverse.inner.slope < 0 and "conf_low" in result:  # The caller expects them in the order of `values`.
            result = result.assign(conf_low=result["conf_high"], conf_high=result["conf_low"])
        return inverse.outer.map_values(result)
    if inverse.power == 2:
        inner_values = inner_values.clip(lower=0)
    # The mean of (u + e)ᵏ over the residuals e, by the binomial theorem.
    moments = [math.comb(inverse.power, order) * (residuals**order).mean() for order in range(inverse.power + 1)]
    means = inner_values.filter(["fitted", *_INTERVALS[0]]).apply(lambda column: np.polyval(moments, column))
    return inverse.outer.map_values((inner_values**inverse.power).assign(**means))


def _apply_smearing(fit: Fit, residuals: FloatArray, log_values: pd.DataFrame, level: float) -> pd.DataFrame:
    """Return `log_values` with `fitted` and its interval at `level` converted to the log of the mean, by `residuals`."""
    factors = np.exp(residuals)
    log_mean = log_values["fitted"] + np.log(factors.mean())
    if "conf_low" not in log_values:
        return log_values.assign(fitted=log_mean)
    # The smearing factor is also an estimate. By the delta method, its variance replaces that of the mean residual.
    variance_multiplier = compute_critical_value(level, fit.summary.get("df_residual")) ** 2 / len(residuals)
    squared_margin = (log_values["conf_high"] - log_values["fitted"]) ** 2
    squared_slope_margin = (squared_margin - variance_multiplier * residuals.var()).clip(lower=0)
    margin = np.sqrt(squared_slope_margin + variance_multiplier * (factors / factors.mean()).var())
    return log_values.assign(fitted=log_mean, conf_low=log_mean - margin, conf_high=log_mean + margin)
