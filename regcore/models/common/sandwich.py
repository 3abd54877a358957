"""Sandwich estimators of covariance: R·(Σ ssᵀ)·Rᵀ, for scores s in coordinates where the information is I."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, iter_row_blocks
from regcore.linalg.autoregression import AutoregressionDf
from regcore.linalg.least_squares import compute_squared_row_norms
from regcore.models.common.covariance import CovarianceChoice, CovarianceType
from regcore.models.common.cr2 import SatterthwaiteDf, compute_cr2_scores

FULL_LEVERAGE = 1 - 1e-12  # A leverage of exactly 1 computes as about 1 − 2e-15.
LEVERAGE_TYPES = (CovarianceType.HC2, CovarianceType.HC3, CovarianceType.CR2)

type ContrastDf = SatterthwaiteDf | AutoregressionDf


@dataclass(frozen=True, eq=False)
class CovarianceEstimate:
    """A covariance of p coefficients, k of which are estimable. It is NaN where the residuals cannot estimate it.

    inverse_root: R (p, k), where R·Rᵀ is the inverse information.
    effects_root: (k, k), a root of the covariance in the coordinates where the information is I.
    df: the clusters less one, or else the residual degrees of freedom.
    single_cluster_directions: (p, m), coefficient directions whose variance the clusters cannot estimate.
    compute_df: the degrees of freedom of contrasts, which replace `df` under CR2 and AR(1) errors.
    """

    inverse_root: FloatArray
    effects_root: FloatArray
    df: int
    single_cluster_directions: FloatArray
    compute_df: ContrastDf | None = None

    @property
    def root(self) -> FloatArray:
        """A (p, k) root of the coefficients' covariance."""
        return self.inverse_root @ self.effects_root


def estimate_robust_covariance(
    choice: CovarianceChoice,
    matrix: FloatArray,
    residuals: FloatArray,
    inverse_root: FloatArray,
    *,
    leverage: FloatArray | None = None,
    absorbed_rank: int = 0,
    absorbed_basis: FloatArray | None = None,
) -> CovarianceEstimate:
    """Return the covariance that `choice` names, which is not the classical one.

    matrix, residuals: the design (n, p) and the residuals (n,), each row multiplied by the root of its total weight.
    inverse_root: R (p, k), where R·Rᵀ is the inverse of the Gram matrix of `matrix`.
    leverage: that of one observation in each row. By default it is computed from `matrix`.
    absorbed_rank: the number of further parameters that were projected out of `matrix`.
    absorbed_basis: for CR2, orthonormal columns for those of them that are not nested in the clusters.
    """
    rank = inverse_root.shape[1]
    df = choice.observation_count - rank - absorbed_rank
    if not df or not rank:
        residuals = residuals * np.nan
    if choice.clusters is None:
        if choice.kind in LEVERAGE_TYPES:
            if leverage is None:
                frequencies = 1.0 if choice.frequencies is None else choice.frequencies
                leverage = compute_squared_row_norms(matrix, inverse_root) / frequencies
            complement = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
            if choice.kind is CovarianceType.HC2:
                # As under CR2, a row that is fitted exactly voids only the terms that it decides.
                is_exact = leverage >= FULL_LEVERAGE
                residuals = residuals * np.where(is_exact, 0.0, complement**-0.5)
                estimate = _estimate_from_rows(choice, matrix, residuals, inverse_root, df)
                return replace(estimate, single_cluster_directions=inverse_root @ (matrix[is_exact] @ inverse_root).T)
            residuals = residuals / complement
        return _estimate_from_rows(choice, matrix, residuals, inverse_root, df)

    clusters = choice.clusters
    row_leverage = compute_squared_row_norms(matrix, inverse_root)
    directions = clusters.find_single_cluster_directions(matrix, inverse_root, row_leverage)
    if choice.kind is CovarianceType.CLUSTER or not rank:
        effects_root = _estimate_from_rows(choice, matrix, residuals, inverse_root, df).effects_root
        return CovarianceEstimate(inverse_root, effects_root, clusters.count - 1, directions)
    orthonormal = matrix @ inverse_root
    if absorbed_basis is not None:
        orthonormal = np.hstack([orthonormal, absorbed_basis])
    scores, batches = compute_cr2_scores(clusters.codes, orthonormal, residuals)
    compute_df = SatterthwaiteDf(np.pad(inverse_root, ((0, 0), (0, orthonormal.shape[1] - rank))), batches)
    effects_root = _compute_score_root([scores[:, :rank]], rank)
    return CovarianceEstimate(inverse_root, effects_root, clusters.count - 1, directions, compute_df)


