"""R's answers, from car, emmeans and leaps."""

import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import inference, selection
from tests.reference import load_applied_case


def assert_table_matches(table, expected, rtol):
    for column in table.columns.intersection(expected):
        assert list(table.index) == list(expected[column])
        assert_allclose(table[column], list(expected[column].values()), rtol=rtol)


def fit_case(case_id):
    frame, case = load_applied_case(case_id)
    return frame, regcore.fit(frame, **case["keywords"]), case["expected"], case["rtol"]


@pytest.mark.parametrize("anova_type", [2, 3])
def test_anova(anova_type):
    _, fit, expected, rtol = fit_case(f"anova_{anova_type}")
    assert_table_matches(inference.compute_anova(fit, anova_type=anova_type), expected["anova"], rtol)


@pytest.mark.parametrize("case_id", ["nested_f", "likelihood_ratio"])
def test_nested_comparison(case_id):
    frame, fit, expected, rtol = fit_case(case_id)
    expected = expected["nested"]
    test = inference.compare_nested(regcore.fit(frame, formula=expected["reduced"], model=fit.model), fit)
    assert_allclose(
        [test.statistic, test.df, test.p_value], [expected[key] for key in ("statistic", "df", "p_value")], rtol
    )


def test_hypothesis():
    _, fit, expected, rtol = fit_case("hypothesis")
    expected = expected["hypothesis"]
    test = inference.evaluate_hypothesis(fit, expected["text"])
    assert_allclose([test.statistic, test.p_value], [expected["statistic"], expected["p_value"]], rtol)


def test_marginal_means_and_comparisons():
    _, fit, expected, rtol = fit_case("marginal_means")
    assert_table_matches(inference.estimate_marginal_means(fit, "tension"), expected["marginal_means"], rtol)
    assert_table_matches(inference.compare_levels(fit, "tension"), expected["pairwise"], rtol)


def test_marginal_effects():
    _, fit, expected, rtol = fit_case("marginal_effects")
    assert_table_matches(inference.estimate_marginal_effects(fit), expected["marginal_effects"], rtol)


def test_best_subsets():
    frame, case = load_applied_case("best_subsets")
    table = selection.find_best_subsets(frame, **case["keywords"])
    assert_allclose(table["rss"], case["expected"]["subsets"]["rss_by_size"], case["rtol"])
    assert table.loc[table["bic"].idxmin(), "predictors"] == case["expected"]["subsets"]["best_by_bic"]
