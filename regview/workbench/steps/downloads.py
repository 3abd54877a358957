"""The Take away step: the report, CSV files, and code that reproduces them. Each is built when it is clicked."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from regcore.project import ExportBundle, PredictionResult, Project
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.workbench.descriptions import describe_model
from regview.workbench.export.csv import export_coefficients, export_predictions, export_rows
from regview.workbench.export.report import export_report
from regview.workbench.export.script import export_notebook, export_script
from regview.workbench.steps.widgets import precompute_fit

_MIME_TYPES = frozendict(
    {".html": "text/html", ".csv": "text/csv", ".py": "text/x-python", ".ipynb": "application/x-ipynb+json"}
)


def show_step(layout: PageLayout, project: Project) -> None:
    """Render the Take away step of `project` in `layout`."""
    analysis = project.analysis
    if not precompute_fit(layout, analysis):
        return
    fit = analysis.fit  # Raises DataError before any download is offered.
    bundle = project.build_export_bundle()
    with layout.body:
        show_message(f"{describe_model(analysis.model, analysis.table)}.")
        if bundle.prediction_error:
            show_message(f"Predictions are left out. {bundle.prediction_error}", "note")
        report_column, csv_column, code_column = st.columns(3, border=True)
        with report_column:
            _show_report_download(bundle)
        with csv_column:
            st.subheader("The numbers", anchor=False)
            show_message("Every row, at full precision, for a spreadsheet.")
            _show_download("Coefficients (CSV)", "coefficients.csv", partial(export_coefficients, fit))
            _show_download("Row diagnostics (CSV)", "rows.csv", partial(export_rows, analysis))
            if bundle.prediction:
                show_prediction_download(bundle.prediction)
        with code_column:
            _show_code_downloads(bundle)
        expander = st.expander("Python", key="open.Python", on_change="rerun")
        if expander.open:
            expander.code(export_script(bundle))


def show_prediction_download(result: PredictionResult) -> None:
    """Show the button that downloads `result` as CSV."""
    _show_download("Predictions (CSV)", "predictions.csv", partial(export_predictions, result))


def _show_report_download(bundle: ExportBundle) -> None:
    st.subheader("A report", anchor=False)
    show_message(
        "One file that opens offline and prints well: data notes, exclusions, model, tables, figures and verdicts."
    )
    if not bundle.validation_result:
        show_message("Visit Compare first to include a comparison.", "quiet")
    _show_download("Report (HTML)", "report.html", partial(export_report, bundle), primary=True)


def _show_code_downloads(bundle: ExportBundle) -> None:
    st.subheader("The code", anchor=False)
    show_message("It gives the same numbers. It needs the regression-lab package, and any file that you uploaded.")
    _show_download("Script (Python)", "analysis.py", partial(export_script, bundle))
    _show_download("Notebook (Jupyter)", "analysis.ipynb", partial(export_notebook, bundle))


def _show_download(
    label: str, filename: str, build_content: Callable[[], str | bytes], *, primary: bool = False
) -> None:
    mime_type = _MIME_TYPES[PurePath(filename).suffix]
    st.download_button(
        label, build_content, filename, mime_type, on_click="ignore", type="primary" if primary else "secondary"
    )
