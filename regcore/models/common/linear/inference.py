"""The leverages, covariance and Wald tests of a solved least-squares model."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.absorption import MAX_DIRECT_LEVEL_COUNT, build_absorber
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.linalg.autoregression import AutoregressionDf
from regcore.linalg.least_squares import Factorization, compute_squared_row_norms, factorize_gram, factorize_projected
from regcore.models.common.clusters import SINGLE_CLUSTER_TOLERANCE
from regcore.models.common.covariance import CovarianceChoice, CovarianceType
from regcore.models.common.linear.transform import RowTransform
from regcore.models.common.sandwich import FULL_LEVERAGE, LEVERAGE_TYPES, CovarianceEstimate, estimate_robust_covariance


@dataclass(frozen=True)
class WaldTest:
    """An F `statistic` on `df` and `denominator_df` degrees of freedom."""

    statistic: float
    df: int
    denominator_df: float

    @property
    def p_value(self) -> float:
        return float(special.fdtrc(self.df, self.denominator_df, self.statistic))


@dataclass(frozen=True, eq=False)
class CovarianceEstimator:
    """Applies `choice` to regressions on the rows of `model_frame` after `transform`."""

    model_frame: ModelFrame
    transform: RowTransform
    choice: CovarianceChoice

    @cached_property
    def absorbed_leverage(self) -> FloatArray | None:
        return compute_absorbed_leverage(self.model_frame, self.transform)

    def compute_leverage(self, matrix: FloatArray, factorization: Factorization) -> FloatArray:
        """Return the leverage of one observation in each row of the transformed `matrix`, with its `factorization`."""
        leverage = compute_squared_row_norms(matrix, factorization.inverse_root)
        if self.model_frame.frequencies is not None:
            leverage /= self.model_frame.frequencies
        if self.absorbed_leverage is not None:
            leverage += self.absorbed_leverage
        leverage[leverage > FULL_LEVERAGE] = 1.0
        return leverage

    def estimate_covariance(
        self, matrix: FloatArray, residuals: FloatArray, factorization: Factorization, leverage: FloatArray
    ) -> CovarianceEstimate:
        """Return the covariance for the transformed `matrix` and `residuals`, with `factorization` and `leverage`."""
        kind = self.choice.kind
        inverse_root = factorization.inverse_root
        absorber = self.transform.absorber
        if kind is CovarianceType.CLASSICAL:
            df = self.choice.observation_count - factorization.rank - self.transform.absorbed_rank
            sigma = math.sqrt(residuals @ residuals / df) if df else np.nan
            effects_root = np.eye(factorization.rank) * (sigma or np.nan)
            estimate = CovarianceEstimate(inverse_root, effects_root, df, inverse_root[:, :0])
            if autoregression := self.transform.autoregression:
                return replace(
                    estimate, compute_df=AutoregressionDf(inverse_root, autoregression.covariance_change, df)
                )
            return estimate
        if absorber is None:
            return estimate_robust_covariance(self.choice, matrix, residuals, inverse_root, leverage=leverage)
        if kind in LEVERAGE_TYPES and kind is not CovarianceType.CR2 and absorber.inverse is None:
            raise DataError(
                f"{kind} needs leverages, which are not computed when two columns in absorb have more than "
                f"{MAX_DIRECT_LEVEL_COUNT:,} levels each. Use covariance='HC1', or cluster."
            )
        assert self.absorbed_leverage is not None
        return estimate_robust_covariance(
            self.choice,
            matrix,
            residuals,
            inverse_root,
            # A row that the factors fit exactly, such as a level's only one, does not affect any slope.
            leverage=np.where(self.absorbed_leverage > FULL_LEVERAGE, 0.0, leverage),
            absorbed_rank=absorber.rank,
            absorbed_basis=self._crossed_basis if kind is CovarianceType.CR2 else None,
        )

    def find_single_cluster_directions(self, estimate: CovarianceEstimate, factorization: Factorization) -> FloatArray:
        """Return the directions of `estimate`, and those that absorption spreads from one cluster over the others."""
        clusters = self.choice.clusters
        if clusters is None or self.transform.absorber is None:
            return estimate.single_cluster_directions
        basis = self.transform.whiten_columns(self.model_frame.build_basis_matrix())
        inverse_root = factorize_gram(basis, column_errors=self.model_frame.design.column_errors).inverse_root
        leverage = compute_squared_row_norms(basis, inverse_root)
        directions = factorization.root @ clusters.find_single_cluster_directions(basis, inverse_root, leverage)
        norms = np.linalg.norm(directions, axis=0)
        is_estimated = norms > SINGLE_CLUSTER_TOLERANCE
        directions = factorization.inverse_root @ (directions[:, is_estimated] / norms[is_estimated])
        return np.hstack([estimate.single_cluster_directions, directions])

    @cached_property
    def _crossed_basis(self) -> FloatArray | None:
        """Orthonormal columns for the absorbed factors that span clusters. Nested factors do not affect CR2."""
        absorber = self.transform.absorber
        assert absorber is not None
        assert self.choice.clusters is not None
        is_nested = [_is_nested(codes, self.choice.clusters.codes) for codes in absorber.codes]
        crossed = [index for index, nested in enumerate(is_nested) if not nested]
        if not crossed:
            return None
        limits = self.model_frame.limits
        level_count = sum(absorber.level_counts[index] for index in crossed)
        if level_count > limits.terms or level_count * self.model_frame.row_count > limits.cells:
            names = format_list(self.transform.factors[index].name for index in crossed)
            raise DataError(
                f"CR2 needs a term for each of the {level_count:,} levels of {names}, which span the clusters, and "
                "that is past the limit on a model's size. Remove covariance, and keep cluster."
            )
        indicators = np.hstack(
            [absorber.codes[index][:, None] == np.arange(absorber.level_counts[index]) for index in crossed],
            dtype=float,
        )
        nested_codes = [codes for codes, nested in zip(absorber.codes, is_nested, strict=True) if nested]
        transform = replace(
            self.transform, absorber=build_absorber(nested_codes, absorber.weights) if nested_codes else None
        )
        matrix = transform.transform_columns(indicators)
        norms = np.linalg.norm(transform.whiten_columns(indicators), axis=0)
        return matrix @ factorize_projected(matrix, norms, np.zeros(level_count)).inverse_root


def compute_absorbed_leverage(model_frame: ModelFrame, transform: RowTransform) -> FloatArray | None:
    """Return the part of one observation's leverage in each row of `model_frame` that `transform` absorbs, if any."""
    absorber = transform.absorber
    if absorber is None:
        return None
    variances = absorber.compute_variances(absorber.codes)
    return variances if model_frame.weights is None else variances * model_frame.weights


