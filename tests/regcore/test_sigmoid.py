import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import regcore
from regcore.sigmoid import centered_at, compute_mean_cross_entropy, sigmoid_of
from regcore.teaching.classification_examples import generate_exam

FRAME = generate_exam().frame
X = FRAME["study"].to_numpy()
Y = (FRAME["result"] == "pass").to_numpy(float)


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_fitted_curve_matches_statsmodels_at_any_offset(offset):
    oracle = sm.Logit(Y, sm.add_constant(X)).fit(disp=0, tol=1e-12)
    curve = sigmoid_of(regcore.fit(pd.DataFrame({"x": X + offset, "y": Y}), "y", model="logistic"))
    np.testing.assert_allclose(curve(X + offset), oracle.predict(), atol=1e-6)
    assert curve.compute_losses(X + offset, Y).sum() == pytest.approx(-oracle.llf)
    assert curve.invert(0.5) - offset == pytest.approx(-oracle.params[0] / oracle.params[1])


def test_invert_returns_x_or_nan_for_constant_curve():
    assert centered_at(5, -2).invert(0.75) == pytest.approx(5 - np.log(3) / 2)
    assert np.isnan(centered_at(5, 0).invert(0.75))


def test_doubling_log_odds_squares_odds():
    x = np.array([5 + np.log(3)])
    assert centered_at(5, 1).scale_log_odds(2)(x) == pytest.approx(0.9)


def test_uninformative_predictor_gives_cross_entropy_of_log_2():
    fit = regcore.fit(pd.DataFrame({"x": [0.0, 0, 1, 1], "y": [0, 1, 0, 1]}), "y", ["x"], "logistic")
    assert compute_mean_cross_entropy(fit) == pytest.approx(np.log(2))
