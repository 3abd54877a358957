"""The view of a tree's variance across bootstrap samples, compared with a straight line's."""

from collections.abc import Sequence

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.models.tree import TreeFeatures
from regcore.teaching.trees import (
    BootstrapFit,
    compute_bagged_predictions,
    compute_prediction_sds,
    fit_tree,
    iter_bootstrap_fits,
)
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.common import build_data_trace, build_scatter_figure
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, LINEAR_BASELINE_STYLE, REFERENCE_STYLE
from regview.figures.tree import build_step_trace, build_tree_diagram, compute_step_vertices
from regview.formatting import format_number, format_quantity
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

MAX_RESAMPLE_COUNT = 20


def build_bootstrap_view(
    sample: Sample, max_depth: int, min_leaf: int, seed: int, *, show_average: bool
) -> FrameFunction:
    """Return the frames, by number of resamples of `sample` drawn from `seed`, of the trees fitted to them.

    `max_depth` and `min_leaf` limit the trees. `show_average` adds their bagged prediction.
    """
    x_range = sample.get_range(sample.predictor)
    features = fit_tree(sample.frame, sample.target, [sample.predictor], 0, min_leaf).features
    data_trace = build_data_trace(sample, size=6)
    order = np.argsort(sample.x)
    sorted_x = sample.x[order]
    sd_axes = (sample.build_axis(sample.predictor), build_axis("Spread", (0, 1.3 * float(sample.y.std()) or 1.0)))
    fit_iterator = iter_bootstrap_fits(sample.x, sample.y, max_depth, min_leaf, seed)
    cached_fits: list[BootstrapFit] = []
    cached_vertices: list[FloatArray] = []  # (2, k) for each tree, ending in NaN to separate the curves.

    def build_frame(slider_value: float) -> ViewFrame:
        count = int(slider_value)
        while len(cached_fits) < count:  # A drag requests a single frame, so trees are grown on demand.
            fit = next(fit_iterator)
            cached_fits.append(fit)
            cached_vertices.append(np.column_stack([np.array(compute_step_vertices(fit.tree, x_range)), [np.nan] * 2]))
        fits = cached_fits[:count]
        earlier_x, earlier_y = np.hstack([np.empty((2, 0)), *cached_vertices[: count - 1]])
        traces = [
            marks.build_line("Earlier trees", earlier_x, earlier_y, REFERENCE_STYLE, width=1, dash="solid", shape="hv"),
            data_trace,
            build_step_trace("This sample's tree", fits[-1].tree, x_range),
        ]
        if show_average:
            traces.append(
                marks.build_line("Average", sorted_x, compute_bagged_predictions(fits)[order], FOREGROUND_STYLE)
            )
        tree_sds, line_sds = compute_prediction_sds(fits)
        sd_traces = [
            marks.build_line("Trees", sorted_x, tree_sds[order], width=2),
            marks.build_line("Straight lines", sorted_x, line_sds[order], LINEAR_BASELINE_STYLE, width=2),
        ]
        figures = [
            build_scatter_figure("New sample, new tree", sample, traces, hint="Rows are drawn with replacement."),
            build_tree_diagram(fits[-1].tree, features),
            build_figure("Spread between samples", sd_traces, *sd_axes),
        ]
        mean_tree_sd = float(tree_sds.mean())
        mean_line_sd = float(line_sds.mean())
        readouts = [
            Readout("Spread of trees", mean_tree_sd, FIT_STYLE),
            Readout("Spread of lines", mean_line_sd, LINEAR_BASELINE_STYLE),
        ]
        if count == 1:
            sentence = "This is the tree of one resample, so there is no spread yet. Draw more, and watch it change."
        else:
            sentence = (
                f"{_describe_root_thresholds(fits, features, sample.get_unit(sample.predictor))}"
                f"Over {count} samples, the standard deviation of a "
                f"prediction averages {format_quantity(mean_tree_sd, sample.get_unit(sample.target), 3)} for trees, "
                f"and {format_number(mean_line_sd, 3)} for straight lines."
            )
        return ViewFrame(figures, readouts, sentence)

    return build_frame


def _describe_root_thresholds(fits: Sequence[BootstrapFit], features: TreeFeatures, unit: str) -> str:
    """Return a sentence with a trailing space, or "" if the thresholds are equal. A tree with no split is ignored."""
    thresholds = [fit.tree.threshold[0] for fit in fits]
    low = format_number(features.round_threshold(0, float(np.fmin.reduce(thresholds))), 12)
    high = features.round_threshold(0, float(np.fmax.reduce(thresholds)))
    if low == format_number(high, 12):
        return ""
    return f"The first split has ranged from {low} to {format_quantity(high, unit, 12)}. "
