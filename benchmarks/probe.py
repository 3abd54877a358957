"""Times a page from inside the browser, which excludes Playwright's own overhead."""

import contextlib
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

from playwright.sync_api import Browser, Locator, Page
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from benchmarks.harness import VIEWPORT

_PROBE_SCRIPT = """
window.probe = {inputTime: 0, chartTime: 0, textTime: 0, frameIndex: 0, redrawnFrames: new Set()}
for (const type of ["keydown", "pointerup"]) addEventListener(type, event => (probe.inputTime = event.timeStamp), true)
new MutationObserver(mutations => {
  const hasMutationIn = selector =>
    mutations.some(({target}) => (target.closest ? target : target.parentElement)?.closest(selector))
  if (hasMutationIn(".st-key-body")) probe.textTime = performance.now()
  if (!hasMutationIn(".js-plotly-plot .main-svg")) return
  probe.chartTime = performance.now()
  probe.redrawnFrames.add(probe.frameIndex)
}).observe(document, {subtree: true, childList: true, characterData: true, attributeFilter: ["d", "transform"]})
requestAnimationFrame(function countFrame() { probe.frameIndex++; requestAnimationFrame(countFrame) })
"""
# If no chart changed, the last change in the page's text counts as the response.
_RESPONSE_TIME = "(probe.chartTime > probe.inputTime ? probe.chartTime : probe.textTime)"
_IS_RESPONSE_COMPLETE = f"""document.querySelector('[data-test-script-state="running"]') === null
  && {_RESPONSE_TIME} > probe.inputTime && performance.now() - {_RESPONSE_TIME} > 350"""
_DRAG_STEP_COUNT = 12


@contextlib.contextmanager
def open_probed_page(browser: Browser, url: str, ready_selector: str) -> Iterator[Page]:
    """Open `url` in a new context of `browser` with the timing probe installed, and wait for `ready_selector`."""
    with browser.new_context(viewport=VIEWPORT) as context:
        page = context.new_page()
        page.add_init_script(_PROBE_SCRIPT)
        page.goto(url)
        page.wait_for_selector(ready_selector, state="attached")
        page.wait_for_timeout(1000)
        page.set_default_timeout(4000)
        yield page


def measure_latency(page: Page, action: Callable[[], None]) -> float | None:
    """Return the milliseconds from the last key or click of `action` to the last change in `page`, or None if none."""
    action()
    try:
        page.wait_for_function(_IS_RESPONSE_COMPLETE, timeout=2500, polling=50)
    except PlaywrightTimeoutError:
        return None
    return float(page.evaluate(f"{_RESPONSE_TIME} - probe.inputTime"))


def measure_redraw_rate(page: Page, start: tuple[float, float], offset: tuple[float, float], seconds: float) -> float:
    """Drag back and forth between `start` and `start + offset` for `seconds`, and return chart redraws per second."""
    steps = itertools.cycle([*range(1, _DRAG_STEP_COUNT), *range(_DRAG_STEP_COUNT, -1, -1)])
    page.mouse.move(*start)
    page.mouse.down()
    page.evaluate("probe.redrawnFrames.clear()")
    start_time = time.perf_counter()
    while (elapsed_seconds := time.perf_counter() - start_time) < seconds:
        fraction = next(steps) / _DRAG_STEP_COUNT
        page.mouse.move(start[0] + fraction * offset[0], start[1] + fraction * offset[1])
    redraw_count = page.evaluate("probe.redrawnFrames.size")
    page.mouse.move(*start)
    page.mouse.up()
    return float(redraw_count / elapsed_seconds)


def measure_slider(
    page: Page, slider: Locator, press_count: int = 12, drag_seconds: float = 2
) -> tuple[float | None, float]:
    """Return the median latency of `press_count` arrow keys on `slider`, and its redraw rate over `drag_seconds`."""
    slider.press("Home")
    page.wait_for_timeout(400)
    keys = [key for key in ["ArrowRight", "ArrowLeft"] for _ in range(press_count // 2)]
    results = [measure_latency(page, partial(page.keyboard.press, key)) for key in keys]
    latencies = [latency for latency in results if latency is not None]
    box = slider.bounding_box()
    assert box is not None
    # In the peers the element with the slider role is the thumb, not the track.
    drag_width = box["width"] - 12 if box["width"] > 60 else 1000
    start = (box["x"] + 6, box["y"] + box["height"] / 2)
    redraw_rate = measure_redraw_rate(page, start, (drag_width, 0), drag_seconds)
    return statistics.median(latencies) if latencies else None, redraw_rate
