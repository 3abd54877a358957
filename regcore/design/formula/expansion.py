"""The algebra of formulas: `+ - * : / ^` expanded into a list of terms, in R's order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from regcore.design.expressions.errors import build_error
from regcore.design.expressions.evaluation import read_integer
from regcore.design.expressions.syntax import DOT, Call, Column, Constant, Node, Span, format_expression, is_call
from regcore.design.formula.factors import Factor, parse_factor, parse_operand

MAX_TERM_COUNT = 1_000
MAX_INTERACTION_ORDER = 10
_MAX_PRODUCT_COUNT = 200_000  # Bounds the time spent on products that are duplicates, or are subtracted later.
_OPERATORS = ("+", "-", "*", ":", "/", "%in%")

type _Terms = dict[frozenset[int], None]  # An ordered set of terms, each a set of indices of factors.


@dataclass(frozen=True)
class TermList:
    """The `terms` of a linear predictor, each a product of factors, ordered by their number of factors."""

    terms: tuple[tuple[Factor, ...], ...]
    has_intercept: bool

    @property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))


def expand_terms(root: Node, dot_columns: Sequence[str] = ()) -> tuple[TermList, list[Call]]:
    """Return the fixed terms of the right side `root`, in which `.` is `dot_columns`, and its unexpanded random terms."""
    expander = _Expander(dot_columns)
    terms = expander.expand_node(root, is_summand=True)
    factors = list(expander.factor_indices)
    # Within a term, factors are in order of first mention. poly(x, 2) counts as a mention of x.
    first_indices: dict[object, int] = {}
    ranks = [
        first_indices.setdefault(factor.expression if 1 in factor.powers and not factor.spline else factor, index)
        for index, factor in enumerate(factors)
    ]
    ordered_terms = tuple(
        tuple(factors[index] for index in sorted(term, key=lambda index: (ranks[index], index)))
        for term in sorted(terms, key=len)
    )
    return TermList(ordered_terms, expander.has_intercept), expander.random_terms


@dataclass
class _Expander:
    dot_columns: Sequence[str]
    factor_indices: dict[Factor, int] = field(default_factory=dict)
    random_terms: list[Call] = field(default_factory=list)
    has_intercept: bool = True
    product_count: int = 0

    def expand_node(self, node: Node, *, is_summand: bool, is_subtracted: bool = False) -> _Terms:
        """Return the terms of `node`. `is_summand` means that only sums and differences enclose it."""
        # A long sum is a deep tree on its left side, so that side is traversed in a loop.
        operations = []
        while is_call(node, *_OPERATORS) and len(node.arguments) == 2:
            is_summand = is_summand and node.function in {"+", "-"}
            operations.append((node, is_summand))
            node = node.arguments[0]
        terms = self._expand_operand(node, is_summand, is_subtracted)
        for operation, is_summand in reversed(operations):
            is_right_subtracted = is_subtracted != (operation.function == "-")
            right = self.expand_node(operation.arguments[1], is_summand=is_summand, is_subtracted=is_right_subtracted)
            terms = self._combine_terms(operation, terms, right)
            _check_term_count(len(terms), operation.span)
        return terms

    def _expand_operand(self, node: Node, is_summand: bool, is_subtracted: bool) -> _Terms:
        match node:
            case Constant(float() as number) if number in {0, 1} and is_summand:
                self.has_intercept = (number == 1) != is_subtracted
                return {}
            case Constant(float()):
                raise build_error(node.span, "A number is not a term. Put arithmetic inside I(), as in I(2 * x).")
            case Call("+", (operand,)):
                return self.expand_node(operand, is_summand=is_summand, is_subtracted=is_subtracted)
            case Call("-", (operand,)):
                self.expand_node(operand, is_summand=is_summand, is_subtracted=not is_subtracted)
                return {}
            case Call("^", (base, exponent)):
                return self._expand_power(node, base, exponent)
            case Call("|" | "||") if node.is_parenthesized and is_summand and not is_subtracted:
                self.random_terms.append(node)
                return {}
            case Call("|" | "||"):
                raise build_error(node.span, "A random term is added in parentheses, as in y ~ x + (1 | group).")
            case Call("~"):
                raise build_error(node.span, "A formula has only one ~. Remove the others.")
            case Call(function) if function == DOT:
                _check_term_count(len(self.dot_columns), node.span)
                return {self._register_factor(Column(name, node.span)): None for name in self.dot_columns}
        return {self._register_factor(node): None}

    def _register_factor(self, node: Node) -> frozenset[int]:
        return frozenset([self.factor_indices.setdefault(parse_factor(node), len(self.factor_indices))])

    def _expand_power(self, node: Call, base: Node, exponent: Node) -> _Terms:
        base_terms = self.expand_node(base, is_summand=False)
        if not is_call(base, DOT, *_OPERATORS):  # R would silently ignore the exponent.
            parse_operand(node)
            message = "In a formula, ^ makes interactions. A power goes inside I()."
            raise build_error(node.span, message, f"I({format_expression(node)})")
        terms = base_terms
        for _ in range(read_integer(exponent, 1, MAX_INTERACTION_ORDER) - 1):
            terms = self._multiply_terms(base_terms, terms, node.span)
        return terms

    def _combine_terms(self, operation: Call, left: _Terms, right: _Terms) -> _Terms:
        """Return the result of the binary `operation` on `left`, which may be modified, and `right`."""
        match operation.function:
            case "+":
                left.update(right)
                return left
            case "-":
                for term in right:
                    left.pop(term, None)
                return left
            case ":":
                return self._multiply_terms(left, right, operation.span)
            case "*":
                return left | right | self._multiply_terms(left, right, operation.span)
            case "/":
                return left | self._multiply_terms({frozenset[int]().union(*left): None}, right, operation.span)
            case _:
                return self._multiply_terms(left, {frozenset[int]().union(*right): None}, operation.span)

    def _multiply_terms(self, left: _Terms, right: _Terms, span: Span) -> _Terms:
        self.product_count += len(left) * len(right)
        if self.product_count > _MAX_PRODUCT_COUNT:
            raise build_error(span, "This expands into too many terms. Use fewer interactions.")
        products = {left_term | right_term: None for left_term in left for right_term in right}
        _check_term_count(len(products), span)
        if any(len(term) > MAX_INTERACTION_ORDER for term in products):
            raise build_error(span, f"An interaction can have at most {MAX_INTERACTION_ORDER} factors. Use fewer.")
        return products


def _check_term_count(term_count: int, span: Span) -> None:
    if term_count > MAX_TERM_COUNT:
        raise build_error(span, f"This expands into more than {MAX_TERM_COUNT:,} terms, which is the limit. Use fewer.")
