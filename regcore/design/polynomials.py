"""A well-conditioned basis for x, x², ..., and the exact conversion back to those powers.

Raw powers of calendar years are collinear in almost every digit. Polynomials that are centered, scaled and nearly
orthogonal over the observed values span the same space without that loss of precision.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from regcore.linalg.arrays import EPSILON, FloatArray, is_constant_range, iter_row_blocks
from regcore.linalg.double_double import DoubleDouble
from regcore.linalg.rational_polynomial import (
    CONSTANT_MONOMIAL,
    Monomial,
    RationalPolynomial,
    build_monomial,
    combine_linearly,
)

MAX_DEGREE = 30
_MAX_NODE_COUNT = 1024  # Enough distinct values to fit the recurrence; more only cost time.
_MAX_FLOAT_ERROR = 2 * EPSILON  # A recurrence with a larger relative error in floats runs in extended precision.


class RecurrenceStep(NamedTuple):
    """The coefficients of pₖ₊₁ = ((x − `shift`)·pₖ − `previous_weight`·pₖ₋₁)·`scale`. `scale` is a power of two."""

    shift: float
    previous_weight: float
    scale: float


@dataclass(frozen=True)
class PolynomialBasis:
    """The polynomials p₁, ..., p_degree that `steps` generate from p₀ = 1.

    The training values support only `len(steps)` powers. The remaining polynomials, up to `degree`, evaluate to 0.
    `relative_error` is the rounding error of x as a fraction of its spread.
    """

    degree: int
    steps: tuple[RecurrenceStep, ...]
    relative_error: float
    needs_extended_precision: bool = False

    def evaluate_at(self, x: FloatArray, out: FloatArray | None = None) -> FloatArray:
        """Return the polynomials at `x` as a (degree, n) array, which is `out` if that is given."""
        if out is None:
            out = np.empty((self.degree, len(x)))
        if self.degree == len(self.steps) == 1:  # The most common case needs no temporary array.
            shift, _, scale = self.steps[0]
            return np.multiply(np.subtract(x, shift, out=out), scale, out=out)
        out[len(self.steps) :] = 0.0
        for rows in iter_row_blocks(len(x)):
            block = DoubleDouble(x[rows]) if self.needs_extended_precision else x[rows]
            for index, column in enumerate(_iter_polynomials(self.steps, block)):
                out[index, rows] = column.high if self.needs_extended_precision else column
        return out

    def evaluate_precisely(self, x: FloatArray) -> list[DoubleDouble]:
        """Return each polynomial at `x` in extended precision."""
        unsupported = [DoubleDouble(0.0) for _ in range(len(self.steps), self.degree)]
        return [*_iter_polynomials(self.steps, DoubleDouble(x)), *unsupported]

    def expand_exactly(self, key: str) -> list[RationalPolynomial]:
        """Return each polynomial in the powers of the variable `key`. An unsupported one is its plain power."""
        next_power = dict(pairwise(self._list_monomials(key)))
        previous = RationalPolynomial({})
        current = build_monomial()
        expansions = []
        for shift, previous_weight, scale in self.steps:
            numerators = {next_power[monomial]: numerator for monomial, numerator in current.numerators.items()}
            times_x = RationalPolynomial(numerators, current.denominator)
            weights = [scale, -shift * scale, -previous_weight * scale]
            expansions.append(combine_linearly(weights, [times_x, current, previous]))
            previous = current
            current = expansions[-1]
        return expansions + [build_monomial((key, power)) for power in range(len(self.steps) + 1, self.degree + 1)]

    def compute_power_coefficients(self) -> list[list[float]]:
        """Return each polynomial's correctly rounded coefficients on 1, x, x², ..."""
        monomials = self._list_monomials("x")
        return [
            [numerators.get(monomial, 0) / denominator for monomial in monomials[: power + 1]]
            for power, (numerators, denominator) in enumerate(self.expand_exactly("x"), 1)
        ]

    def _list_monomials(self, key: str) -> list[Monomial]:
        return [CONSTANT_MONOMIAL, *(frozenset([(key, power)]) for power in range(1, self.degree + 1))]


