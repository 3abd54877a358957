"""The tables, sentences and interval plots of the Tests step."""

import math

import numpy as np
import pandas as pd

from regcore.inference import JointTest
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure, compute_axis_range
from regview.figures.palette import FIT_STYLE
from regview.formatting import format_number, format_p_value, truncate_label
from regview.workbench.tables import COLUMN_HEADINGS, DisplayTable

_HEADINGS = COLUMN_HEADINGS | {"df_residual": "Residual df", "resample_count": "Resamples"}
_MAX_PLOTTED_ROWS = 15
_MAX_LABEL_LENGTH = 32


def build_inference_table(title: str, result: pd.DataFrame, index_name: str, caption: str = "") -> DisplayTable:
    """Return `result`, a table from `regcore.inference`, under `title` and `caption`, without its empty columns."""
    frame = result.replace([np.inf, -np.inf], np.nan).dropna(axis=1, how="all").rename(columns=_HEADINGS)
    if "df_residual" in result:
        frame = frame.rename(columns={"Statistic": "F" if "Residual df" in frame else "χ²"})
    notes = [note.message for note in result.attrs.get("notes", ())]
    frame.attrs = {}  # Streamlit would try to serialize the notes.
    return DisplayTable(title, frame.rename_axis(index_name), " ".join([caption, *notes]))


def describe_test(test: JointTest) -> str:
    """Return the statistic, degrees of freedom and p-value of `test` as a sentence, followed by its notes."""
    notes = [note.message for note in test.notes]
    if math.isnan(test.p_value):
        return " ".join(["There is no test.", *notes])
    df_residual = round(test.df_residual, 1)
    statistic = f"χ²({test.df})" if math.isinf(df_residual) else f"F({test.df}, {df_residual:.10g})"
    p_value = format_p_value(test.p_value)
    relation = "" if p_value.startswith("<") else "= "
    method = "" if test.method == "F" else f"{test.method}: "
    return " ".join([f"{method}{statistic} = {format_number(test.statistic)}, p {relation}{p_value}.", *notes])


def build_interval_plot(title: str, result: pd.DataFrame, x_title: str, *, marks_zero: bool) -> Figure | None:
    """Return the estimates and intervals in `result` under `title`, or None if it has no estimate.

    `x_title` labels the axis, which includes a line at 0 if `marks_zero`.
    """
    defined = result[np.isfinite(result["estimate"])]
    if defined.empty:
        return None
    shown = defined.head(_MAX_PLOTTED_ROWS)
    y = -np.arange(len(shown), dtype=float)
    ticks = {float(at): truncate_label(str(label), _MAX_LABEL_LENGTH) for at, label in zip(y, shown.index, strict=True)}
    y_axis = build_axis("", (0.5 - len(shown), 0.5), ticks=ticks)
    estimates = shown["estimate"].to_numpy()
    bounds = shown[["conf_low", "conf_high"]].to_numpy()
    traces = [marks.build_reference_line("Zero", [0, 0], y_axis["range"], dash="solid")] if marks_zero else []
    if np.isfinite(bounds).any():
        traces.append(marks.build_lines("95% interval", bounds, y[:, None], width=2.5))
    traces.append(
        marks.build_points("Estimate", estimates, y, FIT_STYLE, size=10, hovertemplate="%{x:,.4~g}<extra></extra>")
    )
    x_range = compute_axis_range(estimates, bounds, 0 if marks_zero else estimates)
    hint = f"The first {len(shown)} of {len(defined):,}." if len(defined) > len(shown) else ""
    return build_figure(title, traces, build_axis(x_title, x_range), y_axis, hint=hint)
