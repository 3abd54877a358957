"""The report: one printable HTML file that embeds plotly.js and makes no request."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import jinja2
import orjson

from regcore.project import Analysis, ExportBundle
from regcore.project.spec import MAX_SCATTER_PLOTS
from regview.figures.axes import Figure
from regview.figures.plotly_bundle import read_plotly_bundle
from regview.figures.template import PLOTLY_TEMPLATE
from regview.live.frame import ViewFrame
from regview.workbench import descriptions, tables, views
from regview.workbench.equations import format_equations
from regview.workbench.export.script import export_script
from regview.workbench.figures import build_effect_plot
from regview.workbench.interpretation import summarize_fit
from regview.workbench.tables import DisplayTable
from regview.workbench.variance_tables import build_variance_tables

_MAX_TABLE_ROWS = 100
_MAX_EFFECT_PLOTS = 8
_MAX_SCRIPT_LENGTH = 20_000  # A longer script consists mostly of pasted data, and is omitted.


@dataclass(frozen=True, kw_only=True)
class _Block:
    """A part of a report section, rendered in the order of its fields."""

    paragraphs: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    tables: Sequence[DisplayTable] = ()
    notes: Sequence[str] = ()


def export_report(bundle: ExportBundle) -> str:
    """Return the results in `bundle` as an HTML document."""
    analysis = bundle.analysis
    sections = {
        "Data": _build_data_section(analysis),
        "Model": _build_model_section(analysis),
        "Checks": _build_check_section(analysis),
    }
    if bundle.validation_result or bundle.test_result:
        sections["Comparison"] = _build_comparison_section(bundle)
    if bundle.prediction:
        sections["Predictions"] = [_Block(tables=[tables.build_prediction_table(bundle.prediction, _MAX_TABLE_ROWS)])]
    model = descriptions.describe_model(analysis.model, analysis.table)
    python_source = export_script(bundle)
    return _load_template().render(
        target=analysis.target,
        summary=f"{model}. {summarize_fit(analysis)} {descriptions.summarize_checks(analysis)}",
        sections=sections,
        python_source=python_source if len(python_source) < _MAX_SCRIPT_LENGTH else "",
        plotly_template=PLOTLY_TEMPLATE,
        scripts_by_hash=_load_scripts(),
    )


def _build_data_section(analysis: Analysis) -> list[_Block]:
    table = analysis.table
    row_count, column_count = table.frame.shape
    overview = (
        f"{table.name} has {row_count:,} rows and {column_count:,} columns. {descriptions.describe_origin(table)}"
    )
    notes = [descriptions.get_plain_message(note) for note in (*table.notes, *analysis.row_notes)]
    blocks = [
        _Block(paragraphs=[overview], notes=notes),
        _Block(tables=[tables.build_summary_table(analysis)]),
        _build_figure_block(views.build_data_view(analysis, analysis.model.terms.predictors[:MAX_SCATTER_PLOTS])),
    ]
    if analysis.excluded_rows:
        rows = analysis.excluded_frame
        caption = f"The first {_MAX_TABLE_ROWS} of {len(rows):,}." if len(rows) > _MAX_TABLE_ROWS else ""
        excluded = tables.build_row_table("Excluded rows", rows.head(_MAX_TABLE_ROWS), caption=caption)
        blocks.append(_Block(tables=[excluded]))
    return blocks


def _build_model_section(analysis: Analysis) -> list[_Block]:
    fit = analysis.fit
    messages = [note.message for note in (*fit.notes, *analysis.omitted_column_notes)]
    messages += [recommendation.message for recommendation in descriptions.build_recommendations(analysis)]

    model_tables = [tables.build_coefficient_table(analysis), *build_variance_tables(fit)]
    if interpretation := tables.build_interpretation_table(analysis):
        model_tables.append(interpretation)
    model_tables += tables.build_statistics_tables(fit)
    if analysis.excluded_rows:
        model_tables.append(tables.build_exclusion_table(analysis))

    predictors = analysis.fitted_predictors
    view = views.build_model_view(analysis, next(iter(predictors), None))
    # Reversing the view's figures puts its effect plot next to the other effect plots.
    plots = [*reversed(view.figures), *(build_effect_plot(analysis, name) for name in predictors[1:_MAX_EFFECT_PLOTS])]
    plot_notes = [str(note) for note in view.notes]
    if len(predictors) > _MAX_EFFECT_PLOTS:
        plot_notes.append(f"Effects are drawn for the first {_MAX_EFFECT_PLOTS} of {len(predictors)} predictors.")
    return [
        _Block(paragraphs=format_equations(fit), notes=list(dict.fromkeys(messages))),
        _Block(tables=model_tables),
        _Block(figures=plots, notes=plot_notes),
    ]


def _build_check_section(analysis: Analysis) -> list[_Block]:
    view = views.build_check_view(analysis)
    if not analysis.checks:
        return [_build_figure_block(view, view.sentence)]
    verdicts = [
        " ".join([descriptions.describe_check(check), *(f"To try: {remedy.label}." for remedy in check.remedies)])
        for check in analysis.checks.values()
    ]
    return [_Block(paragraphs=verdicts), _build_figure_block(view), _Block(tables=[tables.build_check_table(analysis)])]


def _build_comparison_section(bundle: ExportBundle) -> list[_Block]:
    blocks = []
    if bundle.validation_result:
        view = views.build_comparison_view(bundle.analysis, bundle.validation_result, bundle.test_result)
        blocks.append(_build_figure_block(view, view.sentence))
    for result in (bundle.validation_result, bundle.test_result):
        if result:
            notes = [note.message for note in result.comparison.notes]
            blocks.append(_Block(tables=[tables.build_score_table(result)], notes=notes))
    return blocks


def _build_figure_block(view: ViewFrame, *paragraphs: str) -> _Block:
    return _Block(paragraphs=paragraphs, figures=view.figures, notes=[str(note) for note in view.notes])


@cache
def _load_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_function"] = _encode_json
    return environment.get_template("report.html")


def _encode_json(value: Any, **_options: Any) -> str:
    return orjson.dumps(value, default=lambda array: array.tolist()).decode()


@cache
def _load_scripts() -> dict[str, str]:
    """Return the report's scripts by SHA-256 hash. Its Content-Security-Policy allows only those hashes."""
    scripts = [read_plotly_bundle(), (resources.files(__package__) / "report.js").read_text(encoding="utf-8")]
    return {base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(): script for script in scripts}
