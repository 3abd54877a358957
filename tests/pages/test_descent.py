import numpy as np
import pytest

from regcore import examples
from regcore.teaching.descent import build_loss_surface
from regview.lessons.descent.contour_plot import ContourPlot
from tests.page_driver import PageDriver
from tests.pages.scene_helpers import open_revealed_scene, parse_number, read_number
from tests.pages.test_lesson_contract import assert_script_matches


def read_series(page, label):
    """Return the readout `label` at every position of the primary slider."""
    readouts = [readout for frame in page.frames for readout in frame["readouts"]]
    return np.array([parse_number(readout["text"]) for readout in readouts if readout["label"] == label])


def test_default_view_shows_known_values_and_plateau_warning():
    page = PageDriver("descent")
    expected = {"Intercept": "0.7082", "Slope": "2.360", "Condition number": "137", "Stability limit": "0.03138"}
    assert page.readouts.items() >= expected.items()
    assert page.get_trace("Optimum (2.897, 2.015)")["x"] == pytest.approx([2.89739945])
    assert "looks settled, yet 63%" in page.frame["sentence"]
    assert [position for position, _ in page.sliders["rate"]["marks"]] == pytest.approx(
        [0.0156893, 0.0313786], abs=1e-7
    )


def test_plateau_is_reported_only_when_loss_stops_decreasing():
    assert "looks settled" in PageDriver("descent", data="auto").frame["sentence"]
    assert "looks settled" not in PageDriver("descent", steps=30, rate=0.03).frame["sentence"]


def test_default_adam_rate_converges_on_unequal_coefficient_scales():
    page = PageDriver("descent", view="race", data="engel")
    assert read_number(page, "Adam, MSE") < 1.5 * read_number(page, "Best MSE")


def test_figures_show_same_iteration():
    page = PageDriver("descent", iteration=7)
    x, y = examples.descent().frame.to_numpy().T
    (b,) = page.get_trace("Now")["x"]
    (w,) = page.get_trace("Now")["y"]
    line = page.get_trace("Descent's line", 1)
    assert line["y"] == pytest.approx(b + w * line["x"])
    assert page.get_trace("Now", 2)["y"] == pytest.approx([np.mean((y - b - w * x) ** 2)])
    assert page.get_trace("Path")["meta"]["upto"] == 8
    arrow = page.get_trace("−Gradient")
    path = page.get_trace("Path")
    direction = np.array([arrow["x"][1] - b, arrow["y"][1] - w])
    step = np.array([path["x"][8] - b, path["y"][8] - w])
    assert direction / np.hypot(*direction) == pytest.approx(step / np.hypot(*step), abs=1e-4)


def test_update_note_matches_next_frame():
    before = PageDriver("descent", iteration=3)
    after = PageDriver("descent", iteration=4).readouts
    assert before.frame["notes"][0].endswith(f"= ({after['Intercept']}, {after['Slope']})")


def test_iteration_between_slider_positions_is_computed():
    page = PageDriver("descent", steps=10_000, iteration=301)
    assert len(page.frames) == 101
    assert 301 not in page.sliders["iteration"]["values"]
    assert page.readouts["Intercept"] == "0.7093"  # One step past the default view.


def test_divergence_is_reported_and_stays_within_axis_range():
    page = PageDriver("descent", steps=10_000, rate=0.04)
    assert "It diverged, and was stopped" in page.frame["sentence"]
    assert 10 ** page.frame["figures"][2]["layout"]["yaxis"]["range"][1] > page.get_trace("Now", 2)["y"][0]


def test_scene_too_slow_needs_ten_times_more_iterations():
    fast = read_series(PageDriver("descent"), "MSE")
    slow = read_series(open_revealed_scene("descent", "too-slow"), "MSE")
    assert (round(fast[0]), round(fast[-1]), round(slow[-1])) == (195, 5, 9)
    assert slow[-1] == pytest.approx(float(PageDriver("descent", iteration=30).readouts["MSE"]), rel=0.06)


def test_scenes_zigzag_and_diverging_straddle_stability_limit():
    zigzag = open_revealed_scene("descent", "zigzag")
    slope_changes = np.diff(read_series(zigzag, "Slope"))
    assert (slope_changes[1:] * slope_changes[:-1] < 0).all()
    assert (np.diff(read_series(zigzag, "MSE")) < 0).all()
    assert (np.diff(read_series(open_revealed_scene("descent", "diverging"), "MSE")) > 0).all()


def test_scene_looks_converged_needs_about_10000_iterations():
    page = open_revealed_scene("descent", "looks-converged")
    is_converged = np.abs(read_series(page, "Intercept") / 2.89739945 - 1) < 0.01
    assert 9000 < page.sliders["iteration"]["values"][is_converged.argmax()] <= 10_000


def test_scene_standardized_reaches_same_minimum():
    page = open_revealed_scene("descent", "standardized")
    trace_name = f"Best MSE ({page.readouts['MSE']})"
    assert page.get_trace(trace_name, 2)["y"] == pytest.approx(PageDriver("descent").get_trace(trace_name, 2)["y"])
    assert page.readouts["Stability limit"] == page.readouts["Condition number"] == "1"


def test_condition_number_decreases_with_standardization():
    page = PageDriver("descent", view="round")
    condition_numbers = read_series(page, "Condition number")
    assert (condition_numbers[0], condition_numbers[-1], read_series(page, "Steps to close 99%")[-1]) == (137, 1, 1)
    assert (np.diff(condition_numbers) <= 0).all()


def test_comparison_matches_batch_descent_and_reports_divergence():
    assert (
        PageDriver("descent", view="race").readouts["Batch, MSE"] == PageDriver("descent", iteration=30).readouts["MSE"]
    )
    page = PageDriver("descent", view="race", rate=0.04)
    assert page.readouts["Stochastic, MSE"] == "diverged"
    assert "Stochastic" in page.frame["sentence"]


@pytest.mark.parametrize("azimuth", [-130, 0, 65])
def test_path_lies_on_surface_at_any_azimuth(azimuth):
    """The wireframe has a vertex at the center of the axis ranges, so a run from there starts on it."""
    surface = build_loss_surface(*examples.descent().frame.to_numpy().T)
    intercept, slope = np.mean(ContourPlot(surface).axis_ranges, axis=1)
    page = PageDriver(
        "descent", view="surface", turn=azimuth, steps=10_000, rate=0.02, intercept=intercept, slope=slope
    )
    wireframe = page.get_trace("MSE")
    start = page.get_trace("Start")
    assert np.nanmin(np.hypot(wireframe["x"] - start["x"][0], wireframe["y"] - start["y"][0])) < 1e-5
    current = page.get_trace("Now")
    optimum = page.get_trace("Optimum (2.897, 2.015)")
    assert [*current["x"], *current["y"]] == pytest.approx([*optimum["x"], *optimum["y"]], abs=1e-9)


def test_two_point_example_gives_documented_update():
    page = PageDriver("descent", data="paper", seed=30, slope=2, rate=0.1, iteration=0)
    assert page.frame["notes"][0].endswith("(0, 2) − 0.1 × (2, 3) = (−0.2, 1.7)")


@pytest.mark.parametrize(
    "link",
    [
        {"standardize": 1, "rate": 0.2, "iteration": 3},
        {"view": "round", "progress": 100},
        {"view": "race", "rate": 0.02, "batch": 50, "passes": 7.25, "shuffle": 3},
    ],
)
def test_script_matches_readouts_with_nondefault_settings(link):
    assert_script_matches(PageDriver("descent", **link))
