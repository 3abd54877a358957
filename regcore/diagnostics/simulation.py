"""Alarm rates of the checks on synthetic data with a known fault."""

from typing import cast

import pandas as pd

from regcore import api
from regcore.diagnostics.checks import diagnose
from regcore.diagnostics.faults import generate_faulty_data
from regcore.models.ols import LeastSquaresFit


def simulate_alarms(
    fault: str, strength: float, runs: int, seed: int = 0, n: int = 100, *, with_group: bool = False
) -> pd.DataFrame:
    """Diagnose `runs` data sets of `n` rows with `fault` at `strength`, using consecutive seeds from `seed`.

    The result has a row for each run, a boolean column for each check's alarm, and their disjunction in "any".
    The group column is passed to `diagnose` only if `with_group`; otherwise only the bimodality test can detect groups.
    """
    records = []
    for run_seed in range(seed, seed + runs):
        frame = generate_faulty_data(fault, strength, run_seed, n).frame
        fit = cast(LeastSquaresFit, api.fit(frame, "y", ["x"]))
        checks = diagnose(fit, time_ordered=True, group=frame["group"] if with_group else None)
        alarms = {name: check.alarm for name, check in checks.items()}
        records.append(alarms | {"any": any(alarms.values())})
    return pd.DataFrame(records)
