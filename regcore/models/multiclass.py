"""Maximization of a `ClassLikelihood` by Newton's method, with the same handling of separation as `fit_glm`."""

from dataclasses import dataclass

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import EPSILON, BoolArray, FloatArray
from regcore.linalg.least_squares import Factorization, factorize_gram
from regcore.models.glm import GLMSolution, compute_prior_precision, is_information_sufficient
from regcore.models.solvers.multiclass import ClassLikelihood, Derivatives
from regcore.models.solvers.separation import SeparationCone, build_separation_cone, find_separated_rows

_MAX_ITER_BEFORE_SEPARATION_CHECK = 20
_MAX_ITER = 200
_MAX_HALVING_COUNT = 40
_MAX_MARGIN_CELLS = 10_000_000  # 80 MB, of which the separation check makes several copies.
# On the coefficients, whose columns are scaled to about 1. Under separation, Newton's updates never become small.
_TOLERANCE = 1e-7


@dataclass(frozen=True)
class _NewtonResult:
    coefficients: FloatArray
    log_likelihood: float
    covariance_root: FloatArray
    iterations: int
    converged: bool


def fit_classes(likelihood: ClassLikelihood, root: FloatArray) -> tuple[GLMSolution, float]:
    """Return the maximum of `likelihood`, and its logarithm. rootᵀ·`root` is the Gram matrix of `likelihood.matrix`.

    The solution's rows are the margins. Its `separated` is empty if no margin is, and its `linear_predictor` always is.
    """
    start = likelihood.compute_start()
    gram = likelihood.compute_margin_gram(root.T @ root)
    support = factorize_gram(_compute_root(gram))
    separated = np.zeros(0, bool)
    limit: SeparationCone | float = np.nan
    penalized_coefficients = None
    everything = np.ones(len(start), bool)
    result = _run_newton(likelihood, start, everything, _MAX_ITER_BEFORE_SEPARATION_CHECK)
    if not (result.converged and is_information_sufficient(support, result.covariance_root)):
        if len(likelihood.matrix) * likelihood.max_margin_count * len(start) > _MAX_MARGIN_CELLS:
            raise DataError(
                f"The terms seem to predict some classes perfectly, and with {len(start):,} coefficients this table is "
                "too large to find which. Merge rare classes or rare categories, or use fewer predictors."
            )
        margin_matrix = likelihood.build_margin_matrix()
        separated, direction = find_separated_rows(margin_matrix, np.ones(len(margin_matrix)), result.coefficients)
        support = factorize_gram(margin_matrix[~separated])
        if separated.any():
            limit = build_separation_cone(margin_matrix[separated], direction, support)
            precision = compute_prior_precision(len(likelihood.matrix)) * gram
            penalized_coefficients = _run_newton(likelihood, start, everything, _MAX_ITER, precision).coefficients
        # The same finite margins as at `start`, from the kept coefficients alone.
        start = support.inverse_root @ (support.root @ start)
        result = _run_newton(likelihood.fix_margins(separated), start, support.kept, _MAX_ITER)
    solution = GLMSolution(
        coefficients=result.coefficients,
        linear_predictor=np.zeros(0),
        iterations=result.iterations,
        converged=result.converged,
        separated=separated,
        support=support,
        covariance_root=result.covariance_root,
        limit=limit,
        penalized_coefficients=penalized_coefficients,
    )
    return solution, result.log_likelihood


def _run_newton(
    likelihood: ClassLikelihood, start: FloatArray, kept: BoolArray, max_iter: int, precision: FloatArray | None = None
) -> _NewtonResult:
    """Update the `kept` coefficients from `start`. `precision` (q, q) is that of a normal prior centered on `start`."""

    def evaluate(coefficients: FloatArray) -> Derivatives:
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            derivatives = likelihood.compute_derivatives(coefficients)
        if precision is None:
            return derivatives
        prior_gradient = precision @ (start - coefficients)
        return Derivatives(
            derivatives.log_likelihood + float(prior_gradient @ (coefficients - start)) / 2,
            derivatives.gradient + prior_gradient,
            derivatives.information + precision,
        )

    coefficients = start
    current = evaluate(start)
    root = np.zeros((len(start), int(kept.sum())))
    for iteration in range(1, max_iter + 1):
        factorization = _factorize_information(current.information[np.ix_(kept, kept)])
        if not factorization.kept.all():
            break
        root[kept] = factorization.inverse_root
        update = root @ (root.T @ current.gradient)
        rounding_noise = min(100 * EPSILON * factorization.condition_number**2, 1e-3)
        if np.abs(update).max() <= _TOLERANCE + rounding_noise * np.abs(coefficients).max():
            return _NewtonResult(coefficients + update, current.log_likelihood, root, iteration, converged=True)
        for _ in range(_MAX_HALVING_COUNT):
            trial = evaluate(coefficients + update)
            if trial.log_likelihood >= current.log_likelihood - 1e-12 * abs(current.log_likelihood):
                break
            update = update / 2
        else:
            break
        coefficients = coefficients + update
        current = trial
    return _NewtonResult(coefficients, current.log_likelihood, np.full_like(root, np.nan), iteration, converged=False)


def _factorize_information(information: FloatArray) -> Factorization:
    return factorize_gram(_compute_root(information))


def _compute_root(gram: FloatArray) -> FloatArray:
    """Return R with Rᵀ·R = `gram`, which may be singular."""
    scales = np.sqrt(np.diag(gram))
    divisors = np.where(scales > 0, scales, 1.0)
    eigenvalues, eigenvectors = np.linalg.eigh(gram / divisors / divisors[:, None])
    return np.asarray((eigenvectors * np.sqrt(eigenvalues.clip(0))).T * scales)
