"""The views that evaluate all methods on the same test rows: their errors and their scores."""

from collections.abc import Mapping
from enum import Enum, auto

import numpy as np

from regcore.amounts import AmountModels
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import FloatArray
from regcore.scores import compute_scores
from regview.figures import marks
from regview.figures.axes import AxisRange, Figure, build_axis, build_figure, compute_axis_range
from regview.figures.canvas import build_labeled_bar_figure
from regview.figures.common import build_infeasible_region
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, FOREGROUND_STYLE, HELD_OUT_STYLE, RESIDUAL_STYLE
from regview.formatting import format_number, format_quantity
from regview.lessons.rainfall.methods import (
    METHOD_LABELS,
    METHOD_STYLES,
    append_target_unit,
    collect_notes,
    get_wording,
)
from regview.lessons.rainfall.split import EvaluationSplit
from regview.live.frame import FrameFunction, Readout, ViewFrame

type ScoresByMethod = dict[str, float]


class _Metric(Enum):
    RMSE = auto()
    MAE = auto()
    MEAN_PREDICTION = auto()
    NEGATIVE_COUNT = auto()


def build_errors_frame(
    split: EvaluationSplit, models: AmountModels, show_residuals: bool, use_plain_log: bool
) -> ViewFrame:
    """Plot the test rows of `split` against the predictions of each of `models`.

    `show_residuals` puts residuals on the y axis, and `use_plain_log` omits the log model's smearing factor.
    """
    sample = split.sample
    y = split.test_y
    predictions = models.predict(split.test_frame)
    log_method = "plain" if use_plain_log else "smeared"
    # All five methods set the ranges, so that toggling the back-transform moves only the points.
    x_range = compute_axis_range(0, *(predictions[method] for method in METHOD_LABELS))
    if show_residuals:
        y_range = compute_axis_range(0, *(y - predictions[method] for method in METHOD_LABELS))
    else:
        y_range = compute_axis_range(0, y, padding=0.08)
    x_axis = build_axis(append_target_unit("Predicted", sample), x_range)
    y_axis = build_axis(append_target_unit("Residual" if show_residuals else "Observed", sample), y_range)
    static_traces = [
        build_infeasible_region((x_range[0], 0), y_range),
        marks.build_reference_line("Perfect prediction", x_range, (0, 0) if show_residuals else x_range),
    ]

    figures = []
    readouts = []
    negative_counts = {}
    for method in ("ols", log_method, "tweedie", "hurdle"):
        predicted = predictions[method]
        label = METHOD_LABELS[method]
        negative_counts[method] = int((predicted < 0).sum())
        traces = [*static_traces, *_build_row_traces(split, predicted, y - predicted if show_residuals else y)]
        hint = f"{negative_counts[method]} below zero. Dotted is perfect."
        figures.append(build_figure(label, traces, x_axis, y_axis, hint=hint))
        readouts.append(Readout(f"{label} R²", compute_scores(y, predicted).r2, METHOD_STYLES[method], full_width=True))

    sentence = (
        f"{split.description} Least squares makes {format_count(negative_counts['ols'], 'negative prediction')} "
        f"and the log model makes {negative_counts[log_method]}. "
    )
    if show_residuals and (y == 0).sum() > 1:
        wording = get_wording(sample)
        sentence += f"The {wording.zero} {wording.row}s form the slanted edge: their residual is minus the prediction."
    else:
        sentence += "Tweedie and two-part cannot make any."
    notes = [*_list_missing_score_notes(predictions), *collect_notes(sample, models)]
    return ViewFrame(figures, readouts, sentence, notes, equal_widths=True)


def build_scores_frames(split: EvaluationSplit, models: AmountModels) -> FrameFunction:
    """Return frames by Tweedie power of the scores on `split`. The scores of `models` as given fix the axis ranges."""
    sample = split.sample
    y = split.test_y
    unit = sample.get_unit(sample.target)
    observed_mean = float(y.mean())
    base_predictions = models.predict(split.test_frame)
    axis_ranges = _compute_metric_ranges(_compute_metrics(y, base_predictions), observed_mean)
    titles_and_hints = {
        _Metric.RMSE: (append_target_unit("RMSE", sample), "Lower is better. Large misses count most."),
        _Metric.MAE: (append_target_unit("MAE", sample), "Lower is better. Favors the median."),
        _Metric.MEAN_PREDICTION: (append_target_unit("Mean prediction", sample), "Dotted is the observed mean."),
        _Metric.NEGATIVE_COUNT: ("Impossible predictions", f"{get_wording(sample).row.capitalize()}s below zero."),
    }

    def build_frame(power: float) -> ViewFrame:
        refitted = models.with_power(power)
        predictions = base_predictions | refitted.predict(split.test_frame, only="tweedie")
        metrics = _compute_metrics(y, predictions)
        figures = []
        for metric, (title, hint) in titles_and_hints.items():
            reference = observed_mean if metric is _Metric.MEAN_PREDICTION else None
            figures.append(_build_bar_figure(title, hint, metrics[metric], axis_ranges[metric], reference))
        readouts = [
            Readout("Tweedie RMSE", metrics[_Metric.RMSE]["tweedie"], METHOD_STYLES["tweedie"]),
            Readout("Observed mean", observed_mean),
        ]
        plain_mean = metrics[_Metric.MEAN_PREDICTION]["plain"]
        sentence = (
            f"{split.description} {_describe_lowest(metrics[_Metric.RMSE], 'RMSE')} "
            f"{_describe_lowest(metrics[_Metric.MAE], 'MAE')} The plain log averages "
            f"{format_quantity(plain_mean, unit, 3)} against {format_number(observed_mean, 3)} observed."
        )
        notes = [*_list_missing_score_notes(predictions), *collect_notes(sample, refitted)]
        return ViewFrame(figures, readouts, sentence, notes, equal_widths=True)

    return build_frame


