import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

from regcore import datasets
from regcore.teaching.classification_examples import generate_exam
from regview.formatting import format_number
from regview.state.upload import Upload
from tests.page_driver import PageDriver
from tests.pages.scene_helpers import open_scene_pair, read_number
from tests.pages.test_lesson_contract import assert_script_matches

EXAM = generate_exam().frame
X = EXAM["study"].to_numpy()
Y = (EXAM["result"] == "pass").to_numpy(float)
ORACLE = sm.Logit(Y, sm.add_constant(X)).fit(disp=0, tol=1e-12)


def contains_point(trace, x, y):
    """Apply SVG's nonzero winding rule to the filled path of `trace`."""
    angles = np.unwrap(np.arctan2(np.asarray(trace["y"]) - y, np.asarray(trace["x"]) - x))
    return len(angles) > 0 and abs(angles[-1] - angles[0]) > np.pi


def test_threshold_view_matches_statsmodels_and_scikit_learn():
    page = PageDriver("logistic", threshold=0.7)
    predicted = ORACLE.predict() >= 0.7
    (tn, fp), (fn, tp) = metrics.confusion_matrix(Y, predicted)
    assert page.content["sliders"][0]["label"] == "Threshold"
    assert page.readouts["Precision"] == format_number(metrics.precision_score(Y, predicted))
    assert page.readouts["Recall"] == format_number(metrics.recall_score(Y, predicted))
    assert [int(text.split("<")[0]) for text in page.get_trace("Counts", 1)["text"]] == [tp, tn, fp, fn]
    assert page.get_trace("This threshold", 2)["x"] == pytest.approx([fp / (fp + tn)])
    assert ORACLE.predict([1, page.get_trace("Boundary")["x"][0]]) == pytest.approx(0.7)


def test_swapping_positive_class_reverses_rule_and_axis_title():
    page = PageDriver("logistic", positive=0)
    assert "“fail” where study is 4.63 hours or less" in page.frame["sentence"]
    assert page.frame["figures"][0]["layout"]["yaxis"]["title"]["text"] == "Probability that result is fail"


def test_linear_probability_model_counts_invalid_predictions():
    line = sm.OLS(Y, sm.add_constant(X)).fit().predict()
    page = PageDriver("logistic", view="hand", line=1, best=1)
    assert read_number(page, "Line's impossible predictions") == ((line < 0) | (line > 1)).sum() > 0
    assert page.readouts["Best cross-entropy"] == format_number(-ORACLE.llf / len(Y))


def test_manual_log_likelihood_matches_statsmodels():
    page = PageDriver("logistic", view="hand", steepness=0.8, midpoint=4)
    assert page.readouts["Your log-likelihood"] == format_number(ORACLE.model.loglike(np.array([-3.2, 0.8])))


def test_odds_ratio_intervals_match_statsmodels():
    frame = datasets.load("breast_cancer").frame
    oracle = sm.Logit(frame["diagnosis"] == "malignant", sm.add_constant(frame[["radius", "texture"]])).fit(disp=0)
    page = PageDriver("logistic", view="ratios", ratios_data="breast_cancer", per="sd")
    step_sizes = frame[["radius", "texture"]].std(ddof=0).to_numpy()[:, None]
    bounds = np.reshape(np.array(page.get_trace("95% interval")["x"], float), (2, 3))[:, :2]
    np.testing.assert_allclose(bounds, np.exp(oracle.conf_int()[1:] * step_sizes), rtol=1e-6)


def test_default_odds_ratio_intervals_cover_true_values():
    bounds = np.reshape(np.array(PageDriver("logistic", view="ratios").get_trace("95% interval")["x"], float), (4, 3))
    true_ratios = np.exp([1, 0.5, -0.5, 0])
    assert ((bounds[:, 0] < true_ratios) & (true_ratios < bounds[:, 1])).all()


def test_default_manual_curve_is_suboptimal():
    page = PageDriver("logistic", view="hand")
    assert read_number(page, "Your cross-entropy") > 1.2 * min(page.get_trace("At your midpoint", 2)["y"])


def test_quasi_separation_omits_only_separating_estimate():
    page = PageDriver("logistic", view="ratios", ratios_data="tutoring")
    assert page.frame["sentence"].startswith("Quasi-complete separation: tutored")
    assert ["p-value" in text for text in page.get_trace("Values")["text"]] == [True, True, False]
    penalized = PageDriver("logistic", view="ratios", ratios_data="tutoring", penalized=1)
    assert np.isfinite(penalized.get_trace("Penalized fit")["x"]).all()
    assert not any("p-value" in text for text in penalized.get_trace("Values")["text"])


