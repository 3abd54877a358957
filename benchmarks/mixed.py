"""Times mixed models against lme4 and statsmodels: `python -m benchmarks mixed [CASE ...] [--no-statsmodels]`.

Times are CPU seconds on one thread, from a data frame to the table of tests. A peer that is not installed is skipped.
"""

import importlib.util
import os
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
lazy import statsmodels.formula.api as smf

import regcore
from benchmarks.tables import print_header, print_row

_SKIP_STATSMODELS_FLAG = "--no-statsmodels"
# Prints nothing if lme4 is not installed. lme4 is timed alone, without lmerTest's degrees of freedom.
_R_SCRIPT = """
if (!suppressMessages(require(lme4, quietly = TRUE))) quit()
arguments <- commandArgs(TRUE)
frame <- read.csv(arguments[1])
seconds <- system.time(fit <- summary(lme4::lmer(as.formula(arguments[2]), frame)))
cat(sum(seconds[1:2]), sprintf("%.6f", fit$logLik))
"""


@dataclass(frozen=True)
class MixedCase:
    """A `formula` on `row_count` rows, where the factors a and b have `level_counts`. Only `has_slope` suits statsmodels."""

    formula: str
    row_count: int
    level_counts: tuple[int, int]
    has_slope: bool = False


CASES = frozendict(
    small=MixedCase("y ~ x + z + (x | a)", 200, (20, 1), has_slope=True),
    slope=MixedCase("y ~ x + z + (x | a)", 100_000, (2_000, 1), has_slope=True),
    crossed=MixedCase("y ~ x + z + (1 | a) + (1 | b)", 100_000, (2_000, 500)),
    nested=MixedCase("y ~ x + z + (1 | a/b)", 100_000, (2_000, 5)),
)


def simulate_rows(case: MixedCase) -> pd.DataFrame:
    """Return seeded, unbalanced rows for `case`."""
    rng = np.random.default_rng(0)
    a_count, b_count = case.level_counts
    a = rng.integers(a_count, size=case.row_count)
    b = rng.integers(b_count, size=case.row_count)
    x, z, noise = rng.normal(size=(3, case.row_count))
    y = x + z + rng.normal(size=a_count)[a] + noise
    if case.has_slope:
        y += rng.normal(0, 0.5, a_count)[a] * x
    else:
        y += rng.normal(0, 0.5, b_count)[b] + rng.normal(0, 0.3, case.level_counts)[a, b]
    return pd.DataFrame({"y": y, "x": x, "z": z, "a": a, "b": b})


def measure_regcore(frame: pd.DataFrame, case: MixedCase) -> tuple[float, float]:
    """Return the seconds and the log likelihood of regcore's fit of `case` to `frame`."""
    return _measure_call(lambda: regcore.fit(frame, formula=case.formula, model="mixed").summary["log_likelihood"])


def measure_statsmodels(frame: pd.DataFrame, case: MixedCase) -> tuple[float, float] | None:
    """Return the same for statsmodels, or None if it is missing or `case` does not suit it."""
    if not case.has_slope or importlib.util.find_spec("statsmodels") is None:
        return None
    with warnings.catch_warnings(action="ignore"):
        return _measure_call(lambda: smf.mixedlm("y ~ x + z", frame, groups="a", re_formula="~x").fit().llf)


def measure_lme4(frame: pd.DataFrame, case: MixedCase) -> tuple[float, float] | None:
    """Return the same for lme4, or None if it is missing."""
    if shutil.which("Rscript") is None:
        return None
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "rows.csv")
        frame.to_csv(path, index=False)
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = ["Rscript", "-e", _R_SCRIPT, str(path), case.formula]
        output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    return (float(output[0]), float(output[1])) if output else None


def _measure_call(function: Callable[[], float]) -> tuple[float, float]:
    start = time.process_time()
    value = function()
    return time.process_time() - start, value


def main(arguments: list[str]) -> None:
    """Print a row for each case in `arguments`, or for all."""
    print_header("Case", "Rows", "regcore, s", "lme4, s", "statsmodels, s", "Largest difference in log likelihood")
    with threadpool_limits(1):
        for name in [name for name in arguments if name != _SKIP_STATSMODELS_FLAG] or CASES:
            case = CASES[name]
            frame = simulate_rows(case)
            measure_regcore(frame, case)  # Loads the lazy imports, as the peers do before they are timed.
            seconds, log_likelihood = measure_regcore(frame, case)
            peers = [
                measure_lme4(frame, case),
                None if _SKIP_STATSMODELS_FLAG in arguments else measure_statsmodels(frame, case),
            ]
            cells = [f"{peer[0]:.2f} ({peer[0] / seconds:.1f}×)" if peer else "skipped" for peer in peers]
            difference = max((abs(peer[1] - log_likelihood) for peer in peers if peer), default=np.nan)
            print_row(name, f"{case.row_count:,}", f"{seconds:.3f}", *cells, f"{difference:.1g}")
