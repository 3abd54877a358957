import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import regcore
from regcore import examples
from tests.regcore.models.helpers import list_note_kinds

RAIN = examples.rainfall().frame
MATRIX = sm.add_constant(RAIN.drop(columns="rain"))
MODELS = ["log1p", "tweedie", "hurdle"]


def fit_statsmodels_tweedie(rows, power):
    family = sm.families.Tweedie(var_power=power)
    return sm.GLM(RAIN["rain"][rows], MATRIX[rows], family).fit(tol=1e-12, tol_criterion="params", use_t=True)


def test_rainfall_example_summaries():
    ols_fit, log1p_fit, hurdle_fit = (regcore.fit(RAIN, "rain", model=model) for model in ["ols", "log1p", "hurdle"])
    assert_allclose(ols_fit.summary["r2"], 0.498698, atol=5e-7)
    assert ((ols_fit.rows["fitted"] < 0).sum(), log1p_fit.summary["negative_plain"], hurdle_fit.summary["zeros"]) == (
        49,
        45,
        114,
    )
    assert log1p_fit.summary["negative"] == (log1p_fit.rows["fitted"] < 0).sum() > 0
    assert "negative_predictions" in list_note_kinds(log1p_fit)


def test_log1p_fitted_values_equal_smearing_estimate():
    fit = regcore.fit(RAIN, "rain", model="log1p")
    oracle = sm.OLS(np.log1p(RAIN["rain"]), MATRIX).fit()
    assert_allclose(fit.terms["p_value"], oracle.pvalues, rtol=1e-8)
    smeared = np.expm1(np.add.outer(oracle.fittedvalues.to_numpy(), oracle.resid.to_numpy())).mean(axis=1)
    assert_allclose(fit.rows["fitted"], smeared, rtol=1e-8)


@pytest.mark.parametrize("model", MODELS)
def test_confidence_intervals_cover_true_mean(model):
    x = np.linspace(-1, 1, 300)
    covered = []
    for rng in map(np.random.default_rng, range(150)):
        y = (rng.random(300) < 0.7) * rng.gamma(4, np.exp(4 + x) / 4)
        fit = regcore.fit(pd.DataFrame({"x": x * (model != "log1p"), "y": y}), "y", model=model)
        true_mean = 0.7 * np.exp(4 + x * (model == "log1p")).mean()
        at_zero = fit.predict(pd.DataFrame({"x": [0.0]}))
        covered.append(at_zero["conf_low"][0] < true_mean < at_zero["conf_high"][0])
    assert 0.9 < np.mean(covered) < 0.995


@pytest.mark.parametrize("power", [1.1, 1.5, 1.7])
def test_tweedie_matches_statsmodels(power):
    fit = regcore.fit(RAIN, "rain", model="tweedie", power=power)
    oracle = fit_statsmodels_tweedie(slice(None), power)
    assert_allclose(fit.terms.iloc[:, :4].T, [oracle.params, oracle.bse, oracle.tvalues, oracle.pvalues], rtol=1e-6)
    actual = [fit.summary[name] for name in ["deviance", "null_deviance", "dispersion"]]
    assert_allclose(actual, [oracle.deviance, oracle.null_deviance, oracle.scale], rtol=1e-7)


def test_hurdle_mean_is_product_of_parts():
    fit = regcore.fit(RAIN, "rain", model="hurdle")
    positive = RAIN["rain"] > 0
    occurrence = sm.Logit(positive, MATRIX).fit(disp=0)
    amount = fit_statsmodels_tweedie(positive, 2)
    assert_allclose(
        fit.terms.iloc[:, :2].T, [[*occurrence.params, *amount.params], [*occurrence.bse, *amount.bse]], rtol=1e-7
    )
    assert fit.terms.index[[0, -1]].tolist() == ["occurrence: (Intercept)", "amount: humidity"]
    expected = [occurrence.predict(MATRIX), amount.predict(MATRIX), occurrence.predict(MATRIX) * amount.predict(MATRIX)]
    assert_allclose(fit.predict(RAIN)[["probability", "amount", "fitted"]].T, expected, rtol=1e-7)
    assert fit.amount.rows.index.equals(RAIN.index[positive])


@pytest.mark.parametrize("model", MODELS)
def test_all_zero_target_predicts_zero(model):
    fit = regcore.fit(RAIN.assign(rain=0), "rain", model=model)
    assert (fit.predict(RAIN * 3)["fitted"] == 0).all()
    assert fit.terms["p_value"].isna().all()
    assert "constant_target" in list_note_kinds(fit)


def test_hurdle_without_zeros_equals_gamma_fit():
    positive = RAIN[RAIN["rain"] > 0]
    fit = regcore.fit(positive, "rain", model="hurdle")
    gamma = regcore.fit(positive, "rain", model="tweedie", power=2)
    assert_allclose(fit.predict(RAIN).iloc[:, :3], gamma.predict(RAIN).iloc[:, :3])
    assert fit.occurrence.terms.isna().all(axis=None)
    assert "no_zeros" in list_note_kinds(fit)


@pytest.mark.parametrize("model", ["tweedie", "hurdle"])
@pytest.mark.parametrize(
    ("region", "undetermined_terms"), [("desert", ("region=desert",)), ("arid", ("(Intercept)", "region=coast"))]
)
def test_all_zero_category_is_separated(model, region, undetermined_terms):
    frame = pd.concat([RAIN.assign(region="coast"), RAIN[:20].assign(region=region, rain=0.0)], ignore_index=True)
    fit = regcore.fit(frame, "rain", model=model)
    reduced_fit = regcore.fit(RAIN, "rain", model=model)
    is_undetermined = fit.terms.index.str.endswith(undetermined_terms)
    assert fit.terms[is_undetermined].isna().all(axis=None)
    assert_allclose(fit.terms[~is_undetermined], reduced_fit.terms.loc[fit.terms.index[~is_undetermined]], rtol=1e-7)
    assert_allclose(fit.predict(frame)["fitted"], [*reduced_fit.rows["fitted"], *[0] * 20], rtol=1e-8)
    assert "separation" in list_note_kinds(fit)


@pytest.mark.parametrize("model", ["tweedie", "hurdle"])
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_predictions_scale_with_target_units(model, unit):
    fit, scaled = (regcore.fit(RAIN.assign(rain=RAIN["rain"] * k), "rain", model=model) for k in (1, unit))
    assert_allclose(scaled.predict(RAIN).iloc[:, :3], unit * fit.predict(RAIN).iloc[:, :3], rtol=1e-8)


@pytest.mark.parametrize("model", MODELS)
def test_negative_or_logged_target_raises_data_error(model):
    with pytest.raises(regcore.DataError, match="rain is -1 in row"):
        regcore.fit(RAIN.assign(rain=RAIN["rain"] - 1), "rain", model=model)
    with pytest.raises(regcore.DataError, match="Remove rain from log"):
        regcore.fit(RAIN, "rain", model=model, log=["rain"])


@pytest.mark.parametrize("power", [0.5, 2, 3, None])
def test_invalid_power_raises_data_error(power):
    with pytest.raises(regcore.DataError, match="power"):
        regcore.fit(RAIN, "rain", model="tweedie", power=power)


def test_single_positive_row_leaves_other_amounts_undefined():
    fit = regcore.fit(pd.DataFrame({"x": [1, 2, 3], "y": [0, 5, 0]}), "y", model="hurdle")
    assert_allclose(fit.rows["fitted"], [np.nan, 5 / 3, np.nan])
    assert "no_amount" in list_note_kinds(fit)
