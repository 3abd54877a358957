"""A formula typed by the user, such as `a*exp(-k*x)`, parsed into a tree that gives exact derivatives.

The text is never executed. simpleeval traverses it once, with operators and functions that only build tree nodes.
Evaluating the tree applies the chain rule, and all arithmetic is NumPy's, on floats.
"""

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
lazy import simpleeval

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray

MAX_EXPRESSION_LENGTH = 300
MAX_PARAMETER_COUNT = 12
_ONE = 1.0  # The most common derivative. It is recognized by identity, because multiplying by it would copy a column.

# A value, and its derivatives by parameter index.
type _Evaluation = tuple[Any, dict[int, Any]]
# A function, followed by its derivative in each argument. A derivative takes the function's result and arguments.
type _Rule = tuple[Callable[..., Any], ...]

FUNCTIONS: frozendict[str, _Rule] = frozendict(
    exp=(np.exp, lambda f, a: f),
    log=(np.log, lambda f, a: 1 / a),
    ln=(np.log, lambda f, a: 1 / a),
    log10=(np.log10, lambda f, a: 1 / (a * math.log(10))),
    sqrt=(np.sqrt, lambda f, a: 0.5 / f),
    abs=(np.abs, lambda f, a: np.sign(a)),
    sin=(np.sin, lambda f, a: np.cos(a)),
    cos=(np.cos, lambda f, a: -np.sin(a)),
    tan=(np.tan, lambda f, a: 1 + f * f),
    arctan=(np.arctan, lambda f, a: 1 / (1 + a * a)),
    tanh=(np.tanh, lambda f, a: 1 - f * f),
)
# By the name of the operator's class in `ast`.
_OPERATORS: frozendict[str, _Rule] = frozendict(
    Add=(np.add, lambda f, a, b: _ONE, lambda f, a, b: _ONE),
    Sub=(np.subtract, lambda f, a, b: _ONE, lambda f, a, b: -1.0),
    Mult=(np.multiply, lambda f, a, b: b, lambda f, a, b: a),
    Div=(np.divide, lambda f, a, b: 1 / b, lambda f, a, b: -f / b),
    Pow=(np.power, lambda f, a, b: b * a ** (b - 1), lambda f, a, b: f * np.log(a)),
    USub=(np.negative, lambda f, a: -1.0),
    UAdd=(np.positive, lambda f, a: _ONE),
)
_RULES = FUNCTIONS | _OPERATORS
_TOKEN = re.compile(r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>[^\W\d]\w*)|\*\*|\S")
_SYMBOLS = {symbol: symbol for symbol in ["+", "-", "*", "/", "(", ")", "**"]} | {"^": "**", "−": "-", "×": "*"}
_GRAMMAR = f"Use x, numbers, parameter names, + - * / ^, parentheses, pi and {format_list(FUNCTIONS, len(FUNCTIONS))}."


@dataclass(frozen=True)
class _ConstantNode:
    value: float

    def evaluate(self, parameters: FloatArray, x: FloatArray) -> _Evaluation:
        return self.value, {}


@dataclass(frozen=True)
class _PredictorNode:
    def evaluate(self, parameters: FloatArray, x: FloatArray) -> _Evaluation:
        return x, {}


@dataclass(frozen=True)
class _ParameterNode:
    index: int

    def evaluate(self, parameters: FloatArray, x: FloatArray) -> _Evaluation:
        return parameters[self.index], {self.index: _ONE}


@dataclass(frozen=True)
class _OperationNode:
    """A function or operator. It holds the name of its rule, because the rule's lambdas cannot be pickled."""

    rule_name: str
    arguments: tuple[_Node, ...]

    def evaluate(self, parameters: FloatArray, x: FloatArray) -> _Evaluation:
        function, *derivatives = _RULES[self.rule_name]
        values, inner_gradients = zip(*[argument.evaluate(parameters, x) for argument in self.arguments], strict=True)
        result = function(*values)
        gradient: dict[int, Any] = {}
        for derivative, inner_gradient in zip(derivatives, inner_gradients, strict=True):
            if not inner_gradient:
                continue
            outer = derivative(result, *values)
            for index, inner in inner_gradient.items():
                product = _multiply_derivatives(outer, inner)
                gradient[index] = gradient[index] + product if index in gradient else product
        return result, gradient


type _Node = _ConstantNode | _PredictorNode | _ParameterNode | _OperationNode


