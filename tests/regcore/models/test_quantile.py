import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.linear_model import QuantileRegressor

import regcore
from regcore import examples
from regcore.models import pinball
from regcore.models.pinball import fit_quantile, pinball_loss
from tests.regcore.models.helpers import list_note_kinds


@pytest.fixture(params=["simplex", "dual_program", "interior_point"])
def solver_method(request, monkeypatch):
    monkeypatch.setattr(pinball, "_MAX_SIMPLEX_CELLS", 10**9 if request.param == "simplex" else 0)
    if request.param == "interior_point":
        monkeypatch.setattr(pinball, "_MAX_PROGRAM_GROWTH", 0)


@pytest.mark.usefixtures("solver_method")
def test_loss_and_uniqueness_match_exhaustive_search_with_ties():
    uniqueness_values = set()
    for rng in map(np.random.default_rng, range(60)):
        n = rng.integers(3, 12)
        quantile = rng.choice([0.25, 0.5, 0.9])
        matrix = np.vander(np.append(rng.integers(0, 4, n - 2), [0.0, 3.0]), 2)
        y = rng.integers(0, 4, n) * 1.0
        pairs = [[i, j] for i, j in itertools.combinations(range(n), 2) if matrix[i, 0] != matrix[j, 0]]
        lines = np.array([np.linalg.solve(matrix[pair], y[pair]) for pair in pairs])
        losses = pinball_loss(y - lines @ matrix.T, quantile).sum(axis=1)
        solution = fit_quantile(matrix, y, quantile)
        assert_allclose(pinball_loss(y - solution.linear_predictor, quantile).sum(), losses.min(), atol=1e-12)
        assert solution.unique == (np.ptp(lines[losses < losses.min() + 1e-9], axis=0).max() < 1e-9)
        uniqueness_values.add(solution.unique)
    assert uniqueness_values == {True, False}


@pytest.mark.usefixtures("solver_method")
@pytest.mark.parametrize("quantile", [0.03, 0.5, 0.8])
def test_loss_matches_scikit_learn(quantile):
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.lognormal(size=(1200, 2)), np.arange(1200) < 5])
    y = x.sum(axis=1) + x[:, 0] * rng.standard_cauchy(1200)
    oracle = QuantileRegressor(quantile=quantile, alpha=0).fit(x, y)
    solution = fit_quantile(np.column_stack([np.ones(1200), x]), y, quantile)
    assert_allclose(
        *(pinball_loss(y - fit, quantile).sum() for fit in (solution.linear_predictor, oracle.predict(x))), rtol=1e-12
    )


def test_large_fit_satisfies_optimality_condition():
    rng = np.random.default_rng(2)
    matrix = np.column_stack([np.ones(60_000), rng.normal(size=(60_000, 4))])
    y = matrix.sum(axis=1) + rng.exponential(size=60_000)
    residuals = y - fit_quantile(matrix, y, 0.7).linear_predictor
    is_on_fit = np.abs(residuals) < 1e-11
    duals = np.linalg.solve(matrix[is_on_fit].T, -(0.7 - (residuals[~is_on_fit] < 0)) @ matrix[~is_on_fit])
    assert ((duals > -0.3) & (duals < 0.7)).all()


@pytest.mark.usefixtures("solver_method")
def test_estimates_are_independent_of_outlier_size():
    frames = (examples.outlier(size=size).frame for size in (10, 1e15))
    small_outlier_estimates, large_outlier_estimates = (
        regcore.fit(frame, "prediction", model="quantile").terms["estimate"] for frame in frames
    )
    assert_allclose(large_outlier_estimates, small_outlier_estimates, rtol=1e-10)


@pytest.mark.parametrize(("y", "unique"), [([1, 2, 9], True), ([1, 2, 3, 9], False), ([1, 2, 2, 9], True)])
def test_non_unique_median_is_reported(y, unique):
    fit = regcore.fit(pd.DataFrame({"y": y}), "y", model="quantile")
    assert ("not_unique" not in list_note_kinds(fit)) == fit.summary["unique"] == unique


@pytest.mark.parametrize("quantile", [0, 1, 50, np.nan, "half"])
def test_invalid_quantile_raises_data_error(quantile):
    with pytest.raises(regcore.DataError, match="quantile is"):
        regcore.fit(pd.DataFrame({"y": [1, 2]}), "y", model="quantile", quantile=quantile)


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.76])
def test_heavily_tied_rows_reach_minimum_loss(quantile):
    rng = np.random.default_rng(4)
    x = rng.integers(0, 6, 300).astype(float)
    y = x + rng.integers(-3, 4, 300)
    points = np.unique(np.column_stack([x, y]), axis=0)
    lines = [b + (d - b) / (c - a) * (x - a) for a, b in points for c, d in points if a < c]
    solution = fit_quantile(np.column_stack([np.ones(300), x]), y, quantile)
    min_loss = pinball_loss(y - np.array(lines), quantile).sum(axis=1).min()
    assert pinball_loss(y - solution.linear_predictor, quantile).sum() == pytest.approx(min_loss, rel=1e-12)


@pytest.mark.parametrize("quantile", [0.5, 0.74, 0.76])
@pytest.mark.parametrize("offset", [0, 5])
def test_mostly_constant_target_is_exact_without_a_large_program(monkeypatch, quantile, offset):
    rng = np.random.default_rng(2)
    matrix = np.column_stack([np.ones(8000), rng.normal(size=(8000, 3)), rng.random(8000) < 0.01])
    y = offset + np.exp(matrix[:, 1] + rng.normal(size=8000)) * (rng.random(8000) < 0.25)
    # By duality, the least loss is the greatest yᵀa over the feasible dual variables a.
    oracle = linprog(-y, A_eq=matrix.T, b_eq=np.zeros(5), bounds=(quantile - 1, quantile), method="highs-ipm")
    program_sizes = [0]

    def record_program(costs, **options):
        program_sizes.append(len(costs))
        return linprog(costs, **options)

    monkeypatch.setattr(pinball, "linprog", record_program)
    solution = fit_quantile(matrix, y, quantile)
    assert_allclose(pinball_loss(y - solution.linear_predictor, quantile).sum(), -oracle.fun, rtol=1e-11)
    assert max(program_sizes) < 1100
    if quantile == 0.5:
        assert solution.unique
        assert_allclose(solution.coefficients, [offset, 0, 0, 0, 0], rtol=1e-14, atol=1e-14 * offset)
