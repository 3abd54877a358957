"""The view of a fit as a weighted sum of basis functions."""

import numpy as np

from regcore.bases import Basis, expand
from regcore.degrees import compute_mse
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.figures.common import build_data_trace
from regview.figures.palette import FIT_STYLE, HELD_OUT_STYLE, get_series_style
from regview.formatting import format_percent
from regview.lessons.polynomial.view_model import PolynomialViewModel, build_largest_coefficient_readout
from regview.live.frame import FrameFunction, Readout, ViewFrame

_LOCALITY_SENTENCES = frozendict(
    {
        Basis.POLYNOMIAL: "Every power reaches across the whole range, so moving one point bends the fit everywhere.",
        Basis.SPLINE: (
            "Each spline is zero outside a few neighboring intervals, so a point mostly bends the fit near itself."
        ),
        Basis.GAUSSIAN: "Each bell fades away from its center, so a point mostly bends the fit near itself.",
    }
)


def build_basis_view(model: PolynomialViewModel, basis: Basis, penalty: float, fraction: float) -> FrameFunction:
    """Return the frame for each number of `basis` functions fitted to `model` with ridge `penalty`.

    The sum includes only the first `fraction` of the terms.
    """
    train = model.train
    x_validation, y_validation = model.validation
    grid = model.make_grid(121)
    max_degree = model.max_degree
    are_powers = basis is Basis.POLYNOMIAL
    fit_expansion = expand(basis, train.x, train.y, np.concatenate([grid, train.x, x_validation]), penalty)
    data_trace = build_data_trace(train, "Training rows", legend=False)
    x_axis = train.build_axis(train.predictor)
    value_axis = build_axis("Value", (-1.1 if are_powers else -0.05, 1.1))
    term_style = get_series_style(1)

    def build_frame(position: float) -> ViewFrame:
        function_count = int(position)
        expansion = fit_expansion(function_count).truncate_terms(fraction)
        curve, fitted, predicted = np.split(expansion.total, [len(grid), len(grid) + len(train.x)])
        functions = expansion.functions[: len(grid)].T
        terms = model.clip_curves(expansion.constant + functions * expansion.weights[:, None])
        traces = [
            marks.build_reference_line("Constant", grid[[0, -1]], [expansion.constant] * 2, legend=True),
            marks.build_lines("Constant + one term", grid, terms, term_style, width=1.3),
            marks.build_line("Sum", grid, model.clip_curves(curve)),
            data_trace,
        ]
        function_trace = marks.build_lines("Functions", grid, functions, term_style, width=1.3, legend=False)
        figures = [
            model.build_data_figure("The pieces and their sum", traces, "Drag any point."),
            build_figure("The basis functions", [function_trace], x_axis, value_axis),
            model.build_coefficient_figure(expansion.weights, max_degree, are_powers=are_powers),
        ]
        readouts = [
            Readout("Training MSE", float(compute_mse(train.y, fitted)), FIT_STYLE),
            Readout("Validation MSE", float(compute_mse(y_validation, predicted)), HELD_OUT_STYLE),
            build_largest_coefficient_readout(expansion.weights),
        ]
        return ViewFrame(figures, readouts, _describe_expansion(basis, function_count, fraction))

    return build_frame


def _describe_expansion(basis: Basis, function_count: int, fraction: float) -> str:
    if not function_count:
        return "With no functions to add, the fit is a constant: the mean of the training rows."
    if fraction < 1:
        return (
            f"The constant plus {format_percent(fraction)} of the terms, in order. "
            "They were fitted together, so only the whole sum fits."
        )
    return (
        "The fit is a constant plus each function times its coefficient: curved in x, but linear in the coefficients. "
        f"{_LOCALITY_SENTENCES[basis]}"
    )
