"""The view that compares five optimizers from one start, by epoch."""

import math
from collections.abc import Mapping

import numpy as np

from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.teaching.descent import Optimizer, Trajectory, run_optimizer
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.palette import FIT_STYLE, get_series_style
from regview.formatting import format_number
from regview.lessons.descent.contour_plot import (
    ContourPlot,
    build_excess_axis,
    build_start_handle,
    compute_excess_range,
)
from regview.live.frame import FrameFunction, Readout, ViewFrame

EPOCH_COUNT = 30
EPOCHS = np.arange(4 * EPOCH_COUNT + 1) / 4
REPORTED_DIVERGENCE_FACTOR = 100  # A run counts as diverged once its MSE has grown by about this factor.


def build_comparison_frames(
    plot: ContourPlot, start: FloatArray, optimizers: Mapping[str, Optimizer], seed: int
) -> FrameFunction:
    """Return frames by epoch of `optimizers` running on `plot` from `start`, with rows shuffled by `seed`."""
    surface = plot.surface
    runs = {name: run_optimizer(surface, start, optimizer, EPOCHS, seed) for name, optimizer in optimizers.items()}
    styles = {name: get_series_style(index) for index, name in enumerate(runs, 1)}  # Style 0 is the optimum's.
    coefficients = np.array([run.coefficients for run in runs.values()])
    excess_mse = np.array([run.excess_mse for run in runs.values()])
    loss_range = compute_excess_range(excess_mse[0, 0], excess_mse)
    losses = excess_mse.clip(loss_range[0] / 10)

    paths = [
        marks.build_line(name, path[:, 0], path[:, 1], styles[name], width=1.5, dash="solid", legend=False)
        for name, path in zip(runs, coefficients, strict=True)
    ]
    loss_curves = [
        marks.build_line(name, EPOCHS, curve, styles[name], width=2, dash="solid", legend=False)
        for name, curve in zip(runs, losses, strict=True)
    ]
    path_markers = [marks.build_marker(name, 0, 0, style) for name, style in styles.items()]
    # The loss curves end in the same symbols as the paths, so that one legend serves both figures.
    marker_style = {
        "color": [style.light for style in styles.values()],
        "symbol": [style.symbol for style in styles.values()],
        "size": 12,
    }
    loss_markers = marks.build_trace("Now", mode="markers", marker=marker_style, legend=False)
    start_handle = build_start_handle(start)
    contours = plot.contour_trace | {"showlegend": False}
    optimum = marks.build_optimum_marker("Optimum", surface.optimum[0], surface.optimum[1], legend=False)
    contour_figure = plot.build_empty_figure()
    epoch_axis = build_axis("Passes over the data", (0, 1.04 * EPOCH_COUNT))
    loss_figure = build_figure("The loss", [], epoch_axis, build_excess_axis(loss_range))
    best_readout = Readout("Best MSE", format_number(surface.min_mse), FIT_STYLE)
    note = _describe_epoch(len(surface.y), optimizers["Mini-batch"].batch_size)
    # The mean of y² keeps a start at the optimum from making ordinary noise count as divergence.
    max_mse = REPORTED_DIVERGENCE_FACTOR * (runs["Batch"].mse[0] + np.mean(surface.y**2))
    is_batch_unstable = optimizers["Batch"].learning_rate > surface.stability_limit

    def build_frame(epoch: float) -> ViewFrame:
        index = int(np.searchsorted(EPOCHS, epoch))
        current_positions = [
            marker | {"x": [intercept], "y": [slope]}
            for marker, (intercept, slope) in zip(path_markers, coefficients[:, index].tolist(), strict=True)
        ]
        current_losses = loss_markers | {"x": [EPOCHS.item(index)] * len(runs), "y": losses[:, index].tolist()}
        visible_paths = [marks.limit_visible_points(path, index + 1) for path in paths]
        visible_curves = [marks.limit_visible_points(curve, index + 1) for curve in loss_curves]
        figures = [
            contour_figure | {"data": [contours, *visible_paths, start_handle, *current_positions, optimum]},
            loss_figure | {"data": [*visible_curves, current_losses]},
        ]
        diverged_names = [name for name, run in runs.items() if run.mse[index] > max_mse]
        readouts = [
            Readout(f"{name}, MSE", "diverged" if name in diverged_names else run.mse[index], styles[name])
            for name, run in runs.items()
        ]
        sentence = _describe_ranking(runs, index, diverged_names, is_batch_unstable)
        return ViewFrame(figures, [*readouts, best_readout], sentence, [note])

    return build_frame


def _describe_epoch(row_count: int, batch_size: int) -> str:
    return (
        f"A pass reads all {row_count:,} rows: 1 update for batch, {row_count:,} for stochastic and "
        f"{math.ceil(row_count / batch_size):,} for the rest. Adam has its own rate."
    )


def _describe_ranking(
    runs: Mapping[str, Trajectory], index: int, diverged_names: list[str], is_batch_unstable: bool
) -> str:
    if index == 0:
        return "Press Play to start the race."
    divergence = f"{format_list(diverged_names)} diverged. " if diverged_names else ""
    if "Batch" in diverged_names:
        return f"{divergence}Lower the learning rate to below the stability limit."
    if is_batch_unstable:
        return f"{divergence}The learning rate is past the stability limit, so Batch is diverging. Lower it."
    if diverged_names:
        return f"{divergence}The marked limit is for batch descent; other methods can need a lower rate."
    lowest, *_, highest = sorted(runs, key=lambda name: runs[name].excess_mse[index])
    if format_number(runs[lowest].mse[index]) == format_number(runs[highest].mse[index]):
        return "All five have the same MSE now, to the digits shown."
    ranking = f"Racing to the star, {lowest} has the lowest MSE now and {highest} the highest"
    if runs[highest].mse[index] > 2 * runs[highest].mse[0]:
        return f"{ranking}, more than twice its MSE at the start. Its steps are too large."
    return f"{ranking}. Small batches give noisy gradients, so their paths jitter."
