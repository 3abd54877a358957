import json

import numpy as np
import pandas as pd
import pytest

from regcore.project import AnalysisSpec, DataFile, FileSource, ModelChoices, Project, SplitSpec
from regview.workbench.export.script import export_notebook, export_script

COLUMN_NAME = 'a\'""" {b}\\n #'  # Every character that could end a Python string or start a comment.


def make_csv():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, 60)
    days = [f"0{index % 9 + 1}/0{index % 7 + 1}/2024" for index in range(60)]
    frame = pd.DataFrame({COLUMN_NAME: x, "day": days, "kind": list("123") * 20})
    frame["y"] = np.exp(x / 4 + rng.normal(0, 0.2, 60))
    return frame.to_csv(index=False, sep=";", decimal=",")


def run_exports(bundle):
    """Yield the global namespace after running the script, and after running the notebook's cells."""
    cells = json.loads(export_notebook(bundle))["cells"]
    for sources in ([export_script(bundle)], [cell["source"] for cell in cells if cell["cell_type"] == "code"]):
        namespace = {}
        for source in sources:
            exec(source, namespace)
        yield namespace


@pytest.mark.parametrize("is_pasted", [False, True])
def test_script_and_notebook_reproduce_every_result(tmp_path, monkeypatch, is_pasted):
    monkeypatch.chdir(tmp_path)
    content = make_csv().encode()
    source = FileSource("it's mine.csv", is_pasted).with_overrides({"day_first": True, "types": {"kind": "text"}})
    if not is_pasted:
        (tmp_path / source.name).write_bytes(content)
    spec = AnalysisSpec(
        source=source,
        current_model=ModelChoices(log=["y"], interactions=[(COLUMN_NAME, "kind")]),
        excluded_rows=frozenset(range(5, 15)),
        split=SplitSpec(time="day", is_sealed=True),
    )
    project = Project(spec, [DataFile(source, content)])
    project.run_cross_validation()
    project.open_test_set()
    bundle = project.build_export_bundle()
    for namespace in run_exports(bundle):
        pd.testing.assert_frame_equal(namespace["fit"].terms, bundle.analysis.fit.terms)
        pd.testing.assert_frame_equal(namespace["fit"].rows, bundle.analysis.fit.rows)
        pd.testing.assert_frame_equal(namespace["comparison"].scores, bundle.validation_result.comparison.scores)
        pd.testing.assert_frame_equal(namespace["test"].scores, bundle.test_result.comparison.scores)
        pd.testing.assert_frame_equal(namespace["predictions"], bundle.prediction.predictions)
        assert repr(namespace["checks"]) == repr(bundle.analysis.checks)


def test_script_for_example_needs_no_file():
    bundle = Project.from_example("challenger").build_export_bundle()
    for namespace in run_exports(bundle):
        pd.testing.assert_frame_equal(namespace["fit"].terms, bundle.analysis.fit.terms)
