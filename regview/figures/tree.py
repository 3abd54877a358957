"""A regression tree as a diagram and as a step function.

The diagram of a small tree labels every node. That of a larger tree shows every edge, highlights one path and lists
that path's rules beside it, so that labels never overlap at any depth. Presentation mode enlarges the labels of every
tree that has room for it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regcore.linalg.arrays import FloatArray, IntArray
from regcore.models.splits import Tree
from regcore.models.tree import TreeFeatures
from regview.figures import marks
from regview.figures.axes import AxisRange, Figure
from regview.figures.canvas import build_canvas_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, FOREGROUND_STYLE, GUESS_STYLE, REFERENCE_STYLE, TraceStyle
from regview.formatting import format_number

# Takes a node and whether the left branch is meant, and returns the condition that the branch's rows meet.
type _RuleFormatter = Callable[[int, bool], str]

_MAX_LINE_LENGTH = 54  # Characters that fit across the narrowest figure, on a phone.
_MAX_LINE_COUNT = 9  # Lines that fit in the shortest figure. A longer path elides its middle.
_MAX_ENLARGED_LINE_LENGTH = 39  # The same limits in presentation mode.
_MAX_ENLARGED_LINE_COUNT = 7
_MAX_RULE_LENGTH = 26
_EDGES_WIDTH_FRACTION = 0.52  # In a large tree's diagram. The rules take the rest.


class _Labels(NamedTuple):
    x: ArrayLike
    y: ArrayLike
    texts: Sequence[str]


_NO_LABELS = _Labels([], [], [])


@dataclass(frozen=True, kw_only=True)
class _Layout:
    """The nodes' positions in the unit square, and the labels around them.

    `edge_offsets` says how many levels below the parent an edge starts, bends and ends. `is_scalable` says whether
    presentation mode may enlarge the labels.
    """

    x: FloatArray
    y: FloatArray
    level_height: float
    edge_offsets: tuple[float, float, FloatArray]
    is_scalable: bool
    split_labels: _Labels = _NO_LABELS
    leaf_labels: _Labels = _NO_LABELS
    rule_labels: _Labels = _NO_LABELS


def build_tree_diagram(tree: Tree, features: TreeFeatures, point: Sequence[float] | None = None) -> Figure:
    """Draw `tree`, whose splits refer to `features`, and highlight the path of `point`, which has a value for each.

    Without `point`, a large tree highlights the path to its largest leaf. Every tree produces the same list of traces,
    so that changing the tree needs no relayout.
    """
    parents = _find_parents(tree)
    leaf = int(np.argmax(tree.row_count * (tree.left < 0))) if point is None else tree.find_leaf(point)
    path = _find_path(parents, leaf)
    format_rule = partial(_format_rule, tree, features, point)
    node_x = _compute_node_x(tree)

    layout = _compute_labeled_layout(tree, format_rule, node_x)
    if layout:
        hint = "Yes goes left. Leaves are blue."
        if point is None:
            path = []
    else:
        layout = _compute_path_layout(tree, format_rule, node_x, path)
        hint = "The path to the fullest leaf." if point is None else "One path is spelled out."

    # Row i is the edge into node i. The root has none, so row 0 is never drawn.
    start, bend, end = layout.edge_offsets
    offsets = np.column_stack(np.broadcast_arrays(start, bend, bend, end))
    edge_x = np.column_stack([layout.x[parents], layout.x[parents], layout.x, layout.x])
    edge_y = layout.y[parents][:, None] - layout.level_height * offsets
    traces = [
        marks.build_lines("Branches", edge_x[1:], edge_y[1:], REFERENCE_STYLE, width=1.2, legend=False),
        marks.build_lines("Path", edge_x[path[1:]], edge_y[path[1:]], GUESS_STYLE, width=3, legend=False),
        *_build_label_traces("Questions", layout.split_labels, FOREGROUND_STYLE, "middle center", layout.is_scalable),
        *_build_label_traces("Leaves", layout.leaf_labels, FIT_STYLE, "middle center", layout.is_scalable),
        *_build_label_traces("Answers", layout.rule_labels, GUESS_STYLE, "middle right", layout.is_scalable),
    ]
    return build_canvas_figure("The tree", traces, (0, 1), (0, 1), hint=hint)


def compute_step_vertices(tree: Tree, x_range: AxisRange) -> tuple[FloatArray, FloatArray]:
    """Return x and y of a one-predictor `tree` over `x_range`, for a line with `shape="hv"`."""
    x = np.concatenate([x_range[:1], np.sort(tree.threshold[tree.left >= 0]), x_range[1:]])
    return x, tree.predict(x[None])


def build_step_trace(name: str, tree: Tree, x_range: AxisRange) -> Trace:
    """Build the step function of a one-predictor `tree` over `x_range`, as the trace `name`."""
    x, y = compute_step_vertices(tree, x_range)
    return marks.build_line(name, x, y, shape="hv")


def _find_parents(tree: Tree) -> IntArray:
    """Nodes are in breadth-first order, so each split's two children follow those of the previous split."""
    return np.append(0, np.repeat(np.flatnonzero(tree.left >= 0), 2))


def _find_path(parents: IntArray, leaf: int) -> list[int]:
    """Return the nodes from the root to `leaf`."""
    path = [leaf]
    while path[-1] != 0:
        path.append(int(parents[path[-1]]))
    return path[::-1]


