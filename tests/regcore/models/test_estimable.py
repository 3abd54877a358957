"""Properties of the models that are fitted on the non-aliased basis columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import regcore
from regcore.models.base import TargetKind
from regcore.models.registry import get_definition
from tests.regcore.models.helpers import list_note_kinds

pytestmark = pytest.mark.parametrize(
    "model",
    [
        "huber",
        "quantile",
        "logistic",
        "log1p",
        "tweedie",
        "hurdle",
        "probit",
        "poisson",
        "negative_binomial",
        "multinomial",
        "ordinal",
    ],
)


def make_frame(model):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame(
        {"x": rng.integers(0, 400, 151) / 4, "z": rng.normal(size=151), "g": rng.choice(["a", "b"], 151)}
    )
    y = frame["x"] / 50 + frame["z"] + rng.normal(0, 2, 151)
    targets = {
        TargetKind.NUMERIC: y,
        TargetKind.NONNEGATIVE: y.clip(0),
        TargetKind.BINARY: y > 0,
        TargetKind.COUNT: y.clip(0).round(),
        TargetKind.CLASSES: np.digitize(y, [0, 2]),
    }
    return frame.assign(y=targets[get_definition(model).target_kind])


@settings(max_examples=5, deadline=None, derandomize=True)
@given(shift=st.sampled_from([2000, 1.7e9]), exponent=st.integers(-20, 20), seed=st.integers(0, 99))
def test_fitted_values_are_invariant_to_shift_scale_and_order(model, shift, exponent, seed):
    frame = make_frame(model)
    term_keywords = {"degree": {"x": 3}, "interactions": [("x", "g")]}
    transformed = frame.assign(x=frame["x"] + shift, z=frame["z"] * 10.0**exponent).sample(frac=1, random_state=seed)
    expected = regcore.fit(frame, "y", model=model, **term_keywords).rows["fitted"]
    fit = regcore.fit(transformed, "y", ["g", "z", "x"], model, **term_keywords)
    assert_allclose(fit.rows["fitted"].sort_index(), expected, atol=1e-7)
    assert_allclose(fit.predict(transformed)["fitted"].sort_index(), expected, atol=1e-7)


def test_aliased_term_is_nan_and_leaves_other_estimates_unchanged(model):
    frame = make_frame(model).assign(twice=lambda rows: 2 * rows["x"] + 1)
    fit, reduced_fit = (regcore.fit(frame, "y", names, model) for names in (["x", "twice", "g"], ["x", "g"]))
    is_aliased = fit.terms.index.str.endswith("twice")
    assert is_aliased.any()
    assert fit.terms[is_aliased].isna().all(axis=None)
    assert_allclose(fit.terms[~is_aliased], reduced_fit.terms, rtol=1e-7)
    assert "aliased" in list_note_kinds(fit)
    assert fit.predict(pd.DataFrame({"x": 50, "twice": [101, 90], "g": "a"}))["extrapolated"].tolist() == [False, True]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("x", "y"), [([1, 2], [0, 1]), ([3, 3, 3], [0, 1, 1]), ([1, 2, 3, 4], [0, 0, 0, 1])])
def test_degenerate_frames_give_finite_fit_with_notes(model, x, y, intercept):
    frame = pd.DataFrame({"x": x, "y": y})
    intercept = intercept or model == "ordinal"  # Its thresholds are intercepts.
    fit = regcore.fit(frame, "y", model=model, degree=2, intercept=intercept)
    assert np.isfinite(fit.rows["fitted"]).all()
    assert_allclose(fit.predict(frame)["fitted"], fit.rows["fitted"], atol=1e-9)
    assert fit.terms.notna().all(axis=None) or {note.kind for note in fit.notes} - {"positive_class", "log1p"}
    assert fit.predict(pd.DataFrame({"x": [np.nan]}))["fitted"].isna().all()
