"""The view of one outlier's effect on MAE, MSE, RMSE and R²."""

from collections.abc import Sequence

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.scores import Scores, compute_error_shares
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, compute_axis_range
from regview.figures.marks import Trace
from regview.figures.palette import GUESS_STYLE, REFERENCE_STYLE, RESIDUAL_STYLE, TraceStyle
from regview.formatting import format_number, format_percent, format_quantity
from regview.lessons.metrics.predictions import ABSOLUTE_ERROR_STYLE, SQUARED_ERROR_STYLE, Predictions
from regview.live.frame import FrameFunction, Readout, ViewFrame

_MAX_SEGMENT_COUNT = 80  # Further segments would be thinner than their separators.
_BAR_HALF_HEIGHT = 0.35


def build_error_view(predictions: Predictions, sizes: Sequence[float]) -> FrameFunction:
    """Return the frames of the errors of `predictions`, on axes that fit each of the ascending outlier `sizes`."""
    observed = predictions.observed
    index = predictions.outlier_index
    row_count = len(observed)
    other_observed = np.delete(observed, index)
    other_predicted = np.delete(predictions.predicted, index)
    x_range = compute_axis_range(observed)
    y_range = compute_axis_range(observed, predictions.predicted, predictions.add_outlier(sizes[-1]))
    scatter_axes = (predictions.build_axis("Observed", x_range), predictions.build_axis("Predicted", y_range))
    error_opacity = 0.3 if marks.is_dense(row_count) else 1
    scatter_traces = [
        marks.build_reference_line("Perfect prediction", x_range, x_range, legend=True),
        marks.build_vertical_segments("Errors", other_observed, other_observed, other_predicted, opacity=error_opacity),
        marks.build_points("Predictions", other_observed, other_predicted, size=marks.get_marker_size(row_count, 6)),
    ]

    scores_by_size = [predictions.compute_scores(size) for size in sizes]
    maes, rmses = np.array([(scores.mae, scores.rmse) for scores in scores_by_size]).T
    curves = [
        marks.build_line("RMSE", sizes, rmses, SQUARED_ERROR_STYLE),
        marks.build_line("MAE", sizes, maes, ABSOLUTE_ERROR_STYLE),
    ]
    curve_axes = (
        predictions.build_axis("Outlier size", compute_axis_range(sizes, padding=0.03)),
        predictions.build_axis("Error", (0, 1.1 * rmses.max())),
    )

    share_axes = (
        build_axis("Share of the error", (0, 1.08), ticks={0: "0%", 0.5: "50%", 1: "100%"}, showgrid=False),
        build_axis("", (1.5, -0.5), ticks={0: "MAE ", 1: "MSE "}),
    )
    total_bars = [
        _build_bar("All of MAE", 0, 1, REFERENCE_STYLE, 0.15),
        _build_bar("All of MSE", 1, 1, REFERENCE_STYLE, 0.15),
    ]

    def build_frame(size: float) -> ViewFrame:
        predicted = predictions.add_outlier(size)
        scores = predictions.compute_scores(size)
        absolute_shares, squared_shares = compute_error_shares(observed, predicted)
        x = observed[index]
        outlier_traces = [
            marks.build_line(
                "Its error", observed[[index, index]], [x, predicted[index]], RESIDUAL_STYLE, legend=False
            ),
            marks.build_drag_handle("Outlier", [x], [predicted[index]], drag_id="outlier", drag_axes="y", legend=True),
        ]
        share_traces = [
            *total_bars,
            *_build_segmented_bar("MAE", 0, absolute_shares, index, ABSOLUTE_ERROR_STYLE),
            *_build_segmented_bar("MSE", 1, squared_shares, index, SQUARED_ERROR_STYLE),
        ]
        cursor = marks.build_points("Now", [size, size], [scores.rmse, scores.mae], GUESS_STYLE, size=11, legend=False)
        figures = [
            build_figure(
                "Predictions", scatter_traces + outlier_traces, *scatter_axes, hint="Drag the ring up or down."
            ),
            build_figure("Each point's share", share_traces, *share_axes, hint="The outlier's is in color."),
            build_figure("As the outlier grows", [*curves, cursor], *curve_axes),
        ]
        absolute_share = format_percent(absolute_shares[index])
        squared_share = format_percent(squared_shares[index])
        readouts = [
            Readout("MAE", scores.mae, ABSOLUTE_ERROR_STYLE),
            Readout("RMSE", scores.rmse, SQUARED_ERROR_STYLE),
            Readout("MSE", scores.mse, SQUARED_ERROR_STYLE),
            Readout("R²", scores.r2),
            Readout("Outlier's share of MAE", absolute_share, ABSOLUTE_ERROR_STYLE, full_width=True),
            Readout("Outlier's share of MSE", squared_share, SQUARED_ERROR_STYLE, full_width=True),
        ]
        return ViewFrame(figures, readouts, _describe_change(scores_by_size[0], scores, size, predictions))

    return build_frame


def _build_bar(name: str, y: int, length: float, style: TraceStyle, opacity: float) -> Trace:
    y_range = (y - _BAR_HALF_HEIGHT, y + _BAR_HALF_HEIGHT)
    return marks.build_rectangles(name, (0, length), y_range, style, fill_opacity=opacity, legend=False)


def _build_segmented_bar(metric: str, y: int, shares: FloatArray, outlier_index: int, style: TraceStyle) -> list[Trace]:
    """Divide a bar into `shares`: first the outlier's, then the others in descending order."""
    other_shares = np.sort(np.delete(shares, outlier_index))[::-1][:_MAX_SEGMENT_COUNT]
    boundaries = shares[outlier_index] + other_shares.cumsum()
    separators = marks.build_vertical_segments(
        f"Shares of {metric}",
        boundaries,
        y - _BAR_HALF_HEIGHT,
        y + _BAR_HALF_HEIGHT,
        REFERENCE_STYLE,
        width=1,
        legend=False,
    )
    return [_build_bar(f"Outlier's share of {metric}", y, shares[outlier_index], style, 0.95), separators]


def _describe_change(baseline: Scores, current: Scores, size: float, predictions: Predictions) -> str:
    if not size:
        return (
            "MAE and RMSE are in the target's units, and MSE is in their square. "
            "Add an outlier to see which one it moves most."
        )
    return (
        f"Adding {format_quantity(size, predictions.unit)} to one prediction of {len(predictions.observed)} "
        f"takes MAE from {format_number(baseline.mae, 3)} "
        f"to {format_number(current.mae, 3)}, and RMSE from {format_number(baseline.rmse, 3)} to "
        f"{format_number(current.rmse, 3)}. MAE counts an error by its size; MSE, RMSE and R² count its square."
    )
