import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import regcore
from regcore import examples
from regcore.models.huber import fit_huber, huber_loss
from regcore.models.pinball import fit_quantile
from regcore.scores import compute_scores
from tests.regcore.models.helpers import list_note_kinds


def test_huber_matches_statsmodels():
    frame = sm.datasets.stackloss.load_pandas().data
    fit = regcore.fit(frame, "STACKLOSS", model="huber")
    model = sm.RLM(frame["STACKLOSS"], sm.add_constant(frame.iloc[:, 1:]))
    oracle = model.fit(conv="coefs", tol=1e-13, maxiter=500)
    assert_allclose(fit.terms["estimate"], oracle.params, rtol=1e-4)
    assert_allclose(fit.rows["weight"], oracle.weights, rtol=1e-4)
    # R's small-sample correction divides a variance by n − 1, and statsmodels' by n.
    unclipped_share = (oracle.weights == 1).mean()
    r_correction, statsmodels_correction = (1 + 4 * (1 - unclipped_share) / (n * unclipped_share) for n in (20, 21))
    assert_allclose(fit.terms["std_error"], oracle.bse * r_correction / statsmodels_correction, rtol=1e-4)
    at_zero = fit.predict(frame.iloc[:1] * 0).iloc[0]
    assert_allclose(at_zero[["conf_low", "conf_high"]].astype(float), fit.terms.iloc[0, -2:])


def test_estimates_are_independent_of_outlier_size():
    clean, contaminated = (examples.outlier(size=size).frame for size in (0, 10))
    scores = [
        compute_scores(frame["actual"].to_numpy(), frame["prediction"].to_numpy()) for frame in (clean, contaminated)
    ]
    assert_allclose([(s.mae, s.rmse) for s in scores], [(0.312099, 0.383003), (0.512099, 1.469764)], atol=5e-7)
    small_outlier_fit, large_outlier_fit = (
        regcore.fit(examples.outlier(size=s).frame, "prediction", model="huber") for s in (10, 1e12)
    )
    assert_allclose(large_outlier_fit.terms, small_outlier_fit.terms, rtol=1e-6)


def test_warm_starts_match_cold_starts():
    matrix = np.vander(np.linspace(0, 10, 50), 2)
    start = None
    for size in np.linspace(-5, 5, 11):
        y = examples.outlier(size=size).frame["prediction"].to_numpy()
        start = fit_huber(matrix, y, start=start).coefficients
        assert_allclose(start, fit_huber(matrix, y).coefficients, atol=1e-8)


@pytest.mark.parametrize(("intercept", "slope"), [(2, 3), (0, 0), (7.4, 0)])
@pytest.mark.parametrize("outlier", [0, 50, 1e9])
def test_zero_scale_gives_exact_line(intercept, slope, outlier):
    x = np.arange(12.0)
    fit = regcore.fit(pd.DataFrame({"x": x, "y": intercept + slope * x + outlier * (x == 4)}), "y", model="huber")
    assert_allclose(fit.terms["estimate"], [intercept, slope], atol=1e-12)
    assert fit.terms["std_error"].isna().all()
    assert list_note_kinds(fit) == ["zero_scale"]


def test_huber_loss_is_quadratic_then_linear():
    assert_allclose(huber_loss(np.array([-1.0, 5.0]), scale=2), [0.5, 2.69 * 5 - 2.69**2 / 2])


@pytest.mark.parametrize("seed_count", [30, pytest.param(150, marks=pytest.mark.exhaustive)])
def test_huber_converges_when_scale_approaches_zero(seed_count):
    for rng in map(np.random.default_rng, range(seed_count)):
        matrix = np.eye(3)[np.arange(8) % 3]
        y = rng.poisson(1, 8) * 1.0
        solution = fit_huber(matrix, y)
        assert solution.converged
        assert solution.scale == 0 or solution.scale > 0.01


def test_extrapolation_does_not_overshoot_zero_scale():
    """Unaccelerated IRLS reaches each group's median after thousands of iterations."""
    y = [0, 4, 0, 0, 2, 0, 0, 1, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 4, 2]
    fit = regcore.fit(pd.DataFrame({"g": list("abc" * 7)[:20], "y": y}), "y", model="huber", intercept=False)
    assert_allclose(fit.terms["estimate"], [0, 1, 0], atol=1e-13)
    assert list_note_kinds(fit) == ["zero_scale"]


def test_tied_data_satisfy_estimating_equations():
    for rng in map(np.random.default_rng, range(100)):
        matrix = np.column_stack([np.eye(3)[np.arange(8) % 3], [0, 1, 2, 2, *rng.integers(0, 3, 4)]])
        y = rng.poisson(1, 8) * 1.0
        solution = fit_huber(matrix, y)
        residuals = y - solution.linear_predictor
        assert solution.converged
        if solution.scale:
            assert_allclose(np.clip(residuals / solution.scale, -1.345, 1.345) @ matrix, 0, atol=1e-6)
        else:  # The limit of Huber's loss is the absolute one.
            assert_allclose(
                np.abs(residuals).sum(), np.abs(y - fit_quantile(matrix, y).linear_predictor).sum(), atol=1e-6
            )


def test_balanced_outliers_give_not_unique_note():
    frame = pd.DataFrame({"g": list("aaaaaaabb"), "y": [1, 2, 3, 4, 5, 6, 7, 0, 100]})
    fit = regcore.fit(frame, "y", model="huber")
    assert_allclose(fit.terms["estimate"], [4, 46])
    assert list_note_kinds(fit) == ["not_unique"]
