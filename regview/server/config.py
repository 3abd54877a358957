"""Process-wide configuration, and the settings that differ between a personal computer and a shared server."""

import ipaddress
import os
import socket
from functools import cache
from urllib.parse import urlsplit

from starlette.formparsers import MultiPartParser
lazy import psutil

lazy from regcore.limits import HOSTED, LOCAL, Limits
lazy from regview.server.memory import configure_allocator
lazy from regview.server.streamlit_internals import disable_address_lookups

LIMITS_ENV_VAR = "REGRESSION_LAB_LIMITS"
ROOM_ADDRESS_ENV_VAR = "REGRESSION_LAB_ROOM_ADDRESS"
MEMORY_ENV_VAR = "REGRESSION_LAB_MEMORY_MB"
WORKERS_ENV_VAR = "REGRESSION_LAB_WORKERS"
JOB_TIMEOUT_ENV_VAR = "REGRESSION_LAB_JOB_SECONDS"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_BLAS_THREAD_ENV_VARS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")
_HOSTED_MEMORY_MEGABYTES = 600  # Streamlit Community Cloud guarantees 690.
_LOCAL_MEMORY_FRACTION = 0.9
_HOSTED_JOB_TIMEOUT_SECONDS = 120


@cache
def configure_process() -> None:
    """Configure threads, allocation and Streamlit's requests. Call this before NumPy is imported."""
    # On a small server, one session's BLAS threads would only compete with other sessions for cores.
    for name in _BLAS_THREAD_ENV_VARS:
        os.environ.setdefault(name, "1")
    configure_allocator()
    if not _is_local():  # Huge pages speed up large arrays, but make freed parts of the heap resident again.
        os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    MultiPartParser.spool_max_size = 0  # Unlimited. Otherwise an upload over 1 MB passes through a temporary file.
    disable_address_lookups()


def get_limits() -> Limits:
    """Return the lower, hosted limits unless `LIMITS_ENV_VAR` is "local", as the launcher sets it on loopback."""
    return LOCAL if _is_local() else HOSTED


def get_memory_limit_bytes() -> int:
    """Return the memory budget of the server and its workers together."""
    if megabytes := _read_positive_integer(MEMORY_ENV_VAR):
        return megabytes * 1_000_000
    if _is_local():
        return int(_LOCAL_MEMORY_FRACTION * psutil.virtual_memory().total)
    return _HOSTED_MEMORY_MEGABYTES * 1_000_000


def get_worker_count() -> int:
    """Return the maximum number of worker processes."""
    return _read_positive_integer(WORKERS_ENV_VAR) or (2 if _is_local() else 1)


def get_job_timeout_seconds() -> int | None:
    """Return how long one job may run, or None if there is no limit."""
    return _read_positive_integer(JOB_TIMEOUT_ENV_VAR) or (None if _is_local() else _HOSTED_JOB_TIMEOUT_SECONDS)


def list_network_addresses() -> list[str]:
    """Return the IPv4 addresses of the active interfaces, except loopback and link-local ones."""
    active_interfaces = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    addresses = [
        ipaddress.IPv4Address(entry.address)
        for interface, entries in psutil.net_if_addrs().items()
        for entry in entries
        if interface in active_interfaces and entry.family == socket.AF_INET
    ]
    return [str(address) for address in addresses if not (address.is_loopback or address.is_link_local)]


def build_shareable_url(url: str) -> str | None:
    """Return `url` with a host that other devices can reach, or None if this server has no such address."""
    parts = urlsplit(url)
    if parts.hostname not in (*LOOPBACK_HOSTS, "0.0.0.0"):
        return url
    room_address = os.environ.get(ROOM_ADDRESS_ENV_VAR)
    if not room_address:
        return None
    netloc = f"{room_address}:{parts.port}" if parts.port else room_address
    return parts._replace(netloc=netloc).geturl()


def _is_local() -> bool:
    return os.environ.get(LIMITS_ENV_VAR) == "local"


def _read_positive_integer(name: str) -> int | None:
    """Return the value of the environment variable `name`, or None if it is unset."""
    text = os.environ.get(name)
    if not text:
        return None
    if not text.isdecimal() or int(text) == 0:
        raise ValueError(f"{name} must be a positive whole number, but it is {text!r}.")
    return int(text)
