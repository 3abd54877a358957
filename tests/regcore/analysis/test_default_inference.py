import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import signal

import regcore
from regcore import analysis
from regcore.analysis.default_inference import compute_classical_terms
from regcore.diagnostics import diagnose


def generate_groups(rng, count=8, size=30, name="subject", sd=1.0, labels=None):
    codes = np.repeat(np.arange(count), size)
    y = rng.normal(0, sd, count)[codes] + rng.normal(size=len(codes))
    return pd.DataFrame({name: codes + 1 if labels is None else np.array(labels)[codes], "x": codes % 2, "y": y})


def generate_spread(rng, n=100, compute_sd=np.abs, slope=0.0):
    x = rng.normal(size=n)
    return pd.DataFrame({"x": x, "y": slope * x + compute_sd(x) * rng.normal(size=n)})


def generate_series(rng, n=100, rho=0.8, name="year", start=1925):
    x, y = signal.lfilter([1], [1, -rho], rng.normal(size=(2, n + 50)))[:, 50:]
    return pd.DataFrame({name: start + np.arange(n), "x": x, "y": y})


def generate_counts(rng, n=100):
    return pd.DataFrame({"x": rng.normal(size=n), "y": rng.negative_binomial(1, 0.2, n)})


def generate_clean(rng, n=60, slope=0.0):
    return generate_spread(rng, n, np.ones_like, slope).assign(z=rng.normal(size=n), age=rng.integers(20, 35, n))


DEPENDENT_TABLES = {
    "eight subjects": (generate_groups, {"covariance": "CR2", "cluster": "subject"}),
    "eight numbered": (lambda rng: generate_groups(rng, name="q"), {"cluster": "q"}),
    "eight lettered": (lambda rng: generate_groups(rng, name="q", labels=list("abcdefgh")), {"cluster": "q"}),
    "thirty numbered": (lambda rng: generate_groups(rng, 30, 10, "q"), {"cluster": "q", "predictors": ["x"]}),
    "thirty shuffled": (
        lambda rng: generate_groups(rng, 30, 10, "q").sample(frac=1, random_state=rng),
        {"cluster": "q"},
    ),
    "spread on both sides": (generate_spread, {"covariance": "HC3"}),
    "spread on one side": (lambda rng: generate_spread(rng, compute_sd=np.exp), {"covariance": "HC3"}),
    "years": (generate_series, {"autocorrelation": "ar1"}),
    "numbered steps": (lambda rng: generate_series(rng, name="q", start=1), {"autocorrelation": "ar1"}),
    "counts": (generate_counts, {"model": "poisson", "covariance": "quasi"}),
}
SUBTLE_TABLES = {
    "weak subjects": lambda rng: generate_groups(rng, sd=0.2),
    "short spread": lambda rng: generate_spread(rng, 30),
    "short series": lambda rng: generate_series(rng, 30, 0.5),
    "short trend": lambda rng: generate_series(rng, 40, 0.6).drop(columns="x").rename(columns={"year": "x"}),
}


def fit_first_model(frame):
    return regcore.fit(frame, **analysis.first_model(frame, "y")[0])


@pytest.mark.parametrize("kind", DEPENDENT_TABLES)
def test_first_model_selects_inference_and_reports_classical_errors(kind):
    generate, expected = DEPENDENT_TABLES[kind]
    frame = generate(np.random.default_rng(1))
    keywords, notes = analysis.first_model(frame, "y")
    assert {name: keywords.get(name) for name in expected} == expected
    assert "because" in notes[-1].message
    classical = regcore.fit(frame, "y", keywords["predictors"], keywords["model"]).terms["std_error"]
    np.testing.assert_allclose(compute_classical_terms(regcore.fit(frame, **keywords))["std_error"], classical)


def test_clean_table_keeps_textbook_errors():
    frame = generate_clean(np.random.default_rng(1), slope=1)
    expected = smf.ols("y ~ x + z + age", frame).fit().bse
    np.testing.assert_allclose(fit_first_model(frame).terms["std_error"], expected)


def test_curved_integer_measurement_is_not_a_group_or_a_series():
    rng = np.random.default_rng(0)
    age = np.repeat(np.arange(20, 50), 5)
    frame = pd.DataFrame({"age": age, "x": rng.normal(size=150), "y": (age - 35) ** 2 / 20 + rng.normal(size=150)})
    keywords, _ = analysis.first_model(frame, "y")
    assert keywords["predictors"] == ["age", "x"]
    assert keywords.keys().isdisjoint({"cluster", "autocorrelation"})


@pytest.mark.parametrize(
    ("generate", "split"), [(generate_groups, {"group": "subject"}), (generate_series, {"time": "year"})]
)
def test_comparison_infers_folds(generate, split):
    frame = generate(np.random.default_rng(1))
    models = {"line": {"target": "y", "predictors": ["x"]}}
    scores = analysis.compare(frame, models).scores
    chosen = analysis.compare(frame, {"first": analysis.first_model(frame, "y")[0]})
    assert chosen.scores["rmse"].notna().all()
    assert scores.equals(analysis.compare(frame, models, **split).scores)
    assert not scores.equals(analysis.compare(frame, models, time=False).scores)


