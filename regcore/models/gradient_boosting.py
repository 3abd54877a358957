"""Gradient boosting: a sum of shallow trees, each fitted to the residuals of those before it."""

from functools import partial
from typing import Any

import numpy as np
lazy from sklearn.ensemble import HistGradientBoostingRegressor

from regcore.design import ModelFrame
from regcore.linalg.arrays import IntArray
from regcore.models.base import Capability, MenuGroup, ModelDefinition, Structure
from regcore.models.common.ensemble import (
    MAX_IMPORTANCE_ROWS,
    MIN_LEAF,
    TREE_COUNT,
    EnsembleData,
    build_ensemble_equations,
)
from regcore.models.parameters import SEED, Parameter, ParameterKind
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec


def fit_gradient_boosting(
    model_frame: ModelFrame,
    spec: ModelSpec,
    *,
    tree_count: int,
    learning_rate: float,
    max_depth: int,
    min_leaf: int,
    seed: int,
) -> Fit:
    """Fit `model_frame` for `spec` with `tree_count` trees of `max_depth` and `min_leaf`, times `learning_rate`.

    Importances come from a second fit, which omits a quarter of the rows, drawn with `seed`.
    """
    data = EnsembleData.from_model_frame(model_frame, spec)
    matrix = data.features.build_matrix(data.values)

    def fit_rows(rows: IntArray | slice) -> Any:
        return HistGradientBoostingRegressor(
            max_iter=tree_count,
            learning_rate=learning_rate,
            max_depth=max_depth,
            min_samples_leaf=min_leaf,
            early_stopping=False,
            random_state=seed,
        ).fit(matrix[rows], data.y[rows])

    order = np.random.default_rng(seed).permutation(len(matrix))
    held_out, training = np.split(order, [min(len(order) // 4, MAX_IMPORTANCE_ROWS)])
    return data.build_fit(spec, fit_rows(slice(None)), held_out, fit_rows(training).predict)


DEFINITION = ModelDefinition(
    name="gradient_boosting",
    title="Gradient boosting",
    menu_group=MenuGroup.TREES,
    menu_order=30,
    fit=fit_gradient_boosting,
    parameters=(
        TREE_COUNT,
        Parameter(
            name="learning_rate",
            kind=ParameterKind.FLOAT,
            default=0.1,
            label="Learning rate",
            bounds=(0.001, 1.0),
            form_step=0.05,
        ),
        Parameter(name="max_depth", kind=ParameterKind.INTEGER, default=3, label="Depth", bounds=(1, 20), form_step=1),
        MIN_LEAF,
        SEED,
    ),
    structure=Structure.ENSEMBLE,
    capabilities=frozenset({Capability.LOG_TARGET}),
    build_equations=partial(build_ensemble_equations, "the sum of many small trees"),
    progress_hint="Boosting grows many trees, one after another.",
    relative_cost=30,
)
