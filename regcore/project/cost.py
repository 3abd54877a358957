"""Rough estimates of a fit's time and memory, which decide where it runs and whether it starts unasked."""

import math
from dataclasses import dataclass

from regcore.design.expressions.syntax import Column
from regcore.design.formula.factors import Factor, FactorKind
from regcore.models.spec import ModelSpec
from regcore.project.data import DataTable

# Fitted to timings of the built-in models on one core.
_SECONDS_PER_FIT = 0.004
_SECONDS_PER_CELL = 60e-9
_TERM_COUNT_THAT_DOUBLES_CELL_COST = 50
_TUNING_FACTOR = 3
_BYTES_PER_CELL = 32  # The rows, the design matrix, its basis, and one working copy.
_ROW_RESULT_COLUMN_COUNT = 4
_TYPICAL_SPLINE_COLUMN_COUNT = 5


@dataclass(frozen=True)
class Cost:
    """The approximate CPU `seconds` of a computation, and the `byte_count` that it needs at its peak."""

    seconds: float
    byte_count: int = 0


def estimate_fit_cost(model: ModelSpec, table: DataTable, row_count: int) -> Cost:
    """Return the cost of fitting `model` to `row_count` rows of `table`."""
    term_count = _estimate_term_count(model, table)
    cell_count = row_count * term_count
    if term_count > table.limits.terms or cell_count > table.limits.cells:
        return Cost(_SECONDS_PER_FIT)  # The fit is refused before any work.
    seconds = cell_count * _SECONDS_PER_CELL * (1 + term_count / _TERM_COUNT_THAT_DOUBLES_CELL_COST)
    seconds *= model.definition.relative_cost
    if model.needs_tuning:
        seconds *= _TUNING_FACTOR
    return Cost(_SECONDS_PER_FIT + seconds, _BYTES_PER_CELL * row_count * (term_count + _ROW_RESULT_COLUMN_COUNT))


def _estimate_term_count(model: ModelSpec, table: DataTable) -> int:
    terms = model.terms

    def count_columns(name: str, degree: int = 1, *, is_category: bool = False) -> int:
        if is_category or name in terms.categorical or name not in table.numeric_columns:
            return max(table.count_levels(name) - 1, 1)
        return degree

    def count_factor_columns(factor: Factor) -> int:
        if factor.kind is FactorKind.SPLINE:
            return _TYPICAL_SPLINE_COLUMN_COUNT
        if not isinstance(factor.expression, Column):
            return len(factor.powers)
        return count_columns(factor.expression.name, len(factor.powers), is_category=factor.kind is FactorKind.CATEGORY)

    if formula := terms.parsed_formula:
        return 1 + sum(math.prod(map(count_factor_columns, factors)) for factors in formula.fixed.terms)
    degrees = dict.fromkeys(terms.predictors, terms.degree) if isinstance(terms.degree, int) else terms.degree
    main_count = sum(count_columns(name, degrees.get(name, 1)) for name in terms.predictors)
    return 1 + main_count + sum(math.prod(map(count_columns, names)) for names in terms.interactions)
