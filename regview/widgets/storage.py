"""Connects a session's `BrowserStore` to its page: restores before the page renders, and saves around it.

A page that was loaded anew renders at once, and the browser sends its snapshot afterwards, if it has one. A page that
outlived its session stays on screen while the new session is restored. The input that revealed the loss is replayed.
"""

import contextlib
import struct
import time
from collections.abc import Iterator
from typing import Any

import streamlit as st

from regview.catalog import PAGES
from regview.live.component import register_storage_component
from regview.server.config import get_limits
from regview.server.page_modules import import_page
from regview.server.sessions import set_stored
from regview.server.streamlit_internals import get_unclaimed_widget_states, request_rerun_with
from regview.state.browser_store import BrowserStore
from regview.state.storage_protocol import MAX_CHUNK_SIZE
lazy from regcore import DataError
lazy from regview.widgets.messages import show_message

_STORE_KEY = "browser_store"
_PENDING_INPUT_KEY = "browser_store.pending_input"
_REPLAY_KEY = "browser_store.is_replaying"
_REPLY_TIMEOUT_SECONDS = 30
_POLL_INTERVAL_SECONDS = 0.01
_ERROR_CAUSES = frozendict(full="This browser's storage is full", refused="This browser does not allow storage")


def get_store() -> BrowserStore:
    """Return the session's store. Valid inside `sync_storage`."""
    return st.session_state[_STORE_KEY]


def is_replaying_input() -> bool:
    """Return whether this run applies input that arrived before the session was restored."""
    return bool(st.session_state.get(_REPLAY_KEY))


@contextlib.contextmanager
def sync_storage() -> Iterator[None]:
    """Restore what the browser has sent, let the block render the page, and save the result.

    An entry is passed to `restore_entry` in the page file whose path is the name of its collection.
    """
    state = st.session_state
    if _STORE_KEY not in state:
        widget_states = get_unclaimed_widget_states()
        state[_STORE_KEY] = BrowserStore(get_limits().megabytes * 2**20)
        if widget_states:  # Only a page that an earlier session rendered has widgets before the first run.
            state[_PENDING_INPUT_KEY] = widget_states
    store = get_store()
    set_stored(False)
    is_waiting = store.is_transferring or (_PENDING_INPUT_KEY in state and not store.has_snapshot)
    if is_waiting and _PENDING_INPUT_KEY in state:
        state[_PENDING_INPUT_KEY] |= get_unclaimed_widget_states()
    _restore_entries(store)
    # Saving before the page, too, keeps a callback's change even if the page then takes long or fails.
    _mount_component("storage-channel", "channel", store.build_packet(is_waiting=is_waiting))
    if is_waiting:
        _wait_for_reply(store)

    yield

    _mount_component("storage-result", "result", store.build_packet())
    for digest, content in store.unsaved_files.items():
        _mount_file(digest, content)
    set_stored(not store.unsaved_files and not store.error)
    pending_input = state.pop(_PENDING_INPUT_KEY, None)
    state[_REPLAY_KEY] = pending_input is not None
    if pending_input is not None:
        request_rerun_with(pending_input.values())


def show_stored_entries(collection: str, heading: str) -> None:
    """List the browser's other entries in `collection` under `heading`, to open or remove. An empty list is hidden.

    The browser draws the list, so the server learns nothing about an entry until it is opened.
    """
    _mount_component(f"stored-entries.{collection}", "list", {"collection": collection, "heading": heading})


def show_storage_warning(consequence: str) -> None:
    """If the browser could not save, show the cause followed by `consequence`."""
    error = get_store().error
    if error:
        show_message(f"{_ERROR_CAUSES[error]}, so {consequence}", "warning")


def _mount_component(key: str, role: str, content: dict[str, Any]) -> None:
    def handle_message() -> None:
        if message := st.session_state[key].get("message"):
            get_store().handle_message(message)

    register_storage_component()(key=key, data={"role": role, **content}, on_message_change=handle_message)


def _mount_file(digest: str, content: bytes) -> None:
    """Send `content` in chunks, because Streamlit limits the size of a message. storage_main.js reads the header."""
    for offset in range(0, max(len(content), 1), MAX_CHUNK_SIZE):
        header = digest.encode() + struct.pack("<II", offset, len(content))
        chunk = content[offset : offset + MAX_CHUNK_SIZE]
        register_storage_component()(key=f"storage-file.{digest}.{offset}", data=header + chunk)


def _restore_entries(store: BrowserStore) -> None:
    for transfer in store.complete_transfers:
        module = import_page(transfer.collection) if transfer.collection in PAGES else None
        if module and hasattr(module, "restore_entry"):
            try:
                module.restore_entry(transfer)
            except DataError as error:
                store.restore_errors[transfer.collection] = str(error)
        store.finalize_transfer(transfer)  # Last, so that a run that is interrupted leaves it to the next.


def _wait_for_reply(store: BrowserStore) -> None:
    """Block until the browser's reply interrupts this run. A run that finished would clear the page on screen."""
    deadline = time.monotonic() + _REPLY_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        time.sleep(_POLL_INTERVAL_SECONDS)
        st.session_state.get(_STORE_KEY)  # Streamlit interrupts a run only inside its own calls.
    store.cancel_transfers("The browser did not send it in time. Open it again from your recent work.")
