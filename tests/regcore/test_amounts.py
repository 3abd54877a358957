import numpy as np
import pandas as pd
import statsmodels.api as sm

from regcore import examples
from regcore.amounts import fit_amounts, share_of_total

DATASET = examples.rainfall()
MODELS = fit_amounts(DATASET.frame[:150], "rain", DATASET.predictors)


def test_each_method_matches_statsmodels_on_test_rows():
    design = sm.add_constant(DATASET.frame[list(DATASET.predictors)].to_numpy())
    train = design[:150]
    test = design[150:]
    y = DATASET.frame["rain"].to_numpy()[:150]
    is_positive = y > 0
    log_link = sm.families.links.Log()
    log_fit = sm.OLS(np.log1p(y), train).fit()
    probability = sm.Logit(is_positive, train).fit(disp=0, tol=1e-12).predict(test)
    amount = sm.GLM(y[is_positive], train[is_positive], sm.families.Gamma(log_link)).fit(tol=1e-13).predict(test)
    expected = {
        "ols": sm.OLS(y, train).fit().predict(test),
        "plain": np.expm1(log_fit.predict(test)),
        "smeared": np.exp(log_fit.predict(test)) * np.exp(log_fit.resid).mean() - 1,
        "tweedie": sm.GLM(y, train, sm.families.Tweedie(log_link, 1.2)).fit(tol=1e-13).predict(test),
        "hurdle": probability * amount,
        "probability": probability,
        "amount": amount,
    }
    predictions = MODELS.with_power(1.2).predict(DATASET.frame[150:])
    assert predictions.keys() == expected.keys()
    for method, values in expected.items():
        np.testing.assert_allclose(predictions[method], values, rtol=1e-5, err_msg=method)


def test_prediction_whose_square_overflows_is_nan():
    extreme_row = pd.DataFrame({"temperature": [20], "pressure": [1000], "wind": [10], "humidity": [4000]})
    assert MODELS.fits["tweedie"].predict(extreme_row)["fitted"].item() > 1e160
    assert np.isnan(MODELS.predict(extreme_row, only="tweedie")["tweedie"]).all()


def test_share_of_total_accumulates_in_descending_order():
    assert share_of_total(np.array([1.0, 0, 3])).tolist() == [0, 0.75, 1, 1]
    assert np.isnan(share_of_total(np.zeros(2))).all()
