import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import examples
from tests.regcore.models.helpers import list_note_kinds

FRAME = examples.recovery().frame.set_axis(["x", "y"], axis=1)
X = FRAME["x"].to_numpy()


def fit_xy(x, y, **keywords):
    return regcore.fit(pd.DataFrame({"x": x, "y": y}), "y", model="exponential", **keywords)


@pytest.fixture(scope="module")
def recovery_fit():
    return fit_xy(X, FRAME["y"])


def test_recovery_example_estimates(recovery_fit):
    assert_allclose(recovery_fit.terms["estimate"], [77.885824, 0.18102926, 11.052508], rtol=1e-6)
    assert list(recovery_fit.terms.index) == ["A", "k", "C"]
    assert not recovery_fit.notes


@pytest.mark.parametrize("sign", [1, -1])
def test_inference_matches_equivalent_expression(sign):
    frame = FRAME.assign(x=sign * X + 3)
    fit = regcore.fit(frame, "y", model="exponential")
    start = {"A": 70, "k": sign * 0.2, "C": 5}
    expression_fit = regcore.fit(frame, "y", model="curve", expression="A*exp(-k*x) + C", start=start)
    assert_allclose(fit.terms, expression_fit.terms, rtol=1e-6)
    pd.testing.assert_frame_equal(fit.predict(frame), expression_fit.predict(frame), rtol=1e-7)


@pytest.mark.parametrize(("shift", "x_scale"), [(2000, 1), (1.7e9, 60), (1.7e9, -60), (0, 1e-90), (0, -1e90)])
@pytest.mark.parametrize(("y_shift", "unit"), [(0, 1e-200), (-50, -1e90), (1e8, 1)])
def test_fit_is_invariant_to_origin_and_units(recovery_fit, shift, x_scale, y_shift, unit):
    fit = fit_xy(shift + x_scale * X, (FRAME["y"] + y_shift) * unit)
    assert_allclose(
        fit.terms.loc["k"].iloc[:2] * [x_scale, abs(x_scale)], recovery_fit.terms.loc["k"].iloc[:2], rtol=1e-6
    )
    predicted = fit.predict(pd.DataFrame({"x": [shift + x_scale * 30]})).iloc[0, :5].astype(float) / unit - y_shift
    assert_allclose(
        np.sort(predicted), np.sort(recovery_fit.predict(pd.DataFrame({"x": [30]})).iloc[0, :5]).astype(float), 1e-6
    )
    assert list_note_kinds(fit) == (["far_origin"] if shift > 1e9 else [])
    assert np.isnan(fit.terms.loc["A", "estimate"]) == (shift > 1e9)


def test_dates_are_measured_in_days(recovery_fit):
    fit = fit_xy(pd.Timestamp("2024-01-01") + pd.to_timedelta(X, "D"), FRAME["y"])
    assert_allclose(fit.half_life.estimate, recovery_fit.half_life.estimate, rtol=1e-7)


@pytest.mark.parametrize("offset", [True, False])
def test_fit_is_at_least_as_good_as_grid_search(offset):
    rng = np.random.default_rng(1)
    for _ in range(60):
        x = np.sort(rng.uniform(0, 1, rng.integers(6, 60)) ** rng.choice([1, 3]))
        y = np.exp(-(10 ** rng.uniform(-1, 1.7)) * x) * rng.choice([-1, 1]) + rng.normal(0, 0.05, len(x))
        fit = fit_xy(x * rng.choice([-1, 1]), y, offset=offset)
        rates = np.geomspace(0.01, 1e4, 500)[:, None]
        curves = np.vstack([np.exp(-rates * (x - x[0])), np.exp(rates * (x - x[-1]))])
        curves = curves - offset * curves.mean(axis=1, keepdims=True)
        y = y - offset * y.mean()
        assert fit.summary["rss"] <= (y @ y - ((curves @ y) ** 2 / (curves**2).sum(axis=1)).max()) * (1 + 1e-6)
        assert fit.summary["converged"]


def test_fast_decay_is_found_in_long_series():
    x = np.arange(100_000.0)
    fit = fit_xy(x, 50 * np.exp(-0.2 * x) + np.random.default_rng(0).normal(0, 0.1, len(x)))
    assert_allclose(fit.terms["estimate"].iloc[:2], [50, 0.2], rtol=0.01)


@pytest.mark.parametrize(
    "start", [(40, 0.5, 0), (100, 0, 30), (0, 0.1, 0), (-20, -0.3, 90), (80, 500, 10), (1, -1e3, 0)]
)
def test_any_user_start_reaches_optimum(recovery_fit, start):
    fit = fit_xy(X, FRAME["y"], start=dict(zip("AkC", start, strict=True)))
    assert_allclose(fit.terms, recovery_fit.terms, rtol=1e-6)
    if "start_unused" not in list_note_kinds(fit):
        assert tuple(fit.steps.iloc[0]) == start
        assert_allclose(fit.step_curves(FRAME)[0], start[0] * np.exp(-start[1] * X) + start[2], atol=1e-9)
    assert_allclose(fit.step_curves(FRAME)[-1], fit.rows["fitted"])


@pytest.mark.parametrize(
    "y", [np.full(50, 7.4), np.zeros(50), 3 + 2 * X, 5.0 * (X == 0), 9.0 * (X == 20) - (-1) ** np.arange(50)]
)
def test_degenerate_limits_are_not_identified(y):
    fit = fit_xy(X, y)
    assert "not_identified" in list_note_kinds(fit)
    assert np.isnan([*fit.terms["estimate"].iloc[:2], fit.half_life.estimate, fit.time_to(1).estimate]).all()
    assert fit.rows["residual"].abs().max() < 1.1


def test_exact_fit_has_no_standard_errors():
    fit = fit_xy(X, 2 * np.exp(0.3 * X) - 40)
    assert_allclose(fit.terms["estimate"], [2, -0.3, -40], rtol=1e-10)
    assert list_note_kinds(fit) == ["exact_fit"]
    assert fit.terms["std_error"].isna().all()
    assert_allclose(fit.doubling_time.estimate, np.log(2) / 0.3)
    assert fit.half_life.note.kind == "never_reached"


def test_noisy_line_is_weakly_identified():
    assert list_note_kinds(fit_xy(X, X + 3 * np.cos(7 * X))) == ["weakly_identified"]


def test_half_life_interval_follows_rate_interval(recovery_fit):
    time = recovery_fit.half_life
    rates = recovery_fit.terms.loc["k", ["estimate", "conf_high", "conf_low"]]
    assert_allclose([time.estimate, time.conf_low, time.conf_high], np.log(2) / rates)


def test_time_to_interval_is_where_band_crosses_value(recovery_fit):
    time = recovery_fit.time_to(20)
    predicted = recovery_fit.predict(pd.DataFrame({"x": [time.estimate, time.conf_low, time.conf_high]}))
    assert_allclose(np.diag(predicted[["fitted", "conf_low", "conf_high"]]), 20)
    assert recovery_fit.time_to(5).note.kind == "never_reached"
    assert np.isnan(recovery_fit.time_to(12).conf_high)
    assert recovery_fit.time_to(12).note.kind == "open_interval"


@pytest.mark.parametrize(
    ("x", "keywords"), [([1, 1, 1], {}), ([1, 2, 2], {}), (list("aab"), {}), ([1, 2, 3], {"degree": 2})]
)
def test_invalid_input_raises_data_error(x, keywords):
    with pytest.raises(regcore.DataError):
        fit_xy(x, [3, 2, 1], **keywords)
