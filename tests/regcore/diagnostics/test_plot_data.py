"""The coordinates of the Q-Q, scale-location and leverage plots, the smoother and the lineup."""

import numpy as np
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import regcore
from regcore.diagnostics import (
    compute_cooks_contour,
    compute_qq_points,
    compute_scale_location,
    compute_smoothed_trend,
    generate_faulty_data,
    generate_lineup,
    standardize_residuals,
)

FRAME = generate_faulty_data("curve", 0).frame
FIT = regcore.fit(FRAME, "y", ["x"])


def test_qq_points_and_scale_location_match_statsmodels():
    expected = sm.OLS(FRAME["y"], sm.add_constant(FRAME["x"])).fit().get_influence().resid_studentized_internal
    points = compute_qq_points(FIT)
    assert_allclose(points.observed, np.sort(expected))
    assert_array_equal(points.row_indices, np.argsort(expected))
    ranks = np.arange(1, 101)
    expected_bounds = stats.norm.ppf(stats.beta(ranks, 101 - ranks).interval(0.95))
    assert_allclose([points.lower_bound, points.upper_bound], expected_bounds)
    assert_allclose(compute_scale_location(FIT) ** 2, np.abs(expected))


def test_downsampled_qq_plot_keeps_tails():
    fit = regcore.fit(generate_faulty_data("curve", 0, n=30_000).frame, "y", ["x"])
    points = compute_qq_points(fit)
    assert len(set(points.row_indices)) == 2000
    assert_array_equal(points.observed[-200:], np.sort(standardize_residuals(fit))[-200:])


def test_qq_subset_is_ranked_among_all_rows():
    full = compute_qq_points(FIT)
    subset = compute_qq_points(FIT, np.array([70, 3, 41]))
    is_selected = np.isin(full.row_indices, [3, 41, 70])
    for name in ("row_indices", "expected", "observed", "lower_bound", "upper_bound"):
        assert_array_equal(getattr(subset, name), getattr(full, name)[is_selected])


def test_each_row_lies_on_contour_of_its_cooks_distance():
    contour = compute_cooks_contour(FIT, FIT.rows["cooks_distance"], FIT.rows["leverage"])
    assert_allclose(contour, np.abs(standardize_residuals(FIT)))


def test_smoother_reproduces_line_and_approximates_parabola():
    x = FRAME["x"].to_numpy()
    grid, trend = compute_smoothed_trend(x, 3 * x)
    assert_allclose(trend, 3 * grid, atol=0.01)
    assert_allclose(compute_smoothed_trend(x, (x - 5) ** 2)[1], (grid - 5) ** 2, atol=2.5)


def test_lineup_has_one_real_panel_among_null_panels_of_equal_rss():
    lineup = generate_lineup(FIT, seed=0)
    is_real = [np.allclose(panel, FIT.rows["residual"]) for panel in lineup.residuals]
    assert is_real == [index == lineup.real_index for index in range(9)]
    assert_allclose((lineup.residuals**2).sum(axis=1), FIT.summary["rss"])
    assert_allclose(lineup.residuals @ lineup.fitted, 0, atol=1e-8)
    assert_array_equal(lineup.residuals, generate_lineup(FIT, seed=0).residuals)
    assert len({generate_lineup(FIT, seed=seed).real_index for seed in range(60)}) == 9
