"""The view of the least-squares line: its interpretation and its predictions."""

import numpy as np

import regcore
from regcore.line import Line, compute_correlation
from regview.figures import marks
from regview.figures.axes import AxisRange, compute_axis_range, compute_symmetric_range, extend_axis_range
from regview.figures.common import (
    build_data_trace,
    build_extrapolation_region,
    build_fit_traces,
    build_residual_figure,
    build_residual_points,
    build_scatter_figure,
)
from regview.figures.palette import (
    FIT_STYLE,
    FOREGROUND_STYLE,
    LINEAR_BASELINE_STYLE,
)
from regview.formatting import format_number, format_quantity, format_signed_term
from regview.lessons.common import fit_line, format_interval, predict_at, to_line
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


def get_axis_ranges(sample: Sample, intercept: bool) -> tuple[AxisRange, AxisRange]:
    """Return the x and y ranges of `sample`. Without an `intercept`, they include the origin."""
    x_range = sample.get_range(sample.predictor)
    y_range = sample.get_range(sample.target)
    if intercept:
        return x_range, y_range
    return compute_axis_range(x_range, 0, padding=0.02), compute_axis_range(y_range, 0, padding=0.02)


def get_prediction_range(sample: Sample, intercept: bool) -> AxisRange:
    """Return the x range of `sample`, padded on both sides for extrapolation."""
    return compute_axis_range(get_axis_ranges(sample, intercept)[0], padding=0.25)


def format_equation(line: Line, digits: int = 3) -> str:
    """Return `line` as an equation with `digits` significant digits."""
    if not line.intercept:
        return f"ŷ = {format_number(line.slope, digits)}x"
    return f"ŷ = {format_number(line.intercept, digits)} {format_signed_term(line.slope, digits)}x"


def format_one_unit(unit: str) -> str:
    """Return one of `unit`: "1 year", "1 mm". A phrase has no rule for its singular, so it is put in parentheses."""
    if " " in unit:
        return f"1 unit ({unit})"
    return f"1 {unit.removesuffix('s') or 'unit'}"


def interpret_coefficients(fit: regcore.Fit, sample: Sample) -> str:
    """Return what the slope and intercept of `fit` mean, in the units of `sample`."""
    line = to_line(fit)
    x = sample.predictor
    y = sample.target
    if np.isnan(line.slope):
        return f"{x} does not vary enough to give a slope."
    change = f"{format_quantity(abs(line.slope), sample.get_unit(y), 3)} {'lower' if line.slope < 0 else 'higher'}"
    if not line.slope:
        change = "the same"
    text = f"On the best line, {y} is {change} where {x} is {format_one_unit(sample.get_unit(x))} higher."
    if not fit.model_frame.design.has_intercept:
        return text
    margin = 0.1 * np.ptp(sample.x)
    caveat = "" if sample.x.min() - margin <= 0 <= sample.x.max() + margin else ", which means little outside the data"
    return f"{text} At {x} = 0 it is {format_quantity(line.intercept, sample.get_unit(y), 3)}{caveat}."


def _describe_reverse_fit(sample: Sample, *, is_exact: bool) -> str:
    correlation = compute_correlation(sample.x, sample.y)
    if np.isnan(correlation):
        return f"{sample.predictor} and {sample.target} do not both vary, so they have no correlation."
    outcome = "but here there are none, so the two lines coincide" if is_exact else "and so has its own best line"
    return (
        f"Predicting {sample.predictor} from {sample.target} counts horizontal misses, {outcome}. "
        f"The correlation has no direction: it is {format_number(correlation, 3)} both ways."
    )


def build_prediction_frames(
    original: Sample, sample: Sample, intercept: bool, x_values: list[float], shows_reverse: bool
) -> FrameFunction:
    """Show the line fitted to `sample` and its prediction at each of `x_values`. The unedited `original` sets the axes."""
    fit = fit_line(sample, intercept)
    x = sample.x
    original_fit = fit if sample is original else fit_line(original, intercept)
    line = to_line(fit)
    x_range = get_prediction_range(original, intercept)
    y_range = compute_axis_range(get_axis_ranges(sample, intercept)[1], padding=0.25)
    y_range = extend_axis_range(y_range, to_line(original_fit)(np.array(x_range)))
    grid = np.linspace(*x_range, 41)
    fit_traces = build_fit_traces("Best line", grid, predict_at(fit, sample, grid), prediction_band=True)
    background = [build_extrapolation_region(x, x_range, y_range), *fit_traces, build_data_trace(sample, legend=False)]
    interpretation = interpret_coefficients(fit, sample)
    if shows_reverse:
        reverse_line = to_line(regcore.fit(sample.frame, sample.predictor, [sample.target], intercept=intercept))
        background.append(marks.build_line("x from y", reverse_line(np.array(y_range)), y_range, LINEAR_BASELINE_STYLE))
        interpretation = _describe_reverse_fit(sample, is_exact=not fit.summary["rss"])
    residual_trace = build_residual_points(x, fit.rows["residual"].to_numpy())
    residual_range = compute_symmetric_range(original_fit.rows["residual"], padding=0.6)
    residual_range = (
        residual_range
        if np.abs(residual_trace["y"]).max() < residual_range[1]
        else compute_symmetric_range(residual_trace["y"])
    )
    residual_figure = build_residual_figure(
        [residual_trace],
        sample.build_axis(sample.predictor),
        residual_range,
        sample.get_unit(sample.target),
        "Observed minus fitted.",
    )
    fit_readouts = [
        Readout("Slope", line.slope, FIT_STYLE),
        Readout("Intercept", line.intercept, FIT_STYLE),
        Readout("R²", fit.summary["r2"]),
    ]
    predictions = dict(zip(x_values, predict_at(fit, sample, x_values).itertuples(), strict=True))

    def build_frame(new_x: float) -> ViewFrame:
        row = predictions.get(new_x) or next(predict_at(fit, sample, [new_x]).itertuples())
        prediction_traces = [
            marks.build_reference_line(
                "Prediction interval",
                [new_x] * 2,
                [row.pred_low, row.pred_high],
                FOREGROUND_STYLE,
                dash="solid",
                width=2,
            ),
            marks.build_drag_handle("Predict at", [new_x], [row.fitted], drag_id="x_handle", drag_axes="x"),
        ]
        confidence_interval = format_interval(row.conf_low, row.conf_high)
        prediction_interval = format_interval(row.pred_low, row.pred_high)
        readouts = [
            *fit_readouts,
            Readout("Prediction", row.fitted),
            Readout("Confidence interval, mean", confidence_interval, full_width=True),
            Readout("Prediction interval, new row", prediction_interval, full_width=True),
        ]
        warning = (
            f" {sample.predictor} = {sample.format_position(sample.predictor, new_x)} is outside the data: an extrapolation."
            if row.extrapolated
            else ""
        )
        hint = "Drag the ring or a point. Gray is extrapolation."
        main_figure = build_scatter_figure(
            "The best line", sample, [*background, *prediction_traces], x_range=x_range, y_range=y_range, hint=hint
        )
        return ViewFrame([main_figure, residual_figure], readouts, interpretation + warning, fit.notes)

    return build_frame
