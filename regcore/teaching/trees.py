"""Computations for the lesson on regression trees: error by depth, a manual split, and bootstrap refits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from regcore.api import fit
from regcore.crossval import hold_out
from regcore.examples import Dataset, make_gaussian_truth
from regcore.linalg.arrays import FloatArray, IntArray, is_constant
from regcore.models.splits import Tree, grow_tree
from regcore.models.tree import TreeFit

MAX_DEPTH = 8
VALIDATION_FRACTION = 0.3


def generate_trail(seed: int = 1, row_count: int = 160) -> Dataset:
    """Return `row_count` altitudes along a trail, drawn from `seed`."""
    rng = np.random.default_rng(seed)
    truth = make_gaussian_truth(lambda x: 300 + 10 * x + 70 * np.sin(x), 30, "300 + 10 * x + 70 * np.sin(x)")
    distance = np.sort(rng.uniform(0, 10, row_count))
    frame = pd.DataFrame({"distance": distance, "altitude": truth.mean(distance) + truth.noise(rng, distance)})
    about = (
        "Generated: altitude = 300 + 10 × distance + 70·sin(distance), plus Gaussian noise with standard deviation 30."
    )
    units = {"distance": "km", "altitude": "m"}
    return Dataset("Hill trail example", frame, "altitude", ("distance",), units, about, truth=truth)


def generate_homes(seed: int = 1, row_count: int = 240) -> Dataset:
    """Return `row_count` home prices with an interaction between two predictors, drawn from `seed`."""
    rng = np.random.default_rng(seed)
    area = rng.uniform(40, 200, row_count)
    distance = rng.uniform(0, 20, row_count)
    price = 100 + 3 * area * np.exp(-distance / 12) + rng.normal(0, 35, row_count)
    frame = pd.DataFrame({"area": area, "distance": distance, "price": price})
    about = "Generated: price = 100 + 3 × area × exp(−distance / 12), plus Gaussian noise with standard deviation 35."
    units = {"area": "m²", "distance": "km from the center", "price": "thousand dollars"}
    return Dataset("Home prices example", frame, "price", ("area", "distance"), units, about)


def split_rows(frame: pd.DataFrame, seed: int, order_by: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training and validation rows of `frame`.

    The validation rows are those with the largest values in the column `order_by`, or else are drawn from `seed`.
    """
    split = hold_out(len(frame), VALIDATION_FRACTION, seed, times=None if order_by is None else frame[order_by])
    return frame.iloc[split.train], frame.iloc[split.test]


def fit_tree(frame: pd.DataFrame, target: str, predictors: Sequence[str], max_depth: int, min_leaf: int) -> TreeFit:
    """Fit a tree of `target` on `predictors` in `frame`, within `max_depth` and with `min_leaf` rows in each leaf."""
    return cast(TreeFit, fit(frame, target, list(predictors), "tree", max_depth=max_depth, min_leaf=min_leaf))


def compute_rmse_by_depth(tree: Tree, columns: FloatArray, y: FloatArray) -> FloatArray:
    """Return the RMSE on `columns` (features, rows) and `y` of `tree` truncated at each depth from 0 to MAX_DEPTH."""
    errors = [y - tree.truncate(depth).predict(columns) for depth in range(MAX_DEPTH + 1)]
    return np.asarray(np.hypot.reduce(errors, axis=1, initial=0.0) / np.sqrt(len(y)))


@dataclass(frozen=True)
class Stump:
    """A tree with one split. Each pair is (left, right), and an empty side has a NaN mean."""

    counts: tuple[int, int]
    means: tuple[float, float]
    sses: tuple[float, float]
    fitted: FloatArray

    @property
    def sse(self) -> float:
        return sum(self.sses)


def fit_stump(x: FloatArray, y: FloatArray, threshold: float) -> Stump:
    """Send the rows with `x` < `threshold` left, and predict the mean of `y` on each side."""
    is_left = x < threshold
    left = y[is_left]
    right = y[~is_left]
    left_mean = float(left.mean()) if len(left) else np.nan
    right_mean = float(right.mean()) if len(right) else np.nan
    return Stump(
        counts=(len(left), len(right)),
        means=(left_mean, right_mean),
        sses=(float(((left - left_mean) ** 2).sum()), float(((right - right_mean) ** 2).sum())),
        fitted=np.where(is_left, left_mean, right_mean),
    )


@dataclass(frozen=True)
class BootstrapFit:
    """A tree and a least-squares line fitted to the rows at `row_indices`, with their predictions at the original x."""

    row_indices: IntArray
    tree: Tree
    tree_predictions: FloatArray
    line_predictions: FloatArray


def iter_bootstrap_fits(
    x: FloatArray, y: FloatArray, max_depth: int, min_leaf: int, seed: int
) -> Iterator[BootstrapFit]:
    """Yield fits to bootstrap samples of (`x`, `y`) from `seed`, indefinitely. `max_depth` and `min_leaf` limit the trees."""
    rng = np.random.default_rng(seed)
    while True:
        row_indices = rng.integers(len(x), size=len(x))
        tree, _ = grow_tree(x[None, row_indices], y[row_indices], max_depth, min_leaf)
        yield BootstrapFit(row_indices, tree, tree.predict(x[None]), _predict_line(x[row_indices], y[row_indices], x))


def compute_prediction_sds(fits: Sequence[BootstrapFit]) -> tuple[FloatArray, FloatArray]:
    """Return the standard deviations over `fits` of the tree and line predictions at each x, or NaN for one fit."""
    predictions = np.array([(each.tree_predictions, each.line_predictions) for each in fits])
    tree_sds, line_sds = predictions.std(axis=0, ddof=1) if len(fits) > 1 else np.full(predictions.shape[1:], np.nan)
    return tree_sds, line_sds


def compute_bagged_predictions(fits: Sequence[BootstrapFit]) -> FloatArray:
    """Return the mean over `fits` of the tree predictions at each x."""
    return np.asarray(np.mean([each.tree_predictions for each in fits], axis=0))


def _predict_line(x: FloatArray, y: FloatArray, new_x: FloatArray) -> FloatArray:
    """Return the least-squares predictions at `new_x`, which are the mean of `y` if `x` is constant."""
    centered_x = x - x.mean()
    slope = 0.0 if is_constant(x) else centered_x @ (y - y.mean()) / (centered_x @ centered_x)
    return np.asarray(y.mean() + slope * (new_x - x.mean()))
