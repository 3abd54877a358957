import numpy as np
import pandas as pd
import pytest

from regcore.analysis import first_model, guess_target

RNG = np.random.default_rng(3)
A, B, NOISE = RNG.uniform(20, 90, (3, 120)).round(1)
Y = (A + 3 * B + RNG.normal(0, 20, 120)).round(1)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a", "Outcome", "b"], ("Outcome", True)),
        (["SalePrice", "a", "b"], ("SalePrice", True)),
        (["speed", "distance"], ("distance", True)),
        (["height", "year"], ("height", True)),
        (["a", "b", "c"], ("c", False)),
        (["price", "a", "sales"], ("sales", False)),
    ],
)
def test_guess_is_confident_only_with_evidence(names, expected):
    assert guess_target(pd.DataFrame(dict(zip(names, [A, B, Y], strict=False)))) == expected


def test_column_with_trailing_blanks_is_the_target():
    assert guess_target(pd.DataFrame({"a": [*Y[:-2], None, None], "b": A, "c": B})) == ("a", True)


@pytest.mark.parametrize(
    ("target", "leaks"),
    [
        (Y, {"inches": (Y / 2.54).round(2)}),
        (Y, {"logged": np.log(Y).round(3)}),
        (Y, {"band": np.where(Y > 220, "high", "low")}),
        (Y > 220, {"measured": Y}),
        (np.where(Y > 220, "yes", "no"), {"flag": (Y > 220).astype(int)}),
        (A + B, {"first": A, "second": B}),
        (A, {"total": A + B, "rest": B}),
        (((A + B) / 2).round(1), {"first": A, "second": B}),
        ((1e4 * A / B**2).round(1), {"mass": A, "height": B}),
    ],
)
def test_copies_and_parts_of_target_are_omitted_and_named(target, leaks):
    keywords, (note,) = first_model(pd.DataFrame({"other": NOISE, **leaks, "y": target}))
    assert keywords["predictors"] == ["other"]
    assert all(name in note.message for name in leaks)


@pytest.mark.parametrize("target", [Y, 2 * A + RNG.normal(0, 0.3, 120), 2 * A + 7 * B, A + B + RNG.normal(0, 0.3, 120)])
def test_strong_predictors_are_kept(target):
    assert first_model(pd.DataFrame({"a": A, "b": B, "c": NOISE, "y": target}))[0]["predictors"] == ["a", "b", "c"]


def test_only_predictor_is_kept_even_if_exact():
    assert first_model(pd.DataFrame({"celsius": A, "fahrenheit": 32 + 1.8 * A}))[0]["predictors"] == ["celsius"]


def test_first_column_that_only_mentions_an_outcome_is_not_assumed():
    frame = pd.DataFrame({"revenue_usd": [9.5, 22.8, 72.5], "rate": [0.01, 0.08, 0.03], "growth": [4.9, 0.3, 5.2]})
    assert not guess_target(frame).is_confident
