"""Wald estimates and tests of linear combinations of a fit's coefficients.

A contrast is a row (q,) in the design's centered basis, where powers of calendar years are well conditioned.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from regcore.errors import DataError
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.models.base import Capability, Structure
from regcore.models.result import BasisEstimates, Fit, TermEstimates
from regcore.notes import Note

# Relative to a contrast's norm. Finite differences and null vectors have errors near 1e-10.
ESTIMABILITY_TOLERANCE = 1e-7
_RANK_TOLERANCE = 1e-7  # The root of a singular sandwich covariance has singular values near 1e-8.

UNDEFINED_NOTE = Note(
    "not_estimable",
    "A blank has no estimate or test: its terms are aliased or separated, a combination of levels has no rows, "
    "or there are too few clusters.",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class JointTest:
    """A test of `df` restrictions. `statistic` is F, or χ² if `df_residual` is infinite. `method` names the test."""

    method: str
    statistic: float
    df: int
    df_residual: float
    p_value: float
    notes: tuple[Note, ...] = ()


def build_joint_test(method: str, chi_square: float, df: int, df_residual: float = math.inf) -> JointTest:
    """Return the test `method` of `chi_square` on `df`, as F = χ²/`df` if `df_residual` is finite."""
    if df_residual == math.inf:
        statistic = chi_square
        p_value = special.chdtrc(df, statistic)
    else:
        statistic = chi_square / (df or math.nan)
        p_value = special.fdtrc(df, df_residual, statistic)
    notes = (UNDEFINED_NOTE,) if math.isnan(p_value) else ()
    return JointTest(
        method=method, statistic=statistic, df=df, df_residual=df_residual, p_value=float(p_value), notes=notes
    )


@dataclass(frozen=True, eq=False)
class ContrastSpace:
    """The coefficients of `fit` in its `basis`, and their relation to the design's columns and the reported terms."""

    fit: Fit
    basis: BasisEstimates

    @classmethod
    def from_fit(cls, fit: Fit, *, needs_terms: bool = True) -> Self:
        """Return the space of `fit`. Raise `DataError` if it has no covariance, or is a curve and `needs_terms`."""
        estimates = fit.estimates
        is_curve = fit.definition.structure is Structure.CURVE
        if is_curve and needs_terms:
            raise DataError(
                f"The {fit.model} model has parameters, not terms of predictors. "
                "Use evaluate_hypothesis, compare_nested or bootstrap_terms."
            )
        basis = estimates.basis
        if is_curve and estimates.covariance_root is not None:
            is_undefined = np.isnan(estimates.values + estimates.compute_standard_errors())
            basis = BasisEstimates(
                np.where(is_undefined, 0.0, estimates.values),
                np.where(is_undefined[:, None], 0.0, estimates.covariance_root),
                np.eye(len(is_undefined))[:, is_undefined],
            )
        if basis is None or not np.isfinite(basis.covariance_root).all() or not basis.covariance_root.any():
            raise DataError(
                f"This {fit.model} fit has no standard errors, so it supports no test or interval. Its notes give "
                "the reason. Use a fit that has them, or judge this one by cross-validation."
            )
        return cls(fit, basis)

    @property
    def size(self) -> int:
        return len(self.basis.coefficients)

    @property
    def threshold_count(self) -> int:
        """The number of thresholds that replace the intercept of an ordinal model, and otherwise 0."""
        if not self.fit.definition.supports(Capability.THRESHOLDS):
            return 0
        return self.size - len(self.fit.model_frame.design.terms) + 1

    @cached_property
    def equation_maps(self) -> FloatArray:
        """(equations, p, q), from the coefficients to each equation's coefficients on the basis columns.

        An ordinal model has one equation, the latent variable, measured from the mean of the thresholds.
        """
        column_count = len(self.fit.model_frame.design.terms)
        if not self.threshold_count:
            return np.eye(self.size).reshape(-1, column_count, self.size)
        latent = np.eye(self.size)[self.threshold_count - 1 :]
        latent[0, : self.threshold_count] = -1 / self.threshold_count
        return latent[None]

    @cached_property
    def conversion(self) -> FloatArray:
        """The contrast for each row of `fit.terms`. As in that table, aliased terms are held at 0."""
        estimates = self.fit.estimates
        design = self.fit.model_frame.design
        if self.fit.definition.structure is Structure.CURVE:
            return np.eye(self.size)
        if count := self.threshold_count:
            conversion = np.eye(self.size)
            conversion[:count, count:] = -design.conversion_matrix[0, 1:]
            conversion[count:, count:] = design.conversion_matrix[1:, 1:]
        else:
            conversion = np.kron(np.eye(len(self.equation_maps)), design.conversion_matrix)
        # Absorbed effects replace the intercept, which then has no row in `fit.terms`.
        omitted_count = self.size - len(estimates.names)
        is_undefined = np.append(np.ones(omitted_count, bool), np.isnan(estimates.values))
        if is_undefined.any() and self.basis.null_space.size:
            directions = conversion @ self.basis.null_space
            scales = np.linalg.norm(conversion[is_undefined], axis=1, keepdims=True)
            shifts = np.linalg.lstsq(directions[is_undefined] / scales, conversion[is_undefined] / scales)[0]
            conversion = conversion - directions @ shifts
        return conversion[omitted_count:]

    def expand_rows(self, rows: FloatArray) -> FloatArray:
        """Return the contrasts for `rows` (r, p) of basis columns, as one block for each equation."""
        return np.asarray(rows @ self.equation_maps).reshape(-1, self.size)

    def expand_labels(self, labels: Sequence[str]) -> list[str]:
        """Return `labels` once for each equation, with the prefix that its terms have in `fit.terms`."""
        if len(self.equation_maps) == 1:
            return list(labels)
        term_names = self.fit.model_frame.design.term_names
        prefixes = [name.removesuffix(term_names[0]) for name in self.fit.estimates.names[:: len(term_names)]]
        return [prefix + label for prefix in prefixes for label in labels]

    def mark_non_estimable(self, contrasts: FloatArray) -> BoolArray:
        """Return a mask of the rows of `contrasts` that the data do not determine."""
        return mark_overlapping_rows(contrasts, self.basis.null_space)

    def estimate_contrasts(self, contrasts: FloatArray, labels: Sequence[str]) -> TermEstimates:
        """Return the estimates of the rows of `contrasts`, named `labels`. A non-estimable one is NaN."""
        values = contrasts @ self.basis.coefficients
        root = contrasts @ self.basis.covariance_root
        is_non_estimable = self.mark_non_estimable(contrasts)
        values[is_non_estimable] = np.nan
        root[is_non_estimable | mark_overlapping_rows(contrasts, self.basis.unknown_variance)] = np.nan
        has_error = np.nan_to_num(root).any(axis=1)
        df = np.full(len(labels), np.nan)
        df[has_error] = [self._compute_df(row[None])[0] for row in contrasts[has_error]]
        return TermEstimates(labels, values, root, df)

    def evaluate_jointly(self, contrasts: FloatArray, null_values: FloatArray | float = 0.0) -> JointTest:
        """Return the Wald test that the linearly independent `contrasts` (r, q) equal `null_values`."""
        count = len(contrasts)
        undefined = build_joint_test("Wald", math.nan, count, math.nan)
        is_untestable = self.mark_non_estimable(contrasts)
        is_untestable |= mark_overlapping_rows(contrasts, self.basis.unknown_variance)
        root = contrasts @ self.basis.covariance_root
        errors = np.hypot.reduce(root, axis=1, initial=0.0)
        if not count or is_untestable.any() or not errors.all():
            return undefined
        differences = (contrasts @ self.basis.coefficients - null_values) / errors
        whitened, _, rank, _ = np.linalg.lstsq(root / errors[:, None], differences, rcond=_RANK_TOLERANCE)
        if rank < count:
            return undefined
        df_residual, factor = self._compute_df(contrasts)
        if not df_residual > 0:
            return undefined
        method = "Wald χ²" if df_residual == math.inf else "F"
        return build_joint_test(method, factor * float(whitened @ whitened), count, df_residual)

    def select_estimable(self, contrasts: FloatArray) -> FloatArray:
        """Return orthonormal rows that span the estimable combinations of the orthonormal rows `contrasts`."""
        if not self.basis.null_space.size:
            return contrasts
        return find_complement(np.linalg.qr(self.basis.null_space)[0].T @ contrasts.T) @ contrasts

    def _compute_df(self, contrasts: FloatArray) -> tuple[float, float]:
        if self.basis.compute_df:
            return self.basis.compute_df(contrasts)
        df = np.asarray(self.fit.estimates.df, float)
        if df.shape == (self.size,):  # The equations of a hurdle model have different degrees of freedom.
            magnitudes = np.abs(contrasts).max(axis=0)
            df = df[magnitudes > ESTIMABILITY_TOLERANCE * magnitudes.max()]
        return float(df.min()), 1.0


