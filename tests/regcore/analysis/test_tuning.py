import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import regcore
from regcore import DataError, analysis
from regcore.crossval import assign_folds

RIDGE = {"target": "y", "predictors": list("abcdefghij"), "model": "ridge"}


@pytest.fixture
def frame():
    """Each site's rows are near duplicates, and the predictors are independent of the target across sites."""
    rng = np.random.default_rng(1)
    values = np.repeat(rng.normal(size=(12, 11)), 8, axis=0) + rng.normal(0, 0.01, (96, 11))
    return pd.DataFrame(values, [7] * 96, list("abcdefghijy")).assign(site=np.repeat(range(12), 8))


@pytest.mark.parametrize(("keyword", "fold_keyword"), [("group", "groups"), ("time", "times")])
def test_penalty_minimizes_error_on_grouped_or_ordered_folds(frame, keyword, fold_keyword):
    fit = analysis.fit(frame, **RIDGE, **{keyword: "site"})
    x = frame.iloc[:, :10].to_numpy()
    y = frame["y"].to_numpy()
    penalties = fit.tuning.path.penalties[::20]

    def compute_error(split, penalty):
        model = make_pipeline(StandardScaler(), Ridge(penalty * len(split.train))).fit(x[split.train], y[split.train])
        return np.mean((model.predict(x[split.test]) - y[split.test]) ** 2)

    expected = [
        [compute_error(split, penalty) for penalty in penalties]
        for split in assign_folds(96, **{fold_keyword: frame["site"].to_numpy()})
    ]
    np.testing.assert_allclose(fit.tuning.validation.errors[:, ::20], expected, rtol=1e-6)
    assert fit.summary["penalty"] == fit.tuning.path.penalties[fit.tuning.validation.mean.argmin()]
    assert fit.summary["penalty"] > 20 * regcore.fit(frame, **RIDGE).summary["penalty"]
    assert fit.rows.index.equals(frame.index)


@pytest.mark.parametrize("grouping", [{"group": "site"}, {"time": "site"}, {"time": True}])
def test_comparison_and_test_tune_within_training_rows(frame, grouping):
    labels = {
        "groups" if "group" in grouping else "times": np.arange(96) if grouping.get("time") is True else frame["site"]
    }
    expected = []
    for split in assign_folds(96, 3, **labels):
        training = frame.iloc[split.train]
        test = frame.iloc[split.test]
        errors = analysis.fit(training, **RIDGE, **grouping).predict(test)["fitted"].to_numpy() - test["y"].to_numpy()
        expected.append(np.sqrt(np.mean(errors**2)))
    np.testing.assert_allclose(analysis.compare(frame, {"ridge": RIDGE}, folds=3, **grouping).folds["ridge"], expected)
    test_result = analysis.score_test(training, test, {"ridge": RIDGE}, **grouping)
    assert test_result.scores.loc["ridge", "rmse"] == pytest.approx(expected[-1])


def test_rows_without_group_are_fitted_but_excluded_from_tuning(frame):
    frame["site"] = frame["site"].where(frame["site"] > 0)
    frame.iloc[20, 0] = np.nan
    fit = analysis.fit(frame, **RIDGE, group="site")
    assert fit.model_frame.row_count == 95
    assert fit.summary["penalty"] == pytest.approx(
        analysis.fit(frame.dropna(), **RIDGE, group="site").summary["penalty"]
    )


def test_single_group_requires_explicit_penalty(frame):
    with pytest.raises(DataError, match="No penalty can be chosen"):
        analysis.fit(frame.assign(site=1), **RIDGE, group="site")
    assert analysis.fit(frame.assign(site=1), **RIDGE, penalty=2, group="site").summary["penalty"] == 2
