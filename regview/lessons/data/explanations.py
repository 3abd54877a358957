"""The values that the data lesson's math and script templates substitute."""

import numpy as np

from regcore.scores import compute_scores
from regcore.teaching import generator
from regcore.teaching.generator import GeneratorSpec
from regview.lessons.templating import render_math, render_script


def render_model_math(spec: GeneratorSpec) -> str:
    """Explain the generating model of `spec`, and the expected and empirical risk of its mean function."""
    draws = generator.draw_sample(spec)
    signal = spec.compute_mean(draws.x)
    return render_math(
        "data/model",
        spec=spec,
        formula=generator.MEAN_FUNCTIONS[spec.shape].formula,
        mse=compute_scores(signal + draws.compute_errors(spec), signal).mse,
    )


def render_slice_math(spec: GeneratorSpec, slice_x: float, guess: float) -> str:
    """Decompose the expected risk of predicting `guess` at `slice_x` under `spec`."""
    mean = spec.compute_conditional_mean(slice_x)
    risk, min_risk = generator.compute_expected_risk(spec, slice_x, np.array([guess, mean]))
    return render_math("data/slice", mean=mean, guess=guess, risk=risk, min_risk=min_risk)


def render_risk_script(spec: GeneratorSpec, slice_x: float, guess: float) -> str:
    """Return a script that generates the sample of `spec`, and prints the risk of predicting `guess` at `slice_x`."""
    return render_script("data/risk", spec=spec, slice_x=slice_x, guess=guess)
