"""The sampling distribution of penalized fits, over samples with fixed predictors and new noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from regcore.linalg.arrays import FloatArray
from regcore.penalties.condensed import CondensedProblem, condense
from regcore.penalties.paths import solve_path


@dataclass(frozen=True, eq=False)
class Refits:
    """`weights` has shape (penalties, samples, p), and estimates `true_weights`. Each property has a value per penalty.

    Bias and variance are those of the centered fitted values, averaged over the rows. Unlike those of
    the weights, they are well defined when the minimizer is not unique.
    """

    weights: FloatArray
    true_weights: FloatArray
    root: FloatArray

    @cached_property
    def spread(self) -> FloatArray:
        """The root mean square of the weights' standard deviations."""
        return np.asarray(np.sqrt(self.weights.var(axis=1, ddof=1).mean(axis=1)))

    @cached_property
    def variance(self) -> FloatArray:
        return np.asarray(self._fitted_errors.var(axis=1, ddof=1).sum(axis=1))

    @cached_property
    def squared_bias(self) -> FloatArray:
        """The squared mean error, minus the variance of that mean over a finite number of samples."""
        uncorrected = (self._fitted_errors.mean(axis=1) ** 2).sum(axis=1)
        return np.asarray((uncorrected - self.variance / self.weights.shape[1]).clip(0))

    @cached_property
    def _fitted_errors(self) -> FloatArray:
        return (self.weights - self.true_weights) @ self.root.T


@dataclass(frozen=True, eq=False)
class Resamples:
    """One standardized problem per sample, and the weights that generated them."""

    problems: tuple[CondensedProblem, ...]
    true_weights: FloatArray

    def solve_paths(self, penalties: ArrayLike, mix: float) -> Refits:
        """Solve every sample at `penalties` with `mix`."""
        weights = np.stack([solve_path(problem, penalties, mix).weights for problem in self.problems], axis=1)
        return Refits(weights, self.true_weights, self.problems[0].root)


def draw_resamples(
    x: FloatArray, y: FloatArray, count: int, seed: int, coefficients: ArrayLike | None = None, noise_sd: float = 1.0
) -> Resamples:
    """Draw `count` targets with `seed`, as `x` @ `coefficients` plus Gaussian noise with `noise_sd`.

    Without `coefficients`, this is a residual bootstrap of the least-squares fit of `y`.
    """
    problem = condense(x, y)
    rng = np.random.default_rng(seed)
    if coefficients is not None:
        true_weights = np.asarray(coefficients) * problem.scale
        targets = x @ np.asarray(coefficients) + rng.normal(0, noise_sd, (count, len(y)))
    else:
        least_squares = solve_path(problem, 0, 0)
        true_weights = least_squares.weights[0]
        fitted = least_squares.predict(x)[:, 0]
        # Residuals have less variance than the noise, by the fitted degrees of freedom.
        inflation = (problem.estimate_noise_variance() / problem.min_mse) ** 0.5
        targets = fitted + inflation * rng.choice(y - fitted, (count, len(y)))
    return Resamples(tuple(condense(x, target) for target in targets), true_weights)
