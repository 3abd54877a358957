"""Metrics and outliers: enlarge one error, and compare its effect on several metrics and regression lines."""

from functools import lru_cache

from regcore import DataError
from regcore.teaching.outliers import generate_clean_predictions, generate_random_walks
from regview.lessons.context import LessonContext
from regview.lessons.controls import add_slider_near, bind_y_drag
from regview.lessons.metrics import error_shares, explanations, quantile_lines, r_squared, robust_lines
from regview.lessons.metrics.predictions import EXAMPLE_KEY, build_predictions, compute_default_outlier_size
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction
from regview.state.controls import Slider, make_round_steps, make_steps
lazy from regview.widgets.navigation import render_app

EXAMPLES = {EXAMPLE_KEY: generate_clean_predictions}
DATASET_NAMES = ["engel", "auto", "penguins", "longley"]
MIN_PARTITION_SIZE = 3  # Of the training rows and of the test rows.


def define_view(lesson: LessonContext, view: str) -> None:
    match view:
        case "error" | "areas":
            define_error_metrics(lesson, view)
        case "new":
            define_holdout(lesson)
        case "lines":
            define_robust_lines(lesson)
        case "leverage":
            define_leverage(lesson)
        case "quantiles":
            define_quantile_lines(lesson)


def define_error_metrics(lesson: LessonContext, view: str) -> None:
    sample = lesson.select_data(EXAMPLES, DATASET_NAMES)
    predictions = build_predictions(sample)
    size = add_size_slider(lesson, sample, max_multiple=2.5, step_count=50)  # Takes the example's R² below 0.
    build_view = error_shares.build_error_view if view == "error" else r_squared.build_areas_view
    lesson.show_live_view(
        lambda: build_view(predictions, size.values),
        primary_slider=size,
        drag_handlers={"outlier": bind_y_drag(size, predictions.predicted[predictions.outlier_index])},
    )
    if sample.key != EXAMPLE_KEY:
        lesson.show_credit(
            f"The predictions are those of the least-squares line on {sample.predictor}, with the closest one spoiled."
        )
    render_math = explanations.render_metrics_math if view == "error" else explanations.render_areas_math
    lesson.show_explanation(
        lambda: render_math(predictions, size.value), lambda: explanations.render_metrics_script(sample, size.value)
    )


def define_holdout(lesson: LessonContext) -> None:
    sample = lesson.select_data({"walks": generate_random_walks}, ["longley", "auto"], name="new_data")
    row_count = len(sample.row_ids)
    if row_count <= 2 * MIN_PARTITION_SIZE:
        raise DataError(
            f"This view needs more than {2 * MIN_PARTITION_SIZE} rows, to fit some and test on the rest. "
            "Choose other data."
        )
    min_count = max(MIN_PARTITION_SIZE, row_count // 10)
    counts = range(min_count, row_count - min_count + 1, max(1, row_count // 50))
    training_count = add_slider_near(lesson, "fitted", "Training rows", list(counts), row_count / 2, discrete=True)
    lesson.show_live_view(
        lambda: r_squared.build_holdout_view(sample, is_random_walk=sample.key == "walks"),
        primary_slider=training_count,
    )
    lesson.show_explanation(
        explanations.render_holdout_math, explanations.render_holdout_script, sample, int(training_count.value)
    )


def define_robust_lines(lesson: LessonContext) -> None:
    sample = lesson.select_data(EXAMPLES, DATASET_NAMES)
    size = add_size_slider(lesson, sample, max_multiple=1.2, step_count=24)  # On a taller axis the lines would overlap.
    max_count = max(2, int(0.4 * len(sample.row_ids)))
    outlier_count = lesson.add_slider("count", "Outliers", make_steps(1, max_count, 1), 1, discrete=True)
    show_slopes = add_slopes_toggle(lesson)

    @lru_cache(maxsize=1)  # Dragging the outlier changes only `size`, so its events reuse the fits.
    def build_view(count: int) -> FrameFunction:
        return robust_lines.build_outlier_view(sample, size.values, count, show_slopes=show_slopes)

    original_y = sample.y[robust_lines.select_outlier_indices(sample, 1)].item()
    lesson.show_live_view(
        lambda: build_view(int(outlier_count.value)),
        primary_slider=size,
        sliders=[outlier_count],
        drag_handlers={"outlier": bind_y_drag(size, original_y)},
    )
    if sample.key == EXAMPLE_KEY:
        lesson.show_credit("Here its observed values serve as x, and its predictions as y.")
    lesson.show_explanation(
        explanations.render_losses_math,
        explanations.render_outlier_script,
        sample,
        size.value,
        int(outlier_count.value),
    )


def define_leverage(lesson: LessonContext) -> None:
    sample = lesson.load_dataset("stars")
    shifts = make_steps(0, 0.92, 0.02)
    shift = lesson.add_slider(
        "shift", "Move the giants", shifts, 0, marks={shifts[0]: "as observed", shifts[-1]: "mid-cloud"}
    )
    show_slopes = add_slopes_toggle(lesson)
    lesson.show_live_view(
        lambda: robust_lines.build_leverage_view(sample, shifts, show_slopes=show_slopes), primary_slider=shift
    )
    lesson.show_explanation(explanations.render_leverage_math, explanations.render_leverage_script, sample, shift.value)


def define_quantile_lines(lesson: LessonContext) -> None:
    sample = lesson.select_data({}, ["engel", "auto", "penguins"], name="quantile_data")
    quantile = lesson.add_slider("quantile", "Quantile", make_steps(0.02, 0.98, 0.02), 0.5, marks={0.5: "median"})
    lesson.show_live_view(lambda: quantile_lines.build_quantile_view(sample), primary_slider=quantile)
    lesson.show_explanation(
        explanations.render_quantile_math, explanations.render_quantile_script, sample, quantile.value
    )


def add_size_slider(lesson: LessonContext, sample: Sample, *, max_multiple: float, step_count: int) -> Slider:
    """Declare the outlier size in `lesson`: up to `max_multiple` times the default for `sample`, in about `step_count` steps."""
    default_size = compute_default_outlier_size(sample)
    sizes = make_round_steps((0, max_multiple * default_size), step_count)
    return add_slider_near(lesson, "size", "Outlier size", sizes, default_size, unit=sample.get_unit(sample.target))


def add_slopes_toggle(lesson: LessonContext) -> bool:
    return lesson.toolbar.add_toggle("traced", "Trace the slopes", True)


if __name__ == "__main__":
    render_app()
