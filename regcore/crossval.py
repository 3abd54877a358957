"""Row splits for validation, and the cross-validation routine that all models share.

Rows are shuffled by default. With `groups`, rows that share a label stay in one part. With `times`,
every test row is later than every training row.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.notes import Note

MAX_FOLDS = 1000


@dataclass(frozen=True, eq=False)
class Split:
    """A partition of row indices into `parts`. `test_part` and `train_parts` are indices into `parts`."""

    parts: tuple[IntArray, ...]
    test_part: int
    train_parts: tuple[int, ...]

    @property
    def train(self) -> IntArray:
        return np.sort(np.concatenate([self.parts[part] for part in self.train_parts]))

    @property
    def test(self) -> IntArray:
        return self.parts[self.test_part]


@dataclass(frozen=True, eq=False)
class Folds:
    """An iterable of one `Split` per fold. If `is_time_ordered`, each split trains only on earlier `parts`."""

    parts: tuple[IntArray, ...]
    is_time_ordered: bool
    notes: tuple[Note, ...]

    def __len__(self) -> int:
        return len(self._test_parts)

    def __iter__(self) -> Iterator[Split]:
        for test_part in self._test_parts:
            train_parts = list(range(test_part))
            if not self.is_time_ordered:
                train_parts.extend(range(test_part + 1, len(self.parts)))
            yield Split(self.parts, test_part, tuple(train_parts))

    @property
    def _test_parts(self) -> range:
        # The earliest period has no earlier rows to train on.
        return range(1 if self.is_time_ordered else 0, len(self.parts))


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`errors` has shape (folds, candidates). `mean` and `std_error` are over the folds, as in scikit-learn.

    `best` is the index of the lowest mean, and `one_se` the index of the simplest candidate within one
    standard error of it. A candidate that failed in any fold has a NaN mean and is never selected.
    """

    errors: FloatArray
    mean: FloatArray
    std_error: FloatArray
    best: int
    one_se: int


def assign_folds(
    n: int, count: int = 10, seed: int = 0, *, groups: ArrayLike | None = None, times: ArrayLike | None = None
) -> Folds:
    """Partition `n` rows into `count` folds of nearly equal size, shuffled with `seed`.

    `groups` or `times` has one label per row. With too few rows, groups or times, there are fewer folds and a note.
    """
    if not isinstance(count, Integral) or count < 2:
        raise DataError(f"folds is {count!r}. Use a whole number of at least 2, such as 10.")
    row_units, unit_name = _index_units(n, seed, groups, times)
    unit_sizes = np.bincount(row_units)
    is_time_ordered = times is not None
    fold_count = min(int(count), len(unit_sizes) - 1 if is_time_ordered else len(unit_sizes))
    if fold_count > MAX_FOLDS:
        raise DataError(f"folds is {count:,}, and the limit is {MAX_FOLDS:,}. Use fewer, such as 10.")

    if is_time_ordered:
        period_count = fold_count + 1
        row_parts = _split_contiguous(unit_sizes, np.arange(1, period_count) / period_count)[row_units]
    elif groups is not None:
        row_parts = _assign_balanced_parts(unit_sizes, fold_count)[row_units]
    else:
        row_parts = _assign_shuffled_parts(n, fold_count, seed)

    notes = []
    if fold_count < count:
        message = (
            f"There are only {len(unit_sizes):,} {unit_name}, "
            f"so the number of folds is {fold_count:,} instead of {count:,}."
        )
        notes.append(Note("fewer_folds", message))
    return Folds(_group_rows_by_part(row_parts), is_time_ordered, tuple(notes))


def hold_out(
    n: int, fraction: float = 0.2, seed: int = 0, *, groups: ArrayLike | None = None, times: ArrayLike | None = None
) -> Split:
    """Return a split whose test set is about `fraction` of `n` rows. Neither side is ever empty.

    The test set is random rows or whole `groups`, drawn with `seed`, or the rows with the latest `times`.
    """
    if not 0 < fraction < 1:
        raise DataError(f"The share of rows to hold out is {fraction}. Use a number between 0 and 1, such as 0.2.")
    row_units, _ = _index_units(n, seed, groups, times)
    unit_parts = _split_contiguous(np.bincount(row_units), np.array([1 - fraction]))
    return Split(_group_rows_by_part(unit_parts[row_units]), test_part=1, train_parts=(0,))


