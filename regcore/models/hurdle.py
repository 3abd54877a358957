"""The hurdle model: E[y] = P(y > 0)·E[y | y > 0], by logistic regression and log-link gamma regression."""

import math
from dataclasses import dataclass, field

import numpy as np
lazy from scipy import linalg

from regcore.design import ModelFrame
from regcore.design.variables import MAX_MAGNITUDE
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray, apply_blockwise, compute_hypot
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.binary import BinaryTarget, build_binary_fit, describe_separation
from regcore.models.common.estimable import EstimableBasis, build_estimable_basis, summarize_errors
from regcore.models.common.generalized import format_undetermined_terms
from regcore.models.common.glm_errors import estimate_errors
from regcore.models.common.nonnegative import build_all_zero_note, build_tweedie_fit, validate_nonnegative_target
from regcore.models.families import Binomial, Tweedie
from regcore.models.glm import GLMSolution, fit_glm
from regcore.models.links import LOG, LOGIT
from regcore.models.logistic import LogisticFit
from regcore.models.result import (
    BasisEstimates,
    EncodedRows,
    Fit,
    TermEstimates,
    build_rows_table,
    compute_critical_value,
)
from regcore.models.spec import ModelSpec
from regcore.notes import Note

_GAMMA_POWER = 2.0


@dataclass(frozen=True, kw_only=True, eq=False)
class HurdleFit(Fit):
    """A `Fit` with its two parts, which share its `spec`. `amount` fits the positive rows, and is None without any."""

    occurrence: LogisticFit = field(repr=False)
    amount: Fit | None = field(repr=False)


