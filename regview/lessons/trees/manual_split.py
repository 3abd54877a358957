"""The view in which the learner chooses the first split, beside the SSE of every possible one."""

import numpy as np

from regcore.errors import DataError
from regcore.models.splits import first_splits
from regcore.scores import compute_scores
from regcore.teaching.trees import Stump, fit_stump
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.common import build_scatter_figure, build_x_handle
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE
from regview.formatting import format_percent
from regview.lessons.trees.view_model import TreeViewModel
from regview.live.frame import FrameFunction, Readout, ViewFrame

_SSE_TOLERANCE = 1e-9  # Relative. The search and `fit_stump` sum the same errors in different orders.


def build_split_view(model: TreeViewModel, *, show_all_splits: bool) -> FrameFunction:
    """Return the frames, by threshold, of one split of the training rows of `model`.

    `show_all_splits` adds the SSE at every threshold, and its minimum.
    """
    sample = model.sample
    x = model.training.x
    y = model.training.y
    sst = compute_scores(y, y).sst
    thresholds, sses = first_splits(x, y)
    if not len(thresholds) or not sst:
        name = sample.target if len(thresholds) else sample.predictor
        raise DataError(f"{name} has only one value in the training rows, so there is nothing to split.")
    best_index = int(np.argmin(sses))
    min_sse = float(sses[best_index])
    best_threshold = model.fit.features.round_threshold(0, float(thresholds[best_index]))

    x_range = sample.get_range(sample.predictor)
    y_range = sample.get_range(sample.target)
    data_trace = marks.build_points("Training rows", x, y, size=6)
    sse_axes = (
        build_axis(f"Split at {sample.get_label(sample.predictor)}", x_range),
        build_axis("SSE", (0, 1.1 * sst)),
    )
    sse_traces = [marks.build_reference_line("No split", x_range, [sst, sst], legend=True)]
    if show_all_splits:
        # SSE is a step function of the threshold, with a jump at each distinct x.
        curve_x = np.concatenate([x_range[:1], np.unique(x), x_range[1:]])
        curve_y = np.concatenate([[sst], sses, [sst, sst]])
        sse_traces += [
            marks.build_line(
                "Every split", curve_x, curve_y, FOREGROUND_STYLE, width=2, dash="solid", shape="hv", legend=False
            ),
            marks.build_optimum_marker("Best split", thresholds[best_index], min_sse),
        ]

    def build_frame(threshold: float) -> ViewFrame:
        stump = fit_stump(x, y, threshold)
        side_ranges = [[x_range[0], threshold], [threshold, x_range[1]]]
        traces = [
            marks.build_vertical_segments("Residuals", x, y, stump.fitted, width=1, opacity=0.6),
            data_trace,
            marks.build_lines("Each side's mean", side_ranges, np.array(stump.means)[:, None], GUESS_STYLE, width=3),
            *build_x_handle(threshold, y_range, "Your split"),
        ]
        cursor = marks.build_marker("Your split", threshold, stump.sse, GUESS_STYLE)
        figures = [
            build_scatter_figure("One question, two answers", sample, traces, hint="Drag the ring."),
            build_figure("SSE after each split", [*sse_traces, cursor], *sse_axes),
        ]
        readouts = [Readout("Your SSE", stump.sse, GUESS_STYLE, bar_fraction=stump.sse / sst)]
        if show_all_splits:
            readouts.append(Readout("Best SSE", min_sse, FIT_STYLE, bar_fraction=min_sse / sst))
        readouts += [Readout("Left mean", stump.means[0]), Readout("Right mean", stump.means[1])]
        if not show_all_splits:
            advice = "Look for the lowest SSE, then show every split."
        elif stump.sse <= min_sse * (1 + _SSE_TOLERANCE):
            advice = "No split does better. A tree takes it, then repeats the search on each side."
        else:
            advice = (
                "A tree tries every gap between rows and takes the best, "
                f"{sample.predictor} < {sample.format_position(sample.predictor, best_threshold, 12)}."
            )
        return ViewFrame(figures, readouts, f"{_describe_stump(stump, sst)} {advice}")

    return build_frame


def _describe_stump(stump: Stump, sst: float) -> str:
    if not all(stump.counts):
        return "Every row is on one side, so nothing is split."
    reduction = format_percent(max(1 - stump.sse / sst, 0))
    return f"This sends {stump.counts[0]} of {sum(stump.counts)} rows left, and removes {reduction} of the SSE."
