import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regcore
from regcore.models.solvers.expression import FUNCTIONS, parse_expression
from tests import reference
from tests.regcore.models.helpers import list_note_kinds

X = np.linspace(0, 5, 30)
FRAME = pd.DataFrame({"t": X, "y": 2 * X**1.5 + np.random.default_rng(0).normal(0, 0.3, 30)})
NIST_DATASETS = (
    "Bennett5 BoxBOD Chwirut1 Chwirut2 DanWood ENSO Eckerle4 Gauss1 Gauss2 Gauss3 Hahn1 Kirby2 Lanczos1 Lanczos2 "
    "Lanczos3 MGH09 MGH10 MGH17 Misra1a Misra1b Misra1c Misra1d Rat42 Rat43 Roszman1 Thurber"
)


def fit_expression(expression, start=None, frame=FRAME):
    return regcore.fit(frame, "y", model="curve", expression=expression, start=start)


@pytest.mark.parametrize("start", ["start1", "start2"])
@pytest.mark.parametrize("name", NIST_DATASETS.split())
def test_nist_certified_values_are_reproduced(name, start):
    case = reference.load_json("nist/nonlinear/certified.json")["datasets"][name]
    start_values = dict(zip(case["parameter_names"], map(float, case[start]), strict=True))
    fit = fit_expression(case["expression"], start_values, reference.read_frame(f"nist/nonlinear/{case['csv']}"))
    assert not fit.notes
    assert reference.count_correct_digits(fit.terms["estimate"], case["parameters"]) >= 8
    if name != "Lanczos1":  # Its residuals are rounding error.
        assert reference.count_correct_digits(fit.terms["std_error"], case["standard_deviations"]) >= 6


@pytest.mark.parametrize("case", reference.list_r_cases("nonlinear"))
def test_curves_match_r_nls(case):
    frame = reference.read_r_frame(case)
    r = case["values"]
    expression = case["formula"].split("~")[1].replace("time_h", "x")
    keyword_sets = [{"model": "curve", "expression": expression, "start": case["settings"]["start"]}]
    if "a" in r["coef"]:
        keyword_sets.append({"model": "exponential", "offset": "c" in r["coef"]})
    for keywords in keyword_sets:
        fit = regcore.fit(frame, case["target"], case["predictors"], **keywords)
        assert_allclose(fit.terms["estimate"], list(r["coef"].values()), rtol=1e-8)
        assert_allclose(fit.terms["std_error"], list(r["se"].values()), rtol=1e-8)
        for name in ["rss", "sigma", "df_residual"]:
            assert_allclose(fit.summary[name], r[name], rtol=1e-10)


@pytest.mark.parametrize("start", [None, {"a": 0, "lambda": 0}, {"a": 1e-30, "lambda": 1e9}])
def test_linear_expression_matches_ols_inference(start):
    fit = fit_expression("a + lambda*x", start)
    ols_fit = regcore.fit(FRAME, "y")
    assert_allclose(fit.terms, ols_fit.terms, rtol=1e-7)
    new_rows = pd.DataFrame({"t": [-1, 2, np.nan]})
    pd.testing.assert_frame_equal(fit.predict(new_rows, 0.9), ols_fit.predict(new_rows, 0.9), rtol=1e-7)


def test_steps_decrease_rss_from_start_to_estimate():
    fit = fit_expression("a*x^b", {"b": 3, "a": 10})
    assert fit.steps.iloc[0].to_dict() == {"b": 3, "a": 10}
    assert_allclose(fit.steps.iloc[-1], fit.terms["estimate"])
    assert_allclose(fit.terms["estimate"], [1.5, 2], rtol=0.1)
    assert (np.diff(fit.step_rss) < 1e-10).all()
    assert_allclose(((fit.step_curves(FRAME) - FRAME["y"].to_numpy()) ** 2).sum(axis=1), fit.step_rss)


@pytest.mark.parametrize("unit", [1e-200, 1e90])
def test_fit_is_invariant_to_target_units(unit):
    fit = fit_expression("a*x^b", {"a": unit, "b": 1}, FRAME.assign(y=FRAME["y"] * unit))
    baseline = fit_expression("a*x^b")
    assert_allclose(fit.terms["statistic"], baseline.terms["statistic"], rtol=1e-7)
    assert_allclose(fit.summary["r2"], baseline.summary["r2"])


