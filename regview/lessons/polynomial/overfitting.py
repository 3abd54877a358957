"""The view of one polynomial fit and its errors, as the degree changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regcore.degrees import compute_mse, fit_degrees, truncated_fit
from regcore.generalization import true_errors
from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.common import build_data_trace
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, FIT_STYLE, GUESS_STYLE, HELD_OUT_STYLE, TRUTH_STYLE, get_series_style
from regview.figures.validation import build_training_curve, build_validation_curve
from regview.formatting import format_number
from regview.lessons.polynomial.diagnosis import FitDiagnosis
from regview.lessons.polynomial.view_model import (
    PolynomialViewModel,
    build_degree_error_plot,
    build_largest_coefficient_readout,
)
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame


@dataclass(frozen=True)
class Overlays:
    """What to draw besides the fit. The fit to `unedited_train` is drawn if the training rows differ from it."""

    pinned_degrees: Sequence[int]
    show_validation_rows: bool
    show_solver: bool
    unedited_train: Sample


def build_overfitting_view(model: PolynomialViewModel, penalty: float, overlays: Overlays) -> FrameFunction:
    """Return the frame for each degree: the fit to `model` with ridge `penalty`, and the `overlays`."""
    train = model.train
    grid = model.make_grid()
    fits = fit_degrees(train.x, train.y, penalty=penalty)
    curves = model.clip_curves(fits.predict(grid))
    unedited_curves = _predict_unedited(model, overlays.unedited_train, penalty)
    validation_mse = fits.compute_mse(*model.validation)
    diagnosis = FitDiagnosis(model, fits, penalty)
    true_mse = true_errors(fits, model.original.x, model.truth) if model.truth else None
    error_plot = build_degree_error_plot(
        "Error", [build_training_curve(fits.mse), build_validation_curve(validation_mse)]
    )

    background = []
    pin_markers = []
    pin_errors = []
    for index, degree in enumerate(overlays.pinned_degrees, 1):
        if degree <= fits.basis.max_degree:
            style = get_series_style(index)
            background.append(marks.build_line(f"Degree {degree}", grid, curves[degree], style, width=2))
            pin_markers.append(
                marks.build_reference_line(f"Pin {degree}", [degree] * 2, error_plot.y_range, style, width=2)
            )
            pin_errors.append(f"{format_number(validation_mse[degree], 3)} at degree {degree}")
    notes = [f"Validation error of the pinned fits: {'; '.join(pin_errors)}."] if pin_errors else []
    if overlays.show_validation_rows:
        background.append(marks.build_points("Validation rows", *model.validation, HELD_OUT_STYLE, size=5))

    # Overlays take the legend entries of the data and residuals, so that the legend does not wrap.
    has_overlays = bool(background) or overlays.show_solver or unedited_curves is not None
    data_trace = build_data_trace(train, "Training rows", legend=not has_overlays)
    residual_opacity = 1.0 if len(train.x) <= 100 else 0.4

    def build_frame(position: float) -> ViewFrame:
        degree = fits.basis.validate_degree(position)
        coefficients = fits.weights[degree, 1 : degree + 1]
        residuals = marks.build_vertical_segments(
            "Residuals", train.x, train.y, fits.fitted[degree], opacity=residual_opacity, legend=not has_overlays
        )
        traces = [*background, residuals, marks.build_line("Fit", grid, curves[degree])]
        if unedited_curves is not None:
            unedited = unedited_curves[degree] if degree < len(unedited_curves) else np.full(len(grid), np.nan)
            traces.insert(0, marks.build_line("Before the edit", grid, unedited, DATA_STYLE, width=2, dash="dot"))
        if overlays.show_solver:
            solver_trace, sentence = _compare_solver(model, grid, degree, None if penalty else fits.mse[degree])
            traces.append(solver_trace)
        else:
            sentence = diagnosis.describe_degree(degree)
        figures = [
            model.build_data_figure("The fit", [*traces, data_trace], "Drag any point."),
            error_plot.build_figure(degree, pin_markers),
            model.build_coefficient_figure(coefficients, fits.basis.max_degree, are_powers=True),
        ]
        readouts = [
            Readout("Training MSE", fits.mse[degree], FIT_STYLE),
            Readout("Validation MSE", validation_mse[degree], HELD_OUT_STYLE),
        ]
        if true_mse is not None:
            readouts.append(Readout("True MSE", true_mse[degree], TRUTH_STYLE))
        readouts.append(build_largest_coefficient_readout(coefficients))
        return ViewFrame(figures, readouts, sentence, notes)

    return build_frame


def _predict_unedited(model: PolynomialViewModel, unedited: Sample, penalty: float) -> FloatArray | None:
    """Return each degree's curve for `unedited`, or None if it equals the training rows."""
    if np.array_equal(unedited.x, model.train.x) and np.array_equal(unedited.y, model.train.y):
        return None
    return model.clip_curves(fit_degrees(unedited.x, unedited.y, penalty=penalty).predict(model.make_grid()))


def _compare_solver(
    model: PolynomialViewModel, grid: FloatArray, degree: int, min_mse: float | None
) -> tuple[Trace, str]:
    """Return the curve of scikit-learn's LinearRegression, and a sentence that compares its MSE with `min_mse`."""
    train = model.train
    fit = truncated_fit(train.x, train.y, degree)
    curve = model.clip_curves(fit.predict(grid))
    trace = marks.build_line("scikit-learn's solver", grid, curve, GUESS_STYLE, width=2.5, dash="dash")
    if fit.rank == degree:
        return trace, (
            f"At degree {degree}, scikit-learn's solver uses every power of x, so it finds the least-squares fit."
        )
    mse = float(compute_mse(train.y, fit.predict(train.x)))
    comparison = "" if min_mse is None else f", against the least possible, {format_number(min_mse)}"
    return trace, (
        f"The powers of x are so alike, or so unequal in size, that the solver keeps only {fit.rank} of their {degree} "
        f"directions. Its training MSE is {format_number(mse)}{comparison}."
    )
