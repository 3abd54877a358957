import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import regcore
from regcore import DataError, analysis
from regcore.diagnostics import diagnose

KEYWORDS = {"target": "y", "predictors": ["treated", "day"]}


@pytest.fixture
def visits():
    rng = np.random.default_rng(2)
    subject = np.repeat(range(24), rng.integers(3, 9, 24))
    day = rng.uniform(0, 9, len(subject))
    y = day + rng.normal(0, 3, 24)[subject] + rng.normal(size=len(subject))
    return pd.DataFrame({"subject": subject, "treated": subject % 2, "day": day, "y": y})


def test_term_determined_by_one_cluster_has_no_standard_error(visits):
    visits["treated"] = (visits["subject"] == 3) * 1.0
    fit = regcore.fit(visits, **KEYWORDS, cluster="subject")
    baseline = sm.OLS(visits["y"], sm.add_constant(visits[KEYWORDS["predictors"]]))
    expected = baseline.fit(cov_type="cluster", cov_kwds={"groups": visits["subject"]}).bse
    assert fit.terms["std_error"].tolist() == pytest.approx([expected["const"], np.nan, expected["day"]], nan_ok=True)
    assert np.isnan(fit.summary["f"])
    assert "A single subject decides treated" in fit.notes[-1].message
    assert fit.predict(pd.DataFrame({"treated": [0, 1], "day": 4}))["conf_low"].isna().tolist() == [False, True]


def test_comparison_of_two_clusters_has_no_p_value(visits):
    fit = regcore.fit(visits.assign(site=visits["treated"]), "y", ["treated"], cluster="site")
    assert fit.terms["p_value"].isna().all()


def test_clustered_errors_match_statsmodels(visits):
    visits.loc[3, "day"] = visits.loc[40, "subject"] = np.nan
    fit = regcore.fit(visits.set_axis([0] * len(visits)), **KEYWORDS, cluster="subject")
    used = visits.fillna({"subject": 99}).dropna()
    x = sm.add_constant(used[KEYWORDS["predictors"]])
    groups = {"groups": used["subject"].astype(int)}
    oracle = sm.OLS(used["y"], x).fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    expected = np.c_[oracle.params, oracle.bse, oracle.tvalues, oracle.pvalues, oracle.conf_int()]
    np.testing.assert_allclose(fit.terms, expected, rtol=1e-8)
    assert (fit.summary["f"], fit.summary["f_p_value"]) == pytest.approx(
        (oracle.fvalue, oracle.f_pvalue), abs=0, rel=1e-8
    )
    interval = fit.predict(pd.DataFrame({"treated": [0], "day": [0]}))[["conf_low", "conf_high"]]
    np.testing.assert_allclose(interval.iloc[0], oracle.conf_int().iloc[0])


def test_groups_check_recommends_clustering(visits):
    check = diagnose(regcore.fit(visits, **KEYWORDS), group=visits["subject"])["groups"]
    assert check.verdict == "problem"
    assert "not independent" in check.sentence
    clustered_fit = regcore.fit(visits, **KEYWORDS | dict(check.remedies[0].changes))
    assert diagnose(clustered_fit, group=visits["subject"])["groups"].verdict == "fine"


def test_clustering_does_not_change_comparison_scores(visits):
    scores = analysis.compare(visits, {"plain": KEYWORDS, "clustered": KEYWORDS | {"cluster": "subject"}}).scores
    assert scores.loc["plain", "rmse"] == scores.loc["clustered", "rmse"]


@pytest.mark.parametrize(
    ("cluster", "message"), [("arm", "already fits each"), ("one", "only one value"), ("absent", "no column named")]
)
def test_invalid_cluster_column_raises_data_error(visits, cluster, message):
    with pytest.raises(DataError, match=message):
        regcore.fit(visits.assign(arm=visits["treated"] > 0, one=1), "y", ["arm", "day"], cluster=cluster)
