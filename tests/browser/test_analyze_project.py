"""Replace data, undo and the project file in a browser."""

import pytest
from playwright.sync_api import expect

import regcore
from benchmarks.harness import get_screen_position, wait_until_idle
from tests.browser.helpers import locate_readout
from tests.browser.test_analyze import click_button, download_file, open_step, select_option, upload_file

ROWS = [f"{x},{2 * x + x * x % 5}\n" for x in range(1, 21)]
ORIGINAL_CSV = "".join(["x,y\n", *ROWS, "10.5,90\n"]).encode()
EXTENDED_CSV = "".join(["x,y\n", "0,1\n", *ROWS, "10.5,90\n"]).encode()


@pytest.mark.exhaustive
def test_replaced_file_retains_analysis_through_undo_and_project_file(visit, tmp_path):
    page = visit("analyze")
    upload_file(page, "original.csv", ORIGINAL_CSV)
    page.mouse.click(*get_screen_position(page, 10.5, 90))
    click_button(page, "Exclude 1 row")
    open_step(page, "Model")
    select_option(page, "Model", "Model: Ridge")
    open_step(page, "Data")

    click_button(page, "Replace data")
    upload_file(page, "scan.pdf", b"%PDF-1.4")
    expect(page.get_by_role("alert")).to_contain_text("is a PDF")
    expect(page.get_by_role("combobox", name="Data")).to_have_value("Data: original.csv")
    click_button(page, "Replace data")
    upload_file(page, "extended.csv", EXTENDED_CSV)
    expect(page.get_by_text("row 22 is now 23")).to_be_visible()
    open_step(page, "Model")
    expect(locate_readout(page, "Rows used")).to_have_text("21")
    click_button(page, "Undo")
    expect(locate_readout(page, "Rows used")).to_have_text("20")
    click_button(page, "Redo")
    click_button(page, "Reset")
    click_button(page, "Undo")

    path = download_file(page, "Save project", tmp_path)
    assert path.name == "extended.reglab"
    assert regcore.load_project(path).file.content == EXTENDED_CSV
    other_page = visit("analyze?view=model")
    click_button(other_page, "Open project")
    other_page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(path)
    wait_until_idle(other_page)
    expect(locate_readout(other_page, "Rows used")).to_have_text("21")
    expect(locate_readout(other_page, "Penalty λ")).to_be_visible()


@pytest.mark.exhaustive
def test_double_click_acts_once_and_test_opening_survives_reload(visit):
    page = visit(
        "analyze?data=auto&view=compare&rivals=none&sealed=1&kept1=predictors%3Dweight&kept2=predictors%3Dyear"
    )
    remove_buttons = page.get_by_role("button", name="Remove", exact=True)
    remove_buttons.first.dblclick(delay=200)
    wait_until_idle(page)
    expect(remove_buttons).to_have_count(1)
    page.get_by_role("button", name="Open the test set").dblclick(delay=200)
    expect(page.get_by_text("Scores on 78 sealed rows.", exact=True)).to_be_visible()
    wait_until_idle(page)
    page.reload()
    expect(page.get_by_text("Scores on 78 sealed rows.", exact=True)).to_be_visible()

    click_button(page, "Reset")
    open_step(page, "Compare")
    page.get_by_text("Seal 20% of the rows").click()
    click_button(page, "Open the test set again")
    expect(page.get_by_text("It has been opened 2 times")).to_be_visible()
