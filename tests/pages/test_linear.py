import numpy as np
import pandas as pd
import pytest

from regview.lessons.linear.least_squares import format_one_unit
from regview.state.upload import Upload
from tests.page_driver import PageDriver
from tests.pages.scene_helpers import open_revealed_scene
from tests.pages.test_lesson_contract import DEGENERATE_TABLES, assert_script_matches, assert_valid_page


def read_slope(**link):
    return float(PageDriver("linear", view="predict", **link).readouts["Slope"].replace("−", "-"))


def get_cells(page, name):
    return list(page.get_trace(name)["text"])


def test_default_view_fits_salary_example():
    page = PageDriver("linear", view="predict")
    assert (page.readouts["Intercept"], page.readouts["Slope"]) == ("39.70", "8.109")
    assert "salary is 8.11 thousand dollars higher where experience is 1 year higher" in page.frame["sentence"]
    assert "extrapolation" not in page.frame["sentence"]
    assert "extrapolation" in PageDriver("linear", view="predict", at=18).frame["sentence"]


def test_scene_explanations_match_readouts():
    assert round(read_slope(points="60~15~30"), 1) == 7.2
    assert read_slope(intercept=0) > read_slope()
    assert PageDriver("linear", view="resample").frame["sentence"].endswith("in 189 of 200 samples.")
    readouts = PageDriver("linear", view="groups", split=1).readouts
    assert (readouts["Pooled slope"], readouts["Within-species slope"]) == ("−0.08502", "0.1999")


@pytest.mark.parametrize(
    ("unit", "text"), [("", "1 unit"), ("years", "1 year"), ("hp", "1 hp"), ("cubic inches", "1 unit (cubic inches)")]
)
def test_format_one_unit(unit, text):
    assert format_one_unit(unit) == text


@pytest.mark.parametrize("height", [20, 100, 180])
def test_suggested_direction_decreases_sse_at_any_height(height):
    frames = PageDriver("linear", view="bowl", height=height).frames
    sse = [float(frame["readouts"][0]["text"].replace(",", "")) for frame in frames]
    min_index = sse.index(min(sse))
    directions = [frame["sentence"].split(".")[0] for frame in frames]
    assert set(directions[:min_index]) == {"A larger slope leads downhill"}
    assert set(directions[min_index + 1 :]) <= {"A smaller slope leads downhill"}


@pytest.mark.parametrize("data", ["salary", "wages", "auto", "diabetes"])
def test_initial_line_is_suboptimal_and_best_residuals_are_visible(data):
    page = PageDriver("linear", data=data, best=1)
    guess_sse, best = (float(page.readouts[label].replace(",", "")) for label in ("Your SSE", "Best SSE"))
    assert guess_sse > 1.1 * best
    assert abs(page.get_trace("Best line", 1)["y"]).max() < page.frame["figures"][1]["layout"]["yaxis"]["range"][1]


def test_resampling_notes_misspecified_line():
    default_page = PageDriver("linear", view="resample")
    assert not default_page.frame["notes"]
    spread, error = (float(default_page.readouts[label]) for label in ("Spread of slopes", "Average standard error"))
    assert error == pytest.approx(spread, rel=0.05)
    assert "comes closest" in PageDriver("linear", view="resample", intercept=0).frame["notes"][0]


def test_script_includes_edited_points():
    page = PageDriver("linear", view="predict", points="60~15~30_61~2~100_5")
    assert f"{float(page.run_script()['Slope']):.3f}" == page.readouts["Slope"]


def test_manual_view_omits_r2_note():
    assert not PageDriver("linear", best=1, intercept=0).frame["notes"]
    assert PageDriver("linear", view="predict", intercept=0).frame["notes"]


@pytest.mark.parametrize("is_replaced", [True, False])
def test_point_edits_reset_when_upload_changes(is_replaced):
    def make_table(digest):
        return Upload("mine.csv", pd.DataFrame({"a": [1.0, 2, 3, 4], "y": [2.0, 4, 6, 8]}), digest)

    page = PageDriver("linear", {"upload": make_table("first")}, view="predict", data="upload", points="4~4~5")
    assert page.readouts["Slope"] == "1.1"
    page.app.session_state["upload"] = make_table("second") if is_replaced else None
    assert page.run().readouts["Slope"] == ("2" if is_replaced else "8.109")
    assert page.link == {"view": "predict"}


@pytest.mark.parametrize("link", [{}, {"height": 60}, {"intercept": 0}])
def test_four_losses_share_minimizer(link):
    page = PageDriver("linear", view="bowl", show="others", **link)
    curves = [trace for trace in page.frame["figures"][0]["data"] if trace["showlegend"]]
    assert len(curves) == 4
    (minimizer,) = {curve["x"][curve["y"].argmin()] for curve in curves}
    assert page.get_trace("Least")["x"] == pytest.approx([minimizer] * 4, abs=0.25)
    assert curves[2]["y"] == pytest.approx(curves[0]["y"] / 60, rel=1e-5)
    assert_script_matches(page)


