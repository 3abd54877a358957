import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag

import regcore
from regcore.models.base import TargetKind
from regcore.models.registry import get_definition


def make_frame(n=80):
    rng = np.random.default_rng(n)
    x = rng.uniform(1, 5, n)
    return pd.DataFrame({"x": x, "g": rng.choice(["a", "b"], n), "y": rng.poisson(6 * np.exp(-x / 2))})


@pytest.mark.parametrize("model", ["ols", "logistic", "tweedie", "hurdle"])
def test_repeating_every_row_leaves_estimates_unchanged(model):
    frame = make_frame()
    if get_definition(model).target_kind is TargetKind.BINARY:
        frame["y"] = frame["y"] > 1
    fit = regcore.fit(frame, "y", model=model)
    repeated_fit = regcore.fit(pd.concat([frame] * 500), "y", model=model)
    assert_allclose(repeated_fit.terms["estimate"], fit.terms["estimate"], rtol=1e-8)
    assert_allclose(repeated_fit.rows["fitted"].iloc[-80:], fit.rows["fitted"], rtol=1e-8)
    key = "deviance" if "deviance" in fit.summary else "rss"
    assert_allclose(repeated_fit.summary[key], 500 * fit.summary[key])


def test_mutating_input_frame_does_not_affect_fit():
    frame = make_frame()
    fit = regcore.fit(frame, "y", ["x"])
    x = frame["x"].to_numpy().copy()
    frame.loc[:, "x"] = 0.0
    assert_array_equal(fit.model_frame.values["x"], x)


def test_prediction_tables_share_no_state():
    frame = make_frame()
    fit = regcore.fit(frame, "y")
    first = fit.predict(frame)
    first.columns.name = first.index.name = "mine"
    first.iloc[0, 0] = 0.0
    second = fit.predict(frame)
    assert second.columns.name is second.index.name is None
    assert_allclose(second["fitted"], fit.rows["fitted"])


def test_timezone_aware_dates_with_missing_target():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=5, tz="UTC"), "y": [1, 3, None, 7, 9]})
    assert_allclose(regcore.fit(frame, "y").terms.loc["day", "estimate"], 2)


def test_covariance_matches_statsmodels():
    frame = make_frame()
    expected = smf.ols("y ~ g + x + I(x**2)", frame).fit(cov_type="HC3").cov_params()
    assert_allclose(regcore.fit(frame, "y", ["g", "x"], degree=2, covariance="HC3").covariance, expected, rtol=1e-8)


def test_covariance_is_nan_for_aliased_term():
    frame = make_frame().assign(copy=lambda rows: 2 * rows["x"])
    covariance = regcore.fit(frame, "y", ["x", "copy"]).covariance
    assert covariance["copy"].isna().all()
    assert covariance.loc["copy"].isna().all()
    assert_allclose(covariance.iloc[:2, :2], regcore.fit(frame, "y", ["x"]).covariance)


def test_hurdle_covariance_is_block_diagonal():
    fit = regcore.fit(make_frame(), "y", model="hurdle")
    assert_allclose(fit.covariance, block_diag(fit.occurrence.covariance, fit.amount.covariance))


@pytest.mark.parametrize(
    "keywords",
    [
        {"target": "y", "cluster": "site"},
        {"target": "y", "model": "lasso", "penalty": 0},
        {"target": "is_large", "model": "logistic"},
        {"target": "is_large", "model": "logistic", "penalty": 0.1},
        {"target": "zero", "model": "hurdle"},
        {"target": "y", "model": "curve", "expression": "a * exp(-k * x) + 2^c"},
    ],
)
def test_special_case_fits_can_be_pickled(keywords):
    frame = make_frame().assign(site=np.arange(80) % 8, is_large=lambda rows: rows["x"] > 3, zero=0.0)
    fit = regcore.fit(frame, predictors=["x"], **keywords)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).predict(frame), fit.predict(frame), check_exact=True)
