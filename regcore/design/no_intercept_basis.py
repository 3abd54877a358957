"""A well-conditioned basis for a model that has no intercept and has predictors far from 0.

Uncentered, all such predictors are nearly the same constant column, and their differences are lost to rounding.
Centered, each column has a constant term, which the model must not have. So the columns are centered and then combined
in pairs whose constant terms cancel exactly. As in Gaussian elimination, the column with the largest constant so far
is the pivot, and the first j combinations span the same fits as the first j terms.

Some terms sum to a constant, as all the indicators of a category do. That linear relation is 0 in every training row
but has a constant term, so it is the best possible pivot: all later columns stay centered.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from regcore.linalg.arrays import EPSILON, BoolArray, FloatArray, IntArray
from regcore.linalg.double_double import DoubleDouble
from regcore.linalg.least_squares import factorize_gram
from regcore.linalg.rational_polynomial import CONSTANT_MONOMIAL, RationalPolynomial, build_monomial, combine_linearly

_ROUNDING_MARGIN = 100.0  # A contribution to a relation within this factor of the rounding error is set to 0.
_MAX_ROUNDING_FRACTION = 0.01  # A contribution above this fraction of the largest one is always kept.
_RELATION_TOLERANCE = 1e-9  # Of its largest coefficient: a relation can be exact in training and rounded in new rows.


@dataclass(frozen=True)
class NoInterceptBasis:
    """Basis column j is source `source_indices[j]` − `ratios[j]` × source `pivot_indices[j]`, or `expansions[j]`.

    The sources are a column of ones, then the centered columns. An `aliased` source is replaced by its relation with
    earlier ones, a column of `relations`, whose value counts as 0 up to its entry in `tolerances`.
    """

    aliased: BoolArray
    relations: FloatArray
    tolerances: FloatArray
    source_indices: IntArray
    pivot_indices: IntArray
    ratios: DoubleDouble
    expansions: list[RationalPolynomial]

    def transform_matrix(self, centered: FloatArray) -> FloatArray:
        """Return the basis matrix for the rows of the `centered` matrix."""
        sources = _insert_ones_column(centered)
        violations = sources @ self.relations
        sources[:, self.aliased] = np.where(np.abs(violations) <= self.tolerances, 0.0, violations)
        return np.asfortranarray(sources[:, self.source_indices] - self.ratios.high * sources[:, self.pivot_indices])

    def transform_precise_matrix(self, centered: DoubleDouble) -> DoubleDouble:
        """Return the basis matrix in extended precision. `centered` must be training rows, where every relation holds."""
        high = _insert_ones_column(centered.high)
        low = np.insert(centered.low, 0, 0.0, axis=1)
        high[:, self.aliased] = 0.0
        low[:, self.aliased] = 0.0
        sources = DoubleDouble(high[:, self.source_indices], low[:, self.source_indices])
        pivots = DoubleDouble(high[:, self.pivot_indices], low[:, self.pivot_indices])
        return sources - pivots * self.ratios

    def mark_related_terms(self, term_index: int) -> BoolArray:
        """Return a mask of the terms in the relations that make basis column `term_index` 0."""
        used_sources = [self.source_indices[term_index]]
        if self.ratios.high[term_index]:
            used_sources.append(self.pivot_indices[term_index])
        is_used = np.isin(np.flatnonzero(self.aliased), used_sources)
        return np.asarray(self.relations[1:, is_used].any(axis=1))


def fit_no_intercept_basis(
    centered: FloatArray, expansions: Sequence[RationalPolynomial], column_errors: FloatArray
) -> NoInterceptBasis:
    """Pair the columns of the `centered` training matrix, given their `expansions` and relative `column_errors`."""
    sources = _insert_ones_column(centered)
    source_expansions = [build_monomial(), *expansions]
    source_errors = np.append(0.0, column_errors)
    factorization = factorize_gram(sources, column_errors=source_errors)
    aliased = ~factorization.kept
    norms = factorization.column_norms
    relations = factorization.compute_null_space()

    relation_errors = source_errors + EPSILON * max(factorization.condition_number, 100)
    polynomials = list(source_expansions)
    for j, relation in zip(np.flatnonzero(aliased).tolist(), relations.T, strict=True):
        if norms[j]:
            polynomials[j] = _prune_relation(relation, source_expansions, norms, relation_errors)
    tolerances = 2 * np.abs(sources @ relations).max(axis=0) + _RELATION_TOLERANCE * np.abs(relations).max(axis=0)

    pairs = _choose_pivots([polynomial.constant for polynomial in polynomials], np.where(aliased, 0.0, norms))
    ratios = []
    paired_expansions = []
    for source, pivot in pairs:
        ratio = polynomials[source].constant / polynomials[pivot].constant
        ratios.append(ratio)
        paired_expansions.append(combine_linearly([1, -ratio], [polynomials[source], polynomials[pivot]]))
    source_indices, pivot_indices = np.array(pairs).T
    return NoInterceptBasis(
        aliased, relations, tolerances, source_indices, pivot_indices, _round_ratios(ratios), paired_expansions
    )


def _choose_pivots(constants: Sequence[Fraction], norms: FloatArray) -> list[tuple[int, int]]:
    """Return a (source, pivot) pair for each column after the first. The pivot has the largest constant ÷ norm so far."""
    exact_norms = [Fraction(norm) for norm in norms]
    pairs = []
    pivot = 0
    for j in range(1, len(constants)):
        # Cross-multiplied, because the norm of a relation is 0.
        if abs(constants[j]) * exact_norms[pivot] > abs(constants[pivot]) * exact_norms[j]:
            pairs.append((pivot, j))
            pivot = j
        else:
            pairs.append((j, pivot))
    return pairs


def _prune_relation(
    relation: FloatArray, expansions: Sequence[RationalPolynomial], norms: FloatArray, errors: FloatArray
) -> RationalPolynomial:
    """Zero the entries of `relation` that are rounding error, which large constants would magnify, and expand it.

    `relation` is modified in place.
    """
    contributions = np.abs(relation) * norms
    tolerance = min(_ROUNDING_MARGIN * float(contributions @ errors), _MAX_ROUNDING_FRACTION * contributions.max())
    relation[contributions <= tolerance] = 0.0
    polynomial = combine_linearly(relation.tolist(), expansions)
    constant_tolerance = sum(
        abs(expansions[j].constant) * Fraction(tolerance / norms[j]) for j in np.flatnonzero(relation).tolist()
    )
    if abs(polynomial.constant) <= constant_tolerance:
        polynomial.numerators.pop(CONSTANT_MONOMIAL, None)
    return polynomial


def _round_ratios(ratios: Sequence[Fraction]) -> DoubleDouble:
    """Round `ratios` to extended precision. One that would overflow multiplies only a relation, so it can be clamped."""
    bound = Fraction(sys.float_info.max**0.5)
    clamped = [max(-bound, min(ratio, bound)) for ratio in ratios]
    remainders = [ratio - Fraction(float(ratio)) for ratio in clamped]
    return DoubleDouble(np.array(clamped, float), np.array(remainders, float))


def _insert_ones_column(matrix: FloatArray) -> FloatArray:
    return np.insert(matrix, 0, 1.0, axis=1)
