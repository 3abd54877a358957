"""A barrier method for quantile regression: Newton's method on a smoothed loss whose bandwidth shrinks toward 0.

Each iteration is one weighted least-squares solve, however many rows lie on the fit. A simplex method makes about one
exchange for each of those rows, and a primal-dual method's steps shorten as their number grows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import BoolArray, FloatArray

_BANDWIDTH_RATIO = 0.1  # Between consecutive stages.
_FIRST_CANDIDATE_BANDWIDTH = 1e-6  # Relative to a typical deviation of the target.
_LAST_CANDIDATE_BANDWIDTH = 1e-15
_MAX_NEWTON_STEP_COUNT = 40  # In one stage.
_MAX_LINE_SEARCH_STEP_COUNT = 30
_MAX_DUAL_CHANGE = 0.5  # A stage ends when a Newton step moves no dual variable by this fraction of its slack.


@dataclass(frozen=True)
class Candidate:
    """Nearly optimal `coefficients` (p,) and feasible `duals` (n,). `is_active` marks the rows that approach the fit."""

    coefficients: FloatArray
    duals: FloatArray
    is_active: BoolArray


def iterate_candidates(basis: FloatArray, y: FloatArray, quantile: float, initial: FloatArray) -> Iterator[Candidate]:
    """Yield ever closer solutions for `y` (n,) on `basis` (n, p) at τ = `quantile`, starting from `initial` (p,).

    They approach the center of the set of optimal fits, so the optimum is unique if the active rows have full rank.
    """
    coefficients = initial
    # Residuals are updated, not recomputed, so that small ones keep their relative accuracy.
    residuals = y - basis @ initial
    bandwidth = float(np.abs(residuals).mean()) or 1.0
    deviations = np.abs(y - np.median(y))
    scale = float(np.median(deviations[deviations > 0])) if deviations.any() else bandwidth
    previous_slack = np.ones(len(y))
    while bandwidth > _LAST_CANDIDATE_BANDWIDTH * scale:
        for _ in range(_MAX_NEWTON_STEP_COUNT):
            duals, weights = _differentiate_loss(residuals, quantile, bandwidth)
            # The matrix approaches a singular one if the optimum is not unique.
            step = np.linalg.lstsq((basis.T * weights) @ basis, duals @ basis, rcond=1e-15)[0]
            changes = basis @ step
            slack = np.minimum(quantile - duals, duals - quantile + 1)
            is_centered = bool((np.abs(weights * changes) <= _MAX_DUAL_CHANGE * slack + 1e-15).all())
            length = 1.0 if is_centered else _search_line(residuals, changes, quantile, bandwidth)
            coefficients = coefficients + length * step
            residuals = residuals - length * changes
            if is_centered:
                break
        if is_centered and bandwidth < _FIRST_CANDIDATE_BANDWIDTH * scale:
            # Off the fit, a row's slack is proportional to the bandwidth. On it, the slack converges.
            is_active = slack > np.sqrt(_BANDWIDTH_RATIO) * previous_slack
            yield Candidate(coefficients, duals - weights * changes, is_active)
        previous_slack = slack
        bandwidth *= _BANDWIDTH_RATIO


def _differentiate_loss(residuals: FloatArray, quantile: float, bandwidth: float) -> tuple[FloatArray, FloatArray]:
    """Return the smoothed loss's two derivatives at `residuals`. The first is the central path's dual variable."""
    ratios = np.clip(residuals / bandwidth, -1e100, 1e100)
    roots = np.sqrt(1 + ratios * ratios)
    factors = 0.5 / (1 + roots)
    return quantile - 0.5 + ratios * factors, factors / (roots * bandwidth)


def _search_line(residuals: FloatArray, changes: FloatArray, quantile: float, bandwidth: float) -> float:
    """Return about the multiple of the Newton step `changes` that minimizes the loss, by safeguarded Newton steps."""
    lower = 0.0
    upper = np.inf
    length = 1.0
    for _ in range(_MAX_LINE_SEARCH_STEP_COUNT):
        duals, weights = _differentiate_loss(residuals - length * changes, quantile, bandwidth)
        descent_rate = float(duals @ changes)
        correction = descent_rate / float(weights @ (changes * changes))
        if abs(correction) <= 0.02 * length:
            return length + correction
        if descent_rate > 0:
            lower = length
        else:
            upper = length
        length = min(length + correction, 4 * length)
        if not lower < length < upper:
            length = (lower + upper) / 2
    return lower or length
