import numpy as np
from numpy.testing import assert_array_equal

from regview.figures import marks


def test_rectangles_are_closed_and_separated_by_nan():
    trace = marks.build_rectangles("Two", [(0, 1), (5, 7)], (2, 3))
    assert_array_equal(trace["x"], [0, 1, 1, 0, 0, np.nan, 5, 7, 7, 5, 5, np.nan])
    assert_array_equal(trace["y"], [2, 2, 3, 3, 2, np.nan] * 2)
