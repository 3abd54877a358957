"""Times two absorbed factors against pyfixest: `python -m benchmarks absorb [PYTHON]`.

PYTHON is an interpreter that has pyfixest, which has no build for Python 3.15. Without it, the peer is skipped.
"""

import json
import os
import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import regcore
from benchmarks.tables import print_header, print_row

SHAPES = ((500_000, 20_000, 50), (500_000, 1_000, 500), (500_000, 50_000, 5_000), (5_000, 500, 10))  # Rows and levels.
PREDICTORS = [f"x{index}" for index in range(5)]
RUN_COUNT = 4
_PEER_SCRIPT = Path(__file__).parent / "peers" / "pyfixest_absorb.py"
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS")


def generate_panel(row_count: int, unit_count: int, period_count: int) -> pd.DataFrame:
    """Return `row_count` rows whose predictors and target depend on `unit_count` units and `period_count` periods."""
    rng = np.random.default_rng(0)
    unit = rng.integers(unit_count, size=row_count)
    period = rng.integers(period_count, size=row_count)
    effects = rng.normal(size=unit_count)[unit] + rng.normal(size=period_count)[period]
    x = rng.normal(size=(row_count, len(PREDICTORS))) + effects[:, None] / 2
    y = x.sum(axis=1) + effects + rng.normal(size=row_count)
    return pd.DataFrame(x, columns=PREDICTORS).assign(y=y, unit=unit, period=period)


def measure_peer(python: str, frame: pd.DataFrame) -> tuple[float, list[float]]:
    """Return pyfixest's CPU seconds and estimates for `frame`, on one thread of the interpreter `python`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "panel.npy"
        np.save(path, frame.to_records(index=False))
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, "1")
        output = subprocess.check_output([python, _PEER_SCRIPT, path, str(RUN_COUNT)], env=environment)
    seconds, estimates = json.loads(output)
    return seconds, estimates


def main(arguments: list[str]) -> None:
    """Print the CPU time for each of `SHAPES`. The first of `arguments` is the peer's interpreter."""
    print_header("Rows", "Levels", "regcore, ms", "pyfixest, ms", "Ratio", "Largest difference")
    for row_count, unit_count, period_count in SHAPES:
        frame = generate_panel(row_count, unit_count, period_count)
        fit_model = partial(regcore.fit, frame, "y", PREDICTORS, absorb=["unit", "period"])
        with threadpool_limits(1):
            seconds = min(timeit.repeat(fit_model, timer=time.process_time, repeat=RUN_COUNT, number=1))
        peer_cells: list[object] = ["skipped", "", ""]
        if arguments:
            peer_seconds, estimates = measure_peer(arguments[0], frame)
            difference = np.abs(fit_model().estimates.values - estimates).max()
            peer_cells = [1000 * peer_seconds, peer_seconds / seconds, f"{difference:.0e}"]
        print_row(f"{row_count:,}", f"{unit_count:,} and {period_count:,}", 1000 * seconds, *peer_cells)
