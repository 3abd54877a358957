"""The five residual plots of a least-squares fit. Each has selectable points, and a hint that describes a good fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from regcore import diagnostics
from regcore.diagnostics.residuals import compute_fitted_values
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.models.ols import LeastSquaresFit
from regview.figures import marks
from regview.figures.axes import (
    Axis,
    AxisRange,
    Figure,
    build_axis,
    build_figure,
    compute_axis_range,
    compute_symmetric_range,
    format_axis_title,
)
from regview.figures.common import build_residual_points, build_zero_line
from regview.figures.marks import Trace
from regview.figures.palette import FOREGROUND_STYLE, REFERENCE_STYLE

_DASH_BY_COOKS_DISTANCE = frozendict({0.5: "dash", 1: "solid"})
_MIN_LABELED_DISTANCE = min(_DASH_BY_COOKS_DISTANCE)  # Rows beyond the inner contour are labeled.
_MAX_LABEL_COUNT = 3
_MAX_CONNECTED_ROW_COUNT = 200  # With more rows, a connecting line only obscures them.
_MIN_STANDARDIZED_LIMIT = 3.3  # Contains 99.9% of a normal distribution, so small residuals also look small.


@dataclass(frozen=True)
class ResidualAxisRanges:
    """Axis limits. Standardized residuals run from −`standardized` to `standardized`, leverage from 0 to `leverage`."""

    fitted: AxisRange
    residual: AxisRange
    standardized: float
    leverage: float


@dataclass(frozen=True, eq=False)
class ResidualPlots:
    """Plots the rows of `fit.rows` at the zero-based `row_indices`, by default all. `unit` is the target's.

    `row_ids` has an integer id for each plotted row, by default its index label. Trends, Q-Q ranks and row order always
    use every row of the fit. Each method takes optional `ranges`, which give several figures the same axes.
    """

    fit: LeastSquaresFit
    row_indices: IntArray | None = None
    row_ids: IntArray | None = None
    unit: str = ""

    def plot_against_fitted(
        self,
        ranges: ResidualAxisRanges | None = None,
        title: str = "Residuals against fitted",
        hint: str = "Good: a shapeless cloud.",
    ) -> Figure:
        """Plot residuals against fitted values, with a smoothed trend, under `title` and `hint`."""
        ranges = ranges or self._default_ranges
        traces = [
            build_zero_line(ranges.fitted),
            self._build_points(self._fitted, self._residuals),
            self._build_trend(self._residuals),
        ]
        x_axis = self._build_target_axis("Fitted value", ranges.fitted)
        y_axis = self._build_target_axis("Residual", ranges.residual)
        return build_figure(title, traces, x_axis, y_axis, hint=hint)

    def plot_normal_qq(self, ranges: ResidualAxisRanges | None = None) -> Figure:
        """Plot standardized residuals against normal quantiles, with a pointwise 95% band."""
        ranges = ranges or self._default_ranges
        qq = diagnostics.compute_qq_points(self.fit, self.row_indices)
        x_range = compute_symmetric_range(qq.expected, 1)
        sorter = np.argsort(self._indices)
        ids_by_rank = self._ids[sorter[np.searchsorted(self._indices, qq.row_indices, sorter=sorter)]]
        band = marks.build_band(
            "95% band for each point", qq.expected, qq.lower_bound, qq.upper_bound, REFERENCE_STYLE, fill_opacity=0.22
        )
        traces = [
            band,
            marks.build_reference_line("Bell curve", x_range, x_range, dash="solid"),
            _build_selectable_points(qq.expected, qq.observed, ids_by_rank),
        ]
        x_axis = build_axis("Expected from a bell curve", x_range)
        y_axis = _build_standardized_axis(ranges)
        return build_figure("Normal Q-Q", traces, x_axis, y_axis, hint="Good: nearly all inside the band.")

    def plot_scale_location(self, ranges: ResidualAxisRanges | None = None) -> Figure:
        """Plot the square roots of absolute standardized residuals against fitted values."""
        ranges = ranges or self._default_ranges
        root_residuals = diagnostics.compute_scale_location(self.fit)
        traces = [self._build_points(self._fitted, root_residuals), self._build_trend(root_residuals)]
        x_axis = self._build_target_axis("Fitted value", ranges.fitted)
        y_axis = build_axis("√|standardized residual|", (0, ranges.standardized**0.5))
        return build_figure("Scale-location", traces, x_axis, y_axis, hint="Good: a level trend, so equal spread.")

    def plot_leverage(self, ranges: ResidualAxisRanges | None = None) -> Figure:
        """Plot standardized residuals against leverage, with contours of Cook's distance."""
        ranges = ranges or self._default_ranges
        # A row with leverage 1 has no standardized residual. It is too influential to omit, so it is drawn at 0.
        y = np.where(self._leverage == 1, 0.0, self._standardized)
        contours = self._build_cooks_contours(ranges)
        traces = [
            build_zero_line((0, ranges.leverage)),
            *contours,
            self._build_points(self._leverage, y),
            self._build_influence_labels(y),
        ]
        x_axis = build_axis("Leverage", (0, ranges.leverage))
        hint = "Good: no point beyond a curve." if contours else "Good: no lone point in a right-hand corner."
        return build_figure("Leverage", traces, x_axis, _build_standardized_axis(ranges), hint=hint)

    def plot_in_order(self, ranges: ResidualAxisRanges | None = None, title: str = "Residuals in order") -> Figure:
        """Plot residuals in row order, under `title`."""
        ranges = ranges or self._default_ranges
        row_count = len(self._residuals)
        x = np.arange(1.0, row_count + 1)
        x_range = compute_axis_range([1, row_count], padding=0.03)
        traces = [build_zero_line(x_range)]
        if self.row_indices is None and row_count <= _MAX_CONNECTED_ROW_COUNT:
            traces.append(marks.build_reference_line("Path", x, self._residuals, dash="solid", width=1))
        traces.append(self._build_points(x, self._residuals))
        x_axis = build_axis("Position in the data", x_range)
        y_axis = self._build_target_axis("Residual", ranges.residual)
        return build_figure(title, traces, x_axis, y_axis, hint="Good: no runs or waves.")

    @cached_property
    def _indices(self) -> IntArray:
        return np.arange(self.fit.model_frame.row_count) if self.row_indices is None else np.asarray(self.row_indices)

    @cached_property
    def _ids(self) -> IntArray:
        return np.asarray(self.fit.rows.index[self._indices] if self.row_ids is None else self.row_ids)

    @property
    def _residuals(self) -> FloatArray:
        return self.fit.whitened_residuals

    @cached_property
    def _fitted(self) -> FloatArray:
        return compute_fitted_values(self.fit)

    @cached_property
    def _standardized(self) -> FloatArray:
        return diagnostics.standardize_residuals(self.fit)

    @cached_property
    def _leverage(self) -> FloatArray:
        return self.fit.rows["leverage"].to_numpy()

    @cached_property
    def _default_ranges(self) -> ResidualAxisRanges:
        return compute_shared_ranges([self])

    def _build_target_axis(self, name: str, limits: AxisRange) -> Axis:
        unit = "log scale" if self.fit.model_frame.log_target else self.unit
        return build_axis(format_axis_title(name, unit), limits)

    def _build_points(self, x: FloatArray, y: FloatArray) -> Trace:
        return _build_selectable_points(x[self._indices], y[self._indices], self._ids)

    def _build_trend(self, values: FloatArray) -> Trace:
        x, y = diagnostics.compute_smoothed_trend(self._fitted, values)
        return marks.build_line("Trend", x, y, FOREGROUND_STYLE, width=2, dash="solid")

    def _build_influence_labels(self, y: FloatArray) -> Trace:
        distances = self.fit.rows["cooks_distance"].to_numpy()[self._indices]
        distances = np.where(self._leverage[self._indices] == 1, np.inf, np.nan_to_num(distances))
        label_count = min(_MAX_LABEL_COUNT, int((distances > _MIN_LABELED_DISTANCE).sum()))
        labeled = np.argsort(-distances)[:label_count]
        indices = self._indices[labeled]
        texts = [f"Row {row_id}  " for row_id in self._ids[labeled]]
        x = self._leverage[indices]
        return marks.build_labels("Influential rows", x, y[indices], texts, position="middle left")

    def _build_cooks_contours(self, ranges: ResidualAxisRanges) -> list[Trace]:
        """Omit contours that lie outside `ranges`, so that the legend lists only visible traces."""
        x = np.linspace(0.1, 1, 40) ** 2 * min(ranges.leverage, 1)
        contours = []
        for distance, dash in _DASH_BY_COOKS_DISTANCE.items():
            y = diagnostics.compute_cooks_contour(self.fit, distance, x)
            if y[-1] < ranges.standardized:
                name = f"Cook's distance {distance}"
                contours.append(marks.build_lines(name, x, [y, -y], FOREGROUND_STYLE, width=1.5, dash=dash))
        return contours


def compute_shared_ranges(plots: Sequence[ResidualPlots]) -> ResidualAxisRanges:
    """Return ranges that contain the plotted rows of all `plots`."""
    fitted = [plot._fitted[plot._indices] for plot in plots]
    residuals = [plot._residuals[plot._indices] for plot in plots]
    standardized = [plot._standardized[plot._indices] for plot in plots]
    leverages = [plot._leverage[plot._indices] for plot in plots]
    return ResidualAxisRanges(
        fitted=compute_axis_range(*fitted),
        residual=compute_symmetric_range(*residuals),
        standardized=compute_symmetric_range(*standardized, _MIN_STANDARDIZED_LIMIT)[1],
        leverage=compute_axis_range(0, *leverages, padding=0.15)[1],
    )


def _build_selectable_points(x: ArrayLike, y: ArrayLike, row_ids: IntArray) -> Trace:
    return build_residual_points(x, y, row_ids=row_ids, size=marks.get_marker_size(len(row_ids), 7))


def _build_standardized_axis(ranges: ResidualAxisRanges) -> Axis:
    return build_axis("Standardized residual", (-ranges.standardized, ranges.standardized))
