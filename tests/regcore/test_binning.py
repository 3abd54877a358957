import numpy as np
import pytest

from regcore import DataError
from regcore.binning import bin_target


def test_values_round_to_bin_midpoints():
    binned = bin_target(np.array([0.0, 1, 2, 6]), 3)
    assert binned.width == 2
    assert binned.counts.tolist() == [2, 1, 1]
    assert binned.rounded.tolist() == [1, 1, 3, 5]
    assert binned.rmse == pytest.approx(0.75**0.5)


def test_uniform_target_has_rmse_of_width_over_sqrt_12():
    y = np.linspace(0, 10, 20_001)
    assert bin_target(y, 5).rmse == pytest.approx(2 / 12**0.5, rel=1e-3)
    assert bin_target(y, 7).counts.tolist() == np.histogram(y, 7)[0].tolist()


@pytest.mark.parametrize(("y", "class_count", "message"), [([7.4, 7.4], 2, "one value"), ([1.0, 2], 0, "1 or more")])
def test_invalid_input_raises_data_error(y, class_count, message):
    with pytest.raises(DataError, match=message):
        bin_target(np.array(y), class_count)
