"""The first stage of two-stage least squares: each endogenous term, projected on the instruments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regcore.design import ModelFrame, build_model_frame
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.linalg.least_squares import Factorization, factorize_projected
from regcore.models.common.linear.transform import RowTransform
from regcore.models.parameters import Parameter, ParameterKind

INSTRUMENTS = Parameter(name="instruments", kind=ParameterKind.COLUMN_LISTS, default=None, label="Instruments")


@dataclass(frozen=True, eq=False)
class FirstStage:
    """The transformed `matrix` of the exogenous terms and then the instruments, with its `factorization`.

    The instruments add `instrument_rank` to its rank. `is_endogenous` is a mask of the design's terms.
    """

    matrix: FloatArray
    factorization: Factorization
    instrument_rank: int
    is_endogenous: BoolArray

    def solve_coefficients(self, columns: FloatArray) -> FloatArray:
        """Return the least-squares coefficients of the transformed `columns`, with one step of refinement."""
        coefficients = self.factorization.apply_inverse(self.matrix.T @ columns)
        return coefficients + self.factorization.apply_inverse(self.matrix.T @ (columns - self.matrix @ coefficients))


def build_first_stage(
    model_frame: ModelFrame, instruments: Mapping[str, Sequence[str]], transform: RowTransform, is_estimable: BoolArray
) -> FirstStage:
    """Return the first stage for `instruments`. `is_estimable` marks the terms that are not aliased.

    Every term that contains a key of `instruments` is endogenous, and all of them share all the instruments.
    """
    design = model_frame.design
    names = INSTRUMENTS.list_columns(instruments)
    for name in instruments:
        if name not in design.variables:
            raise DataError(f"“{name}” in instruments must be a predictor. Remove it, or add that column to the model.")
    for name in names:
        if name == model_frame.target or name in instruments:
            raise DataError(f"{name} is the target or is instrumented, so it cannot be an instrument. Choose another.")
    is_endogenous = np.zeros(len(design.terms), bool)
    for term in design.formula_terms:
        is_endogenous[list(term.indices)] = any(column in instruments for column in term.columns)

    # Without an intercept, a basis column can combine exogenous and endogenous terms.
    terms = model_frame.build_basis_matrix() if design.has_intercept else model_frame.build_raw_matrix()
    exogenous = terms[:, ~is_endogenous]
    excluded, excluded_errors = _encode_instruments(model_frame, names)
    columns = np.hstack([exogenous, excluded])
    matrix = transform.transform_columns(columns)
    factorization = factorize_projected(
        matrix,
        np.linalg.norm(transform.whiten_columns(columns), axis=0),
        np.concatenate([design.column_errors[~is_endogenous], excluded_errors]),
    )
    instrument_rank = int(factorization.kept[exogenous.shape[1] :].sum())
    endogenous_count = int((is_endogenous & is_estimable).sum())
    if instrument_rank < endogenous_count:
        raise DataError(
            f"There are too few instruments for {format_list(instruments)}: "
            f"{format_count(endogenous_count, 'instrumented term')}, and {format_count(instrument_rank, 'instrument')} "
            "beyond the model's own terms. Add columns to instruments that vary and are not predictors."
        )
    return FirstStage(matrix, factorization, instrument_rank, is_endogenous & is_estimable)


def _encode_instruments(model_frame: ModelFrame, names: Sequence[str]) -> tuple[FloatArray, FloatArray]:
    """Return the basis columns of the instruments `names`, without an intercept, and their rounding errors."""
    if not names:
        return np.empty((model_frame.row_count, 0)), np.empty(0)
    columns = {name: model_frame.auxiliary[f"{INSTRUMENTS.name}:{name}"].array for name in names}
    has_intercept = model_frame.design.has_intercept
    instrument_frame = build_model_frame(
        pd.DataFrame(columns | {model_frame.target: model_frame.y}, model_frame.target_column.index),
        model_frame.target,
        names,
        intercept=has_intercept,
        limits=model_frame.limits,
    )
    first = int(has_intercept)
    return instrument_frame.build_basis_matrix()[:, first:], instrument_frame.design.column_errors[first:]
