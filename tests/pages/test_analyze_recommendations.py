"""Tables that the default model suits badly, and the changes that the page recommends."""

import numpy as np
import pandas as pd
import pytest

from regview.workbench.export.report import export_report
from regview.workbench.export.script import export_script
from regview.workbench.tables import build_coefficient_table
from tests.analyze_driver import AnalyzeDriver, make_file
from tests.page_driver import run_python


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def upload_columns(columns, view="model"):
    return AnalyzeDriver(pd.DataFrame(columns).to_csv(index=False), view=view)


@pytest.mark.parametrize("prefix", ["", "S"])
def test_repeated_measures_get_clustered_errors_and_grouped_folds(rng, prefix, tmp_path, monkeypatch):
    subjects = np.repeat(range(101, 125), 6)
    y = 9 * (subjects % 3) + rng.normal(0, 4, 125)[subjects] + rng.normal(size=144)
    page = upload_columns({"Subject": [f"{prefix}{subject}" for subject in subjects], "dose": subjects % 3, "y": y})
    assert page.analysis.model.terms.predictors == ("dose",)
    assert "rows with the same Subject are alike" in page.message_text
    clustered_error = page.analysis.fit.terms.loc["dose", "std_error"]
    beside = build_coefficient_table(page.analysis).frame.loc["dose", "Classical SE"]
    assert clustered_error > 2 * beside
    page.click_button("Use classical errors")
    assert page.analysis.fit.terms.loc["dose", "std_error"] == pytest.approx(beside)
    assert page.analysis.checks["groups"].verdict == "problem"
    page.click_button("Choose from the data").open_step("compare")
    assert page.project.validation_result.spec.split.group == "Subject"
    assert "beats Mean baseline" in page.set_widget("multiselect", "alternatives", []).frame["sentence"]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_bytes(page.project.file.content)
    output = run_python(export_script(page.project.build_export_bundle()))
    assert float(output["f_p_value"]) == pytest.approx(page.analysis.fit.summary["f_p_value"])


def test_dated_rows_enable_autocorrelation_check_and_time_folds(rng):
    page = upload_columns(
        {"week": pd.date_range("2024-01-01", periods=80, freq="7D"), "y": rng.normal(size=80).cumsum()}
    )
    assert page.analysis.model.parameters == {"autocorrelation": "ar1"}
    assert page.click_button("Use classical errors").analysis.checks["autocorrelation"].verdict == "problem"
    assert page.open_step("compare").project.validation_result.spec.split.time == "week"


def test_more_columns_than_rows_offers_lasso(rng):
    x = pd.DataFrame(rng.normal(size=(30, 60))).add_prefix("g")
    page = upload_columns(x.assign(y=3 * x["g50"] + rng.normal(0, 0.1, 30)))
    assert "only the first 14 of 60 usable columns" in export_report(page.project.build_export_bundle())
    estimates = page.click_button("Let the lasso").analysis.fit.terms["estimate"]
    assert estimates["g50"] == pytest.approx(3, abs=0.2)
    plotted_predictor = page.frame["figures"][0]["layout"]["meta"]["title"].removeprefix("Effect of ")
    assert estimates[plotted_predictor] != 0


def test_small_table_offers_all_columns():
    page = upload_columns({"a": [1, 2, 3, 4, 5], "b": [2, 1, 5, 3, 9], "y": [3, 4, 9, 8, 15.5]})
    assert page.click_button("Use them all").analysis.model.terms.predictors == ("a", "b")


def test_excess_zeros_offer_hurdle_and_tweedie(rng):
    page = upload_columns({"x": rng.normal(size=100), "smoker": [0, 0, 0, 1] * 25, "y": [0, 0, 0, 2, 7] * 20})
    assert "y is 0 in 60% of these rows" in page.message_text
    page.click_button("Use a hurdle").open_step("compare")
    assert list(page.project.validation_result.spec.models) == [
        "Kept 1",
        "Hurdle (current)",
        "Ridge",
        "Tree",
        "Tweedie",
    ]
    assert page.project.build_export_bundle().prediction.rows["smoker"].tolist() == [0]


def test_separated_rare_class_offers_penalty_and_lowers_threshold(rng):
    page = upload_columns({"x": rng.normal(size=200), "kind": [*"abc", "b"] * 50, "y": [0, 1, 1, *[0] * 37] * 5})
    assert page.analysis.fit.terms["estimate"].isna().any()
    assert page.click_button("Use that penalty").analysis.fit.terms["estimate"].notna().all()
    assert "positive from 5.0% up" in page.open_step("check").frame["sentence"]


def test_survey_ratings_can_be_scored_and_questions_are_abbreviated(rng):
    question = "On a scale from 1 to 10, how satisfied are you with the {} of this course overall?"
    columns = {"It was clear": rng.choice(["Agree", "Neutral", "Disagree"], 40)}
    columns |= {question.format(topic): rng.integers(1, 11, 40) for topic in ("pace", "content")}
    page = upload_columns(columns, "data").click_button("Score them")
    assert page.get_widget("selectbox", "target").options == [
        "Target: It was clear",
        "Target: On… the pace of this course…",
        "Target: On… content of this course…",
    ]


def test_skipped_checks_are_reported():
    page = upload_columns({"hours": [2, 3, 5, 1, 8, 6], "y": [62, 68, 75, 59, 92, 80]})
    assert "but spread, normality and groups could not be checked" in page.message_text


def test_uniform_residuals_are_not_reported_as_bands(rng):
    check = upload_columns({"x": rng.normal(size=2000), "y": rng.uniform(size=2000)}).analysis.checks["groups"]
    assert check.p_value < 0.01
    assert check.sentence == "There is no clear sign of separate bands."


def test_marginal_best_model_is_compared_with_baseline(rng):
    x = rng.normal(size=60)
    page = upload_columns({"x": x, "y": 0.4 * x + rng.normal(size=60)}, "compare")
    assert "Mean baseline" in page.project.validation_result.comparison.scores["rmse"].nlargest(2).index
    assert "its lead over Mean baseline is small enough to be chance" in page.frame["sentence"]


def test_row_number_is_neither_fitted_nor_plotted():
    page = upload_columns(
        {"Student": range(1, 9), "Hours": [2, 3, 5, 1, 8, 6, 4, 7], "Score": np.arange(8) ** 2}, "data"
    )
    assert [figure["layout"]["meta"]["title"] for figure in page.frame["figures"]] == ["Score against Hours"]
    assert page.analysis.model.terms.predictors == ("Hours",)


def test_prediction_file_inherits_rating_scores(rng):
    answers = pd.Series(rng.choice(["Agree", "Neutral", "Disagree"], 30))
    page = upload_columns({"q": answers, "y": answers.map({"Agree": 40, "Neutral": 30, "Disagree": 20})}, "data")
    page.click_button("Score them")
    page.project.attach_prediction_file(make_file("q,other\nStrongly agree,1\nDisagree,2\n", "new.csv"))
    predictions = page.analysis.fit.predict(page.project.prediction_file.table.frame)
    np.testing.assert_allclose(predictions["fitted"], [50, 20])
