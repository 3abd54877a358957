"""Files as people save them give the same table as the clean file, in CSV and in XLSX."""

import csv
import datetime
import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import regcore
from tests import reference
from tests.regcore.reading.helpers import (
    apply_choice,
    expect_choice_error,
    get_note,
    get_values,
    make_column_file,
    make_workbook,
    read_source,
)

RNG = np.random.default_rng(4)
X = RNG.uniform(10, 60, 18).round(1).tolist()
Y = (2 * np.array(X) + RNG.normal(0, 5, 18)).round(2).tolist()
NAMES = [f"{first}{last}" for first in ("Al", "Be", "Co") for last in ("der", "rch", "rnel", "m", "na", "x")]
ROWS = [list(row) for row in zip(NAMES, X, Y, strict=True)]
HEADER = ["name", "x", "y"]
CLEAN = pd.DataFrame(ROWS, columns=HEADER)


def make_csv(rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


@pytest.fixture(params=[make_csv, make_workbook], ids=["csv", "xlsx"])
def save_rows(request):
    return request.param


def summarize_columns(label, compute_statistic, digits=2):
    return [label, round(float(compute_statistic(X)), digits), round(float(compute_statistic(Y)), digits)]


@pytest.mark.parametrize(
    "footer",
    [
        [summarize_columns("Moyenne", np.mean)],
        [summarize_columns("Typical", np.mean), summarize_columns("Spread", lambda values: np.std(values, ddof=1))],
        [["N", 18, 18], summarize_columns("Lowest", min), summarize_columns("Mean", np.mean), ["Target", 30, 60]],
        [summarize_columns("Lowest", min), summarize_columns("Mean", np.mean)],
        [[], summarize_columns("Overall", sum)],
    ],
)
def test_summary_rows_are_dropped_whatever_their_labels(save_rows, footer):
    table = read_source(save_rows([HEADER, *ROWS, *footer]))
    assert table.frame.equals(CLEAN)


def test_observations_are_not_mistaken_for_summaries():
    rng = np.random.default_rng(0)
    for _ in range(40):
        ratings = rng.integers(1, 6, (18, 2))
        ratings[-1] = 3
        assert len(read_source(make_csv([HEADER, *zip(NAMES, *ratings.T, strict=True)])).frame) == 18
    blank_control = ["Blank", min(X) - 1, min(Y) - 1]
    assert (
        len(read_source(make_csv([HEADER, *[[f"S{i}", *row[1:]] for i, row in enumerate(ROWS)], blank_control])).frame)
        == 19
    )


def test_second_table_with_other_columns_is_offered(save_rows):
    source = save_rows([HEADER, *ROWS, [], ["By site"], ["site", "count"], ["north", 4], ["south", 7]])
    table = read_source(source)
    assert table.frame.equals(CLEAN)
    assert apply_choice(source, get_note(table, "second_table")).frame.to_dict("list") == {
        "site": ["north", "south"],
        "count": [4, 7],
    }


def test_second_table_with_same_columns_is_a_choice(save_rows):
    source = save_rows([["Week 1"], HEADER, *ROWS[:10], [], ["Week 2"], HEADER, *ROWS[10:]])
    error = expect_choice_error(source)
    assert [get_values(apply_choice(source, error, index)) for index in range(3)] == [X[:10], X[10:], X]


def test_several_rows_under_header_are_dropped(save_rows):
    rows = [HEADER, ["Full name", "Dose given", "Response"], ["", "(mg)", "(%)"], ["id:1", "id:2", "id:3"], *ROWS]
    assert read_source(save_rows(rows)).frame.equals(CLEAN)


def test_question_row_above_categories_is_dropped(save_rows):
    answers = [["Yes", "Own"], ["No", "Rent"], ["No", "Own"]] * 5
    table = read_source(save_rows([["Q1", "Q2"], ["Do you garden?", "Own or rent?"], ["QID1", "QID2"], *answers]))
    assert table.frame.to_numpy().tolist() == answers


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("header_prefix", ["", "# "])
def test_comments_are_dropped(separator, header_prefix):
    lines = [separator.join(map(str, row)) for row in [HEADER, *ROWS]]
    comments = ["# Station 4, north ridge; values may change, 2019", "#"] * 70
    text = "\n".join([*comments, header_prefix + lines[0], *lines[1:6], "# sensor replaced, May 2020", *lines[6:]])
    table = read_source(text)
    assert table.frame.equals(CLEAN)
    assert table.lines[0] == 142


@pytest.mark.parametrize("text", ["#,x\n1,5\n2,7\n", "# of rooms,x\n1,5\n2,7\n", "color,x\n#ff0000,5\n#00ff00,7\n"])
def test_number_sign_in_names_and_labels_is_kept(text):
    table = read_source(text)
    assert list(table.frame) == text.partition("\n")[0].split(",")
    assert get_values(table) == [5, 7]


@pytest.mark.parametrize("title", ["", "Survey\nSite: lot 12, 85 metres up\n\n"])
def test_fixed_width_columns_keep_spaces_and_blanks(title):
    rows = [
        (f"{name} Bay" if index % 3 else name, "" if index == 4 else x, y) for index, (name, x, y) in enumerate(ROWS)
    ]
    text = title + "".join(f"{name:<14}{x:>8}{y:>12}\n" for name, x, y in [("town name", "x", "mean y"), *rows])
    table = read_source(text)
    assert list(table.frame) == ["town name", "x", "mean y"]
    assert get_values(table, "town name") == [row[0] for row in rows]
    assert get_values(table) == [row[1] or None for row in rows]
    assert get_values(table, "mean y") == Y


def test_group_labels_are_filled_down(save_rows):
    labels = [(2019 + index // 6, "ab"[index // 3 % 2]) for index in range(18)]
    rows = [["" if i % 6 else year, "" if i % 3 else site, X[i]] for i, (year, site) in enumerate(labels)]
    source = save_rows([["year", "site", "x"], *rows])
    table = read_source(source)
    assert list(zip(get_values(table, "year"), get_values(table, "site"), strict=True)) == labels
    assert read_source(source, fill_down={"year": False, "site": False}).frame["site"].count() == 6


def test_one_label_that_alternates_with_blanks_is_not_filled_down():
    rows = [["" if index % 2 else "ill", x] for index, x in enumerate(X)]
    assert read_source(make_csv([["status", "x"], *rows])).frame["status"].count() == 9


def test_sparse_measurements_stay_missing_and_sparse_remarks_are_a_choice():
    quarterly = [["" if index % 3 else x, y] for index, (x, y) in enumerate(zip(X, Y, strict=True))]
    assert read_source(make_csv([["x", "y"], *quarterly])).frame["x"].count() == 6
    source = make_csv([["x", "remark"], *[[x, "" if index % 6 else f"note {index}"] for index, x in enumerate(X)]])
    error = expect_choice_error(source)
    assert [apply_choice(source, error, index).frame["remark"].count() for index in range(2)] == [18, 3]


@pytest.mark.parametrize(
    "codes", [[-999], [999, 999], [-99.99, -99.99], [9999], [-99, -98, -99], [99999.9], [-32768] * 2]
)
def test_missing_value_codes_are_missing(save_rows, codes):
    source = save_rows([["x", "y"], *zip([*X[:5], *codes, *X[5:]], range(30), strict=False)])
    table = read_source(source)
    assert table.frame["x"].dropna().tolist() == X
    assert apply_choice(source, get_note(table, "missing_code")).frame["x"].count() == len(X) + len(codes)


@pytest.mark.parametrize(
    "values",
    [
        [*X, 99],
        [*range(100, 1000, 90), 999, 999],
        [1, 4, 9, 1, 4, 9],
        [95, 96, 97] * 4,
        [*range(7), 9, 9],
        [*X, 88, 77, -9],
    ],
)
def test_plausible_nines_are_kept(values):
    assert get_values(read_source(make_column_file(*values))) == values


@pytest.mark.parametrize("values", [[*X, 99, 99], [1, 2, 3, 4, 5, 3, 9, 9]])
def test_possible_missing_value_code_is_a_choice(values):
    source = make_column_file(*values)
    assert get_values(apply_choice(source, expect_choice_error(source))) == [*values[:-2], None, None]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["19.9 p", "3.5", "4.25*", "7 (e)", "8.5e", ":"], [19.9, 3.5, 4.25, 7, 8.5, None]),
        (["$ -", "$1,200.50", "$-", "$3.00"], [0, 1200.5, 0, 3]),
        (["5,50 €", "- €", "7,25 €"], [5.5, 0, 7.25]),
        (["—1.5", "‐2", "–3", "4"], [-1.5, -2, -3, 4]),
        (["1:30:00", "45:30", "26:00:00", "-0:01:30"], [90, 45.5, 1560, -1.5]),
        (["1h 30m", "45m", "2h", "1h 0m 30s"], [90, 45, 120, 60.5]),
        (["1:10", "1:20", "1:40", "1:10"], ["1:10", "1:20", "1:40", "1:10"]),
        (["1", "2", "7p", "1", "7p"], ["1", "2", "7p", "1", "7p"]),
        (["1", "2", ">3", "1", ">3"], ["1", "2", ">3", "1", ">3"]),
    ],
)
def test_cell_formats(save_rows, cells, expected):
    assert get_values(read_source(save_rows([["x", "y"], *zip(cells, Y, strict=False)]))) == expected


