"""The mixed model, against R's answers, the dense textbook equations and the analysis of variance."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import linalg, stats

import regcore
from regcore import DataError
from regcore.models.solvers.mixed import cholesky
from tests import reference
from tests.regcore.models.helpers import list_note_kinds

FORMULAS = {
    "slope": "y ~ x + (x | a)",
    "uncorrelated": "y ~ x + (x || a)",
    "crossed": "y ~ x + (x | a) + (x | b)",
    "nested": "y ~ x + (1 | a/c) + (1 | b)",
}


def simulate_groups(seed=0, row_count=150):
    rng = np.random.default_rng(seed)
    a, b, c = (rng.integers(count, size=row_count) for count in (12, 7, 3))
    x = rng.normal(1, 1, row_count)
    effects = rng.normal(0, 1.5, 12)[a] + rng.normal(size=7)[b] + rng.normal(size=(12, 3))[a, c]
    y = 2 + (1 + rng.normal(size=12)[a] + rng.normal(size=7)[b]) * x + effects + rng.normal(size=row_count)
    return pd.DataFrame({"y": y, "x": x, "a": a, "b": b, "c": c, "w": rng.uniform(1, 9, row_count)})


def fit_mixed(frame, formula, **keywords):
    return regcore.fit(frame, formula=formula, model="mixed", **keywords)


def build_dense_model(frame, fit):
    """Return X, and Z and the covariance of the effects in the order of `fit.group_effects`."""
    labels = {name: frame[name].astype(str) for name in "abc"}
    labels["c:a"] = labels["c"] + ":" + labels["a"]
    terms = {"(Intercept)": np.ones(len(frame)), "x": frame["x"].to_numpy()}
    random = np.column_stack([(labels[name] == level) * terms[term] for name, level, term in fit.group_effects.index])
    correlations = fit.random_correlations["correlation"].to_dict()
    blocks = []
    for name, count in fit.group_counts.items():
        std_devs = fit.variance_components["std_dev"][name].to_numpy()
        correlation = np.where(np.eye(len(std_devs)), 1, correlations.get((name, "(Intercept)", "x"), 0))
        blocks += [np.outer(std_devs, std_devs) * correlation] * count
    return np.column_stack(list(terms.values())), random, linalg.block_diag(*blocks)


def compute_dense_log_likelihood(y, fixed, covariance, reml):
    precision = np.linalg.inv(covariance)
    information = fixed.T @ precision @ fixed
    residuals = y - fixed @ np.linalg.solve(information, fixed.T @ precision @ y)
    deviance = len(y) * np.log(2 * np.pi) + np.linalg.slogdet(covariance)[1] + residuals @ precision @ residuals
    return -(deviance + reml * np.linalg.slogdet(information / (2 * np.pi))[1]) / 2


@pytest.mark.parametrize("case_id", ["random_slope", "crossed", "nested"])
def test_fit_matches_lmertest(case_id):
    frame, case = reference.load_applied_case(case_id)
    fit = regcore.fit(frame, **case["keywords"])
    expected = case["expected"]
    assert not fit.notes or list_note_kinds(fit) == ["few_groups"]
    for column in ("estimate", "std_error", "df"):
        assert fit.terms[column].to_dict() == pytest.approx(expected[column], rel=1e-4)
    assert {name: fit.summary[name] for name in expected["summary"]} == pytest.approx(expected["summary"], rel=1e-5)
    for row in expected["variance_components"]:
        if "var2" in row:
            actual = fit.random_correlations["correlation"].to_dict()[row["grp"], row["var1"], row["var2"]]
        else:
            actual = fit.variance_components["std_dev"].to_dict()[row["grp"], row.get("var1", "")]
        assert actual == pytest.approx(row["sdcor"], rel=case["rtol"])


@pytest.mark.parametrize(
    ("name", "reml", "weights"),
    [("slope", True, "w"), ("uncorrelated", False, None), ("crossed", False, "w"), ("nested", True, None)],
)
def test_results_satisfy_dense_equations(name, reml, weights):
    frame = simulate_groups()
    y = frame["y"].to_numpy()
    fit = fit_mixed(frame, FORMULAS[name], reml=reml, weights=weights)
    fixed, random, effect_covariance = build_dense_model(frame, fit)
    noise = np.diag(fit.summary["sigma"] ** 2 / (frame["w"] if weights else np.ones(len(y))))
    covariance = random @ effect_covariance @ random.T + noise
    precision = np.linalg.inv(covariance)
    coefficient_covariance = np.linalg.inv(fixed.T @ precision @ fixed)
    projection = precision - precision @ fixed @ coefficient_covariance @ fixed.T @ precision
    gain = effect_covariance @ random.T
    assert_allclose(fit.covariance, coefficient_covariance)
    assert_allclose(fit.terms["estimate"], coefficient_covariance @ fixed.T @ precision @ y)
    assert_allclose(fit.group_effects["estimate"], gain @ projection @ y, atol=1e-9)
    assert_allclose(fit.group_effects["conditional_sd"] ** 2, np.diag(effect_covariance - gain @ precision @ gain.T))
    assert_allclose(fit.rows["residual"], noise @ projection @ y, atol=1e-9)
    assert_allclose(fit.quantile_residuals, projection @ y / np.sqrt(np.diag(projection)), atol=1e-8)
    assert_allclose(fit.summary["log_likelihood"], compute_dense_log_likelihood(y, fixed, covariance, reml))
    # At the maximum, rescaling the effects of any one term lowers the likelihood.
    for group, term in fit.variance_components.index[:-1]:
        is_scaled = np.array([(item[0], item[2]) == (group, term) for item in fit.group_effects.index])
        for factor in (0.999, 1.001):
            scaled = random * np.where(is_scaled, factor, 1)
            changed = compute_dense_log_likelihood(y, fixed, scaled @ effect_covariance @ scaled.T + noise, reml)
            assert changed < fit.summary["log_likelihood"] + 1e-9


@pytest.mark.parametrize("group_sd", [1, 1e5])
def test_balanced_design_matches_analysis_of_variance(group_sd):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"a": np.repeat(range(12), 4), "visit": list("pqrs") * 12})
    frame["arm"] = (frame["a"] % 3).astype(str)
    frame["y"] = rng.normal(0, group_sd, 12)[frame["a"]] + rng.normal(size=48)
    fit = regcore.fit(frame, "y", ["arm", "visit"], "mixed", random_intercept="a")
    assert [term.name for term in fit.model_frame.random_terms] == ["a"]
    between = regcore.fit(frame.groupby(["arm", "a"])["y"].mean().reset_index(), "y", ["arm"])
    within = regcore.fit(frame.astype({"a": str}), "y", ["a", "visit"])
    assert_allclose(fit.terms.iloc[1:3, :6], between.terms[1:], rtol=1e-4)
    assert_allclose(fit.terms.iloc[3:, :6], within.terms[-3:], rtol=1e-4)
    assert_allclose(fit.terms["df"][1:], [9, 9, 33, 33, 33], rtol=1e-4)
    compute_df = fit.estimates.basis.compute_df
    assert_allclose([compute_df(np.eye(6)[1:3]), compute_df(np.eye(6)[3:])], [(9, 1), (33, 1)], rtol=1e-4)
    noise = within.summary["sigma"] ** 2
    variance = between.summary["sigma"] ** 2 - noise / 4
    assert_allclose(fit.variance_components["variance"], [variance, noise], rtol=1e-5)
    assert_allclose([fit.summary["icc"], *fit.intraclass_correlations], variance / (variance + noise), rtol=1e-5)


def test_sparse_and_dense_factorizations_agree(monkeypatch):
    frame = simulate_groups()
    dense = fit_mixed(frame, FORMULAS["nested"])
    expected = dense.predict(frame)
    monkeypatch.setattr(cholesky, "_MAX_SMALL_SIZE", 4)
    monkeypatch.setattr(cholesky, "_SPARSE_OPERATION_COST", 0)
    fit = fit_mixed(frame, FORMULAS["nested"])
    assert isinstance(fit.predictor.posterior.elimination.cholesky, cholesky.SparseCholesky)
    assert_frame_equal(pickle.loads(pickle.dumps(fit)).predict(frame), expected)


def test_fit_is_invariant_to_units_offsets_labels_and_order():
    frame = simulate_groups()
    fit = fit_mixed(frame, FORMULAS["slope"])
    changed = frame.assign(x=frame["x"] * 1e3 + 1e9, y=frame["y"] * 1e-30, a=(-frame["a"]).astype(str))
    actual = fit_mixed(changed.sample(frac=1, random_state=0), FORMULAS["slope"])
    assert_allclose(actual.rows["fitted"].sort_index() * 1e30, fit.rows["fitted"], atol=1e-6)
    assert_allclose(actual.terms.loc["x", ["statistic", "df"]], fit.terms.loc["x", ["statistic", "df"]], rtol=1e-4)


def test_zero_variance_is_singular_and_equals_least_squares():
    frame = simulate_groups()
    frame["y"] -= frame.groupby("a")["y"].transform("mean")
    fit = fit_mixed(frame, "y ~ 1 + (1 | a)")
    assert list_note_kinds(fit) == ["singular_fit"]
    assert (fit.summary["singular"], fit.summary["icc"]) == (True, 0)
    assert_allclose(fit.terms.iloc[0, 1], stats.sem(frame["y"]))
    assert_allclose(fit.terms["df"], len(frame) - 1)
    assert fit.group_effects["std_error"].isna().all()


def test_perfect_correlation_is_singular():
    frame = pd.DataFrame({"a": np.repeat(range(8), 4), "x": [0, 1, 2, 3] * 8})
    frame["y"] = frame["a"] * (1 + frame["x"]) + np.tile([1, -1, -1, 1], 8)
    fit = fit_mixed(frame, FORMULAS["slope"])
    assert list_note_kinds(fit) == ["singular_fit"]
    assert_allclose(fit.random_correlations["correlation"], 1)


def test_aliased_predictor_changes_no_other_result():
    frame = simulate_groups().assign(z=lambda rows: 2 * rows["x"])
    fit = fit_mixed(frame, "y ~ x + z + (1 | a)")
    expected = fit_mixed(frame, "y ~ x + (1 | a)")
    assert fit.terms.loc["z"].isna().all()
    assert_allclose(fit.terms[:2], expected.terms, rtol=1e-5)
    assert fit.summary == pytest.approx(expected.summary)


def test_prediction_uses_effects_only_for_known_groups():
    fit = fit_mixed(simulate_groups(), FORMULAS["slope"])
    predicted = fit.predict(pd.DataFrame({"x": [0, 0, 0, np.nan], "a": [3, 99, None, 3]}))
    intercept = fit.terms.loc["(Intercept)"]
    effect = fit.group_effects["estimate"].to_dict()["a", "3", "(Intercept)"]
    assert predicted["new_group"].tolist() == [False, True, True, False]
    assert_allclose(predicted["fitted"], intercept["estimate"] + np.array([effect, 0, 0, np.nan]))
    assert_allclose(predicted[["conf_low", "conf_high"]].iloc[1], intercept[["conf_low", "conf_high"]], rtol=1e-4)
    assert_frame_equal(fit.predict(pd.DataFrame({"x": [0]}, [1])), predicted[1:2])
    widths = predicted["pred_high"] - predicted["pred_low"]
    assert widths[1] > widths[0] > 2 * 1.96 * fit.summary["sigma"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x", "which rows belong together"),
        ("y ~ x + (1 | constant)", "constant has only one group"),
        ("y ~ x + (1 | w)", "w has 150 groups in 150 rows"),
        ("y ~ x + factor(a) + (1 | a)", "Remove a from the predictors"),
        ("y ~ x + (1 | a) + (x | a)", r"\(Intercept\) is constant or repeats"),
        ("y ~ x + (constant | a)", "constant is constant"),
        ("y ~ x + (1 | a) + (1 | label)", "a and label divide the rows"),
        ("constant ~ x + (1 | a)", "constant is constant or fitted exactly"),
        ("label ~ x + (1 | a)", "label has no noise within the groups of a"),
        ("noiseless ~ x + (1 | a)", "noiseless has no noise within"),
        ("y ~ (poly(x, 8) | b)", "45 variances and correlations"),
    ],
)
def test_unusable_input_error_names_cause(formula, message):
    frame = simulate_groups().assign(
        constant=1.0, label=lambda rows: -rows["a"], noiseless=lambda rows: rows["a"] + rows["x"]
    )
    with pytest.raises(DataError, match=message):
        fit_mixed(frame, formula)


def test_large_crossed_design_is_refused():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.normal(size=40_000), **{name: rng.integers(6000, size=40_000) for name in "ab"}})
    with pytest.raises(DataError, match="too many crossed groups"):
        fit_mixed(frame, "y ~ (1 | a) + (1 | b)")


@pytest.mark.exhaustive
def test_intervals_have_nominal_coverage():
    rng = np.random.default_rng(0)
    a = np.repeat(range(20), np.resize([4, 8, 12], 20))
    x = rng.normal(size=len(a))
    new_rows = pd.DataFrame({"a": range(40), "x": rng.normal(size=40)})
    coverage = []
    for _ in range(500):
        effects = rng.multivariate_normal([0, 0], [[1, 0.2], [0.2, 0.5]], 40)
        y = 1 + effects[a, 0] + (2 + effects[a, 1]) * x + rng.normal(size=len(a))
        fit = fit_mixed(pd.DataFrame({"y": y, "x": x, "a": a}), FORMULAS["slope"])
        means = 1 + effects[:, 0] + (2 + effects[:, 1]) * new_rows["x"]
        predicted = fit.predict(new_rows)
        is_predicted = (means + rng.normal(size=40)).between(predicted["pred_low"], predicted["pred_high"])
        coverage.append(
            [
                *((fit.terms["conf_low"] < [1, 2]) & (fit.terms["conf_high"] > [1, 2])),
                means.between(predicted["conf_low"], predicted["conf_high"])[:20].mean(),
                is_predicted[:20].mean(),
                is_predicted[20:].mean(),
                np.mean(
                    (fit.group_effects["conf_low"] < effects[:20].ravel())
                    & (fit.group_effects["conf_high"] > effects[:20].ravel())
                ),
            ]
        )
    assert_allclose(np.mean(coverage, axis=0), 0.95, atol=0.02)
