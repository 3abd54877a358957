"""Equal-width binning of a numeric target, and its quantization error."""

from dataclasses import dataclass

import numpy as np

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray, is_constant
from regcore.scores import compute_scores


@dataclass(frozen=True)
class Binned:
    """`rounded` is the midpoint of each row's class. `rmse` is the error that remains if every class is predicted."""

    edges: FloatArray
    counts: IntArray
    rounded: FloatArray
    rmse: float

    @property
    def width(self) -> float:
        return float(self.edges[1] - self.edges[0])


def bin_target(y: FloatArray, classes: int) -> Binned:
    """Divide the range of `y` into `classes` equal bins. Each includes its lower edge, and the last also its upper."""
    if classes < 1:
        raise DataError(f"classes is {classes}. Use 1 or more.")
    if is_constant(y):
        raise DataError("The target has only one value, so it cannot be cut into classes. Choose another target.")
    edges = np.linspace(y.min(), y.max(), classes + 1)
    bin_indices = edges[1:-1].searchsorted(y, side="right")
    midpoints = (edges[bin_indices] + edges[bin_indices + 1]) / 2
    return Binned(edges, np.bincount(bin_indices, minlength=classes), midpoints, compute_scores(y, midpoints).rmse)
