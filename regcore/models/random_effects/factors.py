"""Grouping factors: the random terms that share a set of groups, validated and encoded."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
lazy from scipy.linalg import block_diag

from regcore.design import CategoricalVariable, Design, ModelFrame, RandomTerm, build_design, get_column
from regcore.design.variables import fit_categorical_variable
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.solvers.mixed.system import FactorShape

RANDOM_INTERCEPT = Parameter(
    name="random_intercept",
    kind=ParameterKind.COLUMN,
    default=None,
    label="Random intercept for each",
    placeholder="Choose the column that names the groups",
)
MAX_COVARIANCE_PARAMETERS = 36  # A Newton step takes the square of this number in evaluations.
_SPAN_TOLERANCE = 1e-9  # The fraction of a column's sum of squares that rounding can leave outside a span.


@dataclass(frozen=True, eq=False)
class GroupingFactor:
    """The groups that `variables` define jointly, and the `designs` of the random terms that vary among them.

    levels: each group's level index in each of `variables`.
    standardizer: the (k, k) matrix from basis columns to the solver's, which are orthonormal within each design.
    """

    name: str
    variables: tuple[CategoricalVariable, ...]
    levels: pd.MultiIndex
    designs: tuple[Design, ...]
    standardizer: FloatArray

    @property
    def term_names(self) -> list[str]:
        return [name for design in self.designs for name in design.term_names]

    @cached_property
    def shape(self) -> FactorShape:
        """The solver's description. Effects are correlated within a design, and independent between designs."""
        pattern = block_diag(*[np.tri(len(design.terms), dtype=bool) for design in self.designs])
        return FactorShape(len(self.levels), pattern)

    @property
    def conversion_matrix(self) -> FloatArray:
        """The matrix that converts a group's effects from the solver's columns to the user's terms."""
        return np.asarray(block_diag(*[design.conversion_matrix for design in self.designs]) @ self.standardizer)

    def list_labels(self) -> list[str]:
        """Return each group's label, with the levels of several columns joined by colons."""
        return [
            ":".join(str(variable.levels[int(index)]) for variable, index in zip(self.variables, indices, strict=True))
            for indices in self.levels
        ]

    def encode_groups(self, frame: pd.DataFrame) -> IntArray:
        """Return the group index of each row of `frame`, or −1 if its label is new, missing or not in `frame`."""
        if not {variable.name for variable in self.variables} <= set(map(str, frame.columns)):
            return np.full(len(frame), -1)
        indices = [variable.encode_column(get_column(frame, variable.name)) for variable in self.variables]
        return np.asarray(self.levels.get_indexer(pd.MultiIndex.from_arrays(indices)))

    def encode_terms(self, frame: pd.DataFrame) -> FloatArray:
        """Return the solver's (n, k) columns for the rows of `frame`. A row that lacks a value is NaN."""
        required = {variable.name for design in self.designs for variable in design.variables.values()}
        if not required <= set(map(str, frame.columns)):
            return np.full((len(frame), self.shape.width), np.nan)
        blocks = []
        for design in self.designs:
            values = design.encode_frame(frame)
            block = design.build_basis_matrix({key: np.nan_to_num(item) for key, item in values.items()}, len(frame))
            for column in values.values():
                block[~np.isfinite(column)] = np.nan
            blocks.append(block)
        return np.asarray(np.hstack(blocks) @ self.standardizer)


@dataclass(frozen=True, eq=False)
class EncodedFactor:
    """A `factor` with the group `codes` (n,) and the solver's `columns` (n, k) of some rows."""

    factor: GroupingFactor
    codes: IntArray
    columns: FloatArray


def add_random_intercept(model_frame: ModelFrame) -> ModelFrame:
    """Return `model_frame` with its `random_intercept` column as a random term, which is where resampling finds groups."""
    auxiliary = dict(model_frame.auxiliary)
    labels = auxiliary.pop(RANDOM_INTERCEPT.name, None)
    if labels is None:
        return model_frame
    name = str(labels.name)
    return replace(
        model_frame,
        auxiliary=auxiliary,
        columns={**model_frame.columns, name: labels},
        random_terms=(*model_frame.random_terms, RandomTerm((name,), build_design({}))),
    )


