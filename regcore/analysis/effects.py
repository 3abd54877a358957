"""A model's predictions as one predictor varies and the others are held constant."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regcore.analysis.level_order import rank_levels
from regcore.analysis.original_scale import predict
from regcore.design import CategoricalVariable, EncodedColumns, Variable
from regcore.design.variables import MAX_MAGNITUDE, fit_categorical_variable
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.models.result import Fit

MAX_PLOTTED_LEVELS = 25

_MAX_CURVE_COUNT = 4
_MAX_GROUP_CURVE_COUNT = 8
_GRID_SIZE = 120


@dataclass(frozen=True)
class Effect:
    """Predictions along one predictor, on the scale of the fitted values. Dates are days since 1970-01-01.

    grid: the predictor's values. For a categorical predictor they are indices into `levels`, its most frequent levels.
    partner: a predictor that interacts with this one, or None.
    curves: the predictions at `grid`, by value of `partner`. Without a partner the only key is None.
    x, y: the coordinates of the selected rows. If `adjusted`, y is a partial residual.
    reference_x: the coordinate of the predictor's held or typical value.
    """

    grid: FloatArray
    levels: tuple[object, ...]
    partner: str | None
    curves: Mapping[object, pd.DataFrame]
    x: FloatArray
    y: FloatArray
    adjusted: bool
    reference_x: float


def list_input_variables(fit: Fit) -> dict[str, tuple[Variable, FloatArray]]:
    """Return, by name, each predictor of `fit` and any offset or grouping column, with its encoded training values."""
    model_frame = fit.model_frame
    design = model_frame.design
    inputs = {name: (variable, model_frame.values[name]) for name, variable in design.variables.items()}
    if design.offset is not None and model_frame.offset is not None:
        inputs.setdefault(design.offset.name, (design.offset, model_frame.offset))
    for role, column in model_frame.auxiliary.items():
        if role.partition(":")[0] in ("by", "absorb"):
            inputs.setdefault(str(column.name), fit_categorical_variable(column))
    return inputs


def typical_row(fit: Fit) -> dict[str, Any]:
    """Return, for each input of `fit`, its mean (geometric if it is logged) or its most frequent level."""
    row = {}
    for name, (variable, values) in list_input_variables(fit).items():
        if isinstance(variable, CategoricalVariable):
            center = float(_find_frequent_codes(values, 1)[0])
        else:
            # Rounding can put the mean of a constant column outside its range, which would count as extrapolation.
            center = float(np.clip(values.mean(), variable.low, variable.high))
        row[name] = variable.decode_values(np.array([center])).tolist()[0]
    return row


def effect(
    fit: Fit, name: str, positions: IntArray, held: Mapping[str, Any] | None = None, level: float = 0.95
) -> Effect:
    """Vary the predictor `name` of `fit`, with intervals at `level`. `positions` selects rows of `fit.rows` to plot.

    The other predictors take their values from `typical_row`, or from `held`. With `held` there is a single curve,
    back-transformed to the target's units as `predict` does.
    """
    inputs = list_input_variables(fit)
    variables = {key: variable for key, (variable, _) in inputs.items()}
    values = {key: column for key, (_, column) in inputs.items()}
    reference_row = dict(held or typical_row(fit))

    def build_rows(encoded: EncodedColumns) -> pd.DataFrame:
        varied = {key: variables[key].decode_values(column) for key, column in encoded.items()}
        return pd.DataFrame(reference_row | varied)

    variable = variables[name]
    (encoded_reference,) = variable.encode_column(pd.Series([reference_row[name]]))
    encoded_x = np.append(values[name][positions], encoded_reference)
    levels: tuple[object, ...] = ()
    if isinstance(variable, CategoricalVariable):
        encoded_grid = _find_frequent_codes(values[name], MAX_PLOTTED_LEVELS)
        encoded_grid = _sort_for_display(variable, encoded_grid)
        levels = tuple(variable.decode_values(encoded_grid))
        grid = np.arange(len(encoded_grid), dtype=np.float64)
        x = pd.Series(grid, encoded_grid).reindex(encoded_x).to_numpy()
    else:
        low = np.fmin(variable.low, encoded_reference)
        high = np.fmax(variable.high, encoded_reference)
        encoded_grid = np.linspace(low, high, _GRID_SIZE)
        grid = np.exp(encoded_grid) if variable.logged else encoded_grid
        x = np.exp(encoded_x) if variable.logged else encoded_x

    group = fit.spec.parameters.get("by")
    partner = None if held else next(iter(list_interaction_partners(fit, name)), group)
    curves: dict[object, pd.DataFrame] = {}
    if held:
        curves[None] = predict(fit, build_rows({name: encoded_grid}), level)
    elif partner is None:
        curves[None] = fit.predict(build_rows({name: encoded_grid}), level)
    else:
        if partner == group:
            partner_values = _find_frequent_codes(values[partner], _MAX_GROUP_CURVE_COUNT)
        else:
            partner_values = _select_representative_values(variables[partner], values[partner])
        for value, label in zip(partner_values, variables[partner].decode_values(partner_values), strict=True):
            rows = build_rows({name: encoded_grid, partner: np.full(len(encoded_grid), value)})
            curves[label] = fit.predict(rows, level)

    plotted_columns = {key: values[key][positions] for key in (name, partner) if key is not None}
    adjusted = fit.definition.is_additive and len(inputs) > len(plotted_columns)
    plotted_rows = fit.rows[["fitted", "residual"]].iloc[positions]
    predictions = fit.predict(build_rows(plotted_columns), level) if adjusted else plotted_rows
    y = predictions["fitted"].to_numpy() + plotted_rows["residual"].to_numpy()
    if held and (inverse := fit.model_frame.target_inverse):
        with np.errstate(over="ignore"):
            y = inverse.map_values(y)
        y = np.where(np.abs(y) < MAX_MAGNITUDE, y, np.nan)
    return Effect(grid, levels, partner, curves, x[:-1], y, adjusted, reference_x=float(x[-1]))


def is_indicator(values: FloatArray) -> bool:
    """Return whether `values` contains both 0 and 1, and nothing else."""
    return bool(((values == 0) | (values == 1)).all() and np.ptp(values))


def compute_term_scales(fit: Fit) -> FloatArray:
    """Return, for each design term of `fit`, the product of its numeric factors' standard deviations."""
    design = fit.model_frame.design
    numeric_parts = {part for term in design.terms for part in term.parts if part[0] in design.polynomials}
    with np.errstate(over="ignore", invalid="ignore"):
        values = {key: design.compute_encoder_values(key, fit.model_frame.values) for key in design.polynomials}
        scales = {(key, power): float((values[key] ** power).std()) for key, power in numeric_parts}
    return np.array([math.prod(scales.get(part, 1.0) for part in term.parts) for term in design.terms])


def list_interaction_partners(fit: Fit, predictor: str) -> list[str]:
    """Return the predictors that share a term of `fit` with `predictor`, in term order."""
    partners = []
    for term in fit.model_frame.design.formula_terms:
        if predictor in term.columns:
            partners += [name for name in term.columns if name != predictor]
    return list(dict.fromkeys(partners))


def _select_representative_values(variable: Variable, values: FloatArray) -> FloatArray:
    if isinstance(variable, CategoricalVariable):
        return _sort_for_display(variable, _find_frequent_codes(values, _MAX_CURVE_COUNT))
    return np.unique(np.quantile(values, [0.1, 0.5, 0.9], method="nearest"))


def _sort_for_display(variable: CategoricalVariable, codes: FloatArray) -> FloatArray:
    return codes[np.argsort(np.array(rank_levels(variable))[codes.astype(np.intp)])]


def _find_frequent_codes(codes: FloatArray, max_count: int) -> FloatArray:
    """Return the `max_count` most frequent values of `codes`, in ascending order."""
    by_frequency = np.argsort(-np.bincount(codes.astype(np.intp)), kind="stable")
    return np.sort(by_frequency[:max_count]).astype(np.float64)
