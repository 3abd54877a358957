"""Synthetic data with a known conditional mean: Y = f(X) + ε, where E[ε | X] = 0."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd

from regcore.errors import DataError
from regcore.examples import Dataset, GroundTruth
from regcore.linalg.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class MeanFunction:
    """f(x), with its `formula` as learners read it."""

    formula: str
    evaluate: Callable[[FloatArray], FloatArray]


class NoiseKind(StrEnum):
    GAUSSIAN = "gaussian"
    HEAVY_TAILED = "heavy"
    FUNNEL = "funnel"
    AUTOCORRELATED = "autocorrelated"


MEAN_FUNCTIONS = frozendict(
    line=MeanFunction("1 + 0.8x", lambda x: 1 + 0.8 * x),
    quadratic=MeanFunction("1 + 0.3(x − 5)²", lambda x: 1 + 0.3 * (x - 5) ** 2),
    sine=MeanFunction("5 + 4·sin x", lambda x: 5 + 4 * np.sin(x)),
    decay=MeanFunction("1 + 8·exp(−0.5x)", lambda x: 1 + 8 * np.exp(-0.5 * x)),
    step=MeanFunction("2 below x = 4 and 8 from there on", lambda x: np.where(x < 4, 2.0, 8.0)),
)
# Inclusive bounds of the numeric fields of `GeneratorSpec`.
FIELD_BOUNDS: frozendict[str, tuple[float, float]] = frozendict(
    noise_sd=(0, 3),
    row_count=(5, 600),
    x_max=(5, 15),
    group_count=(1, 3),
    outlier_rate=(0, 0.2),
    seed=(0, 10**9),
)

GROUP_LABELS = ("A", "B", "C")
GROUP_SPACING = 4.0  # The difference between the means of adjacent groups.
OUTLIER_SHIFT = 5.0  # In standard deviations of the noise, with a random sign.
_T_DF = 3  # The smallest integer for which Student's t has a finite variance.
_LAG_1_CORRELATION = 0.9
_FUNNEL_RMS = math.sqrt(0.01 + 0.1 + 1 / 3)  # The root mean square of 0.1 + U, for U uniform on [0, 1].


@dataclass(frozen=True)
class GeneratorSpec:
    """The parameters of a sample. x is uniform on [0, `x_max`], and `outlier_rate` is the share of outliers.

    The order of the fields is a stored format: see `url_value`.
    """

    shape: str = "line"
    noise_kind: str = NoiseKind.GAUSSIAN
    noise_sd: float = 1.0
    row_count: int = 100
    x_max: float = 10.0
    group_count: int = 1
    outlier_rate: float = 0.0
    seed: int = 1

    def __post_init__(self) -> None:
        if self.shape not in MEAN_FUNCTIONS:
            raise DataError(f"shape is {self.shape!r}. Use one of: {', '.join(MEAN_FUNCTIONS)}.")
        if self.noise_kind not in NoiseKind:
            raise DataError(f"noise_kind is {self.noise_kind!r}. Use one of: {', '.join(NoiseKind)}.")
        for name, (low, high) in FIELD_BOUNDS.items():
            value = getattr(self, name)
            if not low <= value <= high:
                raise DataError(f"{name} is {value}. Use a value from {low} to {high}.")

    @classmethod
    def parse_url_value(cls, text: str) -> Self:
        """Return the specification whose `url_value` is `text`. Raise ValueError if `text` is malformed."""
        shape, noise_kind, noise_sd, row_count, x_max, group_count, outlier_rate, seed = text.split("_")
        return cls(
            shape,
            noise_kind,
            float(noise_sd),
            int(row_count),
            float(x_max),
            int(group_count),
            float(outlier_rate),
            int(seed),
        )

    @property
    def url_value(self) -> str:
        return "_".join(map(str, astuple(self)))

    @property
    def outlier_count(self) -> int:
        """The number of outliers in the sample: the nearest to `outlier_rate` of its rows."""
        return math.floor(round(self.outlier_rate * self.row_count, 9) + 0.5)

    @property
    def group_offsets(self) -> FloatArray:
        return GROUP_SPACING * (np.arange(self.group_count) - (self.group_count - 1) / 2)

    @property
    def error_variance(self) -> float:
        """Var(ε) over all x: the noise, the outliers and the group offsets."""
        return self._compute_error_variance(self.noise_sd)

    def compute_mean(self, x: FloatArray) -> FloatArray:
        """Return f at each `x`."""
        return MEAN_FUNCTIONS[self.shape].evaluate(x)

    def compute_noise_sd(self, x: FloatArray) -> FloatArray:
        """Return the noise's standard deviation at each `x`, excluding outliers. Its root mean square is `noise_sd`."""
        if self.noise_kind == NoiseKind.FUNNEL:
            return self.noise_sd * np.abs((0.1 + x / self.x_max) / _FUNNEL_RMS)
        return np.full_like(x, self.noise_sd, dtype=float)

    def compute_conditional_mean(self, x: float) -> float:
        """Return E[Y | `x`]."""
        return float(self.compute_mean(np.array(x)))

    def compute_conditional_variance(self, x: float) -> float:
        """Return Var(Y | `x`), which is the smallest expected squared error of any prediction there."""
        return self._compute_error_variance(float(self.compute_noise_sd(np.array(x))))

    def _compute_error_variance(self, noise_sd: float) -> float:
        return noise_sd**2 * (1 + self.outlier_rate * OUTLIER_SHIFT**2) + float(self.group_offsets.var())


