"""Factors: the operands of a formula's operators, such as `x`, `log(x)`, `poly(x, 2)` or `factor(g)`."""

from dataclasses import dataclass, field
from enum import Enum, auto

from regcore.design.expressions.errors import build_error
from regcore.design.expressions.evaluation import bind_arguments, read_constants, read_integer, validate_expression
from regcore.design.expressions.functions import FUNCTIONS, Scope
from regcore.design.expressions.syntax import (
    BINARY_PRECEDENCE,
    Call,
    Column,
    Constant,
    Node,
    Span,
    format_expression,
    get_precedence,
    is_call,
    iter_nodes,
    list_references,
)
from regcore.design.polynomials import MAX_DEGREE
from regcore.design.splines import MAX_SPLINE_DF, SplineOptions

_TERM_FUNCTIONS = ("factor", "as.factor", "C", "poly", "ns", "bs")
_KEYWORD_REMEDIES = frozendict(
    cbind="For successes out of trials, make the successes the target and name the totals in trials.",
    offset="Name the column in exposure instead, without its log.",
    relevel="Choose the reference level with baseline instead.",
)


class FactorKind(Enum):
    """How a factor's expression is encoded."""

    INFERRED = auto()  # As one number or as a category, according to its type.
    CATEGORY = auto()
    POWERS = auto()
    SPLINE = auto()


@dataclass(frozen=True)
class Factor:
    """The values of `expression`, encoded as `kind` with `powers` or `spline`. `label` names it in an ANOVA table."""

    expression: Node
    kind: FactorKind = FactorKind.INFERRED
    powers: tuple[int, ...] = (1,)
    spline: SplineOptions | None = None
    label: str = field(default="", compare=False)
    span: Span = field(default=Span(), compare=False)


def parse_factor(node: Node) -> Factor:
    """Return the factor that `node` spells. Raises `ExpressionError` if it is invalid."""
    if is_call(node, "factor", "as.factor", "C"):
        expression = parse_operand(bind_arguments(node, ["x"])["x"])
        return Factor(expression, FactorKind.CATEGORY, label=format_label(expression), span=node.span)
    if is_call(node, "poly"):
        arguments = bind_arguments(node, ["x", "degree", "raw"], optional_count=1)
        expression = parse_operand(arguments["x"])
        read_constants(arguments.get("raw", Constant(True)))
        degree = read_integer(arguments["degree"], 1, MAX_DEGREE)
        label = f"poly({format_expression(expression, str)}, {degree})"
        return Factor(expression, FactorKind.POWERS, tuple(range(1, degree + 1)), label=label, span=node.span)
    if is_call(node, "ns", "bs"):
        return _parse_spline(node)
    expression = parse_operand(node)
    match expression:
        case Call("^", (base, Constant(float() as power))) if power in range(2, MAX_DEGREE + 1):
            base = parse_operand(base)
            return Factor(base, FactorKind.POWERS, (int(power),), label=format_label(expression), span=node.span)
    return Factor(expression, label=format_label(expression), span=node.span)


def parse_operand(node: Node) -> Node:
    """Return the validated expression `node`, without any enclosing I()."""
    for call, _ in iter_nodes(node):
        if not isinstance(call, Call):
            continue
        if call.function in _KEYWORD_REMEDIES:
            raise build_error(call.span, f"A formula has no {call.function}(). {_KEYWORD_REMEDIES[call.function]}")
        if call.function in FUNCTIONS and FUNCTIONS[call.function].scope is Scope.TABLE:
            message = f"{call.function}() needs the whole table. Derive a column with it, and use that in the formula."
            raise build_error(call.span, message)
    validate_expression(node, other_names=_TERM_FUNCTIONS)
    if not list_references(node):
        raise build_error(node.span, "This uses no column. Write a column's name, without quotes.")
    while is_call(node, "I"):
        (node,) = node.children
    return node


def format_label(expression: Node, *, is_operand: bool = False) -> str:
    """Return `expression` as a term's name. It has parentheses if it is a sum, or any operation if `is_operand`."""
    text = format_expression(expression, str)
    max_precedence = BINARY_PRECEDENCE["^" if is_operand else "+"]
    return f"({text})" if get_precedence(expression) <= max_precedence else text


def get_logged_column(expression: Node) -> str | None:
    """Return x if `expression` is log(x) for a column x, and otherwise None."""
    match expression:
        case Call("log", (Column(name),), ()):
            return name
    return None


def _parse_spline(call: Call) -> Factor:
    arguments = bind_arguments(call, ["x", "df", "knots"], optional_count=2)
    expression = parse_operand(arguments["x"])
    is_natural = call.function == "ns"
    if ("df" in arguments) == ("knots" in arguments):
        message = f"Give either df or knots, as in {call.function}(x, 4) or {call.function}(x, knots = c(25, 40))."
        raise build_error(call.span, message)
    if "df" in arguments:
        df = read_integer(arguments["df"], 1 if is_natural else 3, MAX_SPLINE_DF)
        options = SplineOptions(is_natural, df=df)
        size = str(df)
    else:
        constants = read_constants(arguments["knots"])
        knots = sorted({knot for knot in constants if isinstance(knot, float)})
        if not 0 < len(knots) == len(constants) < MAX_SPLINE_DF:
            raise build_error(arguments["knots"].span, f"knots must be 1 to {MAX_SPLINE_DF - 1} different numbers.")
        options = SplineOptions(is_natural, len(knots) + (1 if is_natural else 3), tuple(knots))
        size = f"knots = {format_expression(arguments['knots'])}"
    label = f"{call.function}({format_expression(expression, str)}, {size})"
    return Factor(expression, FactorKind.SPLINE, spline=options, label=label, span=call.span)
