import numpy as np
import pandas as pd
import pytest

from regcore.analysis import describe, is_identifier


def test_summaries_match_pandas():
    days = pd.date_range("2024-01-01", periods=5)
    frame = pd.DataFrame(
        {"x": [4, 1, np.nan, 9, 2.5], "kind": [*"abaa", None], "day": days, "flat": 7.4, "none": np.nan}
    )
    summaries = describe(frame)
    np.testing.assert_allclose(summaries.loc["x", "mean":"max"].astype(float), frame["x"].describe()[1:])
    assert summaries["missing"].tolist() == [1, 1, 0, 0, 5]
    assert summaries["values"].tolist() == ["", "a (3) and b (1)", "2024-01-01 to 2024-01-05", "", ""]
    assert summaries.loc["flat", "sd"] == 0


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("name", list("abcd"), True),
        ("patient_id", [7, 3, 9, 1], True),
        ("PassengerId", [1, 2, 3, 4], True),
        ("Student", [1, 2, 3, 4], True),
        ("Objekt-Nr.", [1001, 1002, 1003, 1004], True),
        ("students", [31, 28, 40, 22], False),
        ("year", [2001, 2002, 2003, 2004], False),
        ("acid", [1, 2, 3, 4], False),
        ("price index", [100.5, 101, 103, 104], False),
        ("id", [1, 1, 2, 2], False),
    ],
)
def test_identifier_is_detected_by_name_and_uniqueness(name, values, expected):
    assert is_identifier(pd.Series(values, name=name)) == expected
