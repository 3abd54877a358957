"""The least-squares fit of `ols`, `log1p` and a zero penalty, with inference and influence as R's `lm` defines them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from regcore.design import Design, ModelFrame, get_column
from regcore.errors import DataError
from regcore.linalg.arrays import BoolArray, FloatArray, apply_blockwise
from regcore.linalg.least_squares import LeastSquaresSolution
from regcore.models.common.clusters import mark_single_cluster_terms
from regcore.models.common.covariance import WEIGHTS, CovarianceChoice, CovarianceType, resolve_covariance
from regcore.models.common.linear.inference import CovarianceEstimator, compute_wald_test
from regcore.models.common.linear.instruments import INSTRUMENTS
from regcore.models.common.linear.predictor import LeastSquaresPredictor
from regcore.models.common.linear.summary import (
    build_first_stage_table,
    build_fit_notes,
    build_system_notes,
    compute_influence,
    summarize_fit,
)
from regcore.models.common.linear.system import LinearSystem, solve_linear_system
from regcore.models.common.linear.transform import RowTransform
from regcore.models.common.sandwich import CovarianceEstimate
from regcore.models.result import BasisEstimates, Fit, TermEstimates, build_rows_table, build_term_index
from regcore.models.spec import ModelSpec


@dataclass(frozen=True, kw_only=True, eq=False)
class LeastSquaresFit(Fit):
    """A `Fit` with variance inflation factors and an ANOVA table.

    cluster: the name of the clustering column.
    first_stage: with instruments, their F test for each endogenous term.
    whitened_residuals: one observation's residual in each row, transformed so that the errors have the variance σ².
    """

    predictor: LeastSquaresPredictor = field(repr=False)
    covariance_type: CovarianceType
    cluster: str | None
    first_stage: pd.DataFrame | None = field(repr=False)
    solution: LeastSquaresSolution = field(repr=False)
    whitened_residuals: FloatArray = field(repr=False)

    @property
    def transform(self) -> RowTransform:
        return self.predictor.transform

    @property
    def is_ordinary(self) -> bool:
        """Whether the fit has no weights, frequencies, absorbed factors, instruments or AR(1) errors."""
        return self.transform.is_identity and self.first_stage is None

    def rebuild_system(self) -> LinearSystem:
        """Solve the model again, for the transformed matrix, which a fit does not retain."""
        return solve_linear_system(
            self.model_frame,
            [factor.name for factor in self.transform.factors],
            self.spec.parameters.get(INSTRUMENTS.name),
            has_autocorrelation=self.transform.autoregression is not None,
        )

    def encode_auxiliary(self, frame: pd.DataFrame) -> dict[str, FloatArray]:
        """Return the absorbed levels and the weights of the rows of `frame`."""
        return self.predictor.encode_auxiliary(frame)

    def predict(self, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """Apply `Fit.predict` to `frame` at `level`. A new level of an absorbed factor is an unseen category."""
        predictions = super().predict(frame, level)
        for factor in self.transform.factors:
            column = get_column(frame, factor.name)
            predictions["unseen_category"] |= np.isnan(factor.encode_column(column)) & column.notna().to_numpy()
        return predictions

    @property
    def vif(self) -> pd.Series:
        """By term, the factor by which the other terms inflate its variance."""
        design = self.model_frame.design
        factorization = self.solution.factorization
        is_slope = factorization.kept.copy()
        is_slope[: int(design.has_intercept)] = False
        root = design.convert_covariance_root(factorization.inverse_root, factorization)
        root = root[is_slope, factorization.rank - is_slope.sum() :]
        correlation_root = root / np.hypot.reduce(root, axis=1, initial=0.0, keepdims=True)
        inflation = np.full(len(design.terms), np.nan)
        inflation[is_slope] = np.linalg.norm(np.linalg.inv(correlation_root), axis=0) ** 2
        return pd.Series(inflation, build_term_index(design.term_names), name="vif").iloc[int(design.has_intercept) :]

    @property
    def anova(self) -> pd.DataFrame:
        """Sequential (type I) sums of squares with classical F tests: what each source adds to those before it."""
        design = self.model_frame.design
        df = self.summary["df_residual"]
        sources = [term.source for term in itertools.compress(design.terms, self.solution.factorization.kept)]
        effects = self.solution.factorization.root @ self.solution.coefficients
        squared_effects = pd.Series(effects**2, sources).iloc[len(effects) - self.summary["df_model"] :]
        table = squared_effects.groupby(level=0, sort=False).agg(df="size", sum_sq="sum")
        table = pd.concat([table, pd.DataFrame({"df": df, "sum_sq": self.summary["rss"]}, ["Residuals"])])
        table["mean_sq"] = table["sum_sq"] / table["df"].where(table["df"] > 0)
        noise_variance = self.summary["sigma"] ** 2 or np.nan
        table["statistic"] = np.append(table["mean_sq"].to_numpy()[:-1] / noise_variance, np.nan)
        table["p_value"] = special.fdtrc(table["df"].to_numpy(float), df, table["statistic"].to_numpy())
        return table.rename_axis("source")


def fit_ols(
    model_frame: ModelFrame,
    spec: ModelSpec,
    *,
    covariance: str = CovarianceType.CLASSICAL,
    lags: int | None = None,
    autocorrelation: str = "none",
    absorb: Sequence[str] | None = None,
    instruments: Mapping[str, Sequence[str]] | None = None,
) -> LeastSquaresFit:
    """Fit `model_frame` for `spec`, with the keywords `covariance`, `lags`, `autocorrelation`, `absorb` and `instruments`."""
    design = model_frame.design
    choice = resolve_covariance(model_frame, covariance, lags)
    has_autocorrelation = autocorrelation == "ar1"
    if has_autocorrelation:
        _check_single_series(choice, has_absorb=bool(absorb), has_instruments=bool(instruments))
    system = solve_linear_system(model_frame, absorb, instruments, has_autocorrelation=has_autocorrelation)
    solution = system.solution
    factorization = solution.factorization

    estimator = CovarianceEstimator(model_frame, system.transform, choice)
    leverage = estimator.compute_leverage(system.matrix, factorization)
    estimate = estimator.estimate_covariance(system.matrix, system.residuals, factorization, leverage)
    directions = estimator.find_single_cluster_directions(estimate, factorization)
    estimate = replace(estimate, single_cluster_directions=directions)
    is_single_cluster = mark_single_cluster_terms(design, factorization, directions)
    first_slope = int(design.has_intercept and not absorb)  # An absorbed intercept is aliased.
    slopes_test = compute_wald_test(factorization, solution.coefficients, estimate, first_slope)
    if directions.size:
        slopes_test = replace(slopes_test, statistic=np.nan)

    summary = summarize_fit(model_frame, system, slopes_test)
    sigma = summary["sigma"]
    first_stage = build_first_stage_table(system, estimator)
    if first_stage is not None:
        summary["first_stage_f"] = float(first_stage["statistic"].astype(float).min(skipna=False))
    notes = [*model_frame.notes, *build_system_notes(model_frame, system, first_stage, choice.kind)]
    notes += build_fit_notes(model_frame, summary, leverage, choice.kind)
    notes += choice.build_notes(list(itertools.compress(design.term_names, is_single_cluster)))

    whitened = system.residuals if choice.frequencies is None else system.residuals / np.sqrt(choice.frequencies)
    measure_rows = partial(compute_influence, sigma=sigma, rank=system.rank, df=choice.observation_count - system.rank)
    studentized, cooks_distance = apply_blockwise(measure_rows, whitened, leverage)
    influence = {"leverage": leverage, "studentized": studentized, "cooks_distance": cooks_distance}
    is_classical = choice.kind is CovarianceType.CLASSICAL
    estimates = _convert_estimates(design, system, estimate, is_single_cluster, None if is_classical else sigma)
    return LeastSquaresFit(
        spec=spec,
        estimates=estimates,
        rows=build_rows_table(model_frame, model_frame.y - solution.residuals, solution.residuals, **influence),
        summary=summary,
        notes=tuple(notes),
        model_frame=model_frame,
        predictor=LeastSquaresPredictor(
            design=design,
            factorization=factorization,
            coefficients=solution.coefficients,
            covariance_root=estimate.root,
            single_cluster_directions=directions,
            sigma=sigma,
            df=estimate.df,
            compute_df=estimate.compute_df,
            min_term_df=float(np.fmin.reduce(np.ravel(estimates.df), initial=estimate.df)),
            weights_name=spec.parameters.get(WEIGHTS.name),
            transform=system.transform,
            level_effects=system.level_effects,
            level_sigma=sigma if is_classical else np.nan,
        ),
        covariance_type=choice.kind,
        cluster=choice.clusters.name if choice.clusters else None,
        first_stage=first_stage,
        solution=solution,
        whitened_residuals=whitened,
    )


def _check_single_series(choice: CovarianceChoice, *, has_absorb: bool, has_instruments: bool) -> None:
    """Raise `DataError` for a keyword that cannot be combined with AR(1) errors."""
    conflicts = {
        "cluster": choice.clusters is not None,
        "frequency": choice.frequencies is not None,
        "covariance='HAC'": choice.kind is CovarianceType.HAC,
        "absorb": has_absorb,
        "instruments": has_instruments,
    }
    for keyword, is_given in conflicts.items():
        if is_given:
            raise DataError(f"autocorrelation='ar1' cannot be combined with {keyword}. Remove one of them.")


def _convert_estimates(
    design: Design,
    system: LinearSystem,
    estimate: CovarianceEstimate,
    is_single_cluster: BoolArray,
    classical_sigma: float | None,
) -> TermEstimates:
    """Return the listed terms of `system` with the covariance `estimate`, and the classical one for `classical_sigma`."""
    factorization = system.solution.factorization
    listed = slice(1 if system.transform.absorber else 0, None)
    root = design.convert_covariance_root(estimate.root, factorization)
    root[is_single_cluster] = np.nan
    unit_root = design.convert_covariance_root(factorization.inverse_root, factorization)[listed]
    df: float | FloatArray = estimate.df
    if estimate.compute_df is not None:
        df = estimate.compute_df.compute_row_dfs(unit_root @ factorization.root)
    basis = BasisEstimates(
        system.solution.coefficients,
        estimate.root,
        factorization.compute_null_space(),
        estimate.compute_df,
        estimate.single_cluster_directions,
    )
    classical_root = None if classical_sigma is None else unit_root * classical_sigma
    return TermEstimates(
        design.term_names[listed], system.estimates[listed], root[listed], df, basis, classical_root=classical_root
    )
