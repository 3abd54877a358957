import pytest
from playwright.sync_api import expect

from benchmarks.harness import wait_until_idle
from tests.browser.helpers import locate_readout, read_trace


@pytest.mark.exhaustive
def test_minimum_humidity_gives_negative_least_squares_bar(visit):
    page = visit("rainfall")
    page.get_by_role("slider", name="Humidity").press("Home")
    expect(locate_readout(page, "Least squares")).to_contain_text("−")
    wait_until_idle(page)
    assert read_trace(page, "Least squares", 1)[0][1] < 0 < read_trace(page, "Tweedie", 1)[0][1]


@pytest.mark.exhaustive
def test_secondary_slider_updates_readout_before_release(visit):
    page = visit("rainfall")
    before = locate_readout(page, "Two-part").inner_text()
    box = page.get_by_role("slider", name="Wind").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 15, box["y"] + box["height"] / 2)
    page.mouse.down()
    expect(locate_readout(page, "Two-part")).not_to_have_text(before)
