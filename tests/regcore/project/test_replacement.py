import pandas as pd
import pytest

import regcore
from regcore import DataError
from regcore.project import DataFile, FileSource, Project, edits
from regcore.project.row_matching import match_rows
from tests import reference


def replace_frame(project, frame, **csv_options):
    file = DataFile(FileSource("b.csv"), frame.to_csv(index=False, **csv_options).encode())
    return " ".join(note.message for note in project.replace_data(file))


def test_corrected_row_is_no_longer_excluded_and_model_is_refitted():
    old_path, new_path = (reference.get_path(f"faults/{name}.csv") for name in ("rents", "rents_fixed"))
    project = Project.from_file(DataFile(FileSource(old_path.name), old_path.read_bytes()))
    project.update_spec(edits.apply_remedy, project.analysis.model, {"log": ["rent"], "predictors": ["area", "age"]})
    project.update_spec(edits.exclude_rows, [10, 42])
    (note,) = project.replace_data(DataFile(FileSource(new_path.name), new_path.read_bytes()))
    assert "(row 42 in the earlier one)" in note.message
    assert len(project.spec.kept_models) == 1
    expected = regcore.fit(
        regcore.read_table(new_path).frame.drop(8), "rent", ["area", "age"], log=["rent"], covariance="HC3"
    )
    pd.testing.assert_frame_equal(project.analysis.fit.terms, expected.terms)


def test_exclusions_and_skipped_lines_follow_reordered_rows(project):
    frame = project.table.frame
    project.update_spec(edits.set_overrides, {"skip_rows": [8]})
    project.update_spec(edits.exclude_rows, [3, 5])
    project.update_spec(edits.update_split, is_sealed=True)
    messages = replace_frame(project, frame.drop(5).iloc[::-1, ::-1].assign(extra=0.5))
    assert project.analysis.excluded_frame["x"].tolist() == [2]
    assert set(frame["x"]) - set(project.table.frame["x"]) == {4, 7}
    assert project.analysis.model.to_keywords() == {"target": "y", "predictors": ["x", "kind"], "model": "ols"}
    for expected in ("3 is now 29", "(row 5 in the earlier one)", "not in the model: extra", "split off again"):
        assert expected in messages


@pytest.mark.parametrize(
    ("new_columns", "expected"),
    [
        ({"a": [0.5, 1, 1, 2], "b": list("wxxy"), "c": 0}, {1: 2, 2: 3}),
        ({"a": [1, 2, 3], "b": list("xyz"), "c": 0}, {}),
        ({"a": [1, 1, 2, 3], "b": list("xxyz")}, {1: 1, 2: 2}),
        ({"a": [1, 1, 8, 9], "b": list("xxyz")}, {}),
        ({"a": [1, 1, 2, 3]}, {}),
    ],
)
def test_rows_match_only_when_unambiguous(new_columns, expected):
    old_frame = pd.DataFrame({"a": [1, 1, 2, 3], "b": list("xxyz"), "c": 0}, index=range(1, 5))
    new_frame = pd.DataFrame(new_columns)
    matches = match_rows(old_frame, new_frame.set_axis(new_frame.index + 1), [1, 2])
    assert matches == expected


def test_choices_that_need_absent_column_are_reported(project):
    frame = project.table.frame
    project.update_spec(edits.set_overrides, {"separator": ",", "types": {"kind": "text"}, "missing": {"x": ["9"]}})
    project.update_spec(edits.apply_remedy, project.analysis.model, {"baseline": {"kind": "b"}})
    project.update_spec(edits.update_split, group="kind")
    messages = replace_frame(project, frame.drop(columns="kind"), sep=";")
    for expected in ("types=", "not in the model: kind", "baseline", "Kept 1", "folds are shuffled"):
        assert expected in messages
    assert project.file.source.overrides == {"missing": {"x": ["9"]}}
    assert project.analysis.fit.model_frame.row_count == 29
    project.run_cross_validation()


def test_absent_target_and_baseline_level_are_reported(project):
    frame = project.table.frame
    project.update_spec(edits.update_model, project.analysis.model, {"baseline": {"kind": "b"}})
    messages = replace_frame(project, frame.replace("b", "c").rename(columns={"y": "outcome"}))
    assert "the target is outcome" in messages
    assert "baseline" in messages
    assert project.analysis.fit.model_frame.row_count == 30


@pytest.mark.parametrize("content", [b"", b"%PDF-1.4", b"name\na\nb\nc\n"])
def test_unusable_file_changes_nothing(project, content):
    spec = project.spec
    with pytest.raises(DataError):
        project.replace_data(DataFile(FileSource("b.csv"), content))
    assert project.spec is spec
    assert not project.can_undo
