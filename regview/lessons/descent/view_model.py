"""One run of batch descent, as the step-by-step views need it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.teaching.descent import LossSurface, Trajectory, run_batch_descent, select_frame_iterations
from regview.lessons.descent.contour_plot import ContourPlot
from regview.lessons.sample import Sample

_CONSECUTIVE_ITERATION_COUNT = 300  # The drawn path includes every iteration up to this one.


@dataclass(frozen=True)
class DescentViewModel:
    """A run of `iteration_count` steps, evaluated at the drawn iterations and at `extra_iteration`."""

    sample: Sample
    plot: ContourPlot
    start: FloatArray
    learning_rate: float
    iteration_count: int
    extra_iteration: int = 0

    @property
    def surface(self) -> LossSurface:
        return self.plot.surface

    @cached_property
    def trajectory(self) -> Trajectory:
        consecutive = np.arange(min(self.iteration_count, _CONSECUTIVE_ITERATION_COUNT))
        frame_iterations = select_frame_iterations(self.iteration_count)
        # Including each frame's predecessor keeps an oscillation from being aliased into a smooth line.
        iterations = np.concatenate([consecutive, frame_iterations, frame_iterations[1:] - 1, [self.extra_iteration]])
        return run_batch_descent(self.surface, self.start, self.learning_rate, np.unique(iterations))

    @cached_property
    def gradients(self) -> FloatArray:
        return self.surface.compute_gradient(self.trajectory.coefficients)
