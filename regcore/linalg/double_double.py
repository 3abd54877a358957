"""Double-double arithmetic: about 32 significant digits, with each number stored as the sum of two floats.

`numpy.longdouble` is no substitute: on Windows and on Apple silicon it is an ordinary float.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regcore.linalg.arrays import FloatArray

type Operand = DoubleDouble | FloatArray | float

_SPLIT_FACTOR = 2.0**27 + 1  # Splits a 53-bit significand into halves whose products are exact.


@dataclass(frozen=True, slots=True)
class DoubleDouble:
    """The unevaluated sum `high + low`. Each is a float or a float array, and they broadcast together."""

    high: Any
    low: Any = 0.0

    def __add__(self, other: Operand) -> DoubleDouble:
        other = _to_double_double(other)
        total = self.high + other.high
        other_share = total - self.high
        error = (self.high - (total - other_share)) + (other.high - other_share)
        return _normalize_sum(total, error + (self.low + other.low))

    def __sub__(self, other: Operand) -> DoubleDouble:
        other = _to_double_double(other)
        return self + DoubleDouble(-other.high, -other.low)

    def __mul__(self, other: Operand) -> DoubleDouble:
        other = _to_double_double(other)
        product = self.high * other.high
        a, b = _split_significand(self.high)
        c, d = _split_significand(other.high)
        error = a * c
        error -= product
        for left, right in ((a, d), (b, c), (b, d), (self.high, other.low), (self.low, other.high)):
            error += left * right
        return _normalize_sum(product, error)

    def scale_exactly(self, power_of_two: float) -> DoubleDouble:
        """Multiply by `power_of_two`, which introduces no rounding error."""
        return DoubleDouble(self.high * power_of_two, self.low * power_of_two)

    def sum_along(self, axis: int) -> DoubleDouble:
        """Sum along `axis`.

        Values rounded to a common coarse grid add without error. After two such passes the remainder is small enough
        to add in ordinary precision.
        """
        remainder = self.high
        headroom = 2.0 ** (remainder.shape[axis].bit_length() + 1)
        offset = np.ldexp(headroom, np.frexp(np.abs(remainder).max(axis, keepdims=True))[1])
        totals = []
        for _ in range(2):
            coarse = (remainder + offset) - offset
            remainder = remainder - coarse
            offset = offset * (headroom * 2.0**-53)
            totals.append(coarse.sum(axis))
        return DoubleDouble(totals[0]) + DoubleDouble(totals[1], (remainder + self.low).sum(axis))


def _to_double_double(value: Operand) -> DoubleDouble:
    return value if isinstance(value, DoubleDouble) else DoubleDouble(value)


def _split_significand(value: Any) -> tuple[Any, Any]:
    upper = _SPLIT_FACTOR * value
    upper -= upper - value
    return upper, value - upper


def _normalize_sum(large: Any, small: Any) -> DoubleDouble:
    high = large + small
    return DoubleDouble(high, small - (high - large))
