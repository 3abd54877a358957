"""Validation, fitting and notes for models of a target with two classes."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from regcore.design import ModelFrame
from regcore.design.variables import CategoricalVariable, fit_categorical_from_codes, fit_numeric_variable
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.models.common.estimable import EstimableBasis, build_estimable_basis, summarize_errors
from regcore.models.common.generalized import GeneralizedFit, summarize_likelihood
from regcore.models.common.glm_errors import QUASI, GLMErrors, build_overdispersion_notes, estimate_errors
from regcore.models.common.targets import validate_unlogged_classes, validate_whole_numbers
from regcore.models.families import Binomial, Proportions
from regcore.models.glm import GLMSolution, compute_null_deviance, fit_glm
from regcore.models.likelihood import Likelihood
from regcore.models.links import LOGIT, SymmetricLink
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import build_rows_table
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.reweighting import IRLSResult, build_convergence_notes

POSITIVE_CLASS = Parameter(
    name="positive",
    kind=ParameterKind.TARGET_LEVEL,
    default=None,
    label="Predict the chance of",
    affects_scores=False,
)
TRIALS = Parameter(
    name="trials", kind=ParameterKind.COLUMN, default=None, label="Out of how many trials", in_form=False
)


@dataclass(frozen=True, eq=False)
class BinaryTarget:
    """A target encoded as `y`, which is 1 for the label `positive` and 0 for the label `negative`.

    With `trials`, `y` is the proportion of them that are positive.
    """

    y: FloatArray
    positive: object
    negative: object
    trials: FloatArray | None = None

    def build_note(self, name: str) -> Note:
        """Return the note on which probability the model gives for the target `name`."""
        if self.trials is not None:
            return Note("positive_class", f"The model gives the probability that one trial counts toward {name}.")
        message = f"The model gives the probability that {name} is {self.positive}, not {self.negative}."
        return Note("positive_class", message)


@dataclass(frozen=True, kw_only=True, eq=False)
class BinaryFit(GeneralizedFit):
    """A `Fit` whose fitted values are probabilities of `summary["positive"]`."""


def encode_binary_target(model_frame: ModelFrame, positive: object) -> BinaryTarget:
    """Encode the target of `model_frame`. If `positive` is None, the later label in sorted order is positive."""
    target = model_frame.target
    validate_unlogged_classes(model_frame)
    if TRIALS.name in model_frame.auxiliary:
        if positive is not None:
            raise DataError(f"With trials, {target} is the number of successes, and has no classes. Remove positive.")
        return _encode_successes(model_frame)
    codes, labels = pd.factorize(model_frame.target_column)
    if len(labels) != 2:
        remedy = (
            "Add rows of the other class."
            if len(labels) == 1
            else "Group them into two, give trials, or choose another model."
        )
        raise DataError(
            f"This model needs two classes, but {target} has {format_count(len(labels), 'value')}. {remedy}"
        )
    variable, y = fit_categorical_from_codes(target, codes, labels)
    first, second = variable.levels
    code = 1 if positive is None else variable.encode_column(pd.Series([positive], dtype=object))[0]
    if np.isnan(code):
        raise DataError(f"{target} is never “{positive}”. Set positive to {first} or {second}.")
    return BinaryTarget(y, second, first) if code else BinaryTarget(1 - y, first, second)


def fit_binomial[FitType: BinaryFit](
    fit_type: type[FitType],
    model_frame: ModelFrame,
    spec: ModelSpec,
    target: BinaryTarget,
    link: SymmetricLink,
    covariance: str,
    lags: int | None,
    *,
    separation_remedy: str,
) -> FitType:
    """Return a `fit_type` for `spec`, of `target` on `model_frame` through `link`, with errors by `covariance` and `lags`.

    A note on separation ends in `separation_remedy`.
    """
    basis, matrix = build_estimable_basis(model_frame)
    weights = model_frame.total_weights
    if target.trials is not None:
        weights = target.trials if weights is None else target.trials * weights
    likelihood: Likelihood = Proportions(target.y, link=link, weights=weights)
    if link == LOGIT and target.trials is None:
        likelihood = Binomial(target.y, weights=weights)  # Twice as fast.
    solution = fit_glm(matrix, likelihood, basis.kept_factorization)
    errors = estimate_errors(basis, matrix, likelihood, solution, covariance, lags, has_dispersion=covariance == QUASI)
    notes = [*basis.build_notes(), target.build_note(model_frame.target)]
    if solution.separated.any():
        notes.append(Note("separation", f"{describe_separation(basis, solution, target.y)} {separation_remedy}"))
    if target.trials is not None and target.trials.max() > 1:
        notes += build_overdispersion_notes(errors, "Use covariance='quasi'.")
    return build_binary_fit(fit_type, spec, likelihood, solution, errors, target, notes)


def build_binary_fit[FitType: BinaryFit](
    fit_type: type[FitType],
    spec: ModelSpec,
    likelihood: Likelihood,
    solution: GLMSolution,
    errors: GLMErrors,
    target: BinaryTarget,
    notes: list[Note],
) -> FitType:
    """Return a `fit_type` for `spec` from the `solution` of `likelihood` for `target`, with `errors` and first `notes`."""
    basis = errors.predictor.basis
    rows, summary = build_rows_and_summary(basis.model_frame, likelihood, solution, target, basis.factorization.rank)
    if errors.has_dispersion:
        summary |= summarize_likelihood(basis.model_frame, np.nan, np.nan)
    if errors.has_dispersion or target.trials is not None:
        summary |= errors.summary
    if likelihood.link == LOGIT:
        summary["penalty"] = 0.0
    return fit_type(
        spec=spec,
        estimates=errors.estimates,
        rows=rows,
        summary=summary | {"separation": solution.separation_kind},
        notes=(*notes, *errors.notes, *build_convergence_notes(solution)),
        link=likelihood.link,
        model_frame=basis.model_frame,
        predictor=replace(errors.predictor, linear_predictor_column=_get_linear_predictor_name(likelihood)),
        blockwise=not solution.separated.any(),
        covariance_type=errors.covariance_type,
    )


def build_rows_and_summary(
    model_frame: ModelFrame, likelihood: Likelihood, result: IRLSResult, target: BinaryTarget, rank: float
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return `Fit.rows` and `Fit.summary` for the `result` of `likelihood` for `target`, with `rank` coefficients."""
    y = target.y
    fitted = likelihood.link.compute_mean(result.linear_predictor)
    deviance = likelihood.compute_deviance(result.linear_predictor)
    has_intercept = model_frame.design.has_intercept
    saturated = 0.0
    trial_deviance = (
        0.0  # That of the single trials around their rows' proportions. McFadden's R² is for single trials.
    )
    if target.trials is None:  # The closed form saves a pass over the rows.
        total_weight = len(y) if likelihood.weights is None else likelihood.weights.sum()
        share = np.average(y, weights=likelihood.weights) if has_intercept else 0.5
        null_deviance = float(2 * total_weight * (special.entr(share) + special.entr(1 - share)))
    else:
        null_deviance = compute_null_deviance(likelihood, has_intercept=has_intercept)
        trials = target.trials
        log_coefficients = -np.log1p(trials) - special.betaln(y * trials + 1, (1 - y) * trials + 1)
        trial_deviance = 2 * float(likelihood.apply_weights(special.entr(y) + special.entr(1 - y)).sum())
        saturated = likelihood.apply_weights(log_coefficients / trials).sum() - trial_deviance / 2
    summary = summarize_errors(y, fitted, model_frame.frequencies) | {
        "df_residual": model_frame.observation_count - rank,
        "deviance": deviance,
        "null_deviance": null_deviance,
        "pseudo_r2": (null_deviance - deviance) / (null_deviance + trial_deviance or np.nan),
        **summarize_likelihood(model_frame, float(saturated - deviance / 2), rank),
        "converged": result.converged,
        "positive": target.positive,
        "negative": target.negative,
    }
    finite_values = np.where(np.isfinite(result.linear_predictor), result.linear_predictor, np.nan)
    columns = {"observed": y, _get_linear_predictor_name(likelihood): finite_values}
    return build_rows_table(model_frame, fitted, y - fitted, **columns), summary


