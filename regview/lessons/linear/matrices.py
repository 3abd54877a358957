"""The view of a line as matrices: its predictions, and the two sides of the normal equations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.line import build_design_matrix
from regview.figures import marks
from regview.figures.canvas import build_canvas_figure
from regview.figures.common import build_data_trace
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE, TraceStyle
from regview.formatting import format_number
from regview.lessons.common import fit_line, to_line
from regview.lessons.linear.least_squares import get_axis_ranges
from regview.lessons.linear.line_editor import LineEditor, build_line_figure
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_MAX_VISIBLE_ROWS = 5
# Canvas coordinates. The unit of y is one line of text.
_MATRIX_X = 1.9
_TIMES_X = 3.95
_BETA_X = 5.0
_EQUALS_X = 6.05
_PRODUCT_X = 7.1
_RELATION_X = 8.15
_TARGET_X = 9.2
_COLUMN_WIDTH = 1.7
_UPPER_Y = 0.0
_LOWER_Y = -7.6
_LARGE_FONT = {"textfont": {"color": FOREGROUND_STYLE.light, "size": 20}}


def select_central_row(editor: LineEditor, sample: Sample) -> Sample:
    """Return the row of `sample` nearest to the pivot of `editor`, or the last row without an intercept."""
    row = int(sample.row_ids[np.abs(sample.x - editor.pivot).argmin()]) if editor.intercept else int(sample.row_ids[-1])
    axis_ranges = {name: sample.get_range(name) for name in (sample.predictor, sample.target)}
    return replace(sample, frame=sample.frame.loc[[row]], truth=None, axis_ranges=axis_ranges)


def build_matrix_frames(editor: LineEditor, sample: Sample, height: float) -> FrameFunction:
    """Show the predictions and normal equations on `sample` for the learner's line at `height`."""
    x = sample.x
    y = sample.y
    fit = fit_line(sample, editor.intercept)
    design = build_design_matrix(x, intercept=editor.intercept)
    best_line = to_line(fit)
    gram = design.T @ design
    cross_products = design.T @ y
    is_unique = not np.isnan(best_line.slope)
    static_traces = [
        *_build_matrix_traces("X", design, _MATRIX_X, _UPPER_Y),
        *_build_matrix_traces("y", y, _TARGET_X, _UPPER_Y, DATA_STYLE),
        *_build_matrix_traces("XᵀX", gram, _MATRIX_X, _LOWER_Y),
        *_build_matrix_traces("Xᵀy", cross_products, _TARGET_X, _LOWER_Y, DATA_STYLE),
    ]
    x_ends = np.array(get_axis_ranges(sample, editor.intercept)[0])
    background = [
        build_data_trace(sample, legend=False),
        *([marks.build_line("Best line", x_ends, best_line(x_ends), width=2)] if is_unique else []),
    ]
    sentence = (
        f"{_describe_columns(editor, sample)} {_describe_solutions(design, fit.terms['estimate'].tolist(), is_unique)}"
    )

    def build_frame(slope: float) -> ViewFrame:
        line = editor.make_line(slope, height)
        beta = np.array([line.intercept, slope][-design.shape[1] :])
        fitted = line(x)
        left_side = design.T @ fitted
        signs = ["×", "=", _choose_relation_sign(fitted, y), "×", "=", _choose_relation_sign(left_side, cross_products)]
        traces = [
            *static_traces,
            *_build_matrix_traces("β", beta, _BETA_X, _UPPER_Y, GUESS_STYLE),
            *_build_matrix_traces("ŷ", fitted, _PRODUCT_X, _UPPER_Y, GUESS_STYLE),
            *_build_matrix_traces("β", beta, _BETA_X, _LOWER_Y, GUESS_STYLE, key="β again"),
            *_build_matrix_traces("XᵀXβ", left_side, _PRODUCT_X, _LOWER_Y, GUESS_STYLE),
            _build_centered_labels(
                "Signs",
                [_TIMES_X, _EQUALS_X, _RELATION_X] * 2,
                [_UPPER_Y] * 3 + [_LOWER_Y] * 3,
                signs,
                FOREGROUND_STYLE,
            )
            | _LARGE_FONT,
        ]
        hint = "Predictions, then the normal equations."
        figures = [
            build_canvas_figure("As matrices", traces, (0, 10.3), (_LOWER_Y - 1.8, _UPPER_Y + 5), hint=hint),
            build_line_figure(editor, sample, line, background),
        ]
        readouts = [
            Readout("Your SSE", line.compute_sse(x, y), GUESS_STYLE),
            Readout("Best SSE", fit.summary["rss"], FIT_STYLE),
        ]
        return ViewFrame(figures, readouts, sentence)

    return build_frame


def _describe_columns(editor: LineEditor, sample: Sample) -> str:
    if editor.intercept:
        return f"In the design matrix X, the intercept multiplies a column of ones and the slope multiplies {sample.predictor}."
    return "With no intercept, X has no column of ones, so XᵀX is Σx² and Xᵀy is Σxy."


def _describe_solutions(design: FloatArray, estimates: Sequence[float], is_unique: bool) -> str:
    if is_unique:
        return f"The normal equations hold only for the best line, β = ({', '.join(map(format_number, estimates))})."
    if len(design) < design.shape[1]:
        return "X has more columns than rows, so every line through the point solves the normal equations."
    return "The columns of X are dependent, so many lines solve the normal equations."


def _choose_relation_sign(left: FloatArray, right: FloatArray) -> str:
    """Compare `left` and `right` in their displayed digits."""
    return "=" if all(format_number(a) == format_number(b) for a, b in zip(left, right, strict=True)) else "≠"


def _build_matrix_traces(
    name: str,
    values: FloatArray,
    center_x: float,
    center_y: float,
    style: TraceStyle = FOREGROUND_STYLE,
    *,
    key: str = "",
) -> list[Trace]:
    """Return `values` in brackets under `name` and the shape. The middle rows of a tall matrix are elided."""
    table = values.reshape(len(values), -1)
    key = key or name
    row_count, column_count = table.shape
    visible_rows = table if row_count <= _MAX_VISIBLE_ROWS else table[[*range(_MAX_VISIBLE_ROWS - 1), -1]]
    cells = [[format_number(value) for value in row] for row in visible_rows.tolist()]
    if row_count > _MAX_VISIBLE_ROWS:
        cells[-2] = ["⋮"] * column_count
    half_width = _COLUMN_WIDTH * column_count / 2
    half_height = len(cells) / 2
    x = center_x - half_width + _COLUMN_WIDTH * (np.arange(column_count) + 0.5)
    y = center_y + half_height - 0.5 - np.arange(len(cells))
    bracket_x = center_x + np.outer([-1, 1], half_width - np.array([0.12, 0, 0, 0.12]))
    top_y = center_y + half_height
    return [
        marks.build_lines(
            f"Brackets of {key}", bracket_x, center_y + half_height * np.array([1, 1, -1, -1]), style, legend=False
        ),
        _build_centered_labels(
            f"Shape of {key}",
            [center_x] * 2,
            [top_y + 1.5, top_y + 0.6],
            [name, f"{row_count} × {column_count}"],
            style,
        ),
        _build_centered_labels(
            key, np.tile(x, len(y)), np.repeat(y, column_count), [cell for row in cells for cell in row], style
        ),
    ]


def _build_centered_labels(
    name: str, x: FloatArray | list[float], y: FloatArray | list[float], texts: list[str], style: TraceStyle
) -> Trace:
    return marks.build_labels(name, x, y, texts, style, position="middle center")
