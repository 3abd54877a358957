"""Exponential recovery: fit a curve manually, replay the solver, interpret the fit, and compare extrapolations."""

import math
from dataclasses import dataclass

import numpy as np

from regcore import examples
from regcore.models.exponential import ExponentialFit
from regcore.teaching.exponential import ExponentialCurve
from regview.lessons.context import LessonContext
from regview.lessons.controls import add_slider_near, bind_x_drag, bind_y_drag
from regview.lessons.exponential import explanations, fitted_curve, manual_fit, model_comparison, solver_steps
from regview.lessons.exponential.common import TERM_LABELS, compute_y_range, format_rate_unit
from regview.lessons.exponential.curve_layout import CurveLayout
from regview.lessons.sample import Sample
from regview.live.controller import DragHandler
from regview.live.frame import FrameFunction
from regview.state.controls import Slider, make_round_steps, make_steps, round_positions
lazy from regview.widgets.navigation import render_app

# In the solver view, TERM_LABELS label the solver's readouts.
START_LABELS = frozendict(A="Your amplitude A", k="Your rate k", C="Your level C")


@dataclass(frozen=True)
class CurveSliders:
    """The sliders for k, A and, if the curve has that term, C."""

    origin: float
    rate: Slider
    amplitude: Slider
    asymptote: Slider | None

    @property
    def curve(self) -> ExponentialCurve:
        asymptote = self.asymptote.value if self.asymptote else 0.0
        return ExponentialCurve(self.amplitude.value, self.rate.value, asymptote, self.origin)

    @property
    def linear_sliders(self) -> list[Slider]:
        return [self.amplitude, self.asymptote] if self.asymptote else [self.amplitude]


def define_view(lesson: LessonContext, view: str) -> None:
    sample = lesson.select_data({"recovery": examples.recovery}, ["indomethacin"])
    offset = lesson.toolbar.add_toggle("offset", "Level off at C", True)
    match view:
        case "hand":
            define_manual_fit(lesson, sample, offset)
        case "solver":
            define_solver(lesson, sample, offset)
        case "read":
            define_fitted_curve(lesson, sample, offset)
        case "rivals":
            define_comparison(lesson, sample, offset)


def get_layout(lesson: LessonContext, sample: Sample, offset: bool) -> CurveLayout:
    """The layout requires a fit, so it is cached between reruns."""
    return lesson.get_cached("layout", sample, offset, lambda: CurveLayout(sample, offset))


def add_curve_sliders(lesson: LessonContext, layout: CurveLayout, is_solver_start: bool = False) -> CurveSliders:
    labels = START_LABELS if is_solver_start else TERM_LABELS
    sample = layout.sample
    initial = layout.initial_curve
    rates = round_positions(layout.rates, 2)
    rate = add_slider_near(lesson, "k", labels["k"], rates, initial.rate, unit=format_rate_unit(sample))
    amplitudes = make_round_steps(layout.amplitude_range, 150)
    amplitude = add_slider_near(lesson, "a", labels["A"], amplitudes, initial.amplitude)
    asymptote = None
    if layout.offset:
        asymptotes = make_round_steps(layout.asymptote_range, 150)
        unit = "" if is_solver_start else sample.get_unit(sample.target)
        asymptote = add_slider_near(lesson, "c", labels["C"], asymptotes, initial.asymptote, unit=unit)
    return CurveSliders(layout.origin, rate, amplitude, asymptote)


