import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from regcore import DataError
from regcore.models.families import BinomialFamily, TweedieFamily
from regcore.models.glm import Binomial, Tweedie, compute_null_deviance, fit_glm
from regcore.models.likelihood import Likelihood
from regcore.models.links import IDENTITY, LOG, LOG1P, LOGIT, PROBIT

RNG = np.random.default_rng(0)
MATRIX = np.column_stack([np.ones(200), RNG.normal(size=(200, 2))])
WEIGHTS = RNG.integers(1, 6, 200).astype(float)
OFFSET = RNG.normal(0, 0.5, 200)
ETA = MATRIX @ [0.2, 0.6, -0.4] + OFFSET
CLASSES = RNG.binomial(1, special.expit(ETA)).astype(float)
PROPORTIONS = RNG.binomial(WEIGHTS.astype(int), special.expit(ETA)) / WEIGHTS
COUNTS = RNG.poisson(np.exp(ETA)).astype(float)
ROW_DATA = {"weights": WEIGHTS, "offset": OFFSET}


@pytest.mark.parametrize(
    ("likelihood", "oracle_family"),
    [
        (Binomial(CLASSES, **ROW_DATA), sm.families.Binomial()),
        (Tweedie(COUNTS, 1.0, **ROW_DATA), sm.families.Poisson()),
        (Tweedie(COUNTS, 1.5, **ROW_DATA), sm.families.Tweedie(var_power=1.5)),
        (Tweedie(COUNTS + 1, 2.0, **ROW_DATA), sm.families.Gamma(sm.families.links.Log())),
        (Likelihood(PROPORTIONS, family=BinomialFamily(), link=LOGIT, **ROW_DATA), sm.families.Binomial()),
        (
            Likelihood(CLASSES, family=BinomialFamily(), link=PROBIT, **ROW_DATA),
            sm.families.Binomial(sm.families.links.Probit()),
        ),
        (Likelihood(COUNTS, family=TweedieFamily(1.5), link=LOG, **ROW_DATA), sm.families.Tweedie(var_power=1.5)),
        (
            Likelihood(COUNTS + 1, family=TweedieFamily(2), link=LOG, **ROW_DATA),
            sm.families.Gamma(sm.families.links.Log()),
        ),
    ],
)
def test_weighted_fit_with_offset_matches_statsmodels(likelihood, oracle_family):
    model = sm.GLM(likelihood.y, MATRIX, oracle_family, offset=OFFSET, var_weights=WEIGHTS)
    oracle = model.fit(tol=1e-12, tol_criterion="params")
    solution = fit_glm(MATRIX, likelihood)
    assert solution.converged
    assert_allclose(solution.coefficients, oracle.params, rtol=1e-8)
    assert_allclose(solution.covariance_root @ solution.covariance_root.T, oracle.normalized_cov_params, rtol=1e-6)
    assert_allclose(likelihood.compute_deviance(solution.linear_predictor), oracle.deviance)
    assert_allclose(likelihood.compute_pearson_statistic(solution.linear_predictor), oracle.pearson_chi2)
    assert_allclose(compute_null_deviance(likelihood, has_intercept=True), oracle.null_deviance, rtol=1e-6)


def test_integer_weights_equal_repeated_rows_in_warm_started_fit():
    positions = np.arange(200).repeat(200 * WEIGHTS.astype(int))
    weighted = fit_glm(MATRIX, Tweedie(COUNTS, 1.5, weights=200 * WEIGHTS, offset=OFFSET))
    repeated = fit_glm(MATRIX[positions], Tweedie(COUNTS[positions], 1.5, offset=OFFSET[positions]))
    assert_allclose(weighted.coefficients, repeated.coefficients, rtol=1e-9)
    assert_allclose(weighted.covariance_root, repeated.covariance_root, rtol=1e-8, atol=1e-14)


def test_large_constant_offset_shifts_only_intercept():
    expected = fit_glm(MATRIX, Tweedie(COUNTS, 1.0)).coefficients - [500, 0, 0]
    assert_allclose(fit_glm(MATRIX, Tweedie(COUNTS, 1.0, offset=np.full(200, 500.0))).coefficients, expected)


@pytest.mark.parametrize("link", [LOGIT, PROBIT])
def test_separation_is_detected_with_any_link_weights_and_offset(link):
    is_separated = np.arange(200) < 20
    likelihood = Likelihood(np.where(is_separated, 1.0, CLASSES), family=BinomialFamily(), link=link, **ROW_DATA)
    solution = fit_glm(np.column_stack([MATRIX, is_separated]), likelihood)
    expected = fit_glm(MATRIX[~is_separated], likelihood.select_rows(~is_separated))
    assert_array_equal(solution.separated, is_separated)
    assert_allclose(solution.linear_predictor[~is_separated], expected.linear_predictor, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "values"), [("weights", WEIGHTS - 1), ("weights", WEIGHTS[1:]), ("offset", OFFSET * np.inf)]
)
def test_invalid_weights_or_offset_raise_data_error(name, values):
    with pytest.raises(DataError, match=name):
        Binomial(CLASSES, **{name: values})


@pytest.mark.parametrize("link", [IDENTITY, LOG, LOG1P, LOGIT])
def test_link_inverse_and_derivative_are_consistent(link):
    assert_allclose(link.transform_mean(link.compute_mean(ETA)), ETA)
    difference = (link.compute_mean(ETA + 1e-6) - link.compute_mean(ETA - 1e-6)) / 2e-6
    assert_allclose(link.compute_inverse_derivative(ETA), difference, rtol=1e-7)
