"""The Tests step, and the test of the current model against a kept one."""

import msgspec
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from regcore import datasets
from regcore.project import InferenceMethod, InferenceSpec, Project, decode_spec, edits, encode_spec
from regcore.project.inference_choices import InferenceChoices
from regcore.project.model_pairs import compare_pair
from regview.state.settings import Settings
from regview.workbench.export.script import export_script
from regview.workbench.link import apply_link, encode_link
from tests.analyze_driver import AnalyzeDriver
from tests.page_driver import INVALID_NUMBER_PATTERN
from tests.pages.test_analyze_model import open_table


def run_script(project):
    namespace = {}
    exec(export_script(project.build_export_bundle()), namespace)
    return namespace


def test_anova_and_joint_test_match_statsmodels_on_page_and_in_script():
    expected = anova_lm(smf.ols("mpg ~ weight + origin", datasets.load("auto").frame).fit(), typ=2)["F"]
    page = AnalyzeDriver(data="auto", view="tests", predictors="weight,origin", covariance="classical")
    assert page.get_table("F")["F"].to_dict() == pytest.approx(expected.dropna().to_dict())
    page.set_widget("selectbox", "inference.method", InferenceMethod.JOINT)
    page.set_widget("multiselect", "inference.joint_terms", ["origin"])
    assert "F(2, " in page.message_text
    assert page.link["joint"] == "origin"
    assert run_script(page.project)["result"].statistic == pytest.approx(expected["origin"])


def test_invalid_hypothesis_is_reported_and_omitted_from_script():
    page = AnalyzeDriver(data="auto", view="tests", predictors="weight", test="hypothesis", hypothesis="wieght = 0")
    assert "wieght" in page.message_text
    assert "result" not in run_script(page.project)


def test_choices_round_trip_through_link_and_json():
    project = Project.from_example("auto")
    default_spec = project.spec
    project.update_spec(
        edits.update_inference,
        method=InferenceMethod.MEANS, anova_type=3, joint_terms=["poly(weight, 2)", "origin"], hypothesis="a = 1, b",
        factors=["origin"], adjustment="none", slope_predictor="weight", moderator="origin", permuted_term="origin",
        resample_count=200, seed=4,
    )  # fmt: skip
    link = Settings(encode_link(project.spec, project.table))
    assert apply_link(default_spec, link, project.table).inference == project.spec.inference
    assert decode_spec(encode_spec(project.spec)) == project.spec
    stored = msgspec.json.decode(encode_spec(project.spec))
    del stored["inference"]
    assert decode_spec(msgspec.json.encode(stored)).inference == InferenceSpec()


def test_pair_is_compared_on_common_rows():
    project = Project.from_example("auto")
    frame = project.table.frame.assign(weight=lambda rows: rows["weight"].where(rows.index > 20))
    reduced = project.analysis.model.from_keywords(target="mpg", predictors=["origin"])
    full = reduced.replace_keywords(predictors=["origin", "weight"])
    comparison = compare_pair(frame, (full, reduced), project.table.limits)
    expected = [smf.ols(model.to_formula(), frame.loc[21:]).fit() for model in (full, reduced)]
    assert comparison.test.statistic == pytest.approx(expected[0].compare_f_test(expected[1])[0])
    assert comparison.criteria["aic"].diff()[1] == pytest.approx(expected[1].aic - expected[0].aic)
    logged = compare_pair(frame, (full, reduced.replace_keywords(log=["mpg"])), project.table.limits)
    assert logged.criteria is None
    assert logged.test is None


@pytest.mark.exhaustive
def test_compare_shows_and_exports_nested_test():
    page = AnalyzeDriver(
        data="auto", view="compare", predictors="weight,origin", rivals="none", kept1="target=mpg&predictors=weight"
    )
    assert "favors the current model over Kept 1" in page.message_text
    assert "AIC is" in page.message_text
    assert run_script(page.project)["result"].df == 2


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"absorb": ["site"]},
        {"model": "mixed", "random_intercept": "site"},
        {"model": "logistic", "target": "passed"},
        {"model": "multinomial", "target": "rating"},
        {"model": "hurdle", "target": "visits"},
        {"model": "curve", "curve": "michaelis_menten", "predictors": ["x"], "interactions": []},
    ],
    ids=lambda keywords: keywords.get("model", "ols"),
)
def test_every_offered_method_gives_result_or_run_button(keywords, tmp_path, monkeypatch):
    page = open_table(**{"interactions": [["x", "arm"]]} | keywords).open_step("tests")
    hypothesis = f"{page.analysis.fit.terms.index[-1]} = 1"
    page.project.update_spec(edits.update_inference, joint_terms=["arm"], hypothesis=hypothesis, resample_count=200)
    for method in InferenceChoices(page.analysis.fit, InferenceSpec()).methods:
        page.set_widget("selectbox", "inference.method", method)
        assert not [message for message in page.messages if 'role="alert"' in message], method
        assert not [text for text in page.visible_texts if INVALID_NUMBER_PATTERN.search(text)], method
        has_button = any(button.label.startswith("Run") for button in page.app.button)
        assert page.app.dataframe or "permutations in which" in page.message_text or has_button, method
    monkeypatch.chdir(tmp_path)
    (tmp_path / page.project.file.source.name).write_bytes(page.project.file.content)
    assert run_script(page.project)["result"].df >= 1