def test_redundant_parameters_are_reported_as_unidentified():
    fit = fit_expression("a*b*x + c")
    assert list_note_kinds(fit) == ["not_identified"]
    assert "a and b" in fit.notes[0].message
    assert_allclose(fit.terms["estimate"], [np.nan, np.nan, regcore.fit(FRAME, "y").terms["estimate"].iloc[0]])


def test_start_on_plateau_gives_no_standard_errors():
    fit = fit_expression("a*exp(-(x - m)^2)", {"a": 1, "m": 500})
    assert {"not_identified", "not_converged"} & set(list_note_kinds(fit))
    assert fit.terms["std_error"].isna().all()


def test_minimum_at_infinity_gives_no_intervals():
    fit = fit_expression("a*(1 - exp(-k*x))", {"a": 1, "k": 1})
    assert {"not_identified", "not_converged"} & set(list_note_kinds(fit))
    assert fit.predict(FRAME)["conf_low"].isna().all()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_derivatives_match_central_differences(name):
    function = parse_expression(f"-{name}(a*x/b)^2 + +b^a - x")
    parameters = np.array([0.7, 1.9])
    x = np.array([0.5, 1.1])
    differences = [(function(parameters + h, x)[-1] - function(parameters - h, x)[-1]) / 2e-6 for h in np.eye(2) * 1e-6]
    assert_allclose(function(parameters, x)[:-1], differences, rtol=1e-6)


def test_caret_has_exponentiation_precedence():
    assert parse_expression("-a*x^2^3 + 1")(np.array([3.0]), np.array([2.0]))[-1] == -767


@pytest.mark.parametrize(
    "text",
    ["", "x", "2x*a", "a.real", "a[0]", "open(a)", "a*exp", "exp", "exp()", "a*9^9^9^9", "a+" * 200 + "a", "a//x", 5],
)
def test_invalid_expression_raises_data_error(text):
    with pytest.raises(regcore.DataError):
        fit_expression(text)


@pytest.mark.parametrize("start", [{}, {"a": np.nan}, {"a": "1"}, {"a": 1, "b": 2}, [1], {"a": 10**400}])
def test_invalid_start_raises_data_error(start):
    with pytest.raises(regcore.DataError, match="start"):
        fit_expression("a*x", start)


def test_operation_budget_is_enforced():
    frame = pd.DataFrame({"x": np.arange(400_000.0), "y": 1.0})
    with pytest.raises(regcore.DataError, match="too much work"):
        fit_expression("+".join(f"sin({name}*x)" for name in "abcdefghijkl" * 2), frame=frame)


ATOMS = st.sampled_from(["x", "a", "b", "c", "0", "2", "1e300", "1e-300", "pi"])
FORMULAS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("({}{}{})".format, inner, st.sampled_from("+-*/^"), inner)
        | st.builds("{}({})".format, st.sampled_from(list(FUNCTIONS)), inner)
    ),
    max_leaves=8,
)
TOKEN_SEQUENCES = st.lists(ATOMS | st.sampled_from([*"()*-^,.'", "**", "exp", " if "])).map("".join)


def assert_fit_or_data_error(text):
    try:
        fit = fit_expression(text)
    except regcore.DataError as error:
        assert str(error)
    else:
        assert np.isfinite(fit.rows["fitted"]).all()
        assert fit.notes or fit.terms["std_error"].notna().all()
        assert_allclose(fit.predict(FRAME)["fitted"], fit.rows["fitted"])


@pytest.mark.filterwarnings("error", "ignore::hypothesis.errors.HypothesisWarning")
@pytest.mark.parametrize("example_count", [30, pytest.param(300, marks=pytest.mark.exhaustive)])
def test_arbitrary_text_gives_fit_or_data_error(example_count):
    run_examples = given(st.text() | TOKEN_SEQUENCES | FORMULAS | FORMULAS.map("a*{}".format))(assert_fit_or_data_error)
    settings(max_examples=example_count, deadline=None, derandomize=True, database=None)(run_examples)()
