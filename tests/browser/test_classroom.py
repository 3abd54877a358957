"""Presentation mode, sharing, embedding, layout and accessibility, on every page."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import VIEWPORT, wait_until_idle
from regview.catalog import LESSON_PATHS, PAGES
from tests.browser.helpers import PHONE_OPTIONS, locate_readout, redraw_with_plotly

# The markup that this project generates. Axe's findings in Streamlit's own cannot be fixed here.
AXE_CONTEXT = ".live-view, .message, .glossary, .st-key-banner, [class*=st-key-card]"

# For each trace: its bounding box, clamped to the figure, and the length of its text.
TRACE_BOUNDS_SCRIPT = """() => [...document.querySelectorAll(".live-plot .trace")].flatMap(trace => {
  const figure = trace.ownerSVGElement.getBoundingClientRect()
  const boxes = [...trace.querySelectorAll("path, text")]
    .filter(element => element.getAttribute("d") !== "M0,0Z")
    .map(element => element.getBoundingClientRect())
    .filter(box => box.right > figure.left && box.left < figure.right && box.bottom > figure.top && box.top < figure.bottom)
  const getEdge = (reduce, side, minSide, maxSide) =>
    Math.min(Math.max(reduce(...boxes.map(box => box[side])), figure[minSide]), figure[maxSide])
  return [
    getEdge(Math.min, "left", "left", "right"),
    getEdge(Math.max, "right", "left", "right"),
    getEdge(Math.min, "top", "top", "bottom"),
    getEdge(Math.max, "bottom", "top", "bottom"),
    trace.textContent.length,
  ]
})"""

# The labels that are partly outside their figure. The 5-pixel tolerance is the padding in a line of text's box.
CLIPPED_LABELS_SCRIPT = """plots => plots.flatMap(plot => [...plot.querySelectorAll(".main-svg text")].filter(label => {
  const box = label.getBoundingClientRect()
  const figure = plot.getBoundingClientRect()
  const overflows = [figure.left - box.left, box.right - figure.right, figure.top - box.top, box.bottom - figure.bottom]
  return label.textContent && overflows.some((pixels, side) => pixels > 5 && pixels < (side < 2 ? box.width : box.height))
}).map(label => label.textContent))"""


def mark_exhaustive_except(default_path, paths):
    return [pytest.param(path, marks=[] if path == default_path else pytest.mark.exhaustive) for path in paths]


def find_axe_violations(page):
    return Axe().run(page, context=AXE_CONTEXT).response["violations"]


@pytest.mark.exhaustive
def test_presentation_mode_fills_viewport_and_keys_control_scenes(visit):
    page = visit("linear")
    page.get_by_role("button", name="Present").click()
    expect(page).to_have_url(re.compile("present=1"))
    expect(page.get_by_text("Try this")).to_be_hidden()
    wait_until_idle(page)
    assert page.locator(".live-view").bounding_box()["height"] > 580
    page.keyboard.press("PageDown")
    expect(page.get_by_text("Predict:")).to_be_visible()
    wait_until_idle(page)
    page.keyboard.press("PageDown")
    expect(locate_readout(page, "Slope")).to_have_text(re.compile(r"^7\.2"))
    page.keyboard.press("p")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.keyboard.press("p")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


@pytest.mark.exhaustive
@pytest.mark.parametrize(("image_format", "file_signature"), [("PNG", b"\x89PNG"), ("SVG", b"<svg")])
def test_figure_downloads_as_image(visit, image_format, file_signature):
    page = visit("linear")
    page.locator(".live-view figure").first.hover()
    with page.expect_download() as download:
        page.get_by_role("button", name=f"as {image_format}").first.click()
    assert download.value.path().read_bytes().startswith(file_signature)


@pytest.mark.exhaustive
def test_share_shows_url_and_qr_code(visit):
    page = visit("linear?points=3~1~150&best=1")
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_text("/linear?points=3~1~150&best=1")).to_be_visible()
    expect(page.get_by_role("img", name="QR code")).to_be_visible()


@pytest.mark.exhaustive
def test_invalid_url_parameters_are_reported_and_ignored(visit):
    page = visit("linear?view=predict&at=1e999&data=gone&old=<b>1</b>")
    expect(page.get_by_role("alert")).to_contain_text("data=gone, at=1e999 and old=<b>1</b>")
    expect(locate_readout(page, "Slope")).to_have_text("8.109")


@pytest.mark.exhaustive
def test_lesson_works_in_iframe(visit, server):
    page = visit("")
    page.set_content(f'<iframe src="{server.url}/linear?embed=true&view=predict" width="1100" height="700"></iframe>')
    iframe = page.frame_locator("iframe")
    expect(locate_readout(iframe, "Slope")).to_have_text("8.109", timeout=20_000)
    iframe.get_by_role("tab", name="Loss bowl").click()
    expect(locate_readout(iframe, "Best SSE")).to_have_text("2317")
    assert "embed=true" in page.frames[1].url
    expect(iframe.get_by_role("alert")).to_have_count(0)


@pytest.mark.exhaustive
def test_reduced_motion_skips_autoplay_to_last_frame(visit):
    page = visit("linear?scene=coverage", reduced_motion="reduce")
    page.get_by_role("button", name="About 10").click()
    expect(page.locator(".live-sentence")).to_contain_text("of 200 samples", timeout=3000)


@pytest.mark.parametrize(
    "context_options",
    [
        pytest.param({"color_scheme": "light"}, id="light desktop", marks=pytest.mark.exhaustive),
        pytest.param({"color_scheme": "dark", **PHONE_OPTIONS}, id="dark phone"),
    ],
)
@pytest.mark.parametrize("path", mark_exhaustive_except("linear", ["", *PAGES]))
def test_page_has_no_serious_axe_violation_or_horizontal_overflow(visit, path, context_options):
    page = visit(path, **context_options)
    serious_violations = [
        (violation["id"], violation["nodes"][0]["html"])
        for violation in find_axe_violations(page)
        if violation["impact"] in ("serious", "critical")
    ]
    assert not serious_violations
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


@pytest.mark.exhaustive
@pytest.mark.parametrize("path", LESSON_PATHS)
def test_no_tab_has_clipped_label_or_axe_violation_in_presentation_mode(visit, path):
    page = visit(f"{path}?present=1", color_scheme="dark")
    for tab in page.get_by_role("tab").all():
        tab.click()
        wait_until_idle(page)
        assert not page.locator(".live-plot").evaluate_all(CLIPPED_LABELS_SCRIPT), tab.inner_text()
        assert not find_axe_violations(page), tab.inner_text()


@pytest.mark.parametrize("path", mark_exhaustive_except("polynomial", LESSON_PATHS))
def test_lesson_fits_viewport_and_incremental_update_matches_full_redraw(visit, path):
    page = visit(path)
    box = page.locator(".live-view").bounding_box()
    assert box["y"] + box["height"] <= VIEWPORT["height"]
    assert page.locator(".live-sidebar").evaluate("sidebar => sidebar.scrollHeight <= sidebar.clientHeight + 1")
    for key in ["Home", "End", "ArrowLeft", "ArrowLeft", "ArrowLeft"]:
        page.locator(".live-primary-slider input[type=range]").press(key)
    wait_until_idle(page)
    incremental_bounds = page.evaluate(TRACE_BOUNDS_SCRIPT)
    redraw_with_plotly(page)
    assert incremental_bounds == pytest.approx(page.evaluate(TRACE_BOUNDS_SCRIPT), abs=3)


@pytest.mark.exhaustive
def test_lesson_links_to_next_lesson_and_practice(visit):
    page = visit("data")
    page.get_by_role("link", name="Next: Linear regression").click()
    expect(page.get_by_role("slider", name="Slope")).to_be_in_viewport()
    expect(page.get_by_role("heading", name="Linear regression")).to_be_in_viewport()
    page.get_by_role("link", name="Practice this lesson").click()
    expect(page).to_have_url(re.compile(r"/practice\?topics=linear$"))
    expect(page.get_by_text("Lines · 0 of")).to_be_visible()
