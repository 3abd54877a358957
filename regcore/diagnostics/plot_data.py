"""The coordinates that residual plots draw. Row indices are zero-based positions in `fit.rows`."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from regcore.diagnostics.residuals import (
    build_residual_space,
    compute_fitted_values,
    expand_frequencies,
    standardize_residuals,
)
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.models.ols import LeastSquaresFit

MAX_POINTS = 2000
MAX_PANELS = 20
_TAIL_POINT_COUNT = 200  # Kept at each end of a downsampled Q-Q plot.
_SMOOTHER_BIN_COUNT = 200
_SMOOTHER_BANDWIDTH = 0.12  # As a fraction of the range of x.
_SMOOTHER_RIDGE = 1e-6  # Shrinks the local slope to 0 where the kernel covers only one distinct x.


@dataclass(frozen=True)
class QQPoints:
    """Sorted standardized residuals (`observed`) against normal quantiles (`expected`), with a pointwise 95% band."""

    row_indices: IntArray
    expected: FloatArray
    observed: FloatArray
    lower_bound: FloatArray
    upper_bound: FloatArray


@dataclass(frozen=True)
class Lineup:
    """`residuals` is (panels, points). Row `real_index` is the fit's; the others are simulated under the model."""

    fitted: FloatArray
    residuals: FloatArray
    real_index: int


class _NormalOrderStatistics(NamedTuple):
    ranks: IntArray
    expected: FloatArray
    lower_bound: FloatArray
    upper_bound: FloatArray


def compute_normal_scores(n: int, ranks: IntArray | None = None) -> FloatArray:
    """Return Blom's approximate means of `n` normal order statistics, at the zero-based `ranks` (default: all)."""
    if ranks is None:
        ranks = np.arange(n)
    return np.asarray(special.ndtri((ranks + 0.625) / (n + 0.25)))


def compute_qq_points(fit: LeastSquaresFit, row_indices: IntArray | None = None) -> QQPoints:
    """Return the Q-Q points of `fit` for `row_indices`, ranked among all rows.

    By default, the center of a large fit is downsampled to MAX_POINTS. Rows with no standardized residual are omitted.
    """
    standardized = standardize_residuals(fit)
    order = np.argsort(standardized)[: np.isfinite(standardized).sum()]
    frequencies = fit.model_frame.frequencies
    if frequencies is not None:
        return _compute_counted_qq_points(standardized, order, frequencies[order].astype(np.intp), row_indices)
    if row_indices is None:
        reference = _get_default_order_statistics(len(order))
    else:
        reference = _compute_order_statistics(len(order), np.flatnonzero(np.isin(order, row_indices)))
    selected = order[reference.ranks]
    return QQPoints(selected, reference.expected, standardized[selected], reference.lower_bound, reference.upper_bound)


