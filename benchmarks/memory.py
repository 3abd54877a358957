"""Measures the memory of a hosted server and its workers while many visitors each upload and analyze a table.

python -m benchmarks memory [--visitors 30] [--megabytes 5] [--scripts app.py streamlit_app.py] [--linger 15]

Each visitor uploads a different file, opens Model and Check, and later returns to Model. They arrive one after another
in one run, and all at once in another. Simulated visitors store nothing, so the server must keep every file until its
session expires. That is the worst case: a browser's files are released ten seconds after its tab closes.
"""

import argparse
import asyncio
import os
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import psutil

from benchmarks import harness
from benchmarks.simulated_client import SimulatedClient
from benchmarks.tables import print_header, print_row
from regview.server import config
from regview.server.memory import measure_resident_bytes

_SAMPLE_INTERVAL_SECONDS = 0.02
_WARM_UP_SECONDS = 10  # The server imports its other pages in the background.
_BYTES_PER_ROW = 79


@dataclass(frozen=True)
class MemoryResult:
    """Sizes are in megabytes. `served_count` visitors saw their checks, and then their model again."""

    initial_size: float
    peak_size: float
    final_size: float
    served_count: int
    elapsed_seconds: float


def build_csv(megabytes: float, seed: int) -> bytes:
    """Return a CSV file of about `megabytes`, with numeric and text columns drawn from `seed`."""
    rng = np.random.default_rng(seed)
    row_count = int(megabytes * 1e6 / _BYTES_PER_ROW)
    x = rng.normal(50, 10, (row_count, 10))
    frame = pd.DataFrame(x).add_prefix("x")
    frame["region"] = rng.choice(["north", "south", "east", "west"], row_count)
    frame["plan"] = rng.choice(["basic", "premium"], row_count)
    frame["y"] = x @ rng.random(10) + rng.normal(0, 20, row_count)
    return frame.round(2).to_csv(index=False).encode()


async def simulate_visitors(base_url: str, files: Sequence[bytes], *, is_concurrent: bool) -> int:
    """Have one visitor to `base_url` analyze each of `files` and then leave. Return how many were served."""
    clients = [SimulatedClient("analyze", seed) for seed in range(len(files))]
    arrivals = asyncio.Semaphore(len(files) if is_concurrent else 1)

    async def analyze_file(client: SimulatedClient, content: bytes) -> bool:
        async with arrivals:
            await client.open_page(base_url)
            await client.upload_file(base_url, "table.csv", content)
            await client.open_tab("Model")
            await client.open_tab("Check")
            return bool(client.live_state) and not any("enough free memory" in text for text in client.html_texts)

    async def reopen_model(client: SimulatedClient) -> bool:
        async with arrivals:
            await client.open_tab("Model")
            return not client.error_count and bool(client.live_state)

    first_visits = await asyncio.gather(*map(analyze_file, clients, files, strict=True))
    second_visits = await asyncio.gather(*map(reopen_model, clients))
    for client in clients:
        await client.close_page()
    return sum(first and second for first, second in zip(first_visits, second_visits, strict=True))


def measure_memory(script: str, files: Sequence[bytes], linger_seconds: float, *, is_concurrent: bool) -> MemoryResult:
    """Serve `script` to a visitor for each of `files`. The final size is read `linger_seconds` after they leave."""
    environment = {name: value for name, value in os.environ.items() if name != config.MEMORY_ENV_VAR}
    environment[config.LIMITS_ENV_VAR] = "hosted"
    with harness.serve_script(harness.PROJECT_ROOT / script, env=environment) as server:
        process = psutil.Process(server.process.pid)
        asyncio.run(simulate_visitors(server.url, [build_csv(0.02, seed=0)], is_concurrent=False))
        time.sleep(_WARM_UP_SECONDS)
        sizes = [measure_resident_bytes(process)]
        finished = threading.Event()

        def sample_memory() -> None:
            while not finished.wait(_SAMPLE_INTERVAL_SECONDS):
                sizes.append(measure_resident_bytes(process))

        sampler = threading.Thread(target=sample_memory)
        sampler.start()
        try:
            start_time = time.monotonic()
            served_count = asyncio.run(simulate_visitors(server.url, files, is_concurrent=is_concurrent))
            elapsed_seconds = time.monotonic() - start_time
            time.sleep(linger_seconds)
        finally:
            finished.set()
            sampler.join()
    return MemoryResult(sizes[0] / 1e6, max(sizes) / 1e6, sizes[-1] / 1e6, served_count, elapsed_seconds)


def main(arguments: Sequence[str] = ()) -> None:
    """Run the benchmark with the command-line `arguments`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--megabytes", type=float, default=5)
    parser.add_argument("--scripts", nargs="+", default=["app.py", "streamlit_app.py"])
    parser.add_argument(
        "--arrivals", nargs="+", choices=["sequential", "concurrent"], default=["sequential", "concurrent"]
    )
    parser.add_argument("--linger", type=float, default=15, help="seconds between leaving and the last measurement")
    options = parser.parse_args(arguments)
    files = [build_csv(options.megabytes, seed) for seed in range(options.visitors)]
    print(f"{len(files)} visitors, each with {len(files[0]) / 1e6:.1f} MB.")
    print_header("Script", "Arrivals", "Before, MB", "Peak, MB (under 550)", "After leaving, MB", "Served", "Seconds")
    for script in options.scripts:
        for arrivals in options.arrivals:
            result = measure_memory(script, files, options.linger, is_concurrent=arrivals == "concurrent")
            sizes = (result.initial_size, result.peak_size, result.final_size)
            print_row(script, arrivals, *sizes, result.served_count, result.elapsed_seconds)
