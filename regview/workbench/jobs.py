"""Runs a computation for Analyze: in this process if it is short, and otherwise in a worker, with progress and Cancel."""

import time
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import streamlit as st

from regcore.project import Analysis, Project
from regcore.project.cost import Cost
from regview.server.job_pool import Job, JobState
from regview.server.resources import get_resources
from regview.server.sessions import get_session_record
from regview.server.worker import Task
from regview.widgets.messages import show_message
from regview.workbench.session import make_widget_key

MAX_INLINE_SECONDS = 1.0  # About the time that a worker takes to start.

_INLINE_TIMEOUT_SECONDS = 2.0  # Bounds the wait when an estimate is too low.
_POLL_INTERVAL_SECONDS = 0.4
_SESSION_KEY = "analyze.jobs"


class Start(Enum):
    """When a computation starts."""

    ALWAYS = auto()
    IF_SHORT = auto()  # A long one waits for a click.
    ON_CLICK = auto()


@dataclass
class _Entry:
    """A long computation of `analysis` and `inputs`. `job` is None until it is started."""

    analysis: Analysis
    inputs: object
    job: Job[Any] | None = None


class _InlineTimeoutError(Exception):
    """A computation in this process has exceeded `_INLINE_TIMEOUT_SECONDS`."""


def run_job[T](
    name: str,
    task: Task[T],
    *,
    analysis: Analysis,
    inputs: object = None,
    cost: Cost,
    progress_label: str,
    button_label: str,
    start: Start = Start.IF_SHORT,
) -> T | None:
    """Return the result of `task`, or else show its button or its progress in the current container and return None.

    Call this on every run until it returns the result, and then store that: it is returned only once. The task's
    `DataError` is raised here.

    name: identifies the computation. A session has at most one job with each name.
    task: a module-level function or a `partial` of one, called as `task(progress=callback)`. It should call
        `callback(finished_count, total_count)` between steps.
    analysis, inputs: everything that the result depends on. The job is canceled when either changes.
    cost: a task estimated at under `MAX_INLINE_SECONDS` runs in this process.
    progress_label, button_label: the text of the progress bar, and of the button that starts the task.
    start: whether the task waits for that button.
    """
    entries = _get_entries()
    if name in entries and (entries[name].analysis, entries[name].inputs) != (analysis, inputs):
        cancel_job(name)
    entry = entries.get(name)
    job = entry.job if entry else None
    if job and job.state is JobState.FINISHED:
        result: T = job.get_result()  # After a DataError the entry stays, so that a rerun does not repeat the work.
        del entries[name]
        return result
    placeholder = st.empty()
    if job is None or job.state is JobState.STOPPED:
        is_short = entry is None and cost.seconds < MAX_INLINE_SECONDS
        is_automatic = job is None and (start is Start.ALWAYS or (start is Start.IF_SHORT and is_short))
        if not is_automatic:
            with placeholder.container(horizontal=True, vertical_alignment="center"):
                if not _show_start_button(name, button_label, job, is_primary=start is not Start.ON_CLICK):
                    return None
        if is_short:
            get_resources().budget.reserve_bytes(cost.byte_count)
            try:
                return _run_inline(task)
            except _InlineTimeoutError:
                if is_automatic and start is Start.IF_SHORT:
                    entries[name] = _Entry(analysis, inputs)
                    st.rerun()
        job = get_resources().pool.submit_task(task, cost.byte_count)
        get_session_record().jobs.add(job)
        entries[name] = _Entry(analysis, inputs, job)
    with placeholder.container():
        _show_progress(name, job, progress_label)
    return None


def cancel_job(name: str) -> None:
    """Stop and discard the session's job `name`, if it has one."""
    entry = _get_entries().pop(name, None)
    if entry and entry.job:
        entry.job.stop()


def cancel_stale_jobs(project: Project | None) -> None:
    """Cancel the session's jobs for any analysis but that of `project`, whichever step started them."""
    entries = _get_entries()
    if not entries:
        return
    analysis = project.analysis if project and project.table and project.table.models_by_target else None
    for name, entry in list(entries.items()):
        if entry.analysis != analysis:
            cancel_job(name)


def _get_entries() -> dict[str, _Entry]:
    entries: dict[str, _Entry] = st.session_state.setdefault(_SESSION_KEY, {})
    return entries


def _show_start_button(name: str, label: str, stopped_job: Job[Any] | None, *, is_primary: bool) -> bool:
    is_clicked = st.button(label, make_widget_key(f"job.{name}.start"), type="primary" if is_primary else "secondary")
    if stopped_job and not is_clicked:
        show_message(f"{stopped_job.stop_reason} Your data and choices are unchanged.", "note")
    return is_clicked


def _run_inline[T](task: Task[T]) -> T:
    # CPU time, so that a busy server does not move every short task to the workers.
    deadline = time.thread_time() + _INLINE_TIMEOUT_SECONDS

    def check_deadline(finished_count: int, total_count: int) -> None:
        if time.thread_time() > deadline:
            raise _InlineTimeoutError

    return task(progress=check_deadline)


@st.fragment(run_every=_POLL_INTERVAL_SECONDS)
def _show_progress(name: str, job: Job[Any], label: str) -> None:
    """Poll `job` without blocking the run, so that the rest of the page stays usable."""
    if not job.is_active:
        st.rerun()
    finished_count, total_count = job.progress or (0, 0)
    if job.state is JobState.QUEUED:
        text = "Waiting for other computations to finish"
    elif total_count:
        text = f"{label}: {finished_count:,} of {total_count:,}"
    else:
        text = f"{label}: {job.elapsed_seconds:.0f} s"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(finished_count / max(total_count, 1), text, width=420)
        st.button("Cancel", make_widget_key(f"job.{name}.cancel"), on_click=job.stop)
