"""Poisson, negative binomial, gamma, probit, multinomial and ordinal regression, and the keywords that they share."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import regcore
from regcore import DataError, analysis
from tests.reference import get_path, load_json
from tests.regcore.models.helpers import list_note_kinds

SLOPE = 0.5
MODELS = ("logistic", "probit", "poisson", "negative_binomial", "gamma", "tweedie", "multinomial", "ordinal")


def generate_frame(model, row_count=240, seed=0):
    """Return rows drawn from `model`, in whose last equation x has the coefficient SLOPE."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=row_count)
    eta = 0.3 + SLOPE * x
    mean = np.exp(eta)
    generators = {
        "logistic": lambda: eta + rng.logistic(size=row_count) > 0,
        "probit": lambda: eta + rng.normal(size=row_count) > 0,
        "poisson": lambda: rng.poisson(mean),
        "negative_binomial": lambda: rng.poisson(mean * rng.gamma(2, 1 / 2, row_count)),
        "gamma": lambda: mean * rng.gamma(3, 1 / 3, row_count),
        "tweedie": lambda: rng.gamma(rng.poisson(2 * np.sqrt(mean)), np.sqrt(mean) / 2),
        "multinomial": lambda: (np.array([0 * x, -x / 3, eta]) + rng.gumbel(size=(3, row_count))).argmax(axis=0),
        "ordinal": lambda: np.digitize(eta + rng.logistic(size=row_count), [-0.5, 1]),
    }
    frame = pd.DataFrame({"x": x, "y": generators[model]() * 1, "site": np.arange(row_count) % 40})
    return frame.assign(count=rng.integers(1, 4, row_count), years=rng.uniform(1, 3, row_count))


def fit_model(model, frame, predictors=("x",), **keywords):
    return regcore.fit(frame, "y", predictors, model, **keywords)


@pytest.mark.parametrize(
    ("model", "family", "keywords"),
    [
        ("poisson", sm.families.Poisson(), {"exposure": "years"}),
        ("gamma", sm.families.Gamma(sm.families.links.Log()), {"exposure": "years", "weights": "count"}),
        ("probit", sm.families.Binomial(sm.families.links.Probit()), {}),
        ("logistic", sm.families.Binomial(), {"weights": "count"}),
    ],
)
def test_fit_matches_statsmodels(model, family, keywords):
    frame = generate_frame(model)
    fit = fit_model(model, frame, **keywords)
    options = {name.replace("weights", "var_weights"): frame[column] for name, column in keywords.items()}
    oracle = sm.GLM(frame["y"], sm.add_constant(frame["x"]), family, **options).fit(tol=1e-13)
    assert_allclose(fit.terms["estimate"], oracle.params, rtol=1e-6)
    assert_allclose(fit.covariance, oracle.cov_params(), rtol=1e-5)
    assert_allclose([fit.summary["deviance"], fit.summary["null_deviance"]], [oracle.deviance, oracle.null_deviance])
    assert_allclose(fit.predict(frame)["fitted"], oracle.fittedvalues, rtol=1e-6)
    if model != "gamma":
        assert_allclose([fit.summary[key] for key in ("aic", "bic")], [oracle.aic, oracle.bic_llf])


def test_gamma_log_likelihood_uses_deviance_dispersion():
    frame = generate_frame("gamma")
    fit = fit_model("gamma", frame)
    dispersion = fit.summary["deviance"] / len(frame)
    expected = stats.gamma.logpdf(frame["y"], 1 / dispersion, scale=fit.rows["fitted"] * dispersion).sum()
    assert_allclose([fit.summary["log_likelihood"], fit.summary["aic"]], [expected, 6 - 2 * expected])


def test_negative_binomial_matches_statsmodels():
    frame = generate_frame("negative_binomial")
    fit = fit_model("negative_binomial", frame, exposure="years")
    oracle = sm.NegativeBinomial(frame["y"], sm.add_constant(frame["x"]), exposure=frame["years"])
    result = oracle.fit(method="newton", disp=False, tol=1e-12)
    assert_allclose([*fit.terms["estimate"], 1 / fit.summary["theta"]], result.params, rtol=1e-6)
    assert_allclose([fit.summary["log_likelihood"], fit.summary["aic"]], [result.llf, result.aic])
    assert_allclose(fit.rate_ratios, np.exp(fit.terms[["estimate", "conf_low", "conf_high"]]))


def test_negative_binomial_of_underdispersed_counts_is_poisson():
    frame = generate_frame("logistic").assign(y=lambda rows: rows["y"] + 3)
    fit = fit_model("negative_binomial", frame)
    assert fit.summary["theta"] == np.inf
    assert "no_overdispersion" in list_note_kinds(fit)
    assert_allclose(fit.terms, fit_model("poisson", frame).terms, rtol=1e-6)


