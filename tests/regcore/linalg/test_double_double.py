from fractions import Fraction

import numpy as np
import pytest

from regcore.linalg.double_double import DoubleDouble


@pytest.mark.parametrize("row_count", [1, 7, 5000])
def test_sum_of_products_is_accurate_to_30_digits(row_count):
    rng = np.random.default_rng(row_count)
    a, b = rng.normal(size=(2, row_count, 2)) * 10.0 ** rng.integers(-8, 8, (2, row_count, 2))
    actual = (DoubleDouble(a) * b).sum_along(axis=0)
    for j in range(2):
        products = [Fraction(x) * Fraction(y) for x, y in zip(a[:, j], b[:, j], strict=True)]
        error = Fraction(actual.high[j]) + Fraction(actual.low[j]) - sum(products)
        assert abs(error) < 1e-30 * max(map(abs, products))
