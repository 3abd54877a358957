"""The view in which the learner sets A, k and C."""

import numpy as np

from regcore.models.exponential import ExponentialFit
from regcore.scores import compute_scores
from regcore.teaching.exponential import ExponentialCurve
from regview.figures import marks
from regview.figures.axes import compute_symmetric_range
from regview.figures.common import build_data_trace, build_residual_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, GUESS_STYLE
from regview.formatting import format_number, format_signed_term
from regview.lessons.exponential.common import fit_exponential, format_duration
from regview.lessons.exponential.curve_layout import CurveLayout
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_manual_fit_frames(
    layout: CurveLayout, sample: Sample, amplitude: float, asymptote: float, show_best: bool
) -> FrameFunction:
    """Return frames by rate of the curve with `amplitude` and `asymptote`, over `sample` on `layout`'s axes.

    `show_best` adds the least-squares curve.
    """
    x = sample.x
    y = sample.y
    data_trace = build_data_trace(sample)
    x_axis = sample.build_axis(sample.predictor, layout.x_range)
    residual_range = compute_symmetric_range(np.ptp(layout.y_range) * np.array([-0.45, 0.45]))
    unit = sample.get_unit(sample.target)
    asymptote_name = "Level C" if layout.offset else "Zero"
    asymptote_line = marks.build_reference_line(asymptote_name, layout.x_range, [asymptote, asymptote], GUESS_STYLE)
    handles = [_build_term_handle("Amplitude", "A", layout.origin, amplitude + asymptote, "amplitude", "y")]
    formula = f"A·exp(−k{_format_time(layout.origin)})"
    if layout.offset:
        handles.append(_build_term_handle("Level", "C", layout.x_grid[-2], asymptote, "level", "y"))
        formula += " + C"
    half_life_label = "Your doubling time" if layout.is_growth else "Your half-life"

    fit = fit_exponential(sample, layout.offset, layout.origin) if show_best else None
    best_curve = None
    best_residuals = None
    conclusion = "Make SSE small, then show the best curve."
    if fit:
        best_y, _ = fit.fitted_curve.evaluate(layout.x_grid - layout.origin)
        best_curve = marks.build_line("Best curve", layout.x_grid, best_y)
        best_residuals = marks.build_points("Best curve", x, fit.rows["residual"].to_numpy(), FIT_STYLE, size=6)
        conclusion = _describe_estimates(fit)

    def build_frame(rate: float) -> ViewFrame:
        curve = ExponentialCurve(amplitude, rate, asymptote, layout.origin)
        predicted = curve(x)
        traces = [
            marks.build_vertical_segments("Residuals", x, y, predicted, width=1),
            asymptote_line,
            best_curve,
            data_trace,
            marks.build_line("Your curve", layout.x_grid, curve(layout.x_grid), GUESS_STYLE),
            *handles,
            _build_term_handle("Halfway", "k", layout.origin + curve.half_life, asymptote + amplitude / 2, "half", "x"),
        ]
        residual_traces = [marks.build_points("Your curve", x, y - predicted, GUESS_STYLE, size=6), best_residuals]
        figures = [
            layout.build_figure(f"Fit {formula} by hand", traces, "Drag a ring or a point."),
            build_residual_figure(residual_traces, x_axis, residual_range, unit, "A good curve leaves no bend."),
        ]
        readouts = [
            Readout("Your curve", _format_equation(curve, layout.offset), GUESS_STYLE, full_width=True),
            Readout("Your SSE", compute_scores(y, predicted).sse, GUESS_STYLE),
        ]
        if fit:
            readouts.append(Readout("Best SSE", fit.summary["rss"], FIT_STYLE))
        else:
            readouts.append(Readout(half_life_label, abs(curve.half_life), GUESS_STYLE))
        return ViewFrame(figures, readouts, f"{_describe_curve(layout, curve)} {conclusion}", fit.notes if fit else ())

    return build_frame


def _build_term_handle(name: str, term: str, x: float, y: float, drag_id: str, drag_axes: str) -> Trace:
    """Return a drag handle that is labeled with the `term` that it sets."""
    handle = marks.build_drag_handle(
        name, [x], [y], drag_id=drag_id, drag_axes=drag_axes, text=[term], textposition="middle center"
    )
    return handle | {"mode": "markers+text", "marker": handle["marker"] | {"size": 22}}


def _format_time(origin: float) -> str:
    return f"(t {format_signed_term(-origin, 12)})" if origin else "t"


def _format_equation(curve: ExponentialCurve, offset: bool) -> str:
    equation = f"{format_number(curve.amplitude, 3)}·exp({format_number(-curve.rate, 3)}{_format_time(curve.origin)})"
    return f"{equation} {format_signed_term(curve.asymptote, 3)}" if offset else equation


def _describe_curve(layout: CurveLayout, curve: ExponentialCurve) -> str:
    asymptote = f"C = {format_number(curve.asymptote, 3)}" if layout.offset else "zero"
    verb = "doubles" if layout.is_growth else "halves"
    return (
        f"At {layout.sample.predictor} t = {format_number(curve.origin, 12)}, "
        f"the gap from {asymptote} to your curve is A = {format_number(curve.amplitude, 3)}. "
        f"With k = {format_number(curve.rate, 3)}, "
        f"that gap {verb} every {format_duration(layout.sample, abs(curve.half_life))}."
    )


def _describe_estimates(fit: ExponentialFit) -> str:
    estimates = fit.terms["estimate"]
    if estimates.isna().any():
        return "The best curve has no usable A and k."
    assignments = ", ".join(f"{term} = {format_number(value)}" for term, value in estimates.items())
    return f"The best curve has {assignments}."
