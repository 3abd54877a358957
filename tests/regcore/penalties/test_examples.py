import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from regcore import DataError
from regcore.penalties import examples


@pytest.mark.parametrize(("weights", "correlation"), [((2.6, 0.7), 0.5), ((-3, 2), -0.95), ((0, 0), 0)])
def test_reshaped_sets_weights_and_correlation_and_preserves_residuals(weights, correlation):
    frame = examples.generate_two_predictors().frame
    original = frame.to_numpy()
    table = examples.reshaped(frame, weights, correlation).to_numpy()
    x = table[:, :2]
    y = table[:, 2]
    assert_allclose(np.linalg.lstsq(sm.add_constant(x), y)[0], [0, *weights], atol=1e-12)
    assert_allclose(np.cov(x.T, ddof=0), [[1, correlation], [correlation, 1]], atol=1e-12)
    assert_allclose(y - x @ weights, original[:, 2] - original[:, :2] @ examples.PAIR_WEIGHTS, atol=1e-12)


def test_reshaped_raises_on_perfect_correlation():
    with pytest.raises(DataError, match="strictly between"):
        examples.reshaped(examples.generate_two_predictors().frame, (1, 1), 1)


@pytest.mark.parametrize(
    "generate",
    [
        examples.generate_sparse,
        examples.generate_correlated_groups,
        examples.generate_wide,
        examples.generate_weak_signal,
    ],
)
def test_least_squares_recovers_declared_coefficients_and_noise(generate):
    dataset = generate(n=20_000)
    fit = sm.OLS(dataset.frame["y"], dataset.frame[list(dataset.predictors)]).fit()
    assert (np.abs(fit.params.to_numpy() - dataset.coefficients) < 4 * fit.bse).all()
    assert_allclose(fit.scale**0.5, dataset.noise_sd, rtol=0.02)
