"""Seeded random tables, written in random dialects, must be read back exactly."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from regcore import read_table

LABELS = ["north", "Zürich", "a, b", 'say "hi"', "x;y", "room 12", "May 5 group", "B2", "None", "l'été", "=1+1"]
DATE_FORMATS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%b %d, %Y",
    "%a, %d %B %Y",
    "%Y-%m-%d %H:%M",
]
AMOUNT_FORMATS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} €", "{:.2f}%", "USD {:.2f}", "{:.2f} kg", "{:.10e}"]
# These seeds give units or weekdays in most cells, or a comma in the title and in every number.
EDGE_CASE_SEEDS = [80, 356, 579, 855, 2854, 2889]


def choose_item(rng, items):
    return items[rng.integers(len(items))]


def generate_column(rng, row_count, kind, has_decimal_comma):
    """Return a column's values and their text."""
    if kind == "words":
        cells = [choose_item(rng, LABELS) for _ in range(row_count)]
        cells[0] = "north"
        return pd.Series(cells), cells
    if kind == "dates":
        offsets = pd.to_timedelta([0, *rng.integers(900, size=row_count - 1)], "D")
        values = pd.Series(pd.Timestamp("2021-03-25") + offsets)
        cells = values.dt.strftime(choose_item(rng, DATE_FORMATS)).tolist()
    elif kind == "counts":
        values = pd.Series(rng.integers(-5, 900, row_count))
        cells = list(map(str, values))
    else:
        values = pd.Series(rng.integers(-(10**5), 10**7, row_count) / 100)
        cells = list(map(choose_item(rng, AMOUNT_FORMATS).format, values))
        if has_decimal_comma:
            cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells]
    is_missing = rng.random(row_count) < choose_item(rng, [0, 0.15])
    is_missing[0] = False
    marker = choose_item(rng, ["", "NA", "n/a", "-", "#N/A"])
    return values.mask(is_missing), [marker if flag else cell for cell, flag in zip(cells, is_missing, strict=True)]


def generate_file(seed):
    """Return a file's bytes and the frame that it holds."""
    rng = np.random.default_rng(seed)
    row_count = choose_item(rng, [4, 9, 40, 300, 2500])
    separator = choose_item(rng, ",;\t|")
    other_kinds = [choose_item(rng, ["words", "dates", "counts", "amounts"]) for _ in range(rng.integers(1, 5))]
    has_decimal_comma = rng.random() < 0.3
    columns = {
        f"{kind} {index}": generate_column(rng, row_count, kind, has_decimal_comma)
        for index, kind in enumerate(rng.permutation(["amounts", *other_kinds]))
    }
    data_rows = list(zip(*(cells for _, cells in columns.values()), strict=True))
    title_rows = choose_item(rng, [[], [], [["Results, spring"], []], [["Survey"] + [""] * len(other_kinds)]])
    footer_rows = choose_item(rng, [[], [], [[]], [[], ["Source: the field office"]]])
    line_ending = choose_item(rng, ["\n", "\r\n", "\r"])
    quoting = choose_item(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    encoding = choose_item(rng, ["utf-8", "utf-8-sig", "utf-16", "cp1252"])

    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator=line_ending, quoting=quoting)
    writer.writerows([*title_rows, list(columns), *data_rows, *footer_rows])
    frame = pd.DataFrame({name: values for name, (values, _) in columns.items()})
    return buffer.getvalue().encode(encoding), frame[[any(row) for row in data_rows]].reset_index(drop=True)


@pytest.mark.parametrize("seed", [*range(60), *EDGE_CASE_SEEDS])
def test_table_round_trips_through_a_random_dialect(seed):
    data, expected = generate_file(seed)
    pd.testing.assert_frame_equal(read_table(data).frame, expected, check_dtype=False, check_exact=True)
