"""The memory budget of the server and its workers: measurement, and admission of work that needs more."""

import ctypes
import os
import platform
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import psutil
lazy import pyarrow as pa

lazy from regcore.errors import DataError

_TARGET_FRACTION = 0.7  # The rest of the budget absorbs what has no reservation, such as uploads in transit.
_MIN_RESERVATION_BYTES = 4_000_000  # Smaller work is never delayed, and pays for no measurement.
_QUEUE_TIMEOUT_SECONDS = 90
_POLL_INTERVAL_SECONDS = 0.02
_M_ARENA_MAX = -8  # From malloc.h.


def measure_resident_bytes(process: psutil.Process | None = None) -> int:
    """Return the resident size of `process`, by default this one, and its Python workers."""
    process = process or psutil.Process()
    byte_count = process.memory_info().rss
    for child in process.children(recursive=True):
        with suppress(psutil.Error):  # A worker may exit at any time.
            if "python" in child.name().lower():  # The browser that the launcher opens is a child too.
                byte_count += child.memory_info().rss
    return int(byte_count)


def configure_allocator() -> None:
    """Make freed memory available to `trim_allocator`. Call this before pyarrow is imported."""
    # Arrow's own allocator, and each further glibc arena, keeps tens of megabytes that trimming cannot release.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def trim_allocator() -> None:
    """Return freed memory to the operating system. glibc otherwise keeps most of it."""
    pa.system_memory_pool().release_unused()


class MemoryBudget:
    """Keeps the result of `measure_bytes` under `limit_bytes`, and under `target_bytes` where eviction can.

    `iterate_evictions` yields after each thing that it frees, starting with the cheapest to restore.
    """

    def __init__(
        self,
        limit_bytes: int,
        iterate_evictions: Callable[[], Iterator[None]],
        measure_bytes: Callable[[], int] = measure_resident_bytes,
    ) -> None:
        self.limit_bytes = limit_bytes
        self.target_bytes = int(_TARGET_FRACTION * limit_bytes)
        self._iterate_evictions = iterate_evictions
        self._measure_bytes = measure_bytes
        self._admission_lock = threading.Lock()
        self._eviction_lock = threading.Lock()
        self._reservations: dict[threading.Thread, int] = {}
        self.queued_threads: set[threading.Thread] = set()  # Those behind the one that is being admitted.

    def reserve_bytes(self, byte_count: int) -> None:
        """Block until `byte_count` more bytes fit, and reserve them until this thread calls `release_reservation`.

        Work runs concurrently below `target_bytes`, and one at a time above it. Raises `DataError` if it would exceed
        `limit_bytes` even alone, or if the queue times out.
        """
        thread = threading.current_thread()
        if byte_count < _MIN_RESERVATION_BYTES:
            return
        if thread in self._reservations:  # Queueing behind threads that wait for this one would deadlock.
            self._reservations[thread] = max(byte_count, self._reservations[thread])
            return
        deadline = time.monotonic() + _QUEUE_TIMEOUT_SECONDS
        self.queued_threads.add(thread)
        with self._admission_lock:
            self.queued_threads.remove(thread)
            while time.monotonic() < deadline:
                reserved_bytes = self._sum_reservations()
                if reserved_bytes:
                    is_admitted = self._measure_bytes() + reserved_bytes + byte_count <= self.target_bytes
                else:
                    is_admitted = self.evict_to_target(byte_count) + byte_count <= self.limit_bytes
                if is_admitted:
                    self._reservations[thread] = byte_count
                    return
                if not reserved_bytes:
                    break
                time.sleep(_POLL_INTERVAL_SECONDS)
        raise DataError(
            "This server does not have enough free memory for that now. "
            "Try again in a minute, use a smaller table, or run Regression Lab on your own computer."
        )

    def release_reservation(self) -> None:
        """Release this thread's reservation, if it has one."""
        self._reservations.pop(threading.current_thread(), None)

    def evict_to_target(self, byte_count: int = 0) -> int:
        """Evict until `byte_count` more bytes fit under `target_bytes`, or nothing is left. Return the bytes in use."""
        with self._eviction_lock:
            used_bytes = self._measure_bytes()
            if used_bytes + byte_count <= self.target_bytes:
                return used_bytes
            evictions = self._iterate_evictions()
            while True:
                trim_allocator()
                used_bytes = self._measure_bytes()
                if used_bytes + byte_count <= self.target_bytes:
                    return used_bytes
                try:
                    next(evictions)
                except StopIteration:
                    return used_bytes

    def _sum_reservations(self) -> int:
        for thread in list(self._reservations):
            if not thread.is_alive():  # A run can end in a widget's callback, before the page releases anything.
                self._reservations.pop(thread, None)
        return sum(self._reservations.copy().values())
