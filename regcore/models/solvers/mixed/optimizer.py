"""Minimizes the profiled deviance over Λ, and measures the uncertainty of the minimum.

A free entry of Λ is sinh(φ)/√(mean group size). The deviance then has similar curvature in φ whether a variance is tiny
or huge. φ needs no sign constraint, because Λ·Λᵀ is unchanged by a column's sign, so a singular fit is an ordinary
stationary point.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize

from regcore.linalg.arrays import FloatArray
from regcore.models.solvers.mixed.system import Elimination, MixedSystem

DIFFERENCE_STEP = 1e-3  # In φ. Second differences then have truncation and rounding errors of about 1e-6.
_MAX_COORDINATE = 20.0  # sinh(20)² is about 1/EPSILON.
_MAX_NEWTON_STEPS = 50
_MAX_HALVINGS = 12
_DECREMENT_TOLERANCE = 1e-6  # The predicted fall in deviance: a step of a thousandth of a standard error.
_MIN_CURVATURE = 1e-3  # A flatter direction has a standard error above 40 in φ, so the data do not determine it.
_ZERO_COORDINATE = 1e-3  # The variance of a group's effect is then a millionth of the noise in the group's mean.


@dataclass(frozen=True, eq=False)
class ProfiledDeviance:
    """The deviance of `system` as a function of φ. It is the restricted one if `reml`."""

    system: MixedSystem
    reml: bool

    def __call__(self, coordinates: FloatArray) -> float:
        """Return the deviance at `coordinates`, or NaN where rounding leaves it undefined."""
        try:
            return self.eliminate_effects(coordinates).compute_deviance(reml=self.reml)
        except np.linalg.LinAlgError:
            return math.nan

    def eliminate_effects(self, coordinates: FloatArray) -> Elimination:
        """Return the elimination for the Λ at `coordinates`."""
        roots = [
            root * math.sqrt(shape.level_count / self.system.row_count)
            for shape, root in zip(self.system.shapes, self.build_relative_roots(coordinates), strict=True)
        ]
        return Elimination(self.system, roots)

    def build_relative_roots(self, coordinates: FloatArray) -> list[FloatArray]:
        """Return each factor's block of Λ at `coordinates`, in units of the noise in a group's mean."""
        roots = []
        start = 0
        for shape in self.system.shapes:
            stop = start + int(shape.pattern.sum())
            root = np.zeros(shape.pattern.shape)
            root[shape.pattern] = np.sinh(coordinates[start:stop])
            roots.append(root)
            start = stop
        return roots


@dataclass(frozen=True, eq=False)
class MixedSolution:
    """The minimum of `deviance`, at `coordinates`.

    coordinate_root: R, where R·Rᵀ is the asymptotic covariance of φ. It omits directions in which the deviance is flat.
    """

    deviance: ProfiledDeviance
    coordinates: FloatArray
    coordinate_root: FloatArray
    converged: bool

    @property
    def is_identified(self) -> bool:
        """Whether the deviance is curved in every direction."""
        return self.coordinate_root.shape[1] == len(self.coordinates)

    def mark_singular_factors(self) -> list[bool]:
        """Return, for each factor, whether the covariance of its effects is singular."""
        roots = self.deviance.build_relative_roots(self.coordinates)
        return [bool(np.linalg.svd(root, compute_uv=False)[-1] < _ZERO_COORDINATE) for root in roots]

    def list_difference_steps(self, length: float) -> list[tuple[FloatArray, float]]:
        """Return a step of `length` along each column of `coordinate_root`, with its size in standard errors."""
        sizes = length / np.linalg.norm(self.coordinate_root, axis=0)
        return [(column * size, float(size)) for column, size in zip(self.coordinate_root.T, sizes, strict=True)]


def solve_mixed(system: MixedSystem, *, reml: bool) -> MixedSolution:
    """Estimate Λ for `system`, by restricted maximum likelihood if `reml`."""
    deviance = ProfiledDeviance(system, reml)
    with np.errstate(all="ignore"):
        coordinates, hessian, converged = _run_newton(deviance, _run_quasi_newton(deviance))
    curvatures, directions = np.linalg.eigh(hessian)
    is_curved = curvatures > _MIN_CURVATURE
    coordinate_root = directions[:, is_curved] * np.sqrt(2 / curvatures[is_curved])
    solution = MixedSolution(deviance, coordinates, coordinate_root, converged)
    if any(solution.mark_singular_factors()):
        snapped = np.where(np.abs(coordinates) < _ZERO_COORDINATE, 0.0, coordinates)
        return MixedSolution(deviance, snapped, coordinate_root, converged)
    return solution


def _run_quasi_newton(deviance: ProfiledDeviance) -> FloatArray:
    """Return a point near the minimum. For m coordinates an iteration takes m evaluations, where Newton's takes m²."""
    system = deviance.system
    starts = []
    scales = []
    for shape in system.shapes:
        diagonal = np.eye(shape.width)[shape.pattern]
        starts.append(diagonal * math.asinh(0.7 * math.sqrt(system.row_count / shape.level_count)))
        scales.append(np.full(len(diagonal), math.sqrt(shape.level_count / system.shapes[0].level_count)))
    start = np.concatenate(starts)
    scale = np.concatenate(scales)  # The curvature in a factor's coordinates is proportional to its number of groups.
    initial = deviance(start)
    result = minimize(
        lambda scaled: (deviance(scaled / scale) - initial) / system.shapes[0].level_count,
        start * scale,
        method="L-BFGS-B",
        bounds=np.outer(scale, [-_MAX_COORDINATE, _MAX_COORDINATE]),
        options={"eps": 1e-6, "ftol": 1e-7, "gtol": 1e-4, "maxiter": 200},
    )
    end = np.asarray(result.x / scale)
    return end if np.isfinite(result.fun) else start


