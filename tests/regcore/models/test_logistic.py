import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special
from sklearn.linear_model import LogisticRegression

import regcore
from regcore.models import glm
from tests.regcore.models.helpers import list_note_kinds


def make_frame(n=200):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"g": rng.choice(list("abc"), n), "x": rng.normal(5, 2, n)})
    return frame.assign(y=(rng.random(n) < special.expit(frame["x"] - 5 + (frame["g"] == "b"))).astype(int))


def test_logistic_matches_statsmodels():
    frame = make_frame()
    fit = regcore.fit(frame, "y", model="logistic", degree=2, interactions=[("g", "x")])
    oracle = smf.logit("y ~ g + x + I(x**2) + g:x", frame).fit(disp=0, tol=1e-12)
    names = ["Intercept", "g[T.b]", "g[T.c]", "x", "I(x ** 2)", "g[T.b]:x", "g[T.c]:x"]
    expected = pd.concat([oracle.params, oracle.bse, oracle.tvalues, oracle.pvalues, oracle.conf_int()], axis=1)
    assert_allclose(fit.terms, expected.loc[names], rtol=1e-8)
    assert_allclose(fit.odds_ratios, np.exp(expected.loc[names].iloc[:, [0, 4, 5]]), rtol=1e-8)
    actual = [fit.summary[name] for name in ["log_likelihood", "aic", "bic", "pseudo_r2"]]
    assert_allclose(actual, [oracle.llf, oracle.aic, oracle.bic, oracle.prsquared], rtol=1e-7)
    glm_oracle = smf.glm(oracle.model.formula, frame, family=sm.families.Binomial()).fit(tol=1e-13)
    predicted = glm_oracle.get_prediction(frame).summary_frame(alpha=0.1).drop(columns="mean_se")
    assert_allclose(fit.predict(frame, 0.9)[["fitted", "conf_low", "conf_high"]], predicted, rtol=1e-6)


def test_warm_started_large_fit_satisfies_score_equations():
    frame = make_frame(110_000)
    fit = regcore.fit(frame, "y", model="logistic")
    assert_allclose(fit.rows["residual"] @ fit.model_frame.build_raw_matrix(), 0, atol=1e-7)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (1.0, 2.0)])
def test_positive_class_defaults_to_later_label(labels):
    frame = make_frame()
    expected = regcore.fit(frame, "y", model="logistic").terms["estimate"]
    frame["y"] = frame["y"].map(dict(enumerate(labels)))
    for positive, expected_label, sign in [
        (None, labels[1], 1),
        (labels[0], labels[0], -1),
        (str(labels[0]), labels[0], -1),
    ]:
        fit = regcore.fit(frame, "y", model="logistic", positive=positive)
        assert_allclose(fit.terms["estimate"], sign * expected)
        assert fit.summary["positive"] == expected_label
        assert f"y is {expected_label}," in fit.notes[0].message


def test_penalty_is_ridge_on_standardized_terms():
    frame = make_frame().assign(copy=lambda rows: 1000 * rows["x"], same=7.4)
    fit = regcore.fit(frame, "y", model="logistic", penalty=0.05)
    raw = fit.model_frame.build_raw_matrix()[:, 1:-1]
    scaled = (raw - raw.mean(axis=0)) / raw.std(axis=0)
    oracle = LogisticRegression(alpha=200 * 0.05, solver="newton-cholesky", tol=1e-12).fit(scaled, frame["y"])
    assert_allclose(fit.terms["estimate"].iloc[1:], [*oracle.coef_[0] / raw.std(axis=0), np.nan], rtol=1e-7)
    assert_allclose(fit.predict(frame)["fitted"], oracle.predict_proba(scaled)[:, 1], rtol=1e-7)
    assert_allclose(fit.model_frame.build_raw_matrix()[:, :-1] @ fit.terms["estimate"].iloc[:-1], fit.rows["log_odds"])
    assert fit.terms["p_value"].isna().all()
    assert list_note_kinds(fit) == ["positive_class", "penalized", "aliased"]


def test_unconverged_fit_has_note_and_no_p_values(monkeypatch):
    monkeypatch.setattr(glm, "_MAX_ITER_BEFORE_SEPARATION_CHECK", 1)
    monkeypatch.setattr(glm, "_MAX_ITER", 2)
    fit = regcore.fit(make_frame(), "y", model="logistic")
    assert fit.notes[-1].kind == "not_converged"
    assert fit.terms["p_value"].isna().all()


@pytest.mark.parametrize(
    ("y", "keywords", "message"),
    [
        ([1, 1, 1], {}, "has 1 value"),
        ([1, 2, 3], {}, "has 3 values"),
        ([1, 2, 1], {"positive": "yes"}, "never “yes”"),
        ([1, 2, 1], {"penalty": -1}, "penalty is -1"),
        ([1, 2, 1], {"penalty": 1e-13}, "penalty is 1e-13"),
        ([1, 2, 1], {"log": ["y"]}, "Remove it from log"),
    ],
)
def test_invalid_input_raises_data_error(y, keywords, message):
    with pytest.raises(regcore.DataError, match=message):
        regcore.fit(pd.DataFrame({"x": [1, 2, 3], "y": y}), "y", model="logistic", **keywords)


def test_odds_ratios_per_step_match_rescaled_predictor():
    x = np.arange(10.0)
    y = [0, 0, 1, 0, 0, 1, 1, 0, 1, 1]
    small_unit_fit, unit_fit = (
        regcore.fit(pd.DataFrame({"x": x * unit, "y": y}), "y", model="logistic") for unit in (1e-9, 1)
    )
    assert small_unit_fit.odds_ratios.loc["x"].isna().all()
    np.testing.assert_allclose(small_unit_fit.odds_ratios_per(np.array([1, 1e-9])), unit_fit.odds_ratios)