def test_quasi_poisson_is_tweedie_with_power_one():
    frame = generate_frame("negative_binomial")
    quasi = fit_model("poisson", frame, covariance="quasi")
    assert_allclose(quasi.terms, fit_model("tweedie", frame, power=1).terms)
    assert np.isnan(quasi.summary["aic"])
    assert "overdispersion" not in list_note_kinds(quasi)
    assert "overdispersion" in list_note_kinds(fit_model("poisson", frame))


@pytest.mark.parametrize("model", ["logistic", "probit"])
def test_trials_give_same_estimates_as_single_rows(model):
    frame = generate_frame(model).assign(x=lambda rows: rows["x"].round())
    grouped = frame.groupby("x")["y"].agg(y="sum", total="size").reset_index()
    fit = fit_model(model, grouped, trials="total")
    single_fit = fit_model(model, frame)
    assert_allclose(fit.terms, single_fit.terms, rtol=1e-6)
    assert_allclose(fit.summary["pseudo_r2"], single_fit.summary["pseudo_r2"])
    expected = stats.binom.logpmf(grouped["y"], grouped["total"], fit.rows["fitted"]).sum()
    assert_allclose(fit.summary["log_likelihood"], expected)


@pytest.mark.parametrize("keywords", [{}, {"covariance": "HC0"}, {"cluster": "site"}])
def test_multinomial_matches_statsmodels(keywords):
    frame = generate_frame("multinomial")
    fit = fit_model("multinomial", frame, **keywords)
    model = sm.MNLogit(frame["y"].to_numpy(), sm.add_constant(frame["x"].to_numpy()))
    oracle = model.fit(disp=False)
    expected = oracle.cov_params()
    if keywords:
        scores = model.score_obs(oracle.params.ravel("F"))
        if "cluster" in keywords:
            scores = pd.DataFrame(scores).groupby(frame["site"]).sum().to_numpy() * np.sqrt(40 / 39 * 239 / 236)
        expected = expected @ scores.T @ scores @ expected
    assert list(fit.terms.index) == ["1|(Intercept)", "1|x", "2|(Intercept)", "2|x"]
    assert_allclose(fit.terms["estimate"], oracle.params.ravel("F"), rtol=1e-6)
    assert_allclose(fit.covariance, expected, rtol=1e-5)
    assert_allclose([fit.summary["aic"], fit.summary["bic"]], [oracle.aic, oracle.bic])
    assert_allclose(fit.select_probabilities(fit.predict(frame)), oracle.predict(), rtol=1e-6)
    assert list(fit.predict(frame)["predicted_class"]) == list(oracle.predict().argmax(axis=1))


def test_ordinal_matches_statsmodels():
    frame = generate_frame("ordinal").assign(x=lambda rows: rows["x"] + 2)
    names = ["low", "middle", "high"]
    fit = fit_model("ordinal", frame.assign(y=np.take(names, frame["y"])), levels=names)
    model = OrderedModel(frame["y"], frame[["x"]], distr="logit")
    oracle = model.fit(method="newton", disp=False)
    assert list(fit.terms.index) == ["low|middle", "middle|high", "x"]
    thresholds = model.transform_threshold_params(oracle.params)[1:-1]
    assert_allclose(fit.terms["estimate"], [*thresholds, oracle.params["x"]], rtol=1e-5)
    assert_allclose(fit.terms["std_error"].iloc[[2, 0]], oracle.bse.iloc[:2], rtol=1e-4)
    assert_allclose(fit.summary["log_likelihood"], oracle.llf)
    assert_allclose(fit.select_probabilities(fit.rows), oracle.predict(), rtol=1e-5)