def define_manual_fit(lesson: LessonContext, sample: Sample, offset: bool) -> None:
    layout = get_layout(lesson, sample, offset)
    sliders = add_curve_sliders(lesson, layout)
    points = lesson.add_editable_points(sample)
    show_best = lesson.toolbar.add_toggle("best", "Show the best curve")

    def set_half_life(half_life: float) -> None:
        fastest_rate = max(sliders.rate.values, key=abs)
        is_past_origin = half_life * fastest_rate <= 0
        sliders.rate.set_rounded(fastest_rate if is_past_origin else math.log(2) / half_life)

    def build_frames() -> FrameFunction:
        curve = sliders.curve
        return manual_fit.build_manual_fit_frames(layout, points.sample, curve.amplitude, curve.asymptote, show_best)

    drag_handlers: dict[str, DragHandler] = {
        "amplitude": lambda _, x, y: sliders.amplitude.set_rounded(y - sliders.curve.asymptote),
        "half": lambda _, x, y: set_half_life(x - layout.origin),
    }
    if sliders.asymptote:
        drag_handlers["level"] = bind_y_drag(sliders.asymptote)
    lesson.show_live_view(
        build_frames,
        primary_slider=sliders.rate,
        sliders=sliders.linear_sliders,
        drag_handlers=drag_handlers,
        points=points,
    )
    lesson.show_explanation(
        explanations.render_manual_fit_math, explanations.render_manual_fit_script, points.sample, sliders.curve, offset
    )


def define_solver(lesson: LessonContext, sample: Sample, offset: bool) -> None:
    layout = get_layout(lesson, sample, offset)
    sliders = add_curve_sliders(lesson, layout, is_solver_start=True)
    sample = lesson.add_editable_points(sample).sample

    def get_fit() -> ExponentialFit:
        start = sliders.curve
        return lesson.get_cached(
            "fit", sample, (start, offset), lambda: solver_steps.fit_from_start(layout, sample, start)
        )

    fit = get_fit()
    last_step = len(fit.steps) - 1
    step = lesson.add_slider("step", "Step", make_steps(0, max(last_step, 1), 1), 0, discrete=True, play_seconds=5)
    lesson.show_live_view(
        lambda: solver_steps.build_solver_frames(layout, sample, sliders.curve, get_fit()),
        primary_slider=step,
        sliders=[sliders.rate, *sliders.linear_sliders],
    )
    current_step = min(int(step.value), last_step)
    lesson.show_explanation(
        lambda: explanations.render_solver_math(layout, fit, current_step),
        lambda: explanations.render_solver_script(layout, sample, fit, current_step),
    )


def define_fitted_curve(lesson: LessonContext, sample: Sample, offset: bool) -> None:
    layout = get_layout(lesson, sample, offset)
    levels = make_round_steps(compute_y_range(sample), 60)
    level = add_slider_near(lesson, "level", "Reach", levels, np.median(sample.y), unit=sample.get_unit(sample.target))
    points = lesson.add_editable_points(sample)
    lesson.show_live_view(
        lambda: fitted_curve.build_fitted_curve_frames(layout, points.sample),
        primary_slider=level,
        drag_handlers={"level": bind_y_drag(level)},
        points=points,
    )
    lesson.show_explanation(
        explanations.render_fitted_curve_math,
        explanations.render_fitted_curve_script,
        layout,
        points.sample,
        level.value,
    )


def define_comparison(lesson: LessonContext, sample: Sample, offset: bool) -> None:
    sample = lesson.add_editable_points(sample).sample
    unit = sample.get_unit(sample.predictor)
    x_positions = make_round_steps(model_comparison.compute_prediction_range(sample), 80)
    new_x = lesson.add_slider(
        "at", "Predict at", x_positions, model_comparison.get_default_position(x_positions), unit=unit
    )
    min_cutoff = np.quantile(sample.x, 0.3)
    max_cutoff = float(sample.x.max())
    cutoffs = [*(x for x in x_positions if min_cutoff < x < max_cutoff), max_cutoff]
    cutoff = lesson.add_slider("until", "Fit up to", cutoffs, max_cutoff, unit=unit)
    degree = lesson.add_slider("degree", "Degree", make_steps(2, 8, 1), 3, discrete=True)
    lesson.show_live_view(
        lambda: model_comparison.build_comparison_frames(sample, cutoff.value, int(degree.value), offset, x_positions),
        primary_slider=new_x,
        sliders=[cutoff, degree],
        drag_handlers={"x_handle": bind_x_drag(new_x)},
    )
    lesson.show_explanation(
        lambda: explanations.render_comparison_math(sample, cutoff.value, int(degree.value), offset),
        lambda: explanations.render_comparison_script(sample, cutoff.value, int(degree.value), offset, new_x.value),
    )


if __name__ == "__main__":
    render_app()
