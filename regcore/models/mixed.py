"""The linear mixed model y = X·β + Z·b + ε, by restricted or full maximum likelihood, as in R's lme4 and lmerTest."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import EPSILON, FloatArray
from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.covariance import WEIGHTS
from regcore.models.common.estimable import build_estimable_basis, summarize_errors
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.random_effects.factors import RANDOM_INTERCEPT, EncodedFactor, add_random_intercept, fit_factors
from regcore.models.random_effects.prediction import MixedPredictor
from regcore.models.random_effects.result import MixedFit, compute_relative_variances
from regcore.models.random_effects.satterthwaite import ContrastDf
from regcore.models.result import TermEstimates, build_rows_table
from regcore.models.solvers.mixed.optimizer import MixedSolution, solve_mixed
from regcore.models.solvers.mixed.system import MAX_FACTORIZATION_COST, MixedSystem
from regcore.models.spec import ModelSpec
from regcore.notes import Note

_MIN_RELIABLE_GROUP_COUNT = 5
_MIN_NOISE_FRACTION = 1e-7  # Of the spread between groups. Below it, the likelihood is unbounded up to rounding.


def fit_mixed(model_frame: ModelFrame, spec: ModelSpec, *, reml: bool) -> MixedFit:
    """Fit `model_frame` for `spec`, by restricted maximum likelihood if `reml` and otherwise by maximum likelihood."""
    model_frame = add_random_intercept(model_frame)
    y = model_frame.y
    basis, matrix = build_estimable_basis(model_frame)
    fixed = matrix @ basis.kept_factorization.inverse_root
    groups = fit_factors(model_frame, fixed)
    # The solver gets orthonormal columns and scaled least-squares residuals, so units and offsets cost no accuracy.
    shift = fixed.T @ y
    shift += fixed.T @ (y - fixed @ shift)
    residuals = y - fixed @ shift
    y_scale = float(np.abs(residuals).max())
    if y_scale <= 100 * EPSILON * np.abs(y).max():
        raise DataError(
            f"{model_frame.target} is constant or fitted exactly by the predictors, so no variation is left for the "
            "groups. Choose another target, or use fewer predictors."
        )
    weights = model_frame.weights
    solution = solve_mixed(_build_system(model_frame, np.column_stack([fixed, residuals / y_scale]), groups), reml=reml)
    predictor = MixedPredictor(
        basis=basis,
        factors=tuple(item.factor for item in groups),
        solution=solution,
        shift=shift,
        y_scale=y_scale,
        noise_ratio=1.0 if weights is None else float(weights.mean()),
    )
    posterior = predictor.posterior
    marginal = fixed @ (shift + posterior.coefficients * y_scale)
    fitted = marginal + predictor.build_random_matrix(groups) @ posterior.effects * y_scale
    return MixedFit(
        spec=spec,
        estimates=_build_estimates(predictor),
        rows=build_rows_table(
            model_frame, fitted, y - fitted, marginal_fitted=marginal, marginal_residual=y - marginal
        ),
        summary=summarize_errors(y, fitted) | _summarize_fit(predictor, groups, marginal),
        notes=(*basis.build_notes(), *_build_notes(solution, groups)),
        model_frame=model_frame,
        predictor=predictor,
        groups=tuple(groups),
    )


def _build_system(model_frame: ModelFrame, data: FloatArray, groups: Sequence[EncodedFactor]) -> MixedSystem:
    """Reduce `data`, which is [X y], and `groups` with the weights of `model_frame`, or raise `DataError`."""
    columns = [item.columns for item in groups]
    if model_frame.weights is not None:
        row_scales = np.sqrt(model_frame.weights / model_frame.weights.mean())[:, None]
        data = data * row_scales
        columns = [block * row_scales for block in columns]
    shapes = [item.factor.shape for item in groups]
    system = MixedSystem.from_rows(data, shapes, [item.codes for item in groups], columns)
    if system.trailing is not None and system.trailing.cost > MAX_FACTORIZATION_COST:
        raise DataError(
            f"{format_list(item.factor.name for item in groups)} have too many crossed groups to fit. "
            "Use a sample of the groups, or fewer random terms."
        )
    if system.within[-1, -1] < _MIN_NOISE_FRACTION**2 * (data[:, -1] @ data[:, -1]) or _is_fitted_within(system):
        raise DataError(
            f"{model_frame.target} has no noise within the groups of {groups[0].factor.name}, so the variances cannot "
            "be estimated. Keep one row for each group and fit least squares."
        )
    return system


def _is_fitted_within(system: MixedSystem) -> bool:
    """Return whether X explains all of the variation of y within the leading groups of `system`."""
    gram = system.within
    eigenvalues, eigenvectors = np.linalg.eigh(gram[:-1, :-1])
    is_kept = eigenvalues > _MIN_NOISE_FRACTION**2  # The columns of X have unit norm.
    explained = np.square(gram[-1, :-1] @ eigenvectors[:, is_kept]) @ (1 / eigenvalues[is_kept])
    within_df = system.row_count - np.count_nonzero(system.group_roots.any(axis=2)) - is_kept.sum()
    return bool(within_df > 0 and explained > (1 - 1000 * EPSILON) * gram[-1, -1])


def _build_estimates(predictor: MixedPredictor) -> TermEstimates:
    basis = predictor.basis
    posterior = predictor.posterior
    to_kept = basis.kept_factorization.inverse_root
    coefficients = to_kept @ (predictor.shift + posterior.coefficients * predictor.y_scale)
    if not predictor.solution.converged:
        return basis.convert_estimates(coefficients, df=math.nan)
    solver_root = posterior.coefficient_root * math.sqrt(posterior.variance)
    root = solver_root * predictor.y_scale
    contrast_df = ContrastDf.from_solution(predictor.solution, solver_root, basis.factorization.inverse_root @ root)
    estimates = basis.convert_estimates(coefficients, to_kept @ root, compute_df=contrast_df)
    assert estimates.covariance_root is not None
    return replace(estimates, df=contrast_df.compute_root_dfs(estimates.covariance_root))


def _summarize_fit(predictor: MixedPredictor, groups: Sequence[EncodedFactor], marginal: FloatArray) -> dict[str, Any]:
    """Return the summary's entries for the model, where `marginal` is X·β on the training rows."""
    solution = predictor.solution
    posterior = predictor.posterior
    deviance = _compute_deviance(predictor)
    parameter_count = len(predictor.shift) + len(solution.coordinates) + 1
    fixed_variance = float(np.var(marginal / predictor.y_scale, ddof=1)) / posterior.variance
    group_variance = float(compute_relative_variances(predictor, groups).sum())
    random_variance = group_variance + predictor.noise_ratio
    return {
        "reml": solution.deviance.reml,
        "sigma": math.sqrt(posterior.variance * predictor.noise_ratio) * predictor.y_scale,
        "log_likelihood": -deviance / 2,
        "parameter_count": parameter_count,
        "aic": deviance + 2 * parameter_count,
        "bic": deviance + math.log(len(marginal)) * parameter_count,
        "icc": group_variance / random_variance,
        "r2_marginal": fixed_variance / (fixed_variance + random_variance),
        "r2_conditional": (fixed_variance + group_variance) / (fixed_variance + random_variance),
        "singular": any(solution.mark_singular_factors()),
        "converged": solution.converged,
    }


