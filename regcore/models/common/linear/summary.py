"""The summary statistics, influence measures and notes of a least-squares fit, as R's `lm` defines them."""

import itertools
import math

import numpy as np
import pandas as pd

from regcore.design import ModelFrame
from regcore.design.aliasing import build_aliasing_notes
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray, is_constant
from regcore.models.common.covariance import CovarianceType
from regcore.models.common.linear.inference import CovarianceEstimator, WaldTest, compute_wald_test
from regcore.models.common.linear.system import LinearSystem
from regcore.models.result import build_term_index
from regcore.notes import Note

_WEAK_INSTRUMENT_F = 10  # Staiger and Stock's rule of thumb.


def compute_influence(
    residuals: FloatArray, leverage: FloatArray, *, sigma: float, rank: int, df: int
) -> tuple[FloatArray, FloatArray]:
    """Return externally studentized residuals and Cook's distances, from whitened `residuals` and `leverage`.

    `sigma`, `rank` and `df` are those of the fit.
    """
    complement = np.where(leverage < 1, 1 - leverage, np.nan)
    standardized = residuals / ((sigma or np.nan) * np.sqrt(complement))
    squared = standardized**2
    deleted_rss = df - squared  # The RSS without the row, in units of σ². At 0, the other rows are fitted exactly.
    deleted_rss[(deleted_rss < 1e-12 * df) | (df < 2)] = np.nan
    return standardized * np.sqrt((df - 1) / deleted_rss), squared * leverage / (complement * (rank or np.nan))


def summarize_fit(model_frame: ModelFrame, system: LinearSystem, slopes_test: WaldTest) -> dict[str, float]:
    """Return the summary of `system`, which solves `model_frame`. `slopes_test` tests every slope."""
    n = model_frame.observation_count
    y = model_frame.y
    solution = system.solution
    transform = system.transform
    has_intercept = model_frame.design.has_intercept
    df = n - system.rank
    rss = float(system.residuals @ system.residuals)
    effects = (solution.factorization.root @ solution.coefficients)[solution.factorization.rank - slopes_test.df :]
    explained = 0.0 if has_intercept and is_constant(y) else float(effects @ effects)
    r2 = explained / (explained + rss) if explained + rss else np.nan
    extras = {}
    if transform.absorber and not system.first_stage:
        extras["r2_within"] = r2
    if transform.absorber or system.first_stage:
        r2 = _compute_r2(model_frame, solution.residuals, is_centered=has_intercept)

    parameter_count = system.rank + 1  # σ counts as a parameter, as in R.
    log_likelihood = -n / 2 * (math.log(2 * math.pi * rss / n) + 1) if rss and not system.first_stage else np.nan
    if model_frame.weights is not None:
        log_likelihood += n / 2 * float(np.average(np.log(model_frame.weights), weights=model_frame.frequencies))
    if transform.autoregression:
        log_likelihood -= transform.autoregression.log_determinant / 2
        parameter_count += 1
        extras["rho"] = transform.autoregression.rho
    return {
        "n": n,
        "df_model": slopes_test.df,
        "df_residual": df,
        "rss": rss,
        "r2": r2,
        "adj_r2": 1 - (1 - r2) * (n - has_intercept) / df if df else np.nan,
        "r2_centered": r2 if has_intercept else _compute_r2(model_frame, solution.residuals, is_centered=True),
        "f": slopes_test.statistic,
        "f_p_value": slopes_test.p_value,
        "log_likelihood": log_likelihood,
        "aic": 2 * parameter_count - 2 * log_likelihood,
        "bic": math.log(n) * parameter_count - 2 * log_likelihood,
        "sigma": math.sqrt(rss / df) if df else np.nan,
    } | extras


def build_first_stage_table(system: LinearSystem, estimator: CovarianceEstimator) -> pd.DataFrame | None:
    """Return the test of the instruments of `system` for each endogenous term, under the covariance of `estimator`."""
    stage = system.first_stage
    if stage is None:
        return None
    model_frame = estimator.model_frame
    factorization = stage.factorization
    leverage = estimator.compute_leverage(stage.matrix, factorization)
    rows = []
    for column in system.transform.transform_columns(model_frame.build_raw_matrix()[:, stage.is_endogenous]).T:
        coefficients = stage.solve_coefficients(column)
        residuals = column - stage.matrix @ coefficients
        covariance = estimator.estimate_covariance(stage.matrix, residuals, factorization, leverage)
        test = compute_wald_test(factorization, coefficients, covariance, factorization.rank - stage.instrument_rank)
        rows.append((test.statistic, test.df, test.denominator_df, test.p_value))
    names = list(itertools.compress(model_frame.design.term_names, stage.is_endogenous))
    return pd.DataFrame(rows, build_term_index(names), ["statistic", "df", "denominator_df", "p_value"])


