"""From a formula's terms to columns: which levels each category has in each term, by R's rules."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from regcore.linalg.rational_polynomial import TermPart


@dataclass(frozen=True)
class FactorColumns:
    """The columns `indices` that the encoder `key` contributes to a term, as the factor called `label`."""

    key: str
    indices: Sequence[int]
    is_category: bool
    label: str

    def contains(self, other: FactorColumns) -> bool:
        """Return whether this factor has the columns of `other`, as poly(x, 2) has those of x."""
        return self.key == other.key and (self.is_category or set(other.indices) <= set(self.indices))


type CodedTerm = tuple[FactorColumns, ...]


def encode_categories(terms: Sequence[CodedTerm], *, has_intercept: bool) -> list[CodedTerm]:
    """Return `terms` with the baseline level added to each category that needs all of its levels.

    A category keeps its baseline unless an earlier term contains the rest of its term. Without an intercept, so
    does the first category that would otherwise lose it.
    """
    coded_terms = []
    needs_constant = not has_intercept
    earlier_terms_by_key: dict[str, list[CodedTerm]] = {}
    for term in terms:
        coded_factors = []
        for factor in term:
            margin = [other for other in term if other is not factor]
            if factor.is_category:
                has_margin = not margin or any(
                    all(any(candidate.contains(other) for candidate in earlier) for other in margin)
                    for earlier in earlier_terms_by_key.get(margin[0].key, ())
                )
                if not has_margin or needs_constant:
                    factor = replace(factor, indices=range(len(factor.indices) + 1))
                    needs_constant = needs_constant and not has_margin
            coded_factors.append(factor)
        coded_terms.append(tuple(coded_factors))
        for factor in term:
            earlier_terms_by_key.setdefault(factor.key, []).append(term)
    return coded_terms


def count_columns(term: CodedTerm) -> int:
    """Return the number of columns of `term`."""
    return math.prod(len(factor.indices) for factor in term)


def list_column_parts(term: CodedTerm, power_keys: Collection[str]) -> list[tuple[TermPart, ...]]:
    """Return the parts of each column of `term`. Exponents of the same one of `power_keys` add up."""
    columns = []
    # The first factor's columns change fastest, as in R.
    for reversed_indices in itertools.product(*(factor.indices for factor in reversed(term))):
        indices: dict[str, int] = {}
        for factor, index in zip(term, reversed(reversed_indices), strict=True):
            indices[factor.key] = index + (indices.get(factor.key, 0) if factor.key in power_keys else 0)
        columns.append(tuple(indices.items()))
    return columns
