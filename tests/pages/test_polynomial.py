import numpy as np
import pandas as pd
import pytest

from regcore import examples
from regview.catalog import PAGES
from regview.formatting import format_number
from regview.lessons.introspection import describe_view
from regview.state.upload import Upload
from tests.page_driver import INVALID_NUMBER_PATTERN, PageDriver, run_python

SCENES = {scene.id: scene for scene in PAGES["polynomial"].scenes}
EXHAUSTIVE_DATA = [pytest.param(key, marks=pytest.mark.exhaustive) for key in ("curved", "generator", "auto", "wages")]
LARGE_X = [np.arange(1960.0, 2020), 1.7e9 + 60 * np.arange(60)]


def open_view(upload=None, **link):
    if upload:
        link["data"] = "upload"
    return describe_view("polynomial", {key: str(value) for key, value in link.items()}, upload)


def open_scene(scene_id):
    """Return the views before and after the scene's reveal."""
    scene = SCENES[scene_id]
    return open_view(**scene.setup), open_view(**{**scene.setup, **scene.reveal})


def make_upload(x, y):
    return Upload("mine.csv", pd.DataFrame({"x": x, "y": y}), "digest")


def get_value(view, label):
    return view.readouts[label].value


def get_trace(view, name):
    return next(trace for trace in view.frame.figures[0]["data"] if trace["meta"]["label"] == name)


def list_frames(view):
    """Return the frame at each position of the primary slider."""
    controller = view.context.controller
    return list(map(controller.view(), controller.primary_slider.values))


def list_values(view, label):
    return [readout.value for frame in list_frames(view) for readout in frame.readouts if readout.label == label]


def run_script(view):
    return run_python(view.context.render_script())


def click_button(page, label):
    next(button for button in page.app.button if button.label == label).click()
    return page.run()


def assert_script_matches(view, *required_labels):
    printed = run_script(view)
    assert set(required_labels) <= printed.keys()
    for label in printed.keys() & view.readouts.keys():
        # The page reports an exact fit as 0, and the script prints its rounding error.
        assert float(printed[label]) == pytest.approx(get_value(view, label), rel=1e-5, abs=1e-15, nan_ok=True), label


def assert_no_invalid_numbers(page):
    assert not [text for text in page.visible_texts if INVALID_NUMBER_PATTERN.search(text)]


def test_default_view_spans_underfitting_to_overfitting():
    view = open_view()
    assert (view.sliders["degree"].label, view.sliders["degree"].values) == ("Degree", list(range(21)))
    training_mse = list_values(view, "Training MSE")
    true_mse = list_values(view, "True MSE")
    assert [format_number(training_mse[degree]) for degree in (1, 4, 15)] == ["0.3189", "0.03010", "0.01537"]
    assert [format_number(true_mse[degree]) for degree in (4, 15)] == ["0.09094", "0.1032"]
    frames = list_frames(view)
    assert frames[1].sentence.startswith("Underfitting")
    assert frames[18].sentence.startswith("Overfitting")
    assert len(get_trace(view, "Training rows")["x"]) == 25


@pytest.mark.parametrize("x", LARGE_X)
def test_training_mse_is_monotonic_for_large_x(x):
    errors = list_values(open_view(make_upload(x, np.random.default_rng(0).normal(size=60))), "Training MSE")
    assert len(errors) == 21
    assert errors == sorted(errors, reverse=True)


def test_distinct_values_limit_degree_slider():
    upload = make_upload(np.tile([1.0, 2, 3, 4], 10), np.arange(40.0))
    assert open_view(upload).sliders["degree"].values == [0, 1, 2, 3]
    assert open_view(view="folds", folds=2).sliders["degree"].values[-1] == 11


def test_pin_buttons_add_and_clear_pinned_degrees():
    page = PageDriver("polynomial", degree=9)
    click_button(page, "Pin 1, 4, 15, 18")
    click_button(page, "Pin this degree")
    assert page.link["pins"] == "1_4_9_15_18"
    assert page.get_trace("Degree 9")["y"] == pytest.approx(page.get_trace("Fit")["y"])
    assert "1.42 at degree 18" in page.frame["notes"][0]
    assert "pins" not in click_button(page, "Clear pins").link


