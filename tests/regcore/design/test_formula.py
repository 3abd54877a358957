"""Formulas against hand-built matrices, R's coding rules, the keywords and exact arithmetic."""

import pickle

import mpmath
import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

import regcore
from regcore import DataError, ExpressionError, ModelSpec
from regcore.design.formula.parsing import parse_formula
from tests.reference import count_correct_digits, load_applied_case


def make_frame(seed=0, row_count=72):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.uniform(1, 9, row_count), "z": rng.normal(size=row_count)})
    frame = frame.assign(g=np.resize(["a", "b", "c"], row_count), h=np.resize(["u", "v"], row_count))
    frame["k"] = rng.permutation(np.resize([4.0, 10.0, 6.0], row_count))
    return frame.assign(y=rng.uniform(1, 3, row_count) + frame["x"])


FRAME = make_frame()


def fit_formula(formula, frame=FRAME, **keywords):
    return regcore.fit(frame, formula=formula, **keywords)


def build_expected_column(frame, name):
    """Return the column that the term called `name` stands for."""
    x, z = frame["x"], frame["z"]
    columns = {"(Intercept)": 1, "log(x)": np.log(x), "sqrt(x)": x**0.5, "exp(z)": np.exp(z), "log1p(x)": np.log1p(x)}
    columns |= {"x * z": x * z, "(x - z)": x - z, "(x - 5)^2": (x - 5) ** 2, "log(x)^2": np.log(x) ** 2}
    columns |= {"scale(x)": (x - FRAME["x"].mean()) / FRAME["x"].std(), "(x > 5)=True": x > 5}
    product = np.ones(len(frame))
    for part in name.split(":"):
        if part in columns:
            product = product * columns[part]
        elif "=" in part:
            column, level = part.split("=")
            product = product * (frame[column].astype(str).str.removesuffix(".0") == level)
        else:
            column, _, power = part.partition("^")
            product = product * frame[column] ** int(power or 1)
    return product


@pytest.mark.parametrize(
    ("right_side", "expected"),
    [
        ("x * h", "1, x, h=v, x:h=v"),
        ("h:x + z", "1, z, h=u:x, h=v:x"),
        ("h/x", "1, h=v, h=u:x, h=v:x"),
        ("0 + h/x", "h=u, h=v, h=u:x, h=v:x"),
        ("x + x:g", "1, x, x:g=b, x:g=c"),
        ("h + h:g", "1, h=v, h=u:g=b, h=v:g=b, h=u:g=c, h=v:g=c"),
        ("h:g - 1", "h=u:g=a, h=v:g=a, h=u:g=b, h=v:g=b, h=u:g=c, h=v:g=c"),
        ("-1 + x + g + h", "x, g=a, g=b, g=c, h=v"),
        ("(x + z + h)^2 - x:z", "1, x, z, h=v, x:h=v, z:h=v"),
        ("x:z", "1, x:z"),
        ("z + x:z", "1, z, z:x"),
        ("poly(x, 2) * h", "1, x, x^2, h=v, x:h=v, x^2:h=v"),
        ("poly(x, 2):h", "1, x:h=u, x^2:h=u, x:h=v, x^2:h=v"),
        ("I(x^3) + z + x", "1, x^3, z, x"),
        ("x * I(x^2)", "1, x, x^2, x^3"),
        ("x + log(x) + I(log(x)^2) + sqrt(x)", "1, x, log(x), log(x)^2, sqrt(x)"),
        ("log1p(x) * exp(z)", "1, log1p(x), exp(z), log1p(x):exp(z)"),
        ("I(x * z) + I(x - z) + I((x - 5)^2) + I(x > 5)", "1, x * z, (x - z), (x - 5)^2, (x > 5)=True"),
        ("scale(x) * h", "1, scale(x), h=v, scale(x):h=v"),
        ("C(k) + k:z", "1, k=6, k=10, k:z"),
        (". - g - k", "1, x, z, h=v"),
        ("1", "1"),
    ],
)
def test_terms_estimates_and_predictions_match_explicit_matrix(right_side, expected):
    names = [{"1": "(Intercept)"}.get(name, name) for name in expected.split(", ")]
    fit = fit_formula(f"y ~ {right_side}")
    assert fit.terms.index.tolist() == names
    new_rows = make_frame(seed=1, row_count=9)
    matrix, new_matrix = [np.column_stack([build_expected_column(f, n) for n in names]) for f in (FRAME, new_rows)]
    inverse = np.linalg.pinv(matrix)
    assert_allclose(fit.terms["estimate"], inverse @ FRAME["y"], rtol=1e-8)
    assert_allclose(fit.terms["std_error"], fit.summary["sigma"] * np.linalg.norm(inverse, axis=1), rtol=1e-8)
    predictions = pickle.loads(pickle.dumps(fit)).predict(new_rows)
    assert_allclose(predictions["fitted"], new_matrix @ inverse @ FRAME["y"], rtol=1e-8)


