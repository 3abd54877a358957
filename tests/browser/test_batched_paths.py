"""Batched paths must look and behave like the markers and segments that Plotly draws."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import get_screen_position, wait_until_idle
from regcore import datasets
from tests.browser.helpers import drag_between, redraw_with_plotly

# Gray levels from 0 to 255. Smaller differences come from antialiasing and from the overlap of translucent markers.
VISIBLE_DIFFERENCE = 70
MAX_FOREGROUND_LEVEL = 200


def capture_figures(page):
    wait_until_idle(page)
    screenshot = page.locator(".live-figures").screenshot()
    return np.asarray(Image.open(io.BytesIO(screenshot)).convert("L"), int)


def measure_pixel_difference(page):
    """Return the number of pixels that change visibly when Plotly redraws, as a fraction of the foreground."""
    page.mouse.move(0, 0)
    actual = capture_figures(page)
    redraw_with_plotly(page)
    expected = capture_figures(page)
    return (np.abs(actual - expected) > VISIBLE_DIFFERENCE).sum() / (expected < MAX_FOREGROUND_LEVEL).sum()


@pytest.mark.parametrize(
    "url",
    [
        "linear?data=auto&best=1",
        pytest.param("linear?view=plane", marks=pytest.mark.exhaustive),
        pytest.param("analyze?data=wages&view=check", marks=pytest.mark.exhaustive),
    ],
)
def test_batched_paths_match_plotly_rendering(visit, url):
    page = visit(url)
    expect(page.locator(".batched-paths").first).to_be_attached()
    for slider in page.locator(".live-primary-slider input[type=range]").all():
        slider.press("ArrowLeft")
    assert measure_pixel_difference(page) < 0.01


@pytest.mark.exhaustive
def test_batched_paths_are_redrawn_after_zoom(visit):
    page = visit("linear?data=auto")
    drag_between(page, (40, 4), (120, 30))
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()
    assert measure_pixel_difference(page) < 0.01


@pytest.mark.exhaustive
def test_batched_markers_support_hover_and_appear_in_download(visit):
    cars = datasets.load("auto").frame
    page = visit("linear?data=auto")
    page.mouse.move(*get_screen_position(page, *cars.loc[cars["mpg"].idxmax(), ["horsepower", "mpg"]]))
    expect(page.locator(".hovertext")).to_contain_text("65, 46.6")
    with page.expect_download() as download:
        page.get_by_role("button", name="as SVG").first.click()
    assert download.value.path().read_text().count('class="point') >= len(cars)
