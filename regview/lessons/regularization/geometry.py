"""The views of two coefficients: the loss contour that is tangent to the penalty's constraint region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regcore.linalg.arrays import FloatArray
from regcore.linalg.quadratic_loss import QuadraticLoss
from regcore.penalties import Path, compute_penalty_term, examples, solve_path
from regcore.penalties.geometry import build_quadratic_loss, compute_constraint_boundary
from regview.figures import marks
from regview.figures.axes import Axis, Figure, build_axis, build_figure, compute_axis_range
from regview.figures.coefficient_paths import CoefficientPaths
from regview.figures.common import build_contour_lines
from regview.figures.marks import Trace
from regview.figures.palette import (
    DATA_STYLE,
    FIT_STYLE,
    FOREGROUND_STYLE,
    GUESS_STYLE,
    RESIDUAL_STYLE,
    get_series_style,
)
from regview.formatting import format_number, truncate_label
from regview.lessons.regularization.view_model import (
    LASSO_MIX,
    RIDGE_MIX,
    Method,
    TuningViewModel,
    condense_sample,
    get_method,
    select_solution,
)
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

COEFFICIENT_SYMBOLS = ("β₁", "β₂")
CENTER_DRAG_ID = "center"
MAX_CENTER = (3.5, 2.5)  # Bounds on the draggable least-squares point, which keep it inside the fixed axes.

_DRAGGABLE_HALF_HEIGHT = 3.4
_DEFAULT_PATH_RANGE = (-0.5, 2.9)  # While dragging, the path axis widens only for coefficients outside this range.
_ASPECT_RATIO = 1.36  # Approximately that of the figure.
_CONTOUR_NOTE = (
    "An ellipse joins coefficients with equal training MSE. The solution has the least MSE that the penalty allows."
)


def reshape_sample(sample: Sample, weights: tuple[float, float], correlation: float) -> Sample:
    """Return `sample` transformed to have these least-squares `weights` and this `correlation` between predictors."""
    return replace(sample, frame=examples.reshaped(sample.frame, weights, correlation))


def build_geometry_view(model: TuningViewModel, *, is_draggable: bool) -> FrameFunction:
    """Return the frame for each penalty: the coefficient plane, paths and validation of `model`.

    If `is_draggable`, the least-squares point is a drag handle.
    """
    names = model.sample.predictors
    plane = _CoefficientPlane(model.path, names, is_draggable)
    y_range = compute_axis_range(model.path.weights, _DEFAULT_PATH_RANGE) if is_draggable else None
    path_plot = CoefficientPaths(model.path, names, y_title="Coefficient β", y_range=y_range, max_labels=4)
    error_plot = model.build_error_plot(path_plot.x_axis)
    title = f"{get_method(model.mix)}: where error meets penalty"

    def build_frame(penalty: float) -> ViewFrame:
        solution = select_solution(model.path, penalty)
        weights = solution.weights[0]
        figures = [
            plane.build_figure(solution, title),
            path_plot.build_figure(penalty, weights),
            error_plot.build_figure(model.scale.to_position(penalty)),
        ]
        readouts = [Readout(symbol, weights[i], get_series_style(i)) for i, symbol in enumerate(COEFFICIENT_SYMBOLS)]
        readouts += model.build_readouts(solution)
        sentence = f"{plane.describe_tangency(solution)} {model.describe_penalty(penalty)}"
        return ViewFrame(figures, readouts, sentence, model.folds.notes or [_CONTOUR_NOTE])

    return build_frame


def build_side_by_side_view(sample: Sample, penalties: Sequence[float], *, is_draggable: bool) -> FrameFunction:
    """Return the frame for each of `penalties`: ridge and lasso on `sample`, with handles if `is_draggable`."""
    problem = condense_sample(sample)
    ridge_plane = _CoefficientPlane(solve_path(problem, penalties, RIDGE_MIX), sample.predictors, is_draggable)
    lasso_plane = _CoefficientPlane(solve_path(problem, penalties, LASSO_MIX), sample.predictors, is_draggable)

    def build_frame(penalty: float) -> ViewFrame:
        ridge = select_solution(ridge_plane.path, penalty)
        lasso = select_solution(lasso_plane.path, penalty)
        figures = [
            ridge_plane.build_figure(ridge, "Ridge: a disc"),
            lasso_plane.build_figure(lasso, "Lasso: a diamond"),
        ]
        readouts = [
            *_build_method_readouts(ridge.weights[0], RIDGE_MIX, "‖β‖₂²"),
            *_build_method_readouts(lasso.weights[0], LASSO_MIX, "‖β‖₁"),
        ]
        sentence = ridge_plane.describe_tangency(ridge)
        if penalty:
            sentence += f" {lasso_plane.describe_tangency(lasso)}"
        return ViewFrame(figures, readouts, sentence, [_CONTOUR_NOTE], equal_widths=True)

    return build_frame


def _build_method_readouts(weights: FloatArray, mix: float, norm_symbol: str) -> list[Readout]:
    method = get_method(mix)
    return [
        *(Readout(f"{method} {symbol}", weights[i], FIT_STYLE) for i, symbol in enumerate(COEFFICIENT_SYMBOLS)),
        Readout(f"{method} {norm_symbol}", float(compute_penalty_term(weights, mix)), full_width=True),
    ]


@dataclass(frozen=True, eq=False)
class _CoefficientPlane:
    """The plane of the two coefficients of `path`, on axes of equal scale."""

    path: Path
    names: Sequence[str]
    is_draggable: bool

    def build_figure(self, solution: Path, title: str) -> Figure:
        weights = solution.weights[0]
        mix = self.path.mix
        region_x, region_y = compute_constraint_boundary(float(compute_penalty_term(weights, mix)), mix)
        (contour_x,), (contour_y,) = self._loss.compute_contours(solution.mse)
        outline = {"color": FIT_STYLE.light, "width": 2.5}
        traces = [
            *self._background_traces,
            marks.build_polygon("Allowed", region_x, region_y, FIT_STYLE, fill_opacity=0.24, line=outline),
            marks.build_line("Equal MSE", contour_x, contour_y, RESIDUAL_STYLE, width=2.5),
            self._path_trace,
            *self._center_traces,
            marks.build_marker("Solution", weights[0], weights[1], FIT_STYLE),
        ]
        hint = "Drag the ring." if self.is_draggable else ""
        return build_figure(title, traces, *self._axes, hint=hint, equal_aspect=True)

    def describe_tangency(self, solution: Path) -> str:
        """Describe where the contour of `solution` touches the constraint region, and the effect on β."""
        weights = solution.weights[0]
        shape = {RIDGE_MIX: "disc", LASSO_MIX: "diamond"}.get(solution.mix, "rounded diamond")
        if not solution.penalties[0]:
            return "With no penalty the solution is least squares, at the center of the ellipses."
        if not weights.any():
            return f"The {shape} is a point: both coefficients are 0. The unpenalized intercept predicts the mean."
        if solution.mix == RIDGE_MIX:
            percent = format_number(100 * np.hypot(*weights) / np.hypot(*self._loss.center), 2)
            return (
                "A disc has no corners to favor a zero. "
                f"Ridge shrinks (β₁, β₂) to {percent}% of its unpenalized length."
            )
        if weights.all():
            return f"The ellipse touches a side of the {shape}, so both predictors stay in the model."
        zero_index = 1 if weights[0] else 0
        return (
            f"The ellipse touches a corner of the {shape}, so {COEFFICIENT_SYMBOLS[zero_index]} is exactly 0 and "
            f"{truncate_label(self.names[zero_index])} drops out."
        )

    @cached_property
    def _loss(self) -> QuadraticLoss:
        return build_quadratic_loss(self.path.data)

    @cached_property
    def _half_height(self) -> float:
        if self.is_draggable:
            return _DRAGGABLE_HALF_HEIGHT
        return 1.2 * float(np.abs(self._loss.center).sum()) or 1.0

    @cached_property
    def _axes(self) -> tuple[Axis, Axis]:
        role = "coefficient of" if self.is_draggable else "for standardized"
        x_title, y_title = (
            f"{symbol}, {role} {truncate_label(name)}"
            for symbol, name in zip(COEFFICIENT_SYMBOLS, self.names, strict=True)
        )
        half_width = _ASPECT_RATIO * self._half_height
        return (
            build_axis(x_title, (-half_width, half_width), showgrid=False),
            build_axis(y_title, (-self._half_height, self._half_height), showgrid=False),
        )

    @cached_property
    def _background_traces(self) -> list[Trace]:
        axis_endpoints = 3 * self._half_height * np.array([[-1, 1], [0, 0]])
        levels = self._loss.minimum + (self._half_height * np.arange(1, 7) / 4) ** 2
        return [
            build_contour_lines("Other contours", self._loss, levels, RESIDUAL_STYLE, opacity=0.25, legend=False),
            marks.build_lines("Axes", axis_endpoints, axis_endpoints[::-1], DATA_STYLE, legend=False),
        ]

    @cached_property
    def _path_trace(self) -> Trace:
        x, y = self.path.weights.T
        return marks.build_line("Every λ", x, y, FOREGROUND_STYLE, width=2, dash="dot")

    @cached_property
    def _center_traces(self) -> list[Trace]:
        """The least-squares point, labeled on the side away from the path."""
        x, y = self._loss.center
        name = Method.LEAST_SQUARES.value
        label_y = y + np.copysign(0.07 * self._half_height, y)
        position = "top center" if y >= 0 else "bottom center"
        style = GUESS_STYLE if self.is_draggable else FIT_STYLE
        label = marks.build_labels("Name", [x], [label_y], [name], style, position=position)
        if self.is_draggable:
            return [label, marks.build_drag_handle(name, [x], [y], drag_id=CENTER_DRAG_ID)]
        return [label, marks.build_optimum_marker(name, x, y, legend=False)]