def _compute_node_x(tree: Tree) -> FloatArray:
    """Space the leaves evenly from 0 to 1, and center each split between its children."""
    node_count = len(tree.left)
    splits = [(node, child) for node, child in enumerate(tree.left.tolist()) if child >= 0]
    leaf_counts = [1] * node_count
    for node, child in reversed(splits):
        leaf_counts[node] = leaf_counts[child] + leaf_counts[child + 1]
    first_leaf_indices = [0] * node_count
    for node, child in splits:
        first_leaf_indices[child] = first_leaf_indices[node]
        first_leaf_indices[child + 1] = first_leaf_indices[node] + leaf_counts[child]
    x = [index + 0.5 for index in first_leaf_indices]
    for node, child in reversed(splits):
        x[node] = (x[child] + x[child + 1]) / 2
    return np.array(x) / leaf_counts[0]


def _compute_labeled_layout(tree: Tree, format_rule: _RuleFormatter, x: FloatArray) -> _Layout | None:
    """Label every node, on one scalable line or else on two fixed-size lines. Return None if neither fits."""
    depth = tree.depth[-1]
    if depth > 3:
        return None
    is_leaf = tree.left < 0
    texts = [
        format_number(mean, 3) if is_leaf[node] else f"{format_rule(node, True)}?"
        for node, mean in enumerate(tree.mean)
    ]
    is_scalable = bool(depth <= 2) and _can_fit_labels(tree, texts, x, _MAX_ENLARGED_LINE_LENGTH)
    if is_scalable:
        edge_offsets = (0.25, 0.48, np.full(len(x), 0.75))
    else:
        texts = [text.replace(" < ", "\n< ") for text in texts]
        edge_offsets = (0.33, 0.46, np.where(is_leaf, 0.8, 0.64))
        if not _can_fit_labels(tree, texts, x, _MAX_LINE_LENGTH):
            return None

    level_height = 1 / max(depth + 0.8, 3)
    y = 1 - level_height * (tree.depth + 0.4)
    splits = np.flatnonzero(~is_leaf)
    leaves = np.flatnonzero(is_leaf)
    return _Layout(
        x=x,
        y=y,
        level_height=level_height,
        edge_offsets=edge_offsets,
        is_scalable=is_scalable,
        split_labels=_Labels(x[splits], y[splits], [texts[node] for node in splits]),
        leaf_labels=_Labels(x[leaves], y[leaves], [texts[node] for node in leaves]),
    )


def _can_fit_labels(tree: Tree, texts: Sequence[str], x: FloatArray, line_length: int) -> bool:
    """Return whether `texts`, centered on `x`, fit in `line_length` characters without overlap within a level."""
    half_widths = np.array([max(map(len, text.split("\n"))) + 0.5 for text in texts]) / line_length / 2
    starts = x - half_widths
    ends = x + half_widths
    overlaps = (np.diff(tree.depth) == 0) & (ends[:-1] > starts[1:])
    return bool(not overlaps.any() and starts.min() >= 0 and ends.max() <= 1)


def _compute_path_layout(tree: Tree, format_rule: _RuleFormatter, x: FloatArray, path: list[int]) -> _Layout:
    """Put the unlabeled tree on the left, and the rules along `path` on the right."""
    depth = tree.depth[-1]
    level_height = 1 / (depth + 1)
    y = 1 - level_height * (tree.depth + 0.5)

    texts = [format_rule(node, child == tree.left[node]) for node, child in pairwise(path)]
    texts.append(f"Predict {format_number(tree.mean[path[-1]], 3)}")
    if len(texts) > _MAX_LINE_COUNT:
        kept_count = _MAX_LINE_COUNT // 2  # At each end.
        texts = [*texts[:kept_count], f"and {len(texts) - 2 * kept_count} more", *texts[-kept_count:]]
    label_y = y[path] if depth < _MAX_LINE_COUNT else 1 - (np.arange(len(texts)) + 0.5) / _MAX_LINE_COUNT

    max_enlarged_length = (0.97 - _EDGES_WIDTH_FRACTION) * _MAX_ENLARGED_LINE_LENGTH
    return _Layout(
        x=0.01 + x * _EDGES_WIDTH_FRACTION,
        y=y,
        level_height=level_height,
        edge_offsets=(0.0, 0.0, np.ones(len(x))),
        is_scalable=depth < _MAX_ENLARGED_LINE_COUNT and max(map(len, texts)) <= max_enlarged_length,
        rule_labels=_Labels(np.full(len(texts), _EDGES_WIDTH_FRACTION + 0.03), label_y, texts),
    )


def _build_label_traces(name: str, labels: _Labels, style: TraceStyle, position: str, is_scalable: bool) -> list[Trace]:
    """Build a scalable trace and a fixed-size one, and leave one empty, because a font change forces a relayout."""
    scalable_labels = labels if is_scalable else _NO_LABELS
    fixed_labels = _NO_LABELS if is_scalable else labels
    fixed_font = {"color": style.light, "size": 14}
    return [
        marks.build_labels(name, *scalable_labels, style, position=position),
        marks.build_labels(f"{name}, small", *fixed_labels, position=position, textfont=fixed_font),
    ]


def _format_rule(tree: Tree, features: TreeFeatures, point: Sequence[float] | None, node: int, is_left: bool) -> str:
    feature = int(tree.feature[node])
    value = np.nan if point is None else point[feature]
    threshold = features.round_threshold(feature, float(tree.threshold[node]), value)
    bounds = (-np.inf, threshold) if is_left else (threshold, np.inf)
    rule = features.format_rule(feature, *bounds)
    return rule if len(rule) <= _MAX_RULE_LENGTH else f"{rule[:8]}…{rule[9 - _MAX_RULE_LENGTH :]}"
