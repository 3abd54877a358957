"""The estimates and predictions that multinomial and ordinal regression share."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import override

import numpy as np
import pandas as pd
from scipy import special

from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray, IntArray, iter_row_blocks
from regcore.models.common.clusters import mark_single_cluster_terms
from regcore.models.common.covariance import COVARIANCE, CovarianceType, resolve_covariance
from regcore.models.common.estimable import EstimableBasis, summarize_errors
from regcore.models.common.generalized import compute_ratios, summarize_likelihood
from regcore.models.common.sandwich import LEVERAGE_TYPES, estimate_score_covariance
from regcore.models.common.targets import ClassTarget
from regcore.models.glm import GLMSolution
from regcore.models.links import LOGIT
from regcore.models.multiclass import fit_classes
from regcore.models.result import (
    BasisEstimates,
    EncodedRows,
    Fit,
    TermEstimates,
    build_rows_table,
    compute_critical_value,
)
from regcore.models.solvers.multiclass import ClassLikelihood
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.reweighting import build_convergence_notes

SCORE_COVARIANCE = replace(
    COVARIANCE,
    choices=frozendict({name: label for name, label in COVARIANCE.choices.items() if name not in LEVERAGE_TYPES}),
)
_ZERO_TOLERANCE = 1e-9  # A smaller relative component of a null vector is rounding error on an exact zero.


@dataclass(frozen=True, eq=False)
class ClassPredictor(ABC):
    """Predicts each class's probability. Its interval is a Wald interval for its logit, by the delta method."""

    basis: EstimableBasis
    solution: GLMSolution
    levels: tuple[object, ...]
    positive_index: int
    df: float = math.inf

    @abstractmethod
    def compute_probabilities(self, matrix: FloatArray) -> FloatArray:
        """Return the (rows, classes) probabilities for `matrix`, which has the kept columns of `basis`."""

    @abstractmethod
    def compute_gradients(self, matrix: FloatArray, probabilities: FloatArray, class_index: int) -> FloatArray:
        """Return the (rows, q) gradients of the column `class_index` of `probabilities`, which are for `matrix`."""

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return the prediction columns for `rows`, with intervals at `level`."""
        matrix, is_extrapolated = self.basis.build_matrix(rows)
        probabilities = self.compute_probabilities(matrix)
        errors = np.empty_like(probabilities)
        for block in iter_row_blocks(rows.count, len(self.solution.coefficients)):
            for index in range(len(self.levels)):
                gradients = self.compute_gradients(matrix[block], probabilities[block], index)
                errors[block, index] = self.solution.compute_standard_errors(gradients)
        logits = special.logit(probabilities)
        margins = compute_critical_value(level, self.df) * errors / (probabilities * (1 - probabilities))
        tables = {
            "probability": probabilities,
            "conf_low": LOGIT.compute_mean(logits - margins),
            "conf_high": LOGIT.compute_mean(logits + margins),
        }
        positive_columns = (table[:, self.positive_index] for table in tables.values())
        columns = dict(zip(("fitted", "conf_low", "conf_high"), positive_columns, strict=True))
        for prefix, table in tables.items():
            columns |= {f"{prefix}|{name}": column for name, column in zip(self.levels, table.T, strict=True)}
        return columns | {"extrapolated": is_extrapolated}


@dataclass(frozen=True, kw_only=True, eq=False)
class MulticlassFit(Fit):
    """A `Fit` whose `fitted` values are probabilities of `summary["positive"]`, one of the classes `levels`.

    design_term_indices: for each row of `terms`, its index in the design's terms. A threshold has the intercept's.
    """

    levels: tuple[object, ...]
    covariance_type: str
    design_term_indices: IntArray = field(repr=False)
    predictor: ClassPredictor = field(repr=False)

    @property
    def odds_ratios(self) -> pd.DataFrame:
        """By term other than a threshold, the factor by which one more unit multiplies the odds, with its interval."""
        return compute_ratios(self.terms.iloc[self.threshold_count :], "odds_ratio")

    def select_probabilities(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the probabilities in `table`, which is `rows` or a prediction, with one column for each class."""
        return table[[f"probability|{level}" for level in self.levels]].set_axis(list(self.levels), axis=1)

    @override
    def predict(self, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """Return `Fit.predict` of `frame` at `level`, with each class's probability and `predicted_class`."""
        predictions = super().predict(frame, level)
        probabilities = self.select_probabilities(predictions).to_numpy()
        codes = np.where(np.isnan(probabilities).any(axis=1), -1, probabilities.argmax(axis=1))
        return predictions.assign(predicted_class=pd.Categorical.from_codes(codes, pd.Index(self.levels)))


@dataclass(frozen=True, eq=False)
class TermLayout:
    """The reported terms of a model that has several equations on one design.

    equations: for each, the (kept columns, q) map from the model's coefficients to that equation's.
    names, equation_indices, design_indices, signs: by term, its name, its position in those equations, and its sign.
    """

    equations: list[FloatArray]
    names: list[str]
    equation_indices: IntArray
    design_indices: IntArray
    signs: FloatArray
    threshold_count: int = 0

    def collect_terms(self, convert: Callable[[FloatArray], np.ndarray]) -> np.ndarray:
        """Return each reported term's row of `convert(equation)`, which has one row for each design term."""
        return np.array([convert(equation) for equation in self.equations])[self.equation_indices, self.design_indices]


def fit_multiclass(
    spec: ModelSpec,
    basis: EstimableBasis,
    matrix: FloatArray,
    target: ClassTarget,
    likelihood: ClassLikelihood,
    layout: TermLayout,
    predictor_type: type[ClassPredictor],
    covariance: str,
    lags: int | None,
) -> MulticlassFit:
    """Maximize `likelihood` for `target` on the kept columns `matrix` of `basis`, and return the result for `spec`.

    `layout` names the terms, `predictor_type` predicts, and `covariance` and `lags` select the standard errors.
    """
    model_frame = basis.model_frame
    choice = resolve_covariance(model_frame, covariance, lags)
    dropped_count = matrix.shape[1] - likelihood.matrix.shape[1]  # Thresholds replace the constant column.
    solution, log_likelihood = fit_classes(likelihood, basis.kept_factorization.root[:, dropped_count:])
    estimates = _convert_estimates(basis, layout, solution, math.inf)
    notes = [*basis.build_notes(), *target.notes, *_build_separation_notes(basis, layout, solution, estimates)]
    df = math.inf
    if choice.kind is not CovarianceType.CLASSICAL and solution.converged and solution.support.rank:
        overlap = likelihood.fix_margins(solution.separated) if solution.separated.any() else likelihood
        scores = overlap.compute_scores(solution.coefficients) * likelihood.weights[:, None]
        estimate = estimate_score_covariance(choice, scores, solution.covariance_root)
        solution = replace(solution, covariance_root=estimate.root)
        is_single_cluster = np.zeros(len(layout.names), bool)
        if choice.clusters:
            df = estimate.df
            inverse_root = basis.kept_factorization.inverse_root
            leverage = np.square(matrix @ inverse_root).sum(axis=1)
            directions = choice.clusters.find_single_cluster_directions(matrix, inverse_root, leverage)
            is_marked = mark_single_cluster_terms(
                model_frame.design, basis.factorization, basis.expand_rows(directions)
            )
            is_single_cluster = is_marked[layout.design_indices]
        estimates = replace(_convert_estimates(basis, layout, solution, df), classical_root=estimates.covariance_root)
        if estimates.covariance_root is not None:
            estimates.covariance_root[is_single_cluster] = np.nan
        notes += choice.build_notes(list(itertools.compress(layout.names, is_single_cluster)))

    predictor = predictor_type(basis, solution, target.levels, target.positive_index, df)
    probabilities = predictor.compute_probabilities(matrix)
    fitted = probabilities[:, target.positive_index]
    observed = (target.codes == target.positive_index).astype(np.float64)
    totals = likelihood.class_totals
    null_shares = totals / totals.sum() if model_frame.design.has_intercept else 1 / len(totals)
    null_deviance = -2 * float(special.xlogy(totals, null_shares).sum())
    positive = target.levels[target.positive_index]
    summary = summarize_errors(observed, fitted, model_frame.frequencies) | {
        "df_residual": model_frame.observation_count - len(solution.coefficients),
        "deviance": abs(2 * log_likelihood),
        "null_deviance": null_deviance,
        "pseudo_r2": 1 + 2 * log_likelihood / null_deviance,
        **summarize_likelihood(model_frame, log_likelihood, len(solution.coefficients)),
        "accuracy": float(np.average(probabilities.argmax(axis=1) == target.codes, weights=model_frame.frequencies)),
        "converged": solution.converged,
        "separation": solution.separation_kind,
        "levels": target.levels,
        "positive": positive,
        "negative": f"not {positive}",
    }
    class_columns = {f"probability|{name}": column for name, column in zip(target.levels, probabilities.T, strict=True)}
    return MulticlassFit(
        spec=spec,
        estimates=estimates,
        rows=build_rows_table(model_frame, fitted.copy(), observed - fitted, observed=observed, **class_columns),
        summary=summary,
        notes=(*notes, *build_convergence_notes(solution)),
        link=LOGIT,
        model_frame=model_frame,
        predictor=predictor,
        blockwise=not solution.separated.any(),
        threshold_count=layout.threshold_count,
        levels=target.levels,
        covariance_type=str(choice.kind),
        design_term_indices=layout.design_indices,
    )


def _convert_estimates(basis: EstimableBasis, layout: TermLayout, solution: GLMSolution, df: float) -> TermEstimates:
    """Return the estimates in the user's terms. Those that separation leaves undetermined are NaN."""
    null_space = solution.support.compute_null_space()
    null_space[np.abs(null_space) < _ZERO_TOLERANCE * np.abs(null_space).max(axis=0, initial=0.0)] = 0.0
    is_undetermined = layout.collect_terms(lambda equation: basis.mark_varying_terms(equation @ null_space))
    values = layout.collect_terms(lambda equation: basis.convert_estimates(equation @ solution.coefficients).values)
    values = np.where(is_undetermined, np.nan, values * layout.signs)
    if not np.isfinite(solution.covariance_root).all():
        return TermEstimates(layout.names, values)
    design = basis.model_frame.design

    def convert_root(equation: FloatArray) -> FloatArray:
        return design.convert_covariance_root(
            basis.expand_rows(equation @ solution.covariance_root), basis.factorization
        )

    root = layout.collect_terms(convert_root) * layout.signs[:, None]
    root[is_undetermined] = np.nan
    # Each aliased term has one null direction in each equation that reports it.
    aliased_null_space = basis.factorization.compute_null_space()[layout.design_indices] * layout.signs[:, None]
    blocks = [aliased_null_space]
    if not layout.threshold_count:
        indices = range(len(layout.equations))
        blocks = [aliased_null_space * (layout.equation_indices == index)[:, None] for index in indices]
    expansion = layout.collect_terms(basis.expand_rows) * layout.signs[:, None]
    basis_estimates = BasisEstimates(
        expansion @ solution.coefficients,
        expansion @ solution.covariance_root,
        np.hstack([*blocks, expansion @ null_space]),
    )
    return TermEstimates(layout.names, values, root, df, basis=basis_estimates)


def _build_separation_notes(
    basis: EstimableBasis, layout: TermLayout, solution: GLMSolution, estimates: TermEstimates
) -> list[Note]:
    if not solution.separated.any():
        return []
    target = basis.model_frame.target
    if solution.separated.all():
        message = (
            f"Complete separation: the predictors give every row's {target} perfectly. A steeper curve always fits "
            "better, so no finite estimates, p-values or odds ratios exist."
        )
    else:
        is_undetermined = np.isnan(estimates.values) & basis.factorization.kept[layout.design_indices]
        message = (
            f"Quasi-complete separation: the predictors rule out a class of {target} in some rows, so no finite estimate "
            f"or p-value exists for {format_list(itertools.compress(layout.names, is_undetermined))}."
        )
    return [Note("separation", f"{message} For finite estimates, merge rare classes or use fewer terms.")]
