"""Ridge, lasso and elastic net: one penalty drives the geometry, the coefficient paths and their validation."""

from regcore.penalties import condense, examples
from regview.formatting import truncate_label
from regview.lessons.context import LessonContext
from regview.lessons.controls import add_resampling_seed, add_split_seed, bind_xy_drag
from regview.lessons.regularization import comparison, controls, explanations, geometry, paths, prior, units
from regview.lessons.regularization.penalty_positions import (
    compute_positions,
    compute_sample_positions,
    make_log_positions,
)
from regview.lessons.regularization.sampling_variation import (
    ResamplingViewModel,
    build_spread_view,
    build_tradeoff_view,
)
from regview.lessons.regularization.view_model import (
    LASSO_MIX,
    RIDGE_MIX,
    TuningViewModel,
    get_method,
    get_method_mixes,
)
from regview.live.frame import ViewFunction
from regview.state.controls import round_positions
lazy from regview.widgets.navigation import render_app

PRIORS = frozendict(ridge="Gaussian (ridge)", lasso="Laplace (lasso)")
UNIT_FACTORS = round_positions([10 ** (step / 10) for step in range(-20, 21)], 2)
DEFAULT_UNIT_FACTOR = 0.1


def define_view(lesson: LessonContext, view: str) -> None:
    """Declare the data, controls and content of `view` in `lesson`."""
    match view:
        case "geometry":
            _define_geometry(lesson)
        case "both":
            _define_side_by_side(lesson)
        case "paths":
            _define_paths(lesson)
        case "compare":
            _define_comparison(lesson)
        case "resample":
            _define_spread(lesson)
        case "tradeoff":
            _define_tradeoff(lesson)
        case "units":
            _define_units(lesson)
        case "prior":
            _define_prior(lesson)


def _define_geometry(lesson: LessonContext) -> None:
    sample = controls.select_two_predictors(lesson)
    method = controls.add_method_choice(lesson)
    seed = add_split_seed(lesson, "folds")
    plane = controls.TwoPredictorControls(lesson, sample, method)
    penalty = plane.penalty
    _show_plane(
        lesson,
        plane,
        lambda: geometry.build_geometry_view(
            TuningViewModel(plane.sample, plane.mix, penalty.values, seed), is_draggable=plane.is_draggable
        ),
    )
    lesson.show_explanation(
        lambda: explanations.render_objective_math(
            plane.sample, plane.mix, penalty.value, with_geometry=True, with_validation=True
        ),
        lambda: explanations.render_validation_script(plane.sample, plane.mix, penalty.value, seed),
    )


def _define_side_by_side(lesson: LessonContext) -> None:
    plane = controls.TwoPredictorControls(lesson, controls.select_two_predictors(lesson), method=None)
    penalty = plane.penalty
    _show_plane(
        lesson,
        plane,
        lambda: geometry.build_side_by_side_view(plane.sample, penalty.values, is_draggable=plane.is_draggable),
    )
    lesson.show_explanation(
        lambda: explanations.render_objective_math(
            plane.sample, plane.mix, penalty.value, with_geometry=True, with_validation=False
        ),
        lambda: explanations.render_side_by_side_script(plane.sample, penalty.value),
    )


def _show_plane(lesson: LessonContext, plane: controls.TwoPredictorControls, view: ViewFunction) -> None:
    lesson.show_live_view(
        view,
        primary_slider=plane.penalty,
        sliders=plane.secondary_sliders,
        collapsed_sliders=plane.center,
        drag_handlers={geometry.CENTER_DRAG_ID: bind_xy_drag(*plane.center)},
    )


def _define_paths(lesson: LessonContext) -> None:
    sample = controls.select_many_predictors(lesson, "sparse")
    mix = controls.select_mix(lesson)
    seed = add_split_seed(lesson, "folds")
    penalty = controls.add_penalty_slider(lesson, compute_sample_positions(sample, [mix]))
    lesson.show_live_view(
        lambda: paths.build_paths_view(TuningViewModel(sample, mix, penalty.values, seed)), primary_slider=penalty
    )
    lesson.show_explanation(
        lambda: explanations.render_objective_math(
            sample, mix, penalty.value, with_geometry=False, with_validation=True
        ),
        lambda: explanations.render_validation_script(sample, mix, penalty.value, seed),
    )


