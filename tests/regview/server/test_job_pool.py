import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from benchmarks.harness import PROJECT_ROOT
from regcore import DataError
from regview.server.job_pool import JobPool, JobState
from regview.server.memory import MemoryBudget, measure_resident_bytes
from tests.job_tasks import get_process_id, raise_error, wait_indefinitely

TIMEOUT_SECONDS = 60


def open_pool(timeout_seconds=None, limit_bytes=10**12):
    return closing(JobPool(1, timeout_seconds, MemoryBudget(limit_bytes, lambda: iter(()))))


def wait_until(get_value):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def run_task(pool, task):
    job = pool.submit_task(task)
    assert job.wait_until_ended(TIMEOUT_SECONDS)
    return job


def start_blocking_job(pool):
    job = pool.submit_task(wait_indefinitely)
    process_id, _ = wait_until(lambda: job.progress)
    return job, psutil.Process(process_id)


def test_worker_is_reused_counted_and_killed_by_cancellation():
    with open_pool() as pool:
        process_id = run_task(pool, get_process_id).get_result()
        with pytest.raises(DataError, match="no rows"):
            run_task(pool, partial(raise_error, DataError("no rows"))).get_result()
        job, process = start_blocking_job(pool)
        assert process.pid == process_id
        assert measure_resident_bytes() > psutil.Process().memory_info().rss + process.memory_info().rss / 2
        queued_job = pool.submit_task(get_process_id)
        assert not queued_job.wait_until_ended(0.05)
        assert (job.state, queued_job.state) == (JobState.RUNNING, JobState.QUEUED)
        queued_job.stop()
        job.stop()
        wait_until(lambda: not process.is_running())
        assert job.state is queued_job.state is JobState.STOPPED


def test_job_is_stopped_at_timeout():
    with open_pool(timeout_seconds=0.05) as pool:
        assert "limit of 0.05 seconds" in run_task(pool, wait_indefinitely).stop_reason


def test_job_is_refused_without_memory_for_its_worker():
    with open_pool(limit_bytes=1) as pool:
        assert "enough free memory" in run_task(pool, get_process_id).stop_reason


@pytest.mark.exhaustive
def test_pool_recovers_from_killed_worker_and_faulty_tasks(caplog):
    with open_pool() as pool:
        job, process = start_blocking_job(pool)
        process.kill()
        assert job.wait_until_ended(TIMEOUT_SECONDS)
        assert "ran out of memory" in job.stop_reason
        assert "fault" in run_task(pool, partial(raise_error, KeyError("column"))).stop_reason
        assert "KeyError: 'column'" in caplog.text
        assert "fault" in run_task(pool, lambda progress: None).stop_reason  # It does not pickle.
        idle_process = psutil.Process(run_task(pool, get_process_id).get_result())
        wait_until(lambda: pool.close_idle_workers() or not idle_process.is_running())
        assert run_task(pool, get_process_id).state is JobState.FINISHED


@pytest.mark.exhaustive
def test_busy_worker_exits_with_its_server():
    script = """
import os
from regview.server.worker import Worker
from tests.job_tasks import wait_indefinitely
Worker().run_task(wait_indefinitely, lambda *_: os._exit(0))
"""
    # The worker inherits standard error, so this returns only when it has exited too.
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=PROJECT_ROOT, capture_output=True, timeout=TIMEOUT_SECONDS, check=True
    )
    assert not result.stderr
