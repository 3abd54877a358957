"""The figures specific to this page: scatter plots, effects, coefficients, residuals and fold scores.

A figure of rows draws a sample of a large table, unless its builder is called with `all_rows`.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from regcore.analysis import Effect, compute_term_scales, effect, predict, rows_to_plot
from regcore.analysis.level_order import order_fit_terms
from regcore.design.variables import is_date_column
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Structure
from regcore.project import Analysis, ComparisonResult
from regview.figures import marks
from regview.figures.axes import Axis, Figure, build_axis, build_figure, compute_axis_range
from regview.figures.marks import Trace
from regview.figures.palette import (
    FIT_STYLE,
    FOREGROUND_STYLE,
    GUESS_STYLE,
    HELD_OUT_STYLE,
    RESIDUAL_STYLE,
    get_series_style,
)
from regview.formatting import format_number, truncate_label
from regview.workbench.column_labels import SENTENCE_LENGTH, TICK_LENGTH, abbreviate_column, format_column_title
from regview.workbench.data_marks import add_jitter, build_column_axis, build_row_points, encode_coordinates
from regview.workbench.equations import format_fitted_label

_MAX_PLOTTED_TERMS = 15
_LEVEL_DODGE = 0.12  # The horizontal distance between curves at one level of a categorical predictor.
_SCORE_DODGE = 0.14  # The vertical distance of a pooled score from its folds.
_MAX_BASELINE_MULTIPLE = 4  # The axis limit, so that one divergent model does not compress the others.
_X_HOVER_TEMPLATE = "%{x:,.4~g}<extra></extra>"


def build_scatter_plot(analysis: Analysis, x_name: str, *, all_rows: bool = False) -> tuple[Figure, int]:
    """Return a plot of the target of `analysis` against the column `x_name`, and the number of rows that have both."""
    table = analysis.table
    y_name = analysis.target
    rows = analysis.training_frame[[x_name, y_name]].dropna()
    x, x_levels = encode_coordinates(rows[x_name])
    y, y_levels = encode_coordinates(rows[y_name])
    positions = np.arange(len(rows)) if all_rows else rows_to_plot([x, y])
    x = add_jitter(x[positions], x_levels, positions)
    y = add_jitter(y[positions], y_levels, positions, seed=1)
    is_numeric = not (x_levels or y_levels or is_date_column(rows[x_name]))
    points = build_row_points("Data", x, y, rows.index[positions], hover_coordinates=is_numeric, legend=False)
    title = f"{abbreviate_column(table, y_name)} against {abbreviate_column(table, x_name)}"
    x_axis = build_column_axis(table, x_name, x, x_levels)
    y_axis = build_column_axis(table, y_name, y, y_levels)
    return build_figure(title, [points], x_axis, y_axis), len(rows)


def build_effect_plot(
    analysis: Analysis,
    predictor: str,
    typed_row: Mapping[str, Any] | None = None,
    level: float = 0.95,
    *,
    all_rows: bool = False,
) -> Figure:
    """Return the effect of `predictor` in `analysis`, with intervals at `level`.

    With `typed_row`, the curve passes through that row, and its prediction is marked.
    """
    fit = analysis.fit
    table = analysis.table
    positions = np.arange(len(fit.rows)) if all_rows else analysis.sample_positions(predictor)
    result = effect(fit, predictor, positions, typed_row, level)
    x = add_jitter(result.x, result.levels, positions)
    points = build_row_points(
        "Rows, adjusted for the other predictors" if result.adjusted else "Data",
        x,
        result.y,
        fit.rows.index[positions],
        hover_coordinates=not (result.levels or is_date_column(table.frame[predictor])),
    )
    traces = [points, *_build_effect_traces(analysis, result, level)]
    x_values = [result.grid, x]
    y_values = [result.y]
    for curve in result.curves.values():
        y_values += [curve[key].to_numpy() for key in ("fitted", "conf_low", "conf_high") if key in curve]

    if typed_row is not None and np.isfinite(result.reference_x):
        prediction = predict(fit, pd.DataFrame([typed_row]), level).iloc[0]
        bounds = [prediction.get("pred_low", np.nan), prediction.get("pred_high", np.nan)]
        if np.isfinite(bounds).all():
            name = f"{level:.0%} prediction interval"
            traces.append(marks.build_line(name, [result.reference_x] * 2, bounds, GUESS_STYLE))
        traces.append(marks.build_marker("Your values", result.reference_x, prediction["fitted"], GUESS_STYLE))
        x_values.append(np.array([result.reference_x]))
        y_values.append(np.array([*bounds, prediction["fitted"]]))

    is_back_transformed = bool(typed_row) and fit.model_frame.target_inverse is not None
    if is_back_transformed or format_fitted_label(fit) == analysis.target:
        y_title = format_column_title(table, analysis.target)
    else:
        y_title = truncate_label(format_fitted_label(fit, partial(abbreviate_column, table)), SENTENCE_LENGTH)
    hint = ""
    if len(fit.model_frame.values) > 1:
        hint = "Others at their mean or commonest level." if typed_row is None else "Others as typed."
    x_axis = build_column_axis(table, predictor, np.concatenate(x_values), result.levels)
    y_axis = build_axis(y_title, compute_axis_range(*y_values))
    return build_figure(f"Effect of {abbreviate_column(table, predictor)}", traces, x_axis, y_axis, hint=hint)


def build_coefficient_plot(analysis: Analysis) -> Figure | None:
    """Return the estimates of `analysis` per standard deviation of each term, or None if it has no such terms."""
    if analysis.model.definition.structure is not Structure.LINEAR:
        return None
    fit = analysis.fit
    terms = fit.model_frame.design.terms
    table = fit.terms.iloc[max(fit.threshold_count - 1, 0) :]  # The last threshold takes the intercept's row.
    if "absorb" in fit.spec.parameters:  # The intercept has no row.
        table = table.reindex(fit.model_frame.design.term_names)
    equation_count = len(table) // len(terms)
    scales = np.tile(compute_term_scales(fit), equation_count)
    is_slope = np.tile([bool(term.parts) for term in terms], equation_count)
    scaled = table[["estimate", "conf_low", "conf_high"]].mul(scales, axis=0)
    scaled = scaled[is_slope & np.isfinite(scaled["estimate"])]
    display_ranks = {name: rank for rank, name in enumerate(fit.terms.index[order_fit_terms(fit)])}
    scaled = scaled.sort_index(key=lambda names: names.map(display_ranks))
    if scaled.empty:
        return None
    largest = scaled[scaled["estimate"].abs().rank(method="first", ascending=False) <= _MAX_PLOTTED_TERMS]
    y, y_axis = _build_label_axis(_abbreviate_term(analysis, term) for term in largest.index)
    bounds = largest[["conf_low", "conf_high"]].to_numpy()
    traces = [marks.build_reference_line("No effect", [0, 0], y_axis["range"], dash="solid")]
    if np.isfinite(bounds).any():
        traces.append(marks.build_lines("95% interval", bounds, y[:, None], width=2.5))
    estimates = largest["estimate"].to_numpy()
    traces.append(marks.build_points("Estimate", estimates, y, FIT_STYLE, size=10, hovertemplate=_X_HOVER_TEMPLATE))
    hint = "Scaled so that units do not matter."
    if any(basis.degree > 1 for basis in fit.model_frame.design.polynomials.values()):
        hint = "Judge a curve's powers together, as the readings below do."
    if len(scaled) > _MAX_PLOTTED_TERMS:
        hint = f"The {_MAX_PLOTTED_TERMS} largest of {len(scaled):,}."
    x_axis = build_axis("Estimate (numbers: per SD)", compute_axis_range(largest.to_numpy(), 0))
    return build_figure("Coefficients", traces, x_axis, y_axis, hint=hint)


def build_residual_plot(analysis: Analysis, *, all_rows: bool = False) -> Figure:
    """Return the residuals of `analysis` against its fitted values."""
    rows = analysis.fit.rows if all_rows else analysis.fit.rows.iloc[analysis.plotted_positions]
    fitted = rows["fitted"].to_numpy()
    residuals = rows["residual"].to_numpy()
    x_axis = build_axis("Fitted value", compute_axis_range(fitted))
    y_axis = build_axis("Residual", compute_axis_range(residuals, 0))
    traces = [
        marks.build_reference_line("Zero", x_axis["range"], [0, 0], dash="solid"),
        build_row_points(
            "Residuals", fitted, residuals, rows.index, style=RESIDUAL_STYLE, symbol="circle", legend=False
        ),
    ]
    return build_figure("Residuals against fitted", traces, x_axis, y_axis, hint="Good: no bend.")


def build_agreement_plot(analysis: Analysis, *, all_rows: bool = False) -> Figure:
    """Return the observed values of `analysis` against its fitted values."""
    rows = analysis.fit.rows if all_rows else analysis.fit.rows.iloc[analysis.plotted_positions]
    fitted = rows["fitted"].to_numpy()
    observed = fitted + rows["residual"].to_numpy()
    axis_range = compute_axis_range(fitted, observed)
    traces = [
        marks.build_reference_line("Equal", axis_range, axis_range),
        build_row_points("Data", fitted, observed, rows.index, legend=False),
    ]
    x_axis = build_axis("Fitted value", axis_range)
    y_axis = build_axis(format_fitted_label(analysis.fit, partial(abbreviate_column, analysis.table)), axis_range)
    return build_figure("Observed against fitted", traces, x_axis, y_axis, hint="Good: near the line.")


def build_class_plot(analysis: Analysis, *, all_rows: bool = False) -> Figure:
    """Return each row's class against the probability that the classifier in `analysis` gives it."""
    fit = analysis.fit
    positions = np.arange(len(fit.rows)) if all_rows else analysis.plotted_positions
    rows = fit.rows.iloc[positions]
    levels = (fit.summary["negative"], fit.summary["positive"])
    y = add_jitter(rows["observed"].to_numpy(), levels, positions)
    points = build_row_points("Data", rows["fitted"].to_numpy(), y, rows.index, hover_coordinates=False, legend=False)
    x_axis = build_axis("Predicted probability", (-0.04, 1.04))
    y_axis = build_column_axis(analysis.table, analysis.target, y, levels)
    return build_figure("Each row", [points], x_axis, y_axis, hint="Click a point to see its row.")


