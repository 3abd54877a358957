"""The data lesson's readouts, scene claims and script."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from regcore.teaching.generator import MEAN_FUNCTIONS, NoiseKind
from tests.page_driver import PageDriver
from tests.pages.view_helpers import assert_script_prints_readouts, open_scene, parse_readout


def read_number(page, label):
    return parse_readout(page.readouts[label])


def test_noise_slider_scales_the_same_draws():
    low_noise = PageDriver("data", noise=1).get_trace("Data")
    high_noise = PageDriver("data", noise=3).get_trace("Data")
    signal = 1 + 0.8 * low_noise["x"]
    assert_allclose(high_noise["x"], low_noise["x"])
    assert_allclose(high_noise["y"] - signal, 3 * (low_noise["y"] - signal), atol=1e-4)


@pytest.mark.parametrize(("noise_sd", "expected"), [(0, "100 of 100"), (0.05, "0 of 100")])
def test_exact_matches_require_zero_noise(noise_sd, expected):
    assert PageDriver("data", noise=noise_sd).readouts["Exact matches"] == expected


def test_larger_sample_does_not_reduce_irreducible_error():
    before = open_scene("data", "more-data", revealed=False)
    after = open_scene("data", "more-data", revealed=True)
    assert "Noise variance" not in before.readouts
    assert 3 < read_number(before, "Truth's MSE") < 4
    assert read_number(after, "Truth's MSE") == pytest.approx(read_number(before, "Truth's MSE"), rel=0.25)
    assert read_number(after, "Noise variance") == 4


def test_doubling_noise_quadruples_expected_risk():
    assert read_number(open_scene("data", "double", revealed=False), "Your expected MSE") == 1
    assert read_number(open_scene("data", "double", revealed=True), "Your expected MSE") == 4


def test_bimodal_scene_hides_then_shows_minimum_at_mean():
    before = open_scene("data", "two-groups", revealed=False)
    assert before.readouts == {"Your expected MSE": "8.25"}
    assert len(before.frame["figures"]) == 1
    after = open_scene("data", "two-groups", revealed=True)
    assert read_number(after, "Your expected MSE") == read_number(after, "Best expected MSE") == 4.25


def test_empirical_risk_curve_matches_displayed_draws():
    page = PageDriver("data", view="slice")
    draws = page.get_trace("20 draws")["y"][::3]
    curve = page.get_trace("Over 20 draws", 1)
    assert draws.mean() == pytest.approx(read_number(page, "Mean of draws"), rel=1e-3)
    assert_allclose(curve["y"], np.mean((draws - curve["x"][:, None]) ** 2, axis=1), rtol=1e-4)


def test_risk_axis_contains_minimum_at_maximum_variance():
    page = PageDriver("data", view="slice", kind="funnel", noise=3, outliers=20, groups=3, at=10)
    assert read_number(page, "Best expected MSE") < page.frame["figures"][1]["layout"]["yaxis"]["range"][1]


def test_binned_means_recover_mean_function_under_large_noise():
    before = open_scene("data", "explain", revealed=False)
    assert [trace["name"] for trace in before.frame["figures"][0]["data"]] == ["Data"]
    after = open_scene("data", "explain", revealed=True)
    averages = after.get_trace("Local averages")
    assert np.mean((averages["y"] - 1 - 0.3 * (averages["x"] - 5) ** 2) ** 2) < 0.4
    assert read_number(after, "Truth's MSE") > 5


@pytest.mark.parametrize(("guess", "is_optimal"), [(5, True), (5.2, False)])
def test_only_conditional_mean_is_called_bayes_predictor(guess, is_optimal):
    assert ("Bayes predictor" in PageDriver("data", view="slice", guess=guess).frame["sentence"]) == is_optimal


@pytest.mark.parametrize("noise_kind", NoiseKind)
@pytest.mark.parametrize("shape", MEAN_FUNCTIONS)
def test_script_regenerates_sample_and_risks(shape, noise_kind):
    link = {
        "shape": shape,
        "kind": noise_kind,
        "noise": 1.7,
        "n": 45,
        "width": 12,
        "groups": 3,
        "outliers": 9,
        "seed": 5,
    }
    assert_script_prints_readouts("data", link, ["Truth's MSE", "Noise variance"])
    slice_link = link | {"view": "slice", "at": 3.2, "guess": 4}
    assert_script_prints_readouts("data", slice_link, ["Your expected MSE", "Best expected MSE"])
