"""The responsiveness of each control in Chromium: `python -m benchmarks live [--leads | --others | --own] [PAGE ...]`.

"Step" is the median latency from a key press or click to the last change in a chart.
"Redraws" is the number of animation frames per second in which a chart changed during a drag.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from benchmarks import peers, upload
from benchmarks.harness import (
    TRACE_SELECTOR,
    ServerContext,
    get_screen_position,
    launch_browser,
    serve_app,
    wait_until_idle,
)
from benchmarks.probe import measure_latency, measure_redraw_rate, measure_slider, open_probed_page
from benchmarks.tables import print_header, print_row
from regview.catalog import LESSON_PATHS, PAGES

MIN_REDRAW_RATE = 25
UPLOAD_ROW_COUNT = 5_000

# [trace name, x, y, figure index] for the last point of each draggable trace. Handles have a thick outline.
_LIST_DRAG_TARGETS_SCRIPT = """plots => plots.flatMap((plot, figureIndex) => {
  if (!plot.closest("[role=application]") || !plot._fullLayout.xaxis) return []
  const canEditPoints = document.querySelector(".live-tools:not([hidden])")
  return plot.data
    .filter(trace => trace.marker?.line?.width > 3 || (trace.customdata && canEditPoints))
    .map(trace => [trace.name, trace.x.at(-1), trace.y.at(-1), figureIndex])
})"""
_BUTTON_SELECTOR = ".st-key-controls [data-testid=stButton] [kind=secondary]:enabled:visible"


class Category(StrEnum):
    """The rows of the summary table."""

    PRIMARY_SLIDERS = "Lead sliders, redraws"
    SLIDERS = "Sliders, redraws"
    DRAG_HANDLES = "Points and handles, redraws"
    TABS = "Tabs, ms"
    BUTTONS = "Buttons, ms"
    CHOICES = "Choices, ms"
    PAGE_CHANGES = "Page changes, ms"

    @property
    def is_latency(self) -> bool:
        return self.endswith("ms")


@dataclass
class Results:
    """Prints each measurement, and keeps it with its description for the summary."""

    measurements: dict[Category, list[tuple[float, str]]] = field(default_factory=lambda: defaultdict(list))

    def add_measurement(
        self, category: Category, location: str, control: str, latency: float | None, redraw_rate: float | None = None
    ) -> None:
        """Record `latency` or `redraw_rate`, whichever `category` summarizes, for `control` at `location`."""
        print_row(location, control, latency or "", "" if redraw_rate is None else redraw_rate)
        value = latency if category.is_latency else redraw_rate
        if value is not None:
            self.measurements[category].append((value, f"{location}: {control}"))

    def print_summary(self, target_latency: float) -> None:
        """Compare latencies with `target_latency`, and redraw rates with `MIN_REDRAW_RATE`."""
        print_header("Kind", "Timed", "Median", "Aim", "Missed", "Worst", "Where")
        for category, measurements in self.measurements.items():
            values = [value for value, _ in measurements]
            if category.is_latency:
                target = target_latency
                miss_count = sum(value > target for value in values)
                worst = max(measurements)
            else:
                target = MIN_REDRAW_RATE
                miss_count = sum(value < target for value in values)
                worst = min(measurements)
            print_row(category, len(values), statistics.median(values), target, miss_count, *worst)


@dataclass
class PageBenchmark:
    """Operates the controls of `page`. `location` describes the current page and tab."""

    page: Page
    results: Results
    location: str

    def measure_action(self, category: Category, control: str, action: Callable[[], None]) -> None:
        """Record the latency of `action` under `category` and the name `control`."""
        self.results.add_measurement(category, self.location, control, measure_latency(self.page, action))

    def measure_primary_slider(self) -> None:
        container = self.page.locator(".live-primary-slider")
        label = container.locator("label").inner_text()
        measurements = measure_slider(self.page, container.get_by_role("slider"))
        self.results.add_measurement(Category.PRIMARY_SLIDERS, self.location, label, *measurements)

    def measure_tabs(self) -> None:
        """Open each tab and measure its controls."""
        page_location = self.location
        for index, tab in enumerate(self.page.get_by_role("tab").all()):
            self.location = f"{page_location}, {tab.inner_text()}"
            if index > 0:
                self.measure_action(Category.TABS, "Open the tab", tab.click)
            try:
                self._measure_controls()
            except PlaywrightTimeoutError:  # One control can remove another from the page.
                print_row(self.location, "Further controls were not reached", "", "")
            self.page.keyboard.press("Escape")
        self.location = page_location

    def measure_drags(self) -> None:
        """Drag up to two points or handles, then each slider."""
        page = self.page
        for name, x, y, figure_index in page.locator(".live-plot").evaluate_all(_LIST_DRAG_TARGETS_SCRIPT)[:2]:
            redraw_rate = measure_redraw_rate(page, get_screen_position(page, x, y, figure_index), (-48, -24), 1)
            self.results.add_measurement(Category.DRAG_HANDLES, self.location, f"Drag {name}", None, redraw_rate)
            wait_until_idle(page)
        page.locator(".live-collapsed-sliders").evaluate_all("elements => elements.forEach(item => (item.open = true))")
        for slider in page.locator(".live-slider").all():
            range_input = slider.get_by_role("slider")
            number_input = slider.get_by_role("spinbutton")
            range_input.scroll_into_view_if_needed()
            initial_value = number_input.input_value()
            label = slider.locator("label").inner_text()
            measurements = measure_slider(page, range_input, press_count=2, drag_seconds=1)
            self.results.add_measurement(Category.SLIDERS, self.location, label, *measurements)
            number_input.fill(initial_value)
            number_input.press("Enter")
            wait_until_idle(page)

    def measure_scenes(self) -> None:
        """Open each scene, then reset. Answers are not measured, because many start seconds of playback."""
        for button in self.page.locator("[class*=st-key-scene-] button:visible").all():
            self.measure_action(Category.BUTTONS, button.inner_text(), button.click)
        self.measure_action(Category.BUTTONS, "Reset", self.page.get_by_role("button", name="Reset", exact=True).click)

    def measure_navigation(self, path: str) -> None:
        """Go to the page `path` through the menu."""
        self.location = f"/{path}"
        self.page.locator("header").get_by_text(PAGES[path].group, exact=True).click()
        menu_item = self.page.get_by_role("menuitem", name=PAGES[path].title)
        self.measure_action(Category.PAGE_CHANGES, "Open the page", menu_item.click)
        wait_until_idle(self.page)

    def _measure_controls(self) -> None:
        page = self.page
        wait_until_idle(page)
        self.measure_drags()
        self._measure_widgets(page.locator(".st-key-controls"))
        options_button = page.get_by_role("button", name="Options")
        if options_button.count():
            options_button.click()
            self._measure_widgets(page.get_by_test_id("stPopoverBody"))
            page.keyboard.press("Escape")
        for button in page.locator(_BUTTON_SELECTOR).all()[:1]:
            self.measure_action(Category.BUTTONS, button.inner_text(), button.click)

    def _measure_widgets(self, container: Locator) -> None:
        """Change each widget in `container`, and restore it."""
        wait_until_idle(self.page)
        for switch in container.locator("label:has([role=switch]:enabled)").all():
            self.measure_action(Category.CHOICES, switch.inner_text().strip(), switch.click)
            measure_latency(self.page, switch.click)
        for group in container.get_by_role("radiogroup").all():
            self._measure_radio_group(group)
        for select_box in container.get_by_test_id("stSelectbox").get_by_role("combobox").all():
            if select_box.input_value():  # An empty one could not be restored.
                self._measure_select_box(select_box)
        for number_input in container.get_by_test_id("stNumberInput").get_by_role("spinbutton").all():
            self._measure_number_input(number_input)
        for multiselect in container.get_by_test_id("stMultiSelect").all():
            self._measure_multiselect(multiselect)

    def _measure_radio_group(self, group: Locator) -> None:
        initial_label = group.get_by_role("radio", checked=True).first.inner_text()
        other_label = group.get_by_role("radio", checked=False).first.inner_text()
        other_radio = group.get_by_role("radio", name=other_label, exact=True)
        self.measure_action(Category.CHOICES, other_label, other_radio.click)
        measure_latency(self.page, group.get_by_role("radio", name=initial_label, exact=True).click)

    def _measure_select_box(self, select_box: Locator) -> None:
        select_box.click()
        initial_label = self.page.get_by_role("option", selected=True).inner_text()
        other_options = self.page.get_by_role("option", selected=False).all()
        if other_options:
            self.measure_action(Category.CHOICES, other_options[0].inner_text(), other_options[0].click)
            select_box.click()
        measure_latency(self.page, self.page.get_by_role("option", name=initial_label, exact=True).click)

    def _measure_number_input(self, number_input: Locator) -> None:
        initial_value = number_input.input_value()
        press_enter = partial(number_input.press, "Enter")
        number_input.fill(str(float(initial_value or 0) + 1).removesuffix(".0"))
        self.measure_action(Category.CHOICES, number_input.get_attribute("aria-label") or "", press_enter)
        number_input.fill(initial_value)
        measure_latency(self.page, press_enter)

    def _measure_multiselect(self, multiselect: Locator) -> None:
        text_input = multiselect.get_by_role("combobox")
        remove_button = multiselect.get_by_role("button", name="Remove ").first
        had_selection = remove_button.count() > 0
        if had_selection:
            self.measure_action(Category.CHOICES, remove_button.get_attribute("aria-label") or "", remove_button.click)
        text_input.click()
        option = self.page.get_by_role("option").last
        self.measure_action(Category.CHOICES, f"Add {option.inner_text()}", option.click)
        text_input.press("Tab")
        if not had_selection:
            measure_latency(self.page, remove_button.click)


def measure_with_upload(browser: Browser, base_url: str, paths: Sequence[str], results: Results) -> None:
    """Upload a table at `base_url`, and add Analyze, the lessons `paths` on that table, and Practice to `results`."""
    with (
        tempfile.TemporaryDirectory() as directory,
        open_probed_page(browser, f"{base_url}/analyze", "input[type=file]") as page,
    ):
        benchmark = PageBenchmark(page, results, "/analyze")
        csv_path = upload.write_table(Path(directory) / "own.csv", UPLOAD_ROW_COUNT)
        page.locator("input[type=file]").set_input_files(csv_path)
        page.wait_for_selector("[data-testid=stDataFrame]", timeout=30_000)
        benchmark.measure_tabs()
        for path in paths:
            benchmark.measure_navigation(path)
            for data_selector in page.get_by_role("combobox", name="Data").all():
                data_selector.click()
                benchmark.measure_action(
                    Category.CHOICES, "The upload", page.get_by_role("option", name="own.csv").click
                )
                benchmark.location += ", on the upload"
                benchmark.measure_drags()
        benchmark.measure_navigation("practice")
        for label in ["Show me", "Next", "Show me", "Next"]:
            benchmark.measure_action(Category.CHOICES, label, page.get_by_role("button", name=label).click)


def measure_peer(browser: Browser, name: str, server_context: ServerContext) -> float | None:
    """Print a row `name` for the slider of the peer that `server_context` runs, and return its latency."""
    with server_context as server, open_probed_page(browser, server.url, TRACE_SELECTOR) as page:
        latency, redraw_rate = measure_slider(page, page.get_by_role("slider").first)
    print_row(name, "Degree", latency, redraw_rate)
    return latency


def main(arguments: Sequence[str] = ()) -> None:
    """Run the benchmark with the command-line `arguments`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", default=LESSON_PATHS)
    parser.add_argument("--leads", action="store_true", help="each lesson's primary slider")
    parser.add_argument("--others", action="store_true", help="every tab of each lesson, and its controls")
    parser.add_argument("--own", action="store_true", help="Analyze, page changes, lessons on an upload, and Practice")
    options = parser.parse_args(arguments)
    run_all = not (options.leads or options.others or options.own)
    results = Results()
    with launch_browser() as browser:
        print_header("Page", "Control", "Step, ms", "Redraws a second")
        measure_peer(browser, "Dash", peers.serve_dash_peer())
        target_latency = measure_peer(browser, "Usual Streamlit", peers.serve_streamlit_peer())
        assert target_latency is not None
        with serve_app() as server:
            if run_all or options.leads:
                for path in options.pages:
                    with open_probed_page(browser, f"{server.url}/{path}", TRACE_SELECTOR) as page:
                        PageBenchmark(page, results, f"/{path}").measure_primary_slider()
            if run_all or options.others:
                for path in options.pages:
                    with open_probed_page(browser, f"{server.url}/{path}", TRACE_SELECTOR) as page:
                        benchmark = PageBenchmark(page, results, f"/{path}")
                        benchmark.measure_tabs()
                        benchmark.measure_scenes()
            if run_all or options.own:
                measure_with_upload(browser, server.url, options.pages, results)
    results.print_summary(target_latency)
