"""The view of each check's alarm rate on simulated data with each fault."""

from functools import lru_cache

import numpy as np

from regcore.diagnostics import FAULTS
from regcore.diagnostics.simulation import simulate_alarms
from regcore.diagnostics.verdicts import CHECK_TITLES
from regcore.formatting import format_count
from regcore.linalg.arrays import BoolArray, FloatArray
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, REFERENCE_STYLE, TraceStyle
from regview.formatting import format_percent
from regview.live.frame import FrameFunction, Readout, ViewFrame

FAULT_LABELS = frozendict(curve="Curve", funnel="Funnel", clusters="Clusters", extreme="Extremes", time="Time")
MAX_RUN_COUNT = 40
_ALARM_COLUMNS = (*CHECK_TITLES, "any")
_UNIT_INTERVAL = np.array([0, 1])


def build_alarm_rates_view(strength: float, seed: int) -> FrameFunction:
    """Return the frames, by number of runs, of a grid of alarm rates at `strength`, with seeds from `seed` up."""
    cumulative_counts = _count_alarms(strength, seed)
    column_labels = [*CHECK_TITLES.values(), "Any"]
    row_labels = ["Clean", *FAULT_LABELS.values()]
    columns, rows = np.meshgrid(np.arange(len(column_labels)), np.arange(len(row_labels)))
    is_matching_check = np.zeros(rows.shape, dtype=bool)
    for row, fault in enumerate(FAULT_LABELS, 1):
        is_matching_check[row, _ALARM_COLUMNS.index(FAULTS[fault].check_name)] = True
    x_axis = build_axis(
        "Check", (-0.5, len(column_labels) - 0.5), ticks=dict(enumerate(column_labels)), showgrid=False, showline=False
    )
    y_axis = build_axis(
        "Data", (len(row_labels) - 0.5, -0.6), ticks=dict(enumerate(row_labels)), showgrid=False, showline=False
    )

    def build_bars(
        name: str, cells: BoolArray, rates: FloatArray, style: TraceStyle, opacity: float, legend: bool = True
    ) -> Trace:
        x_ranges = columns[cells][:, None] - 0.42 + 0.84 * rates[cells][:, None] * _UNIT_INTERVAL
        y_ranges = rows[cells][:, None] + 0.3 * _UNIT_INTERVAL
        return marks.build_rectangles(name, x_ranges, y_ranges, style, fill_opacity=opacity, legend=legend)

    all_cells = np.ones_like(is_matching_check)
    background = build_bars("Every data set", all_cells, np.ones(rows.shape), REFERENCE_STYLE, 0.15, legend=False)

    def build_frame(slider_value: float) -> ViewFrame:
        run_count = int(slider_value)
        counts = cumulative_counts[run_count - 1]
        rates = counts / run_count
        traces = [
            background,
            build_bars("The check meant for that fault", is_matching_check, rates, FIT_STYLE, 0.95),
            build_bars("Other alarms", ~is_matching_check, rates, REFERENCE_STYLE, 0.75),
            marks.build_labels("Rates", columns.ravel(), rows.ravel(), map(format_percent, rates.ravel())),
        ]
        readouts = [
            Readout("False alarms", format_percent(rates[0, -1])),
            Readout("Faults caught", format_percent(rates[is_matching_check].mean()), FIT_STYLE),
        ]
        sentence = (
            f"Of {format_count(run_count, 'clean data set')}, {counts[0, -1]:.0f} set off an alarm by chance (top row). "
            "A strong fault can set off other checks besides its own, so fix one thing and then look again."
        )
        figure = build_figure("How often each check raises an alarm", traces, x_axis, y_axis)
        return ViewFrame([figure], readouts, sentence)

    return build_frame


def _count_alarms(strength: float, seed: int) -> FloatArray:
    """Return cumulative alarm counts with shape (runs, clean data and then each fault, _ALARM_COLUMNS)."""
    alarms = [_simulate_alarms("curve", 0.0, seed)]
    alarms += [_simulate_alarms(fault, strength, seed) for fault in FAULT_LABELS]
    return np.stack(alarms, axis=1).cumsum(axis=0)


@lru_cache(maxsize=128)
def _simulate_alarms(fault: str, strength: float, seed: int) -> FloatArray:
    """Return 0 or 1 for each run and column. Sessions share the result, which takes MAX_RUN_COUNT fits."""
    return simulate_alarms(fault, strength, MAX_RUN_COUNT, seed, with_group=True)[list(_ALARM_COLUMNS)].to_numpy(float)
