"""The views of the learner's line against the data: its squared residuals and its likelihood."""

import numpy as np

import regcore
from regcore.linalg.arrays import FloatArray
from regcore.linalg.quadratic_loss import QuadraticLoss
from regcore.line import (
    build_sse_loss,
    compute_gaussian_log_likelihood,
)
from regview.figures import marks
from regview.figures.axes import (
    build_axis,
    build_figure,
    compute_axis_range,
    compute_symmetric_range,
)
from regview.figures.common import build_data_trace, build_residual_figure, build_scatter_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, RESIDUAL_STYLE
from regview.formatting import format_number
from regview.lessons.common import fit_line, to_line
from regview.lessons.linear.least_squares import format_equation, get_axis_ranges, interpret_coefficients
from regview.lessons.linear.line_editor import LineEditor, build_editable_line, build_line_figure, describe_excess_sse
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_manual_frames(editor: LineEditor, sample: Sample, height: float, shows_best: bool) -> FrameFunction:
    """Show the learner's line at `height` with its squared residuals on `sample`; with `shows_best`, the best line too."""
    x = sample.x
    y = sample.y
    x_range, y_range = get_axis_ranges(sample, editor.intercept)
    fit = fit_line(sample, editor.intercept)
    min_sse = fit.summary["rss"]
    data_trace = build_data_trace(sample, legend=False)
    full_bar_sse = (
        1.5 * editor.make_line(0, float(editor.sample.y.mean())).compute_sse(editor.sample.x, editor.sample.y) or 1.0
    )
    best_trace = marks.build_line("Best line", x_range, to_line(fit)(np.array(x_range))) if shows_best else None
    best_fit_residuals = fit.rows["residual"].to_numpy()
    x_axis = sample.build_axis(sample.predictor, x_range)
    residual_range = compute_symmetric_range(0.45 * np.ptp(y_range), best_fit_residuals)
    best_residual_trace = (
        marks.build_points("Best line", x, best_fit_residuals, FIT_STYLE, size=6) if shows_best else None
    )
    interpretation = interpret_coefficients(fit, sample)
    # The no_intercept note concerns R², which this view does not show.
    notes = [note for note in fit.notes if shows_best and note.kind != "no_intercept"]

    def build_frame(slope: float) -> ViewFrame:
        line = editor.make_line(slope, height)
        sse = line.compute_sse(x, y)
        fitted = line(x)
        squares = marks.build_residual_squares("Squared residuals", x, y, fitted)
        traces = [squares, best_trace, data_trace, *build_editable_line(editor, line, x_range)]
        residual_traces = [marks.build_points("Your line", x, y - fitted, GUESS_STYLE, size=6), best_residual_trace]
        readouts = [
            Readout(
                "Your line",
                format_equation(line, sample.count_digits(sample.predictor, 3)),
                GUESS_STYLE,
                full_width=True,
            ),
            Readout("Your SSE", sse, GUESS_STYLE, sse / full_bar_sse),
        ]
        if shows_best:
            readouts += [Readout("Best SSE", min_sse, FIT_STYLE, min_sse / full_bar_sse)]
            sentence = f"{interpretation} {describe_excess_sse(sse, min_sse)}"
        else:
            sentence = (
                "Each square stands on a residual: a point's vertical miss. "
                f"Their areas add up to your SSE, {format_number(sse)}. "
                "Turn and shift your line to make that small, then show the best line."
            )
        figures = [
            build_scatter_figure(
                "Fit a line by hand", sample, traces, x_range=x_range, y_range=y_range, hint="Drag a ring or any point."
            ),
            build_residual_figure(
                residual_traces, x_axis, residual_range, sample.get_unit(sample.target), "Good: level, around zero."
            ),
        ]
        return ViewFrame(figures, readouts, sentence, notes)

    return build_frame


def build_likelihood_frames(editor: LineEditor, sample: Sample, height: float) -> FrameFunction:
    """Show the Gaussian log-likelihood on `sample` of the learner's line at `height`, by slope."""
    x = sample.x
    n = len(sample.x)
    loss = build_sse_loss(x, sample.y, editor.pivot, intercept=editor.intercept)
    if not (loss.minimum and fit_line(sample, editor.intercept).summary["rss"]):
        raise regcore.DataError("These points lie exactly on a line, so there is no noise to give a likelihood.")
    sigma = (loss.minimum / n) ** 0.5
    log_likelihoods = compute_gaussian_log_likelihood(loss.evaluate_at(editor.slopes, height), n, sigma)
    max_log_likelihood = float(compute_gaussian_log_likelihood(np.array(loss.minimum), n, sigma))
    profile = _build_likelihood_traces(loss, editor.slopes, log_likelihoods, max_log_likelihood)
    min_log_likelihood = float(
        compute_gaussian_log_likelihood(loss.evaluate_at(editor.slopes[[0, -1]], loss.center[1]), n, sigma).min()
    )
    axes = editor.slope_axis, build_axis("Log-likelihood", compute_axis_range([min_log_likelihood, max_log_likelihood]))
    density_x = np.quantile(x, [0.05, 0.35, 0.65, 0.92])[:, None]
    z = np.linspace(-3, 3, 41)
    density_curves_x = density_x + 0.09 * np.ptp(get_axis_ranges(sample, editor.intercept)[0]) * np.exp(-(z**2) / 2)
    data_trace = build_data_trace(sample)

    def build_frame(slope: float) -> ViewFrame:
        line = editor.make_line(slope, height)
        sse = line.compute_sse(x, sample.y)
        log_likelihood = float(compute_gaussian_log_likelihood(np.array(sse), n, sigma))
        density_trace = marks.build_lines(
            "Gaussian noise", density_curves_x, line(density_x) + sigma * z, RESIDUAL_STYLE, width=2
        )
        guess_marker = marks.build_marker("Your line", slope, log_likelihood, GUESS_STYLE)
        figures = [
            build_line_figure(editor, sample, line, [data_trace, density_trace], "Where your line expects points"),
            build_figure("How likely that makes the data", [*profile, guess_marker], *axes),
        ]
        readouts = [
            Readout("Your log-likelihood", log_likelihood, GUESS_STYLE, full_width=True),
            Readout("Best log-likelihood", max_log_likelihood, FIT_STYLE, full_width=True),
            Readout("Your SSE", sse, GUESS_STYLE),
        ]
        sentence = (
            f"Points far out in their bell curves are unlikely. With noise of {format_number(sigma, 3)}, "
            f"the log-likelihood is a constant minus SSE/{format_number(2 * sigma**2, 3)}, "
            f"so it peaks where SSE is least, at slope {format_number(loss.center[0])}."
        )
        return ViewFrame(figures, readouts, sentence)

    return build_frame


def _build_likelihood_traces(
    loss: QuadraticLoss, slopes: FloatArray, log_likelihoods: FloatArray, max_log_likelihood: float
) -> list[Trace]:
    return [
        marks.build_line("As your line turns", slopes, log_likelihoods, GUESS_STYLE, width=2),
        marks.build_optimum_marker("Best line", loss.center[0], max_log_likelihood),
    ]