@dataclass(frozen=True)
class Expression:
    """A parsed formula. `parameters` are the names to fit, and `cost` estimates the array operations in one call."""

    parameters: tuple[str, ...]
    cost: int
    root: _Node

    def __call__(self, parameters: FloatArray, x: FloatArray) -> FloatArray:
        """Return a (p + 1, n) array at `parameters` (p,) and `x` (n,): the derivative in each parameter, then the value."""
        result = np.empty((len(parameters) + 1, len(x)))
        with np.errstate(all="ignore"):
            result[-1], gradient = self.root.evaluate(parameters, x)
        for index, derivative in gradient.items():
            result[index] = derivative
        # The chain rule gives 0 × ∞ for x^b at x = 0, and in a sigmoid's tail, where the true derivative is 0.
        is_finite = np.isfinite(result[:-1])
        if not is_finite.all():
            result[:-1][~is_finite] = 0.0
        return result


def parse_expression(text: str, order: Sequence[str] = ()) -> Expression:
    """Parse `text`, a formula in x. Every name other than x, pi and the functions is a parameter.

    The parameters in `order` come first, in that order, and the others follow in order of first use.
    """
    if not text.strip():
        raise DataError("The curve needs an expression in x, such as a*exp(-k*x).")
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise DataError(
            f"The expression is longer than {MAX_EXPRESSION_LENGTH} characters, which is the limit. Shorten it."
        )
    tokens, leaves, parameters = _tokenize_expression(text, order)
    evaluator = simpleeval.SimpleEval(
        operators={getattr(ast, name): partial(_build_operation, name) for name in _OPERATORS},
        functions={name: partial(_build_operation, name) for name in FUNCTIONS},
        names=leaves,
    )
    evaluator.nodes = {node: evaluator.nodes[node] for node in (ast.Name, ast.UnaryOp, ast.BinOp, ast.Call)}
    source = " ".join(tokens)
    try:
        root = evaluator.eval(source, ast.parse(source, mode="eval").body)
    except SyntaxError, simpleeval.InvalidExpression, RecursionError, MemoryError:
        raise DataError(f"The expression cannot be read. Write each product with *, as in 2*x. {_GRAMMAR}") from None
    if not 1 <= len(parameters) <= MAX_PARAMETER_COUNT:
        raise DataError(f"The expression has {len(parameters)} parameters to fit. Use from 1 to {MAX_PARAMETER_COUNT}.")
    return Expression(tuple(parameters), len(tokens) * len(parameters), root)


def _tokenize_expression(text: str, order: Sequence[str]) -> tuple[list[str], dict[str, _Node], list[str]]:
    """Return the tokens, the leaf nodes by placeholder, and the parameter names.

    Placeholders replace numbers and names, so that `lambda` is a valid name and 9^9^9 is never computed in integers.
    """
    tokens: list[str] = []
    leaves: dict[str, _Node] = {}
    used_names = {match["name"] for match in _TOKEN.finditer(text)} - {"x", "pi", *FUNCTIONS}
    parameters = [name for name in order if name in used_names]
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token in FUNCTIONS or token in _SYMBOLS:
            tokens.append(_SYMBOLS.get(token, token))
            continue
        placeholder = f"v{len(leaves)}"
        if token == "x":
            leaves[placeholder] = _PredictorNode()
        elif token == "pi" or match["number"]:
            leaves[placeholder] = _ConstantNode(np.float64(math.pi if token == "pi" else token))
        elif not match["name"]:
            raise DataError(f"The expression cannot use “{token}”. {_GRAMMAR}")
        elif text[match.end() :].lstrip().startswith("("):
            raise DataError(f"The expression cannot use “{token}(”. {_GRAMMAR}")
        else:
            if token not in parameters:
                parameters.append(token)
            leaves[placeholder] = _ParameterNode(parameters.index(token))
        tokens.append(placeholder)
    return tokens, leaves, parameters


def _build_operation(rule_name: str, *arguments: _Node) -> _OperationNode:
    # The two cases are a call such as `exp()`, and a function used as a number, as in `a*exp`.
    if len(arguments) != len(_RULES[rule_name]) - 1 or any(map(callable, arguments)):
        raise SyntaxError(f"Invalid arguments for {rule_name}.")
    return _OperationNode(rule_name, arguments)


def _multiply_derivatives(outer: Any, inner: Any) -> Any:
    if outer is _ONE:
        return inner
    return outer if inner is _ONE else outer * inner
