"""Permutation importance: the rise in mean squared error when one predictor's values are shuffled among the rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from regcore.linalg.arrays import FloatArray, IntArray
from regcore.models.parameters import Parameter, ParameterKind

REPEAT_COUNT = Parameter(name="repeat_count", kind=ParameterKind.INTEGER, default=5, label="Shuffles", bounds=(2, 1000))


def measure_importance(
    predict_shuffled: Callable[[str | None, IntArray], FloatArray],
    y: FloatArray,
    names: Sequence[str],
    repeat_count: int,
    generator: np.random.Generator,
    progress: Callable[[int, int], object] | None = None,
) -> pd.DataFrame:
    """Return `importance` and `spread` for each of `names`, over `repeat_count` shuffles drawn by `generator`.

    `predict_shuffled(name, order)` predicts `y` with the predictor `name`, if not None, taken in `order`.
    `progress` is called after each predictor.
    """

    def compute_error(name: str | None) -> float:
        return float(np.mean((y - predict_shuffled(name, generator.permutation(len(y)))) ** 2))

    baseline = compute_error(None)
    increases = np.empty((len(names), repeat_count))
    for index, name in enumerate(names):
        increases[index] = [compute_error(name) - baseline for _ in range(repeat_count)]
        if progress:
            progress(index + 1, len(names))
    spread = np.hypot.reduce(increases - increases.mean(axis=1, keepdims=True), axis=1) / np.sqrt(repeat_count - 1)
    return pd.DataFrame({"importance": increases.mean(axis=1), "spread": spread}, pd.Index(names, name="predictor"))
