"""Widgets that several steps share: tables, menus, remedy buttons and row selection."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from regcore import DataError
from regcore.diagnostics.verdicts import Remedy
from regcore.formatting import format_count
from regcore.project import Analysis, DataTable, Project, edits
from regview.formatting import escape_formulas, escape_markdown, truncate_label
from regview.live.frame import ViewFrame
from regview.server.resources import get_resources
from regview.server.streamlit_internals import Container
from regview.widgets.controls import compute_menu_width
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.workbench import jobs
from regview.workbench.column_labels import abbreviate_column
from regview.workbench.session import bind_edit, bind_field, make_widget_key
from regview.workbench.tables import DisplayTable, build_row_table, join_columns

MAX_LISTED_ROWS = 100
SELECTION_KEY = "selected"

_MAX_TABLE_CELLS = 4000  # Every cell is formatted and sent on every run.
_MIN_TABLE_ROWS = 10
_ROW_HEIGHT = 35
_HEADER_HEIGHT = 38
_MAX_COLUMN_MENU_WIDTH = 420
_MAX_DESCRIBED_PREDICTORS = 5


def create_row() -> Container:
    """Return a horizontal container for a message and its buttons."""
    return st.container(horizontal=True, vertical_alignment="center")


def show_table(table: DisplayTable, *, show_title: bool = True, visible_rows: int = 22) -> None:
    """Show `table`, under its title if `show_title`, scrolling after `visible_rows`.

    Cells display rounded text but keep their values, so that sorting and copying work.
    """
    if show_title:
        st.subheader(escape_markdown(table.title), anchor=False)
    max_rows = max(_MIN_TABLE_ROWS, _MAX_TABLE_CELLS // max(table.frame.shape[1], 1))
    if len(table.frame) > max_rows:
        omitted = format_count(len(table.frame) - max_rows, "row")
        show_message(f"The last {omitted} of this table are not shown.", "quiet")
    frame = table.frame.head(max_rows).reset_index()
    # The grid's own download and copy use the underlying values and names, so those need escaping too.
    escaped_names = escape_formulas(frame.columns.to_series()).tolist()
    escaped = join_columns(frame.set_axis(escaped_names, axis=1), index_name="")
    formatters: dict[str, Any] = dict(zip(escaped.columns, [str, *table.formatters.values()], strict=True))
    column_config = {}
    for index, (name, label) in enumerate(zip(escaped.columns, frame.columns, strict=True)):
        column_config[name] = st.column_config.Column(label, pinned=index == 0 and label == "Row")
        if escaped[name].dtype.kind == "O":
            display_texts = escaped[name].map(formatters[name])
            escaped[name] = escape_formulas(escaped[name])
            formatters[name] = dict(zip(escaped[name].fillna(""), display_texts, strict=True)).get
    st.dataframe(
        escaped.style.format(formatters, na_rep=""),
        hide_index=True,
        column_config=column_config,
        width="content",
        height=_HEADER_HEIGHT + _ROW_HEIGHT * min(len(frame), visible_rows),
        placeholder="",
        alt=table.title,
    )
    if table.caption:
        show_message(table.caption.strip(), "quiet")


def show_menu(
    label: str, options: Sequence[Any], format_option: Callable[[Any], str], max_width: int = 300, **binding: Any
) -> None:
    """Show a toolbar menu of `options`, each as `label` and `format_option(option)`, at most `max_width` pixels wide.

    `binding` holds further keywords of `st.selectbox`.
    """
    titles = {option: f"{label}: {format_option(option)}" for option in options}
    width = compute_menu_width(titles.values() or [label], max_width)
    st.selectbox(label, options, format_func=titles.__getitem__, label_visibility="collapsed", width=width, **binding)


def show_column_menu(label: str, table: DataTable, names: Sequence[str], **binding: Any) -> None:
    """Like `show_menu` with `label` and `binding`, for the columns `names` of `table`."""
    show_menu(label, names, partial(abbreviate_column, table), _MAX_COLUMN_MENU_WIDTH, **binding)


def show_target_menu(project: Project) -> None:
    """Show the menu of the columns that can be the target of `project`."""
    table = project.analysis.table
    model = project.analysis.model
    binding = bind_edit(project, "target", model.target, lambda spec, name: edits.replace_target(spec, model, name))
    show_column_menu("Target", table, list(table.models_by_target), **binding)


def select_effect_predictor(layout: PageLayout, project: Project) -> str | None:
    """Return the predictor of `project` whose effect is plotted. If there are several, add a menu to `layout`."""
    names = project.analysis.fitted_predictors
    selected = project.spec.plots.effect_predictor
    if selected not in names:
        selected = next(iter(names), None)
    if len(names) > 1:
        with layout.toolbar.get_container():
            binding = bind_field(project, "effect", selected, edits.update_plots, "effect_predictor")
            show_column_menu("Effect of", project.analysis.table, names, **binding)
    return selected


def show_remedy_buttons(project: Project, key: str, remedies: Sequence[Remedy]) -> None:
    """Show a button that applies each of `remedies` to `project`. `key` distinguishes this group of buttons."""
    for index, remedy in enumerate(remedies):
        apply_remedy = partial(project.update_spec, edits.apply_remedy, project.analysis.model, remedy.changes)
        st.button(escape_markdown(remedy.label), make_widget_key(f"remedy.{key}.{index}"), on_click=apply_remedy)


def show_step_button(layout: PageLayout, label: str, step: str, *, primary: bool = False) -> None:
    """Show a button with `label` that opens the tab `step` of `layout`, emphasized if `primary`."""
    open_step = partial(layout.settings.write_value, "view", step, "data")
    st.button(label, type="primary" if primary else "secondary", on_click=open_step)


def precompute_fit(layout: PageLayout, analysis: Analysis, *, with_checks: bool = False) -> bool:
    """Compute the fit of `analysis`, and its checks if `with_checks`, showing any wait in `layout`.

    Returns False while a long fit has no result, in which case the step must not use the fit. A fit's `DataError` is
    suppressed here, and raised when the step uses it.
    """
    with layout.body, st.container():
        if not run_fit_job("fit", analysis, analysis):
            return False
        with st.spinner(_describe_fitting(analysis), show_time=True), suppress(DataError):
            _ = analysis.checks if with_checks else analysis.fit
    return True


def run_fit_job(name: str, current: Analysis, analysis: Analysis) -> bool:
    """Return whether the fit of `analysis` is known or short. If not, run it as the job `name` of `current`."""
    if analysis.has_fit:
        return True
    cost = analysis.estimate_fit_cost()
    if cost.seconds < jobs.MAX_INLINE_SECONDS:
        get_resources().budget.reserve_bytes(cost.byte_count)
        return True
    outcome = jobs.run_job(
        name,
        analysis.build_fit_task(),
        analysis=current,
        cost=cost,
        progress_label=f"Fitting the model to {format_count(len(analysis.training_frame), 'row')}",
        button_label="Fit the model",
        start=jobs.Start.ALWAYS,
    )
    if outcome is not None:
        analysis.record_fit(outcome)
    return analysis.has_fit


def show_selectable_view(layout: PageLayout, project: Project, view: ViewFrame) -> None:
    """Show `view` in `layout`, with the selected points' rows and a button that excludes them from `project`."""
    selection = layout.add_row_set(SELECTION_KEY)
    frame = project.analysis.training_frame
    rows = frame[frame.index.isin(selection.value)]

    def exclude_selection() -> None:
        project.update_spec(edits.exclude_rows, rows.index.tolist())
        selection.set_rows([])

    if len(rows):
        view = replace(view, sentence=_describe_selection(project.analysis, rows))
        layout.toolbar.add_button(f"Exclude {format_count(len(rows), 'row')}", exclude_selection)
        layout.toolbar.add_button("Deselect", lambda: selection.set_rows([]))
    layout.show_live_view(lambda: view, selection=selection)
    if len(rows):
        with layout.body:
            show_table(build_row_table("Selected rows", rows.head(MAX_LISTED_ROWS)), visible_rows=6)


def _describe_fitting(analysis: Analysis) -> str:
    rows = format_count(len(analysis.training_frame), "row")
    return f"Fitting the model to {rows}. {analysis.model.definition.progress_hint}"


def _describe_selection(analysis: Analysis, rows: pd.DataFrame) -> str:
    names = [analysis.target, *analysis.model.terms.predictors[:_MAX_DESCRIBED_PREDICTORS]]
    first_row = build_row_table("", rows.head(1)[names])
    cells = []
    for name, format_cell in first_row.formatters.items():
        text = format_cell(first_row.frame[name].iloc[0]) or "missing"
        cells.append(f"{abbreviate_column(analysis.table, name)} {truncate_label(text)}")
    remainder = f" And {len(rows) - 1:,} more." if len(rows) > 1 else ""
    return f"Row {rows.index[0]}: {', '.join(cells)}.{remainder} Whole rows are listed below."
