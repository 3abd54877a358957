"""Work returns from the browser's storage after a reload, an outage, a restart and a move to another replica."""

import io
import re
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.harness import PROJECT_ROOT, find_free_port, run_server, serve_app, wait_until_idle
from regview.practice.question_bank import load_topics
from regview.practice.quiz import QuestionFilter, draw_items
from regview.state.storage_protocol import MAX_CHUNK_SIZE
from tests.browser.helpers import drag_between, locate_readout
from tests.browser.test_hosting import list_connections, run_nginx

pytestmark = pytest.mark.exhaustive

RESTORE_TIMEOUT_MS = 60_000
COUNT_RECORDS_SCRIPT = """name => new Promise(resolve => {
  indexedDB.open("regression-lab").onsuccess = ({target: {result: database}}) => {
    database.transaction(name).objectStore(name).count().onsuccess = event => resolve(event.target.result)
    database.close()
  }
})"""


def make_csv(row_count=40, padding=0):
    rng = np.random.default_rng(0)
    area = rng.uniform(30, 120, row_count).round(1)
    age = rng.integers(1, 80, row_count)
    frame = pd.DataFrame({"area": area, "age": age, "rent": (9 * area - age + rng.normal(0, 30, row_count)).round()})
    if padding:
        frame.insert(0, "remark", "x" * padding)
    return frame.to_csv(index=False).encode()


def upload_table(page, content=None):
    file = {"name": "flats.csv", "mimeType": "text/csv", "buffer": content or make_csv()}
    page.locator(".st-key-body input[type=file]").set_input_files(file)
    expect(page.get_by_role("button", name="New file")).to_be_visible(timeout=RESTORE_TIMEOUT_MS)
    wait_until_idle(page)


