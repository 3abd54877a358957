import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from regcore import DataError
from regcore.classification import auc, calibration, confusion, cross_entropy, roc

RNG = np.random.default_rng(0)
PROBABILITIES = RNG.uniform(0.01, 0.99, 300).round(2)  # Rounded so that there are ties.
Y = RNG.random(300) < PROBABILITIES


def test_confusion_matches_scikit_learn_at_each_threshold():
    result = confusion(Y, PROBABILITIES, [0.1, 0.5, 0.77])
    counts = np.array([result.true_negatives, result.false_positives, result.false_negatives, result.true_positives])
    for index, threshold in enumerate(result.thresholds):
        predicted = threshold <= PROBABILITIES
        assert_array_equal(counts[:, index], metrics.confusion_matrix(Y, predicted).ravel())
        assert_allclose(result.precision[index], metrics.precision_score(Y, predicted))
        assert_allclose(result.recall[index], metrics.recall_score(Y, predicted))
        assert_allclose(result.accuracy[index], metrics.accuracy_score(Y, predicted))


def test_roc_and_auc_match_scikit_learn_with_ties():
    curve = roc(Y, PROBABILITIES)
    expected = metrics.roc_curve(Y, PROBABILITIES, drop_intermediate=False)
    assert_allclose([curve.false_positive_rate, curve.recall, curve.thresholds], expected)
    assert_allclose(auc(Y, PROBABILITIES), metrics.roc_auc_score(Y, PROBABILITIES))


def test_rate_with_zero_denominator_is_nan():
    assert np.isnan(confusion(Y, PROBABILITIES, 1.0).precision)
    assert np.isnan(confusion([0, 0], [0.2, 0.7]).recall)
    assert np.isnan(auc([1, 1], [0.2, 0.7]))


def test_cross_entropy_is_accurate_for_extreme_log_odds():
    assert_allclose(cross_entropy(Y, special.logit(PROBABILITIES)).mean(), metrics.log_loss(Y, PROBABILITIES))
    assert_allclose(cross_entropy([0, 1], [[800, 50], [-np.inf, 0]]), [[800, np.exp(-50)], [0, np.log(2)]])


def test_calibration_reports_bin_means_and_wilson_intervals():
    result = calibration([0, 1, 1, 1], [0.0, 0.2, 0.75, 1.0], bins=4)
    assert_array_equal(result.counts, [2, 0, 0, 2])
    assert_allclose(result.predicted, [0.1, np.nan, np.nan, 0.875])
    assert_allclose(result.observed, [0.5, np.nan, np.nan, 1])
    assert_allclose([result.conf_low[::3], result.conf_high[::3]], proportion_confint([1, 2], 2, method="wilson"))


def test_equal_count_bins_partition_small_probabilities():
    probabilities = np.geomspace(0.001, 0.09, 40)
    result = calibration(probabilities > 0.07, probabilities, bins=4, equal_counts=True)
    assert_array_equal(result.counts, [10] * 4)
    assert_allclose(result.predicted, probabilities.reshape(4, 10).mean(axis=1))
    assert calibration([0, 1, 1], [0.5] * 3, equal_counts=True).counts.max() == 3


@pytest.mark.parametrize(("y", "probabilities"), [([], []), ([0, 2], [0.1, 0.2]), ([0], [0.1, 0.2]), ([1], [np.nan])])
def test_invalid_input_raises_data_error(y, probabilities):
    with pytest.raises(DataError):
        confusion(y, probabilities)
