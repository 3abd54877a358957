"""The model frame: a table's usable rows, validated and encoded, with their design. Every model is fitted to one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regcore.design.columns import get_columns, mark_complete_rows, select_rows
from regcore.design.derivation import evaluate_training_rows
from regcore.design.expressions.syntax import Column, Node, format_expression
from regcore.design.formula.fitting import check_formula_keywords, fit_formula_design
from regcore.design.formula.parsing import Formula
from regcore.design.formula.random_terms import RandomTerm, fit_random_term
from regcore.design.matrix import Design
from regcore.design.predictors import fit_keyword_design
from regcore.design.target_inverse import TargetInverse, invert_target
from regcore.design.variables import EncodedColumns, fit_numeric_variable
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.limits import LOCAL, Limits
from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.notes import Note

_MAX_FREQUENCY = 10**12


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelFrame:
    """The training rows of a model. Every array and series has one entry for each of them.

    values: the encoded predictors, by column name.
    target_column: the target with the input's index, as given or as `target_expression` transforms it.
    columns: the columns that `random_terms` use, by name, as given.
    row_positions: each row's position in the input, whose index labels may repeat.
    weights: positive precision weights, or None.
    frequencies: the positive number of observations in each row, or None.
    offset: the known part of the linear predictor, or None. It is not subtracted from `y`.
    auxiliary: other columns that the model needs, by role, as given.
    limits: the bounds on any further matrix that a model builds.
    """

    design: Design
    values: EncodedColumns = field(repr=False)
    target_column: pd.Series = field(repr=False)
    log_target: bool
    notes: tuple[Note, ...]
    row_positions: IntArray = field(repr=False)
    weights: FloatArray | None = field(default=None, repr=False)
    frequencies: FloatArray | None = field(default=None, repr=False)
    offset: FloatArray | None = field(default=None, repr=False)
    auxiliary: Mapping[str, pd.Series] = field(default=frozendict(), repr=False)
    limits: Limits = field(default=LOCAL, repr=False)
    target_expression: Node | None = field(default=None, repr=False)
    random_terms: tuple[RandomTerm, ...] = field(default=(), repr=False)
    columns: Mapping[str, pd.Series] = field(default=frozendict(), repr=False)
    # The arrays may be views of the caller's table. While these series refer to it, pandas copies it before a write.
    _viewed_columns: tuple[pd.Series, ...] = field(default=(), repr=False)

    @property
    def row_count(self) -> int:
        return len(self.target_column)

    @property
    def observation_count(self) -> int:
        return self.row_count if self.frequencies is None else int(self.frequencies.sum())

    @property
    def total_weights(self) -> FloatArray | None:
        """The product of `weights` and `frequencies`, or None if there is neither."""
        if self.weights is None or self.frequencies is None:
            return self.frequencies if self.weights is None else self.weights
        return self.weights * self.frequencies

    @property
    def target(self) -> str:
        return str(self.target_column.name)

    @property
    def target_inverse(self) -> TargetInverse | None:
        """The inverse of the target's transformation, or None if there is no transformation or no inverse."""
        if self.target_expression is None and not self.log_target:
            return None
        return invert_target(self.target_expression, is_logged=self.log_target)

    @cached_property
    def y(self) -> FloatArray:
        """The target as floats, or its logarithm if `log_target`."""
        return fit_numeric_variable(self.target_column, logged=self.log_target)[1]

    def build_basis_matrix(self) -> FloatArray:
        """Return the unweighted basis matrix of the training rows."""
        return self.design.build_basis_matrix(self.values, self.row_count)

    def build_raw_matrix(self) -> FloatArray:
        """Return the unweighted matrix of the raw terms for the training rows."""
        return self.design.build_raw_matrix(self.values, self.row_count)

    def select_rows(self, positions: IntArray) -> ModelFrame:
        """Return the rows at `positions`, which may repeat. The design is not refitted."""
        return replace(
            self,
            values={key: column[positions] for key, column in self.values.items()},
            target_column=self.target_column.iloc[positions],
            row_positions=self.row_positions[positions],
            weights=None if self.weights is None else self.weights[positions],
            frequencies=None if self.frequencies is None else self.frequencies[positions],
            offset=None if self.offset is None else self.offset[positions],
            auxiliary=select_rows(self.auxiliary, positions),
            columns=select_rows(self.columns, positions),
            _viewed_columns=(),
        )

    def __getstate__(self) -> dict[str, Any]:
        # Unpickled arrays are not views, and the viewed columns would double the size of the pickle.
        return self.__dict__ | {"_viewed_columns": ()}


