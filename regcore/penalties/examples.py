"""Synthetic data sets on which penalties matter. Each draws `n` rows from its own generator, seeded with `seed`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regcore.errors import DataError
from regcore.examples import Dataset
from regcore.linalg.arrays import FloatArray

PAIR_WEIGHTS = (2.6, 0.7)
PAIR_CORRELATION = 0.5


@dataclass(frozen=True, eq=False)
class LinearDataset(Dataset):
    """Data generated as y = x·`coefficients` + Gaussian noise with standard deviation `noise_sd`."""

    coefficients: tuple[float, ...] = ()
    noise_sd: float = 0.0


def generate_two_predictors(seed: int = 0, n: int = 20) -> Dataset:
    """Return `n` rows from `seed` with correlation PAIR_CORRELATION and least-squares weights PAIR_WEIGHTS."""
    draws = pd.DataFrame(np.random.default_rng(seed).normal(0, 3, (n, 3)), columns=["x₁", "x₂", "y"])
    about = (
        "Generated: two standardized predictors and Gaussian noise, arranged to have exactly the correlation and "
        "the least-squares coefficients that you set."
    )
    return Dataset("Two predictors", reshaped(draws, PAIR_WEIGHTS, PAIR_CORRELATION), "y", ("x₁", "x₂"), about=about)


def reshaped(frame: pd.DataFrame, weights: Sequence[float], correlation: float) -> pd.DataFrame:
    """Transform `frame`, two predictors and a target, to have these least-squares `weights` and the same residuals.

    The new predictors are standardized, and their sample correlation is exactly `correlation`.
    """
    if frame.shape[1] != 3 or len(frame) < 4 or not abs(correlation) < 1:
        raise DataError("Reshaping needs three columns, at least 4 rows, and a correlation strictly between −1 and 1.")
    q, r = np.linalg.qr(np.column_stack([np.ones(len(frame)), frame.to_numpy(float)]))
    z1, z2 = (q[:, 1:3] * np.copysign(len(frame) ** 0.5, r.diagonal()[1:3])).T
    residuals = q[:, 3] * r[3, 3]
    x = np.column_stack([z1, correlation * z1 + (1 - correlation**2) ** 0.5 * z2])
    y = x @ np.asarray(weights) + residuals
    return pd.DataFrame(np.column_stack([x, y]), frame.index, frame.columns)


def generate_sparse(seed: int = 0, n: int = 40) -> LinearDataset:
    """Return `n` rows from `seed` of 12 independent predictors, 3 with nonzero coefficients."""
    rng = np.random.default_rng(seed)
    about = "12 independent predictors, of which only x1, x2 and x3 matter"
    return _build_dataset("Three of twelve matter", about, _to_frame(rng.normal(size=(n, 12))), [3, -2, 1.5], 2, rng)


def generate_correlated_groups(seed: int = 0, n: int = 50) -> LinearDataset:
    """Return `n` rows from `seed` of three groups of three predictors, with correlation 0.98 within a group."""
    rng = np.random.default_rng(seed)
    group_factors = np.repeat(rng.normal(size=(n, 3)), 3, axis=1)
    x = 0.98**0.5 * group_factors + 0.02**0.5 * rng.normal(size=group_factors.shape)
    frame = pd.DataFrame(x, columns=[f"{group}{member}" for group in "abc" for member in "123"])
    about = "three groups of three predictors, with correlation 0.98 inside a group. Only groups a and b matter"
    return _build_dataset("Correlated groups", about, frame, [1.5] * 3 + [-1] * 3, 2, rng)


def generate_wide(seed: int = 0, n: int = 30) -> LinearDataset:
    """Return `n` rows from `seed` of 40 independent predictors, 3 with nonzero coefficients."""
    rng = np.random.default_rng(seed)
    about = f"{n} rows of 40 independent predictors, of which only x1, x2 and x3 matter"
    frame = _to_frame(rng.normal(size=(n, 40)))
    return _build_dataset("More predictors than rows", about, frame, [3, -2, 1.5], 1.5, rng)


def generate_weak_signal(seed: int = 0, n: int = 12) -> LinearDataset:
    """Return `n` rows from `seed` of one predictor that explains about a third of the variance."""
    rng = np.random.default_rng(seed)
    return _build_dataset("A weak signal", f"{n} rows of y = x", pd.DataFrame({"x": rng.normal(size=n)}), [1], 1.5, rng)


def _to_frame(x: FloatArray) -> pd.DataFrame:
    return pd.DataFrame(x, columns=[f"x{column + 1}" for column in range(x.shape[1])])


def _build_dataset(
    title: str,
    about: str,
    x: pd.DataFrame,
    leading_coefficients: Sequence[float],
    noise_sd: float,
    rng: np.random.Generator,
) -> LinearDataset:
    """Append a target to `x`. The coefficients after `leading_coefficients` are 0."""
    coefficients = np.zeros(x.shape[1])
    coefficients[: len(leading_coefficients)] = leading_coefficients
    frame = x.assign(y=x.to_numpy() @ coefficients + rng.normal(0, noise_sd, len(x)))
    about = f"Generated: {about}, with Gaussian noise of standard deviation {noise_sd:g}."
    return LinearDataset(
        title, frame, "y", tuple(x.columns), about=about, coefficients=tuple(coefficients.tolist()), noise_sd=noise_sd
    )
