"""The views that decompose the error: into bias and variance, or into approximation and estimation."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.generalization import BiasVariance, approximate, bias_variance
from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import Axis, Figure, build_axis, build_figure
from regview.figures.common import build_cursor_line, build_scatter_figure
from regview.figures.marks import Trace
from regview.figures.palette import BIAS_STYLE, FIT_STYLE, FOREGROUND_STYLE, REFERENCE_STYLE
from regview.formatting import format_number
from regview.lessons.polynomial.view_model import PolynomialViewModel, build_degree_axis
from regview.live.frame import FrameFunction, Readout, ViewFrame

MAX_REFIT_DEGREE = 15
REFIT_COUNT = 200

# The refits are most of the payload, so lower degrees get coarser grids. A grid serves degrees up to its limit.
_GRID_DEGREE_LIMITS = (1, 5, 10, MAX_REFIT_DEGREE)
_GRID_SIZES = (2, 22, 32, 44)


def simulate_refits(model: PolynomialViewModel, penalty: float) -> BiasVariance:
    """Refit every degree, with ridge `penalty`, to REFIT_COUNT samples from the truth of `model`."""
    return bias_variance(model.train.x, model.require_truth(), MAX_REFIT_DEGREE, REFIT_COUNT, model.seed, penalty)


def build_bias_variance_view(model: PolynomialViewModel, penalty: float) -> FrameFunction:
    """Return the frame for each degree: refits to samples from the truth of `model`, with ridge `penalty`."""
    refits = simulate_refits(model, penalty)
    grids = [model.make_grid(size) for size in _GRID_SIZES]
    curves_by_grid = np.split(refits.predict(np.concatenate(grids)), np.cumsum(_GRID_SIZES[:-1]), axis=-1)
    plot = _DecompositionPlot(
        "Expected MSE", refits.noise_variance, "Bias²", refits.squared_bias, "Variance", refits.variance
    )
    best_degree = int(np.argmin(refits.expected_mse))

    def build_frame(position: float) -> ViewFrame:
        degree = refits.basis.validate_degree(position)
        grid_index = bisect_left(_GRID_DEGREE_LIMITS, degree)
        curves = model.clip_curves(curves_by_grid[grid_index][degree])
        mean_curve = curves_by_grid[-1][degree].mean(axis=0)
        traces = [
            marks.build_lines(f"{REFIT_COUNT} refits", grids[grid_index], curves, opacity=0.3, width=0.6),
            marks.build_line("Their mean", grids[-1], mean_curve, BIAS_STYLE, width=4, dash="solid"),
            model.truth_trace,
        ]
        if refits.squared_bias[degree] > refits.variance[degree]:
            cause = "Bias dominates: the mean of the refits misses the truth by more than they differ from each other."
        elif refits.variance[degree]:
            cause = (
                "Variance outweighs bias: the refits differ from each other more than their mean differs "
                "from the truth."
            )
        else:
            cause = "Every refit lies on the truth."
        sentence = (
            f"{cause} Expected error is lowest at degree {best_degree}, and no degree gets below the noise variance."
        )
        figures = [
            build_scatter_figure("One fit for each sample", model.train, traces, hint="Same x, fresh noise."),
            plot.build_figure(degree),
        ]
        return ViewFrame(figures, plot.build_readouts(degree), sentence)

    return build_frame


def build_approximation_view(model: PolynomialViewModel) -> FrameFunction:
    """Return the frame for each degree: the truth of `model`, its best polynomial approximation, and the fit."""
    truth = model.require_truth()
    train = model.train
    grid = model.make_grid()
    result = approximate(train.x, train.y, truth)
    curves = model.clip_curves(result.fits.predict(grid))
    best_curves = result.predict_best(grid)
    true_mean = truth.mean(grid)
    plot = _DecompositionPlot(
        "True MSE", truth.noise_variance, "Approximation", result.approximation, "Estimation", result.estimation
    )
    data_trace = marks.build_points("Training rows", train.x, train.y, size=6, legend=False)

    def build_frame(position: float) -> ViewFrame:
        degree = result.fits.basis.validate_degree(position)
        best_curve = best_curves[degree]
        traces = [
            marks.build_band(
                "Approximation gap", grid, true_mean, best_curve, BIAS_STYLE, fill_opacity=0.25, legend=False
            ),
            marks.build_band("Estimation gap", grid, best_curve, curves[degree], fill_opacity=0.25, legend=False),
            marks.build_line("Best at this degree", grid, best_curve, BIAS_STYLE, dash="dot"),
            marks.build_line("Fit", grid, curves[degree]),
            data_trace,
        ]
        sentence = (
            f"Even the best polynomial of degree {degree} misses the truth by "
            f"{format_number(result.approximation[degree], 2)} in mean square: approximation error. "
            f"Having only {len(train.x)} rows to find it adds {format_number(result.estimation[degree], 2)}: "
            "estimation error."
        )
        figures = [
            model.build_data_figure("Two gaps", traces, "Truth to best, and best to fit."),
            plot.build_figure(degree),
        ]
        return ViewFrame(figures, plot.build_readouts(degree), sentence, equal_widths=True)

    return build_frame


@dataclass(frozen=True, eq=False)
class _DecompositionPlot:
    """A stacked area plot by degree of noise, an error due to the model, and an error due to the sample."""

    total_label: str
    noise_variance: float
    model_label: str
    model_error: FloatArray
    sample_label: str
    sample_error: FloatArray

    def build_readouts(self, degree: int) -> list[Readout]:
        return [
            Readout(self.model_label, self.model_error[degree], BIAS_STYLE),
            Readout(self.sample_label, self.sample_error[degree], FIT_STYLE),
            Readout("Noise variance", self.noise_variance),
            Readout(self.total_label, self._cumulative_errors[-1, degree]),
        ]

    def build_figure(self, degree: int) -> Figure:
        total = self._cumulative_errors[-1, degree]
        is_clipped = total > self._y_max
        total_y = np.nan if is_clipped else total
        arrow_y = 0.98 * self._y_max if is_clipped else np.nan
        markers = [
            build_cursor_line(degree, (0, self._y_max)),
            marks.build_marker("Sum now", degree, total_y, symbol="circle", legend=False),
            marks.build_marker("Beyond the axis", degree, arrow_y, symbol="arrow-up", legend=False),
        ]
        return build_figure(f"{self.total_label}, in three parts", [*self._layers, *markers], *self._axes)

    @cached_property
    def _cumulative_errors(self) -> FloatArray:
        """The boundaries of the three layers from 0 up, with shape (4, degrees)."""
        zeros = np.zeros(len(self.model_error))
        return np.cumsum([zeros, zeros + self.noise_variance, self.model_error, self.sample_error], axis=0)

    @cached_property
    def _y_max(self) -> float:
        """Near the smallest total, so that thin layers stay visible while large totals are clipped."""
        totals = self._cumulative_errors[-1]
        return float(max(min(4 * totals.min(), 1.1 * totals.max()), totals[0] / 20)) or 1.0

    @cached_property
    def _axes(self) -> tuple[Axis, Axis]:
        return build_degree_axis(len(self.model_error) - 1), build_axis("MSE", (0, self._y_max))

    @cached_property
    def _layers(self) -> list[Trace]:
        degrees = np.arange(len(self.model_error))
        zero, noise, noise_and_model, total = np.minimum(self._cumulative_errors, 100 * self._y_max)
        return [
            marks.build_band("Noise variance", degrees, zero, noise, REFERENCE_STYLE, fill_opacity=0.2),
            marks.build_band(self.model_label, degrees, noise, noise_and_model, BIAS_STYLE, fill_opacity=0.45),
            marks.build_band(self.sample_label, degrees, noise_and_model, total, FIT_STYLE, fill_opacity=0.7),
            marks.build_line("Sum", degrees, total, FOREGROUND_STYLE, width=2, dash="solid", legend=False),
        ]