def test_test_mse_is_sent_only_for_tested_degrees():
    def list_test_texts(page):
        readouts = [readout for frame in page.frames for readout in frame["readouts"]]
        return [readout["text"] for readout in readouts if readout["label"] == "Test MSE"]

    page = PageDriver("polynomial", view="test", degree=3)
    assert set(list_test_texts(page)) == {"sealed"}
    assert not {"Test", "Test rows"} & page.visible_texts
    assert "Test MSE" not in page.run_script()
    click_button(page, "Open the test set")
    assert [text != "sealed" for text in list_test_texts(page)] == [degree == 3 for degree in range(21)]
    assert format_number(float(page.run_script()["Test MSE"])) == page.readouts["Test MSE"]
    assert "another validation set" in open_view(view="test", tested="3_5").frame.sentence


def test_script_embeds_test_rows_only_for_tested_degree():
    assert "y_test" not in open_view(view="test", data="auto", degree=2, tested=3).context.render_script()
    assert_script_matches(open_view(view="test", data="auto", degree=3, tested=3), "Test MSE")


@pytest.mark.parametrize(
    ("view_name", "part_labels", "total_label"),
    [("bias", ["Bias²", "Variance"], "Expected MSE"), ("gaps", ["Approximation", "Estimation"], "True MSE")],
)
def test_decomposition_sums_to_total_and_requires_truth(view_name, part_labels, total_label):
    view = open_view(view=view_name, degree=3)
    total = sum(get_value(view, label) for label in [*part_labels, "Noise variance"])
    assert total == pytest.approx(get_value(view, total_label))
    assert "nobody knows" in PageDriver("polynomial", view=view_name, data="auto").frame["sentence"]


@pytest.mark.parametrize("data", ["sine", "auto"])
@pytest.mark.parametrize("view_name", ["degree", "basis", "folds"])
def test_script_includes_point_edits(view_name, data):
    edited = open_view(view=view_name, data=data, degree=3, points="900~0.5~1_2")
    label = "Validation MSE" if view_name == "folds" else "Training MSE"
    assert_script_matches(edited, label)
    unedited = open_view(view=view_name, data=data, degree=3)
    assert format_number(get_value(edited, label)) != format_number(get_value(unedited, label))


@pytest.mark.parametrize("data", ["sine", *EXHAUSTIVE_DATA])
@pytest.mark.parametrize("degree", [0, pytest.param(2, marks=pytest.mark.exhaustive), 15])
@pytest.mark.parametrize(
    "link",
    [
        {"solver": 1},
        {"ridge": 0.001},
        {"ridge": 1e-10, "solver": 1},
        {"view": "basis", "ridge": 0.01},
        {"view": "basis", "added": 40},
        {"view": "basis", "basis": "spline"},
        {"view": "basis", "basis": "spline", "ridge": 0.01, "added": 70},
        {"view": "basis", "basis": "gaussian"},
        {"view": "basis", "basis": "gaussian", "ridge": 0.01},
        {"view": "learning", "rows": 5},
        {"view": "learning", "draws": 3},
    ],
    ids=str,
)
def test_script_matches_readouts_for_every_option(link, degree, data):
    assert_script_matches(open_view(data=data, degree=degree, **link), "Training MSE")


@pytest.mark.parametrize("degree", [0, 15])
@pytest.mark.parametrize("data", ["sine", "generator"])
def test_decomposition_scripts_match_readouts(data, degree):
    link = {"data": data, "degree": degree, "draws": 2}
    assert_script_matches(open_view(view="bias", ridge=0.001, **link), "Bias²", "Variance", "Expected MSE")
    assert_script_matches(open_view(view="gaps", **link), "Approximation", "Estimation")


@pytest.mark.parametrize("fold_count", [2, 10])
def test_cross_validation_script_matches_readouts(fold_count):
    view = open_view(view="folds", folds=fold_count, degree=11, draws=4)
    assert_script_matches(view, "Validation MSE", "Best degree", "One-SE degree")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in (1, 2))])
