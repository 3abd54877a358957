"""Absorbed factors against dummies, instruments against their formulas, and AR(1) errors against dense GLS."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize

import regcore
from regcore import DataError
from regcore.diagnostics import diagnose
from regcore.linalg import absorption
from tests.reference import load_applied_case
from tests.regcore.models.helpers import list_note_kinds
from tests.regcore.models.linear.panel import INSTRUMENTS, PREDICTORS, assert_same_slopes, fit_panel, make_panel

PANEL = make_panel()


@pytest.mark.parametrize("factors", [["firm"], ["year", "firm"], ["firm", "site", "year", "shift"]], ids=str)
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"weights": "w", "covariance": "HC3"},
        {"cluster": "batch", "covariance": "CR2"},
        {"instruments": INSTRUMENTS},
    ],
    ids=str,
)
def test_absorbed_fit_equals_fit_with_dummies(factors, keywords):
    fit = pickle.loads(pickle.dumps(fit_panel(PANEL, absorb=factors, **keywords)))
    expected = fit_panel(PANEL, factors, **keywords)
    assert list(fit.terms.index) == list(fit.vif.index) == PREDICTORS
    assert_same_slopes(fit, expected)
    assert_allclose(fit.rows, expected.rows, rtol=1e-7)
    for name in ("df_residual", "sigma", "r2", "adj_r2", "aic"):
        assert_allclose(fit.summary[name], expected.summary[name])
    new_rows = PANEL.assign(x=PANEL["x"] / 2, year=PANEL["year"].to_numpy()[::-1])
    column_count = 1 if "covariance" in keywords else 5
    assert_allclose(fit.predict(new_rows).iloc[:, :column_count], expected.predict(new_rows).iloc[:, :column_count])


def test_cr2_with_nested_factor_equals_fit_with_dummies():
    fit = fit_panel(PANEL, absorb=["firm", "year"], cluster="site", covariance="CR2", weights="w")
    assert_same_slopes(fit, fit_panel(PANEL, ["firm", "year"], cluster="site", covariance="CR2", weights="w"), 1e-6)


@pytest.mark.parametrize("setting", ["MAX_DIRECT_LEVEL_COUNT", "_MAX_DENSE_CELLS_PER_ROW"])
def test_sparse_solvers_handle_disconnected_levels(setting, monkeypatch):
    frame = PANEL.assign(year=PANEL["year"] + np.where(PANEL["site"] < "site3", "a", "b"))
    expected = fit_panel(frame, ["firm", "year"], weights="w")
    monkeypatch.setattr(absorption, setting, 0)
    monkeypatch.setattr(absorption, "_MAX_BLOCK_CELLS", 50)
    fit = fit_panel(frame, absorb=["firm", "year"], weights="w")
    assert_same_slopes(fit, expected)
    if setting == "MAX_DIRECT_LEVEL_COUNT":
        with pytest.raises(DataError, match="HC3 needs leverages"):
            fit_panel(frame, absorb=["firm", "year"], covariance="HC3")
    else:
        assert_allclose(fit.rows, expected.rows)
    new_rows = frame[:3].assign(x=0.0, u=0.0, firm=["firm0", "firm0", "new"], year=["year1a", "year1b", "year1a"])
    predicted = fit.predict(new_rows)
    assert predicted["extrapolated"].tolist() == [False, True, False]
    assert predicted["unseen_category"].tolist() == predicted["fitted"].isna().tolist() == [False, False, True]


def test_term_that_factors_determine_is_aliased():
    frame = PANEL.assign(age=PANEL["firm"].str[4:].astype(int) * 0.1 + PANEL["year"].str[4:].astype(int) + 2000)
    fit = fit_panel(frame, ["age"], absorb=["firm", "year"])
    assert fit.terms.loc["age"].isna().all()
    assert "aliased" in list_note_kinds(fit)
    assert_same_slopes(fit, fit_panel(frame, absorb=["firm", "year"]))


def test_singleton_level_does_not_change_hc3_errors():
    frame = pd.concat([PANEL, PANEL[:1].assign(firm="other")], ignore_index=True)
    assert_same_slopes(*(fit_panel(rows, absorb=["firm"], covariance="HC3") for rows in (frame, PANEL)))


def test_treatment_of_one_absorbed_cluster_has_no_standard_error():
    frame = PANEL.assign(treated=1.0 * ((PANEL["firm"] == "firm3") & (PANEL["year"] > "year2")))
    fit = fit_panel(frame, ["treated"], absorb=["firm", "year"], cluster="firm")
    assert fit.terms["std_error"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("covariance", ["classical", "HC1"])
def test_two_stage_fit_matches_formulas(covariance, intercept):
    fit = fit_panel(PANEL, instruments=INSTRUMENTS, covariance=covariance, intercept=intercept)
    constant = ["one"] if intercept else []
    x, z = (PANEL.assign(one=1.0)[constant + names].to_numpy() for names in (PREDICTORS, ["u", "z1", "z2"]))
    influence = np.linalg.pinv(z @ np.linalg.pinv(z) @ x)
    estimates = influence @ PANEL["y"]
    squares = (PANEL["y"] - x @ estimates).to_numpy() ** 2 * len(x) / (len(x) - x.shape[1])
    assert_allclose(fit.terms["estimate"], estimates)
    assert_allclose(fit.covariance, influence * (squares if covariance == "HC1" else squares.mean()) @ influence.T)
    first_stage = sm.OLS(PANEL["x"], z).fit(cov_type=covariance.replace("classical", "nonrobust"))
    expected = first_stage.f_test(np.eye(z.shape[1])[-2:])
    assert_allclose(fit.first_stage.loc["x"], [expected.fvalue, 2, expected.df_denom, expected.pvalue])
    assert_allclose(fit.summary["first_stage_f"], expected.fvalue)
    assert_allclose(fit.predict(PANEL[PREDICTORS])["fitted"], x @ estimates)


def test_every_term_of_instrumented_predictor_is_endogenous():
    frame = PANEL.assign(product=PANEL["x"] * PANEL["u"], zu=PANEL["z1"] * PANEL["u"])
    fit = fit_panel(frame, interactions=[("x", "u")], instruments={"x": ["z1", "zu"]})
    assert_same_slopes(fit, fit_panel(frame, ["product"], instruments={"x": ["z1"], "product": ["zu"]}))
    assert list(fit.first_stage.index) == ["x", "x:u"]


def test_transformed_predictor_in_formula_is_endogenous():
    frame = PANEL.assign(level=np.exp(PANEL["x"]))
    expected = fit_panel(frame, instruments=INSTRUMENTS).terms["std_error"]
    for formula in ("y ~ log(level) + u", "y ~ I(2 * log(level) - log(level)) + u"):
        fit = regcore.fit(frame, formula=formula, instruments={"level": ["z1", "z2"]})
        assert_allclose(fit.terms["std_error"], expected)


@pytest.mark.parametrize("case_id", ["weighted", "hc1", "newey_west", "absorbed", "two_stage"])
def test_fit_matches_r(case_id):
    frame, case = load_applied_case(case_id)
    fit = regcore.fit(frame, **case["keywords"])
    for name, expected in case["expected"].items():
        actual = {key: fit.summary[key] for key in expected} if name == "summary" else fit.terms[name].to_dict()
        assert actual == pytest.approx(expected, rel=case["rtol"])


def test_weak_instrument_gets_note():
    assert "weak_instruments" in list_note_kinds(fit_panel(PANEL, instruments={"x": ["shift"]}))
    assert "weak_instruments" not in list_note_kinds(fit_panel(PANEL, instruments=INSTRUMENTS))


@pytest.mark.parametrize("weights", [None, "w"])
def test_ar1_matches_dense_restricted_likelihood_across_missing_rows(weights):
    frame = PANEL[:60].assign(y=lambda rows: rows["y"].rolling(4, 1).sum().mask(rows.index.isin([7, 8, 30])))
    fit = fit_panel(frame, autocorrelation="ar1", weights=weights)
    used = frame.dropna()
    times = used.index.to_numpy()
    scales = used["w"].to_numpy() ** -0.5 if weights else np.ones(len(used))

    def build_model(rho):
        covariance = rho ** np.abs(times - times[:, None]) * np.outer(scales, scales)
        return sm.GLS(used["y"], sm.add_constant(used[PREDICTORS]), covariance)

    def compute_deviance(rho):
        model = build_model(rho)
        determinants = np.linalg.slogdet(model.sigma)[1] + np.linalg.slogdet(model.wexog.T @ model.wexog)[1]
        return model.df_resid * np.log(model.fit().ssr) + determinants

    rho = optimize.minimize_scalar(compute_deviance, bounds=(-0.99, 0.99), options={"xatol": 1e-9}).x
    expected = build_model(rho).fit()
    assert_allclose([fit.summary["rho"], fit.summary["log_likelihood"]], [rho, expected.llf], rtol=1e-6)
    assert_allclose(fit.terms[["estimate", "std_error"]].T, [expected.params, expected.bse], rtol=1e-5)
    assert_allclose(fit.predict(used)["fitted"], fit.rows["fitted"])


@pytest.mark.parametrize(
    "keywords",
    [
        {"absorb": ["firm", "year"]},
        {"absorb": ["year"], "cluster": "firm", "covariance": "CR2"},
        {"instruments": INSTRUMENTS},
        {"autocorrelation": "ar1"},
        {"covariance": "HAC"},
        {"frequency": "count"},
    ],
    ids=str,
)
def test_degenerate_table_gives_fit_or_data_error(keywords):
    exact = PANEL.assign(y=PANEL["x"] * 0.1)
    for frame in (PANEL[:1], PANEL[:3], PANEL[:6], PANEL.assign(x=1.0, u=2.0), PANEL.assign(y=0.1), exact):
        try:
            fit = fit_panel(frame, **keywords)
        except DataError:
            continue
        assert fit.notes or fit.terms.notna().all(axis=None)
        assert not np.isinf(fit.terms).any(axis=None)
        assert len(fit.predict(frame)) == len(frame)
        assert len(diagnose(fit, time_ordered=True, group=frame["shift"])) == 6
    assert fit_panel(exact, **keywords).terms["std_error"].isna().all()
