"""The steps of the Analyze page, without a browser."""

import numpy as np
import pandas as pd
import pytest

import regcore
from regcore import datasets
from regcore.analysis import suitable_models
from regcore.project import ModelChoices, PredictionInput, decode_spec, edits, encode_spec
from regview.workbench.steps.data_import import EXAMPLE_TITLES
from tests.analyze_driver import AnalyzeDriver, make_file
from tests.page_driver import PageDriver
from tests.pages.test_lesson_contract import DEGENERATE_TABLES, assert_script_matches


def make_homework_csv():
    """Return 40 rows with an identifier, a number, a category and a target that is blank in the last row."""
    lines = ["id,size,kind,price"]
    for size in range(1, 41):
        price = "" if size == 40 else round(10 + 2 * size + 5 * (size % 2) + np.sin(size * size), 2)
        lines.append(f"h{size},{size},{'ab'[size % 2]},{price}")
    return "\n".join(lines) + "\n"


def mark_exhaustive(cases, *, default_cases):
    return [case if case in default_cases else pytest.param(case, marks=pytest.mark.exhaustive) for case in cases]


HOMEWORK_CSV = make_homework_csv()
DEGENERATE_CSVS = {title: pd.DataFrame(columns).to_csv(index=False) for title, columns in DEGENERATE_TABLES.items()} | {
    "one column": "y\n1\n4\n2\n",
    "words": "a,b\nx,p\ny,q\nz,r\n",
    "empty": "\n",
    "infinite": "x,y\n1e200,2\n2,3\n3,5\n4,4\n",
}
# Models of classes and counts are covered in test_analyze_model.py.
NUMERIC_MODELS = [
    name for name in suitable_models(pd.Series([0.5, 1.5, 4.0], name="price")) if name not in ("ols", "mixed")
]


@pytest.mark.parametrize("key", mark_exhaustive(EXAMPLE_TITLES, default_cases={"challenger"}))
def test_example_renders_all_steps(key):
    page = AnalyzeDriver(data=key)
    page.assert_all_steps_valid()
    assert page.app.get("download_button")
    assert page.link == {"data": key, "view": "take"}


@pytest.mark.parametrize("model", mark_exhaustive(NUMERIC_MODELS, default_cases={"curve"}))
def test_model_renders_all_steps(model):
    page = AnalyzeDriver(HOMEWORK_CSV, view="model").set_widget("selectbox", "model", model)
    assert page.analysis.fit.model == model
    assert page.frame["figures"]
    page.assert_all_steps_valid()
    assert len(page.app.get("download_button")) == 7


@pytest.mark.exhaustive
def test_mixed_model_asks_for_group_and_then_renders_all_steps():
    page = AnalyzeDriver(data="auto", view="model", predictors="weight").set_widget("selectbox", "model", "mixed")
    assert "which rows belong together" in page.message_text
    page.set_widget("selectbox", "random_intercept", "origin")
    assert page.analysis.fit.group_counts == {"origin": 3}
    assert page.frame["figures"]
    page.assert_all_steps_valid()
    assert len(page.app.get("download_button")) == 7


@pytest.mark.parametrize("title", mark_exhaustive(DEGENERATE_CSVS, default_cases={"words", "empty"}))
def test_degenerate_table_renders_result_or_message(title):
    page = AnalyzeDriver(DEGENERATE_CSVS[title])
    page.assert_all_steps_valid()
    assert page.link == {"view": "take"}


def test_newly_registered_model_has_menu_entry_form_link_equation_and_exports(register_test_models):
    register_test_models()
    page = AnalyzeDriver(data="auto", view="model", predictors="horsepower,origin")
    assert "Model: Example rate" in page.get_widget("selectbox", "model").options
    page.set_widget("selectbox", "model", "example_rate").set_widget("selectbox", "exposure", "weight")
    assert page.get_widget("selectbox", "weights").label == "Weights"
    assert "log(rate of mpg) = " in page.message_text
    assert {"model": "example_rate", "exposure": "weight"}.items() <= page.link.items()

    reopened = AnalyzeDriver(**page.link)
    reopened.assert_all_steps_valid()
    assert reopened.project.validation_result.comparison.scores["rmse"].notna().all()
    assert reopened.project.build_prediction().typed_row.keys() == {"horsepower", "origin", "weight"}
    namespace = {}
    exec(reopened.script, namespace)
    frame = datasets.load("auto").frame
    expected = regcore.fit(frame, "mpg", ["horsepower", "origin"], "example_rate", exposure="weight")
    pd.testing.assert_frame_equal(reopened.analysis.fit.terms, expected.terms)
    pd.testing.assert_frame_equal(namespace["fit"].terms, expected.terms)


