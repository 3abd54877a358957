import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore


def make_timestamp_frame(origin=1.7e9, row_count=30):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: origin + rng.integers(0, 1000, row_count) for name in "ab"})
    frame = frame.assign(
        z=rng.normal(size=row_count), g=np.resize(list("pqr"), row_count), y=rng.normal(size=row_count), ones=1.0
    )
    return frame.assign(**{level: (frame["g"] == level).astype(float) for level in "pqr"})


def solve_with_mpmath(fit):
    """Return the estimates, fitted values and standard errors of the kept terms, from raw powers in 250 digits."""
    model_frame = fit.model_frame
    is_kept = fit.terms["estimate"].notna()
    terms = [term for term, kept in zip(model_frame.design.terms, is_kept, strict=True) if kept]

    def evaluate_part(row, name, index):
        value = model_frame.values[name][row]
        return int(value == index) if name == "g" else mpmath.mpf(value) ** index

    def evaluate_row(row):
        return [mpmath.fprod(evaluate_part(row, *part) for part in term.parts) for term in terms]

    with mpmath.workdps(250):
        x = mpmath.matrix([evaluate_row(row) for row in range(model_frame.row_count)])
        y = mpmath.matrix(model_frame.y.tolist())
        inverse_gram = (x.T * x) ** -1
        estimates = inverse_gram * x.T * y
        variance = mpmath.norm(y - x * estimates) ** 2 / (model_frame.row_count - len(terms))
        errors = [mpmath.sqrt(variance * inverse_gram[j, j]) for j in range(len(terms))]
        return [np.array(list(vector), float) for vector in (estimates, x * estimates, errors)]


@pytest.mark.parametrize("origin", [2000, 1.7e9, 1.7e12])
@pytest.mark.parametrize(
    ("predictors", "options"),
    [
        (["a", "b"], {"degree": 4}),
        (["a", "g"], {"degree": 2}),
        (["g", "a"], {"degree": 4}),
        (["ones", "a"], {"degree": {"a": 3}}),
        (["a", "p", "q", "r", "b"], {"degree": {"a": 3, "b": 2}}),
        (["a", "z", "b"], {"degree": 2, "interactions": [("a", "z"), ("a", "b")]}),
        (["a", "b", "g"], {"degree": 2, "interactions": [("a", "g")]}),
    ],
)
def test_powers_of_timestamps_without_intercept_match_mpmath(origin, predictors, options):
    frame = make_timestamp_frame(origin)
    fit = regcore.fit(frame, "y", predictors, intercept=False, **options)
    estimates, fitted, errors = solve_with_mpmath(fit)
    assert_allclose(fit.terms["estimate"], estimates, rtol=1e-12)
    assert_allclose(fit.terms["std_error"], errors, rtol=1e-11)
    assert_allclose(fit.predict(frame)["fitted"], fitted, atol=1e-12)


def test_collinear_columns_are_aliased_with_a_note():
    frame = make_timestamp_frame()
    frame = frame.assign(triple=3 * frame["a"], later=frame["a"] + 86400)
    fit = regcore.fit(frame, "y", ["a", "triple", "later", "ones"], degree={"a": 2, "triple": 2}, intercept=False)
    assert [note.message.split(",")[0] for note in fit.notes[:-1]] == [
        "triple follows exactly from a",
        "triple^2 follows exactly from a^2",
        "ones follows exactly from a and later",
    ]
    assert_allclose(fit.rows["fitted"], regcore.fit(frame, "y", ["a"], degree=2).rows["fitted"], atol=1e-9)
    assert not fit.predict(frame)["extrapolated"].any()
    assert fit.predict(frame.assign(triple=frame["triple"].median() + 0.5))["extrapolated"].all()


def test_prediction_that_violates_a_relation_uses_the_reported_coefficients():
    frame = make_timestamp_frame(1e6)
    fit = regcore.fit(frame, "y", ["p", "q", "r", "a"], intercept=False)
    new_rows = frame.assign(p=2.0)
    assert_allclose(fit.predict(new_rows)["fitted"], new_rows[fit.terms.index] @ fit.terms["estimate"], rtol=1e-9)


def test_sequential_sums_of_squares_follow_term_order():
    frame = make_timestamp_frame()
    full = regcore.fit(frame, "y", ["a", "b", "g"], degree=2, intercept=False)
    reduced = regcore.fit(frame, "y", ["a"], degree=2, intercept=False)
    assert_allclose(full.anova["sum_sq"].iloc[:2], reduced.anova["sum_sq"].iloc[:2], rtol=1e-10)


@pytest.mark.parametrize("model", ["huber", "logistic", "tweedie"])
def test_full_set_of_indicators_is_equivalent_to_an_intercept(model):
    frame = make_timestamp_frame(row_count=90)
    frame["y"] = frame["y"] > 0 if model == "logistic" else np.exp(frame["y"])
    without_intercept = regcore.fit(frame, "y", ["a", "g"], model, degree=3, intercept=False)
    with_intercept = regcore.fit(frame, "y", ["a", "g"], model, degree=3)
    assert_allclose(without_intercept.rows["fitted"], with_intercept.rows["fitted"], rtol=1e-7)


def test_terms_beyond_the_row_count_are_aliased():
    fit = regcore.fit(make_timestamp_frame(row_count=4), "y", ["a", "b"], degree=3, intercept=False)
    assert fit.terms["estimate"].notna().tolist() == [True] * 4 + [False] * 2
    assert "more terms than rows" in fit.notes[0].message
