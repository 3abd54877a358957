"""The data generator's samples, and the distributions that it claims for them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from regcore.teaching import generator
from regcore.teaching.generator import GeneratorSpec, NoiseKind


@pytest.mark.parametrize("noise_kind", NoiseKind)
def test_noise_sd_scales_the_same_draws(noise_kind):
    def compute_errors(noise_sd):
        spec = GeneratorSpec("sine", noise_kind, noise_sd, outlier_rate=0.1)
        frame = generator.generate_dataset(spec).frame
        return frame["y"] - spec.compute_mean(frame["x"])

    assert_allclose(compute_errors(2.5), 2.5 * compute_errors(1), atol=1e-12)


def test_larger_sample_contains_smaller_sample():
    small = generator.generate_dataset(GeneratorSpec(row_count=20, group_count=2)).frame
    large = generator.generate_dataset(GeneratorSpec(row_count=50, group_count=2)).frame
    assert len(small.merge(large)) == 20


@pytest.mark.parametrize("noise_kind", NoiseKind)
def test_density_and_expected_risk_match_simulation(noise_kind):
    spec = GeneratorSpec("decay", noise_kind, 1.5, group_count=3, outlier_rate=0.1)
    y = spec.compute_conditional_mean(8) + generator.draw_conditional_sample(spec, 8, 200_000).compute_errors(spec)
    grid, step = np.linspace(-80, 80, 8001, retstep=True)
    cdf = np.cumsum(generator.compute_conditional_density(spec, 8, grid)) * step
    cutoffs = [-8, -2, 1, 5, 9]
    assert_allclose(np.interp(cutoffs, grid, cdf), [(y < cutoff).mean() for cutoff in cutoffs], atol=0.006)
    assert_allclose(generator.compute_expected_risk(spec, 8, np.array(4.0)), np.mean((y - 4) ** 2), rtol=0.03)


@pytest.mark.parametrize(("noise_kind", "correlation"), [(NoiseKind.FUNNEL, 0), (NoiseKind.AUTOCORRELATED, 0.9)])
def test_noise_has_declared_variance_and_autocorrelation(noise_kind, correlation):
    truth = generator.generate_dataset(GeneratorSpec(noise_kind=noise_kind, noise_sd=2)).truth
    noise = truth.noise(np.random.default_rng(0), np.tile(np.linspace(0, 10, 200), (500, 1)))
    assert noise.var() == pytest.approx(truth.noise_variance, rel=0.05)
    assert np.corrcoef(noise[:, 1:].ravel(), noise[:, :-1].ravel())[0, 1] == pytest.approx(correlation, abs=0.02)


def test_spec_round_trips_through_url_value():
    spec = GeneratorSpec(shape="step", noise_sd=0.35, seed=9)
    assert spec.url_value == "step_gaussian_0.35_100_10.0_1_0.0_9"
    assert GeneratorSpec.parse_url_value(spec.url_value) == spec


@pytest.mark.parametrize(
    ("url_value", "message"),
    [
        ("step_gaussian_0.35_100000_10.0_1_0.0_9", "row_count is 100000"),
        ("circle_gaussian_0.35_100_10.0_1_0.0_9", "shape is 'circle'"),
        ("step_pink_0.35_100_10.0_1_0.0_9", "noise_kind is 'pink'"),
        ("step_gaussian", "not enough values"),
    ],
)
def test_invalid_url_value_is_rejected(url_value, message):
    with pytest.raises(ValueError, match=message):
        GeneratorSpec.parse_url_value(url_value)


def test_empirical_risk_is_variance_plus_squared_bias():
    assert_allclose(generator.compute_empirical_risk(np.array([1.0, 3]), np.array([2.0, 5])), [1, 10])


def test_signal_fraction_is_half_when_variances_are_equal():
    x = np.array([0.0, 5])
    spec = GeneratorSpec(noise_sd=GeneratorSpec().compute_mean(x).std())
    assert_allclose(generator.compute_signal_fraction(spec, x), 0.5)


def test_signal_fraction_is_undefined_for_constant_target():
    assert np.isnan(generator.compute_signal_fraction(GeneratorSpec(noise_sd=0), np.array([0.0])))


def test_binned_means_average_adjacent_rows():
    x = np.array([7.0, 0, 3, 8, 1, 5, 2, 6, 4])
    assert_allclose(generator.compute_binned_means(x, x**2), [[1, 4, 7], [5 / 3, 50 / 3, 149 / 3]])
