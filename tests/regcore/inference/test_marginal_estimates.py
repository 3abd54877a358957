"""Marginal means, comparisons, slopes and effects."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

import regcore
from regcore import DataError
from regcore.inference import compare_levels, estimate_marginal_effects, estimate_marginal_means, estimate_simple_slopes


def test_marginal_means_average_predictions_over_grid(frame):
    fit = regcore.fit(frame, formula="y ~ a * b + b * log(x) + factor(site)")
    grid = pd.DataFrame(itertools.product("pqr", "uv", frame["site"].unique()), columns=["a", "b", "site"])
    expected = fit.predict(grid.assign(x=frame["x"].mean()))["fitted"].groupby(grid["a"]).mean()
    assert_allclose(estimate_marginal_means(fit, "a")["estimate"], expected)


def test_back_transformed_cell_means_equal_predictions(frame):
    fit = regcore.fit(frame, formula="event ~ a + b + x", model="logistic")
    table = estimate_marginal_means(fit, ["a", "b"], at={"x": 2}, back_transform=True)
    expected = fit.predict(pd.DataFrame(itertools.product("pqr", "uv", [2]), columns=["a", "b", "x"]))
    assert_allclose(table[["estimate", "conf_low", "conf_high"]], expected[["fitted", "conf_low", "conf_high"]])


def test_mean_over_empty_cell_is_undefined(frame):
    table = estimate_marginal_means(regcore.fit(frame.query("not (a == 'q' and b == 'u')"), formula="y ~ a * b"), "a")
    assert table["estimate"].isna().tolist() == [False, True, False]
    assert table.attrs["notes"]


def test_adjustments_match_scipy_and_statsmodels(frame):
    fit = regcore.fit(frame, "y", ["a"])
    oracle = stats.tukey_hsd(*(group for _, group in frame["y"].groupby(frame["a"])))
    pairs = ([1, 2, 2], [0, 0, 1])
    tukey = compare_levels(fit, "a")
    assert list(tukey.index) == ["q - p", "r - p", "r - q"]
    assert_allclose(tukey["p_value"], oracle.pvalue[pairs], rtol=1e-6)
    assert_allclose(tukey["conf_low"], oracle.confidence_interval().low[pairs], rtol=1e-6)
    expected = multipletests(compare_levels(fit, "a", adjustment="none")["p_value"], method="holm")[1]
    assert_allclose(compare_levels(fit, "a", adjustment="holm")["p_value"], expected)


def test_simple_slopes_equal_coefficients_after_recentering(frame):
    table = estimate_simple_slopes(regcore.fit(frame, formula="y ~ x * z", covariance="HC3"), "x", "z")
    shifted = frame.assign(z=frame["z"] - frame["z"].mean() - frame["z"].std())
    expected = regcore.fit(shifted, formula="y ~ x * z", covariance="HC3").terms.loc["x"]
    assert_allclose(table.iloc[2, :6], expected, rtol=1e-6)
    by_level = estimate_simple_slopes(regcore.fit(frame, formula="y ~ x * b"), "x", "b")
    assert_allclose(
        by_level.loc["v", "estimate"], regcore.fit(frame.query("b == 'v'"), "y", ["x"]).terms["estimate"]["x"]
    )


def test_marginal_effects_match_statsmodels(frame):
    table = estimate_marginal_effects(regcore.fit(frame, formula="event ~ b + x + z", model="logistic"))
    expected = smf.logit("event ~ b + x + z", frame).fit(disp=0).get_margeff(dummy=True)
    assert_allclose(table[["estimate", "std_error"]], np.c_[expected.margeff, expected.margeff_se], rtol=1e-6)


def test_marginal_effect_passes_through_logs_and_powers_of_years(frame):
    fit = regcore.fit(frame, formula="y ~ log(x) + poly(z, 5)")
    table = estimate_marginal_effects(fit)
    assert_allclose(table.loc["x", "estimate"], fit.terms.loc["log(x)", "estimate"] * (1 / frame["x"]).mean())
    shifted = regcore.fit(frame.assign(z=frame["z"] + 2000), formula="y ~ log(x) + poly(z, 5)")
    assert_allclose(estimate_marginal_effects(shifted), table, rtol=1e-6)


def test_invalid_arguments_raise_data_error(frame):
    fit = regcore.fit(frame, formula="y ~ a + b + x")
    calls = {
        "not a predictor": lambda: estimate_marginal_means(fit, "z"),
        "x is numeric": lambda: compare_levels(fit, "x"),
        "adjustment is": lambda: compare_levels(fit, "a", adjustment="other"),
        "b cannot be": lambda: estimate_marginal_means(fit, "a", at={"b": "new"}),
        "a is a category": lambda: estimate_simple_slopes(fit, "a", "x"),
    }
    for message, call in calls.items():
        with pytest.raises(DataError, match=message):
            call()
