"""The figures of one run of batch descent. Each builder does the shared work once and returns a `FigureFunction`."""

from collections.abc import Callable

import numpy as np

from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure
from regview.figures.common import build_data_trace
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE, RESIDUAL_STYLE
from regview.figures.projection import Projection3D
from regview.formatting import format_number
from regview.lessons.descent.contour_plot import build_excess_axis, build_start_handle, compute_excess_range
from regview.lessons.descent.view_model import DescentViewModel

type FigureFunction = Callable[[int], Figure]  # Takes a row index of the trajectory.

_MIN_ARROW_DISTANCE = 1e-6  # Closer to the optimum than this, the gradient's direction is rounding error.
_MESH_SIZE = 21


def prepare_contour_figure(model: DescentViewModel) -> FigureFunction:
    """Plot the path of `model` on the contours, with an arrow along the negative gradient."""
    plot = model.plot
    trajectory = model.trajectory
    intercepts, slopes = trajectory.coefficients.T
    preview = _build_preview_line(intercepts, slopes)
    # The segments of an oscillating path would merge at the full width.
    width = 1 if model.learning_rate > model.surface.overshoot_limit else 2
    path = marks.build_line("Path", intercepts, slopes, GUESS_STYLE, width=width)
    start_handle = build_start_handle(model.start)
    directions = np.where(trajectory.relative_distance[:, None] > _MIN_ARROW_DISTANCE, -model.gradients, 0)
    arrow_x, arrow_y = plot.compute_arrow_vertices(trajectory.coefficients, directions)
    arrow = marks.build_line("−Gradient", [], [], RESIDUAL_STYLE, width=2.5)
    marker = _build_current_marker()
    figure = plot.build_empty_figure()

    def build_figure_at(index: int) -> Figure:
        traces = [
            plot.contour_trace,
            preview,
            marks.limit_visible_points(path, index + 1),
            start_handle,
            arrow | {"x": arrow_x[index].tolist(), "y": arrow_y[index].tolist()},
            marker | {"x": [intercepts.item(index)], "y": [slopes.item(index)]},
            plot.optimum_trace,
        ]
        return figure | {"data": traces}

    return build_figure_at


def prepare_line_figure(model: DescentViewModel) -> FigureFunction:
    """Plot the current line of `model` over the data."""
    sample = model.sample
    surface = model.surface
    endpoints = np.array(sample.get_range(sample.predictor))
    predictions = surface.predict(model.trajectory.coefficients, endpoints).tolist()
    # The y range includes the initial line's midpoint, so that the first steps are visible.
    initial_midpoint = surface.predict(model.start, endpoints[:1] / 2 + endpoints[1:] / 2)
    visible_y = np.array([*sample.get_range(sample.target), *initial_midpoint])
    padding = 0.04 * np.ptp(visible_y)
    y_axis = sample.build_axis(sample.target, (visible_y.min() - padding, visible_y.max() + padding))
    data_trace = build_data_trace(sample, size=5 if len(sample.x) > 10 else 9, legend=False)
    best_line = marks.build_line("Best line", endpoints, surface.best_line(endpoints), FIT_STYLE, width=2, dash="dash")
    current_line = marks.build_line("Descent's line", endpoints, [], GUESS_STYLE)
    figure = build_figure("The line", [], sample.build_axis(sample.predictor), y_axis)
    return lambda index: figure | {"data": [data_trace, best_line, current_line | {"y": predictions[index]}]}


