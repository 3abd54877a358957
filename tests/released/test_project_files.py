"""A project file of each format version opens whole."""

from pathlib import Path

import numpy as np

import regcore


def test_format_1_restores_models_rows_and_test_scores():
    project = regcore.load_project(Path(__file__).with_name("project_format_1.reglab"))
    spec = project.spec
    assert (spec.source.name, spec.source.overrides) == ("trial.csv", {"decimal": ","})
    assert (spec.excluded_rows, spec.test_open_count) == ({3}, 1)
    assert [model.terms.predictors for model in spec.kept_models] == [("dose", "site")]
    assert project.analysis.sealed_rows.tolist() == [4, 8, 13, 15, 28, 29]

    rows = project.table.frame.drop({3, *project.analysis.sealed_rows})
    design = np.column_stack([np.ones(len(rows)), rows["dose"], rows["site"] == "A"])
    expected = np.linalg.lstsq(design, np.log(rows["yield"]))[0]
    np.testing.assert_allclose(project.analysis.fit.terms["estimate"], expected)
    assert project.test_result.comparison.scores["rmse"].notna().sum() == 3
    assert project.build_prediction().rows["dose"].tolist() == [12]
