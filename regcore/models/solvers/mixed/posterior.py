"""The estimates of β and the predictions of b for one Λ, with their errors, from Henderson's equations."""

from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import compute_squared_row_norms
from regcore.models.solvers.mixed.cholesky import Matrix
from regcore.models.solvers.mixed.system import Elimination, build_block_diagonal

_MAX_BLOCK_CELLS = 2_000_000


class Posterior:
    """The `coefficients` β, the `effects` b and the `variance` σ² for `elimination`. `reml` selects the divisor of σ²."""

    def __init__(self, elimination: Elimination, *, reml: bool) -> None:
        self.elimination = elimination
        system = elimination.system
        self.variance = elimination.estimate_variance(reml=reml)
        self.coefficient_root = elimination.compute_coefficient_root()
        self.coefficients = self.coefficient_root @ elimination.data_root[-1, :-1]
        whiteners = elimination.whiteners
        gains = elimination.factor_roots[0] @ (whiteners @ elimination.scaled_roots).mT @ whiteners
        self._gain = build_block_diagonal(gains)
        between = system.between.reshape(-1, len(system.within))
        if system.trailing is None:
            data_effects = self._gain @ between
        else:
            trailing = elimination.trailing_root @ elimination.trailing_solution
            data_effects = np.vstack([self._gain @ (between - system.trailing.between @ trailing), trailing])
        self._predictor_effects = data_effects[:, :-1]  # The effects that each column of X would have as the target.
        self.effects = data_effects[:, -1] - self._predictor_effects @ self.coefficients

    def predict_means(self, fixed: FloatArray, random: Matrix) -> FloatArray:
        """Return `fixed`·β + `random`·b, for rows of X and of the sparse Z."""
        return np.asarray(fixed @ self.coefficients + random @ self.effects)

    def compute_error_variances(self, fixed: FloatArray, random: Matrix) -> FloatArray:
        """Return the variance of the error in each row of `predict_means(fixed, random)`, if Λ and σ are known."""
        adjusted = fixed - random @ self._predictor_effects
        coefficient_variances = self.variance * compute_squared_row_norms(adjusted, self.coefficient_root)
        return coefficient_variances + self.compute_conditional_variances(random)

    def compute_conditional_variances(self, random: Matrix) -> FloatArray:
        """Return the variance of each row of `random`·b given the data, if β is known too."""
        system = self.elimination.system
        leading_count = system.shapes[0].effect_count
        leading = random[:, :leading_count]
        variances = _sum_row_squares(leading @ self._leading_root)
        if system.trailing is not None:
            root = self._trailing_inverse_root
            width = root.shape[1] if isinstance(root, np.ndarray) else int(np.diff(root.indptr).max()) + 1
            block_size = _MAX_BLOCK_CELLS // width + 1
            for start in range(0, len(variances), block_size):
                rows = slice(start, start + block_size)
                product = (
                    random[rows, leading_count:] @ root - leading[rows] @ self._gain @ system.trailing.between @ root
                )
                variances[rows] += _sum_row_squares(product)
        return self.variance * variances

    @cached_property
    def _leading_root(self) -> Matrix:
        """A root of the leading effects' covariance over σ², given the data, β and the trailing effects."""
        scaled = self.elimination.scaled_roots
        lower = np.linalg.cholesky(scaled.mT @ scaled + np.eye(scaled.shape[1]))
        return build_block_diagonal(self.elimination.factor_roots[0] @ np.linalg.inv(lower).mT)

    @cached_property
    def _trailing_inverse_root(self) -> Matrix:
        """A root of the trailing effects' covariance over σ², given the data and β."""
        return self.elimination.trailing_root @ self.elimination.cholesky.compute_inverse_root()


def _sum_row_squares(matrix: Matrix) -> FloatArray:
    return np.asarray((matrix * matrix).sum(axis=1))
