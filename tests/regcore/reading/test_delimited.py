import numpy as np
import pandas as pd
import pytest

from regcore import DataError
from tests.regcore.reading.helpers import (
    apply_choice,
    expect_choice_error,
    get_note,
    get_values,
    read_source,
)

CANONICAL_CSV = (
    "city,day,price,n\nZürich,2024-01-05,1234.5,3\nSão Paulo,2024-02-15,2.25,4000\nBesançon,2024-03-25,-3.5,5\n"
)
EUROPEAN_CSV = CANONICAL_CSV.replace(",", ";").replace(".", ",")
DIALECTS = {
    "semicolons": EUROPEAN_CSV,
    "thousands points": EUROPEAN_CSV.replace("1234", "1.234").replace("4000", "4.000"),
    "thousands spaces": EUROPEAN_CSV.replace("1234", "1\u00a0234").replace("4000", "4 000"),
    "thousands commas": CANONICAL_CSV.replace("1234.5", '"$1,234.50"').replace("4000", '"4,000"'),
    "tabs": CANONICAL_CSV.replace(",", "\t"),
    "spaces": CANONICAL_CSV.replace("São Paulo", '"São Paulo"').replace(",", "   "),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n"
        for line in CANONICAL_CSV.replace(",n", ",n\n---,---,---,---").split("\n")[:-1]
    ),
    "sep line": "sep=^\r\n" + CANONICAL_CSV.replace(",", "^"),
    "bom": CANONICAL_CSV.encode("utf-8-sig"),
    "utf-16": CANONICAL_CSV.encode("utf-16"),
    "cp1252": CANONICAL_CSV.encode("cp1252"),
    "crlf": CANONICAL_CSV.replace("\n", "\r\n"),
    "cr": CANONICAL_CSV.replace("\n", "\r"),
    "separate accents": CANONICAL_CSV.replace("ü", "u\u0308"),
    "padding": CANONICAL_CSV.replace(",", " , "),
    "padded quotes": CANONICAL_CSV.replace("2.25", ' "2.25"'),
    "empty rows": "\n" + CANONICAL_CSV.replace("\n", "\n,,,\n  \n"),
    "empty columns": "".join(f",{line.replace(',', ',,')},\n" for line in CANONICAL_CSV.splitlines()),
    "titles": "Prices, by city,,,\nExported:,2024-04-01,,\n,,,\n" + CANONICAL_CSV,
    "footnotes": CANONICAL_CSV + "\nSource: our survey\n* rounded,,,\n",
    "code fence": f"```csv\n{CANONICAL_CSV}```\n",
    "day first": CANONICAL_CSV.replace("2024-01-05", "05/01/2024").replace("2024-02-15", "15/02/2024"),
}


@pytest.mark.parametrize("source", DIALECTS.values(), ids=DIALECTS)
def test_every_dialect_gives_the_same_frame(source):
    expected = {
        "city": ["Zürich", "São Paulo", "Besançon"],
        "day": pd.to_datetime(["2024-01-05", "2024-02-15", "2024-03-25"]),
        "price": [1234.5, 2.25, -3.5],
        "n": [3, 4000, 5],
    }
    pd.testing.assert_frame_equal(read_source(source).frame, pd.DataFrame(expected), check_exact=True)


def test_table_records_the_detected_dialect():
    table = read_source("Title\n\n" + EUROPEAN_CSV, name="prices.csv")
    assert (table.name, table.separator, table.decimal, table.header_row) == ("prices.csv", ";", ",", 3)
    assert table.types == {"city": "text", "day": "date", "price": "number", "n": "number"}
    assert table.lines.tolist() == [4, 5, 6]


@pytest.mark.parametrize("text", ["£1", "é", "°C", "Müller", "€ 5 – 6", "año"])
def test_short_cp1252_text_is_detected(text):
    assert read_source(f"{text},y\n1,2\n3,4\n".encode("cp1252")).frame.columns[0] == text


def test_encoding_can_be_overridden():
    assert get_values(read_source("x,y\nКиїв,1\n".encode("koi8-u"), encoding="koi8-u")) == ["Київ"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2"], [1, 2]),
        (["1,5", "2,25"], [1.5, 2.25]),
        (["1 234", "5 678"], [1234, 5678]),
        (["a b", "c d"], ["a b", "c d"]),
    ],
)
def test_single_column_is_not_split(cells, expected):
    assert get_values(read_source("\n".join(["x", *cells]))) == expected


def test_multiline_cells_preserve_line_numbers():
    table = read_source('x,y\n"a\nb",1\n\n"say ""c""",2\n5" nail,3\n')
    assert get_values(table) == ["a\nb", 'say "c"', '5" nail']
    assert table.lines.tolist() == [2, 5, 6]
    assert "line 2" in get_note(table, "multiline").message


@pytest.mark.parametrize("source", ['y,x\n1,a\n2,"b\n3,c\n', 'y,x\n1,a\n2,"b\n3,"c\n'])
def test_unclosed_quote_raises_choice_error(source):
    error = expect_choice_error(source)
    assert "Line 3" in str(error)
    assert get_values(apply_choice(source, error), "y") == [1, 2, 3]


@pytest.mark.parametrize("inserted_text", ["", "\n", ",\n", '7,"two\nlines"\n', "8\n"])
def test_large_file_preserves_rows_and_line_numbers(inserted_text):
    rows = [f'{line},"g{line % 3}"\n' for line in range(3, 20_000)]
    rows[9000] += inserted_text
    table = read_source("Title\nline,group\n" + "".join(rows) + "Source: the clock\n")
    is_original = table.frame["line"].to_numpy() > 8
    expected = np.arange(9, 20_000)
    assert table.frame["line"][is_original].tolist() == expected.tolist()
    assert (table.lines[is_original] == expected + np.where(expected > 9003, inserted_text.count("\n"), 0)).all()


@pytest.mark.parametrize(
    "source", ["", "\n \n", ",,\n,,\n", "x,y\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", b"%PDF-1.7"]
)
def test_file_without_a_table_raises_data_error(source):
    with pytest.raises(DataError, match=r"empty|no rows|Save"):
        read_source(source)


def test_decimal_comma_is_not_detected_as_the_separator():
    assert get_values(read_source("x y\n1,5 2,5\n3,5 4,5\n")) == [1.5, 3.5]
    assert get_values(read_source("body mass\n1,5\n2,5\n"), "body mass") == [1.5, 2.5]