def test_integer_codes_are_categories_and_identifiers_are_omitted():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": rng.permutation(40), "Unnamed: 0": [*range(20)] * 2, "region_code": [1, 2, 3, 4] * 10})
    frame["y"] = rng.normal(size=40)
    assert analysis.first_model(frame, "y")[0]["categorical"] == ["region_code"]
    fit = regcore.fit(frame, "y")
    messages = {note.kind: note.message for note in fit.notes}
    assert fit.spec.terms.predictors == ("region_code",)
    assert "categor" in messages["category_codes"]
    assert "id and Unnamed: 0" in messages["left_out"]
    assert "id" in regcore.fit(frame, "y", ["id"]).terms.index


def test_logged_target_with_unequal_spread_predicts_labeled_medians():
    rng = np.random.default_rng(0)
    sds = np.array([0.2, 1.2])
    frame = pd.DataFrame({"kind": np.repeat(["a", "b"], 2000), "y": np.exp(rng.normal(1, np.repeat(sds, 2000)))})
    new = pd.DataFrame({"kind": ["a", "b", "unseen"]})
    predictions = analysis.predict(regcore.fit(frame, "y", log=["y"]), new)
    assert set(predictions["estimate_type"]) == {"median"}
    np.testing.assert_allclose(predictions["fitted"][:2], np.e, rtol=0.07)
    np.testing.assert_allclose(np.log(predictions["pred_high"] / predictions["fitted"])[:2], 1.96 * sds, rtol=0.07)
    np.testing.assert_allclose(
        np.log(predictions["conf_high"] / predictions["fitted"])[:2], 1.96 * sds / 2000**0.5, rtol=0.07
    )
    frame["y"] = np.exp(rng.normal(1, 1, 4000))
    predictions = analysis.predict(regcore.fit(frame, "y", log=["y"]), new)
    assert set(predictions["estimate_type"]) == {"mean"}
    np.testing.assert_allclose(predictions["fitted"][:2], np.exp(1.5), rtol=0.07)


@pytest.mark.parametrize("rare_count", [1, 2, 3])
def test_rare_category_seldom_alarms_influence_check(rare_count):
    rng = np.random.default_rng(0)
    kinds = ["rare"] * rare_count + ["a"] * 15 + ["b"] * (15 - rare_count)
    frames = (generate_spread(rng, 30, np.ones_like).assign(kind=kinds) for _ in range(25))
    assert sum(diagnose(regcore.fit(frame, "y"))["influence"].alarm for frame in frames) <= 2


def test_spread_check_detects_growth_on_both_sides():
    rng = np.random.default_rng(0)
    assert all(diagnose(regcore.fit(generate_spread(rng), "y"))["spread"].alarm for _ in range(20))


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "kind", ["eight subjects", "thirty numbered", "spread on both sides", "years", "counts", *SUBTLE_TABLES]
)
def test_false_positive_rate_is_at_most_ten_percent(kind):
    generate = SUBTLE_TABLES.get(kind) or DEPENDENT_TABLES[kind][0]
    rng = np.random.default_rng(0)
    rate = np.mean([fit_first_model(generate(rng)).terms.loc["x", "p_value"] < 0.05 for _ in range(300)])
    print(f"{kind}: {rate:.1%}")
    assert 0.01 <= rate <= 0.1


@pytest.mark.exhaustive
def test_clean_tables_keep_classical_errors_and_power():
    rng = np.random.default_rng(0)
    frames = [generate_clean(rng, slope=0.35) for _ in range(300)]
    fits = [fit_first_model(frame) for frame in frames]
    classical_rate = np.mean([not fit.spec.parameters for fit in fits])
    power, classical_power = (
        np.mean([fit.terms.loc["x", "p_value"] < 0.05 for fit in group])
        for group in (fits, [regcore.fit(frame, "y") for frame in frames])
    )
    print(f"classical in {classical_rate:.1%}; power {power:.1%} against {classical_power:.1%}")
    assert classical_rate >= 0.9
    assert power >= classical_power - 0.02


def test_single_row_category_keeps_other_robust_errors():
    frame = generate_spread(np.random.default_rng(1)).assign(kind=["rare"] + ["common"] * 99)
    errors = fit_first_model(frame).terms["std_error"]
    assert errors["x"] == pytest.approx(smf.ols("y ~ x", frame[1:]).fit(cov_type="HC2").bse["x"])
    assert np.isnan(errors["kind=rare"])


def test_series_with_unequal_spread_gets_both_corrections():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    frame = pd.DataFrame(
        {"year": range(1800, 2000), "x": x, "y": signal.lfilter([1], [1, -0.6], x * rng.normal(size=200))}
    )
    assert fit_first_model(frame).spec.parameters == {"autocorrelation": "ar1", "covariance": "HC3"}
