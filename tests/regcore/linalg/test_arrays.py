import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from regcore.linalg.arrays import apply_blockwise, compute_hypot


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_hypot_neither_overflows_nor_underflows(scale):
    assert_allclose(compute_hypot(np.array([-3.0, 0.0]) * scale, 4 * scale), np.array([5, 4]) * scale)


@pytest.mark.parametrize("row_count", [0, 10, 40_000])
def test_blockwise_result_equals_the_direct_result(row_count):
    a, b = np.random.default_rng(0).normal(size=(2, row_count))
    assert_array_equal(apply_blockwise(lambda x, y: (x + y, x * y), a, b), [a + b, a * b])
