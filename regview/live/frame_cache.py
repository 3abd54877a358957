"""Encoded frames shared between sessions, because a class opens the same scenes at the same time."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

MAX_ENTRIES = 48


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    packet: bytes | None = None


def get_cached_frames(cache_key: str, build_packet: Callable[[], bytes]) -> bytes:
    """Return the packet for `cache_key`. On a miss, one caller runs `build_packet` while concurrent ones wait."""
    entry = _get_entry(cache_key)
    with entry.lock:
        if entry.packet is None:
            entry.packet = build_packet()
        return entry.packet


def clear_frame_cache() -> None:
    """Remove every entry."""
    _get_entry.cache_clear()


@lru_cache(maxsize=MAX_ENTRIES)
def _get_entry(cache_key: str) -> _Entry:
    return _Entry()
