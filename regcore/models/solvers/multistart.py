"""A search for the least-squares fit of a curve that has no starting values.

Parameters that enter linearly are solved exactly for each candidate value of the others, so the search covers only the
nonlinear ones. The best candidates are then optimized, on a sample of the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.models.solvers.nonlinear import CurveFunction, NonlinearSolution, solve_nonlinear

_MAX_SAMPLE_ROWS = 1000
_CANDIDATES_PER_PARAMETER = 150
_MAX_CANDIDATES = 750
_MAX_TRIAL_EVALUATIONS = 100
_MAX_TRIAL_COUNT = 8
_CONFIRMATION_COUNT = 3  # The search ends once this many starts have reached the best regular minimum.
_TIE_TOLERANCE = 1e-7  # Relative residual norms that differ by less belong to equally good fits.


@dataclass(frozen=True, eq=False)
class CurveData:
    """The rows to fit: `x`, `y` and positive `weights`, or None."""

    x: FloatArray
    y: FloatArray
    weights: FloatArray | None

    def solve(self, function: CurveFunction, start: FloatArray, max_evaluations: int) -> NonlinearSolution | None:
        """Fit `function` from `start` in about `max_evaluations` at most. Return None if `start` overflows."""
        return solve_nonlinear(function, self.x, self.y, start, np.abs(start), max_evaluations, self.weights)

    def sample_rows(self) -> CurveData:
        """Return a bounded number of rows, evenly spaced in the order of x and including both ends."""
        if len(self.x) <= _MAX_SAMPLE_ROWS:
            return self
        rows = np.argsort(self.x)[np.linspace(0, len(self.x) - 1, _MAX_SAMPLE_ROWS).astype(int)]
        return CurveData(self.x[rows], self.y[rows], None if self.weights is None else self.weights[rows])


def search_minimum(
    function: CurveFunction, data: CurveData, candidates: FloatArray, starts: Sequence[FloatArray], max_evaluations: int
) -> NonlinearSolution | None:
    """Return the best fit of `function` to `data`, or None if it is undefined at every start.

    All of `starts` are optimized, and then the most promising rows of `candidates` (count, p). Of equally good fits
    the earliest is kept. The final optimization takes about `max_evaluations` at most.
    """
    sample = data.sample_rows()
    with np.errstate(all="ignore"):
        promising = _rank_candidates(function, sample, candidates)
    best = None
    confirmation_count = 0
    for index, start in enumerate([*starts, *promising]):
        solution = sample.solve(function, start, _MAX_TRIAL_EVALUATIONS)
        if solution is None:
            continue
        if best is not None and _is_tied(solution, best):
            confirmation_count += 1
            best = solution if solution.is_regular and not best.is_regular else best
        elif best is None or solution.residual_norms[-1] < best.residual_norms[-1]:
            confirmation_count = 1
            best = solution
        if index >= len(starts) and best.is_regular and confirmation_count >= _CONFIRMATION_COUNT:
            break
    if best is None or (best.converged and sample is data):
        return best
    return data.solve(function, best.parameters if sample is not data else best.steps[0], max_evaluations)


def draw_candidates(data: CurveData, parameter_count: int) -> FloatArray:
    """Return seeded rows of `parameter_count` values on the scales that `data` suggests for a parameter."""
    rng = np.random.default_rng(0)
    shape = (min(_CANDIDATES_PER_PARAMETER * parameter_count, _MAX_CANDIDATES), parameter_count)
    sample = data.sample_rows()
    x_range = float(np.ptp(sample.x)) or 1.0
    x_size = float(np.abs(sample.x).max()) or 1.0
    y_size = float(np.abs(sample.y).max()) or 1.0

    def draw_multiples(unit: float, low: float, high: float) -> FloatArray:
        return np.asarray(unit * 10 ** rng.uniform(low, high, shape) * rng.choice([1, 1, 1, -1], shape))

    options = [
        draw_multiples(1.0, -1, 1),  # An exponent or a shape.
        np.quantile(sample.x, rng.uniform(size=shape)),  # A location.
        draw_multiples(x_range, -2, 0.5),  # A width or a period.
        draw_multiples(1 / x_range, -0.5, 2),  # A rate or a frequency.
        draw_multiples(1 / x_size, -1, 1),
        draw_multiples(y_size, -1, 0.5),  # A height.
    ]
    return np.asarray(np.choose(rng.integers(len(options), size=shape), options))


def _is_tied(first: NonlinearSolution, second: NonlinearSolution) -> bool:
    difference = abs(first.residual_norms[-1] - second.residual_norms[-1])
    return (first.exact and second.exact) or bool(difference <= _TIE_TOLERANCE * second.residual_norms[-1])


def _rank_candidates(function: CurveFunction, data: CurveData, candidates: FloatArray) -> list[FloatArray]:
    """Return the best distinct `candidates`, in order, with their linear parameters fitted to `data`."""
    is_linear = _mark_linear_parameters(function, data.x, candidates)
    row_scales = np.ones(len(data.x)) if data.weights is None else np.sqrt(data.weights)
    candidates = np.unique(np.where(is_linear, 0.0, candidates), axis=0)
    norms = np.full(len(candidates), np.inf)
    for index, candidate in enumerate(candidates):
        result = function(candidate, data.x)
        residuals = (data.y - result[-1]) * row_scales
        columns = result[:-1][is_linear] * row_scales
        sizes = np.abs(columns).max(axis=1)
        if not (np.isfinite(residuals).all() and np.isfinite(sizes).all() and sizes.all()):
            continue
        candidate[is_linear] = np.linalg.lstsq(columns.T / sizes, residuals)[0] / sizes
        norms[index] = np.hypot.reduce(residuals - candidate[is_linear] @ columns)
    best = np.argsort(norms)[:_MAX_TRIAL_COUNT]
    return list(candidates[best[np.isfinite(norms[best])]])


def _mark_linear_parameters(function: CurveFunction, x: FloatArray, candidates: FloatArray) -> BoolArray:
    """Return a mask of parameters in which `function` is jointly linear: their derivatives depend on none of them."""
    is_linear = np.zeros(candidates.shape[1], bool)
    points = candidates[:: len(candidates) // 12 + 1]
    results = [function(point, x)[:-1] for point in points]
    for index in range(len(is_linear)):
        trial = is_linear.copy()
        trial[index] = True
        is_linear[index] = any(result[index].any() for result in results) and all(
            np.allclose(function(np.where(trial, 1.7 * point + 0.3, point), x)[:-1][trial], result[trial], 1e-9, 0)
            for point, result in zip(points, results, strict=True)
        )
    return is_linear
