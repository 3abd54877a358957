"""ANOVA, hypotheses and nested comparisons."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.stats.anova import anova_lm

import regcore
from regcore import DataError
from regcore.inference import compare_nested, compute_anova, evaluate_hypothesis


@pytest.mark.parametrize("anova_type", [1, 2, 3])
def test_anova_matches_statsmodels(frame, anova_type):
    if anova_type == 1:  # statsmodels ignores weights in sequential sums of squares.
        frame = frame.assign(w=1.0)
    fit = regcore.fit(frame, formula="y ~ a * b", weights="w", baseline={"a": "q"})
    oracle = smf.wls("y ~ C(a, Sum) * C(b, Sum)", frame, weights=frame["w"]).fit()
    expected = anova_lm(oracle, typ=anova_type).iloc[-4:-1]
    assert_allclose(
        compute_anova(fit, anova_type)[["df", "sum_sq", "statistic", "p_value"]],
        expected[["df", "sum_sq", "F", "PR(>F)"]],
    )


@pytest.mark.parametrize("anova_type", [2, 3])
def test_anova_uses_robust_covariance(frame, anova_type):
    table = compute_anova(regcore.fit(frame, formula="y ~ a * x", covariance="HC3"), anova_type)
    expected = anova_lm(smf.ols("y ~ C(a, Sum) * x", frame).fit(), typ=anova_type, robust="hc3")
    assert_allclose(table["statistic"], expected["F"].iloc[-4:-1])
    assert table["sum_sq"].isna().all()


def test_anova_with_empty_cell_loses_degrees_of_freedom(frame):
    frame = frame.query("not (a == 'p' and b == 'u')")
    fit = regcore.fit(frame, formula="y ~ a * b")
    table = compute_anova(fit)
    rss = [regcore.fit(frame, formula=formula).summary["rss"] for formula in ("y ~ b", "y ~ a + b")]
    assert table["df"].tolist() == [2, 1, 1]
    assert_allclose(table.loc["a", "sum_sq"], rss[0] - rss[1])
    assert compute_anova(fit, 3)["p_value"].isna().all()


def test_separated_predictor_has_likelihood_ratio_but_no_wald_test(frame):
    frame = frame.assign(event=frame["event"].mask(frame["a"] == "r", 1))
    fit = regcore.fit(frame, formula="event ~ x + a", model="logistic")
    reduced = regcore.fit(frame, formula="event ~ x", model="logistic")
    assert_allclose(compute_anova(fit)["p_value"], [fit.terms.loc["x", "p_value"], np.nan])
    test = compare_nested(reduced, fit)
    assert_allclose([test.statistic, test.df], [reduced.summary["deviance"] - fit.summary["deviance"], 2])


@pytest.mark.parametrize("keywords", [{}, {"covariance": "HC1"}, {"covariance": "CR2", "cluster": "site"}])
def test_joint_tests_of_powers_do_not_depend_on_origin(frame, keywords):
    def compute_statistics(table):
        fit = regcore.fit(table, "y", ["x", "a"], degree=6, **keywords)
        hypothesis = ", ".join(["x", *(f"x^{power}" for power in range(2, 7))])
        tests = [evaluate_hypothesis(fit, hypothesis), compare_nested(regcore.fit(table, "y", ["a"]), fit)]
        return [compute_anova(fit).loc["x", "statistic"], *(test.statistic for test in tests)]

    frame = frame.assign(x=(frame["x"] * 4).round())
    expected = compute_statistics(frame)[0]
    assert_allclose(compute_statistics(frame.assign(x=frame["x"] + 2000)), expected, rtol=1e-9)


def test_hypothesis_matches_statsmodels(frame):
    fit = regcore.fit(frame, formula="y ~ x + z + a", cluster="site")
    test = evaluate_hypothesis(fit, "2 * (x - z) / 4 = 0.1 = `a=q` - a=r, -(Intercept) == 1e0")
    oracle = smf.ols("y ~ x + z + a", frame).fit(cov_type="cluster", cov_kwds={"groups": frame["site"]}, use_t=True)
    restrictions = ([[0, 0, 0, 0.5, -0.5], [0, -1, 1, 0, 0], [-1, 0, 0, 0, 0]], [0.1, -0.1, 1])
    expected = oracle.f_test(restrictions)
    assert_allclose([test.statistic, test.df, test.p_value], [expected.fvalue, 3, expected.pvalue])
    assert_allclose(test.combinations["p_value"], oracle.t_test(restrictions).pvalue)


def test_redundant_equation_adds_no_degree_of_freedom(frame):
    assert evaluate_hypothesis(regcore.fit(frame, "y", ["x", "z"]), "x = 1, z = 1, x = z").df == 2


@pytest.mark.parametrize(
    ("hypothesis", "message"),
    [
        ("", "needs a term"),
        ("xx = 0", "Did you mean x"),
        ("x * z = 0", "not linear"),
        ("x / 0 = 1", "divides by 0"),
        ("x = x", "does not depend"),
        ("x = 0, x = 1", "contradict"),
        ("x z", "character 3"),
        ("(x", "closing parenthesis"),
        ("print(x)", "is not a term"),
        ("(" * 100 + "x", "nests"),
        ("x + " * 2000, "at most"),
        ("copy = 0", "no estimate for copy"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_hypothesis_raises_data_error(frame, hypothesis, message):
    with pytest.raises(DataError, match=message):
        evaluate_hypothesis(regcore.fit(frame.assign(copy=frame["z"]), "y", ["x", "z", "copy"]), hypothesis)


def test_reduced_model_is_refitted_on_shared_rows(frame):
    frame = frame.assign(z=frame["z"].mask(frame["x"] > 4.5))
    fit = regcore.fit(frame, formula="y ~ ns(x, 3) + z")
    test = compare_nested(regcore.fit(frame, formula="y ~ ns(x, 3)"), fit)
    assert_allclose(test.p_value, fit.terms.loc["z", "p_value"])
    assert [note.kind for note in test.notes] == ["refitted"]


@pytest.mark.parametrize(
    ("reduced", "message"),
    [("y ~ z", "not nested"), ("y ~ x + a", "no more parameters"), ("z ~ x", "different targets")],
)
def test_incomparable_models_raise_data_error(frame, reduced, message):
    with pytest.raises(DataError, match=message):
        compare_nested(regcore.fit(frame, formula=reduced), regcore.fit(frame, formula="y ~ x + a"))


def test_absorbed_factor_gives_same_tests_as_indicators(frame):
    absorbed = regcore.fit(frame, formula="y ~ x + a", absorb=["site"])
    indicators = regcore.fit(frame, formula="y ~ x + a + factor(site)")
    assert_allclose(compute_anova(absorbed), compute_anova(indicators).iloc[:2])
    assert_allclose(*(evaluate_hypothesis(fit, "x = a=q").p_value for fit in (absorbed, indicators)))
