"""The Analyze page in a browser: upload_routes, point selection, session isolation and downloads."""

import csv
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.harness import PROJECT_ROOT, get_screen_position, wait_until_idle
from regview.formatting import format_number
from tests import reference
from tests.browser.helpers import locate_readout, read_trace

expect.set_options(timeout=20_000)

HTML_TEXT = '<img src="/trap" onerror="window.ran=1">'
MARKDOWN_TEXT = "![a](/trap) *b* $c$ :red[d]"
FORMULA_TEXT = "=1+1\"'</script><b>"
MESSY_CSV = (
    "Spring experiment;;\r\n\r\ndose;café;yield\r\n"
    + "".join(f"{i};{'AB'[i % 2]};{i * 2 + i % 2 + (i * 7 % 5) / 10 + 30 * (i == 9):.1f} €\r\n" for i in range(1, 21))
    + "Total;;464.0 €\r\n"
).replace(".", ",")


def upload_file(page, name, content):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
    expect(page.locator("input[type=file]")).to_have_count(0)
    wait_until_idle(page)


def choose_target(page, name):
    """Answer the question about the target with `name`, if the page asks it."""
    question = page.locator("[class*=first_target]")
    if question.get_by_role("combobox").count():
        question.get_by_role("combobox").fill(name)
        page.get_by_role("option", name=name, exact=True).click()
    elif question.count():
        question.get_by_text(name, exact=True).click()
    wait_until_idle(page)


def open_step(page, label):
    page.get_by_role("tab", name=label, exact=True).click()
    wait_until_idle(page)


def click_button(page, label):
    page.get_by_role("button", name=label).first.click()
    wait_until_idle(page)


def select_option(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    wait_until_idle(page)


def download_file(page, label, directory):
    with page.expect_download() as download_info:
        page.get_by_role("button", name=label).click()
    path = directory / download_info.value.suggested_filename
    download_info.value.save_as(path)
    return path


def run_script(source, directory):
    """Run `source` in a new interpreter in `directory`, and return its output."""
    command = [sys.executable, "-X", "utf8", "-c", f"import sys; sys.path.insert(0, {str(PROJECT_ROOT)!r})\n{source}"]
    return subprocess.run(command, cwd=directory, capture_output=True, check=True, encoding="utf-8").stdout


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "expected_text"),
    [
        ("decimal_comma", "decimal commas"),
        ("id_column", "like an identifier"),
        ("dummy_trap", "west follows exactly from"),
        ("constant_column", "ph (always the same)"),
        ("mixed_scales", "growth_pct ="),
        ("odd_column_names", "Temp (°C)"),
        ("complete_separation", "Complete separation"),
    ],
)
def test_hard_table_shows_expected_note_and_r2(visit, name, expected_text):
    _, case = reference.load_hard_case(name)
    page = visit("analyze")
    upload_file(page, case["file"], reference.get_path(f"hard/{case['file']}").read_bytes())
    choose_target(page, case["target"])
    data_step_text = page.inner_text("body")
    open_step(page, "Model")
    assert expected_text in data_step_text + page.inner_text("body")
    if "r2" in case["expected"]:
        expect(locate_readout(page, "R²")).to_have_text(format_number(case["expected"]["r2"]))


