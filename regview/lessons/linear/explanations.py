"""The values that the linear lesson's math and script templates substitute."""

import numpy as np

import regcore
from regcore.line import Line
from regcore.models.result import compute_critical_value
from regcore.teaching.orthogonal_regression import OrthogonalLoss
from regview.lessons.common import fit_line
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_sse_math(sample: Sample, line: Line, intercept: bool) -> str:
    """Explain the SSE of `line` on `sample`, and the equations of the best line with or without an `intercept`."""
    x, y = sample.x, sample.y
    estimates = fit_line(sample, intercept).terms["estimate"].tolist()
    return render_math(
        "linear/sse",
        digits=sample.count_digits(sample.predictor),
        x=x,
        y=y,
        n=len(x),
        line=line,
        sse=line.compute_sse(x, y),
        residuals=y - line(x),
        intercept=intercept,
        estimates=estimates,
        is_unique=not np.isnan(estimates[-1]),
    )


def render_sse_script(sample: Sample, line: Line, intercept: bool) -> str:
    """Return a script that prints the SSE of `line` and of the best line on `sample`."""
    return render_script("linear/sse", sample=sample, line=line, intercept=intercept)


def render_orthogonal_math(sample: Sample, line: Line, loss: OrthogonalLoss) -> str:
    """Explain the orthogonal `loss` of `line` on `sample`."""
    return render_math(
        "linear/orthogonal",
        scale=loss.scale,
        sse=line.compute_sse(sample.x, sample.y),
        divisor=1 + (line.slope / loss.scale) ** 2,
        loss=float(loss.evaluate_at(line.slope)),
        derivative=loss.compute_derivative(line.slope),
    )


def render_orthogonal_script(sample: Sample, line: Line, loss: OrthogonalLoss) -> str:
    """Return a script that prints the orthogonal `loss` of `line` on `sample`."""
    return render_script("linear/orthogonal", sample=sample, line=line, scale=loss.scale)


def render_likelihood_math(sample: Sample, line: Line, intercept: bool) -> str:
    """Explain the Gaussian log-likelihood of `line` on `sample`."""
    n = len(sample.x)
    variance = fit_line(sample, intercept).summary["rss"] / n or np.nan
    return render_math(
        "linear/likelihood",
        n=n,
        sse=line.compute_sse(sample.x, sample.y),
        variance=variance,
        constant=-n / 2 * np.log(2 * np.pi * variance),
    )


def render_inference_math(sample: Sample, intercept: bool, new_x: float | None = None) -> str:
    """Explain the slope's interval on `sample` and, given `new_x`, the intervals of a prediction there."""
    fit = fit_line(sample, intercept)
    center = float(sample.x.mean()) if intercept else 0.0
    sum_of_squares = float(((sample.x - center) ** 2).sum()) or np.nan
    leverage = None
    if new_x is not None:
        leverage = (new_x - center) ** 2 / sum_of_squares + (1 / len(sample.x) if intercept else 0)
    df = fit.summary["df_residual"]
    return render_math(
        "linear/inference",
        intercept=intercept,
        slope=fit.terms["estimate"].iloc[-1],
        std_error=fit.terms["std_error"].iloc[-1],
        s=fit.summary["sigma"],
        df=df,
        t=compute_critical_value(0.95, df),
        sum_of_squares=sum_of_squares,
        new_x=new_x,
        h=leverage,
    )


def render_prediction_script(sample: Sample, intercept: bool, new_x: float) -> str:
    """Return a script that fits `sample` and predicts at `new_x`."""
    return render_script("linear/prediction", sample=sample, intercept=intercept, new_x=new_x)


def render_resampling_script(sample: Sample, intercept: bool, sample_count: int, visible_count: int, seed: int) -> str:
    """Return a script that draws `sample_count` samples from `seed` and summarizes the first `visible_count` fits."""
    return render_script(
        "linear/resampling",
        sample=sample,
        intercept=intercept,
        sample_count=sample_count,
        visible_count=visible_count,
        seed=seed,
    )


def render_plane_math(sample: Sample) -> str:
    """Explain the fit of the two predictors of `sample`."""
    estimates = regcore.fit(sample.frame, sample.target, sample.predictors).terms["estimate"].tolist()
    return render_math("linear/plane", predictors=sample.predictors, n=len(sample.x), estimates=estimates)


def render_plane_script(sample: Sample) -> str:
    """Return a script that fits the two predictors of `sample`."""
    return render_script("linear/plane", sample=sample)


def render_groups_math(sample: Sample) -> str:
    """Explain the parallel lines by species in the penguin `sample`."""
    estimates = regcore.fit(sample.frame, sample.target, [sample.predictor, "species"]).terms["estimate"].tolist()
    return render_math("linear/groups", estimates=estimates)


def render_groups_script(sample: Sample) -> str:
    """Return a script that prints the pooled and within-species slopes of the penguin `sample`."""
    return render_script("linear/groups", sample=sample)
