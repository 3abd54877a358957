"""Long computations in a browser, under the plain Streamlit script, whose `__main__` a worker must not run."""

import os
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks import harness
from tests.browser.test_analyze import choose_target, open_step, upload_file


def suspend_worker(server):
    """Return the worker of `server` once it exists, suspended so that its job cannot finish."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        for process in psutil.Process(server.process.pid).children():
            if "serve_tasks" in " ".join(process.cmdline()):
                process.suspend()
                return process
        time.sleep(0.01)
    pytest.fail("No worker started.")


@pytest.mark.exhaustive
def test_comparison_survives_cancellation_and_killed_worker(visit):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(15_000, 40))).add_prefix("x").round(2)
    environment = os.environ | {"REGRESSION_LAB_LIMITS": "hosted"}
    with harness.serve_script(harness.PROJECT_ROOT / "streamlit_app.py", env=environment) as server:
        page = visit("analyze", server.url)
        upload_file(page, "wide.csv", frame.to_csv(index=False).encode())
        choose_target(page, "x39")
        open_step(page, "Compare")
        run_button = page.get_by_role("button", name="Run the comparison")

        run_button.click()
        worker = suspend_worker(server)
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("The computation was canceled")).to_be_visible()
        worker.wait(10)

        run_button.click()
        suspend_worker(server).kill()
        expect(page.get_by_text("ran out of memory")).to_be_visible()

        run_button.click()
        expect(page.get_by_text("15,000 rows").first).to_be_visible(timeout=90_000)
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
