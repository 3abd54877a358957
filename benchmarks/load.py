"""Load tests of one server over loopback: `python -m benchmarks load [class] [capacity] [drag] [large] [memory]`.

Each simulated client changes a control every 5 seconds on average, at independent random times.
"""

import asyncio
import itertools
import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks import peers, upload
from benchmarks.harness import Server, launch_browser, serve_app
from benchmarks.simulated_client import SimulatedClient
from benchmarks.tables import print_header, print_row
from regview.catalog import LESSON_PATHS

MEAN_INTERVAL_SECONDS = 5.0
MAX_P95_LATENCY_MS = 300
LARGE_ROW_COUNT = 1_000_000
CLIENT_COUNTS = (5, 10, 15, 20, 25, 30, 40, 60, 80, 100, 125, 150, 200, 250)
# As in static/channel.js.
THROTTLE_SECONDS = 0.015
MAX_IN_FLIGHT = 3
_LATENCY_COLUMNS = ("App", "Students", "Answers", "Errors", "Median, ms", "95% within, ms", "Peak memory, MB")


@dataclass(frozen=True)
class LoadResult:
    client_count: int
    latencies_ms: list[float]
    start_times: list[float]  # Of each request, by `time.perf_counter`.
    error_count: int
    peak_megabytes: float

    @property
    def p95_latency_ms(self) -> float:
        return float(np.percentile(self.latencies_ms, 95))

    def print_summary(self, name: str) -> None:
        """Print one table row that starts with `name`."""
        counts = (self.client_count, len(self.latencies_ms), self.error_count)
        print_row(name, *counts, float(np.median(self.latencies_ms)), self.p95_latency_ms, self.peak_megabytes)


def read_resident_megabytes(server: Server) -> float:
    """Return the resident set size of `server`."""
    return float(psutil.Process(server.process.pid).memory_info().rss / 1e6)


async def connect_clients(server: Server, paths: Sequence[str], client_count: int) -> list[SimulatedClient]:
    """Connect `client_count` clients to `server`, assigned to `paths` in rotation."""
    clients = [SimulatedClient(path, seed) for seed, path in zip(range(client_count), itertools.cycle(paths))]
    for client in clients:
        await client.open_page(server.url)
    return clients


async def simulate_class(server: Server, paths: Sequence[str], client_count: int, seconds: float) -> LoadResult:
    """Have `client_count` clients use the pages `paths` of `server` for `seconds`."""
    clients = await connect_clients(server, paths, client_count)
    latencies_ms: list[float] = []
    start_times: list[float] = []
    megabytes: list[float] = []

    async def run_client(client: SimulatedClient) -> None:
        next_time = time.perf_counter() + client.rng.uniform(0, MEAN_INTERVAL_SECONDS)
        deadline = time.perf_counter() + seconds
        while next_time < deadline and time.perf_counter() < deadline:
            await asyncio.sleep(next_time - time.perf_counter())
            start_time = time.perf_counter()
            await asyncio.wait_for(client.change_random_control(), timeout=60)
            latencies_ms.append(1000 * (time.perf_counter() - start_time))
            start_times.append(start_time)
            megabytes.append(read_resident_megabytes(server))
            next_time += client.rng.uniform(0.5, 1.5) * MEAN_INTERVAL_SECONDS

    await asyncio.gather(*map(run_client, clients))
    await asyncio.gather(*(client.close_page() for client in clients))
    error_count = sum(client.error_count for client in clients)
    return LoadResult(client_count, latencies_ms, start_times, error_count, max(megabytes))


async def drag_slider(client: SimulatedClient, seconds: float) -> tuple[float, float]:
    """Drag the second slider of `client` for `seconds`. Return responses per second, and the last one's lag in ms."""
    slider = client.live_state["sliders"][1]
    deadline = time.perf_counter() + seconds
    response_count = 0

    async def receive_responses() -> None:
        nonlocal response_count
        while time.perf_counter() < deadline or client.unacknowledged_count > 0:
            client.read_packet(await client.live_socket.recv(decode=False))
            response_count += 1

    receiver = asyncio.create_task(receive_responses())
    while time.perf_counter() < deadline:
        if client.unacknowledged_count < MAX_IN_FLIGHT:
            await client.live_socket.send(json.dumps(client.build_slider_message(slider, is_moving=True)))
        await asyncio.sleep(THROTTLE_SECONDS)
    await asyncio.wait([receiver], timeout=30 if client.unacknowledged_count else 0)
    receiver.cancel()
    return response_count / seconds, 1000 * (time.perf_counter() - deadline)


