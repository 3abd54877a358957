"""Keyboard access to presenting, sharing and practice, and what the download buttons save."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import wait_until_idle
from regcore.teaching.generator import GeneratorSpec, generate_dataset
from tests.browser.helpers import PHONE_OPTIONS, drag_between

pytestmark = pytest.mark.exhaustive


def test_download_uses_seed_that_was_just_typed(visit):
    page = visit("data?n=20")
    page.get_by_role("button", name="Options").click()
    page.get_by_role("spinbutton", name="Seed").fill("42")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV").click()
    expected = generate_dataset(GeneratorSpec(row_count=20, seed=42)).frame.to_csv(index=False)
    assert download.value.path().read_text() == expected


def test_presenter_keys_work_after_menu_and_escape_closes_menu_first(visit):
    page = visit("linear?present=1")
    menu = page.get_by_role("combobox", name="Data")
    menu.click()
    expect(page.get_by_role("option", name="Wages")).to_be_visible()
    page.keyboard.press("Escape")
    wait_until_idle(page)
    expect(page.get_by_role("button", name="Stop presenting")).to_be_visible()
    menu.click()
    page.get_by_role("option", name="Wages").click()
    wait_until_idle(page)
    page.keyboard.press("p")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.keyboard.press("PageDown")
    expect(page.get_by_text("Predict: The rightmost salary")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Present", exact=True)).to_be_visible()


def test_drag_hides_scene_text_and_release_closes_scene(visit):
    page = visit("data?scene=double")
    drag_between(page, (5, 5), (3, 9), release=False)
    expect(page.get_by_text("Predict: Your guess")).to_be_hidden()
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"^(?!.*scene=).*guess="))


def test_share_link_is_copied_by_keyboard(visit):
    page = visit("data?n=20")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Share").press("Enter")
    expect(page.get_by_alt_text("QR code of the link")).to_be_visible()
    expect(page.locator(".stCode button")).to_be_attached()
    page.keyboard.press("Tab")
    expect(page.locator(".stCode button")).to_be_focused()
    page.keyboard.press("Enter")
    assert page.evaluate("navigator.clipboard.readText()").endswith("/data?n=20")


def test_every_remedy_is_within_phone_viewport(visit):
    page = visit("diagnostics?view=remedy", **PHONE_OPTIONS)
    expect(page.get_by_role("radio", name="AR(1)")).to_be_in_viewport(ratio=0.95)


@pytest.mark.parametrize("kind", ["cards", "problems"])
def test_practice_focus_follows_each_step(visit, kind):
    page = visit(f"practice?kind={kind}&topics=diagnostics,linear")
    for _ in range(3):
        page.get_by_role("button", name="Show me").press("Enter")
        expect(page.get_by_role("button", name="Next")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator(".stForm input:enabled").first).to_be_focused()


@pytest.mark.parametrize(
    "path", ["linear?view=predict&reverse=1", "diagnostics?view=remedy&data=penguins&remedy=group"]
)
def test_exported_legend_and_title_fit_without_overlap(visit, path):
    page = visit(path)
    page.locator(".live-plot").first.hover()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download this figure as SVG").first.click()
    page.set_content(download.value.path().read_text())
    script = "elements => elements.map(element => element.getBoundingClientRect().toJSON())"
    image, *boxes = page.locator("svg.main-svg, .gtitle, .legendtext").evaluate_all(script)
    assert len(boxes) > 3
    assert all(image["left"] <= box["left"] and box["right"] <= image["right"] for box in boxes)
    boxes.sort(key=lambda box: box["top"])
    assert image["top"] <= boxes[0]["top"] < boxes[-1]["bottom"] <= image["bottom"]
    assert all(upper["bottom"] <= lower["top"] + 1 for upper, lower in itertools.pairwise(boxes))
