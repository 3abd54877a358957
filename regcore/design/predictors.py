"""Fitting a design to predictor columns, as the keywords of `regcore.fit` specify it."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from regcore.design.column_roles import is_category_code
from regcore.design.encoders import CategoryEncoder, PowerEncoder, TermEncoder
from regcore.design.matrix import Design, build_design
from regcore.design.polynomials import MAX_DEGREE, PolynomialBasis, fit_polynomial_basis
from regcore.design.terms import expand_interactions
from regcore.design.variables import (
    CategoricalVariable,
    EncodedColumns,
    NumericVariable,
    Variable,
    fit_category_predictor,
    fit_numeric_variable,
    is_numeric_column,
)
from regcore.errors import DataError
from regcore.limits import Limits
from regcore.linalg.arrays import FloatArray
from regcore.notes import Note

# Centered polynomials that grow this much between the data and 0 would lose three digits if made to vanish at 0.
_MAX_VALUE_AT_ORIGIN = 1e3


def fit_keyword_design(
    columns: Mapping[str, pd.Series],
    row_count: int,
    *,
    target: str,
    degree: int | Mapping[str, int],
    interactions: Sequence[Sequence[str]],
    log: Collection[str],
    categorical: Collection[str],
    baseline: Mapping[str, object],
    has_intercept: bool,
    limits: Limits,
) -> tuple[Design, dict[str, FloatArray], list[Note]]:
    """Return the design for the predictor `columns` of `row_count` complete rows, their encoded values, and notes.

    The other parameters are as in `regcore.fit`, where `has_intercept` is `intercept`.
    """
    check_column_names("categorical", categorical, columns, "a predictor")
    numeric_names = [name for name, column in columns.items() if is_numeric_column(column) and name not in categorical]
    check_column_names("log", log, [target, *numeric_names], "the target or a numeric predictor")
    check_column_names("baseline", baseline, columns.keys() - numeric_names, "a category predictor")
    for names in interactions:
        check_column_names("interactions", names, columns, "a predictor")
    degrees = _resolve_degrees(degree, numeric_names)
    variables, values, notes = fit_variables(columns, degrees.keys(), log, baseline, categorical)
    design = _fit_design(
        variables,
        values,
        row_count,
        degrees=degrees,
        interactions=interactions,
        has_intercept=has_intercept,
        limits=limits,
    )
    return design, values, notes


def check_column_names(keyword: str, names: Iterable[str], allowed: Collection[str], expected: str) -> None:
    """Raise `DataError` unless all `names`, given for `keyword`, are in `allowed`, which `expected` describes."""
    for name in names:
        if name not in allowed:
            raise DataError(f"“{name}” in {keyword} must be {expected}. Remove it, or add that column to the model.")


def _resolve_degrees(degree: int | Mapping[str, int], numeric_names: Sequence[str]) -> dict[str, int]:
    """Return the validated degree for each of `numeric_names`. `degree` is one value for all, or a mapping by name."""
    requested = degree if isinstance(degree, Mapping) else dict.fromkeys(numeric_names, degree)
    check_column_names("degree", requested, numeric_names, "a numeric predictor")
    for name, value in requested.items():
        if not isinstance(value, Integral) or not 0 <= value <= MAX_DEGREE:
            raise DataError(f"The degree of {name} is {value!r}. Use a whole number from 0 to {MAX_DEGREE}.")
    return {name: int(requested.get(name, 1)) for name in numeric_names}


def fit_variables(
    columns: Mapping[str, pd.Series],
    numeric_names: Collection[str],
    log: Collection[str],
    baseline: Mapping[str, object],
    categorical: Collection[str],
) -> tuple[dict[str, Variable], dict[str, FloatArray], list[Note]]:
    """Return the variables for `columns`, their encoded values, and notes. Identifier columns are omitted.

    Columns outside `numeric_names` are categorical. `log`, `baseline` and `categorical` are as in `regcore.fit`.
    """
    variables: dict[str, Variable] = {}
    values: dict[str, FloatArray] = {}
    notes = []
    for name, column in columns.items():
        if name in numeric_names:
            variables[name], values[name] = fit_numeric_variable(column, logged=name in log)
            if is_category_code(column):
                message = (
                    f"{name} looks like codes for categories, but is fitted as a number, with one slope. "
                    "Make it categorical to give each code its own effect."
                )
                notes.append(Note("category_codes", message))
            continue
        codes, unique_values = pd.factorize(column)
        if len(unique_values) == len(column) > 2 and name not in categorical:
            message = f"{name} is different in every row, like an identifier, so it predicts nothing and is left out."
            notes.append(Note("identifier", message))
        else:
            variables[name], values[name] = fit_category_predictor(name, codes, unique_values, baseline.get(name))
    for name, variable in variables.items():
        if isinstance(variable, NumericVariable) and variable.is_date:
            notes.append(Note("date", f"{name} is counted in days since 1970-01-01, so its slope is per day."))
        if isinstance(variable, CategoricalVariable) and len(variable.levels) == 1:
            notes.append(Note("constant", f"{name} is always {variable.levels[0]}, so it has no effect to estimate."))
    return variables, values, notes


def fit_power_basis(
    variable: NumericVariable, values: FloatArray, degree: int, *, has_intercept: bool, is_sole_predictor: bool
) -> tuple[PolynomialBasis, bool]:
    """Return the basis up to `degree` for the training `values` of `variable`, and whether it is centered.

    Unless `has_intercept`, centering helps only a predictor that is far from 0, and not if it `is_sole_predictor`.
    """
    bounds = (variable.low, variable.high)
    basis = fit_polynomial_basis(values, degree, bounds=bounds)
    if has_intercept or (not is_sole_predictor and _is_far_from_origin(basis)):
        return basis, True
    return fit_polynomial_basis(values, degree, centered=False, bounds=bounds), False


def _fit_design(
    variables: Mapping[str, Variable],
    values: EncodedColumns,
    row_count: int,
    *,
    degrees: Mapping[str, int],
    interactions: Sequence[Sequence[str]],
    has_intercept: bool,
    limits: Limits,
) -> Design:
    """Fit an encoder for each of `variables` to its `row_count` training `values`, after checking `limits`.

    `degrees` has an entry for each numeric variable. Any of `interactions` that names an omitted variable is skipped.
    `has_intercept` is passed to `build_design`.
    """
    interactions = expand_interactions([keys for keys in interactions if all(key in variables for key in keys)])
    _check_term_count(variables, degrees, interactions, has_intercept, row_count, limits)

    encoders: dict[str, TermEncoder] = {}
    # With no intercept to represent a baseline, the first category keeps all its levels, as in R.
    includes_baseline = not has_intercept
    has_uncanceled_constants = False
    for key, variable in variables.items():
        if isinstance(variable, CategoricalVariable):
            encoders[key] = CategoryEncoder(variable, includes_baseline)
            includes_baseline = False
            continue
        basis, is_centered = fit_power_basis(
            variable, values[key], degrees[key], has_intercept=has_intercept, is_sole_predictor=len(variables) == 1
        )
        has_uncanceled_constants |= is_centered and not has_intercept
        encoders[key] = PowerEncoder(variable, basis)
    design = build_design(encoders, interactions, has_intercept=has_intercept)
    return design.cancel_constants(values, row_count) if has_uncanceled_constants else design


def _check_term_count(
    variables: Mapping[str, Variable],
    degrees: Mapping[str, int],
    interactions: Sequence[Sequence[str]],
    has_intercept: bool,
    row_count: int,
    limits: Limits,
) -> None:
    """Count the terms without encoders, because fitting those is part of the work that `limits` guards."""
    widths = {
        key: len(variable.levels) - 1 if isinstance(variable, CategoricalVariable) else degrees[key]
        for key, variable in variables.items()
    }
    interaction_widths = widths | {key: min(degree, 1) for key, degree in degrees.items()}
    term_count = int(has_intercept) + sum(widths.values())
    term_count += sum(math.prod(interaction_widths[key] for key in keys) for keys in interactions)
    limits.check_terms(row_count, term_count, widest_term=max(widths, key=widths.__getitem__, default=""))


def _is_far_from_origin(centered: PolynomialBasis) -> bool:
    if len(centered.steps) < centered.degree:
        return False
    with np.errstate(all="ignore"):  # Overflow to infinity or NaN also means far.
        return not (np.abs(centered.evaluate_at(np.zeros(1))) < _MAX_VALUE_AT_ORIGIN).all()
