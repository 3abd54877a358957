"""Nonlinear least squares on arrays: minimize Σwᵢ(yᵢ − f(θ, xᵢ))².

SciPy's trust-region method approaches the minimum. It accepts a step by the sum of squares, which is too flat there to
determine more than half of the digits, so Gauss-Newton steps compute the rest.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg.lapack import dgeqrf
lazy from scipy.optimize import least_squares

from regcore.linalg.arrays import EPSILON, BoolArray, FloatArray, iter_row_blocks
from regcore.linalg.least_squares import factorize_gram, solve_least_squares

# Takes p parameters and n values of x. Returns a (p + 1, n) array: the derivative in each parameter, then f.
type CurveFunction = Callable[[FloatArray, FloatArray], FloatArray]

MAX_EVALUATIONS = 3000
# Both tolerances bound the relative offset: the fraction of the residual norm that a step could still remove.
_TRUST_REGION_TOLERANCE = 1e-6
_GAUSS_NEWTON_TOLERANCE = 1e-10
_MAX_GAUSS_NEWTON_STEPS = 30
_MAX_RESIDUAL_NORM = 1e100  # Relative to y. Larger residuals would overflow when squared and multiplied.


@dataclass(frozen=True)
class NonlinearSolution:
    """The accepted `steps` (steps, p), beginning with the start, and the `residual_norms` at each.

    exact: whether the residuals are only rounding error.
    identified: by parameter, False if it can change, alone or with others, without changing the curve.
    inverse_root: R, where R·Rᵀ is (JᵀWJ)⁻¹ at the last step.
    """

    steps: FloatArray
    residual_norms: FloatArray
    converged: bool
    exact: bool
    identified: BoolArray
    inverse_root: FloatArray

    @property
    def parameters(self) -> FloatArray:
        return np.asarray(self.steps[-1])

    @property
    def is_regular(self) -> bool:
        """Whether the solution is a minimum that determines every parameter."""
        return self.converged and bool(self.identified.all())


@dataclass(frozen=True)
class _Iterate:
    """The problem at one θ, in units of the largest |y|, with its n rows reduced to p + 1 by a QR factorization."""

    parameters: FloatArray
    jacobian: FloatArray
    residuals: FloatArray
    residual_norm: float


class _Optimizer:
    """Evaluates iterates within a budget, and records the accepted ones in `history`."""

    def __init__(
        self, function: CurveFunction, x: FloatArray, y: FloatArray, weights: FloatArray | None, max_evaluations: int
    ) -> None:
        self.function = function
        self.x = x
        self.y = y
        self.row_scales = None if weights is None else np.sqrt(weights)
        self.remaining_evaluations = max_evaluations
        weighted_y = y if self.row_scales is None else y * self.row_scales
        self.y_scale = float(np.abs(weighted_y).max()) or 1.0
        self.y_norm = float(np.linalg.norm(weighted_y / self.y_scale))
        self.row_blocks = list(iter_row_blocks(len(x)))
        self.history: list[_Iterate] = []

    def evaluate(self, parameters: FloatArray) -> _Iterate:
        """Return the iterate at `parameters`. Its residual norm is infinite if the curve overflows."""
        self.remaining_evaluations -= 1
        width = len(parameters) + 1
        triangles = np.zeros((len(self.row_blocks), width, width))
        for rows, triangle in zip(self.row_blocks, triangles, strict=True):
            block = self.function(parameters, self.x[rows])
            block[-1] -= self.y[rows]
            if self.row_scales is not None:
                block *= self.row_scales[rows]
            triangle[: block.shape[1]] = _factorize_qr(block.T)
        triangles = np.triu(triangles)
        triangle = triangles[0] if len(triangles) == 1 else np.triu(_factorize_qr(triangles.reshape(-1, width)))
        triangle = triangle / self.y_scale
        residual_norm = float(np.linalg.norm(triangle[:, -1]))
        if not (residual_norm < _MAX_RESIDUAL_NORM and np.isfinite(triangle).all()):
            residual_norm = np.inf
            triangle[:, -1] = np.inf
        return _Iterate(parameters, triangle[:, :-1], triangle[:, -1], residual_norm)

    def estimate_rounding_error(self, iterate: _Iterate) -> float:
        """Return the residual norm that rounding alone can cause at `iterate`."""
        sensitivity = float(np.hypot.reduce(iterate.jacobian, axis=0) @ np.abs(iterate.parameters))
        return 4 * EPSILON * (self.y_norm + sensitivity)

    def run_trust_region(self, scale: FloatArray) -> None:
        """Continue from the last accepted iterate, measuring each parameter in units of its `scale`."""
        latest = self.history[-1]
        scaled_start = latest.parameters / scale
        initial_length = len(self.history)

        def compute_residuals(scaled: FloatArray) -> FloatArray:
            nonlocal latest
            if len(self.history) > initial_length or not np.array_equal(scaled, scaled_start):
                latest = self.evaluate(scaled * scale)
            return latest.residuals

        # SciPy requests the Jacobian only at an iterate that it has just accepted.
        def get_jacobian(_: FloatArray) -> FloatArray:
            if latest is not self.history[-1]:
                self.history.append(latest)
            tolerance = _TRUST_REGION_TOLERANCE * latest.residual_norm + self.estimate_rounding_error(latest)
            if np.linalg.norm(latest.residuals[:-1]) <= tolerance:
                raise StopIteration
            return latest.jacobian * scale

        # SciPy raises ValueError on overflow. `run_gauss_newton` determines whether the last iterate is a minimum.
        with suppress(StopIteration, ValueError):
            max_nfev = max(self.remaining_evaluations, 1)
            least_squares(
                compute_residuals, scaled_start, get_jacobian, ftol=1e-15, xtol=1e-15, gtol=None, max_nfev=max_nfev
            )

    def run_gauss_newton(self) -> bool:
        """Take full steps while they reduce the offset. Return whether the last accepted iterate is a minimum."""
        iterate = self.history[-1]
        step, offset = _compute_gauss_newton_step(iterate)
        for _ in range(min(_MAX_GAUSS_NEWTON_STEPS, max(self.remaining_evaluations, 2))):
            if offset <= _GAUSS_NEWTON_TOLERANCE * iterate.residual_norm:
                break
            trial = self.evaluate(iterate.parameters + step)
            if not trial.residual_norm <= iterate.residual_norm + self.estimate_rounding_error(iterate):
                break
            step, trial_offset = _compute_gauss_newton_step(trial)
            if trial_offset >= offset:
                break
            iterate = trial
            offset = trial_offset
            self.history.append(iterate)
        return offset <= 10 * _TRUST_REGION_TOLERANCE * iterate.residual_norm + self.estimate_rounding_error(iterate)


def solve_nonlinear(
    function: CurveFunction,
    x: FloatArray,
    y: FloatArray,
    start: FloatArray,
    scale: FloatArray,
    max_evaluations: int,
    weights: FloatArray | None = None,
) -> NonlinearSolution | None:
    """Fit `function` of `x` to `y` from `start`, in about `max_evaluations` at most. Return None if `start` overflows.

    `scale` is each parameter's typical magnitude, or 0 where that is unknown. `weights` are positive, by row.
    """
    optimizer = _Optimizer(function, x, y, weights, max_evaluations)
    history = optimizer.history
    with np.errstate(all="ignore"):
        history.append(optimizer.evaluate(start))
        if not np.isfinite(history[0].residual_norm):
            return None
        for _ in range(2):  # A poor scale often causes a stall, so the second attempt derives it from the Jacobian.
            optimizer.run_trust_region(np.where(scale > 0, scale, 1 / _compute_column_norms(history[-1])))
            converged = optimizer.run_gauss_newton()
            if converged or optimizer.remaining_evaluations <= 0:
                break
            scale = np.zeros(len(start))
        last = history[-1]
        column_norms = _compute_column_norms(last)
        rounding_error = optimizer.estimate_rounding_error(last)
        # A parameter that could double without changing the curve beyond rounding has diverged to a plateau.
        magnitudes = np.maximum(np.abs(last.parameters), np.maximum(np.abs(start), scale))
        is_inactive = (column_norms * magnitudes < rounding_error) & (start != 0)
        factorization = factorize_gram(last.jacobian / column_norms * ~is_inactive)
        return NonlinearSolution(
            steps=np.array([iterate.parameters for iterate in history]),
            residual_norms=np.array([iterate.residual_norm for iterate in history]) * optimizer.y_scale,
            converged=converged,
            exact=last.residual_norm <= rounding_error,
            identified=np.abs(factorization.compute_null_space()).max(axis=1, initial=0.0) <= 1e-6,
            inverse_root=factorization.inverse_root / column_norms[:, None] / optimizer.y_scale,
        )


def _factorize_qr(matrix: FloatArray) -> FloatArray:
    """Return the R of a QR factorization, with LAPACK's reflectors below its diagonal. `matrix` is overwritten."""
    return np.asarray(dgeqrf(matrix, overwrite_a=True)[0][: matrix.shape[1]])


def _compute_column_norms(iterate: _Iterate) -> FloatArray:
    """Return the norms of the Jacobian's columns, with 1 for a zero column so that they can be divisors."""
    norms = np.hypot.reduce(iterate.jacobian, axis=0)
    return np.where(norms > 1e-300, norms, 1.0)


def _compute_gauss_newton_step(iterate: _Iterate) -> tuple[FloatArray, float]:
    """Return the step, and the offset: the norm of the component of the residuals that it would remove."""
    column_norms = _compute_column_norms(iterate)
    solution = solve_least_squares(iterate.jacobian / column_norms, iterate.residuals)
    return -solution.coefficients / column_norms, float(np.linalg.norm(iterate.residuals - solution.residuals))
