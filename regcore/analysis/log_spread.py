"""Predictions for a logged target whose residuals have unequal spread, so that no one smearing factor gives means."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regcore.diagnostics.residuals import build_residual_space, standardize_residuals
from regcore.diagnostics.spread import has_unequal_spread
from regcore.linalg.arrays import FloatArray
from regcore.models.common.least_squares import fit_ols
from regcore.models.ols import LeastSquaresFit
from regcore.models.result import Fit, compute_critical_value

_MAX_SMEARING_ERROR = 0.05  # The tolerated range, across rows, of the log of the mean over the median.
_MIN_RELATIVE_SPREAD = 0.1  # Of the mean spread. A linear model of the spread can otherwise reach 0.
_SD_PER_MEAN_DEVIATION = math.sqrt(math.pi / 2)


@dataclass(frozen=True, eq=False)
class SpreadModel:
    """The residual standard deviation, as `coefficients` on the basis columns and their distances from `centers`."""

    centers: FloatArray
    coefficients: FloatArray
    min_spread: float

    def predict_spread(self, matrix: FloatArray) -> FloatArray:
        """Return the standard deviation for each row of the basis `matrix`."""
        return np.maximum(_build_regressors(matrix, self.centers) @ self.coefficients, self.min_spread)


def fit_log_spread(fit: Fit) -> SpreadModel | None:
    """Return a model of the spread if `fit` has a logged target and one smearing factor would bias its means."""
    inverse = fit.model_frame.target_inverse
    if inverse is None or inverse.power is not None or not isinstance(fit, LeastSquaresFit) or not fit.is_ordinary:
        return None
    if not fit.summary["rss"] or not has_unequal_spread(fit, build_residual_space(fit)):
        return None
    spreads = _SD_PER_MEAN_DEVIATION * fit.summary["sigma"] * np.abs(standardize_residuals(fit))
    is_defined = np.isfinite(spreads)
    matrix = fit.model_frame.build_basis_matrix()[is_defined]
    centers = matrix.mean(axis=0)
    regressors = _build_regressors(matrix, centers)
    coefficients = np.linalg.lstsq(regressors.T @ regressors, regressors.T @ spreads[is_defined], rcond=1e-12)[0]
    model = SpreadModel(centers, coefficients, _MIN_RELATIVE_SPREAD * float(spreads[is_defined].mean()))
    log_factors = (inverse.inner.slope * model.predict_spread(matrix)) ** 2 / 2
    return model if np.ptp(log_factors) > _MAX_SMEARING_ERROR else None


def predict_with_spread(fit: LeastSquaresFit, spread: SpreadModel, frame: pd.DataFrame, level: float) -> pd.DataFrame:
    """Return `fit.predict(frame, level)` with intervals that follow `spread` and do not assume a constant variance."""
    if fit.covariance_type == "classical":
        fit = fit_ols(fit.model_frame, fit.spec, covariance="HC3")
    predictions = fit.predict(frame, level)
    design = fit.model_frame.design
    spreads = spread.predict_spread(design.build_basis_matrix(design.encode_frame(frame), len(frame)))
    fitted = predictions["fitted"]
    noise_margin = compute_critical_value(level, fit.summary["df_residual"]) * spreads
    margin = np.hypot(predictions["conf_high"] - fitted, noise_margin)
    return predictions.assign(pred_low=fitted - margin, pred_high=fitted + margin)


def _build_regressors(matrix: FloatArray, centers: FloatArray) -> FloatArray:
    return np.column_stack([np.ones(len(matrix)), matrix, np.abs(matrix - centers)])
