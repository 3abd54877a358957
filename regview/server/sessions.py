"""Tracks each visitor's session, so that the memory of idle and closed ones can be released."""

import gc
import threading
import time
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol
from weakref import WeakSet

import streamlit as st

from regview.server.job_pool import Job

_SESSION_KEY = "session_record"
_DISCONNECTION_GRACE_SECONDS = 10  # A browser reconnects sooner than this after a brief network fault.
_MIN_IDLE_SECONDS_TO_CLEAR = 30  # Restoring a cleared session uploads its files again.


class SessionHandle(Protocol):
    """The server's side of one session. Any thread may use it."""

    @property
    def is_connected(self) -> bool: ...

    @property
    def is_running(self) -> bool: ...

    def clear_state(self) -> None: ...


@dataclass(eq=False)
class SessionRecord:
    """What a session's runs declare about its memory.

    is_stored: whether the browser can restore everything in the session.
    release_tables: drops the parsed tables and fits, which the next run recomputes. None if there is no upload.
    has_tables: whether the session has run since `release_tables` was last called.
    thread: the thread of the latest run.
    """

    is_stored: bool = False
    release_tables: Callable[[], None] | None = None
    has_tables: bool = False
    jobs: WeakSet[Job[Any]] = field(default_factory=WeakSet)
    thread: threading.Thread | None = None
    last_run_time: float = 0
    disconnection_time: float | None = None


def get_session_record() -> SessionRecord:
    """Return the current session's record, creating it on first use."""
    record: SessionRecord = st.session_state.setdefault(_SESSION_KEY, SessionRecord())
    return record


def set_stored(is_stored: bool) -> None:
    """Declare whether the browser has stored the whole current session. Only then may it be cleared early."""
    get_session_record().is_stored = is_stored


class SessionRegistry:
    """The sessions of a process. A disconnected one is cleared after `expiry_seconds` of `clock`, stored or not."""

    def __init__(self, expiry_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._expiry_seconds = expiry_seconds
        self._clock = clock
        self._handles: dict[SessionRecord, SessionHandle] = {}

    def record_run(self, record: SessionRecord, handle: SessionHandle) -> None:
        """Note that the session of `record` and `handle` is starting or ending a run in this thread."""
        record.thread = threading.current_thread()
        record.last_run_time = self._clock()
        record.disconnection_time = None
        record.has_tables = True
        self._handles[record] = handle

    def release_closed_sessions(self) -> bool:
        """Stop the jobs of disconnected sessions and release their memory. Return whether any was released."""
        is_released = False
        for record, handle in self._handles.copy().items():
            if handle.is_connected or handle.is_running:
                record.disconnection_time = None
                continue
            if record.disconnection_time is None:
                record.disconnection_time = self._clock()
            elapsed_seconds = self._clock() - record.disconnection_time
            if elapsed_seconds < _DISCONNECTION_GRACE_SECONDS:
                continue
            for job in list(record.jobs):
                job.stop("The computation was stopped because the connection was lost.")
            is_released |= _release_tables(record)
            if (record.is_stored and record.release_tables) or elapsed_seconds >= self._expiry_seconds:
                is_released |= record.release_tables is not None
                self._clear_session(record, handle)
        if is_released:
            gc.collect()
        return is_released

    def iterate_evictions(self, queued_threads: Container[threading.Thread | None] = ()) -> Iterator[None]:
        """Release idle sessions' tables and then clear the stored sessions, least recently used first.

        A run that waits for memory in one of `queued_threads` counts as idle. Yields after each session.
        """
        sessions = sorted(self._handles.copy().items(), key=lambda item: item[0].last_run_time)
        for record, handle in sessions:
            is_idle = not handle.is_running or record.thread in queued_threads
            if is_idle and _release_tables(record):
                yield
        for record, handle in sessions:
            if self._can_clear_session(record, handle):
                self._clear_session(record, handle)
                gc.collect()  # A page's callbacks form cycles, which refer to its files.
                yield

    def _can_clear_session(self, record: SessionRecord, handle: SessionHandle) -> bool:
        if not (record.is_stored and record.release_tables) or handle.is_running:
            return False
        is_idle = self._clock() - record.last_run_time >= _MIN_IDLE_SECONDS_TO_CLEAR
        return not handle.is_connected or (is_idle and not any(job.is_active for job in list(record.jobs)))

    def _clear_session(self, record: SessionRecord, handle: SessionHandle) -> None:
        self._handles.pop(record, None)
        for job in list(record.jobs):
            job.stop()
        record.release_tables = None
        handle.clear_state()


def _release_tables(record: SessionRecord) -> bool:
    release_tables = record.release_tables
    if not (release_tables and record.has_tables):
        return False
    record.has_tables = False
    release_tables()
    return True