def test_pasted_table_gets_default_model_and_is_available_to_lessons():
    assert AnalyzeDriver().set_widget("selectbox", "example", "engel").link == {"data": "engel"}
    page = AnalyzeDriver()
    page.app.text_area[0].set_value(HOMEWORK_CSV.replace(",", "\t"))
    page.click_button("Use pasted cells")
    assert page.frame["sentence"].startswith("Least squares: price from size and kind.")
    upload = page.app.session_state["upload"]
    assert upload.frame.shape == (40, 4)
    lesson = PageDriver("linear", {"upload": upload}, data="upload")
    assert list(lesson.get_trace("Data")["customdata"]) == list(page.project.table.frame.dropna().index)
    assert lesson.get_trace("Data")["customdata"][0] == 2
    assert_script_matches(lesson)
    page.click_button("Remove my data")
    assert (page.session.upload_project, page.app.session_state["upload"], page.content) == (None, None, None)


def test_ambiguous_file_offers_choices_on_any_step():
    page = AnalyzeDriver("day;rain\n01/02/2024;3\n03/04/2024;5\n05/06/2024;4\n", view="model")
    assert "day" in page.message_text
    assert "day_first" not in page.message_text
    assert not page.content
    page.click_key("own.choice.0.0")
    assert page.analysis.training_frame["day"].dt.month.tolist() == [2, 4, 6]


def test_reading_overrides_apply_and_can_be_undone():
    page = AnalyzeDriver("dose,y\n1,2\n2,-1\n1,3\n2,7\n3,4\n3,5\n")
    assert page.set_widget("selectbox", "own.type", "text").analysis.fit.terms.index[1] == "dose=2"
    page.set_widget("selectbox", "own.column", "y").set_widget("text_input", "own.missing", "-1")
    assert page.analysis.fit.model_frame.row_count == 5
    assert page.set_widget("number_input", "own.header_row", 0).analysis.training_frame.shape == (7, 2)
    assert page.click_button("Undo these").analysis.fit.model_frame.row_count == 6


def test_form_options_match_library_fit_and_survive_model_switch():
    page = AnalyzeDriver(data="auto", view="model").set_widget("multiselect", "predictors", ["horsepower", "origin"])
    page.set_widget("multiselect", "log", ["mpg"]).set_widget("multiselect", "powers", ["horsepower"])
    page.set_widget("multiselect", "interactions", [("horsepower", "origin")])
    page.set_widget("selectbox", "baseline.1", "Japan").set_widget("selectbox", "covariance", "HC3")
    options = {"log": ["mpg"], "degree": 2, "interactions": [("horsepower", "origin")], "baseline": {"origin": "Japan"}}
    expected = regcore.fit(datasets.load("auto").frame, "mpg", ["horsepower", "origin"], covariance="HC3", **options)
    np.testing.assert_allclose(page.get_table("Estimate").drop(columns="Classical SE").iloc[:, :6], expected.terms)
    page.set_widget("selectbox", "model", "exponential").set_widget("selectbox", "model", "ols")
    np.testing.assert_allclose(page.get_table("Estimate").drop(columns="Classical SE").iloc[:, :6], expected.terms)
    page.app.session_state["analyze.statistics"] = True
    np.testing.assert_allclose(page.run().get_table("Sum of squares"), expected.anova)
    page.assert_all_steps_valid()
    assert decode_spec(encode_spec(page.project.spec)) == page.project.spec
    assert page.click_button("Reset").project.spec.current_model == ModelChoices()


def test_clearing_number_field_restores_parameter_default():
    page = AnalyzeDriver(data="challenger", view="model", penalty=0.5)
    assert page.get_widget("text_input", "penalty").value == "0.5"
    assert page.set_widget("text_input", "penalty", "0,25").link["penalty"] == "0.25"
    assert "was not changed" in page.set_widget("text_input", "penalty", "-1").message_text
    assert page.set_widget("text_input", "penalty", "").link == {"data": "challenger", "view": "model"}


def test_identifier_is_removed_in_one_click():
    page = AnalyzeDriver(HOMEWORK_CSV, view="model").set_widget("multiselect", "predictors", ["id", "size"])
    assert page.click_button("Remove 1 identifier").analysis.model.terms.predictors == ("size",)


def test_excluded_row_is_compared_and_restored():
    page = AnalyzeDriver(HOMEWORK_CSV, view="check")
    original_estimates = page.analysis.fit.terms["estimate"]
    page.settings.write_value("selected", "5")
    assert page.run().get_table("id").loc[5, "id"] == "h4"
    changes = page.click_button("Exclude 1 row").get_table("Change")
    np.testing.assert_allclose(changes["With them"][:3], original_estimates)
    assert changes.loc["(Rows used)", "Change"] == -1
    assert page.click_button("Restore all").analysis.fit.terms["estimate"].equals(original_estimates)


def test_remedy_keeps_previous_model_for_comparison():
    page = AnalyzeDriver(data="auto", view="check").click_key("remedy.curvature.0")
    scores = page.open_step("compare").get_table("RMSE")["RMSE"]
    assert scores["Least squares (current)"] < scores["Kept 1"] < scores["Mean baseline"]
    assert "degree" not in page.click_button("Make current").analysis.model.to_keywords()


