import numpy as np
import pandas as pd
import pytest

import regcore
from tests.regcore.reading.helpers import (
    apply_choice,
    expect_choice_error,
    get_note,
    get_values,
    make_column_file,
    read_source,
)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200.50", "-$3", "($4.25)", "$-5"], [1200.5, -3, -4.25, -5]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["12.5%", "7 %", "0"], [12.5, 7, 0]),
        (["−1.5", "2.5-", "+3", "１２"], [-1.5, -2.5, 3, 12]),
        (["1'234.5", "12,34,567", "1,234"], [1234.5, 1234567, 1234]),
        (["0,161", "1,106"], [0.161, 1.106]),
        (["1,5e-3", "2E2"], [0.0015, 200]),
        (["3 kg", "4.5 kg"], [3, 4.5]),
        (["1", "NA", "n/a", "-", "", "#DIV/0!", "None", "2"], [1, *[None] * 6, 2]),
        (["1999", "2024"], [1999, 2024]),
        (["0x10", "0x1F"], ["0x10", "0x1F"]),
        (["None", "Mild", "NA", "Na"], ["None", "Mild", None, "Na"]),
        (["US", "NA", "DE"], ["US", "NA", "DE"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["2010-11", "2011-12", "2012-13"], ["2010-11", "2011-12", "2012-13"]),
        (["1", "2", "3+", "1", "3+", "2"], ["1", "2", "3+", "1", "3+", "2"]),
    ],
)
def test_cell_formats_are_parsed(cells, expected):
    assert get_values(read_source(make_column_file(*cells))) == expected


@pytest.mark.parametrize("decimal_mark", ".,")
def test_floats_are_correctly_rounded(decimal_mark):
    rng = np.random.default_rng(0)
    cells = [f"{value:.20e}" for value in rng.normal(size=3000) * 10.0 ** rng.integers(-300, 300, 3000)]
    cells += ["9007199254740993.0000001", "2.2250738585072011e-308"]
    assert get_values(read_source(make_column_file(*(cell.replace(".", decimal_mark) for cell in cells)))) == list(
        map(float, cells)
    )


@pytest.mark.parametrize(
    ("decimal_mark", "expected"), [(",", [[1234, 5678], [1.234, 5.678]]), (".", [[1.234, 5.678], [1234, 5678]])]
)
def test_ambiguous_number_raises_choice_error(decimal_mark, expected):
    source = make_column_file(f"1{decimal_mark}234", f"5{decimal_mark}678")
    error = expect_choice_error(source)
    assert f"In x, “1{decimal_mark}234” on line 2" in str(error)
    assert [get_values(apply_choice(source, error, index)) for index in (0, 1)] == expected


def test_other_columns_resolve_the_decimal_mark():
    assert get_values(read_source("x;y\n1.234;0,5\n2.000;1,5\n")) == [1234, 2000]
    assert get_values(read_source("x;y\n1.234;0.5\n2.000;1.5\n")) == [1.234, 2]
    assert read_source("x,y\n1.234,1\n2.000,2\n").notes == ()


@pytest.mark.parametrize("cells", [["00501", "10001"], ["12345678901234567", "12345678901234568"]])
def test_zero_padded_and_long_integers_are_read_as_text(cells):
    table = read_source(make_column_file(*cells))
    assert get_values(table) == cells
    assert get_values(apply_choice(make_column_file(*cells), get_note(table, "code"))) == list(map(float, cells))


@pytest.mark.parametrize("word", ["approx 5", "refused", "inf", "1e999", "1.2.3"])
def test_one_unparsable_cell_leaves_the_column_numeric(word):
    source = make_column_file(*np.arange(300) / 4, word)
    table = read_source(source)
    assert get_values(table)[-2:] == [74.75, None]
    assert f"“{word}” on line 302" in get_note(table, "stray").message
    assert get_values(apply_choice(source, get_note(table, "stray")))[-1] == word


@pytest.mark.parametrize("cells", [["$5", "€7"], ["5%", "7"], ["US$5", "A$7"]])
def test_mixed_units_raise_choice_error(cells):
    error = expect_choice_error(make_column_file(*cells))
    assert "line 3" in str(error)
    assert [get_values(apply_choice(make_column_file(*cells), error, index)) for index in (0, 1)] == [cells, [5, 7]]


