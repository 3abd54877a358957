from copy import replace

import pandas as pd
import pytest

from regcore import DataError, ModelSpec
from regcore.project import (
    AnalysisSpec,
    DataFile,
    FileSource,
    ModelChoices,
    PredictionInput,
    Project,
    decode_spec,
    edits,
    encode_spec,
)
from regcore.project.spec import MAX_KEPT_MODELS


def update_model(project, **changes):
    project.update_spec(edits.update_model, project.analysis.model, changes)


def test_json_and_file_bytes_determine_all_results(project):
    update_model(project, log=["y"], baseline={"kind": "b"}, covariance="HC3")
    project.update_spec(edits.exclude_rows, [4])
    project.update_spec(edits.update_split, is_sealed=True, seed=3)
    project.update_spec(edits.set_typed_value, "x", 7)
    project.run_cross_validation()
    project.open_test_set()

    spec = decode_spec(encode_spec(project.spec))
    restored = Project(spec, [DataFile(spec.source, project.file.content)])
    restored.run_cross_validation()
    pd.testing.assert_frame_equal(restored.analysis.fit.terms, project.analysis.fit.terms)
    pd.testing.assert_frame_equal(restored.build_prediction().predictions, project.build_prediction().predictions)
    assert restored.validation_result.comparison.scores.equals(project.validation_result.comparison.scores)
    restored.open_test_set()
    assert restored.test_result.test_open_count == 2


def test_restoring_earlier_spec_reverts_reading_and_model(project):
    earlier_spec = project.spec
    expected = project.analysis.fit.terms
    update_model(project, predictors=["x"])
    project.update_spec(edits.set_overrides, {"skip_rows": [2]})
    assert project.analysis.fit.model_frame.row_count == 29
    project.update_spec(lambda _: earlier_spec)
    pd.testing.assert_frame_equal(project.analysis.fit.terms, expected)


def test_fit_is_reused_until_its_inputs_change(project):
    fit = project.analysis.fit
    project.update_spec(edits.update_split, fold_count=3)
    project.update_spec(edits.update_plots, effect_predictor="kind")
    assert project.analysis.fit is fit
    project.update_spec(edits.exclude_rows, [2])
    assert project.analysis.fit is not fit


def test_comparison_results_expire_when_training_rows_change(project):
    project.update_spec(edits.update_split, is_sealed=True)
    project.run_cross_validation()
    project.open_test_set()
    bundle = project.build_export_bundle()
    project.update_spec(edits.exclude_rows, project.analysis.training_frame.index[:1].tolist())
    assert project.validation_result is None
    assert project.test_result is None
    assert bundle.validation_result and bundle.test_result


def test_excluded_line_that_is_no_longer_a_row_is_ignored(project):
    project.update_spec(edits.exclude_rows, [2, 3])
    project.update_spec(edits.set_overrides, {"skip_rows": [2]})
    assert project.analysis.fit.model_frame.row_count == 28


def test_kept_models_are_unique_bounded_and_removable_twice(project):
    models = [ModelSpec.from_keywords(target="y", predictors=["x"], degree={"x": degree}) for degree in range(2, 10)]
    for model in [models[0], *models]:
        project.update_spec(edits.keep_model, model)
    assert project.spec.kept_models == tuple(models[:MAX_KEPT_MODELS])
    for _ in range(2):
        project.update_spec(edits.remove_kept_model, models[0])
    assert project.spec.kept_models == tuple(models[1:MAX_KEPT_MODELS])
    project.update_spec(edits.set_current_model, models[1])
    assert project.analysis.model == models[1]


def test_inapplicable_choices_are_retained(project):
    update_model(project, degree={"x": 2}, baseline={"kind": "b"}, covariance="HC3")
    expected = project.analysis.model
    update_model(project, model="exponential")
    assert project.analysis.model.to_keywords() == {"target": "y", "predictors": ["x"], "model": "exponential"}
    update_model(project, model="ols")
    assert project.analysis.model == expected


def test_new_target_discards_model_log_and_positive_class(project):
    choices = ModelChoices(model="tree", log=["y", "x"], parameters={"logistic": {"positive": "a"}})
    project.update_spec(replace, current_model=choices)
    project.update_spec(edits.replace_target, project.analysis.model, "kind")
    expected = {"target": "kind", "predictors": ["x", "y"], "model": "logistic", "log": ["x"]}
    assert project.analysis.model.to_keywords() == expected


def test_replaced_prediction_file_is_released(project):
    project.update_spec(edits.update_prediction, input=PredictionInput.FILE)
    assert project.build_prediction() is None
    for name in ("b.csv", "c.csv"):
        project.attach_prediction_file(DataFile(FileSource(name), b"x,kind\n3,a\n"))
    assert [file.source.name for file in project.build_export_bundle().files.values()] == ["a.csv", "c.csv"]


def test_spec_with_absent_file_is_refused_and_changes_nothing(project):
    spec = project.spec
    with pytest.raises(DataError, match=r"b\.csv"):
        project.update_spec(lambda _: AnalysisSpec(source=FileSource("b.csv")))
    assert project.spec is spec
    assert project.table is not None
