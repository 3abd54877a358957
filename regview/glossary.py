"""The glossary. The home page lists it, and a readout or control with a matching label shows it as a tooltip."""

from pathlib import Path

import msgspec


class _GlossaryFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`terms` maps each term to its definition, and `labels` maps other labels to the term that defines them."""

    terms: frozendict[str, str]
    labels: frozendict[str, str]


_GLOSSARY = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_GlossaryFile)

DEFINITIONS = frozendict({term: _GLOSSARY.terms[term] for term in sorted(_GLOSSARY.terms, key=str.casefold)})
_DEFINITIONS_BY_LABEL = {term.casefold(): definition for term, definition in DEFINITIONS.items()}
_DEFINITIONS_BY_LABEL |= {label.casefold(): DEFINITIONS[term] for label, term in _GLOSSARY.labels.items()}


def get_definition(label: str) -> str:
    """Return the definition of the longest known suffix of `label` ("Your SSE" matches SSE), or an empty string.

    Case is ignored, and so is any text from the first comma on.
    """
    suffix = label.casefold().partition(",")[0]
    while suffix and suffix not in _DEFINITIONS_BY_LABEL:
        suffix = suffix.partition(" ")[2]
    return _DEFINITIONS_BY_LABEL.get(suffix, "")