def fit_polynomial_basis(
    x: FloatArray, degree: int, *, centered: bool = True, bounds: tuple[float, float] | None = None
) -> PolynomialBasis:
    """Fit polynomials up to `degree` that are nearly orthogonal over `x`.

    Unless `centered`, all of them are 0 at x = 0. `bounds` are the minimum and maximum of `x`, if already known.
    """
    low, high = bounds or (float(x.min()), float(x.max()))
    magnitude = max(abs(low), abs(high))
    if not degree or not magnitude or (centered and is_constant_range(low, high)):
        return PolynomialBasis(degree, (), 0.0)
    center = float(x.sum()) / len(x) if centered else 0.0
    spread = max(high - center, center - low)
    relative_error = EPSILON * magnitude / spread
    first_step = RecurrenceStep(center, 0.0, _compute_exact_scale(spread))
    if degree == 1:
        return PolynomialBasis(degree, (first_step,), relative_error)
    steps, needs_extended_precision = _fit_recurrence(x, first_step, degree, centered=centered)
    return PolynomialBasis(degree, steps, relative_error, needs_extended_precision)


def build_power_basis(degree: int, magnitude: float) -> PolynomialBasis:
    """Return the plain powers up to `degree`, scaled for values of at most `magnitude`."""
    step = RecurrenceStep(0.0, 0.0, _compute_exact_scale(magnitude))
    return PolynomialBasis(degree, (step,) * degree, EPSILON, needs_extended_precision=degree > 2)


def _fit_recurrence(
    x: FloatArray, first_step: RecurrenceStep, degree: int, *, centered: bool
) -> tuple[tuple[RecurrenceStep, ...], bool]:
    """Orthogonalize over a subset of the distinct values. Returns the steps, and whether floats lose digits on them."""
    nodes = np.unique(x)
    supported_degree = len(nodes) - 1 if centered else int(np.count_nonzero(nodes))
    if len(nodes) > _MAX_NODE_COUNT:
        nodes = nodes[np.linspace(0, len(nodes) - 1, _MAX_NODE_COUNT).round().astype(int)]
    center = first_step.shift
    steps = [first_step]
    columns = [DoubleDouble(np.ones(len(nodes))), (DoubleDouble(nodes) - center).scale_exactly(first_step.scale)]
    for power in range(1, min(degree, supported_degree)):
        previous, current = columns[-2:]
        weights = current.high**2
        shift = center + float((nodes - center) @ weights / weights.sum())
        column = (DoubleDouble(nodes) - shift) * current
        previous_weight = 0.0
        if centered or power > 1:  # An uncentered basis must contain no multiple of p₀ = 1.
            previous_weight = float(column.high @ previous.high / (previous.high @ previous.high))
        column = column - previous * previous_weight
        if not column.high.any():
            break
        scale = _compute_exact_scale(float(np.abs(column.high).max()))
        steps.append(RecurrenceStep(shift, previous_weight, scale))
        columns.append(column.scale_exactly(scale))
    precise = np.array([column.high for column in columns[1:]])
    errors = np.array(list(_iter_polynomials(steps, nodes))) - precise
    is_accurate = (errors**2).sum(axis=1) <= _MAX_FLOAT_ERROR**2 * (precise**2).sum(axis=1)
    return tuple(steps), not is_accurate.all()


def _iter_polynomials(steps: Sequence[RecurrenceStep], x: Any) -> Iterator[Any]:
    """Yield p₁(x), p₂(x), ... in the type of `x`: a float array or a `DoubleDouble`."""
    previous: Any = 1.0
    current = None  # Represents p₀ = 1, and saves a multiplication by it.
    for shift, previous_weight, scale in steps:
        column = x - shift if current is None else (x - shift) * current
        if previous_weight:
            column = column - previous * previous_weight
        previous = 1.0 if current is None else current
        current = column.scale_exactly(scale) if isinstance(column, DoubleDouble) else column * scale
        yield current


def _compute_exact_scale(magnitude: float) -> float:
    """Return the power of two that scales `magnitude` into [0.5, 1), capped so that it cannot overflow."""
    return math.ldexp(1.0, min(-math.frexp(magnitude)[1], 1000))
