"""The sum of squared orthogonal distances to a line: a non-convex loss whose maximum is a stationary point too."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.line import Line


@dataclass(frozen=True, eq=False)
class OrthogonalLoss:
    """SSE / (1 + (slope/`scale`)²) on (`x`, `y`), for lines through (`pivot`, `height`).

    Orthogonality requires one unit on both axes, so one unit of x counts as `scale` units of y.
    """

    x: FloatArray
    y: FloatArray
    pivot: float
    height: float
    scale: float

    def evaluate_at(self, slopes: FloatArray | float) -> FloatArray:
        """Return the loss at each of `slopes`."""
        (uu, uv), (_, vv) = self._scatter_matrix
        t = np.asarray(slopes) / self.scale
        return np.asarray(np.maximum(vv - 2 * t * uv + t * t * uu, 0) / (1 + t * t))

    def compute_derivative(self, slope: float) -> float:
        """Return the derivative of the loss at `slope`."""
        uu, uv = self._scatter_matrix[0]
        t = slope / self.scale
        return float(2 * (t * uu - uv - t * self.evaluate_at(slope)) / (1 + t * t) / self.scale)

    def project_points(self, slope: float) -> FloatArray:
        """Return the x of each point's orthogonal projection onto the line with `slope`."""
        t = slope / self.scale
        residuals = self.y - Line(slope, self.height, self.pivot)(self.x)
        return self.x + residuals * t / (1 + t * t) / self.scale

    @cached_property
    def stationary_points(self) -> tuple[FloatArray, FloatArray]:
        """The slopes at the minimum and the maximum, and their losses. A slope is infinite if vertical, NaN if all tie."""
        losses, (run, rise) = np.linalg.eigh(self._scatter_matrix)
        # The loss along one eigenvector is the other's eigenvalue. Below 1e-14 of the largest, it is rounding error.
        losses[losses < 1e-14 * losses[1]] = 0
        slopes = np.divide(self.scale * rise, run, out=np.full(2, np.inf), where=np.abs(run) > 1e-14)[::-1]
        is_isotropic = losses[0] >= (1 - 1e-12) * losses[1]
        return np.full(2, np.nan) if is_isotropic else slopes, losses

    @cached_property
    def _scatter_matrix(self) -> FloatArray:
        offsets = np.array([self.scale * (self.x - self.pivot), self.y - self.height])
        return offsets @ offsets.T
