"""The bootstrap, permutation tests and permutation importance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import DataError
from regcore.inference import bootstrap_terms, compute_permutation_importance, permute_term, resample_estimates


@pytest.mark.parametrize("keywords", [{}, {"weights": "w"}, {"cluster": "site"}])
def test_batched_bootstrap_equals_refitting_years(frame, keywords):
    frame = frame.assign(x=frame["x"] + 2000)
    keywords = {"formula": "y ~ poly(x, 3) + a"} | keywords
    actual = resample_estimates(regcore.fit(frame, **keywords), 19, seed=3)
    codes = pd.factorize(frame["site"])[0] if "cluster" in keywords else np.arange(len(frame))
    draws = np.random.default_rng(3).integers(codes.max() + 1, size=(19, codes.max() + 1))
    for index in (0, 18):
        resample = frame.iloc[np.concatenate([np.flatnonzero(codes == code) for code in draws[index]])]
        assert_allclose(actual.loc[index], regcore.fit(resample, **keywords).terms["estimate"], rtol=1e-8)


@pytest.mark.parametrize("model", ["ols", "huber"])
def test_absent_baseline_leaves_only_its_contrasts_undefined(frame, model):
    frame = frame.assign(b=frame["b"].mask(frame.index < 1, "first"))
    table = bootstrap_terms(regcore.fit(frame, "y", ["x", "b"], model), 30)
    assert table["std_error"].notna().tolist() == [False, True, False, False]
    assert table["resample_count"].nunique() == 2
    assert table.attrs["notes"][0].kind == "failed_resamples"


def test_bootstrap_errors_approach_sandwich_and_report_progress(frame):
    calls = []
    fit = regcore.fit(
        frame.assign(count=np.arange(len(frame)) % 3 + 1), "y", ["x"], frequency="count", covariance="HC1"
    )
    table = bootstrap_terms(fit, progress=lambda *arguments: calls.append(arguments))
    assert_allclose(table["std_error"], fit.terms["std_error"], rtol=0.06)
    assert calls[-1] == (2000, 2000)


def test_permutation_p_value_approaches_t_test(frame):
    fit = regcore.fit(frame, formula="y ~ x + z + a")
    test = permute_term(fit, "z")
    assert_allclose(test.statistic, fit.terms.loc["z", "statistic"] ** 2)
    assert_allclose(test.p_value, fit.terms.loc["z", "p_value"], atol=0.03)
    assert permute_term(fit, "x", 99).p_value == 0.01


def test_invalid_resampling_raises_data_error(frame):
    fit = regcore.fit(frame, "y", ["x"])
    calls = {
        "resample_count is": lambda: bootstrap_terms(fit, 10**9),
        "Pass its values": lambda: bootstrap_terms(fit, cluster="site"),
        "only one cluster": lambda: bootstrap_terms(fit, cluster=frame["site"] * 0),
        "neighboring rows": lambda: bootstrap_terms(regcore.fit(frame, "y", ["x"], covariance="HAC", lags=2)),
        "not a predictor": lambda: permute_term(fit, "z"),
    }
    for message, call in calls.items():
        with pytest.raises(DataError, match=message):
            call()


def test_importance_of_linear_term_is_twice_its_variance(frame):
    frame = frame.assign(y=3 * frame["x"])
    importance = compute_permutation_importance(regcore.fit(frame, "y", ["x", "a"]), frame, 20)["importance"]
    assert_allclose(importance, [2 * frame["y"].var(), 0], rtol=0.05, atol=1e-9)


@pytest.mark.exhaustive
@pytest.mark.parametrize("cluster", [None, "site"])
def test_bootstrap_intervals_cover(cluster):
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(30), 4)
    covered = []
    for seed in range(1000):
        shared = rng.normal(size=(2, 30))[:, site] if cluster else np.zeros((2, 1))
        x, noise = rng.normal(size=(2, 120)) + shared
        fit = regcore.fit(pd.DataFrame({"x": x, "y": x + noise, "site": site}), "y", ["x"], cluster=cluster)
        row = bootstrap_terms(fit, 500, seed).loc["x"]
        covered.append(row["conf_low"] < 1 < row["conf_high"])
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.exhaustive
@pytest.mark.parametrize("covariance", ["classical", "HC3"])
def test_permutation_test_holds_level_with_correlated_predictor(covariance):
    rng = np.random.default_rng(0)
    p_values = []
    for seed in range(300):
        x, difference, noise = rng.normal(size=(3, 40))
        frame = pd.DataFrame({"x": x, "z": x + 0.5 * difference, "y": 3 * x + noise})
        p_values.append(permute_term(regcore.fit(frame, "y", covariance=covariance), "z", 19, seed).p_value)
    assert 0.02 <= np.mean(np.array(p_values) <= 0.05) <= 0.08
