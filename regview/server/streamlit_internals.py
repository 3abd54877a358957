"""The only module that uses Streamlit's private API. Review it when the pinned Streamlit version changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamlit import net_util
from streamlit.delta_generator import DeltaGenerator
from streamlit.file_util import get_static_dir
from streamlit.proto.WidgetStates_pb2 import WidgetState, WidgetStates
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx
from streamlit.runtime.state import SessionState
from streamlit.runtime.state.session_state import Serialized
lazy from streamlit.web import cli
lazy from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

type Container = DeltaGenerator  # What `st.container`, `st.columns` and `st.empty` return.

# On a page other than the root, Streamlit's frontend otherwise probes for its server with a request that fails.
BACKEND_URL_SCRIPT = 'window.__streamlit = {BACKEND_BASE_URL: new URL(".", location).href}'
FRONTEND_SCRIPTS_PATH = "static/js"  # Relative to both the base URL and `get_frontend_directory()`.


@dataclass(frozen=True)
class StreamlitSessionHandle:
    """Inspects and clears `session` of `runtime` from any thread."""

    runtime: Runtime
    session: AppSession

    @property
    def is_connected(self) -> bool:
        return self.runtime.is_active_session(self.session.id)

    @property
    def is_running(self) -> bool:
        return self.session._scriptrunner is not None

    def clear_state(self) -> None:
        """Drop the session's state, callbacks and files, so that its next run is like a new session's first."""
        self.session._session_state = SessionState()
        self.session._fragment_storage.clear()
        self.runtime.uploaded_file_mgr.remove_session_files(self.session.id)
        self.runtime.media_file_mgr.clear_session_refs(self.session.id)
        self.runtime.media_file_mgr.remove_orphaned_files()
        self.runtime.dataframe_source_mgr.clear_all_for_session(self.session.id)


def get_session_handle() -> StreamlitSessionHandle | None:
    """Return a handle on the current session, or None if no browser is connected to it, as under `AppTest`."""
    context = get_script_run_ctx()
    runtime = Runtime.instance()
    session_manager = getattr(runtime, "_session_mgr", None)  # AppTest's mock runtime has none.
    info = session_manager.get_active_session_info(context.session_id) if session_manager and context else None
    return StreamlitSessionHandle(runtime, info.session) if info else None


def is_history_navigation() -> bool:
    """Return whether the browser's Back or Forward button triggered the current script run."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def get_unclaimed_widget_states() -> dict[str, WidgetState]:
    """Return, by widget id, the values that the browser sent for widgets that this session has not created."""
    context = get_script_run_ctx()
    states = context.session_state._state._new_widget_state.states if context else {}
    return {widget_id: state.value for widget_id, state in states.items() if isinstance(state, Serialized)}


def request_rerun_with(widget_states: Iterable[WidgetState]) -> None:
    """Run the page again as if the browser had sent `widget_states`. Make this the current run's last Streamlit call."""
    context = get_script_run_ctx()
    if context and context.script_requests:
        rerun_data = RerunData(
            query_string=context.query_string,
            widget_states=WidgetStates(widgets=widget_states),
            page_script_hash=context.page_script_hash,
            context_info=context.context_info,
        )
        context.script_requests.request_rerun(rerun_data)


def remove_uploaded_file(file_id: str) -> None:
    """Free the current session's upload `file_id`, which Streamlit would keep until the session ends."""
    context = get_script_run_ctx()
    if context is not None:
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]


def is_origin_allowed(origin: str | None, host: str | None) -> bool:
    """Apply the policy of Streamlit's own websocket to the request headers `origin` and `host`."""
    return _is_origin_allowed(origin, host)


def disable_address_lookups() -> None:
    """Keep Streamlit from asking external hosts for this machine's addresses before it rejects a foreign origin."""
    for function_name in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, function_name, lambda: None)


def get_frontend_directory() -> Path:
    """Return the directory of Streamlit's index.html."""
    return Path(get_static_dir())


def run_streamlit_command(arguments: Sequence[str]) -> None:
    """Run the `streamlit` command with `arguments` in this process."""
    cli.main(arguments)
