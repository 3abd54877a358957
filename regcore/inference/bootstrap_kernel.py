"""Many bootstrap refits of least squares at once.

A resample weights each row by its count. On columns that are orthonormal in the original rows its normal equations
are close to the identity, so they lose no accuracy, and one matrix product forms them for a whole batch.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from regcore.inference.resampling import BATCH_CELLS
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.result import Fit

_MAX_PRODUCT_CELLS = 8_000_000
_MIN_EIGENVALUE = 1e-11  # Of a Gram matrix near the identity. An exact 0 computes as about 1e-15.
_MIN_DETERMINANT = 1e-6  # A larger one rules out a singular matrix, at a fraction of the cost of its eigenvalues.
_ZERO_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class LeastSquaresKernel:
    """`columns` (n, k + 1) has the weighted orthonormal columns and then the residuals.

    `conversion` (p, k) maps a change of their coefficients to a change of the reported `estimates` (p,).
    """

    columns: FloatArray
    conversion: FloatArray
    estimates: FloatArray

    @classmethod
    def from_fit(cls, fit: Fit, *, includes_frequencies: bool) -> Self:
        """Return the kernel for `fit`. Unless `includes_frequencies`, a resample's counts replace the frequencies."""
        model_frame = fit.model_frame
        design = model_frame.design
        matrix = model_frame.build_basis_matrix()
        factorization = factorize_gram(matrix, weights=model_frame.total_weights, column_errors=design.column_errors)
        columns = np.column_stack([matrix @ factorization.inverse_root, fit.rows["residual"].to_numpy()])
        weights = model_frame.total_weights if includes_frequencies else model_frame.weights
        if weights is not None:
            columns *= np.sqrt(weights)[:, None]
        conversion = design.convert_covariance_root(factorization.inverse_root, factorization)
        return cls(columns, conversion, fit.estimates.values)

    @property
    def batch_size(self) -> int:
        row_count, width = self.columns.shape
        return BATCH_CELLS // max(row_count, width**2)

    def estimate_terms(self, counts: IntArray) -> FloatArray:
        """Return the (resamples, p) estimates for `counts` (resamples, n). An undetermined one is NaN."""
        rank = self.columns.shape[1] - 1
        products = self._compute_cross_products(counts.astype(np.float64))
        gram = products[:, :rank, :rank]
        moments = products[:, :rank, rank:]
        is_regular = np.linalg.det(gram) > _MIN_DETERMINANT
        changes = np.empty((len(counts), len(self.estimates)))
        changes[is_regular] = np.linalg.solve(gram[is_regular], moments[is_regular])[..., 0] @ self.conversion.T
        if not is_regular.all():
            changes[~is_regular] = self._solve_singular(gram[~is_regular], moments[~is_regular])
        return self.estimates + changes

    def _solve_singular(self, gram: FloatArray, moments: FloatArray) -> FloatArray:
        eigenvalues, eigenvectors = np.linalg.eigh(gram)
        is_null = eigenvalues < _MIN_EIGENVALUE
        loadings = self.conversion @ eigenvectors
        changes = loadings @ (eigenvectors.mT @ moments / np.where(is_null, np.inf, eigenvalues)[..., None])
        null_components = np.linalg.norm(loadings * is_null[:, None], axis=2)
        is_undetermined = null_components > _ZERO_TOLERANCE * np.linalg.norm(self.conversion, axis=1)
        return np.where(is_undetermined, np.nan, changes[..., 0])

    def _compute_cross_products(self, counts: FloatArray) -> FloatArray:
        row_count, width = self.columns.shape
        if row_count * width * (width + 1) // 2 > _MAX_PRODUCT_CELLS:
            scaled = (self.columns * np.sqrt(row)[:, None] for row in counts)
            return np.array([columns.T @ columns for columns in scaled])
        row_products, packed_indices = self._row_products
        return np.asarray((counts @ row_products)[:, packed_indices])

    @cached_property
    def _row_products(self) -> tuple[FloatArray, IntArray]:
        """Each row's products of pairs of columns, and the position among them of each entry of a Gram matrix."""
        width = self.columns.shape[1]
        first, second = np.triu_indices(width)
        packed_indices = np.empty((width, width), np.intp)
        packed_indices[first, second] = packed_indices[second, first] = np.arange(len(first))
        return self.columns[:, first] * self.columns[:, second], packed_indices
