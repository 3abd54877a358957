"""Principal components regression: least squares on the directions in which the standardized terms vary most."""

from functools import partial

import numpy as np
lazy from sklearn.decomposition import PCA

from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability, MenuGroup, ModelDefinition
from regcore.models.common.components import COMPONENT_PARAMETERS, fit_components


def _find_rotations(x: FloatArray, y: FloatArray, count: int) -> FloatArray:
    return np.asarray(PCA(count, svd_solver="full").fit(x).components_.T)


DEFINITION = ModelDefinition(
    name="pcr",
    title="Principal components",
    menu_group=MenuGroup.REDUCED,
    menu_order=30,
    fit=partial(fit_components, _find_rotations),
    parameters=COMPONENT_PARAMETERS,
    capabilities=frozenset({Capability.LOG_TARGET}),
    tuned_parameter="components",
    relative_cost=20,
)
