import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import examples
from regcore.models.common import penalized
from tests.regcore.models.helpers import list_note_kinds

MODELS = ["ridge", "lasso", "elastic_net"]
SALES = examples.quarterly_sales().frame


def test_ridge_weights_on_quarterly_sales():
    fit = regcore.fit(SALES, "sales", model="ridge", penalty=10 / 120)
    assert_allclose(fit.weights, [-8.05300878, -9.10376341, 5.28127637, 5.28127637], atol=1e-8)
    assert_allclose(fit.terms["estimate"][1:], fit.weights / SALES.std(ddof=0)[:-1])
    assert fit.terms.drop(columns="estimate").isna().all(axis=None)
    assert (list_note_kinds(fit), fit.tuning) == (["no_inference"], None)


def test_lasso_on_duplicate_columns_is_not_unique():
    fit = regcore.fit(SALES, "sales", model="lasso", penalty=0.2)
    assert_allclose(fit.weights, [-8.804743, -10.376127, 9.894875, 0], atol=1e-6)
    assert "gdp and advertising can trade" in fit.notes[-1].message
    summary = fit.summary
    assert (summary["nonzero"], summary["unique"], summary["converged"]) == (3, False, True)
    assert_allclose(summary["objective"], summary["rss"] / 120 + 0.2 * fit.weights.abs().sum())
    assert summary["optimality_gap"] < 1e-9


@pytest.mark.parametrize("model", MODELS)
def test_zero_penalty_equals_ols_for_powers_of_years(model):
    frame = examples.sine().frame.assign(x=np.arange(2000.0, 2025.0))
    fit = regcore.fit(frame, "y", model=model, degree=15, penalty=0)
    baseline = regcore.fit(frame, "y", degree=15)
    assert_allclose(fit.terms["estimate"], baseline.terms["estimate"])
    assert_allclose(fit.summary["objective"], 0.015372890, rtol=1e-7)
    assert_allclose(fit.predict(frame)["fitted"], baseline.rows["fitted"])
    assert fit.summary["optimality_gap"] < 1e-20
    assert "not_unique" in list_note_kinds(regcore.fit(SALES, "sales", model=model, penalty=0))
    assert "not_unique" not in list_note_kinds(fit)


@pytest.mark.parametrize("model", MODELS)
def test_cross_validation_chooses_penalty(model):
    fit = regcore.fit(SALES, "sales", model=model, folds=5, seed=1)
    validation = fit.tuning.validation
    summary = fit.summary
    assert validation.errors.shape == (5, 100)
    assert summary["penalty"] == fit.tuning.path.penalties[validation.mean.argmin()] < summary["penalty_one_se"]
    assert_allclose(fit.weights, regcore.fit(SALES, "sales", model=model, penalty=summary["penalty"]).weights)
    assert summary["cv_mse"] != regcore.fit(SALES, "sales", model=model, folds=5, seed=2).summary["cv_mse"]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
def test_categories_and_powers_are_penalized_as_named(intercept, standardize):
    frame = examples.curved().frame.assign(group=list("abcd") * 20)
    fit = regcore.fit(frame, "y", model="ridge", degree=2, penalty=0.3, intercept=intercept, standardize=standardize)
    x = np.column_stack([frame["x"], frame["x"] ** 2, pd.get_dummies(frame["group"], drop_first=intercept)])
    z = x - intercept * x.mean(axis=0)
    z /= np.sqrt((z**2).mean(axis=0)) if standardize else 1
    weights = np.linalg.solve(z.T @ z + 80 * 0.3 * np.eye(z.shape[1]), z.T @ frame["y"])
    assert_allclose(fit.weights, weights)
    assert_allclose(fit.rows["fitted"], z @ weights + intercept * frame["y"].mean())
    assert_allclose(fit.predict(frame)["fitted"], fit.model_frame.build_raw_matrix() @ fit.terms["estimate"])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("standardize", [True, False])
def test_constant_column_has_nan_estimate(model, standardize):
    padded = SALES.assign(flat=[0.3, 0.1 + 0.2] * 60)
    fit, baseline = (regcore.fit(frame, "sales", model=model, standardize=standardize) for frame in (padded, SALES))
    assert_allclose(fit.terms["estimate"], [*baseline.terms["estimate"], np.nan])
    assert "aliased" in list_note_kinds(fit)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("penalty", [None, 0, 1.0])
@pytest.mark.parametrize("standardize", [True, False])
def test_degenerate_data_predict_mean(model, penalty, standardize):
    keywords = {"model": model, "penalty": penalty, "standardize": standardize}
    constant_target_fit = regcore.fit(SALES.assign(sales=7.4), "sales", **keywords)
    assert_allclose(constant_target_fit.rows["fitted"], 7.4)
    assert "constant_target" in list_note_kinds(constant_target_fit)
    for predictors in ([], ["gdp"]):
        fit = regcore.fit(SALES.assign(gdp=7.4), "sales", predictors, **keywords)
        assert_allclose(fit.predict(SALES)["fitted"], SALES["sales"].mean())


@pytest.mark.parametrize("model", MODELS)
def test_fold_count_is_reduced_to_row_count(model):
    fit = regcore.fit(SALES[:2], "sales", model=model)
    assert fit.summary["folds"] == 2
    assert "fewer_folds" in list_note_kinds(fit)
    assert_allclose(fit.summary["cv_mse"], (SALES["sales"][0] - SALES["sales"][1]) ** 2)


def test_suboptimal_solution_has_not_converged_note(monkeypatch):
    solve = penalized.solve_path
    monkeypatch.setattr(penalized, "solve_path", lambda *arguments: replace(solve(*arguments), weights=np.ones((1, 4))))
    assert "not_converged" in list_note_kinds(regcore.fit(SALES, "sales", model="lasso", penalty=1))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        *(({"penalty": value}, "penalty") for value in (-1, np.nan, np.inf, "big", [1, 2], True)),
        *(({"mix": value}, "from 0") for value in (-0.1, 1.1, np.nan, None)),
        ({"model": "ridge", "mix": 0.5}, "elastic_net"),
        ({"model": "lasso", "mix": 0.5}, "elastic_net"),
        ({"standardize": "no"}, "True or False"),
        ({"standardize": False, "degree": 4}, "Standardize"),
        ({"folds": 1}, "folds"),
        ({"degree": 30}, "Lower the degree"),
    ],
)
def test_invalid_keywords_raise_data_error(keywords, message):
    with pytest.raises(regcore.DataError, match=message):
        regcore.fit(SALES * 1e12, "sales", **{"model": "elastic_net"} | keywords)


def test_import_does_not_load_scikit_learn():
    code = "import sys, regcore.models.common.penalized; sys.exit('sklearn' in sys.modules or 'scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