@dataclass(frozen=True)
class RandomDraws:
    """The random components of a sample, which do not depend on `noise_sd`."""

    x: FloatArray
    unit_noise: FloatArray
    group_codes: IntArray

    def compute_errors(self, spec: GeneratorSpec) -> FloatArray:
        """Return ε for each row, at the noise level of `spec`."""
        return spec.compute_noise_sd(self.x) * self.unit_noise + spec.group_offsets[self.group_codes]


def draw_sample(
    spec: GeneratorSpec, x: FloatArray | None = None, rng: np.random.Generator | None = None
) -> RandomDraws:
    """Draw the sample of `spec`, or new errors at the given `x`, from `rng` (default: seeded by `spec.seed`).

    Each component has its own random stream, so changing one field leaves the other components unchanged.
    The sample has exactly `spec.outlier_count` outliers. A new error is one with probability `spec.outlier_rate`.
    """
    x_rng, noise_rng, tail_rng, outlier_rng, group_rng = (rng or np.random.default_rng(spec.seed)).spawn(5)
    is_new_draw = x is not None
    if x is None:
        x = x_rng.uniform(0, spec.x_max, spec.row_count)
    noise = noise_rng.standard_normal(x.shape)
    if spec.noise_kind == NoiseKind.HEAVY_TAILED:
        noise *= np.sqrt((_T_DF - 2) / tail_rng.chisquare(_T_DF, x.shape))
    elif spec.noise_kind == NoiseKind.AUTOCORRELATED:
        order = np.argsort(x, axis=-1, kind="stable")
        series = np.take_along_axis(noise, order, -1)
        innovation_scale = math.sqrt(1 - _LAG_1_CORRELATION**2)
        for index in range(1, x.shape[-1]):
            series[..., index] = _LAG_1_CORRELATION * series[..., index - 1] + innovation_scale * series[..., index]
        np.put_along_axis(noise, order, series, -1)
    uniform = outlier_rng.uniform(-1, 1, x.shape)
    magnitudes = np.abs(uniform)
    is_outlier = magnitudes < spec.outlier_rate if is_new_draw else magnitudes.argsort().argsort() < spec.outlier_count
    noise += OUTLIER_SHIFT * np.sign(uniform) * is_outlier
    return RandomDraws(x, noise, group_rng.uniform(0, spec.group_count, x.shape).astype(np.intp))