def test_separated_upload_recommends_penalized_fit():
    upload = Upload("mine.csv", pd.DataFrame({"dose": [1.0, 2, 3, 4], "cured": list("nnyy")}), "doses")
    assert "turn on Penalized fit" in PageDriver("logistic", {"upload": upload}, data="upload").frame["sentence"]
    assert PageDriver("logistic", {"upload": upload}, data="upload", penalized=1).readouts["Boundary"] == "2.5"


def test_scaling_log_odds_changes_cross_entropy_but_not_auc():
    frames = PageDriver("logistic", view="calibration").frames
    losses = [frame["readouts"][0]["text"] for frame in frames]
    areas = [frame["readouts"][1]["text"] for frame in frames]
    assert min(losses, key=float) == losses[len(losses) // 2]
    assert len(set(areas)) == 1


def test_probability_bands_do_not_overlap():
    page = PageDriver("logistic", view="map", degree=2)
    bands = [trace for trace in page.frame["figures"][0]["data"] if "fill" in trace]
    assert [contains_point(band, 0.4, 0.3) for band in bands] == [False] * 5 + [True]
    assert [contains_point(band, -2.9, 2.8) for band in bands] == [True] + [False] * 5


def test_edited_points_keep_classes_in_figure_and_script():
    page = PageDriver("logistic", view="map", degree=2, points="1~0~0_2_101~3~3_102~1~1")
    assert 101 in page.get_trace("good")["customdata"]
    assert 102 in page.get_trace("bad")["customdata"]
    assert format_number(float(page.run_script()["Accuracy"])) == page.readouts["Accuracy"]


def test_single_class_map_still_shows_points():
    page = PageDriver("logistic", view="map", map_data="separated", points="_".join(map(str, range(1, 25, 2))))
    assert "Only one class" in page.frame["sentence"]
    assert len(page.get_trace("bad")["x"]) == 12


def test_more_classes_reduce_rmse_and_class_size():
    coarse, fine = (PageDriver("logistic", view="binning", classes=classes) for classes in (2, 30))
    assert read_number(coarse, "Rounding RMSE") > 10 * read_number(fine, "Rounding RMSE")
    assert read_number(coarse, "Smallest class") > 20
    assert read_number(fine, "Empty classes") > 0


def test_scene_strict_raises_precision_and_lowers_recall():
    before, after = open_scene_pair("logistic", "strict")
    assert read_number(after, "Precision") > read_number(before, "Precision")
    assert read_number(after, "Recall") < read_number(before, "Recall")


def test_scene_steep_increases_cross_entropy():
    before, after = open_scene_pair("logistic", "steep")
    assert [round(max(page.get_trace("Costs", 1)["y"]), 1) for page in (before, after)] == pytest.approx([2.8, 5.5])
    assert read_number(after, "Your cross-entropy") > 1.1 * read_number(before, "Your cross-entropy")


def test_scene_challenger_warns_of_extrapolation():
    after = open_scene_pair("logistic", "challenger")[1]
    assert after.readouts["Probability"] == "0.9996"
    assert after.readouts["Odds ratio"] == format_number(np.exp(-0.2321627))
    for phrase in ["interval 0.482 to", "extrapolation", "from 53 to 81 °F"]:
        assert phrase in after.frame["sentence"]


def test_scene_circle_closes_boundary():
    boundary = open_scene_pair("logistic", "circle")[1].get_trace("Boundary")
    assert (boundary["x"][0], boundary["y"][0]) == (boundary["x"][-1], boundary["y"][-1])


def test_scene_separation_has_no_boundary_until_classes_overlap():
    before, after = open_scene_pair("logistic", "separation")
    assert len(before.get_trace("Boundary")["x"])
    assert after.frame["sentence"].startswith("Complete separation: length error and width error")
    assert not len(after.get_trace("Boundary")["x"])
    assert len(PageDriver("logistic", view="map", map_data="separated", points="1~1.2~1.2").get_trace("Boundary")["x"])


@pytest.mark.parametrize(
    "link",
    [
        {"view": "odds", "penalized": 1, "positive": 0},
        {"view": "ratios", "ratios_data": "tutoring"},
        {"view": "map", "degree": 4, "penalized": 1, "threshold": 0.3},
    ],
)
def test_script_matches_readouts_with_nondefault_settings(link):
    assert_script_matches(PageDriver("logistic", **link))
