"""The best-conditioned basis for terms that may lack their lower-order terms.

A centered column such as (x − c)·z is a combination of x·z and z, so it can replace x·z only if earlier terms span z.
Otherwise the factor falls back to polynomials that vanish at 0, and then to plain scaled powers.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from regcore.design.encoders import CategoryEncoder, PowerEncoder, TermEncoder
from regcore.design.matrix import Design
from regcore.design.polynomials import build_power_basis, fit_polynomial_basis
from regcore.design.terms import Term
from regcore.linalg.arrays import FloatArray
from regcore.linalg.rational_polynomial import (
    CONSTANT_MONOMIAL,
    Monomial,
    RationalPolynomial,
    TermPart,
    build_monomial,
    combine_linearly,
)


def choose_bases(design: Design, values: Mapping[str, FloatArray], centered_keys: Sequence[str]) -> Design:
    """Return `design` with a basis that spans its terms column by column, given each encoder's training `values`.

    `centered_keys` are the power encoders whose own basis is centered. If there are any, a constant counts as
    spanned, and a design without an intercept must cancel it afterward.
    """
    span = _TermSpan(design.encoders)
    if centered_keys:
        span.monomials.add(CONSTANT_MONOMIAL)
    fallbacks: dict[tuple[str, bool], PowerEncoder] = {}
    overrides = {}
    for term_index, term in enumerate(design.terms):
        for key, lowest_power in _choose_lowest_powers(term, span, centered_keys).items():
            encoder = design.encoders[key]
            power = dict(term.parts)[key]
            if lowest_power == (0 if key in centered_keys else 1) or not isinstance(encoder, PowerEncoder):
                continue
            is_plain = lowest_power == power
            if (key, is_plain) not in fallbacks:
                degree = encoder.basis.degree
                if is_plain:
                    basis = build_power_basis(degree, max(-encoder.variable.low, encoder.variable.high))
                else:
                    basis = fit_polynomial_basis(values[key], degree, centered=False)
                fallbacks[key, is_plain] = replace(encoder, basis=basis)
            overrides[term_index, key] = fallbacks[key, is_plain]
        span.monomials.add(frozenset(term.parts))
    return replace(design, basis_overrides=overrides, identities=span.identities)


def _choose_lowest_powers(term: Term, span: _TermSpan, centered_keys: Sequence[str]) -> dict[str, int]:
    """Return, for each power in `term`, the lowest exponent that its basis polynomial may contain."""
    powers = {key: index for key, index in term.parts if isinstance(span.encoders[key], PowerEncoder)}
    other_parts = [part for part in term.parts if part[0] not in powers]
    own_monomial = frozenset(term.parts)
    lowest_powers = dict(powers)
    for key in powers:
        for candidate in (0, 1) if key in centered_keys else (1,):
            trial = lowest_powers | {key: candidate}
            monomials = (
                frozenset([*other_parts, *(part for part in zip(powers, exponents, strict=True) if part[1])])
                for exponents in itertools.product(*(range(trial[name], power + 1) for name, power in powers.items()))
            )
            if all(monomial == own_monomial or span.express_monomial(monomial) for monomial in monomials):
                lowest_powers = trial
                break
    return lowest_powers


@dataclass
class _TermSpan:
    """The span of the `monomials` so far. `identities` records the other monomials that were found to be in it."""

    encoders: Mapping[str, TermEncoder]
    monomials: set[Monomial] = field(default_factory=set)
    identities: dict[Monomial, RationalPolynomial] = field(default_factory=dict)

    def express_monomial(self, monomial: Monomial) -> RationalPolynomial | None:
        """Return `monomial` as a combination of `monomials`, or None. A category's indicators sum to 1."""
        if monomial in self.monomials:
            return build_monomial(*monomial)
        if monomial not in self.identities:
            polynomial = self._sum_over_levels(monomial) or self._subtract_other_levels(monomial)
            if polynomial is None:
                return None
            self.identities[monomial] = polynomial
        return self.identities[monomial]

    def _sum_over_levels(self, monomial: Monomial) -> RationalPolynomial | None:
        for key, encoder in self.encoders.items():
            if isinstance(encoder, CategoryEncoder) and encoder.includes_baseline:
                summands = [monomial | {part} for part in self._list_parts(key)]
                if self.monomials.issuperset(summands) and key not in dict(monomial):
                    return RationalPolynomial(dict.fromkeys(summands, 1))
        return None

    def _subtract_other_levels(self, monomial: Monomial) -> RationalPolynomial | None:
        for key, index in sorted(monomial):
            if index or not isinstance(self.encoders[key], CategoryEncoder):
                continue
            rest = monomial - {(key, 0)}
            polynomials = []
            for summand in [rest, *(rest | {part} for part in self._list_parts(key)[1:])]:
                polynomial = self.express_monomial(summand)
                if polynomial is None:
                    return None
                polynomials.append(polynomial)
            return combine_linearly([1] + [-1] * (len(polynomials) - 1), polynomials)
        return None

    def _list_parts(self, key: str) -> list[TermPart]:
        return [(key, index) for index in self.encoders[key].indices]
