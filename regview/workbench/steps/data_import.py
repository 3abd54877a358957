"""Opening a table: an upload, pasted cells or an example."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from regcore import datasets
from regcore.project import DataFile, ExampleSource, Project, edits
from regview.formatting import escape_markdown
from regview.server.config import get_limits
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.widgets.session import set_upload
from regview.workbench.link import apply_link, write_link
from regview.workbench.link_values import make_choice_parser
from regview.workbench.session import UPLOAD_OPTION, FileAction, bind_callback, get_session, make_widget_key
from regview.workbench.shared_table import publish_upload
from regview.workbench.steps import autosave, project_controls
from regview.workbench.steps.uploaders import Width, show_file_input, show_paste_input
from regview.workbench.steps.widgets import show_table
from regview.workbench.tables import DisplayTable

# Anscombe's quartet is four tables in one.
EXAMPLE_TITLES = frozendict({key: title for key, title in datasets.TITLES.items() if key != "anscombe"})

_FEATURED_EXAMPLES = ("auto", "penguins", "wages", "challenger")
_SAMPLE_TABLE = DisplayTable(
    "What a table looks like",
    pd.DataFrame(
        {"area": [62, 85, 71], "district": ["North", "South", "North"], "rent": [940, 1310, None]},
        pd.Index([2, 3, 4], name="Row"),
    ),
    "Names go at the top, and each case has a row. Leave the target blank in rows to predict, as with the last rent.",
)


def open_project(layout: PageLayout) -> Project | None:
    """Return the project that the settings of `layout` select. If there is none, show the start page."""
    autosave.sync_projects(layout)
    project_controls.process_pending_file(layout)
    is_from_link = "data" in layout.settings.unvalidated_names
    key = layout.settings.read_value("data", make_choice_parser(EXAMPLE_TITLES), UPLOAD_OPTION)
    if key != UPLOAD_OPTION:
        return _open_example(layout, key, is_from_link)
    project = get_session().upload_project
    if project is None or project.file is None:
        project_controls.show_project_actions(layout, None)
        project_controls.show_file_notices(layout, None)
        with layout.body:
            _show_start_page(layout)
        return None
    layout.upload_key = project.file.key
    with layout.body, st.spinner("Reading the file"):
        publish_upload(project)
    return project


def reset_project(layout: PageLayout, project: Project) -> None:
    """Return `project` to its default analysis, and keep it selected in `layout`, so that Undo is at hand."""
    get_session().has_seen_notes = False
    project.update_spec(edits.reset_analysis)
    project_controls.select_project(layout, project)


def show_data_selector(layout: PageLayout, project: Project) -> None:
    """Add to the toolbar of `layout` a menu of the upload and the examples, and popovers for a file after `project`."""
    session = get_session()
    file = session.upload_project.file if session.upload_project else None
    titles = {UPLOAD_OPTION: file.source.name if file else "Your own", **EXAMPLE_TITLES}
    layout.toolbar.add_menu("data", "Data", titles, on_change=layout.settings.clear_data_bound)
    with layout.toolbar.get_container():
        project_controls.show_replace_control(project)
    with layout.toolbar.get_container(), st.popover("New file", key=make_widget_key(f"new.{session.upload_count}")):
        show_uploader("Upload a table", _enqueue_new_file, width=420)
        if file:
            st.button("Remove my data", on_click=partial(_remove_upload, layout))
        autosave.show_recent_work()


def show_uploader(label: str, on_file: Callable[[DataFile], None], width: Width = "stretch") -> None:
    """Show an uploader with `label` and a box to paste into, both `width` wide. Either passes its file to `on_file`."""
    limits = get_limits()
    show_file_input("file", label, on_file, limits.megabytes, width)
    show_message(
        f"CSV, Excel, ODS, Parquet, SPSS, Stata or SAS, up to {limits.rows:,} rows. "
        "Your work is saved in this browser, not on the server.",
        "quiet",
    )
    show_paste_input("paste", on_file, width)


def _open_example(layout: PageLayout, key: str, is_from_link: bool) -> Project:
    session = get_session()
    project = session.example_project
    if project is None or project.spec.source != ExampleSource(key):
        project = session.inactive_examples.get(key) or Project.from_example(key, get_limits())
        session.activate_project(project)
    table = project.analysis.table
    if is_from_link:
        is_unchanged = not (project.can_undo or project.can_redo) and project.spec == edits.reset_analysis(project.spec)
        project.update_spec(apply_link, layout.settings, table)
        if is_unchanged:  # The link is the starting point, not a change that the visitor made.
            project.clear_history()
    write_link(layout.settings, project.spec, table)
    return project


def _show_start_page(layout: PageLayout) -> None:
    select_example = partial(layout.settings.write_value, "data")
    autosave.show_recent_work()
    upload_column, example_column = st.columns([3, 2], gap="large")
    with upload_column:
        st.subheader("Bring your own table", anchor=False)
        show_uploader("Upload it just as you saved it", _enqueue_new_file)
    with example_column:
        st.subheader("Or try an example", anchor=False)
        show_message(
            "A first model appears at once. Then check it, compare it, predict, and take away a report.", "quiet"
        )
        with st.container(horizontal=True):
            for key in _FEATURED_EXAMPLES:
                st.button(escape_markdown(EXAMPLE_TITLES[key]), on_click=partial(select_example, key))
            st.selectbox(
                "Example",
                [key for key in EXAMPLE_TITLES if key not in _FEATURED_EXAMPLES],
                index=None,
                format_func=EXAMPLE_TITLES.__getitem__,
                placeholder="More examples",
                label_visibility="collapsed",
                width=220,
                **bind_callback("example", None, select_example),
            )
        show_table(_SAMPLE_TABLE)


def _enqueue_new_file(file: DataFile) -> None:
    project_controls.enqueue_file(FileAction.NEW_ANALYSIS, file)


def _remove_upload(layout: PageLayout) -> None:
    session = get_session()
    session.upload_project = None
    session.latest_switch = None
    session.pending_file = None
    session.replacement_notice = None
    set_upload(None)
    layout.settings.clear_data_bound()
    layout.settings.write_value("data", UPLOAD_OPTION, default=UPLOAD_OPTION)
