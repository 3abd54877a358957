"""The contract of every registered model. Inputs derive from each definition, so a new model needs no edit here."""

import inspect
import math
import pickle

import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import regcore
from regcore import DataError, ModelSpec
from regcore.models.base import Capability, Structure, TargetKind
from regcore.models.parameters import ParameterKind
from regcore.models.registry import get_definition, list_model_names
from tests.regcore.models.helpers import list_note_kinds

ROW_COUNT = 81
NUMERIC_KINDS = (ParameterKind.FLOAT, ParameterKind.INTEGER)


@pytest.fixture(params=[*list_model_names(), "example_rate"])
def definition(request, register_test_models):
    register_test_models()
    return get_definition(request.param)


@pytest.fixture
def frame(definition):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, ROW_COUNT)
    mean = 6 * np.exp(-x / 2)
    counts = rng.poisson(mean)
    targets = {
        TargetKind.NUMERIC: 2 + mean + rng.normal(0, 0.2, ROW_COUNT),
        TargetKind.NONNEGATIVE: counts.astype(float),
        TargetKind.COUNT: counts,
        TargetKind.POSITIVE: counts + 0.5,
        TargetKind.CLASSES: counts.clip(0, 2),
        TargetKind.BINARY: np.where(counts > 1, "yes", "no"),
    }
    frame = pd.DataFrame({"x": x, "g": rng.choice(["a", "b"], ROW_COUNT), "y": targets[definition.target_kind]})
    if definition.supports(Capability.RANDOM_TERMS):
        frame["subject"] = np.arange(ROW_COUNT) % 9
        frame["y"] += frame["subject"] / 10
    return frame


@pytest.fixture
def spec(definition):
    predictors = ["x"] if definition.structure is Structure.CURVE else ["x", "g"]
    parameters = {item.name: item.form_initial for item in definition.parameters if item.form_initial is not None}
    if definition.supports(Capability.RANDOM_TERMS):
        parameters["random_intercept"] = "subject"
    return ModelSpec.from_keywords(model=definition.name, target="y", predictors=predictors, **parameters)


@pytest.fixture
def fit(frame, spec):
    return regcore.fit_spec(frame, spec)


def list_valid_values(parameter):
    if parameter.kind in NUMERIC_KINDS:
        return [bound for bound in parameter.input_bounds if math.isfinite(bound)]
    return {
        ParameterKind.BOOLEAN: [False, True],
        ParameterKind.CHOICE: list(parameter.choices),
        ParameterKind.COLUMN: ["g"],
        ParameterKind.COLUMNS: [["g", "h"]],
        ParameterKind.COLUMN_LISTS: [{"x": ["g", "h"]}],
        ParameterKind.LEVELS: [["no", "yes"], [2, 1]],
        ParameterKind.TARGET_LEVEL: ["no", False, 0, 0.5],
        ParameterKind.EXPRESSION: ["a / x + b"],
        ParameterKind.START_VALUES: [{"b": 2, "a": 0.5}],
    }[parameter.kind]


def list_invalid_values(parameter):
    if parameter.kind in (ParameterKind.COLUMN, ParameterKind.TARGET_LEVEL):
        return []  # Only a table can show that a label is invalid.
    values = [math.nan, math.inf] if parameter.kind is ParameterKind.LEVELS else [[1, 2], math.nan, math.inf]
    if parameter.kind in NUMERIC_KINDS:
        low, high = parameter.bounds
        values += ["1", True, low - 1, 2 * high + 1]
    if parameter.kind is ParameterKind.INTEGER:
        values.append(parameter.bounds[0] + 0.5)
    return values


def test_definition_is_consistent(definition):
    assert definition.title
    assert len(definition.parameters_by_name) == len(definition.parameters)
    assert not definition.parameters_by_name.keys() & inspect.signature(regcore.fit).parameters.keys()
    for parameter in definition.parameters:
        assert parameter.label
        assert parameter.validate(parameter.default) == parameter.default
        assert parameter.bounds[0] <= parameter.input_bounds[0] <= parameter.input_bounds[1] <= parameter.bounds[1]
    if definition.tuned_parameter:
        assert {definition.tuned_parameter, "folds", "seed"} <= definition.parameters_by_name.keys()


