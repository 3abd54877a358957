import numpy as np
import pandas as pd
import pytest

import regcore
from regcore import datasets
from regview.figures.tree import build_tree_diagram, compute_step_vertices
from tests.regview.figures.traces import get_traces_by_name

AUTO = datasets.load("auto").frame


def get_nonempty_traces(fit, point=None):
    traces = get_traces_by_name(build_tree_diagram(fit.tree, fit.features, point))
    return {name.removesuffix(", small"): trace for name, trace in traces.items() if len(trace["x"])}


def fit_tree(x, y, depth):
    return regcore.fit(pd.DataFrame({"x": x, "y": y}), "y", ["x"], "tree", max_depth=depth, min_leaf=1)


def test_small_tree_labels_every_split_and_orders_leaves():
    traces = get_nonempty_traces(fit_tree([1, 2, 3, 4], [0, 1, 10, 12], 2))
    assert traces["Questions"]["text"] == [f"x &lt; {threshold}?" for threshold in (2.5, 1.5, 3.5)]
    assert traces["Leaves"]["text"] == ["0", "1", "10", "12"]
    assert traces["Leaves"]["x"].tolist() == [0.125, 0.375, 0.625, 0.875]


def test_deep_tree_draws_every_edge_and_lists_rules_that_hold():
    fit = regcore.fit(AUTO, "mpg", ["horsepower", "weight"], "tree", max_depth=8, min_leaf=1)
    for _, row in AUTO.iloc[::20].iterrows():
        traces = get_nonempty_traces(fit, [row["horsepower"] + 0.7, row["weight"]])
        *rules, prediction = traces["Answers"]["text"]
        point = row.to_frame().T[["horsepower", "weight"]].astype(float) + np.array([0.7, 0])
        for name, operator, threshold in map(str.split, rules):
            assert (point[name].item() < float(threshold)) == (operator == "&lt;")
        assert float(prediction.split()[1]) == pytest.approx(fit.predict(point)["fitted"].item(), abs=0.051)
    assert np.isnan(traces["Branches"]["x"]).sum() == len(fit.nodes) - 1


@pytest.mark.parametrize("depth", [4, 8, 9, 30])
def test_rule_labels_do_not_overlap_at_any_depth(depth):
    rule_labels = get_nonempty_traces(fit_tree(np.arange(40), 3.0 ** np.arange(40), depth))["Answers"]
    assert len(rule_labels["text"]) == min(depth + 1, 9)
    assert (-np.diff(rule_labels["y"]) > 0.11).all()


@pytest.mark.parametrize(
    ("depth", "trace_name", "is_scalable"),
    [(2, "Questions", True), (3, "Questions", False), (6, "Answers", True), (7, "Answers", False)],
)
def test_labels_scale_in_presentation_mode_only_if_they_fit(depth, trace_name, is_scalable):
    x = np.arange(128)
    assert ("size" not in get_nonempty_traces(fit_tree(x, x, depth))[trace_name]["textfont"]) == is_scalable


def test_large_thresholds_keep_distinguishing_digits():
    traces = get_nonempty_traces(fit_tree(1.7e9 + 60 * np.arange(4), [0, 0, 5, 5], 1))
    assert traces["Questions"]["text"] == ["x &lt; 1700000100?"]


def test_category_names_are_escaped():
    frame = pd.DataFrame({"kind": ["<b>", "<b>", "c", "c"], "y": [0, 1, 5, 6]})
    traces = get_nonempty_traces(regcore.fit(frame, "y", ["kind"], "tree", min_leaf=1))
    assert traces["Questions"]["text"] == ["kind is &lt;b&gt;?"]


def test_tree_without_splits_has_one_leaf():
    assert get_nonempty_traces(fit_tree([1, 2], [3, 5], 0))["Leaves"]["text"] == ["4"]


def test_step_vertices_are_at_thresholds():
    x, y = compute_step_vertices(fit_tree([1, 2, 3, 4], [0, 1, 10, 12], 2).tree, (0, 9))
    assert (x.tolist(), y.tolist()) == ([0, 1.5, 2.5, 3.5, 9], [0, 1, 10, 12, 12])
