"""Generalized linear models on arrays: maximize a `Likelihood` of η = B·γ + offset, by Newton's method.

If no finite maximum exists, the separated rows are fitted at η = ±∞, and the other rows get an ordinary fit.
"""

from dataclasses import dataclass, replace

import numpy as np

from regcore.design.aliasing import mark_non_estimable_rows
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.linalg.least_squares import Factorization, compute_squared_row_norms, factorize_gram
from regcore.models.families import Binomial, Tweedie
from regcore.models.likelihood import Likelihood
from regcore.models.solvers.separation import SeparationCone, build_separation_cone, find_separated_rows
from regcore.reweighting import IRLSResult, IRLSStep, reweight

__all__ = ["Binomial", "GLMSolution", "Tweedie", "compute_null_deviance", "fit_glm", "fit_ridge_logistic"]

# Within this change of η, no weight changes by more than a factor of e, so a Newton step always descends.
_MAX_SAFE_CHANGE = 1.0
_MAX_ITER_BEFORE_SEPARATION_CHECK = 16  # Most fits take under ten iterations. Separated ones never converge.
_MAX_ITER = 300
_WARM_START_ROW_COUNT = 20_000
_MAX_WARM_START_EXTRAPOLATION = 2.0  # In η. Within this of the sample's range, no other row can be fitted far worse.
# In a large table, a factorization costs several steps. Weights this far out of date still gain two digits a step.
_LARGE_REFACTORIZATION_THRESHOLD = 0.01
_MAX_VARIANCE_RATIO = 1e8
# The prior standard deviation of η along each direction of unit variance. It is wide enough to be nearly flat.
_PRIOR_SCALE = 10.0


