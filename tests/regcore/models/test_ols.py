import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

import regcore
from regcore import datasets, examples
from tests.regcore.models.helpers import list_note_kinds


def fit_xy(x, y, **keywords):
    return regcore.fit(pd.DataFrame({"x": x, "y": y}), "y", ["x"], **keywords)


def make_frame(seed=0, n=40):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=n), "b": rng.uniform(size=n), "g": np.resize(["u", "v", "None"], n)})
    return frame.assign(y=frame.a - frame.b**2 + rng.normal(size=n))


def test_salary_example_estimates():
    fit = regcore.fit(examples.salary().frame, "salary", ["experience"])
    assert_allclose(fit.terms["estimate"], [39.703705534457946, 8.109143758238245], rtol=1e-14)


def test_no_intercept_fit_matches_hand_computation():
    fit = fit_xy([1, 2], [2, 3], intercept=False)
    assert_allclose([fit.terms.loc["x", "estimate"], fit.summary["rss"]], [1.6, 0.2])


@pytest.mark.parametrize("covariance", ["classical", "HC3"])
@pytest.mark.parametrize("intercept", [True, False])
def test_ols_matches_statsmodels(covariance, intercept):
    frame = make_frame()
    fit = regcore.fit(
        frame,
        "y",
        ["g", "a", "b"],
        degree={"b": 2},
        interactions=[("a", "b")],
        covariance=covariance,
        intercept=intercept,
    )
    model = smf.ols("y ~ g + a + b + I(b**2) + a:b" + ("" if intercept else " - 1"), frame)
    oracle = model.fit(cov_type="HC3" if covariance == "HC3" else "nonrobust", use_t=True)
    expected = np.column_stack([oracle.params, oracle.bse, oracle.tvalues, oracle.pvalues, oracle.conf_int()])
    assert_allclose(fit.terms, expected, rtol=1e-9)
    influence = oracle.get_influence()
    assert_allclose(fit.rows["leverage"], influence.hat_matrix_diag)
    assert_allclose(fit.rows["studentized"], influence.resid_studentized_external)
    assert_allclose(fit.rows["cooks_distance"], influence.cooks_distance[0])
    assert_allclose(
        fit.predict(frame).iloc[:, :5], oracle.get_prediction(frame).summary_frame().drop(columns="mean_se")
    )
    if intercept:
        assert_allclose([fit.summary[k] for k in ("f", "r2", "aic")], [oracle.fvalue, oracle.rsquared, oracle.aic + 2])


def test_vif_and_anova_match_statsmodels():
    frame = make_frame()
    fit = regcore.fit(frame, "y", ["g", "a", "b"], degree={"b": 2})
    oracle = smf.ols("y ~ g + a + b + I(b**2)", frame).fit()
    assert_allclose(fit.vif, [variance_inflation_factor(oracle.model.exog, j) for j in range(1, 6)])
    assert_allclose(fit.anova.to_numpy(float), sm.stats.anova_lm(oracle))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), shift=st.sampled_from([0, 2000, 1.7e9]), scale=st.sampled_from([2.0**-30, 1, 2.0**40]))
def test_rows_are_invariant_to_shift_scale_and_order(seed, shift, scale):
    frame = make_frame(seed).assign(a=lambda f: (f.a * 1000).round())
    term_keywords = {"degree": 3, "interactions": [("a", "b"), ("a", "g")]}
    transformed = frame.assign(a=(frame.a + shift) * scale).sample(frac=1, random_state=seed)
    actual = regcore.fit(transformed, "y", ["g", "b", "a"], **term_keywords).rows.sort_index()
    assert_allclose(actual, regcore.fit(frame, "y", ["a", "b", "g"], **term_keywords).rows, rtol=1e-8, atol=1e-11)


@pytest.mark.parametrize("x", [np.arange(1995.0, 2025), 1.7e9 + 60 * np.arange(30.0), 1.4 ** np.arange(30.0)])
def test_degree_20_matches_arbitrary_precision(x):
    y = np.random.default_rng(1).normal(size=30)
    with mpmath.workdps(600):
        powers = mpmath.matrix([[mpmath.mpf(value) ** k for k in range(21)] for value in x])
        exact = mpmath.lu_solve(powers.T * powers, powers.T * mpmath.matrix(y.tolist()))
        fitted = [float(value) for value in powers * exact]
    fit = fit_xy(x, y, degree=20)
    assert_allclose(fit.rows["fitted"], fitted, atol=1e-9)
    assert_allclose(fit.terms["estimate"], [float(value) for value in exact], rtol=1e-9)


def test_term_names_baseline_and_missing_rows():
    frame = datasets.load("penguins").frame
    fit = regcore.fit(frame, "body mass", ["sex", "bill depth"], baseline={"sex": "male"}, log=["bill depth"], degree=2)
    assert list(fit.terms.index) == ["(Intercept)", "sex=female", "log(bill depth)", "log(bill depth)^2"]
    assert fit.rows.index.equals(frame.dropna().index)
    assert "11 rows of 344" in fit.notes[0].message


