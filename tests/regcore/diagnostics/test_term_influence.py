"""Added-variable data, deletion measures and White's test, and `diagnose` on transformed fits."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.diagnostic import het_white

import regcore
from regcore import DataError
from regcore.diagnostics import (
    compute_added_variable,
    compute_dfbetas,
    compute_dffits,
    compute_qq_points,
    compute_white_test,
    diagnose,
    generate_lineup,
)
from tests.regcore.models.linear.panel import INSTRUMENTS, PREDICTORS, fit_panel, make_panel

PANEL = make_panel()


@pytest.mark.parametrize("keywords", [{}, {"weights": "w"}, {"absorb": ["firm", "year"]}, {"frequency": "n"}], ids=str)
def test_deletion_measures_match_refit(keywords):
    frame = PANEL.assign(n=PANEL["count"] + 2)
    fit = fit_panel(frame, **keywords)
    reduced_frame = frame.assign(n=frame["n"] - (frame.index == 5)) if "frequency" in keywords else frame.drop(5)
    reduced = fit_panel(reduced_frame, **keywords)
    sigma_ratio = reduced.summary["sigma"] / fit.summary["sigma"]
    change = fit.terms["estimate"] - reduced.terms["estimate"]
    assert_allclose(compute_dfbetas(fit).loc[5], change / (fit.terms["std_error"] * sigma_ratio))
    fitted_change = fit.rows["fitted"][5] - reduced.predict(frame)["fitted"][5]
    weight = frame["w"][5] if "weights" in keywords else 1
    error = reduced.summary["sigma"] * np.sqrt(fit.rows["leverage"][5] / weight)
    assert_allclose(compute_dffits(fit)[5], fitted_change / error)


def test_added_variable_columns_are_residuals_on_other_terms():
    data = compute_added_variable(fit_panel(PANEL, weights="w"), "x")
    for column, name in (("term_residual", "x"), ("target_residual", "y")):
        assert_allclose(data[column], sm.WLS(PANEL[name], sm.add_constant(PANEL["u"]), PANEL["w"]).fit().resid)
    with pytest.raises(DataError, match="no estimate for “z1”"):
        compute_added_variable(fit_panel(PANEL), "z1")


@pytest.mark.parametrize("keywords", [{"absorb": ["firm"]}, {"instruments": INSTRUMENTS}, {"autocorrelation": "ar1"}])
def test_added_variable_slope_is_estimate(keywords):
    fit = fit_panel(PANEL, weights="w", **keywords)
    x, y, weights = compute_added_variable(fit, "x").to_numpy().T
    assert_allclose((weights * x) @ y / ((weights * x) @ x), fit.terms["estimate"]["x"])


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_white_test_matches_statsmodels_with_redundant_products():
    fit = fit_panel(PANEL, ["shift"])
    statistic, p_value, *_ = het_white(fit.rows["residual"], fit.model_frame.build_raw_matrix())
    test = compute_white_test(fit)
    assert_allclose([test.statistic, test.df, test.p_value], [statistic, 11, p_value])
    with pytest.raises(DataError, match="more rows than terms"):
        compute_white_test(fit_panel(PANEL[:6]))


def list_statistics(fit, frame):
    return [check.statistic for check in diagnose(fit, group=frame["year"]).values()]


def test_checks_of_frequencies_equal_those_of_repeated_rows():
    repeated = PANEL.loc[PANEL.index.repeat(PANEL["count"])]
    fit = fit_panel(PANEL, frequency="count")
    assert_allclose(list_statistics(fit, PANEL), list_statistics(fit_panel(repeated), repeated))
    assert np.isin(compute_qq_points(fit).expected, compute_qq_points(fit_panel(repeated)).expected).all()


def test_checks_of_absorbed_fit_count_absorbed_levels():
    fit = fit_panel(PANEL, absorb=["firm"], weights="w")
    checks = diagnose(fit, group=PANEL["year"])
    expected = fit_panel(PANEL, ["firm", "year"], weights="w").anova["statistic"]["year"]
    assert_allclose(checks["groups"].statistic, expected)
    curved = PANEL.assign(y=PANEL["y"] + 3 * PANEL["u"] ** 2)
    expected = fit_panel(curved, ["firm"], degree={"u": 2}, covariance="HC3").terms["statistic"]["u^2"]
    assert_allclose(diagnose(fit_panel(curved, absorb=["firm"]))["curvature"].statistic, expected)
    assert_allclose(generate_lineup(fit).residuals @ (np.sqrt(PANEL["w"]) * (PANEL["firm"] == "firm0")), 0, atol=1e-10)


@pytest.mark.parametrize("terms", ["x + u", "x + u + sqrt(w) + I(z1 * z2) + factor(batch)", "ns(u, 3)", "u:shift"])
def test_remedies_of_formula_fit_can_be_applied(terms):
    frame = PANEL.assign(y=np.exp(PANEL["u"] + PANEL["y"] / 30))
    fit = regcore.fit(frame, formula=f"y ~ {terms}")
    checks = diagnose(fit, group=frame["year"])
    assert checks["curvature"].verdict != "unchecked"
    remedies = [remedy for check in checks.values() for remedy in check.remedies]
    assert any("formula" in remedy.changes for remedy in remedies)
    for remedy in remedies:
        assert regcore.fit(frame, **fit.spec.to_keywords() | remedy.changes).spec != fit.spec


def test_right_weights_clear_spread_alarm():
    frame = make_panel(400).assign(w=lambda rows: np.exp(-2 * rows["u"]))
    frame["y"] = frame[PREDICTORS].sum(axis=1) + np.random.default_rng(1).normal(size=400) / np.sqrt(frame["w"])
    assert diagnose(fit_panel(frame))["spread"].alarm
    assert not any(check.alarm for check in diagnose(fit_panel(frame, weights="w")).values())
