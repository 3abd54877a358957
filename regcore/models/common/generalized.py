"""The estimates and predictions of a generalized linear model, for any family and link."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from regcore.design import ModelFrame
from regcore.design.aliasing import mark_non_estimable_rows
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import compute_squared_row_norms
from regcore.models.common.distributions import Distribution
from regcore.models.common.estimable import EstimableBasis
from regcore.models.glm import GLMSolution
from regcore.models.links import Link
from regcore.models.result import EncodedRows, Fit, TermEstimates, compute_critical_value

_MIN_SQUARED_LOADING = 1e-12  # Relative to the largest that a row of its length could have.


@dataclass(frozen=True, eq=False)
class GLMPredictor:
    """A `solution` on the kept columns of `basis`. Its Wald intervals are computed for η and mapped through `link`.

    dispersion, df: the estimated dispersion and its degrees of freedom. The defaults give z tests.
    linear_predictor_column: if set, predictions include η under this name.
    single_cluster_directions: coefficient directions without a clustered variance. Rows along them have no interval.
    distribution: if set, predictions include its prediction interval. The link must be the logarithm.
    """

    basis: EstimableBasis
    solution: GLMSolution
    link: Link
    dispersion: float = 1.0
    df: float = math.inf
    linear_predictor_column: str | None = None
    single_cluster_directions: FloatArray | None = None
    distribution: Distribution | None = None

    def build_estimates(self) -> TermEstimates:
        """Return the estimates in the user's terms. Those that separation leaves undetermined are NaN."""
        covariance_root = self.solution.covariance_root * math.sqrt(self.dispersion)
        undetermined = self.basis.mark_undetermined_terms(self.solution.support)
        return self.basis.convert_estimates(
            self.solution.coefficients, covariance_root, self.df, undetermined, support=self.solution.support
        )

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return the prediction columns for `rows`, with intervals at `level`."""
        matrix, is_extrapolated = self.basis.build_matrix(rows)
        linear_predictor, standard_errors = self.solution.predict(matrix)
        if rows.offset is not None:
            linear_predictor += rows.offset
        standard_errors *= math.sqrt(self.dispersion)
        if (directions := self.single_cluster_directions) is not None:
            bounds = np.vecdot(matrix, matrix) * (directions**2).sum()
            standard_errors[compute_squared_row_norms(matrix, directions) > _MIN_SQUARED_LOADING * bounds] = np.nan
        margin = compute_critical_value(level, self.df) * standard_errors
        columns = {
            "fitted": self.link.compute_mean(linear_predictor),
            "conf_low": self.link.compute_mean(linear_predictor - margin),
            "conf_high": self.link.compute_mean(linear_predictor + margin),
            "extrapolated": is_extrapolated,
        }
        if self.distribution is not None:
            for name, probability in (("pred_low", (1 - level) / 2), ("pred_high", (1 + level) / 2)):
                columns[name] = self.distribution.compute_quantile(probability, columns["fitted"], standard_errors)
        if self.linear_predictor_column:
            # Outside the support, a finite η comes from the weakly penalized fit, and is no estimate.
            is_outside = mark_non_estimable_rows(matrix, self.solution.support)
            columns[self.linear_predictor_column] = np.where(is_outside, np.nan, linear_predictor)
        return columns


@dataclass(frozen=True, kw_only=True, eq=False)
class GeneralizedFit(Fit):
    """A generalized linear model whose tests and intervals use the covariance named `covariance_type`."""

    covariance_type: str = field(default="classical", repr=False)


def compute_ratios(terms: pd.DataFrame, name: str, steps: FloatArray | float = 1.0) -> pd.DataFrame:
    """Return exp(estimate × `steps`) for the table `terms`, in the column `name`, with its interval."""
    with np.errstate(over="ignore"):
        ratios = terms[["estimate", "conf_low", "conf_high"]].mul(steps, axis=0).apply(np.exp)
    return ratios.where(np.isfinite(ratios) & (ratios > 0)).rename(columns={"estimate": name})


def summarize_likelihood(model_frame: ModelFrame, log_likelihood: float, parameter_count: float) -> dict[str, float]:
    """Return the summary's `log_likelihood`, and its AIC and BIC for `parameter_count` parameters on `model_frame`."""
    return {
        "log_likelihood": log_likelihood,
        "aic": 2 * (parameter_count - log_likelihood),
        "bic": math.log(model_frame.observation_count) * parameter_count - 2 * log_likelihood,
    }


def format_undetermined_terms(basis: EstimableBasis, solution: GLMSolution) -> str:
    """Return the names of the terms of `basis` that `solution` leaves undetermined, as a list in a sentence."""
    names = np.array(basis.model_frame.design.term_names)
    return format_list(names[basis.mark_undetermined_terms(solution.support)])
