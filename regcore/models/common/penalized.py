"""Ridge, lasso and elastic net: minimize RSS/n + λ·(α‖β‖₁ + (1 − α)‖β‖₂²) over the terms as named.

Penalized estimates are biased by design, so they have no standard errors, tests or intervals.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from regcore.crossval import Folds, assign_folds
from regcore.design import Design, ModelFrame
from regcore.design.variables import MAX_MAGNITUDE
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray, IntArray, is_constant, iter_row_blocks
from regcore.models.common.least_squares import fit_ols
from regcore.models.parameters import FOLDS, SEED, Parameter, ParameterKind
from regcore.models.result import EncodedRows, Fit, TermEstimates, build_rows_table, build_term_index
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.penalties import Path, Tuning, condense, solve_path, tune
from regcore.scores import compute_scores

# Returns the positions of the model frame's rows to tune on, and the folds of those rows.
type FoldBuilder = Callable[[ModelFrame], tuple[IntArray, Folds]]

PENALTY_PARAMETERS = (
    Parameter(
        name="penalty",
        kind=ParameterKind.FLOAT,
        default=None,
        label="Penalty λ",
        bounds=(0.0, MAX_MAGNITUDE**2),
        hint="Use one finite number, 0 or more. Leave it out to choose among many by cross-validation.",
        placeholder="Chosen by cross-validation",
    ),
    Parameter(name="standardize", kind=ParameterKind.BOOLEAN, default=True, label="Standardize the terms"),
    FOLDS,
    replace(SEED, label="Seed for choosing the penalty"),
)


def build_fixed_mix_parameter(title: str, mix: float) -> Parameter:
    """Return a `mix` parameter that accepts only the value `mix`, for the model called `title`."""
    return Parameter(
        name="mix",
        kind=ParameterKind.FLOAT,
        default=mix,
        label="Mix α",
        bounds=(mix, mix),
        hint=f"{title} always has mix {mix:g}. For any other, use the elastic_net model.",
        in_form=False,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class PenalizedFit(Fit):
    """A `Fit` with the penalized coefficients.

    weights: by term, the β in the penalty, which belongs to standardized terms unless `standardize` is False.
    tuning: the path and the validation curve, if cross-validation chose the penalty.
    """

    weights: pd.Series = field(repr=False)
    tuning: Tuning | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class PenalizedPredictor:
    """Predicts from the terms as named, with a `solution` at one penalty."""

    design: Design
    solution: Path

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return `fitted` for `rows`. There are no intervals, so `level` is unused."""
        matrix = self.design.build_raw_matrix(rows.values, rows.count)
        return {"fitted": self.solution.predict(matrix[:, int(self.design.has_intercept) :])[:, 0]}


def fit_penalized(
    model_frame: ModelFrame,
    spec: ModelSpec,
    *,
    penalty: float | None,
    mix: float,
    standardize: bool,
    folds: int | FoldBuilder,
    seed: int,
) -> PenalizedFit:
    """Fit `model_frame` for `spec` with λ = `penalty` and α = `mix`, on standardized terms if `standardize`.

    If `penalty` is None, it is chosen on `folds`: a number of folds to shuffle with `seed`, or a `FoldBuilder`.
    """
    x = build_slope_columns(model_frame)
    y = model_frame.y
    has_intercept = model_frame.design.has_intercept

    def fit_at_penalty(value: float) -> PenalizedFit:
        solution = solve_path(condense(x, y, standardize=standardize, intercept=has_intercept), value, mix)
        if value == 0:
            return _build_unpenalized_fit(model_frame, spec, solution)
        return _build_fit(model_frame, spec, x, solution)

    if penalty is not None:
        return fit_at_penalty(penalty)
    rows: IntArray | slice = slice(None)
    if callable(folds):
        rows, assignment = folds(model_frame)
    else:
        assignment = assign_folds(model_frame.row_count, folds, seed)
    tuning = tune(x[rows], y[rows], assignment, mix, standardize=standardize, intercept=has_intercept)
    best = tuning.path.select_penalty(tuning.validation.best)
    # The path already contains the solution, unless some rows belong to no fold.
    has_all_rows = len(y[rows]) == model_frame.row_count
    fit = _build_fit(model_frame, spec, x, best) if has_all_rows else fit_at_penalty(float(best.penalties[0]))
    return replace(
        fit,
        tuning=tuning,
        summary={**fit.summary, **_summarize_tuning(tuning)},
        notes=(*fit.notes, *assignment.notes, *_build_tuning_notes(tuning)),
    )


def build_slope_columns(model_frame: ModelFrame) -> FloatArray:
    """Return the raw matrix of `model_frame` without the intercept."""
    design = model_frame.design
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = model_frame.build_raw_matrix()
    for term, column in zip(design.terms, matrix.T, strict=True):
        has_power = any(name in design.polynomials and power > 1 for name, power in term.parts)
        # A predictor's own magnitude is already validated, so only a product can exceed the limit.
        if (has_power or len(term.parts) > 1) and not np.abs(column).max() <= MAX_MAGNITUDE:
            raise DataError(f"{term.name} goes beyond {MAX_MAGNITUDE:g}. Lower the degree or change the units.")
    return matrix[:, int(design.has_intercept) :]