def test_cell_means_with_intercept_alias_the_last_cell():
    fit = fit_formula("y ~ h:g")
    assert fit.terms["estimate"].isna().tolist() == [False] * 6 + [True]
    assert_allclose(fit.rows["fitted"], FRAME.groupby(["h", "g"])["y"].transform("mean"))


@pytest.mark.parametrize(
    "right_side", ["h/poly(x, 3)", "0 + h + h:poly(x, 3)", "x + z + I(x^2) + I(x^3)", "x + I(x^3)"]
)
def test_calendar_years_keep_their_digits(right_side):
    frame = FRAME.assign(x=np.arange(1950, 2022), z=np.arange(72) % 7)
    fit = fit_formula(f"y ~ {right_side}", frame)
    with mpmath.workdps(80):
        matrix = mpmath.matrix(np.column_stack([build_expected_column(frame, name) for name in fit.terms.index]))
        expected = mpmath.lu_solve(matrix.T * matrix, matrix.T * mpmath.matrix(frame["y"].tolist()))
    assert count_correct_digits(fit.terms["estimate"], list(expected)) > 11


def test_natural_spline_predicts_with_training_knots_and_linear_tails():
    knots = FRAME["x"].quantile(np.linspace(0, 1, 5)).to_numpy()
    cardinal_splines = CubicSpline(knots, np.eye(5), bc_type="natural")
    coefficients = np.linalg.lstsq(cardinal_splines(FRAME["x"]), FRAME["y"])[0]
    x = np.array([-3.0, 2.0, 5.0, 20.0])
    inner_x = x.clip(knots[0], knots[-1])
    expected = (cardinal_splines(inner_x) + cardinal_splines(inner_x, 1) * (x - inner_x)[:, None]) @ coefficients
    predictions = fit_formula("y ~ ns(x, df = 4)").predict(pd.DataFrame({"x": x}))
    assert_allclose(predictions["fitted"], expected)
    assert predictions["extrapolated"].tolist() == [True, False, False, True]


def test_b_spline_interaction_spans_truncated_powers_by_group():
    x = FRAME["x"].to_numpy()
    powers = np.column_stack([np.vander(x, 4), np.maximum(x - 4, 0) ** 3])
    matrix = np.hstack([powers, powers * (FRAME[["h"]] == "v").to_numpy()])
    fit = fit_formula("y ~ bs(x, knots = 4) * h")
    assert_allclose(fit.rows["fitted"], matrix @ np.linalg.lstsq(matrix, FRAME["y"])[0])
    assert fit.anova["df"].tolist() == [4, 1, 4, 62]


def test_spline_on_tied_values_reports_fewer_columns():
    fit = fit_formula("y ~ ns(x, 4)", FRAME.assign(x=FRAME["x"].clip(lower=FRAME["x"].quantile(0.3))))
    assert len(fit.terms) == 4
    assert [note.kind for note in fit.notes] == ["spline_knots"]


def test_spline_matches_r():
    frame, case = load_applied_case("natural_spline")
    fitted = regcore.fit(frame, **case["keywords"]).rows["fitted"]
    assert_allclose(fitted[:5], case["expected"]["fitted_first_5"], rtol=1e-9)


def test_undefined_and_unseen_derived_values_have_no_prediction():
    fit = fit_formula("y ~ sqrt(x) + cut(z, 3)")
    predictions = fit.predict(pd.DataFrame({"x": [-1, 4, 4, None], "z": [0, 50, 0, 0]}))
    assert predictions["fitted"].notna().tolist() == [False, False, True, False]
    assert predictions["extrapolated"].tolist() == [True, True, False, False]


def test_transformed_target_and_quoted_names():
    frame = FRAME.rename(columns={"x": "size (`m`) ~ 2", "y": "Sepal.Length"})
    fit = fit_formula(r"sqrt(Sepal.Length) ~ `size (\`m\`) ~ 2`", frame)
    assert_allclose(fit.terms["estimate"], np.polyfit(FRAME["x"], FRAME["y"] ** 0.5, 1)[::-1])
    assert fit_formula("Sepal.Length ~ . - k", frame).spec.terms.predictors == ("size (`m`) ~ 2", "z", "g", "h")


