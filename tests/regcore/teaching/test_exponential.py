import numpy as np
import pytest
from scipy import optimize

from regcore import examples
from regcore.teaching.exponential import Candidate, ExponentialCurve, fit_candidates

FRAME = examples.recovery().frame


@pytest.mark.parametrize("rate", [0.3, -0.3])
def test_distance_to_asymptote_halves_each_half_life(rate):
    curve = ExponentialCurve(8, rate, asymptote=5, origin=1.7e9)
    assert curve(curve.origin + curve.half_life * np.arange(4)) == pytest.approx([13, 9, 7, 6], rel=1e-6)


def test_half_life_is_nan_for_zero_rate():
    assert np.isnan(ExponentialCurve(8, 0).half_life)


def test_candidates_match_numpy_and_scipy():
    t, y = FRAME.to_numpy().T
    new_times = np.array([0.0, 10, 40])
    a, k, c = optimize.curve_fit(lambda t, a, k, c: a * np.exp(-k * t) + c, t, y, [80, 0.2, 10], xtol=1e-14)[0]
    expected = [
        a * np.exp(-k * new_times) + c,
        np.polyval(np.polyfit(t, y, 1), new_times),
        np.polyval(np.polyfit(t, y, 4), new_times),
        np.exp(np.polyval(np.polyfit(t, np.log(y), 1), new_times)),
    ]
    predictions = fit_candidates(FRAME, "symptoms", "time", degree=4).predict(new_times)
    assert list(predictions) == list(Candidate)
    assert np.array(list(predictions.values())) == pytest.approx(np.array(expected), rel=1e-5)


def test_zero_target_omits_log_line_and_keeps_all_rows():
    frame = FRAME.assign(symptoms=FRAME["symptoms"].mask(FRAME.index == 49, 0))
    candidates = fit_candidates(frame, "symptoms", "time")
    assert list(candidates.fits) == [Candidate.EXPONENTIAL, Candidate.LINE, Candidate.POLYNOMIAL]
    assert [fit.summary["n"] for fit in candidates.fits.values()] == [50] * 3
    assert [note.kind for note in candidates.notes] == ["no_logarithm"]


def test_overflowing_prediction_is_nan():
    predictions = fit_candidates(FRAME, "symptoms", "time").predict(np.array([-1e5]))
    assert np.isnan(predictions[Candidate.LOG_LINE]).all()
