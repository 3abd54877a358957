"""The tree lesson's computations, against scikit-learn and constructed cases."""

from itertools import islice

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from regcore.models.splits import first_splits
from regcore.teaching import trees

TRAIL = trees.generate_trail().frame
X, Y = TRAIL.to_numpy().T


def test_rmse_by_depth_matches_scikit_learn():
    training, validation = trees.split_rows(TRAIL, seed=0)
    tree = trees.fit_tree(training, "altitude", ["distance"], trees.MAX_DEPTH, 3).tree
    x, y = training.to_numpy().T
    new_x, new_y = validation.to_numpy().T
    predictions = [y.mean()]
    for depth in range(1, trees.MAX_DEPTH + 1):
        model = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=3).fit(x[:, None], y)
        predictions.append(model.predict(new_x[:, None]))
    expected = [np.sqrt(np.mean((new_y - predicted) ** 2)) for predicted in predictions]
    assert trees.compute_rmse_by_depth(tree, new_x[None], new_y) == pytest.approx(expected)


def test_random_split_partitions_rows():
    training, validation = trees.split_rows(TRAIL, seed=0)
    assert (len(training), len(validation)) == (112, 48)
    assert sorted([*training.index, *validation.index]) == list(TRAIL.index)


def test_ordered_split_holds_out_largest_values():
    training, validation = trees.split_rows(TRAIL.sample(frac=1, random_state=0), seed=0, order_by="distance")
    assert training["distance"].max() < validation["distance"].min()


def test_stump_predicts_mean_of_each_side():
    stump = trees.fit_stump(np.array([1.0, 2, 3, 4]), np.array([1.0, 3, 10, 14]), 3)
    assert (stump.counts, stump.means, stump.sses, stump.sse) == ((2, 2), (2, 12), (2, 8), 10)
    assert stump.fitted.tolist() == [2, 2, 12, 12]


def test_stump_sse_matches_split_search():
    thresholds, expected = first_splits(X, Y)
    assert [trees.fit_stump(X, Y, threshold).sse for threshold in thresholds] == pytest.approx(expected)


def test_empty_side_has_nan_mean_and_zero_sse():
    stump = trees.fit_stump(X, Y, -1)
    assert np.isnan(stump.means[0])
    assert stump.sse == pytest.approx(len(Y) * Y.var())


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_bootstrap_sds_match_independent_fits(origin):
    x = np.round(X * 1000)
    fits = list(islice(trees.iter_bootstrap_fits(x + origin, Y, max_depth=3, min_leaf=2, seed=4), 4))
    samples = [fit.row_indices for fit in fits]
    model = DecisionTreeRegressor(max_depth=3, min_samples_leaf=2)
    # scikit-learn sends a value equal to a threshold left and regcore sends it right. Adding 0.25 breaks such ties.
    tree_predictions = [model.fit(x[rows, None], Y[rows]).predict(x[:, None] + 0.25) for rows in samples]
    line_predictions = [np.polyval(np.polyfit(x[rows], Y[rows], 1), x) for rows in samples]
    expected = np.std([tree_predictions, line_predictions], axis=1, ddof=1)
    assert np.array(trees.compute_prediction_sds(fits)) == pytest.approx(expected)
    assert np.isnan(trees.compute_prediction_sds(fits[:1])).all()


def test_bagged_depth_zero_trees_predict_mean_of_samples():
    fits = list(islice(trees.iter_bootstrap_fits(X, Y, max_depth=0, min_leaf=1, seed=0), 3))
    assert trees.compute_bagged_predictions(fits) == pytest.approx(np.mean([Y[fit.row_indices] for fit in fits]))
