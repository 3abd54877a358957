"""The view of how the least-squares line varies between samples."""

from typing import Any

import numpy as np

from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regcore.teaching.line_resampling import LineResamples
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, compute_axis_range
from regview.figures.common import (
    build_histogram,
    build_scatter_figure,
    compute_bin_edges,
)
from regview.figures.marks import Trace
from regview.figures.palette import (
    BACKGROUND_STYLE,
    DATA_STYLE,
    FIT_STYLE,
    RESIDUAL_STYLE,
    TRUTH_STYLE,
)
from regview.formatting import format_number, format_percent
from regview.lessons.linear.least_squares import get_axis_ranges
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_resampling_frames(sample: Sample, intercept: bool, resamples: LineResamples) -> FrameFunction:
    """Show the first fits among the `resamples` of `sample`, with their slopes and intervals."""
    x_range, y_range = get_axis_ranges(sample, intercept)
    x_ends = np.array(x_range)
    slopes = resamples.slopes
    is_covered = resamples.is_covered
    sample_count = len(resamples.slopes)
    target_label = "True" if sample.truth else "Fitted"
    offscreen_x = np.array(compute_axis_range(x_range, padding=0.5))  # The joined segments turn outside the axes.
    refit_y = resamples.heights[:, None] + slopes[:, None] * (offscreen_x - resamples.target.pivot)
    refit_trace = _build_joined_segments(
        "Refits", np.tile(offscreen_x[[0, 1, 0]], sample_count), refit_y[:, [0, 1, 0]], opacity=0.35
    )
    target = marks.build_line(f"{target_label} line", x_ends, resamples.target(x_ends), TRUTH_STYLE)
    slope_range = compute_axis_range(slopes - resamples.margins, slopes + resamples.margins)
    slope_axis = build_axis("Slope", slope_range)
    edges = compute_bin_edges(slope_range, 36)
    cumulative_counts = np.cumsum(np.eye(len(edges) - 1)[np.digitize(slopes, edges) - 1], axis=0)
    count_axis = build_axis("Samples", (0, 1.1 * cumulative_counts.max()))
    sample_axis = build_axis("Sample", compute_axis_range([1, sample_count], padding=0.02))
    intervals = slopes[:, None] + resamples.margins[:, None] * np.array([-1, 1])
    sample_numbers = np.arange(1.0, sample_count + 1)[:, None]
    # Every interval that covers the slope starts and ends on it, where a background-colored line masks the joins.
    covering_x = np.full((is_covered.sum(), 4), resamples.target.slope)
    covering_x[:, 1:3] = intervals[is_covered]
    covering_trace = _build_joined_segments("Covers it", covering_x, np.repeat(sample_numbers[is_covered], 4))
    missing_trace = marks.build_lines(
        "Misses it", intervals[~is_covered], sample_numbers[~is_covered], RESIDUAL_STYLE, width=2.5
    )
    vertical_line = [resamples.target.slope] * 2, [-sample_count, 2 * sample_count]
    target_slope_trace = marks.build_line(f"{target_label} slope", *vertical_line, TRUTH_STYLE, width=2)
    mask_traces = [
        marks.build_line("Gap", *vertical_line, BACKGROUND_STYLE, width=4, legend=False),
        target_slope_trace | {"showlegend": False},
    ]
    method = (
        "Each sample has the same x and fresh noise."
        if sample.truth
        else "The truth is unknown, so the fitted line stands in for it, with noise redrawn from its residuals."
    )
    is_misspecified = sample.truth and not np.allclose(resamples.target(sample.x), sample.truth.mean(sample.x))
    notes = (
        ["No line of this kind matches the truth. The “true line” is the one that comes closest."]
        if is_misspecified
        else []
    )

    def build_frame(samples: float) -> ViewFrame:
        visible_count = int(samples)
        covered_count = int(is_covered[:visible_count].sum())
        latest_points = marks.build_points(
            "Latest sample", sample.x, resamples.samples[visible_count - 1], DATA_STYLE, size=6, legend=False
        )
        latest_line = marks.build_line("Latest refit", offscreen_x, refit_y[visible_count - 1], width=2, legend=False)
        line_traces = [latest_points, marks.limit_visible_points(refit_trace, 3 * visible_count), latest_line, target]
        histogram = build_histogram("Slopes", cumulative_counts[visible_count - 1], edges, legend=False)
        # A missing interval takes three values: two endpoints and a NaN separator.
        interval_traces = [
            marks.limit_visible_points(covering_trace, 4 * covered_count),
            *mask_traces,
            marks.limit_visible_points(missing_trace, 3 * (visible_count - covered_count)),
        ]
        figures = [
            build_scatter_figure("A line for each sample", sample, line_traces, x_range=x_range, y_range=y_range),
            build_figure("Their slopes", [histogram, target_slope_trace], slope_axis, count_axis),
            build_figure("Their 95% intervals", interval_traces, slope_axis, sample_axis),
        ]
        readouts = [
            Readout(
                "Intervals that cover", format_percent(covered_count / visible_count, 1), FIT_STYLE, full_width=True
            ),
            Readout("Spread of slopes", resamples.compute_slope_sd(visible_count), full_width=True),
            Readout("Average standard error", resamples.std_errors[:visible_count].mean(), full_width=True),
        ]
        coverage_text = (
            f"The 95% interval covers the {target_label.lower()} slope, {format_number(resamples.target.slope)},"
        )
        sentence = f"{method} {coverage_text} in {covered_count} of {format_count(visible_count, 'sample')}."
        return ViewFrame(figures, readouts, sentence, notes, equal_widths=True)

    return build_frame


def _build_joined_segments(name: str, x: FloatArray, y: FloatArray, **options: Any) -> Trace:
    """Return segments as one unbroken path, which the browser redraws much faster than separate ones."""
    trace = marks.build_line(name, x.ravel(), y.ravel(), width=1, **options)
    return trace | {"line": trace["line"] | {"simplify": False}}
