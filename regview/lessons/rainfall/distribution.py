"""The view of the target's distribution: its zeros and its skew."""

import numpy as np

from regcore.amounts import share_of_total
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure
from regview.figures.common import build_histogram, compute_bin_edges
from regview.figures.palette import DATA_STYLE, FIT_STYLE, GUESS_STYLE
from regview.formatting import format_percent
from regview.lessons.rainfall.methods import Wording, get_wording
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_distribution_frames(sample: Sample) -> FrameFunction:
    """Return frames of the target in `sample`, by the number of largest values to highlight."""
    y = sample.y
    if not y.any():
        raise DataError(f"{sample.target} is 0 in every row. Choose another target under Options.")
    wording = get_wording(sample)
    row_count = len(y)
    zero_count = int((y == 0).sum())
    shares = share_of_total(y)
    descending = np.sort(y)[::-1]
    edges = compute_bin_edges((0, y.max()))

    title = "Zeros, then a long tail" if zero_count and y.mean() > np.median(y) else "The amounts"
    histogram = _build_histogram_figure(title, y, sample.get_label(sample.target), wording)
    log_title = "A log keeps the zeros" if zero_count else "On a log scale"
    log_histogram = _build_histogram_figure(log_title, np.log1p(y), f"log(1 + {sample.target})", wording)
    share_traces = [
        marks.build_reference_line("If all were equal", [0, row_count], [0, 100], legend=True),
        marks.build_line("These data", np.arange(row_count + 1), 100 * shares, DATA_STYLE, width=2),
    ]
    count_axis = build_axis(f"{wording.largest.capitalize()} {wording.row}s", (-0.02 * row_count, row_count))
    share_axis = build_axis("Share (%)", (0, 108))
    static_readouts = [
        Readout(f"{wording.row.capitalize()}s", row_count),
        Readout(f"{wording.zero.capitalize()} {wording.row}s", zero_count, FIT_STYLE),
        Readout("Mean", float(y.mean())),
        Readout("Median", float(np.median(y))),
        Readout("Largest", float(y.max())),
    ]

    def build_frame(count: float) -> ViewFrame:
        largest = descending[: int(count)]
        share = float(shares[int(count)])
        tail_counts, _ = np.histogram(largest[largest > 0], edges)
        tail = build_histogram(f"The {wording.largest}", tail_counts, edges, GUESS_STYLE)
        marker = marks.build_marker("Now", count, 100 * share, GUESS_STYLE, legend=False)
        figures = [
            histogram | {"data": [*histogram["data"], tail]},
            build_figure("Share of the total", [*share_traces, marker], count_axis, share_axis),
            log_histogram,
        ]
        readouts = [*static_readouts, Readout("Share of the total", format_percent(share), GUESS_STYLE)]
        sentence = (
            f"In {zero_count} of {format_count(row_count, wording.row)} ({format_percent(zero_count / row_count)}), "
            f"{sample.target} is exactly 0. The {wording.largest} {format_percent(count / row_count)} "
            f"of {wording.row}s hold {format_percent(share)} of the total."
        )
        return ViewFrame(figures, readouts, sentence)

    return build_frame


def _build_histogram_figure(title: str, values: FloatArray, x_title: str, wording: Wording) -> Figure:
    """Plot a histogram of `values` in which exact zeros have a separate bar, to the left of 0."""
    edges = compute_bin_edges((0, values.max()))
    bin_width = edges[1]
    counts, _ = np.histogram(values[values > 0], edges)
    zero_count = int((values == 0).sum())
    traces = [
        build_histogram("Exactly 0", [zero_count], np.array([-bin_width, 0]), FIT_STYLE),
        build_histogram("Above 0", counts, edges, DATA_STYLE),
    ]
    x_axis = build_axis(x_title, (-2 * bin_width, edges[-1] + bin_width))
    y_axis = build_axis(f"{wording.row.capitalize()}s", (0, 1.08 * max(zero_count, int(counts.max()))))
    return build_figure(title, traces, x_axis, y_axis)
