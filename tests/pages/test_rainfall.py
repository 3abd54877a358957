import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from regcore import datasets, examples
from regview.formatting import format_number
from regview.state.upload import Upload
from tests.page_driver import PageDriver
from tests.pages.scene_helpers import open_revealed_scene, read_number
from tests.pages.test_lesson_contract import assert_script_matches

PREDICTORS = ["temperature", "pressure", "wind", "humidity"]


def fit_ols(frame):
    return sm.OLS(frame["rain"], sm.add_constant(frame[PREDICTORS])).fit()


def test_example_data_has_known_summary():
    readouts = PageDriver("rainfall", view="zeros").readouts
    assert [readouts[label] for label in ("Days", "Dry days", "Median")] == ["200", "114", "0"]
    assert (round(float(readouts["Mean"]), 1), round(float(readouts["Largest"]), 1)) == (4.8, 43.5)


def test_prediction_uses_every_predictor_slider():
    page = PageDriver("rainfall", at=80.5, w1=25, w2=1000, w3=15)
    assert [slider["label"] for slider in page.sliders.values()] == ["Humidity", "Temperature", "Pressure", "Wind"]
    expected = fit_ols(examples.rainfall().frame).predict([1, 25, 1000, 15, 80.5]).item()
    assert page.readouts["Least squares"] == format_number(expected)


def test_cached_fits_are_invalidated_by_data_and_power():
    page = PageDriver("rainfall")
    assert "At humidity 68%," in page.frame["sentence"]
    states = []
    for name, text in [("seed", "3"), ("power", "1.2"), ("data", "laguardia")]:
        page.app.session_state["settings.rainfall"].values[name] = text
        states.append((page.run().link, page.readouts))
    assert len({readouts["Tweedie"] for _, readouts in states}) == 3
    for link, readouts in states:
        assert readouts == PageDriver("rainfall", **link).readouts


def test_scene_log_marks_and_counts_negative_predictions():
    page = open_revealed_scene("rainfall", "log")
    assert page.readouts["Least squares R²"] == "0.4987"
    for figure_index, count in enumerate([49, 45, 0, 0]):
        predictions = np.array(page.get_trace(f"Below zero: {count}", figure_index)["x"])
        assert (predictions < 0).sum() == len(predictions) == count
    assert min(page.get_trace("Below zero: 45", 1)["x"]) > -1


def test_all_methods_share_test_rows():
    figures = PageDriver("rainfall", view="errors", plot="residuals").frame["figures"]
    row_ids = [sorted(row for trace in figure["data"] for row in trace.get("customdata", [])) for figure in figures]
    assert len(row_ids[0]) == 60
    assert row_ids == [row_ids[0]] * 4


def test_laguardia_uses_time_split_and_shows_caveat():
    frame = datasets.load("laguardia").frame
    page = PageDriver("rainfall", view="errors", data="laguardia")
    train = frame[:253]
    test = frame[253:]
    residuals = test["rain"] - fit_ols(train).predict(sm.add_constant(test[PREDICTORS]))
    assert page.readouts["Least squares R²"] == format_number(1 - (residuals**2).mean() / test["rain"].var(ddof=0))
    assert "first 253 days and judged on the last 108" in page.frame["sentence"]
    assert "not a forecast" in page.frame["notes"][-1]


def test_time_split_does_not_depend_on_row_order():
    frame = datasets.load("laguardia").frame[::-1].reset_index(drop=True)
    page = PageDriver("rainfall", {"upload": Upload("mine.csv", frame, "reversed")}, view="errors", data="upload")
    rows = [row for trace in page.frame["figures"][0]["data"] for row in trace.get("customdata", [])]
    assert sorted(rows) == list(range(1, 109))


def test_target_with_negative_values_is_rejected():
    upload = Upload("mine.csv", pd.DataFrame({"a": [-1.0, 2, 3], "b": [4.0, -5, 6]}), "negative")
    assert any(
        "no negative values" in text for text in PageDriver("rainfall", {"upload": upload}, data="upload").messages
    )


def test_hurdle_prediction_is_product_of_factors():
    page = PageDriver("rainfall", view="parts", at=75)
    probability, amount, mean = (page.get_trace("Predict at", index)["y"][0] for index in range(3))
    assert 0.1 < probability < 0.9
    assert probability * amount == pytest.approx(mean)


def test_scene_dry_air_predicts_negative_value():
    assert read_number(open_revealed_scene("rainfall", "dry-air"), "Least squares") < -1


def test_scene_smearing_reduces_backtransform_bias():
    page = open_revealed_scene("rainfall", "smearing")
    plain, smeared = (page.get_trace(name, 2)["x"][1] for name in ("Plain log", "Smeared log"))
    assert plain < 0.75 * read_number(page, "Observed mean")
    assert plain < smeared < read_number(page, "Observed mean")


def test_scene_downpour_extrapolates_above_maximum():
    page = open_revealed_scene("rainfall", "downpour")
    assert read_number(page, "Tweedie") > 1.5 * 43.5 > 2 * read_number(page, "Least squares")


@pytest.mark.parametrize(
    "link",
    [
        {"view": "errors", "split": 5, "power": 1.2, "plain": 1},
        {"view": "scores", "data": "laguardia", "power": 1},
    ],
)
def test_script_matches_readouts_with_nondefault_settings(link):
    assert_script_matches(PageDriver("rainfall", **link))
