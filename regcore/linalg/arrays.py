"""Array types, and row blocks that keep large computations inside the processor's cache."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)

_BLOCK_CELLS = 131_072  # One megabyte of float64.
_MIN_BLOCK_ROWS = 1024
_MAX_BLOCK_ROWS = 16_384
_MIN_SAFE_NORM = 1e-150  # The square of a smaller norm is close to underflow.


def iter_row_blocks(row_count: int, column_count: int = 1) -> Iterator[slice]:
    """Cover `row_count` rows with slices of about a megabyte each, given `column_count` floats in a row."""
    cached_rows = min(_MAX_BLOCK_ROWS, _BLOCK_CELLS // max(column_count, 1))
    # A blockwise QR factorization carries a square triangle into each block, so blocks must be taller than wide.
    block_size = max(_MIN_BLOCK_ROWS, 4 * column_count, cached_rows)
    return (slice(start, start + block_size) for start in range(0, row_count, block_size))


def apply_blockwise(function: Callable[..., Sequence[FloatArray]], *columns: FloatArray) -> Sequence[FloatArray]:
    """Return `function(*columns)` without full-length temporary arrays. `function` must act on each row independently."""
    row_count = len(columns[0])
    row_blocks = list(iter_row_blocks(row_count))
    if len(row_blocks) < 2:
        return function(*columns)
    outputs: list[FloatArray] = []
    for rows in row_blocks:
        block_outputs = function(*[column[rows] for column in columns])
        if not outputs:
            outputs = list(np.empty((len(block_outputs), row_count)))
        for output, block_output in zip(outputs, block_outputs, strict=True):
            output[rows] = block_output
    return outputs


def compute_hypot(*components: FloatArray | float) -> FloatArray:
    """Return the elementwise Euclidean norm of `components`.

    `np.hypot` is ten times slower, so it is used only when the squares overflow or underflow.
    """
    with np.errstate(over="ignore"):
        norms = np.sqrt(sum(component * component for component in components))
    if norms.min(initial=1.0) > _MIN_SAFE_NORM and norms.max(initial=1.0) < np.inf:
        return np.asarray(norms)
    return np.asarray(np.hypot.reduce(np.broadcast_arrays(*components), axis=0, initial=0.0))


def is_constant(values: FloatArray) -> bool:
    """Return whether `values` differ by rounding error at most, as 0.1 + 0.2 and 0.3 do."""
    return is_constant_range(float(values.min()), float(values.max()))


def is_constant_range(low: float, high: float) -> bool:
    """Return whether the minimum `low` and the maximum `high` differ by rounding error at most."""
    return high - low <= 2 * EPSILON * max(abs(low), abs(high))
