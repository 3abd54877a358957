from copy import replace

import pytest

from regcore.limits import HOSTED
from regcore.project import DataFile, FileSource, Project, edits
from regcore.project.history import MAX_UNDO_COUNT


def test_every_change_is_undone_and_redone_in_order(project):
    original_model = project.analysis.model
    changes = [
        lambda: project.update_spec(edits.apply_remedy, original_model, {"log": ["y"]}),
        lambda: project.attach_prediction_file(DataFile(FileSource("new.csv"), b"x,kind\n3,a\n")),
        lambda: project.update_spec(edits.set_current_model, original_model),
        lambda: project.update_spec(edits.replace_target, original_model, "x"),
        lambda: project.replace_data(DataFile(FileSource("b.csv"), project.file.content + b"40,a,70\n")),
        lambda: project.update_spec(edits.set_overrides, {"sheet": "Second"}),
        lambda: project.update_spec(edits.reset_analysis),
    ]

    def get_state():
        return project.spec, [file.content for file in project.files.values()]

    states = [get_state()]
    for apply_change in changes:
        apply_change()
        if get_state() != states[-1]:
            states.append(get_state())
    assert len(states) == 7  # A reset after a change of sheet changes nothing.
    for expected in reversed(states[:-1]):
        project.undo_change()
        assert get_state() == expected
    assert not project.can_undo
    for expected in states[1:]:
        project.redo_change()
        assert get_state() == expected
    project.undo_change()
    project.update_spec(edits.exclude_rows, [3])
    assert not project.can_redo


def test_history_is_bounded_in_steps_and_bytes(project):
    for seed in range(1, MAX_UNDO_COUNT + 11):
        project.update_spec(edits.update_split, seed=seed)
    while project.can_undo:
        project.undo_change()
    assert project.spec.split.seed == 10

    limits = replace(HOSTED, megabytes=1)
    project = Project.from_example("auto", limits)
    for _ in range(5):
        project.attach_prediction_file(DataFile(FileSource("a.pdf"), b"%PDF-" + bytes(400_000), limits))
    assert project.byte_count == 3 * 400_005


def test_reset_and_undo_retain_test_open_count(project):
    project.update_spec(edits.update_split, is_sealed=True)
    project.open_test_set()
    project.open_test_set()
    project.undo_change()
    assert (project.spec.split.is_sealed, project.spec.test_open_count) == (False, 1)
    project.redo_change()
    project.update_spec(edits.reset_analysis)
    assert (project.test_result, project.spec.test_open_count) == (None, 1)
    project.undo_change()
    assert project.test_result.test_open_count == 1


def test_excluding_test_row_does_not_change_test_scores(project):
    project.update_spec(edits.update_split, is_sealed=True)
    project.open_test_set()
    row = int(project.analysis.sealed_rows[0])
    project.update_spec(edits.exclude_rows, [row])
    assert project.analysis.row_notes[-1].message.endswith(f"scored whole: row {row}.")
    reopened = Project(project.spec, [project.file])
    reopened.open_test_set()
    assert reopened.test_result.comparison.scores.equals(project.test_result.comparison.scores)


def test_choosing_winner_retains_test_scores(project):
    project.update_spec(edits.update_split, is_sealed=True)
    project.update_spec(edits.set_alternative_models, ["ridge"])
    project.open_test_set()
    expected = project.test_result.comparison.scores["rmse"]
    project.update_spec(edits.update_model, project.analysis.model, {"model": "ridge"})
    scores = project.build_export_bundle().test_result.comparison.scores["rmse"]
    assert scores["Ridge (current)"] == pytest.approx(expected["Ridge"])
    assert scores["Least squares (earlier)"] == pytest.approx(expected["Least squares (current)"])
    assert project.is_test_result_current