@pytest.mark.parametrize("view_name", ["degree", "basis", "learning", "folds", "test"])
def test_extreme_outlier_in_x_renders(view_name, seed):
    upload = make_upload(np.append(np.arange(9.0), 1e40), np.arange(10.0) % 3)
    page = PageDriver("polynomial", {"upload": upload}, data="upload", view=view_name, degree=0, draws=seed)
    assert page.frame["figures"]
    assert_no_invalid_numbers(page)


def test_nudge_scene_moves_ends_more_than_middle():
    before, after = open_scene("nudge")
    x = get_trace(before, "Fit")["x"]
    displacement = np.abs(get_trace(after, "Fit")["y"] - get_trace(before, "Fit")["y"])
    assert get_trace(after, "Before the edit")["y"] == pytest.approx(get_trace(before, "Fit")["y"])
    assert "Before the edit" not in [trace["name"] for trace in before.frame.figures[0]["data"]]
    assert get_trace(after, "Training rows")["y"][12] - examples.sine().frame["y"][12] == pytest.approx(0.5, abs=0.005)
    assert displacement[np.abs(x - 0.5).argmin()] == pytest.approx(0.3, abs=0.05)
    assert min(displacement[x < 0.1].max(), displacement[x > 0.9].max()) > 1


def test_tame_scene_raises_training_mse_and_lowers_validation_mse():
    before, after = open_scene("tame")
    assert get_value(after, "Training MSE") > get_value(before, "Training MSE")
    assert round(get_value(before, "Validation MSE"), 1) == 1.4
    assert round(get_value(after, "Validation MSE"), 2) == 0.08
    assert round(get_value(before, "Largest coefficient"), -4) == 190_000
    assert get_value(after, "Largest coefficient") < 3


def test_more_rows_scene_barely_changes_expected_mse():
    before, after = open_scene("more-rows")
    assert [round(get_value(view, "Expected MSE"), 2) for view in (before, after)] == [0.27, 0.26]
    assert get_value(before, "Noise variance") == 0.0625


def test_end_point_scene_overestimates_error_in_extrapolating_folds():
    before, after = open_scene("end-point")
    assert round(get_value(before, "True MSE"), 2) == 0.1
    assert round(get_value(after, "Validation MSE"), -3) == 18_000
    is_large = [mse > 1000 for mse in list_values(after, "This fold's MSE")]
    assert sum(is_large) == 2
    assert is_large == ["loses an end point" in frame.sentence for frame in list_frames(after)]
    assert "loses an end point" in after.frame.sentence


def test_solver_scene_matches_installed_scikit_learn():
    before, after = open_scene("solver")
    assert round(get_value(before, "Training MSE"), 4) == 0.0154
    assert "only 10 of their 15 directions. Its training MSE is 0.0189" in after.frame.sentence
    assert "finds the least-squares fit" in list_frames(after)[4].sentence
    printed = run_script(after)
    assert float(printed["Training MSE"]) == pytest.approx(0.015372890)
    assert printed["Directions that LinearRegression keeps"] == "10"
    assert round(float(printed["Its training MSE"]), 4) == 0.0189


@pytest.mark.parametrize("x", LARGE_X)
def test_solver_overlay_renders_for_large_x(x):
    upload = make_upload(x, np.sin(np.arange(60) / 9))
    page = PageDriver("polynomial", {"upload": upload}, data="upload", solver=1, degree=3)
    assert "keeps only" in page.frame["sentence"]
    assert_no_invalid_numbers(page)


@pytest.mark.parametrize("data", ["auto", "wages"])
def test_learning_curve_of_real_data_opens_at_supported_degree(data):
    assert get_value(open_view(view="learning", data=data), "Validation MSE") > 0


def test_script_matches_on_upload_with_dates():
    upload = make_upload(pd.date_range("2020-01-01", periods=40), np.sin(np.arange(40) / 5))
    assert_script_matches(open_view(upload), "Training MSE")
