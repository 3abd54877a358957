"""Rainfall: predict a nonnegative, right-skewed target with many zeros."""

from collections.abc import Callable

from regcore import examples
from regcore.amounts import AmountModels
from regview.figures.axes import compute_axis_range
from regview.lessons.context import LessonContext
from regview.lessons.controls import add_slider_near, add_split_seed, bind_x_drag
from regview.lessons.rainfall import distribution, evaluation, explanations
from regview.lessons.rainfall.methods import get_wording
from regview.lessons.rainfall.prediction_profile import PredictionProfile, build_hurdle_frames, build_prediction_frames
from regview.lessons.rainfall.split import EvaluationSplit, find_time_column
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction
from regview.state.controls import Slider, make_round_steps, make_steps
lazy from regview.widgets.navigation import render_app

POWERS = [tenths / 10 for tenths in range(10, 20)]
DEFAULT_POWER = 1.5
MAX_VISIBLE_SLIDERS = 3  # Besides the primary slider. Any others are collapsed.


def define_view(lesson: LessonContext, view: str) -> None:
    sample = lesson.select_data(
        {"rainfall": examples.rainfall}, ["laguardia"], predictor_count=None, target_kind="amount"
    )
    match view:
        case "predict":
            power = select_power(lesson)
            define_profile(lesson, sample, power, build_prediction_frames, explanations.render_prediction_math)
        case "parts":
            define_profile(lesson, sample, DEFAULT_POWER, build_hurdle_frames, explanations.render_hurdle_math)
        case "zeros":
            define_distribution(lesson, sample)
        case "errors":
            define_errors(lesson, select_split(lesson, sample))
        case "scores":
            define_scores(lesson, select_split(lesson, sample))


def select_split(lesson: LessonContext, sample: Sample) -> EvaluationSplit:
    row_noun = get_wording(sample).row
    options = {"held": f"Held-out {row_noun}s", "all": f"All {row_noun}s"}
    holds_out = lesson.toolbar.add_choice("days", "Judge on", options) == "held"
    is_random = holds_out and not find_time_column(sample)
    return EvaluationSplit(sample, holds_out, add_split_seed(lesson, "split") if is_random else 0)


def select_power(lesson: LessonContext) -> float:
    options = {f"{power:g}": f"{power:g}" for power in POWERS}
    return float(lesson.options.add_menu("power", "Tweedie power", options, f"{DEFAULT_POWER:g}"))


def get_models(lesson: LessonContext, split: EvaluationSplit, power: float) -> AmountModels:
    """The predictor sliders do not change the fits, so they are cached between reruns."""
    name = "training models" if split.holds_out else "full models"
    return lesson.get_cached(name, split.sample, (split.seed, power), lambda: split.fit_models(power))


def add_predictor_slider(lesson: LessonContext, sample: Sample, name: str, predictor: str) -> Slider:
    column = sample.get_column(predictor)
    positions = make_round_steps(compute_axis_range(column, padding=0), 60)
    label = predictor if sample.key == "upload" else predictor.capitalize()
    return add_slider_near(lesson, name, label, positions, column.mean(), unit=sample.get_unit(predictor))


def define_profile(
    lesson: LessonContext,
    sample: Sample,
    power: float,
    build_frames: Callable[[PredictionProfile], FrameFunction],
    render_math: Callable[[PredictionProfile, float], str],
) -> None:
    models = get_models(lesson, EvaluationSplit(sample, holds_out=False), power)
    varied_name = "humidity" if "humidity" in sample.predictors else sample.predictor
    varied = add_predictor_slider(lesson, sample, "at", varied_name)
    held_names = [name for name in sample.predictors if name != varied_name]
    held = [add_predictor_slider(lesson, sample, f"w{index}", name) for index, name in enumerate(held_names, 1)]

    def build_profile() -> PredictionProfile:
        held_values = {name: slider.value for name, slider in zip(held_names, held, strict=True)}
        return PredictionProfile(sample, models, varied_name, list(varied.values), held_values)

    lesson.show_live_view(
        lambda: build_frames(build_profile()),
        primary_slider=varied,
        sliders=held[:MAX_VISIBLE_SLIDERS],
        collapsed_sliders=held[MAX_VISIBLE_SLIDERS:],
        drag_handlers={"x_handle": bind_x_drag(varied)},
    )
    lesson.show_explanation(render_math, explanations.render_prediction_script, build_profile(), varied.value)


def define_distribution(lesson: LessonContext, sample: Sample) -> None:
    wording = get_wording(sample)
    row_count = len(sample.y)
    max_count = min(row_count, max(row_count // 2, 6), 120)
    label = f"{wording.largest.capitalize()} {wording.row}s"
    count = lesson.add_slider("top", label, make_steps(0, max_count, 1), row_count // 10, discrete=True)
    lesson.show_live_view(lambda: distribution.build_distribution_frames(sample), primary_slider=count)
    lesson.show_explanation(explanations.render_distribution_math, explanations.render_distribution_script, sample)


def define_errors(lesson: LessonContext, split: EvaluationSplit) -> None:
    plot = lesson.toolbar.add_choice("plot", "Plot", {"observed": "Observed", "residuals": "Residuals"})
    use_plain_log = lesson.toolbar.add_toggle("plain", "Plain back-transform")
    power = select_power(lesson)
    models = get_models(lesson, split, power)
    lesson.show_live_view(
        lambda: evaluation.build_errors_frame(split, models, plot == "residuals", use_plain_log),
        selection=lesson.add_row_set("picked"),
    )
    lesson.show_explanation(
        lambda: explanations.render_evaluation_math(split, models, power),
        lambda: explanations.render_evaluation_script(split, power),
    )


def define_scores(lesson: LessonContext, split: EvaluationSplit) -> None:
    power = lesson.add_slider("power", "Tweedie power", POWERS, DEFAULT_POWER, discrete=True)
    models = get_models(lesson, split, DEFAULT_POWER)
    lesson.show_live_view(lambda: evaluation.build_scores_frames(split, models), primary_slider=power)
    lesson.show_explanation(
        lambda: explanations.render_evaluation_math(split, models, power.value),
        lambda: explanations.render_evaluation_script(split, power.value),
    )


if __name__ == "__main__":
    render_app()
