import numpy as np
import pandas as pd
import pytest

import regcore
from regcore.analysis import compute_term_scales, effect, typical_row

POSITIONS = np.arange(60)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.uniform(1, 5, 60), "b": rng.normal(size=60), "kind": list("pqq") * 20})
    frame["day"] = pd.date_range("2024-01-01", periods=60)
    return frame.assign(y=2 * frame["a"] - frame["b"] + 3 * frame["a"] * (frame["kind"] == "q") + rng.normal(size=60))


def test_typical_row_is_in_original_units(frame):
    assert typical_row(regcore.fit(frame, "y", log=["a"])) == {
        "a": pytest.approx(np.exp(np.log(frame["a"]).mean())),
        "b": pytest.approx(frame["b"].mean()),
        "kind": "q",
        "day": frame["day"].mean(),
    }


def test_partial_residuals_hold_other_predictors_at_means(frame):
    fit = regcore.fit(frame, "y", ["a", "b"])
    result = effect(fit, "a", POSITIONS)
    _, slope, other_slope = fit.terms["estimate"]
    np.testing.assert_allclose(result.y, frame["y"] - other_slope * (frame["b"] - frame["b"].mean()))
    np.testing.assert_allclose(np.diff(result.curves[None]["fitted"]) / np.diff(result.grid), slope)


def test_interaction_gives_curve_for_each_level(frame):
    result = effect(regcore.fit(frame, "y", ["a", "kind"], interactions=[("a", "kind")]), "a", POSITIONS)
    for level, rows in frame.groupby("kind"):
        line = np.polynomial.Polynomial.fit(rows["a"], rows["y"], 1)
        np.testing.assert_allclose(result.curves[level]["fitted"], line(result.grid))


def test_category_gives_level_means_and_held_value_extends_grid(frame):
    result = effect(regcore.fit(frame, "y", ["kind"]), "kind", POSITIONS)
    np.testing.assert_allclose(result.curves[None]["fitted"], frame.groupby("kind")["y"].mean())
    assert (result.levels, result.x[:3].tolist()) == (("p", "q"), [0, 1, 1])
    result = effect(regcore.fit(frame, "y", ["a"], log=["a"]), "a", POSITIONS, {"a": 50.0})
    assert [result.grid[-1], result.reference_x] == pytest.approx([50, 50])


def test_scaled_estimates_are_unit_invariant(frame):
    fits = [regcore.fit(frame.assign(a=frame["a"] * unit), "y", ["a", "kind"], degree=2) for unit in (1, 1000)]
    np.testing.assert_allclose(*(fit.terms["estimate"] * compute_term_scales(fit) for fit in fits))
