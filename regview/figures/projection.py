"""An orthographic projection of three dimensions onto a 2D figure, with a drag handle that rotates it.

Plotly's own 3D charts need WebGL and are rebuilt for every frame, which is too slow for animation.

The floor is the unit square centered on the origin, with coordinates u and v. Height runs from 0 to 1.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import AxisRange, Figure, round_up_step
from regview.figures.canvas import build_canvas_figure
from regview.figures.marks import Trace
from regview.figures.palette import REFERENCE_STYLE
from regview.formatting import format_number

# The screen heights of the vertical axis and of the floor's depth, in floor widths.
_HEIGHT_SCALE = 0.85
_DEPTH_SCALE = 0.36
_HANDLE_CORNER = 0.5 - 0.5j  # As u + iv.
_FLOOR_VERTICES = np.vstack(marks.compute_rectangle_vertices((-0.5, 0.5), (-0.5, 0.5)))
_Z_AXIS = 2


def compute_azimuth(x: float, y: float) -> float:
    """Return the azimuth, in degrees, that points the drag handle toward the figure coordinates `x` and `y`."""
    return float(np.angle(_HANDLE_CORNER * complex(x, -y / _DEPTH_SCALE), deg=True))


@dataclass(frozen=True)
class Projection3D:
    """Three axes with `axis_titles` and `axis_ranges`: x and y on a floor rotated by `azimuth` degrees, and z upward."""

    axis_titles: Sequence[str]
    axis_ranges: Sequence[AxisRange]
    azimuth: float

    def project_points(self, x: ArrayLike, y: ArrayLike, z: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """Return the figure coordinates of the points at `x`, `y` and `z`, which are in data units."""
        u = self._normalize_values(0, x) - 0.5
        v = self._normalize_values(1, y) - 0.5
        return self._to_screen(u, v, self._normalize_values(_Z_AXIS, z))

    def is_seen_from_above(self, x_slope: float, y_slope: float) -> bool:
        """Return whether the upper side of a plane with `x_slope` and `y_slope` faces the viewer."""
        width, depth, height = np.ptp(self.axis_ranges, axis=1)
        depth_slope = self._rotate_floor(x_slope * width, y_slope * depth).imag / height
        return bool(_DEPTH_SCALE + _HEIGHT_SCALE * depth_slope > 0)

    def build_figure(self, title: str, traces: Iterable[Trace | None]) -> Figure:
        """Build a figure of projected `traces` with the floor, the axes and a drag handle whose id is "turn"."""
        floor_x, floor_y = self._to_screen(_FLOOR_VERTICES[0], _FLOOR_VERTICES[1], 0)
        handle_x, handle_y = self._to_screen([_HANDLE_CORNER.real], [_HANDLE_CORNER.imag], 0)
        all_traces = [
            marks.build_polygon("Floor", floor_x, floor_y, REFERENCE_STYLE, fill_opacity=0.13, legend=False),
            *self._build_z_axis(),
            self._build_floor_labels(),
            *traces,
            marks.build_drag_handle("Turn", handle_x, handle_y, drag_id="turn"),
        ]
        return build_canvas_figure(title, all_traces, (-0.98, 0.98), (-0.36, 1.14), hint="Drag the ring to turn it.")

    def _normalize_values(self, axis_index: int, values: ArrayLike) -> FloatArray:
        low, high = self.axis_ranges[axis_index]
        return (np.asarray(values, float) - low) / (high - low)

    def _rotate_floor(self, u: ArrayLike, v: ArrayLike) -> NDArray[np.complex128]:
        """Return complex numbers whose real part points right and whose imaginary part points away from the viewer."""
        return (np.asarray(u) + 1j * np.asarray(v)) * np.exp(-1j * math.radians(self.azimuth))

    def _to_screen(self, u: ArrayLike, v: ArrayLike, height: ArrayLike) -> tuple[FloatArray, FloatArray]:
        rotated = self._rotate_floor(u, v)
        return rotated.real, _DEPTH_SCALE * rotated.imag + _HEIGHT_SCALE * np.asarray(height)

    def _compute_ticks(self, axis_index: int, inset: float) -> tuple[FloatArray, list[str]]:
        """Return normalized positions and labels of round values at least the fraction `inset` from the axis's ends."""
        low, high = self.axis_ranges[axis_index]
        step = round_up_step((high - low) / 5)
        margin = inset * (high - low)
        values = step * np.arange(math.ceil((low + margin) / step), math.floor((high - margin) / step) + 1)
        digits = 2 + math.ceil(math.log10(max(abs(low), abs(high)) / step))
        return self._normalize_values(axis_index, values), [format_number(value, digits) for value in values.tolist()]

    def _build_z_axis(self) -> list[Trace]:
        """Build the vertical axis, on the floor's leftmost corner."""
        u, v = _FLOOR_VERTICES[:, self._rotate_floor(_FLOOR_VERTICES[0], _FLOOR_VERTICES[1]).real.argmin()]
        x, y = self._to_screen([u, u], [v, v], [0, 1])
        heights, labels = self._compute_ticks(_Z_AXIS, 0)
        tick_x, tick_y = self._to_screen(np.full_like(heights, u), v, heights)
        texts = [f"{label}\N{NO-BREAK SPACE}" for label in labels]
        return [
            marks.build_reference_line("Upright axis", x, y, dash="solid"),
            marks.build_labels("Upright scale", tick_x, tick_y, texts, position="middle left"),
            marks.build_labels("Upright name", x[1:], y[1:] + 0.03, [self.axis_titles[_Z_AXIS]]),
        ]

    def _build_floor_labels(self) -> Trace:
        """Build each floor axis's title and its first and last tick labels, along the nearer of its two edges."""
        positions = []
        texts = []
        for axis_index in (0, 1):
            direction = np.eye(2)[axis_index]
            normal = np.eye(2)[1 - axis_index]
            if self._rotate_floor(normal[0], normal[1]).imag >= 0:
                normal = -normal
            ticks, labels = self._compute_ticks(axis_index, 0.08)
            # The tick labels of a foreshortened axis would overlap its title.
            is_foreshortened = abs(self._rotate_floor(direction[0], direction[1]).real) < 0.3
            for tick_index in (0, -1):
                positions.append((ticks[tick_index] - 0.5) * direction + 0.59 * normal)
                texts.append("" if is_foreshortened else labels[tick_index])
            positions.append(0.81 * normal)
            texts.append(self.axis_titles[axis_index])
        u, v = np.array(positions).T
        x, y = self._to_screen(u, v, 0)
        return marks.build_labels("Floor scales", x, y, texts, position="middle center")
