"""The metrics lesson's outlier slider and drag handle."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import wait_until_idle
from tests.browser.helpers import drag_between, locate_readout, read_trace

pytestmark = pytest.mark.exhaustive


def test_every_slider_step_moves_outlier(visit):
    page = visit("metrics")
    slider = page.get_by_role("slider", name="Outlier size")
    heights = []
    for key in ["Home", *["ArrowRight"] * 6]:
        slider.press(key)
        wait_until_idle(page)
        heights.append(read_trace(page, "Outlier")[1][0])
    assert heights == sorted(set(heights))


@pytest.mark.parametrize(("view", "label"), [("error", "RMSE"), ("lines", "Least-squares slope")])
def test_drag_updates_outlier_size_before_release(visit, view, label):
    page = visit(f"metrics?view={view}")
    (x,), (y,) = read_trace(page, "Outlier")
    initial_text = locate_readout(page, label).inner_text()
    drag_between(page, (x, y), (x, y - 5.5), release=False)
    expect(locate_readout(page, label)).not_to_have_text(initial_text)
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"size=4\.[3-7]"))
