"""`Formula`: a formula's target, fixed terms and random terms, independent of any table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from regcore.design.expressions.errors import build_error
from regcore.design.expressions.evaluation import bind_arguments
from regcore.design.expressions.parser import parse_text
from regcore.design.expressions.syntax import (
    DOT,
    Call,
    Column,
    Node,
    Span,
    is_call,
    iter_nodes,
    list_column_names,
    list_references,
    quote_name,
)
from regcore.design.formula.expansion import TermList, expand_terms
from regcore.design.formula.factors import FactorKind, parse_operand

MAX_FORMULA_LENGTH = 20_000
MAX_RANDOM_TERM_COUNT = 20


@dataclass(frozen=True)
class RandomTermSpec:
    """The `effects` that vary among the combinations of `group_columns`."""

    effects: TermList
    group_columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Formula:
    """The parsed `text`. The model is fitted to `response`, or to its logarithm if `log_response`.

    references: every column that the text names, even one that it subtracts.
    dot_spans: the positions of `.` in the text.
    """

    text: str
    response: Node
    log_response: bool
    fixed: TermList
    random_terms: tuple[RandomTermSpec, ...]
    references: tuple[Column, ...]
    dot_spans: tuple[Span, ...]

    @cached_property
    def response_columns(self) -> list[str]:
        return list_column_names(self.response)

    @cached_property
    def predictors(self) -> list[str]:
        """The columns that the fixed terms use."""
        return list_column_names(*(factor.expression for factor in self.fixed.factors))

    @cached_property
    def group_columns(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.random_terms for name in term.group_columns))

    @cached_property
    def random_columns(self) -> list[str]:
        """The columns that the random terms use, as groups or as slopes."""
        slopes = [factor.expression for term in self.random_terms for factor in term.effects.factors]
        return list(dict.fromkeys([*self.group_columns, *list_column_names(*slopes)]))

    @property
    def columns(self) -> list[str]:
        """The columns in which a row needs values."""
        return list(dict.fromkeys([*self.response_columns, *self.predictors, *self.random_columns]))

    @property
    def target(self) -> str:
        """The column that the model explains: the first one of the response that the right side does not use."""
        right_columns = {*self.predictors, *self.random_columns}
        name = next((name for name in self.response_columns if name not in right_columns), None)
        if name is None:
            name = self.response_columns[0]
            span = [reference.span for reference in self.references if reference.name == name][-1]
            raise build_error(span, f"{name} is the target, so it cannot also be a predictor. Remove it.")
        return name

    def replace_dots(self, names: Sequence[str]) -> str:
        """Return the text with each `.` replaced by the sum of the columns `names`."""
        total = " + ".join(map(quote_name, names)) or "1"
        text = self.text
        for start, stop in reversed(self.dot_spans):
            is_summand = text[:start].rstrip()[-1] in "~+" and text[stop:].lstrip()[:1] in {"", "+", "-"}
            if len(text) + len(total) > MAX_FORMULA_LENGTH or not (names or is_summand):
                message = f"“.” stands for {len(names):,} columns, which cannot be used here. Name the predictors."
                raise build_error(Span(start, stop), message)
            text = text[:start] + (total if is_summand else f"({total})") + text[stop:]
        return text


@lru_cache(maxsize=32)
def parse_formula(text: str, dot_columns: tuple[str, ...] = ()) -> Formula:
    """Parse `text`, in which `.` stands for `dot_columns`. Raises `ExpressionError` if it is invalid."""
    root = parse_text(text, MAX_FORMULA_LENGTH)
    if not is_call(root, "~"):
        raise build_error(root.span, "A formula needs a target, then ~, then the terms, as in y ~ x + z.")
    response, right_side = root.arguments
    if is_call(response, "~"):
        raise build_error(right_side.span, "A formula has only one ~. Remove the others.")
    if is_call(response, "factor", "as.factor", "C"):
        response = bind_arguments(response, ["x"])["x"]
    response = parse_operand(response)
    log_response = False
    match response:
        case Call("log", (argument,), ()):
            response = parse_operand(argument)
            log_response = True
    fixed, random_calls = expand_terms(right_side, dot_columns)
    random_terms: list[RandomTermSpec] = []
    for call in random_calls:
        random_terms += _expand_random_term(call)
        if len(random_terms) > MAX_RANDOM_TERM_COUNT:
            raise build_error(call.span, f"A formula can have at most {MAX_RANDOM_TERM_COUNT} random terms. Use fewer.")
    return Formula(
        text,
        response,
        log_response,
        fixed,
        tuple(dict.fromkeys(random_terms)),
        tuple(list_references(root)),
        tuple(node.span for node, _ in iter_nodes(right_side) if is_call(node, DOT)),
    )


def _expand_random_term(call: Call) -> list[RandomTermSpec]:
    """Return one term for each grouping in `call` and, with ||, for each of its effects."""
    for node, _ in iter_nodes(call):
        if is_call(node, DOT):
            raise build_error(node.span, "A random term cannot use “.”. Name its columns.")
    effects, inner_terms = expand_terms(call.arguments[0])
    groups, inner_groups = expand_terms(call.arguments[1])
    if inner_terms or inner_groups:
        raise build_error(call.span, "A random term cannot contain another. For nested groups, use (1 | a/b).")
    if not effects.terms and not effects.has_intercept:
        raise build_error(call.span, "This random term has no effect. Put 1 or a predictor before the |.")
    are_columns = all(
        isinstance(factor.expression, Column) and factor.kind in {FactorKind.INFERRED, FactorKind.CATEGORY}
        for factor in groups.factors
    )
    if not groups.terms or not are_columns:
        raise build_error(call.arguments[1].span, "The groups must be columns, as in (1 | g), (1 | a:b) or (1 | a/b).")
    blocks = [effects]
    if call.function == "||":
        blocks = [TermList((), True)] if effects.has_intercept else []
        blocks += [TermList((term,), False) for term in effects.terms]
    # As in lme4, the groups of a/b are named b:a, and precede those of a.
    is_nested = is_call(call.arguments[1], "/")
    order = -1 if is_nested else 1
    groupings = [list_column_names(*(factor.expression for factor in term[::order])) for term in groups.terms[::order]]
    return [RandomTermSpec(block, tuple(names)) for names in groupings for block in blocks]
