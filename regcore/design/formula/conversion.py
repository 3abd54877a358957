"""Conversion between a formula and the keywords of `regcore.fit` that describe the same model."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from regcore.design.expressions.syntax import Column, quote_name
from regcore.design.formula.factors import Factor, FactorKind, get_logged_column
from regcore.design.formula.parsing import Formula
from regcore.design.terms import expand_interactions
from regcore.errors import DataError

_MAX_KEYWORD_INTERACTION_ORDER = 3


def format_formula(
    target: str,
    predictors: Sequence[str],
    *,
    degrees: Mapping[str, int],
    interactions: Sequence[Sequence[str]],
    log: Collection[str],
    categorical: Collection[str],
    intercept: bool,
) -> str:
    """Return the formula for `target` on `predictors`.

    `degrees` are by column. `interactions`, `log`, `categorical` and `intercept` are as in `regcore.fit`.
    """

    def format_variable(name: str) -> str:
        if name in categorical:
            return f"factor({quote_name(name)})"
        return f"log({quote_name(name)})" if name in log else quote_name(name)

    summands = []
    for name in dict.fromkeys(predictors):
        degree = degrees.get(name, 1)
        if degree:
            summands.append(format_variable(name) if degree == 1 else f"poly({format_variable(name)}, {degree})")
    for names in expand_interactions(interactions):
        if all(degrees.get(name, 1) for name in names):
            summands.append(":".join(map(format_variable, names)))
    return f"{format_variable(target)} ~ {' + '.join(summands) or '1'}{'' if intercept else ' - 1'}"


def convert_to_keywords(formula: Formula) -> dict[str, Any]:
    """Return the keywords for the model of `formula`. Raises `DataError`, with the reason, if there are none."""
    if formula.dot_spans:
        raise _build_error("“.”, which depends on the table")
    if formula.random_terms:
        raise _build_error("random terms")
    if not isinstance(formula.response, Column):
        raise _build_error("a transformed target other than its log")
    forms: dict[str, str] = {}  # By column: "plain", "log" or "category".
    powers: dict[str, set[int]] = {}
    interactions: list[tuple[str, ...]] = []
    for term in formula.fixed.terms:
        names = tuple(_record_column(factor, forms) for factor in term)
        if len(term) == 1:
            powers.setdefault(names[0], set()).update(term[0].powers)
            continue
        margins = {frozenset(margin) for margin in itertools.combinations(names, len(names) - 1)}
        present = {frozenset([name]) for name in powers} | set(map(frozenset, interactions))
        label = ":".join(factor.label for factor in term)
        if len(term) > _MAX_KEYWORD_INTERACTION_ORDER or any(factor.powers != (1,) for factor in term):
            raise _build_error(f"the interaction {label}")
        if not margins <= present or len(set(names)) < len(names):
            raise _build_error(f"{label} without its lower-order terms")
        interactions.append(names)
    for name, exponents in powers.items():
        if len(exponents) < max(exponents):
            raise _build_error(f"a power of {name} without the lower ones")
    logged_target = [formula.target] if formula.log_response else []
    return {
        "target": formula.target,
        "predictors": list(powers),
        "log": [*logged_target, *(name for name, form in forms.items() if form == "log")],
        "categorical": [name for name, form in forms.items() if form == "category"],
        "degree": {name: len(exponents) for name, exponents in powers.items() if len(exponents) > 1},
        "interactions": interactions,
        "intercept": formula.fixed.has_intercept,
    }


def _record_column(factor: Factor, forms: dict[str, str]) -> str:
    """Return the column of `factor`, after adding its form to `forms`. Keywords allow one form for each column."""
    is_category = factor.kind is FactorKind.CATEGORY
    name = get_logged_column(factor.expression)
    form = "log"
    if isinstance(factor.expression, Column):
        name = factor.expression.name
        form = "category" if is_category else "plain"
    if name is None or factor.kind is FactorKind.SPLINE or (is_category and form == "log"):
        raise _build_error(f"the term {factor.label}")
    if forms.setdefault(name, form) != form:
        raise _build_error(f"two forms of {name}")
    return name


def _build_error(feature: str) -> DataError:
    return DataError(f"Only a formula can describe {feature}. Edit the formula instead of the other keywords.")
