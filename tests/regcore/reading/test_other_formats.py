"""XLS, ODS, SPSS, Stata and SAS files, and the limits on everything that a small file can expand to."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt

from regcore import DataError
from regcore.limits import HOSTED, Limits
from tests.regcore.reading.helpers import apply_choice, get_note, get_values, make_workbook, read_source

ROWS = [["site", "x"], ["Zürich", 1.234], ["Bern", 2.5], ["Bern", 4]]
SMALL_LIMITS = Limits(megabytes=1, rows=1000, terms=10, cells=10_000)


def make_xls(cells):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Data")
    for (row, column), value in cells.items():
        sheet.write(row, column, value)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def make_ods_cell(value, attributes=""):
    if isinstance(value, str):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{value}</text:p></table:table-cell>'
    return f'<table:table-cell office:value-type="float" office:value="{value}" {attributes}/>'


def make_ods(rows_xml):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="Data">{rows_xml}</table:table>'
        archive.writestr("content.xml", f"<office:document-content>{sheet}</office:document-content>")
    return buffer.getvalue()


def test_xls_and_ods_match_xlsx():
    xls = make_xls({(row, column): cell for row, cells in enumerate(ROWS) for column, cell in enumerate(cells)})
    padding = (
        '<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="1024"/>'
    )
    rows_xml = "".join(f"<table:table-row>{''.join(map(make_ods_cell, cells))}</table:table-row>" for cells in ROWS)
    ods = make_ods(f"{rows_xml}{padding}</table:table-row>")
    for source, file_format in [(xls, "xls"), (ods, "ods")]:
        table = read_source(source, limits=HOSTED)
        assert table.format == file_format
        assert table.frame.equals(read_source(make_workbook(ROWS)).frame)


def make_merged_workbook():
    rows = [["note", "x"], *[["", index] for index in range(900)]]
    return make_workbook(rows, edit_sheet=lambda sheet: sheet.merge_range(1, 0, 900, 0, "long text " * 3000))


def make_repeated_ods(row_repeats, column_repeats, value):
    cell = make_ods_cell(value, f'table:number-columns-repeated="{column_repeats}"')
    return make_ods(f'<table:table-row table:number-rows-repeated="{row_repeats}">{cell}</table:table-row>')


@pytest.mark.parametrize(
    ("make_source", "message"),
    [
        (make_merged_workbook, "merged cells"),
        (
            lambda: "g,x\n" + "".join(f"{f'{i} long' * 3000 if i % 10 == 0 else ''},{i}\n" for i in range(200)),
            "filled down",
        ),
        (lambda: make_xls({(0, 0): 1, (65_000, 255): 2}), "nearly empty"),
        (
            lambda: make_xls({(row, 0): "é東" * 9000 if row % 2 else f"row {row}" for row in range(400)}),
            "text is larger",
        ),
        (lambda: make_repeated_ods(1_000_000, 1000, 1), "limit"),
        (lambda: make_repeated_ods(900, 2, 'a<text:s text:c="30000"/>b'), "text is larger"),
    ],
)
def test_expansion_past_limits_is_refused(make_source, message):
    with pytest.raises(DataError, match=message):
        read_source(make_source(), limits=SMALL_LIMITS)


SURVEY = pd.DataFrame(
    {
        "sex": [1, 2, 2, 1, 1, 2],
        "mood": [1, 3, 5, 2, 4, 3],
        "x": [1.5, 2.5, -1, 4, 5, 6],
        "day": pd.to_datetime(["2024-01-31"] * 6),
        "town": list("abcabc"),
    }
)
LABELS = {"sex": {1: "male", 2: "female"}, "mood": {1: "low", 5: "high"}}


def test_spss_labels_and_declared_missing_values_apply(tmp_path):
    pyreadstat.write_sav(SURVEY, tmp_path / "survey.sav", variable_value_labels=LABELS, missing_ranges={"x": [-1]})
    source = (tmp_path / "survey.sav").read_bytes()
    table = read_source(source)
    assert table.format == "spss"
    assert table.types == {"sex": "text", "mood": "number", "x": "number", "day": "date", "town": "text"}
    assert get_values(table, "sex")[:2] == ["male", "female"]
    assert get_values(table) == [1.5, 2.5, None, 4, 5, 6]
    assert get_values(apply_choice(source, get_note(table, "value_labels")), "sex")[:2] == [1, 2]


def test_stata_labels_apply():
    buffer = io.BytesIO()
    SURVEY.to_stata(buffer, write_index=False, value_labels=LABELS)
    table = read_source(buffer.getvalue())
    assert (table.format, get_values(table, "sex")[:2]) == ("stata", ["male", "female"])
    assert get_values(table, "day") == list(SURVEY["day"])


@pytest.mark.parametrize("write_file", [pyreadstat.write_xport, pyreadstat.write_sav, pyreadstat.write_dta])
def test_statistical_file_is_read_within_limits_and_refused_if_damaged(write_file, tmp_path):
    frame = pd.DataFrame({"x": np.arange(1200.0), "town": ["a", "b"] * 600})
    write_file(frame, tmp_path / "table")
    source = (tmp_path / "table").read_bytes()
    assert read_source(source).frame.to_dict("list") == frame.to_dict("list")
    with pytest.raises(DataError, match="more than 1,000 rows"):
        read_source(source, limits=SMALL_LIMITS)
    with pytest.raises(DataError, match="damaged"):
        read_source(source[:200])
