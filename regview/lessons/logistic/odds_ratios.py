"""The forest plot of each predictor's odds ratio."""

import math

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.sigmoid import compute_mean_cross_entropy
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure, compute_axis_range, compute_log_ticks
from regview.figures.palette import FIT_STYLE
from regview.formatting import format_number, format_p_value, format_quantity, format_ratio, truncate_label
from regview.lessons.common import format_ratio_interval
from regview.lessons.logistic.model import LogisticViewModel
from regview.lessons.sample import Sample
from regview.live.frame import Readout, ViewFrame

_MAX_DRAWN_RATIO = 1e4  # Wider intervals are clipped by the axis, so that the others stay readable.
_MAX_UNIT_STEP_SD = 100  # For a predictor that varies more, one unit is too small a step to change the odds visibly.


def compute_round_step(sample: Sample, name: str) -> float:
    """Return 1, or for a column `name` of `sample` with a large SD, the largest power of ten below that SD."""
    sd = float(sample.get_column(name).std())
    return 1.0 if sd < _MAX_UNIT_STEP_SD else 10.0 ** math.floor(math.log10(sd))


def format_step(sample: Sample, name: str, step_size: float) -> str:
    """Return `step_size` in the unit of the column `name` of `sample`, such as "one unit" or "1000 dollars"."""
    if step_size == 1:
        return "one unit"
    return format_quantity(step_size, sample.get_unit(name).removesuffix(" since 1970") or "units")


def compute_step_sizes(sample: Sample, per_unit: bool) -> FloatArray:
    """Return the step for each term's odds ratio, intercept first: a round one if `per_unit`, else its SD in `sample`."""
    if per_unit:
        return np.array([1.0, *(compute_round_step(sample, name) for name in sample.predictors)])
    return np.array([1.0, *(sample.get_column(name).std() for name in sample.predictors)])


def build_odds_ratio_frame(model: LogisticViewModel, per_unit: bool) -> ViewFrame:
    """Plot the odds ratios of `model`, for a round step if `per_unit` and one standard deviation otherwise."""
    fit = model.fit
    sample = model.sample
    step_sizes = compute_step_sizes(sample, per_unit)
    step_label = "one unit" if per_unit else "one standard deviation"
    ratios = fit.odds_ratios_per(step_sizes).to_numpy()[1:]
    step_captions = [f"per {format_number(size)}: " if per_unit and size != 1 else "" for size in step_sizes[1:]]
    figures = [_build_forest_plot(model, ratios, "one step" if any(step_captions) else step_label, step_captions)]
    readouts = [Readout("Cross-entropy", compute_mean_cross_entropy(fit)), Readout("Rows", fit.summary["n"])]
    if model.separation_message:
        notes = ["Turn on Penalized fit for finite estimates.", *model.notes]
        return ViewFrame(figures, readouts, model.separation_message, notes)
    if np.isnan(ratios[0, 0]):
        return ViewFrame(figures, readouts, f"No odds ratio can be given for {sample.predictor}.", model.notes)
    step = f"{step_label}, {format_number(step_sizes[1], 3)},"
    if per_unit:
        step = format_step(sample, sample.predictor, step_sizes[1])
    condition = ", with the other predictors equal" if len(sample.predictors) > 1 else ""
    sentence = (
        f"Where {sample.get_label(sample.predictor)} is {step} higher, "
        f"the odds of “{model.positive}” are {format_ratio(ratios[0, 0])} times as large{condition}. "
        "This compares odds, not probabilities, and shows no cause."
    )
    return ViewFrame(figures, readouts, sentence, model.notes)


def _build_forest_plot(
    model: LogisticViewModel, ratios: FloatArray, step_label: str, step_captions: list[str]
) -> Figure:
    """Plot `ratios`, whose rows hold each predictor's estimate, lower bound and upper bound, after `step_captions`."""
    predictors = model.sample.predictors
    log_ratios = np.log(ratios.clip(1 / _MAX_DRAWN_RATIO, _MAX_DRAWN_RATIO))
    x_min, x_max = np.exp(compute_axis_range(log_ratios, [-0.7, 0.7], padding=0.2))
    y = -np.arange(float(len(predictors)))
    y_range = (0.4 - len(predictors), 0.9)
    p_values = model.fit.terms["p_value"].iloc[1:]
    labels = [
        caption + _format_estimate(ratio, low, high, p_value)
        for caption, (ratio, low, high), p_value in zip(step_captions, ratios.tolist(), p_values, strict=True)
    ]
    traces = [
        marks.build_reference_line("No association", [1, 1], y_range, legend=True),
        None if model.penalty else marks.build_lines("95% interval", ratios[:, 1:], y[:, None], width=3),
        marks.build_points(model.curve_label if model.penalty else "Estimate", ratios[:, 0], y, FIT_STYLE, size=12),
        marks.build_labels("Values", [x_max] * len(predictors), y + 0.12, labels, position="top left"),
    ]
    x_ticks = compute_log_ticks((x_min, x_max), 8)
    x_axis = build_axis(f"Odds ratio for {step_label} more, log scale", (x_min, x_max), log=True, ticks=x_ticks)
    y_ticks = {tick: truncate_label(name, 20) for tick, name in zip(y.tolist(), predictors, strict=True)}
    y_axis = build_axis("", y_range, ticks=y_ticks)
    return build_figure(f"Odds that {model.event_label}", traces, x_axis, y_axis, hint="Right of 1 means higher odds.")


def _format_estimate(ratio: float, low: float, high: float, p_value: float) -> str:
    if np.isnan(ratio):
        return "no finite estimate" if np.isnan(p_value) else "too extreme to write in these units"
    if np.isnan(p_value):
        return format_ratio(ratio)
    return f"{format_ratio(ratio)} ({format_ratio_interval(low, high)}), p-value {format_p_value(p_value)}"
