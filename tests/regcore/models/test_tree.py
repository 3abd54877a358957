import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

import regcore
from regcore.models.splits import first_splits
from tests import reference

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.integers(0, 200, 300) * 1.0, "b": RNG.integers(0, 50, 300) * 1.0})
FRAME["y"] = np.sin(FRAME["a"] / 30) + FRAME["b"] / 40 + RNG.normal(0, 0.2, 300)


def fit_tree(frame=FRAME, **keywords):
    return regcore.fit(frame, "y", model="tree", **keywords)


@pytest.mark.parametrize("case", reference.list_r_cases("tree"))
def test_tree_matches_r_rpart(case):
    fit = regcore.fit(reference.read_r_frame(case), case["target"], case["predictors"], "tree", max_depth=2, min_leaf=5)
    actual = fit.nodes.sort_values("path")
    expected = pd.DataFrame(case["values"]["nodes"])
    assert_array_equal(actual[["path", "feature"]].fillna(""), expected[["path", "feature"]].fillna(""))
    assert_allclose(actual[["n", "mean", "sse", "threshold"]], expected[["n", "mean", "sse", "threshold"]], rtol=1e-12)
    assert_allclose(fit.summary["rss"], case["values"]["training_sse"], rtol=1e-12)


def test_tree_matches_scikit_learn_where_float32_is_exact():
    new_rows = pd.DataFrame(np.random.default_rng(1).uniform(-10, 210, (500, 2)), columns=["a", "b"])
    expected = DecisionTreeRegressor(max_depth=4, min_samples_leaf=8).fit(FRAME[["a", "b"]], FRAME["y"])
    assert_allclose(fit_tree(max_depth=4, min_leaf=8).predict(new_rows)["fitted"], expected.predict(new_rows))


@pytest.mark.parametrize(("y_shift", "unit"), [(0, 1e-200), (0, 1e90), (1e9, 1)])
def test_tree_is_invariant_to_epoch_offset_and_target_units(y_shift, unit):
    baseline = fit_tree()
    transformed = fit_tree(FRAME.assign(a=FRAME["a"] + 1.7e9, y=(FRAME["y"] + y_shift) * unit))
    assert_array_equal(transformed.rows["leaf"], baseline.rows["leaf"])
    assert_array_equal(
        transformed.nodes["threshold"], baseline.nodes["threshold"] + 1.7e9 * (baseline.nodes["feature"] == "a")
    )
    assert_allclose(transformed.summary["r2"], baseline.summary["r2"], rtol=1e-6)


def test_large_step_does_not_hide_small_steps():
    x = np.arange(40.0)
    fit = fit_tree(pd.DataFrame({"x": x, "y": 0.1 + 1e12 * (x >= 20) + (x >= 7) + (x >= 33)}), max_depth=9, min_leaf=1)
    assert list(fit.terms.index) == ["x < 6.5", "6.5 ≤ x < 19.5", "19.5 ≤ x < 32.5", "x ≥ 32.5"]
    assert fit.summary["rss"] == 0


def test_adjacent_floats_are_split():
    frame = pd.DataFrame({"x": [1, np.nextafter(1, 2)], "y": [0, 1]})
    assert fit_tree(frame, min_leaf=1).predict(frame)["fitted"].tolist() == [0, 1]


def test_categories_split_into_level_sets():
    frame = pd.DataFrame({"g": list("abcd") * 5, "y": [0, 9, 1, 10] * 5})
    fit = fit_tree(frame, max_depth=1)
    assert fit.terms["estimate"].to_dict() == {"g is a or c": 0.5, "g is b or d": 9.5}
    assert fit.nodes["rule"][0] == "g is a or c"
    assert_array_equal(fit.predict(pd.DataFrame({"g": ["d", "new"]}))["fitted"], [9.5, np.nan])


def test_date_thresholds_are_formatted_as_dates():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=10), "y": [0] * 5 + [1] * 5})
    assert fit_tree(frame).nodes["rule"][0] == "day < 2024-01-05 12:00:00"


@pytest.mark.parametrize("depth", range(4))
def test_cut_equals_shallower_fit(depth):
    cut = fit_tree(max_depth=8).cut(depth)
    shallow = fit_tree(max_depth=depth)
    pd.testing.assert_frame_equal(cut.nodes, shallow.nodes)
    pd.testing.assert_frame_equal(cut.rows, shallow.rows)
    assert cut.spec == shallow.spec


def test_bounds_contain_node_rows():
    fit = fit_tree(max_depth=30, min_leaf=1)
    inside = [(fit.bounds(k)[:, :1] <= FRAME[k].values) & (FRAME[k].values < fit.bounds(k)[:, 1:]) for k in "ab"]
    assert_array_equal((inside[0] & inside[1]).sum(axis=1), fit.nodes["n"])
    assert_array_equal(fit.predict(FRAME)["fitted"], fit.rows["fitted"])
    assert fit.terms.index.is_unique


def test_first_splits_match_direct_sse():
    x = FRAME["a"].to_numpy()
    y = FRAME["y"].to_numpy()
    thresholds, sse = first_splits(x, y, min_leaf=5)
    assert_allclose(sse, [sum(side.var() * len(side) for side in (y[x < t], y[x >= t])) for t in thresholds])
    assert thresholds[sse.argmin()] == fit_tree(FRAME[["a", "y"]]).nodes["threshold"][0]
    assert [len(array) for array in first_splits(x[:1], y[:1])] == [0, 0]


@pytest.mark.parametrize(
    ("frame", "kind"),
    [(FRAME.assign(y=7.4), "constant_target"), (FRAME[:1], "constant_target"), (FRAME.assign(a=1, b=2), "no_split")],
)
def test_unsplittable_data_give_single_leaf(frame, kind):
    fit = fit_tree(frame)
    assert list(fit.terms.index) == ["all rows"]
    assert fit.notes[-1].kind == kind


@pytest.mark.parametrize("keywords", [{"max_depth": -1}, {"max_depth": 2.5}, {"min_leaf": 0}, {"predictors": []}])
def test_invalid_keywords_raise_data_error(keywords):
    with pytest.raises(regcore.DataError):
        fit_tree(**keywords)


@pytest.mark.parametrize(("n", "depth", "min_leaf"), [(40, 3, 1), (700, 12, 4), (70_000, 3, 50)])
def test_fitted_values_match_scikit_learn_with_ties(n, depth, min_leaf):
    rng = np.random.default_rng(n)
    x = pd.DataFrame({f"x{levels}": rng.integers(0, levels, n) for levels in (2, 9, 1_000_000)})
    y = np.sin(x).sum(axis=1) + x["x1000000"] / 5e5 + rng.normal(size=n)
    expected = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=min_leaf).fit(x, y)
    assert_allclose(fit_tree(x.assign(y=y), max_depth=depth, min_leaf=min_leaf).rows["fitted"], expected.predict(x))


def test_tied_splits_choose_first_predictor():
    frame = FRAME.assign(mirror=-FRAME["a"])
    for names in (["a", "mirror"], ["mirror", "a"]):
        assert set(fit_tree(frame, predictors=names, max_depth=6).nodes["feature"].dropna()) == {names[0]}
