import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """An unbalanced table with correlated predictors, clusters and several kinds of target."""
    rng = np.random.default_rng(1)
    n = 150
    a = rng.choice(["p", "q", "r"], n, p=[0.5, 0.3, 0.2])
    b = np.where(rng.random(n) < np.where(a == "p", 0.3, 0.6), "v", "u")
    x = rng.uniform(1, 5, n) + (a == "q")
    z = rng.normal(size=n) + 0.3 * x
    signal = 0.4 * x + 0.5 * (a == "r") + 0.3 * (b == "v") * x - 1.5
    columns = {"a": a, "b": b, "x": x, "z": z, "site": rng.integers(25, size=n), "w": rng.uniform(0.5, 2, n)}
    targets = {"y": signal + rng.normal(size=n), "event": (signal + rng.logistic(size=n) > 0).astype(int)}
    return pd.DataFrame(columns | targets)
