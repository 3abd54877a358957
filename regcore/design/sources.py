"""The groups of design columns that are tested and selected together: a category's levels, or a number's powers."""

from dataclasses import dataclass

from regcore.design.matrix import Design


@dataclass(frozen=True)
class Source:
    """A predictor or interaction: the design columns at `indices`, computed by the encoders with `keys`."""

    name: str
    keys: frozenset[str]
    indices: tuple[int, ...]


def list_sources(design: Design) -> list[Source]:
    """Return the predictors and interactions of `design` in order. Each has the name of its first column's source."""
    indices_by_keys: dict[frozenset[str], list[int]] = {}
    for index, term in enumerate(design.terms):
        if term.parts:
            indices_by_keys.setdefault(frozenset(key for key, _ in term.parts), []).append(index)
    return [Source(design.terms[indices[0]].source, keys, tuple(indices)) for keys, indices in indices_by_keys.items()]
