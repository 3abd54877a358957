"""A worker process, and the server's handle on it. They exchange pickles over the process's standard streams.

`multiprocessing` cannot start it: forking a threaded server is unsafe, and spawning imports `__main__` again, which
Streamlit replaces with the app's script.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from typing import IO, Any

lazy from regcore.errors import DataError

type ProgressCallback = Callable[[int, int], object]  # Receives the number of finished steps and the total.
type Task[T] = Callable[..., T]  # Called as `task(progress=callback)`. It and its result must pickle.

# Running this module with `-m` would define its classes in `__main__`, where the server could not unpickle them.
_START_COMMAND = f"from {__name__} import serve_tasks; serve_tasks()"


class WorkerExitError(Exception):
    """The worker process exited before it returned a result."""


class TaskError(Exception):
    """A task raised an exception other than `DataError`. The message is its traceback."""


class _ReplyKind(Enum):
    PROGRESS = auto()
    RESULT = auto()
    ERROR = auto()


class Worker:
    """A new process that runs one task at a time, and exits when the server does."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START_COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Otherwise Ctrl+C in the server's terminal prints each worker's traceback.
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests = self._process.stdin
        self._replies = self._process.stdout

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run_task[T](self, task: Task[T], progress: ProgressCallback) -> T:
        """Return the result of `task`, relaying its reports to `progress`.

        Raises the task's `DataError`, `TaskError` for its other exceptions, and `WorkerExitError`.
        """
        try:
            _write_message(self._requests, task)
            kind, value = pickle.load(self._replies)
            while kind is _ReplyKind.PROGRESS:
                progress(*value)
                kind, value = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise WorkerExitError(f"Worker {self.pid} exited during a task.") from error
        if kind is _ReplyKind.ERROR:
            raise value
        result: T = value
        return result

    def terminate_process(self) -> None:
        """Kill the process, which ends a `run_task` call in any thread."""
        self._process.kill()

    def close(self) -> None:
        """Kill the process and release its pipes. No `run_task` call may be in progress."""
        self.terminate_process()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):  # Closing flushes the rest of a task that the process did not read.
            self._requests.close()


def serve_tasks() -> None:
    """Run tasks from standard input until it closes, and write their replies to standard output."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library that prints must not corrupt the replies.
    tasks: queue.SimpleQueue[Task[Any]] = queue.SimpleQueue()
    threading.Thread(target=_run_tasks, args=[tasks, replies], daemon=True).start()
    try:
        while True:  # This thread reads during a task too, so that it detects the server's exit.
            tasks.put(pickle.load(sys.stdin.buffer))
    except EOFError:
        os._exit(0)


def _run_tasks(tasks: queue.SimpleQueue[Task[Any]], replies: IO[bytes]) -> None:
    def report_progress(finished_count: int, total_count: int) -> None:
        _write_message(replies, (_ReplyKind.PROGRESS, (finished_count, total_count)))

    try:
        while True:
            _write_message(replies, _call_task(tasks.get(), report_progress))
    except Exception:  # A reply is incomplete, so the stream is unusable.
        traceback.print_exc()
        os._exit(1)


def _call_task(task: Task[Any], progress: ProgressCallback) -> tuple[_ReplyKind, Any]:
    try:
        return _ReplyKind.RESULT, task(progress=progress)
    except DataError as error:
        return _ReplyKind.ERROR, DataError(str(error))
    except Exception:
        return _ReplyKind.ERROR, TaskError(traceback.format_exc())


def _write_message(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()