def test_workbook_duration_cells_are_minutes():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_column(1, 0, [0.0625, 1.25, 0.5], workbook.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write_column(1, 1, [0.0625, 0.25, 0.5], workbook.add_format({"num_format": "h:mm"}))
    assert read_source(buffer.getvalue()).frame.to_dict("list") == {"x": [90, 1800, 720], "y": [90, 360, 720]}


def test_detection_limit_is_a_choice(save_rows):
    source = save_rows([["x", "y"], *zip(["<0.05", 0.5, "<0.05", 0.25, ">2"], Y, strict=False)])
    error = expect_choice_error(source)
    assert "limit" in error.reason
    assert [get_values(apply_choice(source, error, index)) for index in range(4)] == [
        [0.025, 0.5, 0.025, 0.25, 2],
        [0.05, 0.5, 0.05, 0.25, 2],
        [0, 0.5, 0, 0.25, 2],
        [None, 0.5, None, 0.25, None],
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Nov-21", "Dec-21", "Jan-22"], ["2021-11-01", "2021-12-01", "2022-01-01"]),
        (["2019M01", "2019M2", "2019M12"], ["2019-01-01", "2019-02-01", "2019-12-01"]),
        (["2019Q4", "2020-Q1", "Q2 2020"], ["2019-10-01", "2020-01-01", "2020-04-01"]),
        (["11/2019", "12/2019", "1/2020"], ["2019-11-01", "2019-12-01", "2020-01-01"]),
        (["44562", "2022-01-02", "44564", "44565"], ["2022-01-01", "2022-01-02", "2022-01-03", "2022-01-04"]),
        (["12/31/47", "1/15/68", "2/20/03"], ["1947-12-31", "1968-01-15", "2003-02-20"]),
    ],
)
def test_date_formats(save_rows, cells, expected):
    table = read_source(save_rows([["x", "y"], *zip(cells, Y, strict=False)]))
    assert get_values(table) == list(pd.to_datetime(expected))


