"""Partial least squares: least squares on the directions of the standardized terms that covary most with the target."""

import warnings
from functools import partial

import numpy as np
lazy from sklearn.cross_decomposition import PLSRegression

from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.components import COMPONENT_PARAMETERS, fit_components

_MIN_RELATIVE_COVARIANCE = 1e-12


def _find_rotations(x: FloatArray, y: FloatArray, count: int) -> FloatArray:
    # Once no direction covaries with the residuals, as after one step in a balanced design, scikit-learn divides 0 by 0.
    _, singular_values, directions = np.linalg.svd(np.linalg.qr(x, mode="r"), full_matrices=False)
    is_covarying = np.abs(directions @ (y @ x)) > _MIN_RELATIVE_COVARIANCE * len(y)
    gaps = -np.diff(singular_values[is_covarying], append=0.0)
    available_count = min(count, int((gaps > 1e-10 * singular_values[0]).sum()))
    rotations = np.zeros((x.shape[1], count))
    if available_count:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "y residual is constant")  # The remaining components are then 0.
            rotations[:, :available_count] = PLSRegression(available_count, scale=False).fit(x, y).x_rotations_
    return rotations


DEFINITION = ModelDefinition(
    name="pls",
    title="Partial least squares",
    menu_group=MenuGroup.REDUCED,
    menu_order=40,
    fit=partial(fit_components, _find_rotations),
    parameters=COMPONENT_PARAMETERS,
    capabilities=frozenset({Capability.LOG_TARGET}),
    tuned_parameter="components",
    relative_cost=50,
)
