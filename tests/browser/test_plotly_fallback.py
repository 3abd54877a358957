"""The live component under a plotly.js whose private properties have other names, as a future release's might."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import get_screen_position, wait_until_idle
from regcore import datasets
from regview.figures.plotly_bundle import BUNDLE_FILENAME, read_plotly_bundle
from tests.browser.helpers import read_trace

COUNT_REACT_CALLS_SCRIPT = """() => {
  const react = Plotly.react
  window.reactCallCount = 0
  Plotly.react = (...args) => (window.reactCallCount++, react(...args))
}"""


def step_primary_slider(page):
    """Move the slope by one step, and return the number of Plotly.react calls that this caused."""
    page.evaluate(COUNT_REACT_CALLS_SCRIPT)
    page.get_by_role("slider", name="Slope").press("ArrowLeft")
    wait_until_idle(page)
    return page.evaluate("reactCallCount")


@pytest.mark.parametrize(
    "private_names",
    [
        ["_fullLayout", "_fullData", "calcdata"],
        pytest.param(["_module"], marks=pytest.mark.exhaustive),
        pytest.param(["c2p"], marks=pytest.mark.exhaustive),  # Detected only when a call to it throws.
    ],
    ids=" ".join,
)
@pytest.mark.exhaustive
def test_charts_fall_back_to_plotly_react_without_internals(visit, private_names):
    cars = datasets.load("auto").frame
    page = visit("linear?data=auto", allow_plotly_fallback=True)
    drag_start = get_screen_position(page, *cars.loc[cars["mpg"].idxmax(), ["horsepower", "mpg"]])
    drag_end = get_screen_position(page, 200, 40)
    expect(page.locator(".batched-paths").first).to_be_attached()
    assert step_primary_slider(page) == 0

    bundle = re.sub(rf"\b({'|'.join(private_names)})\b", r"\1Renamed", read_plotly_bundle())
    page.route(
        f"**/{BUNDLE_FILENAME}", lambda route: route.fulfill(body=bundle, content_type="text/javascript; charset=utf-8")
    )
    page.reload()
    wait_until_idle(page)
    expect(page.locator(".batched-paths")).to_have_count(0)
    assert page.locator(".live-plot").first.locator(".point").count() >= len(cars)
    initial_line = read_trace(page, "Your line")
    assert step_primary_slider(page) > 0
    assert read_trace(page, "Your line") != initial_line

    page.mouse.move(*drag_start)
    page.mouse.down()
    page.mouse.move(*drag_end, steps=2)
    page.mouse.up()
    expect(page).to_have_url(re.compile("points="))
    wait_until_idle(page)
    points = list(zip(*read_trace(page, "Data"), strict=True))
    assert pytest.approx((200, 40), abs=0.5) in points
