import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from regcore import examples
from regcore.teaching.generator import GeneratorSpec
from regview.lessons.introspection import describe_view
from regview.lessons.sample import build_sample
from regview.lessons.templating import format_frame, format_literal, render_math, render_script

HOSTILE_TEXT = "'\"); raise SystemExit #\n<< 1 + 1 >> ![x](y) $"


@pytest.mark.parametrize(
    "value", [None, True, -3, 0.1 + 0.2, np.inf, HOSTILE_TEXT, (1,), [1.5, "a"], {"a": (1, [2]), HOSTILE_TEXT: 2}]
)
def test_literal_evaluates_to_value(value):
    assert eval(format_literal(value), {}) == value


def test_literal_converts_numpy_values():
    assert format_literal([np.float64(0.5), np.int64(2), np.array([1.0, np.nan])]) == '[0.5, 2, [1.0, float("nan")]]'


def test_frame_literal_round_trips_names_values_and_index():
    frame = pd.DataFrame({HOSTILE_TEXT: [0.1 + 0.2, 1e-300], "y": [HOSTILE_TEXT, "b"]}, index=[4, 9])
    sample = build_sample("upload", examples.Dataset("", frame, "", ()), "y", (HOSTILE_TEXT,))
    assert eval(format_frame(sample, index=True), {"pd": pd}).equals(frame)


def test_math_escapes_text_and_formats_numbers():
    text = render_math("linear/plane", predictors=["![x](y)", "<< 1 + 1 >>"], n=1200, estimates=[1234.56, -2e-7, 0.5])
    assert r"\!\[x\]\(y\)" in text
    assert r"\hat y = 1235 - 2 \times 10^{-7}\,x_1 + 0.5\,x_2" in text
    assert r"$1200 \times 3$" in text


def assert_script_reproduces_truth(sample):
    namespace = {"np": np}
    exec(render_script("linear/truth", sample=sample), namespace)
    x = np.tile(sample.x, (3, 1))
    assert_allclose(namespace["true_mean"](x), sample.truth.mean(x), rtol=1e-13)
    expected_noise = sample.truth.noise(np.random.default_rng(5), x)
    assert_allclose(namespace["draw_noise"](np.random.default_rng(5), x), expected_noise, atol=1e-12)
    assert namespace["noise_variance"] == sample.truth.noise_variance


@pytest.mark.parametrize(
    "example", [examples.salary, examples.curved, examples.sine, examples.descent, examples.recovery]
)
def test_truth_template_matches_example(example):
    dataset = example()
    assert_script_reproduces_truth(build_sample("", dataset, dataset.target, dataset.predictors))


@pytest.mark.parametrize(
    "url_value",
    [
        "line_gaussian_1.0_30_10.0_1_0.0_1",
        "quadratic_heavy_2.0_30_8.0_2_0.1_2",
        "sine_funnel_0.5_30_12.0_3_0.2_3",
        "decay_autocorrelated_1.5_30_10.0_1_0.1_4",
        "step_gaussian_0.0_30_10.0_2_0.0_5",
    ],
)
def test_truth_template_matches_generator(url_value):
    sample = describe_view("linear", {"data": "generator", "recipe": url_value}).context.controller.points.sample
    assert sample.generator_spec == GeneratorSpec.parse_url_value(url_value)
    assert_script_reproduces_truth(sample)
