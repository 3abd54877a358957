"""The live component's sliders, drag handles and transport."""

import re
from urllib.parse import unquote

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import TRACE_SELECTOR, get_screen_position, wait_until_idle
from regcore import datasets, examples
from regview.figures import plotly_bundle
from regview.formatting import format_number
from tests.browser.helpers import PHONE_OPTIONS, drag_between, locate_readout, read_trace

SALARY_POINTS = examples.salary().frame.to_numpy()
ORIGINAL_SLOPE = "8.109"
DRAG_DESTINATION = (15, 30)
DRAGGED_SLOPE_PATTERN = re.compile(r"^7\.2")  # With the last point at DRAG_DESTINATION.


def record_sent_frames(page):
    """Reload `page`, and return a list that collects the websocket frames it sends after loading."""
    frames = []
    page.on("websocket", lambda websocket: websocket.on("framesent", lambda frame: frames.append(frame)))
    page.reload()
    wait_until_idle(page)
    frames.clear()
    return frames


def get_relative_url(page):
    return page.url.split("/", 3)[3]


def test_primary_slider_redraws_during_drag_without_server_round_trip(visit):
    page = visit("linear")
    sent_frames = record_sent_frames(page)
    _, initial_y = read_trace(page, "Your line")
    box = page.get_by_role("slider", name="Slope").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 4, box["y"] + box["height"] / 2, steps=5)
    wait_until_idle(page)
    _, (left_y, right_y) = read_trace(page, "Your line")
    assert initial_y[0] < initial_y[1]
    assert left_y > right_y
    assert not sent_frames
    assert "slope" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile("slope=-14"))


@pytest.mark.exhaustive
def test_secondary_slider_updates_readouts_before_release(visit):
    page = visit("linear")
    initial_sse = locate_readout(page, "Your SSE").inner_text()
    box = page.get_by_role("slider", name="Height").bounding_box()
    page.mouse.move(box["x"] + 30, box["y"] + box["height"] / 2)
    page.mouse.down()
    expect(locate_readout(page, "Your SSE")).not_to_have_text(initial_sse)
    assert "height" not in page.url


def test_dragged_point_refits_slope_and_persists_in_url_and_history(visit):
    page = visit("linear?view=predict")
    slope_readout = locate_readout(page, "Slope")
    drag_between(page, SALARY_POINTS[-1], DRAG_DESTINATION, release=False)
    expect(slope_readout).to_have_text(DRAGGED_SLOPE_PATTERN)
    page.mouse.up()
    expect(page).to_have_url(re.compile("points=60"))
    wait_until_idle(page)
    edited_points = SALARY_POINTS.copy()
    edited_points[-1] = re.search(r"points=60~([\d.]+)~([\d.]+)", unquote(page.url)).groups()
    assert edited_points[-1] == pytest.approx(DRAG_DESTINATION, abs=0.7)
    expected_slope = format_number(np.polyfit(*edited_points.T, 1)[0])
    expect(slope_readout).to_have_text(expected_slope)
    expect(locate_readout(visit(get_relative_url(page)), "Slope")).to_have_text(expected_slope)
    page.get_by_role("button", name="Undo").click()
    expect(slope_readout).to_have_text(ORIGINAL_SLOPE)
    page.go_back()
    expect(slope_readout).to_have_text(expected_slope)


@pytest.mark.exhaustive
def test_dragging_point_of_selected_dataset_refits_best_line(visit):
    page = visit("linear?best=1")
    page.get_by_role("combobox", name="Data").click()
    page.get_by_role("option", name="Wages").click()
    wait_until_idle(page)
    highest_point = datasets.load("wages").frame.nlargest(1, "wage")[["education", "wage"]].to_numpy()[0]
    drag_between(page, highest_point, (4, 40), release=False)
    expect(page.locator(".live-sentence")).to_contain_text(re.compile(r"wage is 0\.6\d+ dollars an hour higher"))
    page.mouse.up()


@pytest.mark.exhaustive
def test_add_and_delete_tools_edit_points(visit):
    page = visit("linear?view=predict")
    page.get_by_role("button", name="Add points").click()
    page.mouse.click(*get_screen_position(page, 2, 150))
    wait_until_idle(page)
    assert len(read_trace(page, "Data")[0]) == 61
    page.get_by_role("button", name="Delete points").click()
    page.mouse.click(*get_screen_position(page, 2, 150))
    expect(locate_readout(page, "Slope")).to_have_text(ORIGINAL_SLOPE)


@pytest.mark.exhaustive
def test_handle_sets_sliders_and_number_input_accepts_values_between_steps(visit):
    page = visit("linear?view=bowl")
    page.mouse.click(*get_screen_position(page, -5, 60))
    expect(page).to_have_url(re.compile("slope=-[45]"))
    slope_input = page.get_by_role("spinbutton", name="Slope")
    assert float(slope_input.input_value()) == pytest.approx(-5, abs=0.1)
    slope_input.fill("8.1091")
    slope_input.press("Enter")
    page.get_by_role("spinbutton", name="Height").fill("104.577")
    page.keyboard.press("Enter")
    expect(page.locator(".live-sentence")).to_contain_text("as good as any")


@pytest.mark.exhaustive
def test_playback_sends_no_messages_and_zoom_persists_until_reset(visit):
    def read_x_range():
        return page.locator(".live-plot").first.evaluate("plot => plot._fullLayout.xaxis.range.map(Math.round)")

    page = visit("data")
    sent_frames = record_sent_frames(page)
    drag_between(page, (2, 14), (6, -4))
    page.get_by_role("button", name="Play").click()
    expect(locate_readout(page, "Noise variance")).to_have_text(re.compile(r"^[2-9]"))
    assert not sent_frames
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("slider", name="Sample size").press("End")
    expect(locate_readout(page, "Exact matches")).to_have_text("0 of 600")
    wait_until_idle(page)
    assert read_x_range() == [2, 6]
    page.get_by_role("button", name="Reset zoom").click()
    wait_until_idle(page)
    assert read_x_range() == [0, 10]


