import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from regcore import DataError
from regcore.crossval import assign_folds
from regcore.penalties import condense, convert, solve_path, tune


def make_data(n):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 4)) * [1, 10, 100, 0.1]
    return x, x @ [1, 0.2, 0, 3] + rng.normal(size=n)


@pytest.mark.parametrize("mix", [0, 0.5, 1])
@pytest.mark.parametrize(("n", "is_time_ordered"), [(43, False), (43, True), (6000, False)])
def test_fold_errors_match_scikit_learn_pipeline(mix, n, is_time_ordered):
    x, y = make_data(n)
    folds = assign_folds(n, 4, times=np.arange(n) if is_time_ordered else None)
    tuning = tune(x, y, folds, mix, [0.05, 1.0])
    for penalty, errors in zip([1.0, 0.05], tuning.validation.errors.T, strict=True):
        for split, error in zip(folds, errors, strict=True):
            conversions = convert(penalty, mix, len(split.train))
            estimator = getattr(linear_model, conversions.estimator)(**conversions.keywords, tol=1e-13)
            oracle = make_pipeline(StandardScaler(), estimator)
            score = cross_val_score(oracle, x, y, cv=[(split.train, split.test)], scoring="neg_mean_squared_error")
            assert_allclose(error, -score, rtol=1e-8)


@pytest.mark.parametrize("n", [30, 6000])
@pytest.mark.parametrize("intercept", [True, False])
def test_test_rows_do_not_leak_into_fold_fit(n, intercept):
    x, y = make_data(n)
    x[:, 3] = 7.4
    x[5] = [1e10, 0, 0, 8.4]  # An extreme outlier, and the only row in which the last column differs.
    folds = assign_folds(n, 4)
    tuning = tune(x, y, folds, 0.5, [0.1, 0], intercept=intercept)
    for split, errors in zip(folds, tuning.validation.errors, strict=True):
        path = solve_path(condense(x[split.train], y[split.train], intercept=intercept), [0.1, 0], 0.5)
        assert_allclose(errors, ((path.predict(x[split.test]).T - y[split.test]) ** 2).mean(axis=1), rtol=1e-4)


def test_row_count_mismatch_raises():
    with pytest.raises(DataError, match="folds are for 20 rows"):
        tune(*make_data(30), assign_folds(20), 1)