@pytest.mark.parametrize(
    "keywords",
    [
        {"predictors": ["x", "g"], "degree": {"x": 3}, "interactions": [("x", "g")], "log": ["y", "x"]},
        {"predictors": ["k", "z"], "categorical": ["k"], "baseline": {"k": 10}, "intercept": False},
        {"predictors": ["x", "g", "h"], "interactions": [("x", "g"), ("x", "h"), ("g", "h"), ("x", "g", "h")]},
    ],
)
def test_keywords_and_formulas_convert_both_ways(keywords):
    fit = regcore.fit(FRAME, "y", **keywords)
    spec = fit.spec.replace_keywords(formula=fit.spec.to_formula())
    pd.testing.assert_frame_equal(regcore.fit_spec(FRAME, spec).terms, fit.terms, check_exact=True)
    assert spec.remove_formula() == fit.spec
    assert msgspec.json.decode(msgspec.json.encode(spec), type=ModelSpec) == spec
    assert ModelSpec.from_keywords(**spec.to_keywords()) == spec


def test_common_degree_converts_with_the_table():
    spec = ModelSpec.from_keywords(target="y", predictors=["x", "g"], degree=2)
    assert spec.to_formula(FRAME) == "y ~ poly(x, 2) + g"


@pytest.mark.parametrize("right_side", ["x:z", "I(x^2)", "x + log(x)", "ns(x, 3)", "poly(x, 2) * g", "(1 | g)", "."])
def test_conversion_refuses_terms_without_keywords(right_side):
    with pytest.raises(DataError, match="Only a formula"):
        ModelSpec.from_keywords(formula=f"y ~ {right_side}").remove_formula()


def test_auxiliary_columns_are_not_default_predictors():
    assert regcore.fit(FRAME, "y", cluster="k").spec.terms.predictors == ("x", "z", "g", "h")
    assert fit_formula("y ~ .", cluster="k").spec.terms.formula == "y ~ x + z + g + h"


def test_random_terms_expand_as_in_lme4():
    formula = parse_formula("y ~ z + (1 | a/b) + (x || g)")
    terms = [(term.group_columns, term.effects.has_intercept, len(term.effects.terms)) for term in formula.random_terms]
    assert terms == [(("b", "a"), True, 0), (("a",), True, 0), (("g",), True, 0), (("g",), False, 1)]
    assert set(formula.columns) == set("yzabxg")


@pytest.mark.parametrize(
    ("formula", "position", "message"),
    [
        ("y ~ z + X", 8, "Did you mean x"),
        ("y ~ . - qq", 8, "no column named “qq”"),
        ("y ~ lg(x)", 4, "Did you mean log"),
        ("y ~ x^2", 4, r"Did you mean I\(x\^2\)"),
        ("y ~ x +", 7, "text ends"),
        ("y ~ log(x", 7, "never closed"),
        ("y ~ x z", 6, "backticks"),
        ("y = x", 2, "single ="),
        ("y + x", 0, "needs a target"),
        ("y ~ 2 * x", 4, "not a term"),
        ("y ~ x + y", 8, "is the target"),
        ("y ~ x | g", 4, "in parentheses"),
        ("y ~ poly(x, 99)", 12, "whole number"),
        ("y ~ poly(g, 2)", 4, "is a category"),
        ("y ~ x + sqrt(z)", 8, "undefined"),
        ("y ~ log(g)", 8, "is text"),
        ("y ~ lag(x)", 4, "Derive a column"),
        ("y ~ I(__import__('os'))", 6, "no function"),
        pytest.param("y ~ " + "(" * 99 + "x" + ")" * 99, 54, "nesting", id="nesting"),
        pytest.param("y ~ " + "*".join(f"x{i}" for i in range(40)), 4, "more than 1,000", id="expansion"),
        pytest.param("y ~ x" + " + x" * 6000, 20_000, "longer than", id="length"),
    ],
)
def test_error_locates_the_mistake(formula, position, message):
    with pytest.raises(ExpressionError, match=message) as caught:
        fit_formula(formula)
    assert pickle.loads(pickle.dumps(caught.value)).position == position


@pytest.mark.parametrize(
    ("formula", "keywords", "message"),
    [
        ("y ~ x", {"degree": 2}, "cannot be combined with degree"),
        ("y ~ x", {"target": "y"}, "cannot be combined with target"),
        ("y ~ x + (1 | g)", {}, "no random terms"),
        ("y ~ sqrt(x)", {"model": "exponential"}, "its own shape"),
        ("y ~ 0", {}, "no terms"),
        ("y ~ ns(x, 99) * ns(z, 99)", {}, "limit is 500"),
    ],
)
def test_unusable_formula_is_refused(formula, keywords, message):
    with pytest.raises(DataError, match=message):
        fit_formula(formula, **keywords)
