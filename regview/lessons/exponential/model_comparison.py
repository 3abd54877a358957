"""The view that compares how the exponential, a line, a polynomial and a line on log y extrapolate."""

from collections.abc import Mapping, Sequence

import numpy as np

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.scores import compute_scores
from regcore.teaching.exponential import Candidate, CandidateFits, fit_candidates
from regview.figures import marks
from regview.figures.axes import AxisRange, Figure, build_axis, build_figure, compute_axis_range, extend_axis_range
from regview.figures.canvas import build_labeled_bar_figure
from regview.figures.common import build_extrapolation_region, build_scatter_figure, build_x_handle, build_zero_line
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, HELD_OUT_STYLE, TRUTH_STYLE, TraceStyle, get_series_style
from regview.formatting import format_number, format_quantity
from regview.lessons.exponential.common import extend_x_range
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_STYLES = frozendict({candidate: get_series_style(index) for index, candidate in enumerate(Candidate)})
_MAX_EXTENSION = 8  # Of the y range to fit the curves, in multiples of its height.


def compute_prediction_range(sample: Sample) -> AxisRange:
    """Return the x range of this view, about twice as wide as the data in `sample`."""
    return extend_x_range(sample, 1.05)


def get_default_position(x_positions: Sequence[float]) -> float:
    """Return the element of `x_positions` at which the view opens."""
    return x_positions[len(x_positions) * 3 // 4]


def fit_up_to(sample: Sample, cutoff: float, degree: int, offset: bool) -> CandidateFits:
    """Fit the candidates to the rows of `sample` with x ≤ `cutoff`. `degree` and `offset` go to `fit_candidates`."""
    training_rows = sample.frame[sample.x <= cutoff]
    if training_rows.empty:
        raise DataError("No rows come this early. Fit up to a later point.")
    return fit_candidates(training_rows, sample.target, sample.predictor, degree=degree, offset=offset)


def build_comparison_frames(
    sample: Sample, cutoff: float, degree: int, offset: bool, x_positions: Sequence[float]
) -> FrameFunction:
    """Return frames by x of the models that `fit_up_to` gives for `sample`, `cutoff`, `degree` and `offset`.

    Predictions at the slider's `x_positions` are computed once. Each curve is drawn as far as the current x.
    """
    candidates = fit_up_to(sample, cutoff, degree, offset)
    is_training = sample.x <= cutoff
    max_training_x = float(sample.x[is_training].max())
    x_grid = np.unique(np.concatenate([x_positions, np.linspace(sample.x.min(), max_training_x, 60)]))
    predictions = candidates.predict(np.concatenate([x_grid, sample.x]))
    curves = {name: values[: len(x_grid)] for name, values in predictions.items()}
    row_predictions = {name: values[len(x_grid) :] for name, values in predictions.items()}

    x_range = compute_prediction_range(sample)
    low, high = sample.get_range(sample.target)
    # A polynomial soon dwarfs the data, so it sets the range only as far as the position at which the view opens.
    is_before_default = x_grid <= get_default_position(x_positions)
    covered = [values[is_before_default] if name is Candidate.POLYNOMIAL else values for name, values in curves.items()]
    y_range = extend_axis_range((low - 0.45 * (high - low), high), np.concatenate(covered), _MAX_EXTENSION)
    notes = [note for note in candidates.notes if note.kind != "far_origin"]  # This view shows no A.
    static_traces = [
        build_extrapolation_region(sample.x[is_training], x_range, y_range),
        build_zero_line(x_range),
        *_build_row_traces(sample, is_training),
    ]
    static_figures = [_build_rmse_figure(sample, row_predictions, is_training)]
    if Candidate.LOG_LINE in curves:
        static_figures.append(_build_log_scale_figure(sample, is_training, x_grid, curves))

    def predict_at_x(x: float) -> dict[Candidate, float]:
        index = int(np.searchsorted(x_grid, x))
        if index < len(x_grid) and x_grid[index] == x:
            return {name: float(values[index]) for name, values in curves.items()}
        return {name: values.item() for name, values in candidates.predict(np.array([x])).items()}

    def build_frame(x: float) -> ViewFrame:
        current = predict_at_x(x)
        visible_count = int(np.searchsorted(x_grid, max(x, max_training_x), side="right"))
        traces = [
            *static_traces,
            *(
                marks.build_line(name, x_grid, values, _STYLES[name], visible_count=visible_count)
                for name, values in curves.items()
            ),
            *(_build_prediction_marker(name, x, value, y_range) for name, value in current.items()),
            *build_x_handle(x, y_range),
        ]
        readouts = [Readout(name, value, _STYLES[name]) for name, value in current.items()]
        if sample.truth:
            readouts.append(Readout("Truth", float(sample.truth.mean(np.array([x]))[0]), TRUTH_STYLE))
        hint = "Drag the ring. Gray is extrapolation."
        main_figure = build_scatter_figure("Rival models", sample, traces, x_range=x_range, y_range=y_range, hint=hint)
        sentence = _describe_predictions(sample, x, max_training_x, current, y_range)
        return ViewFrame([main_figure, *static_figures], readouts, sentence, notes)

    return build_frame


def _build_prediction_marker(name: Candidate, x: float, value: float, y_range: AxisRange) -> Trace:
    """Return the marker of a predicted `value`, or an arrowhead at the edge if it is outside `y_range`."""
    low, high = y_range
    inset = 0.03 * (high - low)
    if value < low:
        return marks.build_marker(name, x, low + inset, _STYLES[name], symbol="arrow-down", legend=False)
    if value > high:
        return marks.build_marker(name, x, high - inset, _STYLES[name], symbol="arrow-up", legend=False)
    return marks.build_marker(name, x, value, _STYLES[name], legend=False)


def _list_row_groups(is_training: BoolArray) -> list[tuple[str, BoolArray, TraceStyle]]:
    return [("Training rows", is_training, DATA_STYLE), ("Held-out rows", ~is_training, HELD_OUT_STYLE)]


def _build_row_traces(sample: Sample, is_training: BoolArray) -> list[Trace]:
    """Return the data points. The RMSE figure's legend already explains their colors."""
    return [
        marks.build_points(name, sample.x[mask], sample.y[mask], style, size=6, legend=False)
        for name, mask, style in _list_row_groups(is_training)
    ]


def _build_rmse_figure(sample: Sample, predictions: Mapping[Candidate, FloatArray], is_training: BoolArray) -> Figure:
    """Plot each model's RMSE. Extrapolation error is unbounded, so bars are clipped and labels give the values."""
    max_length = float(np.std(sample.y)) or 1.0
    groups = [(name, mask, style) for name, mask, style in _list_row_groups(is_training) if mask.any()]
    traces = []
    for index, (name, mask, style) in enumerate(groups):
        with np.errstate(over="ignore"):
            rmse = np.array([compute_scores(sample.y[mask], values[mask]).rmse for values in predictions.values()])
        bar_y = -np.arange(len(rmse)) - 0.44 * (index - (len(groups) - 1) / 2)
        lengths = np.fmin(rmse, max_length)
        labels = [f" {format_number(value, 3)}" for value in rmse]
        traces.append(marks.build_bars(name, lengths, bar_y, style, orientation="h", width=0.4))
        traces.append(marks.build_labels(name, lengths, bar_y, labels, style, position="middle right"))
    hint = "Long bars are cut short." if len(groups) > 1 else "Lower is better."
    return build_labeled_bar_figure("RMSE", traces, predictions, 1.4 * max_length, hint=hint, barmode="overlay")


def _build_log_scale_figure(
    sample: Sample, is_training: BoolArray, x_grid: FloatArray, curves: Mapping[Candidate, FloatArray]
) -> Figure:
    low, high = np.exp(compute_axis_range(np.log(sample.y[sample.y > 0]), padding=0.15))
    traces = _build_row_traces(sample, is_training)
    for name in (Candidate.EXPONENTIAL, Candidate.LOG_LINE):
        traces.append(marks.build_line(name, x_grid, curves[name], _STYLES[name], legend=False))
    x_axis = sample.build_axis(sample.predictor)
    y_axis = build_axis(sample.target, (low, high), log=True)
    return build_figure("On a log scale", traces, x_axis, y_axis, hint="Straight only if C is 0.")


def _describe_predictions(
    sample: Sample, x: float, max_training_x: float, predictions: Mapping[Candidate, float], y_range: AxisRange
) -> str:
    values = np.array(list(predictions.values()))
    is_interpolation = sample.x.min() <= x <= max_training_x
    region = "among the training rows" if is_interpolation else "beyond the training rows"
    sentence = (
        f"At {sample.predictor} = {sample.format_position(sample.predictor, x)}, {region}, the predictions run from "
        f"{format_number(np.fmin.reduce(values), 3)} to {format_quantity(np.fmax.reduce(values), sample.get_unit(sample.target), 3)}."
    )
    negative_names = [f"the {name.lower()}" for name, value in predictions.items() if value < 0]
    if negative_names and sample.y.min() >= 0:
        verb = "go" if len(negative_names) > 1 else "goes"
        sentence += f" No row is negative, yet {format_list(negative_names)} {verb} below zero."
    if (values < y_range[0]).any() or (values > y_range[1]).any():
        return f"{sentence} An arrowhead marks a prediction too far out to draw."
    if is_interpolation:
        return f"{sentence} Drag the ring into the gray to see them part."
    return f"{sentence} Out here only each model's shape decides."
