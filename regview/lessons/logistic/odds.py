"""The view of one fitted curve on three scales: probability, odds and log-odds."""

import math

import numpy as np

from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import AxisRange, Figure, build_axis, build_figure, compute_axis_range
from regview.figures.common import build_extrapolation_region, build_fit_traces
from regview.figures.palette import FIT_STYLE
from regview.formatting import count_ratio_digits, format_number, format_ratio
from regview.lessons.common import format_ratio_interval, predict_at
from regview.lessons.logistic.model import LogisticViewModel, build_class_traces, build_probability_axis, build_x_grid
from regview.lessons.logistic.odds_ratios import compute_round_step, format_step
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_MAX_DRAWN_ODDS = 12.0
_MAX_LOG_ODDS = 700.0  # math.exp overflows at about 709.8.


def get_slider_marks(sample: Sample) -> dict[float, str]:
    """Return labels for notable x values that lie outside the data in `sample`."""
    if sample.key == "challenger" and sample.predictor == "temperature":
        return {31.0: "launch"}
    return {}


def compute_prediction_range(sample: Sample) -> AxisRange:
    """Return an x range that extends past the data in `sample` and includes its slider marks."""
    return compute_axis_range(compute_axis_range(sample.x, padding=0.15), list(get_slider_marks(sample)), padding=0.03)


def get_odds_ratio_label(step_size: float) -> str:
    """Return the label of the odds ratio for a rise of `step_size`."""
    return "Odds ratio" if step_size == 1 else f"Odds ratio, per {format_number(step_size)}"


def build_odds_frames(model: LogisticViewModel, x_positions: list[float]) -> FrameFunction:
    """Return frames by x of the curve of `model`. Predictions at the slider's `x_positions` are computed once."""
    sample = model.sample
    digits = sample.count_digits(sample.predictor, 3)
    data_range = compute_axis_range(sample.x, padding=0)
    static_figures = _build_scale_figures(model, data_range)
    step_size = compute_round_step(sample, sample.predictor)
    odds_ratio, ratio_low, ratio_high = model.fit.odds_ratios_per(np.array([1, step_size])).iloc[-1]
    static_readouts = [
        Readout(
            get_odds_ratio_label(step_size),
            odds_ratio,
            FIT_STYLE,
            full_width=step_size != 1,
            digits=count_ratio_digits(odds_ratio, 4),
        ),
        Readout("Its 95% confidence interval", format_ratio_interval(ratio_low, ratio_high), full_width=True),
    ]
    step = format_step(sample, sample.predictor, step_size)
    effect = f"A rise of {step} adds {format_number(step_size * model.curve.log_odds.slope, 3)} to the log-odds"
    effect += "." if np.isnan(odds_ratio) else f", which multiplies the odds by {format_ratio(odds_ratio)}."
    extrapolation_warning = (
        f"This is an extrapolation: the data run from {format_number(data_range[0], digits)} "
        f"to {sample.format_position(sample.predictor, data_range[1], 3)}, "
        "and nothing has checked the curve's shape out here."
    )
    predictions = dict(zip(x_positions, _predict_rows(model, x_positions).tolist(), strict=True))
    notes = model.notes

    def build_frame(x: float) -> ViewFrame:
        log_odds, probability, low, high = predictions[x] if x in predictions else _predict_rows(model, [x])[0]
        odds = math.exp(log_odds) if log_odds < _MAX_LOG_ODDS else np.nan
        drawn_odds = odds if odds < _MAX_DRAWN_ODDS else _MAX_DRAWN_ODDS
        figures = []
        for figure, y in zip(static_figures, (probability, drawn_odds, log_odds), strict=True):
            handle = marks.build_drag_handle("Predict at", [x], [y], drag_id="x_handle", drag_axes="x")
            figures.append(figure | {"data": [*figure["data"], handle]})
        readouts = [
            Readout("Probability", probability),
            Readout("Odds", odds),
            Readout("Log-odds", log_odds),
            *static_readouts,
        ]
        sentence = (
            f"With {sample.predictor} at {sample.format_position(sample.predictor, x)}, "
            f"“{model.positive}” has probability {format_ratio(probability, 4)}"
        )
        sentence += ". " if math.isnan(low) else f" (95% interval {format_ratio_interval(low, high)}). "
        sentence += effect if data_range[0] <= x <= data_range[1] else extrapolation_warning
        return ViewFrame(figures, readouts, sentence, notes, equal_widths=True)

    return build_frame


def _build_scale_figures(model: LogisticViewModel, data_range: AxisRange) -> list[Figure]:
    """Return the probability, odds and log-odds figures, without their drag handles."""
    sample = model.sample
    x_range = compute_prediction_range(sample)
    x_grid = build_x_grid(x_range)
    x_axis = sample.build_axis(sample.predictor, x_range)
    log_odds = model.curve.log_odds(x_grid)
    odds = np.exp(np.minimum(log_odds, 2 * math.log(_MAX_DRAWN_ODDS)))  # Clipped well above the axis, to stay finite.
    probability_axis = build_probability_axis(model)
    odds_axis = build_axis("Odds", (-0.4, _MAX_DRAWN_ODDS + 0.4))
    log_odds_axis = build_axis("Log-odds", compute_axis_range(log_odds))

    *bands, curve = build_fit_traces(model.curve_label, x_grid, predict_at(model.fit, sample, x_grid))
    probability_traces = [build_extrapolation_region(data_range, x_range, probability_axis["range"], legend=False)]
    if not model.penalty:
        probability_traces += bands
    probability_traces += [*build_class_traces(model, legend=False), curve]
    odds_traces = [
        build_extrapolation_region(data_range, x_range, odds_axis["range"], legend=False),
        marks.build_line("p / (1 − p)", x_grid, odds),
    ]
    log_odds_traces = [
        build_extrapolation_region(data_range, x_range, log_odds_axis["range"], legend=True),
        marks.build_line("Log of the odds", x_grid, log_odds),
    ]
    return [
        build_figure("Probability p", probability_traces, x_axis, probability_axis, hint="A sigmoid."),
        build_figure("Odds", odds_traces, x_axis, odds_axis, hint=f"An exponential, drawn up to {_MAX_DRAWN_ODDS:g}."),
        build_figure("Log-odds", log_odds_traces, x_axis, log_odds_axis, hint="A straight line."),
    ]


def _predict_rows(model: LogisticViewModel, x_values: list[float]) -> FloatArray:
    predictions = predict_at(model.fit, model.sample, x_values)
    return predictions[["log_odds", "fitted", "conf_low", "conf_high"]].to_numpy()
