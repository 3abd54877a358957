"""A parser for linear hypotheses such as "a = b, 2 * c = 1". The text is never executed."""

import difflib
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray

MAX_LENGTH = 5000
MAX_DEPTH = 20
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_SYMBOL = re.compile(r"==|[-−+*/()=,]")
_UNKNOWN_NAME = re.compile(r"`[^`]*`?|[^\s,+*/()-]+|.")
_EXAMPLE = "Write equations such as a = b, 2 * c = 1."


@dataclass(frozen=True, eq=False)
class _Token:
    """The text from `start` to `stop`: an operator `symbol`, or an operand with the linear `form`."""

    start: int
    stop: int
    symbol: str = ""
    form: FloatArray | None = None


def parse_hypothesis(text: str, names: Sequence[str]) -> list[tuple[str, FloatArray]]:
    """Return a label and a linear form for each equation in `text`, which states that the form is 0.

    A form has one multiplier for each of `names`, and then a constant. An expression without "=" is compared with 0.
    """
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise DataError(f"The hypothesis must be text of at most {MAX_LENGTH:,} characters. {_EXAMPLE}")
    with np.errstate(all="ignore"):
        equations = _Parser(text, _tokenize(text, names)).parse_equations()
    for label, form in equations:
        if not np.isfinite(form).all():
            raise DataError(f"“{label}” divides by 0 or overflows. Correct its numbers.")
        if not form[:-1].any():
            raise DataError(f"“{label}” does not depend on any term. {_EXAMPLE}")
    return equations


def _tokenize(text: str, names: Sequence[str]) -> deque[_Token]:
    """Take the longest match at each position, because a name such as "type=a-b" can contain operators."""
    indices = {spelling: index for index, name in enumerate(names) for spelling in (name, f"`{name}`")}
    spellings = sorted(indices, key=len, reverse=True)
    name_pattern = re.compile("|".join(rf"{re.escape(spelling)}(?![\w.^:])" for spelling in spellings))
    tokens: deque[_Token] = deque()
    position = 0
    while (position := len(text) - len(text[position:].lstrip())) < len(text):
        matches = [match for pattern in (name_pattern, _NUMBER, _SYMBOL) if (match := pattern.match(text, position))]
        if not matches:
            unknown = _UNKNOWN_NAME.findall(text, position)[0].strip("`")
            nearest = difflib.get_close_matches(unknown, names, 1)
            remedy = f"Did you mean {nearest[0]}?" if nearest else f"The terms are {format_list(names, 12)}."
            raise DataError(f"“{unknown}”, at character {position + 1} of the hypothesis, is not a term. {remedy}")
        match = max(matches, key=lambda match: match.end())
        form = np.zeros(len(names) + 1)
        if match.re is name_pattern:
            form[indices[match[0]]] = 1.0
        elif match.re is _NUMBER:
            form[-1] = float(match[0])
        if match.re is _SYMBOL:
            tokens.append(_Token(position, match.end(), symbol=match[0][0].replace("−", "-")))
        else:
            tokens.append(_Token(position, match.end(), form=form))
        position = match.end()
    tokens.append(_Token(len(text), len(text), symbol="end"))
    return tokens


class _Parser:
    """Recursive descent over sums, products and parentheses."""

    def __init__(self, text: str, tokens: deque[_Token]) -> None:
        self._text = text
        self._tokens = tokens

    def parse_equations(self) -> list[tuple[str, FloatArray]]:
        equations = []
        while True:
            sides = [self._parse_side()]
            while self._accept("="):
                sides.append(self._parse_side())
            if len(sides) == 1:
                sides.append(("0", np.zeros_like(sides[0][1])))
            equations += [(f"{left[0]} = {right[0]}", left[1] - right[1]) for left, right in pairwise(sides)]
            if self._accept("end"):
                return equations
            if not self._accept(","):
                raise self._build_error("an operator or a comma")

    def _parse_side(self) -> tuple[str, FloatArray]:
        start = self._tokens[0].start
        form = self._parse_sum(depth=0)
        return self._text[start : self._tokens[0].start].strip(), form

    def _parse_sum(self, depth: int) -> FloatArray:
        form = self._parse_product(depth)
        while self._tokens[0].symbol in ("+", "-"):
            form = form + self._parse_product(depth)  # The operator is parsed as the operand's sign.
        return form

    def _parse_product(self, depth: int) -> FloatArray:
        form = self._parse_operand(depth)
        while self._tokens[0].symbol in ("*", "/"):
            operator = self._tokens.popleft()
            operand = self._parse_operand(depth)
            if not operand[:-1].any():
                form = form * operand[-1] if operator.symbol == "*" else form / operand[-1]
            elif operator.symbol == "*" and not form[:-1].any():
                form = form[-1] * operand
            else:
                raise DataError(
                    f"The hypothesis is not linear at character {operator.start + 1}. "
                    "Multiply and divide terms only by numbers."
                )
        return form

    def _parse_operand(self, depth: int) -> FloatArray:
        if depth > MAX_DEPTH:
            raise DataError(f"The hypothesis nests more than {MAX_DEPTH} parentheses or signs. Simplify it.")
        if self._accept("-"):
            return -self._parse_operand(depth + 1)
        if self._accept("+"):
            return self._parse_operand(depth + 1)
        if self._accept("("):
            inner = self._parse_sum(depth + 1)
            if not self._accept(")"):
                raise self._build_error("a closing parenthesis")
            return inner
        form = self._tokens[0].form
        if form is None:
            raise self._build_error("a term or a number")
        self._tokens.popleft()
        return form

    def _accept(self, symbol: str) -> bool:
        is_next = self._tokens[0].symbol == symbol
        if is_next:
            self._tokens.popleft()
        return is_next

    def _build_error(self, expected: str) -> DataError:
        return DataError(f"The hypothesis needs {expected} at character {self._tokens[0].start + 1}. {_EXAMPLE}")
