"""Bell and McCaffrey's bias-reduced cluster covariance (CR2), with Satterthwaite degrees of freedom.

Let Q be the whitened design with k orthonormal columns, and Q_g its rows in cluster g. The adjustment
(I − Q_g·Q_gᵀ)^(−1/2) differs from the identity only in the column space of Q_g, so a thin decomposition of Q_g
replaces every matrix of the cluster's size. Memory is at most that of Q.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import FloatArray, IntArray

FULL_CLUSTER_LEVERAGE = 1 - 1e-9  # A leverage of exactly 1, less rounding error.
_MAX_BLOCK_CELLS = 1_000_000
_MAX_JOINT_OPERATIONS = 2e10  # A few seconds. The exact joint test takes clusters × k² × contrasts² operations.


@dataclass(frozen=True, eq=False)
class _ClusterBatch:
    """Clusters of one rank r. `directions` (clusters, r, k) has the rows √λ·vᵀ for the eigenpairs of Q_gᵀ·Q_g.

    `adjustments` (clusters, r) is (1 − λ)^(−1/2), or 0 where λ = 1, as in a pseudoinverse.
    """

    directions: FloatArray
    adjustments: FloatArray


@dataclass(frozen=True, eq=False)
class SatterthwaiteDf:
    """The degrees of freedom of contrasts under CR2. `inverse_root` (p, k) maps a contrast to the columns of Q."""

    inverse_root: FloatArray
    batches: tuple[_ClusterBatch, ...]

    @property
    def cluster_count(self) -> int:
        return sum(len(batch.directions) for batch in self.batches)

    @property
    def operations_per_row(self) -> int:
        """The approximate cost of `compute_row_dfs` for one contrast."""
        width = self.inverse_root.shape[1]
        projection_cost = sum(batch.directions.size for batch in self.batches)
        return projection_cost + self.cluster_count * width * min(width, self.cluster_count)

    def __call__(self, contrasts: FloatArray) -> tuple[float, float]:
        """Return the denominator degrees of freedom, and the factor on the Wald F, for `contrasts` (q, p) jointly.

        This is Pustejovsky and Tipton's approximate Hotelling test (HTZ).
        """
        count = len(contrasts)
        if count >= self.cluster_count:
            return np.nan, np.nan
        operation_count = self.cluster_count * (self.inverse_root.shape[1] * count) ** 2
        if count == 1 or operation_count > _MAX_JOINT_OPERATIONS:
            wishart_df = float(self.compute_row_dfs(contrasts).min())
        else:
            wishart_df = self._compute_wishart_df(contrasts @ self.inverse_root)
        df = wishart_df - count + 1
        return (df, df / wishart_df) if df > 0 else (np.nan, np.nan)

    def compute_row_dfs(self, contrasts: FloatArray) -> FloatArray:
        """Return the degrees of freedom of each row of `contrasts` (q, p), or NaN for a row without a variance."""
        with np.errstate(invalid="ignore"):
            effects = contrasts / np.abs(contrasts).max(axis=1, keepdims=True) @ self.inverse_root
            effects /= np.abs(effects).max(axis=1, keepdims=True)
        block_size = max(1, _MAX_BLOCK_CELLS // sum(batch.directions.size for batch in self.batches))
        dfs = np.empty(len(effects))
        for start in range(0, len(effects), block_size):
            projections = list(self._iter_projections(effects[start : start + block_size]))
            own = np.concatenate([(retained**2).sum(axis=1) for retained, _ in projections])
            shared = np.ascontiguousarray(np.concatenate([shared for _, shared in projections]).transpose(2, 0, 1))
            # Both Gram matrices have the same Frobenius norm, so the smaller one is used.
            gram = shared @ shared.mT if shared.shape[1] < shared.shape[2] else shared.mT @ shared
            off_diagonal = (gram**2).sum(axis=(1, 2)) - (np.vecdot(shared, shared) ** 2).sum(axis=1)
            with np.errstate(invalid="ignore", divide="ignore"):
                dfs[start : start + block_size] = own.sum(axis=0) ** 2 / ((own**2).sum(axis=0) + off_diagonal.clip(0))
        return dfs

    def _iter_projections(self, effects: FloatArray) -> Iterator[tuple[FloatArray, FloatArray]]:
        """Yield Z (clusters, r, q) and U (clusters, k, q) for `effects` (q, k), by batch.

        The adjusted scores have the covariance Z_gᵀ·Z_g within cluster g, and −U_gᵀ·U_h between clusters g and h.
        """
        for batch in self.batches:
            components = batch.directions @ effects.T
            adjustments = batch.adjustments[:, :, None]
            yield components * (adjustments > 0), batch.directions.mT @ (components * adjustments)

    def _compute_wishart_df(self, effects: FloatArray) -> float:
        """Match the total variance of the standardized covariance estimate of `effects` to that of a Wishart matrix."""
        count = len(effects)
        effects = np.linalg.qr(effects.T).Q.T
        expected = sum(np.tensordot(z, z, axes=([0, 1], [0, 1])) for z, _ in self._iter_projections(effects))
        eigenvalues, eigenvectors = np.linalg.eigh(expected)
        if eigenvalues[0] < 1 - FULL_CLUSTER_LEVERAGE:
            return np.nan
        projections = list(self._iter_projections((eigenvectors / np.sqrt(eigenvalues)).T @ effects))
        total_variance = sum(_sum_trace_terms(z.mT @ z) - _sum_trace_terms(u.mT @ u) for z, u in projections)
        shared = np.concatenate([u for _, u in projections])
        for index in range(count):
            moments = np.tensordot(shared[:, :, index], shared, axes=(0, 0))
            total_variance += float((moments**2).sum() + (moments * moments.transpose(1, 0, 2)).sum())
        return count * (count + 1) / total_variance


def compute_cr2_scores(
    codes: IntArray, orthonormal: FloatArray, residuals: FloatArray
) -> tuple[FloatArray, tuple[_ClusterBatch, ...]]:
    """Return the adjusted scores (clusters, k), in no particular order, and the batches of a `SatterthwaiteDf`.

    `codes` number the clusters from 0. `orthonormal` is Q, and `residuals` are whitened like its rows.
    """
    sizes = np.bincount(codes)
    order = np.argsort(codes, kind="stable")
    starts = np.cumsum(sizes) - sizes
    scores = []
    batches = []
    for size in np.unique(sizes):
        positions = order[starts[sizes == size, None] + np.arange(size)]
        rows = orthonormal[positions]
        cluster_residuals = residuals[positions][:, None]
        if size <= orthonormal.shape[1]:
            eigenvalues, left_vectors = np.linalg.eigh(rows @ rows.mT)
            directions = left_vectors.mT @ rows
            adjustments = _compute_adjustments(eigenvalues)
            scores.append((cluster_residuals @ left_vectors * adjustments[:, None] @ directions)[:, 0])
        else:
            eigenvalues, right_vectors = np.linalg.eigh(rows.mT @ rows)
            directions = right_vectors.mT * np.sqrt(eigenvalues.clip(0))[:, :, None]
            adjustments = _compute_adjustments(eigenvalues)
            scores.append((cluster_residuals @ rows @ right_vectors * adjustments[:, None] @ right_vectors.mT)[:, 0])
        batches.append(_ClusterBatch(directions, adjustments))
    return np.concatenate(scores), tuple(batches)


def _compute_adjustments(eigenvalues: FloatArray) -> FloatArray:
    return np.asarray(np.where(eigenvalues < FULL_CLUSTER_LEVERAGE, 1 - eigenvalues, np.inf) ** -0.5)


def _sum_trace_terms(matrices: FloatArray) -> float:
    """Return Σ tr(P²) + tr(P)² over the symmetric `matrices` P."""
    return float((matrices**2).sum() + (np.linalg.trace(matrices) ** 2).sum())