def _build_fit(model_frame: ModelFrame, spec: ModelSpec, x: FloatArray, solution: Path) -> PenalizedFit:
    design = model_frame.design
    first_slope = int(design.has_intercept)
    fitted = np.concatenate([solution.predict(x[rows])[:, 0] for rows in iter_row_blocks(*x.shape)])
    # Adding these marks constant terms as NaN, and turns the solver's −0.0 into 0.0.
    nan_if_constant = np.where(solution.data.varying, 0.0, np.nan)
    estimates = np.append(solution.intercepts[:first_slope], solution.coefficients[0] + nan_if_constant)
    slope_names = build_term_index(design.term_names[first_slope:])
    return PenalizedFit(
        spec=spec,
        estimates=TermEstimates(design.term_names, estimates),
        rows=build_rows_table(model_frame, fitted, model_frame.y - fitted),
        summary=_summarize_fit(model_frame, fitted, solution),
        notes=(*model_frame.notes, *_build_notes(model_frame, solution)),
        model_frame=model_frame,
        predictor=PenalizedPredictor(design, solution),
        weights=pd.Series(solution.weights[0] + nan_if_constant, slope_names, name="weight"),
    )


def _build_unpenalized_fit(model_frame: ModelFrame, spec: ModelSpec, solution: Path) -> PenalizedFit:
    """Report least squares. Without a penalty the fit is independent of the basis, so the accurate one is used."""
    ols_fit = fit_ols(model_frame, spec)
    factorization = ols_fit.solution.factorization
    slopes = ols_fit.terms["estimate"].iloc[int(model_frame.design.has_intercept) :]
    weights = (slopes * solution.data.scale).rename("weight")
    residual_projection = ols_fit.solution.residuals @ model_frame.build_basis_matrix() @ factorization.inverse_root
    is_unique = bool(factorization.kept.all())
    summary = _summarize_fit(model_frame, ols_fit.rows["fitted"].to_numpy(), solution) | {
        "rss": ols_fit.summary["rss"],
        "r2": ols_fit.summary["r2"],
        "objective": ols_fit.summary["rss"] / model_frame.row_count,
        "optimality_gap": float(residual_projection @ residual_projection) / model_frame.row_count,
        "converged": True,
        "unique": is_unique,
        "nonzero": int((weights.abs() > 0).sum()),
    }
    notes = list(ols_fit.notes)
    if not is_unique:
        message = "With no penalty this answer is one of many. Any ridge penalty gives a single answer."
        notes.append(Note("not_unique", message))
    return PenalizedFit(
        spec=spec,
        estimates=ols_fit.estimates,
        rows=ols_fit.rows[["fitted", "residual"]],
        summary=summary,
        notes=tuple(notes),
        model_frame=model_frame,
        predictor=ols_fit.predictor,
        weights=weights,
    )


def _summarize_fit(model_frame: ModelFrame, fitted: FloatArray, solution: Path) -> dict[str, Any]:
    y = model_frame.y
    scores = compute_scores(y, fitted)
    total_sum_of_squares = scores.sst if model_frame.design.has_intercept else float(y @ y)
    return {
        "n": model_frame.row_count,
        "rss": scores.sse,
        "r2": 1 - scores.sse / total_sum_of_squares if total_sum_of_squares else np.nan,
        "penalty": float(solution.penalties[0]),
        "mix": solution.mix,
        "objective": float(solution.objective[0]),
        "optimality_gap": float(solution.gap[0]),
        "converged": bool(solution.converged[0]),
        "unique": bool(solution.unique[0]),
        "nonzero": int(solution.nonzero[0]),
    }


def _summarize_tuning(tuning: Tuning) -> dict[str, float]:
    validation = tuning.validation
    return {
        "folds": len(validation.errors),
        "cv_mse": float(validation.mean[validation.best]),
        "cv_std_error": float(validation.std_error[validation.best]),
        "penalty_one_se": float(tuning.path.penalties[validation.one_se]),
    }


def _build_tuning_notes(tuning: Tuning) -> list[Note]:
    if tuning.validation.best < len(tuning.path.penalties) - 1:
        return []
    return [Note("smallest_penalty", "The smallest penalty tried did best, so shrinking does little for these data.")]


def _build_notes(model_frame: ModelFrame, solution: Path) -> list[Note]:
    design = model_frame.design
    target = model_frame.target
    names = np.array(design.term_names[int(design.has_intercept) :], object)
    message = "Penalized estimates are shrunk on purpose, so the usual standard errors and tests do not apply."
    notes = [Note("no_inference", message)]
    if not solution.data.varying.all():
        constant_terms = format_list(names[~solution.data.varying])
        notes.append(Note("aliased", f"With only one value, {constant_terms} cannot be estimated: left out."))
    if not solution.unique[0]:
        interchangeable_terms = format_list(names[solution.find_interchangeable_columns(0)])
        message = (
            f"This answer is one of many: {interchangeable_terms} can trade weight with no "
            "change in the fit or the penalty. Ridge and elastic net have a single answer."
        )
        notes.append(Note("not_unique", message))
    if not solution.converged[0]:
        message = (
            f"The solver did not converge: the objective may be up to {solution.gap[0]:.3g} above its minimum. "
            "Use a larger penalty, or remove terms that nearly repeat others."
        )
        notes.append(Note("not_converged", message))
    if design.has_intercept and is_constant(model_frame.y):
        notes.append(Note("constant_target", f"{target} has only one value, so there is no variation to explain."))
    if not design.has_intercept:
        message = f"Without an intercept nothing is centered: R² compares the fit with 0, not the mean of {target}."
        notes.append(Note("no_intercept", message))
    return notes