def prepare_loss_figure(model: DescentViewModel, show_excess: bool) -> FigureFunction:
    """Plot the MSE of `model` by iteration or, with `show_excess`, its excess on a log axis."""
    trajectory = model.trajectory
    min_mse = model.surface.min_mse
    static_traces = []
    if show_excess:
        limits = compute_excess_range(trajectory.excess_mse[0], trajectory.excess_mse)
        losses = trajectory.excess_mse.clip(limits[0] / 10)
        y_axis = build_excess_axis(limits)
    else:
        losses = trajectory.mse
        top = 1.08 * losses.max() or 1.0
        if top > 20 * losses[0] > 0:  # On a linear axis, divergence would flatten the first steps.
            y_axis = build_axis("MSE, log scale", (max(min_mse, losses[0] / 1000) / 3, 5 * top), log=True)
        else:
            y_axis = build_axis("MSE", (-0.05 * top, top))
        name = f"Best MSE ({format_number(min_mse)})"
        static_traces.append(
            marks.build_line(name, [0, model.iteration_count], [min_mse, min_mse], FIT_STYLE, width=2, dash="dash")
        )
    static_traces.append(_build_preview_line(trajectory.times, losses))
    curve = marks.build_line("Descent", trajectory.times, losses, GUESS_STYLE)
    marker = _build_current_marker()
    x_axis = build_axis("Iteration", (-0.02 * model.iteration_count, 1.03 * model.iteration_count))
    figure = build_figure("The loss", [], x_axis, y_axis)

    def build_figure_at(index: int) -> Figure:
        current = marker | {"x": [trajectory.times.item(index)], "y": [losses.item(index)]}
        return figure | {"data": [*static_traces, marks.limit_visible_points(curve, index + 1), current]}

    return build_figure_at


def prepare_surface_figure(model: DescentViewModel, azimuth: float) -> FigureFunction:
    """Plot the path of `model` on a wireframe of the MSE, viewed from `azimuth` degrees."""
    plot = model.plot
    surface = model.surface
    mse_range = (0, surface.min_mse + plot.max_excess_mse)
    projection = Projection3D(["Intercept", "Slope", "MSE"], [*plot.axis_ranges, mse_range], azimuth)
    figure = projection.build_figure("The loss surface", [_build_wireframe(model, projection)])

    intercepts, slopes = model.trajectory.coefficients.T
    x, y = projection.project_points(intercepts, slopes, model.trajectory.mse)
    _, floor_y = projection.project_points(intercepts, slopes, 0)
    optimum_x, optimum_y = projection.project_points(surface.optimum[:1], surface.optimum[1:], surface.min_mse)
    optimum = plot.optimum_trace | {"x": optimum_x, "y": optimum_y}
    start = marks.build_marker("Start", x[0], y[0], FOREGROUND_STYLE, symbol="circle")
    shadow = marks.build_reference_line("Shadow", x, floor_y, dash="solid", width=1, legend=True)
    preview = _build_preview_line(x, y)
    path = marks.build_line("Path", x, y, GUESS_STYLE, width=2.5)
    drop_line = marks.build_reference_line("Height", [], [], FOREGROUND_STYLE)
    marker = _build_current_marker()

    def build_figure_at(index: int) -> Figure:
        traces = [
            *figure["data"],
            preview,
            marks.limit_visible_points(shadow, index + 1),
            marks.limit_visible_points(path, index + 1),
            drop_line | {"x": [x.item(index)] * 2, "y": [floor_y.item(index), y.item(index)]},
            start,
            marker | {"x": [x.item(index)], "y": [y.item(index)]},
            optimum,
        ]
        return figure | {"data": traces}

    return build_figure_at


def _build_wireframe(model: DescentViewModel, projection: Projection3D) -> Trace:
    intercept_grid, slope_grid = np.meshgrid(*(np.linspace(*limits, _MESH_SIZE) for limits in model.plot.axis_ranges))
    # Every grid row becomes a line, and so does every second grid column.
    intercepts = np.vstack([intercept_grid, intercept_grid.T[::2]])
    slopes = np.vstack([slope_grid, slope_grid.T[::2]])
    x, y = projection.project_points(intercepts, slopes, model.surface.quadratic_loss.evaluate_at(intercepts, slopes))
    return marks.build_lines("MSE", x, y, FIT_STYLE, opacity=0.6, legend=False)


def _build_preview_line(x: FloatArray, y: FloatArray) -> Trace:
    """Return the whole run as a faint line, so that a new learning rate or start has an effect at any iteration."""
    return marks.build_reference_line("Steps to come", x, y, GUESS_STYLE, dash="solid", width=1, opacity=0.4)


def _build_current_marker() -> Trace:
    return marks.build_marker("Now", 0, 0, GUESS_STYLE, legend=False)
