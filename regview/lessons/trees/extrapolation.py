"""The view that compares a tree with a straight line, inside and outside the range of the training rows."""

import numpy as np

from regcore.scores import compute_scores
from regview.figures import marks
from regview.figures.axes import AxisRange, compute_axis_range, compute_symmetric_range
from regview.figures.common import (
    build_extrapolation_region,
    build_residual_figure,
    build_scatter_figure,
    build_x_handle,
)
from regview.figures.palette import FIT_STYLE, LINEAR_BASELINE_STYLE
from regview.figures.tree import build_step_trace
from regview.lessons.common import fit_line, predict_at
from regview.lessons.sample import Sample
from regview.lessons.trees.view_model import TreeViewModel
from regview.live.frame import FrameFunction, Readout, ViewFrame

_INTERPOLATION_SENTENCE = "Among the training rows, the tree can follow a bend but must climb a slope in steps."
_EXTRAPOLATION_SENTENCE = (
    "Outside the training rows the tree repeats its end leaf's mean, and the line keeps its slope. Either may be wrong."
)


def compute_prediction_range(sample: Sample) -> AxisRange:
    """Return the range of the predictor of `sample`, extended on both sides for extrapolation."""
    return compute_axis_range(sample.x, padding=0.4)


def build_extrapolation_view(model: TreeViewModel, depth: int) -> FrameFunction:
    """Return the frames, by x, of the predictions of a line and of the tree of `model` at `depth`."""
    sample = model.sample
    training = model.training
    validation = model.validation
    tree = model.fit.tree.truncate(depth)
    x_range = compute_prediction_range(sample)
    fitted = predict_at(fit_line(training), sample, [*x_range, *validation.x])["fitted"].to_numpy()
    line_ends, line_predictions = np.split(fitted, [2])
    tree_predictions = tree.predict(validation.x[None])
    y_range = compute_axis_range(sample.get_range(sample.target), line_ends, padding=0.09)
    training_min = float(training.x.min())
    training_max = float(training.x.max())
    static_traces = [
        build_extrapolation_region(training.x, x_range, y_range),
        *model.build_data_traces(),
        marks.build_line("Line", x_range, line_ends, LINEAR_BASELINE_STYLE),
        build_step_trace("Tree", tree, x_range),
    ]

    tree_residuals = validation.y - tree_predictions
    line_residuals = validation.y - line_predictions
    residual_figure = build_residual_figure(
        [
            marks.build_points("Tree", validation.x, tree_residuals, FIT_STYLE, size=6),
            marks.build_points("Line", validation.x, line_residuals, LINEAR_BASELINE_STYLE, size=6),
        ],
        sample.build_axis(sample.predictor),
        compute_symmetric_range(tree_residuals, line_residuals),
        sample.get_unit(sample.target),
        "On the validation rows.",
    )
    tree_rmse = compute_scores(validation.y, tree_predictions).rmse
    line_rmse = compute_scores(validation.y, line_predictions).rmse
    better_model = "neither"
    if tree_rmse != line_rmse:
        better_model = "the tree" if tree_rmse < line_rmse else "the line"

    def build_frame(x: float) -> ViewFrame:
        tree_prediction = tree.mean[tree.find_leaf([x])]
        line_prediction = float(np.interp(x, x_range, line_ends))
        traces = [
            *static_traces,
            marks.build_marker("Line's prediction", x, line_prediction, LINEAR_BASELINE_STYLE, legend=False),
            marks.build_marker("Tree's prediction", x, tree_prediction, FIT_STYLE, legend=False),
            *build_x_handle(x, y_range),
        ]
        hint = "Drag the ring. Gray is extrapolation."
        main_figure = build_scatter_figure(
            "A tree and a line", sample, traces, x_range=x_range, y_range=y_range, hint=hint
        )
        readouts = [
            Readout("Tree's prediction", tree_prediction, FIT_STYLE),
            Readout("Line's prediction", line_prediction, LINEAR_BASELINE_STYLE),
            Readout("Tree's RMSE", tree_rmse, FIT_STYLE),
            Readout("Line's RMSE", line_rmse, LINEAR_BASELINE_STYLE),
        ]
        explanation = _INTERPOLATION_SENTENCE if training_min <= x <= training_max else _EXTRAPOLATION_SENTENCE
        sentence = f"{explanation} On the validation rows, {better_model} does better."
        return ViewFrame([main_figure, residual_figure], readouts, sentence, model.notes)

    return build_frame
