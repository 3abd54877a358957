"""The view of a grouping that reverses a slope."""

import numpy as np

import regcore
from regview.figures import marks
from regview.figures.common import build_data_trace, build_scatter_figure
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, get_series_style
from regview.formatting import format_number
from regview.lessons.common import fit_line, to_line
from regview.lessons.sample import Sample
from regview.live.frame import Readout, ViewFrame


def build_group_frame(sample: Sample, group: str, is_split: bool) -> ViewFrame:
    """Show the pooled line of `sample` and, if `is_split`, one parallel line for each level of the column `group`."""
    x = sample.predictor
    y = sample.target
    pooled_line = to_line(fit_line(sample))
    x_ends = np.array(sample.get_range(x))
    traces = [marks.build_line("Pooled line", x_ends, pooled_line(x_ends), FOREGROUND_STYLE if is_split else FIT_STYLE)]
    readouts = [
        Readout("Pooled slope", pooled_line.slope, FOREGROUND_STYLE if is_split else FIT_STYLE, full_width=True)
    ]
    if not is_split:
        sentence = (
            f"Across all penguins, each extra mm of {x} goes with {format_number(abs(pooled_line.slope), 2)} mm less {y}. "
            f"Now split by {group}."
        )
        return ViewFrame(
            [build_scatter_figure("One line for all", sample, [build_data_trace(sample, legend=False), *traces])],
            readouts,
            sentence,
        )
    fit = regcore.fit(sample.frame, y, [x, group])
    within_slope = fit.terms.loc[x, "estimate"]
    for index, (name, rows) in enumerate(sample.frame.assign(fitted=fit.rows["fitted"]).sort_values(x).groupby(group)):
        style = get_series_style(index)
        traces.append(marks.build_points(str(name), rows[x].to_numpy(), rows[y].to_numpy(), style, size=7))
        traces.append(
            marks.build_line(
                f"{name} line", rows[x].to_numpy(), rows["fitted"].to_numpy(), style, dash="solid", legend=False
            )
        )
    sentence = (
        f"Within a species the slope is {format_number(within_slope, 2)}, "
        f"the opposite sign to the pooled {format_number(pooled_line.slope, 2)}. "
        "Species affects both measurements, so the pooled line describes the mix of birds, not what a longer bill does."
    )
    return ViewFrame(
        [build_scatter_figure(f"One line for each {group}", sample, traces)],
        [*readouts, Readout("Within-species slope", within_slope, FIT_STYLE, full_width=True)],
        sentence,
    )
