"""The views of repeated samples: each method's coefficient spread, and the trade-off between bias and variance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.penalties import CondensedProblem
from regcore.penalties.resampling import Refits, Resamples, draw_resamples
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, compute_axis_range
from regview.figures.coefficient_paths import PenaltyScale
from regview.figures.palette import BIAS_STYLE, FIT_STYLE, FOREGROUND_STYLE, TraceStyle
from regview.figures.validation import ErrorCurve, ErrorCurvePlot
from regview.formatting import format_number, format_percent
from regview.lessons.common import stack_predictors
from regview.lessons.regularization.coefficient_chart import CoefficientChart
from regview.lessons.regularization.view_model import (
    METHOD_STYLES,
    Method,
    get_linear_dataset,
    get_method,
    get_method_mixes,
    is_wide,
)
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

_ILL_CONDITIONED = 30  # At this condition number, the least certain direction has over five times the spread.


def get_resample_count(sample: Sample) -> int:
    """Return fewer for a wide `sample`: it is slow to refit, and averaging over its coefficients reduces noise."""
    return 10 if is_wide(sample) else 20


def adjust_sample(sample: Sample, row_fraction: float, noise_factor: float) -> Sample:
    """Keep the first `row_fraction` of a synthetic `sample`, and scale its resamples' noise by `noise_factor`."""
    dataset = get_linear_dataset(sample)
    if dataset is None:
        return sample
    frame = sample.frame.iloc[: int(row_fraction * len(sample.y))]
    return replace(sample, frame=frame, dataset=replace(dataset, noise_sd=noise_factor * dataset.noise_sd))


@dataclass(frozen=True, eq=False)
class ResamplingViewModel:
    """Resamples of `sample` drawn with `seed`, to be refitted at all `penalties`. The first penalty is 0."""

    sample: Sample
    penalties: Sequence[float]
    seed: int

    @cached_property
    def resamples(self) -> Resamples:
        x = stack_predictors(self.sample)
        count = get_resample_count(self.sample)
        dataset = get_linear_dataset(self.sample)
        if dataset is None:
            return draw_resamples(x, self.sample.y, count, self.seed)
        return draw_resamples(x, self.sample.y, count, self.seed, dataset.coefficients, dataset.noise_sd)

    @cached_property
    def note(self) -> str:
        count = get_resample_count(self.sample)
        dataset = get_linear_dataset(self.sample)
        if dataset is None:
            return f"Least squares stands in for the truth, and each of {count} samples redraws its residuals."
        return (
            f"The {count} samples share {len(self.sample.y)} rows of predictors. "
            f"Each has fresh noise, of standard deviation {format_number(dataset.noise_sd)}."
        )

    def build_chart(self, all_refits: Iterable[Refits], *, is_compact: bool = False) -> CoefficientChart:
        """Return a chart whose axis covers every weight in `all_refits`. `is_compact` is as in CoefficientChart."""
        true_weights = self.resamples.true_weights
        truth_label = "Truth" if get_linear_dataset(self.sample) else "Stand-in for the truth"
        value_range = compute_axis_range(true_weights, 0, *(refits.weights for refits in all_refits))
        value_axis = build_axis("Coefficient β", value_range)
        return CoefficientChart(self.sample.predictors, value_axis, true_weights, truth_label, is_compact)

    def locate_penalty(self, refits: Refits, penalty: float, mix: float) -> tuple[Refits, int]:
        """Return `refits` and the index of `penalty` in them, or new refits with `mix` if it is not among them."""
        if penalty in self.penalties:
            return refits, self.penalties.index(penalty)
        return self.resamples.solve_paths(penalty, mix), 0


def build_spread_view(model: ResamplingViewModel, mix: float) -> FrameFunction:
    """Return the frame for each penalty: four methods' refits to the resamples of `model`, elastic net's with `mix`."""
    mixes = get_method_mixes(mix)
    refits_by_method = {method: model.resamples.solve_paths(model.penalties, value) for method, value in mixes.items()}
    chart = model.build_chart(refits_by_method.values(), is_compact=True)
    ridge_refits = refits_by_method[Method.RIDGE]  # At the first penalty, 0, these are least squares.
    baseline_spread = ridge_refits.spread[0]
    baseline_figure = _build_refit_figure(
        chart, Method.LEAST_SQUARES, ridge_refits.weights[0], METHOD_STYLES[Method.LEAST_SQUARES]
    )
    condition_text, condition_sentence = _describe_conditioning(model.resamples.problems[0])

    def build_frame(penalty: float) -> ViewFrame:
        figures = [baseline_figure]
        spreads = {Method.LEAST_SQUARES: baseline_spread}
        for method, method_mix in mixes.items():
            refits, index = model.locate_penalty(refits_by_method[method], penalty, method_mix)
            figures.append(_build_refit_figure(chart, method, refits.weights[index], METHOD_STYLES[method]))
            spreads[method] = refits.spread[index]
        readouts = [
            Readout(f"Spread, {method.lower()}", spread, METHOD_STYLES[method], full_width=True)
            for method, spread in spreads.items()
        ]
        readouts.append(Readout("Condition number", condition_text, full_width=True))

        sentence = condition_sentence
        if baseline_spread and penalty:
            ridge, lasso, elastic_net = (format_percent(spreads[method] / baseline_spread) for method in mixes)
            sentence += f" Ridge has {ridge} of the least-squares spread, lasso {lasso} and elastic net {elastic_net}."
        elif baseline_spread:
            sentence += " With no penalty, all four are least squares."
        return ViewFrame(figures, readouts, sentence, [model.note])

    return build_frame