@pytest.mark.parametrize("intercept", [0, 1])
def test_constant_x_makes_sse_independent_of_slope(intercept):
    page = PageDriver("linear", view="bowl", show="trough", intercept=intercept)
    assert set(page.get_trace("Data", -1)["x"]) == {8 * intercept}
    assert len({frame["readouts"][0]["text"] for frame in page.frames}) == 1
    assert_valid_page(page)
    assert_script_matches(page)


@pytest.mark.exhaustive
@pytest.mark.parametrize("show", ["others", "trough", "angles", "matrices"])
@pytest.mark.parametrize("title", DEGENERATE_TABLES)
def test_loss_display_on_degenerate_upload_renders_or_warns(show, title):
    upload = Upload("mine.csv", pd.DataFrame(DEGENERATE_TABLES[title]), title)
    assert_valid_page(PageDriver("linear", {"upload": upload}, view="bowl", data="upload", show=show))


def test_intervals_are_classified_by_coverage():
    page = PageDriver("linear", view="resample")
    covering, missing = (
        page.get_trace("Covers it", 2)["x"].reshape(-1, 4),
        page.get_trace("Misses it", 2)["x"].reshape(-1, 3),
    )
    assert (len(covering), len(missing)) == (189, 11)
    assert np.all((covering[:, 1] <= 8) & (covering[:, 2] >= 8))
    assert np.all((missing[:, 0] > 8) | (missing[:, 1] < 8))


def test_two_point_example_matches_hand_calculation():
    page = open_revealed_scene("linear", "paper")
    assert (list(page.get_trace("Data")["x"]), list(page.get_trace("Data")["y"])) == ([1, 2], [2, 3])
    assert page.readouts == {"Your line": "ŷ = 1.6x", "Your SSE": "0.2", "Best SSE": "0.2"}
    assert any("(0.4)^2 + (-0.2)^2 = 0.2" in text and r"\frac{8}{5} = 1.6" in text for text in page.visible_texts)
    other = PageDriver("linear", data="paper", seed=23, slope=3, height=3.5)
    assert list(other.get_trace("Data")["y"]) == [1, 7]
    assert other.readouts == {"Your line": "ŷ = −1 + 3x", "Your SSE": "5"}


def test_matrix_view_shows_correct_products():
    page = PageDriver("linear", view="bowl", show="matrices", data="paper", slope=1.5, height=2.25)
    expected = {
        "X": "1 1 1 2",
        "β": "0 1.5",
        "ŷ": "1.5 3",
        "y": "2 3",
        "XᵀX": "2 3 3 5",
        "XᵀXβ": "4.5 7.5",
        "Xᵀy": "5 8",
    }
    assert {name: " ".join(get_cells(page, name)) for name in expected} == expected
    assert get_cells(page, "Signs")[2::3] == ["≠", "≠"]
    assert_script_matches(page)
    best = PageDriver("linear", view="bowl", show="matrices", data="paper", intercept=0, slope=1.6)
    assert [get_cells(best, name) for name in ("X", "XᵀX", "Xᵀy")] == [["1", "2"], ["5"], ["8"]]
    assert get_cells(best, "Signs")[2::3] == ["≠", "="]


def test_tall_matrix_elides_middle_rows():
    page = PageDriver("linear", view="bowl", show="matrices")
    assert get_cells(page, "X") == ["1", "0", "1", "0.2542", "1", "0.5085", "⋮", "⋮", "1", "15"]
    assert [get_cells(page, f"Shape of {name}")[1] for name in ("X", "XᵀX", "y")] == ["60 × 2", "2 × 2", "60 × 1"]
    assert "β = (39.70, 8.109)" in page.frame["sentence"]


def test_single_row_satisfies_normal_equations_at_every_slope():
    page = open_revealed_scene("linear", "one-row")
    assert get_cells(page, "Shape of X")[1] == "1 × 2"
    assert "more columns than rows" in page.frame["sentence"]
    assert {frame["readouts"][0]["text"] for frame in page.frames} == {"0"}
    assert {frame["figures"][0]["data"][-1]["text"][-1] for frame in page.frames} == {"="}
    assert_script_matches(page)


@pytest.mark.exhaustive
@pytest.mark.parametrize("intercept", [0, 1])
@pytest.mark.parametrize("title", DEGENERATE_TABLES)
def test_single_row_of_degenerate_upload_renders_or_warns(title, intercept):
    upload = Upload("mine.csv", pd.DataFrame(DEGENERATE_TABLES[title]), title)
    assert_valid_page(
        PageDriver(
            "linear", {"upload": upload}, view="bowl", data="upload", show="matrices", single=1, intercept=intercept
        )
    )


def test_second_stationary_point_is_maximum():
    page = open_revealed_scene("linear", "level-spot")
    assert page.readouts["Your loss"] == page.readouts["Greatest loss"]
    assert page.get_trace("Maximum")["y"][0] >= page.get_trace("Loss")["y"].max() * (1 - 1e-6)
    assert np.ptp(page.get_trace("Tangent")["y"]) < 1e-3 * page.get_trace("Maximum")["y"][0]
    assert_script_matches(page)