def compute_wald_test(
    factorization: Factorization, coefficients: FloatArray, covariance: CovarianceEstimate, first_index: int
) -> WaldTest:
    """Test that the kept columns of `factorization`, from `first_index` on, add nothing to those before them.

    With the classical `covariance` of `coefficients`, this is the ANOVA F test.
    """
    contrasts = factorization.root[first_index:]
    effects_root = covariance.effects_root[first_index:]
    count = len(contrasts)
    if not count or not np.isfinite(effects_root).all():
        return WaldTest(np.nan, count, covariance.df)
    whitened, _, rank, _ = np.linalg.lstsq(effects_root, contrasts @ coefficients, rcond=1e-7)
    if rank < count:
        return WaldTest(np.nan, count, covariance.df)
    df, factor = covariance.compute_df(contrasts) if covariance.compute_df else (covariance.df, 1.0)
    return WaldTest(factor * float(whitened @ whitened) / count, count, df)


def _is_nested(codes: IntArray, cluster_codes: IntArray) -> bool:
    """Return whether each level in `codes` occurs in only one of the clusters in `cluster_codes`."""
    cluster_by_level = np.empty(codes.max() + 1, np.intp)
    cluster_by_level[codes] = cluster_codes
    return bool((cluster_by_level[codes] == cluster_codes).all())