@dataclass(frozen=True)
class GLMSolution(IRLSResult):
    """A fit whose `linear_predictor`, which includes any offset, is ±∞ in the `separated` rows.

    support: the factorization of the rows that are not separated.
    covariance_root: R, where R·Rᵀ is the coefficients' covariance at a dispersion of 1.
    limit: gives η for new rows outside the span of `support`. A number applies to all such rows.
    penalized_coefficients: under separation, a weakly penalized fit, for the new rows that have no `limit`.
    """

    separated: BoolArray
    support: Factorization
    covariance_root: FloatArray
    limit: SeparationCone | float
    penalized_coefficients: FloatArray | None = None

    @property
    def df(self) -> int:
        """The residual degrees of freedom, to which separated rows do not count."""
        return len(self.linear_predictor) - int(self.separated.sum()) - self.support.rank

    @property
    def separation_kind(self) -> str:
        """The value of `summary["separation"]`."""
        if not self.separated.any():
            return "none"
        return "complete" if self.separated.all() else "quasi-complete"

    def compute_linear_predictor(self, matrix: FloatArray) -> FloatArray:
        """Return η, without an offset, for the new rows in `matrix`."""
        linear_predictor = matrix @ self.coefficients
        is_outside = mark_non_estimable_rows(matrix, self.support)
        if not np.any(is_outside):
            return linear_predictor
        if isinstance(self.limit, SeparationCone):
            linear_predictor[is_outside] = self.limit.compute_linear_predictor(matrix[is_outside])
        else:
            linear_predictor[is_outside] = self.limit
        if self.penalized_coefficients is not None:
            has_no_limit = np.isnan(linear_predictor)
            linear_predictor[has_no_limit] = matrix[has_no_limit] @ self.penalized_coefficients
        return linear_predictor

    def predict(self, matrix: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return η, without an offset, for the new rows in `matrix`, and its standard error at a dispersion of 1."""
        return self.compute_linear_predictor(matrix), self.compute_standard_errors(matrix)

    def compute_standard_errors(self, matrix: FloatArray) -> FloatArray:
        """Return the standard error of each row of `matrix` times the coefficients, or NaN outside `support`."""
        standard_errors = np.sqrt(compute_squared_row_norms(matrix, self.covariance_root))
        standard_errors[mark_non_estimable_rows(matrix, self.support)] = np.nan
        return standard_errors


def fit_glm(matrix: FloatArray, likelihood: Likelihood, factorization: Factorization | None = None) -> GLMSolution:
    """Maximize `likelihood`, with its weights and offset, over the coefficients of `matrix` (n, p).

    `factorization` is the unweighted factorization of `matrix`, if the caller already has it.
    """
    factorization = factorization or factorize_gram(matrix)
    signs = likelihood.separation_signs
    result = _maximize_likelihood(matrix, likelihood, factorization, _MAX_ITER_BEFORE_SEPARATION_CHECK)
    covariance_root = _compute_covariance_root(matrix, likelihood, result, factorization)
    separated = np.zeros(len(matrix), bool)
    direction = result.coefficients
    if signs.any() and not (result.converged and is_information_sufficient(factorization, covariance_root)):
        separated, direction = find_separated_rows(matrix, signs, result.coefficients)
    if result.converged and not separated.any():
        return GLMSolution(
            **vars(result), separated=separated, support=factorization, covariance_root=covariance_root, limit=np.nan
        )

    overlap_matrix = matrix[~separated]
    overlap_likelihood = likelihood.select_rows(~separated)
    support = factorize_gram(overlap_matrix)
    result = _maximize_likelihood(overlap_matrix, overlap_likelihood, support, _MAX_ITER)
    covariance_root = _compute_covariance_root(overlap_matrix, overlap_likelihood, result, support)
    linear_predictor = np.where(signs > 0, np.inf, -np.inf)
    linear_predictor[~separated] = result.linear_predictor
    result = replace(result, linear_predictor=linear_predictor)
    limit: SeparationCone | float = np.nan
    penalized_coefficients = None
    if separated.all() and np.isinf(likelihood.null_linear_predictor):
        limit = likelihood.null_linear_predictor  # The target has one value, which is predicted everywhere.
    elif separated.any():
        limit = build_separation_cone(matrix[separated] * signs[separated, None], direction, support)
        penalized_coefficients = _fit_with_weak_prior(matrix, likelihood, factorization)
    return GLMSolution(
        **vars(result),
        separated=separated,
        support=support,
        covariance_root=covariance_root,
        limit=limit,
        penalized_coefficients=penalized_coefficients,
    )


def compute_prior_precision(row_count: int) -> float:
    """Return each of `row_count` rows' share of a weak normal prior on η, which no change of units or coding affects."""
    return 1 / (row_count * _PRIOR_SCALE**2)


def compute_null_deviance(likelihood: Likelihood, *, has_intercept: bool) -> float:
    """Return the deviance of `likelihood` with only its offset and, if `has_intercept`, a fitted constant."""
    row_count = len(likelihood.y)
    if likelihood.offset is None:
        constant = likelihood.null_linear_predictor if has_intercept else 0.0
        return likelihood.compute_deviance(np.full(row_count, constant))
    if not has_intercept:
        return likelihood.compute_deviance(likelihood.offset)
    return likelihood.compute_deviance(fit_glm(np.ones((row_count, 1)), likelihood).linear_predictor)


def fit_ridge_logistic(matrix: FloatArray, y: FloatArray, penalties: FloatArray) -> IRLSResult:
    """Minimize deviance/n + Σ `penalties`ⱼ·γⱼ² for `y` (n,) of 0 or 1 on `matrix` (n, p)."""
    n, p = matrix.shape
    likelihood = Binomial(y)

    # Each penalty is one additional row, whose linear predictor is γⱼ and whose target is 0.
    def compute_step(linear_predictor: FloatArray) -> IRLSStep:
        step = likelihood.compute_step(linear_predictor[:n])
        weights = np.append(step.weights, n * penalties)
        scores = np.append(step.score_contribution, -n * penalties * linear_predictor[n:])
        return IRLSStep(weights, scores, step.tolerance)

    augmented = np.vstack([matrix, np.eye(p)])
    result = reweight(augmented, np.zeros(p), compute_step, max_iter=_MAX_ITER, max_safe_change=_MAX_SAFE_CHANGE)
    return replace(result, linear_predictor=result.linear_predictor[:n])


def _fit_with_weak_prior(matrix: FloatArray, likelihood: Likelihood, factorization: Factorization) -> FloatArray:
    """Return the coefficients that maximize `likelihood` times a normal prior on η, centered on the best constant."""
    start = _compute_start(matrix, likelihood, factorization)
    kept_matrix = matrix[:, factorization.kept]
    center = kept_matrix @ start
    precision = compute_prior_precision(len(matrix))

    def compute_step(linear_predictor: FloatArray) -> IRLSStep:
        step = likelihood.compute_step(_add_offset(linear_predictor, likelihood))
        scores = step.score_contribution - precision * (linear_predictor - center)
        return IRLSStep(step.weights + precision, scores, step.tolerance)

    coefficients = np.zeros(matrix.shape[1])
    result = reweight(kept_matrix, start, compute_step, max_iter=_MAX_ITER, max_safe_change=_MAX_SAFE_CHANGE)
    coefficients[factorization.kept] = result.coefficients
    return coefficients


def _maximize_likelihood(
    matrix: FloatArray, likelihood: Likelihood, factorization: Factorization, max_iter: int
) -> IRLSResult:
    """Fit the columns that `factorization` keeps. The other coefficients are 0."""
    coefficients = np.zeros(matrix.shape[1])
    if not factorization.rank:
        return IRLSResult(coefficients, _add_offset(np.zeros(len(matrix)), likelihood), 0, converged=True)
    start = _compute_start(matrix, likelihood, factorization)
    if not factorization.kept.all():
        matrix = matrix[:, factorization.kept]
    if len(matrix) >= 5 * _WARM_START_ROW_COUNT:
        start = _refine_start_on_sample(matrix, likelihood, start)
    result = _run_irls(matrix, likelihood, start, max_iter)
    coefficients[factorization.kept] = result.coefficients
    return IRLSResult(
        coefficients, _add_offset(result.linear_predictor, likelihood), result.iterations, result.converged
    )


def _compute_start(matrix: FloatArray, likelihood: Likelihood, factorization: Factorization) -> FloatArray:
    """Return the kept coefficients whose η is closest, by least squares, to the best constant."""
    constant = likelihood.null_linear_predictor
    initial = np.full(len(matrix), constant if np.isfinite(constant) else 0.0)
    if likelihood.offset is not None:
        initial -= likelihood.offset
    return factorization.apply_inverse(initial @ matrix)[factorization.kept]


def _refine_start_on_sample(matrix: FloatArray, likelihood: Likelihood, start: FloatArray) -> FloatArray:
    """Run the first iterations, which need not be accurate, on evenly spaced rows. Keep `start` if that is no better."""
    rows = slice(None, None, len(matrix) // _WARM_START_ROW_COUNT)
    result = _run_irls(np.asfortranarray(matrix[rows]), likelihood.select_rows(rows), start, max_iter=10)
    if not result.converged:
        return start
    linear_predictor = matrix @ result.coefficients
    excess = max(
        linear_predictor.max() - result.linear_predictor.max(), result.linear_predictor.min() - linear_predictor.min()
    )
    if excess < _MAX_WARM_START_EXTRAPOLATION:
        return result.coefficients
    with np.errstate(over="ignore"):
        start_deviance = likelihood.compute_deviance(_add_offset(matrix @ start, likelihood))
        deviance = likelihood.compute_deviance(_add_offset(linear_predictor, likelihood))
    return result.coefficients if deviance < start_deviance else start


def _run_irls(matrix: FloatArray, likelihood: Likelihood, start: FloatArray, max_iter: int) -> IRLSResult:
    def compute_step(linear_predictor: FloatArray) -> IRLSStep:
        step = likelihood.compute_step(_add_offset(linear_predictor, likelihood))
        if len(matrix) < 5 * _WARM_START_ROW_COUNT:
            return step
        threshold = max(step.refactorization_threshold, _LARGE_REFACTORIZATION_THRESHOLD)
        # Convergence is then linear, so the last update must be smaller to leave the same error.
        return replace(step, refactorization_threshold=threshold, tolerance=step.tolerance / 10)

    return reweight(matrix, start, compute_step, max_iter=max_iter, max_safe_change=_MAX_SAFE_CHANGE)


def _add_offset(linear_predictor: FloatArray, likelihood: Likelihood) -> FloatArray:
    return linear_predictor if likelihood.offset is None else linear_predictor + likelihood.offset


def _compute_covariance_root(
    matrix: FloatArray, likelihood: Likelihood, result: IRLSResult, support: Factorization
) -> FloatArray:
    """Return a root of the inverse expected information, or NaN if the fit did not converge or that is singular."""
    root = np.zeros((matrix.shape[1], support.rank))
    if not support.rank:
        return root
    if result.converged:
        kept_matrix = matrix if support.kept.all() else matrix[:, support.kept]
        information = factorize_gram(kept_matrix, weights=likelihood.compute_information(result.linear_predictor))
        if information.kept.all():
            root[support.kept] = information.inverse_root
            return root
    return np.full_like(root, np.nan)


def is_information_sufficient(factorization: Factorization, covariance_root: FloatArray) -> bool:
    """Return whether convergence proves that a finite maximum exists.

    Under separation, every exact Newton step changes some η by 1 or more. A small step therefore rules it out,
    unless the weights in some direction are so small that rounding hides the step.
    """
    if not np.isfinite(covariance_root).all():
        return False
    variances = np.linalg.svd(factorization.root @ covariance_root, compute_uv=False) ** 2
    return bool(variances.max(initial=0.0) < _MAX_VARIANCE_RATIO * variances.min(initial=1.0))