def cross_validate(folds: Folds, losses: Callable[[Split], ArrayLike]) -> CrossValidation:
    """Compare candidates, ordered from the simplest to the most flexible, over `folds`.

    `losses` fits on `split.train` alone, preprocessing included, and returns each candidate's mean
    loss on `split.test`, or NaN for a candidate that the training rows cannot support.
    """
    errors = np.array([np.atleast_1d(losses(split)) for split in folds], dtype=np.float64)
    errors[~np.isfinite(errors)] = np.nan
    mean = errors.mean(axis=0)
    if np.isnan(mean).all():
        raise DataError("No model could be fitted in every fold. Use a simpler model or more rows.")
    # hypot avoids overflow: an extrapolation's squared error may be too large to square again.
    deviation_norm = np.asarray(np.hypot.reduce(errors - mean, axis=0, initial=0.0))
    fold_count = len(folds)
    std_error = deviation_norm / np.sqrt(fold_count * (fold_count - 1) if fold_count > 1 else np.nan)
    best = int(np.nanargmin(mean))
    one_se = int(np.argmax(mean <= mean[best] + np.fmax(std_error[best], 0.0)))
    return CrossValidation(errors, mean, std_error, best, one_se)


def _index_units(n: int, seed: int, groups: ArrayLike | None, times: ArrayLike | None) -> tuple[IntArray, str]:
    """Return each row's unit index, and the units' plural name for messages.

    A unit is a set of rows that no split separates. Times are indexed in order, and other units at random.
    """
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise DataError(f"seed is {seed!r}. Use a whole number from 0 to 4,294,967,295.")
    if groups is not None and times is not None:
        raise DataError("Rows can be split by group or by time, but not both. Choose one.")
    if times is not None:
        unit_name = "different times"
        row_units, unit_count = _factorize_labels(times, n, "time", sort=True)
    elif groups is not None:
        unit_name = "groups"
        row_units, unit_count = _factorize_labels(groups, n, "group", sort=False)
    else:
        unit_name = "rows"
        row_units = np.arange(n)
        unit_count = n
    if unit_count < 2:
        raise DataError(f"Validation needs at least 2 {unit_name}: one to learn from and one to check. Add more data.")
    if times is None:
        row_units = np.random.default_rng(seed).permutation(unit_count)[row_units]
    return row_units, unit_name


def _factorize_labels(labels: ArrayLike, n: int, label_name: str, *, sort: bool) -> tuple[IntArray, int]:
    """Return an integer code for each of the `n` `labels`, and the number of distinct labels."""
    codes, distinct_labels = pd.factorize(pd.Series(labels), sort=sort)
    if len(codes) != n or (codes < 0).any():
        raise DataError(
            f"Each of the {n:,} rows needs one {label_name}. Fill in the missing ones or leave those rows out."
        )
    return codes, len(distinct_labels)


def _assign_shuffled_parts(n: int, part_count: int, seed: int) -> IntArray:
    """Return each row's fold in scikit-learn's `KFold(part_count, shuffle=True, random_state=seed)`."""
    row_parts = np.empty(n, np.intp)
    for part, rows in enumerate(np.array_split(np.random.RandomState(seed).permutation(n), part_count)):
        row_parts[rows] = part
    return row_parts


def _assign_balanced_parts(group_sizes: IntArray, part_count: int) -> IntArray:
    """Return each group's part. Greedy: the largest groups first, each to the currently smallest part."""
    group_parts = np.empty(len(group_sizes), np.intp)
    part_sizes = np.zeros(part_count, np.intp)
    for group in np.argsort(-group_sizes, kind="stable"):
        part = part_sizes.argmin()
        group_parts[group] = part
        part_sizes[part] += group_sizes[group]
    return group_parts


def _split_contiguous(unit_sizes: IntArray, row_fractions: FloatArray) -> IntArray:
    """Return each unit's part, with boundaries near the cumulative `row_fractions` and no empty part."""
    unit_count = len(unit_sizes)
    boundaries = np.searchsorted(np.cumsum(unit_sizes) - unit_sizes / 2, row_fractions * unit_sizes.sum())
    # Boundaries are strictly increasing exactly when, minus their own indices, they are nondecreasing.
    offsets = np.arange(len(boundaries))
    boundaries = np.maximum.accumulate(np.clip(boundaries - offsets, 1, unit_count - len(boundaries))) + offsets
    return np.repeat(np.arange(len(boundaries) + 1), np.diff(boundaries, prepend=0, append=unit_count))


def _group_rows_by_part(row_parts: IntArray) -> tuple[IntArray, ...]:
    order = np.argsort(row_parts.astype(np.int16), kind="stable")  # NumPy radix-sorts int16, in linear time.
    return tuple(np.split(order, np.cumsum(np.bincount(row_parts))[:-1]))
