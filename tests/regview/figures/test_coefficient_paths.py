import numpy as np
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import datasets
from regcore.examples import quarterly_sales
from regcore.penalties import condense, examples, solve_path
from regview.figures.coefficient_paths import CoefficientPaths, PenaltyScale
from tests.regview.figures.traces import get_traces_by_name

PENALTIES = np.array([0, *np.geomspace(0.01, 100, 41)])


def build_paths(data, mix=1, **options):
    x = data.frame[list(data.predictors)].to_numpy()
    y = data.frame[data.target].to_numpy()
    return CoefficientPaths(solve_path(condense(x, y), PENALTIES, mix), data.predictors, **options)


def test_zero_penalty_has_tick_left_of_log_scale():
    scale = PenaltyScale(PENALTIES)
    assert 0 < scale.to_position(0) < scale.to_position(0.004) < scale.to_position(0.01) == 0.01
    assert dict(zip(scale.build_axis()["ticktext"], scale.build_axis()["tickvals"], strict=True))[
        "0"
    ] == scale.to_position(0)


def test_traces_hold_weights_and_mark_exact_zeros():
    paths = build_paths(examples.generate_two_predictors())
    traces = get_traces_by_name(paths.build_figure(2.5, np.array([1.7, 0])))
    assert_allclose(traces["Paths 2"]["y"][:-1], paths.path.weights[:, 1])
    assert (list(traces["Nonzero"]["y"]), traces["Zero"]["y"], traces["Zero"]["x"]) == ([1.7], [0], [2.5])
    assert_allclose(traces["Reaches exactly 0"]["x"], [10**0.4, 10**0.8])  # The first penalties past 2.1 and 5.9.


def test_largest_coefficients_are_labeled_without_overlap():
    figure = build_paths(examples.generate_wide(), max_labels=6).build_figure()
    traces = get_traces_by_name(figure)
    low, high = figure["layout"]["yaxis"]["range"]
    assert {"x1", "x2", "x3"} < set(traces["Names"]["text"])
    assert "34 others" in traces
    assert np.diff(np.sort([low, *traces["Names"]["y"], high])).min() > (high - low) / 20


@pytest.mark.parametrize(("mix", "includes_zero"), [(0, True), (1, False)])
def test_path_includes_zero_penalty_only_if_continuous_there(mix, includes_zero):
    paths = build_paths(quarterly_sales(), mix)
    assert (get_traces_by_name(paths.build_figure())["Paths 3"]["x"][0] == paths.scale.to_position(0)) == includes_zero


def test_path_of_tuned_fit_is_plotted():
    data = datasets.load("diabetes")
    fit = regcore.fit(data.frame, data.target, data.predictors, "lasso")
    figure = CoefficientPaths(fit.tuning.path, list(fit.weights.index)).build_figure(
        fit.summary["penalty"], fit.weights.to_numpy()
    )
    assert get_traces_by_name(figure)["Names"]["text"] == list(data.predictors)
    assert "0" not in figure["layout"]["xaxis"]["ticktext"]
