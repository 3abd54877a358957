import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from regcore import DataError
from regcore.penalties import condense, examples, solve_path
from regcore.penalties.bayes import build_posterior

X, Y = examples.generate_weak_signal().frame.to_numpy().T
Z = stats.zscore(X)
GRID = np.arange(-2000, 2001) / 1000


@pytest.mark.parametrize("mix", [0, 1])
@pytest.mark.parametrize("penalty", [0.1, 1, 5])
def test_penalized_fit_is_posterior_mode(mix, penalty):
    problem = condense(X[:, None], Y)
    posterior = build_posterior(problem)
    sigma = sm.OLS(Y, sm.add_constant(Z)).fit().scale ** 0.5
    laplace = stats.laplace(0, posterior.compute_laplace_scale(penalty))
    gaussian = stats.norm(0, posterior.compute_gaussian_sd(penalty))
    prior = laplace if mix else gaussian
    likelihood = stats.norm.pdf(Y, Y.mean() + GRID[:, None] * Z, sigma).prod(axis=1)
    product = prior.pdf(GRID) * likelihood
    assert_allclose(posterior.evaluate_likelihood(GRID), likelihood / likelihood.max(), rtol=1e-5)
    assert_allclose(posterior.evaluate_prior(GRID, penalty, mix), prior.pdf(GRID) / prior.pdf(0))
    assert_allclose(posterior.evaluate_posterior(GRID, penalty, mix), product / product.max())
    assert_allclose(GRID[product.argmax()], solve_path(problem, penalty, mix).weights[0, 0], atol=5e-4)


@pytest.mark.parametrize(
    ("x", "y", "message"), [(0 * X, Y, "varies"), (X, 3 * X, "exactly"), (X[:2], Y[:2], "exactly")]
)
def test_degenerate_likelihood_raises(x, y, message):
    with pytest.raises(DataError, match=message):
        build_posterior(condense(x[:, None], y))
