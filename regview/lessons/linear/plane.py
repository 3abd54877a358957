"""The view of two predictors: their plane, and its cross-section at a fixed value of the second."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import regcore
from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import Figure
from regview.figures.common import build_data_trace, build_scatter_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE, REFERENCE_STYLE, TraceStyle
from regview.figures.projection import Projection3D
from regview.formatting import format_number, format_quantity, truncate_label
from regview.lessons.common import fit_line, to_line
from regview.lessons.linear.least_squares import format_one_unit
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def choose_initial_azimuth(fit: regcore.Fit) -> float:
    """Return an azimuth near the lowest corner of the plane of `fit`, from which the plane faces the viewer."""
    is_increasing = fit.terms["estimate"].to_numpy()[1:] > 0
    return (-1 if is_increasing[0] else 1) * (20 if is_increasing[1] else 160)


def build_plane_frames(sample: Sample, fit: regcore.Fit, azimuth: float) -> FrameFunction:
    """Show the plane of `fit` on `sample` from `azimuth`, and its cross-section at each value of the second predictor."""
    (first, second) = sample.predictors
    target = sample.target
    estimates = fit.terms["estimate"].to_numpy()
    _, slope, second_slope = estimates
    scene = _PlaneScene(sample, np.nan_to_num(estimates), azimuth)
    marginal_line = to_line(fit_line(sample))
    x_range = np.array(sample.get_range(first))
    second_values = sample.get_column(second)
    plane_figure = scene.build_figure(fit)
    marginal_trace = marks.build_line(f"Ignoring {second}", x_range, marginal_line(x_range), FOREGROUND_STYLE, width=2)
    data_trace = build_data_trace(sample, legend=False) | {"opacity": 0.55}
    readouts = [
        Readout(f"Slope, {first}", slope, FIT_STYLE, full_width=True),
        Readout(f"Slope, {second}", second_slope, FIT_STYLE, full_width=True),
        Readout(f"Slope, {first} alone", marginal_line.slope, full_width=True),
        Readout("R²", fit.summary["r2"]),
    ]
    sentence = (
        f"With {second} held fixed, the plane's {target} changes by "
        f"{format_quantity(slope, sample.get_unit(target), 3)} when {first} "
        f"rises by {format_one_unit(sample.get_unit(first))}, wherever you cut. "
        f"Ignoring {second}, the slope is {format_number(marginal_line.slope, 3)}."
    )
    if np.isnan(estimates).any():
        sentence = f"{first} and {second} do not vary independently, so the data cannot give each a slope of its own."

    def build_frame(held_value: float) -> ViewFrame:
        is_near = np.abs(second_values - held_value) < 0.07 * np.ptp(sample.get_range(second))
        traces = [
            data_trace,
            marks.build_points("Near the cut", sample.x[is_near], sample.y[is_near], GUESS_STYLE, size=7),
            marginal_trace,
            marks.build_line("Cut", x_range, scene.predict_target(x_range, held_value)),
        ]
        section_figure = build_scatter_figure(
            f"Cut at {second} = {sample.format_position(second, held_value)}", sample, traces
        )
        return ViewFrame(
            [
                plane_figure | {"data": [*plane_figure["data"], *scene.build_section_traces(held_value, is_near)]},
                section_figure,
            ],
            readouts,
            sentence,
            fit.notes,
        )

    return build_frame


class _PlaneScene:
    """The data and a plane in three dimensions. An aliased predictor's coefficient is given as 0."""

    def __init__(self, sample: Sample, coefficients: FloatArray, azimuth: float) -> None:
        columns = [*sample.predictors, sample.target]
        self.projection = Projection3D(
            [truncate_label(name, 14) for name in columns], [sample.get_range(name) for name in columns], azimuth
        )
        self.projected_points = np.array(self.projection.project_points(*map(sample.get_column, columns)))
        self.coefficients = coefficients

    def predict_target(self, x: ArrayLike, held_value: ArrayLike) -> FloatArray:
        intercept, slope, second_slope = self.coefficients
        return intercept + slope * np.asarray(x) + second_slope * np.asarray(held_value)

    def build_figure(self, fit: regcore.Fit) -> Figure:
        x_range, second_range, target_range = self.projection.axis_ranges
        is_in_front = (fit.rows["residual"].to_numpy() > 0) == self.projection.is_seen_from_above(
            *self.coefficients[1:]
        )
        x, held_value = (corners[0] for corners in marks.compute_rectangle_vertices(x_range, second_range))
        supports = self.projection.project_points(
            x, held_value, [np.full(len(x), target_range[0]), self.predict_target(x, held_value).clip(*target_range)]
        )
        traces = [
            marks.build_lines("Legs", supports[0][:, None], supports[1].T, REFERENCE_STYLE, dash="dot", legend=False),
            self._build_points("Rows behind", ~is_in_front, REFERENCE_STYLE),
            marks.build_polygon("Plane", *self._project_path(x, held_value), FIT_STYLE, fill_opacity=0.25),
            self._build_points("Rows in front", is_in_front, FOREGROUND_STYLE, symbol="circle"),
        ]
        return self.projection.build_figure("Two predictors give a plane", traces)

    def build_section_traces(self, held_value: float, is_near: np.ndarray) -> list[Trace]:
        x, y = self._project_path(np.array(self.projection.axis_ranges[0]), np.full(2, held_value))
        endpoints = slice(None, None, max(len(x) - 1, 1))
        return [
            self._build_points("Rows at the cut", is_near, GUESS_STYLE, legend=False),
            marks.build_line("Cut", x[endpoints], y[endpoints], legend=False),
        ]

    def _build_points(self, name: str, mask: np.ndarray, style: TraceStyle, **options: Any) -> Trace:
        """Return the rows in `mask`, without hover text: projected coordinates are not in the data's units."""
        x, y = self.projected_points[:, mask]
        return marks.build_points(name, x, y, style, size=5, hovertemplate="", hoverinfo="skip", **options)

    def _project_path(self, x: FloatArray, held_value: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Project the part of a path on the plane that lies within the target's axis range."""
        x, held_value = (
            np.interp(np.arange(0, len(x) - 0.999, 1 / 128), range(len(x)), path) for path in (x, held_value)
        )
        z = self.predict_target(x, held_value)
        (low, high) = self.projection.axis_ranges[2]
        is_inside = (low <= z) & (z <= high)
        return self.projection.project_points(x[is_inside], held_value[is_inside], z[is_inside])