def test_sealed_rows_enter_no_fit_and_openings_are_counted():
    page = AnalyzeDriver(data="auto", view="compare").set_widget("selectbox", "split", "time")
    page.set_widget("toggle", "seal", True)
    assert page.analysis.fit.rows.index.max() == page.analysis.column_summaries["n"].max() == 392 - 78
    assert page.project.test_result is None
    assert "Scores on 78 sealed rows" in page.click_button("Open the test set").message_text
    page.open_step("model").set_widget("multiselect", "log", ["mpg"]).open_step("compare")
    assert "without a score: Least squares (current)" in page.message_text
    assert "opened 2 times" in page.click_button("Open the test set again").message_text
    assert page.project.spec.test_open_count == 2


def test_invalid_split_and_exclusions_can_be_reverted():
    page = AnalyzeDriver("site,x,y\n" + "".join(f"a,{x},{x * x}\n" for x in range(9)), view="compare")
    assert "at least 2 groups" in page.set_widget("selectbox", "split", "group").message_text
    assert "No test set can be sealed" in page.set_widget("toggle", "seal", True).message_text
    assert page.click_button("Unseal").set_widget("selectbox", "split", "shuffled").frame["figures"]
    page.replace_spec(excluded_rows=frozenset(range(2, 11))).assert_all_steps_valid()
    assert page.click_button("Restore all").analysis.fit.model_frame.row_count == 9
    page.replace_spec(excluded_rows=frozenset({2}), current_model=ModelChoices(log=("y",)))
    assert "With them, this model cannot be fitted" in page.open_step("check").message_text


def test_large_table_samples_plots():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12_000, 3)), columns=list("aby"))
    page = AnalyzeDriver(frame.to_csv(index=False), view="compare")
    assert "12,000 rows" in page.message_text
    plotted_rows = page.open_step("check").get_trace("Residuals")["customdata"]
    assert len(plotted_rows) == 1000
    assert "1,000 of 12,000 rows" in page.frame["notes"][0]
    assert set(page.analysis.fit.rows["cooks_distance"].nlargest(3).index) <= set(plotted_rows)


def test_logged_target_is_predicted_and_plotted_in_original_units():
    page = AnalyzeDriver(data="auto", view="model").set_widget("multiselect", "log", ["mpg"]).open_step("predict")
    marker = page.get_trace("Your values")
    curve = page.get_trace("Prediction")
    assert float(page.readouts["Predicted mean"]) == pytest.approx(marker["y"][0], rel=1e-3)
    assert 20 < marker["y"][0] == pytest.approx(np.interp(marker["x"][0], curve["x"], curve["y"]), rel=1e-3)


def test_parquet_with_every_column_type_renders_all_steps():
    rng = np.random.default_rng(0)
    columns = {
        "kind": pd.Categorical(list("abc") * 10, list("abcd")),
        "flag": rng.random(30) < 0.5,
        "at": pd.date_range("2024-01-01", periods=30, freq="7h", tz="Europe/Paris"),
        "count": pd.array([None, *rng.integers(9, size=29)], "Int64"),
        "y": rng.normal(size=30).astype("f4"),
    }
    page = AnalyzeDriver(pd.DataFrame(columns).to_parquet())
    page.assert_all_steps_valid()
    assert page.analysis.model.terms.predictors == ("kind", "flag", "at", "count")
    assert len(page.app.get("download_button")) == 7


def test_datetime_predictor_accepts_time_of_day():
    rows = "".join(f"2024-03-01 {hour:02}:30,{2 * hour}\n" for hour in range(8, 15))
    page = AnalyzeDriver(f"at,y\n{rows}", view="predict")
    assert float(page.readouts["Prediction"]) == 22
    page.set_widget("datetime_input", "typed.time.0", pd.Timestamp("2024-03-01 09:00").to_pydatetime())
    assert float(page.readouts["Prediction"]) == 17


def test_each_prediction_input_gives_values_and_flags():
    page = AnalyzeDriver(HOMEWORK_CSV, view="predict")
    blank_row = page.get_table("Prediction").loc[41]
    assert blank_row["Prediction"] == pytest.approx(90, abs=1)
    assert blank_row["Flag"] == "Extrapolated"

    page.project.update_spec(edits.update_prediction, input=PredictionInput.TYPED_VALUES)
    page.run().set_widget("text_input", "typed.number.0", "10").set_widget("selectbox", "typed.level.1", "b")
    assert float(page.readouts["Prediction"]) == pytest.approx(35, abs=0.5)

    page.project.update_spec(edits.update_prediction, input=PredictionInput.FILE)
    page.project.attach_prediction_file(make_file("kind,size\nc,3\na,\nb,4\n", "new.csv"))
    assert page.run().get_table("Flag")["Flag"].tolist() == ["Unseen category", "Missing value", ""]
    page.project.attach_prediction_file(make_file("kind,area\nc,3\n", "new.csv"))
    assert "no column named size" in page.run().message_text


def test_grouped_folds_tune_penalty_in_exported_script():
    page = AnalyzeDriver(data="indomethacin", view="take", model="ridge", split="group:subject", sealed=1)
    assert "folds that keep each subject together" in page.open_step("model").message_text
    page.open_step("compare").click_button("Open the test set").open_step("take")
    namespace = {}
    exec(page.script, namespace)
    assert namespace["fit"].summary["penalty"] == page.analysis.fit.summary["penalty"]
    assert namespace["test"].scores.equals(page.project.test_result.comparison.scores)
