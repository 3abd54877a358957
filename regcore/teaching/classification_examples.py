"""Synthetic data sets with a binary target.

Each function generates `n` rows from `seed`. Links store only the seed, so the order of the draws must not change.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from regcore.examples import Dataset
from regcore.linalg.arrays import FloatArray


def generate_exam(seed: int = 42, n: int = 120) -> Dataset:
    """Generate `n` rows from `seed`, with one predictor and overlapping classes."""
    rng = np.random.default_rng(seed)
    study = rng.uniform(0, 10, n)
    frame = pd.DataFrame({"study": study, "result": _sample_labels(rng, study - 5, "pass", "fail")})
    description = "Generated: each student passes by chance, with log-odds of −5 + 1 × hours of study."
    return Dataset("Exam example", frame, "result", ("study",), {"study": "hours"}, description)


def generate_large_exam(seed: int = 42) -> Dataset:
    """Generate enough exam rows from `seed` for a stable pass rate in each calibration bin."""
    return replace(generate_exam(seed, 600), title="Large exam example")


def generate_study_habits(seed: int = 42, n: int = 300) -> Dataset:
    """Generate `n` rows from `seed`, with positive, negative and zero coefficients."""
    rng = np.random.default_rng(seed)
    study = rng.uniform(0, 10, n)
    sleep = rng.normal(7, 1, n)
    gaming = rng.uniform(0, 4, n)
    columns = {"study": study, "sleep": sleep, "gaming": gaming, "commute": rng.uniform(0, 2, n)}
    result = _sample_labels(rng, -7.5 + study + 0.5 * sleep - 0.5 * gaming, "pass", "fail")
    description = (
        "Generated: the log-odds of passing are −7.5 + study + 0.5 × sleep − 0.5 × gaming. The commute plays no part."
    )
    frame = pd.DataFrame(columns | {"result": result})
    units = dict.fromkeys(columns, "hours")
    return Dataset("Study habits example", frame, "result", tuple(columns), units, description)


def generate_tutoring(seed: int = 42, n: int = 120) -> Dataset:
    """Generate `n` rows from `seed`, with quasi-complete separation: one predictor determines some rows' class."""
    rng = np.random.default_rng(seed)
    study = rng.uniform(0, 10, n)
    sleep = rng.normal(7, 1, n)
    tutored = (np.arange(n) % 10 == 0).astype(int)
    result = _sample_labels(rng, np.where(tutored, np.inf, study - 5 + 0.5 * (sleep - 7)), "pass", "fail")
    columns = {"study": study, "sleep": sleep, "tutored": tutored}
    description = (
        "Generated: the log-odds of passing are −8.5 + study + 0.5 × sleep, "
        "but every tenth student is tutored and passes."
    )
    frame = pd.DataFrame(columns | {"result": result})
    units = {"study": "hours", "sleep": "hours"}
    return Dataset("Tutoring example", frame, "result", tuple(columns), units, description)


def generate_machine_parts(seed: int = 42, n: int = 100) -> Dataset:
    """Generate `n` rows from `seed`, with a circular decision boundary."""
    rng = np.random.default_rng(seed)
    length = rng.uniform(-3, 3, n)
    width = rng.uniform(-3, 3, n)
    quality = _sample_labels(rng, 4 - 0.8 * ((length - 0.5) ** 2 + (width - 0.3) ** 2), "good", "bad")
    description = (
        "Generated: a part is good by chance, with log-odds of 4 − 0.8 × its squared distance from (0.5, 0.3)."
    )
    return _build_parts_dataset("Machine parts example", length, width, quality, description)


def generate_separated_parts(seed: int = 42, n: int = 24) -> Dataset:
    """Generate `n` rows from `seed`, with complete separation by a straight line."""
    rng = np.random.default_rng(seed)
    signs = np.where(np.arange(n) % 2, 1.0, -1.0)
    normal = signs * rng.uniform(0.4, 1.6, n)
    tangent = rng.uniform(-1.8, 1.8, n)
    quality = np.where(signs < 0, "good", "bad")
    description = "Generated: a part is good exactly when its two errors add up to less than zero."
    return _build_parts_dataset("Separated example", normal + tangent, normal - tangent, quality, description)


def _sample_labels(rng: np.random.Generator, log_odds: FloatArray, positive: str, negative: str) -> np.ndarray:
    return np.where(rng.uniform(size=len(log_odds)) < special.expit(log_odds), positive, negative)


def _build_parts_dataset(
    title: str, length: FloatArray, width: FloatArray, quality: np.ndarray, description: str
) -> Dataset:
    columns = {"length error": length, "width error": width}
    frame = pd.DataFrame(columns | {"quality": quality})
    return Dataset(title, frame, "quality", tuple(columns), dict.fromkeys(columns, "mm"), description)
