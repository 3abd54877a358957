"""The state that is shared while one column is converted."""

from dataclasses import dataclass, field

import numpy as np

from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import BoolArray
from regcore.notes import Note
from regcore.reading.cells import Cells, format_first_cell, quote_cell, to_mask
from regcore.reading.choices import Alternative, build_choice_note, build_type_alternative
from regcore.reading.grid import Grid
from regcore.reading.options import ColumnType, ReadOptions


@dataclass(frozen=True)
class FileContext:
    """Evidence from the whole file: the `decimal_marks` that its unambiguous numbers use, and its `separator`."""

    grid: Grid
    options: ReadOptions
    decimal_marks: frozenset[str] = frozenset()
    separator: str | None = None

    @property
    def default_decimal_mark(self) -> str | None:
        """The decimal mark from the override, otherwise from the file's numbers, otherwise from its separator."""
        if self.options.decimal:
            return self.options.decimal
        if len(self.decimal_marks) == 1:
            return next(iter(self.decimal_marks))
        return "." if self.separator == "," else None


@dataclass
class ColumnContext:
    """The column `name` of `file`. Conversion records its findings in the remaining fields."""

    name: str
    file: FileContext
    notes: list[Note] = field(default_factory=list)
    decimal_mark: str = "."
    day_first: bool | None = None
    has_rating_scores: bool = False

    @property
    def options(self) -> ReadOptions:
        return self.file.options

    @property
    def requested_type(self) -> ColumnType | None:
        return self.options.types.get(self.name)

    def add_choice_note(self, kind: str, reason: str, alternative: Alternative) -> None:
        """Add a note of this `kind` that states `reason` and offers `alternative`."""
        self.notes.append(build_choice_note(self.options, kind, reason, alternative))

    def add_type_note(self, kind: str, reason: str, column_type: ColumnType) -> None:
        """Add a note of this `kind` that states `reason` and offers to read the column as `column_type`."""
        self.add_choice_note(kind, reason, build_type_alternative(self.name, column_type))

    def report_unparsed_cells(self, cells: Cells, is_missing: BoolArray, column_type: ColumnType) -> None:
        """Add a note on the non-null `cells` that are in `is_missing` after conversion to `column_type`."""
        is_unparsed = is_missing & to_mask(cells.is_valid())
        if not is_unparsed.any():
            return
        examples = format_list(map(quote_cell, cells.filter(is_unparsed).unique().slice(0, 3).to_pylist()))
        count = format_count(int(is_unparsed.sum()), "cell")
        reason = (
            f"{self.name} holds {column_type}s, except for {count} read as missing: "
            f"{examples} on {self.format_location(is_unparsed)}."
        )
        self.add_type_note("stray", reason, ColumnType.TEXT)

    def format_location(self, mask: BoolArray) -> str:
        """Return the location in the file of the rows in `mask`."""
        return self.file.grid.format_location(np.flatnonzero(mask))

    def format_example(self, cells: Cells, mask: BoolArray) -> str:
        """Quote the first of the `cells` in `mask`, with its location."""
        return f"{format_first_cell(cells, mask)} on {self.file.grid.format_location([int(mask.argmax())])}"
