"""Applies a typed formula to an analysis, as menu choices wherever those can express it."""

from contextlib import suppress
from copy import replace

from regcore.api import resolve_formula
from regcore.design.expressions.syntax import quote_name
from regcore.errors import DataError
from regcore.models.base import Capability
from regcore.models.registry import get_definition
from regcore.models.spec import ModelSpec
from regcore.project.data import DataTable
from regcore.project.spec import AnalysisSpec


def apply_formula(spec: AnalysisSpec, table: DataTable, text: str) -> AnalysisSpec:
    """Return `spec`, an analysis of `table`, with the target and terms of the formula `text`.

    The type of model changes only if the target or the random terms require it. Raises `DataError` for an invalid
    formula, as an `ExpressionError` if the mistake has a position.
    """
    current = spec.current_model.resolve_model(table)
    parsed = ModelSpec.from_keywords(formula=text)
    typed, _ = resolve_formula(table.frame, replace(current, terms=parsed.terms))
    if typed.target not in table.models_by_target:
        raise DataError(f"No model can predict {typed.target}. Put a column of numbers or classes before the ~.")
    choices = spec.current_model
    if typed.target != current.target:
        choices = choices.replace_target(current.target, typed.target)
    model = _select_model(table, current, typed)
    choices = replace(
        choices, model=model, log=(), degree=frozendict(), interactions=(), intercept=True, categorical=()
    )
    definition = get_definition(model)
    choices = choices.apply_changes(definition, {"formula": typed.terms.formula})
    with suppress(DataError):  # Only a formula can describe these terms.
        plain = typed.remove_formula()
        keywords = replace(plain, model=model, parameters=frozendict()).to_keywords()
        menu_choices = choices.apply_changes(definition, keywords)
        resolved_terms = replace(menu_choices.resolve_model(table).terms, baseline=frozendict())
        if resolved_terms == plain.terms and all(len(names) == 2 for names in plain.terms.interactions):
            choices = menu_choices
    return replace(spec, current_model=choices)


def format_full_formula(model: ModelSpec, table: DataTable) -> str:
    """Return the formula of `model` on `table`, with its `random_intercept` written as a random term."""
    formula = model.to_formula(table.frame)
    group = model.parameters.get("random_intercept")
    return formula if group is None else f"{formula} + (1 | {quote_name(group)})"


def _select_model(table: DataTable, current: ModelSpec, typed: ModelSpec) -> str:
    names = table.models_by_target[typed.target]
    if typed.terms.has_random_terms:
        mixed = next((name for name in names if get_definition(name).supports(Capability.RANDOM_TERMS)), None)
        if mixed is None:
            raise DataError(f"Random terms need a numeric target, and {typed.target} is not. Remove those with |.")
        return mixed
    is_default = current.model == table.models_by_target[current.target][0]
    if is_default or current.definition.supports(Capability.RANDOM_TERMS) or current.model not in names:
        return names[0]
    return current.model
