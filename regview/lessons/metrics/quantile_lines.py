"""The view of a quantile regression line beside its pinball loss."""

import numpy as np

from regcore.models.pinball import pinball_loss
from regcore.teaching.outliers import LineFitter, compute_fraction_below
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.common import build_data_trace, build_scatter_figure
from regview.figures.palette import FIT_STYLE, REFERENCE_STYLE
from regview.formatting import format_number, format_percent
from regview.lessons.metrics.robust_lines import MEDIAN_STYLE
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_REFERENCE_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


def build_quantile_view(sample: Sample) -> FrameFunction:
    """Return the frames, by quantile, of the quantile line of `sample`."""
    fitter = LineFitter(sample.x)
    x_ends = np.array(sample.get_range(sample.predictor))
    mean_line = fitter.fit_least_squares(sample.y)
    reference_lines = [fitter.fit_quantile(sample.y, quantile)(x_ends) for quantile in _REFERENCE_QUANTILES]
    static_traces = [
        marks.build_lines("Quantiles 0.1 to 0.9", x_ends, reference_lines, REFERENCE_STYLE),
        build_data_trace(sample, legend=False),
        marks.build_line("Least squares", x_ends, mean_line(x_ends), FIT_STYLE, width=2),
    ]
    residuals = np.array([-1.0, 0, 1])
    loss_axes = (
        build_axis("Residual", (-1, 1), ticks={-0.6: "Point below", 0: "0", 0.6: "Point above"}),
        build_axis("Loss", (-0.03, 1)),
    )

    def build_frame(quantile: float) -> ViewFrame:
        line = fitter.fit_quantile(sample.y, quantile)
        fraction_below = compute_fraction_below(line, sample.x, sample.y)
        line_trace = marks.build_line("Your quantile", x_ends, line(x_ends), MEDIAN_STYLE, width=4, dash="solid")
        losses = pinball_loss(residuals, quantile)
        loss_trace = marks.build_line("Pinball loss", residuals, losses, MEDIAN_STYLE, dash="solid", legend=False)
        figures = [
            build_scatter_figure("Quantile lines", sample, [*static_traces, line_trace]),
            build_figure("Its loss", [loss_trace], *loss_axes, hint="Absolute loss, tilted."),
        ]
        readouts = [
            Readout("Slope", line.slope, MEDIAN_STYLE),
            Readout("Intercept", line.intercept, MEDIAN_STYLE),
            Readout("Points below the line", format_percent(fraction_below), MEDIAN_STYLE, bar_fraction=fraction_below),
            Readout("Least-squares slope", mean_line.slope, FIT_STYLE, full_width=True),
        ]
        sentence = (
            f"Each unit of error costs {format_number(quantile)} for a point above the line and "
            f"{format_number(1 - quantile)} for one below, so the line settles with at most {format_percent(quantile)} "
            f"of the points under it and at most {format_percent(1 - quantile)} over it. "
            "Lines that fan out show a spread that changes with x."
        )
        return ViewFrame(figures, readouts, sentence)

    return build_frame
