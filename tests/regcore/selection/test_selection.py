"""Best subsets and stepwise selection, against fits of every subset."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import DataError, analysis
from regcore.selection import SelectionFit, find_best_subsets, select_stepwise


def make_frame(seed, row_count=40, predictor_count=5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, predictor_count)) @ rng.normal(size=(predictor_count, predictor_count))
    frame = pd.DataFrame(x).add_prefix("x").assign(g=rng.choice(list("abcd"), row_count))
    return frame.assign(y=x[:, 0] - x[:, 1] + (frame["g"] == "c") + rng.normal(size=row_count))


@pytest.mark.parametrize("seed", range(3))
def test_best_subsets_equal_brute_force_with_category_and_aliasing(seed):
    frame = make_frame(seed).eval("x4 = x0 + x2") if seed else make_frame(seed)
    names = frame.columns.drop("y")
    subsets = [subset for size in range(1, 7) for subset in itertools.combinations(names, size)]
    summaries = pd.DataFrame([regcore.fit(frame, "y", subset).summary for subset in subsets])
    expected = summaries.loc[summaries.groupby(np.array([len(subset) for subset in subsets]))["rss"].idxmin()]
    columns = ["rss", "adj_r2", "aic", "bic"] if seed == 0 else ["rss"]
    assert_allclose(find_best_subsets(frame, "y")[columns], expected[columns])
    for criterion in ("aic", "bic"):
        fit = regcore.fit(frame, "y", model="best_subset", criterion=criterion)
        assert isinstance(fit, SelectionFit)
        assert_allclose(regcore.fit(frame, "y", fit.predictors).summary[criterion], summaries[criterion].min())


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_stepwise_stops_at_local_minimum_without_p_values(direction):
    frame = make_frame(4)
    fit = select_stepwise(frame, "y", criterion="aic", direction=direction)
    refit = regcore.fit(frame, "y", fit.predictors)
    assert_allclose(fit.terms["estimate"], refit.terms["estimate"].reindex(fit.terms.index, fill_value=0))
    assert_allclose(fit.path["aic"].iloc[-1], refit.summary["aic"])
    assert fit.terms["p_value"].isna().all()
    for name in frame.columns.drop("y"):
        if direction != ("forward" if name in fit.predictors else "backward"):
            assert regcore.fit(frame, "y", sorted({*fit.predictors} ^ {name})).summary["aic"] > refit.summary["aic"]


def test_interaction_enters_only_with_its_margins():
    frame = make_frame(0)
    frame = frame.assign(y=frame["x2"] * frame["x3"] + frame["x4"] / 10, x2=frame["x2"] + 2000)
    for _, row in find_best_subsets(frame, formula="y ~ x0 + poly(x1, 3) + x2 * x3").iterrows():
        assert "x2:x3" not in row["predictors"] or {"x2", "x3"} <= set(row["predictors"])
        formula = f"y ~ {' + '.join(row['predictors'])}"
        assert_allclose(row["rss"], regcore.fit(frame, formula=formula).summary["rss"])


def test_wide_table_needs_forward_search():
    frame = make_frame(0, 30, 60)
    with pytest.raises(DataError, match="at most 25"):
        find_best_subsets(frame, "y")
    with pytest.raises(DataError, match="direction is"):
        select_stepwise(frame, "y", direction="backward")
    assert {"x0", "x1"} <= set(select_stepwise(frame, "y").predictors)


def test_selection_among_noise_has_no_skill_in_comparison():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 31))).add_prefix("x")
    keywords = {"target": "x0", "model": "stepwise", "criterion": "aic"}
    assert regcore.fit(frame, **keywords).summary["r2"] > 0.3
    assert analysis.compare(frame, {"stepwise": keywords}).scores.loc["stepwise", "skill"] < 0