async def simulate_drags(server: Server, client_count: int, seconds: float = 8) -> None:
    """Print the response rates of `server` while `client_count` clients drag a secondary slider for `seconds`."""
    clients = await connect_clients(server, LESSON_PATHS, 3 * len(LESSON_PATHS))
    dragging_clients = [client for client in clients if len(client.live_state["sliders"]) > 1][:client_count]
    results = await asyncio.gather(*(drag_slider(client, seconds) for client in dragging_clients))
    rates, lags = zip(*results, strict=True)
    print_row(len(dragging_clients), float(np.median(rates)), min(rates), max(lags))
    await asyncio.gather(*(client.close_page() for client in clients))


async def simulate_class_during_upload(server: Server, csv_path: Path, row_count: int) -> LoadResult:
    """Return the latencies of 50 clients while `server` receives and analyzes `csv_path`, of `row_count` rows."""
    upload_intervals = []

    def run_uploads() -> None:
        with launch_browser() as browser:
            time.sleep(8)  # Lets the clients connect first.
            for _ in range(3):
                seconds = upload.measure_upload_seconds(browser, server, csv_path, row_count)
                upload_intervals.append((time.perf_counter() - seconds, time.perf_counter()))

    result, _ = await asyncio.gather(simulate_class(server, LESSON_PATHS, 50, 35), asyncio.to_thread(run_uploads))
    concurrent_latencies = [
        latency
        for latency, start_time in zip(result.latencies_ms, result.start_times, strict=True)
        if any(start <= start_time <= end for start, end in upload_intervals)
    ]
    return replace(result, latencies_ms=concurrent_latencies)


async def simulate_visits(server: Server, visit_count: int = 1500) -> None:
    """Print the memory of `server` during `visit_count` consecutive short visits."""
    for visit_number, path in zip(range(1, visit_count + 1), itertools.cycle(LESSON_PATHS)):
        client = SimulatedClient(path, visit_number)
        await client.open_page(server.url)
        await client.change_random_control()
        await client.close_page()
        if visit_number % 250 == 0:
            print_row(visit_number, read_resident_megabytes(server))


def run_class_benchmark() -> None:
    print_header(*_LATENCY_COLUMNS)
    with serve_app() as server:
        asyncio.run(simulate_class(server, LESSON_PATHS, 100, 60)).print_summary("Regression Lab")


def run_capacity_benchmark() -> None:
    """Add clients until the 95th percentile of latency exceeds `MAX_P95_LATENCY_MS`."""
    print_header(*_LATENCY_COLUMNS)
    for name, start_server, paths, min_client_count in [
        ("Usual Streamlit", peers.serve_streamlit_peer, [""], 0),
        ("Regression Lab", serve_app, LESSON_PATHS, 100),
    ]:
        with start_server() as server:
            for client_count in (count for count in CLIENT_COUNTS if count >= min_client_count):
                result = asyncio.run(simulate_class(server, paths, client_count, 20))
                result.print_summary(name)
                if result.p95_latency_ms > MAX_P95_LATENCY_MS:
                    break


def run_drag_benchmark() -> None:
    print_header("Students dragging", "Answers a second, median", "Slowest student", "Last answer after stopping, ms")
    with serve_app() as server:
        for client_count in (1, 10):
            asyncio.run(simulate_drags(server, client_count))


def run_large_upload_benchmark() -> None:
    print_header(*_LATENCY_COLUMNS)
    with tempfile.TemporaryDirectory() as directory, serve_app() as server:
        csv_path = upload.write_table(Path(directory) / "large.csv", LARGE_ROW_COUNT)
        result = asyncio.run(simulate_class_during_upload(server, csv_path, LARGE_ROW_COUNT))
        result.print_summary(f"During a {LARGE_ROW_COUNT:,}-row analysis")


def run_memory_benchmark() -> None:
    print_header("Visits", "Memory, MB")
    with serve_app() as server:
        asyncio.run(simulate_visits(server))


def main(arguments: Sequence[str] = ()) -> None:
    """Run the load tests named in `arguments`, or all of them."""
    benchmarks = {
        "class": run_class_benchmark,
        "capacity": run_capacity_benchmark,
        "drag": run_drag_benchmark,
        "large": run_large_upload_benchmark,
        "memory": run_memory_benchmark,
    }
    for name, run_benchmark in benchmarks.items():
        if not arguments or name in arguments:
            run_benchmark()
