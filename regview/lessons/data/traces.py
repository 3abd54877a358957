"""Axes and traces that both views of the data generator use."""

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.teaching.generator import GROUP_LABELS, GeneratorSpec, RandomDraws
from regview.figures import marks
from regview.figures.axes import Axis, AxisRange, build_axis, compute_axis_range
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, TRUTH_STYLE, get_series_style

# 2.5 and 4 times the largest `noise_sd`.
_Y_MARGIN = 7.5
_Y_MARGIN_WITH_OUTLIERS = 12


def compute_y_range(spec: GeneratorSpec) -> AxisRange:
    """Return a y range for `spec` that does not depend on its `noise_sd`, so the axis is fixed while that changes."""
    low, high = compute_axis_range(spec.compute_mean(np.linspace(0, spec.x_max, 50)), padding=0)
    margin = spec.group_offsets.max() + (_Y_MARGIN_WITH_OUTLIERS if spec.outlier_rate else _Y_MARGIN)
    return low - margin, high + margin


def build_axes(spec: GeneratorSpec) -> tuple[Axis, Axis]:
    """Return the x and y axes of a scatter plot of the sample of `spec`."""
    x_axis = build_axis("Predictor x", compute_axis_range([0, spec.x_max], padding=0.03))
    return x_axis, build_axis("Target y", compute_y_range(spec))


def build_truth_trace(spec: GeneratorSpec) -> Trace:
    """Return the curve of the mean function of `spec`."""
    grid = np.linspace(0, spec.x_max, 401)
    return marks.build_line("Truth f(x)", grid, spec.compute_mean(grid), TRUTH_STYLE)


def build_sample_traces(spec: GeneratorSpec, draws: RandomDraws, y: FloatArray, *, legend: bool = True) -> list[Trace]:
    """Return the points (`draws.x`, `y`), as one trace for each group of `spec`."""
    if spec.group_count == 1:
        return [marks.build_points("Data", draws.x, y, DATA_STYLE, legend=legend)]
    traces = []
    for code, label in enumerate(GROUP_LABELS[: spec.group_count]):
        rows = draws.group_codes == code
        style = get_series_style(code)
        traces.append(marks.build_points(f"Group {label}", draws.x[rows], y[rows], style, size=7, legend=legend))
    return traces


def build_clipping_notes(y: FloatArray, y_axis: Axis) -> list[str]:
    """Return a note that counts the values of `y` outside `y_axis`, if there are any."""
    low, high = y_axis["range"]
    clipped_count = int(((y < low) | (y > high)).sum())
    if not clipped_count:
        return []
    return [f"{clipped_count} of the points {'lies' if clipped_count == 1 else 'lie'} beyond the axis."]
