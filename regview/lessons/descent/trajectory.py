"""The views that step through one run of batch descent, on the contours or on the 3D surface."""

from dataclasses import replace

import numpy as np

from regview.figures.palette import GUESS_STYLE
from regview.formatting import format_number, format_percent
from regview.lessons.descent.trajectory_figures import (
    prepare_contour_figure,
    prepare_line_figure,
    prepare_loss_figure,
    prepare_surface_figure,
)
from regview.lessons.descent.view_model import DescentViewModel
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_trajectory_frames(model: DescentViewModel, show_excess: bool, azimuth: float | None = None) -> FrameFunction:
    """Return the frames of `model` by iteration: on the contours or, given an `azimuth`, on the 3D surface.

    `show_excess` plots the loss as its excess over the minimum, on a log axis.
    """
    surface = model.surface
    if azimuth is not None:
        main_figure = prepare_surface_figure(model, azimuth)
    else:
        if model.learning_rate > surface.stability_limit:  # A diverging path would leave the default ranges at once.
            model = replace(model, plot=replace(model.plot, is_zoomed_out=True))
        main_figure = prepare_contour_figure(model)
    figure_functions = [main_figure, prepare_line_figure(model), prepare_loss_figure(model, show_excess)]
    trajectory = model.trajectory
    index_by_iteration = {iteration: index for index, iteration in enumerate(trajectory.times.tolist())}
    static_readouts = [
        Readout("Stability limit", format_number(surface.stability_limit)),
        Readout("Condition number", format_number(surface.condition_number, 3), full_width=True),
    ]
    rate_description = _describe_learning_rate(model)

    def build_frame(slider_value: float) -> ViewFrame:
        iteration = round(slider_value)
        if iteration not in index_by_iteration:  # A typed value can fall between the slider's positions.
            return build_trajectory_frames(replace(model, extra_iteration=iteration), show_excess, azimuth)(iteration)
        index = index_by_iteration[iteration]
        intercept_text, slope_text = map(format_number, trajectory.coefficients[index].tolist())
        readouts = [
            Readout("Intercept", intercept_text, GUESS_STYLE),
            Readout("Slope", slope_text, GUESS_STYLE),
            Readout("MSE", trajectory.mse[index], GUESS_STYLE),
            *static_readouts,
        ]
        figures = [build_figure_at(index) for build_figure_at in figure_functions]
        sentence = f"{rate_description} {_describe_progress(model, index)}"
        return ViewFrame(figures, readouts, sentence, [_describe_update(model, index, intercept_text, slope_text)])

    return build_frame


def _describe_learning_rate(model: DescentViewModel) -> str:
    relative_rate = model.learning_rate / model.surface.stability_limit
    rate = format_number(model.learning_rate)
    if relative_rate > 1:
        return f"η = {rate} is past the stability limit: each step overshoots by more than the last, so it diverges."
    if relative_rate == 1:
        return f"η = {rate} is exactly the stability limit: the steps bounce from wall to wall forever."
    if relative_rate > 0.5:
        return f"At η = {rate} each step overshoots the valley floor, but by less than the last, so it zigzags in."
    return f"At η = {rate} every step goes downhill without overshooting."


def _describe_progress(model: DescentViewModel, index: int) -> str:
    trajectory = model.trajectory
    excess = trajectory.excess_mse
    distance = trajectory.relative_distance.item(index)
    if trajectory.has_diverged_by(trajectory.times[index]):
        assert trajectory.divergence_time is not None
        return (
            f"It diverged, and was stopped at iteration {format_number(trajectory.divergence_time)} "
            f"with an MSE of {format_number(trajectory.mse[index], 2)}."
        )
    if index == 0:
        return "Press Play, or step forward."
    if excess[index] > excess[0] * (1 + 1e-9):  # Exactly at the stability limit, rounding alone must not count.
        return f"The MSE has risen from {format_number(trajectory.mse[0])} to {format_number(trajectory.mse[index])}."
    is_stable = model.learning_rate < model.surface.stability_limit
    if is_stable and distance < 0.005:  # This would be shown as 0%.
        return "It has all but reached the optimum, which the normal equations give in one calculation."
    second_half_decrease = np.interp(trajectory.times[index] / 2, trajectory.times, excess) - excess[index]
    has_plateaued = is_stable and index > 1 and second_half_decrease < 0.02 * (excess[0] - excess[index])
    if has_plateaued and distance > 0.1:
        return f"The loss looks settled, yet {format_percent(distance)} of the distance to the optimum is left."
    if distance > 1.005:
        return f"It is {format_number(distance, 3)} times as far from the optimum as at the start."
    return f"{format_percent(distance)} of the distance to the optimum is left."


def _describe_update(model: DescentViewModel, index: int, intercept_text: str, slope_text: str) -> str:
    trajectory = model.trajectory
    if trajectory.has_diverged_by(trajectory.times[index]):
        return "Lower the learning rate to below the stability limit."
    gradient = model.gradients[index]
    next_coefficients = trajectory.coefficients[index] - model.learning_rate * gradient
    gradient_text = ", ".join(map(format_number, gradient.tolist()))
    next_text = ", ".join(map(format_number, next_coefficients.tolist()))
    return (
        f"Next (intercept, slope) = now − η × gradient = ({intercept_text}, {slope_text}) "
        f"− {format_number(model.learning_rate)} × ({gradient_text}) = ({next_text})"
    )
