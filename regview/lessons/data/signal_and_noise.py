"""The view of a whole generated sample, decomposed into signal and noise."""

from dataclasses import replace

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.scores import compute_scores
from regcore.teaching import generator
from regcore.teaching.generator import GeneratorSpec
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.common import build_residual_points
from regview.figures.marks import Trace
from regview.figures.palette import RESIDUAL_STYLE, TRUTH_STYLE
from regview.formatting import format_number, format_percent
from regview.lessons.data.traces import build_axes, build_clipping_notes, build_sample_traces, build_truth_trace
from regview.live.frame import FrameFunction, Readout, ViewFrame

_HIDDEN_TRUTH_SENTENCE = (
    "A real study sees only these points, and cannot tell which part of each is signal and which is noise. "
    "Estimating f from rows whose targets are known is supervised learning."
)


def build_sample_view(spec: GeneratorSpec, *, show_truth: bool, show_averages: bool) -> FrameFunction:
    """Return the frames of the sample of `spec` by noise level.

    `show_truth` adds the mean function and a plot of the errors. `show_averages` adds binned means.
    """
    draws = generator.draw_sample(spec)
    x = draws.x
    signal = spec.compute_mean(x)
    x_axis, y_axis = build_axes(spec)
    half_height = np.ptp(y_axis["range"]) / 2  # Gives both figures the same vertical scale.
    noise_axis = build_axis("Noise ε = y − f(x)", (-half_height, half_height))
    truth_trace = build_truth_trace(spec) if show_truth else None
    zero_line = marks.build_reference_line("Zero", x_axis["range"], [0, 0], TRUTH_STYLE)

    def build_averages_trace(values: FloatArray, *, legend: bool) -> Trace | None:
        if not show_averages:
            return None
        return marks.build_line("Local averages", *generator.compute_binned_means(x, values), legend=legend)

    def build_frame(noise_sd: float) -> ViewFrame:
        current_spec = replace(spec, noise_sd=noise_sd)
        errors = draws.compute_errors(current_spec)
        y = signal + errors
        error_segments = None
        if show_truth and not marks.is_dense(len(x)):
            error_segments = marks.build_vertical_segments("Noise ε", x, signal, y, width=1)
        traces = [
            error_segments,
            *build_sample_traces(spec, draws, y),
            truth_trace,
            build_averages_trace(y, legend=True),
        ]
        hint = "Each y is the truth f(x) plus noise ε." if show_truth else ""
        sample_figure = build_figure("What you observe", traces, x_axis, y_axis, hint=hint)
        mse_readout = Readout("Truth's MSE", compute_scores(y, signal).mse, TRUTH_STYLE)
        notes = build_clipping_notes(y, y_axis)
        if not show_truth:
            return ViewFrame([sample_figure], [mse_readout], _HIDDEN_TRUTH_SENTENCE, notes)

        noise_traces = [
            build_residual_points(x, errors, "Noise", size=6),
            zero_line,
            build_averages_trace(errors, legend=False),
        ]
        noise_figure = build_figure(
            "The noise alone", noise_traces, x_axis, noise_axis, hint="It averages zero at every x."
        )
        match_count = int((errors == 0).sum())
        variance = current_spec.error_variance
        readouts = [
            mse_readout,
            Readout("Exact matches", f"{match_count} of {len(x)}"),
            Readout("Noise variance", variance, RESIDUAL_STYLE),
            Readout("Signal's share", format_percent(generator.compute_signal_fraction(current_spec, x)), TRUTH_STYLE),
        ]
        sentence = _describe_noise(variance, match_count, len(x), show_averages)
        return ViewFrame([sample_figure, noise_figure], readouts, sentence, notes)

    return build_frame


def _describe_noise(variance: float, match_count: int, row_count: int, show_averages: bool) -> str:
    if not variance:
        return "With no noise, y is a function of x and the truth hits every point. Real measurements always have some."
    lower_bound = (
        "No prediction from x can expect a mean squared error (MSE) below the noise variance, "
        f"{format_number(variance, 3)}."
    )
    if show_averages:
        return (
            f"Averaging neighbors cancels some noise, so more rows show the truth's shape more clearly. {lower_bound}"
        )
    if match_count == row_count:
        return (
            f"By chance the truth hits all of these {row_count} points, but it would miss some new ones. {lower_bound}"
        )
    hits = f"only {match_count}" if match_count else "none"
    return (
        f"Even the truth hits {hits} of these {row_count} points exactly, "
        f"so we judge by the size of the misses. {lower_bound}"
    )
