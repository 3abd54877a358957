"""The syntax tree of an expression, and its canonical text. Equality ignores positions and redundant parentheses."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeGuard

NAME_PATTERN = r"(?:[^\W\d]|\.(?![0-9]))[\w.]*"
CONSTANTS: frozendict[str, float | bool | None] = frozendict(
    {"TRUE": True, "True": True, "FALSE": False, "False": False, "NA": None, "Inf": math.inf}
)
WORD_OPERATORS = frozendict({"and": "&", "or": "|", "not": "!", "in": "%in%"})
DOT = "."
# R's precedence, from the loosest binding to the tightest.
BINARY_PRECEDENCE = frozendict(
    {"~": 1, "|": 2, "||": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, "%%": 8, "%/%": 8, ":": 9, "^": 11}
    | dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], 5)
)
UNARY_PRECEDENCE = frozendict({"!": 4, "-": 10, "+": 10})
_ATOM_PRECEDENCE = 12


class Span(NamedTuple):
    """The characters from `start` up to `stop` in the source text."""

    start: int = 0
    stop: int = 0


@dataclass(frozen=True)
class Constant:
    """A number, a text, true or false, or None for a missing value."""

    value: float | str | bool | None
    span: Span = field(default=Span(), compare=False)


@dataclass(frozen=True)
class Column:
    """A reference to the column `name`."""

    name: str
    span: Span = field(default=Span(), compare=False)


@dataclass(frozen=True)
class Call:
    """A function or an operator, with positional `arguments` and named `keywords`."""

    function: str
    arguments: tuple[Node, ...] = ()
    keywords: tuple[tuple[str, Node], ...] = ()
    span: Span = field(default=Span(), compare=False)
    is_parenthesized: bool = field(default=False, compare=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return (*self.arguments, *(value for _, value in self.keywords))


type Node = Constant | Column | Call


def is_call(node: Node, *functions: str) -> TypeGuard[Call]:
    """Return whether `node` applies one of `functions`."""
    return isinstance(node, Call) and node.function in functions


def iter_nodes(root: Node) -> Iterator[tuple[Node, int]]:
    """Yield `root` and its descendants from left to right, each with its depth, without recursion."""
    stack = [(root, 1)]
    while stack:
        node, depth = stack.pop()
        yield node, depth
        if isinstance(node, Call):
            stack += [(child, depth + 1) for child in reversed(node.children)]


def list_references(root: Node) -> list[Column]:
    """Return every reference to a column in `root`, from left to right."""
    return [node for node, _ in iter_nodes(root) if isinstance(node, Column)]


def list_column_names(*roots: Node) -> list[str]:
    """Return the distinct names of the columns that `roots` use, in order of first use."""
    return list(dict.fromkeys(reference.name for root in roots for reference in list_references(root)))


def quote_name(name: str) -> str:
    """Return the column `name` as an expression spells it: in backticks, unless it is a plain identifier."""
    if re.fullmatch(NAME_PATTERN, name) and name not in CONSTANTS and name not in WORD_OPERATORS and name != DOT:
        return name
    escaped = name.replace("\\", "\\\\").replace("`", "\\`")
    return f"`{escaped}`"


def format_constant(value: float | str | bool | None) -> str:
    """Return `value` as an expression spells it."""
    if value is None:
        return "NA"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return repr(float(value)).removesuffix(".0").replace("inf", "Inf")


def format_expression(node: Node, format_name: Callable[[str], str] = quote_name) -> str:
    """Return the canonical text of `node`, spaced as R prints it. `format_name` formats the names of columns."""

    def format_operand(operand: Node, min_precedence: int) -> str:
        text = format_expression(operand, format_name)
        return text if get_precedence(operand) >= min_precedence else f"({text})"

    if isinstance(node, Constant):
        return format_constant(node.value)
    if isinstance(node, Column):
        return format_name(node.name)
    precedence = get_precedence(node)
    if precedence == _ATOM_PRECEDENCE:
        arguments = [format_operand(argument, 0) for argument in node.arguments]
        arguments += [f"{name} = {format_operand(value, 0)}" for name, value in node.keywords]
        return f"{node.function}({', '.join(arguments)})"
    if len(node.arguments) == 1:
        return node.function + format_operand(node.arguments[0], precedence)
    left, right = node.arguments
    if node.function == "^":
        return f"{format_operand(left, precedence + 1)}^{format_operand(right, UNARY_PRECEDENCE['-'])}"
    symbol = node.function if node.function in {"/", ":"} else f" {node.function} "
    return format_operand(left, precedence) + symbol + format_operand(right, precedence + 1)


def get_precedence(node: Node) -> int:
    """Return the binding strength of the outermost operator of `node`."""
    if not isinstance(node, Call):
        return _ATOM_PRECEDENCE
    precedences = UNARY_PRECEDENCE if len(node.arguments) == 1 else BINARY_PRECEDENCE
    return precedences.get(node.function, _ATOM_PRECEDENCE)
