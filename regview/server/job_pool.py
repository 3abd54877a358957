"""Runs long tasks on a bounded number of worker processes, in order of submission."""

import logging
import queue
import threading
import time
from contextlib import suppress
from enum import Enum, auto
from typing import Any

from regview.server.memory import MemoryBudget
from regview.server.worker import Task, Worker, WorkerExitError
lazy from regcore.errors import DataError

_WORKER_BYTES = 130_000_000  # The resident size of a process that has imported regcore.
_KILLED_MESSAGE = "The computation was stopped, possibly because the server ran out of memory."
_FAILED_MESSAGE = "The computation failed because of a fault in Regression Lab."
_LOGGER = logging.getLogger(__name__)


class JobState(Enum):
    QUEUED = auto()
    RUNNING = auto()
    FINISHED = auto()  # `Job.get_result` returns, or raises the task's own `DataError`.
    STOPPED = auto()  # `Job.stop_reason` explains why. Another attempt may succeed.


class Job[T]:
    """One run of `task`, which needs about `byte_count` bytes. Any thread may read or stop it.

    progress: the task's latest report of finished and total steps, if it has made one.
    """

    def __init__(self, task: Task[T], byte_count: int) -> None:
        self.byte_count = byte_count
        self.state = JobState.QUEUED
        self.progress: tuple[int, int] | None = None
        self.stop_reason = ""
        self._start_time: float | None = None
        self._task: Task[T] | None = task
        self._outcome: T | DataError = DataError("The job has not finished.")
        self._worker: Worker | None = None
        self._lock = threading.Lock()
        self._ended = threading.Event()

    @property
    def is_active(self) -> bool:
        return not self._ended.is_set()

    @property
    def elapsed_seconds(self) -> float:
        """The time since the job left the queue."""
        return 0 if self._start_time is None else time.monotonic() - self._start_time

    def wait_until_ended(self, timeout_seconds: float) -> bool:
        """Block for at most `timeout_seconds`, and return whether the job has finished or stopped."""
        return self._ended.wait(timeout_seconds)

    def get_result(self) -> T:
        """Return the result of a finished task, or raise its `DataError`."""
        if isinstance(self._outcome, DataError):
            raise DataError(str(self._outcome))
        return self._outcome

    def stop(self, reason: str = "The computation was canceled.") -> None:
        """End an active job with the message `reason`, killing its worker if it has one."""
        with self._lock:
            if not self.is_active:
                return
            if self._worker:
                self._worker.terminate_process()
            self.stop_reason = reason
            self._end_job(JobState.STOPPED)

    def run_on_worker(self, worker: Worker) -> None:
        """Run the task on `worker` and block until the job ends."""
        with self._lock:
            task = self._task
            if task is None:
                return
            self._worker = worker
            self._start_time = time.monotonic()
            self.state = JobState.RUNNING
        outcome: T | DataError
        try:
            outcome = worker.run_task(task, self._record_progress)
        except DataError as error:
            outcome = DataError(str(error))  # The original's traceback refers to the task's data.
        with self._lock:
            if self.is_active:
                self._outcome = outcome
                self._end_job(JobState.FINISHED)

    def _record_progress(self, finished_count: int, total_count: int) -> None:
        self.progress = (finished_count, total_count)

    def _end_job(self, state: JobState) -> None:
        self.state = state
        self._task = None
        self._worker = None
        self._ended.set()


class JobPool:
    """At most `worker_count` processes, started on demand within `budget`.

    A job that runs for `timeout_seconds` is stopped, unless that is None.
    """

    def __init__(self, worker_count: int, timeout_seconds: float | None, budget: MemoryBudget) -> None:
        self._timeout_seconds = timeout_seconds
        self._budget = budget
        self._queue: queue.Queue[Job[Any]] = queue.Queue()
        self._lock = threading.Lock()
        self._idle_times: dict[Worker, float] = {}  # When each idle worker finished its last job.
        self._jobs: list[Job[Any]] = []  # Queued or running, oldest first.
        # The threads of a ThreadPoolExecutor would delay the server's exit until every job had ended.
        for _ in range(worker_count):
            threading.Thread(target=self._run_queued_jobs, daemon=True).start()

    def submit_task[T](self, task: Task[T], byte_count: int = 0) -> Job[T]:
        """Queue `task`, which needs about `byte_count` bytes of memory, and return its job."""
        job = Job(task, byte_count)
        with self._lock:
            self._jobs.append(job)
        self._queue.put(job)
        return job

    def list_active_jobs(self) -> list[Job[Any]]:
        """Return the queued and running jobs, oldest first."""
        with self._lock:
            return [job for job in self._jobs if job.is_active]

    def close_idle_workers(self, min_idle_seconds: float = 0) -> None:
        """End the workers that have had no job for `min_idle_seconds`."""
        with self._lock:
            for worker, idle_time in list(self._idle_times.items()):
                if time.monotonic() - idle_time >= min_idle_seconds:
                    del self._idle_times[worker]
                    worker.close()

    def stop_newest_job(self) -> None:
        """Stop the running job that was submitted last, if there is one, to free its worker's memory."""
        running_jobs = [job for job in self.list_active_jobs() if job.state is JobState.RUNNING]
        if running_jobs:
            running_jobs[-1].stop("The computation was stopped because the server ran out of memory.")

    def close(self) -> None:
        """Stop every job and end every worker."""
        for job in self.list_active_jobs():
            job.stop()
        self._queue.join()
        self._queue.shutdown()
        self.close_idle_workers()

    def _run_queued_jobs(self) -> None:
        with suppress(queue.ShutDown):
            while True:
                self._run_job(self._queue.get())
                self._queue.task_done()

    def _run_job(self, job: Job[Any]) -> None:
        worker = None
        try:
            if job.is_active:
                worker = self._acquire_idle_worker()
                # Once the job runs, the budget measures its worker, so the reservation is not kept.
                self._budget.reserve_bytes(job.byte_count + (0 if worker else _WORKER_BYTES))
                self._budget.release_reservation()
                worker = worker or Worker()
                self._run_with_timeout(job, worker)
        except DataError as error:
            job.stop(str(error))
        except WorkerExitError:
            job.stop(_KILLED_MESSAGE)
        except Exception:
            _LOGGER.exception("A job failed.")
            job.stop(_FAILED_MESSAGE)
        finally:
            self._retire_job(job, worker)

    def _run_with_timeout(self, job: Job[Any], worker: Worker) -> None:
        if self._timeout_seconds is None:
            job.run_on_worker(worker)
            return
        message = (
            f"The computation was stopped at this server's limit of {self._timeout_seconds:g} seconds. "
            "Use fewer rows, terms or models, or run Regression Lab on your own computer."
        )
        timer = threading.Timer(self._timeout_seconds, job.stop, [message])
        timer.start()
        try:
            job.run_on_worker(worker)
        finally:
            timer.cancel()

    def _acquire_idle_worker(self) -> Worker | None:
        with self._lock:
            while self._idle_times:
                worker, _ = self._idle_times.popitem()
                if worker.is_alive:
                    return worker
                worker.close()
        return None

    def _retire_job(self, job: Job[Any], worker: Worker | None) -> None:
        with self._lock:
            self._jobs.remove(job)
            if worker and job.state is JobState.FINISHED:
                self._idle_times[worker] = time.monotonic()
            elif worker:
                worker.close()
