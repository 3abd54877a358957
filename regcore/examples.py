"""The worked examples that lessons open with. Each draws from its own seeded generator, in a fixed order."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from regcore.linalg.arrays import FloatArray


@dataclass(frozen=True)
class GroundTruth:
    """The generating model y = `mean(x)` + `noise(rng, x)`. Each row of a 2-D x is one sample.

    `mean_expression` is `mean` as a NumPy expression in x, for the lessons' standalone scripts.
    """

    mean: Callable[[FloatArray], FloatArray]
    noise: Callable[[np.random.Generator, FloatArray], FloatArray]
    noise_variance: float
    mean_expression: str = ""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with its default `target` and `predictors`, `units` by column, and credit. Generated data have a `truth`."""

    title: str
    frame: pd.DataFrame
    target: str
    predictors: tuple[str, ...]
    units: dict[str, str] = field(default_factory=dict)
    about: str = ""
    source: str = ""
    license: str = ""
    truth: GroundTruth | None = None
    split_by: str | None = None  # A column whose levels are separate data sets, never to be pooled.


def make_gaussian_truth(mean: Callable[[FloatArray], FloatArray], sd: float, mean_expression: str = "") -> GroundTruth:
    """Return the truth with `mean`, written as `mean_expression`, and Gaussian noise of standard deviation `sd`."""
    return GroundTruth(mean, lambda rng, x: rng.normal(0, sd, x.shape), sd**2, mean_expression)


def salary(seed: int = 42, n: int = 60) -> Dataset:
    """Return `n` salaries that are linear in experience, with noise drawn from `seed`."""
    truth = make_gaussian_truth(lambda x: 40 + 8 * x, 8, "40 + 8 * x")
    about = "Generated: salary = 40 + 8 × experience, plus Gaussian noise with standard deviation 8."
    units = {"experience": "years", "salary": "thousand dollars"}
    return _generate_dataset("Salary example", about, units, truth, np.linspace(0, 15, n), np.random.default_rng(seed))


def two_points(seed: int = 60) -> Dataset:
    """Return two points with integer y drawn from `seed`. The default seed gives (1, 2) and (2, 3)."""
    y = np.random.default_rng(seed).integers(1, 10, 2)
    about = f"The points are (1, {y[0]}) and (2, {y[1]}). Another seed gives other whole numbers to check on paper."
    return Dataset("Two points", pd.DataFrame({"x": [1.0, 2.0], "y": y.astype(float)}), "y", ("x",), about=about)


def curved(seed: int = 123, n: int = 80) -> Dataset:
    """Return `n` points around a parabola, with noise drawn from `seed`."""
    truth = make_gaussian_truth(lambda x: 2 + 3 * x - 0.5 * x**2, 3, "2 + 3 * x - 0.5 * x**2")
    about = "Generated: y = 2 + 3x − 0.5x², plus Gaussian noise with standard deviation 3."
    return _generate_dataset(
        "Curved example", about, {"x": "", "y": ""}, truth, np.linspace(-5, 5, n), np.random.default_rng(seed)
    )


def sine(seed: int = 7, n: int = 25) -> Dataset:
    """Return `n` points around one period of a sine, with noise drawn from `seed`."""
    truth = make_gaussian_truth(lambda x: np.sin(2 * np.pi * x), 0.25, "np.sin(2 * np.pi * x)")
    about = "Generated: y = sin 2πx, plus Gaussian noise with standard deviation 0.25."
    return _generate_dataset(
        "Sine example", about, {"x": "", "y": ""}, truth, np.linspace(0, 1, n), np.random.default_rng(seed)
    )


def descent(seed: int = 42, n: int = 100) -> Dataset:
    """Return `n` points around a line, with uniform x and noise drawn from `seed`."""
    rng = np.random.default_rng(seed)
    truth = make_gaussian_truth(lambda x: 3 + 2 * x, 2, "3 + 2 * x")
    about = "Generated: y = 3 + 2x, plus Gaussian noise with standard deviation 2."
    return _generate_dataset("Descent example", about, {"x": "", "y": ""}, truth, rng.uniform(0, 10, n), rng)


