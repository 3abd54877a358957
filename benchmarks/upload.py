"""Times the Analyze page from choosing a file to its coefficients and verdicts, against pandas and statsmodels.

python -m benchmarks upload [--rows 100000 1000000] [--repeats 3]

Each size gets a new server. The server and the peers are both warmed up with a small file.
"""

import argparse
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import statsmodels.api as sm
from playwright.sync_api import Browser
from statsmodels.stats import diagnostic

from benchmarks import harness
from benchmarks.tables import print_header, print_row

PREDICTOR_COUNT = 20
WARM_UP_ROW_COUNT = 200
# Measures from the file input's change event to the first animation frame that shows every result.
_START_TIMER_SCRIPT = """rowCountText => {
  const isComplete = () => document.querySelector(".live-readouts dd")?.textContent === rowCountText
    && document.querySelector('[data-testid="stDataFrame"] canvas')
    && document.querySelectorAll(".live-plot:has(.trace)").length === 2
    && [...document.querySelectorAll(".message")].some(message => message.textContent.startsWith("The checks"))
  window.elapsedSeconds = new Promise(resolve => document.addEventListener("change", () => {
    const startTime = performance.now()
    const pollResults = () =>
      isComplete() ? resolve((performance.now() - startTime) / 1000) : requestAnimationFrame(pollResults)
    pollResults()
  }, {capture: true, once: true}))
}"""


@dataclass(frozen=True)
class UploadResult:
    row_count: int
    page_seconds: float
    peer_seconds: float
    growth_megabytes: float


def write_table(path: Path, row_count: int) -> Path:
    """Write a CSV file of `row_count` rows to `path`. At six significant digits a million rows are under 200 MB."""
    rng = np.random.default_rng(row_count)
    x = rng.normal(50, 10, (row_count, PREDICTOR_COUNT))
    y = x @ rng.normal(size=PREDICTOR_COUNT) + rng.normal(0, 20, row_count)
    header = ",".join([*(f"x{j + 1}" for j in range(PREDICTOR_COUNT)), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.6g", ",", header=header, comments="")
    return path


def measure_peer_seconds(path: Path) -> float:
    """Return the seconds to read `path` and compute coefficients, influence and a residual test, with no interface."""
    start_time = time.perf_counter()
    frame = pd.read_csv(path)
    fit = sm.OLS(frame["y"], sm.add_constant(frame.drop(columns="y"))).fit()
    fit.summary()
    influence = fit.get_influence()
    _ = influence.hat_matrix_diag, influence.resid_studentized_internal, influence.cooks_distance
    diagnostic.het_breuschpagan(fit.resid, fit.model.exog)
    return time.perf_counter() - start_time


def measure_upload_seconds(browser: Browser, server: harness.Server, path: Path, row_count: int) -> float:
    """Return the seconds that a new visitor to `server` waits after choosing `path`, which has `row_count` rows."""
    with browser.new_context(viewport=harness.VIEWPORT) as context:
        page = context.new_page()
        page.goto(f"{server.url}/analyze?view=model")
        page.wait_for_function("window.Plotly")  # In real use it loads while the visitor is choosing a file.
        harness.wait_until_idle(page)
        page.evaluate(_START_TIMER_SCRIPT, f"{row_count:,}")
        page.locator("input[type=file]").set_input_files(path)
        page.wait_for_selector(harness.TRACE_SELECTOR, state="attached", timeout=120_000)
        return float(page.evaluate("window.elapsedSeconds"))


def measure_memory_growth[T](process: psutil.Process, function: Callable[[], T]) -> tuple[T, float]:
    """Call `function`. Return its result, and the peak growth of `process` meanwhile, in megabytes."""
    resident_sizes = [process.memory_info().rss]
    finished = threading.Event()

    def sample_memory() -> None:
        while not finished.wait(0.01):
            resident_sizes.append(process.memory_info().rss)

    threading.Thread(target=sample_memory).start()
    try:
        return function(), (max(resident_sizes) - resident_sizes[0]) / 1e6
    finally:
        finished.set()


def measure_upload(browser: Browser, directory: Path, row_count: int, repeat_count: int) -> UploadResult:
    """Return median times over `repeat_count` uploads of `row_count` rows. The files are written in `directory`."""
    warm_up_path = write_table(directory / "small.csv", WARM_UP_ROW_COUNT)
    path = write_table(directory / "table.csv", row_count)
    measure_peer_seconds(warm_up_path)
    with harness.serve_app(stderr=subprocess.DEVNULL) as server:
        measure_upload_seconds(browser, server, warm_up_path, WARM_UP_ROW_COUNT)
        first_seconds, growth_megabytes = measure_memory_growth(
            psutil.Process(server.process.pid), lambda: measure_upload_seconds(browser, server, path, row_count)
        )
        page_seconds = [
            first_seconds,
            *(measure_upload_seconds(browser, server, path, row_count) for _ in range(repeat_count - 1)),
        ]
    peer_seconds = [measure_peer_seconds(path) for _ in range(repeat_count)]
    return UploadResult(row_count, statistics.median(page_seconds), statistics.median(peer_seconds), growth_megabytes)


def main(arguments: Sequence[str] = ()) -> None:
    """Run the benchmark with the command-line `arguments`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as directory, harness.launch_browser() as browser:
        results = [measure_upload(browser, Path(directory), row_count, options.repeats) for row_count in options.rows]
    print_header(
        f"Rows × {PREDICTOR_COUNT}", "Page, s", "pandas and statsmodels, s", "Ratio (at most 3)", "Server growth, MB"
    )
    for result in results:
        print_row(
            f"{result.row_count:,}",
            f"{result.page_seconds:.2f}",
            f"{result.peer_seconds:.2f}",
            f"{result.page_seconds / result.peer_seconds:.1f}",
            f"{result.growth_megabytes:,.0f}",
        )
    if len(results) > 1:
        first, *_, last = results
        print(
            f"\n{last.row_count / first.row_count:g}× the rows took {last.page_seconds / first.page_seconds:.1f}× "
            f"the time and {last.growth_megabytes / first.growth_megabytes:.1f}× the memory."
        )
