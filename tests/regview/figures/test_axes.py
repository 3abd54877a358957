import numpy as np
import pytest

from regview.figures.axes import build_axis, compute_axis_range, compute_log_ticks


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ((5.5, 12), ["6", "7", "8", "9", "10"]),
        ((0.9, 25), ["1", "2", "5", "10", "20"]),
        ((0.01, 100), ["0.01", "0.1", "1", "10", "100"]),
        ((1e-9, 2), ["10⁻⁹", "10⁻⁶", "0.001", "1"]),
    ],
)
def test_log_axis_has_few_round_ticks(limits, expected):
    assert list(compute_log_ticks(limits).values()) == expected == build_axis("", limits, log=True)["ticktext"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [([0, 10, np.nan, np.inf], (-1, 11)), ([50, 50], (45, 55)), ([0], (-1, 1)), ([np.nan], (-0.1, 1.1))],
)
def test_axis_range_is_finite_and_nonempty(values, expected):
    assert compute_axis_range(values, padding=0.1) == pytest.approx(expected)
