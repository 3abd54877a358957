"""Satterthwaite's degrees of freedom, 2·v²/Var(v) for an estimated variance v, as lmerTest computes them.

With σ profiled out, Var(log v) is 2/df for σ² at a known Λ, plus the delta-method variance through Λ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.models.solvers.mixed.optimizer import DIFFERENCE_STEP, MixedSolution


def compute_satterthwaite_df(relative_slopes: FloatArray, residual_df: int) -> FloatArray:
    """Return the df of n variances. `relative_slopes` (m, n) is each log variance's change per standard error of Λ."""
    return np.asarray(2 / (2 / residual_df + np.square(relative_slopes).sum(axis=0)))


@dataclass(frozen=True, eq=False)
class ContrastDf:
    """The degrees of freedom of contrasts, for `BasisEstimates.compute_df`.

    covariance_root: R, where R·Rᵀ is the covariance C of the basis coefficients.
    derivatives: (m, k, k), the change in C per standard error of Λ in each direction, in the coordinates of R.
    """

    covariance_root: FloatArray
    derivatives: FloatArray
    residual_df: int

    @classmethod
    def from_solution(cls, solution: MixedSolution, solver_root: FloatArray, basis_root: FloatArray) -> Self:
        """Differentiate the covariance at `solution`. Its roots are `solver_root` and, in the basis, `basis_root`."""
        deviance = solution.deviance
        whitener = np.linalg.inv(solver_root)

        def compute_covariance(step: FloatArray) -> FloatArray:
            elimination = deviance.eliminate_effects(solution.coordinates + step)
            root = whitener @ elimination.compute_coefficient_root()
            return np.asarray(elimination.estimate_variance(reml=deviance.reml) * root @ root.T)

        derivatives = [
            (compute_covariance(step) - compute_covariance(-step)) / (2 * size)
            for step, size in solution.list_difference_steps(DIFFERENCE_STEP)
        ]
        residual_df = deviance.system.count_residual_df(reml=deviance.reml)
        return cls(basis_root, np.reshape(derivatives, (-1, *whitener.shape)), residual_df)

    def __call__(self, contrasts: FloatArray) -> tuple[float, float]:
        """Return the denominator df of the F test that all `contrasts` (r, q) are 0, and 1, the factor on F.

        The df match the mean of F to that of its independent t² components (Fai and Cornelius, 1996).
        """
        directions = np.linalg.svd(np.atleast_2d(contrasts) @ self.covariance_root, full_matrices=False).Vh
        dfs = self.compute_root_dfs(directions)
        if np.ptp(dfs) < 1e-8:
            return float(dfs.mean()), 1.0
        if dfs.min() <= 2:
            return 2.0, 1.0
        expectation = float((dfs / (dfs - 2)).sum())
        return 2 * expectation / (expectation - len(dfs)), 1.0

    def compute_row_dfs(self, contrasts: FloatArray) -> FloatArray:
        """Return the df of each row of `contrasts` (r, q) on its own."""
        return self.compute_root_dfs(contrasts @ self.covariance_root)

    def compute_root_dfs(self, roots: FloatArray) -> FloatArray:
        """Return the df for each row of `roots`, which is a contrast times `covariance_root`. A zero row gives NaN."""
        with np.errstate(invalid="ignore"):
            directions = roots / np.hypot.reduce(roots, axis=1, initial=0.0, keepdims=True)
        slopes = ((directions @ self.derivatives) * directions).sum(axis=2)
        return np.where(np.isnan(directions[:, 0]), np.nan, compute_satterthwaite_df(slopes, self.residual_df))
