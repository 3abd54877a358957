"""Aliased terms: notes that explain them, and the new rows whose predictions they make non-estimable."""

from typing import Literal

import numpy as np

from regcore.design.matrix import Design
from regcore.design.model_frame import ModelFrame
from regcore.formatting import format_list
from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.linalg.least_squares import Factorization
from regcore.notes import Note

# Relative to the other contributions to a linear relation. It is far above the rounding error of a null vector.
_RELATION_TOLERANCE = 1e-6
_MIN_RELATION_SCALE = (
    1e-3  # Basis columns are of order 1. This bounds the tolerance where every contribution is near 0.
)


def build_aliasing_notes(model_frame: ModelFrame, factorization: Factorization) -> list[Note]:
    """Return notes that name the terms of `model_frame` that are aliased in `factorization`, with the causes."""
    if factorization.kept.all():
        return []
    design = model_frame.design
    norms = factorization.column_norms
    aliased_indices = np.flatnonzero(~factorization.kept).tolist()
    messages = []
    zero_terms = []
    excess_terms = []
    for j, null_vector in zip(aliased_indices, factorization.compute_null_space().T, strict=True):
        term = design.terms[j]
        related = [design.terms[i].name for i in _find_related_terms(design, j, null_vector, norms) if i != j]
        if not norms[j] and not related:
            cause = design.encoders[term.parts[0][0]].explain_zero_column() if len(term.parts) == 1 else None
            if cause:
                messages.append(f"{cause}, so {term.name} cannot be estimated and is left out.")
            else:
                zero_terms.append(term.name)
        elif factorization.kept[:j].sum() == model_frame.row_count:
            excess_terms.append(term.name)
        else:
            messages.append(
                f"{term.name} follows exactly from {format_list(related)}, so it has no estimate and is left out."
            )
    if zero_terms:
        messages.append(f"No rows give information on {format_list(zero_terms)}: left out.")
    if excess_terms:
        messages.append(f"There are more terms than rows. Left out: {format_list(excess_terms)}.")
    return [Note("aliased", message) for message in messages]


def mark_non_estimable_rows(basis: FloatArray, factorization: Factorization) -> BoolArray | Literal[False]:
    """Return a mask of the rows of `basis` that violate a linear relation of the training rows' `factorization`.

    Without aliased terms the result is the scalar False, which broadcasts.
    """
    if factorization.kept.all():
        return False
    null_space = factorization.compute_null_space()
    tolerances = _RELATION_TOLERANCE * (np.abs(basis) @ np.abs(null_space) + _MIN_RELATION_SCALE)
    return np.asarray((np.abs(basis @ null_space) > tolerances).any(axis=1))


def _find_related_terms(design: Design, term_index: int, null_vector: FloatArray, norms: FloatArray) -> IntArray:
    """Return the indices of the terms in the linear relation `null_vector` of the aliased term `term_index`."""
    if not norms[term_index]:
        basis = design.no_intercept_basis
        return np.flatnonzero(basis.mark_related_terms(term_index) if basis else [])
    if design.has_intercept:  # Centering hides the intercept's contribution to the relation.
        null_vector[0] = design.conversion_matrix[0] @ null_vector
    return np.flatnonzero(np.abs(null_vector) * norms > _RELATION_TOLERANCE * norms[term_index])
