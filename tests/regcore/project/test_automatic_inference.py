import numpy as np
import pytest

from regcore.project import DataFile, FileSource, Project, edits
from regcore.project.spec import decode_spec, encode_spec
from tests.regcore.analysis.test_default_inference import generate_groups


@pytest.fixture
def project():
    frame = generate_groups(np.random.default_rng(1), name="cage", labels=list("abcdefgh"))
    return Project.from_file(DataFile(FileSource("a.csv"), frame.to_csv(index=False).encode()))


def update_model(project, **changes):
    project.update_spec(edits.update_model, project.analysis.model, changes)
    return project.analysis.model.parameters


def test_choice_follows_edits_until_user_chooses(project):
    clustered = {"covariance": "CR2", "cluster": "cage"}
    assert project.analysis.model.parameters == clustered
    assert "cluster" not in update_model(project, predictors=["cage"])
    assert update_model(project, predictors=["x"]) == clustered
    assert not update_model(project, cluster=None)
    assert not update_model(project, predictors=[])
    assert decode_spec(encode_spec(project.spec)) == project.spec
    project.update_spec(edits.reset_inference, project.analysis.model)
    assert update_model(project, predictors=["x"]) == clustered


def test_default_folds_and_sealed_rows_keep_groups_together(project):
    split = project.analysis.resolve_split(project.spec.split)
    assert split.group == "cage"
    project.update_spec(edits.set_sealed, True, split)
    assert set(project.analysis.test_frame["cage"]).isdisjoint(project.analysis.training_frame["cage"])
    project.update_spec(edits.update_split, is_sealed=False, group=None, time=False)
    assert project.analysis.resolve_split(project.spec.split).compare_keywords["time"] is False
