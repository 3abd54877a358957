import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

from regcore import DataError
from regcore.design import build_model_frame
from regcore.linalg.least_squares import solve_least_squares

FORMULA = "y ~ g + x + I(x**2) + x:g"
STATSMODELS_TERMS = ["Intercept", "g[T.b]", "g[T.c]", "x", "I(x ** 2)", "x:g[T.b]", "x:g[T.c]"]
DESIGN_OPTIONS = {"degree": 2, "interactions": [("x", "g")]}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    row_count = 60
    return pd.DataFrame(
        {
            "x": rng.uniform(1, 5, row_count),
            "g": np.resize(list("abc"), row_count),
            "w": rng.uniform(0.1, 10, row_count),
            "exposure": rng.uniform(1, 4, row_count),
            "site": np.repeat(list("pqrstu"), 10),
            "y": rng.poisson(6, row_count).astype(float),
        }
    )


def solve_model_frame(model_frame):
    """Return the estimates and standard errors of weighted least squares with an offset."""
    design = model_frame.design
    response = model_frame.y if model_frame.offset is None else model_frame.y - model_frame.offset
    solution = solve_least_squares(model_frame.build_basis_matrix(), response, weights=model_frame.weights)
    factorization = solution.factorization
    sigma = np.sqrt(model_frame.weights @ solution.residuals**2 / (model_frame.row_count - factorization.rank))
    return (
        design.convert_coefficients(solution.coefficients, factorization),
        design.compute_standard_errors(sigma * factorization.inverse_root, factorization),
    )


def test_weighted_fit_matches_statsmodels(frame):
    estimates, errors = solve_model_frame(build_model_frame(frame, "y", ["g", "x"], weights="w", **DESIGN_OPTIONS))
    expected = smf.wls(FORMULA, frame, weights=frame["w"]).fit()
    assert_allclose(estimates, expected.params[STATSMODELS_TERMS], rtol=1e-10)
    assert_allclose(errors, expected.bse[STATSMODELS_TERMS], rtol=1e-10)


@pytest.mark.parametrize("log_offset", [False, True])
def test_fit_and_prediction_with_offset_match_statsmodels(frame, log_offset):
    training = frame.iloc[:45]
    new_rows = frame.iloc[45:]
    model_frame = build_model_frame(
        training, "y", ["g", "x"], weights="w", offset="exposure", log_offset=log_offset, **DESIGN_OPTIONS
    )
    estimates, errors = solve_model_frame(model_frame)
    offset = np.log(frame["exposure"]) if log_offset else frame["exposure"]
    expected = smf.glm(
        FORMULA, training, family=sm.families.Gaussian(), var_weights=training["w"], offset=offset[:45]
    ).fit()
    assert_allclose(estimates, expected.params[STATSMODELS_TERMS], rtol=1e-10)
    assert_allclose(errors, expected.bse[STATSMODELS_TERMS], rtol=1e-10)

    design = model_frame.design
    matrix = design.build_raw_matrix(design.encode_frame(new_rows), len(new_rows))
    predictions = matrix @ estimates + design.encode_offset(new_rows)
    assert_allclose(predictions, expected.predict(new_rows, offset=offset[45:]), rtol=1e-10)


def test_weights_and_offset_default_to_none(frame):
    model_frame = build_model_frame(frame, "y", ["x"])
    assert model_frame.weights is None
    assert model_frame.offset is None
    assert model_frame.design.encode_offset(frame) is None


def test_zero_weight_rows_are_dropped_before_levels_are_fitted(frame):
    frame.loc[frame["g"] == "a", "w"] = 0
    frame.loc[1, "x"] = np.nan
    model_frame = build_model_frame(frame, "y", ["g", "x"], weights="w")
    expected = frame.query("w > 0").dropna()
    assert model_frame.design.term_names == ["(Intercept)", "g=c", "x"]
    assert_array_equal(model_frame.row_positions, expected.index)
    assert_array_equal(model_frame.weights, expected["w"])
    assert [note.kind for note in model_frame.notes] == ["rows_dropped", "zero_weights"]
    assert "20 rows" in model_frame.notes[1].message


