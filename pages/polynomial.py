"""Polynomial fits: raise the degree until the fit follows the noise, see why, and choose a degree honestly."""

from collections.abc import Mapping
from dataclasses import replace

from regcore import examples
from regcore.bases import Basis
from regcore.crossval import assign_folds
from regcore.degrees import DegreeCrossValidation, cross_validate_degrees
from regcore.generalization import LearningCurvePoint
from regview.lessons.context import LessonContext
from regview.lessons.polynomial import (
    basis_functions,
    degree_selection,
    error_decomposition,
    explanations,
    learning_curve,
    overfitting,
)
from regview.lessons.polynomial.view_model import PolynomialViewModel, build_view_model
from regview.state.controls import Slider, make_steps, round_positions
lazy from regview.widgets.navigation import render_app

EXAMPLES = frozendict(sine=examples.sine, curved=examples.curved)
DATASET_NAMES = ("auto", "wages")
PENALTIES = (0.0, *round_positions([10 ** (step / 4) for step in range(-40, 5)], 2))
PRESET_PINS = (1, 4, 15, 18)
MAX_PIN_COUNT = 5
FOLD_OPTIONS = frozendict({"2": "2 folds", "5": "5 folds", "10": "10 folds"})
# A slider at its default has no setting, so the cross-validated degree passes to the next run through the session.
SELECTED_DEGREE_KEY = "polynomial.selected_degree"
PENALTY_ID_STRIDE = 100  # A link stores a tested fit as its degree plus this times its index in PENALTIES.


def define_view(lesson: LessonContext, view: str) -> None:
    """Declare the data of `lesson`, and the controls and content of `view`."""
    sample = lesson.select_data(EXAMPLES, DATASET_NAMES)
    seed = lesson.options.add_seed_input(
        0, "draws", "Seed for the split and resampling", lesson.settings.clear_row_bound
    )
    model = build_view_model(sample, seed)
    selected_degree = lesson.session.pop(SELECTED_DEGREE_KEY, None)
    match view:
        case "degree":
            _define_overfitting(lesson, model)
        case "basis":
            _define_basis_functions(lesson, model)
        case "bias":
            _define_bias_variance(lesson, model)
        case "gaps":
            _define_approximation(lesson, model)
        case "learning":
            _define_learning_curve(lesson, model)
        case "folds":
            _define_cross_validation(lesson, _apply_point_edits(lesson, model))
        case "test":
            _define_test_set(lesson, _apply_point_edits(lesson, model), selected_degree)


def _define_overfitting(lesson: LessonContext, model: PolynomialViewModel) -> None:
    points = lesson.add_editable_points(model.train)
    edited_model = replace(model, train=points.sample)
    penalty = _add_penalty_slider(lesson)
    degree = _add_degree_slider(lesson, edited_model.max_degree)
    overlays = overfitting.Overlays(
        pinned_degrees=_add_pin_buttons(lesson, degree),
        show_validation_rows=lesson.options.add_toggle("held", "Show the validation rows"),
        show_solver=lesson.options.add_toggle("solver", "Show the fit of scikit-learn's solver"),
        unedited_train=model.train,
    )
    lesson.show_live_view(
        lambda: overfitting.build_overfitting_view(replace(model, train=points.sample), penalty.value, overlays),
        primary_slider=degree,
        sliders=[penalty],
        points=points,
    )
    lesson.show_explanation(
        explanations.render_overfitting_math,
        explanations.render_overfitting_script,
        edited_model,
        int(degree.value),
        penalty.value,
        overlays.show_solver,
    )


def _define_basis_functions(lesson: LessonContext, model: PolynomialViewModel) -> None:
    points = lesson.add_editable_points(model.train)
    edited_model = replace(model, train=points.sample)
    penalty = _add_penalty_slider(lesson)
    basis = Basis(lesson.toolbar.add_choice("basis", "Basis", {option.value: option.title() for option in Basis}))
    label = "Degree" if basis is Basis.POLYNOMIAL else "Functions"
    count = _add_degree_slider(lesson, edited_model.max_degree, 5, label)
    percent = lesson.add_slider("added", "Terms added", make_steps(0, 100, 1), 100, unit="%")
    lesson.show_live_view(
        lambda: basis_functions.build_basis_view(
            replace(model, train=points.sample), basis, penalty.value, percent.value / 100
        ),
        primary_slider=count,
        sliders=[percent, penalty],
        points=points,
    )
    arguments = (edited_model, basis, int(count.value), penalty.value)
    lesson.show_explanation(
        lambda: explanations.render_basis_math(*arguments),
        lambda: explanations.render_basis_script(*arguments, percent.value / 100),
    )


def _define_bias_variance(lesson: LessonContext, model: PolynomialViewModel) -> None:
    degree = _add_degree_slider(lesson, min(model.max_degree, error_decomposition.MAX_REFIT_DEGREE))
    penalty = _add_penalty_slider(lesson)
    lesson.show_live_view(
        lambda: error_decomposition.build_bias_variance_view(model, penalty.value),
        primary_slider=degree,
        sliders=[penalty],
    )
    lesson.show_explanation(
        explanations.render_bias_variance_math,
        explanations.render_bias_variance_script,
        model,
        int(degree.value),
        penalty.value,
    )


def _define_approximation(lesson: LessonContext, model: PolynomialViewModel) -> None:
    degree = _add_degree_slider(lesson, model.max_degree)
    lesson.show_live_view(lambda: error_decomposition.build_approximation_view(model), primary_slider=degree)
    lesson.show_explanation(
        explanations.render_approximation_math, explanations.render_approximation_script, model, int(degree.value)
    )


