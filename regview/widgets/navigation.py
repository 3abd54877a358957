"""The app's root: the navigation menu, the favicon, the style sheet and the current page."""

from collections.abc import Callable
from functools import cache

import streamlit as st

from regview.catalog import IMPORT_LOCK, PAGES
from regview.live.component import lock_live_session, preload_scripts
from regview.server.config import configure_process
from regview.server.page_modules import import_page
from regview.server.resources import track_run
from regview.widgets.site import APP_NAME, apply_stylesheet, get_streamlit_page, read_asset
from regview.widgets.storage import sync_storage

# Deferred until `configure_process` has limited NumPy's threads and the browser is downloading plotly.js.
lazy from regview.widgets.page_layout import render_lesson


def render_app() -> None:
    """Render the page that the URL names.

    Under streamlit_app.py, until `st.navigation` has run once, Streamlit answers a direct link by running the
    matching file in pages/ instead. So each page file calls this too, and pages are registered as functions.
    """
    configure_process()
    st.set_page_config(page_icon=read_asset("icon.svg"), layout="wide")
    with st.empty():
        if "page" not in st.session_state:
            preload_scripts()
    pages_by_group = {"": [st.Page(_make_page_function("home"), title=APP_NAME, default=True)]}
    for page in PAGES.values():
        pages_by_group.setdefault(page.group, []).append(get_streamlit_page(page.path, _make_page_function(page.path)))
    current_page = st.navigation(pages_by_group, position="top")
    apply_stylesheet("style.css")
    with track_run(), sync_storage():
        st.session_state["just_arrived"] = st.session_state.get("page") != current_page.url_path
        st.session_state["page"] = current_page.url_path
        with lock_live_session(just_arrived=st.session_state["just_arrived"]):
            current_page.run()


@cache
def _make_page_function(path: str) -> Callable[[], None]:
    def render() -> None:
        module = import_page(path)
        if hasattr(module, "define_view"):
            _import_lesson_renderer()(path)
        else:
            module.render()

    return render


@cache
def _import_lesson_renderer() -> Callable[[str], None]:
    with IMPORT_LOCK:  # Reading the name runs its lazy import, which must not race with another session's imports.
        return render_lesson
