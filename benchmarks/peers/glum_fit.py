"""Prints glum's least CPU seconds for a fit with standard errors: `python glum_fit.py DATA.npz FAMILY`.

It imports nothing from this project, because glum may need an older Python.
"""

import sys
import time

import numpy as np
from glum import GeneralizedLinearRegressor

RUN_COUNT = 3


def measure_fit(path: str, family: str) -> float:
    """Return the least time to fit `family`, with the log link, to the arrays x and y in the file `path`."""
    with np.load(path) as arrays:
        x = arrays["x"]
        y = arrays["y"]
    times = []
    for _ in range(RUN_COUNT):
        start_time = time.process_time()
        GeneralizedLinearRegressor(family=family, link="log", alpha=0).fit(x, y).std_errors(x, y, robust=False)
        times.append(time.process_time() - start_time)
    return min(times)


if __name__ == "__main__":
    print(measure_fit(*sys.argv[1:]))
