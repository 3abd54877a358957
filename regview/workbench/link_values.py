"""The text form of a value in a link, and combinators that parse it.

Lists are joined by commas and pairs by a colon. Neither character occurs in the examples' column names or levels.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

type Parser = Callable[[str], Any]  # Raises ValueError for text that no control could have produced.

_EMPTY_LIST = "none"


def format_value(value: object) -> str:
    """Return `value` as link text. A list or a mapping is a list of items, and a tuple is a pair."""
    if isinstance(value, Mapping):
        return format_value([(key, *item) if isinstance(item, list) else (key, item) for key, item in value.items()])
    if isinstance(value, list):
        return ",".join(map(format_value, value)) or _EMPTY_LIST
    if isinstance(value, tuple):
        return ":".join(map(format_value, value))
    return str(int(value)) if isinstance(value, bool) else str(value)


def make_choice_parser(options: Iterable[Any]) -> Parser:
    """Return a parser that accepts the text of any of `options`, and returns that option."""

    def parse_choice(text: str) -> Any:
        for option in options:
            if format_value(option) == text:
                return option
        raise ValueError(f"{text!r} is not one of the options.")

    return parse_choice


def make_number_parser(number_type: type[int] | type[float], low: float, high: float) -> Parser:
    """Return a parser of finite values of `number_type` from `low` to `high` inclusive."""

    def parse_number(text: str) -> float:
        value = number_type(text)
        if not low <= value <= high or abs(value) == math.inf:
            raise ValueError(f"{text!r} is not between {low} and {high}.")
        return value

    return parse_number


def make_list_parser(parse_item: Parser) -> Parser:
    """Return a parser of a list whose items `parse_item` parses. It gives a tuple without duplicates."""

    def parse_list(text: str) -> tuple[Any, ...]:
        if text == _EMPTY_LIST:
            return ()
        return tuple(dict.fromkeys(map(parse_item, text.split(","))))

    return parse_list


def make_mapping_parser(parse_key: Parser, parse_value: Callable[[str, str], Any]) -> Parser:
    """Return a parser of a list of pairs. `parse_value` receives the result of `parse_key` and the value's text."""

    def parse_pair(text: str) -> tuple[str, Any]:
        key_text, _, value_text = text.partition(":")
        key = parse_key(key_text)
        return key, parse_value(key, value_text)

    return lambda text: frozendict(make_list_parser(parse_pair)(text))


parse_boolean = make_choice_parser([False, True])
