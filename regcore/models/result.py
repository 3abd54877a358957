"""`Fit`, the result of every model. It is plain data, without closures, so it can be pickled."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks
from scipy import special

from regcore.design import Design, EncodedColumns, ModelFrame, NumericVariable, get_column
from regcore.errors import DataError
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.models.base import ModelDefinition
from regcore.models.links import IDENTITY, Link
from regcore.models.spec import ModelSpec
from regcore.notes import Note

# A prediction block fits in the CPU cache, yet amortizes the cost of one call for each column.
_MAX_BLOCK_ROWS = 16_384
_MAX_BLOCK_CELLS = 1_000_000
_STRING_DTYPE = pd.StringDtype(na_value=np.nan)
_TERM_COLUMNS = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """A block of `count` rows to predict: the encoded predictors, all finite, and the offset if the model has one."""

    values: EncodedColumns
    count: int
    offset: FloatArray | None = None
    auxiliary: EncodedColumns = frozendict()  # From `Fit.encode_auxiliary`.


class Predictor(Protocol):
    """The fitted function of a model. Implementations are module-level dataclasses, which can be pickled."""

    def predict(self, rows: EncodedRows, level: float) -> Mapping[str, Any]:
        """Return `fitted` and any further columns for `rows`, with intervals at `level`.

        An optional `extrapolated` mask flags rows in addition to those outside the predictors' ranges.
        """


# Maps contrasts (r, q) to the denominator degrees of freedom of their joint test, and a factor on its Wald F.
type DfFunction = Callable[[FloatArray], tuple[float, float]]


@dataclass(frozen=True, eq=False)
class BasisEstimates:
    """The `coefficients` (q,) and `covariance_root` (q, k) on the design's basis columns, where tests stay accurate.

    Each equation has one block of all the columns. Thresholds replace the intercept of an ordinal model.

    null_space: (q, m), the directions that the data do not determine.
    compute_df: for a covariance whose degrees of freedom depend on the contrast.
    unknown_variance: (q, m), the directions that are estimated but have no standard error.
    """

    coefficients: FloatArray
    covariance_root: FloatArray
    null_space: FloatArray
    compute_df: DfFunction | None = None
    unknown_variance: FloatArray | None = None


@dataclass(frozen=True, eq=False)
class TermEstimates:
    """The estimates (p,) of the named terms, and the inputs of any Wald test on them.

    covariance_root: R (p, k), where R·Rᵀ is the covariance, or None if there is none. A term without a standard error
        has a row of NaN. A root stays representable in units where the covariance itself would overflow.
    df: the degrees of freedom of the t distribution, for all terms or by term. Infinity gives z tests.
    basis: the same estimates in the design's basis, for `regcore.inference`. A curve has none.
    classical_root: the root of the model-based covariance, if `covariance_root` is that of another estimator.
    """

    names: Sequence[str]
    values: FloatArray
    covariance_root: FloatArray | None = None
    df: float | FloatArray = math.inf
    basis: BasisEstimates | None = None
    classical_root: FloatArray | None = field(default=None, kw_only=True)

    def compute_standard_errors(self) -> FloatArray:
        """Return each term's standard error. One that is 0 or infinite supports no test, and is NaN."""
        if self.covariance_root is None:
            return np.full(len(self.names), np.nan)
        with np.errstate(over="ignore"):
            errors = np.hypot.reduce(self.covariance_root, axis=1, initial=0.0)
        return np.where((errors > 0) & (errors < np.inf), errors, np.nan)

    def compute_classical_errors(self) -> FloatArray:
        """Return each term's model-based standard error, whichever estimator the tests use."""
        root = self.covariance_root if self.classical_root is None else self.classical_root
        return TermEstimates(self.names, self.values, root).compute_standard_errors()

    def compute_covariance(self) -> FloatArray:
        """Return the (p, p) covariance, with NaN in the row and column of each term without a standard error."""
        if self.covariance_root is None:
            return np.full((len(self.names), len(self.names)), np.nan)
        is_undefined = np.isnan(self.compute_standard_errors())
        with np.errstate(over="ignore", invalid="ignore"):
            covariance = self.covariance_root @ self.covariance_root.T
        return np.where(is_undefined | is_undefined[:, None], np.nan, covariance)

    def build_table(self) -> pd.DataFrame:
        """Return the table of `Fit.terms`."""
        errors = self.compute_standard_errors()
        with np.errstate(over="ignore", invalid="ignore"):
            statistics = self.values / errors
            p_values = 2 * special.stdtr(self.df, -np.abs(statistics))
            margins = special.stdtrit(self.df, 0.975) * errors
            columns = [self.values, errors, statistics, p_values, self.values - margins, self.values + margins]
        return _wrap_arrays(_TERM_COLUMNS, [np.array(columns)], build_term_index(self.names))


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """A fitted model. An undefined number is NaN, and a note gives the reason.

    terms: by term, `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high` (95%).
    rows: by used row, with the input's index, `fitted`, `residual` and the model's further columns.
    summary: `n`, `rss`, `r2` and the model's further statistics.
    blockwise: False if `predictor` shares expensive work among all rows, and so must receive them in one call.
    threshold_count: the number of leading rows of `terms` that are thresholds, which replace the design's intercept.
    """

    spec: ModelSpec
    estimates: TermEstimates = field(repr=False)
    terms: pd.DataFrame = field(init=False)
    rows: pd.DataFrame = field(repr=False)
    summary: Mapping[str, Any]
    notes: tuple[Note, ...]
    link: Link = field(default=IDENTITY, repr=False)
    model_frame: ModelFrame = field(repr=False)
    predictor: Predictor = field(repr=False)
    blockwise: bool = field(default=True, repr=False)
    threshold_count: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", self.estimates.build_table())

    @property
    def model(self) -> str:
        return self.spec.model

    @property
    def definition(self) -> ModelDefinition:
        return self.spec.definition

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the estimates, by term and term. It is NaN for a term without a standard error."""
        return pd.DataFrame(self.estimates.compute_covariance(), self.terms.index.copy(), self.terms.index.copy())

    def encode_auxiliary(self, frame: pd.DataFrame) -> dict[str, FloatArray]:
        """Return the columns of `frame` that `predictor` needs besides the design's. Most models need none."""
        return {}

    def predict(self, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """Predict each row of `frame`: `fitted` and, where defined, `conf_low`, `conf_high`, `pred_low` and `pred_high`.

        `level` is the coverage of the intervals. `extrapolated` flags rows outside the training data, and
        `unseen_category` flags rows with a new level. Those, and rows with a missing predictor, are predicted as NaN.
        """
        if not 0 < level < 1:
            raise DataError(f"The interval level is {level}. Use a number between 0 and 1, such as 0.95.")
        design = self.model_frame.design
        row_count = len(frame)
        values = design.encode_frame(frame)
        offset = design.encode_offset(frame)
        auxiliary = self.encode_auxiliary(frame)
        is_extrapolated, is_unseen, is_invalid = _flag_rows(design, frame, values)
        block_size = min(_MAX_BLOCK_ROWS, _MAX_BLOCK_CELLS // len(design.terms)) if self.blockwise else row_count
        block_size = max(block_size, 1)
        with np.errstate(all="ignore"):
            # An empty frame still takes one call, which supplies the column names.
            for start in range(0, max(row_count, 1), block_size):
                rows = slice(start, start + block_size)
                encoded_rows = EncodedRows(
                    {key: column[rows] for key, column in values.items()},
                    min(block_size, row_count - start),
                    None if offset is None else offset[rows],
                    {key: column[rows] for key, column in auxiliary.items()},
                )
                columns = dict(self.predictor.predict(encoded_rows, level))
                is_extrapolated[rows] |= columns.pop("extrapolated", False) & ~is_invalid[rows]
                if start == 0:
                    predictions = np.empty((len(columns), row_count))
                block = np.stack(list(columns.values()), out=predictions[:, rows])
                np.copyto(block, np.nan, where=np.isinf(block) | is_invalid[rows])
        names = [*columns, "extrapolated", "unseen_category"]
        return _wrap_arrays(names, [predictions, is_extrapolated, is_unseen], frame.index)


def _flag_rows(
    design: Design, frame: pd.DataFrame, values: dict[str, FloatArray]
) -> tuple[BoolArray, BoolArray, BoolArray]:
    """Return masks of the rows that are out of range, that have an unseen level, and that cannot be predicted.

    Non-finite entries of `values` are replaced by valid ones, which is faster than removing their rows.
    """
    is_extrapolated, is_unseen, is_invalid = np.zeros((3, len(frame)), bool)
    for key, variable in design.variables.items():
        column = values[key]
        low, high = (variable.low, variable.high) if isinstance(variable, NumericVariable) else (0, np.inf)
        if low <= column.min(initial=low) and column.max(initial=high) <= high:  # False if there is a NaN.
            continue
        is_extrapolated |= (column < low) | (column > high)
        is_nonfinite = ~np.isfinite(column)
        if not is_nonfinite.any():
            continue
        values[key] = np.where(is_nonfinite, low, column)
        is_invalid |= is_nonfinite
        # Encoding turns an unseen level, and a value without a logarithm, into NaN although it was not missing.
        if not isinstance(variable, NumericVariable):
            is_unseen |= is_nonfinite & get_column(frame, variable.name).notna().to_numpy()
        elif variable.logged:
            is_extrapolated |= is_nonfinite & get_column(frame, variable.name).notna().to_numpy()
    if design.derivations:
        is_outside, is_undefined = design.mark_derived_extrapolation(values, len(frame))
        is_extrapolated |= (is_outside | is_undefined) & ~is_invalid
        is_invalid |= is_undefined
    return is_extrapolated, is_unseen, is_invalid


def compute_critical_value(level: float, df: float | None) -> float:
    """Return the two-sided t quantile for coverage `level`, or the normal quantile if `df` is None or infinite."""
    probability = (1 + level) / 2
    if df is None or df == math.inf:
        return float(special.ndtri(probability))
    return float(special.stdtrit(df, probability))


def build_interval_columns(
    fitted: FloatArray, confidence_margin: FloatArray, prediction_margin: FloatArray
) -> dict[str, FloatArray]:
    """Return the columns of `fitted` ± `confidence_margin`, for the mean, and ± `prediction_margin`, for a new row."""
    return {
        "fitted": fitted,
        "conf_low": fitted - confidence_margin,
        "conf_high": fitted + confidence_margin,
        "pred_low": fitted - prediction_margin,
        "pred_high": fitted + prediction_margin,
    }


def build_term_index(names: Sequence[str]) -> pd.Index:
    """Return the index of a table by term for `names`. Inferring the dtype would double the time."""
    return pd.Index(names, _STRING_DTYPE, name="term")


def build_rows_table(model_frame: ModelFrame, fitted: FloatArray, residual: FloatArray, **columns: Any) -> pd.DataFrame:
    """Return the table of `Fit.rows`: `fitted`, `residual` and further `columns`, with the index of `model_frame`."""
    names = ["fitted", "residual", *columns]
    return _wrap_arrays(names, [fitted, residual, *columns.values()], model_frame.target_column.index)


def _wrap_arrays(names: Sequence[str], arrays: Sequence[Any], index: pd.Index) -> pd.DataFrame:
    """Wrap columns, or 2-D stacks of them, without a copy. `pd.DataFrame()` takes longer than a small prediction."""
    blocks = []
    column_count = 0
    for array in arrays:
        stack = array if array.ndim == 2 else array[None]
        blocks.append((stack, np.arange(column_count, column_count + len(stack))))
        column_count += len(stack)
    return create_dataframe_from_blocks(blocks, index.view(), pd.Index(_build_labels(*names), copy=False))


@lru_cache(maxsize=32)  # Some labels contain the names of a user's classes.
def _build_labels(*names: str) -> Any:
    return pd.array(names, dtype=_STRING_DTYPE)
