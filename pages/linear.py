"""Linear regression: fit a line by hand, then see why the least-squares line is best and how far to trust it."""

import regcore
from regcore import examples
from regcore.line import Line
from regcore.teaching.line_resampling import resample_line
from regview.formatting import format_number
from regview.lessons.context import LessonContext
from regview.lessons.controls import (
    add_azimuth_slider,
    add_points_download,
    add_resampling_seed,
    add_slider_near,
    bind_azimuth_drag,
    bind_x_drag,
)
from regview.lessons.linear import (
    explanations,
    groups,
    least_squares,
    loss_surface,
    manual_fit,
    matrices,
    orthogonal,
    plane,
    resampling,
)
from regview.lessons.linear.line_editor import LineEditor
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction
from regview.state.controls import find_nearest, make_round_steps, make_steps, round_positions
lazy from regview.widgets.navigation import render_app

DATASET_NAMES = ["wages", "auto", "penguins", "anscombe", "longley", "diabetes"]
LOSS_DISPLAYS = {
    "sse": "SSE",
    "others": "Other losses",
    "trough": "Equal x",
    "angles": "Right angles",
    "matrices": "Matrices",
}
FRAME_BUILDERS = {
    "likelihood": manual_fit.build_likelihood_frames,
    "sse": loss_surface.build_sse_frames,
    "others": loss_surface.build_loss_comparison_frames,
    "trough": loss_surface.build_constant_x_frames,
    "angles": orthogonal.build_orthogonal_frames,
    "matrices": matrices.build_matrix_frames,
}
RESAMPLE_COUNT = 200


def define_view(lesson: LessonContext, view: str) -> None:
    match view:
        case "eye" | "bowl" | "likelihood":
            define_manual_fit(lesson, view)
        case "predict":
            define_prediction(lesson)
        case "resample":
            define_resampling(lesson)
        case "plane":
            define_plane(lesson)
        case "groups":
            define_groups(lesson)


def select_data_and_intercept(lesson: LessonContext) -> tuple[Sample, bool]:
    sample = lesson.select_data({"salary": examples.salary, "paper": examples.two_points}, DATASET_NAMES)
    return sample, lesson.options.add_toggle("intercept", "Fit an intercept", True)


def define_manual_fit(lesson: LessonContext, view: str) -> None:
    sample, intercept = select_data_and_intercept(lesson)
    points = lesson.add_editable_points(sample)
    shows_best = view == "eye" and lesson.toolbar.add_toggle("best", "Show the best line")
    display = lesson.toolbar.add_choice("show", "Show", LOSS_DISPLAYS) if view == "bowl" else view
    editor = LineEditor(sample, intercept)
    heights = make_round_steps(sample.get_range(sample.target))
    default_height = find_nearest(heights, sample.y.mean())
    fixed_sample = None
    if display == "trough":
        fixed_sample = loss_surface.set_constant_x(points.sample, editor.pivot)
    elif display == "matrices" and lesson.toolbar.add_toggle("single", "Keep one row"):
        fixed_sample = matrices.select_central_row(editor, points.sample)
        editor = LineEditor(sample, intercept, fixed_pivot=fixed_sample.x.item())
        default_height = fixed_sample.y.item()
    slope = add_slider_near(lesson, "slope", "Slope", round_positions(editor.slopes), editor.initial_slope)
    height = lesson.add_slider("height", f"Height at x = {format_number(editor.pivot)}", heights, default_height)

    def get_sample() -> Sample:
        return fixed_sample or points.sample

    def get_line() -> Line:
        return editor.make_line(slope.value, height.value)

    def set_line(line: Line) -> None:
        slope.set_rounded(line.slope)
        height.set_rounded(line.height)

    def build_frames() -> FrameFunction:
        if view == "eye":
            return manual_fit.build_manual_frames(editor, points.sample, height.value, shows_best)
        return FRAME_BUILDERS[display](editor, get_sample(), get_line().height)

    lesson.show_live_view(
        build_frames,
        primary_slider=slope,
        sliders=[height] if intercept else [],
        drag_handlers={
            "line": lambda handle_index, x, y: set_line(editor.move_handle(get_line(), handle_index, y)),
            "bowl": lambda _, x, y: set_line(Line(x, y)),
        },
        points=None if fixed_sample else points,
    )
    add_points_download(lesson, get_sample())
    if display == "angles":
        loss = orthogonal.build_orthogonal_loss(editor, get_sample(), get_line().height)
        lesson.show_explanation(
            explanations.render_orthogonal_math, explanations.render_orthogonal_script, get_sample(), get_line(), loss
        )
    else:
        render_math = explanations.render_likelihood_math if view == "likelihood" else explanations.render_sse_math
        lesson.show_explanation(render_math, explanations.render_sse_script, get_sample(), get_line(), intercept)


