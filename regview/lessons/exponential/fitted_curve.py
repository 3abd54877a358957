"""The view of the fitted curve: its estimates, its bands, and the time at which it reaches a level."""

from dataclasses import replace

import numpy as np

from regcore.models.exponential import ExponentialFit, TimeEstimate
from regcore.notes import Note
from regview.figures import marks
from regview.figures.axes import AxisRange, Figure, compute_axis_range, compute_symmetric_range
from regview.figures.common import (
    build_data_trace,
    build_fit_traces,
    build_residual_figure,
    build_residual_points,
    build_scatter_figure,
)
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE
from regview.formatting import format_number, format_quantity
from regview.lessons.common import format_interval, predict_at
from regview.lessons.exponential.common import (
    TERM_LABELS,
    compute_y_range,
    fit_exponential,
    format_duration,
)
from regview.lessons.exponential.curve_layout import CurveLayout
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_REPEATED_MEASURES_NOTE = Note("repeated_measures", "All intervals are rough: people repeat, and scatter shrinks.")


def get_characteristic_time(fit: ExponentialFit) -> tuple[str, TimeEstimate]:
    """Return the label and estimate of `fit`'s doubling time if it grows, and of its half-life otherwise."""
    if fit.terms.loc["k", "estimate"] < 0:
        return "Doubling time", fit.doubling_time
    return "Half-life", fit.half_life


def estimate_time_to_level(fit: ExponentialFit, origin: float, level: float) -> TimeEstimate:
    """Return the x at which `fit`, whose time is counted from `origin`, reaches `level`."""
    time = fit.time_to(level)
    return replace(
        time, estimate=origin + time.estimate, conf_low=origin + time.conf_low, conf_high=origin + time.conf_high
    )


def build_fitted_curve_frames(layout: CurveLayout, sample: Sample) -> FrameFunction:
    """Return frames by target level of the fit to `sample`, with the origin, terms and ranges of `layout`."""
    offset = layout.offset
    fit = fit_exponential(sample, offset, layout.origin)
    x_range, y_range = layout.extended_ranges
    y_range = compute_axis_range(y_range, compute_y_range(sample), padding=0)
    time_digits = sample.count_digits(sample.predictor)
    static_traces = [*_build_curve_traces(fit, sample, layout, x_range), build_data_trace(sample, legend=False)]
    residual_figure = _build_residual_figure(fit, sample)
    handle_x = x_range[0] + 0.03 * np.ptp(x_range)

    time_label, characteristic_time = get_characteristic_time(fit)
    static_readouts = [Readout(time_label, characteristic_time.estimate, FIT_STYLE)]
    for term, estimate, low, high in fit.terms[["estimate", "conf_low", "conf_high"]].itertuples():
        label = f"{TERM_LABELS[term]}, with 95% interval"
        static_readouts.append(Readout(label, _format_estimate(estimate, low, high), FIT_STYLE, full_width=True))

    notes: list[Note | str] = [*layout.origin_notes]
    if not np.isnan(characteristic_time.conf_low):
        low = characteristic_time.conf_low
        high = characteristic_time.conf_high
        if np.isnan(high):
            interval = f"{format_duration(sample, low)} or more"
        else:
            interval = f"{format_number(low, 3)} to {format_duration(sample, high)}"
        notes.append(f"The {time_label.lower()}'s 95% interval is {interval}.")
    notes += fit.notes
    if sample.key == "indomethacin":
        notes.append(_REPEATED_MEASURES_NOTE)

    def build_frame(level: float) -> ViewFrame:
        time = estimate_time_to_level(fit, layout.origin, level)
        traces = [
            *static_traces,
            marks.build_reference_line("Level", x_range, [level, level], GUESS_STYLE),
            marks.build_reference_line("Time", [time.estimate] * 2, [y_range[0], level], GUESS_STYLE),
            _build_interval_bar(time, level, x_range),
            marks.build_drag_handle("Chosen level", [handle_x], [level], drag_id="level", drag_axes="y"),
        ]
        hint = "Drag the ring or any point."
        main_figure = build_scatter_figure(
            "When does it get there?", sample, traces, x_range=x_range, y_range=y_range, hint=hint
        )
        readouts = [Readout("Time to level", time.estimate, GUESS_STYLE, digits=time_digits), *static_readouts]
        sentence = _describe_time_to_level(fit, sample, offset, level, time)
        return ViewFrame([main_figure, residual_figure], readouts, sentence, notes)

    return build_frame


