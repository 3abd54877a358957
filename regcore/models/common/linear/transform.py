"""The row transform that turns a weighted, absorbed or AR(1) model into an ordinary least-squares problem."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regcore.design import CategoricalVariable, ModelFrame
from regcore.errors import DataError
from regcore.linalg.absorption import Absorber, build_absorber
from regcore.linalg.arrays import FloatArray
from regcore.linalg.autoregression import Autoregression
from regcore.models.parameters import Parameter, ParameterKind

ABSORB = Parameter(name="absorb", kind=ParameterKind.COLUMNS, default=None, label="Fixed effects for")


@dataclass(frozen=True, eq=False)
class RowTransform:
    """Three optional steps, in order: the `absorber`'s residuals, `row_scales`, and the `autoregression`'s filter.

    `row_scales` are the roots of the total weights. `factors` are the absorbed columns.
    """

    row_scales: FloatArray | None = None
    absorber: Absorber | None = None
    factors: tuple[CategoricalVariable, ...] = ()
    autoregression: Autoregression | None = None

    @property
    def is_identity(self) -> bool:
        return self.row_scales is None and self.absorber is None and self.autoregression is None

    @property
    def absorbed_rank(self) -> int:
        return self.absorber.rank if self.absorber else 0

    def transform_columns(self, columns: FloatArray) -> FloatArray:
        """Apply every step to `columns` (n, m)."""
        if self.absorber:
            columns = remove_effects(self.absorber, columns)[0]
        return self.whiten_columns(columns)

    def whiten_columns(self, columns: FloatArray) -> FloatArray:
        """Apply the steps after absorption to `columns` (n, m)."""
        if self.row_scales is not None:
            columns = columns * self.row_scales[:, None]
        return self.autoregression.whiten_columns(columns) if self.autoregression else columns


def build_row_transform(model_frame: ModelFrame, absorb: Sequence[str]) -> RowTransform:
    """Return the transform for the weights of `model_frame` and the columns in `absorb`."""
    weights = model_frame.total_weights
    row_scales = None if weights is None else np.sqrt(weights)
    if not absorb:
        return RowTransform(row_scales)
    if model_frame.target in absorb:
        raise DataError(f"{model_frame.target} is the target, so it cannot be absorbed. Remove it from absorb.")
    if not model_frame.design.has_intercept:
        raise DataError("The columns in absorb include a constant, so the intercept cannot be removed. Keep it.")
    codes = []
    factors = []
    for name in absorb:
        factor_codes, levels = pd.factorize(model_frame.auxiliary[f"{ABSORB.name}:{name}"])
        if len(levels) == model_frame.observation_count:
            raise DataError(f"{name} is different in every row, so its effects explain all. Remove it from absorb.")
        codes.append(factor_codes)
        factors.append(CategoricalVariable(name, tuple(levels.tolist())))
    return RowTransform(row_scales, build_absorber(codes, weights), tuple(factors))


def remove_effects(absorber: Absorber, columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the residuals of `columns` (n, m) on the factors of `absorber`, and the (m, levels) effects."""
    residuals = np.empty(columns.shape, order="F")
    effects = np.empty((columns.shape[1], len(absorber.totals)))
    for index, column in enumerate(columns.T):
        effects[index] = absorber.solve_effects(column)
        np.subtract(column, absorber.sum_effects(effects[index], absorber.codes), out=residuals[:, index])
    return residuals, effects
