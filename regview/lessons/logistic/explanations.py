"""The values that the logistic lesson's math and script templates substitute."""

import numpy as np

from regcore import classification
from regcore.binning import bin_target
from regcore.sigmoid import centered_at
from regview.lessons.logistic.model import LogisticViewModel
from regview.lessons.logistic.odds import get_odds_ratio_label
from regview.lessons.logistic.odds_ratios import compute_round_step, compute_step_sizes
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_threshold_math(model: LogisticViewModel, threshold: float) -> str:
    """Explain the decision boundary and the rates of `model` at `threshold`."""
    return render_math(
        "logistic/threshold",
        positive=str(model.positive),
        line=model.curve.log_odds,
        digits=model.sample.count_digits(model.sample.predictor),
        threshold=threshold,
        boundary=model.curve.invert(threshold),
        counts=classification.confusion(model.y, model.probabilities, threshold),
    )


def render_threshold_script(model: LogisticViewModel, threshold: float) -> str:
    """Return a script that prints the precision, recall and accuracy of `model` at `threshold`."""
    return _render_model_script("threshold", model, threshold=threshold)


def render_manual_fit_math(model: LogisticViewModel, steepness: float, midpoint: float) -> str:
    """Explain the cross-entropy of the sigmoid with `steepness` and `midpoint` on the data of `model`."""
    losses = centered_at(midpoint, steepness).compute_losses(model.sample.x, model.y)
    return render_math(
        "logistic/manual_fit", positive=str(model.positive), steepness=steepness, midpoint=midpoint, losses=losses
    )


def render_manual_fit_script(model: LogisticViewModel, steepness: float, midpoint: float) -> str:
    """Return a script that prints the cross-entropy of `model` and of the sigmoid with `steepness` and `midpoint`."""
    return _render_model_script("manual_fit", model, steepness=steepness, midpoint=midpoint)


def render_odds_math(model: LogisticViewModel, new_x: float) -> str:
    """Explain the log-odds, odds and probability of `model` at `new_x`."""
    x = np.array([new_x])
    return render_math(
        "logistic/odds",
        line=model.curve.log_odds,
        digits=model.sample.count_digits(model.sample.predictor),
        new_x=new_x,
        log_odds=model.curve.log_odds(x).item(),
        probability=model.curve(x).item(),
        odds_ratio=model.fit.odds_ratios["odds_ratio"].iloc[-1],
    )


def render_odds_script(model: LogisticViewModel, new_x: float) -> str:
    """Return a script that prints the odds ratio of `model` and its prediction at `new_x`."""
    step_size = compute_round_step(model.sample, model.sample.predictor)
    return _render_model_script(
        "odds", model, new_x=new_x, step_size=step_size, ratio_label=get_odds_ratio_label(step_size)
    )


def render_odds_ratio_math(model: LogisticViewModel, per_unit: bool) -> str:
    """Explain the first predictor's odds ratio in `model`, `per_unit` or per standard deviation."""
    step_sizes = compute_step_sizes(model.sample, per_unit)
    return render_math(
        "logistic/odds_ratios",
        predictor=model.sample.predictor,
        step_size=step_sizes[1],
        term=model.fit.terms.iloc[1].to_dict(),
        ratio=model.fit.odds_ratios_per(step_sizes).iloc[1].to_dict(),
    )


def render_odds_ratio_script(model: LogisticViewModel, per_unit: bool) -> str:
    """Return a script that prints the odds ratios of `model`, `per_unit` or per standard deviation."""
    return _render_model_script(
        "odds_ratios", model, per_unit=per_unit, step_sizes=compute_step_sizes(model.sample, per_unit)[1:]
    )


def render_calibration_math(model: LogisticViewModel, factor: float, bin_count: int) -> str:
    """Explain the calibration in `bin_count` bins of `model`, with its log-odds multiplied by `factor`."""
    probabilities = model.curve.scale_log_odds(factor)(model.sample.x)
    bins = classification.calibration(model.y, probabilities, bin_count)
    return render_math("logistic/calibration", factor=factor, bins=bins, largest_index=int(bins.counts.argmax()))


def render_calibration_script(model: LogisticViewModel, factor: float, bin_count: int) -> str:
    """Return a script that scores `model` in `bin_count` bins, with its log-odds multiplied by `factor`."""
    return _render_model_script("calibration", model, factor=factor, bin_count=bin_count)


def render_probability_map_math(model: LogisticViewModel) -> str:
    """Write out the log-odds of `model`. A coefficient that has no estimate is shown as a symbol."""
    predictors = model.sample.predictors
    terms = [
        {
            "estimate": None if np.isnan(estimate) else estimate,
            "factors": [(predictors.index(name) + 1, power) for name, power in term.parts],
        }
        for term, estimate in zip(model.fit.model_frame.design.terms, model.fit.terms["estimate"], strict=True)
    ]
    return render_math("logistic/probability_map", terms=terms)


def render_binning_math(sample: Sample, class_count: int) -> str:
    """Explain the error from cutting the target of `sample` into `class_count` classes."""
    binned = bin_target(sample.y, class_count)
    return render_math("logistic/binning", class_count=class_count, binned=binned, n=len(sample.y))


def render_binning_script(sample: Sample, class_count: int) -> str:
    """Return a script that cuts the target of `sample` into `class_count` classes."""
    return render_script("logistic/binning", y=sample.y, class_count=class_count)


def _render_model_script(stem: str, model: LogisticViewModel, **values: object) -> str:
    is_separated = bool(model.separation_message)
    return render_script(f"logistic/{stem}", model=model, sample=model.sample, is_separated=is_separated, **values)
