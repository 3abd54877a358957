import pytest

from regcore.analysis.level_order import rank_levels, sort_levels
from regcore.design import CategoricalVariable


@pytest.mark.parametrize(
    "expected",
    [
        ["-10", "-2", "0", "1", "1.5", "2", "10", "other"],
        [-1, 2, 10.5],
        ["week 2", "week 10"],
        ["<10", "10-20", "20-100", ">100"],
        ["Jan", "February", "apr", "Sept."],
        ["Mon", "Thu", "Fri", "Sun"],
        ["Ann", "June", "May"],
    ],
)
def test_levels_are_sorted_naturally(expected):
    assert sort_levels(expected[::-1]) == expected


def test_declared_order_is_retained():
    assert rank_levels(CategoricalVariable("size", ("low", "medium", "high"))) == [0, 1, 2]