def build_tradeoff_view(model: ResamplingViewModel, mix: float) -> FrameFunction:
    """Return the frame for each penalty: the bias and variance of refits with `mix` to the resamples of `model`."""
    all_refits = model.resamples.solve_paths(model.penalties, mix)
    chart = model.build_chart([all_refits])
    scale = PenaltyScale(np.array(model.penalties))
    total = all_refits.squared_bias + all_refits.variance
    best_index = int(total.argmin())
    y_max = 3 * float(total[0]) or 1.0  # Bias grows far above the minimum, so its curve ends at the top of the axis.

    def hide_clipped(errors: FloatArray) -> FloatArray:
        return np.where(errors < 0.97 * y_max, errors, np.nan)

    curves = [
        ErrorCurve("Bias²", hide_clipped(all_refits.squared_bias), BIAS_STYLE),
        ErrorCurve("Variance", all_refits.variance, FIT_STYLE),
        ErrorCurve("Bias² + variance", hide_clipped(total), FOREGROUND_STYLE, best_index=best_index),
    ]
    error_plot = ErrorCurvePlot(
        "Trading variance for bias",
        scale.positions,
        scale.build_axis(),
        curves,
        y_title="MSE of the fitted values",
        y_limits=(0, y_max),
        hover_labels=scale.labels,
    )
    sentence = _describe_tradeoff(all_refits, model.penalties)

    def build_frame(penalty: float) -> ViewFrame:
        refits, index = model.locate_penalty(all_refits, penalty, mix)
        squared_bias = refits.squared_bias[index]
        variance = refits.variance[index]
        values = [squared_bias, variance, squared_bias + variance]
        readouts = [Readout(curve.name, value, curve.style) for curve, value in zip(curves, values, strict=True)]
        figures = [
            error_plot.build_figure(scale.to_position(penalty)),
            _build_refit_figure(chart, get_method(mix), refits.weights[index], FIT_STYLE),
        ]
        return ViewFrame(figures, readouts, sentence, [model.note])

    return build_frame


def _describe_tradeoff(refits: Refits, penalties: Sequence[float]) -> str:
    total = refits.squared_bias + refits.variance
    if not total[0]:
        return "With no penalty every refit is exact, so shrinking only adds bias."
    best_index = int(total.argmin())
    trend = "is lowest at λ = 0"
    if best_index:
        trend = (
            f"falls from {format_number(total[0], 3)} to {format_number(total[best_index], 3)} "
            f"at λ = {format_number(penalties[best_index])}"
        )
        if total[-1] > total[best_index]:
            trend += ", then rises"
    return (
        f"With no penalty, variance is {format_percent(refits.variance[0] / total[0])} of the error. "
        f"Shrinking trades it for bias, and their sum {trend}."
    )


def _describe_conditioning(problem: CondensedProblem) -> tuple[str, str]:
    """Return the Gram matrix's formatted condition number, and a sentence on its effect on least squares."""
    singular_values = problem.spectrum[0]
    if not problem.full_rank or not len(singular_values):
        return "infinite", (
            "The Gram matrix is singular, so least squares has many answers. The shortest, drawn here, is biased."
        )
    condition_number = float(singular_values.max() / singular_values.min()) ** 2
    if condition_number > _ILL_CONDITIONED:
        sentence = (
            "The predictors overlap so much that the Gram matrix is nearly singular, and least squares is unstable."
        )
    else:
        sentence = (
            "The Gram matrix is far from singular, but least squares still varies more with more noise or fewer rows."
        )
    return format_number(condition_number, 3), sentence


def _build_refit_figure(chart: CoefficientChart, method: Method, weights: FloatArray, style: TraceStyle) -> Figure:
    predictor_count = weights.shape[1]
    # A line needs two points, so a single predictor's weights are drawn as short segments.
    x = np.arange(predictor_count) if predictor_count > 1 else np.array([-0.3, 0.3])
    return chart.build_figure(
        method.value, [marks.build_lines("One line for each sample", x, weights, style, opacity=0.7)]
    )