@pytest.mark.exhaustive
def test_workbook_and_model_persist_across_lesson_navigation(visit, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        for sheet, rows in [("First", 9), ("Second", 14)]:
            pd.DataFrame({"x": range(rows), "y": np.arange(rows) ** 2}).to_excel(book, sheet_name=sheet, index=False)
    page = visit("analyze")
    upload_file(page, "book.xlsx", (tmp_path / "book.xlsx").read_bytes())
    click_button(page, "Reading")
    select_option(page, "Sheet", "Second")
    page.keyboard.press("Escape")
    open_step(page, "Model")
    select_option(page, "Model", "Model: Ridge")
    page.get_by_role("link", name="Regression Lab").click()
    page.get_by_role("link", name="Linear regression").click()
    wait_until_idle(page)
    select_option(page, "Data", "Data: book.xlsx")
    assert len(read_trace(page, "Data")[0]) == 14
    page.go_back()
    wait_until_idle(page)
    page.go_back()
    wait_until_idle(page)
    expect(locate_readout(page, "Rows used")).to_have_text("14")
    expect(locate_readout(page, "Penalty λ")).to_be_visible()


@pytest.mark.exhaustive
def test_link_and_back_button_restore_analysis(visit):
    page = visit("analyze?data=auto&view=check")
    click_button(page, "Add a quadratic term")
    open_step(page, "Model")
    quadratic_r2 = locate_readout(page, "R²").inner_text()
    select_option(page, "Model", "Model: Tree")
    expect(locate_readout(visit(f"analyze?{page.url.partition('?')[2]}"), "Leaves")).to_have_text("8")
    page.go_back()
    expect(locate_readout(page, "R²")).to_have_text(quadratic_r2)
    expect(locate_readout(page, "Equation")).to_contain_text("horsepower^2")


@pytest.mark.exhaustive
def test_sessions_are_isolated(visit):
    pages = {"apples": visit("analyze?view=model"), "pears": visit("analyze?view=model")}
    for slope, (fruit, page) in enumerate(pages.items(), 2):
        upload_file(page, "data.csv", "\n".join([f"x,{fruit}", *(f"{x},{slope * x}" for x in range(9))]).encode())
    for slope, (fruit, page) in enumerate(pages.items(), 2):
        open_step(page, "Check")
        open_step(page, "Model")
        expect(locate_readout(page, "Equation")).to_have_text(f"{fruit} = {slope} × x")
        assert not [other for other in pages if other != fruit and other in page.content()]
        assert page.url.endswith("/analyze?view=model")
    open_step(page, "Data")
    click_button(page, "New file")
    upload_file(page, "other.csv", b"x,y\n1,2\n2,5\n3,5\n")
    expect(page.get_by_role("combobox", name="Data")).to_have_value("Data: other.csv")
    assert "Bring your own table" in visit("analyze?view=model").inner_text("body")


@pytest.mark.exhaustive
def test_exported_code_reproduces_analysis_of_messy_file(visit, tmp_path):
    (tmp_path / "spring.csv").write_bytes(MESSY_CSV.encode("cp1252"))
    page = visit("analyze")
    upload_file(page, "spring.csv", MESSY_CSV.encode("cp1252"))
    expect(locate_readout(page, "Rows")).to_have_text("20")
    click_button(page, "Keep")
    expect(locate_readout(page, "Rows")).to_have_text("21")

    open_step(page, "Check")
    fitted, residuals = read_trace(page, "Residuals")
    page.mouse.click(*get_screen_position(page, fitted[np.argmax(residuals)], max(residuals)))
    expect(page.locator(".live-sentence")).to_contain_text("Row 12: yield 49.3, dose 9, café B")
    click_button(page, "Exclude 1 row")
    expect(page.get_by_text("What the excluded rows change")).to_be_visible()
    open_step(page, "Compare")
    open_step(page, "Predict")
    page.get_by_text("A second file").click()
    (tmp_path / "new.csv").write_text("dose,café\n50,A\n3,C\n", encoding="utf-8")
    wait_until_idle(page)
    upload_file(page, "new.csv", (tmp_path / "new.csv").read_bytes())
    expect(page.get_by_role("alert")).to_contain_text(["beyond the data", "never saw"])

    open_step(page, "Take away")
    doses = np.array([i for i in range(1, 21) if i != 9])
    design = np.column_stack([doses**0, doses, doses % 2])
    expected = np.linalg.lstsq(design, doses * 2 + doses % 2 + (doses * 7 % 5) / 10)[0]
    np.testing.assert_allclose(pd.read_csv(download_file(page, "Coefficients", tmp_path))["estimate"], expected)
    assert pd.read_csv(download_file(page, "Row diagnostics", tmp_path))["row"].tolist() == list(doses + 3)
    assert pd.read_csv(download_file(page, "Predictions", tmp_path))["fitted"][0] == pytest.approx(
        expected @ [1, 50, 0]
    )
    script = download_file(page, "Script", tmp_path).read_text(encoding="utf-8")
    cells = json.loads(download_file(page, "Notebook", tmp_path).read_bytes())["cells"]
    assert "keep_rows=[24]" in script
    for source in (script, "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")):
        output = run_script(f"{source}\nprint(fit.terms['estimate'].tolist())", tmp_path)
        np.testing.assert_allclose(json.loads(output.splitlines()[-1]), expected)
        assert "Mean baseline" in output


