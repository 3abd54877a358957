"""The view of the fitted probability over two predictors, with editable points."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import contourpy
import numpy as np
import pandas as pd
from scipy import special

from regcore import classification
from regcore.sigmoid import compute_mean_cross_entropy
from regview.figures import marks
from regview.figures.axes import build_figure
from regview.figures.classification import build_confusion_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE
from regview.formatting import truncate_label
from regview.lessons.logistic.model import NEGATIVE_STYLE, POSITIVE_STYLE, LogisticViewModel
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_BAND_EDGES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
_BAND_OPACITIES = (0.34, 0.2, 0.08, 0.1, 0.24, 0.4)
_GRID_SIZE = 51
_MAX_LOG_ODDS = 1e6  # Replaces the infinite log-odds of a separated region, which contourpy would treat as missing.


def to_coordinate_sample(sample: Sample) -> Sample:
    """Return `sample` with its second predictor as the target, because point editing moves only x and y."""
    x_name, y_name = sample.predictors
    return replace(sample, target=y_name, predictors=(x_name,), truth=None, axis_ranges={})


def restore_classes(coordinates: Sample, original: Sample, class_labels: tuple[object, ...]) -> Sample:
    """Return `original` with the edited points of `coordinates`.

    An existing row keeps its class. An added row's class is `class_labels[row_id % 2]`.
    """
    label_by_row = original.frame[original.target].to_dict()
    labels = [label_by_row.get(row_id, class_labels[row_id % 2]) for row_id in coordinates.row_ids.tolist()]
    frame = coordinates.frame.assign(**{original.target: labels})
    axis_ranges = {name: coordinates.get_range(name) for name in original.predictors}
    return replace(original, frame=frame, axis_ranges=axis_ranges)


def build_probability_map_frames(model: LogisticViewModel) -> FrameFunction:
    """Return frames by threshold of the probability bands and decision boundary of `model`."""
    sample = model.sample
    y = model.y
    axes = [sample.build_axis(name) for name in sample.predictors]
    points = _build_point_traces(model)
    if y.all() or not y.any():  # No fit exists, but the figure is needed to add a point.
        figure = build_figure("Probability map", points, *axes)
        frame = ViewFrame([figure], [], "Only one class is left. Add a point of the other.")
        return lambda _: frame

    fit = model.fit
    contours = _build_contour_generator(model)
    bands = [
        _build_band(contours, low, high, opacity)
        for (low, high), opacity in zip(pairwise(_BAND_EDGES), _BAND_OPACITIES, strict=True)
    ]
    static_readouts = [
        Readout("Cross-entropy", compute_mean_cross_entropy(fit)),
        Readout("Coefficients", len(fit.terms)),
    ]
    if not model.penalty:
        static_readouts.append(Readout("AIC", fit.summary["aic"]))
    quantity = "Penalized probability" if model.penalty else "Probability"
    title = f"{quantity} of “{truncate_label(model.positive)}”"
    notes = model.notes
    separation_sentence = ""
    if model.separation_message:
        # The message's last sentence is about coefficient tables, which this view does not have.
        separation_sentence = (
            f"{model.separation_message.rpartition('. ')[0]}. In blank regions, the data do not decide the class."
        )
        notes.insert(0, "For finite estimates, turn on Penalized fit.")
    if model.degree == 1:
        shape_sentence = "With no powers, the boundary is straight."
    else:
        shape_sentence = f"Powers up to {model.degree} and a product let the boundary bend."

    def build_frame(threshold: float) -> ViewFrame:
        counts = classification.confusion(y, model.probabilities, threshold)
        figures = [
            build_figure(title, [*bands, _build_boundary(contours, threshold), *points], *axes, hint="Drag a point."),
            build_confusion_figure(counts, model.positive, model.negative),
        ]
        error_count = int(counts.false_positives + counts.false_negatives)
        sentence = separation_sentence or f"{shape_sentence} It gets {error_count} of {len(y)} rows wrong."
        return ViewFrame(figures, [Readout("Accuracy", float(counts.accuracy)), *static_readouts], sentence, notes)

    return build_frame


def _build_point_traces(model: LogisticViewModel) -> list[Trace]:
    sample = model.sample
    x, y = map(sample.get_column, sample.predictors)
    groups = [(model.positive, model.y == 1, POSITIVE_STYLE), (model.negative, model.y == 0, NEGATIVE_STYLE)]
    return [
        marks.build_points(truncate_label(label), x[mask], y[mask], style, row_ids=sample.row_ids[mask], editable=True)
        for label, mask, style in groups
    ]


def _build_contour_generator(model: LogisticViewModel) -> contourpy.ContourGenerator:
    """Contour the log-odds, which are smoother than the probabilities and so allow a coarse grid."""
    x_name, y_name = model.sample.predictors
    x, y = np.meshgrid(*(np.linspace(*model.sample.get_range(name), _GRID_SIZE) for name in (x_name, y_name)))
    predictions = model.fit.predict(pd.DataFrame({x_name: x.ravel(), y_name: y.ravel()}))
    log_odds = predictions["log_odds"].to_numpy()
    # A separated region has no log-odds. It is shaded only where every separating boundary gives the same class.
    limits = special.logit(predictions["fitted"].to_numpy())
    log_odds = np.where(np.isinf(limits) & np.isnan(log_odds), limits, log_odds)
    z = log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS).reshape(x.shape)
    return contourpy.contour_generator(x, y, z, line_type="ChunkCombinedNan", fill_type="ChunkCombinedOffset")


def _build_boundary(contours: contourpy.ContourGenerator, threshold: float) -> Trace:
    (vertices,) = cast(Any, contours.lines(special.logit(threshold)))[0]
    x, y = np.empty((2, 0)) if vertices is None else vertices.T
    return marks.build_line("Boundary", x, y, FIT_STYLE)


def _build_band(contours: contourpy.ContourGenerator, low: float, high: float, opacity: float) -> Trace:
    """Return the filled region whose probability is between `low` and `high`."""
    (vertices,), (ring_offsets,) = cast(Any, contours.filled(*special.logit([low, high])))
    # Plotly fills each piece of a broken line separately, which would fill the holes. A single path that returns to
    # its first vertex after each ring preserves them.
    path = np.empty((0, 2))
    if vertices is not None:
        path = np.insert(vertices, ring_offsets[1:].astype(int), vertices[0], axis=0)
    return marks.build_polygon(
        f"{100 * low:g}–{100 * high:g}%",
        path[:, 0],
        path[:, 1],
        POSITIVE_STYLE if low >= 0.5 else NEGATIVE_STYLE,
        fill_opacity=opacity,
        line={"width": 0, "simplify": False},
        legend=low == 0 or high == 1,
    )
