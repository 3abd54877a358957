"""Tasks for worker processes, which import them by name."""

import os
import threading


def get_process_id(progress):
    print("This must not corrupt the replies.")
    return os.getpid()


def wait_indefinitely(progress):
    progress(os.getpid(), 0)  # Tells the test which process to inspect.
    threading.Event().wait()


def raise_error(error, progress):
    raise error
