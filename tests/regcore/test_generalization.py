import numpy as np
import pytest
from numpy.polynomial import Legendre

from regcore import DataError, examples, generalization
from regcore.degrees import fit_degrees

SINE = examples.sine()
NOISE_VARIANCE = 0.0625
X, Y = SINE.frame.to_numpy().T
GRID = (np.arange(20_000) + 0.5) / 20_000
TRUE_MEAN = SINE.truth.mean(GRID)


def test_true_errors_match_reference_values_and_midpoint_rule():
    errors = generalization.true_errors(fit_degrees(X, Y), X, SINE.truth)
    assert errors[[4, 15]].round(3).tolist() == [0.091, 0.103]
    assert errors[16] < 0.2 < 0.8 < errors[17:].min()
    expected = NOISE_VARIANCE + np.mean((Legendre.fit(X, Y, 18)(GRID) - TRUE_MEAN) ** 2)
    assert errors[18] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("degree", [0, 3, 15])
def test_bias_variance_matches_separate_fits(degree):
    result = generalization.bias_variance(X, SINE.truth, refits=30)
    curves = np.array([Legendre.fit(X, y, degree)(GRID) for y in result.samples])
    assert result.squared_bias[degree] == pytest.approx(np.mean((curves.mean(axis=0) - TRUE_MEAN) ** 2), rel=1e-4)
    assert result.variance[degree] == pytest.approx(curves.var(axis=0).mean(), rel=1e-4)
    assert result.expected_mse[degree] == pytest.approx(NOISE_VARIANCE + np.mean((curves - TRUE_MEAN) ** 2), rel=1e-4)
    assert result.predict(GRID[::500])[degree] == pytest.approx(curves[:, ::500], abs=1e-9)


def test_ridge_lowers_variance_and_raises_bias():
    unpenalized = generalization.bias_variance(X, SINE.truth)
    ridge = generalization.bias_variance(X, SINE.truth, penalty=0.01)
    assert ridge.variance[15] < unpenalized.variance[15] / 5
    assert ridge.squared_bias[15] > 10 * unpenalized.squared_bias[15]
    assert ridge.predict(X)[15, 7] == pytest.approx(fit_degrees(X, ridge.samples[7], penalty=0.01).fitted[15])


def test_approximation_and_estimation_sum_to_true_error():
    result = generalization.approximate(X, Y, SINE.truth)
    assert result.approximation[:2] == pytest.approx([0.5, 0.5 - 3 / np.pi**2])
    assert result.predict_best(GRID)[5] == pytest.approx(Legendre.fit(GRID, TRUE_MEAN, 5)(GRID), abs=1e-6)
    total = NOISE_VARIANCE + result.approximation + result.estimation
    assert total == pytest.approx(generalization.true_errors(result.fits, X, SINE.truth), rel=1e-10)


def test_quadratic_truth_has_zero_approximation_error_from_degree_two():
    dataset = examples.curved()
    errors = generalization.approximate(*dataset.frame.to_numpy().T, dataset.truth).approximation
    assert errors[:2].all()
    assert not errors[2:].any()


def test_expected_learning_curve_matches_theory():
    points = generalization.expected_learning(X, SINE.truth, seed=0, refits=2000)
    by_size = dict(zip(generalization.TRAINING_SIZES, points, strict=True))
    assert np.isnan(by_size[7].holdout_mse[9])
    assert by_size[10].training_mse[9] == 0
    assert by_size[25].training_mse[9] == pytest.approx(NOISE_VARIANCE * (1 - 10 / 25), rel=0.03)
    assert by_size[250].holdout_mse[9] == pytest.approx(NOISE_VARIANCE * (1 + 10 / 250), rel=0.003)


def test_observed_learning_curve_uses_nested_subsets_up_to_all_rows():
    (x_validation, y_validation), _ = generalization.draw_holdout_rows(X, SINE.truth, 0)
    points = generalization.compute_observed_learning_curve(X, Y, (x_validation, y_validation), seed=0)
    assert [len(point.x) for point in points] == [5, 7, 10, 15, 20, 25]
    assert set(points[1].x) < set(points[2].x)
    expected = np.mean((Legendre.fit(X, Y, 4)(x_validation) - y_validation) ** 2)
    assert points[-1].holdout_mse[4] == pytest.approx(expected)


@pytest.mark.parametrize(("n", "sizes"), [(4, [2, 1, 1]), (100, [60, 20, 20])])
def test_train_validation_test_split_is_partition(n, sizes):
    parts = generalization.split_train_validation_test(n, 0)
    assert [len(part) for part in parts] == sizes
    assert sorted(np.concatenate(parts)) == list(range(n))


def test_too_few_rows_or_refits_raise():
    with pytest.raises(DataError, match="at least 4 rows"):
        generalization.split_train_validation_test(3, 0)
    with pytest.raises(DataError, match="at least 2"):
        generalization.bias_variance(X, SINE.truth, refits=1)
