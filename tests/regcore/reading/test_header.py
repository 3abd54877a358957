import pytest

from tests.regcore.reading.helpers import (
    apply_choice,
    get_note,
    get_values,
    read_source,
)


@pytest.mark.parametrize(
    ("source", "names", "line"),
    [
        ("Report\nx,y\n1,2\n3,4\n", ["x", "y"], 2),
        ("Author,Ann\nSamples,2\n\nx,y\n1,2\n3,4\n5,6\n", ["x", "y"], 4),
        ("# logger 7, roof\nx,y\n1,2\n3,4\n", ["x", "y"], 2),
        (",Size,\nid,x,y\na,1,2\nb,3,4\n", ["id", "x", "y"], 2),
        ("country,2019,2020\nPeru,1.5,2\nChad,3,4\n", ["country", "2019", "2020"], 1),
        ("dose,1,2\n0.5,3,4\n0.7,5,6\n", ["dose", "1", "2"], 1),
        ("a,b\nc,d\ne,f\n", ["a", "b"], 1),
        (",x\n0,1.5\n1,2.5\n", ["column 1", "x"], 1),
        ("=A1,<b>*x*</b>\n1,2\n", ["=A1", "<b>*x*</b>"], 1),
    ],
)
def test_header_row_is_detected(source, names, line):
    table = read_source(source)
    assert (list(table.frame), table.header_row) == (names, line)


@pytest.mark.parametrize("source", ["1,2\n3,4\n5,6\n", "Peru,2019\nChad,2020\nMali,2021\n", "1,2\n3,oops\n5,6\n"])
def test_file_without_header_keeps_its_first_row(source):
    table = read_source(source)
    assert (list(table.frame), len(table.frame), table.header_row) == (["column 1", "column 2"], 3, 0)
    assert len(apply_choice(source, get_note(table, "no_header")).frame) == 2


def test_duplicate_names_are_numbered_without_collisions():
    table = read_source("x,x,x (2),x\n1,2,3,4\n")
    assert list(table.frame) == ["x", "x (3)", "x (2)", "x (4)"]
    assert "column 2" in get_note(table, "duplicate_header").message


def test_header_row_can_be_overridden():
    assert get_values(read_source("a,b\nx,y\n1,2\n", header_row=2)) == [1]
    assert len(read_source("a,b\nc,d\n", header_row=0).frame) == 2


def test_duplicate_columns_can_be_skipped():
    source = "x,y,x\n1,2,3\n"
    table = apply_choice(source, get_note(read_source(source), "duplicate_header"))
    assert (table.frame.to_dict("list"), table.notes) == ({"x": [1], "y": [2]}, ())
