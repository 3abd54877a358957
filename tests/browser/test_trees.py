"""The tree lesson's diagram layout and drag handles."""

import itertools

import pytest
from playwright.sync_api import expect

from benchmarks.harness import wait_until_idle
from tests.browser.helpers import drag_between, locate_readout, read_trace

TEXT_BOXES_SCRIPT = (
    "plot => [...plot.querySelectorAll('.textpoint text')].map(text => text.getBoundingClientRect().toJSON())"
)

pytestmark = pytest.mark.exhaustive


def has_overlap(first, second):
    """Line boxes include leading above and below the glyphs, so 3 pixels of vertical overlap are allowed."""
    width = min(first["right"], second["right"]) - max(first["left"], second["left"])
    height = min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])
    return width > 0 and height > 3


@pytest.mark.parametrize(("width", "extra_query"), [(1366, ""), (390, ""), (1366, "&present=1")])
def test_diagram_labels_fit_without_overlap_at_every_depth(visit, width, extra_query):
    page = visit(f"trees?data=auto&depth=0{extra_query}", viewport={"width": width, "height": 768})
    diagram = page.locator(".live-plot").nth(1)
    for _ in range(8):
        page.get_by_role("slider", name="Depth").press("ArrowRight")
        wait_until_idle(page)
        boxes = diagram.evaluate(TEXT_BOXES_SCRIPT)
        bounds = diagram.bounding_box()
        assert len(boxes) >= 3
        assert not any(itertools.starmap(has_overlap, itertools.combinations(boxes, 2)))
        assert all(bounds["x"] <= box["left"] and box["right"] <= bounds["x"] + bounds["width"] for box in boxes)


def test_presented_diagram_has_larger_font_and_no_margins_after_tab_change(visit):
    page = visit("trees?view=split&present=1")
    page.get_by_role("tab", name="Grow a tree").click()
    diagram = page.locator(".live-plot").nth(1)
    expect(diagram.get_by_text("distance < 6.86?")).to_have_css("font-size", "19.6px")
    wait_until_idle(page)
    assert diagram.evaluate("plot => plot._fullLayout.width - plot._fullLayout._size.w") == 0


def test_dragging_prediction_handle_changes_highlighted_path(visit):
    page = visit("trees?depth=1")
    (x,), (left_mean,) = read_trace(page, "Predict at")
    right_mean = read_trace(page, "Tree")[1][-1]
    drag_between(page, (x, left_mean), (9, left_mean))
    expect(locate_readout(page, "Prediction")).to_have_text(f"{right_mean:.1f}")
    assert read_trace(page, "Path", 1)[0][3] == 0.75


def test_dragging_split_to_best_threshold_gives_minimum_sse(visit):
    page = visit("trees?view=split")
    (x,), (y,) = read_trace(page, "Your split")
    drag_between(page, (x, y), (read_trace(page, "Best split", 1)[0][0], y))
    expect(locate_readout(page, "Your SSE")).to_have_text(locate_readout(page, "Best SSE").inner_text())
