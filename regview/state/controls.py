"""The controls inside the live view: sliders, editable points and row sets.

Each reads its value from the settings on access, so a view function always sees the position under the pointer.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from regcore.linalg.arrays import IntArray
from regview.figures.axes import AxisRange, round_up_step
from regview.glossary import get_definition
from regview.state.settings import Settings

MAX_EDIT_COUNT = 200  # Keeps a link under the 8 kB that servers commonly accept.
_ROW_ID_LIMIT = 10**9
_MAGNITUDE_LIMIT = 1e100  # Squares and products of accepted values cannot overflow.

type Point = tuple[float, float]
type PointEdit = tuple[int, Point | None]  # A row id with its new coordinates, or with None for a deletion.


def make_steps(low: float, high: float, step: float) -> list[float]:
    """Return slider positions from `low` to `high` inclusive, `step` apart."""
    decimals = 13 - math.floor(math.log10(max(-low, high, step)))  # Removes the accumulated rounding error.
    step_count = round((high - low) / step)
    return [round(float(low + index * step), decimals) + 0.0 for index in range(step_count + 1)]


def make_round_steps(limits: AxisRange, target_count: int = 100) -> list[float]:
    """Return round, evenly spaced positions inside `limits`: from half of `target_count` to slightly more than it."""
    low, high = limits
    step = round_up_step(0.8 * (high - low) / target_count)
    return make_steps(math.ceil(low / step) * step, math.floor(high / step) * step, step)


def round_positions(values: Iterable[float], digits: int = 3) -> list[float]:
    """Round unevenly spaced `values` to significant `digits`, then sort and deduplicate them."""
    return sorted({float(f"{value:.{digits}g}") + 0.0 for value in values})


def find_nearest(positions: Sequence[float], value: float) -> float:
    """Return the element of `positions` that is nearest to `value`."""
    return min(positions, key=lambda position: abs(position - value))


def parse_finite(text: str | float) -> float:
    """Convert `text` to a float. Raise ValueError for NaN and for magnitudes of 1e100 or more."""
    value = float(text)
    if not abs(value) < _MAGNITUDE_LIMIT:
        raise ValueError(f"text {text!r} is not a number of magnitude below {_MAGNITUDE_LIMIT:g}")
    return value


def round_to_axis(value: float, width: float) -> float:
    """Round a dragged `value` to about a thousandth of the axis `width`, so that readouts and links stay short."""
    if not width:
        return value
    return round(value, 3 - math.floor(math.log10(width))) + 0.0


@dataclass(frozen=True, eq=False)
class Slider:
    """A range input over sorted `values`. `LessonContext.add_slider` describes the fields."""

    settings: Settings
    name: str
    label: str
    values: Sequence[float]
    default: float
    unit: str
    discrete: bool
    marks: Mapping[float, str]
    play_seconds: float
    increment: float | None = None

    def __post_init__(self) -> None:
        self.settings.register_data_bound(self.name, self._parse_value)
        self.settings.default_texts[self.name] = _encode_number(self.default)
        if self.name in self.settings.values:
            self.settings.values[self.name] = _encode_number(self.value)

    @property
    def value(self) -> float:
        return self.settings.read_value(self.name, self._parse_value, self.default)

    def set_rounded(self, value: float) -> None:
        """Set a dragged `value`, rounded to about a tenth of the smallest step."""
        gaps = np.diff(self.values)
        self.set_value(round_to_axis(value, 100 * float(gaps.min())) if len(gaps) else value)

    def set_value(self, value: float) -> None:
        """Set `value`, clamped to the slider's range."""
        self.settings.write_value(self.name, _encode_number(self._clamp_value(value)), _encode_number(self.default))

    def to_dict(self, role: str) -> dict[str, Any]:
        """Return what the browser needs to draw this slider in `role`."""
        low, high = self.values[0], self.values[-1]
        return {
            "name": self.name,
            "label": self.label,
            "unit": self.unit,
            "help": get_definition(self.label),
            "role": role,
            "values": self.values,
            "step": self._uniform_step,
            "increment": self.increment,
            "marks": [(float(position), text) for position, text in self.marks.items() if low <= position <= high],
            "seconds": self.play_seconds,
            "value": self.value,
        }

    @cached_property
    def _uniform_step(self) -> float | None:
        gaps = np.diff(self.values)
        return float(f"{gaps[0]:.6g}") if len(gaps) and np.ptp(gaps) <= 1e-9 * gaps[0] else None

    def _parse_value(self, text: str) -> float:
        value = parse_finite(text)
        clamped = self._clamp_value(value)
        # An out-of-range value in a link is invalid. One that a changed range has left behind is clamped.
        if self.name in self.settings.unvalidated_names and value != clamped:
            raise ValueError(f"{self.name}={text} is not a value of this slider")
        return clamped

    def _clamp_value(self, value: float) -> float:
        if self.discrete:
            return find_nearest(self.values, value)
        return min(max(value, self.values[0]), self.values[-1])


