import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import get_screen_position, wait_until_idle
from regcore.teaching import classification_examples
from tests.browser.helpers import drag_between, locate_readout, read_trace


@pytest.mark.exhaustive
def test_drag_updates_threshold_and_roc_marker(visit):
    page = visit("logistic")
    (x,), (y,) = read_trace(page, "Handle")
    before = read_trace(page, "This threshold", 2)[1][0]
    drag_between(page, (x, y), (x, 0.9))
    expect(page).to_have_url(re.compile(r"threshold=0\.9"))
    wait_until_idle(page)
    assert read_trace(page, "This threshold", 2)[1][0] < before


@pytest.mark.exhaustive
def test_map_refits_during_point_drag(visit):
    page = visit("logistic?view=map&map_data=separated")
    expect(locate_readout(page, "Cross-entropy")).to_have_text("0")
    drag_between(
        page, classification_examples.generate_separated_parts().frame.iloc[0, :2].tolist(), (1.2, 1.2), release=False
    )
    expect(locate_readout(page, "Cross-entropy")).not_to_have_text("0")
    wait_until_idle(page)
    assert len(read_trace(page, "Boundary")[0]) > 10


@pytest.mark.exhaustive
def test_added_point_has_selected_class(visit):
    page = visit("logistic?view=map&add=0")
    before = len(read_trace(page, "bad")[0])
    page.get_by_role("button", name="Add points").click()
    page.mouse.click(*get_screen_position(page, 0.5, 0.3))
    expect(page).to_have_url(re.compile("points=102"))
    wait_until_idle(page)
    assert len(read_trace(page, "bad")[0]) == before + 1
