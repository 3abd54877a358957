"""Huber regression as R's `MASS::rlm` defines it: solve Σ ψ(rᵢ/s)·Bᵢ = 0, where ψ clips at ±1.345.

The scale s = median|r|/0.6745 is re-estimated at every iteration.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from regcore.design import ModelFrame
from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import factorize_gram, solve_least_squares
from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.estimable import LinearPredictor, build_estimable_basis, summarize_errors
from regcore.models.result import Fit, build_rows_table
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.reweighting import IRLSResult, IRLSStep, build_convergence_notes, reweight

HUBER_THRESHOLD = 1.345  # In scales, where the loss becomes linear. It gives 95% efficiency on Gaussian noise.
_NORMAL_MEDIAN = 0.6745  # The median of |Z|, rounded as in MASS.
_ZERO_SCALE = 1e-13  # Relative to the median |y|. A smaller scale is rounding error.
_NEAR_ZERO_SCALE = 1e-6  # Relative to the fitted values. Weights this unequal can stall the iteration above 0.
_MAX_EXTRAPOLATION = 0.5  # The fraction of a residual that one extrapolation may remove.
_ITERATIONS_PER_ROUND = 20  # Most fits converge within the first round.
_MAX_ROUNDS = 150


@dataclass(frozen=True)
class HuberSolution(IRLSResult):
    """`weights` (n,) are 1 within the threshold. `scale` is 0 when more than half of the rows are fitted exactly."""

    scale: float
    weights: FloatArray


def huber_loss(residuals: FloatArray, scale: float = 1.0) -> FloatArray:
    """Return r²/2 for `residuals` within the threshold at `scale`, and its linear continuation beyond."""
    clipped = np.minimum(np.abs(residuals), HUBER_THRESHOLD * scale)
    return np.asarray(clipped * (np.abs(residuals) - clipped / 2))


def fit_huber(
    matrix: FloatArray, y: FloatArray, *, start: FloatArray | None = None, tolerance: float = 1e-9
) -> HuberSolution:
    """Fit `y` (n,) on `matrix` (n, p), until no fitted value changes by more than `tolerance` scales.

    `start` gives initial coefficients, such as those of a similar fit. A tolerance of 1e-4 suffices for a figure.
    """
    zero_scale = _ZERO_SCALE * (_compute_median(np.abs(y[y != 0])) if y.any() else 1.0)

    def compute_step(linear_predictor: FloatArray) -> IRLSStep:
        residuals = y - linear_predictor
        distances = np.abs(residuals)
        scale = max(_compute_median(distances) / _NORMAL_MEDIAN, zero_scale / 10)
        weights = _compute_weights(distances, scale)
        return IRLSStep(weights, weights * residuals, tolerance * scale, refactorization_threshold=scale / 10)

    if start is None:
        start = solve_least_squares(matrix, y).coefficients
    result = _run_accelerated_irls(matrix, y, start, compute_step)
    distances = np.abs(y - result.linear_predictor)
    scale = _compute_median(distances) / _NORMAL_MEDIAN
    if scale <= max(zero_scale, _NEAR_ZERO_SCALE * np.abs(result.linear_predictor).max()):
        # The iteration only approaches a scale of 0. In the limit, the rows with zero residual determine the fit.
        is_on_fit = distances <= 1000 * max(scale, zero_scale)
        exact = solve_least_squares(matrix[is_on_fit], y[is_on_fit])
        if scale <= zero_scale or np.abs(exact.residuals).max() <= _ZERO_SCALE / 10 * np.abs(y[is_on_fit]).max():
            # Coefficients that those rows do not determine keep their values from the iteration.
            null_component = exact.factorization.compute_null_space() @ result.coefficients[~exact.factorization.kept]
            coefficients = exact.coefficients + null_component
            weights = is_on_fit.astype(np.float64)
            return HuberSolution(coefficients, matrix @ coefficients, result.iterations, True, 0.0, weights)
    weights = _compute_weights(distances, scale)
    return HuberSolution(
        result.coefficients, result.linear_predictor, result.iterations, result.converged, scale, weights
    )


def fit_huber_model(model_frame: ModelFrame, spec: ModelSpec) -> Fit:
    """Fit `model_frame` for `spec`, with the standard errors of R's `summary.rlm`."""
    y = model_frame.y
    basis, matrix = build_estimable_basis(model_frame)
    solution = fit_huber(matrix, y)
    df = model_frame.row_count - basis.factorization.rank
    residuals = y - solution.linear_predictor
    has_standard_errors = df and solution.scale and solution.converged
    sigma = _estimate_sigma(solution, residuals, df) if has_standard_errors else np.nan
    covariance_root = basis.kept_factorization.inverse_root * sigma
    summary = summarize_errors(y, solution.linear_predictor) | {
        "df_residual": df,
        "scale": solution.scale,
        "downweighted": int((solution.weights < 1).sum()),
        "converged": solution.converged,
    }
    return Fit(
        spec=spec,
        estimates=basis.convert_estimates(solution.coefficients, covariance_root, df),
        rows=build_rows_table(model_frame, solution.linear_predictor, residuals, weight=solution.weights),
        summary=summary,
        notes=(*basis.build_notes(), *_build_notes(solution, matrix)),
        model_frame=model_frame,
        predictor=LinearPredictor(basis, solution.coefficients, covariance_root, df),
    )


