"""The basis columns that are not aliased, and the conversion of a fit on them to the user's terms."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from regcore.design import ModelFrame
from regcore.design.aliasing import build_aliasing_notes, mark_non_estimable_rows
from regcore.errors import DataError
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.linalg.least_squares import Factorization, compute_squared_row_norms, factorize_gram
from regcore.models.result import BasisEstimates, DfFunction, EncodedRows, TermEstimates, compute_critical_value
from regcore.notes import Note
from regcore.scores import compute_scores

ALL_TERMS_ZERO_MESSAGE = "Every term is 0 in every row, so there is nothing to fit. Keep the intercept."
_ZERO_TOLERANCE = 1e-9  # A smaller relative component of a null vector is rounding error on an exact zero.


@dataclass(frozen=True)
class EstimableBasis:
    """A model frame's non-aliased columns. Aliasing is determined once, unweighted, so no weight can remove a term."""

    model_frame: ModelFrame
    factorization: Factorization

    @property
    def kept_factorization(self) -> Factorization:
        """The factorization of the kept columns alone."""
        full = self.factorization
        kept = full.kept
        return Factorization(kept[kept], full.root[:, kept], full.inverse_root[kept], full.condition_number)

    def build_notes(self) -> list[Note]:
        """Return the model frame's notes, followed by those on aliased terms."""
        return [*self.model_frame.notes, *build_aliasing_notes(self.model_frame, self.factorization)]

    def build_matrix(self, rows: EncodedRows) -> tuple[FloatArray, Any]:
        """Return the kept columns for new `rows`, and a mask of the non-estimable rows."""
        matrix = self.model_frame.design.build_basis_matrix(rows.values, rows.count)
        return _select_kept(matrix, self.factorization), mark_non_estimable_rows(matrix, self.factorization)

    def convert_estimates(
        self,
        coefficients: FloatArray,
        covariance_root: FloatArray | None = None,
        df: float = math.inf,
        undetermined: BoolArray | None = None,
        *,
        compute_df: DfFunction | None = None,
        support: Factorization | None = None,
    ) -> TermEstimates:
        """Convert `coefficients` and `covariance_root` from the kept columns to the user's terms.

        Tests have `df` degrees of freedom. The terms in the mask `undetermined` are reported as NaN.
        `compute_df` takes contrasts of all the basis columns. `support` factorizes the rows that are not separated.
        """
        design = self.model_frame.design
        values = design.convert_coefficients(self.expand_rows(coefficients), self.factorization)
        root = None
        basis = None
        if covariance_root is not None and np.isfinite(covariance_root).all():
            root = design.convert_covariance_root(self.expand_rows(covariance_root), self.factorization)
            null_space = self.factorization.compute_null_space()
            if support is not None:
                null_space = np.hstack([null_space, self.expand_rows(support.compute_null_space())])
            basis = BasisEstimates(
                self.expand_rows(coefficients), self.expand_rows(covariance_root), null_space, compute_df
            )
        if undetermined is not None:
            values[undetermined] = np.nan
            if root is not None:
                root[undetermined] = np.nan
        return TermEstimates(design.term_names, values, root, df, basis)

    def mark_undetermined_terms(self, support: Factorization) -> BoolArray:
        """Return a mask of the terms that a subset of rows does not determine. `support` factorizes that subset."""
        return self.mark_varying_terms(support.compute_null_space())

    def mark_varying_terms(self, directions: FloatArray) -> BoolArray:
        """Return a mask of the terms that change along any column of `directions`, which are on the kept columns."""
        if not directions.size:
            return np.zeros(len(self.factorization.kept), bool)
        design = self.model_frame.design
        null_space = self.expand_rows(directions)
        components = np.abs(null_space) * np.linalg.norm(self.factorization.root, axis=0)[:, None]
        null_space[components < _ZERO_TOLERANCE * components.max(axis=0)] = 0.0
        changes = np.abs(design.convert_covariance_root(null_space, self.factorization))
        rounding_bound = _ZERO_TOLERANCE * (np.abs(design.conversion_matrix) @ np.abs(null_space))
        return np.asarray((changes > rounding_bound).any(axis=1))

    def expand_rows(self, kept_rows: FloatArray) -> FloatArray:
        """Return `kept_rows` with a row of zeros for each aliased column."""
        expanded = np.zeros((len(self.factorization.kept), *kept_rows.shape[1:]))
        expanded[self.factorization.kept] = kept_rows
        return expanded


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """Predicts B·γ on the kept columns, with confidence intervals if there is a `covariance_root`."""

    basis: EstimableBasis
    coefficients: FloatArray
    covariance_root: FloatArray | None = None
    df: float = math.inf

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return the prediction columns for `rows`, with intervals at `level`."""
        matrix, is_extrapolated = self.basis.build_matrix(rows)
        fitted = matrix @ self.coefficients
        columns = {"fitted": fitted, "extrapolated": is_extrapolated}
        if self.covariance_root is None:
            return columns
        standard_errors = np.sqrt(compute_squared_row_norms(matrix, self.covariance_root))
        margin = compute_critical_value(level, self.df) * standard_errors
        return columns | {"conf_low": fitted - margin, "conf_high": fitted + margin}


def build_estimable_basis(model_frame: ModelFrame) -> tuple[EstimableBasis, FloatArray]:
    """Return the kept columns of `model_frame`, and their matrix separately, so that a `Fit` does not retain it."""
    matrix = model_frame.build_basis_matrix()
    factorization = factorize_gram(matrix, column_errors=model_frame.design.column_errors)
    if not factorization.rank:
        raise DataError(ALL_TERMS_ZERO_MESSAGE)
    return EstimableBasis(model_frame, factorization), _select_kept(matrix, factorization)


def summarize_errors(y: FloatArray, fitted: FloatArray, frequencies: FloatArray | None = None) -> dict[str, Any]:
    """Return the entries that every `Fit.summary` has, for the target `y`, `fitted` and any row `frequencies`."""
    if frequencies is None:
        scores = compute_scores(y, fitted)
        return {"n": len(y), "rss": scores.sse, "r2": scores.r2}
    rss = float((y - fitted) ** 2 @ frequencies)
    total = float((y - np.average(y, weights=frequencies)) ** 2 @ frequencies)
    return {"n": int(frequencies.sum()), "rss": rss, "r2": 1 - rss / total if np.ptp(y) else math.nan}


def _select_kept(matrix: FloatArray, factorization: Factorization) -> FloatArray:
    return matrix if factorization.kept.all() else matrix[:, factorization.kept]
