"""Figures that evaluate a binary classifier: the confusion matrix, the ROC curve and calibration."""

import numpy as np

from regcore.classification import Calibration, Confusion
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure, compute_axis_range
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, REFERENCE_STYLE, RESIDUAL_STYLE
from regview.formatting import format_number, truncate_label

_PROBABILITY_RANGE = (-0.04, 1.04)
_MATRIX_RANGE = (-0.5, 1.5)
_CELL_NAMES = ("true positive", "true negative", "false positive", "false negative")
_CELL_X = np.array([1.0, 0, 1, 0])  # The predicted class.
_CELL_Y = np.array([1.0, 0, 0, 1])  # The observed class.
_CELL_BORDERS = marks.build_lines(
    "Cells", [(0.5, 0.5), _MATRIX_RANGE], [_MATRIX_RANGE, (0.5, 0.5)], REFERENCE_STYLE, legend=False
)
_MAX_SCALABLE_LABEL_LENGTH = 4  # Longer class names would overlap if presentation mode enlarged them.


def build_confusion_figure(counts: Confusion, positive: object, negative: object) -> Figure:
    """Build the matrix of `counts` at one threshold, for the class labels `positive` and `negative`.

    Each count is drawn over a square whose area is its fraction of its observed class.
    """
    cells = np.array([counts.true_positives, counts.true_negatives, counts.false_positives, counts.false_negatives])
    class_totals = cells + cells[::-1]
    offsets = 0.48 * np.sqrt(cells / np.maximum(class_totals, 1))[:, None] * np.array([-1, 1])
    x_ranges = _CELL_X[:, None] + offsets
    y_ranges = _CELL_Y[:, None] + offsets
    texts = [f"{count:,}\n{name}" for count, name in zip(cells.tolist(), _CELL_NAMES, strict=True)]
    traces = [
        _CELL_BORDERS,
        marks.build_rectangles("Right", x_ranges[:2], y_ranges[:2], FIT_STYLE, fill_opacity=0.25, legend=False),
        marks.build_rectangles("Wrong", x_ranges[2:], y_ranges[2:], RESIDUAL_STYLE, fill_opacity=0.25, legend=False),
        marks.build_labels("Counts", _CELL_X, _CELL_Y, texts, position="middle center"),
    ]

    labels = (negative, positive)
    x_ticks = {index: f"Predicted {truncate_label(label, 10)}" for index, label in enumerate(labels)}
    y_ticks = {index: truncate_label(label) for index, label in enumerate(labels)}
    x_axis = build_axis("", _MATRIX_RANGE, ticks=x_ticks, showgrid=False, tickangle=0)
    y_axis = build_axis("Observed", _MATRIX_RANGE, ticks=y_ticks, showgrid=False)
    figure = build_figure("Confusion matrix", traces, x_axis, y_axis, margin={"b": 24, "t": 0})
    if max(len(str(label)) for label in labels) > _MAX_SCALABLE_LABEL_LENGTH:
        figure["layout"]["font"] = {"size": 14}
    return figure


def build_roc_figure(curve: Confusion, auc: float) -> Figure:
    """Build the ROC figure of `curve`, the counts at every threshold, captioned with `auc`."""
    traces = [
        marks.build_reference_line("Guessing", [0, 1], [0, 1], legend=True),
        marks.build_line("All thresholds", curve.false_positive_rate, curve.recall, width=2.5, legend=False),
    ]
    x_axis = build_axis("False positive rate", _PROBABILITY_RANGE)
    y_axis = build_axis("Recall", _PROBABILITY_RANGE)
    return build_figure("ROC curve", traces, x_axis, y_axis, hint=f"Area under it (AUC) {format_number(auc, 3)}")


def add_threshold_marker(roc_figure: Figure, counts: Confusion) -> Figure:
    """Return a copy of `roc_figure` with a marker for the threshold that gave `counts`."""
    marker = marks.build_marker("This threshold", float(counts.false_positive_rate), float(counts.recall), GUESS_STYLE)
    return roc_figure | {"data": [*roc_figure["data"], marker]}


def build_calibration_figure(bins: Calibration, positive: object, *, zoom_to_bins: bool = False) -> Figure:
    """Plot the observed fraction of the class `positive` against the mean predicted probability in each of `bins`.

    The axes run from 0 to 1, or with `zoom_to_bins` over the bins and their intervals.
    """
    hover = "%{customdata:,d} rows: predicted %{x:.1%}, observed %{y:.1%}<extra></extra>"
    points = marks.build_points(
        "A bin of rows", bins.predicted, bins.observed, FIT_STYLE, size=11, customdata=bins.counts, hovertemplate=hover
    )
    traces = [
        marks.build_reference_line("Perfect", [0, 1], [0, 1], legend=True),
        marks.build_vertical_segments("95% interval", bins.predicted, bins.conf_low, bins.conf_high, FIT_STYLE),
        points,
    ]
    limits = compute_axis_range(bins.predicted, bins.conf_low, bins.conf_high) if zoom_to_bins else _PROBABILITY_RANGE
    x_axis = build_axis("Predicted probability", limits)
    y_axis = build_axis(f"Observed share of “{truncate_label(positive)}”", limits)
    return build_figure("Calibration", traces, x_axis, y_axis, hint="Honest probabilities lie on the diagonal.")