def test_power_of_aliased_column_has_correct_coefficients():
    frame = make_frame().assign(copy=lambda f: 3 * f.b + 1)
    fit = regcore.fit(frame, "y", ["copy", "b"], degree={"b": 2})
    expected = regcore.fit(frame.assign(square=frame.b**2), "y", ["copy", "square"])
    assert fit.terms.loc["b"].isna().all()
    assert_allclose(fit.terms.drop("b"), expected.terms, rtol=1e-9)


def test_aliasing_is_detected_with_large_offset_and_flags_new_rows():
    frame = make_frame().assign(late=lambda f: f.a + 1e9)
    fit = regcore.fit(frame, "y", ["a", "late"])
    assert list_note_kinds(fit) == ["aliased"]
    new_rows = pd.DataFrame({"a": [0.5, 0.5], "late": [1e9 + 0.5, 1e9]})
    assert fit.predict(new_rows)["extrapolated"].tolist() == [False, True]


@pytest.mark.parametrize(
    ("x", "y", "keywords", "estimates", "notes"),
    [
        ([1, 2, 3], [2, 4, 6], {}, [0, 2], ["exact_fit"]),
        ([0.1, 0.2, 0.3], [0.4, 0.7, 1.0], {}, [0.1, 3], ["exact_fit"]),
        ([1, 2], [5, 3], {}, [7, -2], ["too_few_rows"]),
        ([1], [5], {}, [5, np.nan], ["aliased", "too_few_rows"]),
        ([1, 2, 3], [7.4] * 3, {}, [7.4, 0], ["constant_target"]),
        ([0, 0, 0], [1, 2, 3], {"intercept": False}, [np.nan], ["aliased", "no_intercept"]),
    ],
)
def test_degenerate_data_give_notes_and_no_inference(x, y, keywords, estimates, notes):
    fit = fit_xy(x, y, **keywords)
    assert_allclose(fit.terms["estimate"], estimates)
    assert list_note_kinds(fit) == notes
    assert fit.terms.iloc[:, 1:].isna().all(axis=None)
    assert np.isnan(fit.summary["f"])
    assert len(fit.anova)
    assert len(fit.vif) == 1


def test_leverage_one_leaves_influence_and_hc3_undefined():
    fit = fit_xy([8, 8, 8, 19], [5, 6, 8, 12], covariance="HC3")
    assert fit.rows["leverage"].iloc[-1] == 1
    assert fit.rows[["studentized", "cooks_distance"]].iloc[-1].isna().all()
    assert fit.terms["std_error"].isna().all()
    assert list_note_kinds(fit) == ["leverage_one"]


def test_predict_flags_extrapolation_and_unseen_categories():
    fit = regcore.fit(make_frame(), "y", ["a", "g"])
    predicted = fit.predict(pd.DataFrame({"a": [0, 99, 0, None], "g": ["u", "u", "new", "u"]}))
    assert predicted["fitted"].isna().tolist() == [False, False, True, True]
    assert predicted["extrapolated"].tolist() == [False, True, False, False]
    assert predicted["unseen_category"].tolist() == [False, False, True, False]


def test_dates_are_measured_in_days():
    fit = fit_xy(pd.date_range("2024-01-01", periods=4), [1, 3, 5, 7])
    assert_allclose(fit.terms.loc["x", "estimate"], 2)
    assert_allclose(fit.predict(pd.DataFrame({"x": ["2024-01-05"]}))["fitted"], 9)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"predictors": ["z"]}, "no column named “z”"),
        ({"predictors": ["y"]}, "is the target"),
        ({"target": "g", "predictors": ["a"]}, "g must hold numbers"),
        ({"log": ["a"]}, "a log needs values above 0"),
        ({"baseline": {"g": "w"}}, "no level “w”"),
        ({"degree": 1.5}, "whole number"),
        ({"interactions": [("a", "z")]}, "“z” in interactions"),
        ({"model": "magic"}, "no model named"),
        ({"penalty": 1}, "does not take penalty"),
        ({"predictors": [], "intercept": False}, "no terms"),
    ],
)
def test_invalid_input_error_names_cause(keywords, message):
    with pytest.raises(regcore.DataError, match=message):
        regcore.fit(make_frame(), **{"target": "y"} | keywords)


def test_infinite_values_and_too_many_terms_raise_data_error():
    with pytest.raises(regcore.DataError, match=r"x is infinite .* row 1"):
        fit_xy([1, np.inf, 3], [1, 2, 3])
    with pytest.raises(regcore.DataError, match="600 terms"):
        fit_xy([f"level {i // 2}" for i in range(1200)], range(1200))


@pytest.mark.parametrize("seed", range(8))
def test_ill_conditioned_no_intercept_design_gives_least_squares_fit(seed):
    """Without an intercept timestamps cannot be centered. All of a category's levels span the same fits as one."""
    rng = np.random.default_rng(seed)
    frame = make_frame(seed).assign(a=1.7e9 + 60 * rng.integers(0, 500, 40), b=rng.integers(0, 2, 40))
    term_keywords = {"degree": {"a": 2}, "interactions": [("a", "g", "b")]}
    no_intercept_fit = regcore.fit(frame, "y", ["a", "g", "b"], intercept=False, **term_keywords)
    assert_allclose(
        no_intercept_fit.rows["fitted"],
        regcore.fit(frame, "y", ["a", "g", "b"], **term_keywords).rows["fitted"],
        atol=1e-7,
    )
