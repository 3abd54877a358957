"""Validating a syntax tree against the allow-list of functions, and evaluating it on columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regcore.design.expressions.bins import compute_breaks
from regcore.design.expressions.errors import ExpressionError, build_error, find_nearest_name
from regcore.design.expressions.functions import FUNCTIONS, Function, Kind, Scope
from regcore.design.expressions.parser import parse_text
from regcore.design.expressions.syntax import DOT, Call, Column, Constant, Node, Span, is_call, iter_nodes
from regcore.design.expressions.values import (
    convert_to_condition,
    convert_to_dates,
    convert_to_numbers,
    normalize_column,
)
from regcore.errors import DataError
from regcore.formatting import format_list

MAX_EXPRESSION_LENGTH = 2_000
MAX_TREE_DEPTH = 120  # A sum is as deep as it has summands. This keeps recursion far from Python's limit.
_MAX_INTEGER = 10**7

type ConstantValue = float | str | bool | None

_CONVERTERS = {Kind.NUMBERS: convert_to_numbers, Kind.CONDITION: convert_to_condition, Kind.DATES: convert_to_dates}


def parse_expression(text: str, functions: Mapping[str, Function] = FUNCTIONS) -> Node:
    """Return the syntax tree of `text`, which may use `functions`. Raises `ExpressionError` if it is invalid."""
    root = parse_text(text, MAX_EXPRESSION_LENGTH)
    validate_expression(root, functions)
    return root


def validate_expression(
    root: Node, functions: Mapping[str, Function] = FUNCTIONS, other_names: Iterable[str] = ()
) -> None:
    """Raise `ExpressionError` unless `root` only makes valid calls of `functions`.

    `other_names` are further candidates for the correction of a misspelled function.
    """
    if any(depth > MAX_TREE_DEPTH for _, depth in iter_nodes(root)):
        raise build_error(root.span, f"This chains more than {MAX_TREE_DEPTH} operations. Split it into columns.")
    stack = [root]
    while stack:
        node = stack.pop()
        if not isinstance(node, Call):
            continue
        if node.function not in functions:
            raise _build_unknown_function_error(node, [*functions, *other_names])
        function = functions[node.function]
        for name, argument in bind_arguments(node, list(function.parameters), function.optional_count).items():
            match function.parameters[name]:
                case Kind.INTEGER:
                    read_integer(argument, -_MAX_INTEGER, _MAX_INTEGER)
                case Kind.CONSTANTS:
                    read_constants(argument)
                case _:
                    stack.append(argument)


def bind_arguments(call: Call, names: Sequence[str], optional_count: int = 0) -> dict[str, Node]:
    """Return the arguments of `call` by the parameters' `names`, of which the last `optional_count` may be omitted."""
    bound = dict(call.keywords)
    unbound_names = [name for name in names if name not in bound]
    is_valid = len(bound) == len(call.keywords) and bound.keys() <= set(names)
    bound.update(zip(unbound_names, call.arguments, strict=False))
    required_names = set(names[: len(names) - optional_count])
    if not is_valid or len(call.arguments) > len(unbound_names) or not required_names <= bound.keys():
        optional = f" {format_list(names[-optional_count:])} may be omitted." if optional_count else ""
        raise build_error(call.span, f"The arguments must match {call.function}({', '.join(names)}).{optional}")
    return bound


def read_constants(node: Node) -> list[ConstantValue]:
    """Return the constants that `node` lists in c(...), or the single one that it is."""
    values: list[ConstantValue] = []
    for item in node.children if is_call(node, "c") else [node]:
        match item:
            case Constant(value):
                values.append(value)
            case Call("-", (Constant(float() as number),)):
                values.append(-number)
            case _:
                raise build_error(item.span, 'A constant is needed here: 3, "text", or a list such as c(1, 2).')
    return values


def read_integer(node: Node, low: int, high: int) -> int:
    """Return the constant `node`. Raises `ExpressionError` unless it is a whole number from `low` to `high`."""
    match read_constants(node):
        case [float() as number] if number.is_integer() and low <= number <= high:
            return int(number)
    raise build_error(node.span, f"A whole number from {low:,} to {high:,} is needed here.")


