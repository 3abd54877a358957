import numpy as np
import pandas as pd
import pytest

from regview.state.upload import Upload
from tests.page_driver import PageDriver
from tests.pages.scene_helpers import open_scene_pair, read_number
from tests.pages.test_lesson_contract import assert_script_matches


def open_upload(x, y, **link):
    upload = Upload("mine.csv", pd.DataFrame({"x": x, "y": y}), "digest")
    return PageDriver("exponential", {"upload": upload}, data="upload", **link)


def test_default_curve_fits_poorly_and_depfinal_values_on_rate():
    page = PageDriver("exponential")
    assert page.sliders["k"]["label"] == "Rate k"
    assert "Best SSE" not in page.readouts
    assert read_number(page, "Your SSE") > 5000
    final_values = [
        next(trace["y"][-1] for trace in frame["figures"][0]["data"] if trace["name"] == "Your curve")
        for frame in page.frames[:7]
    ]
    assert (np.diff(final_values) < -0.5).all()


def test_example_data_gives_known_estimates_and_intervals():
    assert "A = 77.89, k = 0.1810, C = 11.05" in PageDriver("exponential", best=1).frame["sentence"]
    page = PageDriver("exponential", view="read")
    readouts = page.readouts
    assert readouts["Amplitude A, with 95% interval"] == "77.89 (74.6 to 81.2)"
    assert readouts["Rate k, with 95% interval"] == "0.1810 (0.160 to 0.202)"
    assert readouts["Level C, with 95% interval"] == "11.05 (8.62 to 13.5)"
    assert readouts["Half-life"] == "3.829"
    assert "3.43 to 4.33" in page.frame["notes"][0]


def test_time_to_level_below_asymptote_is_undefined():
    page = PageDriver("exponential", view="read", level=10)
    assert "never reaches 10" in page.frame["sentence"]
    assert page.readouts["Time to level"] == "undefined"


def test_scene_milder_preserves_half_life():
    assert [page.readouts["Your half-life"] for page in open_scene_pair("exponential", "milder")] == ["3.851"] * 2


def test_scene_bad_start_converges_without_restart():
    before, page = open_scene_pair("exponential", "bad-start")
    assert "step" not in before.sliders
    assert len(page.frames) <= 20
    assert not page.frame["notes"]
    assert [readout["text"] for readout in page.frames[0]["readouts"][:3]] == ["10", "2", "60"]
    assert [readout["text"] for readout in page.frames[-1]["readouts"]] == ["77.89", "0.1810", "11.05", "446.7"]


def test_cached_fit_is_invalidated_by_start_and_data():
    page = PageDriver("exponential", view="solver")
    states = []
    for name, text in [("a", "20"), ("points", "1~0~60"), ("offset", "0"), ("seed", "3")]:
        page.app.session_state["settings.exponential"].values[name] = text
        states.append((page.run().link, page.readouts))
    assert len({readouts["SSE"] for _, readouts in states}) == 4
    for link, readouts in states:
        assert readouts == PageDriver("exponential", **link).readouts


def test_scene_no_level_increases_half_life_and_sse():
    pages = open_scene_pair("exponential", "no-level")
    assert [round(read_number(page, "Half-life"), 1) for page in pages] == [3.8, 5.8]
    with_c, without_c = (page.get_trace("Residuals", 1)["y"] for page in pages)
    assert 1.9 < (without_c @ without_c) / (with_c @ with_c) < 2
    assert without_c[:5].mean() > 0 > without_c[10:30].mean()
    assert without_c[-10:].mean() > 0


def test_scene_last_stretch_widens_time_interval():
    widths = [
        np.ptp(page.get_trace("95% for the time")["x"]) for page in open_scene_pair("exponential", "last-stretch")
    ]
    assert np.round(widths, 1).tolist() == [0.8, 4.5]


def test_scene_cubic_extrapolates_below_zero():
    before, after = open_scene_pair("exponential", "cubic")
    exponential, _, cubic, _ = before.get_trace("Training rows", 1)["x"]
    assert cubic == pytest.approx(exponential, rel=0.05)
    curve = before.get_trace("Polynomial")
    assert curve["x"][curve["meta"]["upto"] - 1] == 20
    assert read_number(after, "Polynomial") < -100
    assert read_number(after, "Exponential") == pytest.approx(11.1, abs=0.05)


def test_held_out_rows_do_not_affect_predictions():
    x = np.arange(21.0)
    y = 5 + 50 * np.exp(-0.3 * x) + np.cos(3 * x)
    first, second = (open_upload(x, y + shift * (x > 10), view="rivals", until=10, at=30).readouts for shift in (0, 9))
    assert first == second


def test_growth_curve_with_large_origin_fits_exactly():
    x = 2000 + np.arange(21.0)
    y = 3 + 40 * np.exp(0.2 * (x - 2020))
    page = open_upload(x, y, a=40, k=-0.2, c=3)
    assert page.readouts["Your curve"] == "40·exp(0.2(t − 2020)) + 3"
    assert page.get_trace("Your curve", 1)["y"] == pytest.approx(0, abs=1e-9)
    assert open_upload(x, y, view="read").readouts["Doubling time"] == "3.466"


@pytest.mark.parametrize(
    "link",
    [
        {"view": "solver", "a": 10, "k": 2, "c": 60, "step": 3},
        {"view": "solver", "offset": 0, "step": 2},
        {"view": "read", "level": 10},
        {"view": "rivals", "until": 10, "degree": 5},
    ],
)
def test_script_matches_readouts_with_nondefault_settings(link):
    assert_script_matches(PageDriver("exponential", **link))


def test_script_interval_for_time_to_level_matches_figure():
    page = PageDriver("exponential", view="read", level=15)
    bounds = [float(text) for text in page.run_script()["Its 95% interval"].split(" to ")]
    assert bounds == pytest.approx(page.get_trace("95% for the time")["x"], rel=1e-5)


@pytest.mark.parametrize("step", [3, 57])
def test_solver_script_matches_before_and_after_restart(step):
    # A decay followed by growth has a local minimum, in which the solver stalls from this start.
    x = np.arange(21.0)
    y = 10 * np.exp(-0.8 * x) + 8 * np.exp(0.5 * (x - 20)) - 3
    page = open_upload(x, y, view="solver", offset=0, k=0.01, a=8, step=step)
    assert any("began again" in note for note in page.frame["notes"])
    assert ("began again" in page.script) == (step == 57)
    assert_script_matches(page)
