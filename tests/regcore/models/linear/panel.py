"""An unbalanced panel with a column for every least-squares keyword, and helpers that compare fits of it."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import regcore

PREDICTORS = ["x", "u"]
INSTRUMENTS = {"x": ["z1", "z2"]}


def make_panel(row_count=120, seed=0):
    rng = np.random.default_rng(seed)
    firm = rng.integers(12, size=row_count)
    year = rng.integers(5, size=row_count)
    z1, z2, u, confounder = rng.normal(size=(4, row_count))
    x = z1 + 0.5 * z2 + confounder + firm / 6
    y = 1 + 2 * x - u + firm / 3 + year + confounder + rng.normal(size=row_count) * (1 + np.abs(u))
    numbers = {"y": y, "x": x, "u": u, "z1": z1, "z2": z2, "w": rng.uniform(0.3, 3, row_count)}
    labels = {"firm": firm, "year": year, "shift": rng.integers(3, size=row_count), "site": firm // 2}
    frame = pd.DataFrame(numbers | {name: [f"{name}{code}" for code in codes] for name, codes in labels.items()})
    return frame.assign(count=rng.integers(4, size=row_count), batch=rng.integers(9, size=row_count))


def fit_panel(frame, extra_predictors=(), **keywords):
    return regcore.fit(frame, "y", [*PREDICTORS, *extra_predictors], **keywords)


def assert_same_slopes(actual, expected, rtol=1e-8):
    assert actual.terms.loc[PREDICTORS].notna().all(axis=None)
    assert_allclose(actual.terms.loc[PREDICTORS], expected.terms.loc[PREDICTORS], rtol=rtol)
