"""False alarm rates and power in seeded simulations. Run with -s to print the rates."""

import pandas as pd
import pytest

import regcore
from regcore.diagnostics import FAULTS, generate_faulty_data
from regcore.diagnostics.simulation import simulate_alarms

EXHAUSTIVE = pytest.mark.exhaustive


def measure_alarm_rates(fault, strength, row_count, run_count):
    rates = simulate_alarms(fault, strength, run_count, n=row_count).mean()
    print(f"\n{fault if strength else 'clean'}, {row_count} rows, {run_count} runs:", rates.round(3).to_dict())
    return rates


@pytest.mark.parametrize(
    ("row_count", "run_count"),
    [pytest.param(15, 400, marks=EXHAUSTIVE), (100, 400), pytest.param(5000, 100, marks=EXHAUSTIVE)],
)
def test_false_alarm_rate_is_low(row_count, run_count):
    rates = measure_alarm_rates("curve", 0, row_count, run_count)
    assert rates["any"] <= 0.08
    assert rates.drop("any").max() <= 0.03


@pytest.mark.parametrize(
    ("row_count", "run_count"),
    [(100, 20), pytest.param(100, 100, marks=EXHAUSTIVE), pytest.param(5000, 20, marks=EXHAUSTIVE)],
)
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_detected_by_its_check(fault, row_count, run_count):
    rates = measure_alarm_rates(fault, 1, row_count, run_count)
    assert rates[FAULTS[fault].check_name] >= 0.95
    assert fault == "curve" or rates["curvature"] <= 0.1


@pytest.mark.parametrize("fault", FAULTS)
def test_faulty_data_are_continuous_at_zero_strength(fault):
    clean = generate_faulty_data("curve", 0).frame
    pd.testing.assert_frame_equal(generate_faulty_data(fault, 0).frame, clean)
    assert 0 < (generate_faulty_data(fault, 0.01).frame["y"] - clean["y"]).abs().max() < 0.3


@pytest.mark.parametrize("arguments", [("unknown", 1), ("curve", 2), ("curve", float("nan")), ("curve", 1, 0, 1)])
def test_invalid_arguments_raise_data_error(arguments):
    with pytest.raises(regcore.DataError):
        generate_faulty_data(*arguments)