def mark_overlapping_rows(rows: FloatArray, directions: FloatArray | None) -> BoolArray:
    """Return a mask of the `rows` (r, q) that have a component along a column of `directions` (q, m)."""
    if directions is None or not directions.size:
        return np.zeros(len(rows), bool)
    components = np.abs(rows @ (directions / np.linalg.norm(directions, axis=0))).max(axis=1)
    return np.asarray(components > ESTIMABILITY_TOLERANCE * np.linalg.norm(rows, axis=1))


def orthonormalize_rows(rows: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return orthonormal Q and lower triangular L with L·Q = `rows`, which must be linearly independent.

    Columns of zeros are excluded, so the nearly parallel rows for a year's powers give their exact span.
    """
    is_used = rows.any(axis=0)
    orthonormal = np.zeros(rows.shape)
    vectors, triangle = np.linalg.qr(rows[:, is_used].T)
    orthonormal[:, is_used] = vectors.T
    return orthonormal, triangle.T


def find_complement(rows: FloatArray) -> FloatArray:
    """Return orthonormal rows that span the orthogonal complement of `rows`, whose entries are of order 1."""
    _, singular_values, vectors = np.linalg.svd(rows)
    return np.asarray(vectors[(singular_values > ESTIMABILITY_TOLERANCE).sum() :])


def build_contrast_table(estimates: TermEstimates, index_name: str) -> pd.DataFrame:
    """Return the columns of `Fit.terms` and `df` for `estimates`, with the index named `index_name`."""
    table = replace(estimates, basis=None).build_table().assign(df=estimates.df).rename_axis(index_name)
    return attach_notes(table)


def attach_notes(table: pd.DataFrame, notes: Sequence[Note] = ()) -> pd.DataFrame:
    """Return `table` with `notes` in `attrs["notes"]`, or else the general note if a p-value is undefined."""
    table.attrs["notes"] = tuple(notes or ([UNDEFINED_NOTE] if table["p_value"].isna().any() else []))
    return table
