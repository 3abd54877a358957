"""The views that compare least-squares, Huber and median lines: under vertical outliers, and under leverage points."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.models.huber import HUBER_THRESHOLD, huber_loss
from regcore.teaching.outliers import HUBER_TOLERANCE, LineComparison, LineFitter, add_outlier
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure, compute_axis_range
from regview.figures.common import build_scatter_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, get_series_style
from regview.formatting import format_number, format_percent
from regview.lessons.metrics.predictions import EXAMPLE_KEY
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

HUBER_STYLE = get_series_style(3)
MEDIAN_STYLE = get_series_style(1)
GIANT_MAX_LOG_TEMPERATURE = 3.6  # The coolest main-sequence star in the data is at 3.84.
# In the order of `LineComparison.lines`.
_METHOD_STYLES = frozendict({"Least squares": FIT_STYLE, "Huber": HUBER_STYLE, "Median": MEDIAN_STYLE})
_BREAKDOWN_FRACTION = 0.2  # About this fraction of outliers at one end of x also tilts the robust lines.
_LOW_OUTLIER_THRESHOLD = 3  # In standard deviations of the residuals.


def select_outlier_indices(sample: Sample, count: int) -> IntArray:
    """Return the indices of the `count` rows of `sample` to raise, in descending order of x.

    Rows far below the least-squares line are taken last, because raising one would improve the fit.
    """
    residuals = sample.y - LineFitter(sample.x).fit_least_squares(sample.y)(sample.x)
    return np.lexsort((-sample.x, residuals < -_LOW_OUTLIER_THRESHOLD * residuals.std()))[:count]


def mark_giants(sample: Sample) -> BoolArray:
    """Return a mask of the giant stars in `sample`, which is the stars data set."""
    return sample.x < GIANT_MAX_LOG_TEMPERATURE


def build_outlier_view(
    sample: Sample, sizes: Sequence[float], outlier_count: int, *, show_slopes: bool
) -> FrameFunction:
    """Return the frames, by outlier size, of three lines through `sample` with `outlier_count` rows raised.

    `sizes` are the slider's ascending values. `show_slopes` adds a plot of each slope against the size.
    """
    x = sample.x
    y = sample.y
    fitter = LineFitter(x)
    indices = select_outlier_indices(sample, outlier_count)
    x_range = sample.get_range(sample.predictor)
    x_ends = np.array(x_range)
    y_range = compute_axis_range(y, y + sizes[-1], padding=0.04)
    if sample.key == EXAMPLE_KEY:  # Its column names would suggest that the lines are fitted to predictions.
        axes = (build_axis("Predictor x", x_range), build_axis("Target y", y_range))
    else:
        axes = (sample.build_axis(sample.predictor), sample.build_axis(sample.target, y_range))
    marker_size = marks.get_marker_size(len(x), 6)
    data_trace = marks.build_points(
        "Data", np.delete(x, indices), np.delete(y, indices), size=marker_size, legend=False
    )
    loss_figure = _build_loss_figure()

    @cache
    def fit_lines(size: float) -> LineComparison:
        return fitter.compare_losses(add_outlier(y, indices, size))

    # The curves use a subset of `sizes`, because each change of `outlier_count` refits all of them.
    curve_sizes = sorted({*sizes[:2], *sizes[::4], sizes[-1]})
    slope_plot = _SlopePlot("Outlier size", curve_sizes, [fit_lines(size) for size in curve_sizes])

    def build_frame(size: float) -> ViewFrame:
        comparison = fit_lines(size)
        outlier_x = x[indices]
        outlier_y = y[indices] + size
        traces = [
            data_trace,
            *_build_line_traces(comparison, x_ends),
            marks.build_points("More outliers", outlier_x[1:], outlier_y[1:], GUESS_STYLE, legend=False),
            marks.build_drag_handle(
                "Outlier", outlier_x[:1], outlier_y[:1], drag_id="outlier", drag_axes="y", legend=True
            ),
        ]
        figures = [build_figure("Three lines", traces, *axes, hint="Drag the ring up or down."), loss_figure]
        if show_slopes:
            figures.append(slope_plot.build_figure(size, comparison))
        readouts = [
            *_build_slope_readouts(comparison),
            _build_weight_readout("Outlier's weight in Huber's fit", float(comparison.huber_weights[indices[0]])),
        ]
        sentence = "Raise the ring, and watch which lines follow it."
        if size:
            sentence = _describe_slope_changes(fit_lines(0.0), comparison, outlier_count, len(x))
        return ViewFrame(figures, readouts, sentence)

    return build_frame


def build_leverage_view(sample: Sample, shifts: Sequence[float], *, show_slopes: bool) -> FrameFunction:
    """Return the frames of three lines through the stars in `sample`, with the giants moved in x by each of `shifts`.

    `show_slopes` adds a plot of each slope against the shift.
    """
    x = sample.x
    y = sample.y
    is_giant = mark_giants(sample)
    x_ends = np.array(sample.get_range(sample.predictor))
    main_sequence_line = LineFitter(x[~is_giant]).fit_least_squares(y[~is_giant])
    static_traces = [
        marks.build_points("Stars", x[~is_giant], y[~is_giant], legend=False),
        marks.build_reference_line("Without giants", x_ends, main_sequence_line(x_ends), legend=True),
    ]

    @cache
    def fit_lines(shift: float) -> LineComparison:
        return LineFitter(x + shift * is_giant).compare_losses(y)

    slope_plot = _SlopePlot("Giants moved by", shifts, [fit_lines(shift) for shift in shifts])

    def build_frame(shift: float) -> ViewFrame:
        comparison = fit_lines(shift)
        leverage = LineFitter(x + shift * is_giant).leverage
        giant_leverage = float(leverage[is_giant].mean())
        traces = [
            *static_traces,
            *_build_line_traces(comparison, x_ends),
            marks.build_points("Giants", x[is_giant] + shift, y[is_giant], GUESS_STYLE, size=11, legend=False),
        ]
        figures = [build_scatter_figure("Stars", sample, traces, hint="The four diamonds are giants.")]
        if show_slopes:
            figures.append(slope_plot.build_figure(shift, comparison))
        readouts = [
            *_build_slope_readouts(comparison),
            Readout("Giants' leverage", giant_leverage),
            _build_weight_readout("Giants' weight in Huber's fit", float(comparison.huber_weights[is_giant].mean())),
        ]
        return ViewFrame(figures, readouts, _describe_leverage(giant_leverage / leverage.mean()))

    return build_frame


class _SlopePlot:
    """Each method's slope against a slider's value."""

    def __init__(self, x_title: str, slider_values: Sequence[float], comparisons: Sequence[LineComparison]) -> None:
        slopes = np.array([comparison.slopes for comparison in comparisons]).T
        self._curves = [
            marks.build_line(name, slider_values, method_slopes, style, legend=False)
            for (name, style), method_slopes in zip(_METHOD_STYLES.items(), slopes, strict=True)
        ]
        self._x_axis = build_axis(x_title, compute_axis_range(slider_values, padding=0.03))
        self._y_axis = build_axis("Slope", compute_axis_range(slopes, padding=0.12))

    def build_figure(self, slider_value: float, comparison: LineComparison) -> Figure:
        slopes = comparison.slopes
        cursor = marks.build_points("Now", [slider_value] * len(slopes), slopes, GUESS_STYLE, size=10, legend=False)
        return build_figure("Their slopes", [*self._curves, cursor], self._x_axis, self._y_axis)


def _build_loss_figure() -> Figure:
    residuals = np.linspace(-5, 5, 101)
    traces = [
        marks.build_line("Squared", residuals, residuals**2 / 2, FIT_STYLE),
        marks.build_line("Huber", residuals, huber_loss(residuals), HUBER_STYLE),
        marks.build_line("Absolute", residuals, np.abs(residuals), MEDIAN_STYLE),
        marks.build_labels("Kink", [0], [-0.1], ["kink"], MEDIAN_STYLE, position="bottom center"),
    ]
    axes = (build_axis("Residual ÷ noise", (-5, 5)), build_axis("Loss", (-1.3, 7)))
    return build_figure("Their losses", traces, *axes, hint=f"Huber's turns straight at ±{HUBER_THRESHOLD}.")


def _build_line_traces(comparison: LineComparison, x_ends: FloatArray) -> list[Trace]:
    return [
        marks.build_line(name, x_ends, line(x_ends), style)
        for (name, style), line in zip(_METHOD_STYLES.items(), comparison.lines, strict=True)
    ]


def _build_slope_readouts(comparison: LineComparison) -> list[Readout]:
    return [
        Readout("Least-squares slope", comparison.least_squares.slope, FIT_STYLE, full_width=True),
        Readout("Huber slope", comparison.huber.slope, HUBER_STYLE),
        Readout("Median slope", comparison.median.slope, MEDIAN_STYLE),
    ]


def _build_weight_readout(label: str, weight: float) -> Readout:
    return Readout(label, format_percent(weight), HUBER_STYLE, bar_fraction=weight)


def _describe_slope_changes(
    baseline: LineComparison, current: LineComparison, outlier_count: int, row_count: int
) -> str:
    least_squares, huber, median = map(_format_slope_change, baseline.slopes, current.slopes, strict=True)
    subject = "The outlier moves" if outlier_count == 1 else f"The {outlier_count} outliers move"
    if outlier_count < _BREAKDOWN_FRACTION * row_count:
        conclusion = "A point pulls as hard as its loss is steep, and only the squared loss keeps getting steeper."
    else:
        conclusion = "Robust losses cap each point's pull, but enough points at one end still win."
    return (
        f"{subject} the least-squares slope by {least_squares}, Huber's by {huber} and the median line's by {median}. "
        f"{conclusion}"
    )


def _format_slope_change(baseline: float, current: float) -> str:
    """Format the absolute change, treating one within the solver's tolerance as 0."""
    change = abs(current - baseline)
    return "0" if change <= HUBER_TOLERANCE * abs(baseline) else format_number(change, 2)


def _describe_leverage(ratio_to_mean_leverage: float) -> str:
    if ratio_to_mean_leverage > 3:
        return (
            "Far out in x, the giants have leverage: they swing every line toward themselves. That shrinks their own "
            "residuals, and a residual is all that Huber's loss or the median's can see."
        )
    if ratio_to_mean_leverage > 0.65:
        return (
            "The farther the giants are from the middle in x, the more leverage they have, "
            "and the more they tilt the lines."
        )
    return (
        "Above the middle of the cloud, the giants are only vertical outliers. They cannot tilt a line much, "
        "and their large residuals lose them some weight in Huber's fit."
    )
