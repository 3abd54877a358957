"""The tree lesson's readouts, scene claims and scripts."""

import numpy as np
import pytest

from regcore.teaching import trees
from tests.page_driver import PageDriver
from tests.pages.test_lesson_contract import make_upload
from tests.pages.view_helpers import assert_script_prints_readouts, open_scene

DEPTH_LABELS = ["Training RMSE", "Validation RMSE", "Leaves", "Prediction"]
SCRIPT_LABELS = {
    "depth": DEPTH_LABELS,
    "regions": DEPTH_LABELS,
    "resample": ["Spread of trees", "Spread of lines"],
    "line": ["Tree's RMSE", "Line's RMSE", "Tree's prediction", "Line's prediction"],
}


def find_trace(frame, name, figure_index=0):
    return next(trace for trace in frame["figures"][figure_index]["data"] if trace["meta"]["label"] == name)


def test_training_error_falls_with_depth_and_validation_error_has_minimum():
    page = PageDriver("trees")
    assert (page.sliders["depth"]["label"], page.sliders["depth"]["values"]) == ("Depth", list(range(9)))
    assert (np.diff([len(find_trace(frame, "Tree")["x"]) for frame in page.frames]) > 0).all()
    assert (np.diff(page.get_trace("Training", 2)["y"]) < 0).all()
    assert np.argmin(page.get_trace("Validation", 2)["y"]) == 4
    assert "lowest validation error" in page.frames[4]["sentence"]
    assert "fitting noise" in page.frames[8]["sentence"]


def test_best_manual_split_equals_root_split():
    before = open_scene("trees", "gap", revealed=False)
    assert "Best SSE" not in before.readouts
    assert abs((before.get_trace("Training rows")["x"] < 5).mean() - 0.5) < 0.05
    after = open_scene("trees", "gap", revealed=True)
    assert after.readouts["Your SSE"] == after.readouts["Best SSE"]
    assert PageDriver("trees").get_trace("Questions", 1)["text"][0] == "distance &lt; 6.86?"


def test_every_manual_split_lies_on_sse_curve():
    page = PageDriver("trees", view="split")
    curve = page.get_trace("Every split", 1)
    for frame in page.frames[1:-1]:
        marker = find_trace(frame, "Your split", 1)
        assert marker["y"][0] == pytest.approx(curve["y"][np.searchsorted(curve["x"], marker["x"][0]) - 1], rel=1e-6)


def test_larger_min_leaf_raises_training_error_and_lowers_validation_error():
    before = open_scene("trees", "small-leaves", revealed=False).readouts
    after = open_scene("trees", "small-leaves", revealed=True).readouts
    training, _ = trees.split_rows(trees.generate_trail().frame, seed=0)
    tree = trees.fit_tree(training, "altitude", ["distance"], max_depth=8, min_leaf=1).tree
    assert (tree.row_count == 1).sum() > int(before["Leaves"]) / 2
    assert float(after["Training RMSE"]) > float(before["Training RMSE"])
    assert float(after["Validation RMSE"]) < float(before["Validation RMSE"])


def test_tree_predictions_vary_twice_as_much_as_line_predictions():
    page = open_scene("trees", "unstable", revealed=False)
    assert set(page.readouts.values()) == {"undefined"}
    tree_sd, line_sd = (float(readout["text"]) for readout in page.frames[-1]["readouts"])
    assert 2 < tree_sd / line_sd < 2.5


def test_tree_extrapolates_a_constant():
    page = open_scene("trees", "beyond", revealed=True)
    assert float(page.readouts["Tree's prediction"]) == pytest.approx(160, abs=10)
    assert float(page.readouts["Line's prediction"]) == pytest.approx(200, abs=5)
    assert len({frame["readouts"][0]["text"] for frame in page.frames[-10:]}) == 1


def test_line_has_lower_error_when_extrapolating_linear_trend():
    page = PageDriver("trees", view="line", data="salary", largest=1, depth=4)
    assert float(page.readouts["Tree's RMSE"]) > 2 * float(page.readouts["Line's RMSE"])
    assert page.get_trace("Training rows")["x"].max() < page.get_trace("Validation rows")["x"].min()


def test_regions_tile_plane_at_every_depth():
    for frame in PageDriver("trees", view="regions").frames:
        figure = frame["figures"][0]
        regions = [trace for trace in figure["data"] if trace.get("fill")]
        # Each rectangle is five vertices and a NaN separator.
        x, y = (np.concatenate([trace[axis] for trace in regions]).reshape(-1, 6)[:, :5] for axis in "xy")
        plot_area = np.prod([np.ptp(figure["layout"][axis]["range"]) for axis in ("xaxis", "yaxis")])
        assert np.ptp(x, axis=1) @ np.ptp(y, axis=1) == pytest.approx(plot_area, rel=1e-5)
        assert str(len(x)) == frame["readouts"][2]["text"]


@pytest.mark.exhaustive
def test_cached_tree_is_invalidated_by_data_split_and_leaf_size():
    page = PageDriver("trees", view="line", depth=6)
    snapshots = []
    for name, value in [("leaf", "9"), ("shuffle", "2"), ("seed", "3"), ("largest", "1"), ("data", "auto")]:
        page.app.session_state["settings.trees"].values[name] = value
        page.run()
        snapshots.append((page.link, page.readouts))
    assert len({readouts["Tree's RMSE"] for _, readouts in snapshots}) == 5
    for link, readouts in snapshots:
        assert readouts == PageDriver("trees", **link).readouts


def test_errors_are_invariant_to_large_offset_in_x():
    x = np.arange(80.0)
    y = np.sin(x / 9) + np.random.default_rng(0).normal(0, 0.2, 80)

    def read_validation_errors(origin):
        upload = make_upload(f"origin {origin}", {"x": x + origin, "y": y})
        return PageDriver("trees", {"upload": upload}, data="upload").get_trace("Validation", 2)["y"]

    assert read_validation_errors(1.7e9) == pytest.approx(read_validation_errors(0))


@pytest.mark.parametrize(
    ("data", "depth", "min_leaf"),
    [
        ("auto", 8, 1),
        ("wages", 0, 1),
        pytest.param("wages", 8, 1, marks=pytest.mark.exhaustive),
        pytest.param("laguardia", 8, 1, marks=pytest.mark.exhaustive),
        pytest.param("auto", 5, 7, marks=pytest.mark.exhaustive),
    ],
)
@pytest.mark.parametrize("view", SCRIPT_LABELS)
def test_script_matches_readouts_on_data_with_ties(view, data, depth, min_leaf):
    link = {"view": view, "regions_data" if view == "regions" else "data": data, "depth": depth, "leaf": min_leaf}
    if view == "resample":
        link["samples"] = 3
    assert_script_prints_readouts("trees", link, SCRIPT_LABELS[view])


def test_script_holds_out_largest_x():
    assert_script_prints_readouts("trees", {"view": "line", "data": "auto", "largest": 1}, SCRIPT_LABELS["line"])