def draw_conditional_sample(spec: GeneratorSpec, x: float, count: int) -> RandomDraws:
    """Draw `count` observations at `x`, independent of each other and of the sample of `spec`."""
    draws = draw_sample(spec, np.full((count, 1), x), np.random.default_rng([spec.seed, 1]))
    return RandomDraws(draws.x.ravel(), draws.unit_noise.ravel(), draws.group_codes.ravel())


def generate_dataset(spec: GeneratorSpec) -> Dataset:
    """Return the sample of `spec`, sorted by x."""
    draws = draw_sample(spec)
    columns = {"x": draws.x, "y": spec.compute_mean(draws.x) + draws.compute_errors(spec)}
    if spec.group_count > 1:
        columns["group"] = np.array(GROUP_LABELS)[draws.group_codes]
    order = np.argsort(draws.x)
    frame = pd.DataFrame({name: values[order] for name, values in columns.items()})
    truth = GroundTruth(
        spec.compute_mean, lambda rng, x: draw_sample(spec, x, rng).compute_errors(spec), spec.error_variance
    )
    about = f"The true mean of y is {MEAN_FUNCTIONS[spec.shape].formula}. Seed {spec.seed}."
    return Dataset("Generated data", frame, "y", ("x",), about=about, truth=truth)


def compute_conditional_density(spec: GeneratorSpec, x: float, y_grid: FloatArray) -> FloatArray:
    """Return the density of Y given `x` under `spec`, on the evenly spaced `y_grid`.

    The density is a mixture over groups and outlier signs. Each component is at least one grid step wide.
    """
    noise_sd = float(spec.compute_noise_sd(np.array(x)))
    outlier_offsets = OUTLIER_SHIFT * noise_sd * np.array([0, -1, 1])
    centers = spec.compute_conditional_mean(x) + spec.group_offsets[:, None] + outlier_offsets
    weights = np.array([1 - spec.outlier_rate, spec.outlier_rate / 2, spec.outlier_rate / 2]) / spec.group_count
    scale = max(noise_sd, float(y_grid[1] - y_grid[0]))
    z = (y_grid[:, None, None] - centers) / scale
    if spec.noise_kind == NoiseKind.HEAVY_TAILED:
        components = 2 / (math.pi * (1 + z**2) ** 2)  # Student's t with 3 degrees of freedom, scaled to variance 1.
    else:
        components = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray((components * weights).sum(axis=(1, 2)) / scale)


def compute_expected_risk(spec: GeneratorSpec, x: float, predictions: FloatArray) -> FloatArray:
    """Return E[(Y − c)² | `x`] = Var(Y | x) + (f(x) − c)² under `spec`, for each c in `predictions`."""
    return spec.compute_conditional_variance(x) + (spec.compute_conditional_mean(x) - predictions) ** 2


def compute_empirical_risk(observed: FloatArray, predictions: FloatArray) -> FloatArray:
    """Return the mean squared error over `observed` of each constant in `predictions`."""
    return np.asarray(((observed - predictions[:, None]) ** 2).mean(axis=1))


def compute_binned_means(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the means of `x` and `y` in equal-count bins of `x`: a nonparametric estimate of f."""
    bin_count = min(len(x), round(1.5 * len(x) ** (1 / 3)))
    bins = np.array_split(np.argsort(x, kind="stable"), bin_count)
    return np.array([x[rows].mean() for rows in bins]), np.array([y[rows].mean() for rows in bins])


def compute_signal_fraction(spec: GeneratorSpec, x: FloatArray) -> float:
    """Return the fraction of Var(Y) that f explains at these `x` under `spec`, or NaN if Var(Y) is 0."""
    signal_variance = float(spec.compute_mean(x).var())
    total_variance = signal_variance + spec.error_variance
    return signal_variance / total_variance if total_variance else math.nan