def build_score_plot(validation: ComparisonResult, test: ComparisonResult | None, x_title: str) -> Figure:
    """Return each model's primary error, titled `x_title`, in each fold of `validation`, pooled, and in `test`."""
    errors = validation.comparison.scores.iloc[:, 0]
    fold_errors = validation.comparison.folds.to_numpy()
    y, y_axis = _build_label_axis(errors.index)
    build_points = partial(marks.build_points, hovertemplate=_X_HOVER_TEMPLATE)
    traces = [
        marks.build_reference_line("Baseline", [errors.iloc[0]] * 2, y_axis["range"]),
        build_points("One fold", fold_errors.ravel(), np.tile(y, len(fold_errors)), HELD_OUT_STYLE, size=9),
        build_points("All folds", errors.to_numpy(), y + _SCORE_DODGE, FOREGROUND_STYLE, size=12),
    ]
    test_errors = np.empty(0)
    if test:
        test_errors = test.comparison.scores.iloc[:, 0].reindex(errors.index).to_numpy()
        traces.append(build_points("Test set", test_errors, y - _SCORE_DODGE, GUESS_STYLE, size=12))
    _, x_max = compute_axis_range(0, fold_errors, test_errors)
    x_limit = _MAX_BASELINE_MULTIPLE * float(fold_errors[:, 0].max())
    hint = "Lower is better."
    if 0 < x_limit < x_max:
        x_max = x_limit
        hint += " Errors far beyond the baseline's are off the right."
    x_axis = build_axis(truncate_label(x_title, SENTENCE_LENGTH), (0, x_max))
    return build_figure("Error on unseen rows", traces, x_axis, y_axis, hint=hint)