def _compute_counted_qq_points(
    standardized: FloatArray, order: IntArray, counts: IntArray, row_indices: IntArray | None
) -> QQPoints:
    """Place each row in `order` at the middle rank of its `counts` observations."""
    positions = _get_default_order_statistics(len(order)).ranks
    if row_indices is not None:
        positions = np.flatnonzero(np.isin(order, row_indices))
    reference = _compute_order_statistics(int(counts.sum()), (np.cumsum(counts) - counts // 2 - 1)[positions])
    selected = order[positions]
    return QQPoints(selected, reference.expected, standardized[selected], reference.lower_bound, reference.upper_bound)


def _compute_order_statistics(n: int, ranks: IntArray) -> _NormalOrderStatistics:
    lower_bound = special.ndtri(special.betaincinv(ranks + 1, n - ranks, 0.025))
    upper_bound = -special.ndtri(special.betaincinv(n - ranks, ranks + 1, 0.025))
    return _NormalOrderStatistics(ranks, compute_normal_scores(n, ranks), lower_bound, upper_bound)


@lru_cache(maxsize=16)
def _get_default_order_statistics(n: int) -> _NormalOrderStatistics:
    if n <= MAX_POINTS:
        ranks = np.arange(n)
    else:
        tail = _TAIL_POINT_COUNT
        center = np.linspace(tail, n - tail - 1, MAX_POINTS - 2 * tail).astype(np.intp)
        ranks = np.concatenate([np.arange(tail), center, np.arange(n - tail, n)])
    order_statistics = _compute_order_statistics(n, ranks)
    for array in order_statistics:
        array.flags.writeable = False  # The cache returns the same arrays to every caller.
    return order_statistics


def compute_scale_location(fit: LeastSquaresFit) -> FloatArray:
    """Return √|standardized residual| for each row of `fit`."""
    return np.sqrt(np.abs(standardize_residuals(fit)))


def compute_smoothed_trend(x: FloatArray, y: FloatArray, point_count: int = 40) -> tuple[FloatArray, FloatArray]:
    """Return a grid of `point_count` values over `x`, and a binned local linear regression of `y` on it.

    Non-finite points are ignored. Both arrays are empty if `x` is constant.
    """
    is_finite = np.isfinite(x) & np.isfinite(y)
    x = x[is_finite]
    y = y[is_finite]
    x_range = np.ptp(x) if len(x) else 0.0
    if not x_range:
        return np.empty(0), np.empty(0)
    scaled_x = (x - x.min()) / x_range
    bins = (scaled_x * _SMOOTHER_BIN_COUNT).astype(np.intp)
    counts = np.bincount(bins)
    is_occupied = counts > 0
    counts = counts[is_occupied]
    y_sums = np.bincount(bins, y)[is_occupied]

    grid = np.linspace(0, 1, point_count)
    offsets = np.bincount(bins, scaled_x)[is_occupied] / counts - grid[:, None]
    kernel = np.exp(-0.5 * (offsets / _SMOOTHER_BANDWIDTH) ** 2)
    total_weight = kernel @ counts
    mean_offset = (kernel * offsets) @ counts / total_weight
    mean_y = kernel @ y_sums / total_weight
    offsets -= mean_offset[:, None]
    weighted_offsets = kernel * offsets
    slope = weighted_offsets @ y_sums / ((weighted_offsets * offsets) @ counts + _SMOOTHER_RIDGE * total_weight)
    return x.min() + grid * x_range, mean_y - slope * mean_offset


def compute_cooks_contour(fit: LeastSquaresFit, distance: float, leverage: FloatArray) -> FloatArray:
    """Return the absolute standardized residual that has Cook's `distance` in `fit` at each `leverage` in (0, 1]."""
    leverage = np.where((leverage > 0) & (leverage <= 1), leverage, np.nan)
    return np.asarray(np.sqrt(distance * (fit.summary["n"] - fit.summary["df_residual"]) * (1 - leverage) / leverage))


def generate_lineup(fit: LeastSquaresFit, panel_count: int = 9, seed: int = 0) -> Lineup:
    """Return the residuals of `fit` at a random position among `panel_count` panels, drawn from `seed`.

    Each other panel holds the residuals of normal noise under the same design, scaled to the same RSS.
    """
    if not 2 <= panel_count <= MAX_PANELS:
        raise DataError(f"A lineup of {panel_count} panels cannot be drawn. Use from 2 to {MAX_PANELS}.")
    fit = expand_frequencies(fit)
    space = build_residual_space(fit)
    if not fit.summary["rss"]:
        raise DataError("The fit passes through every point, so there are no residuals to compare. Add rows or noise.")
    residuals = fit.whitened_residuals
    # A separate stream, so that the noise of data generated from the same `seed` does not recur in a null panel.
    rng = np.random.default_rng([seed, 1])
    real_index = int(rng.integers(panel_count))
    row_indices = np.sort(rng.choice(space.row_count, min(space.row_count, MAX_POINTS), replace=False))
    panels = []
    for _ in range(panel_count - 1):
        noise = rng.standard_normal(space.row_count)
        if space.absorbed_rank:
            scales = 1.0 if space.transform.row_scales is None else space.transform.row_scales
            noise = space.transform.transform_columns((noise / scales)[:, None])[:, 0]
        noise = space.orthogonalize_columns(noise)
        panels.append(noise[row_indices] * (np.linalg.norm(residuals) / np.linalg.norm(noise)))
    panels.insert(real_index, residuals[row_indices])
    return Lineup(compute_fitted_values(fit)[row_indices], np.array(panels), real_index)
