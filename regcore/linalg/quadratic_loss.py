"""A quadratic loss in two coefficients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from regcore.linalg.arrays import FloatArray

_ANGLES = np.linspace(0, 2 * np.pi, 97)
_UNIT_CIRCLE = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True)
class QuadraticLoss:
    """`minimum` + (θ − `center`)ᵀ·`curvature`·(θ − `center`).

    For SSE, `curvature` is the Gram matrix XᵀX. Contours are closed only if it is positive definite.
    """

    center: FloatArray
    curvature: FloatArray
    minimum: float

    def evaluate_at(self, first: ArrayLike, second: ArrayLike) -> FloatArray:
        """Return the loss at θ = (`first`, `second`), which broadcast."""
        u = np.asarray(first) - self.center[0]
        v = np.asarray(second) - self.center[1]
        (uu, uv), (_, vv) = self.curvature
        return np.asarray(self.minimum + uu * u * u + 2 * uv * u * v + vv * v * v)

    def compute_gradient(self, first: float, second: float) -> FloatArray:
        """Return the gradient at θ = (`first`, `second`)."""
        return np.asarray(2 * self.curvature @ ([first, second] - self.center))

    def minimize_first(self, second: float) -> float:
        """Return the first coefficient that minimizes the loss while the other is fixed at `second`."""
        return float(self.center[0] - self.curvature[0, 1] * (second - self.center[1]) / self.curvature[0, 0])

    def compute_contours(self, levels: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """Return both coefficients along the contour at each of `levels`, one row a contour."""
        radii = np.sqrt(np.maximum(np.atleast_1d(levels) - self.minimum, 0))[:, None]
        return self.center[0] + radii * self._unit_ellipse[0], self.center[1] + radii * self._unit_ellipse[1]

    @cached_property
    def _unit_ellipse(self) -> FloatArray:
        scale = np.sqrt(np.diag(self.curvature))
        eigenvalues, eigenvectors = np.linalg.eigh(self.curvature / scale / scale[:, None])
        return np.asarray(eigenvectors / np.sqrt(eigenvalues.clip(1e-15)) @ _UNIT_CIRCLE / scale[:, None])
