from itertools import pairwise

import pytest
from playwright.sync_api import expect

from benchmarks.harness import get_screen_position
from tests.browser.helpers import drag_between, locate_readout, read_trace


@pytest.mark.exhaustive
def test_center_drag_updates_all_figures_before_release(visit):
    page = visit("regularization")
    initial_validation = read_trace(page, "Validation", 2)
    drag_between(page, (2.6, 0.7), (-0.3, 2.2), release=False)
    expect(locate_readout(page, "β₁")).to_have_text("0")
    page.wait_for_function(
        "() => document.querySelectorAll('.live-plot')[1].data.find(trace => trace.name === 'Paths 2').y[0] > 2.1"
    )
    assert read_trace(page, "Validation", 2) != initial_validation
    page.mouse.up()
    page.wait_for_url("**b2=2.*")


@pytest.mark.exhaustive
@pytest.mark.parametrize("width", [1366, 390])
def test_coefficient_plane_has_equal_axis_scales(visit, width):
    page = visit("regularization", viewport={"width": width, "height": 768})
    left, bottom = get_screen_position(page, 0, 0)
    right, top = get_screen_position(page, 2, 2)
    assert right - left == pytest.approx(bottom - top, abs=1)


@pytest.mark.exhaustive
def test_each_slider_step_from_zero_moves_cursor(visit):
    page = visit("regularization")
    slider = page.get_by_role("slider", name="Penalty λ")
    screen_xs = []
    for key in ["Home", *["ArrowRight"] * 6]:
        slider.press(key)
        page.wait_for_timeout(150)
        cursor_x = read_trace(page, "Now", 1)[0][0]
        screen_xs.append(get_screen_position(page, cursor_x, 0, 1)[0])
    assert min(after - before for before, after in pairwise(screen_xs)) > 2