def _build_curve_traces(fit: ExponentialFit, sample: Sample, layout: CurveLayout, x_range: AxisRange) -> list[Trace]:
    offset = layout.offset
    x_grid = np.linspace(*x_range, 120)
    *bands, curve = build_fit_traces(
        "Best curve", x_grid, predict_at(fit, sample, x_grid - layout.origin), prediction_band=True
    )
    asymptote = float(fit.terms["estimate"].get("C", 0.0))
    name = "Level C" if offset else "Zero"
    asymptote_line = marks.build_reference_line(name, x_range, [asymptote, asymptote], FOREGROUND_STYLE)
    caption_x = x_range[0] + 0.06 * np.ptp(x_range)
    caption = marks.build_labels("Caption", [caption_x], [asymptote], ["C" if offset else ""], position="top right")
    return [*bands, asymptote_line, caption, curve]


def _build_residual_figure(fit: ExponentialFit, sample: Sample) -> Figure:
    residuals = fit.rows["residual"].to_numpy()
    return build_residual_figure(
        [build_residual_points(sample.x, residuals)],
        sample.build_axis(sample.predictor),
        compute_symmetric_range(residuals, padding=0.3),
        sample.get_unit(sample.target),
        f"SSE is {format_number(fit.summary['rss'])}. Look for a bend.",
    )


def _build_interval_bar(time: TimeEstimate, level: float, x_range: AxisRange) -> Trace:
    """Return the confidence interval of `time`. An open end extends to the edge of `x_range`."""
    x = []
    if not np.isnan([time.conf_low, time.conf_high]).all():
        x = [x_range[0] if np.isnan(time.conf_low) else time.conf_low, np.fmin(time.conf_high, x_range[1])]
    return marks.build_line("95% for the time", x, [level] * len(x), GUESS_STYLE, width=6, legend=False)


def _format_open_interval(low: float, high: float) -> str:
    return " to ".join("no limit" if np.isnan(bound) else format_number(bound, 3) for bound in (low, high))


def _format_estimate(estimate: float, low: float, high: float) -> str:
    if np.isnan([low, high]).all():
        return format_number(estimate)
    return f"{format_number(estimate)} ({_format_open_interval(low, high)})"


def _describe_time_to_level(fit: ExponentialFit, sample: Sample, offset: bool, level: float, time: TimeEstimate) -> str:
    level_text = format_quantity(level, sample.get_unit(sample.target))
    if np.isnan(time.estimate):
        if time.note and time.note.kind != "never_reached":
            return time.note.message
        asymptote = f"C = {format_number(fit.terms.loc['C', 'estimate'])}" if offset else "zero"
        return (
            f"The fitted curve never reaches {level_text}: "
            f"an exponential never crosses {asymptote}, however close it comes."
        )
    sentence = f"The fitted mean reaches {level_text} at {sample.predictor} = {sample.format_position(sample.predictor, time.estimate)}"
    sentence += "." if sample.x.min() <= time.estimate <= sample.x.max() else ", which is outside the data."
    if time.note:
        return f"{sentence} {time.note.message}"
    interval = format_interval(time.conf_low, time.conf_high, sample.count_digits(sample.predictor))
    return (
        f"{sentence} The orange bar is its 95% interval, {interval}: "
        f"the {format_duration(sample, time.conf_high - time.conf_low)} in which the mean's band includes that level."
    )
