"""Errors that locate a mistake in the text of a formula or an expression."""

from collections.abc import Collection, Iterable
lazy import difflib

from regcore.design.expressions.syntax import Column, Span, quote_name
from regcore.errors import DataError
from regcore.formatting import format_list


class ExpressionError(DataError):
    """A mistake in a formula or an expression, in the `length` characters from the zero-based `position`.

    `suggestion` is text to replace those characters with, or None.
    """

    position: int
    length: int
    suggestion: str | None


def build_error(span: Span, message: str, suggestion: str | None = None) -> ExpressionError:
    """Return the error with `message` for the characters in `span`, which `suggestion` could replace."""
    question = "" if suggestion is None else f" Did you mean {suggestion}?"
    error = ExpressionError(f"At character {span.start + 1:,}: {message}{question}")
    error.position = span.start
    error.length = span.stop - span.start
    error.suggestion = suggestion
    return error


def find_nearest_name(name: str, candidates: Iterable[str]) -> str | None:
    """Return the one of `candidates` that is most similar to `name`, ignoring case, or None if none is similar."""
    by_folded_name = {candidate.casefold(): candidate for candidate in candidates}
    folded_name = name.casefold()
    matches = difflib.get_close_matches(folded_name, by_folded_name, n=1)
    matches += [candidate for candidate in by_folded_name if candidate.startswith(folded_name)]
    return by_folded_name[matches[0]] if matches else None


def check_columns_exist(references: Iterable[Column], names: Collection[str]) -> None:
    """Raise `ExpressionError` at the first of `references` that is not among the table's column `names`."""
    known_names = set(names)
    for reference in references:
        if reference.name in known_names:
            continue
        message = f"There is no column named “{reference.name}”."
        nearest_name = find_nearest_name(reference.name, names)
        if nearest_name is not None:
            raise build_error(reference.span, message, quote_name(nearest_name))
        raise build_error(reference.span, f"{message} The columns are {format_list(names, 12) or 'none'}.")