def recovery(seed: int = 42, n: int = 50) -> Dataset:
    """Return `n` symptom scores that decay exponentially, with noise drawn from `seed`."""
    truth = make_gaussian_truth(lambda x: 80 * np.exp(-0.18 * x) + 10, 4, "80 * np.exp(-0.18 * x) + 10")
    about = "Generated: symptoms = 80·exp(−0.18 × time) + 10, plus Gaussian noise with standard deviation 4."
    units = {"time": "days", "symptoms": "index points"}
    return _generate_dataset(
        "Recovery example", about, units, truth, np.linspace(0, 20, n), np.random.default_rng(seed)
    )


def outlier(seed: int = 42, n: int = 50, size: float = 10.0) -> Dataset:
    """Return `n` predictions with noise drawn from `seed`, and with `size` added to the last one."""
    actual = np.linspace(0, 10, n)
    prediction = actual + np.random.default_rng(seed).normal(0, 0.5, n)
    prediction[-1] += size
    about = (
        "Generated: predictions that miss by Gaussian noise with standard deviation 0.5, and one that misses by more."
    )
    frame = pd.DataFrame({"actual": actual, "prediction": prediction})
    return Dataset("Outlier example", frame, "prediction", ("actual",), about=about)


def quarterly_sales(seed: int = 42, n: int = 120) -> Dataset:
    """Return `n` rows from `seed` with four predictors, two of which are collinear."""
    rng = np.random.default_rng(seed)
    interest = rng.normal(4, 1, n)
    unemployment = rng.normal(6, 1.5, n)
    gdp = 3 - 0.4 * unemployment + rng.normal(0, 0.5, n)
    advertising = 0.9 * gdp
    sales = 200 - 8 * interest - 5 * unemployment + 15 * gdp + 0.7 * advertising + rng.normal(0, 15, n)
    columns = {"interest": interest, "unemployment": unemployment, "gdp": gdp, "advertising": advertising}
    about = "Generated: sales from four economic indicators, of which advertising is exactly 0.9 × gdp."
    units = {"interest": "%", "unemployment": "%", "gdp": "% growth"}
    frame = pd.DataFrame(columns | {"sales": sales})
    return Dataset("Quarterly sales example", frame, "sales", tuple(columns), units, about)


def rainfall(seed: int = 42, n: int = 200) -> Dataset:
    """Return `n` rainfall amounts from `seed`, censored at zero."""
    rng = np.random.default_rng(seed)
    temperature = rng.normal(22, 5, n)
    pressure = rng.normal(1010, 8, n)
    wind = rng.normal(12, 3, n)
    humidity = rng.uniform(40, 100, n)
    latent_rain = -20 + 0.3 * temperature - 0.05 * pressure + 0.4 * wind + 0.8 * humidity + rng.normal(0, 8, n)
    columns = {"temperature": temperature, "pressure": pressure, "wind": wind, "humidity": humidity}
    about = "Generated: a linear function of the weather plus Gaussian noise, cut off at zero."
    units = {"temperature": "°C", "pressure": "hPa", "wind": "km/h", "humidity": "%", "rain": "mm"}
    frame = pd.DataFrame(columns | {"rain": np.maximum(0, latent_rain)})
    return Dataset("Rainfall example", frame, "rain", tuple(columns), units, about)


def _generate_dataset(
    title: str, about: str, units: dict[str, str], truth: GroundTruth, x: FloatArray, rng: np.random.Generator
) -> Dataset:
    predictor, target = units
    frame = pd.DataFrame({predictor: x, target: truth.mean(x) + truth.noise(rng, x)})
    return Dataset(title, frame, target, (predictor,), units, about, truth=truth)
