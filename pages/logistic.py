"""Logistic regression: fit the probability of a binary target, interpret it, and threshold it."""

from dataclasses import replace

import numpy as np

from regcore import examples
from regcore.teaching import classification_examples
from regview.formatting import truncate_label
from regview.lessons.context import LessonContext
from regview.lessons.controls import add_slider_near, bind_x_drag
from regview.lessons.data_selector import ExampleFactory
from regview.lessons.logistic import (
    binning,
    calibration,
    explanations,
    manual_fit,
    odds,
    odds_ratios,
    probability_map,
    threshold,
)
from regview.lessons.logistic.model import LogisticViewModel, get_class_labels
from regview.lessons.sample import Sample
from regview.state.control_group import ControlGroup
from regview.state.controls import find_nearest, make_round_steps, make_steps, round_positions
lazy from regview.widgets.navigation import render_app

DATASET_NAMES = ["challenger", "breast_cancer"]
THRESHOLDS = make_steps(0.01, 0.99, 0.01)
DEFAULT_PENALTY = 0.01


def define_view(lesson: LessonContext, view: str) -> None:
    match view:
        case "threshold":
            define_threshold(lesson, select_simple_model(lesson))
        case "hand":
            define_manual_fit(lesson, select_simple_model(lesson))
        case "odds":
            define_odds(lesson, select_simple_model(lesson))
        case "ratios":
            define_odds_ratios(lesson)
        case "calibration":
            define_calibration(lesson, select_simple_model(lesson, classification_examples.generate_large_exam))
        case "map":
            define_probability_map(lesson)
        case "binning":
            define_binning(lesson)


def select_simple_model(
    lesson: LessonContext, generate_exam: ExampleFactory = classification_examples.generate_exam
) -> LogisticViewModel:
    """Declare the data and options of a one-predictor model. `generate_exam` supplies the default data."""
    sample = lesson.select_data({"exam": generate_exam}, DATASET_NAMES, target_kind="class")
    return select_model(lesson, sample, lesson.options)


def select_model(lesson: LessonContext, sample: Sample, penalty_group: ControlGroup) -> LogisticViewModel:
    """Declare the positive class of `sample` under Options, and the penalty toggle in `penalty_group`."""
    labels = get_class_labels(sample)
    index = int(lesson.options.add_menu("positive", "Positive class", {"1": str(labels[1]), "0": str(labels[0])}))
    is_penalized = penalty_group.add_toggle("penalized", "Penalized fit")
    return LogisticViewModel(sample, labels[index], labels[1 - index], DEFAULT_PENALTY if is_penalized else 0.0)


def define_threshold(lesson: LessonContext, model: LogisticViewModel) -> None:
    slider = lesson.add_slider("threshold", "Threshold", THRESHOLDS, 0.5)
    lesson.show_live_view(
        lambda: threshold.build_threshold_frames(model),
        primary_slider=slider,
        drag_handlers={"threshold": lambda _, x, y: slider.set_rounded(find_nearest(THRESHOLDS, y))},
    )
    lesson.show_explanation(
        explanations.render_threshold_math, explanations.render_threshold_script, model, slider.value
    )