class PointSet(Protocol):
    """Rows with one predictor and a target, as `EditablePoints` requires. `regview.lessons.sample.Sample` is one."""

    @property
    def predictor(self) -> str: ...

    @property
    def target(self) -> str: ...

    @property
    def row_ids(self) -> IntArray: ...

    def get_range(self, name: str) -> AxisRange: ...

    def with_points(self, points: dict[int, Point | None]) -> Self: ...


@dataclass(eq=False)
class EditablePoints[Rows: PointSet = Any]:
    """Points that can be moved, added and deleted. The setting is the list of edits, so undo drops the last one."""

    settings: Settings
    name: str
    original: Rows
    parity: int | None = None  # If set, added rows get even (0) or odd (1) ids, so that an id can encode a class.
    _cached: tuple[list[PointEdit], Rows] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.settings.register_row_bound(self.name, self._parse_edits)

    @property
    def edits(self) -> list[PointEdit]:
        return self.settings.read_value(self.name, self._parse_edits, [])

    @property
    def sample(self) -> Rows:
        """The rows with all edits applied."""
        edits = self.edits
        if not self._cached or self._cached[0] != edits:
            self._cached = edits, self.original.with_points(dict(edits))
        return self._cached[1]

    def move_point(self, row: int | None, x: float, y: float, gesture: object = None) -> None:
        """Move `row` to (`x`, `y`), or add a row if it is None. Calls with the same `gesture` make one edit."""
        edits = self.edits
        sample = self.sample
        if row is None:
            row = self._allocate_row_id()
        elif row not in sample.row_ids:
            return
        if gesture is not None and gesture == self.settings.last_gesture:
            edits = edits[:-1]
        point = (
            _clamp_to_axis(x, sample.get_range(sample.predictor)),
            _clamp_to_axis(y, sample.get_range(sample.target)),
        )
        is_saved = self._save_edits([*edits, (row, point)])
        self.settings.last_gesture = gesture if is_saved else None

    def delete_point(self, row: int) -> None:
        """Delete `row`, unless it is the only one."""
        if row in self.sample.row_ids and len(self.sample.row_ids) > 1:
            self._save_edits([*self.edits, (row, None)])

    def undo_edit(self) -> None:
        self._save_edits(self.edits[:-1])

    def _allocate_row_id(self) -> int:
        row = max([int(self.original.row_ids.max()), *(edited_row for edited_row, _ in self.edits)]) + 1
        if self.parity is not None and row % 2 != self.parity:
            row += 1
        return row

    def _save_edits(self, edits: list[PointEdit]) -> bool:
        if len(edits) > MAX_EDIT_COUNT:
            return False
        encoded_edits = ("~".join([str(row), *map(_encode_number, point or ())]) for row, point in edits)
        self.settings.write_value(self.name, "_".join(encoded_edits))
        return True

    def _parse_edits(self, text: str) -> list[PointEdit]:
        edits: list[PointEdit] = []
        for encoded_edit in text.split("_"):
            row, *coordinates = encoded_edit.split("~")
            if len(coordinates) not in (0, 2) or not 0 < int(row) < _ROW_ID_LIMIT:
                raise ValueError(f"edit {encoded_edit!r} is neither 'row' nor 'row~x~y'")
            point = (parse_finite(coordinates[0]), parse_finite(coordinates[1])) if coordinates else None
            edits.append((int(row), point))
        final_points = dict(edits)
        has_rows = any(final_points.get(row, True) for row in [*self.original.row_ids, *final_points])
        if len(edits) > MAX_EDIT_COUNT or not has_rows:
            raise ValueError(f"{self.name} has more than {MAX_EDIT_COUNT} edits, or deletes every row")
        return edits


@dataclass(frozen=True, eq=False)
class RowSet:
    """A set of row ids, such as the selected or the excluded rows."""

    settings: Settings
    name: str

    def __post_init__(self) -> None:
        self.settings.register_row_bound(self.name, self._parse_rows)

    @property
    def value(self) -> frozenset[int]:
        return self.settings.read_value(self.name, self._parse_rows, frozenset())

    def set_rows(self, rows: Iterable[float]) -> None:
        """Replace the set with `rows`."""
        self.settings.write_value(self.name, "_".join(map(str, sorted({int(row) for row in rows}))))

    @staticmethod
    def _parse_rows(text: str) -> frozenset[int]:
        rows = frozenset(map(int, text.split("_")))
        if not all(0 <= row < _ROW_ID_LIMIT for row in rows):
            raise ValueError(f"{text!r} has a row id outside [0, {_ROW_ID_LIMIT})")
        return rows


def _clamp_to_axis(value: float, axis_range: AxisRange) -> float:
    low, high = axis_range
    return min(max(round_to_axis(value, high - low), low), high)


def _encode_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