def test_spec_round_trips_through_json_keywords_and_pickle(definition, spec):
    variants = [
        spec.replace_keywords(**{parameter.name: value})
        for parameter in definition.parameters
        for value in list_valid_values(parameter)
    ]
    for expected in [spec, *variants]:
        copies = [
            msgspec.json.decode(msgspec.json.encode(expected), type=ModelSpec),
            ModelSpec.from_keywords(**expected.to_keywords()),
            pickle.loads(pickle.dumps(expected)),
        ]
        assert copies == [expected] * 3
        assert {hash(copy) for copy in copies} == {hash(expected)}


def test_keywords_give_same_fit_as_spec(frame, spec, fit):
    keyword_fit = regcore.fit(frame, **spec.to_keywords())
    assert keyword_fit.spec == fit.spec == spec
    assert_frame_equal(keyword_fit.terms, fit.terms)


def test_result_has_standard_tables(definition, frame, fit):
    assert (fit.model, fit.link) == (definition.name, definition.link)
    assert list(fit.terms)[:6] == ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
    assert fit.terms.index.is_unique
    assert fit.terms["estimate"].notna().all()
    assert list(fit.rows)[:2] == ["fitted", "residual"]
    assert fit.rows.index.equals(frame.index)
    assert fit.summary["n"] == ROW_COUNT
    assert_allclose(fit.summary["rss"], (fit.rows["residual"] ** 2).sum())
    assert 0 < fit.summary["r2"] < 1


def test_covariance_matches_capability_and_standard_errors(definition, fit):
    covariance = fit.covariance
    assert list(covariance.index) == list(covariance.columns) == list(fit.terms.index)
    assert_allclose(np.sqrt(np.diag(covariance)), fit.terms["std_error"])
    if definition.supports(Capability.COVARIANCE):
        assert_allclose(covariance, covariance.T)
        assert np.linalg.eigvalsh(covariance).min() > 0
    else:
        assert covariance.isna().all(axis=None)
        assert "no_inference" in list_note_kinds(fit)


def test_equations_match_structure(definition, fit):
    equations = definition.build_equations(fit, "TARGET")
    is_linear = definition.structure is Structure.LINEAR
    for equation in equations:
        assert "TARGET" in equation.left_side
        assert "TARGET" in equation.subject
        assert (equation.right_side == "") == is_linear
        assert equation.is_multiplicative == (definition.link.name in ("log", "log1p", "logit"))
    if is_linear:
        assert len(fit.terms) == len(equations) * len(fit.model_frame.design.terms) + max(fit.threshold_count - 1, 0)


def test_pickled_fit_has_same_tables_and_predictions(frame, fit):
    copy = pickle.loads(pickle.dumps(fit))
    assert (copy.spec, copy.link, copy.notes) == (fit.spec, fit.link, fit.notes)
    for table in ("terms", "rows", "covariance"):
        assert_frame_equal(getattr(copy, table), getattr(fit, table), check_exact=True)
    new_rows = frame.assign(x=frame["x"] * 1.5)
    assert_frame_equal(copy.predict(new_rows, 0.9), fit.predict(new_rows, 0.9), check_exact=True)


def test_predictions_on_training_rows_equal_fitted_values(frame, fit):
    predicted = fit.predict(frame)
    assert_allclose(predicted["fitted"], fit.rows["fitted"], rtol=1e-9)
    assert not predicted[["extrapolated", "unseen_category"]].any(axis=None)


def test_confidence_intervals_are_nested_by_level(definition, frame, fit):
    narrow = fit.predict(frame, 0.5)
    wide = fit.predict(frame, 0.99)
    assert ("conf_low" in wide) == definition.supports(Capability.COVARIANCE)
    if "conf_low" in wide:
        limits = [wide["conf_low"], narrow["conf_low"], narrow["fitted"], narrow["conf_high"], wide["conf_high"]]
        assert (np.diff(limits, axis=0) > 0).all()


