"""A random forest: the mean of deep trees, each grown on a bootstrap sample with random choices of predictors."""

import math
from functools import partial

import numpy as np
lazy from sklearn.ensemble import RandomForestRegressor

from regcore.design import ModelFrame
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability, MenuGroup, ModelDefinition, Structure
from regcore.models.common.ensemble import (
    MAX_IMPORTANCE_ROWS,
    MIN_LEAF,
    TREE_COUNT,
    EnsembleData,
    build_ensemble_equations,
)
from regcore.models.parameters import SEED
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec

_MAX_SAMPLE_ROWS = 50_000  # Bounds each tree's time and memory.


def fit_random_forest(model_frame: ModelFrame, spec: ModelSpec, *, tree_count: int, min_leaf: int, seed: int) -> Fit:
    """Fit `model_frame` for `spec`, with `tree_count` trees from `seed` and leaves of at least `min_leaf` rows."""
    data = EnsembleData.from_model_frame(model_frame, spec)
    matrix = data.features.build_matrix(data.values)
    row_count, feature_count = matrix.shape
    forest = RandomForestRegressor(
        tree_count,
        min_samples_leaf=min_leaf,
        max_features=max(math.ceil(feature_count / 3), min(feature_count, 3)),
        max_samples=min(row_count, _MAX_SAMPLE_ROWS),
        random_state=seed,
    ).fit(matrix, data.y)
    rows = np.random.default_rng(seed).permutation(row_count)[:MAX_IMPORTANCE_ROWS]
    is_out_of_bag = np.array([~np.isin(rows, sample) for sample in forest.estimators_samples_])
    has_prediction = is_out_of_bag.any(axis=0)
    is_out_of_bag = is_out_of_bag[:, has_prediction]

    def predict_out_of_bag(features: FloatArray) -> FloatArray:
        rounded = features.astype(np.float32)
        predictions = np.array([tree.tree_.predict(rounded).ravel() for tree in forest.estimators_])
        return np.asarray(predictions.mean(axis=0, where=is_out_of_bag))

    return data.build_fit(spec, forest, rows[has_prediction], predict_out_of_bag)


DEFINITION = ModelDefinition(
    name="random_forest",
    title="Random forest",
    menu_group=MenuGroup.TREES,
    menu_order=20,
    fit=fit_random_forest,
    parameters=(TREE_COUNT, MIN_LEAF, SEED),
    structure=Structure.ENSEMBLE,
    capabilities=frozenset({Capability.LOG_TARGET}),
    build_equations=partial(build_ensemble_equations, "the mean of many trees"),
    progress_hint="A forest grows many trees.",
    relative_cost=500,
)
