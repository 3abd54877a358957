import ast
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regcore import DataError, read_table
from regcore.limits import HOSTED
from regcore.reading import ChoiceError
from tests import reference
from tests.regcore.reading.helpers import (
    apply_choice,
    expect_choice_error,
    get_note,
    get_values,
    make_parquet,
    make_workbook,
    read_source,
)

HYPOTHESIS_SETTINGS = settings(max_examples=100, deadline=None, derandomize=True, database=None)
NUMBER_CELLS = ["1", "2", "007", "1.5", "1,5", "1,234", "1.234", "$3", "€4", "5%", "(6)", "7 kg", "1e999", "１"]
DATE_CELLS = ["01/02/2024", "13/02/24", "2024-01-01", "Jan 2024", "2020"]
OTHER_CELLS = ["", " ", "x", "X", "NA", "Total", "-", '"', '"a\nb"', "#", "é", "\0"]
CELLS = [*OTHER_CELLS, *NUMBER_CELLS, *DATE_CELLS]
delimited_files = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)).encode(),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=3), max_size=7),
    st.sampled_from(",;\t "),
)


def check_table_or_data_error(data, **overrides):
    """Assert that `data` gives a consistent table or a `DataError`, and return the choices that it offers."""
    try:
        table = read_table(data, **overrides)
    except DataError as error:
        return error.choices if isinstance(error, ChoiceError) else ()
    assert table.frame.columns.is_unique
    assert table.frame.index.equals(pd.RangeIndex(len(table.lines)))
    assert ast.literal_eval(repr(table.overrides)) == overrides
    return [choice for note in table.notes for choice in getattr(note, "choices", ())]


@HYPOTHESIS_SETTINGS
@given(st.one_of(delimited_files, delimited_files, st.binary(), st.text().map(str.encode)))
def test_any_bytes_give_a_table_or_a_data_error(data):
    for choice in check_table_or_data_error(data):
        assert choice not in check_table_or_data_error(data, **choice.overrides)


@HYPOTHESIS_SETTINGS
@given(
    st.sampled_from([make_workbook([["x"], [1]]), make_parquet(x=[1.5], g=["a"])]),
    st.integers(4, 9999),
    st.binary(min_size=1, max_size=2),
)
def test_corrupt_binary_file_gives_a_table_or_a_data_error(data, position, patch):
    position %= len(data)
    check_table_or_data_error(data[:position] + patch + data[position + len(patch) :])


def test_choices_accumulate_overrides():
    source = "x;day;zip;code\n1,234;01/02/2024;01;02\n"
    first_error = expect_choice_error(source, types={"zip": "number"})
    table = apply_choice(source, expect_choice_error(source, **first_error.choices[1].overrides))
    table = apply_choice(source, get_note(table, "code"))
    assert table.overrides == {"decimal": ",", "day_first": True, "types": {"zip": "number", "code": "number"}}
    assert table.frame.iloc[0].tolist() == [1.234, pd.Timestamp("2024-02-01"), 1, 2]


def test_path_is_read_by_content_not_extension(tmp_path):
    path = tmp_path / "my data.XLSX"
    path.write_text("x,y\n1,2\n")
    assert (get_values(read_table(path)), read_table(str(path)).name) == ([1], "my data.XLSX")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("https://data.invalid/a.csv", "does not fetch"),
        ("absent.csv", "no file"),
        (".", "no file"),
        (3, "path or bytes"),
    ],
)
def test_invalid_source_raises_data_error(source, message):
    with pytest.raises(DataError, match=message):
        read_table(source)


@pytest.mark.parametrize(
    "overrides",
    [
        {"separator": "ab"},
        {"decimal": ";"},
        {"header_row": 9},
        {"types": {"z": "text"}},
        {"types": {"x": int}},
        {"encoding": "x"},
        {"skip_rows": pd.Series([2, 3])},
    ],
)
def test_invalid_override_raises_data_error(overrides):
    with pytest.raises(DataError):
        read_source("x,y\n1,2\n", **overrides)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x\n" + "1\n" * 600_000, "1 MB"),
        ("x\n" + "1\n" * 101, "100 rows"),
        ("x\n" + '"1"\n' * 50_000, "100 rows"),
        ("1," * 3000, "columns"),
        (("1," * 20 + "\n") * 90, "cells"),
    ],
    ids=["size", "rows", "quoted rows", "columns", "cells"],
)
def test_exceeding_a_limit_raises_data_error(source, message):
    limits = replace(HOSTED, megabytes=1, rows=100, cells=1000)
    with pytest.raises(DataError, match=message):
        read_source(source, limits=limits)
    assert len(read_source("x\n" + "1\n" * 100, limits=limits).frame) == 100


def test_importing_regcore_loads_no_file_libraries():
    script = "import regcore, sys; print({'chardet', 'python_calamine', 'pyarrow.parquet'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_reference_tables_match_pandas_exactly():
    for case in reference.load_json("hard/cases.json")["cases"]:
        path = reference.get_path(f"hard/{case['file']}")
        dialect = case["settings"].get("file_dialect_to_detect", {"separator": ",", "decimal": "."})
        table = read_table(path)
        expected = pd.read_csv(path, sep=dialect["separator"], decimal=dialect["decimal"])
        pd.testing.assert_frame_equal(table.frame, expected, check_exact=True)
        assert {"separator": table.separator, "decimal": table.decimal} == dialect
