"""The controls for a whole project: Undo, Redo, Save project, Open project and Replace data, and their notices."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from regcore import DataError
from regcore.project import DataFile, ExampleSource, Project, encode_project, load_project
from regcore.project.archive import PROJECT_SUFFIX, get_max_project_megabytes
from regview.server.config import get_limits
from regview.server.resources import reserve_table_memory
from regview.widgets.controls import open_lazy_popover
from regview.widgets.messages import show_message, show_notes
from regview.widgets.page_layout import PageLayout
from regview.workbench.session import (
    UPLOAD_OPTION,
    FileAction,
    PendingFile,
    ReplacementNotice,
    get_session,
    make_widget_key,
)
from regview.workbench.steps.reading_form import ReadingForm
from regview.workbench.steps.uploaders import show_file_input, show_paste_input
from regview.workbench.steps.widgets import create_row

_UPLOADER_WIDTH = 420


def enqueue_file(action: FileAction, file: DataFile) -> None:
    """Have the next run apply `action` to `file`. A project file is opened, whichever uploader received it."""
    if file.source.name.lower().endswith(PROJECT_SUFFIX):
        action = FileAction.OPEN_PROJECT
    get_session().pending_file = PendingFile(file, action)


def process_pending_file(layout: PageLayout) -> None:
    """Apply the queued file, if any, and select its project in `layout`. If it is unusable, only record why."""
    session = get_session()
    pending = session.pending_file
    if pending is None or pending.error:
        return
    with layout.body, st.spinner("Reading the file"):
        try:
            reserve_table_memory(pending.file)
        except DataError as error:
            session.pending_file = None  # Keeping a refused file would use the memory that is lacking.
            with layout.body:
                show_message(f"{pending.file.source.name} was not opened. {error}", "warning")
            return
        try:
            project = _load_pending_file(pending)
        except DataError as error:
            pending.error = str(error)
            return
        session.pending_file = None
        session.switch_project(project)
        select_project(layout, project)


def select_project(layout: PageLayout, project: Project) -> None:
    """Make the settings of `layout` select the data of `project`, with no rows selected."""
    source = project.spec.source
    layout.settings.clear_data_bound()
    key = source.key if isinstance(source, ExampleSource) else UPLOAD_OPTION
    layout.settings.write_value("data", key, default=UPLOAD_OPTION)


def show_project_actions(layout: PageLayout, project: Project | None) -> None:
    """Add Open project to the heading of `layout`, after Undo, Redo and Save project if there is a `project`."""
    session = get_session()

    def move_in_history(move: Callable[[Project], Project], current: Project) -> None:
        source = current.spec.source
        result = move(current)
        if result.spec.source != source:
            select_project(layout, result)

    with layout.actions:
        if project:
            for label, move, is_enabled in (
                ("Undo", session.undo_change, session.can_undo(project)),
                ("Redo", session.redo_change, session.can_redo(project)),
            ):
                key = make_widget_key(f"{label.lower()}.repeatable")
                on_click = partial(move_in_history, move, project)
                st.button(label, key, type="tertiary", on_click=on_click, disabled=not is_enabled)
            if _is_analyzable(project):
                show_save_button(project, "heading", is_tertiary=True)
        with st.popover("Open project", type="tertiary", key=make_widget_key(f"open_project.{session.upload_count}")):
            on_file = partial(enqueue_file, FileAction.OPEN_PROJECT)
            megabytes = get_max_project_megabytes(get_limits())
            show_file_input("project_file", f"A saved {PROJECT_SUFFIX} file", on_file, megabytes, _UPLOADER_WIDTH)


def show_save_button(project: Project, name: str, *, is_tertiary: bool = False) -> None:
    """Show the button `name`, without a border if `is_tertiary`, that downloads the file of `project`."""
    source = project.spec.source
    stem = source.key if isinstance(source, ExampleSource) else PurePath(source.name).stem
    st.download_button(
        "Save project",
        partial(encode_project, project),
        f"{stem}{PROJECT_SUFFIX}",
        "application/octet-stream",
        key=make_widget_key(f"save.{name}"),
        on_click="ignore",
        type="tertiary" if is_tertiary else "secondary",
    )


def show_replace_control(project: Project) -> None:
    """Show the Replace data popover, if `project` is an analysis of the visitor's own file."""
    if project.file is None or not _is_analyzable(project):
        return
    on_file = partial(enqueue_file, FileAction.REPLACE_DATA)
    with st.popover("Replace data", key=make_widget_key(f"replace.{get_session().upload_count}")):
        label = "A corrected or newer version of this table. Your analysis is kept and refitted."
        show_file_input("replacement_file", label, on_file, get_limits().megabytes, _UPLOADER_WIDTH)
        show_paste_input("replacement_paste", on_file, _UPLOADER_WIDTH)


def show_file_notices(layout: PageLayout, project: Project | None) -> None:
    """Show in `layout` why the latest file was refused, and what Replace data changed in `project`."""
    session = get_session()
    if session.pending_file:
        with layout.body:
            _show_refusal(session.pending_file, has_project=project is not None)
    notice = session.replacement_notice
    if project and project.file and notice and notice.spec == project.spec:
        with layout.body:
            with create_row():
                summary = "" if notice.notes else " Every choice still applies."
                show_message(f"The analysis now uses {project.file.source.name}.{summary}", "note")
                _show_dismiss_button("replacement_notice")
            show_notes(notice.notes)


def _load_pending_file(pending: PendingFile) -> Project:
    session = get_session()
    file = pending.file
    current = session.upload_project
    if pending.action is FileAction.OPEN_PROJECT:
        return load_project(file.content, file.limits)
    if current is None or not _is_analyzable(current):
        return Project.from_file(file)  # No work is at risk, and the Data step has the controls for an unreadable file.
    if pending.action is FileAction.REPLACE_DATA:
        notes = current.replace_data(file)
        session.replacement_notice = ReplacementNotice(current.spec, notes)
        return current
    project = Project.from_file(file)
    _ = project.analysis  # Raises DataError before the current project is displaced.
    return project


def _is_analyzable(project: Project) -> bool:
    table = project.table
    return table is not None and bool(table.models_by_target)


def _show_refusal(pending: PendingFile, *, has_project: bool) -> None:
    def retry_with_overrides(overrides: Mapping[str, Any]) -> None:
        enqueue_file(pending.action, pending.file.with_overrides(overrides))

    form = ReadingForm(pending.file, "pending", retry_with_overrides)
    is_table = pending.action is not FileAction.OPEN_PROJECT
    with st.container(border=True, gap="xsmall"):
        with create_row():
            reassurance = " Your analysis is unchanged." if has_project else ""
            show_message(f"{pending.file.source.name} was not opened.{reassurance}")
            if is_table and (popover := open_lazy_popover("Read it another way")):
                with popover:
                    form.show_fields()
            _show_dismiss_button("pending_file")
        if is_table and pending.file.table is None:
            form.show_reader_message(0, form.messages[0])
        else:
            show_message(pending.error, "warning")


def _show_dismiss_button(session_field: str) -> None:
    clear_field = partial(setattr, get_session(), session_field, None)
    st.button("Dismiss", make_widget_key(f"dismiss.{session_field}"), type="tertiary", on_click=clear_field)
