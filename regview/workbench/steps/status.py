"""The notices above every step: unread notes on the file, and the rows that are excluded or sealed."""

from functools import partial

import streamlit as st

from regcore import DataError
from regcore.formatting import format_count
from regcore.project import Project, edits
from regview.widgets.messages import show_message, show_notes
from regview.widgets.page_layout import PageLayout
from regview.workbench.session import get_session
from regview.workbench.steps.widgets import create_row, show_step_button


def show_reading_notice(layout: PageLayout, project: Project, *, is_data_step: bool) -> None:
    """Point in `layout` to the reader's notes on the file of `project`, until a run with `is_data_step` shows them."""
    notes = project.analysis.table.notes
    session = get_session()
    if not notes or session.has_seen_notes:
        return
    if is_data_step:
        session.has_seen_notes = True
        return
    with layout.body, create_row():
        show_message(f"{format_count(len(notes), 'note')} on how the file was read.", "note")
        show_step_button(layout, "See them", "data")


def show_row_notice(layout: PageLayout, project: Project) -> None:
    """Show in `layout` which rows of `project` are withheld. Raises `DataError` if the test set cannot be split off."""
    try:
        notes = project.analysis.row_notes
    except DataError as error:
        with layout.body:
            st.button("Unseal the test set", on_click=partial(project.update_spec, edits.update_split, is_sealed=False))
        raise DataError(f"No test set can be sealed this way. {error}") from None
    if not notes:
        return
    with layout.body, create_row():
        show_notes(notes)
        if excluded_rows := project.spec.excluded_rows:
            st.button("Restore all", on_click=partial(project.update_spec, edits.restore_rows, excluded_rows))
