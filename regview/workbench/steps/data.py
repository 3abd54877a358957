"""The Data step: how the file was read, scatter plots and summaries."""

from functools import partial
from itertools import islice

import streamlit as st

from regcore.analysis import is_identifier
from regcore.formatting import format_count
from regcore.project import Analysis, DataTable, Project, edits
from regcore.project.spec import MAX_SCATTER_PLOTS
from regview.widgets.controls import open_lazy_popover
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.workbench import tables, views
from regview.workbench.column_labels import abbreviate_column
from regview.workbench.descriptions import describe_origin
from regview.workbench.session import bind_field
from regview.workbench.steps import widgets
from regview.workbench.steps.reading_form import ReadingForm

_MAX_INLINE_MESSAGES = 3
_PLOTS_PER_ROW = 2


def show_step(layout: PageLayout, project: Project) -> None:
    """Render the Data step of `project` in `layout`."""
    analysis = project.analysis
    table = analysis.table
    options = [name for name in table.frame if name != analysis.target]
    requested = project.spec.plots.scatter_columns
    if requested is None:
        requested = _choose_default_columns(analysis)
    columns = [name for name in requested if name in options]
    with layout.toolbar.get_container():
        widgets.show_target_menu(project)
        if popover := open_lazy_popover("Plots"):
            popover.multiselect(
                "Plot the target against",
                options,
                format_func=partial(abbreviate_column, table),
                max_selections=MAX_SCATTER_PLOTS,
                width=360,
                **bind_field(project, "plots", columns, edits.update_plots, "scatter_columns"),
            )
        widgets.show_step_button(layout, "See the model", "model", primary=True)
    if widgets.precompute_fit(layout, analysis):
        widgets.show_selectable_view(layout, project, views.build_data_view(analysis, columns))
    with layout.body:
        widgets.show_table(tables.build_row_table("First rows", analysis.training_frame.head(50)), visible_rows=8)
        widgets.show_table(tables.build_summary_table(analysis))
    if table.example:
        layout.show_credit(describe_origin(table))


def show_reading_controls(layout: PageLayout, project: Project) -> None:
    """Show in `layout` the reading form and the reader's messages, if `project` has a file. It need not be readable."""
    file = project.file
    if file is None:
        return
    form = ReadingForm(file, "own", lambda overrides: project.update_spec(edits.set_overrides, overrides))
    if popover := open_lazy_popover("Reading", layout.toolbar.get_container()):
        with popover:
            form.show_fields()
    messages = list(enumerate(form.messages))
    collapsed_messages = messages[_MAX_INLINE_MESSAGES:]
    with layout.body:
        with widgets.create_row():
            if file.table:
                show_message(describe_origin(file.table), "quiet")
            if collapsed_messages:
                with st.popover(format_count(len(collapsed_messages), "more note"), type="tertiary"):
                    for index, message in collapsed_messages:
                        form.show_reader_message(index, message)
        for index, message in messages[:_MAX_INLINE_MESSAGES]:
            form.show_reader_message(index, message)


def show_preview(layout: PageLayout, table: DataTable) -> None:
    """Show in `layout` the first rows of a `table` that has no possible target."""
    with layout.body:
        widgets.show_table(tables.build_row_table("First rows", table.frame.head(20)), visible_rows=8)


def _choose_default_columns(analysis: Analysis) -> tuple[str, ...]:
    """Return the predictors, followed by other numeric columns that are not identifiers."""
    table = analysis.table
    numeric = (
        name for name in table.numeric_columns if name != analysis.target and not is_identifier(table.frame[name])
    )
    names = tuple(dict.fromkeys([*analysis.model.terms.predictors, *islice(numeric, MAX_SCATTER_PLOTS)]))
    # Several notes leave enough height for only one row of plots.
    return names[: _PLOTS_PER_ROW if len(table.notes) > 1 else MAX_SCATTER_PLOTS]
