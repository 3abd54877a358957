"""Predictions of a mixed model for known and new groups."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import compute_squared_row_norms
from regcore.models.common.estimable import EstimableBasis
from regcore.models.random_effects.factors import EncodedFactor, GroupingFactor
from regcore.models.random_effects.satterthwaite import compute_satterthwaite_df
from regcore.models.result import EncodedRows, build_interval_columns
from regcore.models.solvers.mixed.cholesky import Matrix
from regcore.models.solvers.mixed.optimizer import MixedSolution
from regcore.models.solvers.mixed.posterior import Posterior
from regcore.models.solvers.mixed.system import build_effect_matrix

_FORWARD_STEP = 1e-4  # In the solver's coordinates. Degrees of freedom then have about four correct digits.


@dataclass(frozen=True, kw_only=True, eq=False)
class MixedPredictor:
    """The fitted function. The solver's target was (y − X·`shift`)/`y_scale`, with X orthonormal.

    noise_ratio: the variance of a row of weight 1, relative to the solver's σ².
    """

    basis: EstimableBasis
    factors: tuple[GroupingFactor, ...]
    solution: MixedSolution
    shift: FloatArray
    y_scale: float
    noise_ratio: float

    def __getstate__(self) -> dict[str, Any]:
        # The cached factorizations are large, and a sparse one cannot be pickled.
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @cached_property
    def posterior(self) -> Posterior:
        return self._build_posterior(self.solution.coordinates)

    def predict(self, rows: EncodedRows, level: float) -> dict[str, Any]:
        """Return the mean over all groups for `rows`, with its confidence interval at `level`."""
        unknown = [
            EncodedFactor(factor, np.full(rows.count, -1), np.full((rows.count, factor.shape.width), np.nan))
            for factor in self.factors
        ]
        return self.predict_groups(rows, unknown, level)

    def predict_groups(self, rows: EncodedRows, groups: Sequence[EncodedFactor], level: float) -> dict[str, Any]:
        """Return the prediction columns for `rows` in `groups`, with intervals at `level`.

        A new group has an effect of 0, and its variance enters the prediction interval.
        """
        matrix, is_extrapolated = self.basis.build_matrix(rows)
        fixed = matrix @ self.basis.kept_factorization.inverse_root
        random = self.build_random_matrix(groups)
        means, mean_variances, row_variances = self._compute_moments(self.posterior, fixed, random, groups)
        variances = np.array([mean_variances, row_variances])
        slopes = np.zeros((len(self._neighbors), 3, rows.count))
        for row, (neighbor, size) in zip(slopes, self._neighbors, strict=True):
            row[:] = (self._compute_moments(neighbor, fixed, random, groups) - [means, *variances]) / size
        dfs = self._compute_dfs(slopes[:, 1:], variances)
        # A known group's prediction also depends on the estimated Λ (Prasad and Rao, 1990).
        is_known = np.any([item.codes >= 0 for item in groups], axis=0)
        variances += 2 * np.square(slopes[:, 0]).sum(axis=0) * is_known
        margins = special.stdtrit(dfs, (1 + level) / 2) * np.sqrt(variances) * self.y_scale
        fitted = fixed @ self.shift + means * self.y_scale
        return build_interval_columns(fitted, *margins) | {"extrapolated": is_extrapolated}

    def predict_effects(self, random: Matrix) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the value, standard error and df of each row of `random`·b."""
        fixed = np.broadcast_to(0.0, (random.shape[0], len(self.shift)))

        def compute_moments(posterior: Posterior) -> FloatArray:
            return np.array([random @ posterior.effects, posterior.compute_error_variances(fixed, random)])

        moments = compute_moments(self.posterior)
        slopes = np.zeros((len(self._neighbors), *moments.shape))
        for row, (neighbor, size) in zip(slopes, self._neighbors, strict=True):
            row[:] = (compute_moments(neighbor) - moments) / size
        values, variances = moments
        errors = np.sqrt(np.where(variances > 0, variances + 2 * np.square(slopes[:, 0]).sum(axis=0), np.nan))
        dfs = self._compute_dfs(slopes[:, 1], variances)
        return values * self.y_scale, np.where(np.isnan(dfs), np.nan, errors * self.y_scale), dfs

    def build_random_matrix(self, groups: Sequence[EncodedFactor]) -> Matrix:
        """Return the sparse rows of Z for `groups`."""
        shapes = [factor.shape for factor in self.factors]
        return build_effect_matrix(shapes, [item.codes for item in groups], [item.columns for item in groups])

    @cached_property
    def _neighbors(self) -> list[tuple[Posterior, float]]:
        """The posterior after a small step in each direction of Λ, with the step's size in standard errors."""
        steps = self.solution.list_difference_steps(_FORWARD_STEP) if self.solution.converged else []
        return [(self._build_posterior(self.solution.coordinates + step), size) for step, size in steps]

    def _build_posterior(self, coordinates: FloatArray) -> Posterior:
        deviance = self.solution.deviance
        return Posterior(deviance.eliminate_effects(coordinates), reml=deviance.reml)

    def _compute_dfs(self, slopes: FloatArray, variances: FloatArray) -> FloatArray:
        """Return the df of `variances`, given their `slopes` in Λ. They are NaN if the fit did not converge."""
        if not self.solution.converged:
            return np.full(variances.shape, np.nan)
        deviance = self.solution.deviance
        relative_slopes = slopes / np.where(variances > 0, variances, np.inf)
        dfs = compute_satterthwaite_df(relative_slopes, deviance.system.count_residual_df(reml=deviance.reml))
        # Near a singular fit the approximation tends to 0 df, but no estimated variance has fewer than 1.
        return np.maximum(dfs, 1.0)

    def _compute_moments(
        self, posterior: Posterior, fixed: FloatArray, random: Matrix, groups: Sequence[EncodedFactor]
    ) -> FloatArray:
        """Return the (3, n) predicted mean, its error variance and that of a new row, in the solver's units."""
        mean_variances = posterior.compute_error_variances(fixed, random)
        noise = np.full(len(fixed), self.noise_ratio)
        for item, root in zip(groups, posterior.elimination.factor_roots, strict=True):
            noise += np.where(item.codes < 0, compute_squared_row_norms(item.columns, root), 0.0)
        row_variances = mean_variances + posterior.variance * noise
        return np.array([posterior.predict_means(fixed, random), mean_variances, row_variances])