def evaluate_expression(
    root: Node, columns: Mapping[str, pd.Series], row_count: int, functions: Mapping[str, Function] = FUNCTIONS
) -> pd.Series:
    """Return the value of the validated `root` for each of the `row_count` rows of `columns`, with a default index.

    A row with a missing input is missing, and so is one without a finite result. `functions` is the allow-list.
    """
    if isinstance(root, Column):
        return normalize_column(columns[root.name])
    if isinstance(root, Constant):
        return _repeat_constant(root.value, row_count)
    function = functions[root.function]
    bound = bind_arguments(root, list(function.parameters), function.optional_count)
    arguments: dict[str, Any] = {}
    span = root.span
    try:
        for name, kind in function.parameters.items():
            if name not in bound:
                continue
            span = bound[name].span
            if kind is Kind.INTEGER:
                arguments[name] = read_integer(bound[name], -_MAX_INTEGER, _MAX_INTEGER)
            elif kind is Kind.CONSTANTS:
                arguments[name] = read_constants(bound[name])
            else:
                value = evaluate_expression(bound[name], columns, row_count, functions)
                arguments[name] = _CONVERTERS[kind](value) if kind in _CONVERTERS else value
        span = root.span
        # Ufuncs take no keywords, so only the arguments after an omitted one are passed by name.
        positional = []
        for name in function.parameters:
            if name not in arguments:
                break
            positional.append(arguments.pop(name))
        with np.errstate(all="ignore"):
            result = function.implementation(*positional, **arguments)
    except ExpressionError:
        raise
    except DataError as error:
        raise build_error(span, str(error)) from None
    result = pd.Series(result, pd.RangeIndex(row_count), copy=False)
    return result.mask(np.isinf(result.to_numpy())) if result.dtype.kind == "f" else result


def freeze_statistics(node: Node, columns: Mapping[str, pd.Series], row_count: int) -> Node:
    """Return `node` with each statistic replaced by its value on the `row_count` training rows in `columns`."""
    if not isinstance(node, Call) or node.function not in FUNCTIONS:
        return node
    node = replace(
        node,
        arguments=tuple(freeze_statistics(argument, columns, row_count) for argument in node.arguments),
        keywords=tuple((name, freeze_statistics(value, columns, row_count)) for name, value in node.keywords),
    )
    function = FUNCTIONS[node.function]
    if function.scope is not Scope.STATISTIC:
        return node
    bound = bind_arguments(node, list(function.parameters))
    x = bound["x"]

    def compute_statistic(name: str) -> Constant:
        return Constant(float(evaluate_expression(Call(name, (x,), span=node.span), columns, row_count).iloc[0]))

    match node.function:
        case "cut" | "qcut":
            evaluate_expression(node, columns, row_count)  # Reports invalid arguments with their position.
            values = convert_to_numbers(evaluate_expression(x, columns, row_count))
            breaks = compute_breaks(values, read_constants(bound["breaks"]), has_equal_counts=node.function == "qcut")
            return Call("cut", (x, Call("c", tuple(map(Constant, breaks)))), span=node.span)
        case "center" | "scale" | "standardize":
            numbers = Call("+", (x,), span=node.span)  # The unary plus converts dates to days.
            centered = Call("-", (numbers, compute_statistic("mean")), span=node.span)
            return centered if node.function == "center" else Call("/", (centered, compute_statistic("sd")))
    return compute_statistic(node.function)


def _repeat_constant(value: ConstantValue, row_count: int) -> pd.Series:
    dtype = "boolean" if isinstance(value, bool) else "str" if isinstance(value, str) else np.float64
    return pd.Series(value, pd.RangeIndex(row_count), dtype)


def _build_unknown_function_error(call: Call, names: Sequence[str]) -> ExpressionError:
    if call.function in {DOT, ":", "~"}:
        return build_error(call.span, f"“{call.function}” cannot be used in arithmetic or in a function. Remove it.")
    if call.function == "c":
        return build_error(call.span, "A list cannot be used here. To match any of its values, use %in%.")
    span = Span(call.span.start, call.span.start + len(call.function))
    if call.function in names:
        return build_error(span, f"{call.function}() must be a whole term, outside arithmetic and other functions.")
    function_names = sorted(name for name in names if name[0].isalpha())
    message = f"There is no function named “{call.function}”."
    nearest_name = "log" if call.function == "ln" else find_nearest_name(call.function, function_names)
    if nearest_name is not None:
        return build_error(span, message, nearest_name)
    return build_error(span, f"{message} The functions are {format_list(function_names, len(function_names))}.")
