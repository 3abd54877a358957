import io
import re
import zipfile
from dataclasses import replace
from datetime import datetime

import pytest

from regcore import DataError
from regcore.limits import HOSTED
from tests.regcore.reading.helpers import (
    apply_choice,
    expect_choice_error,
    get_note,
    get_values,
    make_workbook,
    read_source,
)

ROWS = [["g", "x"], ["a", 1.234], ["b", 0.1 + 0.7], ["c", 3]]


def rewrite_sheet_xml(data, transform):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as destination:
        for name in source.namelist():
            destination.writestr(name, transform(source.read(name)) if "sheet1" in name else source.read(name))
    return buffer.getvalue()


def test_table_is_detected_below_a_merged_title():
    rows = [[], [], [None, "day", "x", "zip"]]
    rows += [[None, datetime(2024, 1, day), day / 8, f"0{day}"] for day in (1, 2, 3)]

    def edit_sheet(sheet):
        sheet.merge_range("B1:D1", "Report")
        sheet.write_formula("C5", "=1/0", None, "#DIV/0!")

    table = read_source(make_workbook(rows, edit_sheet=edit_sheet))
    assert (table.format, table.header_row, table.lines.tolist()) == ("xlsx", 3, [4, 5, 6])
    assert table.types == {"day": "date", "x": "number", "zip": "text"}
    assert get_values(table) == [0.125, None, 0.375]
    assert "“#DIV/0!” on row 5" in get_note(table, "missing").message


def test_stored_numbers_are_exact_and_never_ambiguous():
    assert get_values(read_source(make_workbook([*ROWS, ["d", "2,5"]]), decimal=",")) == [1.234, 0.1 + 0.7, 3, 2.5]


def test_vertically_merged_cell_fills_its_rows():
    table = read_source(make_workbook(ROWS, edit_sheet=lambda sheet: sheet.merge_range("A2:A3", "a")))
    assert get_values(table, "g") == ["a", "a", "c"]


def test_other_sheets_are_offered_as_choices():
    data = make_workbook([["Cover page"]], ROWS, [["x"], [9]])
    table = read_source(data)
    assert (table.sheets, table.sheet) == (("Sheet1", "Sheet2", "Sheet3"), "Sheet2")
    assert get_values(apply_choice(data, get_note(table, "sheet"), 1)) == [9]
    assert len(expect_choice_error(data, sheet="Data").choices) == 3


def test_cells_without_addresses_are_read():
    data = rewrite_sheet_xml(make_workbook(ROWS), lambda xml: re.sub(rb' r="\w+"', b"", xml))
    assert get_values(read_source(data))[-1] == 3


@pytest.mark.parametrize("cell", ["XFD1048576", "CV900000"])
def test_sparse_sheet_is_rejected_before_loading(cell):
    with pytest.raises(DataError, match="nearly empty"):
        read_source(make_workbook(ROWS, edit_sheet=lambda sheet: sheet.write(cell, 1)))


def test_uncompressed_size_is_limited():
    limits = replace(HOSTED, megabytes=1)
    with pytest.raises(DataError, match="Unpacked, the workbook is"):
        read_source(rewrite_sheet_xml(make_workbook(ROWS), lambda xml: xml + b" " * 2**21), limits=limits)
    with pytest.raises(DataError, match="workbook's text"):
        read_source(make_workbook([["long " * 6000]] * 100), limits=limits)


@pytest.mark.parametrize("data", [make_workbook(ROWS)[:900], make_workbook([])])
def test_corrupt_or_empty_workbook_raises_data_error(data):
    with pytest.raises(DataError, match=r"damaged|no cells"):
        read_source(data)
