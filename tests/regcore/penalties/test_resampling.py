import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from regcore import DataError
from regcore.penalties import examples
from regcore.penalties.resampling import draw_resamples

DATASET = examples.generate_correlated_groups()
X = DATASET.frame[list(DATASET.predictors)].to_numpy()
Y = DATASET.frame["y"].to_numpy()


@pytest.fixture(scope="module")
def resamples():
    return draw_resamples(X, Y, 1000, 0, DATASET.coefficients, DATASET.noise_sd)


@pytest.mark.parametrize("penalty", [0, 0.5, 5])
def test_ridge_matches_closed_form_bias_and_variance(resamples, penalty):
    refits = resamples.solve_paths(penalty, 0)
    n, p = X.shape
    z = stats.zscore(X)
    ridge_operator = np.linalg.solve(z.T @ z + n * penalty * np.eye(p), z.T)
    hat_matrix = z @ ridge_operator
    true_mean = (X - X.mean(axis=0)) @ DATASET.coefficients
    assert_allclose(refits.spread, DATASET.noise_sd * np.sqrt((ridge_operator**2).sum() / p), rtol=0.05)
    assert_allclose(refits.variance, DATASET.noise_sd**2 * (hat_matrix**2).sum() / n, rtol=0.08)
    assert_allclose(refits.squared_bias, np.mean((hat_matrix @ true_mean - true_mean) ** 2), rtol=0.05, atol=0.002)


def test_residual_bootstrap_matches_ols_standard_errors():
    expected = sm.OLS(Y, sm.add_constant(stats.zscore(X))).fit().bse[1:]
    assert_allclose(draw_resamples(X, Y, 1000, 0).solve_paths(0, 0).weights[0].std(axis=0), expected, rtol=0.08)


def test_residual_bootstrap_raises_on_exact_fit():
    with pytest.raises(DataError, match="noise cannot be estimated"):
        draw_resamples(X[:8], Y[:8], 20, 0)