def _run_newton(deviance: ProfiledDeviance, coordinates: FloatArray) -> tuple[FloatArray, FloatArray, bool]:
    """Continue from `coordinates`. Return the last point, the Hessian near it, and whether it is a minimum."""
    value = deviance(coordinates)
    hessian = np.zeros((len(coordinates), len(coordinates)))
    for _ in range(_MAX_NEWTON_STEPS):
        gradient, new_hessian = _differentiate_twice(deviance, coordinates, value)
        if not np.isfinite(new_hessian).all():
            break
        hessian = new_hessian
        curvatures, directions = np.linalg.eigh(hessian)
        slopes = directions.T @ gradient
        components = -slopes / np.maximum(np.abs(curvatures), _MIN_CURVATURE)
        decrement = float(-slopes @ components)
        is_saddle = curvatures[0] < -_MIN_CURVATURE
        if is_saddle:  # A variance of 0 is always stationary, so the gradient alone cannot leave it.
            components[0] = math.copysign(max(abs(components[0]), 0.5), components[0])
        step = directions @ components / max(1.0, float(np.abs(components).max()))
        if not is_saddle and decrement < _DECREMENT_TOLERANCE and np.abs(step).max() < DIFFERENCE_STEP / 10:
            return coordinates + step, hessian, True
        for halving_count in range(_MAX_HALVINGS):
            trial = coordinates + step / 2**halving_count
            trial_value = deviance(trial)
            if trial_value < value:
                break
        else:  # Rounding error hides any further fall.
            return coordinates, hessian, decrement < 1000 * _DECREMENT_TOLERANCE
        if decrement < _DECREMENT_TOLERANCE and value - trial_value < _DECREMENT_TOLERANCE**1.5:
            return trial, hessian, True
        coordinates = trial
        value = trial_value
    return coordinates, hessian, False


def _differentiate_twice(deviance: ProfiledDeviance, center: FloatArray, value: float) -> tuple[FloatArray, FloatArray]:
    """Return the gradient and Hessian by central differences at `center`, where `deviance` equals `value`."""
    steps = np.eye(len(center)) * DIFFERENCE_STEP
    forward = np.array([deviance(center + step) for step in steps]) - value
    backward = np.array([deviance(center - step) for step in steps]) - value
    differences = np.diag(forward + backward)
    for i, j in itertools.combinations(range(len(center)), 2):
        step = steps[i] + steps[j]
        joint = (deviance(center + step) - value) + (deviance(center - step) - value)
        differences[i, j] = differences[j, i] = (joint - differences[i, i] - differences[j, j]) / 2
    return (forward - backward) / (2 * DIFFERENCE_STEP), differences / DIFFERENCE_STEP**2
