"""Fitting a design to a formula's terms: the counterpart of `predictors.py` for formulas."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from regcore.design.derivation import Derivation, evaluate_training_rows
from regcore.design.encoders import CategoryEncoder, PowerEncoder, TermEncoder
from regcore.design.expressions.errors import build_error
from regcore.design.expressions.syntax import Column, list_column_names
from regcore.design.formula.coding import CodedTerm, FactorColumns, count_columns, encode_categories, list_column_parts
from regcore.design.formula.conditioning import choose_bases
from regcore.design.formula.expansion import TermList
from regcore.design.formula.factors import Factor, FactorKind, format_label, get_logged_column
from regcore.design.formula.parsing import Formula
from regcore.design.matrix import Design
from regcore.design.polynomials import MAX_DEGREE
from regcore.design.predictors import check_column_names, fit_power_basis, fit_variables
from regcore.design.splines import fit_spline_encoder
from regcore.design.terms import INTERCEPT, Term, validate_terms
from regcore.design.variables import (
    CategoricalVariable,
    NumericVariable,
    Variable,
    fit_category_predictor,
    fit_numeric_variable,
    is_numeric_column,
)
from regcore.errors import DataError
from regcore.limits import Limits
from regcore.linalg.arrays import FloatArray
from regcore.linalg.rational_polynomial import TermPart
from regcore.notes import Note


def fit_formula_design(
    term_list: TermList,
    columns: Mapping[str, pd.Series],
    *,
    categorical: Collection[str],
    baseline: Mapping[str, object],
    limits: Limits,
) -> tuple[Design, dict[str, FloatArray], list[Note]]:
    """Return the design for `term_list` on the complete `columns`, its encoded input columns, and notes.

    `categorical`, `baseline` and `limits` are as in `regcore.fit`.
    """
    row_labels = next(iter(columns.values())).index
    inputs, values, notes = _fit_inputs(term_list.factors, columns, categorical, baseline)
    # A term with an identifier is omitted along with that column.
    factor_terms = [
        term for term in term_list.terms if inputs.keys() >= set(list_column_names(*(f.expression for f in term)))
    ]
    resolver = _FactorResolver(inputs, values, row_labels, categorical)
    resolved = {factor: resolver.resolve_factor(factor) for factor in TermList(tuple(factor_terms), True).factors}
    terms = [_remove_repeated_categories([resolved[factor] for factor in term]) for term in factor_terms]
    terms = encode_categories(terms, has_intercept=term_list.has_intercept)

    widths = {_format_source(term): count_columns(term) for term in terms}
    term_count = int(term_list.has_intercept) + sum(widths.values())
    limits.check_terms(len(row_labels), term_count, widest_term=max(widths, key=widths.__getitem__, default=""))

    power_keys = {columns.key for factor, columns in resolved.items() if not columns.is_category and not factor.spline}
    parts_by_source: dict[frozenset[TermPart], tuple[str, tuple[TermPart, ...]]] = {}
    for term in terms:
        for parts in list_column_parts(term, power_keys):
            parts_by_source.setdefault(frozenset(parts), (_format_source(term), parts))
    used_parts = {part for parts in parts_by_source for part in parts}
    encoders, centered_keys = _fit_encoders(resolver, used_parts, has_intercept=term_list.has_intercept)

    design_terms = [Term(INTERCEPT, INTERCEPT, ())] if term_list.has_intercept else []
    for source, parts in parts_by_source.values():
        name = ":".join(resolver.format_column(encoders[key], key, index) for key, index in parts)
        design_terms.append(Term(name, source, parts))
    design = Design(encoders, validate_terms(design_terms), term_list.has_intercept, derivations=resolver.derivations)
    design = choose_bases(design, resolver.encoder_values, centered_keys)
    values = {name: values[name] for name in design.variables}
    if centered_keys and not design.has_intercept:
        design = design.cancel_constants(values, len(row_labels))
    return design, values, notes + resolver.notes


def check_formula_keywords(
    formula: Formula, design: Design, categorical: Collection[str], baseline: Collection[str]
) -> None:
    """Raise `DataError` unless `categorical` and `baseline` name predictors of `formula`, as fitted in `design`."""
    names = {*formula.predictors, *formula.random_columns}
    check_column_names("categorical", categorical, names, "a predictor")
    numeric_names = [name for name, variable in design.variables.items() if isinstance(variable, NumericVariable)]
    check_column_names("baseline", baseline, names.difference(numeric_names), "a category predictor")


def _fit_inputs(
    factors: Sequence[Factor],
    columns: Mapping[str, pd.Series],
    categorical: Collection[str],
    baseline: Mapping[str, object],
) -> tuple[dict[str, Variable], dict[str, FloatArray], list[Note]]:
    """Fit one variable for each column that `factors` use. A column that only occurs as log(x) is stored logged."""
    categories = set(categorical)
    unlogged_names = set()
    for factor in factors:
        is_category = factor.kind is FactorKind.CATEGORY
        if is_category and isinstance(factor.expression, Column):
            categories.add(factor.expression.name)
        if is_category or get_logged_column(factor.expression) is None:
            unlogged_names.update(list_column_names(factor.expression))
    used = {name: columns[name] for name in list_column_names(*(factor.expression for factor in factors))}
    numeric_names = {name for name, column in used.items() if is_numeric_column(column)} - categories
    return fit_variables(used, numeric_names, numeric_names - unlogged_names, baseline, categories)


@dataclass
class _FactorResolver:
    """Assigns each factor to an encoder key, and collects by key the variable to encode and its training values."""

    inputs: Mapping[str, Variable]
    input_values: Mapping[str, FloatArray]
    row_labels: pd.Index
    categorical: Collection[str]
    variables: dict[str, Variable] = field(default_factory=dict)
    encoder_values: dict[str, FloatArray] = field(default_factory=dict)
    derivations: dict[str, Derivation] = field(default_factory=dict)
    splines: dict[str, TermEncoder] = field(default_factory=dict)
    power_labels: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def resolve_factor(self, factor: Factor) -> FactorColumns:
        """Register `factor`, and return its columns, in which a category has no baseline."""
        derivation = None
        name = self._find_input(factor)
        if name is not None:
            key = name
            variable, values = self.inputs[name], self.input_values[name]
        else:
            derivation, variable, values = self._derive_variable(factor)
            function = "factor" if isinstance(variable, CategoricalVariable) else "I"
            is_ambiguous = variable.name in self.inputs or factor.kind is FactorKind.CATEGORY
            key = f"{function}({variable.name})" if is_ambiguous else variable.name
        is_category = isinstance(variable, CategoricalVariable)
        if is_category and factor.kind in {FactorKind.POWERS, FactorKind.SPLINE}:
            raise build_error(factor.span, f"{variable.name} is a category, and {factor.label} needs numbers.")
        indices: Sequence[int] = factor.powers
        label = factor.label
        if isinstance(variable, CategoricalVariable):
            indices = range(1, len(variable.levels))
        elif factor.spline:
            key = factor.label
            self.splines[key], notes = fit_spline_encoder(variable, values, factor.spline, factor.label)
            self.notes += notes
            indices = self.splines[key].indices
        elif derivation:
            self.power_labels[key] = format_label(factor.expression, is_operand=True)
            if isinstance(factor.expression, Column):  # The column is also used as a category.
                label = label if factor.kind is FactorKind.POWERS else key
        if self.variables.setdefault(key, variable) != variable:
            raise build_error(factor.span, f"Two terms would both be named “{key}”. Rename the column of that name.")
        self.encoder_values[key] = values
        if derivation:
            self.derivations[key] = derivation
        return FactorColumns(key, indices, is_category, label)

    def format_column(self, encoder: TermEncoder, key: str, index: int) -> str:
        """Return the name of column `index` of `encoder`, whose key is `key`."""
        if key in self.power_labels and index > 1:
            return f"{self.power_labels[key]}^{index}"
        return encoder.format_label(index)

    def _find_input(self, factor: Factor) -> str | None:
        """Return the input column whose encoded values are those of `factor`, if there is one."""
        if (name := get_logged_column(factor.expression)) is not None:
            variable = self.inputs[name]
            return name if isinstance(variable, NumericVariable) and variable.logged else None
        if not isinstance(factor.expression, Column):
            return None
        name = factor.expression.name
        variable = self.inputs[name]
        if isinstance(variable, NumericVariable) or factor.kind is FactorKind.CATEGORY or name in self.categorical:
            return name
        # Beside factor(year), a plain year is still a number.
        return None if is_numeric_column(variable.decode_values(np.zeros(1))) else name

    def _derive_variable(self, factor: Factor) -> tuple[Derivation, Variable, FloatArray]:
        inputs = tuple(self.inputs[name] for name in list_column_names(factor.expression))
        columns = {variable.name: variable.decode_values(self.input_values[variable.name]) for variable in inputs}
        expression, column = evaluate_training_rows(factor.expression, columns, self.row_labels)
        column = column.rename(format_label(factor.expression))
        derivation = Derivation(expression, inputs)
        if factor.kind is FactorKind.CATEGORY or not is_numeric_column(column):
            return derivation, *fit_category_predictor(str(column.name), *pd.factorize(column))
        return derivation, *fit_numeric_variable(column, logged=False)


def _remove_repeated_categories(factors: Sequence[FactorColumns]) -> CodedTerm:
    """Return `factors` with each category and spline once, although g and factor(g) are different spellings."""
    unique: dict[object, FactorColumns] = {}
    for index, factor in enumerate(factors):
        unique.setdefault(factor.key if isinstance(factor.indices, range) else index, factor)
    return tuple(unique.values())


def _format_source(term: CodedTerm) -> str:
    return ":".join(factor.label for factor in term)


def _fit_encoders(
    resolver: _FactorResolver, used_parts: Collection[TermPart], *, has_intercept: bool
) -> tuple[dict[str, TermEncoder], list[str]]:
    """Return the encoders that have `used_parts`, and the keys of those whose basis is centered."""
    max_indices = dict(sorted(used_parts))
    encoders: dict[str, TermEncoder] = {}
    centered_keys = []
    for key, variable in resolver.variables.items():
        if isinstance(variable, CategoricalVariable):
            encoders[key] = CategoryEncoder(variable, includes_baseline=(key, 0) in used_parts)
        elif key in resolver.splines:
            encoders[key] = resolver.splines[key]
        else:
            degree = max_indices.get(key, 0)
            if degree > MAX_DEGREE:
                raise DataError(f"The terms multiply to {variable.label}^{degree}. Use powers up to {MAX_DEGREE}.")
            basis, is_centered = fit_power_basis(
                variable,
                resolver.encoder_values[key],
                degree,
                has_intercept=has_intercept,
                is_sole_predictor=len(resolver.variables) == 1,
            )
            encoders[key] = PowerEncoder(variable, basis)
            if is_centered:
                centered_keys.append(key)
    return encoders, centered_keys