def define_prediction(lesson: LessonContext) -> None:
    sample, intercept = select_data_and_intercept(lesson)
    x_values = make_round_steps(least_squares.get_prediction_range(sample, intercept))
    default_x = x_values[len(x_values) * 5 // 8]
    new_x = lesson.add_slider("at", "Predict at", x_values, default_x, unit=sample.get_unit(sample.predictor))
    points = lesson.add_editable_points(sample)
    shows_reverse = lesson.toolbar.add_toggle("reverse", "Also predict x from y")
    lesson.show_live_view(
        lambda: least_squares.build_prediction_frames(sample, points.sample, intercept, x_values, shows_reverse),
        primary_slider=new_x,
        drag_handlers={"x_handle": bind_x_drag(new_x)},
        points=points,
    )
    add_points_download(lesson, points.sample)
    lesson.show_explanation(
        explanations.render_inference_math, explanations.render_prediction_script, points.sample, intercept, new_x.value
    )


def define_resampling(lesson: LessonContext) -> None:
    sample, intercept = select_data_and_intercept(lesson)
    sample = lesson.add_editable_points(sample).sample
    seed = add_resampling_seed(lesson)
    counts = [*make_steps(1, 19, 1), *make_steps(20, RESAMPLE_COUNT, 4)]
    visible_count = lesson.add_slider("samples", "Samples", counts, RESAMPLE_COUNT, discrete=True)

    def build_frames() -> FrameFunction:
        resamples = resample_line(sample.x, sample.y, sample.truth, RESAMPLE_COUNT, seed, intercept=intercept)
        return resampling.build_resampling_frames(sample, intercept, resamples)

    lesson.show_live_view(build_frames, primary_slider=visible_count)
    add_points_download(lesson, sample)
    lesson.show_explanation(
        lambda: explanations.render_inference_math(sample, intercept),
        lambda: explanations.render_resampling_script(
            sample, intercept, RESAMPLE_COUNT, int(visible_count.value), seed
        ),
    )


def define_plane(lesson: LessonContext) -> None:
    dataset_names = ["auto", "wages", "penguins", "diabetes", "longley"]
    sample = lesson.select_data({}, dataset_names, predictor_count=2, name="plane_data")
    second = sample.predictors[1]
    held_values = make_round_steps(sample.get_range(second), 40)
    held = add_slider_near(lesson, "held", f"Hold {second} at", held_values, sample.get_column(second).mean())
    fit = regcore.fit(sample.frame, sample.target, sample.predictors)
    azimuth = add_azimuth_slider(lesson, plane.choose_initial_azimuth(fit))
    lesson.show_live_view(
        lambda: plane.build_plane_frames(sample, fit, azimuth.value),
        primary_slider=held,
        sliders=[azimuth],
        drag_handlers={"turn": bind_azimuth_drag(azimuth)},
    )
    add_points_download(lesson, sample)
    lesson.show_explanation(explanations.render_plane_math, explanations.render_plane_script, sample)


def define_groups(lesson: LessonContext) -> None:
    sample = lesson.load_dataset("penguins")
    is_split = lesson.toolbar.add_toggle("split", "Split by species")
    lesson.show_live_view(lambda: groups.build_group_frame(sample, "species", is_split))
    add_points_download(lesson, sample, ["species"])
    lesson.show_explanation(explanations.render_groups_math, explanations.render_groups_script, sample)


if __name__ == "__main__":
    render_app()