def fit_factors(model_frame: ModelFrame, fixed: FloatArray) -> list[EncodedFactor]:
    """Return the factors of `model_frame`, from most effects to fewest. `fixed` is an orthonormal basis of X.

    Raises `DataError` if the rows cannot determine a factor's variances.
    """
    terms = [(term.group_columns, term.design) for term in model_frame.random_terms]
    if not terms:
        raise DataError(
            "A mixed model needs a column that says which rows belong together, such as a subject or a school. "
            f"Choose it as {RANDOM_INTERCEPT.name} (“{RANDOM_INTERCEPT.label}”), or add a term such as (1 | school) to the formula."
        )
    by_columns: dict[frozenset[str], tuple[Sequence[str], list[Design]]] = {}
    for names, design in terms:
        by_columns.setdefault(frozenset(names), (names, []))[1].append(design)
    factors = [_fit_factor(model_frame.columns, names, designs) for names, designs in by_columns.values()]
    parameter_count = sum(int(item.factor.shape.pattern.sum()) for item in factors)
    if parameter_count > MAX_COVARIANCE_PARAMETERS:
        raise DataError(
            f"The random terms have {parameter_count:,} variances and correlations, and the limit is "
            f"{MAX_COVARIANCE_PARAMETERS}. Use fewer random slopes."
        )
    for item in factors:
        _validate_not_fixed(item, fixed)
    for first, second in itertools.combinations(factors, 2):
        _validate_distinct(first, second)
    return sorted(factors, key=lambda item: (-item.factor.shape.effect_count, item.factor.name))


def _fit_factor(columns: Mapping[str, pd.Series], names: Sequence[str], designs: Sequence[Design]) -> EncodedFactor:
    name = ":".join(names)
    variables, indices = zip(*[fit_categorical_variable(columns[item]) for item in names], strict=True)
    codes = indices[0].astype(np.intp)
    for variable, index in zip(variables[1:], indices[1:], strict=True):
        codes = codes * len(variable.levels) + index.astype(np.intp)
        codes = pd.factorize(codes, sort=True)[0]
    codes = pd.factorize(codes, sort=True)[0]
    row_count = len(codes)
    example_rows = np.empty(codes.max() + 1, np.intp)
    example_rows[codes] = np.arange(row_count)
    levels = pd.MultiIndex.from_arrays([index[example_rows] for index in indices])
    if len(levels) < 2:
        raise DataError(
            f"{name} has only one group in the rows used, so nothing varies between groups. "
            "Choose another grouping column, or fit least squares."
        )
    for design in designs:
        if len(levels) * len(design.terms) >= row_count:
            raise DataError(
                f"{name} has {len(levels):,} groups in {row_count:,} rows, which is too few rows in each to separate "
                "their effects from noise. Choose a column with more rows in each group, or use fewer random terms."
            )
    blocks = [
        design.build_basis_matrix(
            {key: variable.encode_column(columns[variable.name]) for key, variable in design.variables.items()},
            row_count,
        )
        for design in designs
    ]
    matrix = np.hstack(blocks)
    is_kept = factorize_gram(matrix).kept
    if not is_kept.all():
        term_names = [term for design in designs for term in design.term_names]
        raise DataError(
            f"Among the random terms of {name}, {format_list(itertools.compress(term_names, ~is_kept))} is constant or "
            "repeats the others. Remove it."
        )
    standardizer = block_diag(*[factorize_gram(block).inverse_root for block in blocks]) * np.sqrt(row_count)
    return EncodedFactor(
        GroupingFactor(name, variables, levels, tuple(designs), standardizer), codes, matrix @ standardizer
    )


def _validate_not_fixed(item: EncodedFactor, fixed: FloatArray) -> None:
    """Raise `DataError` if the orthonormal columns `fixed` span a random term of `item` in every group."""
    factor = item.factor
    if len(factor.levels) > fixed.shape[1]:
        return
    for term, column in zip(factor.term_names, item.columns.T, strict=True):
        explained = sum(np.square(np.bincount(item.codes, column * direction)).sum() for direction in fixed.T)
        if explained > (1 - _SPAN_TOLERANCE) * (column @ column):
            raise DataError(
                f"The predictors already give each group of {factor.name} its own {term}, so its variance cannot be "
                f"estimated. Remove {factor.name} from the predictors or from the random terms."
            )


def _validate_distinct(first: EncodedFactor, second: EncodedFactor) -> None:
    """Raise `DataError` if `first` and `second` have the same groups and share a term."""
    if len(first.factor.levels) != len(second.factor.levels):
        return
    has_same_groups = np.array_equal(pd.factorize(first.codes)[0], pd.factorize(second.codes)[0])
    if has_same_groups and set(first.factor.term_names) & set(second.factor.term_names):
        raise DataError(
            f"{first.factor.name} and {second.factor.name} divide the rows into the same groups, so their variances "
            "cannot be separated. Keep only one of them."
        )
