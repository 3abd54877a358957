"""Rows of a design's basis at chosen predictor values, averaged equally over the remaining categories."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from regcore.design import CategoricalVariable, ModelFrame, NumericVariable, Variable
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.models.result import Fit

_MAX_GRID_CELLS = 20_000_000
_MAX_COMBINATIONS = 2000
_RELATIVE_STEP = 1e-5  # A central difference then has truncation and rounding errors near 1e-10.


@dataclass(frozen=True, eq=False)
class ReferenceGrid:
    """`values` has the encoded value of each numeric predictor, and of each category that is not averaged over."""

    model_frame: ModelFrame
    values: dict[str, float]

    @classmethod
    def from_fit(cls, fit: Fit, at: Mapping[str, object]) -> Self:
        """Return the grid for `fit` with the predictors in `at` at those values, and other numbers at their means."""
        grid = cls(fit.model_frame, {})
        for name, variable in fit.model_frame.design.variables.items():
            if isinstance(variable, NumericVariable):
                values = fit.model_frame.values[name]
                mean, _ = _compute_moments(np.exp(values) if variable.logged else values, fit.model_frame.frequencies)
                grid.values[name] = math.log(mean) if variable.logged else mean
        grid.values.update({name: grid.encode_value(name, value) for name, value in at.items()})
        return grid

    def get_variable(self, name: str) -> Variable:
        """Return the predictor `name`, or raise `DataError`."""
        variables = self.model_frame.design.variables
        if name not in variables:
            raise DataError(f"“{name}” is not a predictor. The predictors are: {format_list(variables, 12) or 'none'}.")
        return variables[name]

    def encode_value(self, name: str, value: object) -> float:
        """Return the encoded `value` of the predictor `name`."""
        encoded = float(self.get_variable(name).encode_column(pd.Series([value], name=name))[0])
        if not math.isfinite(encoded):
            raise DataError(f"{name} cannot be {value!r} in this model. Use a value like those in the data.")
        return encoded

    def list_typical_values(self, name: str) -> list[tuple[str, float]]:
        """Return labels and encoded values for the mean of `name`, and for one standard deviation to either side."""
        variable = self.get_variable(name)
        assert isinstance(variable, NumericVariable)
        values = self.model_frame.values[name]
        mean, deviation = _compute_moments(values, self.model_frame.frequencies)
        points = [mean - deviation, mean, mean + deviation]
        if ((values == variable.low) | (values == variable.high)).all():
            points = sorted({variable.low, variable.high})
        return [(_format_value(variable, point), point) for point in points]

    def build_level_rows(self, factor: str | Sequence[str]) -> tuple[list[str], FloatArray]:
        """Return a label and a row for each level of the category `factor`, or each combination of several."""
        names = [factor] if isinstance(factor, str) else list(dict.fromkeys(factor))
        levels = []
        for name in names:
            variable = self.get_variable(name)
            if not isinstance(variable, CategoricalVariable):
                raise DataError(
                    f"{name} is numeric, so it has no levels. List it in categorical, or choose a category."
                )
            levels.append(list(enumerate(variable.levels)))
        if not names or math.prod(map(len, levels)) > _MAX_COMBINATIONS:
            raise DataError(f"factor must name categories with at most {_MAX_COMBINATIONS:,} combinations of levels.")
        labels = []
        rows = []
        for combination in itertools.product(*levels):
            labels.append(", ".join(str(level) for _, level in combination))
            rows.append(
                self.build_row({name: float(index) for name, (index, _) in zip(names, combination, strict=True)})
            )
        return labels, np.array(rows)

    def build_row(self, settings: Mapping[str, float]) -> FloatArray:
        """Return the basis row at the encoded `settings`, which override `values`."""
        fixed = self.values | dict(settings)
        baseline_row = self._average_rows(fixed, [])
        row = baseline_row.copy()
        # Categories that share no term contribute additively, so their full cross product is not needed.
        for group in self._category_groups:
            if names := [name for name in group if name not in fixed]:
                row += self._average_rows(fixed, names) - baseline_row
        if not np.isfinite(row).all():
            raise DataError("A term is undefined at these predictor values. Choose others with at.")
        return row

    @cached_property
    def _level_counts(self) -> dict[str, int]:
        variables = self.model_frame.design.variables
        return {name: len(item.levels) for name, item in variables.items() if isinstance(item, CategoricalVariable)}

    @cached_property
    def _category_groups(self) -> list[list[str]]:
        """The connected components of the categories, where sharing a term connects two."""
        groups: list[set[str]] = []
        for term in self.model_frame.design.formula_terms:
            names = self._level_counts.keys() & term.columns
            connected = [group for group in groups if group & names]
            groups = [group for group in groups if not group & names] + [names.union(*connected)]
        return [sorted(group) for group in groups]

    def _average_rows(self, fixed: Mapping[str, float], names: Sequence[str]) -> FloatArray:
        """Average over all combinations of the categories `names`. Others not in `fixed` are at their baselines."""
        design = self.model_frame.design
        shape = [self._level_counts[name] for name in names]
        row_count = math.prod(shape)
        if row_count * len(design.terms) > _MAX_GRID_CELLS:
            raise DataError(f"{format_list(names)} have {row_count:,} combinations of levels. Fix some with at.")
        values = {name: np.full(row_count, fixed.get(name, 0.0)) for name in design.variables}
        values.update(zip(names, np.indices(shape, float).reshape(len(names), row_count), strict=True))
        with np.errstate(all="ignore"):
            return np.asarray(design.build_basis_matrix(values, row_count).mean(axis=0))


def compute_steps(variable: NumericVariable, values: FloatArray) -> FloatArray:
    """Return the half-width of a central difference at each of the encoded `values` of `variable`."""
    max_step = _RELATIVE_STEP * (variable.high - variable.low or max(abs(variable.high), 1.0))
    if variable.low <= 0:
        return np.full(len(values), max_step)
    return np.clip(_RELATIVE_STEP * values, 1e-4 * max_step, max_step)  # Logarithms and roots curve sharply near 0.


def _compute_moments(values: FloatArray, frequencies: FloatArray | None) -> tuple[float, float]:
    """Return the mean and the sample standard deviation."""
    count = len(values) if frequencies is None else frequencies.sum()
    mean = float(np.average(values, weights=frequencies))
    return mean, math.sqrt(np.average((values - mean) ** 2, weights=frequencies) * count / max(count - 1, 1))


def _format_value(variable: NumericVariable, encoded: float) -> str:
    value = math.exp(encoded) if variable.logged else encoded
    return str(np.datetime64(round(value), "D")) if variable.is_date else f"{value:.6g}"
