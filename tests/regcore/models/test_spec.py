import msgspec
import numpy as np
import pandas as pd
import pytest

import regcore
from regcore import DataError, ModelSpec, TermSpec

KEYWORDS = {
    "target": "y",
    "predictors": ["x", "g"],
    "model": "lasso",
    "log": ["x"],
    "degree": {"x": 2},
    "interactions": [("x", "g")],
    "baseline": {"g": True},
    "intercept": False,
    "penalty": 0.1,
}


def test_keywords_round_trip_in_order():
    assert list(ModelSpec.from_keywords(**KEYWORDS).to_keywords().items()) == list(KEYWORDS.items())


def test_terms_round_trip_through_json():
    spec = ModelSpec.from_keywords(**KEYWORDS)
    assert msgspec.json.decode(msgspec.json.encode(spec), type=ModelSpec) == spec


def test_spec_is_immutable_and_copies_its_input():
    predictors = ["x"]
    start = {"a": 1}
    spec = ModelSpec(model="curve", target="y", terms=TermSpec(predictors=predictors), parameters={"start": start})
    predictors.append("z")
    start["a"] = 2
    assert (spec.terms.predictors, spec.parameters["start"]) == (("x",), {"a": 1})
    with pytest.raises(AttributeError):
        spec.target = "z"
    with pytest.raises(TypeError):
        spec.parameters["start"]["a"] = 3


def test_explicit_defaults_do_not_affect_equality():
    explicit = ModelSpec.from_keywords(target="y", covariance="classical", cluster=None, degree={}, folds=5, seed=1)
    assert explicit == ModelSpec(target="y")


def test_numpy_scalars_become_serializable():
    spec = ModelSpec.from_keywords(
        target="y", model="logistic", degree=np.int64(2), positive=np.True_, penalty=np.float32(0.5)
    )
    assert msgspec.json.decode(msgspec.json.encode(spec.to_keywords())) == spec.to_keywords()


def test_timestamp_label_is_matched_as_text():
    days = pd.to_datetime(["2024-01-01", "2024-01-02"])
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": days[[0, 1, 0, 1]]})
    assert regcore.fit(frame, "y", model="logistic", positive=days[0]).summary["positive"] == days[0]


def test_changing_model_keeps_only_shared_parameters():
    spec = ModelSpec.from_keywords(target="y", model="elastic_net", mix=0.2, penalty=0.1, folds=5)
    assert spec.replace_keywords(model="ridge").parameters == {"penalty": 0.1, "folds": 5}
    assert spec.replace_keywords(model="tree").parameters == {}


def test_needs_tuning_only_without_penalty():
    spec = ModelSpec(model="ridge", target="y")
    assert spec.needs_tuning
    assert not spec.replace_keywords(penalty=0).needs_tuning
    assert not spec.replace_keywords(model="logistic").needs_tuning


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"target": "y", "model": "magic"}, "no model named"),
        ({"target": "y", "model": "tree", "parameters": {"max_depth": 99}}, "max_depth is 99"),
        ({"target": "y", "terms": {"predictors": "x"}}, "predictors"),
        ({"target": "y", "extra": 1}, "unknown field"),
    ],
)
def test_invalid_document_is_rejected(document, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert(document, ModelSpec)


def test_non_dataframe_raises_data_error():
    with pytest.raises(DataError, match="pandas DataFrame"):
        regcore.fit_spec({"y": [1, 2]}, ModelSpec(target="y"))
