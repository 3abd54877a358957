"""Dense and sparse Cholesky factorizations behind one interface, and the choice between them."""

from typing import Any

import numpy as np
lazy from scipy import linalg, sparse
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee
lazy from scipy.sparse.linalg import splu

from regcore.linalg.arrays import FloatArray

type Matrix = Any  # A NumPy array or a SciPy sparse array.

_MAX_SMALL_SIZE = 200  # Up to this size, dense routines beat the overhead of sparse ones.
_SPARSE_OPERATION_COST = 20  # The time of one operation in SuperLU, relative to one in LAPACK.


class DenseCholesky:
    """The factorization of I + `matrix`, which is overwritten."""

    def __init__(self, matrix: FloatArray) -> None:
        matrix[np.diag_indices_from(matrix)] += 1
        self._lower = linalg.cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
        self.log_determinant = 2 * float(np.log(np.diag(self._lower)).sum())

    def solve(self, right_side: FloatArray) -> FloatArray:
        """Return the inverse times `right_side`."""
        return np.asarray(linalg.cho_solve((self._lower, True), right_side, check_finite=False))

    def compute_inverse_root(self) -> Matrix:
        """Return R, where R·Rᵀ is the inverse."""
        return np.ascontiguousarray(_invert_dense_triangle(self._lower).T)


class SparseCholesky:
    """The factorization of I + `matrix`. SciPy has only a sparse LU, which without pivoting is L·D·Lᵀ."""

    def __init__(self, matrix: Matrix) -> None:
        shifted = sparse.csc_array(matrix + sparse.eye_array(matrix.shape[0]))
        self._factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        self._pivots = self._factors.U.diagonal()
        self.log_determinant = float(np.log(self._pivots).sum())

    def solve(self, right_side: FloatArray) -> FloatArray:
        """Return the inverse times `right_side`."""
        return np.asarray(self._factors.solve(right_side))

    def compute_inverse_root(self) -> Matrix:
        """Return a sparse R, where R·Rᵀ is the inverse."""
        inverse = _invert_sparse_triangle(sparse.csr_array(self._factors.L))
        return sparse.csr_array(inverse.T @ sparse.diags_array(self._pivots**-0.5))[self._factors.perm_r]


def estimate_factorization_cost(pattern: Matrix) -> tuple[float, bool]:
    """Return the cost, in dense operations, of factorizing the symmetric CSR `pattern`, and whether sparse is cheaper."""
    size = pattern.shape[0]
    dense_cost = size**3 / 3
    if size <= _MAX_SMALL_SIZE:
        return dense_cost, False
    # Fill stays inside the envelope, so the number of envelope entries in each column bounds the work.
    pattern = sparse.csr_array(pattern + sparse.eye_array(size))
    ranks = np.argsort(reverse_cuthill_mckee(pattern, symmetric_mode=True))
    first_columns = np.minimum.reduceat(ranks[pattern.indices], pattern.indptr[:-1])
    column_counts = np.cumsum(np.bincount(first_columns, minlength=size) - 1.0) + 1
    sparse_cost = _SPARSE_OPERATION_COST * float(column_counts @ column_counts)
    return min(dense_cost, sparse_cost), sparse_cost < dense_cost


def _invert_dense_triangle(lower: FloatArray) -> FloatArray:
    return np.asarray(linalg.solve_triangular(lower, np.eye(len(lower)), lower=True, check_finite=False))


def _invert_sparse_triangle(lower: Matrix) -> Matrix:
    """Invert `lower` by halves. SciPy's solvers need a dense right side, which would take quadratic time."""
    size = lower.shape[0]
    if size <= _MAX_SMALL_SIZE:
        return sparse.csr_array(_invert_dense_triangle(lower.toarray()))
    half = size // 2
    first = _invert_sparse_triangle(lower[:half, :half])
    second = _invert_sparse_triangle(lower[half:, half:])
    return sparse.block_array([[first, None], [-(second @ lower[half:, :half] @ first), second]], format="csr")
