import math

import pytest
from playwright.sync_api import expect

from benchmarks.harness import wait_until_idle
from tests.browser.helpers import drag_between, locate_readout, read_trace


def drag_handle(page, name, x=None, y=None):
    (start_x,), (start_y,) = read_trace(page, name)
    drag_between(page, (start_x, start_y), (x or start_x, y or start_y))
    wait_until_idle(page)


@pytest.mark.exhaustive
def test_drag_handles_set_all_three_terms(visit):
    page = visit("exponential")
    drag_handle(page, "Level", y=11)
    drag_handle(page, "Amplitude", y=89)
    drag_handle(page, "Halfway", x=math.log(2) / 0.181)
    assert float(locate_readout(page, "Your SSE").inner_text()) == pytest.approx(446.7, rel=0.05)


@pytest.mark.exhaustive
def test_solver_starts_from_manual_curve(visit):
    page = visit("exponential?a=30&k=1&c=50")
    page.get_by_role("tab", name="Watch the solver").click()
    expect(locate_readout(page, "Amplitude A")).to_have_text("30")
    page.get_by_role("slider", name="Step").press("End")
    expect(locate_readout(page, "Amplitude A")).to_have_text("77.89")
