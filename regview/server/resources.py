"""The process's one memory budget, job pool and session registry, and the thread that maintains them."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import streamlit as st

from regview.server import config
from regview.server.job_pool import JobPool
from regview.server.memory import MemoryBudget, measure_resident_bytes, trim_allocator
from regview.server.sessions import SessionRegistry, get_session_record
from regview.server.streamlit_internals import get_session_handle
lazy from regcore.project import DataFile

_MAINTENANCE_INTERVAL_SECONDS = 1
_WORKER_IDLE_SECONDS = 60
_EVICTION_FRACTION = 0.8  # Above the budget's target, so that a table is not evicted between every two clicks.
_PEAK_BYTES_PER_TEXT_BYTE = 10  # To parse a CSV file, and then to fit and check its first model.
_PEAK_BYTES_PER_CELL = 60
_COMPRESSED_FILE_SIGNATURES = (b"PK", b"PAR1")  # Workbooks, project files and Parquet.
_COMPRESSION_RATIO = 3
_CREATION_LOCK = threading.Lock()
_LOGGER = logging.getLogger(__name__)


class Resources:
    """The shared resources of a server, configured from its environment."""

    def __init__(self) -> None:
        self.sessions = SessionRegistry(st.get_option("server.disconnectedSessionTTL"))
        self.budget = MemoryBudget(config.get_memory_limit_bytes(), self._iterate_evictions)
        self.pool = JobPool(config.get_worker_count(), config.get_job_timeout_seconds(), self.budget)

    def run_maintenance(self) -> None:
        """Release closed sessions and idle workers, evict near the limit, and stop a job above it."""
        if self.sessions.release_closed_sessions():
            trim_allocator()
        self.pool.close_idle_workers(_WORKER_IDLE_SECONDS)
        limit_bytes = self.budget.limit_bytes
        if measure_resident_bytes() > _EVICTION_FRACTION * limit_bytes and self.budget.evict_to_target() > limit_bytes:
            self.pool.stop_newest_job()

    def _iterate_evictions(self) -> Iterator[None]:
        self.pool.close_idle_workers()
        yield
        yield from self.sessions.iterate_evictions(self.budget.queued_threads)


def get_resources() -> Resources:
    """Return the resources of this process."""
    with _CREATION_LOCK:
        return _create_resources()


@contextmanager
def track_run() -> Iterator[None]:
    """Enclose a run of the page: mark its session as recently used, and then release its memory reservation."""
    resources = get_resources()
    record = get_session_record()
    handle = get_session_handle()
    if handle:
        resources.sessions.record_run(record, handle)
    try:
        yield
    finally:
        resources.budget.release_reservation()
        if handle:
            resources.sessions.record_run(record, handle)


def reserve_table_memory(file: DataFile) -> None:
    """Wait until there is memory to parse and analyze `file` in this run. Raises `DataError` if there is none."""
    byte_count = _PEAK_BYTES_PER_TEXT_BYTE * len(file.content)
    if file.content.startswith(_COMPRESSED_FILE_SIGNATURES):
        byte_count = min(_COMPRESSION_RATIO * byte_count, _PEAK_BYTES_PER_CELL * file.limits.cells)
    get_resources().budget.reserve_bytes(byte_count // 2 if file.is_parsed else byte_count)


@cache
def _create_resources() -> Resources:
    resources = Resources()
    threading.Thread(target=_maintain_resources, args=[resources], daemon=True).start()
    return resources


def _maintain_resources(resources: Resources) -> None:
    while True:
        time.sleep(_MAINTENANCE_INTERVAL_SECONDS)
        try:
            resources.run_maintenance()
        except Exception:  # One failure must not end the budget's enforcement.
            _LOGGER.exception("Resource maintenance failed.")
