"""The views of R²: as a ratio of two areas, and on training rows against test rows."""

from collections.abc import Sequence

import numpy as np

from regcore.errors import DataError
from regcore.scores import compute_scores
from regcore.teaching.outliers import LineFitter
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, compute_axis_range, extend_axis_range
from regview.figures.common import build_scatter_figure
from regview.figures.marks import Trace
from regview.figures.palette import (
    DATA_STYLE,
    FIT_STYLE,
    FOREGROUND_STYLE,
    HELD_OUT_STYLE,
    REFERENCE_STYLE,
    TraceStyle,
)
from regview.formatting import format_percent, format_ratio
from regview.lessons.metrics.predictions import SQUARED_ERROR_STYLE, Predictions
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_areas_view(predictions: Predictions, sizes: Sequence[float]) -> FrameFunction:
    """Return the frames of the SSE and SST of `predictions` as squares, on axes that fit the ascending outlier `sizes`."""
    observed = predictions.observed
    baseline = predictions.compute_scores(0)
    if not baseline.sst:
        raise DataError("The observed values are all the same, so SST is 0 and R² is undefined. Choose other data.")
    max_side = 1.12 * max(baseline.sst, baseline.sse, predictions.compute_scores(sizes[-1]).sse) ** 0.5
    side_axis = predictions.build_axis("Square root of the area", (0, max_side), showgrid=False)
    sst_side = baseline.sst**0.5
    sst_square = _build_square("SST", sst_side, DATA_STYLE)
    sst_label = marks.build_labels(
        "SST label", [sst_side], [sst_side - 0.03 * max_side], ["SST  "], DATA_STYLE, position="bottom left"
    )

    ranks = np.argsort(np.argsort(observed, kind="stable")).astype(np.float64) + 1
    rank_range = compute_axis_range([1, len(observed)])
    value_range = compute_axis_range(observed, predictions.predicted, predictions.add_outlier(sizes[-1]))
    error_axes = (build_axis("Rows, by observed value", rank_range), predictions.build_axis("Value", value_range))
    observed_trace = marks.build_points("Observed", ranks, observed, size=4)
    mean = float(observed.mean())
    sst_traces = [
        marks.build_vertical_segments("Errors", ranks, observed, mean, DATA_STYLE, legend=False),
        marks.build_line("Mean", rank_range, [mean] * 2, FOREGROUND_STYLE, width=2),
        observed_trace,
    ]
    sst_figure = build_figure("SST: the mean's errors", sst_traces, *error_axes)

    def build_frame(size: float) -> ViewFrame:
        predicted = predictions.add_outlier(size)
        scores = predictions.compute_scores(size)
        index = predictions.outlier_index
        sse_traces = [
            marks.build_vertical_segments("Errors", ranks, observed, predicted, legend=False),
            observed_trace,
            marks.build_drag_handle(
                "Outlier", [ranks[index]], [predicted[index]], drag_id="outlier", drag_axes="y", legend=True
            ),
        ]
        sse_side = scores.sse**0.5
        label_position = "top left" if sse_side > 0.25 * max_side else "top right"  # Inside the square, if it fits.
        sse_label = marks.build_labels(
            "SSE label", [sse_side], [0.02 * max_side], ["  SSE  "], SQUARED_ERROR_STYLE, position=label_position
        )
        squares = [sst_square, _build_square("SSE", sse_side, SQUARED_ERROR_STYLE), sst_label, sse_label]
        hint = "R² is the gray share." if scores.r2 >= 0 else "SSE covers all of SST."
        figures = [
            build_figure("Two areas", squares, side_axis, side_axis, equal_aspect=True, hint=hint),
            sst_figure,
            build_figure("SSE: the predictions' errors", sse_traces, *error_axes),
        ]
        readouts = [
            Readout("SSE", scores.sse, SQUARED_ERROR_STYLE),
            Readout("SST", scores.sst, DATA_STYLE),
            Readout("R²", scores.r2),
        ]
        return ViewFrame(figures, readouts, _describe_areas(scores.r2), equal_widths=True)

    return build_frame


