"""The view that turns probabilities into classes at a threshold."""

import numpy as np

from regcore import classification
from regcore.classification import Confusion
from regcore.linalg.arrays import BoolArray, FloatArray
from regview.figures import marks
from regview.figures.axes import AxisRange, build_figure
from regview.figures.classification import add_threshold_marker, build_confusion_figure, build_roc_figure
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, RESIDUAL_STYLE
from regview.formatting import MAX_DIGITS, format_quantity, truncate_label
from regview.lessons.logistic.model import (
    PROBABILITY_RANGE,
    LogisticViewModel,
    build_class_traces,
    build_probability_axis,
    build_x_grid,
)
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_ERROR_BOX_PADDING = 0.03


def build_threshold_frames(model: LogisticViewModel) -> FrameFunction:
    """Return frames by threshold of the decision boundary, confusion matrix and ROC curve of `model`."""
    sample = model.sample
    curve = model.curve
    y = model.y
    probabilities = model.probabilities
    left, right = sample.get_range(sample.predictor)
    x_grid = build_x_grid((left, right))
    x_axis = sample.build_axis(sample.predictor)
    y_axis = build_probability_axis(model)
    positives, negatives = build_class_traces(model)
    static_traces = [positives, negatives, marks.build_line(model.curve_label, x_grid, curve(x_grid))]
    error_y_ranges = [_compute_box_range(negatives["y"]), _compute_box_range(positives["y"])]
    roc_figure = build_roc_figure(classification.roc(y, probabilities), classification.auc(y, probabilities))
    is_increasing = curve.log_odds.slope >= 0
    positive_end = right if is_increasing else left
    negative_end = left if is_increasing else right
    region_name = f"Predicted {truncate_label(model.positive)}"
    notes = model.notes

    def build_frame(threshold: float) -> ViewFrame:
        counts = classification.confusion(y, probabilities, threshold)
        boundary = curve.invert(threshold)
        if left < boundary < right:
            edge = boundary
            boundary_text = _format_boundary(sample, boundary, probabilities >= threshold, is_increasing)
            direction = "more" if is_increasing else "less"
            rule = f"Predict “{model.positive}” where {sample.predictor} is {boundary_text} or {direction}."
        elif counts.true_positives + counts.false_positives:
            edge = negative_end
            rule = f"Every row is predicted “{model.positive}”."
        else:
            edge = positive_end
            rule = f"Every row is predicted “{model.negative}”. Precision is then 0/0."
        error_x_ranges = [(edge, positive_end), (edge, negative_end)]
        traces = [
            marks.build_rectangles(
                region_name, (edge, positive_end), PROBABILITY_RANGE, GUESS_STYLE, fill_opacity=0.07
            ),
            marks.build_rectangles("Mistakes", error_x_ranges, error_y_ranges, RESIDUAL_STYLE, fill_opacity=0.25),
            *static_traces,
            marks.build_reference_line("Threshold", [left, edge], [threshold] * 2, GUESS_STYLE),
            marks.build_reference_line("Boundary", [edge] * 2, PROBABILITY_RANGE, GUESS_STYLE, dash="solid"),
            marks.build_drag_handle("Handle", [edge], [threshold], drag_id="threshold", drag_axes="y"),
        ]
        figures = [
            build_figure("From probability to decision", traces, x_axis, y_axis, hint="Drag the ring up or down."),
            build_confusion_figure(counts, model.positive, model.negative),
            add_threshold_marker(roc_figure, counts),
        ]
        readouts = [
            _build_rate_readout("Precision", float(counts.precision)),
            _build_rate_readout("Recall", float(counts.recall)),
            Readout("Accuracy", float(counts.accuracy)),
            Readout("Boundary", boundary, GUESS_STYLE, digits=sample.count_digits(sample.predictor)),
        ]
        return ViewFrame(figures, readouts, f"{rule} {_describe_counts(model, counts)}", notes)

    return build_frame


def _format_boundary(sample: Sample, boundary: float, is_predicted: BoolArray, is_increasing: bool) -> str:
    """Format `boundary` with the fewest digits at which the stated rule selects exactly the rows `is_predicted`."""
    unit = sample.get_unit(sample.predictor)
    sign = 1 if is_increasing else -1
    for digits in range(sample.count_digits(sample.predictor, 3), MAX_DIGITS):
        rounded = float(f"{boundary:.{digits}g}")
        if np.array_equal(sign * sample.x >= sign * rounded, is_predicted):
            return format_quantity(rounded, unit, digits)
    # A row lies on the boundary to within rounding error, so the nearest selected row states the rule.
    nearest = sign * np.min(sign * sample.x[is_predicted]) if is_predicted.any() else boundary
    return format_quantity(nearest, unit, MAX_DIGITS)


def _compute_box_range(y: FloatArray) -> AxisRange:
    return y.min() - _ERROR_BOX_PADDING, y.max() + _ERROR_BOX_PADDING


def _build_rate_readout(label: str, rate: float) -> Readout:
    return Readout(label, rate, FIT_STYLE, 0.0 if np.isnan(rate) else rate)


def _describe_counts(model: LogisticViewModel, counts: Confusion) -> str:
    positive_count = counts.true_positives + counts.false_negatives
    negative_count = counts.false_positives + counts.true_negatives
    return (
        f"That finds {counts.true_positives} of the {positive_count} “{model.positive}” rows, "
        f"and wrongly includes {counts.false_positives} of the {negative_count} “{model.negative}” rows."
    )