@dataclass(frozen=True, eq=False)
class HurdlePredictor:
    """Multiplies the predictions of the two parts. `dispersion` and `df` belong to the `amount` part."""

    basis: EstimableBasis
    occurrence: GLMSolution
    amount: GLMSolution | None
    dispersion: float
    df: int

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return the prediction columns for `rows`, with intervals at `level`."""
        matrix, is_extrapolated = self.basis.build_matrix(rows)
        log_odds, log_odds_error = self.occurrence.predict(matrix)
        log_amount, log_amount_error = self.amount.predict(matrix) if self.amount else np.full((2, rows.count), np.nan)
        fitted, probability, amount = _combine_parts(log_odds, log_amount)
        # The parts are independent, so their variances add on the log scale. A probability of exactly 1 adds none.
        log_probability_error = np.where(log_odds == np.inf, 0.0, (1 - probability) * log_odds_error)
        log_error = compute_hypot(log_probability_error, math.sqrt(self.dispersion) * log_amount_error)
        margin_factor = np.exp(compute_critical_value(level, self.df) * log_error)
        return {
            "fitted": fitted,
            "conf_low": fitted / margin_factor,
            "conf_high": fitted * margin_factor,
            "probability": probability,
            "amount": amount,
            "extrapolated": is_extrapolated,
        }


def fit_hurdle(model_frame: ModelFrame, spec: ModelSpec) -> HurdleFit:
    """Fit both parts to `model_frame` for `spec`, on the same terms."""
    y = validate_nonnegative_target(model_frame, spec)
    basis, matrix = build_estimable_basis(model_frame)
    occurrence_solution, occurrence_fit = _fit_occurrence(spec, basis, matrix)
    notes = [*basis.build_notes(), *occurrence_fit.notes]
    if y.any():
        amount_solution, amount_fit = _fit_amount(spec, basis, matrix)
        log_amount = amount_solution.compute_linear_predictor(matrix)
        dispersion = amount_fit.summary["dispersion"]
        predictor = HurdlePredictor(basis, occurrence_solution, amount_solution, dispersion, amount_solution.df)
        notes += amount_fit.notes
    else:
        amount_fit = None
        log_amount = np.full(len(y), np.nan)
        predictor = HurdlePredictor(basis, occurrence_solution, amount=None, dispersion=np.nan, df=0)

    fitted, probability, amount = apply_blockwise(_combine_parts, occurrence_solution.linear_predictor, log_amount)
    undefined_count = int(np.isnan(fitted).sum())
    if undefined_count:
        message = (
            f"The rows above 0 say too little about the amount in {format_count(undefined_count, 'other row')}, so those "
            "have no fitted value and the fit has no R². Use fewer terms."
        )
        notes.append(Note("no_amount", message))
    summary = summarize_errors(y, fitted) | {
        "zeros": int((y == 0).sum()),
        "dispersion": predictor.dispersion,
        "converged": occurrence_solution.converged and (predictor.amount is None or predictor.amount.converged),
    }
    return HurdleFit(
        spec=spec,
        estimates=_stack_estimates(occurrence_fit, amount_fit),
        rows=build_rows_table(model_frame, fitted, y - fitted, probability=probability, amount=amount),
        summary=summary,
        notes=tuple(notes),
        link=LOG,
        model_frame=model_frame,
        predictor=predictor,
        blockwise=occurrence_fit.blockwise,
        occurrence=occurrence_fit,
        amount=amount_fit,
    )


def _fit_occurrence(spec: ModelSpec, basis: EstimableBasis, matrix: FloatArray) -> tuple[GLMSolution, LogisticFit]:
    model_frame = basis.model_frame
    target = model_frame.target
    indicator = (model_frame.y > 0).astype(np.float64)
    likelihood = Binomial(indicator)
    solution = fit_glm(matrix, likelihood, basis.kept_factorization)
    notes = [Note("positive_class", f"The occurrence part gives the probability that {target} is above 0.")]
    if not indicator.any():
        notes.append(build_all_zero_note(model_frame))
    elif indicator.all():
        notes.append(Note("no_zeros", f"{target} is never 0, so only the amount part has anything to estimate."))
    elif solution.separated.any():
        notes.append(Note("separation", f"{describe_separation(basis, solution, indicator)} (Occurrence part.)"))
    errors = estimate_errors(basis, matrix, likelihood, solution, has_dispersion=False)
    binary_target = BinaryTarget(indicator, "above 0", "0")
    return solution, build_binary_fit(LogisticFit, spec, likelihood, solution, errors, binary_target, notes)


def _fit_amount(spec: ModelSpec, basis: EstimableBasis, matrix: FloatArray) -> tuple[GLMSolution, Fit]:
    model_frame = basis.model_frame
    rows = np.flatnonzero(model_frame.y > 0)
    likelihood = Tweedie(model_frame.y[rows], _GAMMA_POWER)
    matrix = matrix.T.take(rows, axis=1).T  # Unlike matrix[rows], this stays column-major.
    solution = fit_glm(matrix, likelihood)
    errors = estimate_errors(basis, matrix, likelihood, solution, has_dispersion=True)
    notes = []
    if not solution.support.kept.all():
        message = f"The rows above 0 do not determine {format_undetermined_terms(basis, solution)} in the amount part."
        notes.append(Note("aliased", message))
    positive_frame = model_frame.select_rows(rows)
    return solution, build_tweedie_fit(positive_frame, spec, likelihood, solution, errors, notes)


def _stack_estimates(occurrence_fit: Fit, amount_fit: Fit | None) -> TermEstimates:
    """Concatenate the parts' estimates. The parts are independent, so the covariance is block diagonal."""
    term_names = occurrence_fit.estimates.names
    term_count = len(term_names)
    amount = amount_fit.estimates if amount_fit else TermEstimates(term_names, np.full(term_count, np.nan))
    parts = (occurrence_fit.estimates, amount)
    covariance_root = np.zeros((2 * term_count, 2 * term_count))
    for start, part in zip((0, term_count), parts, strict=True):
        block = covariance_root[start : start + term_count, start : start + term_count]
        if part.covariance_root is None:
            block[:] = np.nan
        else:
            block[:, : part.covariance_root.shape[1]] = part.covariance_root
    basis = None
    if occurrence_fit.estimates.basis and amount.basis:
        bases = (occurrence_fit.estimates.basis, amount.basis)
        basis = BasisEstimates(
            np.concatenate([part.coefficients for part in bases]),
            linalg.block_diag(*(part.covariance_root for part in bases)),
            linalg.block_diag(*(part.null_space for part in bases)),
        )
    return TermEstimates(
        [f"{prefix}: {name}" for prefix in ("occurrence", "amount") for name in term_names],
        np.concatenate([part.values for part in parts]),
        covariance_root,
        np.repeat([part.df for part in parts], term_count),
        basis,
    )


def _combine_parts(log_odds: FloatArray, log_amount: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the mean, the probability and the amount. With a probability of 0, the mean is 0 even if the amount is NaN."""
    probability = LOGIT.compute_mean(log_odds)
    amount = np.exp(np.where(log_amount < math.log(MAX_MAGNITUDE), log_amount, np.nan))
    return np.where(probability == 0, 0.0, probability * amount), probability, amount


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    return (
        Equation(f"log-odds({target} > 0)", f"the odds that {target} is above 0 are", is_multiplicative=True),
        Equation(f"log(mean {target}, when above 0)", f"mean {target}, when above 0, is", is_multiplicative=True),
    )


DEFINITION = ModelDefinition(
    name="hurdle",
    title="Hurdle",
    menu_group=MenuGroup.NONNEGATIVE,
    menu_order=30,
    fit=fit_hurdle,
    target_kind=TargetKind.NONNEGATIVE,
    link=LOG,
    capabilities=frozenset({Capability.COVARIANCE, Capability.EXCESS_ZEROS}),
    build_equations=_build_equations,
    statistic_label="z or t",
)
