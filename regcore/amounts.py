"""Five prediction methods for a nonnegative target with many zeros, and the concentration of such a target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from regcore.api import fit
from regcore.design.variables import MAX_MAGNITUDE
from regcore.linalg.arrays import FloatArray
from regcore.models.result import Fit
from regcore.notes import Note

# By method: the model's name, and the column of its prediction table.
METHODS = frozendict(
    ols=("ols", "fitted"),
    plain=("log1p", "plain"),
    smeared=("log1p", "fitted"),
    tweedie=("tweedie", "fitted"),
    hurdle=("hurdle", "fitted"),
)
_HURDLE_FACTORS = frozendict(probability=("hurdle", "probability"), amount=("hurdle", "amount"))


@dataclass(frozen=True, eq=False)
class AmountModels:
    """`fits` maps each model's name to its fit of `target` on `predictors`, over the rows of `frame`."""

    frame: pd.DataFrame
    target: str
    predictors: Sequence[str]
    fits: dict[str, Fit]

    @property
    def notes(self) -> list[Note]:
        """The notes of all fits, without duplicates."""
        return list(dict.fromkeys(note for result in self.fits.values() for note in result.notes))

    def with_power(self, power: float) -> Self:
        """Return a copy whose Tweedie model is refitted with variance `power`. The other fits are reused."""
        tweedie = fit(self.frame, self.target, self.predictors, "tweedie", power=power)
        return replace(self, fits=self.fits | {"tweedie": tweedie})

    def predict(self, frame: pd.DataFrame, only: str | None = None) -> dict[str, FloatArray]:
        """Predict the rows of `frame` by each of `METHODS`, plus the hurdle model's `probability` and `amount`.

        `only` restricts the result to one method.
        """
        sources = {only: METHODS[only]} if only else {**METHODS, **_HURDLE_FACTORS}
        model_names = {model_name for model_name, _ in sources.values()}
        tables = {model_name: self.fits[model_name].predict(frame) for model_name in model_names}
        predictions = {}
        for method, (model_name, column) in sources.items():
            values = tables[model_name][column].to_numpy()
            # A log link far outside the data can give a value whose square overflows, which cannot be scored.
            predictions[method] = np.where(np.abs(values) <= MAX_MAGNITUDE, values, np.nan)
        return predictions


def fit_amounts(frame: pd.DataFrame, target: str, predictors: Sequence[str], power: float = 1.5) -> AmountModels:
    """Fit `target` on `predictors` in `frame` by least squares, log1p, hurdle, and Tweedie with variance `power`."""
    fits = {model_name: fit(frame, target, predictors, model_name) for model_name in ("ols", "log1p", "hurdle")}
    return AmountModels(frame, target, predictors, fits).with_power(power)


def share_of_total(y: FloatArray) -> FloatArray:
    """Return the fraction of the sum of `y` in its 0, 1, …, n largest values. All are NaN if the sum is 0."""
    cumulative_sums = np.append(0.0, np.cumsum(np.sort(y)[::-1]))
    return cumulative_sums / (cumulative_sums[-1] or np.nan)