@pytest.mark.exhaustive
def test_speed_button_name_contains_visible_text_at_every_speed(visit):
    button = visit("linear").get_by_role("button", name="Change speed")
    for text in ["1×", "2×", "4×", "0.25×", "0.5×", "1×"]:
        expect(button).to_have_text(text)
        expect(button).to_have_accessible_name(f"Change speed, now {text}")
        button.click()


@pytest.mark.exhaustive
def test_keyboard_moves_points(visit):
    page = visit("linear?view=predict")
    page.get_by_role("application").first.focus()
    for key in ["Enter", "Shift+ArrowUp", "Shift+ArrowUp"]:
        page.keyboard.press(key)
        wait_until_idle(page)
    assert read_trace(page, "Data")[1][0] > SALARY_POINTS[0, 1] + 20


@pytest.mark.exhaustive
def test_touch_moves_points(visit):
    page = visit("linear?view=predict", **PHONE_OPTIONS)
    x, y = get_screen_position(page, *SALARY_POINTS[-1])
    cdp_session = page.context.new_cdp_session(page)
    for event_type, y_offset in [("touchStart", 0), ("touchMove", 30), ("touchMove", 90)]:
        cdp_session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x, "y": y + y_offset}]})
    cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page).to_have_url(re.compile("points=60"))


@pytest.mark.exhaustive
def test_generated_data_is_available_in_other_lessons_and_their_links(visit):
    page = visit("data?shape=sine&n=35")
    page.get_by_role("link", name="Regression Lab").click()
    page.get_by_role("link", name="2. Linear regression").click()
    page.get_by_role("combobox", name="Data").click()
    page.get_by_role("option", name="generator").click()
    wait_until_idle(page)
    assert len(read_trace(page, "Data")[0]) == 35
    assert read_trace(visit(get_relative_url(page)), "Data") == read_trace(page, "Data")


@pytest.mark.exhaustive
def test_dark_theme_changes_trace_colors(visit):
    def read_stroke_color(color_scheme):
        line = visit("data", color_scheme=color_scheme).locator(f"{TRACE_SELECTOR} .js-line").last
        return line.evaluate("path => path.style.stroke")

    assert read_stroke_color("light") != read_stroke_color("dark")


@pytest.mark.exhaustive
def test_drag_uses_only_live_websocket_before_release(visit):
    page = visit("linear?view=predict")
    sent_frames = record_sent_frames(page)
    drag_between(page, SALARY_POINTS[-1], DRAG_DESTINATION, release=False)
    expect(locate_readout(page, "Slope")).to_have_text(DRAGGED_SLOPE_PATTERN)
    assert {type(frame) for frame in sent_frames} == {str}  # Streamlit's own frames are bytes.


@pytest.mark.exhaustive
def test_drag_falls_back_to_reruns_when_websocket_is_refused(visit):
    page = visit("")
    page.route_web_socket(re.compile("stage/line"), lambda websocket: websocket.close())
    page.goto(f"{page.url.rstrip('/')}/linear?view=predict")
    wait_until_idle(page)
    drag_between(page, SALARY_POINTS[-1], DRAG_DESTINATION, release=False)
    expect(locate_readout(page, "Slope")).to_have_text(DRAGGED_SLOPE_PATTERN)
    assert "points" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile("points=60"))


@pytest.mark.exhaustive
def test_3d_view_rotates_by_handle_and_keyboard(visit):
    page = visit("linear?view=plane&turn=0")
    drag_between(page, (0.5, -0.18), (0, -0.25))
    azimuth_input = page.get_by_role("spinbutton", name="Turn")
    expect(azimuth_input).to_have_value(re.compile(r"^4[4-6]"))
    page.get_by_role("application").first.press("Shift+ArrowLeft")
    expect(azimuth_input).to_have_value(re.compile(r"^5\d"))


@pytest.mark.exhaustive
def test_plotly_registers_only_supported_trace_types(visit):
    registered_types = visit("linear").evaluate("Object.keys(Plotly.PlotSchema.get().traces)")
    assert set(registered_types) == plotly_bundle.TRACE_TYPES


@pytest.mark.exhaustive
def test_tapping_readout_shows_its_definition(visit):
    page = visit("linear", **PHONE_OPTIONS)
    locate_readout(page, "Your SSE").tap()
    assert "squared" in page.evaluate("getComputedStyle(document.activeElement, '::after').content")


@pytest.mark.exhaustive
def test_options_popover_reflects_settings_without_changing_them(visit):
    def trigger_rerun():
        page.get_by_role("slider").first.press("ArrowRight")
        wait_until_idle(page)

    def assert_options(has_intercept, seed):
        page.get_by_role("button", name="Options").click()
        expect(page.get_by_role("switch", name="Fit an intercept")).to_be_checked(checked=has_intercept)
        expect(page.get_by_role("spinbutton", name="Seed")).to_have_value(seed)
        page.keyboard.press("Escape")
        trigger_rerun()
        assert ("intercept=0" not in page.url) == has_intercept
        assert ("seed=7" in page.url) == (seed == "7")

    page = visit("linear?seed=7")
    trigger_rerun()
    assert_options(has_intercept=True, seed="7")
    page.locator(".st-key-scene-origin button").click()
    page.locator(".st-key-option-0 button").click()
    wait_until_idle(page)
    trigger_rerun()
    trigger_rerun()
    assert "intercept=0" in page.url
    assert_options(has_intercept=False, seed="42")
