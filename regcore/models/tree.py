"""A regression tree: split the rows recursively on one predictor at a time, and predict each leaf's mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from regcore.design import CategoricalVariable, EncodedColumns, ModelFrame, NumericVariable
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import FloatArray, IntArray, is_constant
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, Structure, build_default_equation
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import EncodedRows, Fit, TermEstimates, build_rows_table
from regcore.models.spec import ModelSpec
from regcore.models.splits import Tree, grow_tree
from regcore.notes import Note
from regcore.scores import compute_scores

MAX_TREE_DEPTH = 30
_UNBOUNDED = (-np.inf, np.inf)
_MAX_NAMED_LEAVES = 128  # More rules would be unreadable, and formatting them would take longer than the fit.
_MILLISECONDS_PER_DAY = 86_400_000
_MAX_DEPTH = Parameter(
    name="max_depth",
    kind=ParameterKind.INTEGER,
    default=3,
    label="Depth",
    bounds=(0, MAX_TREE_DEPTH),
    form_bounds=(0, 20),
    form_step=1,
)


@dataclass(frozen=True)
class TreeFeatures:
    """The predictors as numbers to split on. `ranks` orders each category's levels by their mean of the target."""

    model_frame: ModelFrame
    ranks: Mapping[str, FloatArray]

    @property
    def names(self) -> list[str]:
        return list(self.model_frame.values)

    def build_columns(self, values: EncodedColumns) -> FloatArray:
        """Return `values` as a (features, rows) array, with each category's levels replaced by their ranks."""
        return np.array(
            [
                self.ranks[name][column.astype(np.intp)] if name in self.ranks else column
                for name, column in values.items()
            ]
        )

    def round_threshold(self, feature: int, threshold: float, point: float = np.nan) -> float:
        """Round `threshold` on `feature` to the fewest digits, at least 3, that move no row nor `point` across it."""
        values = self._sorted_columns[feature]
        for digits in range(3, 16):
            rounded = float(f"{threshold:.{digits}g}") + 0.0  # Adding 0.0 turns −0.0 into 0.0.
            keeps_rows = values.searchsorted(rounded) == values.searchsorted(threshold)
            if keeps_rows and (point < rounded) == (point < threshold):
                return rounded
        return threshold

    def format_rule(self, feature: int, low: float, high: float) -> str:
        """Return the condition `low` ≤ `feature` < `high` as text."""
        variable = self.model_frame.design.variables[self.names[feature]]
        if isinstance(variable, CategoricalVariable):
            ranked_levels = zip(variable.levels, self.ranks[variable.name], strict=True)
            levels = [str(level) for level, rank in ranked_levels if low <= rank < high]
            return f"{variable.name} is {' or '.join(levels)}"
        if high == np.inf:
            return f"{variable.label} ≥ {_format_threshold(variable, low)}"
        upper_bound = f"{variable.label} < {_format_threshold(variable, high)}"
        return upper_bound if low == -np.inf else f"{_format_threshold(variable, low)} ≤ {upper_bound}"

    @cached_property
    def _sorted_columns(self) -> FloatArray:
        return np.sort(self.build_columns(self.model_frame.values))


@dataclass(frozen=True, eq=False)
class TreePredictor:
    """Predicts the mean of each row's leaf."""

    tree: Tree
    features: TreeFeatures

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return `fitted` for `rows`. There are no intervals, so `level` is unused."""
        return {"fitted": self.tree.predict(self.features.build_columns(rows.values))}


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeFit(Fit):
    """`terms` has each leaf's mean, from left to right. `rows` adds `leaf`, a position in `nodes`."""

    tree: Tree = field(repr=False)
    features: TreeFeatures = field(repr=False)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """By node, breadth first: `path` (L and R from the root), `depth`, `n`, `mean`, `sse` and `is_leaf`.

        A split also has `feature`, `rule` (true of the rows that go left) and, for a numeric feature, `threshold`.
        """
        tree = self.tree
        feature_names = self.features.names
        names = [feature_names[index] if index >= 0 else None for index in tree.feature]
        is_categorical = [name in self.features.ranks for name in names]
        rules: list[str | None] = [None] * len(names)
        node_bounds = _compute_node_bounds(tree)
        for node in np.flatnonzero(tree.left >= 0):
            feature = tree.feature[node]
            # A categorical rule lists levels, so it must exclude those that an ancestor has already sent elsewhere.
            low = node_bounds[node].get(feature, _UNBOUNDED)[0] if is_categorical[node] else -np.inf
            rules[node] = self.features.format_rule(feature, low, tree.threshold[node])
        return pd.DataFrame(
            {
                "path": _build_paths(tree),
                "depth": tree.depth,
                "n": tree.row_count,
                "mean": tree.mean,
                "sse": tree.sse,
                "is_leaf": tree.left < 0,
                "feature": names,
                "threshold": np.where(is_categorical, np.nan, tree.threshold),
                "rule": rules,
            }
        )

    def bounds(self, predictor: str) -> FloatArray:
        """Return each node's (low, high) along the numeric `predictor`. An open side is infinite."""
        numeric_names = [name for name in self.features.names if name not in self.features.ranks]
        if predictor not in numeric_names:
            raise DataError(
                f"{predictor} is not a numeric predictor of this tree. Choose from {format_list(numeric_names)}."
            )
        feature = self.features.names.index(predictor)
        return np.array([bounds.get(feature, _UNBOUNDED) for bounds in _compute_node_bounds(self.tree)])

    def cut(self, depth: int) -> TreeFit:
        """Return this tree truncated at `depth`, without refitting."""
        depth = replace(_MAX_DEPTH, name="depth").validate(depth)
        spec = self.spec.replace_keywords(max_depth=min(depth, self.spec.resolved_parameters["max_depth"]))
        tree = self.tree.truncate(depth)
        leaves = tree.find_leaves(self.features.build_columns(self.model_frame.values))
        return _build_fit(spec, self.features, tree, leaves)


