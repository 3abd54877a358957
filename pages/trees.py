"""Regression trees: grow one by depth, choose its first split, and examine its variance and extrapolation."""

from regcore import examples
from regcore.teaching.trees import MAX_DEPTH, generate_homes, generate_trail
from regview.lessons.context import LessonContext
from regview.lessons.controls import add_resampling_seed, add_split_seed, bind_x_drag, bind_xy_drag
from regview.lessons.sample import Sample
from regview.lessons.trees import explanations
from regview.lessons.trees.depth import build_regions_view, build_steps_view
from regview.lessons.trees.extrapolation import build_extrapolation_view, compute_prediction_range
from regview.lessons.trees.manual_split import build_split_view
from regview.lessons.trees.resampling import MAX_RESAMPLE_COUNT, build_bootstrap_view
from regview.lessons.trees.view_model import TreeViewModel
from regview.state.controls import Slider, make_round_steps, make_steps
lazy from regview.widgets.navigation import render_app

DATASET_NAMES = ["auto", "laguardia", "wages"]


def define_view(lesson: LessonContext, view: str) -> None:
    if view == "regions":
        dataset_names = [*DATASET_NAMES, "penguins"]
        sample = lesson.select_data({"homes": generate_homes}, dataset_names, predictor_count=2, name="regions_data")
    else:
        sample = lesson.select_data({"trail": generate_trail, "salary": examples.salary}, DATASET_NAMES)
    match view:
        case "depth" | "regions":
            define_depth(lesson, sample)
        case "split":
            define_manual_split(lesson, sample)
        case "resample":
            define_bootstrap(lesson, sample)
        case "line":
            define_extrapolation(lesson, sample)


def define_depth(lesson: LessonContext, sample: Sample) -> None:
    depth, min_leaf = add_size_sliders(lesson)
    seed = add_split_seed(lesson, "shuffle")
    if len(sample.predictors) == 1:
        build_view = build_steps_view
        point_sliders = [add_column_slider(lesson, "follow", "Predict at", sample, sample.predictor)]
    else:
        build_view = build_regions_view
        point_sliders = [
            add_column_slider(lesson, name, f"Predict at {column}", sample, column)
            for name, column in zip(["across", "up"], sample.predictors, strict=True)
        ]

    def get_model() -> TreeViewModel:
        return get_cached_model(lesson, sample, seed, int(min_leaf.value))

    def get_point() -> list[float]:
        return [slider.value for slider in point_sliders]

    lesson.show_live_view(
        lambda: build_view(get_model(), get_point()),
        primary_slider=depth,
        sliders=[min_leaf],
        collapsed_sliders=point_sliders,
        drag_handlers={"point": bind_xy_drag(*point_sliders)},
    )
    lesson.show_explanation(
        explanations.render_depth_math, explanations.render_depth_script, get_model(), int(depth.value), get_point()
    )


def define_manual_split(lesson: LessonContext, sample: Sample) -> None:
    model = TreeViewModel(sample, add_split_seed(lesson, "shuffle"))
    threshold = add_column_slider(lesson, "split", "Split at", sample, sample.predictor)
    show_all_splits = lesson.toolbar.add_toggle("every", "Show every split", True)
    lesson.show_live_view(
        lambda: build_split_view(model, show_all_splits=show_all_splits),
        primary_slider=threshold,
        drag_handlers={"x_handle": bind_x_drag(threshold)},
    )
    lesson.show_explanation(explanations.render_split_math, explanations.render_split_script, model, threshold.value)


def define_bootstrap(lesson: LessonContext, sample: Sample) -> None:
    depth, min_leaf = add_size_sliders(lesson)
    points = lesson.add_editable_points(sample)
    seed = add_resampling_seed(lesson)
    show_average = lesson.toolbar.add_toggle("average", "Average the trees")
    counts = make_steps(1, MAX_RESAMPLE_COUNT, 1)
    resample_count = lesson.add_slider("samples", "Samples", counts, 10, discrete=True, play_seconds=10)
    lesson.show_live_view(
        lambda: build_bootstrap_view(
            points.sample, int(depth.value), int(min_leaf.value), seed, show_average=show_average
        ),
        primary_slider=resample_count,
        sliders=[depth, min_leaf],
        points=points,
    )
    lesson.show_explanation(
        explanations.render_bootstrap_math,
        explanations.render_bootstrap_script,
        points.sample,
        max_depth=int(depth.value),
        min_leaf=int(min_leaf.value),
        seed=seed,
        resample_count=int(resample_count.value),
    )


def define_extrapolation(lesson: LessonContext, sample: Sample) -> None:
    depth, min_leaf = add_size_sliders(lesson)
    seed = add_split_seed(lesson, "shuffle")
    order_by = sample.predictor if lesson.toolbar.add_toggle("largest", "Hold out the largest x") else None
    x_values = make_round_steps(compute_prediction_range(sample))
    default_x = x_values[len(x_values) * 7 // 8]
    new_x = lesson.add_slider("at", "Predict at", x_values, default_x, unit=sample.get_unit(sample.predictor))

    def get_model() -> TreeViewModel:
        return get_cached_model(lesson, sample, seed, int(min_leaf.value), order_by)

    lesson.show_live_view(
        lambda: build_extrapolation_view(get_model(), int(depth.value)),
        primary_slider=new_x,
        sliders=[depth, min_leaf],
        drag_handlers={"x_handle": bind_x_drag(new_x)},
    )
    lesson.show_explanation(
        explanations.render_extrapolation_math,
        explanations.render_extrapolation_script,
        get_model(),
        int(depth.value),
        new_x.value,
    )


def add_size_sliders(lesson: LessonContext) -> tuple[Slider, Slider]:
    """Declare the maximum depth and the minimum leaf size in `lesson`."""
    return (
        lesson.add_slider("depth", "Depth", make_steps(0, MAX_DEPTH, 1), 2, discrete=True),
        lesson.add_slider("leaf", "Smallest leaf", make_steps(1, 30, 1), 1, unit="rows", discrete=True),
    )


def add_column_slider(lesson: LessonContext, name: str, label: str, sample: Sample, column: str) -> Slider:
    """Declare the slider `name` with `label` in `lesson`, over the range of `column` in `sample`."""
    values = make_round_steps(sample.get_range(column))
    return lesson.add_slider(name, label, values, values[len(values) * 2 // 5], unit=sample.get_unit(column))


def get_cached_model(
    lesson: LessonContext, sample: Sample, seed: int, min_leaf: int, order_by: str | None = None
) -> TreeViewModel:
    """Return the `TreeViewModel` of these arguments, cached in `lesson`. Each depth is a truncation of its one tree."""
    return lesson.get_cached(
        "model", sample, (seed, min_leaf, order_by), lambda: TreeViewModel(sample, seed, min_leaf, order_by)
    )


if __name__ == "__main__":
    render_app()