def test_categories_that_differ_by_case_can_be_merged():
    source = make_column_file("male", "Male", "Male", "", "female")
    table = read_source(source)
    assert table.frame["x"].nunique() == 3
    assert get_values(apply_choice(source, get_note(table, "case"))) == ["Male", "Male", "Male", None, "female"]


def test_missing_value_markers_can_be_overridden():
    codes = make_column_file("US", "NA")
    categories = make_column_file("male", "NA")
    assert get_values(apply_choice(codes, get_note(read_source(codes), "na_code"))) == ["US", None]
    assert get_values(apply_choice(categories, get_note(read_source(categories), "missing"))) == ["male", "NA"]
    assert get_values(read_source(make_column_file(1, -999, "NA"), missing={"x": ["-999"]})) == [1, None, None]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[(cell, "2024-01-31") for cell in ["31/01/2024", "1/31/24", "31.01.2024", "2024/1/31", "31-Jan-24"]],
        *[(cell, "2024-01-31") for cell in ["31 Jan 2024", "January 31st, 2024", "Wed, 31 Jan 2024"]],
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("31 Jan 2024 1:05:07.5 pm", "2024-01-31 13:05:07.5"),
        ("2024-01-31T10:00:00-05:30", "2024-01-31 15:30"),
    ],
)
def test_date_formats_are_parsed(cell, expected):
    assert get_values(read_source(make_column_file(cell, cell, ""))) == [pd.Timestamp(expected)] * 2 + [None]


def test_ambiguous_date_raises_choice_error():
    source = make_column_file("01/02/2024", "03/04/2024")
    error = expect_choice_error(source)
    assert "In x, “01/02/2024” on line 2" in str(error)
    assert [get_values(apply_choice(source, error, index))[0].month for index in (0, 1)] == [2, 1]
    assert "mixes" in str(expect_choice_error(make_column_file("13/01/2024", "01/13/2024")))


def test_invalid_date_is_reported_with_its_line():
    assert (
        "line 4" in get_note(read_source(make_column_file("2024-01-01", "2024-01-02", "2024-02-30")), "stray").message
    )


@pytest.mark.parametrize(("cell", "expected"), [(45322, "2024-01-31"), (20240131, "2024-01-31"), (2024, "2024-01-01")])
def test_numbers_can_be_read_as_dates(cell, expected):
    assert get_values(read_source(make_column_file(cell), types={"x": "date"})) == [pd.Timestamp(expected)]


def test_date_column_can_be_a_predictor():
    frame = read_source("day,y\n30 Jan 2024,1\n31 Jan 2024,3\n2 Feb 2024,7\n").frame
    assert regcore.fit(frame, target="y", predictors=["day"]).terms["estimate"]["day"] == pytest.approx(2)


def test_serial_dates_get_a_note_that_offers_the_date_type():
    source = "date,y\n45322,1\n45323,2\n"
    assert get_values(apply_choice(source, get_note(read_source(source), "day_count")), "date")[0] == pd.Timestamp(
        "2024-01-31"
    )


@pytest.mark.parametrize("variant", ["Dream.", "Ｄｒｅａｍ"])
def test_merge_case_ignores_final_period_and_full_width_letters(variant):
    assert get_values(read_source(make_column_file("Dream", "Dream", variant), merge_case=["x"])) == ["Dream"] * 3


def test_empty_named_column_is_kept_as_numeric():
    table = read_source(make_column_file("", ""))
    assert (get_values(table), table.types["x"]) == ([None, None], "number")
    assert "x" in get_note(table, "empty_column").message


def test_quoted_commas_do_not_imply_a_thousands_point():
    assert expect_choice_error('picks,x\n"1,2",1.234\n"3,4",2.345\n').kind == "ambiguous_number"


def test_numbers_with_different_unit_suffixes_get_a_note():
    table = read_source(make_column_file(*(f"{number} {'kg' if number % 2 else 'lb'}" for number in range(30))))
    assert "one unit" in get_note(table, "mixed_units").message
