"""The view of Anscombe's quartet: four data sets with the same fit."""

from enum import StrEnum

import numpy as np

from regcore.line import compute_correlation
from regview.figures import marks
from regview.figures.axes import build_figure
from regview.figures.diagnostics import compute_shared_ranges
from regview.formatting import format_number
from regview.lessons.common import to_line
from regview.lessons.diagnostics.line_fit import get_slope
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel
from regview.live.frame import Readout, ViewFrame

_SET_HINTS = ("A line is adequate.", "A curve.", "One outlier tilts the line.", "One point decides the slope.")


class QuartetDisplay(StrEnum):
    """The values are those of the `show` URL parameter."""

    DATA = "data"
    RESIDUALS = "residuals"
    LINES = "lines"


def build_quartet_frame(model: DiagnosticsViewModel, display: QuartetDisplay) -> ViewFrame:
    """Return a figure of the kind `display` for each level of the "set" column of the sample of `model`."""
    sample = model.sample
    frames = dict(iter(sample.frame.groupby("set")))
    fits = [model.fit_rows(frame) for frame in frames.values()]
    residual_ranges = compute_shared_ranges([model.build_plots(fit) for fit in fits])
    x_ends = np.array(sample.get_range("x"))
    axes = (sample.build_axis("x"), sample.build_axis("y"))

    figures = []
    for (name, frame), fit, hint in zip(frames.items(), fits, _SET_HINTS, strict=True):
        title = f"Set {name}"
        line = marks.build_line("Fit", x_ends, to_line(fit)(x_ends), legend=False)
        match display:
            case QuartetDisplay.DATA:
                figures.append(build_figure(title, [line, model.build_points(frame, legend=False)], *axes, hint=hint))
            case QuartetDisplay.LINES:
                figures.append(build_figure(title, [line], *axes))
            case QuartetDisplay.RESIDUALS:
                figure = model.build_plots(fit).plot_against_fitted(residual_ranges, title)
                # A smoother through 11 points would show mostly noise.
                figures.append(figure | {"data": [trace for trace in figure["data"] if trace["name"] != "Trend"]})

    statistics = {
        "Slope": [get_slope(fit) for fit in fits],
        "Intercept": [fit.terms["estimate"].iloc[0] for fit in fits],
        "Correlation": [compute_correlation(frame["x"].to_numpy(), frame["y"].to_numpy()) for frame in frames.values()],
        "R²": [fit.summary["r2"] for fit in fits],
    }
    readouts = [
        Readout(f"{label}, sets I to IV", " · ".join(f"{value:.2f}" for value in values), full_width=True)
        for label, values in statistics.items()
    ]
    sentence = f"All four sets give the same line, and an R² of {format_number(fits[0].summary['r2'], 2)}."
    if display != QuartetDisplay.LINES:
        sentence += " Only a picture tells them apart, so plot before you trust a summary."
    return ViewFrame(figures, readouts, sentence, equal_widths=True)
