"""The Streamlit layout that lessons, Analyze and Practice share."""

from collections.abc import Callable
from functools import cache
from types import TracebackType
from typing import Self, override

import streamlit as st

from regcore import DataError
from regcore.formatting import format_list
from regview.catalog import LESSON_PATHS, PAGES
from regview.lessons.context import LessonContext
from regview.lessons.introspection import define_lesson
from regview.live.component import get_live_session, mount_live_view
from regview.live.controller import LiveViewController
from regview.server.streamlit_internals import is_history_navigation
from regview.widgets import browser_actions, site
from regview.widgets.controls import WidgetGroup, open_lazy_popover
from regview.widgets.lesson_storage import sync_settings, sync_shared_data
from regview.widgets.messages import show_message
from regview.widgets.scene_banner import show_scene_banner, show_scene_buttons
from regview.widgets.sharing import show_share_button


def render_lesson(path: str) -> None:
    """Render the lesson `path` from the declarations in its page file."""
    with PageLayout(path) as layout:
        define_lesson(layout)


class PageLayout(LessonContext):
    """Renders the page `path` inside a `with` block, in a fixed order that is independent of the order of the calls.

    A `DataError` inside the block becomes a warning, and leaving the block writes the URL. Reset clears the settings
    and calls `on_reset`, for a page that has other state. `body` is the container of the live view, and
    `actions` that of the heading's buttons.
    """

    toolbar: WidgetGroup
    options: WidgetGroup

    def __init__(self, path: str, on_reset: Callable[[], None] | None = None) -> None:
        super().__init__(path, st.session_state)
        self.on_reset = on_reset
        self._keeps_url = False
        self._load_url()
        self.has_restored_settings = sync_settings(
            path, self.settings, st.query_params.to_dict(), just_arrived=st.session_state["just_arrived"]
        )
        sync_shared_data(self.shared_data)

        st.set_page_config(page_title=f"{self.page.title} · {site.APP_NAME}")
        with st.container(key="presenting" if self.is_presenting else "lesson", gap="xsmall"):
            with st.container(key="heading", horizontal=True, vertical_alignment="center"):
                st.title(self.page.title, anchor=False, width="content")
                show_message(self.page.question, "quiet")
                self.actions = st.container(horizontal=True, width="content", key="actions")
            tab_bar = st.container(key="views")
            control_bar = st.container(key="controls", horizontal=True, vertical_alignment="center")
            self.messages = st.container(gap="xsmall")
            self.body = st.container(key="body")
            self._footer = st.container(key="prose")
        toolbar = control_bar.container(horizontal=True, vertical_alignment="center", width="content")
        self.tabs = WidgetGroup(path, self.settings, lambda: tab_bar)
        self.toolbar = WidgetGroup(path, self.settings, lambda: toolbar, is_toolbar=True)
        self.options = WidgetGroup(path, self.settings, cache(lambda: open_lazy_popover("Options", control_bar)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if error and not isinstance(error, DataError):
            return False
        if not get_live_session().is_dragging:  # Removing the banner would move the figure under the pointer.
            self.close_changed_scene()
        with self.messages:
            show_scene_banner(self.scenes)
            if self.scenes.current and self.shared_data.upload_selection.is_selected:
                show_message("This scene uses the lesson's example. Close it to return to your table.", "quiet")
            if ignored := self.settings.collect_ignored():
                message = f"Part of this link was not understood and is back at its default: {format_list(ignored)}."
                show_message(message, "warning")
            if error:
                show_message(str(error), "warning")
        with self._footer:
            self._show_footer()
        link = {
            name: text for name, text in self.settings.get_declared().items() if not self.upload_key or name == "view"
        }
        with self.actions:
            self._show_actions(link)
        if self.is_presenting:
            link["present"] = "1"
            site.apply_stylesheet("presenting.css")
        self._write_url(link)
        return True

    @override
    def _mount_controller(self, controller: LiveViewController) -> None:
        if not get_live_session().is_dragging:
            self.close_changed_scene()  # The packet names the scene.
        with self.body:
            mount_live_view(self.page.path, controller)

    def _show_footer(self) -> None:
        # Each section always has a container, so that the later ones keep their position between runs.
        with st.container():
            for credit in self.credits:
                show_message(credit, "quiet")
        with st.container():
            if self.page.scenes:
                show_scene_buttons(self.scenes)
        with st.container():
            if self.render_math and self.render_script:
                _show_lazy_section("The math", self.render_math, st.markdown)
                _show_lazy_section("Python", self.render_script, st.code)
        if self.page.path in LESSON_PATHS:
            next_page = list(PAGES.values())[list(PAGES).index(self.page.path) + 1]
            practice_page = site.get_streamlit_page("practice")
            with st.container(horizontal=True, key="onward"):
                st.page_link(practice_page, label="Practice this lesson", query_params={"topics": self.page.path})
                st.page_link(site.get_streamlit_page(next_page.path), label=f"Next: {next_page.title} →")

    def _show_actions(self, link: dict[str, str]) -> None:
        st.button("Reset", type="tertiary", on_click=self._reset_page)
        show_share_button(link, shows_upload=bool(self.upload_key))
        st.button(
            "Stop presenting" if self.is_presenting else "Present",
            key="present",
            type="tertiary",
            on_click=st.session_state.update,
            args=[{"presenting": not self.is_presenting}],
        )
        if self.is_presenting:
            browser_actions.bind_escape_key("present")

    def _reset_page(self) -> None:
        if self.page.path in LESSON_PATHS:
            self.shared_data.upload_selection.is_selected = False
        self.settings.load_link({})
        if self.on_reset:
            self.on_reset()

    def _load_url(self) -> None:
        """Load the settings from the URL on arrival and on Back or Forward. At other times the URL may be stale."""
        link = st.query_params.to_dict()
        if (st.session_state.get("just_arrived") and link) or is_history_navigation():
            st.session_state["presenting"] = link.pop("present", "") == "1"
            self.settings.load_link(link)
            scene = self.scenes.current if link.keys() <= {"scene", "answer"} else None
            if scene:
                chosen_index = self.scenes.chosen_index
                self.scenes.open_scene(scene)
                if chosen_index is not None:
                    self.scenes.choose_option(chosen_index)
                self._keeps_url = True  # Expanding it would add a history entry that Back could never get past.
        self.settings.declared_names = set()

    def _write_url(self, link: dict[str, str]) -> None:
        is_deferred = self._keeps_url or get_live_session().is_dragging
        if link != st.query_params.to_dict() and (self.upload_key or not is_deferred):
            st.query_params.from_dict(link)
        self.settings.link = st.query_params.to_dict()


def _show_lazy_section(title: str, render_text: Callable[[], str], show_text: Callable[[str], object]) -> None:
    section = st.expander(title, key=f"open.{title}", on_change="rerun")
    if section.open:
        with section:
            try:
                show_text(render_text())
            except DataError as error:
                show_message(str(error), "note")
