"""Least-squares fits whose residuals show exactly one pattern, for a learner to identify."""

import numpy as np

from regcore import api, diagnostics
from regcore.models.ols import LeastSquaresFit

_NO_FAULT = "cloud"

# The `plot` values of question files.
PATTERNS = (_NO_FAULT, *diagnostics.FAULTS)


def generate_fit_with_pattern(pattern: str, seed: int) -> LeastSquaresFit:
    """Resample from `seed` until the diagnostics detect `pattern`, and no other fault that could be named instead."""
    has_fault = pattern != _NO_FAULT
    fault = pattern if has_fault else "curve"  # At strength 0, any fault gives data without a pattern.
    strength = 1.0 if has_fault else 0.0
    expected_alarms = {diagnostics.FAULTS[fault].check_name} if has_fault else set()
    fault_checks = {definition.check_name for definition in diagnostics.FAULTS.values()}
    rng = np.random.default_rng(seed)
    while True:
        data = diagnostics.generate_faulty_data(fault, strength, int(rng.integers(2**31)))
        fit = api.fit(data.frame, "y", ["x"])
        assert isinstance(fit, LeastSquaresFit)
        checks = diagnostics.diagnose(fit, time_ordered=True)
        alarms = {name for name in fault_checks if name in checks and checks[name].alarm}
        # Influential points also cause curvature and unequal variance, so "extreme" allows further alarms.
        if alarms == expected_alarms or (pattern == "extreme" and alarms > expected_alarms):
            return fit
