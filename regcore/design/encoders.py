"""Term encoders: one immutable class for each kind of term, holding what it learned from the training rows.

An encoder turns one variable into a block of columns, in two forms that span the same fits. The raw columns are the
terms whose coefficients are reported. The basis columns are what solvers use.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import override

import numpy as np

from regcore.design.polynomials import PolynomialBasis
from regcore.design.variables import CategoricalVariable, NumericVariable, Variable
from regcore.linalg.arrays import FloatArray
from regcore.linalg.double_double import DoubleDouble
from regcore.linalg.rational_polynomial import RationalPolynomial, build_monomial


class TermEncoder(ABC):
    """The columns that one `variable` contributes to a design.

    A subclass is a frozen dataclass that implements `indices`, `format_label` and `fill_raw_columns`. By default the
    basis columns are the raw columns. One whose raw columns are ill conditioned also overrides `fill_basis_columns`,
    `compute_precise_basis` and `expand_basis`.

    `values` is always the variable's encoded column (n,), and `out` has the shape (len(indices), n).
    """

    variable: Variable

    @property
    @abstractmethod
    def indices(self) -> range:
        """The consecutive integers that identify the columns in `Term.parts`."""

    @property
    def interaction_indices(self) -> range:
        """The subset of `indices` that interactions use."""
        return self.indices

    @property
    def column_error(self) -> float:
        """The relative rounding error of the basis columns."""
        return 0.0

    @abstractmethod
    def format_label(self, index: int) -> str:
        """Return the term name of column `index`."""

    def format_source(self, index: int) -> str:
        """Return the name of the group in which column `index` is tested, as a row of an ANOVA table."""
        return self.variable.name

    def explain_zero_column(self) -> str | None:
        """Return the reason why a basis column can be 0 in every training row, if the encoder knows one."""
        return None

    @abstractmethod
    def fill_raw_columns(self, values: FloatArray, out: FloatArray) -> None:
        """Write the raw columns for `values` into `out`."""

    def fill_basis_columns(self, values: FloatArray, out: FloatArray) -> None:
        """Write the basis columns for `values` into `out`."""
        self.fill_raw_columns(values, out)

    def compute_precise_basis(self, values: FloatArray) -> list[DoubleDouble]:
        """Return the basis columns for `values` in extended precision."""
        columns = np.empty((len(self.indices), len(values)))
        self.fill_basis_columns(values, columns)
        return [DoubleDouble(column) for column in columns]

    def expand_basis(self, key: str) -> list[RationalPolynomial]:
        """Return each basis column as an exact combination of a constant and the raw columns (`key`, index)."""
        return [build_monomial((key, index)) for index in self.indices]


@dataclass(frozen=True)
class PowerEncoder(TermEncoder):
    """The powers x, x², ... of a numeric `variable`, solved in the polynomial `basis`. An index is an exponent."""

    variable: NumericVariable
    basis: PolynomialBasis

    @property
    @override
    def indices(self) -> range:
        return range(1, self.basis.degree + 1)

    @property
    @override
    def interaction_indices(self) -> range:
        return self.indices[:1]

    @property
    @override
    def column_error(self) -> float:
        return self.basis.relative_error

    @override
    def format_label(self, index: int) -> str:
        return self.variable.label if index == 1 else f"{self.variable.label}^{index}"

    @override
    def format_source(self, index: int) -> str:
        return self.format_label(index)

    @override
    def explain_zero_column(self) -> str:
        reason = "too few distinct values" if self.basis.steps else "only one value"
        return f"{self.variable.name} has {reason}"

    @override
    def fill_raw_columns(self, values: FloatArray, out: FloatArray) -> None:
        for row, power in enumerate(self.indices):
            out[row] = _compute_power(values, power)

    @override
    def fill_basis_columns(self, values: FloatArray, out: FloatArray) -> None:
        if self.basis.degree:
            self.basis.evaluate_at(values, out)

    @override
    def compute_precise_basis(self, values: FloatArray) -> list[DoubleDouble]:
        return self.basis.evaluate_precisely(values)

    @override
    def expand_basis(self, key: str) -> list[RationalPolynomial]:
        return self.basis.expand_exactly(key)


@dataclass(frozen=True)
class CategoryEncoder(TermEncoder):
    """One indicator for each level of `variable` after the baseline. An index is a position in the variable's levels.

    With `includes_baseline`, the baseline has an indicator too, though not in interactions.
    """

    variable: CategoricalVariable
    includes_baseline: bool = False

    @property
    @override
    def indices(self) -> range:
        return range(0 if self.includes_baseline else 1, len(self.variable.levels))

    @property
    @override
    def interaction_indices(self) -> range:
        return range(1, len(self.variable.levels))

    @override
    def format_label(self, index: int) -> str:
        return f"{self.variable.name}={self.variable.levels[index]}"

    @override
    def fill_raw_columns(self, values: FloatArray, out: FloatArray) -> None:
        for row, level_index in enumerate(self.indices):
            out[row] = values == level_index


def _compute_power(x: FloatArray, power: int) -> FloatArray:
    """Return `x` ** `power`. NumPy's own operator is twenty times slower for negative `x`."""
    if power == 1:
        return x
    magnitudes = np.abs(x) ** power
    return np.copysign(magnitudes, x) if power % 2 else magnitudes
