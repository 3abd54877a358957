"""Synthetic data that violate one least-squares assumption each.

The seed fixes the random draws and the strength only scales them, so the data are continuous in the strength.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regcore.errors import DataError
from regcore.examples import Dataset
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray

_NOISE_SD = 2.0
_MIN_ROW_COUNT = 4


@dataclass(frozen=True)
class Fault:
    """An assumption violation. `check_name` is the check that should detect it."""

    title: str
    check_name: str
    description: str


FAULTS = frozendict(
    curve=Fault("A curve", "curvature", "a bend"),
    funnel=Fault("A funnel", "spread", "noise that grows with x"),
    clusters=Fault("Clusters", "groups", "a gap between groups A and B"),
    extreme=Fault("Extreme points", "influence", "two points moved far from the rest"),
    time=Fault("A pattern in time", "autocorrelation", "noise that carries over from row to row"),
)


def generate_faulty_data(fault: str, strength: float, seed: int = 0, n: int = 100) -> Dataset:
    """Return `n` time-ordered rows of x, y and group, drawn from `seed`, with `fault` at a `strength` from 0 to 1.

    At strength 0 the data are the same for every fault.
    """
    if fault not in FAULTS:
        raise DataError(f"There is no fault named {fault!r}. Choose from {format_list(FAULTS)}.")
    if not 0 <= strength <= 1 or n < _MIN_ROW_COUNT:
        raise DataError(
            f"Strength {strength} with {n} rows cannot be drawn. Use 0 to 1, and at least {_MIN_ROW_COUNT} rows."
        )
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, n)
    noise = rng.standard_normal(n)
    group_codes = rng.permutation(n) % 2
    scaled_x = (x - 5) / 5
    match fault:
        case "curve":
            noise += strength * 7 * (scaled_x**2 - 1 / 3)
        case "funnel":
            noise *= np.exp(strength * 1.5 * scaled_x)
        case "clusters":
            noise += strength * 8 * (group_codes - 0.5)
        case "extreme":
            # Cook's distance falls as 1/n, so the displacement grows as √n.
            noise[np.argsort(x)[-2:]] -= strength * max(np.sqrt(n), 10) * np.array([0.6, 1.2])
        case "time":
            noise = _build_ar1_series(noise, 0.95 * strength)
    frame = pd.DataFrame({"x": x, "y": 30 + 2 * x + _NOISE_SD * noise, "group": np.array(["A", "B"])[group_codes]})
    about = f"Generated: y = 30 + 2x, plus Gaussian noise with standard deviation 2 and {FAULTS[fault].description}."
    return Dataset(FAULTS[fault].title, frame, "y", ("x",), about=about)


def generate_clean_data(seed: int = 0) -> Dataset:
    """Return the rows that every fault has at strength 0 for this `seed`."""
    about = "Generated: y = 30 + 2x, plus Gaussian noise with standard deviation 2, and then the chosen fault."
    return replace(generate_faulty_data("curve", 0, seed), title="Five faults", about=about)


def _build_ar1_series(innovations: FloatArray, correlation: float) -> FloatArray:
    """Return a stationary AR(1) series with lag-1 `correlation` and the variance of `innovations`."""
    series = innovations.tolist()
    innovation_scale = (1 - correlation**2) ** 0.5
    for index in range(1, len(series)):
        series[index] = correlation * series[index - 1] + innovation_scale * series[index]
    return np.array(series)
