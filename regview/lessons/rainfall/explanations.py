"""The values that the rainfall lesson's math and script templates substitute."""

import numpy as np

from regcore.amounts import AmountModels
from regcore.scores import compute_scores
from regview.lessons.rainfall.methods import get_wording
from regview.lessons.rainfall.prediction_profile import PredictionProfile
from regview.lessons.rainfall.split import EvaluationSplit
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_prediction_math(profile: PredictionProfile, x: float) -> str:
    """Explain how each method in `profile` arrives at its prediction at `x`."""
    predictions = profile.predict_at(x)
    return render_math(
        "rainfall/prediction",
        predictions=predictions,
        log_prediction=float(np.log1p(predictions["plain"])) if predictions["plain"] > -1 else np.nan,
        smearing=profile.models.fits["log1p"].summary["smearing"],
        power=_get_power(profile.models),
    )


def render_hurdle_math(profile: PredictionProfile, x: float) -> str:
    """Explain the two factors of the hurdle model in `profile` at `x`."""
    return render_math("rainfall/hurdle", predictions=profile.predict_at(x))


def render_prediction_script(profile: PredictionProfile, x: float) -> str:
    """Return a script that fits the models of `profile` and prints their predictions at `x`."""
    return render_script(
        "rainfall/prediction",
        sample=profile.sample,
        power=_get_power(profile.models),
        new_row={profile.predictor: x, **profile.held_values},
    )


def render_distribution_math(sample: Sample) -> str:
    """Explain the mean, median and log transform of the target in `sample`."""
    y = sample.y
    nonzero = y[y > 0]
    return render_math(
        "rainfall/distribution",
        n=len(y),
        nonzero_count=len(nonzero),
        nonzero_mean=nonzero.mean() if len(nonzero) else np.nan,
        mean=y.mean(),
        median=np.median(y),
    )


def render_distribution_script(sample: Sample) -> str:
    """Return a script that summarizes the target in `sample`."""
    wording = get_wording(sample)
    zero_label = f"{wording.zero.capitalize()} {wording.row}s:"
    return render_script("rainfall/distribution", y=sample.y, target=sample.target, zero_label=zero_label)


def render_evaluation_math(split: EvaluationSplit, models: AmountModels, power: float) -> str:
    """Explain the scores on `split`, using the least-squares fit in `models`, and Tweedie's variance `power`."""
    predicted = models.predict(split.test_frame, only="ols")["ols"]
    return render_math(
        "rainfall/evaluation",
        n=len(predicted),
        row_noun=get_wording(split.sample).row,
        scores=compute_scores(split.test_y, predicted),
        power=power,
    )


def render_evaluation_script(split: EvaluationSplit, power: float) -> str:
    """Return a script that scores every method on `split`, with Tweedie variance `power`."""
    time_column = split.time_column if split.holds_out else None
    return render_script(
        "rainfall/evaluation",
        sample=split.sample,
        power=power,
        holds_out=split.holds_out,
        seed=split.seed,
        train_count=len(split.train_frame),
        time_column=time_column,
        first_test_time=split.test_frame[time_column].min() if time_column else None,
    )


def _get_power(models: AmountModels) -> float:
    return float(models.fits["tweedie"].summary["power"])
