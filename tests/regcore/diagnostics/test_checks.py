"""The six checks, against statsmodels, SciPy, simulation and constructed cases."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson

import regcore
from regcore import datasets
from regcore.diagnostics import (
    compute_qq_points,
    compute_scale_location,
    compute_smoothed_trend,
    diagnose,
    generate_faulty_data,
    generate_lineup,
)


def make_frame(row_count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": rng.normal(size=row_count),
            "b": rng.uniform(size=row_count),
            "g": rng.choice(list("pqr"), row_count),
            "h": rng.choice(list("stuv"), row_count),
        }
    )
    return frame.assign(y=frame["a"] + 2 * frame["b"] + rng.normal(size=row_count))


def fit_statsmodels(frame, predictors, intercept=True, **keywords):
    matrix = pd.get_dummies(frame[list(predictors)], drop_first=True, dtype=float)
    return sm.OLS(frame["y"], sm.add_constant(matrix) if intercept else matrix).fit(**keywords)


def run_checks(frame, predictors=("x",), **keywords):
    return diagnose(regcore.fit(frame, "y", list(predictors), **keywords), time_ordered=True)


def assert_test_matches(check, statistic, p_value):
    assert (check.statistic, check.p_value) == pytest.approx((statistic, p_value), rel=1e-7), check.name


@pytest.mark.parametrize(
    ("row_count", "predictors", "intercept"), [(60, "abg", True), (60, "ab", False), (20_000, "abg", True)]
)
def test_statistics_match_statsmodels_and_scipy(row_count, predictors, intercept):
    frame = make_frame(row_count)
    fit = regcore.fit(frame, "y", list(predictors), intercept=intercept)
    reference = fit_statsmodels(frame, predictors, intercept)
    checks = diagnose(fit, time_ordered=True, group=frame["h"])

    breusch_pagan = het_breuschpagan(reference.resid, sm.add_constant(reference.model.exog))
    assert_test_matches(checks["spread"], *breusch_pagan[:2])
    assert_test_matches(checks["normality"], *stats.normaltest(reference.resid))
    assert checks["autocorrelation"].statistic == pytest.approx(durbin_watson(reference.resid), rel=1e-7)
    assert checks["influence"].statistic == pytest.approx(fit.rows["studentized"].abs().max(), rel=1e-7)
    assert_allclose(checks["influence"].effect, reference.get_influence().cooks_distance[0].max())
    if row_count < 100:  # outlier_test refits once for each row.
        assert checks["influence"].p_value == pytest.approx(reference.outlier_test()["bonf(p)"].min(), rel=1e-7)
    if intercept:
        assert_test_matches(checks["groups"], *fit_statsmodels(frame, [*predictors, "h"]).compare_f_test(reference)[:2])


@pytest.mark.parametrize("row_count", [60, 20_000])
def test_curvature_matches_hc3_test_of_added_square(row_count):
    frame = make_frame(row_count)
    frame["square"] = frame["a"] ** 2
    frame["y"] += frame["square"]
    check = run_checks(frame, "abg")["curvature"]
    extended = fit_statsmodels(frame, [*"abg", "square"], cov_type="HC3", use_t=True)
    test_count = 5  # Two powers each of a and b, and the squared fitted values.
    expected = [extended.tvalues["square"], test_count * extended.pvalues["square"]]
    assert_allclose([check.statistic, check.p_value], expected, rtol=1e-6)
    assert_allclose(check.effect, 1 - extended.ssr / fit_statsmodels(frame, "abg").ssr)
    assert check.remedies[0].changes == {"degree": {"a": 2, "b": 1}}


def test_durbin_watson_p_value_matches_simulation():
    frame = make_frame(25).sort_values("a")
    check = run_checks(frame, "ab")["autocorrelation"]
    matrix = fit_statsmodels(frame, "ab").model.exog
    noise = np.random.default_rng(1).normal(size=(25, 100_000))
    lower_tail = (durbin_watson(noise - matrix @ np.linalg.pinv(matrix) @ noise) < check.statistic).mean()
    assert_allclose(check.p_value, 2 * min(lower_tail, 1 - lower_tail), atol=0.015)


def test_autocorrelation_requires_time_order_and_ignores_curvature():
    frame = generate_faulty_data("curve", 1).frame.sort_values("x")
    assert durbin_watson(fit_statsmodels(frame, ["x"]).resid) < 1
    assert run_checks(frame)["autocorrelation"].verdict == "fine"
    assert diagnose(regcore.fit(frame, "y", ["x"]))["autocorrelation"].verdict == "unchecked"
    assert run_checks(frame.assign(y=frame["y"] + 5 * np.sin(3 * frame["x"])))["autocorrelation"].alarm


def test_significant_but_small_effects_raise_no_alarm():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 200_000)
    noise = rng.standard_t(12, 200_001)
    y = x + 0.1 * x**2 + (1 + 0.05 * x) * (noise[1:] + 0.03 * noise[:-1])
    checks = run_checks(pd.DataFrame({"x": x, "y": y}))
    assert all(checks[name].p_value < 1e-4 for name in ["curvature", "spread", "normality", "autocorrelation"])
    assert {check.verdict for check in checks.values()} == {"fine"}


@pytest.mark.parametrize(("fault", "check_name"), [("curve", "curvature"), ("clusters", "groups")])
def test_remedy_clears_its_alarm(fault, check_name):
    frame = generate_faulty_data(fault, 1).frame
    keywords = {"predictors": ["x"]}
    (remedy,) = diagnose(regcore.fit(frame, "y", **keywords), group=frame["group"])[check_name].remedies
    remedied_fit = regcore.fit(frame, "y", **keywords | remedy.changes)
    assert not diagnose(remedied_fit, group=frame["group"])[check_name].alarm


def test_log_target_is_suggested_for_multiplicative_noise():
    frame = generate_faulty_data("curve", 0, n=300).frame
    frame["y"] = np.exp(frame["y"] / 10)
    hc3_remedy, log_remedy = run_checks(frame)["spread"].remedies
    assert hc3_remedy.changes == {"covariance": "HC3"}
    assert not any(check.alarm for check in run_checks(frame, **log_remedy.changes).values())


def test_hc3_is_not_suggested_for_hc3_fit():
    frame = make_frame(400)
    frame["y"] = frame["b"] * frame["a"]
    classical = run_checks(frame, "b", covariance="classical")["spread"]
    robust = run_checks(frame, "b", covariance="HC3")["spread"]
    assert [remedy.changes for remedy in classical.remedies] == [{"covariance": "HC3"}]
    assert (robust.verdict, robust.remedies) == (classical.verdict, ())
    assert "HC3 standard errors allow for that" in robust.sentence


def test_group_column_is_aligned_with_fitted_rows():
    frame = generate_faulty_data("clusters", 1).frame
    frame.loc[:9, "x"] = np.nan
    fit = regcore.fit(frame, "y", ["x"])
    assert diagnose(fit, group=frame["group"])["groups"] == diagnose(fit, group=frame["group"][10:])["groups"]
    with pytest.raises(regcore.DataError, match="matched"):
        diagnose(fit, group=frame["group"][50:])


def test_influence_reports_index_labels():
    x = np.arange(12.0)
    outlier = run_checks(pd.DataFrame({"x": x, "y": x + 9 * (x == 10)}, index=x + 100))["influence"]
    assert (outlier.verdict, outlier.rows) == ("problem", (110,))
    high_leverage = run_checks(pd.DataFrame({"x": 1.0 * (x == 3), "y": np.sin(x)}))["influence"]
    assert (high_leverage.verdict, high_leverage.rows) == ("caution", (3,))


def test_joint_deletion_detects_masked_high_leverage_rows():
    stars = datasets.load("stars")
    frame = stars.frame.rename(columns={stars.target: "y", stars.predictors[0]: "x"})[["x", "y"]]
    giants = [10, 19, 29, 33]
    check = run_checks(frame)["influence"]
    assert (check.verdict, check.rows) == ("problem", tuple(giants))

    design = sm.add_constant(frame["x"])
    full = sm.OLS(frame["y"], design).fit()
    reduced = sm.OLS(frame["y"].drop(giants), design.drop(giants)).fit()
    assert full.get_influence().cooks_distance[0].max() < 0.5
    assert_allclose(check.effect, ((full.fittedvalues - reduced.predict(design)) ** 2).sum() / (2 * full.scale))
    mean_shift = sm.OLS(frame["y"], np.column_stack([design, np.eye(len(frame))[:, giants]])).fit()
    assert_allclose([check.statistic, check.p_value], mean_shift.compare_f_test(full)[:2])


def test_checks_are_invariant_to_shift_and_scale():
    frame = generate_faulty_data("funnel", 0.5).frame
    transformed = frame.assign(x=frame["x"] * 60 + 1.7e9, y=frame["y"] * 1e90)
    expected = [(check.p_value, check.effect) for check in run_checks(frame).values()]
    actual = [(check.p_value, check.effect) for check in run_checks(transformed).values()]
    assert_allclose(actual, expected, rtol=1e-5)


@pytest.mark.parametrize("y", [[1, 5], [7.4] * 20, range(20)])
def test_exact_fit_is_unchecked(y):
    checks = run_checks(pd.DataFrame({"x": range(len(y)), "y": y}))
    assert [check.verdict for check in checks.values()] == ["unchecked"] * 6


def draw_degenerate_column(rng, row_count):
    index = np.arange(row_count)
    columns = [np.ones(row_count), np.zeros(row_count), index, index**2, (-1) ** index, index == 0]
    columns.append(rng.normal(size=row_count))
    return columns[rng.integers(len(columns))].astype(float)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case_count", [100, pytest.param(500, marks=pytest.mark.exhaustive)])
def test_degenerate_tables_give_finite_or_unchecked_results(case_count):
    rng = np.random.default_rng(0)
    for _ in range(case_count):
        row_count = rng.choice([1, 2, 3, 5, 8, 9, 16, 40])
        frame = pd.DataFrame({name: draw_degenerate_column(rng, row_count) for name in "aby"})
        predictors = ["a", "b"][: rng.integers(1, 3)]
        fit = regcore.fit(frame, "y", predictors, degree=rng.integers(1, 3), intercept=rng.random() < 0.7)
        group = frame["b"] if rng.random() < 0.5 else None
        for check in diagnose(fit, time_ordered=True, group=group).values():
            assert check.verdict == "unchecked" or (0 <= check.p_value <= 1 and np.isfinite(check.effect)), check
        assert np.isfinite(compute_qq_points(fit).observed).all()
        assert np.isfinite(compute_smoothed_trend(fit.rows["fitted"].to_numpy(), compute_scale_location(fit))).all()
        assert not fit.summary["rss"] or np.isfinite(generate_lineup(fit).residuals).all()


def test_non_least_squares_fit_is_rejected():
    with pytest.raises(regcore.DataError, match="least-squares"):
        diagnose(regcore.fit(make_frame(20), "y", model="tree"))
