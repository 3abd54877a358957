"""Seeded simulations: 95% intervals cover 93% to 97%, and `diagnose` seldom alarms on a model that is right."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import regcore
from regcore.diagnostics import diagnose

pytestmark = pytest.mark.exhaustive
RUN_COUNT = 1000


def generate_series(rng, row_count, rho):
    innovations = rng.normal(size=row_count)
    innovations[0] /= np.sqrt(1 - rho**2)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], innovations)


def generate_case(name, rng):
    """Return a table in which the slope of x is 2, and the keywords that suit its errors."""
    row_count = {"HAC": 600, "ar1": 50, "instruments": 200}.get(name, 80)
    x, z, errors = rng.normal(size=(3, row_count))
    group = np.arange(row_count) // 2
    weights = np.exp(x / 2)
    keywords = {"covariance": name}
    match name:
        case "weights":
            errors /= np.sqrt(weights)
            keywords = {"weights": "w"}
        case "HC3":
            errors *= 0.5 + np.abs(x)
        case "CR2":
            group = np.repeat(np.arange(8), [4, 6, 8, 8, 10, 12, 14, 18])
            x += rng.normal(size=8)[group]
            errors += rng.normal(size=8)[group]
            keywords["cluster"] = "g"
        case "HAC":
            x, errors = (generate_series(rng, row_count, 0.4) for _ in range(2))
        case "ar1":
            x = np.linspace(-1, 1, row_count)
            errors = generate_series(rng, row_count, 0.6)
            keywords = {"autocorrelation": "ar1"}
        case "absorb":
            x += group / 10
            errors += group
            keywords = {"absorb": ["g"]}
        case "instruments":
            x += z + errors
            keywords = {"instruments": {"x": ["z"]}}
    return pd.DataFrame({"y": 2 * x + errors, "x": x, "z": z, "w": weights, "g": group}), keywords


@pytest.mark.parametrize("name", ["weights", "HC3", "CR2", "HAC", "ar1", "absorb", "instruments"])
def test_slope_interval_has_nominal_coverage(name):
    rng = np.random.default_rng(0)
    covered_count = 0
    for _ in range(RUN_COUNT):
        frame, keywords = generate_case(name, rng)
        slope = regcore.fit(frame, "y", ["x"], **keywords).terms.loc["x"]
        covered_count += slope["conf_low"] <= 2 <= slope["conf_high"]
    print(name, covered_count / RUN_COUNT)
    assert 0.93 <= covered_count / RUN_COUNT <= 0.97


@pytest.mark.parametrize("name", ["weights", "ar1", "absorb", "instruments"])
def test_right_model_seldom_raises_alarm(name):
    rng = np.random.default_rng(0)
    alarms = []
    for _ in range(120):
        frame, keywords = generate_case(name, rng)
        group = pd.Series(rng.choice(list("abc"), len(frame)), name="other")
        checks = diagnose(regcore.fit(frame, "y", ["x"], **keywords), time_ordered=True, group=group)
        alarms.append({key: check.alarm for key, check in checks.items()})
    rates = pd.DataFrame(alarms).mean()
    print(name, rates.to_dict())
    assert rates.max() <= 0.06
