import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

from regcore import DataError
from regcore.analysis import compare, score_test, seal
from regcore.analysis.comparison import BASELINE_NAME
from regcore.crossval import assign_folds

LINEAR_MODEL = {"target": "y", "predictors": ["x"]}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 120)
    columns = {"x": x, "kind": rng.choice(["a", "b"], 120), "site": np.repeat(list("pqrstu"), 20)}
    return pd.DataFrame(columns | {"y": np.exp(x + rng.normal(0, 0.5, 120))}, index=range(2, 122))


def get_note_kinds(comparison):
    return {note.kind for note in comparison.notes}


def test_scores_match_manual_refits_on_original_scale(frame):
    x = sm.add_constant(frame["x"].to_numpy())
    y = frame["y"].to_numpy()
    expected = np.empty((3, len(y)))
    expected_fold_errors = []
    for split in assign_folds(len(y), 4, 7):
        train = split.train
        test = split.test
        logged = sm.OLS(np.log(y[train]), x[train]).fit()
        expected[0, test] = y[train].mean()
        expected[1, test] = sm.OLS(y[train], x[train]).fit().predict(x[test])
        expected[2, test] = np.exp(logged.predict(x[test])) * np.exp(logged.resid).mean()
        expected_fold_errors.append([metrics.root_mean_squared_error(y[test], row[test]) for row in expected])
    progress_calls = []
    models = {"line": LINEAR_MODEL, "log": LINEAR_MODEL | {"log": ["y"]}}
    comparison = compare(frame, models, folds=4, seed=7, progress=lambda *step: progress_calls.append(step))
    assert list(comparison.scores.index) == [BASELINE_NAME, "line", "log"]
    np.testing.assert_allclose(comparison.folds, expected_fold_errors)
    np.testing.assert_allclose(comparison.scores["spread"], np.std(expected_fold_errors, axis=0, ddof=1))
    np.testing.assert_allclose(comparison.scores["rmse"], [metrics.root_mean_squared_error(y, row) for row in expected])
    np.testing.assert_allclose(comparison.scores["mae"], [metrics.mean_absolute_error(y, row) for row in expected])
    assert progress_calls == [(finished_count, 8) for finished_count in range(8)]


def test_class_scores_match_statsmodels_for_either_positive_class(frame):
    frame["y"] = np.where(frame["y"] > 4, "yes", "no")
    x = sm.add_constant(frame["x"].to_numpy())
    y = (frame["y"] == "yes").to_numpy(float)
    expected = np.empty(120)
    for split in assign_folds(120, 5, 0):
        expected[split.test] = sm.Logit(y[split.train], x[split.train]).fit(disp=0).predict(x[split.test])
    model = LINEAR_MODEL | {"model": "logistic"}
    scores = compare(frame, {"yes": model, "no": model | {"positive": "no"}}).scores
    expected_scores = [metrics.brier_score_loss(y, expected), metrics.log_loss(y, expected)]
    np.testing.assert_allclose(scores.loc[["yes", "no"], ["brier", "log_loss"]], [expected_scores] * 2, rtol=1e-6)
    assert scores.loc[BASELINE_NAME, "auc"] == pytest.approx(0.5)


def test_all_models_are_scored_on_identical_rows(frame):
    frame.loc[2:11, "kind"] = None
    comparison = compare(frame, {"line": LINEAR_MODEL, "more": LINEAR_MODEL | {"predictors": ["x", "kind"]}})
    assert (comparison.n, get_note_kinds(comparison)) == (110, {"rows_dropped"})
    assert (
        comparison.scores.loc["line", "rmse"]
        == compare(frame.dropna(), {"line": LINEAR_MODEL}).scores.loc["line", "rmse"]
    )


def test_baseline_level_absent_from_fold_is_imputed(frame):
    frame.loc[5, "kind"] = "rare"
    comparison = compare(frame, {"model": {"target": "y", "predictors": ["x", "kind"], "baseline": {"kind": "rare"}}})
    assert np.isfinite(comparison.folds).all(axis=None)
    assert (comparison.n, get_note_kinds(comparison)) == (120, {"unseen_category"})


def test_class_absent_from_fold_falls_back_to_baseline(frame):
    frame["y"] = (np.arange(120) == 60).astype(int)
    comparison = compare(frame, {"model": LINEAR_MODEL | {"model": "logistic"}})
    assert np.isfinite(comparison.scores["brier"]).all()
    assert "no_prediction" in get_note_kinds(comparison)


def test_failed_model_has_no_score_and_others_are_scored(frame):
    frame.loc[5, "x"] = 0
    comparison = compare(frame, {"line": LINEAR_MODEL, "log": LINEAR_MODEL | {"log": ["x"]}})
    assert comparison.scores["rmse"].isna().tolist() == [False, False, True]
    assert get_note_kinds(comparison) == {"failed"}


def test_unknown_model_is_reported_in_note(frame):
    (note,) = compare(frame, {"line": LINEAR_MODEL, "other": LINEAR_MODEL | {"model": "magic"}}).notes
    assert note.message.startswith("other has no score. There is no model named")


def test_grouped_and_time_ordered_folds_prevent_leakage(frame):
    frame["y"] = frame["site"].map(dict(zip("pqrstu", [1.0, 9, 4, 7, 2, 5], strict=True)))
    by_site = {"model": {"target": "y", "predictors": ["site"]}}
    assert compare(frame, by_site).scores.loc["model", "rmse"] < 1e-9
    assert compare(frame, by_site, group="site").scores.loc["model", "rmse"] > 2
    frame["y"] = frame["x"].rank()
    forward = compare(frame, {"line": LINEAR_MODEL}, time="x")
    assert forward.folds.loc[1, BASELINE_NAME] == pytest.approx(np.sqrt(np.mean((np.arange(21, 41) - 10.5) ** 2)))
    pd.testing.assert_frame_equal(
        forward.folds, compare(frame.sort_values("x"), {"line": LINEAR_MODEL}, time=True).folds
    )


def test_sealed_set_follows_split_and_score_matches_manual_fit(frame):
    assert frame.loc[seal(frame, group="site"), "site"].value_counts().tolist() == [20]
    assert set(seal(frame, time="x")) == set(frame.nlargest(24, "x").index)
    sealed = seal(frame, seed=3)
    training = frame.drop(sealed)
    test = frame.loc[sealed]
    line = np.polynomial.Polynomial.fit(training["x"], training["y"], 1)
    comparison = score_test(training, test, {"line": LINEAR_MODEL})
    assert comparison.n == 24
    assert comparison.scores.loc["line", "rmse"] == pytest.approx(
        metrics.root_mean_squared_error(test["y"], line(test["x"]))
    )


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({}, {}, "at least one model"),
        ({"a": LINEAR_MODEL, "b": {"target": "x", "predictors": []}}, {}, "same target"),
        ({"a": LINEAR_MODEL}, {"time": "site"}, "no order in time"),
        ({"a": LINEAR_MODEL}, {"group": "absent"}, "no column named"),
        ({"a": LINEAR_MODEL | {"target": "site"}}, {}, "classes that every model can predict"),
    ],
)
def test_invalid_input_raises_data_error(frame, models, options, message):
    with pytest.raises(DataError, match=message):
        compare(frame, models, **options)
