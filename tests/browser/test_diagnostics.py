"""The diagnostics lesson's point selection, strength slider and lineup."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import get_screen_position, wait_until_idle
from tests.browser.helpers import locate_readout, read_trace


@pytest.mark.exhaustive
def test_clicked_point_is_selected_in_every_figure_and_can_be_excluded(visit):
    page = visit("diagnostics?view=plots&fault=extreme&strength=1")
    x, y = read_trace(page, "Residuals")
    page.mouse.click(*get_screen_position(page, x[0], y[0]))
    exclude_button = page.get_by_role("button", name="Exclude 1 row")
    expect(exclude_button).to_be_visible()
    wait_until_idle(page)
    assert [len(read_trace(page, "Selected", index)[0]) for index in range(4)] == [1] * 4
    assert read_trace(page, "Selected", 3)[0] == [27]
    exclude_button.click()
    expect(page.locator(".live-notes")).to_contain_text("Excluding 1 row takes the slope from 1.80")


@pytest.mark.exhaustive
def test_verdict_updates_with_strength(visit):
    page = visit("diagnostics")
    expect(locate_readout(page, "Curvature check")).to_have_text("Problem")
    page.get_by_role("slider", name="Strength").press("Home")
    expect(locate_readout(page, "Curvature check")).to_have_text("Fine")


@pytest.mark.exhaustive
def test_clicking_panel_sets_pick(visit):
    page = visit("diagnostics?view=lineup")
    page.mouse.click(*get_screen_position(page, 2.5, -1.5))
    expect(locate_readout(page, "Your pick")).to_have_text("6")
    expect(locate_readout(page, "Real panel")).not_to_have_text("hidden")