def test_blockwise_prediction_equals_row_by_row_prediction(fit):
    new_rows = pd.DataFrame({"x": [2, 9, np.nan, np.inf, 3, 3, 4], "g": ["a", "b", "a", "a", "new", None, "b"]})
    positions = np.arange(40_000) % len(new_rows)
    predicted = fit.predict(new_rows)
    assert_frame_equal(fit.predict(new_rows.iloc[positions]), predicted.iloc[positions], rtol=1e-12)
    assert predicted["fitted"].notna().tolist()[:4] == [True, True, False, False]
    assert predicted["extrapolated"].tolist()[:4] == [False, True, False, True]
    assert predicted["unseen_category"][4] == ("g" in fit.spec.terms.predictors)
    assert fit.predict(new_rows[:0]).columns.equals(predicted.columns)


def test_fitted_values_are_invariant_to_shift_scale_and_order(definition, frame, spec):
    if spec.needs_tuning:  # Shuffled folds depend on the order of the rows.
        name = definition.tuned_parameter
        spec = spec.replace_keywords(**{name: regcore.fit_spec(frame, spec).summary[name]})
    transformed = frame.assign(x=(frame["x"] + 20) * 8).sample(frac=1, random_state=0)
    actual = regcore.fit_spec(transformed, spec.replace_keywords(predictors=spec.terms.predictors[::-1]))
    assert_allclose(actual.rows["fitted"].sort_index(), regcore.fit_spec(frame, spec).rows["fitted"], rtol=1e-6)


def test_incomplete_rows_are_dropped_with_note(frame, spec):
    fit = regcore.fit_spec(frame.assign(x=frame["x"].mask(frame.index < 2)), spec)
    assert_frame_equal(fit.terms, regcore.fit_spec(frame[2:], spec).terms)
    assert "rows_dropped" in list_note_kinds(fit)


def test_log_target_matches_capability(definition, frame, spec):
    spec = spec.replace_keywords(log=["y"])
    if definition.supports(Capability.LOG_TARGET):
        rows = regcore.fit_spec(frame, spec).rows
        assert_allclose(rows["fitted"] + rows["residual"], np.log(frame["y"]))
    else:
        with pytest.raises(DataError, match="Remove"):
            regcore.fit_spec(frame, spec)


def test_numeric_bounds_give_fit_or_data_error(definition, frame, spec):
    for parameter in definition.parameters:
        if parameter.kind not in NUMERIC_KINDS:
            continue
        for bound in filter(math.isfinite, parameter.bounds):
            bounded_spec = spec.replace_keywords(**{parameter.name: bound})
            try:
                fit = regcore.fit_spec(frame, bounded_spec)
            except DataError as error:  # A valid value may still not suit the data.
                assert parameter.name in str(error)
            else:
                assert np.isfinite(fit.rows["fitted"]).all()


def test_invalid_parameter_error_names_parameter(definition, spec):
    for parameter in definition.parameters:
        for value in list_invalid_values(parameter):
            with pytest.raises(DataError, match=f"^{parameter.name} is "):
                spec.replace_keywords(**{parameter.name: value})
    with pytest.raises(DataError, match="does not take unknown_keyword"):
        spec.replace_keywords(unknown_keyword=1)


def test_invalid_table_error_names_cause(definition, frame, spec):
    cases = {
        "no column named “x”": frame.drop(columns="x"),
        "no rows": frame[:0],
        "x is infinite": frame.assign(x=frame["x"].mask(frame.index == 3, np.inf)),
        r"\by (must|has)": frame.assign(y=np.resize(["u", "v", "w"], ROW_COUNT)),
    }
    if definition.target_kind is TargetKind.CLASSES:
        cases[r"\by (must|has)"] = frame.assign(y=np.arange(ROW_COUNT))
    if definition.target_kind in (TargetKind.NONNEGATIVE, TargetKind.COUNT, TargetKind.POSITIVE):
        cases["y is -1"] = frame.assign(y=frame["y"] - frame["y"].min() - 1)
    for message, invalid_frame in cases.items():
        with pytest.raises(DataError, match=message):
            regcore.fit_spec(invalid_frame, spec)


def test_degenerate_table_gives_fit_or_data_error(frame, spec):
    for degenerate_frame in (frame[:1], frame[:2], frame.assign(x=1.0), frame.assign(y=frame["y"][0])):
        try:
            fit = regcore.fit_spec(degenerate_frame, spec)
        except DataError:
            continue
        assert fit.notes or fit.terms.notna().all(axis=None)
        assert not np.isinf(fit.terms).any(axis=None)
