import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from regcore import DataError, examples
from regcore.teaching.line_resampling import resample_line

SALARY = examples.salary()
X, Y = SALARY.frame.to_numpy().T


@pytest.mark.parametrize("truth", [SALARY.truth, None])
def test_resamples_match_least_squares_and_cover_95_percent(truth):
    resamples = resample_line(X, Y, truth, 4000, seed=1)
    oracle = sm.OLS(resamples.samples[0], sm.add_constant(X)).fit()
    assert_allclose(resamples.slopes[0] + resamples.margins[0] * np.array([-1, 1]), oracle.conf_int()[1])
    assert resamples.target.slope == pytest.approx(8 if truth else 8.109143758)
    assert resamples.is_covered.mean() == pytest.approx(0.95, abs=0.012)


@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [([1, 1, 1], [1, 2, 3], "same x"), ([1, 2], [1, 3], "too few"), ([1, 2, 3], [2, 4, 6], "exactly")],
)
def test_degenerate_data_raise_data_error(x, y, reason):
    with pytest.raises(DataError, match=reason):
        resample_line(np.array(x, float), np.array(y, float), None, 10, seed=0)


def test_each_resample_has_its_own_standard_error():
    resamples = resample_line(X, Y, SALARY.truth, 3, seed=0)
    oracles = [sm.OLS(sample, sm.add_constant(X)).fit() for sample in resamples.samples]
    assert_allclose(resamples.std_errors, [oracle.bse[1] for oracle in oracles])
    assert_allclose(resamples.compute_slope_sd(2), abs(oracles[0].params[1] - oracles[1].params[1]) / 2**0.5)
    assert np.isnan(resamples.compute_slope_sd(1))
