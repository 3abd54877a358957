"""Time and bytes to the first chart, from process start and on a warm server, each with an empty browser cache."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from playwright.sync_api import Browser

from benchmarks import peers
from benchmarks.harness import TRACE_SELECTOR, Server, ServerContext, launch_browser, serve_app
from benchmarks.tables import print_header, print_row
from regview.catalog import LESSON_PATHS

REPEAT_COUNT = 3


@dataclass
class Case:
    """One page, and its samples of (cold start milliseconds, warm start milliseconds, megabytes)."""

    name: str
    path: str
    start_server: Callable[[], ServerContext]
    warm_server: Server
    samples: list[tuple[float, float, float]] = field(default_factory=list)

    @property
    def warm_url(self) -> str:
        return f"{self.warm_server.url}/{self.path}"


def load_first_chart(browser: Browser, url: str) -> tuple[float, float]:
    """Open `url` in `browser`. Return the `time.perf_counter` of its first chart, and the megabytes received by then."""
    byte_counts: list[int] = []
    with browser.new_context() as context:
        page = context.new_page()
        cdp_session = context.new_cdp_session(page)
        cdp_session.send("Network.enable")
        cdp_session.on("Network.loadingFinished", lambda event: byte_counts.append(event["encodedDataLength"]))
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: byte_counts.append(len(frame))))
        page.goto(url, wait_until="commit")
        page.wait_for_function(f"document.querySelector({TRACE_SELECTOR!r})")
        return time.perf_counter(), sum(byte_counts) / 1e6


def measure_case(browser: Browser, case: Case) -> tuple[float, float, float]:
    """Return one sample for `case`, loaded in `browser`."""
    cold_start_time = time.perf_counter()
    with case.start_server() as server:
        cold_end_time, _ = load_first_chart(browser, f"{server.url}/{case.path}")
    warm_start_time = time.perf_counter()
    warm_end_time, megabytes = load_first_chart(browser, case.warm_url)
    return 1000 * (cold_end_time - cold_start_time), 1000 * (warm_end_time - warm_start_time), megabytes


def main(arguments: Sequence[str] = ()) -> None:
    """Measure the peer and the lesson paths in `arguments`, or all lessons."""
    with launch_browser() as browser, peers.serve_streamlit_peer() as peer_server, serve_app() as app_server:
        cases = [Case("Usual Streamlit", "", peers.serve_streamlit_peer, peer_server)]
        cases += [Case(f"/{path}", path, serve_app, app_server) for path in arguments or LESSON_PATHS]
        for case in cases:
            load_first_chart(browser, case.warm_url)
        for _ in range(REPEAT_COUNT):  # Interleaved, so that drift in the machine's speed affects all cases alike.
            for case in cases:
                case.samples.append(measure_case(browser, case))
    print_header("Page", "From process start, ms", "Warm server, ms", "Received, MB")
    for case in cases:
        print_row(case.name, *map(statistics.median, zip(*case.samples, strict=True)))
