from dataclasses import replace
from datetime import date
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

from regcore import DataError
from regcore.limits import HOSTED
from tests.regcore.reading.helpers import get_note, get_values, make_parquet, read_source


def test_stored_types_are_kept():
    data = make_parquet(
        x=[0.1, None],
        code=["1", "NA"],
        day=[date(2024, 1, 31), None],
        price=[Decimal("1.234"), None],
        id=[2**60 + 1, None],
        flag=[True, False],
        tags=[[1], [2]],
    )
    table = read_source(data)
    assert {name: get_values(table, name) for name in table.frame} == {
        "x": [0.1, None],
        "code": ["1", "NA"],
        "day": [pd.Timestamp("2024-01-31"), None],
        "price": [1.234, None],
        "id": [str(2**60 + 1), None],
        "flag": ["true", "false"],
    }
    assert "tags" in get_note(table, "nested").message
    assert get_values(read_source(data, types={"code": "number"}), "code") == [1, None]


def test_limits_are_checked_before_decoding():
    with pytest.raises(DataError, match="200,000 rows"):
        read_source(make_parquet(x=pa.repeat(1, 200_001)), limits=HOSTED)
    with pytest.raises(DataError, match="file's text"):
        read_source(make_parquet(x=["long " * 6000] * 100), limits=replace(HOSTED, megabytes=1))


def test_truncated_file_raises_data_error():
    with pytest.raises(DataError, match="damaged"):
        read_source(make_parquet(x=[1, 2])[:-9])
