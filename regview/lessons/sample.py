"""The rows that a lesson works on, with their column names, units and axis ranges."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from regcore import DataError
from regcore.design.variables import convert_to_floats, fit_numeric_variable, is_date_column, is_numeric_column
from regcore.examples import Dataset, GroundTruth
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.teaching.generator import GeneratorSpec
from regview.figures.axes import Axis, AxisRange, build_axis, compute_axis_range, format_axis_title
from regview.formatting import MAX_DIGITS, format_quantity

MAX_ROW_COUNT = 600


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows, indexed by row id. `x` is the first predictor and `y` the target.

    `key` is the data selector's URL value. `truth` is set only for unedited generated data, and `generator_spec` only
    for data from the data generator. `remarks` describe dropped and sampled rows.
    """

    key: str
    dataset: Dataset
    frame: pd.DataFrame
    target: str
    predictors: tuple[str, ...]
    truth: GroundTruth | None
    remarks: tuple[str, ...] = ()
    axis_ranges: dict[str, AxisRange] = field(default_factory=dict)
    generator_spec: GeneratorSpec | None = None

    @property
    def predictor(self) -> str:
        return self.predictors[0]

    @cached_property
    def x(self) -> FloatArray:
        return self.get_column(self.predictor)

    @cached_property
    def y(self) -> FloatArray:
        return self.get_column(self.target)

    @cached_property
    def row_ids(self) -> IntArray:
        return self.frame.index.to_numpy()

    @cached_property
    def fingerprint(self) -> int:
        """A hash of the source, row ids, column names and values, for cache keys within one process."""
        names = (self.target, *self.predictors)
        columns = (self.frame[name].to_numpy() for name in names)
        # Bytes, not floats: hash(-1.0) equals hash(-2.0).
        contents = [tuple(column) if column.dtype == object else column.tobytes() for column in columns]
        return hash((self.key, self.generator_spec, names, self.row_ids.tobytes(), *contents))

    def get_column(self, name: str) -> FloatArray:
        """Return the column `name` as floats."""
        return convert_to_floats(self.frame[name])

    def get_unit(self, name: str) -> str:
        """Return the unit of the column `name`, or an empty string."""
        return self.dataset.units.get(name, "")

    def get_label(self, name: str) -> str:
        """Return the column `name` with its unit."""
        return format_axis_title(name, self.get_unit(name))

    def count_digits(self, name: str, digits: int = 4) -> int:
        """Return `digits`, plus the leading digits that all values of the column `name` share, as years do."""
        low, high = self.get_range(name)
        shared_count = round(math.log10(max(-low, high) / (high - low)))
        return min(digits + max(shared_count, 0), MAX_DIGITS)

    def format_position(self, name: str, value: float, digits: int = 4) -> str:
        """Format `value` of the column `name` with its unit, to `digits` digits after those that all values share."""
        return format_quantity(value, self.get_unit(name), self.count_digits(name, digits))

    def get_range(self, name: str) -> AxisRange:
        """Return the axis range of the column `name`. Edits inside the range do not change it."""
        if name not in self.axis_ranges:
            padding = 0.14 if name == self.target else 0.06
            self.axis_ranges[name] = compute_axis_range(self.get_column(name), padding=padding)
        return self.axis_ranges[name]

    def build_axis(self, name: str, limits: AxisRange | None = None) -> Axis:
        """Return an axis for the column `name`, over `limits` or else its own range."""
        return build_axis(self.get_label(name), limits or self.get_range(name))

    def with_points(self, points: dict[int, tuple[float, float] | None]) -> Sample:
        """Return this one-predictor sample with the rows in `points` moved, added or (with None) deleted."""
        if not points:
            return self
        names = [self.predictor, self.target]
        original_points = zip(self.x.tolist(), self.y.tolist(), strict=True)
        merged = dict(zip(self.row_ids.tolist(), original_points, strict=True)) | points
        remaining = {row: point for row, point in merged.items() if point}
        values = np.array(list(remaining.values())).reshape(-1, 2)
        frame = pd.DataFrame(values, index=np.array(list(remaining), int), columns=names)
        axis_ranges = {name: self._expand_range(name, column) for name, column in zip(names, values.T, strict=True)}
        return replace(self, frame=frame, truth=None, axis_ranges=axis_ranges)

    def _expand_range(self, name: str, values: FloatArray) -> AxisRange:
        low, high = self.get_range(name)
        if ((low <= values) & (values <= high)).all():
            return low, high
        return compute_axis_range(values, [low, high], padding=0.02)


def build_sample(key: str, dataset: Dataset, target: str, predictors: tuple[str, ...], seed: int = 0) -> Sample:
    """Return the rows of `dataset` that are complete in `target` and `predictors`, with dates converted to days.

    More than `MAX_ROW_COUNT` rows are sampled with `seed`. `key` identifies the data in the selector.
    """
    used_names = [*predictors, target]
    remarks = []
    frame = dataset.frame
    if 0 in frame.index:  # An upload is already indexed by its file's line numbers.
        frame = frame.set_axis(frame.index + 1)
    if frame[used_names].isna().any(axis=None):
        frame = frame.dropna(subset=used_names)
        remarks.append(f"Left out {format_count(len(dataset.frame) - len(frame), 'row')} with missing values.")
    if frame.empty:
        raise DataError("No row has a value in all of these columns. Choose other columns under Options.")
    if len(frame) > MAX_ROW_COUNT:
        remarks.append(f"A random sample of {MAX_ROW_COUNT} of the {len(frame):,} rows, with seed {seed}.")
        frame = frame.sample(MAX_ROW_COUNT, random_state=seed).sort_index()
    for name in used_names:
        column = frame[name]
        if not is_numeric_column(column):
            continue
        values = fit_numeric_variable(column, logged=False)[1]  # Raises DataError for infinite or huge values.
        if column.dtype.kind in "Mm":
            frame = frame.assign(**{name: values})
            unit = "days since 1970" if is_date_column(column) else "days"
            dataset = replace(dataset, units=dataset.units | {name: unit})
    truth = dataset.truth if (target, predictors) == (dataset.target, dataset.predictors) else None
    return Sample(key, dataset, frame, target, predictors, truth, tuple(remarks))