def describe_separation(basis: EstimableBasis, solution: GLMSolution, y: FloatArray) -> str:
    """Return sentences on which predictors separate the classes `y`, and which terms of `basis` `solution` lacks."""
    model_frame = basis.model_frame
    is_complete = solution.separated.all()
    terms = list(itertools.compress(model_frame.design.terms, basis.mark_undetermined_terms(solution.support)))
    predictors = model_frame.design.list_columns(*(key for term in terms for key, _ in term.parts))
    sufficient = [name for name in predictors if is_complete and _is_separated_by(model_frame, name, y == 1)]
    names = sufficient or predictors
    if len(names) == 1:
        subject = f"{names[0]} predicts"
    elif sufficient:
        subject = f"{format_list(names)} each predict"
    else:
        subject = f"{format_list(names)} together predict"
    if is_complete:
        return (
            f"Complete separation: {subject} every row's class perfectly. A steeper curve always fits better, so no "
            "finite estimates, p-values or odds ratios exist."
        )
    rows = format_count(int(solution.separated.sum()), "row")
    return (
        f"Quasi-complete separation: {subject} the class of {rows} perfectly, so no finite estimate or p-value exists "
        f"for {format_list(term.name for term in terms)}. Any other estimates come from the remaining rows."
    )


def _get_linear_predictor_name(likelihood: Likelihood) -> str:
    return "log_odds" if likelihood.link == LOGIT else likelihood.link.name


def _encode_successes(model_frame: ModelFrame) -> BinaryTarget:
    trial_column = model_frame.auxiliary[TRIALS.name]
    _, trials = fit_numeric_variable(trial_column, logged=False)
    successes = model_frame.y
    validate_whole_numbers(trial_column, trials, "Correct that value or choose another column.")
    validate_whole_numbers(model_frame.target_column, successes, "Give the number of successes, not their proportion.")
    is_invalid = (trials < 1) | (successes < 0) | (successes > trials)
    if is_invalid.any():
        position = int(is_invalid.argmax())
        raise DataError(
            f"{model_frame.target} is {successes[position]:g} and {trial_column.name} is {trials[position]:g} in row "
            f"{trial_column.index[position]}. A row needs at least 1 trial, and from 0 to that many successes. "
            "Correct or remove that row."
        )
    return BinaryTarget(successes / trials, "a success", "a failure", trials)


def _is_separated_by(model_frame: ModelFrame, predictor: str, is_positive: BoolArray) -> bool:
    positives = model_frame.values[predictor][is_positive]
    negatives = model_frame.values[predictor][~is_positive]
    if isinstance(model_frame.design.variables[predictor], CategoricalVariable):
        return not np.isin(positives, negatives).any()
    return bool(positives.min() > negatives.max() or negatives.min() > positives.max())
