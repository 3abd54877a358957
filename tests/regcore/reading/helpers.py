"""Building small files for the reader's tests, and inspecting the tables read from them."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from regcore import read_table
from regcore.reading import ChoiceError


def read_source(source, **overrides):
    """Read `source`, which is a file's content as text or bytes."""
    return read_table(source.encode() if isinstance(source, str) else source, **overrides)


def expect_choice_error(source, **overrides):
    with pytest.raises(ChoiceError) as raised:
        read_source(source, **overrides)
    return raised.value


def apply_choice(source, note_or_error, index=0):
    """Read `source` with the overrides of choice `index` of `note_or_error`."""
    return read_source(source, **note_or_error.choices[index].overrides)


def get_values(table, name="x"):
    """Return the column `name` as a list, with None for missing values."""
    series = table.frame[name]
    return series.astype(object).where(series.notna(), None).tolist()


def get_note(table, kind):
    """Return the only note of this `kind`."""
    (note,) = [note for note in table.notes if note.kind == kind]
    return note


def make_column_file(*cells):
    """Return semicolon-separated text whose column x holds `cells`, starting on line 2."""
    return "id;x\n" + "".join(f"r{index};{cell}\n" for index, cell in enumerate(cells))


def make_workbook(*sheets, edit_sheet=None):
    """Return an XLSX file with the rows in each of `sheets`. `edit_sheet` is called with the last worksheet."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd", "in_memory": True}) as workbook:
        for rows in sheets:
            sheet = workbook.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        if edit_sheet:
            edit_sheet(sheet)
    return buffer.getvalue()


def make_parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()
