"""Weights, frequencies and robust covariances, against statsmodels and the definitions in dense matrices."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from regcore import DataError
from tests.regcore.models.linear.panel import INSTRUMENTS, PREDICTORS, assert_same_slopes, fit_panel, make_panel

PANEL = make_panel()
MATRIX = sm.add_constant(PANEL[PREDICTORS])


@pytest.mark.parametrize("covariance", ["classical", "HC0", "HC1", "HC2", "HC3", "HAC", "cluster"])
def test_weighted_covariance_matches_statsmodels(covariance):
    keywords, options = {
        "HAC": ({"covariance": "HAC", "lags": 3}, {"maxlags": 3, "use_correction": True}),
        "cluster": ({"cluster": "batch"}, {"groups": PANEL["batch"]}),
    }.get(covariance, ({"covariance": covariance}, None))
    model = sm.WLS(PANEL["y"], MATRIX, PANEL["w"])
    expected = model.fit(cov_type=covariance.replace("classical", "nonrobust"), cov_kwds=options, use_t=True)
    fit = fit_panel(PANEL, weights="w", **keywords)
    assert_allclose(fit.covariance, expected.cov_params(), rtol=1e-9)
    assert_allclose(fit.terms[["estimate", "p_value"]].T, [expected.params, expected.pvalues], rtol=1e-8)
    assert_allclose(fit.estimates.compute_classical_errors(), model.fit().bse)
    actual = [fit.summary[name] for name in ("r2", "adj_r2", "f", "log_likelihood")]
    assert_allclose(actual, [expected.rsquared, expected.rsquared_adj, expected.fvalue, expected.llf])


def test_prediction_interval_uses_weight_of_new_row():
    fit = fit_panel(PANEL, weights="w")
    expected = sm.WLS(PANEL["y"], MATRIX, PANEL["w"]).fit().get_prediction(MATRIX, weights=PANEL["w"]).summary_frame()
    assert_allclose(fit.predict(PANEL).iloc[:, :5], expected.drop(columns="mean_se"))
    unweighted = fit.predict(PANEL[PREDICTORS])
    assert unweighted["pred_low"].isna().all()
    assert_allclose(unweighted["conf_low"], expected["mean_ci_lower"])


@pytest.mark.parametrize(
    "keywords",
    [
        {"weights": "w"},
        {"covariance": "HC1"},
        {"covariance": "HC3", "weights": "w"},
        {"cluster": "firm"},
        {"cluster": "firm", "covariance": "CR2"},
        {"absorb": ["firm", "year"], "covariance": "HC2"},
        {"instruments": INSTRUMENTS, "covariance": "HC0"},
    ],
    ids=str,
)
def test_frequency_equals_repeated_rows(keywords):
    fit = fit_panel(PANEL, frequency="count", **keywords)
    expected = fit_panel(PANEL.loc[PANEL.index.repeat(PANEL["count"])], **keywords)
    assert_same_slopes(fit, expected)
    assert fit.summary == pytest.approx(expected.summary, nan_ok=True)
    assert_allclose(fit.rows, expected.rows[~expected.rows.index.duplicated()], rtol=1e-8)
    assert_allclose(fit.predict(PANEL).iloc[:, :5], expected.predict(PANEL).iloc[:, :5])


def compute_dense_cr2(matrix, y, labels, contrasts):
    """Return the CR2 covariance of `contrasts` and its Wishart degrees of freedom, from n × n matrices."""
    bread = np.linalg.inv(matrix.T @ matrix)
    annihilator = np.eye(len(y)) - matrix @ bread @ matrix.T
    maps = []
    for label in np.unique(labels):
        rows = labels == label
        values, vectors = np.linalg.eigh(annihilator[np.ix_(rows, rows)])
        maps.append(contrasts @ bread @ matrix[rows].T @ (vectors / np.sqrt(values)) @ vectors.T @ annihilator[rows])
    maps = np.array(maps)
    whitened = np.linalg.inv(np.linalg.cholesky(contrasts @ bread @ contrasts.T)) @ maps
    forms = np.einsum("gsi,gtj->stij", whitened, whitened)
    total_variance = ((forms + forms.mT) ** 2).sum() / 2
    return (maps @ y).T @ (maps @ y), len(contrasts) * (len(contrasts) + 1) / total_variance


def test_cr2_matches_dense_definition():
    frame = PANEL.assign(unit=np.repeat(np.arange(9), [1, 2, 2, 3, 4, 10, 18, 30, 50]))
    fit = fit_panel(frame, cluster="unit", covariance="CR2")
    arguments = (MATRIX.to_numpy(), frame["y"].to_numpy(), frame["unit"].to_numpy())
    assert_allclose(fit.covariance, compute_dense_cr2(*arguments, np.eye(3))[0])
    assert_allclose(fit.estimates.df, [compute_dense_cr2(*arguments, row[None])[1] for row in np.eye(3)])

    covariance, wishart_df = compute_dense_cr2(*arguments, np.eye(3)[1:])
    slopes = fit.estimates.values[1:]
    statistic = slopes @ np.linalg.solve(covariance, slopes) / 2 * (wishart_df - 1) / wishart_df
    assert_allclose([fit.summary["f"], fit.summary["f_p_value"]], [statistic, stats.f.sf(statistic, 2, wishart_df - 1)])

    variance, df = compute_dense_cr2(*arguments, MATRIX.to_numpy()[:1])
    predicted = fit.predict(frame).iloc[0]
    assert_allclose(predicted["conf_high"] - predicted["fitted"], stats.t.ppf(0.975, df) * np.sqrt(variance.item()))


def test_cr2_handles_clusters_too_large_for_square_matrices():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400_000, 3)), columns=["y", *PREDICTORS]).assign(unit=np.arange(400_000) % 4)
    assert_allclose(fit_panel(frame, cluster="unit", covariance="CR2").estimates.df, 3, rtol=1e-3)


@pytest.mark.parametrize(
    "keywords",
    [
        {"covariance": "CR2", "cluster": "firm"},
        {"covariance": "HAC"},
        {"absorb": ["firm", "year"]},
        {"instruments": INSTRUMENTS, "absorb": ["firm"], "cluster": "firm"},
        {"autocorrelation": "ar1"},
    ],
    ids=str,
)
def test_tests_are_invariant_to_units_and_reversal(keywords):
    shifted = {name: PANEL[name] * 1e4 + 1e9 for name in ("y", "x", "z1")}
    transformed = PANEL.assign(**shifted, u=PANEL["u"] * 1e-30, w=PANEL["w"] * 1e-12)[::-1]
    actual, expected = (fit_panel(frame, weights="w", **keywords) for frame in (transformed, PANEL))
    columns = ["statistic", "p_value"]
    assert_allclose(actual.terms.loc[PREDICTORS, columns], expected.terms.loc[PREDICTORS, columns], rtol=1e-4)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariance": "CR2"}, "need clusters"),
        ({"lags": 2}, "lags applies only"),
        ({"covariance": "HAC", "lags": 120}, "fewer lags"),
        ({"covariance": "HAC", "cluster": "firm"}, "Remove cluster"),
        ({"covariance": "HAC", "frequency": "count"}, "Remove frequency"),
        ({"frequency": "w"}, "w is .* whole number"),
        ({"weights": "z1"}, "z1 is .* negative"),
        ({"autocorrelation": "ar1", "absorb": ["firm"]}, "combined with absorb"),
        ({"autocorrelation": "ar1", "cluster": "firm"}, "combined with cluster"),
        ({"absorb": ["y"]}, "y is the target"),
        ({"absorb": ["z1"]}, "z1 is different in every row"),
        ({"absorb": ["firm"], "intercept": False}, "intercept"),
        ({"absorb": ["absent"]}, "no column named “absent”"),
        ({"instruments": {"z1": ["z2"]}}, "“z1” in instruments must be a predictor"),
        ({"instruments": {"x": []}}, "too few instruments for x"),
        ({"instruments": {"x": ["u"]}}, "too few instruments for x"),
        ({"instruments": {"x": ["z1"], "u": ["z1"]}}, "too few instruments for x and u"),
        ({"instruments": {"x": ["site"]}, "absorb": ["firm"]}, "too few instruments for x"),
        ({"instruments": {"x": ["y"]}}, "y is the target"),
    ],
    ids=str,
)
def test_unusable_keywords_raise_data_error(keywords, message):
    with pytest.raises(DataError, match=message):
        fit_panel(PANEL, **keywords)
