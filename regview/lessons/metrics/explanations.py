"""The values that the metrics lesson's math and script templates substitute."""

from regcore.models.huber import HUBER_THRESHOLD
from regcore.scores import compute_scores
from regcore.teaching.outliers import LineFitter, add_outlier
from regview.lessons.metrics.predictions import EXAMPLE_KEY, Predictions
from regview.lessons.metrics.robust_lines import GIANT_MAX_LOG_TEMPERATURE, mark_giants, select_outlier_indices
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_metrics_math(predictions: Predictions, size: float) -> str:
    """Explain the MAE, MSE, RMSE and R² of `predictions` with an outlier of `size`."""
    scores = predictions.compute_scores(size)
    n = len(predictions.observed)
    index = predictions.outlier_index
    error = abs(float(predictions.observed[index] - predictions.add_outlier(size)[index]))
    return render_math(
        "metrics/metrics",
        scores=scores,
        n=n,
        outlier_error=error,
        other_absolute_sum=max(n * scores.mae - error, 0.0),
        other_squared_sum=max(scores.sse - error**2, 0.0),
    )


def render_areas_math(predictions: Predictions, size: float) -> str:
    """Explain the SSE and SST of `predictions` with an outlier of `size`."""
    return render_math("metrics/areas", scores=predictions.compute_scores(size), mean=predictions.observed.mean())


def render_metrics_script(sample: Sample, size: float) -> str:
    """Return a script that prints the error metrics of `sample` with an outlier of `size`."""
    return render_script("metrics/metrics", sample=sample, size=size, has_predictions=sample.key == EXAMPLE_KEY)


def render_holdout_math(sample: Sample, training_count: int) -> str:
    """Explain R² on the first `training_count` rows of `sample`, and on the rest."""
    train = slice(training_count)
    test = slice(training_count, None)
    line = LineFitter(sample.x[train]).fit_least_squares(sample.y[train])
    predicted = line(sample.x)
    return render_math(
        "metrics/holdout",
        digits=sample.count_digits(sample.predictor),
        line=line,
        training_count=training_count,
        test_count=len(sample.y) - training_count,
        training_scores=compute_scores(sample.y[train], predicted[train]),
        test_scores=compute_scores(sample.y[test], predicted[test]),
    )


def render_holdout_script(sample: Sample, training_count: int) -> str:
    """Return a script that prints R² on the first `training_count` rows of `sample`, and on the rest."""
    return render_script("metrics/holdout", sample=sample, training_count=training_count)


def render_losses_math(sample: Sample, size: float, outlier_count: int) -> str:
    """Compare the three losses on `sample` with `outlier_count` rows raised by `size`."""
    indices = select_outlier_indices(sample, outlier_count)
    y = add_outlier(sample.y, indices, size)
    comparison = LineFitter(sample.x).compare_losses(y)
    residuals = y - comparison.huber(sample.x)
    return render_math(
        "metrics/losses",
        threshold=HUBER_THRESHOLD,
        residual=residuals[indices[0]],
        weight=comparison.huber_weights[indices[0]],
    )


def render_outlier_script(sample: Sample, size: float, outlier_count: int) -> str:
    """Return a script that fits three lines to `sample` with `outlier_count` rows raised by `size`."""
    indices = select_outlier_indices(sample, outlier_count)
    return render_script("metrics/outlier", sample=sample, size=size, indices=indices, threshold=HUBER_THRESHOLD)


def render_leverage_math(sample: Sample, shift: float) -> str:
    """Derive the leverage of the first giant in `sample`, with the giants moved by `shift`."""
    is_giant = mark_giants(sample)
    x = sample.x + shift * is_giant
    index = int(is_giant.argmax())
    return render_math("metrics/leverage", x=x, n=len(x), giant_x=x[index], leverage=LineFitter(x).leverage[index])


def render_leverage_script(sample: Sample, shift: float) -> str:
    """Return a script that fits three lines to `sample`, with the giants moved by `shift`."""
    return render_script(
        "metrics/leverage", sample=sample, shift=shift, giant_max_x=GIANT_MAX_LOG_TEMPERATURE, threshold=HUBER_THRESHOLD
    )


def render_quantile_math(sample: Sample, quantile: float) -> str:
    """Explain the pinball loss and the line of `sample` at `quantile`."""
    return render_math(
        "metrics/quantile",
        digits=sample.count_digits(sample.predictor),
        quantile=quantile,
        line=LineFitter(sample.x).fit_quantile(sample.y, quantile),
    )


def render_quantile_script(sample: Sample, quantile: float) -> str:
    """Return a script that fits the line of `sample` at `quantile`."""
    return render_script("metrics/quantile", sample=sample, quantile=quantile)
