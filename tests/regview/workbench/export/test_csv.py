import csv
import io

import numpy as np
import pandas as pd

from regview.workbench.export.csv import encode_csv
from regview.workbench.tables import join_columns


def encode_and_parse(frame):
    return list(csv.reader(io.StringIO(encode_csv(frame).decode("utf-8-sig"), newline="")))


def test_formulas_are_escaped_and_numbers_are_exact():
    texts = ["=1+1", "+1", "-x", "@SUM(A1)", " =2", "\t3", 'a,"b"\n=c', None]
    frame = pd.DataFrame({"=name": texts, "n": [-0.1 - 0.2] * 7 + [np.nan]}, pd.Index(["=i"] * 8, name="term"))
    header, *rows = encode_and_parse(frame)
    assert header == ["term", "'=name", "n"]
    assert [row[1] for row in rows] == [*(f"'{text}" for text in texts[:6]), texts[6], ""]
    assert rows[0][0] == "'=i"
    assert float(rows[0][2]) == -0.1 - 0.2
    assert rows[-1][2] == ""


def test_colliding_data_column_is_renamed():
    data = pd.DataFrame({"row": [7], "fitted": [8], "day": pd.to_datetime(["2024-01-31"])})
    assert encode_and_parse(join_columns(data, pd.DataFrame({"fitted": [9]}), index_name="row")) == [
        ["row", "row (data)", "fitted (data)", "day", "fitted"],
        ["0", "7", "8", "2024-01-31", "9"],
    ]
