import json
import pickle

import pytest

from regcore import DataError, ModelSpec
from regcore.project import (
    AnalysisSpec,
    DiagnosticsSpec,
    FileSource,
    ModelChoices,
    PlotSpec,
    PredictionInput,
    PredictionSpec,
    SplitSpec,
    decode_spec,
    encode_spec,
)
from regcore.project.spec import FORMAT_VERSION

SPEC = AnalysisSpec(
    source=FileSource("a.csv", file_id="1").with_overrides({"day_first": True, "missing": {"x": ["-999"]}}),
    excluded_rows=frozenset({3, 9}),
    current_model=ModelChoices(
        target="y",
        model="curve",
        predictors=["x", "flag"],
        log=["y"],
        degree={"x": 2},
        interactions=[["x", "flag"]],
        baseline={"flag": True},
        intercept=False,
        parameters={"curve": {"expression": "a * x", "start": {"a": 2.0}}, "ridge": {"penalty": 0.5}},
    ),
    kept_models=(ModelSpec.from_keywords(target="y", predictors=["x"], model="tree", max_depth=2),),
    alternative_models=("lasso",),
    split=SplitSpec(fold_count=3, seed=4, time=True, is_sealed=True),
    test_open_count=2,
    diagnostics=DiagnosticsSpec(time_ordered=False, group="site"),
    prediction=PredictionSpec(
        input=PredictionInput.FILE,
        level=0.8,
        typed_values=frozendict(x=1.5, day="2024-01-31"),
        file=FileSource("Pasted table", is_pasted=True, file_id="2"),
    ),
    plots=PlotSpec(scatter_columns=("x",), effect_predictor="x"),
)
# A stored format: every later release must decode this text to SPEC.
VERSION_1_JSON = b"""{
  "format_version": 1,
  "source": {"type": "file", "name": "a.csv", "file_id": "1",
             "read_options": {"day_first": true, "missing": {"x": ["-999"]}}},
  "excluded_rows": [3, 9],
  "current_model": {"target": "y", "model": "curve", "predictors": ["x", "flag"], "log": ["y"], "degree": {"x": 2},
                    "interactions": [["x", "flag"]], "baseline": {"flag": true}, "intercept": false,
                    "parameters": {"curve": {"expression": "a * x", "start": {"a": 2.0}}, "ridge": {"penalty": 0.5}}},
  "kept_models": [{"model": "tree", "target": "y", "terms": {"predictors": ["x"]}, "parameters": {"max_depth": 2}}],
  "alternative_models": ["lasso"],
  "split": {"fold_count": 3, "seed": 4, "time": true, "is_sealed": true},
  "test_open_count": 2,
  "diagnostics": {"time_ordered": false, "group": "site"},
  "prediction": {"input": "file", "level": 0.8, "typed_values": {"x": 1.5, "day": "2024-01-31"},
                 "file": {"type": "file", "name": "Pasted table", "is_pasted": true, "file_id": "2"}},
  "plots": {"scatter_columns": ["x"], "effect_predictor": "x"}
}"""


def encode_with_changes(**changes):
    return json.dumps(json.loads(VERSION_1_JSON) | changes).encode()


def test_spec_round_trips_through_json_and_pickle():
    for copy in (decode_spec(encode_spec(SPEC)), pickle.loads(pickle.dumps(SPEC))):
        assert copy == SPEC
        assert hash(copy) == hash(SPEC)
    assert json.loads(encode_spec(SPEC))["format_version"] == FORMAT_VERSION


def test_version_1_json_decodes():
    assert decode_spec(VERSION_1_JSON) == SPEC


def test_spec_is_deeply_immutable():
    with pytest.raises(AttributeError):
        SPEC.test_open_count = 0
    with pytest.raises(TypeError):
        SPEC.current_model.parameters["curve"]["start"]["a"] = 0


def test_newer_version_is_refused_before_validation():
    with pytest.raises(DataError, match="Upgrade Regression Lab"):
        decode_spec(encode_with_changes(format_version=FORMAT_VERSION + 1, steps=[]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a valid analysis"),
        (b'{"source": {"type": "example", "key": "auto"}}', "format_version"),
        (encode_with_changes(colour="red"), "colour"),
        (encode_with_changes(split={"fold_count": 1}), "fold_count"),
        (encode_with_changes(test_open_count=-1), "test_open_count"),
        (encode_with_changes(kept_models=[{"model": "magic", "target": "y"}]), "no model named 'magic'"),
        (encode_with_changes(current_model={"parameters": {"ridge": {"penalty": -1}}}), "penalty is -1"),
        (encode_with_changes(current_model={"parameters": {"ridge": {"depth": 1}}}), "does not take depth"),
        (encode_with_changes(source={"type": "file", "name": "a", "read_options": {"limits": 1}}), "limits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_json_raises_data_error_naming_cause(content, message):
    with pytest.raises(DataError, match=message):
        decode_spec(content)
