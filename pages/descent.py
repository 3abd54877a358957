"""Gradient descent: step through a run, improve its conditioning by standardizing, and compare optimizers."""

from dataclasses import dataclass

import numpy as np

from regcore import examples
from regcore.linalg.arrays import FloatArray
from regcore.teaching.descent import Optimizer, build_loss_surface, build_standard_optimizers, select_frame_iterations
from regview.lessons.context import LessonContext
from regview.lessons.controls import add_azimuth_slider, add_slider_near, bind_azimuth_drag, bind_xy_drag
from regview.lessons.descent import explanations, optimizer_comparison, standardization, trajectory
from regview.lessons.descent.contour_plot import ContourPlot
from regview.lessons.descent.view_model import DescentViewModel
from regview.lessons.sample import Sample
from regview.state.controls import Slider, make_round_steps, make_steps, round_positions
lazy from regview.widgets.navigation import render_app

DATASET_NAMES = ["wages", "auto", "penguins", "engel", "diabetes"]
ITERATION_COUNTS = {str(count): f"{count:,}" for count in (30, 300, 1000, 10_000)}
BATCH_SIZES = (1, 2, 5, 10, 20, 50, 100, 200)


@dataclass(frozen=True)
class RunSliders:
    """The sliders for a run's initial coefficients and its learning rate."""

    intercept: Slider
    slope: Slider
    learning_rate: Slider

    @property
    def start(self) -> FloatArray:
        return np.array([self.intercept.value, self.slope.value])


def define_view(lesson: LessonContext, view: str) -> None:
    sample = lesson.select_data({"descent": examples.descent, "paper": examples.two_points}, DATASET_NAMES)
    match view:
        case "path" | "surface":
            define_trajectory(lesson, sample, is_3d=view == "surface")
        case "round":
            define_standardization(lesson, sample)
        case "race":
            define_comparison(lesson, sample)


def select_plot(lesson: LessonContext, sample: Sample) -> ContourPlot:
    standardize = lesson.toolbar.add_toggle("standardize", "Standardize")
    return ContourPlot(build_loss_surface(sample.x, sample.y, standardize=standardize), standardize)


def add_run_sliders(lesson: LessonContext, plot: ContourPlot) -> RunSliders:
    intercept_range, slope_range = plot.axis_ranges
    rates = round_positions([*plot.learning_rates, plot.default_learning_rate])
    return RunSliders(
        lesson.add_slider("intercept", "Start intercept", make_round_steps(intercept_range), 0),
        lesson.add_slider("slope", "Start slope", make_round_steps(slope_range), 0),
        lesson.add_slider("rate", "Learning rate η", rates, plot.default_learning_rate, marks=plot.learning_rate_marks),
    )


def define_trajectory(lesson: LessonContext, sample: Sample, is_3d: bool) -> None:
    plot = select_plot(lesson, sample)
    iteration_count = int(lesson.toolbar.add_menu("steps", "Steps", ITERATION_COUNTS, "300"))
    show_excess = lesson.options.add_toggle("log", "Show the loss above its best, on a log scale")
    iterations = select_frame_iterations(iteration_count).tolist()
    iteration = lesson.add_slider("iteration", "Iteration", iterations, iteration_count, play_seconds=3, increment=1)
    run = add_run_sliders(lesson, plot)
    collapsed_sliders = [run.intercept, run.slope]
    azimuth = add_azimuth_slider(lesson, 65) if is_3d else None
    if azimuth:
        collapsed_sliders.append(azimuth)
        drag_handlers = {"turn": bind_azimuth_drag(azimuth)}
    else:
        drag_handlers = {"start": bind_xy_drag(run.intercept, run.slope)}

    def build_model() -> DescentViewModel:
        return DescentViewModel(sample, plot, run.start, run.learning_rate.value, iteration_count)

    lesson.show_live_view(
        lambda: trajectory.build_trajectory_frames(build_model(), show_excess, azimuth.value if azimuth else None),
        primary_slider=iteration,
        sliders=[run.learning_rate],
        collapsed_sliders=collapsed_sliders,
        drag_handlers=drag_handlers,
    )
    lesson.show_explanation(
        explanations.render_step_math, explanations.render_step_script, build_model(), round(iteration.value)
    )


def define_standardization(lesson: LessonContext, sample: Sample) -> None:
    surface = build_loss_surface(sample.x, sample.y)
    marks = {standardization.CENTERED_PERCENT: "centered", standardization.SCALED_PERCENT: "and scaled"}
    percent = lesson.add_slider(
        "progress", "Standardize", make_steps(0, 100, 2), 0, unit="%", marks=marks, play_seconds=3
    )
    lesson.show_live_view(
        lambda: standardization.build_standardization_frames(surface, sample.predictor), primary_slider=percent
    )
    lesson.show_explanation(
        lambda: explanations.render_standardization_math(surface, percent.value),
        lambda: explanations.render_standardization_script(sample, percent.value),
    )


def define_comparison(lesson: LessonContext, sample: Sample) -> None:
    plot = select_plot(lesson, sample)
    row_count = len(sample.x)
    seed = lesson.options.add_seed_input(0, "shuffle", "Seed for shuffling")
    epoch_positions = optimizer_comparison.EPOCHS.tolist()
    epochs = lesson.add_slider("passes", "Passes", epoch_positions, epoch_positions[-1], discrete=True, play_seconds=3)
    run = add_run_sliders(lesson, plot)
    batch_sizes = [*(size for size in BATCH_SIZES if size < row_count), row_count]
    batch_size = add_slider_near(lesson, "batch", "Batch size", batch_sizes, 10, unit="rows", discrete=True)
    momentum = lesson.add_slider("momentum", "Momentum", make_steps(0, 0.99, 0.01), 0.9)
    # Adam's rate is a distance in coefficient units, not a multiple of the gradient, so it scales with the axes.
    min_extent, max_extent = sorted(plot.units_per_width)
    adam_rates = round_positions(np.geomspace(1e-4 * min_extent, 0.3 * max_extent, 40), 1)
    adam_rate = add_slider_near(lesson, "adam", "Adam's rate", adam_rates, min_extent / 200)

    def build_optimizers() -> dict[str, Optimizer]:
        return build_standard_optimizers(
            row_count, run.learning_rate.value, int(batch_size.value), momentum.value, adam_rate.value
        )

    lesson.show_live_view(
        lambda: optimizer_comparison.build_comparison_frames(plot, run.start, build_optimizers(), seed),
        primary_slider=epochs,
        sliders=[run.learning_rate],
        collapsed_sliders=[batch_size, momentum, adam_rate, run.intercept, run.slope],
        drag_handlers={"start": bind_xy_drag(run.intercept, run.slope)},
    )
    lesson.show_explanation(
        lambda: explanations.render_comparison_math(build_optimizers()),
        lambda: explanations.render_comparison_script(sample, plot, run.start, build_optimizers(), epochs.value, seed),
    )


if __name__ == "__main__":
    render_app()
