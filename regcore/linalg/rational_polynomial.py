"""Multivariate polynomials with exact rational coefficients, for converting between bases without rounding error.

The coefficients share one denominator, which is ten times faster than a `Fraction` for each.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

type TermPart = tuple[str, int]  # A variable's key and a column index: a power, or the index of a level.
type Monomial = frozenset[TermPart]

CONSTANT_MONOMIAL: Monomial = frozenset()


class RationalPolynomial(NamedTuple):
    """The sum of each monomial times its entry in `numerators`, divided by the positive `denominator`."""

    numerators: dict[Monomial, int]
    denominator: int = 1

    @property
    def constant(self) -> Fraction:
        return Fraction(self.numerators.get(CONSTANT_MONOMIAL, 0), self.denominator)

    def multiply_by(self, other: RationalPolynomial) -> RationalPolynomial:
        """Return the product with `other`, which must have no variable in common with this polynomial."""
        numerators = {
            left_monomial | right_monomial: left_numerator * right_numerator
            for left_monomial, left_numerator in self.numerators.items()
            for right_monomial, right_numerator in other.numerators.items()
        }
        return RationalPolynomial(numerators, self.denominator * other.denominator)


def build_monomial(*parts: TermPart) -> RationalPolynomial:
    """Return the product of `parts`, which is the constant 1 if there are none."""
    return RationalPolynomial({frozenset(parts): 1})


def combine_linearly(
    weights: Iterable[float | Fraction], polynomials: Iterable[RationalPolynomial]
) -> RationalPolynomial:
    """Return the exact sum of `weights[i]` × `polynomials[i]`."""
    summands = []
    for weight, polynomial in zip(weights, polynomials, strict=True):
        if weight:
            weight_numerator, weight_denominator = weight.as_integer_ratio()
            summands.append((weight_numerator, weight_denominator * polynomial.denominator, polynomial.numerators))
    common_denominator = math.lcm(*[denominator for _, denominator, _ in summands])
    totals: dict[Monomial, int] = {}
    for weight_numerator, denominator, numerators in summands:
        multiplier = weight_numerator * (common_denominator // denominator)
        for monomial, numerator in numerators.items():
            totals[monomial] = totals.get(monomial, 0) + multiplier * numerator
    return RationalPolynomial(totals, common_denominator)