def _build_notes(solution: HuberSolution, matrix: FloatArray) -> list[Note]:
    notes = build_convergence_notes(solution)
    if not solution.scale:
        message = (
            f"The fit passes exactly through {solution.weights.sum():,.0f} of {len(matrix):,} rows, so the typical "
            "residual is 0: any other rows get no weight, and there are no standard errors."
        )
        notes.append(Note("zero_scale", message))
    has_full_weight = (solution.weights == 1).astype(np.float64)
    if solution.converged and not factorize_gram(matrix, weights=has_full_weight).kept.all():
        message = (
            "Some terms rest only on downweighted rows that pull equally in opposite directions, so other fits do "
            "exactly as well, as any value between two middle numbers is a median. This is one of them."
        )
        notes.append(Note("not_unique", message))
    return notes


def _run_accelerated_irls(
    matrix: FloatArray, y: FloatArray, start: FloatArray, compute_step: Callable[[FloatArray], IRLSStep]
) -> IRLSResult:
    """Run IRLS, extrapolating after every third round: with tied data, updates can shrink by under 1% each."""
    rounds: list[IRLSResult] = []
    iterations = 0
    for _ in range(_MAX_ROUNDS):
        result = reweight(matrix, start, compute_step, max_iter=_ITERATIONS_PER_ROUND)
        start = result.coefficients
        iterations += result.iterations
        if result.converged:
            break
        rounds.append(result)
        if len(rounds) == 3:
            start = start + _compute_extrapolation(y, *rounds)
            rounds = []
    return replace(result, iterations=iterations)


def _compute_extrapolation(y: FloatArray, first: IRLSResult, second: IRLSResult, third: IRLSResult) -> FloatArray:
    """Return the sum of the remaining rounds' updates, assuming that they shrink geometrically (Aitken's method).

    The assumption holds only while no residual changes sign and the scale stays above 0. A longer step reaches another
    solution or restarts the iteration, so it may remove only a fraction of any residual or of the median residual.
    """
    previous_change = second.linear_predictor - first.linear_predictor
    last_change = third.linear_predictor - second.linear_predictor
    inner_product = previous_change @ last_change
    squared_norm = previous_change @ previous_change
    distances = np.abs(y - third.linear_predictor)
    median_distance = _compute_median(distances)
    if inner_product <= 0 or not median_distance:
        return np.zeros(len(third.coefficients))
    multiplier = _MAX_EXTRAPOLATION / (np.abs(last_change) / np.maximum(distances, median_distance)).max()
    if inner_product < squared_norm:
        multiplier = min(multiplier, inner_product / (squared_norm - inner_product))
    return np.asarray((third.coefficients - second.coefficients) * multiplier)


def _estimate_sigma(solution: HuberSolution, residuals: FloatArray, df: int) -> float:
    """Return the σ of the covariance σ²(BᵀB)⁻¹, with Huber's small-sample correction as in `summary.rlm`."""
    n = len(residuals)
    unclipped_share = float((solution.weights == 1).mean())
    clipped = solution.weights * residuals
    correction = 1 + (n - df) * (1 - unclipped_share) / ((n - 1) * unclipped_share)
    return math.sqrt(clipped @ clipped / df) * correction / unclipped_share


def _compute_weights(distances: FloatArray, scale: float) -> FloatArray:
    return np.asarray(HUBER_THRESHOLD * scale / np.maximum(distances, HUBER_THRESHOLD * scale))


def _compute_median(values: FloatArray) -> float:
    """Return the median, five times as fast as `np.median` on a few hundred values."""
    middle = len(values) // 2
    partitioned = np.partition(values, middle)
    if len(values) % 2:
        return float(partitioned[middle])
    return float((partitioned[:middle].max() + partitioned[middle]) / 2)


DEFINITION = ModelDefinition(
    name="huber",
    title="Robust (Huber)",
    menu_group=MenuGroup.ROBUST,
    menu_order=10,
    fit=fit_huber_model,
    capabilities=frozenset({Capability.LOG_TARGET, Capability.COVARIANCE}),
)
