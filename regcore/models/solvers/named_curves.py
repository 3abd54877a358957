"""Standard curves that start themselves, from a grid over their nonlinear parameters."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regcore.linalg.arrays import FloatArray


@dataclass(frozen=True, kw_only=True)
class NamedCurve:
    """A curve with the `expression` in x and `parameters`, which are in the order of the terms table.

    build_grid: given x, the values to try for each nonlinear parameter.
    needs_nonnegative_x: whether the curve is undefined or has a pole below x = 0.
    normalize: of the sets of values that give the same curve, returns the conventional one.
    """

    title: str
    expression: str
    parameters: tuple[str, ...]
    build_grid: Callable[[FloatArray], Mapping[str, ArrayLike]]
    needs_nonnegative_x: bool = False
    normalize: Callable[[dict[str, float]], dict[str, float]] = dict

    def list_candidates(self, x: FloatArray) -> FloatArray:
        """Return the grid for `x` as rows, with a column for each parameter. Linear parameters are 1."""
        grid = self.build_grid(x)
        return np.array(list(itertools.product(*[np.ravel(grid.get(name, 1.0)) for name in self.parameters])))


def _mirror_values(values: FloatArray) -> FloatArray:
    return np.concatenate([values, -values])


def _build_saturation_grid(x: FloatArray) -> dict[str, ArrayLike]:
    return {"km": np.geomspace(x[x > 0].min() / 30, x.max() * 30, 40)}


def _build_dose_grid(x: FloatArray) -> dict[str, ArrayLike]:
    low = x[x > 0].min()
    slopes = np.geomspace(1, 60, 7) / np.log(x.max() / low)
    return {"ec50": np.geomspace(low / 2, x.max() * 2, 19), "hill": slopes}


def _build_growth_grid(x: FloatArray) -> dict[str, ArrayLike]:
    width = np.ptp(x)
    locations = np.concatenate([np.quantile(x, np.linspace(0, 1, 9)), x.min() + width * np.linspace(-0.4, 1.4, 7)])
    return {"rate": _mirror_values(np.geomspace(1, 100, 7) / width), "midpoint": locations, "inflection": locations}


def _build_power_grid(x: FloatArray) -> dict[str, ArrayLike]:
    return {"exponent": _mirror_values(np.geomspace(0.05, 20, 20))}


def _order_plateaus(values: dict[str, float]) -> dict[str, float]:
    if values["bottom"] <= values["top"]:
        return values
    return values | {"bottom": values["top"], "top": values["bottom"], "hill": -values["hill"]}


NAMED_CURVES = frozendict(
    michaelis_menten=NamedCurve(
        title="Michaelis–Menten",
        expression="vmax * x / (km + x)",
        parameters=("vmax", "km"),
        build_grid=_build_saturation_grid,
        needs_nonnegative_x=True,
    ),
    dose_response=NamedCurve(
        title="Dose–response",
        expression="bottom + (top - bottom) / (1 + (ec50 / x)^hill)",
        parameters=("bottom", "top", "ec50", "hill"),
        build_grid=_build_dose_grid,
        needs_nonnegative_x=True,
        normalize=_order_plateaus,
    ),
    logistic_growth=NamedCurve(
        title="Logistic growth",
        expression="capacity / (1 + exp(-rate * (x - midpoint)))",
        parameters=("capacity", "rate", "midpoint"),
        build_grid=_build_growth_grid,
    ),
    gompertz=NamedCurve(
        title="Gompertz growth",
        expression="capacity * exp(-exp(-rate * (x - inflection)))",
        parameters=("capacity", "rate", "inflection"),
        build_grid=_build_growth_grid,
    ),
    power_law=NamedCurve(
        title="Power law",
        expression="scale * x^exponent",
        parameters=("scale", "exponent"),
        build_grid=_build_power_grid,
        needs_nonnegative_x=True,
    ),
)
