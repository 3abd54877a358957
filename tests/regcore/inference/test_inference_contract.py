"""Every inference function on every registered model: an answer that agrees with the fit, or a clear `DataError`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import DataError, inference
from regcore.models.base import Capability, Structure, TargetKind
from regcore.models.registry import list_definitions

DEFAULT_MODELS = ("ols", "hurdle", "ordinal", "exponential", "stepwise")
CASES = [
    pytest.param(item, id=item.name, marks=[] if item.name in DEFAULT_MODELS else [pytest.mark.exhaustive])
    for item in list_definitions()
]


@pytest.fixture(scope="module", params=CASES)
def case(request):
    definition = request.param
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 120)
    group = np.arange(120) % 12
    mean = 6 * np.exp(-x / 2)
    counts = rng.poisson(mean * rng.gamma(4, 1 / 4, 120))
    targets = {
        TargetKind.NUMERIC: 2 + mean + rng.normal(0, 0.2, 120) + rng.normal(0, 0.2, 12)[group],
        TargetKind.POSITIVE: counts + 0.5,
        TargetKind.CLASSES: counts.clip(0, 2),
        TargetKind.BINARY: counts > 1,
    }
    y = targets.get(definition.target_kind, counts)
    frame = pd.DataFrame({"x": x, "g": rng.choice(["a", "b"], 120), "group": group, "y": y})
    keywords = {item.name: item.form_initial for item in definition.parameters if item.form_initial is not None}
    if definition.structure is Structure.CURVE:
        return frame, regcore.fit(frame, "y", ["x"], definition.name, **keywords)
    formula = "y ~ x + g" + (" + (1 | group)" if definition.supports(Capability.RANDOM_TERMS) else "")
    return frame, regcore.fit(frame, formula=formula, model=definition.name, **keywords)


def has_term_tests(fit):
    return fit.definition.supports(Capability.COVARIANCE) and fit.definition.structure is Structure.LINEAR


def select_level_rows(fit):
    return fit.terms[fit.terms.index.str.endswith("g=b")]


def test_hypothesis_on_each_term_equals_its_row(case):
    _, fit = case
    if not fit.definition.supports(Capability.COVARIANCE):
        with pytest.raises(DataError, match="no standard errors"):
            inference.evaluate_hypothesis(fit, "x = 0")
        return
    for name, row in fit.terms.iterrows():
        test = inference.evaluate_hypothesis(fit, f"{name} = 0")
        assert_allclose(test.combinations.iloc[0, :6], row.iloc[:6], rtol=1e-6)
        assert_allclose(test.p_value, row["p_value"], rtol=1e-6)


def test_functions_of_terms_agree_with_coefficients(case):
    _, fit = case
    calls = [
        lambda: inference.compute_anova(fit),
        lambda: inference.estimate_marginal_means(fit, "g"),
        lambda: inference.compare_levels(fit, "g"),
        lambda: inference.estimate_simple_slopes(fit, "x", "g"),
        lambda: inference.permute_term(fit, "x", 19),
        lambda: inference.estimate_marginal_effects(fit),
    ]
    if not has_term_tests(fit):
        for call in calls:
            with pytest.raises(DataError, match=r"no standard errors|not terms"):
                call()
        return
    anova, means, pairs, slopes, permutation, _ = (call() for call in calls)
    rows = select_level_rows(fit)
    assert_allclose(anova.loc["g", "p_value"], inference.evaluate_hypothesis(fit, ", ".join(rows.index)).p_value)
    assert_allclose(np.diff(means["estimate"])[::2], rows["estimate"])
    assert_allclose(pairs.iloc[:, :6], rows.iloc[:, :6], rtol=1e-6)
    assert_allclose(slopes["estimate"].iloc[::2], fit.terms["estimate"][fit.terms.index.str.endswith("x")])
    assert (permutation.statistic, permutation.p_value) == (anova.loc["x", "statistic"], 0.05)


def test_marginal_effects_equal_differences_of_predictions(case):
    frame, fit = case
    if not has_term_tests(fit):
        return

    def predict_mean(**changes):
        return fit.predict(frame.assign(**changes))["fitted"].mean()

    slope = (predict_mean(x=frame["x"] + 1e-4) - predict_mean(x=frame["x"] - 1e-4)) / 2e-4
    table = inference.estimate_marginal_effects(fit)
    assert_allclose(table["estimate"].iloc[-2:], [slope, predict_mean(g="b") - predict_mean(g="a")], rtol=1e-6)

    def compute_effects(shift):
        basis = replace(fit.estimates.basis, coefficients=fit.estimates.basis.coefficients + shift)
        return inference.estimate_marginal_effects(replace(fit, estimates=replace(fit.estimates, basis=basis)))[
            "estimate"
        ]

    changes = [
        compute_effects(shift) - compute_effects(-shift) for shift in fit.estimates.basis.covariance_root.T / 200
    ]
    assert_allclose(table["std_error"], 100 * np.linalg.norm(changes, axis=0), rtol=1e-4)


def test_nested_comparison_is_close_to_wald_test(case):
    frame, fit = case
    if not has_term_tests(fit):
        with pytest.raises(DataError, match=r"no standard errors|no more parameters"):
            inference.compare_nested(fit, fit)
        return
    reduced = regcore.fit_spec(frame, fit.spec.replace_keywords(formula=fit.spec.terms.formula.replace("x + g", "x")))
    test = inference.compare_nested(reduced, fit)
    assert test.df == len(select_level_rows(fit))
    assert_allclose(test.p_value, inference.compute_anova(fit).loc["g", "p_value"], atol=0.02)


def test_bootstrap_errors_are_close_to_model_errors(case):
    _, fit = case
    try:
        errors = inference.bootstrap_terms(fit, 19)["std_error"]
    except DataError as error:
        assert not fit.definition.supports(Capability.COVARIANCE)
        assert "shrunk or selected" in str(error)
    else:
        assert (errors > 0).all()
        assert (errors / fit.terms["std_error"]).dropna().between(0.4, 2.5).all()


def test_importance_is_positive_for_true_predictor(case):
    frame, fit = case
    assert inference.compute_permutation_importance(fit, frame, 2).loc["x", "importance"] > 0
