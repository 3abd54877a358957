"""The metrics lesson's readouts, scene claims and scripts."""

import numpy as np
import pytest

from tests.page_driver import PageDriver
from tests.pages.test_lesson_contract import make_upload
from tests.pages.view_helpers import assert_script_prints_readouts, open_scene, parse_readout

SLOPE_LABELS = ["Least-squares slope", "Huber slope", "Median slope"]


def read_number(page, label):
    return parse_readout(page.readouts[label])


def read_across_frames(page, label):
    readouts = [readout for frame in page.frames for readout in frame["readouts"]]
    return np.array([parse_readout(readout["text"]) for readout in readouts if readout["label"] == label])


def list_figure_titles(page):
    return [figure["layout"]["meta"]["title"] for figure in page.frame["figures"]]


@pytest.mark.parametrize(("link", "mae", "rmse"), [({}, 0.512099, 1.469764), ({"size": 0}, 0.312099, 0.383003)])
def test_example_matches_reference_metrics(link, mae, rmse):
    page = PageDriver("metrics", **link)
    assert page.sliders["size"]["label"] == "Outlier size"
    assert [read_number(page, "MAE"), read_number(page, "RMSE")] == pytest.approx([mae, rmse], rel=3e-4)
    printed = page.run_script()
    assert [float(printed["MAE"]), float(printed["RMSE"])] == pytest.approx([mae, rmse], abs=1e-6)


def test_one_outlier_dominates_squared_error():
    page = open_scene("metrics", "one-miss", revealed=True)
    assert (page.readouts["Outlier's share of MSE"], page.readouts["Outlier's share of MAE"]) == ("93%", "39%")
    others = page.get_trace("Predictions")
    error_ratio = (page.get_trace("Outlier")["y"][0] - 10) / np.abs(others["y"] - others["x"]).mean()
    assert error_ratio == pytest.approx(31, abs=2)
    for metric in ("MAE", "MSE"):
        assert np.nanmax(page.get_trace(f"Shares of {metric}", 1)["x"]) == pytest.approx(1)


def test_drawn_areas_give_negative_r2():
    page = open_scene("metrics", "below-zero", revealed=True)
    sst, sse = (max(trace["x"]) ** 2 for trace in page.frame["figures"][0]["data"][:2])
    assert read_number(page, "R²") == pytest.approx(1 - sse / sst, rel=1e-3)
    assert sse > sst
    assert "below zero" in page.frame["sentence"]


def test_random_walks_have_high_training_r2_and_negative_test_r2():
    page = PageDriver("metrics", view="new")
    assert read_number(page, "Training R²") > 0.85
    assert read_number(page, "Test R²") < 0


def test_only_least_squares_slope_grows_with_outlier():
    page = open_scene("metrics", "median", revealed=True)
    sizes = page.sliders["size"]["values"]
    assert sizes[-1] == 12
    least_squares, huber, median = (read_across_frames(page, label)[sizes.index(6) :] for label in SLOPE_LABELS)
    assert (np.diff(least_squares) > 0).all()
    assert np.ptp(huber) == np.ptp(median) == 0


def test_robust_lines_break_down_with_many_outliers():
    page = PageDriver("metrics", view="lines", count=15)
    slopes = {label: read_number(page, label) for label in SLOPE_LABELS}
    assert min(slopes.values()) > 2
    assert {label: float(text) for label, text in page.run_script().items()} == pytest.approx(slopes, rel=1e-3)


def test_no_loss_is_robust_to_leverage_points():
    observed = open_scene("metrics", "giants", revealed=True)
    shifted = PageDriver("metrics", view="leverage", shift=0.92)
    assert len(observed.get_trace("Giants")["x"]) == 4
    for label in SLOPE_LABELS:
        assert read_number(observed, label) < 0
        assert read_number(shifted, label) > 2
    assert read_number(observed, "Giants' weight in Huber's fit") == 100
    assert read_number(shifted, "Giants' weight in Huber's fit") < 100


def test_engel_quantile_slopes_match_published_values():
    page = open_scene("metrics", "engel", revealed=True)
    quantiles = page.sliders["quantile"]["values"]
    slopes = dict(zip(quantiles, read_across_frames(page, "Slope"), strict=True))
    assert [slopes[0.1], slopes[0.5], slopes[0.9]] == [0.4018, 0.5602, 0.6863]
    assert read_across_frames(page, "Points below the line") == pytest.approx(100 * np.array(quantiles), abs=1.1)


@pytest.mark.parametrize("scene_id", ["median", "giants"])
def test_slope_plot_is_hidden_until_scene_is_revealed(scene_id):
    titles_before = list_figure_titles(PageDriver("metrics", scene=scene_id))
    assert list_figure_titles(open_scene("metrics", scene_id, revealed=True)) == [*titles_before, "Their slopes"]


def test_r2_is_undefined_for_constant_target():
    session = {"upload": make_upload("constant", {"x": [1.0, 2, 3], "y": [7.4] * 3})}
    assert PageDriver("metrics", session, data="upload").readouts["R²"] == "undefined"
    assert "undefined" in PageDriver("metrics", session, data="upload", view="areas").frame["sentence"]


@pytest.mark.parametrize("data", ["engel", "auto", "penguins", "longley"])
def test_rmse_is_monotonic_in_outlier_size(data):
    assert (np.diff(read_across_frames(PageDriver("metrics", data=data), "RMSE")) >= 0).all()


def test_existing_low_outlier_is_not_raised():
    page = PageDriver("metrics", view="lines", data="engel")
    assert page.get_trace("Outlier")["x"][0] < max(page.get_trace("Data")["x"])
    assert np.ptp(read_across_frames(page, "Median slope")) == 0


@pytest.mark.parametrize(
    ("link", "labels"),
    [
        ({"data": "engel", "size": 500}, ["MAE", "MSE", "RMSE", "R²"]),
        ({"view": "areas", "size": 20}, ["SSE", "SST", "R²"]),
        ({"view": "new", "new_data": "longley", "fitted": 6}, ["Training R²", "Test R²", "Training RMSE", "Test RMSE"]),
        ({"view": "lines", "data": "engel", "count": 30}, SLOPE_LABELS),
        ({"view": "leverage", "shift": 0.6}, SLOPE_LABELS),
        ({"view": "quantiles", "quantile": 0.9}, ["Slope", "Intercept"]),
    ],
)
def test_script_matches_readouts_at_non_default_settings(link, labels):
    # The page stops Huber's iteration at a tolerance of 1e-6, and the script continues to convergence.
    assert_script_prints_readouts("metrics", link, labels, rel=1e-5)