def _define_learning_curve(lesson: LessonContext, model: PolynomialViewModel) -> None:
    sizes = learning_curve.list_sizes(model)
    size = lesson.add_slider("rows", "Training rows", sizes, sizes[min(3, len(sizes) - 1)], discrete=True)
    # Real data often have tied x values, so a small subset supports only a low degree.
    degree = _add_degree_slider(lesson, model.max_degree, 8 if model.truth else 2)

    def get_curve() -> list[LearningCurvePoint]:
        return lesson.get_cached(
            "learning_curve", model.train, model.seed, lambda: learning_curve.compute_learning_curve(model)
        )

    lesson.show_live_view(
        lambda: learning_curve.build_learning_curve_view(model, get_curve(), int(degree.value)),
        primary_slider=size,
        sliders=[degree],
    )
    size_index = sizes.index(int(size.value))
    lesson.show_explanation(
        lambda: explanations.render_learning_curve_math(model, get_curve()[size_index], int(degree.value)),
        lambda: explanations.render_learning_curve_script(model, sizes[size_index], int(degree.value)),
    )


def _define_cross_validation(lesson: LessonContext, model: PolynomialViewModel) -> None:
    train = model.train
    fold_count = int(lesson.toolbar.add_choice("folds", "Folds", FOLD_OPTIONS, "10"))
    folds = assign_folds(len(train.x), fold_count, model.seed)
    penalty = _add_penalty_slider(lesson)

    def get_validation() -> DegreeCrossValidation:
        return lesson.get_cached(
            "cross_validation",
            train,
            (fold_count, model.seed, penalty.value),
            lambda: cross_validate_degrees(train.x, train.y, folds, penalty.value),
        )

    validation = get_validation()
    fold = lesson.add_slider("fold", "Fold", make_steps(1, len(folds), 1), 1, discrete=True, play_seconds=10)
    best_degree = validation.result.best
    lesson.session[SELECTED_DEGREE_KEY] = best_degree
    degree = _add_degree_slider(lesson, validation.max_degree, best_degree, marks={best_degree: "best"})
    lesson.show_live_view(
        lambda: degree_selection.build_cross_validation_view(model, get_validation(), int(degree.value), folds.notes),
        primary_slider=fold,
        sliders=[degree, penalty],
    )
    lesson.show_explanation(
        lambda: explanations.render_cross_validation_math(validation, int(degree.value)),
        lambda: explanations.render_cross_validation_script(model, validation, int(degree.value), penalty.value),
    )


def _define_test_set(lesson: LessonContext, model: PolynomialViewModel, selected_degree: int | None) -> None:
    """`selected_degree` is the cross-validated degree if the visitor has just come from that view."""
    has_chosen_degree = "degree" in lesson.settings.values
    degree = _add_degree_slider(lesson, model.max_degree)
    if selected_degree is not None and not has_chosen_degree:
        degree.set_value(selected_degree)
    penalty = _add_penalty_slider(lesson)
    tested = lesson.add_row_set("tested")
    tested_models = [
        (model_id % PENALTY_ID_STRIDE, PENALTIES[model_id // PENALTY_ID_STRIDE])
        for model_id in sorted(tested.value)
        if model_id // PENALTY_ID_STRIDE < len(PENALTIES)
    ]

    def test_current_model() -> None:
        tested.set_rows(tested.value | {degree.value + PENALTY_ID_STRIDE * PENALTIES.index(penalty.value)})

    is_tested = (degree.value, penalty.value) in tested_models
    label = "Test this fit too" if tested_models else "Open the test set"
    lesson.toolbar.add_button(label, test_current_model, disabled=is_tested)
    lesson.show_live_view(
        lambda: degree_selection.build_test_set_view(model, penalty.value, tested_models),
        primary_slider=degree,
        sliders=[penalty],
    )
    lesson.show_explanation(
        explanations.render_test_set_math,
        explanations.render_test_set_script,
        model,
        int(degree.value),
        penalty.value,
        is_tested,
    )


def _apply_point_edits(lesson: LessonContext, model: PolynomialViewModel) -> PolynomialViewModel:
    """Return `model` with the point edits that were made in other views."""
    return replace(model, train=lesson.add_editable_points(model.train).sample)


def _add_degree_slider(
    lesson: LessonContext,
    max_degree: int,
    default: int = 1,
    label: str = "Degree",
    marks: Mapping[float, str] | None = None,
) -> Slider:
    degrees = make_steps(0, max_degree, 1)
    return lesson.add_slider("degree", label, degrees, default, discrete=True, marks=marks, play_seconds=10)


def _add_penalty_slider(lesson: LessonContext) -> Slider:
    return lesson.add_slider("ridge", "Ridge penalty λ", PENALTIES, 0, discrete=True)


def _add_pin_buttons(lesson: LessonContext, degree: Slider) -> list[int]:
    """Declare the buttons that pin and unpin degrees, and return the pinned degrees."""
    pins = lesson.add_row_set("pins")
    is_pinned = int(degree.value) in pins.value
    lesson.toolbar.add_button(
        "Unpin this degree" if is_pinned else "Pin this degree",
        lambda: pins.set_rows(pins.value ^ {int(degree.value)}),
        disabled=len(pins.value) >= MAX_PIN_COUNT and not is_pinned,
    )
    lesson.toolbar.add_button(
        "Clear pins" if pins.value else "Pin 1, 4, 15, 18", lambda: pins.set_rows(() if pins.value else PRESET_PINS)
    )
    return sorted(pins.value)[:MAX_PIN_COUNT]


if __name__ == "__main__":
    render_app()