def define_manual_fit(lesson: LessonContext, model: LogisticViewModel) -> None:
    show_best = lesson.toolbar.add_toggle("best", "Show the best curve")
    show_line = lesson.toolbar.add_toggle("line", "Try a straight line")
    slopes = make_round_steps(manual_fit.compute_steepness_range(model), 70)
    steepest_slope = slopes[-1] if model.curve.log_odds.slope >= 0 else slopes[0]
    steepness = add_slider_near(lesson, "steepness", "Steepness", slopes, 0.7 * steepest_slope)
    midpoints = make_round_steps(manual_fit.compute_midpoint_range(model))
    unit = model.sample.get_unit(model.sample.predictor)
    midpoint = lesson.add_slider("midpoint", "Midpoint", midpoints, midpoints[len(midpoints) // 3], unit=unit)
    lesson.show_live_view(
        lambda: manual_fit.build_manual_fit_frames(model, slopes, midpoint.value, show_best, show_line),
        primary_slider=steepness,
        sliders=[midpoint],
        drag_handlers={"midpoint": bind_x_drag(midpoint)},
    )
    lesson.show_explanation(
        explanations.render_manual_fit_math,
        explanations.render_manual_fit_script,
        model,
        steepness.value,
        midpoint.value,
    )


def define_odds(lesson: LessonContext, model: LogisticViewModel) -> None:
    sample = model.sample
    x_positions = make_round_steps(odds.compute_prediction_range(sample), 70)
    default_x = float(np.quantile(sample.x, 0.65))
    unit = sample.get_unit(sample.predictor)
    marks = odds.get_slider_marks(sample)
    new_x = add_slider_near(lesson, "at", "Predict at", x_positions, default_x, unit=unit, marks=marks)
    lesson.show_live_view(
        lambda: odds.build_odds_frames(model, x_positions),
        primary_slider=new_x,
        drag_handlers={"x_handle": bind_x_drag(new_x)},
    )
    lesson.show_explanation(explanations.render_odds_math, explanations.render_odds_script, model, new_x.value)


def define_odds_ratios(lesson: LessonContext) -> None:
    factories = {
        "habits": classification_examples.generate_study_habits,
        "tutoring": classification_examples.generate_tutoring,
    }
    sample = lesson.select_data(factories, DATASET_NAMES, predictor_count=None, target_kind="class", name="ratios_data")
    per_unit = lesson.toolbar.add_choice("per", "Step", {"unit": "Per unit", "sd": "Per standard deviation"}) == "unit"
    model = select_model(lesson, sample, lesson.toolbar)
    lesson.show_live_view(lambda: odds_ratios.build_odds_ratio_frame(model, per_unit))
    lesson.show_explanation(explanations.render_odds_ratio_math, explanations.render_odds_ratio_script, model, per_unit)


def define_calibration(lesson: LessonContext, model: LogisticViewModel) -> None:
    factors = round_positions(np.geomspace(0.2, 5, 41), 2)
    factor = lesson.add_slider("stretch", "Stretch", factors, 1, marks={1: "as fitted"})
    bins = lesson.add_slider("bins", "Bins", make_steps(3, 12, 1), 8, discrete=True)
    lesson.show_live_view(
        lambda: calibration.build_calibration_frames(model, int(bins.value)), primary_slider=factor, sliders=[bins]
    )
    lesson.show_explanation(
        explanations.render_calibration_math,
        explanations.render_calibration_script,
        model,
        factor.value,
        int(bins.value),
    )


def define_probability_map(lesson: LessonContext) -> None:
    factories = {
        "parts": classification_examples.generate_machine_parts,
        "separated": classification_examples.generate_separated_parts,
    }
    sample = lesson.select_data(factories, DATASET_NAMES, predictor_count=2, target_kind="class", name="map_data")
    base_model = select_model(lesson, sample, lesson.toolbar)
    labels = get_class_labels(sample)
    points = lesson.add_editable_points(probability_map.to_coordinate_sample(sample))
    class_options = {"1": truncate_label(labels[1]), "0": truncate_label(labels[0])}
    points.parity = int(lesson.toolbar.add_menu("add", "Points to add", class_options))
    slider = lesson.add_slider("threshold", "Threshold", make_steps(0.02, 0.98, 0.02), 0.5)
    degree = lesson.add_slider("degree", "Degree", make_steps(1, 6, 1), 1, discrete=True)
    penalty = lesson.add_slider("penalty", "Penalty λ", round_positions(np.geomspace(1e-4, 1, 25), 2), DEFAULT_PENALTY)

    def build_model() -> LogisticViewModel:
        return replace(
            base_model,
            sample=probability_map.restore_classes(points.sample, sample, labels),
            degree=int(degree.value),
            penalty=penalty.value if base_model.penalty else 0.0,
        )

    lesson.show_live_view(
        lambda: probability_map.build_probability_map_frames(build_model()),
        primary_slider=slider,
        sliders=[degree, penalty] if base_model.penalty else [degree],
        points=points,
    )
    lesson.show_explanation(
        lambda: explanations.render_probability_map_math(build_model()),
        lambda: explanations.render_threshold_script(build_model(), slider.value),
    )


def define_binning(lesson: LessonContext) -> None:
    sample = lesson.select_data({"salary": examples.salary}, ["auto", "wages", "diabetes"], name="number_data")
    class_count = lesson.add_slider("classes", "Classes", make_steps(2, binning.MAX_CLASS_COUNT, 1), 3, discrete=True)
    lesson.show_live_view(lambda: binning.build_binning_frames(sample), primary_slider=class_count)
    lesson.show_explanation(
        explanations.render_binning_math, explanations.render_binning_script, sample, int(class_count.value)
    )


if __name__ == "__main__":
    render_app()
