"""A penalty as a prior on one coefficient. With Gaussian noise of variance σ², the penalized fit is the posterior mode.

The likelihood is proportional to exp(−n·MSE/2σ²), and the prior to exp(−n·λ·(α|β| + (1 − α)β²)/2σ²).
"""

from dataclasses import dataclass

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray
from regcore.penalties.condensed import CondensedProblem
from regcore.penalties.conventions import compute_penalty_term


@dataclass(frozen=True)
class CoefficientPosterior:
    """A standardized coefficient whose likelihood is Gaussian, with mean `estimate` and `std_error` σ/√n.

    Each density is scaled to a maximum of 1, because a flat prior cannot be normalized.
    """

    estimate: float
    std_error: float

    def evaluate_likelihood(self, weights: FloatArray) -> FloatArray:
        """Return the scaled likelihood at each of `weights`."""
        return self._to_density((weights - self.estimate) ** 2)

    def evaluate_prior(self, weights: FloatArray, penalty: float, mix: float) -> FloatArray:
        """Return the scaled prior that corresponds to `penalty` and `mix`, at each of `weights`."""
        return self._to_density(penalty * compute_penalty_term(weights[:, None], mix))

    def evaluate_posterior(self, weights: FloatArray, penalty: float, mix: float) -> FloatArray:
        """Return the scaled posterior for `penalty` and `mix` at each of `weights`, which must include the mode."""
        objective = (weights - self.estimate) ** 2 + penalty * compute_penalty_term(weights[:, None], mix)
        return self._to_density(objective - objective.min())

    def compute_gaussian_sd(self, penalty: float) -> float:
        """Return the ridge prior's standard deviation τ, where `penalty` = σ²/(nτ²), or NaN for a flat prior."""
        return self.std_error / penalty**0.5 if penalty else np.nan

    def compute_laplace_scale(self, penalty: float) -> float:
        """Return b in the lasso prior exp(−|β|/b), where `penalty` = 2σ²/(nb), or NaN for a flat prior."""
        return 2 * self.std_error**2 / penalty if penalty else np.nan

    def _to_density(self, objective: FloatArray) -> FloatArray:
        return np.asarray(np.exp(-objective / (2 * self.std_error**2)))


def build_posterior(problem: CondensedProblem) -> CoefficientPosterior:
    """Estimate σ² from the least-squares residuals of `problem`, which has one standardized predictor."""
    if problem.root.shape != (1, 1):
        raise DataError("The likelihood needs one predictor that varies. Choose another predictor or other data.")
    return CoefficientPosterior(float(problem.moments[0]), (problem.estimate_noise_variance() / problem.n) ** 0.5)
