"""What the bootstrap and the permutation test share: the independent units, refitting and batching."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.inference.fit_properties import is_time_ordered
from regcore.linalg.arrays import IntArray
from regcore.models.common.covariance import CLUSTER
from regcore.models.parameters import SEED, Parameter, ParameterKind
from regcore.models.result import Fit

type ProgressCallback = Callable[[int, int], object]  # Receives the number of finished steps and the total.

RESAMPLE_COUNT = Parameter(
    name="resample_count", kind=ParameterKind.INTEGER, default=2000, label="Resamples", bounds=(19, 100_000)
)
BATCH_CELLS = 131_072  # One megabyte of float64 stays in the processor's cache.


def create_generator(fit: Fit, resample_count: int, seed: int) -> np.random.Generator:
    """Validate `resample_count`, `seed`, and that the rows of `fit` can be resampled, and return the generator."""
    RESAMPLE_COUNT.validate(resample_count)
    if is_time_ordered(fit):
        raise DataError(
            "This fit allows for correlation between neighboring rows, which resampling would destroy. "
            "Use its own standard errors, or cluster by period instead."
        )
    return np.random.default_rng(SEED.validate(seed))


def iter_batch_sizes(resample_count: int, batch_size: int, progress: ProgressCallback | None) -> Iterator[int]:
    """Yield sizes up to `batch_size` that sum to `resample_count`, and call `progress` after each batch."""
    batch_size = max(batch_size, 1)
    for start in range(0, resample_count, batch_size):
        stop = min(start + batch_size, resample_count)
        yield stop - start
        if progress:
            progress(stop, resample_count)


def find_cluster_codes(fit: Fit, cluster: str | pd.Series | None = None) -> IntArray | None:
    """Return each row's cluster as a code from 0, or None if the rows of `fit` are independent.

    The clusters are `cluster`, or else those of the fit's covariance, or else its outermost random groups.
    """
    model_frame = fit.model_frame
    group_labels = [[model_frame.columns[name] for name in term.group_columns] for term in model_frame.random_terms]
    groups = [_encode_labels(columns) for columns in group_labels]
    if isinstance(cluster, pd.Series):
        index = model_frame.target_column.index
        if not cluster.index.equals(index) and not (cluster.index.is_unique and index.isin(cluster.index).all()):
            raise DataError("cluster lacks rows of the fit. Pass a column of the fitted table, with a unique index.")
        codes = _factorize_labels(cluster if cluster.index.equals(index) else cluster.loc[index])
    elif cluster is not None:
        columns = {str(column.name): column for column in model_frame.auxiliary.values()}
        columns |= {name: pd.Series(values) for name, values in model_frame.values.items()} | dict(model_frame.columns)
        if cluster not in columns:
            raise DataError(f"The fit does not use a column “{cluster}”. Pass its values: cluster=frame[{cluster!r}].")
        codes = _factorize_labels(columns[cluster])
    elif CLUSTER.name in model_frame.auxiliary:
        codes = _factorize_labels(model_frame.auxiliary[CLUSTER.name])
    elif groups:
        codes = min(groups, key=np.max)
    else:
        return None
    if not codes.any():
        raise DataError("There is only one cluster, and resampling needs several. Choose another column.")
    if not all(is_constant_within(codes, group) for group in groups):
        names = format_list(dict.fromkeys(column.name for columns in group_labels for column in columns))
        raise DataError(f"The groups of {names} are crossed, so none can be resampled alone. Use the fit's own tests.")
    return codes


def is_constant_within(values: np.ndarray, codes: IntArray) -> bool:
    """Return whether `values` are equal in all rows that have the same entry of `codes`."""
    by_code = np.empty(codes.max() + 1, values.dtype)
    by_code[codes] = values
    return bool((by_code[codes] == values).all())


def select_repeated_rows(model_frame: ModelFrame, counts: IntArray) -> ModelFrame:
    """Return `model_frame` with each row `counts` times. Each copy of a random group is a group of its own."""
    positions = np.repeat(np.arange(len(counts)), counts)
    resample = model_frame.select_rows(positions)
    copy_numbers = np.arange(len(positions)) - np.repeat(np.cumsum(counts) - counts, counts)
    columns = dict(resample.columns)
    for name in {name for term in model_frame.random_terms for name in term.group_columns}:
        labels = pd.factorize(columns[name])[0] * counts.max() + copy_numbers
        columns[name] = pd.Series(labels, columns[name].index, name=name)
    return replace(resample, columns=columns)


def _encode_labels(columns: list[pd.Series]) -> IntArray:
    codes = np.column_stack([_factorize_labels(column) for column in columns])
    return np.unique(codes, axis=0, return_inverse=True)[1]


def _factorize_labels(labels: pd.Series) -> IntArray:
    """A row without a label is a cluster of its own, as in the clustered covariance."""
    codes, levels = pd.factorize(labels)
    is_unlabeled = codes < 0
    codes[is_unlabeled] = len(levels) + np.arange(is_unlabeled.sum())
    return np.asarray(codes)
