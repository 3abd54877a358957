"""The views of a tree by depth: as a step function of one predictor, and as rectangular regions of two."""

from collections.abc import Callable, Sequence

import numpy as np

from regcore.formatting import format_count
from regcore.models.splits import Tree
from regcore.teaching.trees import MAX_DEPTH
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure
from regview.figures.common import build_scatter_figure
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE, HELD_OUT_STYLE
from regview.figures.tree import build_step_trace, build_tree_diagram
from regview.figures.validation import ErrorCurvePlot, build_training_curve, build_validation_curve
from regview.formatting import format_number, format_quantity, truncate_label
from regview.lessons.common import MIN_VALIDATION_ROW_COUNT, is_clearly_worse
from regview.lessons.trees.view_model import TreeViewModel
from regview.live.frame import FrameFunction, Readout, ViewFrame

_BIN_OPACITIES = np.linspace(0.04, 0.72, 6).round(2).tolist()
# The smallest region that is labeled with its prediction, as fractions of the axis ranges.
_MIN_LABELED_WIDTH = 0.085
_MIN_LABELED_HEIGHT = 0.06


def build_steps_view(model: TreeViewModel, point: Sequence[float]) -> FrameFunction:
    """Return the frames, by depth, of the one-predictor tree of `model` and its prediction at `point`."""
    sample = model.sample
    data_traces = model.build_data_traces()
    x_range = sample.get_range(sample.predictor)

    def build_main_figure(tree: Tree) -> Figure:
        prediction = tree.mean[tree.find_leaf(point)]
        handle = marks.build_drag_handle("Predict at", point, [prediction], drag_id="point", drag_axes="x")
        traces = [*data_traces, build_step_trace("Tree", tree, x_range), handle]
        return build_scatter_figure(
            "Each leaf is one step", sample, traces, hint="Drag the ring to follow a prediction."
        )

    return _build_depth_view(model, point, build_main_figure)


def build_regions_view(model: TreeViewModel, point: Sequence[float]) -> FrameFunction:
    """Return the frames, by depth, of the two-predictor tree of `model` and its prediction at `point`."""
    sample = model.sample
    training = model.training
    x_name, y_name = sample.predictors
    axes = (sample.build_axis(x_name), sample.build_axis(y_name))
    hint = f"Shade is predicted {truncate_label(sample.target)}."
    data_trace = marks.build_points(
        "Training rows", training.x, training.get_column(y_name), size=5, legend=False, opacity=0.7
    )
    handle = marks.build_drag_handle("Predict at", point[:1], point[1:], drag_id="point")

    # These arrays have a row for each node of the deepest tree. Truncation keeps the node indices.
    x_bounds = np.clip(model.fit.bounds(x_name), *sample.get_range(x_name))
    y_bounds = np.clip(model.fit.bounds(y_name), *sample.get_range(y_name))
    x_vertices, y_vertices = marks.compute_rectangle_vertices(x_bounds, y_bounds)
    widths = np.ptp(x_vertices, axis=1)
    heights = np.ptp(y_vertices, axis=1)
    has_room_for_label = (widths > _MIN_LABELED_WIDTH * widths[0]) & (heights > _MIN_LABELED_HEIGHT * heights[0])
    low, high = np.quantile(training.y, [0.02, 0.98])
    bin_edges = np.linspace(low, high, len(_BIN_OPACITIES) + 1)[1:-1]
    node_bins = np.searchsorted(bin_edges, model.fit.tree.mean, side="right")
    bin_labels = [f"< {format_number(bin_edges[0], 3)}", *(f"{format_number(edge, 3)}+" for edge in bin_edges)]

    def build_main_figure(tree: Tree) -> Figure:
        leaves = np.flatnonzero(tree.left < 0)
        regions = []
        for bin_index, (label, opacity) in enumerate(zip(bin_labels, _BIN_OPACITIES, strict=True)):
            nodes = leaves[node_bins[leaves] == bin_index]
            color = FIT_STYLE.to_rgba(opacity)
            regions.append(
                marks.build_lines(label, x_vertices[nodes], y_vertices[nodes], fill="toself", fillcolor=color)
            )
        labeled = leaves[has_room_for_label[leaves]]
        labels = marks.build_labels(
            "Means",
            x_bounds[labeled].mean(axis=1),
            y_bounds[labeled].mean(axis=1),
            [format_number(mean, 3) for mean in tree.mean[labeled]],
            FOREGROUND_STYLE,
            position="middle center",
        )
        return build_figure("Each leaf is a rectangle", [*regions, data_trace, labels, handle], *axes, hint=hint)

    return _build_depth_view(model, point, build_main_figure)


