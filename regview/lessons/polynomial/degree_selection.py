"""The views of selecting a degree: cross-validation one fold at a time, and the final test set."""

from collections.abc import Collection, Sequence

import numpy as np

from regcore.crossval import CrossValidation
from regcore.degrees import DegreeCrossValidation, fit_degrees
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import FloatArray
from regcore.notes import Note
from regview.figures import marks
from regview.figures.axes import build_axis
from regview.figures.common import build_extrapolation_region
from regview.figures.palette import FIT_STYLE, HELD_OUT_STYLE, get_series_style
from regview.figures.validation import (
    ErrorCurve,
    ErrorCurvePlot,
    build_cross_validation_curve,
    build_training_curve,
    build_validation_curve,
)
from regview.formatting import format_number
from regview.lessons.common import MIN_VALIDATION_ROW_COUNT
from regview.lessons.polynomial.view_model import PolynomialViewModel, build_degree_error_plot
from regview.live.frame import FrameFunction, Readout, ViewFrame

_TEST_STYLE = get_series_style(3)  # Distinct from the validation rows' style.
_OUTLIER_FOLD_RATIO = 10  # Relative to the median fold's MSE. Noise alone rarely gives so large a ratio.


def build_cross_validation_view(
    model: PolynomialViewModel, validation: DegreeCrossValidation, degree: int, notes: Sequence[Note]
) -> FrameFunction:
    """Return the frame for each 1-based fold of `validation` at `degree`, on the axes of `model`, with `notes`."""
    x = model.train.x
    y = model.train.y
    grid = model.make_grid()
    result = validation.result
    fold_errors = result.errors[:, degree]
    fold_count = len(fold_errors)
    median_error = np.sort(fold_errors)[(fold_count - 1) // 2]

    fold_plot = _build_fold_plot(fold_errors, result.mean[result.best] or 1.0)
    mean_heights = fold_plot.clip_errors([result.mean[degree]] * 2)
    mean_line = marks.build_reference_line("Average", [0, fold_count + 1], mean_heights, legend=True)
    degree_figure = build_degree_error_plot("Fold average", [build_cross_validation_curve(result)]).build_figure(degree)
    x_range = (x.min(), x.max())
    y_range = model.train.get_range(model.train.target)

    def build_frame(fold_number: float) -> ViewFrame:
        index = int(fold_number) - 1
        train = validation.splits[index].train
        test = validation.splits[index].test
        predictions = validation.fits[index].predict(np.concatenate([grid, x[test]]))[degree]
        curve, predicted = np.split(model.clip_curves(predictions), [len(grid)])
        marker_size = marks.get_marker_size(len(x), 12)
        traces = [
            build_extrapolation_region(x[train], x_range, y_range),
            marks.build_vertical_segments("Held-out errors", x[test], y[test], predicted, legend=False),
            marks.build_line("Fit", grid, curve),
            marks.build_points("Training rows", x[train], y[train]),
            marks.build_points("Validation rows", x[test], y[test], HELD_OUT_STYLE, size=marker_size),
        ]
        sentence = f"Fold {index + 1} holds out {format_count(len(test), 'row')} and fits the other {len(train)}. "
        extrapolates = x[test].min() < x[train].min() or x[test].max() > x[train].max()
        if extrapolates and fold_errors[index] > _OUTLIER_FOLD_RATIO * median_error:
            sentence += (
                "It loses an end point, so it must extrapolate into the gray, where the fit to all rows has data. "
                "That can make cross-validation overstate this degree's error."
            )
        else:
            sentence += _describe_selection(result)
        readouts = [
            Readout("This fold's MSE", fold_errors[index], HELD_OUT_STYLE),
            Readout("Validation MSE", result.mean[degree], HELD_OUT_STYLE),
            Readout("Best degree", result.best),
            Readout("One-SE degree", result.one_se),
        ]
        figures = [
            model.build_data_figure(f"Degree {degree}, without one fold", traces),
            fold_plot.build_figure(fold_number, [mean_line]),
            degree_figure,
        ]
        return ViewFrame(figures, readouts, sentence, notes)

    return build_frame


def build_test_set_view(
    model: PolynomialViewModel, penalty: float, tested_models: Collection[tuple[int, float]]
) -> FrameFunction:
    """Return the frame for each degree of `model` with ridge `penalty`.

    A test error reaches the browser only for the (degree, penalty) pairs in `tested_models`.
    """
    train = model.train
    grid = model.make_grid()
    fits = fit_degrees(train.x, train.y, penalty=penalty)
    curves = model.clip_curves(fits.predict(grid))
    validation_mse = fits.compute_mse(*model.validation)
    tested_models = [(degree, value) for degree, value in tested_models if degree <= fits.basis.max_degree]
    test_mse = {
        degree: mse for degree, mse in enumerate(fits.compute_mse(*model.test)) if (degree, penalty) in tested_models
    }
    error_plot = build_degree_error_plot(
        "Error", [build_training_curve(fits.mse), build_validation_curve(validation_mse)]
    )
    data_traces = [marks.build_points("Training rows", train.x, train.y)]
    test_markers = []
    if test_mse:
        data_traces.insert(0, marks.build_points("Test rows", *model.test, _TEST_STYLE, size=6))
        heights = error_plot.clip_errors(list(test_mse.values()))
        test_markers.append(marks.build_points("Test", list(test_mse), heights, _TEST_STYLE, size=27))
    sentence = _describe_test_set(model, tested_models)

    def build_frame(position: float) -> ViewFrame:
        degree = fits.basis.validate_degree(position)
        readouts = [
            Readout("Training MSE", fits.mse[degree], FIT_STYLE),
            Readout("Validation MSE", validation_mse[degree], HELD_OUT_STYLE),
            Readout("Test MSE", test_mse.get(degree, "sealed"), _TEST_STYLE),
            Readout("Fits tested", len(tested_models)),
        ]
        figures = [
            model.build_data_figure("The fit", [*data_traces, marks.build_line("Fit", grid, curves[degree])]),
            error_plot.build_figure(degree, test_markers),
        ]
        return ViewFrame(figures, readouts, sentence)

    return build_frame


def _build_fold_plot(fold_errors: FloatArray, best_mse: float) -> ErrorCurvePlot:
    """Plot `fold_errors` on a log axis anchored at `best_mse`, the mean error of the best degree."""
    fold_count = len(fold_errors)
    max_error = float(np.fmax.reduce(fold_errors, initial=best_mse))
    return ErrorCurvePlot(
        "Each fold's MSE",
        np.arange(1, fold_count + 1),
        build_axis("Fold", (0.4, fold_count + 0.6), dtick=1 + fold_count // 11),
        [ErrorCurve("Validation", fold_errors, HELD_OUT_STYLE)],
        connected=False,
        log=True,
        y_limits=(best_mse / 30, min(4 * max_error, best_mse * 1e9)),
    )


def _describe_selection(result: CrossValidation) -> str:
    minimum = f"Each row is held out once. The average error is lowest at degree {result.best}"
    if result.one_se < result.best:
        return f"{minimum}, and degree {result.one_se} is the simplest within one standard error (SE) of it."
    return f"{minimum}, and no simpler one is within a standard error (SE)."


def _describe_test_set(model: PolynomialViewModel, tested_models: Collection[tuple[int, float]]) -> str:
    row_count = len(model.test[0])
    if not tested_models:
        return (
            f"The test set, {format_count(row_count, 'row')}, is sealed. "
            "Settle on a degree and a penalty, then open it once. "
            "The lowest of many validation errors tends to be partly luck, so the winner needs a fresh judge."
        )
    names = [
        f"degree {degree} with λ = {format_number(penalty)}" if penalty else f"degree {degree}"
        for degree, penalty in tested_models
    ]
    if len(tested_models) > 1:
        return (
            f"You have tested {format_list(names, 4)}. Picking among them by test error would turn the test set "
            "into another validation set, and the winner's score would flatter it."
        )
    ((degree, penalty),) = tested_models
    mse = fit_degrees(model.train.x, model.train.y, penalty=penalty).compute_mse(*model.test)[degree]
    ending = "whether you like it or not"
    if row_count < MIN_VALIDATION_ROW_COUNT:
        ending = f"though a rough one from only {format_count(row_count, 'row')}"
    return (
        f"The test MSE of {names[0]} is {format_number(mse, 3)}. These rows played no part in the choice, "
        f"so that is the fair estimate to report, {ending}."
    )