@pytest.mark.exhaustive
def test_markup_in_data_is_escaped_in_page_and_exports(visit, browser, tmp_path):
    rng = np.random.default_rng(0)
    name = "<b>'#.csv"
    frame = pd.DataFrame(
        {
            HTML_TEXT: rng.normal(size=30),
            MARKDOWN_TEXT: [HTML_TEXT, MARKDOWN_TEXT, FORMULA_TEXT] * 10,
            FORMULA_TEXT: rng.normal(size=30),
        }
    )
    page = visit("analyze")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    upload_file(page, name, frame.to_csv(index=False).encode())
    choose_target(page, FORMULA_TEXT)
    assert f"{FORMULA_TEXT} from {HTML_TEXT} and {MARKDOWN_TEXT}" in page.inner_text(".live-sentence")
    assert page.locator(".xtitle").all_text_contents() == [HTML_TEXT, MARKDOWN_TEXT]
    for label in ("Model", "Check", "Compare", "Predict", "Take away"):
        open_step(page, label)
        if label == "Model":
            click_button(page, "Options")
            assert f"Baseline of {MARKDOWN_TEXT}" in page.inner_text("body").replace("\u2060", "")
            page.keyboard.press("Escape")
            expect(page.get_by_test_id("stDataFrame").first.locator("td", has_text=HTML_TEXT).first).to_be_attached()
        assert not page.locator("img[src*=trap], .katex, .stApp b").count(), label
    assert not page.evaluate("window.ran")
    assert not [url for url in requests if "trap" in url]

    for label in ("Coefficients", "Row diagnostics", "Predictions"):
        with download_file(page, label, tmp_path).open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert HTML_TEXT in cells
        assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]
    script = download_file(page, "Script", tmp_path).read_text(encoding="utf-8")
    frame.to_csv(tmp_path / "plain.csv", index=False)  # Some systems forbid the other name.
    assert f"{MARKDOWN_TEXT}={FORMULA_TEXT}" in run_script(script.replace(repr(name), "'plain.csv'"), tmp_path)

    report = download_file(page, "Report", tmp_path).as_uri()
    with browser.new_context(offline=True) as context:
        report_page = context.new_page()
        errors = []
        report_page.on("request", lambda request: request.url == report or errors.append(request.url))
        report_page.on("console", lambda message: errors.append(message.text))
        report_page.on("pageerror", lambda error: errors.append(str(error)))
        report_page.goto(report)
        expect(report_page.locator("figure:has(.trace)")).to_have_count(10)
        assert report_page.inner_text("h1") == f"Regression report: {FORMULA_TEXT}"
        assert {HTML_TEXT, MARKDOWN_TEXT} <= set(report_page.locator(".xtitle").all_text_contents())
        assert report_page.locator("h2").all_inner_texts() == [
            "Data",
            "Model",
            "Checks",
            "Comparison",
            "Predictions",
            "Code",
        ]
        assert not (errors or report_page.locator("img, b").count() or report_page.evaluate("window.ran"))


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("link", "label", "expected"),
    [
        ("analyze?data=auto&view=model&covariance=HC3", "Standard errors", "HC3, for unequal spread"),
        ("linear?data=auto", "Predictor", "horsepower"),
    ],
)
def test_options_menu_shows_setting_after_reopening(visit, link, label, expected):
    page = visit(link)
    original_url = page.url
    for _ in range(2):
        page.get_by_text("Share", exact=True).first.click()
        wait_until_idle(page)
        page.keyboard.press("Escape")
        click_button(page, "Options")
        expect(page.get_by_role("combobox", name=label, exact=True)).to_have_value(expected)
        page.keyboard.press("Escape")
        wait_until_idle(page)
    assert page.url == original_url


@pytest.mark.exhaustive
def test_click_during_upload_response_keeps_file(visit):
    """Until the server's response arrives, the browser still has the uploader, and sends its file's name again."""
    page = visit("analyze")
    delayed_messages = None
    sockets = []
    upload_routes = []

    def relay_socket(socket):
        def forward_message(message):
            if delayed_messages is None:
                socket.send(message)
            else:
                delayed_messages.append(message)

        sockets.append(socket)
        socket.connect_to_server().on_message(forward_message)

    page.route_web_socket("**/_stcore/stream", relay_socket)
    page.reload()
    wait_until_idle(page)
    with page.expect_response("**/upload_file/**"):
        page.route("**/upload_file/**", lambda route: upload_routes.append(route))
        page.locator("input[type=file]").set_input_files(
            {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"x,y\n1,2\n2,3\n3,5\n4,4\n"}
        )
        while not upload_routes:
            page.wait_for_timeout(20)
        delayed_messages = []
        upload_routes[0].continue_()
    page.wait_for_timeout(2000)
    page.get_by_role("tab", name="Model").click()
    page.wait_for_timeout(500)
    for message in delayed_messages:
        sockets[0].send(message)
    delayed_messages = None
    expect(locate_readout(page, "Rows used")).to_have_text("4")
    wait_until_idle(page)
    expect(page.get_by_test_id("stException")).to_have_count(0)


@pytest.mark.exhaustive
def test_lasso_selects_undrawn_rows(visit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"height": rng.uniform(size=6000), "width": rng.uniform(size=6000), "depth": rng.normal(size=6000)}
    )
    frame.loc[:1999, "width"] += 2
    page = visit("analyze")
    upload_file(page, "boxes.csv", frame.to_csv(index=False).encode())
    expect(page.get_by_role("heading", name="Which column do you want to predict?")).to_be_visible()
    choose_target(page, "width")
    corners = [get_screen_position(page, *corner) for corner in [(-0.03, 1.5), (1.03, 1.5), (1.03, 3.1), (-0.03, 3.1)]]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=5)
    page.mouse.up()
    expect(page.get_by_role("button", name=re.compile("Exclude 2,?000 rows"))).to_be_visible()