def _build_row_traces(split: EvaluationSplit, predicted: FloatArray, y: FloatArray) -> list[Trace]:
    """Return selectable points for the test rows, with negative predictions in a separate trace."""
    row_ids = split.test_frame.index.to_numpy()
    is_negative = predicted < 0
    noun = f"{get_wording(split.sample).row}s"
    if split.holds_out:
        groups = [(f"Held-out {noun}", ~is_negative, HELD_OUT_STYLE, 8)]
    else:
        groups = [(f"Training {noun}", ~is_negative, DATA_STYLE, 6)]
    groups.append((f"Below zero: {is_negative.sum()}", is_negative, RESIDUAL_STYLE, 6))
    return [
        marks.build_points(name, predicted[mask], y[mask], style, row_ids=row_ids[mask], size=size, legend=False)
        for name, mask, style, size in groups
    ]


def _compute_metrics(y: FloatArray, predictions: Mapping[str, FloatArray]) -> dict[_Metric, ScoresByMethod]:
    metrics: dict[_Metric, ScoresByMethod] = {metric: {} for metric in _Metric}
    for method in METHOD_LABELS:
        predicted = predictions[method]
        scores = compute_scores(y, predicted)
        metrics[_Metric.RMSE][method] = scores.rmse
        metrics[_Metric.MAE][method] = scores.mae
        metrics[_Metric.MEAN_PREDICTION][method] = float(predicted.mean())
        metrics[_Metric.NEGATIVE_COUNT][method] = int((predicted < 0).sum())
    return metrics


def _compute_metric_ranges(metrics: Mapping[_Metric, ScoresByMethod], observed_mean: float) -> dict[_Metric, AxisRange]:
    ranges = {}
    for metric, scores in metrics.items():
        values = [1.45 * score for score in scores.values()]  # The extra length is for the labels.
        if metric is _Metric.MEAN_PREDICTION:
            values.append(1.2 * observed_mean)
        ranges[metric] = compute_axis_range(0, values, padding=0)
    ranges[_Metric.NEGATIVE_COUNT] = (0, max(ranges[_Metric.NEGATIVE_COUNT][1], 5))
    return ranges


def _build_bar_figure(
    title: str, hint: str, scores: ScoresByMethod, x_range: AxisRange, observed_mean: float | None
) -> Figure:
    """Plot one horizontal bar for each method in `scores`, and a reference line at any `observed_mean`."""
    x_max = x_range[1]
    bar_y = -np.arange(float(len(scores)))
    label_x = np.nan_to_num(list(scores.values())).clip(0, 0.85 * x_max)
    traces = []
    if observed_mean is not None:
        traces.append(
            marks.build_reference_line("Observed mean", [observed_mean] * 2, [-len(scores), 1], FOREGROUND_STYLE)
        )
        overlaps_line = (label_x < observed_mean) & (label_x > observed_mean - 0.16 * x_max)
        label_x[overlaps_line] = observed_mean
    for (method, score), y in zip(scores.items(), bar_y.tolist(), strict=True):
        style = METHOD_STYLES[method]
        traces.append(
            marks.build_line(METHOD_LABELS[method], [0, score], [y, y], style, width=14, dash="solid", legend=False)
        )
    labels = [f" {format_number(score, 3)}" for score in scores.values()]
    traces.append(marks.build_labels("Values", label_x, bar_y, labels, position="middle right"))
    return build_labeled_bar_figure(title, traces, METHOD_LABELS.values(), x_max, hint=hint)


def _describe_lowest(scores: ScoresByMethod, metric_label: str) -> str:
    defined = {METHOD_LABELS[method]: score for method, score in scores.items() if not np.isnan(score)}
    if not defined:
        return ""
    lowest = format_number(min(defined.values()), 3)  # As the bars are labeled.
    best_labels = [label for label, score in defined.items() if format_number(score, 3) == lowest]
    if len(best_labels) == len(METHOD_LABELS):
        return f"All five tie on {metric_label}."
    return f"Lowest {metric_label}: {format_list(best_labels)}."


def _list_missing_score_notes(predictions: Mapping[str, FloatArray]) -> list[str]:
    labels = [f"“{label}”" for method, label in METHOD_LABELS.items() if np.isnan(predictions[method]).any()]
    return [f"No score for {format_list(labels)}: some of these rows have no prediction."] if labels else []