def estimate_score_covariance(
    choice: CovarianceChoice, scores: FloatArray, inverse_root: FloatArray
) -> CovarianceEstimate:
    """Return the covariance that `choice` names for a model that has no leverages.

    `scores` (n, p) are the rows' gradients, weights included. `inverse_root` is a root of the inverse information.
    """
    if choice.kind in LEVERAGE_TYPES:
        remedy = "Remove covariance, and keep cluster" if choice.clusters else "Use 'HC1'"
        raise DataError(f"covariance is '{choice.kind}', which needs leverages that this model lacks. {remedy}.")
    df = max(choice.observation_count - inverse_root.shape[1], 0)
    return _estimate_from_rows(choice, scores, np.ones(len(scores)), inverse_root, df)


def _estimate_from_rows(
    choice: CovarianceChoice, matrix: FloatArray, multipliers: FloatArray, inverse_root: FloatArray, df: int
) -> CovarianceEstimate:
    """Sum the scores, which are the rows of `matrix` times `multipliers`, and correct for `df` residual df."""
    count = choice.observation_count
    correction = count / (df or np.nan) if choice.kind in (CovarianceType.HC1, CovarianceType.HAC) else 1.0
    blocks: Iterable[FloatArray]
    if clusters := choice.clusters:
        correction = clusters.count / (clusters.count - 1) * (count - 1) / (df or np.nan)
        blocks = [clusters.sum_scores(matrix, multipliers) @ inverse_root]
        df = clusters.count - 1
    elif choice.kind is CovarianceType.HAC:
        blocks = [_sum_bartlett_windows(matrix @ inverse_root * multipliers[:, None], choice.lags)]
    else:
        if choice.frequencies is not None:  # A row's score is the sum of that many equal and independent ones.
            multipliers = multipliers / np.sqrt(choice.frequencies)
        blocks = (matrix[rows] @ inverse_root * multipliers[rows, None] for rows in iter_row_blocks(*matrix.shape))
    effects_root = _compute_score_root(blocks, inverse_root.shape[1]) * math.sqrt(correction)
    return CovarianceEstimate(inverse_root, effects_root, df, inverse_root[:, :0])


def _sum_bartlett_windows(scores: FloatArray, lags: int) -> FloatArray:
    """Return rows whose Gram matrix is the Newey–West sum of `scores`, in a time that does not depend on `lags`.

    Two rows at distance d share `lags` + 1 − d windows of `lags` + 1 rows, which is Bartlett's weight.
    """
    totals = np.pad(scores, ((lags + 1, lags), (0, 0))).cumsum(axis=0)
    return (totals[lags + 1 :] - totals[: -lags - 1]) / math.sqrt(lags + 1)


def _compute_score_root(blocks: Iterable[FloatArray], rank: int) -> FloatArray:
    """Return a (`rank`, `rank`) root of Σ ssᵀ over the rows of `blocks`, or NaN if that sum is NaN or 0."""
    covariance = sum((scores.T @ scores for scores in blocks), np.zeros((rank, rank)))
    if np.isnan(covariance).any() or not covariance.any():
        return np.full((rank, rank), np.nan)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    return np.asarray(eigenvectors * np.sqrt(eigenvalues.clip(0)))