@pytest.mark.parametrize("model", ["multinomial", "ordinal"])
@pytest.mark.parametrize("keywords", [{}, {"cluster": "site"}])
def test_two_classes_give_logistic_fit(model, keywords):
    frame = generate_frame("logistic")
    fit, expected = (fit_model(name, frame, **keywords) for name in (model, "logistic"))
    columns = ["fitted", "conf_low", "conf_high"]
    assert_allclose(fit.terms.iloc[1], expected.terms.iloc[1], rtol=1e-5)
    assert_allclose(fit.predict(frame)[columns], expected.predict(frame)[columns], rtol=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("keywords", [{}, {"covariance": "HC1"}, {"cluster": "site"}])
def test_frequency_equals_repeated_rows(model, keywords):
    frame = generate_frame(model)
    fit = fit_model(model, frame, frequency="count", **keywords)
    expected = fit_model(model, frame.loc[frame.index.repeat(frame["count"])], **keywords)
    assert_allclose(fit.terms, expected.terms, rtol=1e-4)
    keys = [key for key, value in expected.summary.items() if isinstance(value, int | float)]
    assert_allclose([fit.summary[key] for key in keys], [expected.summary[key] for key in keys], rtol=1e-6)


def test_robust_errors_match_statsmodels():
    frame = generate_frame("negative_binomial")
    oracle = sm.GLM(frame["y"], sm.add_constant(frame["x"]), sm.families.Poisson())
    expected = oracle.fit(cov_type="HC0", tol=1e-13).bse
    assert_allclose(fit_model("poisson", frame, covariance="HC0").terms["std_error"], expected, rtol=1e-6)
    expected = oracle.fit(cov_type="cluster", cov_kwds={"groups": frame["site"]}, tol=1e-13).bse
    assert_allclose(fit_model("poisson", frame, cluster="site").terms["std_error"], expected, rtol=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_term_of_one_cluster_has_no_clustered_error(model):
    frame = generate_frame(model).assign(
        z=lambda rows: (rows["site"] == 3) * rows["years"], site=lambda rows: rows["site"] % 4
    )
    fit = fit_model(model, frame, ["x", "z"], cluster="site")
    assert np.isnan(fit.terms["std_error"].iloc[-1])
    assert np.isfinite(fit.terms["std_error"].iloc[-2])
    assert "lone_cluster" in list_note_kinds(fit)


@pytest.mark.parametrize("model", [name for name in MODELS if name != "gamma"])
@pytest.mark.parametrize("covariance", ["classical", "HC0"])
def test_level_with_only_lowest_value_loses_only_its_terms(model, covariance):
    frame = generate_frame(model).assign(g=lambda rows: np.where(rows["site"] < 4, "b", "a"))
    is_separated = frame["g"] == "b"
    frame["y"] = frame["y"].mask(is_separated, 0)
    fit = fit_model(model, frame, ["x", "g"], covariance=covariance)
    expected = fit_model(model, frame[~is_separated], covariance=covariance)
    assert "separation" in list_note_kinds(fit)
    assert fit.terms.drop(expected.terms.index).isna().all(axis=None)
    assert_allclose(fit.terms.loc[expected.terms.index], expected.terms, rtol=1e-4)
    new_rows = frame.assign(x=frame["x"] + 0.1)
    assert_allclose(
        fit.predict(new_rows)["fitted"], expected.predict(new_rows)["fitted"].mask(is_separated, 0), rtol=1e-6
    )


@pytest.mark.parametrize("model", ["multinomial", "ordinal"])
def test_completely_separated_classes_are_predicted_without_estimates(model):
    fit = fit_model(model, pd.DataFrame({"x": [1, 2, 4, 5, 7, 8], "y": [0, 0, 1, 1, 2, 2]}))
    assert fit.summary["separation"] == "complete"
    assert fit.terms.isna().all(axis=None)
    predicted = fit.predict(pd.DataFrame({"x": [0, 2.2, 4.5, 6.8, 9]}))
    assert list(predicted["predicted_class"]) == [0, 0, 1, 2, 2]
    assert_allclose(fit.select_probabilities(predicted).sum(axis=1), 1)


def test_separated_first_class_leaves_odds_of_other_classes():
    frame = generate_frame("logistic")
    distant = pd.DataFrame({"x": [10.0, 11, 12], "y": -1})
    fit = fit_model("multinomial", pd.concat([frame, distant]))
    assert fit.summary["separation"] == "quasi-complete"
    assert_allclose(fit.predict(frame)["fitted"], fit_model("logistic", frame).rows["fitted"], rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "changes", "keywords", "message"),
    [
        ("poisson", {"y": 0.5}, {}, "y is 0.5 in row 0.*exposure"),
        ("negative_binomial", {"y": 0.5}, {}, "y is 0.5 in row 0"),
        ("poisson", {"years": 0}, {"exposure": "years"}, "years is 0 in row 0.*exposure"),
        ("gamma", {"y": 0}, {}, "y is 0 in row 0.*Tweedie"),
        ("probit", {"y": 4}, {"trials": "count"}, "y is 4 and count is . in row 0"),
        ("logistic", {"y": 0.5}, {"trials": "count"}, "not their proportion"),
        ("logistic", {}, {"trials": "count", "penalty": 1}, "Remove penalty"),
        ("ordinal", {"y": list("abc") * 80}, {}, "no known order"),
        ("ordinal", {}, {"levels": [0, 1]}, "y has 2, which levels omits"),
        ("ordinal", {}, {"levels": [0, 1, 2, 1]}, "repeats"),
        ("ordinal", {}, {"intercept": False}, "Keep the intercept"),
        ("multinomial", {"y": 1}, {}, "y has 1 value"),
    ],
)
def test_unusable_input_names_column_and_remedy(model, changes, keywords, message):
    with pytest.raises(DataError, match=message):
        fit_model(model, generate_frame(model).assign(**changes), **keywords)


def test_suitable_models_follow_kind_of_target():
    assert analysis.suitable_models(pd.Series(list("abc") * 9)) == ["multinomial", "ordinal"]
    for values, expected in [([0, 1, 2], {"poisson", "ordinal"}), ([1.5, 2, 3], {"gamma"}), ([-1, 0.5, 2], set())]:
        names = analysis.suitable_models(pd.Series(values * 9))
        assert names[0] == "ols"
        assert {"poisson", "gamma", "ordinal"}.intersection(names) == expected


def test_comparison_scores_every_class():
    frame = generate_frame("multinomial")
    training, test = frame[:160], frame[160:]
    models = {name: {"target": "y", "predictors": ["x"], "model": name} for name in ("multinomial", "ols")}
    fit = fit_model("multinomial", training)
    probabilities = fit.select_probabilities(fit.predict(test)).to_numpy()
    scores = analysis.score_test(training, test, {"multinomial": models["multinomial"]}).scores.loc["multinomial"]
    assert_allclose(scores["brier"], ((probabilities - np.eye(3)[test["y"]]) ** 2).sum(axis=1).mean())
    assert_allclose(scores["log_loss"], -np.log(probabilities[np.arange(80), test["y"]]).mean())
    rmse = analysis.score_test(training, test, models).scores.loc["multinomial", "rmse"]
    assert_allclose(rmse**2, ((probabilities @ [0, 1, 2] - test["y"]) ** 2).mean())


def test_comparison_scores_successes_out_of_trials():
    frame = generate_frame("logistic").assign(y=lambda rows: rows["y"] * rows["count"])
    keywords = {"target": "y", "predictors": ["x"], "model": "logistic", "trials": "count"}
    errors = regcore.fit(frame, **keywords).rows["fitted"] * frame["count"] - frame["y"]
    assert_allclose(analysis.score_test(frame, frame, {"a": keywords}).scores.loc["a", "mae"], errors.abs().mean())


@pytest.mark.parametrize(
    "case_id",
    [
        "poisson",
        "poisson_exposure",
        "gamma",
        "probit",
        "binomial_trials",
        "logistic_clustered",
        "negative_binomial",
        "multinomial",
        "ordinal",
    ],
)
def test_fit_matches_r(case_id):
    case = next(case for case in load_json("applied/cases.json")["cases"] if case["id"] == case_id)
    fit = regcore.fit(pd.read_csv(get_path(f"applied/{case['dataset']}")), **case["keywords"])
    for key, expected in case["expected"].items():
        actual = fit.summary if key == "summary" else fit.terms[key]
        assert_allclose([actual[name] for name in expected], list(expected.values()), rtol=case["rtol"])


@pytest.mark.exhaustive
@pytest.mark.parametrize("model", MODELS)
def test_intervals_cover_true_values(model):
    eta = 0.3 + SLOPE
    probabilities = {
        "logistic": special.expit(eta),
        "probit": special.ndtr(eta),
        "multinomial": special.softmax([0, -1 / 3, eta])[2],
        "ordinal": special.expit(eta - 1),
    }
    true_values = np.array([SLOPE, probabilities.get(model, np.exp(eta))])
    new_row = pd.DataFrame({"x": [1.0]})
    is_covered = []
    for seed in range(800):
        fit = fit_model(model, generate_frame(model, 300, seed))
        limits = [table[["conf_low", "conf_high"]].to_numpy()[-1] for table in (fit.terms, fit.predict(new_row))]
        low, high = np.transpose(limits)
        is_covered.append((low < true_values) & (true_values < high))
    assert_allclose(np.mean(is_covered, axis=0), 0.95, atol=0.02)


@pytest.mark.parametrize("model", ["poisson", "negative_binomial", "gamma"])
def test_prediction_intervals_cover_new_rows(model):
    training, test = (generate_frame(model, 2000, seed) for seed in (0, 1))
    predicted = fit_model(model, training).predict(test)
    coverage = test["y"].between(predicted["pred_low"], predicted["pred_high"]).mean()
    # The limits of small counts are whole numbers, which cover more than their level.
    assert 0.93 < coverage < (0.97 if model == "gamma" else 0.997)
