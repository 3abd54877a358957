"""Named curves, the search for a start, weights and groups."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import optimize

import regcore
from regcore import DataError
from regcore.models.solvers.named_curves import NAMED_CURVES
from tests import reference
from tests.regcore.models.helpers import list_note_kinds

DOSES = np.repeat(np.geomspace(0.05, 50, 10), 4)
TIMES = np.linspace(1950, 2020, 40)
# By name: x, an independent implementation, and the true parameters.
CURVES = {
    "michaelis_menten": (DOSES, lambda x, a, b: a * x / (b + x), [20, 2]),
    "dose_response": (DOSES, lambda x, a, b, c, d: a + (b - a) * x**d / (c**d + x**d), [3, 20, 1.5, -1.3]),
    "logistic_growth": (TIMES, lambda x, a, b, c: a / (1 + np.exp(b * (c - x))), [20, 0.12, 1990]),
    "gompertz": (TIMES, lambda x, a, b, c: a * np.exp(-np.exp(b * (c - x))), [20, 0.08, 1975]),
    "power_law": (DOSES, lambda x, a, b: a * x**b, [3, 0.5]),
}


def simulate_curve(name, seed=0):
    x, function, parameters = CURVES[name]
    return pd.DataFrame({"x": x, "y": function(x, *parameters) + np.random.default_rng(seed).normal(0, 0.5, len(x))})


def fit_curve(frame, name=None, **keywords):
    return regcore.fit(frame, "y", ["x"], "curve", curve=name, **keywords)


@pytest.fixture
def groups():
    treated = simulate_curve("michaelis_menten", 1).assign(g="treated", y=lambda rows: rows["y"] * 1.2)
    return pd.concat([treated, simulate_curve("michaelis_menten").assign(g="control")[8:]], ignore_index=True)


@pytest.mark.parametrize("case_id", ["dose_response", "michaelis_menten", "logistic_growth"])
def test_named_curve_matches_r(case_id):
    frame, case = reference.load_applied_case(case_id)
    fit = regcore.fit(frame, **case["keywords"])
    for column in ("estimate", "std_error"):
        assert fit.terms[column].to_dict() == pytest.approx(case["expected"][column], rel=case["rtol"])
    assert fit.summary["rss"] == pytest.approx(case["expected"]["summary"]["rss"])


@pytest.mark.parametrize("name", CURVES)
def test_weighted_fit_matches_scipy_started_at_true_values(name):
    x, function, parameters = CURVES[name]
    frame = simulate_curve(name).assign(w=np.resize([1, 4, 9], len(x)))
    values, covariance = optimize.curve_fit(
        function, x, frame["y"], parameters, frame["w"] ** -0.5, xtol=1e-13, ftol=1e-13
    )
    fit = fit_curve(frame, name, weights="w")
    assert not fit.notes
    assert_allclose(fit.terms["estimate"], values, rtol=1e-5)
    assert_allclose(fit.terms["std_error"], np.sqrt(np.diag(covariance)), rtol=1e-4)
    assert_allclose(fit.summary["rss"], frame["w"] @ fit.rows["residual"] ** 2)


@pytest.mark.parametrize("name", CURVES)
def test_fit_is_invariant_to_units_and_row_order(name):
    frame = simulate_curve(name)
    fit = fit_curve((frame * [1e-9, 1e12]).sample(frac=1, random_state=0), name)
    assert_allclose(fit.rows["fitted"].sort_index() / 1e12, fit_curve(frame, name).rows["fitted"], rtol=1e-6)


def test_frequencies_equal_repeated_rows():
    frame = simulate_curve("gompertz").assign(count=np.resize([1, 3, 0], 40))
    fit = fit_curve(frame, "gompertz", frequency="count")
    expected = fit_curve(frame.loc[frame.index.repeat(frame["count"])], "gompertz")
    assert_allclose(fit.terms, expected.terms, rtol=1e-5)
    assert fit.summary["r2"] == pytest.approx(expected.summary["r2"])


def test_zero_dose_is_fitted_by_plateau():
    frame = pd.concat([simulate_curve("dose_response"), pd.DataFrame({"x": [0.0], "y": [20.0]})], ignore_index=True)
    fit = fit_curve(frame, "dose_response")
    assert fit.rows["fitted"].iloc[-1] == pytest.approx(fit.terms["estimate"]["top"])
    assert fit.terms.notna().all(axis=None)


def test_expression_without_start_avoids_local_minimum():
    x = np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2)
    frame = pd.DataFrame({"x": x, "y": 200 * x / (0.06 + x) + np.resize([8, -8], 12)})
    assert_allclose(fit_curve(frame, expression="Vmax*x/(Km+x)").terms["estimate"], [200, 0.06])
    trapped = fit_curve(frame, expression="Vmax*x/(Km+x)", start={"Vmax": 1, "Km": -0.5})
    assert trapped.summary["r2"] < 0
    assert not trapped.summary["converged"]
    assert trapped.terms["p_value"].isna().all()
    assert "mean" in trapped.notes[0].message


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a * exp(-((x - m) / s)^2)", lambda x: 9 * np.exp(-(((x - 1993) / 6) ** 2))),
        ("c + a / (1 + exp(k * (m - x)))", lambda x: 2 + 7 / (1 + np.exp(0.3 * (1970 - x)))),
    ],
)
def test_search_finds_parameters_far_from_one_on_many_rows(expression, expected):
    x = np.linspace(1950, 2020, 3000)
    frame = pd.DataFrame({"x": x, "y": expected(x) + np.random.default_rng(0).normal(0, 0.1, len(x))})
    assert_allclose(fit_curve(frame, expression=expression).rows["fitted"], expected(x), atol=0.05)


def test_global_minimum_worse_than_mean_has_no_tests():
    fit = fit_curve(pd.DataFrame({"x": [1, 2, 3, 4], "y": [9, 8, 8, 6]}), expression="a * x")
    assert list_note_kinds(fit) == ["not_converged"]
    assert fit.terms["std_error"].isna().all()


def test_grouped_lines_match_analysis_of_covariance(groups):
    fit = fit_curve(groups, expression="a + b*x", by="g")
    ols_fit = regcore.fit(groups, "y", ["x", "g"], interactions=[["x", "g"]])
    anova = ols_fit.anova
    assert list(fit.terms.index) == ["control|a", "control|b", "treated|a", "treated|b"]
    assert_allclose(fit.terms[:2], ols_fit.terms[:2], rtol=1e-6)
    assert fit.summary["f"] == pytest.approx(anova["statistic"].iloc[1:3].mean())
    assert_allclose(fit.parameter_tests["p_value"], ols_fit.terms["p_value"][2:], rtol=1e-6)
    new_rows = pd.DataFrame({"x": [1, 99, np.nan, 2, 2], "g": ["control", "treated", "control", "new", None]})
    assert_frame_equal(pickle.loads(pickle.dumps(fit)).predict(new_rows, 0.9), ols_fit.predict(new_rows, 0.9))


def test_group_estimates_equal_separate_fits(groups):
    fit = fit_curve(groups, "michaelis_menten", by="g")
    alone = fit_curve(groups[groups["g"] == "control"], "michaelis_menten")
    assert_allclose(fit.group_fits["control"].terms, alone.terms, rtol=1e-5)
    assert (fit.parameter_tests["p_value"] < 0.001).to_dict() == {"vmax": True, "km": False}
    assert fit.predict(pd.DataFrame({"x": 0.06, "g": ["control", "treated"]}))["extrapolated"].tolist() == [True, False]


def test_failed_group_withholds_only_its_own_errors(groups):
    frame = groups.assign(y=groups["y"].where(groups["g"] == "treated", 100 - groups["x"]))
    fit = fit_curve(frame, expression="a * sqrt(x)", by="g")
    assert fit.terms["std_error"].isna().tolist() == [True, False]
    assert list_note_kinds(fit) == ["not_converged", "no_group_test"]
    assert np.isnan(fit.summary["f_p_value"])


def test_unusable_input_error_names_cause(groups):
    cases = [
        ("x is -0.95 in row 0", groups.assign(x=groups["x"] - 1), {}),
        ("2 different values of x", groups.assign(x=1.0), {}),
        ("g has 1 group", groups.assign(g="a"), {"by": "g"}),
        ("Where g is b: .* different values of x", groups.assign(g=["b"] + ["a"] * 71), {"by": "g"}),
        ("x is already in the model", groups, {"by": "x"}),
        ("either curve or expression", groups, {"expression": "a*x"}),
        ("weight cannot be negative", groups.assign(w=-1), {"weights": "w"}),
    ]
    for message, frame, keywords in cases:
        with pytest.raises(DataError, match=message):
            fit_curve(frame, "michaelis_menten", **keywords)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", CURVES)
def test_intervals_have_nominal_coverage(name):
    x, function, parameters = CURVES[name]
    new_rows = pd.DataFrame({"x": x[::9]})
    means = function(x[::9], *parameters)
    rng = np.random.default_rng(1000)
    coverage = []
    curve = NAMED_CURVES[name]
    start = dict(zip(curve.parameters, parameters, strict=True))  # The search would take most of the time.
    for seed in range(800):
        fit = fit_curve(simulate_curve(name, seed), expression=curve.expression, start=start)
        predicted = fit.predict(new_rows)
        coverage.append(
            [
                fit.terms["conf_low"].le(parameters).mul(fit.terms["conf_high"].ge(parameters)).mean(),
                np.mean((predicted["conf_low"] <= means) & (means <= predicted["conf_high"])),
                pd.Series(rng.normal(means, 0.5)).between(predicted["pred_low"], predicted["pred_high"]).mean(),
            ]
        )
    assert_allclose(np.mean(coverage, axis=0), 0.95, atol=0.02)
