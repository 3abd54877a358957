from dataclasses import dataclass

import pytest

from regview.server.job_pool import Job
from regview.server.sessions import SessionRecord, SessionRegistry


@dataclass
class FakeHandle:
    name: str
    events: list
    is_connected: bool = True
    is_running: bool = False

    def clear_state(self):
        self.events.append(f"clear {self.name}")


class FakeServer:
    def __init__(self):
        self.time = 0
        self.events = []
        self.registry = SessionRegistry(120, lambda: self.time)

    def add_session(self, name, *, is_stored, **handle_state):
        record = SessionRecord(is_stored, lambda: self.events.append(f"release {name}"))
        handle = FakeHandle(name, self.events, **handle_state)
        self.registry.record_run(record, handle)
        self.time += 1
        return record, handle

    def advance_time(self, seconds):
        self.registry.release_closed_sessions()
        self.time += seconds
        self.registry.release_closed_sessions()


@pytest.fixture
def server():
    return FakeServer()


def test_eviction_releases_oldest_tables_first_and_clears_only_idle_stored_sessions(server):
    server.add_session("unstored", is_stored=False)
    server.add_session("stored", is_stored=True)
    server.add_session("running", is_stored=True, is_running=True)
    job = Job(print, 0)
    server.add_session("computing", is_stored=True)[0].jobs.add(job)
    server.time += 60
    server.add_session("recent", is_stored=True)
    list(server.registry.iterate_evictions())
    released = [f"release {name}" for name in ("unstored", "stored", "computing", "recent")]
    assert server.events == [*released, "clear stored"]
    assert job.is_active


def test_closed_session_is_cleared_promptly_only_if_stored(server):
    job = Job(print, 0)
    server.add_session("stored", is_stored=True, is_connected=False)
    server.add_session("unstored", is_stored=False, is_connected=False)[0].jobs.add(job)
    server.advance_time(5)
    assert server.events == []
    server.advance_time(6)
    assert server.events == ["release stored", "clear stored", "release unstored"]
    assert not job.is_active
    server.advance_time(120)
    assert server.events[3:] == ["clear unstored"]


def test_reconnection_restarts_grace_period(server):
    _, handle = server.add_session("stored", is_stored=True, is_connected=False)
    server.advance_time(8)
    handle.is_connected = True
    server.advance_time(1)
    handle.is_connected = False
    server.advance_time(8)
    assert server.events == []