def _build_effect_traces(analysis: Analysis, result: Effect, level: float) -> list[Trace]:
    """Return each curve of `result` after its confidence interval: lines and bands, or points and bars for levels."""
    build_interval = marks.build_vertical_segments if result.levels else marks.build_band
    traces = []
    for index, (partner_value, curve) in enumerate(result.curves.items()):
        style = get_series_style(index)
        name = "Prediction"
        if result.partner is not None:
            partner_label = abbreviate_column(analysis.table, result.partner)
            name = f"{partner_label} = {truncate_label(_format_value(partner_value))}"
        x = result.grid
        if result.levels:
            x = x + (index - (len(result.curves) - 1) / 2) * _LEVEL_DODGE
        if "conf_low" in curve:
            low = curve["conf_low"].to_numpy()
            high = curve["conf_high"].to_numpy()
            is_defined = np.isfinite(low) & np.isfinite(high)
            if is_defined.any():
                label = f"{level:.0%} confidence interval"
                interval = x[is_defined], low[is_defined], high[is_defined]
                traces.append(build_interval(label, *interval, style, legend=index == 0))
        fitted = curve["fitted"].to_numpy()
        if result.levels:
            traces.append(marks.build_points(name, x, fitted, style, size=13))
        else:
            traces.append(marks.build_line(name, x, fitted, style))
    return traces


def _build_label_axis(labels: Iterable[str]) -> tuple[FloatArray, Axis]:
    """Return the y coordinates of `labels`, listed from top to bottom, and their axis."""
    ticks = {-float(index): label for index, label in enumerate(labels)}
    return np.array(list(ticks)), build_axis("", (0.5 - len(ticks), 0.5), ticks=ticks)


def _abbreviate_term(analysis: Analysis, term: str) -> str:
    """Abbreviate each column name within `term`, so that truncation keeps what distinguishes it from other terms."""
    for name in sorted(analysis.fit.model_frame.design.variables, key=len, reverse=True):
        term = term.replace(name, abbreviate_column(analysis.table, name, TICK_LENGTH))
    return truncate_label(term, 2 * TICK_LENGTH)


def _format_value(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    return format_number(value) if isinstance(value, float) else str(value)
