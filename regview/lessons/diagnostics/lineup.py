"""The lineup view: the learner picks the real residual plot from among plots simulated under the model."""

import numpy as np

from regcore.diagnostics import generate_lineup
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, compute_axis_range
from regview.figures.common import build_residual_points
from regview.figures.marks import Trace
from regview.figures.palette import GUESS_STYLE, REFERENCE_STYLE, TRUTH_STYLE, TraceStyle
from regview.formatting import format_percent
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel
from regview.live.frame import Readout, ViewFrame

# All panels are in one figure. Each is a unit square, and they are numbered from 1 in row-major order.
GRID_SIZE = 3
PANEL_COUNT = GRID_SIZE**2
_PANEL_ROWS, _PANEL_COLUMNS = np.divmod(np.arange(PANEL_COUNT), GRID_SIZE)
_UNIT_INTERVAL = np.array([0, 1])


def build_lineup_frame(model: DiagnosticsViewModel, strength: float, seed: int, picked_panel: int) -> ViewFrame:
    """Return a lineup, drawn from `seed`, of the fit of `model` at `strength`. `picked_panel` is 0 before a pick."""
    lineup = generate_lineup(model.get_fit(strength), PANEL_COUNT, seed)
    real_panel = lineup.real_index + 1
    low, high = compute_axis_range(lineup.fitted, padding=0.12)
    lefts = _PANEL_COLUMNS[:, None]
    tops = -_PANEL_ROWS[:, None]
    x = lefts + (lineup.fitted - low) / (high - low)
    y = tops - 0.5 + 0.42 * lineup.residuals / np.abs(lineup.residuals).max()
    borders = marks.compute_rectangle_vertices(lefts + _UNIT_INTERVAL, tops - _UNIT_INTERVAL)
    numbers = map(str, range(1, PANEL_COUNT + 1))
    traces = [
        marks.build_lines("Panels", *borders, REFERENCE_STYLE, legend=False),
        marks.build_lines("Zero", lefts + _UNIT_INTERVAL, tops - 0.5, REFERENCE_STYLE, dash="dot", legend=False),
        build_residual_points(x.ravel(), y.ravel(), size=marks.get_marker_size(len(lineup.fitted), 5)),
        marks.build_labels("Numbers", _PANEL_COLUMNS + 0.045, -_PANEL_ROWS - 0.13, numbers, position="middle center"),
        # This handle is outside the axes. It only reports the coordinates of a click.
        marks.build_drag_handle("Pick", [-GRID_SIZE], [GRID_SIZE], drag_id="pick", drag_anywhere=True),
        _build_outline("Your pick", picked_panel, 0.005, GUESS_STYLE),
        _build_outline("Real residuals", real_panel if picked_panel else 0, 0.02, TRUTH_STYLE),
    ]
    x_axis = build_axis(
        "Fitted value, in each panel", (-0.01, GRID_SIZE + 0.01), ticks={}, showgrid=False, showline=False
    )
    y_axis = build_axis("Residual, in each panel", (-GRID_SIZE - 0.01, 0.01), ticks={}, showgrid=False, showline=False)
    readouts = [
        Readout("Your pick", picked_panel or "not yet", GUESS_STYLE),
        Readout("Real panel", real_panel if picked_panel else "hidden", TRUTH_STYLE),
        Readout("Chance of a lucky guess", format_percent(1 / PANEL_COUNT), full_width=True),
    ]
    figure = build_figure("Which one is real?", traces, x_axis, y_axis)
    return ViewFrame([figure], readouts, _describe_pick(picked_panel, real_panel))


def locate_panel(x: float, y: float) -> int:
    """Return the number of the panel nearest to the figure coordinates (`x`, `y`)."""
    column, row = np.clip([x, -y], 0, GRID_SIZE - 1).astype(int)
    return int(row * GRID_SIZE + column + 1)


def _build_outline(name: str, panel: int, inset: float, style: TraceStyle) -> Trace:
    """Outline `panel`. For panel 0 the trace is empty rather than absent, because adding one redraws the figure."""
    if not panel:
        return marks.build_line(name, [], [], style)
    edges = np.array([inset, 1 - inset])
    x, y = marks.compute_rectangle_vertices(_PANEL_COLUMNS[panel - 1] + edges, -_PANEL_ROWS[panel - 1] - edges)
    return marks.build_line(name, x[0], y[0], style)


def _describe_pick(picked_panel: int, real_panel: int) -> str:
    if not picked_panel:
        return (
            f"One panel holds the real residuals. The other {PANEL_COUNT - 1} show what chance alone leaves when the "
            "model is right. Click the one that looks different."
        )
    if picked_panel == real_panel:
        return (
            f"You found it. A blind guess does that 1 time in {PANEL_COUNT}, "
            "so this is some evidence that the pattern is real."
        )
    return (
        f"The real one is panel {real_panel}. "
        "If it looks much like the others, the plot gives little reason to doubt the model."
    )