def test_days_of_a_month_are_not_years():
    assert read_source(make_column_file("Jan-21", "Jan-22", "Jan-23")).types["x"] == "text"


def test_years_on_both_sides_of_default_century_are_a_choice():
    source = make_column_file("1/13/29", "1/13/33", "1/13/38", "1/13/52")
    error = expect_choice_error(source)
    years = [apply_choice(source, error, index).frame["x"].dt.year.tolist() for index in range(2)]
    assert years == [[1929, 1933, 1938, 1952], [2029, 2033, 2038, 2052]]


@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize("text_format", ["%d/%m/%Y", "%m/%d/%Y"])
def test_swapped_date_cells_are_repaired(is_sorted, text_format):
    dates = list(pd.date_range("2023-01-02", periods=30, freq="5D"))
    dates = dates if is_sorted else dates[::2] + dates[1::2]
    cells = [
        date.strftime(text_format) if date.day > 12 else datetime.date(2023, date.day, date.month) for date in dates
    ]
    assert get_values(read_source(make_workbook([["x", "y"], *zip(cells, range(30), strict=True)]))) == dates


@pytest.mark.parametrize("save_frame", [lambda frame: frame.to_csv().encode(), lambda frame: frame.to_parquet()])
def test_saved_pandas_index_is_dropped(save_frame):
    shuffled = CLEAN.sample(12, random_state=0)
    source = save_frame(shuffled)
    table = read_source(source)
    assert table.frame.equals(shuffled.reset_index(drop=True))
    assert apply_choice(source, get_note(table, "row_index")).frame.shape == (12, 4)
    assert read_source(save_frame(CLEAN.set_axis(list(range(1990, 2008))))).frame.shape == (18, 4)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp932", ["東京", "大阪", "さいたま"]),
        ("cp1250", ["Plzeň", "České Budějovice", "Třebíč"]),
        ("mac_roman", ["Zürich", "Genève", "Neuchâtel"]),
        ("cp1251", ["Москва", "Казань", "Омск"]),
    ],
)
def test_code_page_is_detected_and_named(encoding, labels):
    table = read_source(make_column_file(*labels * 6).encode(encoding))
    assert get_values(table) == labels * 6
    assert len(get_note(table, "encoding").choices) == 6


def test_reference_files_give_expected_fits():
    for case in reference.load_json("files/cases.json"):
        if "expected" in case:
            frame = reference.read_frame(f"files/{case['file']}")
            fit = regcore.fit(frame, case["target"], case["predictors"], model=case["model"])
            expected = case["expected"]["coefficients"]
            assert fit.summary["n"] == case["expected"]["row_count"], case["name"]
            assert fit.terms["estimate"][list(expected)].to_dict() == pytest.approx(expected, rel=1e-6), case["name"]