def build_holdout_view(sample: Sample, *, is_random_walk: bool) -> FrameFunction:
    """Return the frames, by number of training rows, of a line fitted to the start of `sample` and tested on the rest.

    `is_random_walk` selects the wording for the example whose two series are independent.
    """
    x = sample.x
    y = sample.y
    positions = np.arange(1.0, len(x) + 1)
    x_ends = np.array(sample.get_range(sample.predictor))
    # A line through the first few rows can be arbitrarily steep, so only the middle splits set the range.
    split_counts = [max(2, len(x) * sixths // 6) for sixths in (2, 3, 4)]
    extrapolations = [LineFitter(x[:count]).fit_least_squares(y[:count])(x) for count in split_counts]
    y_range = extend_axis_range(compute_axis_range(y, padding=0.5), extrapolations, max_widths=2)
    if is_random_walk:
        position_title = "Day"
        conclusion = (
            "The two series were drawn independently, so neither causes the other. "
            "Things that drift can line up by chance."
        )
    else:
        position_title = "Position in the data"
        conclusion = (
            "R² describes the rows it was computed on. "
            "It says nothing about cause, and promises nothing about other rows."
        )
    series_axes = (
        build_axis(position_title, compute_axis_range(positions, padding=0.02)),
        sample.build_axis(sample.target, y_range),
    )
    observed_trace = marks.build_line("Observed", positions, y, DATA_STYLE, width=2)

    def build_frame(training_count: float) -> ViewFrame:
        train = slice(int(training_count))
        test = slice(int(training_count), None)
        line = LineFitter(x[train]).fit_least_squares(y[train])
        predicted = line(x)
        training_scores = compute_scores(y[train], predicted[train])
        test_scores = compute_scores(y[test], predicted[test])
        scatter_traces = [
            marks.build_points("Training rows", x[train], y[train], size=6),
            marks.build_points("Test rows", x[test], y[test], HELD_OUT_STYLE, size=7),
            marks.build_line("Fit", x_ends, line(x_ends)),
        ]
        series_traces = [
            marks.build_reference_line("Split", [training_count + 0.5] * 2, y_range, REFERENCE_STYLE),
            observed_trace,
            marks.build_line("Fit", positions[train], predicted[train], width=2),
            marks.build_line("Predicted", positions[test], predicted[test], HELD_OUT_STYLE, width=2),
        ]
        figures = [
            build_scatter_figure("The fit", sample, scatter_traces, y_range=y_range),
            build_figure("In order", series_traces, *series_axes),
        ]
        readouts = [
            Readout("Training R²", training_scores.r2, FIT_STYLE),
            Readout("Test R²", test_scores.r2, HELD_OUT_STYLE),
            Readout("Training RMSE", training_scores.rmse, FIT_STYLE),
            Readout("Test RMSE", test_scores.rmse, HELD_OUT_STYLE),
        ]
        sentence = (
            f"R² is {format_ratio(training_scores.r2, 2)} on the {training_count:.0f} rows that the line was fitted to, "
            f"and {format_ratio(test_scores.r2, 2)} on the rest. {conclusion}"
        )
        return ViewFrame(figures, readouts, sentence, equal_widths=True)

    return build_frame


def _build_square(name: str, side: float, style: TraceStyle) -> Trace:
    border = {"width": 2, "color": style.light}
    return marks.build_rectangles(name, (0, side), (0, side), style, fill_opacity=0.25, line=border)


def _describe_areas(r2: float) -> str:
    definition = (
        "Each area is a sum of squared errors: SST if every row is given the mean, and SSE for the predictions."
    )
    if r2 >= 0:
        return f"{definition} SSE covers {format_percent(1 - r2, 1)} of SST, which leaves R² = {format_ratio(r2)}."
    return (
        f"{definition} SSE is {format_ratio(1 - r2)} times SST, so R² is below zero: "
        "these predictions do worse than the mean."
    )
