"""Predictions of a least-squares fit, with confidence and prediction intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from regcore.design import Design, get_column
from regcore.design.aliasing import mark_non_estimable_rows
from regcore.design.variables import convert_to_floats
from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import Factorization, compute_squared_row_norms
from regcore.models.common.clusters import SINGLE_CLUSTER_TOLERANCE
from regcore.models.common.linear.transform import RowTransform
from regcore.models.common.sandwich import ContrastDf
from regcore.models.result import EncodedRows, build_interval_columns, compute_critical_value

# Beyond this cost, the fit has so many rows that one value of the degrees of freedom serves every prediction.
_MAX_DF_OPERATIONS_PER_ROW = 20_000


@dataclass(frozen=True, kw_only=True, eq=False)
class LeastSquaresPredictor:
    """Predicts in the basis. A row with a component along `single_cluster_directions` has no interval.

    compute_df: the degrees of freedom of each row's mean, where they differ from `df`.
    min_term_df: replaces them where they are expensive.
    weights_name: the column of precision weights, which scale a new row's noise variance.
    level_effects: those of `LinearSystem`, if `transform` absorbs factors.
    level_sigma: the σ of those effects. It is NaN under a robust covariance, which does not estimate their variance.
    """

    design: Design
    factorization: Factorization
    coefficients: FloatArray
    covariance_root: FloatArray
    single_cluster_directions: FloatArray
    sigma: float
    df: int
    compute_df: ContrastDf | None
    min_term_df: float
    weights_name: str | None
    transform: RowTransform
    level_effects: FloatArray | None
    level_sigma: float

    def encode_auxiliary(self, frame: pd.DataFrame) -> dict[str, FloatArray]:
        """Return the absorbed levels and the weights of the rows of `frame`, NaN where they are unknown."""
        columns = {
            f"level:{factor.name}": factor.encode_column(get_column(frame, factor.name))
            for factor in self.transform.factors
        }
        if self.weights_name is not None and self.weights_name in map(str, frame.columns):
            weights = convert_to_floats(get_column(frame, self.weights_name))
            columns["weights"] = np.where(weights > 0, weights, np.nan)
        return columns

    def predict(self, rows: EncodedRows, level: float) -> dict[str, Any]:
        """Return the prediction columns for `rows`, with intervals at `level`."""
        matrix = self.design.build_basis_matrix(rows.values, rows.count)
        level_fit, level_variance, is_extrapolated = self._remove_level_effects(matrix, rows)
        fitted = matrix @ self.coefficients
        variance = compute_squared_row_norms(matrix, self.covariance_root)
        if self.level_effects is not None:
            fitted += level_fit
            variance += level_variance
        if self.single_cluster_directions.size:
            leverage = compute_squared_row_norms(matrix, self.factorization.inverse_root)
            single_cluster_leverage = compute_squared_row_norms(matrix, self.single_cluster_directions)
            variance[single_cluster_leverage > SINGLE_CLUSTER_TOLERANCE**2 * leverage] = np.nan
        noise_variance: Any = self.sigma**2
        if self.weights_name is not None:
            noise_variance = noise_variance / rows.auxiliary.get("weights", np.nan)
        total_variance = variance + noise_variance
        mean_quantile = total_quantile = compute_critical_value(level, self.df)
        if self.compute_df is not None:
            is_cheap = self.compute_df.operations_per_row <= _MAX_DF_OPERATIONS_PER_ROW
            mean_df = self.compute_df.compute_row_dfs(matrix) if is_cheap else self.min_term_df
            mean_df = np.where(variance == 0, self.df, mean_df)
            mean_share = variance / total_variance
            total_df = 1 / (mean_share**2 / mean_df + (1 - mean_share) ** 2 / self.df)
            mean_quantile, total_quantile = special.stdtrit([mean_df, total_df], (1 + level) / 2)
        columns = build_interval_columns(
            fitted, mean_quantile * np.sqrt(variance), total_quantile * np.sqrt(total_variance)
        )
        return columns | {"extrapolated": mark_non_estimable_rows(matrix, self.factorization) | is_extrapolated}

    def _remove_level_effects(self, matrix: FloatArray, rows: EncodedRows) -> tuple[Any, Any, Any]:
        """Subtract the absorbed effects from `matrix` in place.

        Returns the target's effects for `rows`, their variance, and a mask of the rows where they are not estimable.
        """
        absorber = self.transform.absorber
        if absorber is None or self.level_effects is None:
            return 0.0, 0.0, False
        levels = np.array([rows.auxiliary[f"level:{factor.name}"] for factor in self.transform.factors])
        is_known = np.isfinite(levels).all(axis=0)
        codes = list(np.where(is_known, levels, 0).astype(np.intp))
        for column, effects in zip(matrix.T, self.level_effects, strict=False):
            column -= absorber.sum_effects(effects, codes)
        matrix[~is_known] = np.nan
        return (
            absorber.sum_effects(self.level_effects[-1], codes),
            self.level_sigma**2 * absorber.compute_variances(codes),
            absorber.mark_non_estimable_rows(codes) & is_known,
        )
