"""The view of the conditional distribution at one x, and of the risk of each constant prediction there."""

from dataclasses import replace

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.teaching import generator
from regcore.teaching.generator import FIELD_BOUNDS, GeneratorSpec
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure
from regview.figures.marks import Trace
from regview.figures.palette import FOREGROUND_STYLE, GUESS_STYLE, HELD_OUT_STYLE, TRUTH_STYLE
from regview.formatting import format_number
from regview.lessons.data.traces import (
    build_axes,
    build_clipping_notes,
    build_sample_traces,
    build_truth_trace,
    compute_y_range,
)
from regview.live.frame import FrameFunction, Readout, ViewFrame

DRAW_COUNT = 20
_RISK_TOLERANCE = 0.005  # The relative excess over the least risk that counts as nearly optimal.
_DENSITY_WIDTH = 0.2  # The largest width of the density curve, as a fraction of the x range.
_MIN_DENSITY_SCALE = 0.25  # Densities with a lower peak are drawn narrower, so that added noise visibly flattens them.


def build_slice_view(spec: GeneratorSpec, slice_x: float, guess: float, *, show_truth: bool) -> FrameFunction:
    """Return the frames, by noise level, of Y given x = `slice_x` under `spec` and the risk of predicting `guess`.

    Without `show_truth`, only the risk of `guess` is shown, so that the learner can search for the minimum.
    """
    draws = generator.draw_sample(spec)
    signal = spec.compute_mean(draws.x)
    slice_draws = generator.draw_conditional_sample(spec, slice_x, DRAW_COUNT)
    mean = spec.compute_conditional_mean(slice_x)
    x_axis, y_axis = build_axes(spec)
    y_grid = np.linspace(*compute_y_range(spec), 241)
    direction = -1 if slice_x > 0.75 * spec.x_max else 1  # The density is drawn on the side that has room for it.
    rug_x = slice_x - direction * spec.x_max * np.array([0, 0.025])
    truth_trace = build_truth_trace(spec) if show_truth else None
    slice_line = marks.build_reference_line("Slice", [slice_x] * 2, y_axis["range"], FOREGROUND_STYLE)
    handle = marks.build_drag_handle("Your guess", [slice_x], [guess], drag_id="guess")
    title = f"The slice at x = {format_number(slice_x)}"
    risk_plot = _RiskPlot(spec, slice_x, guess)

    def build_density_trace(current_spec: GeneratorSpec) -> Trace:
        density = generator.compute_conditional_density(current_spec, slice_x, y_grid)
        curve_x = slice_x + direction * spec.x_max * _DENSITY_WIDTH * density / max(density.max(), _MIN_DENSITY_SCALE)
        outline_x = np.append(curve_x, [slice_x] * 2)
        outline_y = np.append(y_grid, y_grid[[-1, 0]])
        return marks.build_polygon("Distribution of y", outline_x, outline_y, TRUTH_STYLE, fill_opacity=0.35)

    def build_frame(noise_sd: float) -> ViewFrame:
        current_spec = replace(spec, noise_sd=noise_sd)
        y = signal + draws.compute_errors(current_spec)
        observed = mean + slice_draws.compute_errors(current_spec)
        traces = [
            build_density_trace(current_spec),
            *build_sample_traces(spec, draws, y, legend=False),
            truth_trace,
            slice_line,
            marks.build_lines(f"{DRAW_COUNT} draws", rug_x, observed[:, None], HELD_OUT_STYLE, width=1.5),
            handle,
        ]
        slice_figure = build_figure(title, traces, x_axis, y_axis, hint="The ring is your guess. Drag it.")
        risk, min_risk = generator.compute_expected_risk(current_spec, slice_x, np.array([guess, mean])).tolist()
        if np.isclose(guess, mean):  # Removes the rounding error of f(x).
            risk = min_risk
        risk_readout = Readout("Your expected MSE", risk, GUESS_STYLE, full_width=not show_truth)
        cost = f"Guessing {format_number(guess, 3)} costs a squared error of {format_number(risk, 3)} on average"
        notes = build_clipping_notes(y, y_axis)
        if not show_truth:
            return ViewFrame([slice_figure], [risk_readout], f"{cost}. Can another guess do better?", notes)

        readouts = [
            risk_readout,
            Readout("Best expected MSE", min_risk, TRUTH_STYLE),
            Readout("Conditional mean", mean, TRUTH_STYLE),
            Readout("Mean of draws", float(observed.mean()), HELD_OUT_STYLE),
        ]
        distance = abs(guess - mean)
        if risk > (1 + _RISK_TOLERANCE) * min_risk:
            sentence = (
                f"{cost}: {format_number(min_risk, 3)} from noise that no guess avoids, and "
                f"{format_number(risk - min_risk, 3)} for being {format_number(distance, 3)} from the conditional mean, "
                "which is the average y at this x."
            )
        else:
            qualifier = "" if format_number(risk) == format_number(min_risk) else "almost "
            sentence = (
                f"{cost}. That is {qualifier}as good as it gets: the best guess is the conditional mean, the average y at this x. "
                "Guessing it at every x is called the Bayes predictor."
            )
        return ViewFrame([slice_figure, risk_plot.build_figure(current_spec, observed)], readouts, sentence, notes)

    return build_frame


class _RiskPlot:
    """Expected and empirical risk against the prediction, on axes that contain the minimum at any x and noise level."""

    def __init__(self, spec: GeneratorSpec, slice_x: float, guess: float) -> None:
        noisiest_spec = replace(spec, noise_sd=FIELD_BOUNDS["noise_sd"][1])
        y_range = compute_y_range(spec)
        self._max_risk = 25 + noisiest_spec.compute_conditional_variance(spec.x_max)
        self._slice_x = slice_x
        self._guess = guess
        self._mean = spec.compute_conditional_mean(slice_x)
        self._grid = np.linspace(*y_range, 81)
        self._x_axis = build_axis("Guess for y", y_range)
        self._y_axis = build_axis("MSE", (-0.03 * self._max_risk, self._max_risk))

    def build_figure(self, spec: GeneratorSpec, observed: FloatArray) -> Figure:
        risk, min_risk = generator.compute_expected_risk(spec, self._slice_x, np.array([self._guess, self._mean]))
        expected = generator.compute_expected_risk(spec, self._slice_x, self._grid)
        empirical = generator.compute_empirical_risk(observed, self._grid)
        handle_y = min(risk, 0.97 * self._max_risk)
        traces = [
            marks.build_line("Expected", self._grid, expected, TRUTH_STYLE, dash="solid"),
            marks.build_line(f"Over {DRAW_COUNT} draws", self._grid, empirical, HELD_OUT_STYLE, width=2),
            marks.build_optimum_marker("Best guess", self._mean, min_risk),
            marks.build_drag_handle("Your guess", [self._guess], [handle_y], drag_id="loss", drag_axes="x"),
        ]
        hint = "Expected and empirical risk."
        return build_figure("What each guess costs", traces, self._x_axis, self._y_axis, hint=hint)
