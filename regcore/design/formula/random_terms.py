"""Random terms, such as (x | g), with the design of their effects fitted to the training rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from regcore.design.columns import get_columns
from regcore.design.formula.fitting import fit_formula_design
from regcore.design.formula.parsing import RandomTermSpec
from regcore.design.matrix import Design
from regcore.limits import Limits
from regcore.linalg.arrays import FloatArray


@dataclass(frozen=True)
class RandomTerm:
    """The columns of `design`, with one set of coefficients for each combination of `group_columns`."""

    group_columns: tuple[str, ...]
    design: Design

    @property
    def name(self) -> str:
        return ":".join(self.group_columns)

    def encode_values(self, columns: pd.DataFrame | Mapping[str, pd.Series]) -> dict[str, FloatArray]:
        """Return the encoded inputs of `design` from `columns`: a table, or `ModelFrame.columns`."""
        variables = self.design.variables
        selected = get_columns(columns, variables) if isinstance(columns, pd.DataFrame) else columns
        return {name: variable.encode_column(selected[name]) for name, variable in variables.items()}


def fit_random_term(
    spec: RandomTermSpec,
    columns: Mapping[str, pd.Series],
    *,
    categorical: Collection[str],
    baseline: Mapping[str, object],
    limits: Limits,
) -> RandomTerm:
    """Fit `spec` to the complete `columns`. `categorical`, `baseline` and `limits` are as in `regcore.fit`."""
    design, _, _ = fit_formula_design(spec.effects, columns, categorical=categorical, baseline=baseline, limits=limits)
    return RandomTerm(spec.group_columns, design)
