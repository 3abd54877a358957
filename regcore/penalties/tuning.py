"""Selection of the penalty by cross-validation, with centering and scaling refitted in each fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from regcore.crossval import CrossValidation, Folds, Split, cross_validate
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray
from regcore.penalties.condensed import compute_origin, compute_triangular_factor, condense_factors
from regcore.penalties.conventions import validate_penalties
from regcore.penalties.paths import Path, penalty_grid, solve_path


@dataclass(frozen=True, eq=False)
class Tuning:
    """The `path` on all rows, with descending penalties, and the `validation` MSE at each."""

    path: Path
    validation: CrossValidation


def tune(
    x: FloatArray,
    y: FloatArray,
    folds: Folds,
    mix: float,
    penalties: ArrayLike | None = None,
    *,
    standardize: bool = True,
    intercept: bool = True,
) -> Tuning:
    """Cross-validate the fit of `y` on `x` with `mix` over `folds`, at `penalties` or by default `penalty_grid`.

    `standardize` and `intercept` are as in `condense`.
    """
    origin = compute_origin(x, y, intercept=intercept)
    factors = _factorize_parts(x, y, folds, origin)
    build_problem = partial(condense_factors, origin=origin, standardize=standardize, intercept=intercept)
    full_problem = build_problem(factors, len(y))
    grid = penalty_grid(full_problem, mix) if penalties is None else np.sort(validate_penalties(penalties))[::-1]

    def compute_losses(split: Split) -> FloatArray:
        row_count = sum(len(split.parts[part]) for part in split.train_parts)
        problem = build_problem([factors[part] for part in split.train_parts], row_count)
        slopes = solve_path(problem, grid, mix).coefficients
        test_factor = factors[split.test_part]
        centered = test_factor[:, 1:] - test_factor[:, :1] * problem.shift
        with np.errstate(over="ignore"):  # `cross_validate` excludes a candidate with an infinite loss.
            return np.asarray(((centered[:, -1] - slopes @ centered[:, :-1].T) ** 2).sum(axis=1) / len(split.test))

    return Tuning(solve_path(full_problem, grid, mix), cross_validate(folds, compute_losses))


def _factorize_parts(x: FloatArray, y: FloatArray, folds: Folds, origin: FloatArray) -> list[FloatArray]:
    """Return one triangular factor per part of `folds`. No later step depends on the number of rows."""
    order = np.concatenate(folds.parts)
    if len(order) != len(y):
        raise DataError(f"The folds are for {len(order):,} rows, but there are {len(y):,}. Assign them again.")
    boundaries = np.cumsum([len(part) for part in folds.parts])[:-1]
    # A single gather in storage order reads the matrix once; one gather per part would read it once per part.
    reordered = x.T.take(order, axis=1).T if x.flags.f_contiguous else x.take(order, axis=0)
    parts = zip(np.split(reordered, boundaries), np.split(y[order], boundaries), strict=True)
    return [compute_triangular_factor(x_part, y_part, origin) for x_part, y_part in parts]