def fit_tree_model(model_frame: ModelFrame, spec: ModelSpec, *, max_depth: int, min_leaf: int) -> TreeFit:
    """Fit `model_frame` for `spec`, to `max_depth` with leaves of at least `min_leaf` rows."""
    variables = model_frame.design.variables
    y = model_frame.y
    if not variables:
        raise DataError("A tree needs a predictor to split on. Add one.")
    ranks = {}
    for name, variable in variables.items():
        if isinstance(variable, CategoricalVariable):
            codes = model_frame.values[name].astype(np.intp)
            level_means = np.bincount(codes, y - y.mean()) / np.bincount(codes)
            ranks[name] = np.argsort(np.argsort(level_means, kind="stable")).astype(np.float64)
    features = TreeFeatures(model_frame, ranks)
    tree, leaves = grow_tree(features.build_columns(model_frame.values), y, max_depth, min_leaf)
    return _build_fit(spec, features, tree, leaves)


def _build_fit(spec: ModelSpec, features: TreeFeatures, tree: Tree, leaves: IntArray) -> TreeFit:
    model_frame = features.model_frame
    paths = _build_paths(tree)
    leaf_nodes = sorted(np.flatnonzero(tree.left < 0).tolist(), key=paths.__getitem__)
    if len(leaf_nodes) <= _MAX_NAMED_LEAVES:
        node_bounds = _compute_node_bounds(tree)
        names = [_format_leaf(features, node_bounds[node]) for node in leaf_nodes]
    else:
        names = [f"leaf {paths[node]}" for node in leaf_nodes]
    y = model_frame.y
    fitted = tree.mean[leaves]
    summary = {
        "n": model_frame.row_count,
        "rss": float(tree.sse[leaf_nodes].sum()),
        "r2": compute_scores(y, fitted).r2,
        "depth": int(tree.depth[-1]),
        "leaves": len(leaf_nodes),
    }
    return TreeFit(
        spec=spec,
        estimates=TermEstimates(names, tree.mean[leaf_nodes]),
        rows=build_rows_table(model_frame, fitted, y - fitted, leaf=leaves),
        summary=summary,
        notes=(*model_frame.notes, *_build_notes(model_frame, len(leaf_nodes))),
        model_frame=model_frame,
        predictor=TreePredictor(tree, features),
        tree=tree,
        features=features,
    )


def _build_notes(model_frame: ModelFrame, leaf_count: int) -> list[Note]:
    message = "The leaves were chosen by looking at the target, so their means have no standard errors or tests."
    notes = [Note("no_inference", message)]
    if is_constant(model_frame.y):
        notes.append(Note("constant_target", f"{model_frame.target} has only one value, so there is nothing to split."))
    elif leaf_count == 1:
        message = (
            f"No split is allowed, so the tree predicts the mean of all {format_count(model_frame.row_count, 'row')}. "
            "A split needs a depth of 1 or more, a predictor that varies, and enough rows for two leaves."
        )
        notes.append(Note("no_split", message))
    return notes


def _build_paths(tree: Tree) -> list[str]:
    paths = [""]
    for node in np.flatnonzero(tree.left >= 0).tolist():
        paths += [paths[node] + "L", paths[node] + "R"]
    return paths


def _compute_node_bounds(tree: Tree) -> list[dict[int, tuple[float, float]]]:
    """Return each node's (low, high) by feature, for the features that its ancestors split on."""
    bounds: list[dict[int, tuple[float, float]]] = [{}]
    for node in np.flatnonzero(tree.left >= 0):
        feature = int(tree.feature[node])
        threshold = float(tree.threshold[node])
        low, high = bounds[node].get(feature, _UNBOUNDED)
        bounds += [bounds[node] | {feature: (low, threshold)}, bounds[node] | {feature: (threshold, high)}]
    return bounds


def _format_leaf(features: TreeFeatures, bounds: Mapping[int, tuple[float, float]]) -> str:
    return " and ".join(features.format_rule(feature, *limits) for feature, limits in bounds.items()) or "all rows"


def _format_threshold(variable: NumericVariable, value: float) -> str:
    if variable.is_date and not variable.logged:
        timestamp = np.datetime64(round(value * _MILLISECONDS_PER_DAY), "ms")
        return str(timestamp).removesuffix(".000").replace("T", " ")
    return f"{value:.15g}"  # Fewer digits could put a row on the wrong side.


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    return (build_default_equation(fit, target, right_side="the mean of the row's leaf"),)


DEFINITION = ModelDefinition(
    name="tree",
    title="Tree",
    menu_group=MenuGroup.TREES,
    menu_order=10,
    fit=fit_tree_model,
    parameters=(
        _MAX_DEPTH,
        Parameter(
            name="min_leaf",
            kind=ParameterKind.INTEGER,
            default=5,
            label="Fewest rows in a leaf",
            bounds=(1, 10**9),
            form_step=1,
        ),
    ),
    structure=Structure.TREE,
    capabilities=frozenset({Capability.LOG_TARGET, Capability.DEFAULT_COMPARISON}),
    build_equations=_build_equations,
    progress_hint="A tree tries every split.",
)
