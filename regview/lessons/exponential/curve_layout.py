"""The origin, axis ranges and slider ranges for a curve that the learner sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.models.exponential import ExponentialFit
from regcore.teaching.exponential import ExponentialCurve
from regview.figures.axes import AxisRange, Figure, compute_axis_range, extend_axis_range
from regview.figures.common import build_scatter_figure
from regview.figures.marks import Trace
from regview.lessons.common import predict_at
from regview.lessons.exponential.common import compute_y_range, extend_x_range, fit_exponential
from regview.lessons.sample import Sample

_GRID_FRACTIONS = np.linspace(0, 1, 60) ** 2  # Densest near the origin, where the curvature is largest.


@dataclass(frozen=True)
class CurveLayout:
    """`sample` is the unedited data, so that no range changes when points move. `offset` includes the term C."""

    sample: Sample
    offset: bool

    @cached_property
    def _fit(self) -> ExponentialFit:
        return fit_exponential(self.sample, self.offset)

    @cached_property
    def _x_width(self) -> float:
        return float(np.ptp(self.sample.x))

    @cached_property
    def is_growth(self) -> bool:
        return bool(self._fit.summary["origin"] > self.sample.x.min())

    @cached_property
    def origin(self) -> float:
        """The x at which A is defined: 0 for a decay that starts near 0, else where the exponential term is largest."""
        fitted_origin = float(self._fit.summary["origin"])
        if not self.is_growth and 0 <= fitted_origin <= 0.1 * self._x_width:
            return 0.0
        decimals = 2 - int(np.floor(np.log10(self._x_width)))
        return round(fitted_origin, decimals) + 0.0  # Adding 0.0 turns −0.0 into 0.0.

    @cached_property
    def origin_notes(self) -> list[str]:
        """A note that says where A is defined, unless that is at 0."""
        if not self.origin:
            return []
        asymptote = "C" if self.offset else "zero"
        position = self.sample.format_position(self.sample.predictor, self.origin, 12)
        return [f"A is the gap from {asymptote} to the curve at {self.sample.predictor} = {position}."]

    @cached_property
    def extended_ranges(self) -> tuple[AxisRange, AxisRange]:
        """An x range that continues past the data, and a y range that contains the fitted curve over it."""
        x_range = extend_x_range(self.sample, 0.3)
        return x_range, extend_axis_range(self.y_range, predict_at(self._fit, self.sample, x_range)["fitted"])

    @cached_property
    def x_grid(self) -> FloatArray:
        low, high = self.sample.get_range(self.sample.predictor)
        far_end = low if self.is_growth else high
        return self.origin + (far_end - self.origin) * _GRID_FRACTIONS

    @cached_property
    def x_range(self) -> AxisRange:
        return compute_axis_range(self.sample.get_range(self.sample.predictor), self.origin, padding=0.02)

    @cached_property
    def y_range(self) -> AxisRange:
        return compute_y_range(self.sample)

    @cached_property
    def rates(self) -> FloatArray:
        """Slider positions for k, from a nearly linear curve to one that reaches its asymptote almost at once."""
        max_scaled_rate = np.clip(3 * abs(self._fit.steps["k"].iloc[-1]) * self._x_width, 40, 1000)
        return np.geomspace(0.2, max_scaled_rate, 90) / (-self._x_width if self.is_growth else self._x_width)

    @cached_property
    def amplitude_range(self) -> AxisRange:
        """From zero to beyond the fitted amplitude, which is clipped because nearly linear data make it huge."""
        y = self.sample.y
        fitted_amplitude = float(np.nan_to_num(self._fit.summary["amplitude"]))
        y_width = float(np.ptp(y)) if self.offset else 0.0
        y_scale = y_width or float(np.abs(y).max()) or 1.0
        limit = 1.8 * float(np.clip(abs(fitted_amplitude), y_scale, 5 * y_scale))
        return (-limit, 0) if fitted_amplitude < 0 else (0, limit)

    @cached_property
    def asymptote_range(self) -> AxisRange:
        """`y_range`, extended toward the fitted C by at most five times its width."""
        low, high = self.y_range
        margin = 5 * (high - low)
        fitted_asymptote = self._fit.terms["estimate"].iloc[-1]
        return compute_axis_range(self.y_range, np.clip(fitted_asymptote, low - margin, high + margin), padding=0)

    @cached_property
    def initial_curve(self) -> ExponentialCurve:
        """A deliberately poor fit whose drag handles are all visible."""
        y = self.sample.y
        asymptote = float(y.mean()) if self.offset else 0.0
        extreme_y = y.max() if self.amplitude_range[1] > 0 else y.min()
        rate = (-10 if self.is_growth else 10) / self._x_width
        return ExponentialCurve(0.85 * float(extreme_y - asymptote), rate, asymptote, self.origin)

    def build_figure(self, title: str, traces: Sequence[Trace | None], hint: str) -> Figure:
        """Return a figure of `traces` on this layout's axes, with `title` and `hint`."""
        return build_scatter_figure(title, self.sample, traces, x_range=self.x_range, y_range=self.y_range, hint=hint)
