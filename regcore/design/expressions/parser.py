"""Text to a syntax tree, by precedence climbing. As in R, formulas and expressions have one grammar."""

import re
from dataclasses import replace
from typing import NamedTuple

from regcore.design.expressions.errors import ExpressionError, build_error
from regcore.design.expressions.syntax import (
    BINARY_PRECEDENCE,
    CONSTANTS,
    DOT,
    NAME_PATTERN,
    UNARY_PRECEDENCE,
    WORD_OPERATORS,
    Call,
    Column,
    Constant,
    Node,
    Span,
)

MAX_NESTING = 50

_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>{NAME_PATTERN})
    |(?P<quoted_name>`(?:[^`\\]|\\.)*+`)
    |(?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^“”]*+”)
    |(?P<symbol>%in%|%/%|%%|\*\*|\|\||&&|[=!<>]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
_SYMBOL_ALIASES = frozendict({"**": "^", "&&": "&", "−": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="})
_ESCAPES = frozendict(n="\n", r="\r", t="\t")
_COMPARISON_PRECEDENCE = BINARY_PRECEDENCE["=="]


class _Token(NamedTuple):
    kind: str  # A group of _TOKEN, or "end".
    text: str
    span: Span

    @property
    def symbol(self) -> str:
        return self.text if self.kind == "symbol" else ""


def parse_text(text: str, max_length: int) -> Node:
    """Return the syntax tree of `text`. Raises `ExpressionError` if it is invalid or longer than `max_length`."""
    if len(text) > max_length:
        message = f"The text is longer than {max_length:,} characters, which is the limit. Shorten it."
        raise build_error(Span(max_length, len(text)), message)
    return _Parser(_tokenize_text(text)).parse_all()


def _tokenize_text(text: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        value = match.group()
        span = Span(*match.span())
        if kind in {"quoted_name", "text"}:
            value = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1], flags=re.DOTALL)
        elif value in WORD_OPERATORS:
            kind = "symbol"
            value = WORD_OPERATORS[value]
        elif value in {"`", '"', "'", "“"}:
            raise build_error(span, f"This {value} is never closed. Add another after the name or the text.")
        elif kind == "symbol":
            value = _SYMBOL_ALIASES.get(value, value)
        tokens.append(_Token(kind, value, span))
    return [*tokens, _Token("end", "", Span(len(text), len(text)))]


class _Parser:
    def __init__(self, tokens: list[_Token]) -> None:
        self._tokens = tokens
        self._index = 0

    def parse_all(self) -> Node:
        root = self._parse_operators(0, depth=0)
        if self._next.kind != "end":
            raise self._build_operator_error()
        return root

    @property
    def _next(self) -> _Token:
        return self._tokens[self._index]

    def _read_token(self) -> _Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def _extend_span(self, first: _Token) -> Span:
        """Return the span from the token `first` through the last consumed token."""
        return Span(first.span.start, self._tokens[self._index - 1].span.stop)

    def _parse_operators(self, min_precedence: int, depth: int) -> Node:
        first = self._next
        if depth > MAX_NESTING:
            raise build_error(first.span, f"The nesting is deeper than {MAX_NESTING} levels. Simplify it.")
        left = self._parse_operand(depth)
        previous_precedence = 0
        while (precedence := BINARY_PRECEDENCE.get(self._next.symbol, -1)) >= min_precedence:
            operator = self._read_token()
            if precedence == previous_precedence == _COMPARISON_PRECEDENCE:
                raise build_error(operator.span, "Comparisons cannot be chained. Join them with &: 1 < x & x < 5.")
            is_right_associative = operator.text == "^"
            right = self._parse_operators(precedence if is_right_associative else precedence + 1, depth + 1)
            left = Call(operator.text, (left, right), span=self._extend_span(first))
            previous_precedence = precedence
        return left

    def _parse_operand(self, depth: int) -> Node:
        token = self._read_token()
        if token.symbol in UNARY_PRECEDENCE:
            operand = self._parse_operators(UNARY_PRECEDENCE[token.text], depth + 1)
            return Call(token.text, (operand,), span=self._extend_span(token))
        if token.symbol == "(":
            inner = self._parse_operators(0, depth + 1)
            self._close_parenthesis(token)
            return replace(inner, is_parenthesized=True) if isinstance(inner, Call) else inner
        match token.kind:
            case "number":
                return Constant(float(token.text), token.span)
            case "text":
                return Constant(token.text, token.span)
            case "name" if self._next.symbol == "(":
                return self._parse_call(token, depth)
            case "name" if token.text in CONSTANTS:
                return Constant(CONSTANTS[token.text], token.span)
            case "name" if token.text == DOT:
                return Call(DOT, span=token.span)
            case "name" | "quoted_name":
                return Column(token.text, token.span)
            case "end":
                raise build_error(token.span, "The text ends where a column or a number is expected. Add one.")
        raise build_error(token.span, f"A column or a number is expected before “{token.text}”. Add one.")

    def _parse_call(self, name: _Token, depth: int) -> Call:
        opening = self._read_token()
        arguments = []
        keywords = []
        has_more = self._next.symbol != ")"
        while has_more:
            if self._next.kind == "name" and self._tokens[self._index + 1].symbol == "=":
                keyword = self._read_token().text
                self._read_token()
                keywords.append((keyword, self._parse_operators(0, depth + 1)))
            else:
                arguments.append(self._parse_operators(0, depth + 1))
            has_more = self._next.symbol == ","
            if has_more:
                self._read_token()
        self._close_parenthesis(opening)
        return Call(name.text, tuple(arguments), tuple(keywords), self._extend_span(name))

    def _close_parenthesis(self, opening: _Token) -> None:
        if self._next.kind == "end":
            raise build_error(opening.span, "This ( is never closed. Add a ).")
        if self._next.symbol != ")":
            raise self._build_operator_error()
        self._read_token()

    def _build_operator_error(self) -> ExpressionError:
        token = self._next
        if token.symbol == ")":
            return build_error(token.span, "This ) closes nothing. Remove it.")
        if token.symbol == "=":
            return build_error(token.span, "A single = is not an operator: == compares, and ~ follows a target.")
        return build_error(
            token.span,
            f"An operator such as + is expected before “{token.text}”. "
            "Put a name that has spaces or symbols in backticks: `body mass`.",
        )
