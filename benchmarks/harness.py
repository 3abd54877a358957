"""Starts servers and a browser, for the benchmarks, the browser tests and the screenshot script."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

PROJECT_ROOT = Path(__file__).parent.parent
VIEWPORT: ViewportSize = {"width": 1366, "height": 768}
TRACE_SELECTOR = ".js-plotly-plot .main-svg .trace"
BROWSER_ENV_VAR = "REGRESSION_LAB_BROWSER"
_BROWSER_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_BROWSER_FLAGS = ("--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader")
_STARTUP_TIMEOUT_SECONDS = 60

_WAIT_UNTIL_IDLE_SCRIPT = """() => new Promise(resolve => {
  const QUIET_PERIOD_MS = 350, TIMEOUT_MS = 20000
  const LOADING_SELECTOR =
    '[data-testid="stSkeleton"], .live-plot:empty, [class*="st-key-live-view"]:not(:has(.live-view)), ' +
    '[data-phase="loading"], [data-phase="resuming"], body:not([data-phase]) .st-key-storage-channel'
  const startTime = performance.now()
  let lastActivityTime = startTime
  const observer = new MutationObserver(() => (lastActivityTime = performance.now()))
  observer.observe(document.body, {subtree: true, childList: true, attributes: true})
  const timer = setInterval(() => {
    const time = performance.now()
    const isRunning = !document.querySelector('[data-test-script-state="notRunning"]')
    if (isRunning || document.querySelector(LOADING_SELECTOR)) lastActivityTime = time
    if (time - lastActivityTime <= QUIET_PERIOD_MS && time - startTime <= TIMEOUT_MS) return
    clearInterval(timer)
    observer.disconnect()
    resolve()
  }, 50)
})"""
_SCREEN_POSITION_SCRIPT = """(plot, [x, y]) => {
  const {xaxis, yaxis} = plot._fullLayout
  const {left, top} = plot.getBoundingClientRect()
  return [left + xaxis._offset + xaxis.c2p(x), top + yaxis._offset + yaxis.c2p(y)]
}"""


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]


type ServerContext = contextlib.AbstractContextManager[Server]


def find_browser_executable() -> str | None:
    """Return the path in `BROWSER_ENV_VAR`, or else that of the first Chromium or Chrome on PATH."""
    return os.environ.get(BROWSER_ENV_VAR) or next(filter(None, map(shutil.which, _BROWSER_COMMANDS)), None)


@contextlib.contextmanager
def launch_browser() -> Iterator[Browser]:
    """Run a headless browser for the duration of the block."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser_executable(), args=_BROWSER_FLAGS)


def find_free_port() -> int:
    """Return a loopback port that is not in use."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def run_server(command: Sequence[object], port: int, **popen_options: Any) -> Iterator[Server]:
    """Run `command` with `popen_options` for the duration of the block, which starts once `port` is open."""
    popen_options = {"cwd": PROJECT_ROOT, "stdout": subprocess.DEVNULL, **popen_options}
    process = subprocess.Popen([str(argument) for argument in command], **popen_options)
    try:
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while not _is_port_open(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not open port {port}; its exit status is {process.returncode}.")
            time.sleep(0.01)
        yield Server(f"http://127.0.0.1:{port}", process)
    finally:
        process.kill()
        process.wait()


def serve_app(*flags: str, **popen_options: Any) -> ServerContext:
    """Run `regression-lab` with `flags`. See `run_server` for `popen_options`."""
    port = find_free_port()
    command = [sys.executable, "-m", "regview.server.cli", "--no-browser", "--port", port, *flags]
    return run_server(command, port, **popen_options)


def serve_script(script: Path, *flags: str, python: str | Path = sys.executable, **popen_options: Any) -> ServerContext:
    """Run `streamlit run` on `script` with `flags`, on loopback, in the interpreter `python`."""
    port = find_free_port()
    default_flags = [
        f"--server.port={port}",
        "--server.address=127.0.0.1",
        "--server.headless=true",
        "--browser.gatherUsageStats=false",
    ]
    return run_server([python, "-m", "streamlit", "run", script, *default_flags, *flags], port, **popen_options)


def wait_until_idle(page: Page) -> None:
    """Wait until no script is running for `page` and its DOM has stopped changing."""
    page.wait_for_selector('[data-testid="stMainBlockContainer"] h1')
    page.evaluate(_WAIT_UNTIL_IDLE_SCRIPT)


def get_screen_position(page: Page, x: float, y: float, figure_index: int = 0) -> tuple[float, float]:
    """Return the viewport coordinates of the data point (`x`, `y`) in the figure `figure_index` of `page`."""
    left, top = page.locator(".live-plot").nth(figure_index).evaluate(_SCREEN_POSITION_SCRIPT, [x, y])
    return left, top


def _is_port_open(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
