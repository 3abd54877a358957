"""Regression trees on arrays: each split most reduces Σ(yᵢ − its side's mean)². Left is value < threshold.

Each feature is sorted once. A level of the tree then takes a few array operations, regardless of its number of nodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import EPSILON, BoolArray, FloatArray, IntArray

_TIE_RATIO = 1 - 1e-12  # Gains within this ratio are tied. The first feature and the lowest threshold are then chosen.
_BATCH_CELLS = 65_536  # Features are processed together up to this many values, which fit in the CPU cache.


@dataclass(frozen=True)
class Tree:
    """Arrays by node, in breadth-first order. `left` is −1 at a leaf; otherwise the right child is `left + 1`."""

    left: IntArray
    depth: IntArray
    feature: IntArray
    threshold: FloatArray
    row_count: IntArray
    mean: FloatArray
    sse: FloatArray

    @property
    def leaf_count(self) -> int:
        return (len(self.left) + 1) // 2

    def truncate(self, depth: int) -> Tree:
        """Return the tree without the nodes below `depth`."""
        kept = slice(int(np.searchsorted(self.depth, depth, side="right")))
        is_above_limit = self.depth[kept] < depth
        return Tree(
            left=np.where(is_above_limit, self.left[kept], -1),
            depth=self.depth[kept],
            feature=np.where(is_above_limit, self.feature[kept], -1),
            threshold=np.where(is_above_limit, self.threshold[kept], np.nan),
            row_count=self.row_count[kept],
            mean=self.mean[kept],
            sse=self.sse[kept],
        )

    def find_leaves(self, columns: FloatArray) -> IntArray:
        """Return the leaf of each row of `columns` (features, rows)."""
        row_count = columns.shape[1]
        # A leaf is its own successor, and no value is ≥ its NaN threshold, so a row stays at its leaf.
        successors = np.where(self.left < 0, np.arange(len(self.left)), self.left)
        cells = np.ascontiguousarray(columns).ravel()
        feature_offsets = self.feature.clip(0) * row_count
        rows = np.arange(row_count)
        nodes = np.zeros(row_count, np.intp)
        for _ in range(self.depth[-1]):
            goes_right = cells.take(feature_offsets.take(nodes) + rows) >= self.threshold.take(nodes)
            nodes = successors.take(nodes) + goes_right
        return nodes

    def find_leaf(self, point: Sequence[float]) -> int:
        """Return the leaf of `point`, which has one value for each feature."""
        return int(self.find_leaves(np.array(point, float)[:, None])[0])

    def predict(self, columns: FloatArray) -> FloatArray:
        """Return the leaf mean for each row of `columns` (features, rows)."""
        return self.mean[self.find_leaves(columns)]


def grow_tree(columns: FloatArray, y: FloatArray, max_depth: int, min_leaf: int) -> tuple[Tree, IntArray]:
    """Fit `y` on `columns` (features, rows), to `max_depth` with leaves of at least `min_leaf` rows.

    Returns the tree and each row's leaf.
    """
    # By feature, the rows of the current level: grouped by node, and sorted by that feature within each node.
    order = columns.argsort(axis=1)
    has_ties = np.array([_has_ties(column) for column in columns])
    sizes = np.array([len(y)])
    leaves = np.empty(len(y), np.intp)
    levels = []
    node_count = 0
    for depth in range(max_depth + 1):
        rows = order[0]
        starts = sizes.cumsum() - sizes
        leaves[rows] = np.arange(node_count, node_count + len(sizes)).repeat(sizes)
        node_count += len(sizes)
        mean, errors, max_error = _center_by_node(y[rows], starts, sizes)
        feature = np.full(len(sizes), -1)
        threshold = np.full(len(sizes), np.nan)
        levels.append((feature, threshold, sizes, mean, np.add.reduceat(errors * errors, starts)))
        is_splittable = (max_error > 2 * EPSILON * np.abs(mean)) & (sizes >= 2 * min_leaf)
        if depth == max_depth or not is_splittable.any():
            break
        # In fixed point, cumulative sums are exact, so a node with large errors cannot affect the next node's sums.
        fixed_point_errors = np.empty(len(y), np.int64)
        normalized = errors / np.where(is_splittable, max_error, np.inf).repeat(sizes)
        fixed_point_errors[rows] = normalized * (2.0**62 / sizes).repeat(sizes)
        best_feature, left_sizes = _find_best_splits(columns, has_ties, order, fixed_point_errors, sizes, min_leaf)
        is_split = is_splittable & (left_sizes > 0)
        if not is_split.any():
            break
        feature[is_split] = best_feature[is_split]
        boundary_rows = order[best_feature, starts + left_sizes - [[1], [0]]]  # The last left and the first right row.
        threshold[is_split] = _compute_midpoints(*columns[best_feature, boundary_rows][:, is_split])
        child_sizes = np.array([left_sizes, sizes - left_sizes]).T
        # The last level is not split, so one feature's order suffices to identify its rows.
        feature_count = len(order) if depth + 1 < max_depth else 1
        order = _partition_order(order, best_feature, child_sizes, is_split, len(y), feature_count)
        sizes = child_sizes[is_split].ravel()
    feature, threshold, sizes, mean, sse = map(np.concatenate, zip(*levels, strict=True))
    left = np.where(feature < 0, -1, 2 * (feature >= 0).cumsum() - 1)
    depths = np.arange(len(levels)).repeat([len(level[0]) for level in levels])
    return Tree(left, depths, feature, threshold, sizes, mean, sse), leaves


def first_splits(x: FloatArray, y: FloatArray, min_leaf: int = 1) -> tuple[FloatArray, FloatArray]:
    """Return each threshold on `x` with `min_leaf` rows on both sides, ascending, and the SSE of `y` after that split."""
    order = np.argsort(x)
    x = x[order]
    y = y[order]
    left_sizes = np.arange(1, len(x))
    is_allowed = (x[:-1] < x[1:]) & (np.minimum(left_sizes, len(x) - left_sizes) >= min_leaf)
    sse = _compute_prefix_sse(y)[:-1] + _compute_prefix_sse(y[::-1])[-2::-1]
    return _compute_midpoints(x[:-1], x[1:])[is_allowed], sse[is_allowed]


def _compute_prefix_sse(y: FloatArray) -> FloatArray:
    """Return the SSE of each prefix of `y` about its own mean, by Welford's update, which avoids cancellation."""
    y = y - y[:1]
    counts = np.arange(1, len(y))
    return np.append(0.0, np.cumsum((y[1:] - np.cumsum(y)[:-1] / counts) ** 2 * counts / (counts + 1)))


