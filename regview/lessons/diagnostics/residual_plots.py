"""The views of one straight-line fit: beside its residuals, and in four standard diagnostic plots."""

from collections.abc import Mapping

from regcore.diagnostics import Check
from regcore.diagnostics.verdicts import CHECK_TITLES
from regcore.formatting import format_count
from regcore.notes import Note
from regview.figures import marks
from regview.figures.common import build_scatter_figure
from regview.figures.palette import FOREGROUND_STYLE, RESIDUAL_STYLE
from regview.formatting import format_number
from regview.lessons.diagnostics.line_fit import compute_endpoints, get_slope
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel
from regview.live.frame import FrameFunction, Readout, ViewFrame

_DEFINITIONS_NOTE = (
    "A standardized residual is in standard deviations, and leverage is how unusual a row's x is. "
    "Click a point to follow it."
)
_PLOT_HINTS = frozendict(
    curvature="These four plots can miss a bend. It shows on the first tab.",
    groups="Groups that are far apart make a step in Normal Q-Q.",
    influence="Look at the right of the Leverage plot.",
    spread="Look at the trend in Scale-location.",
    autocorrelation="Look at the residuals in order.",
    normality="Look for points that leave the band in Normal Q-Q.",
)


def build_fit_view(model: DiagnosticsViewModel) -> FrameFunction:
    """Return the frames, by fault strength, of the fit of `model` beside its residuals."""
    ranges = model.compute_residual_ranges()
    y_range = model.compute_target_range()

    def build_frame(strength: float) -> ViewFrame:
        fit = model.get_fit(strength)
        traces = [
            model.build_points(model.get_included_rows(strength)),
            marks.build_line("Fit", *compute_endpoints(fit)),
        ]
        if model.excluded_rows:
            excluded = model.get_all_rows(strength).loc[sorted(model.excluded_rows)]
            full_line = compute_endpoints(model.without_exclusions.get_fit(strength))
            traces.append(model.build_points(excluded, "Excluded", symbol="circle-open"))
            traces.append(marks.build_line("Fit to all rows", *full_line, FOREGROUND_STYLE, width=2, dash="dash"))
        figures = [
            build_scatter_figure("The fit", model.sample, traces, y_range=y_range, hint="Click or lasso to select.")
        ]
        plots = model.build_plots(fit)
        if model.fault == "time":  # Only the plot in row order shows it. Three figures need shorter titles.
            figures.append(plots.plot_against_fitted(ranges, "Against fitted", "Good: a cloud."))
            figures.append(plots.plot_in_order(ranges, "In order"))
        else:
            figures.append(plots.plot_against_fitted(ranges))
        checks = model.get_checks(strength)
        sentence = model.summarize_checks(checks, strength)
        notes = _build_notes(model, strength)
        return ViewFrame(figures, _build_verdict_readouts(checks), sentence, notes, equal_widths=True)

    return build_frame


def build_plots_view(model: DiagnosticsViewModel) -> FrameFunction:
    """Return the frames, by fault strength, of the Q-Q, scale-location, leverage and row-order plots of `model`."""
    ranges = model.compute_residual_ranges()

    def build_frame(strength: float) -> ViewFrame:
        plots = model.build_plots(model.get_fit(strength))
        figures = [
            plots.plot_normal_qq(ranges),
            plots.plot_scale_location(ranges),
            plots.plot_leverage(ranges),
            plots.plot_in_order(ranges),
        ]
        checks = model.get_checks(strength)
        sentence = model.summarize_checks(checks, strength, _PLOT_HINTS)
        notes = _build_notes(model, strength) or [_DEFINITIONS_NOTE]
        return ViewFrame(figures, _build_verdict_readouts(checks), sentence, notes, equal_widths=True)

    return build_frame


def _build_verdict_readouts(checks: Mapping[str, Check]) -> list[Readout]:
    ordered_checks = [checks[name] for name in CHECK_TITLES]
    return [
        Readout(check.title, check.verdict.capitalize(), RESIDUAL_STYLE if check.alarm else None)
        for check in ordered_checks
    ]


def _build_notes(model: DiagnosticsViewModel, strength: float) -> list[Note | str]:
    fit = model.get_fit(strength)
    if not model.excluded_rows:
        return list(fit.notes)
    full_fit = model.without_exclusions.get_fit(strength)
    comparison = (
        f"Excluding {format_count(len(model.excluded_rows), 'row')} takes the slope from "
        f"{format_number(get_slope(full_fit), 3)} to {format_number(get_slope(fit), 3)}, and R² from "
        f"{format_number(full_fit.summary['r2'], 3)} to {format_number(fit.summary['r2'], 3)}."
    )
    return [comparison, *fit.notes]
