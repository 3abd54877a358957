"""The view of a change to the model, with the fit and its residuals before and after."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from regcore.diagnostics import Check
from regcore.diagnostics.verdicts import CHECK_TITLES
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.models.ols import LeastSquaresFit
from regview.figures import marks
from regview.figures.axes import Figure, build_axis, build_figure, compute_axis_range, format_axis_title
from regview.figures.common import build_scatter_figure
from regview.figures.diagnostics import ResidualAxisRanges
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, LINEAR_BASELINE_STYLE, get_series_style
from regview.lessons.common import format_interval, predict_at
from regview.lessons.diagnostics.line_fit import compute_endpoints, get_slope
from regview.lessons.diagnostics.remedy_kinds import RemedyKind, list_remedies
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel
from regview.live.frame import FrameFunction, Readout, ViewFrame

_SENTENCE_SUBJECTS = frozendict(
    {
        RemedyKind.QUADRATIC: "A quadratic term",
        RemedyKind.CUBIC: "A cubic",
        RemedyKind.LOG: "The log of the target",
        RemedyKind.GROUP: "Adding the group",
        RemedyKind.WEIGHTS: "Weighting the rows",
        RemedyKind.AR1: "Allowing for AR(1) errors",
    }
)
_NO_REMEDY_SENTENCE = (
    "This is the straight line, with the alarms that it sets off. Choose a remedy above, and see what changes."
)
_LOG_NOTE = (
    "The curve undoes the log: it is a typical value, below the mean. R² cannot be compared across the two scales."
)
# For the remedies that keep a straight line and transform its residuals: the title of their plot, and a note.
_TRANSFORM_TEXTS = frozendict(
    {
        RemedyKind.WEIGHTS: (
            "Weighted residuals",
            "Noisy rows count for less. Each weight is 1 over the noise variance at that x, estimated from these rows.",
        ),
        RemedyKind.AR1: (
            "Filtered residuals",
            "AR(1) lets each row inherit part of the previous row's noise. The filter removes that part.",
        ),
    }
)
_MAX_EXPONENT = 700  # exp overflows float64 just above 709.


def build_remedy_view(model: DiagnosticsViewModel, remedy: RemedyKind) -> FrameFunction:
    """Return the frames, by fault strength, of the fit of `model` before and after `remedy`."""
    view = _RemedyView(model, remedy)
    match remedy:
        case RemedyKind.NONE:
            return view.build_baseline_frame
        case RemedyKind.HC3:
            return view.build_hc3_frame
        case RemedyKind.WEIGHTS | RemedyKind.AR1:
            return view.build_transform_frame
        case _:
            return view.build_refit_frame


class _RemedyView:
    """The axes that one remedy's frames share, and a frame builder for each kind of remedy."""

    def __init__(self, model: DiagnosticsViewModel, remedy: RemedyKind) -> None:
        self._model = model
        self._remedy = remedy
        self._changes = list_remedies(model)[remedy]
        self._y_range = model.compute_target_range()
        self._grid = np.linspace(model.sample.x.min(), model.sample.x.max(), 30)
        self._ranges_before = model.compute_residual_ranges()
        self._ranges_after = model.compute_residual_ranges(self._changes)
        if remedy != RemedyKind.LOG:  # Residuals in the same unit get the same scale.
            shared_range = compute_axis_range(self._ranges_before.residual, self._ranges_after.residual, padding=0)
            self._ranges_before = replace(self._ranges_before, residual=shared_range)
            self._ranges_after = replace(self._ranges_after, residual=shared_range)

    def build_baseline_frame(self, strength: float) -> ViewFrame:
        model = self._model
        fit = model.get_fit(strength)
        checks = model.get_checks(strength)
        figures = [
            self._build_line_figure("The fit", strength, fit),
            model.build_plots(fit).plot_against_fitted(self._ranges_before),
        ]
        sentence = _NO_REMEDY_SENTENCE if model.find_primary_alarm(checks) else model.summarize_checks(checks, strength)
        return ViewFrame(figures, [_build_alarms_readout("Alarms before", checks)], sentence, equal_widths=True)

    def build_hc3_frame(self, strength: float) -> ViewFrame:
        model = self._model
        classical_fit = model.get_fit(strength)
        hc3_fit = model.get_fit(strength, self._changes)
        checks = model.get_checks(strength)
        figures = [
            self._build_line_figure("The fit, unchanged", strength, hc3_fit),
            model.build_plots(hc3_fit).plot_against_fitted(self._ranges_after, "Residuals, unchanged", ""),
            self._build_margin_figure(strength),
        ]
        readouts = [
            _build_alarms_readout("Alarms before", checks),
            _build_alarms_readout("Alarms after", checks),
            *_build_slope_readouts(classical_fit, hc3_fit),
            Readout("Standard error, usual", get_slope(classical_fit, "std_error")),
            Readout("Standard error, HC3", get_slope(hc3_fit, "std_error")),
        ]
        sentence = (
            "HC3 changes only the intervals, so that they allow for unequal spread. The line, the residuals and the "
            f"alarms stay. The slope's 95% interval was {_format_slope_interval(classical_fit)}, and is now "
            f"{_format_slope_interval(hc3_fit)}."
        )
        return ViewFrame(figures, readouts, sentence, hc3_fit.notes, equal_widths=True)

    def build_refit_frame(self, strength: float) -> ViewFrame:
        model = self._model
        fit_before = model.get_fit(strength)
        fit_after = model.get_fit(strength, self._changes)
        checks_before = model.get_checks(strength)
        checks_after = model.get_checks(strength, self._changes)
        figures = [
            self._build_comparison_figure(strength, fit_before, fit_after),
            model.build_plots(fit_before).plot_against_fitted(self._ranges_before, "Residuals before", ""),
            model.build_plots(fit_after).plot_against_fitted(self._ranges_after, "Residuals after", ""),
        ]
        readouts = [
            _build_alarms_readout("Alarms before", checks_before),
            _build_alarms_readout("Alarms after", checks_after),
        ]
        if self._remedy != RemedyKind.LOG:
            readouts.append(Readout("R², before", fit_before.summary["r2"]))
            readouts.append(Readout("R², after", fit_after.summary["r2"]))
        if self._remedy == RemedyKind.GROUP:
            readouts += _build_slope_readouts(fit_before, fit_after)
        notes = [_LOG_NOTE] if self._remedy == RemedyKind.LOG else fit_after.notes
        return ViewFrame(
            figures, readouts, self._describe_outcome(checks_before, checks_after), notes, equal_widths=True
        )

    def build_transform_frame(self, strength: float) -> ViewFrame:
        model = self._model
        fit_before = model.get_fit(strength)
        fit_after = model.get_fit(strength, self._changes)
        checks_before = model.get_checks(strength)
        checks_after = model.get_checks(strength, self._changes)
        title, note = _TRANSFORM_TEXTS[self._remedy]
        figures = [
            self._build_comparison_figure(strength, fit_before, fit_after),
            self._plot_residuals(fit_before, self._ranges_before, "Residuals before"),
            self._plot_residuals(fit_after, self._ranges_after, title),
        ]
        readouts = [
            _build_alarms_readout("Alarms before", checks_before),
            _build_alarms_readout("Alarms after", checks_after),
            *_build_slope_readouts(fit_before, fit_after),
            Readout("Standard error, before", get_slope(fit_before, "std_error")),
            Readout("Standard error, after", get_slope(fit_after, "std_error")),
        ]
        return ViewFrame(
            figures, readouts, self._describe_outcome(checks_before, checks_after), [note], equal_widths=True
        )

    def _plot_residuals(self, fit: LeastSquaresFit, ranges: ResidualAxisRanges, title: str) -> Figure:
        plots = self._model.build_plots(fit)
        if self._remedy == RemedyKind.AR1:
            return plots.plot_in_order(ranges, title)
        return plots.plot_against_fitted(ranges, title, "")

    def _build_data_trace(self, strength: float) -> Trace:
        return self._model.build_points(self._model.get_included_rows(strength), legend=False)

    def _build_line_figure(self, title: str, strength: float, fit: LeastSquaresFit) -> Figure:
        traces = [self._build_data_trace(strength), marks.build_line("Fit", *compute_endpoints(fit))]
        return build_scatter_figure(title, self._model.sample, traces, y_range=self._y_range)

    def _build_comparison_figure(self, strength: float, before: LeastSquaresFit, after: LeastSquaresFit) -> Figure:
        sample = self._model.sample
        endpoints = compute_endpoints(before)
        if self._remedy == RemedyKind.GROUP:  # The groups use the series colors and fill the legend.
            baseline = marks.build_line("Before", *endpoints, FOREGROUND_STYLE, width=2, dash="dash", legend=False)
            traces = [*self._build_group_traces(strength, after), baseline]
            return build_scatter_figure("The fit", sample, traces, y_range=self._y_range, hint="Dashed is before.")
        fitted = predict_at(after, sample, self._grid)["fitted"].to_numpy()
        if self._remedy == RemedyKind.LOG:
            fitted = np.exp(np.minimum(fitted, _MAX_EXPONENT))
        traces = [
            self._build_data_trace(strength),
            marks.build_line("Before", *endpoints, LINEAR_BASELINE_STYLE),
            marks.build_line("After", self._grid, fitted),
        ]
        return build_scatter_figure("The fit", sample, traces, y_range=self._y_range)

    def _build_group_traces(self, strength: float, fit: LeastSquaresFit) -> list[Trace]:
        frame = self._model.get_included_rows(strength)
        fitted = fit.rows["fitted"].reindex(frame.index).to_numpy()
        traces = []
        for index, (level, rows) in enumerate(frame.groupby(self._model.group).indices.items()):
            style = get_series_style(index)
            points = self._model.build_points(frame.iloc[rows], str(level), style)
            x = points["x"]
            ends = [x.argmin(), x.argmax()]
            line = marks.build_line(f"Fit for {level}", x[ends], fitted[rows][ends], style, dash="solid", legend=False)
            traces += [points, line]
        return traces

    def _build_margin_figure(self, strength: float) -> Figure:
        """Plot the half-widths of the two confidence bands, because the bands themselves nearly coincide."""
        sample = self._model.sample
        classical, hc3 = self._get_margins(strength)
        traces = [
            marks.build_line("Usual", self._grid, classical, FOREGROUND_STYLE, width=2, dash="dash"),
            marks.build_line("HC3", self._grid, hc3),
        ]
        _, max_margin = compute_axis_range(0, *map(self._get_margins, self._model.range_strengths), padding=0.1)
        y_axis = build_axis(format_axis_title("Margin, up and down", sample.get_unit(sample.target)), (0, max_margin))
        return build_figure("95% interval for the mean", traces, sample.build_axis(sample.predictor), y_axis)

    def _get_margins(self, strength: float) -> FloatArray:
        """Return the classical and HC3 half-widths on the grid, as two rows."""

        def compute_margins() -> FloatArray:
            fits = [self._model.get_fit(strength), self._model.get_fit(strength, self._changes)]
            tables = [predict_at(fit, self._model.sample, self._grid) for fit in fits]
            return np.array([table["conf_high"].to_numpy() - table["fitted"].to_numpy() for table in tables])

        return self._model.get_cached(strength, "margins", compute_margins)

    def _describe_outcome(self, before: Mapping[str, Check], after: Mapping[str, Check]) -> str:
        if all(check.verdict == "unchecked" for check in after.values()):
            return after["curvature"].sentence
        remaining_alarm = self._model.find_primary_alarm(after)
        if not self._model.find_primary_alarm(before):
            if remaining_alarm:
                return f"There was no alarm, and now there is one. {remaining_alarm.sentence}"
            return "There was no alarm to clear."
        cleared = [
            title.lower()
            for name, title in CHECK_TITLES.items()
            if before[name].alarm and after[name].verdict == "fine"
        ]
        effect = "clears no alarm"
        if cleared:
            effect = f"clears the {format_list(cleared)} {'alarms' if len(cleared) > 1 else 'alarm'}"
        remainder = "No alarm is left."
        if any(check.alarm and after[name].verdict == "unchecked" for name, check in before.items()):
            remainder = "Some checks can no longer be made."
        if remaining_alarm:
            prefix = "What is left" if before[remaining_alarm.name].alarm else "A new alarm"
            remainder = f"{prefix}: {remaining_alarm.sentence[0].lower()}{remaining_alarm.sentence[1:]}"
        return f"{_SENTENCE_SUBJECTS[self._remedy]} {effect}. {remainder}"


def _build_alarms_readout(label: str, checks: Mapping[str, Check]) -> Readout:
    titles = [title.lower() for name, title in CHECK_TITLES.items() if checks[name].alarm]
    return Readout(label, ", ".join(titles) or "no alarm", full_width=True)


def _build_slope_readouts(before: LeastSquaresFit, after: LeastSquaresFit) -> list[Readout]:
    return [
        Readout("Slope, before", get_slope(before), FIT_STYLE),
        Readout("Slope, after", get_slope(after), FIT_STYLE),
    ]


def _format_slope_interval(fit: LeastSquaresFit) -> str:
    return format_interval(get_slope(fit, "conf_low"), get_slope(fit, "conf_high"), 3)