def select_option(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()
    wait_until_idle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    wait_until_idle(page)


def set_target(page, name):
    open_tab(page, "Model")
    select_option(page, "Target", name)


def expect_selection(page, label, option):
    expect(page.get_by_role("combobox", name=label)).to_have_value(re.compile(option), timeout=RESTORE_TIMEOUT_MS)
    wait_until_idle(page)


def open_second_tab(page, path):
    tab = page.context.new_page()
    tab.goto(page.evaluate("path => new URL(path, location).href", path))
    wait_until_idle(tab)
    return tab


def serve_on_port(script_name, port, *flags):
    command = [sys.executable, "-m", "streamlit", "run", PROJECT_ROOT / script_name, f"--server.port={port}"]
    return run_server([*command, "--server.address=127.0.0.1", "--server.headless=true", *flags], port)


def test_reload_restores_analysis_and_sends_large_file_once(visit):
    content = make_csv(5000, padding=1000)
    assert len(content) > MAX_CHUNK_SIZE
    page = visit("analyze")
    upload_table(page, content)
    frame_sizes = []
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    for event_name in ["Network.webSocketFrameSent", "Network.webSocketFrameReceived"]:
        session.on(event_name, lambda event: frame_sizes.append(len(event["response"]["payloadData"])))
    set_target(page, "age")
    assert 0 < sum(frame_sizes) < len(content) / 2
    session.detach()
    page.reload()
    expect_selection(page, "Target", "age")
    expect(visit("analyze?view=model").get_by_text("Bring your own table")).to_be_visible()


def test_two_tabs_keep_separate_work_and_remove_deletes_files(visit):
    first_tab = visit("analyze")
    upload_table(first_tab)
    second_tab = open_second_tab(first_tab, "analyze")
    second_tab.get_by_role("button", name="Open flats.csv").dblclick()
    expect(second_tab.get_by_role("button", name="New file")).to_be_visible()
    set_target(first_tab, "age")
    set_target(second_tab, "area")
    for tab, target in [(first_tab, "age"), (second_tab, "area")]:
        tab.reload()
        expect_selection(tab, "Target", target)
    third_tab = open_second_tab(first_tab, "analyze")
    remove_buttons = third_tab.get_by_role("button", name="Remove from this browser")
    for count in [2, 1]:
        expect(remove_buttons).to_have_count(count)
        remove_buttons.first.dblclick(delay=60)
    expect(remove_buttons).to_have_count(0)
    assert third_tab.evaluate(COUNT_RECORDS_SCRIPT, "files") == 0
    first_tab.reload()
    wait_until_idle(first_tab)
    expect(first_tab.get_by_text("Bring your own table")).to_be_visible()


def test_replacing_data_in_one_tab_keeps_file_of_another(visit):
    first_tab = visit("analyze")
    upload_table(first_tab)
    second_tab = open_second_tab(first_tab, "analyze")
    second_tab.get_by_role("button", name="Open flats.csv").click()
    second_tab.get_by_role("button", name="Replace data").click()
    file = {"name": "fixed.csv", "mimeType": "text/csv", "buffer": make_csv(50)}
    second_tab.locator("[class*=replacement_file] input[type=file]").set_input_files(file)
    expect_selection(second_tab, "Data", "fixed.csv")
    for tab, name in [(first_tab, "flats.csv"), (second_tab, "fixed.csv")]:
        tab.reload()
        expect_selection(tab, "Data", name)


def test_remove_my_data_deletes_stored_copy(visit):
    page = visit("analyze")
    upload_table(page)
    assert page.evaluate(COUNT_RECORDS_SCRIPT, "files") == 1
    page.get_by_role("button", name="New file").click()
    page.get_by_role("button", name="Remove my data").click()
    wait_until_idle(page)
    assert [page.evaluate(COUNT_RECORDS_SCRIPT, name) for name in ["entries", "files"]] == [0, 0]
    expect(page.get_by_text("Recent work")).to_have_count(0)


@pytest.mark.parametrize(
    ("method", "error_name", "expected"),
    [
        ("IDBObjectStore.prototype.put", "QuotaExceededError", "is full"),
        ("IDBFactory.prototype.open", "SecurityError", "does not allow"),
    ],
)
def test_storage_failure_offers_project_file(visit, method, error_name, expected):
    page = visit("analyze")
    page.evaluate(f"() => {{ {method} = () => {{ throw new DOMException('', '{error_name}') }} }}")
    upload_table(page)
    expect(page.get_by_role("alert").filter(has_text=expected)).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save project").last.click()
    assert download.value.suggested_filename == "flats.reglab"


@pytest.mark.parametrize("script_name", ["app.py", "streamlit_app.py"])
def test_restart_restores_work_and_applies_first_action(visit, script_name):
    port = find_free_port()
    with serve_on_port(script_name, port) as server:
        page = visit("analyze", server.url)
        upload_table(page)
        set_target(page, "age")
    expect(page.get_by_text("Disconnected from the server")).to_be_visible()
    # Clicks in the same task as the reconnection, before the new session can have been restored.
    page.evaluate("""() => {
      const app = document.querySelector("[data-test-connection-state]")
      new MutationObserver((_, observer) => {
        if (app.dataset.testConnectionState !== "CONNECTED") return
        observer.disconnect()
        Array.from(document.querySelectorAll("[role=tab]")).find(tab => tab.textContent === "Data").click()
      }).observe(app, {attributes: true})
    }""")
    with serve_on_port(script_name, port):
        expect(page.get_by_role("button", name="New file")).to_be_visible(timeout=RESTORE_TIMEOUT_MS)
        expect(page.get_by_role("tab", name="Data")).to_have_attribute("aria-selected", "true")
        open_tab(page, "Model")
        expect_selection(page, "Target", "age")
        expect(page.get_by_text("Disconnected from the server")).to_have_count(0)


def test_outage_longer_than_session_lifetime_keeps_quiz_and_first_click(visit):
    first_item, second_item = draw_items([load_topics()["descent"]], QuestionFilter.PROBLEMS, 2, 0)
    connections = []
    is_offline = False

    def relay_connection(connection):
        if is_offline:
            connection.close()
        else:
            connections.append((connection, connection.connect_to_server()))

    with serve_on_port("app.py", find_free_port(), "--server.disconnectedSessionTTL=1") as server:
        page = visit("", server.url)
        page.route_web_socket("**/_stcore/stream", relay_connection)
        page.goto(f"{server.url}/practice?topics=descent&kind=problems")
        page.get_by_label("Your answer").fill(first_item.correct_answer)
        page.get_by_role("button", name="Check").click()
        expect(page.get_by_text("1 of 3 solved")).to_be_visible()
        wait_until_idle(page)
        is_offline = True
        for end in connections[-1]:
            end.close()
        expect(page.get_by_text("Disconnected from the server")).to_be_visible()
        page.wait_for_timeout(2500)
        page.evaluate("""() => {
          const app = document.querySelector("[data-test-connection-state]")
          new MutationObserver((_, observer) => {
            if (app.dataset.testConnectionState !== "CONNECTED") return
            observer.disconnect()
            document.querySelector(".stFormSubmitButton button").click()
          }).observe(app, {attributes: true})
        }""")
        is_offline = False
        expect(page.get_by_text(second_item.prompt[:12])).to_be_visible(timeout=RESTORE_TIMEOUT_MS)
        expect(page.get_by_text("1 of 3 solved")).to_be_visible()


def test_failover_restores_upload_in_lesson_with_edited_points(visit, tmp_path):
    with serve_app() as first, serve_app() as second, run_nginx(tmp_path, [first, second]) as proxy:
        page = visit("analyze", proxy.url)
        upload_table(page)
        page.goto(f"{proxy.url}/linear?view=predict")
        expect(page.get_by_role("combobox", name="Data")).to_be_visible()
        wait_until_idle(page)
        select_option(page, "Data", "flats.csv")
        original_slope = locate_readout(page, "Slope").inner_text()
        x, y = pd.read_csv(io.BytesIO(make_csv())).nsmallest(1, "area")[["area", "rent"]].iloc[0]
        drag_between(page, (x, y), (x, y + 250))
        wait_until_idle(page)
        edited_slope = locate_readout(page, "Slope").inner_text()
        assert edited_slope != original_slope
        max([first, second], key=lambda replica: len(list_connections(replica, psutil.CONN_ESTABLISHED))).process.kill()
        page.wait_for_selector("[data-phase=resuming]", state="attached", timeout=RESTORE_TIMEOUT_MS)
        wait_until_idle(page)
        expect_selection(page, "Data", "flats.csv")
        expect(locate_readout(page, "Slope")).to_have_text(edited_slope)
        page.reload()
        expect_selection(page, "Data", "flats.csv")
        expect(locate_readout(page, "Slope")).to_have_text(edited_slope)


def test_generator_data_survive_reload_of_another_lesson(visit):
    page = visit("data?n=35")
    page.goto(page.url.replace("data?n=35", "linear"))
    wait_until_idle(page)
    page.reload()
    wait_until_idle(page)
    select_option(page, "Data", "From the data generator")
    expect(page).to_have_url(re.compile("recipe=[^&]*_35_"))


@pytest.mark.parametrize("delay_ms", [0, 200])
def test_double_click_on_check_shows_feedback_and_new_tab_continues_quiz(visit, delay_ms):
    page = visit("practice?kind=cards&topics=trees")
    page.get_by_test_id("stRadio").get_by_role("radio").first.press("Space")
    page.get_by_role("button", name="Check").dblclick(delay=delay_ms)
    wait_until_idle(page)
    expect(page.get_by_role("button", name="Next")).to_be_visible()
    expect(open_second_tab(page, "practice").get_by_role("button", name="Next")).to_be_visible()


def test_double_click_on_scene_option_keeps_feedback(visit):
    page = visit("linear")
    page.locator("[class*=st-key-scene] button").first.dblclick(delay=200)
    wait_until_idle(page)
    page.locator(".st-key-banner [class*=st-key-option] button").last.dblclick(delay=200)
    wait_until_idle(page)
    expect(page.locator(".st-key-banner")).to_contain_text(re.compile("Right|Not quite"))
