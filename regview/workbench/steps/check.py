"""The Check step: diagnostic plots, verdicts with their remedies, and the effect of excluded rows."""

from functools import partial
from typing import cast

import streamlit as st

from regcore.diagnostics import Check
from regcore.formatting import format_count
from regcore.project import Project, edits
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.workbench import tables, views
from regview.workbench.descriptions import describe_check, describe_model
from regview.workbench.session import bind_edit, bind_field
from regview.workbench.steps import widgets


def show_step(layout: PageLayout, project: Project) -> None:
    """Render the Check step of `project` in `layout`."""
    analysis = project.analysis
    if not widgets.precompute_fit(layout, analysis, with_checks=True):
        return
    if analysis.checks:
        with layout.toolbar.get_container():
            _show_diagnostic_controls(project)
    widgets.show_selectable_view(layout, project, views.build_check_view(analysis))
    with layout.body:
        if analysis.checks:
            st.subheader("Verdicts", anchor=False)
            show_message(f"{describe_model(analysis.model, analysis.table)}.", "quiet")
        other_checks = [check for check in analysis.checks.values() if not check.alarm]
        for check in [*analysis.failed_checks, *other_checks]:
            _show_verdict(layout, project, check)
        if analysis.excluded_rows:
            _show_exclusions(project)
        if analysis.checks:
            expander = st.expander("The numbers behind the checks", on_change="rerun")
            if expander.open:
                with expander:
                    widgets.show_table(tables.build_check_table(analysis), show_title=False)


def _show_diagnostic_controls(project: Project) -> None:
    analysis = project.analysis
    diagnostics = analysis.diagnostics
    binding = bind_field(project, "time_ordered", diagnostics.time_ordered, edits.update_diagnostics, "time_ordered")
    st.toggle("Rows are in time order", **binding)
    if groups := analysis.table.list_unmodeled_groups(analysis.model):
        binding = bind_field(project, "group", diagnostics.group, edits.update_diagnostics, "group")
        widgets.show_column_menu("Check for groups by", analysis.table, groups, **binding)


def _show_verdict(layout: PageLayout, project: Project, check: Check) -> None:
    with widgets.create_row():
        if check.verdict == "problem":
            show_message(describe_check(check), "warning")
        else:
            show_message(describe_check(check), "note" if check.alarm else "quiet")
        widgets.show_remedy_buttons(project, check.name, check.remedies)
        if check.rows:
            row_numbers = cast(tuple[int, ...], check.rows)  # A DataTable has an integer index.
            select_rows = partial(layout.add_row_set(widgets.SELECTION_KEY).set_rows, row_numbers)
            st.button(f"Select {format_count(len(check.rows), 'row')}", on_click=select_rows)


def _show_exclusions(project: Project) -> None:
    analysis = project.analysis
    if widgets.run_fit_job("fit_without_exclusions", analysis, analysis.without_exclusions):
        widgets.show_table(tables.build_exclusion_table(analysis))
    rows = analysis.excluded_frame.head(widgets.MAX_LISTED_ROWS)
    widgets.show_table(tables.build_row_table("Excluded rows", rows), visible_rows=6)
    binding = bind_edit(project, "restore", None, lambda spec, row: edits.restore_rows(spec, [row]))
    st.selectbox("Restore one row", sorted(analysis.excluded_rows), index=None, width=200, **binding)
