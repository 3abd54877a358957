"""The models from scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import regcore


@pytest.mark.parametrize(
    ("model", "oracle"),
    [("pcr", make_pipeline(StandardScaler(), PCA(2), LinearRegression())), ("pls", PLSRegression(2))],
)
def test_components_match_scikit_learn_and_reach_least_squares(model, oracle):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4))).add_prefix("x")
    frame = x.assign(y=x["x0"] + rng.normal(size=60))
    expected = oracle.fit(x, frame["y"]).predict(x + 1)
    assert_allclose(regcore.fit(frame, "y", model=model, components=2).predict(x + 1)["fitted"], expected)
    full = regcore.fit(frame, "y", model=model, components=4)
    assert_allclose(full.terms["estimate"], regcore.fit(frame, "y").terms["estimate"])


def test_pls_on_orthogonal_design_equals_least_squares():
    frame = pd.DataFrame({"a": [0, 0, 1, 1] * 3, "b": [0, 1] * 6, "y": np.arange(12) ** 2})
    fit = regcore.fit(frame, "y", model="pls", components=2)
    assert_allclose(fit.terms["estimate"], regcore.fit(frame, "y").terms["estimate"])


@pytest.mark.parametrize("model", ["random_forest", "gradient_boosting"])
def test_ensemble_finds_step_in_timestamps_and_ignores_noise(model):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": rng.normal(size=300), "time": 1.8e9 + rng.uniform(0, 10, 300)})
    frame["y"] = 1e-9 * (4 * (frame["time"] > 1.8e9 + 5) + rng.normal(size=300))
    fit = regcore.fit(frame, "y", model=model, tree_count=40)
    assert_allclose(fit.terms["estimate"] / 1e-18, [0, 8], atol=0.4, rtol=0.3)
    assert 0.65 < fit.summary["held_out_r2"] < 0.85