def _compute_midpoints(lower: FloatArray, upper: FloatArray) -> FloatArray:
    midpoints = (lower + upper) / 2
    return np.where(midpoints > lower, midpoints, upper)  # Adjacent floats have no midpoint.


def _has_ties(column: FloatArray) -> bool:
    values = np.sort(column)
    return bool((values[1:] == values[:-1]).any())


def _center_by_node(y: FloatArray, starts: IntArray, sizes: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each node's mean, each row's error, and each node's largest absolute error."""
    errors = y - y[starts].repeat(sizes)  # Subtracting one of its own values gives a constant node an exact mean.
    shift = np.add.reduceat(errors, starts) / sizes
    errors -= shift.repeat(sizes)
    return y[starts] + shift, errors, np.maximum.reduceat(np.abs(errors), starts)


def _find_best_splits(
    columns: FloatArray, has_ties: BoolArray, order: IntArray, errors: IntArray, sizes: IntArray, min_leaf: int
) -> tuple[IntArray, IntArray]:
    """Return each node's best feature and the size of its left child, which is 0 if no split is allowed.

    With errors that sum to 0, sending k of n rows left reduces the SSE by (their sum)²·n/(k·(n − k)).
    """
    feature_count, row_count = order.shape
    starts = sizes.cumsum() - sizes
    left_sizes = np.arange(1, row_count + 1) - starts.repeat(sizes)
    right_sizes = sizes.repeat(sizes) - left_sizes
    weights = (np.minimum(left_sizes, right_sizes) >= min_leaf) / np.sqrt(np.maximum(left_sizes * right_sizes, 1))
    # Remove each node's rounding remainder, so that the cumulative sum returns to 0 at the end of every node.
    errors[order[0, starts]] -= np.add.reduceat(errors[order[0]], starts)

    def compute_gains(features: slice) -> FloatArray:
        sums = errors.take(order[features])
        sums.cumsum(axis=1, out=sums)
        gains = (np.abs(sums, out=sums) + 1) * weights  # Adding 1 makes the gain of every allowed split positive.
        if has_ties[features].any():
            values = np.take_along_axis(columns[features], order[features], axis=1)
            gains[:, :-1] *= values[:, :-1] < values[:, 1:]
        return np.asarray(gains)

    max_gains = np.empty((feature_count, len(sizes)))
    best_left_sizes = np.empty((feature_count, len(sizes)), np.intp)
    batch_size = _BATCH_CELLS // row_count + 1
    for first in range(0, feature_count, batch_size):
        features = slice(first, first + batch_size)
        gains = compute_gains(features)
        max_gains[features] = np.maximum.reduceat(gains, starts, axis=1)
        maxima = np.flatnonzero(gains >= (_TIE_RATIO * max_gains[features]).repeat(sizes, axis=1))
        node_offsets = np.arange(len(gains))[:, None] * row_count + starts
        best_left_sizes[features] = maxima[maxima.searchsorted(node_offsets)] - node_offsets + 1
    best_feature = (max_gains >= _TIE_RATIO * max_gains.max(axis=0)).argmax(axis=0)
    nodes = np.arange(len(sizes))
    return best_feature, np.where(max_gains[best_feature, nodes] > 0, best_left_sizes[best_feature, nodes], 0)


def _partition_order(
    order: IntArray, feature: IntArray, child_sizes: IntArray, is_split: BoolArray, row_count: int, feature_count: int
) -> IntArray:
    """Return the next level's `order` for the first `feature_count` features. `child_sizes` is (nodes, 2)."""
    width = order.shape[1]
    child_count = 2 * np.count_nonzero(is_split)
    # The rows of leaves get the largest index, so they sort last and are dropped.
    children = np.full(child_sizes.shape, child_count, np.min_scalar_type(child_count))
    children[is_split] = np.arange(child_count).reshape(-1, 2)
    rows_by_split_feature = order.take((feature * width).repeat(child_sizes.sum(axis=1)) + np.arange(width))
    child_by_row = np.empty(row_count, children.dtype)
    child_by_row[rows_by_split_feature] = children.repeat(child_sizes.ravel())
    next_order = np.empty((feature_count, child_sizes[is_split].sum()), np.intp)
    batch_size = _BATCH_CELLS // width + 1
    for first in range(0, feature_count, batch_size):
        rows = order[first : min(first + batch_size, feature_count)]
        # A stable sort of short integers is a radix sort, which takes linear time.
        indices = child_by_row.take(rows).argsort(axis=1, kind="stable")[:, : next_order.shape[1]]
        indices += np.arange(len(rows))[:, None] * width
        rows.take(indices, out=next_order[first : first + batch_size], mode="clip")
    return next_order
