"""The view that replays the solver's iterations, starting from the learner's curve."""

from typing import Any

import numpy as np
import pandas as pd

from regcore.formatting import format_count
from regcore.models.exponential import ExponentialFit
from regcore.teaching.exponential import ExponentialCurve
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, compute_axis_range, format_axis_title
from regview.figures.common import build_data_trace
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, REFERENCE_STYLE
from regview.formatting import format_number
from regview.lessons.exponential.common import TERM_LABELS, fit_exponential, format_rate_unit
from regview.lessons.exponential.curve_layout import CurveLayout
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_MIN_VISIBLE_SSE_CHANGE = 1e-4  # Relative. Readouts have four significant digits.


def fit_from_start(layout: CurveLayout, sample: Sample, start: ExponentialCurve) -> ExponentialFit:
    """Fit `sample` from `start`, with `layout`'s origin and terms."""
    return fit_exponential(sample, layout.offset, layout.origin, start=start.to_terms(layout.offset))


def build_solver_frames(
    layout: CurveLayout, sample: Sample, start: ExponentialCurve, fit: ExponentialFit
) -> FrameFunction:
    """Return frames by solver step of `fit`, which began at `start`, over `sample` on `layout`'s axes."""
    x_grid = layout.x_grid
    curves = fit.step_curves(pd.DataFrame({sample.predictor: x_grid - layout.origin}))
    sse = fit.step_rss
    estimates = fit.steps.to_numpy()
    amplitudes = estimates[:, 0]
    rates = estimates[:, 1]
    steps = np.arange(float(len(estimates)))

    data_trace = build_data_trace(sample)
    all_curves = marks.build_lines("Earlier steps", x_grid, curves, REFERENCE_STYLE)
    start_curve = marks.build_line("Your start", x_grid, start(x_grid), GUESS_STYLE, width=2, dash="dash")
    start_marker = marks.build_marker("Your start", start.rate, start.amplitude, GUESS_STYLE, legend=False)
    sse_preview = marks.build_reference_line("Steps to come", steps, sse, legend=True)
    path_preview = marks.build_reference_line("Steps to come", rates, amplitudes, legend=True)
    line_options: dict[str, Any] = {"mode": "lines+markers", "width": 2, "legend": False}
    step_axis = build_axis("Step", compute_axis_range(steps), tickformat="d")
    sse_axis = build_axis("SSE", (0, compute_axis_range(0, sse, padding=0.15)[1]))
    rate_title = format_axis_title(TERM_LABELS["k"], format_rate_unit(sample))
    rate_axis = build_axis(rate_title, compute_axis_range(rates, padding=0.1))
    amplitude_axis = build_axis(TERM_LABELS["A"], compute_axis_range(amplitudes, padding=0.15))

    def build_frame(slider_value: float) -> ViewFrame:
        step = min(int(slider_value), len(steps) - 1)  # The slider's range is updated only when a drag ends.
        curve_traces = [
            marks.limit_visible_points(all_curves, step * (len(x_grid) + 1)),  # Each curve ends with a NaN separator.
            data_trace,
            marks.build_line("This step", x_grid, curves[step]),
            start_curve,
        ]
        sse_traces = [
            sse_preview,
            marks.build_line("SSE", steps, sse, visible_count=step + 1, **line_options),
            marks.build_marker("This step", step, sse[step], FIT_STYLE, legend=False),
        ]
        path_traces = [
            path_preview,
            marks.build_line("Path", rates, amplitudes, visible_count=step + 1, **line_options),
            start_marker,
            marks.build_marker("This step", rates[step], amplitudes[step], FIT_STYLE, legend=False),
        ]
        figures = [
            layout.build_figure("From your curve to the best", curve_traces, "Press Play."),
            build_figure("SSE at each step", sse_traces, step_axis, sse_axis),
            build_figure("The path of A and k", path_traces, rate_axis, amplitude_axis),
        ]
        readouts = [
            Readout(TERM_LABELS[term], value, FIT_STYLE)
            for term, value in zip(fit.steps.columns, estimates[step], strict=True)
        ]
        readouts.append(Readout("SSE", sse[step], FIT_STYLE))
        return ViewFrame(figures, readouts, _describe_step(fit, step), [*layout.origin_notes, *fit.notes])

    return build_frame


def _describe_step(fit: ExponentialFit, step: int) -> str:
    sse = fit.step_rss
    if step == len(sse) - 1:
        if not fit.summary["converged"]:
            return f"The solver gave up after {format_count(step, 'step')}, short of a minimum."
        return (
            f"After {format_count(step, 'step')}, no small change to the curve lowers SSE below "
            f"{format_number(sse[step])}, so the solver stops."
        )
    if step == 0:
        return (
            "No formula gives the best k, because k sits inside the exponential. "
            f"The solver starts from your curve, with SSE {format_number(sse[0])}, and improves it step by step."
        )
    if sse[step] > sse[step - 1] * (1 + _MIN_VISIBLE_SSE_CHANGE):
        return "The solver had stalled, so here it begins again from a start of its own."
    if sse[step] >= sse[step - 1] * (1 - _MIN_VISIBLE_SSE_CHANGE):
        return f"Step {step} changes SSE by less than 0.01%, too little to see."
    return (
        f"Step {step} treats the curve as linear in its parameters nearby, and moves toward that simpler problem's "
        f"answer. SSE falls from {format_number(sse[step - 1])} to {format_number(sse[step])}."
    )
