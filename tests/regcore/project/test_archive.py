import io
import json
import struct
import tracemalloc
import zipfile
from copy import replace

import numpy as np
import pandas as pd
import pytest

import regcore
from regcore import DataError
from regcore.limits import HOSTED
from regcore.project import (
    DataFile,
    FileSource,
    Project,
    ProjectSnapshot,
    create_snapshot,
    edits,
    encode_project,
    list_digests,
    restore_project,
)


def read_entries(project):
    with zipfile.ZipFile(io.BytesIO(encode_project(project))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build_zip(entries, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def modify_manifest(project, modify):
    entries = read_entries(project)
    manifest = json.loads(entries["project.json"])
    modify(manifest)
    return build_zip(entries | {"project.json": json.dumps(manifest)})


def test_project_file_restores_spec_files_and_test_scores(project, tmp_path):
    project.update_spec(edits.apply_remedy, project.analysis.model, {"log": ["y"]})
    project.update_spec(edits.exclude_rows, [4])
    project.update_spec(edits.update_split, is_sealed=True)
    project.attach_prediction_file(DataFile(FileSource("new.csv"), b"x,kind\n3,a\n"))
    project.open_test_set()
    regcore.save_project(project, tmp_path / "a.reglab")
    loaded = regcore.load_project(tmp_path / "a.reglab")
    assert [path.name for path in tmp_path.iterdir()] == ["a.reglab"]
    assert loaded.spec == project.spec
    assert loaded.file.content == project.file.content
    assert loaded.prediction_file.content == b"x,kind\n3,a\n"
    assert loaded.is_test_result_current
    pd.testing.assert_frame_equal(loaded.analysis.fit.terms, project.analysis.fit.terms)
    pd.testing.assert_frame_equal(loaded.test_result.comparison.scores, project.test_result.comparison.scores)


def test_example_project_needs_no_data_file():
    project = Project.from_example("auto")
    assert list(read_entries(project)) == ["project.json"]
    assert regcore.load_project(encode_project(project)).spec == project.spec


def test_snapshot_is_restored_without_parsing(project):
    snapshot = create_snapshot(project)
    assert list_digests(snapshot.manifest) == list(snapshot.contents)
    restored = restore_project(snapshot)
    assert restored.spec == project.spec
    assert not (project.file.is_parsed or restored.file.is_parsed)
    with pytest.raises(DataError, match="missing or damaged"):
        restore_project(ProjectSnapshot(snapshot.manifest, dict.fromkeys(snapshot.contents, b"x,y\n")))


def test_saved_model_overrides_changed_default(project):
    content = modify_manifest(project, lambda manifest: manifest["resolved_model"]["terms"].update(predictors=["x"]))
    loaded = regcore.load_project(content)
    assert loaded.analysis.model.terms.predictors == ("x",)
    assert not loaded.can_undo


@pytest.mark.parametrize(
    ("modify", "message"),
    [
        (lambda manifest: manifest.update(format_version=2, unknown=1), "Upgrade"),
        (lambda manifest: manifest["spec"].update(format_version=2, unknown=1), "Upgrade"),
        (lambda manifest: manifest.update(digests={}), "not a valid project"),
        (lambda manifest: manifest.update(digests={"a": "../../a"}), "not a valid project"),
        (lambda manifest: manifest["spec"].update(kept_models=[{"model": "os.system", "target": "y"}]), "os.system"),
        (lambda manifest: manifest["spec"]["source"].update(read_options={"skip_columns": ["z"]}), "no column"),
    ],
)
def test_invalid_manifest_is_refused(project, modify, message):
    with pytest.raises(DataError, match=message):
        regcore.load_project(modify_manifest(project, modify))


def test_expression_in_project_file_is_not_executed(project, tmp_path):
    expression = f"open({str(tmp_path / 'created')!r}, 'w')"
    choices = {"model": "curve", "parameters": {"curve": {"expression": expression}}}
    content = modify_manifest(
        project, lambda item: item.update(resolved_model=None) or item["spec"].update(current_model=choices)
    )
    with pytest.raises(DataError):
        _ = regcore.load_project(content).analysis.fit
    assert not list(tmp_path.iterdir())


def test_corrupted_file_is_refused_or_loads_unchanged(project):
    content = encode_project(project)
    rng = np.random.default_rng(0)
    variants = [content[:length] for length in range(0, len(content), 50)]
    for index in [*range(0, 60, 2), *range(60, len(content) - 200, 40), *range(len(content) - 200, len(content), 3)]:
        variants.append(content[:index] + rng.bytes(1) + content[index + 1 :])
    refusal_count = 0
    for variant in variants:
        try:
            loaded = regcore.load_project(variant)
        except DataError:
            refusal_count += 1
        else:
            assert (loaded.spec, loaded.file.content) == (project.spec, project.file.content)
    assert refusal_count > len(variants) / 2


@pytest.mark.parametrize("entry_index", [0, 1])
def test_zip_bomb_is_refused_without_inflation(project, entry_index):
    entries = read_entries(project)
    name = list(entries)[entry_index]
    del entries[name]
    size = 21 * 2**20
    content = build_zip(entries | {name: bytes(size)})
    understated = content.replace(struct.pack("<I", size), struct.pack("<I", 100))
    tracemalloc.start()
    try:
        for variant, message in [(content, "larger than"), (understated, "damaged")]:
            with pytest.raises(DataError, match=message):
                regcore.load_project(variant, HOSTED)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_unsupported_or_oversized_input_is_refused(project, tmp_path):
    cases = [
        (build_zip(read_entries(project), zipfile.ZIP_BZIP2), HOSTED, "damaged"),
        (build_zip(dict.fromkeys(map(str, range(1001)), b"")), HOSTED, "entries"),
        (bytes(11 * 2**20), replace(HOSTED, megabytes=1), "larger than 10 MB"),
        (encode_project(project), replace(HOSTED, rows=10), "10 rows"),
        (tmp_path / "absent.reglab", HOSTED, "cannot be read"),
    ]
    for source, limits, message in cases:
        with pytest.raises(DataError, match=message):
            regcore.load_project(source, limits)