def build_model_frame(
    frame: pd.DataFrame,
    target: str,
    predictors: Sequence[str],
    *,
    degree: int | Mapping[str, int] = 1,
    interactions: Sequence[Sequence[str]] = (),
    log: Sequence[str] = (),
    baseline: Mapping[str, object] | None = None,
    intercept: bool = True,
    categorical: Sequence[str] = (),
    formula: Formula | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    offset: str | None = None,
    log_offset: bool = False,
    auxiliary: Mapping[str, str] = frozendict(),
    nullable_roles: Collection[str] = (),
    limits: Limits = LOCAL,
) -> ModelFrame:
    """Drop the incomplete rows of `frame`, and fit a design for `target` and `predictors` to the rest.

    `degree`, `interactions`, `log`, `baseline`, `intercept`, `categorical` and `limits` are as in `regcore.fit`.

    formula: replaces `degree`, `interactions`, `log` and `intercept`. `target` and `predictors` must be its own.
    weights: a column of non-negative weights. Rows with weight 0 are dropped, so they add no degrees of freedom.
    frequency: a column that counts the identical observations in each row. Rows with a count of 0 are dropped.
    offset: a column that enters the linear predictor with a coefficient of 1. `log_offset` takes its logarithm.
    auxiliary: further column names by role, such as {"trials": "attempts"}.
    nullable_roles: the roles in `auxiliary` whose missing values are kept. Any other missing value drops its row.
    """
    baseline = baseline or {}
    required_names = [target, *predictors, *(name for name in (weights, frequency, offset) if name is not None)]
    required_names += formula.columns if formula else []
    required_names += [name for role, name in auxiliary.items() if role not in nullable_roles]
    columns = get_columns(frame, [*required_names, *auxiliary.values()])
    if target in predictors:
        raise DataError(f"{target} is the target, so it cannot also be a predictor. Remove it from the predictors.")
    limits.check_rows(len(frame))

    is_used, notes = mark_complete_rows({name: columns[name] for name in required_names})
    for weight_name in (weights, frequency):
        if weight_name is not None:
            notes += _drop_zero_weights(columns[weight_name], is_used)
    row_positions = np.arange(len(frame))
    if not is_used.all():
        row_positions = row_positions[is_used]
        columns = select_rows(columns, row_positions)

    target_column = columns[target]
    target_expression = None
    random_terms: tuple[RandomTerm, ...] = ()
    options: dict[str, Any] = {"categorical": categorical, "baseline": baseline, "limits": limits}
    if formula:
        log_target = formula.log_response
        target_column, target_expression = _build_target_column(formula, columns)
        design, values, design_notes = fit_formula_design(formula.fixed, columns, **options)
        check_formula_keywords(formula, design, categorical, baseline)
        random_terms = tuple(fit_random_term(term, columns, **options) for term in formula.random_terms)
    else:
        log_target = target in log
        design, values, design_notes = fit_keyword_design(
            {name: columns[name] for name in predictors},
            len(row_positions),
            target=target,
            degree=degree,
            interactions=interactions,
            log=log,
            has_intercept=bool(intercept),
            **options,
        )
    notes += design_notes
    if log_target or target_expression:
        label = f"log({target_column.name})" if log_target else target_column.name
        kind = "log_target" if log_target else "transformed_target"
        notes.append(Note(kind, f"Estimates, fitted values and predictions are for {label}."))
    offset_values = None
    if offset is not None:
        if log_offset:
            _validate_exposure(columns[offset])
        offset_variable, offset_values = fit_numeric_variable(columns[offset], logged=log_offset)
        design = replace(design, offset=offset_variable)
    return ModelFrame(
        design=design,
        values=values,
        target_column=target_column,
        log_target=log_target,
        target_expression=target_expression,
        random_terms=random_terms,
        columns={name: columns[name] for name in formula.random_columns} if formula else {},
        notes=tuple(notes),
        row_positions=row_positions,
        weights=None if weights is None else fit_numeric_variable(columns[weights], logged=False)[1],
        frequencies=None if frequency is None else _encode_frequencies(columns[frequency]),
        limits=limits,
        offset=offset_values,
        auxiliary={role: columns[name] for role, name in auxiliary.items()},
        _viewed_columns=tuple(columns.values()),
    )


def _build_target_column(formula: Formula, columns: Mapping[str, pd.Series]) -> tuple[pd.Series, Node | None]:
    """Return the response of `formula` on the complete `columns`, and its frozen expression unless it is a column."""
    if isinstance(formula.response, Column):
        return columns[formula.target], None
    expression, column = evaluate_training_rows(formula.response, columns, columns[formula.target].index)
    return column.rename(format_expression(formula.response, str)), expression


def _encode_frequencies(column: pd.Series) -> FloatArray:
    """Return the positive values of `column`, or raise `DataError` unless they are whole numbers."""
    counts = fit_numeric_variable(column, logged=False)[1]
    invalid = np.flatnonzero((counts != np.rint(counts)) | (counts > _MAX_FREQUENCY))
    if len(invalid):
        raise DataError(
            f"{column.name} is {counts[invalid[0]]:g} in row {column.index[invalid[0]]}, and a frequency must be a "
            f"whole number up to {_MAX_FREQUENCY:,}. Correct that value, or use the column as weights."
        )
    return counts


def _drop_zero_weights(column: pd.Series, is_used: BoolArray) -> list[Note]:
    """Validate the weights in the rows of `column` that `is_used` marks, and unmark those with weight 0 in place."""
    column = column[is_used]
    variable, weights = fit_numeric_variable(column, logged=False)
    if variable.low < 0:
        raise DataError(
            f"{variable.name} is {variable.low:g} in row {column.index[weights.argmin()]}, and a weight cannot be "
            "negative. Correct that value or choose another column."
        )
    if variable.high == 0:
        raise DataError(f"{variable.name} is 0 in every row used, so no row has any weight. Choose another column.")
    if variable.low > 0:
        return []
    zero_positions = np.flatnonzero(is_used)[weights == 0]
    is_used[zero_positions] = False
    dropped = format_count(len(zero_positions), "row")
    return [Note("zero_weights", f"Left out {dropped} where the weight, {variable.name}, is 0.")]


def _validate_exposure(column: pd.Series) -> None:
    variable, values = fit_numeric_variable(column, logged=False)
    if variable.low <= 0:
        raise DataError(
            f"{variable.name} is {variable.low:g} in row {column.index[values.argmin()]}, and an exposure must be "
            "above 0. Correct that value or remove the row."
        )
