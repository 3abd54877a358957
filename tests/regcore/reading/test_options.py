import ast
import inspect
import pickle

import msgspec
import numpy as np
import pytest

from regcore import DataError, read_table
from regcore.reading import ReadOptions
from tests.regcore.reading.helpers import expect_choice_error

OVERRIDES = {
    "sheet": "Week 2",
    "encoding": "cp1250",
    "separator": "\t",
    "quotes": False,
    "header_row": 0,
    "skip_rows": [3, 4],
    "keep_rows": [9],
    "skip_columns": ["id"],
    "ragged": "skip",
    "decimal": ",",
    "day_first": False,
    "types": {"zip": "text"},
    "missing": {"age": ["-999"], "country": []},
    "merge_case": ["sex"],
    "last_row": 40,
    "last_year": 1999,
    "swap_dates": {"day": True},
    "censored": {"lead": "half"},
    "fill_down": {"site": False},
}


def test_fields_are_the_overrides_of_read_table():
    keywords = [name for name in inspect.signature(read_table).parameters if name not in ("source", "name", "limits")]
    assert list(ReadOptions.__struct_fields__) == keywords == list(OVERRIDES)


def test_options_round_trip_through_json_pickle_and_literals():
    options = ReadOptions.from_overrides(OVERRIDES)
    decoded = msgspec.json.decode(msgspec.json.encode(options), type=ReadOptions)
    assert decoded == options == pickle.loads(pickle.dumps(options))
    assert hash(decoded) == hash(options)
    assert ast.literal_eval(repr(decoded.to_overrides())) == OVERRIDES


def test_default_values_are_omitted():
    options = ReadOptions.from_overrides({"quotes": True, "sheet": None, "skip_rows": [], "types": {}})
    assert options.to_overrides() == {}
    assert msgspec.json.encode(options) == b"{}"


def test_numpy_strings_become_plain_strings():
    options = ReadOptions.from_overrides({"types": {np.str_("zip"): np.str_("text")}})
    assert repr(options.to_overrides()) == "{'types': {'zip': 'text'}}"


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("separator", '"'),
        ("separator", ";\n"),
        ("separator", "é"),
        ("header_row", -1),
        ("header_row", True),
        ("ragged", "pad"),
        ("types", {"x": "integer"}),
        ("missing", {"x": [-999]}),
        ("delimiter", ","),
    ],
)
def test_invalid_value_is_rejected_in_overrides_and_in_json(keyword, value):
    with pytest.raises(DataError, match=keyword):
        ReadOptions.from_overrides({keyword: value})
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(msgspec.json.encode({keyword: value}), type=ReadOptions)


def test_choice_error_survives_pickling():
    error = expect_choice_error("id;x\na;1,234\n")
    restored = pickle.loads(pickle.dumps(error))
    assert (str(restored), restored.kind, restored.choices) == (str(error), "ambiguous_number", error.choices)