def _define_comparison(lesson: LessonContext) -> None:
    sample = controls.select_many_predictors(lesson, "sales")
    mix = controls.add_mix_menu(lesson.toolbar)
    loss = comparison.Loss(lesson.toolbar.add_menu("loss", "Penalty added to", comparison.LOSS_LABELS))
    penalty = controls.add_penalty_slider(lesson, compute_sample_positions(sample, [RIDGE_MIX, LASSO_MIX]), 0.2)
    lesson.show_live_view(
        lambda: comparison.build_comparison_view(sample, mix, penalty.values, loss), primary_slider=penalty
    )
    mse_penalty = comparison.to_mse_penalty(penalty.value, loss, len(sample.y))
    lesson.show_explanation(
        explanations.render_comparison_math, explanations.render_comparison_script, sample, mix, mse_penalty
    )


def _define_spread(lesson: LessonContext) -> None:
    full_sample = controls.select_many_predictors(lesson, "groups")
    mix = controls.add_mix_menu(lesson.options)
    seed = add_resampling_seed(lesson)
    penalty = controls.add_penalty_slider(lesson, compute_sample_positions(full_sample, [RIDGE_MIX, LASSO_MIX]), 0.5)
    sample = controls.add_simulation_menus(lesson, full_sample)
    lesson.show_live_view(
        lambda: build_spread_view(ResamplingViewModel(sample, penalty.values, seed), mix), primary_slider=penalty
    )
    lesson.show_explanation(
        lambda: explanations.render_resampling_math(sample),
        lambda: explanations.render_resampling_script(sample, get_method_mixes(mix), penalty.value, seed),
    )


def _define_tradeoff(lesson: LessonContext) -> None:
    sample = controls.select_many_predictors(lesson, "sparse")
    mix = controls.select_mix(lesson)
    seed = add_resampling_seed(lesson)
    penalty = controls.add_penalty_slider(lesson, compute_sample_positions(sample, [mix]), 0.5)
    lesson.show_live_view(
        lambda: build_tradeoff_view(ResamplingViewModel(sample, penalty.values, seed), mix), primary_slider=penalty
    )
    lesson.show_explanation(
        lambda: explanations.render_resampling_math(sample),
        lambda: explanations.render_resampling_script(sample, {get_method(mix): mix}, penalty.value, seed),
    )


def _define_units(lesson: LessonContext) -> None:
    sample = controls.select_many_predictors(lesson, "sales")
    mix = controls.select_mix(lesson, "ridge")
    standardize = lesson.toolbar.add_toggle("standardize", "Standardize")
    options = {str(position): name for position, name in enumerate(sample.predictors, 1)}
    column = int(lesson.options.add_menu("rescaled", "Change the unit of", options)) - 1
    label = f"Multiply {truncate_label(sample.predictors[column])} by"
    factor = lesson.add_slider("factor", label, UNIT_FACTORS, DEFAULT_UNIT_FACTOR)
    # The positions depend on neither the toggle nor the factor, so the axis stays fixed while those change.
    x = units.rescale_predictor(sample, column, DEFAULT_UNIT_FACTOR)
    problems = [condense(x, sample.y, standardize=False), condense(x, sample.y, standardize=True)]
    penalty = controls.add_penalty_slider(lesson, compute_positions(problems, [mix], 60), 0.2)
    lesson.show_live_view(
        lambda: units.build_units_view(sample, column, factor.value, mix, penalty.values, standardize=standardize),
        primary_slider=penalty,
        sliders=[factor],
    )
    lesson.show_explanation(
        lambda: explanations.render_units_math(sample, column, factor.value),
        lambda: explanations.render_units_script(
            sample, column, factor.value, mix, penalty.value, standardize=standardize
        ),
    )


def _define_prior(lesson: LessonContext) -> None:
    sample = lesson.select_data({"weak": examples.generate_weak_signal}, controls.DATASET_NAMES, name="one_data")
    mix = LASSO_MIX if lesson.toolbar.add_choice("prior", "Prior", PRIORS) == "lasso" else RIDGE_MIX
    _, low, *_, high = compute_sample_positions(sample, [mix])
    # The range extends beyond the path's, because the prior keeps narrowing after the mode reaches 0.
    penalty = controls.add_penalty_slider(lesson, make_log_positions(low, 5 * high), 1)
    lesson.show_live_view(lambda: prior.build_prior_view(sample, mix, penalty.values), primary_slider=penalty)
    lesson.show_explanation(
        explanations.render_prior_math, explanations.render_prior_script, sample, mix, penalty.value
    )


if __name__ == "__main__":
    render_app()