def _compute_deviance(predictor: MixedPredictor) -> float:
    """Return the deviance in the user's units. The restricted one depends on the scale of X, and uses the raw terms."""
    reml = predictor.solution.deviance.reml
    elimination = predictor.posterior.elimination
    basis = predictor.basis
    deviance = elimination.compute_deviance(reml=reml)
    deviance += 2 * elimination.system.count_residual_df(reml=reml) * math.log(predictor.y_scale)
    if basis.model_frame.weights is not None:
        deviance -= np.log(basis.model_frame.weights / predictor.noise_ratio).sum()
    if reml:
        kept = basis.factorization.kept
        deviance -= 2 * np.linalg.slogdet(basis.model_frame.design.conversion_matrix[np.ix_(kept, kept)]).logabsdet
        deviance -= 2 * np.linalg.slogdet(basis.kept_factorization.inverse_root).logabsdet
    return float(deviance)


def _build_notes(solution: MixedSolution, groups: Sequence[EncodedFactor]) -> list[Note]:
    if not solution.converged:
        message = (
            "The fit failed: the likelihood had not reached a maximum. The values are only where the solver stopped, "
            "and have no tests or intervals. Use fewer random terms."
        )
        return [Note("not_converged", message)]
    notes = []
    factors = [item.factor for item in groups]
    for factor in itertools.compress(factors, solution.mark_singular_factors()):
        if factor.shape.width == 1:
            finding = f"the variance between groups of {factor.name} is estimated as 0. They differ no more than noise "
            finding += "alone would make them"
        else:
            finding = f"among the effects of {factor.name}, a variance is estimated as 0 or a correlation as ±1. The "
            finding += "data do not support that many random terms, so try fewer"
        notes.append(Note("singular_fit", f"The fit is singular: {finding}."))
    if not notes and not solution.is_identified:
        message = (
            "The data do not determine every variance and correlation: other values fit equally well. A random slope "
            "needs a predictor that varies within groups. Use fewer random terms."
        )
        notes.append(Note("not_identified", message))
    for factor in factors:
        if len(factor.levels) < _MIN_RELIABLE_GROUP_COUNT:
            message = f"{factor.name} has only {len(factor.levels)} groups, so the variance between them is imprecise."
            notes.append(Note("few_groups", message))
    return notes


DEFINITION = ModelDefinition(
    name="mixed",
    title="Mixed, for grouped rows",
    menu_group=MenuGroup.LINEAR,
    menu_order=50,
    fit=fit_mixed,
    parameters=(
        RANDOM_INTERCEPT,
        Parameter(name="reml", kind=ParameterKind.BOOLEAN, default=True, label="Restricted likelihood (REML)"),
        WEIGHTS,
    ),
    capabilities=frozenset({Capability.LOG_TARGET, Capability.COVARIANCE, Capability.RANDOM_TERMS}),
    relative_cost=10,
)
