"""Data preparation against values worked out by hand."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import DataError, ExpressionError, ModelSpec
from regcore.data import (
    DeriveColumn,
    EditCell,
    FilterRows,
    MergeLevels,
    OrderLevels,
    RecodeValues,
    RenameColumn,
    SetColumnType,
    StackColumns,
    Step,
    StepError,
    apply_steps,
)
from regcore.limits import Limits

FRAME = pd.DataFrame(
    {
        "x": [1.0, 4.0, None, 7.0],
        "n": [10, 2, 2, 0],
        "g": ["low", "high", "low", None],
        "d": pd.to_datetime(["2024-01-01", "2024-03-31", None, "2025-12-06"]),
    },
    index=[2, 3, 5, 6],
)


def list_values(name, *steps):
    column = apply_steps(FRAME, steps).frame[name]
    return column.astype(object).where(column.notna(), None).tolist()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-x^2 + 2 * n - 1", [18, -13, None, -50]),
        ("x^0 + 2^-1", [1.5, 1.5, None, 1.5]),
        ("x / n", [0.1, 2, None, None]),
        ("n %% 3 + n %/% 3", [4, 2, 2, 0]),
        ("log(n, base = 10) + sqrt(x - 1)", [1, np.log10(2) + 3**0.5, None, None]),
        ("x > 1", [False, True, None, True]),
        ("x > 1 & n > 5", [False, False, False, False]),
        ("not g == 'low' or x < 2", [True, True, None, None]),
        ("g %in% c('low', 'other')", [True, False, True, None]),
        ("ifelse(x > 1, 'big', g)", ["low", "big", None, "big"]),
        ("ifelse(n == 2, NA, g)", ["low", None, None, None]),
        ("ifelse(is.na(x), mean(x), x)", [1, 4, 4, 7]),
        ("center(x)", [-3, 0, None, 3]),
        ("standardize(x)", [-1, 0, None, 1]),
        ("standardize(n * 0 + 0.1)", [None] * 4),
        ("cut(x, c(1, 4, Inf))", ["[1,4]", "[1,4]", None, "(4,Inf]"]),
        ("cut(n, 2)", ["(5,10.01]", "[-0.01,5]", "[-0.01,5]", "[-0.01,5]"]),
        ("qcut(x, 2)", ["[1,4]", "[1,4]", None, "(4,7]"]),
        ("lag(x)", [None, 1, 4, None]),
        ("lead(n, 2)", [2, 0, None, None]),
        ("diff(n, by = g)", [None, None, -8, None]),
        ("group_mean(n, g)", [6, 2, 6, None]),
        ("year(d) * 100 + month(d)", [202401, 202403, None, 202512]),
        ("weekday(d)", [1, 7, None, 6]),
        ("day(d + 1)", [2, 1, None, 7]),
        ("d - '2024-01-01'", [0, 90, None, 705]),
        ("d >= '2024-02-01'", [False, True, None, True]),
    ],
)
def test_derived_values(expression, expected):
    assert list_values("new", DeriveColumn("new", expression)) == pytest.approx(expected)


def test_model_columns_align_with_the_rows():
    models = {"A": ModelSpec.from_keywords(formula="n ~ x")}
    steps = [DeriveColumn("f", 'fitted("A")', models), DeriveColumn("e", 'residuals("A")', models)]
    assert_allclose(apply_steps(FRAME, steps).frame[["f", "e"]].T, [[9, 4, np.nan, -1], [1, -2, np.nan, 1]])


def test_filter_keeps_labels_and_reports_rows():
    prepared = apply_steps(FRAME, [FilterRows("x > 1"), DeriveColumn("r", "1 / n")])
    assert prepared.frame.index.tolist() == [3, 6]
    assert [(report.row_count, report.removed_count) for report in prepared.reports] == [(2, 2), (2, 0)]
    assert [note.kind for report in prepared.reports for note in report.notes] == ["missing_condition", "undefined"]


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    [
        ("n", [RecodeValues("n", {10: None, 2: 0, 0: 2.5})], [None, 0, 0, 2.5]),
        ("x", [RecodeValues("x", {1: "one"})], ["one", "4", None, "7"]),
        ("g", [RecodeValues("g", {"low": "high", "high": "low"})], ["high", "low", "high", None]),
        ("n", [MergeLevels("n", [0, 2], "few")], ["10", "few", "few", "few"]),
        ("g", [RecodeValues("g", {"low": "1"}), SetColumnType("g", "number")], [1, None, 1, None]),
        ("d", [SetColumnType("d", "category"), SetColumnType("d", "date")], list_values("d")),
        ("m", [RenameColumn("n", "m"), EditCell(5, "m", "2.5"), EditCell(6, "m", None)], [10, 2, 2.5, None]),
        ("g", [OrderLevels("g", ["low"]), EditCell(6, "g", "new")], ["low", "high", "low", "new"]),
        ("b", [EditCell(5, "d", "2020-02-03"), DeriveColumn("b", "year(d)")], [2024, 2024, 2020, 2025]),
        ("b", [DeriveColumn("b", "x > 1"), EditCell(5, "b", True)], [False, True, True, True]),
        ("b", [OrderLevels("g", ["low", "high"]), DeriveColumn("b", "g > 'low'")], [False, True, False, None]),
        ("value", [StackColumns(["x", "n"])], [1, 10, 4, 2, None, 2, 7, 0]),
        ("row", [StackColumns(["x", "n"], rows_to="row")], list("22335566")),
    ],
)
def test_steps_survive_json_and_leave_the_input_unchanged(name, steps, expected):
    original = FRAME.copy()
    restored = msgspec.json.decode(msgspec.json.encode(steps), type=tuple[Step, ...])
    assert hash(restored) == hash(tuple(steps))
    assert list_values(name, *restored) == expected
    pd.testing.assert_frame_equal(FRAME, original)


def test_ordered_levels_set_the_baseline_and_the_terms():
    frame = pd.DataFrame({"g": ["low", "mid", "high", "top"] * 3, "y": np.arange(12.0)})
    steps = [OrderLevels("g", ["low", "mid", "high"]), RecodeValues("g", {"mid": "z"}), FilterRows("g != 'top'")]
    fit = regcore.fit(apply_steps(frame, steps).frame, formula="y ~ g")
    assert fit.terms["estimate"].to_dict() == pytest.approx({"(Intercept)": 4, "g=z": 1, "g=high": 2})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (FilterRows("x > 99"), "No row satisfies"),
        (FilterRows("n"), "condition is needed"),
        (FilterRows("g == 1"), "compares text with numbers"),
        (FilterRows("g < 'low'"), "no order"),
        (DeriveColumn("a", "X + 1"), "Did you mean x"),
        (DeriveColumn("a", "year(x)"), "Dates are needed"),
        (DeriveColumn("a", "d + 1e300"), "out of range"),
        (DeriveColumn("a", "cut(x, 1e9)"), "number of bins"),
        (DeriveColumn("a", "round(x, 1000000)"), "digits"),
        (DeriveColumn("a", "fitted('B')"), "kept model"),
        (RenameColumn("x", "n"), "already a column"),
        (SetColumnType("g", "date"), "No value of g"),
        (EditCell(4, "x", 1), "0 rows labeled 4"),
        (EditCell(2, "x", "many"), "cannot hold"),
        (StackColumns(["x", "g"]), "different types"),
        (StackColumns(["x", "n"]), "past the limit"),
    ],
)
def test_failed_step_is_identified(step, message):
    with pytest.raises(StepError, match=message) as caught:
        apply_steps(FRAME, [RenameColumn("d", "d"), step], limits=Limits(megabytes=1, rows=99, terms=9, cells=20))
    assert caught.value.step_index == 1


@pytest.mark.parametrize(
    "expression",
    ["x.__class__()", "x[0]", "open('f')", "1 < x < 3", "log()", "-" * 60 + "x", "x" + "+x" * 200, "x" * 2001],
    ids=range(8),
)
def test_invalid_expression_is_refused_on_construction(expression):
    with pytest.raises(ExpressionError):
        FilterRows(expression)


def test_step_count_is_limited():
    with pytest.raises(DataError, match="limit is 200"):
        apply_steps(FRAME, [FilterRows("TRUE")] * 201)
