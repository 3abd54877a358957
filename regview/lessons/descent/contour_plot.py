"""The contour plot of the MSE that the descent views share, and the slider ranges derived from it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.teaching.descent import LossSurface
from regview.figures import marks
from regview.figures.axes import Axis, AxisRange, Figure, build_axis, build_figure, compute_axis_range
from regview.figures.common import build_contour_lines
from regview.figures.marks import Trace
from regview.formatting import format_number

_ASPECT_RATIO = 1.4  # The main figure's width divided by its height.
_MAX_EQUAL_ASPECT_CONDITION = 1000  # Above this condition number, contours on equal axes collapse into a line.
_MAX_LOG_AXIS_DECADES = 6
# An arrow along the real axis, as a polyline in the complex plane. Its unit is the figure's height.
_ARROW_VERTICES = 0.14 * np.array([0, 1, 0.78 + 0.13j, 1, 0.78 - 0.13j])


@dataclass(frozen=True)
class ContourPlot:
    """The axes and contours for `surface`. They depend on neither start nor learning rate, so they never move."""

    surface: LossSurface
    is_standardized: bool = False
    is_zoomed_out: bool = False  # Extends the direction of high curvature, in which a diverging run oscillates.

    @property
    def has_equal_aspect(self) -> bool:
        if self.is_standardized:
            return True
        return self.surface.condition_number < _MAX_EQUAL_ASPECT_CONDITION and not self.is_zoomed_out

    @cached_property
    def axis_ranges(self) -> tuple[AxisRange, AxisRange]:
        """Intercept and slope ranges that hold a run from (0, 0) that overshoots by 100% along either eigenvector."""
        optimum = self.surface.optimum
        steepest_direction = self.surface.eigenvectors[0]
        points = np.array([[0, 0], 2 * optimum, 2 * (optimum @ steepest_direction) * steepest_direction])
        if self.is_zoomed_out:
            curvatures = np.diag(self.surface.hessian)
            points = optimum + (1 + 3 * curvatures / curvatures.max()) * (points - optimum)
        return compute_equal_aspect_ranges(points) if self.has_equal_aspect else _compute_bounding_ranges(points)

    @property
    def units_per_width(self) -> FloatArray:
        """The change in intercept and in slope over a screen distance equal to the figure's width."""
        return np.asarray(np.ptp(self.axis_ranges, axis=1) * [1, _ASPECT_RATIO])

    @property
    def learning_rates(self) -> FloatArray:
        """Slider positions: log-spaced while small, then evenly spaced to beyond the stability limit."""
        return self.surface.stability_limit * np.append(np.geomspace(0.001, 0.2, 36), np.linspace(0.225, 1.3, 44))

    @property
    def default_learning_rate(self) -> float:
        """A power of ten well below the stability limit."""
        return float(f"1e{math.floor(math.log10(self.surface.stability_limit / 20))}")

    @property
    def learning_rate_marks(self) -> dict[float, str]:
        return {self.surface.overshoot_limit: "no overshoot", self.surface.stability_limit: "stability limit"}

    @cached_property
    def max_excess_mse(self) -> float:
        """The largest excess MSE within `axis_ranges`. The loss is convex, so it occurs at a corner."""
        intercept_range, slope_range = self.axis_ranges
        corners = [[intercept, slope] for intercept in intercept_range for slope in slope_range]
        return float(self.surface.compute_excess_mse(corners).max())

    @cached_property
    def contour_trace(self) -> Trace:
        levels = self.surface.min_mse + self.max_excess_mse * np.geomspace(0.012, 0.85, 11) ** 2
        return build_contour_lines("Equal MSE", self.surface.quadratic_loss, levels)

    @cached_property
    def optimum_trace(self) -> Trace:
        intercept, slope = self.surface.optimum
        name = f"Optimum ({format_number(intercept)}, {format_number(slope)})"
        return marks.build_optimum_marker(name, intercept, slope)

    def build_empty_figure(self) -> Figure:
        """Return the figure without traces. Each frame supplies its own `data`."""
        suffix = " (x standardized)" if self.is_standardized else ""
        x_axis = build_axis(f"Intercept{suffix}", self.axis_ranges[0])
        y_axis = build_axis(f"Slope{suffix}", self.axis_ranges[1])
        hint = "Drag the start ring."
        if not self.has_equal_aspect:
            hint += " The axes' scales differ."
        return build_figure("The loss from above", [], x_axis, y_axis, hint=hint, equal_aspect=self.has_equal_aspect)

    def compute_arrow_vertices(self, origins: FloatArray, directions: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the x and y of one arrow for each row of `origins` and `directions`, all equally long on screen.

        A zero direction gives NaN, which hides its arrow.
        """
        units_per_height = self.units_per_width / _ASPECT_RATIO
        screen_directions = (directions / units_per_height) @ np.array([1, 1j])
        rotations = np.where(screen_directions == 0, np.nan, np.exp(1j * np.angle(screen_directions)))
        offsets = rotations[:, None] * _ARROW_VERTICES
        return origins[:, :1] + units_per_height[0] * offsets.real, origins[:, 1:] + units_per_height[1] * offsets.imag


def compute_equal_aspect_ranges(points: FloatArray) -> tuple[AxisRange, AxisRange]:
    """Return x and y ranges that contain `points` (n, 2) and fill the main figure at equal scales."""
    (left, right), (bottom, top) = _compute_bounding_ranges(points)
    half_height = max((right - left) / _ASPECT_RATIO, top - bottom) / 2
    half_width = _ASPECT_RATIO * half_height
    center_x = (left + right) / 2
    center_y = (bottom + top) / 2
    return (center_x - half_width, center_x + half_width), (center_y - half_height, center_y + half_height)


def compute_excess_range(initial_excess: float, excess_mse: FloatArray) -> AxisRange:
    """Return a log-axis range for `excess_mse`, bounded around `initial_excess` to omit divergence and rounding error."""
    reference = initial_excess or float(excess_mse.max()) or 1.0
    low = min(max(float(excess_mse.min()), reference / 10**_MAX_LOG_AXIS_DECADES), reference / 10)
    high = min(max(float(excess_mse.max()), reference), 100 * reference)
    return low / 2, 2 * high


def build_excess_axis(limits: AxisRange) -> Axis:
    """Return the log axis for excess MSE over `limits`."""
    return build_axis("MSE above the best", limits, log=True)


def build_start_handle(start: FloatArray) -> Trace:
    """Return the drag handle at `start`, which also jumps to a click anywhere in the figure."""
    return marks.build_drag_handle("Start", start[:1], start[1:], drag_id="start", drag_anywhere=True)


def _compute_bounding_ranges(points: FloatArray) -> tuple[AxisRange, AxisRange]:
    return compute_axis_range(points[:, 0], padding=0.1), compute_axis_range(points[:, 1], padding=0.1)
