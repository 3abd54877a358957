"""Times the generalized models against statsmodels and glum: `python -m benchmarks generalized [MODEL ...]`.

Times are CPU milliseconds on one thread, for estimates and standard errors. regcore starts from a data frame and the
peers from arrays. glum runs in the interpreter that GLUM_PYTHON names, and is skipped without one. It does not estimate
the negative binomial's θ, so it is given the true value.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from statsmodels.miscmodels.ordinal_model import OrderedModel
from threadpoolctl import threadpool_limits

import regcore
from benchmarks.tables import print_header, print_row
from regcore.linalg.arrays import FloatArray

GLUM_ENV_VAR = "GLUM_PYTHON"
THETA = 2.0
MAX_RUN_COUNT = 5
TIME_BUDGET_SECONDS = 1.5


@dataclass(frozen=True)
class Case:
    """A table's size, the fit of statsmodels to x and y, and glum's name for the family, if it has one."""

    row_count: int
    predictor_count: int
    fit_statsmodels: Callable[[FloatArray, FloatArray], object]
    glum_family: str | None = None


CASES = frozendict(
    poisson=Case(500_000, 20, lambda x, y: sm.Poisson(y, add_constant(x)).fit(disp=False).bse, "poisson"),
    negative_binomial=Case(
        500_000,
        20,
        lambda x, y: sm.NegativeBinomial(y, add_constant(x)).fit(disp=False, maxiter=200).bse,
        f"negative.binomial ({1 / THETA})",
    ),
    gamma=Case(
        500_000,
        20,
        lambda x, y: sm.GLM(y, add_constant(x), sm.families.Gamma(sm.families.links.Log())).fit().bse,
        "gamma",
    ),
    multinomial=Case(100_000, 10, lambda x, y: sm.MNLogit(y, add_constant(x)).fit(disp=False).bse),
    ordinal=Case(100_000, 10, lambda x, y: OrderedModel(y, x, distr="logit").fit(method="lbfgs", disp=False).bse),
)


def add_constant(x: FloatArray) -> FloatArray:
    """Return `x` after a column of ones."""
    return np.column_stack([np.ones(len(x)), x])


def generate_data(model: str, case: Case) -> tuple[FloatArray, FloatArray]:
    """Return correlated predictors of the size in `case`, and a target drawn from `model`. Classes number four."""
    n, p = case.row_count, case.predictor_count
    rng = np.random.default_rng([n, p])
    x = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1))
    signals = rng.normal(size=(4, p)) @ x.T / np.sqrt(p) / 2
    mean = np.exp(1 + signals[0])
    targets = {
        "poisson": lambda: rng.poisson(mean),
        "negative_binomial": lambda: rng.poisson(mean * rng.gamma(THETA, 1 / THETA, n)),
        "gamma": lambda: rng.gamma(2, mean),
        "multinomial": lambda: (signals + rng.gumbel(size=(4, n))).argmax(axis=0),
        "ordinal": lambda: np.digitize(signals[0] + rng.logistic(size=n), [-1, 0, 1]),
    }
    return x, np.asarray(targets[model](), np.float64)


def measure_cpu_ms(function: Callable[[], object]) -> float:
    """Return the least CPU time of several calls of `function`."""
    times: list[float] = []
    while len(times) < MAX_RUN_COUNT and sum(times) < TIME_BUDGET_SECONDS:
        start_time = time.process_time()
        function()
        times.append(time.process_time() - start_time)
    return 1000 * min(times)


def measure_glum_ms(x: FloatArray, y: FloatArray, family: str | None) -> float | None:
    """Return glum's time for `family` on `x` and `y`, or None if there is no such family or no interpreter."""
    python = os.environ.get(GLUM_ENV_VAR)
    if not (python and family):
        return None
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "data.npz")
        np.savez(path, x=x, y=y)
        command = [python, "-I", str(Path(__file__).parent / "peers" / "glum_fit.py"), str(path), family]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return 1000 * float(subprocess.check_output(command, env=environment))


def main(arguments: list[str]) -> None:
    """Time the models named in `arguments`, or all of them."""
    print_header("Model", "Size", "regcore, ms", "statsmodels", "glum", "Times as fast as the faster peer")
    with threadpool_limits(1):
        for model in arguments or CASES:
            case = CASES[model]
            x, y = generate_data(model, case)
            frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
            own_ms = measure_cpu_ms(partial(regcore.fit, frame, "y", model=model))
            statsmodels_ms = measure_cpu_ms(partial(case.fit_statsmodels, x, y))
            glum_ms = measure_glum_ms(x, y, case.glum_family)
            size = f"{case.row_count:,} × {case.predictor_count}"
            ratio = min(statsmodels_ms, glum_ms or np.inf) / own_ms
            print_row(model, size, own_ms, statsmodels_ms, glum_ms or "skipped", ratio)
