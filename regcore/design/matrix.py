"""The design: the training state from which a model's matrix is built for any rows, in two forms.

The raw matrix has the terms as the user named them: 1, x, x², origin=Japan. The basis matrix spans the same fits
column by column, and is centered and scaled so that it is well conditioned. Unpenalized models solve and predict in
the basis, and convert their coefficients to the raw terms for reporting.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from regcore.design.columns import get_column, get_columns
from regcore.design.derivation import Derivation
from regcore.design.encoders import PowerEncoder, TermEncoder
from regcore.design.no_intercept_basis import NoInterceptBasis, fit_no_intercept_basis
from regcore.design.polynomials import PolynomialBasis
from regcore.design.terms import FormulaTerm, Term, build_terms
from regcore.design.variables import EncodedColumns, NumericVariable, Variable
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.linalg.double_double import DoubleDouble
from regcore.linalg.least_squares import Factorization
from regcore.linalg.rational_polynomial import Monomial, RationalPolynomial, build_monomial, combine_linearly

_MAX_BINARY_EXPONENT = 1000  # Floats overflow at 2¹⁰²⁴ and lose digits below 2⁻¹⁰²².


class _Block(NamedTuple):
    """The columns of `encoder`, whose key is `key`. Each of `uses` is a term's index and the column that it needs."""

    key: str
    encoder: TermEncoder
    uses: list[tuple[int, int]]


