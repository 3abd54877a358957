import pytest

from tests.regcore.reading.helpers import (
    apply_choice,
    expect_choice_error,
    get_note,
    get_values,
    read_source,
)

DATA_CSV = "name,x,y\na,1,10\nb,2,20\nc,4,30\nd,8,45\n"


@pytest.mark.parametrize(
    "last_line", ["Total,15,105", "Grand total:,15,", "Average,3.75,26", ",15,105", "All four,15,105"]
)
def test_totals_row_is_dropped_unless_in_keep_rows(last_line):
    table = read_source(DATA_CSV + last_line)
    assert get_values(table) == [1, 2, 4, 8]
    assert "line 6" in get_note(table, "totals").message
    with_totals = apply_choice(DATA_CSV + last_line, get_note(table, "totals"))
    assert (len(with_totals.frame), with_totals.notes) == (5, ())


def test_subtotals_are_dropped():
    table = read_source("g,x\na,1\na,2\na Total,3\nb,5\nb,6\nb Total,11\nGrand Total,14\n")
    assert (get_values(table), table.lines.tolist()) == ([1, 2, 5, 6], [2, 3, 5, 6])


@pytest.mark.parametrize(
    "source",
    [
        "surgery,x\ntotal,1\npartial,2\ntotal,7\npartial,3\ntotal,9\n",
        DATA_CSV + "Total Recall,3,7\n",
        DATA_CSV + "Max,3,7\n",
        DATA_CSV + "e,,\n",
        "x,y\n1,1\n2,2\n3,3\n6,6\n0,1\n",
    ],
)
def test_data_that_resembles_a_footer_is_kept(source):
    assert len(read_source(source).frame) == 5


@pytest.mark.parametrize(
    ("source", "kind", "line"),
    [
        (DATA_CSV.replace("y\n", "y\n,kg,cm\n"), "units", 2),
        (DATA_CSV.replace("y\n", "y\n-,-,-\n"), "units", 2),
        (DATA_CSV.replace("c,", "name,x,y\nc,"), "repeated_header", 4),
        (DATA_CSV + "Note: weighed twice,,\n", "footnote", 6),
    ],
)
def test_non_data_rows_are_dropped_with_a_note(source, kind, line):
    table = read_source(source)
    assert get_values(table) == [1, 2, 4, 8]
    assert f"line {line}" in get_note(table, kind).message
    assert line in apply_choice(source, get_note(table, kind)).lines


def test_row_with_extra_cells_raises_choice_error():
    source = DATA_CSV + "e,1,5,50\n"
    error = expect_choice_error(source)
    assert "line 6" in str(error)
    assert "ragged='skip'" in str(error)
    assert get_values(apply_choice(source, error)) == [1, 2, 4, 8]
    assert get_values(apply_choice(source, error, 1), "column 4")[-1] == 50


def test_row_with_too_few_cells_gets_a_note():
    source = DATA_CSV + "e,3\n"
    table = read_source(source)
    assert get_values(table, "y")[-1] is None
    assert "line 6" in get_note(table, "ragged").message
    assert len(apply_choice(source, get_note(table, "ragged")).frame) == 4


def test_lines_can_be_skipped():
    assert get_values(read_source(DATA_CSV, skip_rows=[3])) == [1, 4, 8]


def test_row_labels_are_offered_but_never_assumed():
    source = '"x" "y"\n"1" 2.5 3\n"2" 4.5 5\n'
    assert get_values(apply_choice(source, expect_choice_error(source), -1)) == [2.5, 4.5]
    assert expect_choice_error("x,y\n1,5,2\n2,5,3\n").kind == "ragged"


def test_leading_totals_row_is_dropped():
    assert get_values(read_source("region,x\nTotal,5\nNorth,2\nSouth,3\n")) == [2, 3]