@pytest.mark.parametrize(
    ("options", "values", "message"),
    [
        ({"weights": "z"}, [1, -2, 1], "z is -2 in row 1"),
        ({"weights": "z"}, [0, 0, 0], "z is 0 in every row"),
        ({"weights": "z"}, [1, 1, np.inf], "z is infinite"),
        ({"weights": "z"}, ["1", "heavy", "2"], "row 1 has “heavy”"),
        ({"weights": "absent"}, [1, 1, 1], "no column named “absent”"),
        ({"offset": "z"}, [1, 1, -np.inf], "z is infinite"),
        ({"offset": "z", "log_offset": True}, [1, 0, 1], "z is 0 in row 1"),
        ({"auxiliary": {"trials": "absent"}}, [1, 1, 1], "no column named “absent”"),
    ],
)
def test_invalid_weights_offset_or_auxiliary_column_raises_data_error(options, values, message):
    frame = pd.DataFrame({"x": [1, 2, 4], "y": [3, 1, 2], "z": values})
    with pytest.raises(DataError, match=message):
        build_model_frame(frame, "y", ["x"], **options)


def test_missing_weight_offset_or_auxiliary_value_drops_its_row(frame):
    for position, name in enumerate(["w", "exposure", "site"]):
        frame.loc[position, name] = None
    frame.index = [7] * len(frame)
    model_frame = build_model_frame(frame, "y", ["x"], weights="w", offset="exposure", auxiliary={"cluster": "site"})
    assert model_frame.row_positions.tolist() == list(range(3, 60))
    assert_array_equal(model_frame.weights, frame["w"].iloc[3:])
    assert_array_equal(model_frame.offset, frame["exposure"].iloc[3:])
    pd.testing.assert_series_equal(model_frame.auxiliary["cluster"], frame["site"].iloc[3:])
    assert (
        model_frame.notes[0].message == "Left out 3 rows of 60 for missing values in w (1), exposure (1) and site (1)."
    )


def test_nullable_auxiliary_column_keeps_rows_with_missing_values(frame):
    frame.loc[0, "x"] = np.nan
    frame.loc[1, "site"] = None
    model_frame = build_model_frame(frame, "y", ["x"], auxiliary={"cluster": "site"}, nullable_roles={"cluster"})
    pd.testing.assert_series_equal(model_frame.auxiliary["cluster"], frame["site"].iloc[1:])


def test_column_can_have_several_roles(frame):
    model_frame = build_model_frame(frame, "y", ["x"], log=["x"], weights="x", offset="x", auxiliary={"time": "x"})
    assert_array_equal(model_frame.values["x"], np.log(frame["x"]))
    for values in (model_frame.weights, model_frame.offset, model_frame.auxiliary["time"]):
        assert_array_equal(values, frame["x"])


def test_select_rows_keeps_all_columns_aligned(frame):
    model_frame = build_model_frame(frame, "y", ["x", "g"], weights="w", offset="exposure", auxiliary={"unit": "site"})
    positions = np.array([40, 2, 2])
    subset = model_frame.select_rows(positions)
    expected = frame.iloc[positions]
    assert_array_equal(subset.build_basis_matrix(), model_frame.build_basis_matrix()[positions])
    assert_array_equal(subset.row_positions, positions)
    assert_array_equal([subset.y, subset.weights, subset.offset], expected[["y", "w", "exposure"]].T)
    pd.testing.assert_series_equal(subset.auxiliary["unit"], expected["site"])


def test_model_frame_is_unaffected_by_later_writes_to_the_table(frame):
    original = frame.copy()
    model_frame = build_model_frame(frame, "y", ["x"], weights="w", offset="exposure")
    frame.loc[0, ["x", "y", "w", "exposure"]] = 99.0
    actual = [model_frame.values["x"], model_frame.y, model_frame.weights, model_frame.offset]
    assert_array_equal(actual, original[["x", "y", "w", "exposure"]].T)


@pytest.mark.parametrize("intercept", [True, False])
def test_model_frame_survives_pickling(frame, intercept):
    frame["x"] += 1e6
    options = {"weights": "w", "offset": "exposure", "auxiliary": {"cluster": "site"}, **DESIGN_OPTIONS}
    model_frame = build_model_frame(frame, "y", ["g", "x"], intercept=intercept, **options)
    expected = solve_model_frame(model_frame)
    restored = pickle.loads(pickle.dumps(model_frame))
    assert (restored.design.no_intercept_basis is None) == intercept
    assert_array_equal(solve_model_frame(restored), expected)
    pd.testing.assert_series_equal(restored.auxiliary["cluster"], frame["site"])