@dataclass(frozen=True)
class Design:
    """A model's `terms` and the fitted `encoders` that compute them. Construct it with `build_design`.

    An encoder's key identifies it in `Term.parts`. `variables` and encoded columns are by the table's column names.

    offset: a variable that enters the linear predictor with a coefficient of 1, and is in neither matrix.
    derivations: by key, how an encoder's variable is computed if it is not a column.
    basis_overrides: by term index and key, the encoder whose basis a term uses if it lacks lower-order terms.
    identities: products that basis columns expand into and that are not earlier terms, as combinations of those.
    """

    encoders: Mapping[str, TermEncoder]
    terms: tuple[Term, ...]
    has_intercept: bool
    offset: NumericVariable | None = None
    no_intercept_basis: NoInterceptBasis | None = None
    derivations: Mapping[str, Derivation] = frozendict()
    basis_overrides: Mapping[tuple[int, str], TermEncoder] = frozendict()
    identities: Mapping[Monomial, RationalPolynomial] = frozendict()

    @property
    def term_names(self) -> list[str]:
        return [term.name for term in self.terms]

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The table's columns from which the terms are computed, by name."""
        return {variable.name: variable for key in self.encoders for variable in self._list_inputs(key)}

    @cached_property
    def formula_terms(self) -> tuple[FormulaTerm, ...]:
        """The groups of terms that have the same source, without the intercept."""
        indices_by_source: dict[str, list[int]] = {}
        for j, term in enumerate(self.terms):
            if term.parts:
                indices_by_source.setdefault(term.source, []).append(j)
        groups = []
        for source, indices in indices_by_source.items():
            parts = [part for j in indices for part in self.terms[j].parts]
            keys = tuple(dict.fromkeys(key for key, _ in parts))
            powers = frozenset(part for part in parts if part[0] in self.polynomials)
            groups.append(FormulaTerm(source, tuple(indices), tuple(self.list_columns(*keys)), keys, powers))
        return tuple(groups)

    @cached_property
    def polynomials(self) -> dict[str, PolynomialBasis]:
        """By key, the basis of each variable that enters as powers."""
        return {key: encoder.basis for key, encoder in self.encoders.items() if isinstance(encoder, PowerEncoder)}

    @cached_property
    def column_errors(self) -> FloatArray:
        """Each basis column's relative rounding error, which distinguishes aliased columns from nearly collinear ones."""
        errors = [0.0] * len(self.terms)
        for _, encoder, uses in self._blocks:
            for j, _ in uses:
                errors[j] += encoder.column_error
        return np.array(errors)

    @cached_property
    def conversion_matrix(self) -> FloatArray:
        """The upper triangular T with basis = raw·T."""
        return self._round_coefficients(self._expansions)

    def list_columns(self, *keys: str) -> list[str]:
        """Return the names of the table's columns that the encoders `keys` use."""
        return list(dict.fromkeys(variable.name for key in keys for variable in self._list_inputs(key)))

    def compute_encoder_values(self, key: str, values: EncodedColumns) -> FloatArray:
        """Return the input of the encoder `key` for the encoded `values`. It is NaN where it is undefined."""
        variable = self.encoders[key].variable
        if key in self.derivations:
            return variable.encode_column(self.derivations[key].compute_column(values))
        return values[variable.name]

    def mark_derived_extrapolation(self, values: EncodedColumns, row_count: int) -> tuple[BoolArray, BoolArray]:
        """Return masks of the `row_count` rows of `values` with a derived value that is out of range, or undefined."""
        is_outside, is_undefined = np.zeros((2, row_count), bool)
        for key in self.derivations:
            variable = self.encoders[key].variable
            column = self.compute_encoder_values(key, values)
            is_undefined |= np.isnan(column)
            if isinstance(variable, NumericVariable):
                is_outside |= (column < variable.low) | (column > variable.high)
        return is_outside, is_undefined

    def encode_frame(self, frame: pd.DataFrame) -> dict[str, FloatArray]:
        """Return the encoded predictors for the rows of `frame`. Missing values and unseen levels are NaN."""
        columns = get_columns(frame, [variable.name for variable in self.variables.values()])
        return {key: variable.encode_column(columns[variable.name]) for key, variable in self.variables.items()}

    def encode_offset(self, frame: pd.DataFrame) -> FloatArray | None:
        """Return the offset for the rows of `frame`, NaN where it is undefined, or None if the design has no offset."""
        if self.offset is None:
            return None
        return self.offset.encode_column(get_column(frame, self.offset.name))

    def build_raw_matrix(self, values: EncodedColumns, row_count: int) -> FloatArray:
        """Return the (`row_count`, terms) matrix of the raw terms for the encoded `values`."""
        return self._build_matrix(values, row_count, raw=True)

    def build_basis_matrix(self, values: EncodedColumns, row_count: int) -> FloatArray:
        """Return the (`row_count`, terms) basis matrix for the encoded `values`."""
        matrix = self._build_matrix(values, row_count, raw=False)
        return self.no_intercept_basis.transform_matrix(matrix) if self.no_intercept_basis else matrix

    def build_precise_basis_matrix(self, values: EncodedColumns, row_count: int, rows: slice) -> DoubleDouble:
        """Return `rows` of the basis matrix in extended precision. `values` must be the `row_count` training rows."""
        selected = {name: values[name][rows] for name in self.variables}
        factors_by_term = self._collect_factors(
            lambda key, encoder: encoder.compute_precise_basis(self.compute_encoder_values(key, selected))
        )
        high, low = np.empty((2, len(self.terms), len(range(row_count)[rows])))
        for j, factors in enumerate(factors_by_term):
            column = reduce(operator.mul, factors) if factors else DoubleDouble(1.0)
            high[j] = column.high
            low[j] = column.low
        matrix = DoubleDouble(high.T, low.T)
        return self.no_intercept_basis.transform_precise_matrix(matrix) if self.no_intercept_basis else matrix

    def cancel_constants(self, values: EncodedColumns, row_count: int) -> Design:
        """Return a design whose basis has no constant term, given the `row_count` encoded training rows in `values`.

        A design with centered encoders and no intercept needs this step.
        """
        centered = self.build_basis_matrix(values, row_count)
        return replace(self, no_intercept_basis=fit_no_intercept_basis(centered, self._expansions, self.column_errors))

    def convert_coefficients(self, coefficients: FloatArray | DoubleDouble, factorization: Factorization) -> FloatArray:
        """Convert basis `coefficients` to the raw terms exactly. Terms that are aliased in `factorization` are NaN."""
        summands = [coefficients.high, coefficients.low] if isinstance(coefficients, DoubleDouble) else [coefficients]
        polynomial = combine_linearly(np.concatenate(summands).tolist(), self._expansions * len(summands))
        return self._eliminate_aliased_terms(self._round_coefficients([polynomial])[:, 0], factorization)

    def convert_covariance_root(self, covariance_root: FloatArray, factorization: Factorization) -> FloatArray:
        """Convert the (terms, k) `covariance_root` R of the basis coefficients, with covariance R·Rᵀ, to the raw terms.

        The rows of terms that are aliased in `factorization` are NaN.
        """
        return self._eliminate_aliased_terms(self.conversion_matrix @ covariance_root, factorization)

    def compute_standard_errors(self, covariance_root: FloatArray, factorization: Factorization) -> FloatArray:
        """Return the raw terms' standard errors. `covariance_root` and `factorization` are in the basis."""
        root = self.convert_covariance_root(covariance_root, factorization)
        return np.where(factorization.kept, np.hypot.reduce(root, axis=1, initial=0.0), np.nan)

    def _eliminate_aliased_terms(self, converted: FloatArray, factorization: Factorization) -> FloatArray:
        """Move each aliased term's coefficient to the terms that span it. A kept x² can expand into an aliased x."""
        if factorization.rank == len(self.terms):
            return converted
        aliased = ~factorization.kept
        if converted[aliased].any():
            null_space = self.conversion_matrix @ factorization.compute_null_space()
            converted = converted - null_space @ np.linalg.solve(null_space[aliased], converted[aliased])
        converted[aliased] = np.nan
        return converted

    def _list_inputs(self, key: str) -> tuple[Variable, ...]:
        return self.derivations[key].inputs if key in self.derivations else (self.encoders[key].variable,)

    @cached_property
    def _blocks(self) -> list[_Block]:
        blocks: dict[tuple[str, int], _Block] = {}
        for j, term in enumerate(self.terms):
            for key, index in term.parts:
                encoder = self.basis_overrides.get((j, key), self.encoders[key])
                block = blocks.setdefault((key, id(encoder)), _Block(key, encoder, []))
                block.uses.append((j, index - encoder.indices.start))
        return list(blocks.values())

    def _collect_factors[T](self, compute_columns: Callable[[str, TermEncoder], Sequence[T]]) -> list[list[T]]:
        """Return each term's factors, from `compute_columns` of each encoder's key and the encoder."""
        factors_by_term: list[list[T]] = [[] for _ in self.terms]
        for key, encoder, uses in self._blocks:
            columns = compute_columns(key, encoder)
            for j, position in uses:
                factors_by_term[j].append(columns[position])
        return factors_by_term

    @cached_property
    def _term_indices(self) -> dict[Monomial, int]:
        return {frozenset(term.parts): j for j, term in enumerate(self.terms)}

    @cached_property
    def _expansions(self) -> list[RationalPolynomial]:
        """Each basis column as an exact combination of raw terms."""
        if self.no_intercept_basis:
            return self.no_intercept_basis.expansions
        expansions = []
        for j, factors in enumerate(self._collect_factors(lambda key, encoder: encoder.expand_basis(key))):
            product = reduce(RationalPolynomial.multiply_by, factors) if factors else build_monomial()
            expansions.append(self._apply_identities(product, j) if self.identities else product)
        return expansions

    def _apply_identities(self, polynomial: RationalPolynomial, term_index: int) -> RationalPolynomial:
        """Return `polynomial` in the terms up to `term_index`."""
        summands = [
            self.identities[monomial]
            if monomial in self.identities and self._term_indices.get(monomial, len(self.terms)) > term_index
            else build_monomial(*monomial)
            for monomial in polynomial.numerators
        ]
        total = combine_linearly(polynomial.numerators.values(), summands)
        return RationalPolynomial(total.numerators, total.denominator * polynomial.denominator)

    def _round_coefficients(self, polynomials: Sequence[RationalPolynomial]) -> FloatArray:
        """Return a (terms, polynomials) matrix of each polynomial's correctly rounded coefficients."""
        matrix = np.zeros((len(self.terms), len(polynomials)))
        for j, (numerators, denominator) in enumerate(polynomials):
            for monomial, numerator in numerators.items():
                if not numerator:
                    continue
                if abs(numerator.bit_length() - denominator.bit_length()) >= _MAX_BINARY_EXPONENT:
                    raise DataError(
                        f"The coefficients for {format_list(self.polynomials)} are too large or small to write down. "
                        "Lower the degree or change the units."
                    )
                matrix[self._term_indices[monomial], j] = numerator / denominator
        return matrix

    def _build_matrix(self, values: EncodedColumns, row_count: int, *, raw: bool) -> FloatArray:
        """Fill a column-major matrix, one encoder at a time."""
        columns = np.empty((len(self.terms), row_count))
        columns[: int(self.has_intercept)] = 1.0
        started_terms = set()
        for key, encoder, uses in self._blocks:
            width = len(encoder.indices)
            start = uses[0][0]
            main_effects = [(j, position) for j, position in uses[:width] if len(self.terms[j].parts) == 1]
            # Consecutive main effects, the most common case, need no temporary array.
            is_inplace = main_effects == [(start + position, position) for position in range(width)]
            block = columns[start : start + width] if is_inplace else np.empty((width, row_count))
            encoder_values = self.compute_encoder_values(key, values)
            fill_columns = encoder.fill_raw_columns if raw else encoder.fill_basis_columns
            fill_columns(encoder_values, block)
            if key in self.derivations:
                block[:, np.isnan(encoder_values)] = np.nan
            for j, position in uses[width:] if is_inplace else uses:
                if j in started_terms:
                    columns[j] *= block[position]
                else:
                    columns[j] = block[position]
                    started_terms.add(j)
        return columns.T


def build_design(
    encoders: Mapping[str, TermEncoder],
    interactions: Sequence[Sequence[str]] = (),
    *,
    has_intercept: bool = True,
    offset: NumericVariable | None = None,
) -> Design:
    """Return the design with the columns of `encoders`, an intercept if `has_intercept`, and the given `offset`.

    Each of `interactions` is a sequence of keys of `encoders`. A centered basis column expands into lower-order terms,
    so an interaction of centered encoders must follow those that it contains, as `expand_interactions` ensures.
    """
    return Design(encoders, build_terms(encoders, interactions, has_intercept=has_intercept), has_intercept, offset)
