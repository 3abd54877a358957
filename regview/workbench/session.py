"""The visitor's projects in Streamlit's session state, and the binding of widgets to edits of their specification."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import streamlit as st

from regcore import Note
from regcore.project import AnalysisSpec, DataFile, ExampleSource, Project
from regview.widgets.controls import bind_widget

SESSION_KEY = "analyze.session"
UPLOAD_OPTION = "upload"  # The value of the "data" setting that selects the visitor's own file.


class FileAction(Enum):
    NEW_ANALYSIS = auto()
    REPLACE_DATA = auto()
    OPEN_PROJECT = auto()


@dataclass
class PendingFile:
    """An uploaded `file` that awaits `action`, or for which that failed with the message `error`."""

    file: DataFile
    action: FileAction
    error: str = ""


class ReplacementNotice(NamedTuple):
    """The `notes` of `Project.replace_data`, which are shown while the project still has the resulting `spec`."""

    spec: AnalysisSpec
    notes: list[Note]


class ProjectSwitch(NamedTuple):
    """The project that a new file or a project file displaced, and the one that displaced it."""

    earlier: Project
    later: Project


@dataclass
class WorkbenchSession:
    """One project for the upload and one for the current example, so that viewing either preserves the other.

    upload_count: part of the uploader's widget key, so that a new, empty uploader follows each upload.
    has_seen_notes: whether the Data step has shown the reader's notes on the upload.
    inactive_examples: by key, the projects of examples that were viewed earlier.
    latest_switch: the one change of project that can be undone. Other changes are in each project's own history.
    """

    upload_project: Project | None = None
    example_project: Project | None = None
    upload_count: int = 0
    has_seen_notes: bool = False
    inactive_examples: dict[str, Project] = field(default_factory=dict)
    latest_switch: ProjectSwitch | None = None
    pending_file: PendingFile | None = None
    replacement_notice: ReplacementNotice | None = None

    @property
    def projects(self) -> list[Project]:
        """Every project that the session refers to."""
        projects = [self.upload_project, self.example_project, *self.inactive_examples.values()]
        return list(dict.fromkeys(filter(None, [*projects, *(self.latest_switch or ())])))

    def activate_project(self, project: Project) -> Project | None:
        """Make `project` the upload or the example, according to its source. Return the project that it displaces."""
        source = project.spec.source
        if isinstance(source, ExampleSource):
            displaced = self.example_project
            self.example_project = project
            if displaced and isinstance(displaced.spec.source, ExampleSource):
                self.inactive_examples[displaced.spec.source.key] = displaced
            self.inactive_examples.pop(source.key, None)
        else:
            displaced = self.upload_project
            self.upload_project = project
            self.has_seen_notes = False
        if displaced is None or displaced is project:
            return None
        displaced.release_memory()
        return displaced

    def switch_project(self, project: Project) -> None:
        """Activate `project`, as a change that can be undone."""
        if displaced := self.activate_project(project):
            self.latest_switch = ProjectSwitch(displaced, project)

    def can_undo(self, project: Project) -> bool:
        """Return whether `undo_change` has an effect on `project`."""
        return project.can_undo or bool(self.latest_switch and self.latest_switch.later is project)

    def can_redo(self, project: Project) -> bool:
        """Return whether `redo_change` has an effect on `project`."""
        return project.can_redo or bool(self.latest_switch and self.latest_switch.earlier is project)

    def undo_change(self, project: Project) -> Project:
        """Undo the latest change to `project`, or else the switch to it. Return the project to show."""
        if project.can_undo:
            project.undo_change()
        elif self.latest_switch and self.latest_switch.later is project:
            project = self.latest_switch.earlier
            self.activate_project(project)
        return project

    def redo_change(self, project: Project) -> Project:
        """Redo the latest undone change to `project`, or else the switch from it. Return the project to show."""
        if project.can_redo:
            project.redo_change()
        elif self.latest_switch and self.latest_switch.earlier is project:
            project = self.latest_switch.later
            self.activate_project(project)
        return project


def get_session() -> WorkbenchSession:
    """Return the visitor's session, creating it on first use."""
    session: WorkbenchSession = st.session_state.setdefault(SESSION_KEY, WorkbenchSession())
    return session


def make_widget_key(name: str) -> str:
    """Return the Streamlit key of this page's widget `name`."""
    return f"analyze.{name}"


def bind_callback(name: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Return keywords that make the widget `name` show `value` and pass a new value to `on_change`."""
    return bind_widget(make_widget_key(name), value, on_change)


def bind_edit(
    project: Project, name: str, value: Any, edit: Callable[[AnalysisSpec, Any], AnalysisSpec]
) -> dict[str, Any]:
    """Return keywords that make the widget `name` show `value` and apply `edit` with a new value to `project`."""
    return bind_callback(name, value, lambda new_value: project.update_spec(edit, new_value))


def bind_field(
    project: Project, name: str, value: Any, edit: Callable[..., AnalysisSpec], field: str
) -> dict[str, Any]:
    """Like `bind_edit` with `project`, `name` and `value`, for an `edit` that takes the new value as the keyword `field`."""
    return bind_edit(project, name, value, lambda spec, new_value: edit(spec, **{field: new_value}))
