"""Times the bootstrap and best subsets against loops: `python -m benchmarks inference`."""

import itertools
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from threadpoolctl import threadpool_limits

import regcore
from benchmarks.tables import print_header, print_row
from regcore import inference, selection
from regcore.linalg.arrays import FloatArray

RESAMPLE_COUNT = 2000
SUBSET_STRIDE = 32  # The loop's cost does not depend on the data, so it is timed on this fraction of the subsets.


def generate_frame(row_count: int, predictor_count: int, effect_size: float) -> pd.DataFrame:
    """Return `predictor_count` correlated predictors of `y` in `row_count` rows, with slopes of about `effect_size`."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(row_count, predictor_count)) + rng.normal(size=(row_count, 1))
    y = x @ rng.normal(0, effect_size, predictor_count) + rng.normal(size=row_count)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def measure_cpu_time(function: Callable[[], object], run_count: int) -> float:
    """Return the least CPU time of `run_count` calls of `function`, in milliseconds."""
    times_ms = []
    for _ in range(run_count):
        start_time = time.process_time()
        function()
        times_ms.append(1000 * (time.process_time() - start_time))
    return min(times_ms)


def main(arguments: Sequence[str] = ()) -> None:
    """Print the table. `arguments` are ignored."""
    threadpool_limits(1)
    print_header("Job", "regcore, CPU ms", "Loop, CPU ms", "Ratio")
    frame = generate_frame(1000, 10, 1.0)
    own_ms = measure_cpu_time(lambda: inference.bootstrap_terms(regcore.fit(frame, "y"), RESAMPLE_COUNT), 5)
    loop_ms = measure_cpu_time(partial(_bootstrap_with_statsmodels, frame), 2)
    print_row("2,000 bootstrap fits, 1,000 × 10; statsmodels", own_ms, loop_ms, loop_ms / own_ms)
    for title, effect_size in (("varied slopes", 0.3), ("no true slopes", 0.0)):
        frame = generate_frame(1000, 20, effect_size)
        own_ms = measure_cpu_time(partial(selection.find_best_subsets, frame, "y"), 3)
        loop_ms = SUBSET_STRIDE * measure_cpu_time(partial(_solve_subsets, frame.cov().to_numpy()), 1)
        print_row(f"Best subsets of 20, {title}; NumPy", own_ms, loop_ms, loop_ms / own_ms)
    own_ms = measure_cpu_time(partial(selection.find_best_subsets, generate_frame(1000, 25, 0.0), "y"), 3)
    print_row("Best subsets of 25, no true slopes", own_ms, "", "")


def _bootstrap_with_statsmodels(frame: pd.DataFrame) -> list[FloatArray]:
    x = sm.add_constant(frame.drop(columns="y").to_numpy())
    y = frame["y"].to_numpy()
    draws = np.random.default_rng(0).integers(len(y), size=(RESAMPLE_COUNT, len(y)))
    return [sm.OLS(y[rows], x[rows]).fit().params for rows in draws]


def _solve_subsets(gram: FloatArray) -> list[float]:
    """Solve every `SUBSET_STRIDE`th subset from the cross products in `gram`, whose last column is the target's."""
    indices = range(len(gram) - 1)
    subsets = (
        list(subset)
        for size in indices
        for subset in itertools.islice(itertools.combinations(indices, size + 1), 0, None, SUBSET_STRIDE)
    )
    return [
        gram[-1, -1] - gram[-1, subset] @ np.linalg.solve(gram[subset][:, subset], gram[subset, -1])
        for subset in subsets
    ]
