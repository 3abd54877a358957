"""The order in which to display categories: numbers by value, and months and weekdays by the calendar."""

import re
from collections.abc import Sequence

from regcore.design import CategoricalVariable, Design
from regcore.design.sources import list_sources
from regcore.models.base import Structure
from regcore.models.result import Fit

# The names in `calendar` follow the server's locale, not the file's.
_CALENDAR_SEQUENCES = (
    [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ],
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"],
)
_MIN_ABBREVIATION_LENGTH = 3
_NUMBER_PATTERN = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


def sort_levels[Level](levels: Sequence[Level]) -> list[Level]:
    """Return `levels` in natural order: 2 before 10, "week 2" before "week 10", and March before April."""
    for names in _CALENDAR_SEQUENCES:
        ranks = {level: _find_calendar_rank(str(level), names) for level in levels}
        if -1 not in ranks.values():
            return sorted(levels, key=ranks.__getitem__)
    return sorted(levels, key=_build_natural_key)


def rank_levels(variable: CategoricalVariable) -> list[int]:
    """Return the display rank of each level of `variable`. An order that the column's type declares is retained."""
    _, *others = levels = variable.levels  # The baseline comes first in any order.
    if others != sorted(others, key=str) and others != sort_levels(others):
        return list(range(len(levels)))
    ranks = {level: rank for rank, level in enumerate(sort_levels(levels))}
    return [ranks[level] for level in levels]


def order_design_terms(design: Design) -> list[int]:
    """Return the indices of the terms of `design`, with the levels of each source in display order."""
    ranks = {
        key: rank_levels(encoder.variable)
        for key, encoder in design.encoders.items()
        if isinstance(encoder.variable, CategoricalVariable)
    }
    order = list(range(len(design.terms)))
    for source in list_sources(design):
        sort_keys = {
            index: [ranks[key][part] if key in ranks else part for key, part in design.terms[index].parts]
            for index in source.indices
        }
        if any(ranks[key] != sorted(ranks[key]) for key in source.keys & ranks.keys()):
            for position, index in zip(source.indices, sorted(sort_keys, key=sort_keys.__getitem__), strict=True):
                order[position] = index
    return order


def order_fit_terms(fit: Fit) -> list[int]:
    """Return the positions of the rows of `fit.terms` in display order."""
    if fit.definition.structure is not Structure.LINEAR:
        return list(range(len(fit.terms)))
    order = order_design_terms(fit.model_frame.design)
    if len(fit.terms) < len(order):  # Absorbed effects replace the intercept, which has no row.
        return [index - 1 for index in order if index]
    start = max(fit.threshold_count - 1, 0)  # The last threshold takes the intercept's row.
    offsets = range(start, len(fit.terms), len(order))  # One for each equation.
    return [*range(start), *(offset + index for offset in offsets for index in order)]


def _find_calendar_rank(text: str, names: Sequence[str]) -> int:
    prefix = text.casefold().rstrip(".")
    matches = (rank for rank, name in enumerate(names) if name.startswith(prefix))
    return next(matches, -1) if len(prefix) >= _MIN_ABBREVIATION_LENGTH else -1


def _build_natural_key(level: object) -> tuple[list[str | float], int, list[str | float]]:
    """Split `level` into alternating text and numbers. "<10" sorts before "10-20", and ">20" after it."""
    text = str(level).replace("−", "-")
    if isinstance(level, int | float):
        return ["", level], 0, []
    chunks = _NUMBER_PATTERN.split(text.lstrip("<>≤≥= "))
    key = [float(chunk) if index % 2 else chunk for index, chunk in enumerate(chunks)]
    return key[:2], text.startswith((">", "≥")) - text.startswith(("<", "≤")), key[2:]
