"""A model's terms: the intercept, each encoder's columns, and products of columns."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from regcore.design.encoders import TermEncoder
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.rational_polynomial import TermPart

INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class Term:
    """The product of the encoder columns in `parts`. Terms with the same `source` are tested together."""

    name: str
    source: str
    parts: tuple[TermPart, ...]


@dataclass(frozen=True)
class FormulaTerm:
    """The design's columns `indices`, which are tested together as `name`.

    columns: the table's columns that they use.
    keys: their encoders.
    powers: their parts that are powers of a number, which distinguish x from x².
    """

    name: str
    indices: tuple[int, ...]
    columns: tuple[str, ...]
    keys: tuple[str, ...]
    powers: frozenset[TermPart]

    def contains(self, other: FormulaTerm) -> bool:
        """Return whether `other` is this term or one of its margins, as a and b are of a:b."""
        return set(other.keys) <= set(self.keys) and other.powers <= self.powers


def build_terms(
    encoders: Mapping[str, TermEncoder], interactions: Sequence[Sequence[str]], *, has_intercept: bool
) -> tuple[Term, ...]:
    """Return the intercept if `has_intercept`, then the columns of `encoders`, then the products for `interactions`.

    Each interaction is a sequence of keys of `encoders`.
    """
    terms = [Term(INTERCEPT, INTERCEPT, ())] if has_intercept else []
    for key, encoder in encoders.items():
        for index in encoder.indices:
            terms.append(Term(encoder.format_label(index), encoder.format_source(index), ((key, index),)))
    for keys in interactions:
        parts_by_key = [[(key, index) for index in encoders[key].interaction_indices] for key in keys]
        # The first variable's levels change fastest, as in R.
        for reversed_parts in itertools.product(*reversed(parts_by_key)):
            parts = reversed_parts[::-1]
            name = ":".join(encoders[key].format_label(index) for key, index in parts)
            source = ":".join(encoders[key].format_source(index) for key, index in parts)
            terms.append(Term(name, source, parts))
    return validate_terms(terms)


def validate_terms(terms: Sequence[Term]) -> tuple[Term, ...]:
    """Return `terms`. Raises `DataError` if there are none, or if two have the same name."""
    if not terms:
        raise DataError("The model has no terms. Add a predictor or keep the intercept.")
    name, use_count = Counter(term.name for term in terms).most_common(1)[0]
    if use_count > 1:
        raise DataError(f"Two terms would both be named “{name}”. Rename the column that has that name.")
    return tuple(terms)


def expand_interactions(interactions: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Return each of `interactions` once, preceded by the two-way interactions that it contains."""
    expanded: dict[frozenset[str], tuple[str, ...]] = {}
    for keys in interactions:
        if not 2 <= len(set(keys)) == len(keys) <= 3:
            raise DataError(f"An interaction needs two or three different predictors, not {format_list(keys)}.")
        for subset in [*itertools.combinations(keys, 2), tuple(keys)]:
            expanded.setdefault(frozenset(subset), subset)
    return list(expanded.values())
