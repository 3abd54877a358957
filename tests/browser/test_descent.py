import pytest
from playwright.sync_api import expect

from benchmarks.harness import get_screen_position, wait_until_idle
from tests.browser.helpers import drag_between, locate_readout, read_trace


@pytest.mark.exhaustive
def test_drag_and_click_set_start(visit):
    page = visit("descent")
    drag_between(page, (0, 0), (5, 4), release=False)
    wait_until_idle(page)
    assert [axis[0] for axis in read_trace(page, "Path")] == pytest.approx([5, 4], abs=0.05)
    page.mouse.up()
    wait_until_idle(page)
    page.mouse.click(*get_screen_position(page, 4, 0.5))
    wait_until_idle(page)
    assert [axis[0] for axis in read_trace(page, "Path")] == pytest.approx([4, 0.5], abs=0.05)


@pytest.mark.exhaustive
def test_drag_sets_surface_azimuth(visit):
    page = visit("descent?view=surface")
    drag_between(page, [axis[0] for axis in read_trace(page, "Turn")], (0.6, 0), release=False)
    wait_until_idle(page)
    assert [axis[0] for axis in read_trace(page, "Turn")] == pytest.approx([0.5**0.5, 0], abs=0.02)
    page.mouse.up()
    page.wait_for_url("**turn=-4*")


@pytest.mark.exhaustive
def test_learning_rate_updates_path_before_release(visit):
    page = visit("descent")
    box = page.get_by_role("slider", name="Learning rate").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 3, box["y"] + box["height"] / 2)
    page.mouse.down()
    expect(page.locator(".live-sentence")).to_contain_text("past the stability limit")
    wait_until_idle(page)
    assert min(read_trace(page, "Path")[1]) < -100
    assert "rate" not in page.url


@pytest.mark.exhaustive
def test_playback_sends_no_websocket_messages(visit):
    page = visit("descent?steps=10000&iteration=0")
    sent_frames = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent_frames.append(frame)))
    page.reload()
    wait_until_idle(page)
    page.get_by_role("button", name="Play").click()
    sent_frames.clear()
    expect(locate_readout(page, "Intercept")).not_to_have_text("0")
    assert not sent_frames
    expect(page.locator(".live-sentence")).to_contain_text("1% of the distance", timeout=30_000)


@pytest.mark.exhaustive
def test_step_buttons_move_one_iteration(visit):
    page = visit("descent?steps=10000&iteration=300")
    iteration = page.get_by_label("Type a value for Iteration")
    page.get_by_role("button", name="Step forward").click()
    expect(locate_readout(page, "Intercept")).to_have_text("0.7093")
    page.get_by_role("button", name="Step forward").dblclick()
    wait_until_idle(page)
    expect(iteration).to_have_value("303")
    page.get_by_role("button", name="Step back").click()
    page.wait_for_url("**iteration=302*")