def build_fit_notes(
    model_frame: ModelFrame, summary: dict[str, float], leverage: FloatArray, covariance_type: CovarianceType
) -> list[Note]:
    """Return the notes on a degenerate fit of `model_frame`, given its `summary`, `leverage` and `covariance_type`."""
    notes = []
    target = model_frame.target
    if not summary["df_residual"]:
        message = "There are no more rows than coefficients, so the fit is exact and has no standard errors or tests."
        notes.append(Note("too_few_rows", message))
    elif not summary["rss"] and is_constant(model_frame.y):
        notes.append(Note("constant_target", f"{target} has only one value, so there is no variation to explain."))
    elif not summary["rss"]:
        message = "The fit passes through every point, so there is no noise from which to estimate standard errors."
        notes.append(Note("exact_fit", message))
    elif leverage.max() == 1:
        labels = model_frame.target_column.index[leverage == 1]
        message = (
            f"Leverage is 1 in {'row' if len(labels) == 1 else 'rows'} {format_list(labels)}: the fit must pass through "
            "such a point, so its studentized residual and Cook's distance are undefined."
        )
        if covariance_type is CovarianceType.HC2:
            message += " So is the HC2 standard error of each term that it decides."
        elif covariance_type is CovarianceType.HC3 and math.isnan(summary["f"]):
            message += f" {covariance_type} standard errors are undefined too."
        notes.append(Note("leverage_one", message))
    if not model_frame.design.has_intercept:
        message = f"Without an intercept, R² is uncentered: it compares the fit with 0, not with the mean of {target}."
        if summary["r2_centered"] < 0:
            message += f" This fit is worse than that mean: its centered R² is {summary['r2_centered']:.4g}."
        notes.append(Note("no_intercept", message))
    return notes


def build_system_notes(
    model_frame: ModelFrame, system: LinearSystem, first_stage: pd.DataFrame | None, covariance_type: CovarianceType
) -> list[Note]:
    """Return the notes on aliasing, weights, absorption, AR(1) errors and instruments for `system`, which solves `model_frame`.

    `first_stage` and `covariance_type` are those of the fit.
    """
    transform = system.transform
    if transform.absorber:
        notes = _build_absorption_notes(model_frame, system, covariance_type)
    else:
        notes = build_aliasing_notes(model_frame, system.solution.factorization)
    if model_frame.weights is not None:
        message = "σ is for a row of weight 1. A new row has a prediction interval only if it has a weight."
        notes.append(Note("weighted", message))
    if transform.autoregression:
        message = (
            f"The rows are taken in their order, and each error has a correlation of {transform.autoregression.rho:z.2f} "
            "with the one before. The estimates and their standard errors allow for that."
        )
        notes.append(Note("autocorrelation", message))
    if first_stage is not None:
        notes.append(
            Note("instruments", "Two-stage least squares has no likelihood or AIC, and its R² can be negative.")
        )
        weak_terms = first_stage.index[~(first_stage["statistic"] >= _WEAK_INSTRUMENT_F)]
        if len(weak_terms):
            message = (
                f"The first-stage F does not reach {_WEAK_INSTRUMENT_F} for {format_list(weak_terms)}. With weak "
                "instruments, the estimates are biased and the intervals mislead."
            )
            notes.append(Note("weak_instruments", message))
    return notes


def _build_absorption_notes(
    model_frame: ModelFrame, system: LinearSystem, covariance_type: CovarianceType
) -> list[Note]:
    factors = system.transform.factors
    names = format_list(factor.name for factor in factors)
    message = f"Each level of {names} has its own effect. Those effects replace the intercept, and are not listed."
    if system.transform.absorber and system.transform.absorber.inverse is None:
        message += " With so many levels, leverages and intervals for predictions are not computed."
    elif covariance_type is not CovarianceType.CLASSICAL:
        message += " They have no robust standard errors, so predictions have no intervals."
    notes = [Note("absorbed", message)]
    aliased = list(itertools.compress(model_frame.design.term_names, ~system.solution.factorization.kept))[1:]
    if aliased:
        message = f"Left out, because {names} and the earlier terms determine them exactly: {format_list(aliased)}."
        notes.append(Note("aliased", message))
    return notes


def _compute_r2(model_frame: ModelFrame, residuals: FloatArray, *, is_centered: bool) -> float:
    """Return 1 − RSS/TSS under the weights of `model_frame`, where TSS is about the mean if `is_centered`."""
    y = model_frame.y
    weights = model_frame.total_weights
    if is_centered and is_constant(y):
        return np.nan
    deviations = y - np.average(y, weights=weights) if is_centered else y
    if weights is not None:
        deviations = deviations * np.sqrt(weights)
        residuals = residuals * np.sqrt(weights)
    scale = np.abs(deviations).max() or np.nan  # The squares of tiny values would underflow.
    return 1 - float(np.linalg.norm(residuals / scale) / np.linalg.norm(deviations / scale)) ** 2