def _build_depth_view(
    model: TreeViewModel, point: Sequence[float], build_main_figure: Callable[[Tree], Figure]
) -> FrameFunction:
    """Add the tree diagram and the error curves to the figure from `build_main_figure`."""
    training_rmse = model.training_rmse_by_depth
    validation_rmse = model.validation_rmse_by_depth
    curves = [build_training_curve(training_rmse), build_validation_curve(validation_rmse)]
    depth_axis = build_axis("Depth", (-0.4, MAX_DEPTH + 0.4), dtick=1)
    error_plot = ErrorCurvePlot("Error", np.arange(MAX_DEPTH + 1), depth_axis, curves, "RMSE")

    def build_frame(slider_value: float) -> ViewFrame:
        depth = int(slider_value)
        tree = model.fit.tree.truncate(depth)
        leaf = tree.find_leaf(point)
        figures = [
            build_main_figure(tree),
            build_tree_diagram(tree, model.fit.features, point),
            error_plot.build_figure(depth),
        ]
        readouts = [
            Readout("Training RMSE", training_rmse[depth], FIT_STYLE),
            Readout("Validation RMSE", validation_rmse[depth], HELD_OUT_STYLE),
            Readout("Leaves", tree.leaf_count),
            Readout("Prediction", tree.mean[leaf], GUESS_STYLE),
        ]
        sentence = (
            f"{_describe_depth(model, tree, depth)} The ring's answers lead to a leaf, which predicts the mean of its "
            f"{format_count(int(tree.row_count[leaf]), 'training row')}."
        )
        return ViewFrame(figures, readouts, sentence, model.notes)

    return build_frame


def _describe_depth(model: TreeViewModel, tree: Tree, depth: int) -> str:
    training_rmse = model.training_rmse_by_depth
    validation_rmse = model.validation_rmse_by_depth
    best_depth = int(np.argmin(validation_rmse))
    leaves = "1 leaf" if tree.leaf_count == 1 else f"{tree.leaf_count:,} leaves"
    if depth > tree.depth[-1]:
        return f"The tree stops at depth {tree.depth[-1]}, with {leaves}: no further split is possible."
    row_count = len(model.validation.y)
    if row_count < MIN_VALIDATION_ROW_COUNT:
        return (
            f"The tree has {leaves}. With only {format_count(row_count, 'validation row')}, the best depth is unclear."
        )
    if depth == best_depth:
        error = format_quantity(validation_rmse[depth], model.sample.get_unit(model.sample.target), 3)
        return f"With {leaves}, this depth has the lowest validation error: {error}."
    if depth < best_depth and not is_clearly_worse(*map(model.compute_squared_errors, (depth, best_depth))):
        return f"With {leaves}, validation error is higher than at depth {best_depth}, by a gap that could be chance."
    if depth < best_depth:
        return f"With {leaves} the tree is still too coarse: validation error is lowest at depth {best_depth}."
    if validation_rmse[depth] > validation_rmse[best_depth] and training_rmse[depth] < training_rmse[best_depth]:
        return (
            f"With {leaves}, training error is lower than at depth {best_depth} but validation error is higher, "
            "a sign of fitting noise."
        )
    return f"With {leaves}, validation error is no better than at depth {best_depth}."
