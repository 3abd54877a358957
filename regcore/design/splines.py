"""Cubic regression splines, with the same columns as R's ns() and bs()."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, override

import numpy as np
lazy from scipy import interpolate

from regcore.design.encoders import TermEncoder
from regcore.design.variables import NumericVariable
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.linalg.arrays import EPSILON, FloatArray, is_constant_range, iter_row_blocks
from regcore.notes import Note

MAX_SPLINE_DF = 100
_DEGREE = 3


@dataclass(frozen=True)
class SplineOptions:
    """A spline with `df` columns, whose interior `knots` are by default at quantiles. `is_natural` means ns()."""

    is_natural: bool
    df: int
    knots: tuple[float, ...] | None = None


@dataclass(frozen=True)
class SplineEncoder(TermEncoder):
    """A cubic spline in `variable`, called `label`, with the interior `knots` and boundary knots at its extremes.

    If `is_natural`, it has no curvature at the boundary knots, and is linear beyond them.
    """

    variable: NumericVariable
    label: str
    knots: tuple[float, ...]
    is_natural: bool

    @property
    @override
    def indices(self) -> range:
        return range(1, len(self.knots) + (1 if self.is_natural else _DEGREE) + 1)

    @property
    @override
    def column_error(self) -> float:
        low, high = self.variable.low, self.variable.high
        return EPSILON * len(self.indices) * max(-low, high) / (high - low)

    @override
    def format_label(self, index: int) -> str:
        return f"{self.label}[{index}]"

    @override
    def format_source(self, index: int) -> str:
        return self.label

    @override
    def fill_raw_columns(self, values: FloatArray, out: FloatArray) -> None:
        for rows in iter_row_blocks(len(values), len(out)):
            x = self._rescale_values(values[rows])
            inner_x = np.clip(x, 0.0, 1.0) if self.is_natural else x
            block = self._spline(inner_x)
            is_outside = x != inner_x
            if is_outside.any():
                block[is_outside] += self._spline(inner_x[is_outside], nu=1) * (x - inner_x)[is_outside, None]
            out[:, rows] = block.T

    def _rescale_values(self, x: FloatArray) -> FloatArray:
        """Map the boundary knots to 0 and 1, so that derivatives cannot overflow."""
        return (x - self.variable.low) / (self.variable.high - self.variable.low)

    @cached_property
    def _spline(self) -> Any:
        """A vector-valued B-spline with one component for each column."""
        knots = np.concatenate(
            [np.zeros(_DEGREE + 1), self._rescale_values(np.array(self.knots)), np.ones(_DEGREE + 1)]
        )
        coefficients = np.eye(len(self.knots) + _DEGREE + 1)[:, 1:]  # The intercept replaces the first B-spline.
        if self.is_natural:
            curvatures = interpolate.BSpline(knots, coefficients, _DEGREE)([0.0, 1.0], nu=2)
            coefficients = coefficients @ np.linalg.qr(curvatures.T, mode="complete").Q[:, 2:]
        return interpolate.BSpline(knots, coefficients, _DEGREE)


def fit_spline_encoder(
    variable: NumericVariable, values: FloatArray, options: SplineOptions, label: str
) -> tuple[SplineEncoder, list[Note]]:
    """Return the encoder called `label` for `options`, with knots from the training `values` of `variable`, and notes."""
    if is_constant_range(variable.low, variable.high):
        raise DataError(f"{variable.name} has only one value, so {label} cannot be fitted. Remove that term.")
    knot_count = options.df - (1 if options.is_natural else _DEGREE)
    knots = (
        np.quantile(values, np.linspace(0, 1, knot_count + 2)[1:-1])
        if options.knots is None
        else np.array(options.knots)
    )
    # A knot on the boundary adds no column, and one that is repeated more than _DEGREE times would allow a jump.
    unique_knots, counts = np.unique(knots[(variable.low < knots) & (knots < variable.high)], return_counts=True)
    knots = np.repeat(unique_knots, np.minimum(counts, _DEGREE))
    encoder = SplineEncoder(variable, label, tuple(knots.tolist()), options.is_natural)
    if len(knots) == knot_count:
        return encoder, []
    cause = "has too many tied values" if options.knots is None else "has no values beyond some knots"
    message = f"{variable.name} {cause}, so {label} has only {format_count(len(encoder.indices), 'column')}."
    return encoder, [Note("spline_knots", message)]
