import threading

import pytest

from regcore import DataError
from regview.server import memory
from regview.server.memory import MemoryBudget

MEGABYTE = 1_000_000


class FakeProcess:
    """A process of `base_size` megabytes plus evictable `table_sizes`, under a limit of 400 and a target of 280."""

    def __init__(self, base_size, table_sizes=()):
        self.base_size = base_size
        self.table_sizes = list(table_sizes)
        self.budget = MemoryBudget(400 * MEGABYTE, self.iterate_evictions, self.measure_bytes)

    def measure_bytes(self):
        return (self.base_size + sum(self.table_sizes)) * MEGABYTE

    def iterate_evictions(self):
        while self.table_sizes:
            self.table_sizes.pop(0)
            yield


def start_reservation(budget, megabytes):
    thread = threading.Thread(target=budget.reserve_bytes, args=[megabytes * MEGABYTE])
    thread.start()
    return thread


def test_reservation_evicts_only_what_it_needs():
    process = FakeProcess(180, [30, 31, 32])
    process.budget.reserve_bytes(60 * MEGABYTE)
    assert process.table_sizes == [32]


def test_reservation_past_limit_is_refused_but_small_work_is_not():
    budget = FakeProcess(390).budget
    budget.reserve_bytes(MEGABYTE)
    with pytest.raises(DataError, match="enough free memory"):
        budget.reserve_bytes(20 * MEGABYTE)


@pytest.mark.parametrize(("base_size", "is_queued"), [(100, False), (250, True)])
def test_work_above_target_runs_one_at_a_time(base_size, is_queued):
    budget = FakeProcess(base_size).budget
    budget.reserve_bytes(60 * MEGABYTE)
    thread = start_reservation(budget, 60)
    thread.join(0.2 if is_queued else 10)
    assert thread.is_alive() == is_queued
    budget.reserve_bytes(70 * MEGABYTE)  # A holder must not queue behind the thread that waits for it.
    budget.release_reservation()
    thread.join(10)
    assert not thread.is_alive()


def test_reservation_of_ended_thread_does_not_block(monkeypatch):
    monkeypatch.setattr(memory, "_QUEUE_TIMEOUT_SECONDS", 1)
    process = FakeProcess(250, [10])
    start_reservation(process.budget, 30).join()
    process.budget.reserve_bytes(100 * MEGABYTE)
    assert process.table_sizes == []
