"""Keeps Analyze's projects in the visitor's browser, and restores them. See `regview.widgets.storage`."""

import contextlib
import secrets
from copy import replace
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated
from weakref import WeakKeyDictionary

import msgspec
import streamlit as st

from regcore import DataError
from regcore.project import ExampleSource, Project, ProjectSnapshot, create_snapshot, edits, restore_project
from regview.server.config import get_limits
from regview.state.browser_store import BrowserStore, DocumentType, Entry
from regview.state.entry_transfer import EntryTransfer
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.widgets.storage import get_store, show_storage_warning, show_stored_entries
from regview.workbench.session import WorkbenchSession, get_session
from regview.workbench.steps.project_controls import select_project, show_save_button

_COLLECTION = "analyze"
_STATE_KEY = "analyze.autosave"


class _StoredWorkbench(msgspec.Struct, frozen=True):
    """What a tab holds besides its upload. The counter is part of widget keys, which a replayed input must match."""

    example_manifests: Annotated[list[str], msgspec.Meta(max_length=100)]  # The current example is last.
    upload_count: int
    has_seen_notes: bool


_WORKBENCH_DOCUMENT = DocumentType("analyze", _StoredWorkbench)


@dataclass
class _AutosaveState:
    """The entry id of each of the session's uploaded projects, and of the one that is open.

    is_newly_selected: whether the visitor has just opened the upload from the list of recent work.
    """

    entry_ids: WeakKeyDictionary[Project, str] = field(default_factory=WeakKeyDictionary)
    open_id: str | None = None
    is_newly_selected: bool = False


def sync_projects(layout: PageLayout) -> None:
    """Restore the examples' analyses on the page `layout` if the browser has sent them, and save every later change."""
    store = get_store()
    session = get_session()
    with layout.messages:
        if reason := store.restore_errors.pop(_COLLECTION, ""):
            show_message(f"Your earlier work could not be opened. {reason}", "warning")
    if stored := store.receive_document(_WORKBENCH_DOCUMENT):
        session.upload_count = stored.upload_count
        session.has_seen_notes = stored.has_seen_notes
        _restore_examples(session, stored.example_manifests, keeps_current=not layout.has_restored_settings)
    store.track_document(_WORKBENCH_DOCUMENT, partial(_describe_workbench, session))
    _track_upload(store, session)
    state = _get_state()
    if state.is_newly_selected and session.upload_project:
        select_project(layout, session.upload_project)
    state.is_newly_selected = False


def restore_upload(transfer: EntryTransfer) -> Project:
    """Make the project in `transfer` the session's upload, and return it. Raises `DataError` if it is invalid."""
    project = restore_project(ProjectSnapshot(transfer.header.text.encode(), transfer.files), get_limits())
    if project.file is None:
        raise DataError("It has no data file.")
    session = get_session()
    state = _get_state()
    session.switch_project(project)
    if transfer.is_selected:
        session.upload_count += 1  # Closes the popover that held the list.
    state.entry_ids[project] = transfer.header.id
    state.is_newly_selected = transfer.is_selected
    _track_upload(get_store(), session)
    return project


def show_recent_work() -> None:
    """List the other analyses that this browser has stored, if there are any."""
    show_stored_entries(_COLLECTION, "Recent work in this browser")


def show_save_failure(layout: PageLayout, project: Project) -> None:
    """If the browser could not store `project`, say so in `layout` and offer its file."""
    if get_store().error:
        with layout.messages, st.container(horizontal=True, vertical_alignment="center"):
            show_storage_warning("a reload would lose this work. Save it as a project file.")
            show_save_button(project, "storage")


def _get_state() -> _AutosaveState:
    state: _AutosaveState = st.session_state.setdefault(_STATE_KEY, _AutosaveState())
    return state


def _track_upload(store: BrowserStore, session: WorkbenchSession) -> None:
    store.track_entry(_COLLECTION, partial(_build_entry, session, _get_state()))


def _build_entry(session: WorkbenchSession, state: _AutosaveState) -> Entry | None:
    project = session.upload_project
    if project is None or project.file is None:
        if state.open_id:  # The visitor has removed their data.
            get_store().remove_entry(state.open_id)
            state.open_id = None
        return None
    state.open_id = state.entry_ids.setdefault(project, secrets.token_hex(12))
    snapshot = create_snapshot(project)
    target = project.spec.current_model.target
    detail = f"Predicts {target}" if target else ""
    return Entry(state.open_id, project.file.source.name, detail, snapshot.manifest.decode(), snapshot.contents)


def _describe_workbench(session: WorkbenchSession) -> _StoredWorkbench | None:
    if not (session.projects or session.upload_count):
        return None
    examples = filter(None, [*session.inactive_examples.values(), session.example_project])
    return _StoredWorkbench(list(map(_encode_example, examples)), session.upload_count, session.has_seen_notes)


def _encode_example(project: Project) -> str:
    if project.prediction_file:  # A document holds no files.
        spec = edits.update_prediction(project.spec, file=None)
        project = Project(spec, test_result=project.latest_test_result)
    return create_snapshot(project).manifest.decode()


def _restore_examples(session: WorkbenchSession, manifests: list[str], *, keeps_current: bool) -> None:
    """Add the projects of `manifests` to `session`. With `keeps_current`, the one that a link has opened stays."""
    linked = session.example_project if keeps_current else None
    for manifest in manifests:
        with contextlib.suppress(DataError):  # The URL still holds the analysis on screen.
            project = restore_project(ProjectSnapshot(manifest.encode(), {}), get_limits())
            if linked and linked.spec.source == project.spec.source:
                linked.update_spec(replace, test_open_count=project.spec.test_open_count)
            elif isinstance(project.spec.source, ExampleSource):
                session.activate_project(project)
    if linked:
        session.activate_project(linked)
