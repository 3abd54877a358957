import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold, cross_val_score

from regcore import DataError
from regcore.crossval import assign_folds, cross_validate, hold_out

LABELS = st.lists(st.integers(0, 12), min_size=2, max_size=60).filter(lambda labels: len(set(labels)) > 1).map(np.array)
HYPOTHESIS_SETTINGS = settings(max_examples=60, derandomize=True, deadline=None)


@HYPOTHESIS_SETTINGS
@given(n=st.integers(2, 90), count=st.integers(2, 15))
def test_folds_partition_rows_into_equal_sizes(n, count):
    folds = assign_folds(n, count)
    sizes = [len(split.test) for split in folds]
    assert len(folds) == len(sizes) == min(n, count)
    assert max(sizes) - min(sizes) <= 1
    assert_array_equal(np.sort(np.concatenate([split.test for split in folds])), range(n))
    for split in folds:
        assert_array_equal(split.train, np.setdiff1d(range(n), split.test))
    assert [note.kind for note in folds.notes] == (["fewer_folds"] if n < count else [])


def test_seed_determines_shuffle():
    assert_array_equal(assign_folds(50, seed=3).parts, assign_folds(50, seed=3).parts)
    assert not np.array_equal(assign_folds(50, seed=3).parts, assign_folds(50, seed=4).parts)
    assert_array_equal(hold_out(50, seed=3).test, hold_out(50, seed=3).test)
    assert not np.array_equal(hold_out(50, seed=3).test, hold_out(50, seed=4).test)


@HYPOTHESIS_SETTINGS
@given(groups=LABELS, count=st.integers(2, 15), fraction=st.floats(0.001, 0.999))
def test_train_and_test_groups_are_disjoint(groups, count, fraction):
    folds = assign_folds(len(groups), count, groups=groups)
    assert len(folds) == min(count, len(set(groups)))
    for split in [*folds, hold_out(len(groups), fraction, groups=groups)]:
        assert 0 < len(split.test) == len(groups) - len(split.train) < len(groups)
        assert not set(groups[split.train]) & set(groups[split.test])


def test_grouped_folds_are_balanced_by_row_count():
    groups = ["large"] * 20 + list("aabbccddeeffgghhiijj")
    assert [len(split.test) for split in assign_folds(40, 3, groups=groups)] == [20, 10, 10]


@HYPOTHESIS_SETTINGS
@given(times=LABELS, count=st.integers(2, 15), fraction=st.floats(0.001, 0.999))
def test_time_ordered_splits_train_on_exactly_the_earlier_rows(times, count, fraction):
    folds = assign_folds(len(times), count, times=times)
    assert len(folds) == len(list(folds)) == min(count, len(set(times)) - 1)
    for split in [*folds, hold_out(len(times), fraction, times=times)]:
        assert_array_equal(split.train, np.flatnonzero(times < times[split.test].min()))


def test_hold_out_selects_requested_fraction():
    assert len(hold_out(100, 0.25).test) == 25
    assert_array_equal(hold_out(10, times=pd.date_range("2024-01-01", periods=10)[::-1]).test, [0, 1])


def test_cross_validate_reports_mean_standard_error_and_selections():
    errors = np.array([[9.0, 3.5, 2.0, 0.0], [9.0, 3.5, 3.0, np.inf], [9.0, 3.5, 4.0, 0.0]])
    result = cross_validate(assign_folds(9, 3), lambda split: errors[split.test_part])
    assert_allclose(result.mean, [9, 3.5, 3, np.nan])
    assert_allclose(result.std_error, [0, 0, 3**-0.5, np.nan], atol=1e-14)
    assert (result.best, result.one_se) == (2, 1)


def test_cross_validate_matches_scikit_learn():
    y = np.random.default_rng(0).normal(size=23)
    result = cross_validate(
        assign_folds(23, 5, seed=3), lambda split: np.mean((y[split.test] - y[split.train].mean()) ** 2)
    )
    folds = KFold(5, shuffle=True, random_state=3)
    expected = -cross_val_score(DummyRegressor(), y[:, None], y, cv=folds, scoring="neg_mean_squared_error")
    assert_allclose([result.mean[0], result.std_error[0]], [expected.mean(), expected.std(ddof=1) / 5**0.5])


def test_single_fold_has_nan_standard_error():
    result = cross_validate(assign_folds(2, times=[1, 2]), lambda split: [2.0, 1.0])
    assert np.isnan(result.std_error).all()
    assert result.best == result.one_se == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: assign_folds(1), "at least 2 rows"),
        (lambda: assign_folds(9, 1), "folds is 1"),
        (lambda: assign_folds(9, 2.5), "whole number"),
        (lambda: assign_folds(5000, 5000), "limit"),
        (lambda: assign_folds(9, seed=-1), "seed"),
        (lambda: assign_folds(3, groups=["a"] * 3), "at least 2 groups"),
        (lambda: assign_folds(3, groups=["a", None, "b"]), "needs one group"),
        (lambda: assign_folds(3, times=[1, 2]), "needs one time"),
        (lambda: assign_folds(2, groups=[1, 2], times=[1, 2]), "not both"),
        (lambda: hold_out(9, 1.0), "between 0 and 1"),
        (lambda: cross_validate(assign_folds(9), lambda split: [np.nan]), "every fold"),
    ],
)
def test_invalid_arguments_raise_with_cause(call, message):
    with pytest.raises(DataError, match=message):
        call()
