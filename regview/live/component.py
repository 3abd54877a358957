"""Mounts the live component in a Streamlit page, and receives the events that rerun the page."""

import contextlib
import json
from collections.abc import Callable, Iterator

import streamlit as st
from streamlit.components.v1 import declare_component

from regview.figures.plotly_bundle import get_bundle_directory
from regview.live import assets, websocket
from regview.live.session import LiveSession, ViewController

_SESSION_KEY = "live_session"


def get_live_session() -> LiveSession:
    """Return the current page's session. Valid inside `lock_live_session`."""
    return st.session_state[_SESSION_KEY]


@contextlib.contextmanager
def lock_live_session(*, just_arrived: bool) -> Iterator[None]:
    """Block websocket events while the page script runs. If `just_arrived` on this page, start a new session."""
    if _SESSION_KEY in st.session_state:
        with get_live_session().lock:
            get_live_session().controller = None
    if just_arrived:
        st.session_state[_SESSION_KEY] = LiveSession()
    with get_live_session().lock:
        yield


def preload_scripts() -> None:
    """Have the browser fetch plotly.js while the server is still computing the first page."""
    _register_component()(key="preload", data="preload")


def mount_live_view(name: str, controller: ViewController) -> None:
    """Show the view of `controller`. The browser keeps the component's elements while `name` stays the same."""
    key = f"live-view.{name}"
    session = get_live_session()

    def handle_message() -> None:
        message = st.session_state[key].get("message")
        if message:
            with session.lock:
                session.apply_message(message, controller)

    session.controller = controller
    _register_component()(key=key, data=controller.build_packet(session), on_message_change=handle_message)


@st.cache_resource(show_spinner=False)
def register_storage_component() -> Callable[..., object]:
    """Return the function that mounts static/storage_main.js."""
    return _register_module("browser_storage", assets.STORAGE_ENTRY_POINT_URL, None)


@st.cache_resource(show_spinner=False)
def register_actions_component() -> Callable[..., object]:
    """Return the function that mounts static/browser_actions.js."""
    return _register_module("browser_actions", assets.ACTIONS_ENTRY_POINT_URL, None)


@st.cache_resource(show_spinner=False)
def _register_component() -> Callable[..., object]:
    endpoints = {
        "plotly": assets.PLOTLY_URL,
        "websocket": websocket.WEBSOCKET_PATH if websocket.ROUTE_AVAILABLE.is_set() else None,
    }
    return _register_module("live_view", assets.ENTRY_POINT_URL, endpoints)


def _register_module(name: str, url: str, options: object) -> Callable[..., object]:
    """Register the component `name`, which calls `renderComponent` in the module at `url` with `options`."""
    # These two are never rendered. Declaring a component is Streamlit's public way to serve a package's directory.
    declare_component(assets.STATIC_COMPONENT_NAME, path=assets.STATIC_DIRECTORY)
    declare_component(assets.PLOTLY_COMPONENT_NAME, path=get_bundle_directory())
    # Streamlit resends this source with every rerun, so it only imports the real code.
    # Without a line break, Streamlit would take it for a file path.
    loader_source = (
        f'export default async component => (await import(new URL("{url}", document.baseURI)))\n'
        f".renderComponent(component, {json.dumps(options)})"
    )
    return st.components.v2.component(name, js=loader_source, isolate_styles=False)
