"""Least-squares selection among groups of columns: stepwise, and exact by branch and bound.

Both work on the triangular factor of [X y], so their cost does not depend on the number of rows.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.linalg.least_squares import factorize_gram

_ALIASING_TOLERANCE = 1e-10  # The norm of a unit column's part outside the span of the included ones.
_TIE_TOLERANCE = 1e-9
_MAX_BATCH_CELLS = 1_000_000
_MAX_TOTAL_CELLS = 2e9  # About ten seconds. Ordinary searches of 25 predictors need a thousandth of it.


class Subset(NamedTuple):
    """The indices of some `groups`, the `rank` of their columns, and their `rss` as a fraction of the total."""

    groups: frozenset[int]
    rank: int
    rss: float


EMPTY_SUBSET = Subset(frozenset(), 0, 1.0)


@dataclass(frozen=True, eq=False)
class SubsetProblem:
    """`triangle` is the square factor of the centered [X y], with columns of norm 1 or 0.

    `groups` has each candidate's column indices, and `prerequisites` the groups that it cannot enter without.
    """

    triangle: FloatArray
    groups: Sequence[Sequence[int]]
    prerequisites: Sequence[frozenset[int]]

    def evaluate_groups(self, groups: frozenset[int]) -> Subset:
        """Return the subset of `groups`."""
        rank, remainder = self._project_out(groups)
        return Subset(groups, rank, float(remainder[:, -1] @ remainder[:, -1]))

    def iter_additions(self, subset: Subset) -> Iterator[Subset]:
        """Yield each subset that adds one group to `subset`."""
        _, remainder = self._project_out(subset.groups)
        residuals = remainder[:, -1]
        for index, columns in enumerate(self.groups):
            if index in subset.groups or not self.prerequisites[index] <= subset.groups:
                continue
            directions = _find_span(remainder[:, columns])
            errors = residuals - directions @ (residuals @ directions)
            yield Subset(subset.groups | {index}, subset.rank + directions.shape[1], float(errors @ errors))

    def iter_removals(self, subset: Subset) -> Iterator[Subset]:
        """Yield each subset that removes one group from `subset`."""
        columns = self.list_columns(subset.groups)
        required = frozenset[int]().union(*(self.prerequisites[index] for index in subset.groups))
        removable = sorted(subset.groups - required)
        factorization = factorize_gram(self.triangle[:, columns])
        if not subset.rank == factorization.rank == len(columns):
            yield from (self.evaluate_groups(subset.groups - {index}) for index in removable)
            return
        effects = self.triangle[:, -1] @ self.triangle[:, columns] @ factorization.inverse_root
        for index in removable:
            rows = factorization.inverse_root[np.searchsorted(columns, self.groups[index])]
            lost = effects @ np.linalg.qr(rows.T)[0]
            yield Subset(subset.groups - {index}, subset.rank - len(rows), subset.rss + float(lost @ lost))

    def list_columns(self, groups: frozenset[int]) -> list[int]:
        """Return the column indices of `groups`, in order."""
        return sorted(column for index in groups for column in self.groups[index])

    def _project_out(self, groups: frozenset[int]) -> tuple[int, FloatArray]:
        directions = _find_span(self.triangle[:, self.list_columns(groups)])
        return directions.shape[1], self.triangle - directions @ (directions.T @ self.triangle)


def search_stepwise(
    problem: SubsetProblem, compute_criterion: Callable[[Subset], float], direction: str
) -> list[Subset]:
    """Return the path of subsets of `problem` that greedily lowers `compute_criterion`.

    `direction` "backward" removes from all groups, "forward" adds to none, and "both" may also remove them again.
    """
    is_backward = direction == "backward"
    path = [problem.evaluate_groups(frozenset(range(len(problem.groups)))) if is_backward else EMPTY_SUBSET]
    while True:
        current = path[-1]
        removals = [] if direction == "forward" else list(problem.iter_removals(current))
        additions = [] if is_backward else list(problem.iter_additions(current))
        redundant = [subset for subset in removals if subset.rank == current.rank]
        best = redundant[-1] if redundant else min([current, *removals, *additions], key=compute_criterion)
        if not redundant and compute_criterion(best) > compute_criterion(current) - _TIE_TOLERANCE:
            return path
        path.append(best)


def search_exhaustively(problem: SubsetProblem) -> tuple[list[Subset], list[Subset]]:
    """Return the subsets of `problem` with the least RSS for each number of groups, and the contenders by rank.

    The second list contains the minimum of every criterion that increases with both RSS and rank.
    """
    greedy = [EMPTY_SUBSET]
    for _ in problem.groups:
        greedy.append(min(problem.iter_additions(greedy[-1]), key=lambda subset: subset.rss))
    search = _BranchAndBound(problem, greedy)
    search.run()
    return list(search.best_by_size.values()), list(search.best_by_rank.values())


class _Nodes(NamedTuple):
    """A batch of partial decisions. `triangles` (m, m, nodes) factorizes the undecided columns and y, given the rest."""

    triangles: FloatArray
    masks: IntArray
    ranks: IntArray

    def select(self, selection: np.ndarray | slice) -> _Nodes:
        return _Nodes(self.triangles[:, :, selection], self.masks[selection], self.ranks[selection])


class _BranchAndBound:
    """Decides one group at a time, for a whole batch of nodes, in the order of a forward search.

    A triangle's last entry gives the RSS with every undecided group included, which bounds all of a node's subsets.
    """

    def __init__(self, problem: SubsetProblem, greedy: list[Subset]) -> None:
        self._problem = problem
        self._order = [min(after.groups - before.groups) for before, after in pairwise(greedy)]
        self.best_by_size = dict(enumerate(greedy))
        self.best_by_rank = {subset.rank: subset for subset in reversed(greedy)}

    def run(self) -> None:
        columns = [column for index in self._order for column in self._problem.groups[index]]
        triangle = np.asarray(np.linalg.qr(self._problem.triangle[:, [*columns, -1]], mode="r"))
        stack = [(0, _Nodes(triangle[:, :, None], np.zeros(1, np.intp), np.zeros(1, np.intp)))]
        cell_count = 0
        while stack:
            depth, nodes = stack.pop()
            if depth == len(self._order) or not len(nodes.masks):
                continue
            if nodes.triangles.size > _MAX_BATCH_CELLS and (half := len(nodes.masks) // 2):
                stack += [(depth, nodes.select(slice(half, None))), (depth, nodes.select(slice(half)))]
                continue
            cell_count += nodes.triangles.size * len(self._problem.groups[self._order[depth]])
            if cell_count > _MAX_TOTAL_CELLS:
                raise DataError("Too many subsets fit almost equally well for an exact search. Use stepwise selection.")
            stack.append((depth + 1, self._prune(self._branch(nodes, self._order[depth]))))

    def _branch(self, nodes: _Nodes, index: int) -> _Nodes:
        required = sum(1 << other for other in self._problem.prerequisites[index])
        included, masks, ranks = nodes.select(nodes.masks & required == required)
        excluded = nodes.triangles
        for _ in self._problem.groups[index]:
            is_aliased = np.abs(included[0, 0]) < _ALIASING_TOLERANCE
            ranks = ranks + ~is_aliased
            included = (
                np.where(is_aliased, _delete_first_column(included), included[1:, 1:])
                if is_aliased.any()
                else included[1:, 1:]
            )
            excluded = _delete_first_column(excluded)
        masks = masks | 1 << index
        self._record(masks, ranks, (included[:, -1] ** 2).sum(axis=0))
        triangles = np.concatenate([included, excluded], axis=2)
        return _Nodes(triangles, np.append(masks, nodes.masks), np.append(ranks, nodes.ranks))

    def _record(self, masks: IntArray, ranks: IntArray, rss: FloatArray) -> None:
        for best, keys in ((self.best_by_size, np.bitwise_count(masks)), (self.best_by_rank, ranks)):
            candidates = np.flatnonzero(rss < self._list_thresholds(best)[keys] * (1 - _TIE_TOLERANCE))
            candidates = candidates[np.argsort(rss[candidates])]
            for node in candidates[np.unique(keys[candidates], return_index=True)[1]]:
                groups = frozenset(index for index in self._order if masks[node] >> index & 1)
                best[int(keys[node])] = Subset(groups, int(ranks[node]), float(rss[node]))

    def _prune(self, nodes: _Nodes) -> _Nodes:
        """Keep the nodes that could improve on a best subset by adding a group."""
        by_size = self._list_thresholds(self.best_by_size)
        by_size = np.maximum.accumulate(np.where(by_size < math.inf, by_size, 0.0)[::-1])[::-1]
        by_rank = np.minimum.accumulate(self._list_thresholds(self.best_by_rank))
        thresholds = np.maximum(by_size[np.bitwise_count(nodes.masks) + 1], by_rank[nodes.ranks + 1])
        return nodes.select(nodes.triangles[-1, -1] ** 2 < thresholds * (1 - _TIE_TOLERANCE) - _ALIASING_TOLERANCE**2)

    def _list_thresholds(self, best: dict[int, Subset]) -> FloatArray:
        thresholds = np.full(len(self._problem.triangle) + 1, math.inf)
        thresholds[list(best)] = [subset.rss for subset in best.values()]
        return thresholds


def _delete_first_column(triangles: FloatArray) -> FloatArray:
    """Return `triangles` (m, m, nodes) without their first column, made triangular again by Givens rotations."""
    size = len(triangles) - 1
    result = np.zeros((size, size, triangles.shape[2]))
    upper = triangles[0, 1:]
    for row in range(size):
        lower = triangles[row + 1, row + 1 :]
        norms = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        is_zero = norms == 0
        cosines = (upper[0] + is_zero) / (norms + is_zero)
        sines = lower[0] / (norms + is_zero)
        result[row, row:] = cosines * upper + sines * lower
        upper = cosines * lower[1:] - sines * upper[1:]
    return result


def _find_span(columns: FloatArray) -> FloatArray:
    """Return orthonormal columns that span `columns`, ignoring directions at the level of rounding error."""
    vectors, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, singular_values > _ALIASING_TOLERANCE])
