import numpy as np

from regcore.analysis import rows_to_plot


def test_small_table_is_not_sampled():
    assert rows_to_plot([np.zeros(40)]).tolist() == list(range(40))


def test_sample_has_the_density_of_the_table():
    probabilities = np.random.default_rng(0).uniform(size=10_000)
    positions = rows_to_plot([probabilities, (probabilities > 0.5) - probabilities])
    assert len(set(positions)) == len(positions) == 1000
    counts, _ = np.histogram(probabilities[positions], 20, (0, 1))
    assert 28 < counts.min() <= counts.max() < 75


def test_sample_includes_extremes_and_isolated_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=50_000)
    y = x + rng.normal(0, 0.02, len(x))
    x[:3], y[:3] = [0.2, 0.8, 0.5], [0.8, 0.3, 0.1]  # Within the range of each axis.
    x[10:25], y[10:25] = 0.05, 1.0
    y[30_000:] = np.nan
    positions = set(rows_to_plot([x, y, np.full(len(x), np.nan)]).tolist())
    assert {0, 1, 2, x.argmin(), x.argmax(), np.nanargmin(y), np.nanargmax(y)} <= positions
    assert positions & set(range(10, 25))
