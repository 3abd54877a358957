import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

import regcore
from regcore import analysis
from regcore.models import glm
from regcore.models.solvers import separation


def fit_logistic(**columns):
    return regcore.fit(pd.DataFrame(columns), "y", model="logistic")


def test_complete_separation_names_column_and_is_certain_only_outside_gap():
    fit = fit_logistic(x=[1, 2, 3, 6, 7, 8], y=[0, 0, 0, 1, 1, 1])
    assert fit.summary["separation"] == "complete"
    assert fit.terms.isna().all(axis=None)
    assert fit.odds_ratios.isna().all(axis=None)
    assert_array_equal(fit.predict(pd.DataFrame({"x": [-9, 3, 6, 99]}))["fitted"], [0, 0, 1, 1])
    in_gap = fit.predict(pd.DataFrame({"x": [3.1, 4.5, 5.9]}))
    assert 0 < in_gap["fitted"][0] < 0.1
    assert_allclose(in_gap["fitted"][1:], [0.5, 1 - in_gap["fitted"][0]])
    assert in_gap[["conf_low", "conf_high", "log_odds"]].isna().all(axis=None)
    two_predictor_fit = fit_logistic(noise=[3, 1, 4, 1, 5, 2], x=[1, 2, 3, 6, 7, 8], y=[0, 0, 0, 1, 1, 1])
    assert "separation: x predicts every row" in two_predictor_fit.notes[-1].message
    assert "penalty=" in two_predictor_fit.notes[-1].message


def test_classes_sharing_one_value_are_quasi_separated():
    fit = fit_logistic(x=[1, 2, 3, 3, 3, 4], y=[0, 0, 0, 1, 1, 1])
    assert fit.summary["separation"] == "quasi-complete"
    assert fit.terms.isna().all(axis=None)
    assert_allclose(fit.predict(pd.DataFrame({"x": [2.9, 3, 3.1]}))["fitted"], [0, 2 / 3, 1])


@pytest.mark.parametrize(("pure", "undetermined_terms"), [("c", ["g=c"]), ("a", ["(Intercept)", "g=b", "g=c"])])
@pytest.mark.parametrize("n", [90, 9000])
def test_single_class_category_loses_only_its_terms(pure, undetermined_terms, n):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(1e9, 100, n), "g": rng.choice(list("abc"), n), "y": rng.random(n) < 0.5})
    frame["y"] |= frame["g"] == pure
    fit = fit_logistic(**frame)
    reduced_fit = fit_logistic(**frame[frame["g"] != pure])
    assert fit.terms.loc[undetermined_terms].isna().all(axis=None)
    assert_allclose(
        fit.terms.drop(undetermined_terms), reduced_fit.terms.loc[fit.terms.index.drop(undetermined_terms)], rtol=1e-8
    )
    assert_allclose(fit.predict(frame)["fitted"], reduced_fit.predict(frame)["fitted"].fillna(1))
    assert "separation: g predicts" in fit.notes[-1].message


@pytest.mark.parametrize("gap", [1e-2, 1e-6, 1e-10])
def test_tiny_overlap_is_not_separation(gap):
    y = [0, 0, 0, 1, 1, 1]
    overlapping = fit_logistic(x=[-2, -1, gap, -gap, 1, 2], y=y)
    assert overlapping.summary["separation"] == "none"
    assert overlapping.terms.notna().all(axis=None)
    assert fit_logistic(x=[-2, -1, -gap, gap, 1, 2], y=y).summary["separation"] == "complete"


def test_distant_correctly_classified_row_is_not_separation():
    x = [1, 2, 3, 4, 5, 6]
    y = [0, 0, 1, 0, 1, 1]
    assert_allclose(fit_logistic(x=[*x, 1e9], y=[*y, 1]).terms, fit_logistic(x=x, y=y).terms, rtol=1e-5)


def test_separated_rows_match_full_linear_program():
    separation_cases = set()
    for rng in map(np.random.default_rng, range(80)):
        n = rng.integers(5, 25)
        p = rng.integers(1, 5)
        matrix = np.column_stack([np.ones(n), rng.integers(0, 3, (n, p))])
        y = 1.0 * ((matrix - 1) @ rng.normal(0, 2, p + 1) + rng.logistic(size=n) > 0)
        rows = np.hstack([-matrix * (2 * y - 1)[:, None], np.eye(n)])
        program = linprog([0] * (p + 1) + [-1] * n, rows, np.zeros(n), bounds=[(None, None)] * (p + 1) + [(0, 1)] * n)
        solution = glm.fit_glm(matrix, glm.Binomial(y))
        assert_array_equal(solution.separated, program.x[p + 1 :] > 0.5)
        assert_allclose(solution.predict(matrix)[0], solution.linear_predictor, atol=1e-9)
        separation_cases.add((solution.separated.any(), solution.separated.all()))
    assert len(separation_cases) == 3


def test_regular_fit_skips_separation_check(monkeypatch):
    monkeypatch.delattr(glm, "find_separated_rows")
    assert fit_logistic(x=[1, 2, 3, 4], y=[0, 1, 0, 1]).summary["separation"] == "none"


def test_wide_separated_table_is_predicted_everywhere_without_projections(monkeypatch):
    monkeypatch.setattr(separation, "nnls", None)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 20))).add_prefix("x")
    frame["y"] = frame.to_numpy() @ rng.normal(size=20) > 0
    assert_array_equal(fit_logistic(**frame).predict(frame)["fitted"], frame["y"])
    comparison = analysis.compare(frame, {"Logistic": {"target": "y", "model": "logistic"}}, folds=3)
    assert not comparison.notes
    assert comparison.scores.loc["Logistic", "brier"] < 0.03
