"""The live component's frame for each step. The report reuses these figures."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regcore import DataError, Fit, classification
from regcore.analysis.comparison import BASELINE_NAME
from regcore.analysis.sampling import MAX_PLOTTED_ROWS
from regcore.models.base import Structure
from regcore.models.common.penalized import PenalizedFit
from regcore.models.ols import LeastSquaresFit
from regcore.models.tree import TreeFit
from regcore.project import Analysis, ComparisonResult, PredictionResult
from regview.figures.axes import Figure
from regview.figures.classification import build_calibration_figure, build_confusion_figure, build_roc_figure
from regview.figures.coefficient_paths import CoefficientPaths
from regview.figures.diagnostics import ResidualPlots
from regview.figures.palette import FIT_STYLE, GUESS_STYLE, HELD_OUT_STYLE, RESIDUAL_STYLE
from regview.figures.tree import build_tree_diagram
from regview.figures.validation import ErrorCurvePlot, build_cross_validation_curve
from regview.formatting import format_number, format_percent, format_quantity
from regview.live.frame import Readout, ViewFrame
from regview.workbench import figures
from regview.workbench.column_labels import MENU_LENGTH, quote_column
from regview.workbench.descriptions import VERDICT_LABELS, describe_model, summarize_checks, summarize_comparison
from regview.workbench.equations import format_equations
from regview.workbench.interpretation import summarize_fit
from regview.workbench.tables import COLUMN_HEADINGS, STATISTIC_LABELS, format_statistic

type _CompleteFigures = dict[int, Callable[[], Figure]]

_MAX_EQUATION_LENGTH = 170  # A longer equation would overflow the readouts, so it appears only below them.
_MAX_SCORE_READOUTS = 6
_RARE_CLASS_FRACTION = 0.1
_READOUT_STATISTICS = ("n", "pseudo_r2", "r2", "adj_r2", "sigma", "penalty", "leaves", "aic")
_INTERVALS = (
    ("conf", "confidence interval", FIT_STYLE, "The confidence interval is for the {} of such cases."),
    ("pred", "prediction interval", GUESS_STYLE, "The prediction interval is for one new case."),
)


def build_data_view(analysis: Analysis, columns: Sequence[str]) -> ViewFrame:
    """Return plots of the target of `analysis` against each of `columns`, with a summary of the model."""
    plots = [figures.build_scatter_plot(analysis, name) for name in columns]
    row_count, column_count = analysis.training_frame.shape
    readouts = [
        Readout("Rows", row_count),
        Readout("Columns", column_count),
        Readout("Missing cells", int(analysis.column_summaries["missing"].sum())),
    ]
    try:
        sentence = f"{describe_model(analysis.model, analysis.table)}. {summarize_fit(analysis)}"
        readouts += _build_statistic_readouts(analysis.fit)[1:2]  # The goodness of fit, which follows the row count.
    except DataError as error:
        sentence = str(error)
    notes = _build_sampling_notes(max((count for _, count in plots), default=0))
    complete = {index: partial(_build_complete_scatter_plot, analysis, name) for index, name in enumerate(columns)}
    return ViewFrame(
        [figure for figure, _ in plots], readouts, sentence, notes, equal_widths=True, complete_figures=complete
    )


def build_model_view(analysis: Analysis, predictor: str | None) -> ViewFrame:
    """Return the effect of `predictor` in `analysis`, with the coefficients or the tree."""
    fit = analysis.fit
    plots = [figures.build_effect_plot(analysis, predictor)] if predictor else []
    complete: _CompleteFigures = {}
    if predictor:
        complete[0] = partial(figures.build_effect_plot, analysis, predictor, all_rows=True)
    if isinstance(fit, TreeFit):
        plots.append(build_tree_diagram(fit.tree, fit.features))
    elif coefficient_plot := figures.build_coefficient_plot(analysis):
        plots.append(coefficient_plot)
    if len(plots) < 2 and not analysis.is_classification:
        complete[len(plots)] = partial(figures.build_agreement_plot, analysis, all_rows=True)
        plots.append(figures.build_agreement_plot(analysis))
    readouts = _build_statistic_readouts(fit)
    notes = _build_sampling_notes(fit.model_frame.row_count)
    build_frame = partial(ViewFrame, plots, readouts, notes=notes, complete_figures=complete)
    if analysis.model.definition.structure is Structure.TREE:
        return build_frame(f"{summarize_fit(analysis)} Its leaves are listed below.")
    if analysis.model.definition.structure is Structure.ENSEMBLE:
        return build_frame(f"{summarize_fit(analysis)} Each predictor's importance is below.")
    equation = "; ".join(format_equations(fit))
    if len(equation) < _MAX_EQUATION_LENGTH:
        readouts.append(Readout("Equation", equation, full_width=True))
    sentence = f"{summarize_fit(analysis)} Its coefficients, and what each says, are below."
    has_long_terms = max(map(len, fit.terms.index)) > MENU_LENGTH
    return build_frame(sentence, equal_widths=has_long_terms)


def build_check_view(analysis: Analysis) -> ViewFrame:
    """Return the diagnostic plots that suit the model of `analysis`."""
    fit = analysis.fit
    notes = _build_sampling_notes(fit.model_frame.row_count)
    if isinstance(fit, LeastSquaresFit):
        return _build_least_squares_view(analysis, fit, notes)
    complete: _CompleteFigures = {}
    if analysis.is_classification:
        threshold = _choose_threshold(fit)
        plots = _build_classification_plots(analysis, threshold)
        complete[len(plots) - 1] = partial(figures.build_class_plot, analysis, all_rows=True)
        sentence = (
            "These judge the model on its own training rows, and Compare judges it on unseen ones. "
            f"The matrix calls a row positive from {format_percent(threshold, 1)} up."
        )
    else:
        plots = [figures.build_residual_plot(analysis), figures.build_agreement_plot(analysis)]
        complete[0] = partial(figures.build_residual_plot, analysis, all_rows=True)
        complete[1] = partial(figures.build_agreement_plot, analysis, all_rows=True)
        plots += _build_tuning_plots(fit)
        sentence = f"{summarize_fit(analysis)} Verdicts on the residuals need a least-squares model."
    return ViewFrame(
        plots, _build_statistic_readouts(fit), sentence, notes, equal_widths=True, complete_figures=complete
    )


def build_comparison_view(analysis: Analysis, validation: ComparisonResult, test: ComparisonResult | None) -> ViewFrame:
    """Return the errors of the models of `analysis` in `validation` and, if the test set is open, in `test`."""
    errors = validation.ranked_errors
    baseline_error = errors[BASELINE_NAME] or 1
    error_key = validation.comparison.scores.columns[0]
    measure = COLUMN_HEADINGS[error_key]
    readouts = [
        Readout(f"{measure}, {name}", error, HELD_OUT_STYLE if rank == 0 else None, error / baseline_error)
        for rank, (name, error) in enumerate(errors.head(_MAX_SCORE_READOUTS).items())
    ]
    unit = analysis.table.get_unit(analysis.target) if error_key == "rmse" else ""
    x_title = f"{measure} ({unit})" if unit else f"{measure} in predicting {analysis.target}"
    if len(x_title) > MENU_LENGTH:  # A phone would clip it.
        x_title = measure
    return ViewFrame([figures.build_score_plot(validation, test, x_title)], readouts, summarize_comparison(validation))


def build_prediction_view(result: PredictionResult, predictor: str | None) -> ViewFrame:
    """Return the prediction for the typed row of `result`, on the effect plot of `predictor`."""
    analysis = result.analysis
    prediction = result.predictions.iloc[0]
    fitted = prediction["fitted"]
    target = quote_column(analysis.table, analysis.target)
    format_value = partial(_format_prediction, is_probability=analysis.is_classification)
    if analysis.is_classification:
        label = "Probability"
        sentences = [f"The chance that {target} is {analysis.fit.summary['positive']} is {format_value(fitted)}."]
    else:
        label = result.label
        sentences = [f"Predicted {target} is {format_quantity(fitted, analysis.table.get_unit(analysis.target))}."]
        if result.estimate_type == "median":
            sentences.append("It is a median: the spread is unequal on the log scale, so no one factor gives the mean.")
    readouts = [Readout(label, format_value(fitted), GUESS_STYLE, full_width=True)]
    for prefix, name, style, explanation in _INTERVALS:
        bounds = [prediction.get(f"{prefix}_low", np.nan), prediction.get(f"{prefix}_high", np.nan)]
        if np.isfinite(bounds).all():
            text = " to ".join(map(format_value, bounds))
            readouts.append(Readout(f"{result.level:.0%} {name}", text, style, full_width=True))
            sentences.append(explanation.format(result.estimate_type))
    sentence = "The model has no prediction for these values." if math.isnan(fitted) else " ".join(sentences)
    plots = [figures.build_effect_plot(analysis, predictor, result.typed_row, result.level)] if predictor else []
    return ViewFrame(plots, readouts, sentence, _build_sampling_notes(analysis.fit.model_frame.row_count))


def _build_least_squares_view(analysis: Analysis, fit: LeastSquaresFit, sampling_notes: list[str]) -> ViewFrame:
    positions = analysis.plotted_positions if sampling_notes else None
    residual_plots = ResidualPlots(fit, positions, unit=analysis.table.get_unit(analysis.target))
    methods: list[Callable[[ResidualPlots], Figure]] = [
        ResidualPlots.plot_against_fitted,
        ResidualPlots.plot_normal_qq,
        ResidualPlots.plot_in_order if analysis.diagnostics.time_ordered else ResidualPlots.plot_scale_location,
        ResidualPlots.plot_leverage,
    ]
    plots = [method(residual_plots) for method in methods]
    complete: _CompleteFigures = {
        index: partial(_build_complete_residual_plot, analysis, method) for index, method in enumerate(methods)
    }
    readouts = [
        Readout(check.title, VERDICT_LABELS[check.verdict], RESIDUAL_STYLE if check.alarm else None)
        for check in analysis.checks.values()
    ]
    if analysis.failed_checks:
        summary = f"{analysis.failed_checks[0].sentence} Verdicts and remedies are below."
    else:
        summary = summarize_checks(analysis)
    sentence = f"{summary} Click a point to see its row."
    return ViewFrame(plots, readouts, sentence, sampling_notes, equal_widths=True, complete_figures=complete)


def _build_complete_residual_plot(analysis: Analysis, plot_method: Callable[[ResidualPlots], Figure]) -> Figure:
    """Plot every row. The view holds `analysis` and not its fit, so that eviction can free the fit."""
    fit = analysis.fit
    assert isinstance(fit, LeastSquaresFit)
    return plot_method(ResidualPlots(fit, np.arange(len(fit.rows))))


def _build_complete_scatter_plot(analysis: Analysis, column: str) -> Figure:
    figure, _ = figures.build_scatter_plot(analysis, column, all_rows=True)
    return figure


def _build_classification_plots(analysis: Analysis, threshold: float) -> list[Figure]:
    fit = analysis.fit
    y = fit.rows["observed"]
    probabilities = fit.rows["fitted"]
    positive = fit.summary["positive"]
    quantiles = np.quantile(probabilities, np.linspace(0, 1, MAX_PLOTTED_ROWS), method="nearest")
    roc_thresholds = np.append(np.inf, np.unique(quantiles)[::-1])
    calibration = classification.calibration(y, probabilities, equal_counts=True)
    return [
        build_calibration_figure(calibration, positive, zoom_to_bins=True),
        build_roc_figure(
            classification.confusion(y, probabilities, roc_thresholds), classification.auc(y, probabilities)
        ),
        build_confusion_figure(
            classification.confusion(y, probabilities, threshold), positive, fit.summary["negative"]
        ),
        figures.build_class_plot(analysis),
    ]


def _build_tuning_plots(fit: Fit) -> list[Figure]:
    """Return the validation curve and the coefficient paths, if `fit` chose among several positive penalties."""
    if not isinstance(fit, PenalizedFit) or fit.tuning is None or (fit.tuning.path.penalties > 0).sum() < 2:
        return []
    paths = CoefficientPaths(fit.tuning.path, list(fit.weights.index), y_title="Penalized coefficient", max_labels=6)
    curves = [build_cross_validation_curve(fit.tuning.validation)]
    error_plot = ErrorCurvePlot("Choosing the penalty", paths.scale.positions, paths.scale.build_axis(), curves)
    return [error_plot.build_figure(), paths.build_figure(fit.summary["penalty"], fit.weights.fillna(0).to_numpy())]


def _choose_threshold(fit: Fit) -> float:
    """Return 0.5, or the prevalence if one class is rare, since a threshold of 0.5 would almost never predict it."""
    prevalence = float(fit.rows["observed"].mean())
    if _RARE_CLASS_FRACTION <= prevalence <= 1 - _RARE_CLASS_FRACTION:
        return 0.5
    return round(prevalence, 3) or prevalence


def _format_prediction(value: float, *, is_probability: bool) -> str:
    return format_percent(value, 1) if is_probability else format_number(value)


def _build_statistic_readouts(fit: Fit) -> list[Readout]:
    statistics = {key: fit.summary[key] for key in _READOUT_STATISTICS if key in fit.summary}
    if "pseudo_r2" in statistics:
        statistics.pop("r2", None)
        if not statistics.get("penalty"):
            statistics.pop("penalty", None)
    return [
        Readout(STATISTIC_LABELS[key], format_statistic(key, value), FIT_STYLE if key.endswith("r2") else None)
        for key, value in statistics.items()
    ]


def _build_sampling_notes(row_count: int) -> list[str]:
    if row_count <= MAX_PLOTTED_ROWS:
        return []
    return [
        f"Plots show {MAX_PLOTTED_ROWS:,} of {row_count:,} rows: a random sample (seed 0), "
        "and the few most outlying. Statistics and the lasso use every row."
    ]
