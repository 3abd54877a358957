"""A file's cells as text, before the header and the column types are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pyarrow.compute as pc

from regcore.formatting import format_list
from regcore.linalg.arrays import IntArray
from regcore.reading.cells import PADDING_CHARACTERS, Cells, to_mask, trim_cells

type RowIndices = Sequence[int] | IntArray

EMPTY_FILE_MESSAGE = "The file is empty. Choose one that holds a table."


class RowUnit(StrEnum):
    """What messages call a row: a line of a text file, or a row of a sheet or of a Parquet file."""

    LINE = "line"
    ROW = "row"


@dataclass(frozen=True)
class Grid:
    """`columns` of equal length. For each row, `lines` is its number in the file and `widths` its cell count there."""

    columns: Sequence[Cells]
    lines: IntArray
    widths: IntArray
    row_unit: RowUnit = RowUnit.LINE

    def __len__(self) -> int:
        return len(self.lines)

    def drop_rows(self, indices: RowIndices) -> Grid:
        """Return the grid without the rows at `indices`."""
        is_kept = np.ones(len(self), bool)
        is_kept[indices] = False
        kept = np.flatnonzero(is_kept)
        if len(kept) and kept[-1] - kept[0] + 1 == len(kept):  # A contiguous range needs no copy.
            columns = [column.slice(kept[0], len(kept)) for column in self.columns]
        else:
            columns = [column.filter(is_kept) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[is_kept], widths=self.widths[is_kept])

    def get_rows(self, start: int, count: int) -> list[list[str]]:
        """Return the trimmed cells of up to `count` rows from the index `start`."""
        columns = [column.slice(start, count).to_pylist() for column in self.columns]
        return [[cell.strip(PADDING_CHARACTERS) for cell in row] for row in zip(*columns, strict=True)]

    def get_row(self, index: int) -> list[str]:
        """Return the trimmed cells of the row at `index`."""
        return self.get_rows(index, 1)[0]

    def find_lines(self, lines: Sequence[int]) -> IntArray:
        """Return the indices of the rows whose number in the file is among `lines`."""
        return np.flatnonzero(np.isin(self.lines, lines))

    def find_equal_rows(self, row: Sequence[str]) -> IntArray:
        """Return the indices of the rows whose trimmed cells equal `row`."""
        indices = np.arange(len(self))
        for column, cell in zip(self.columns, row, strict=True):
            if not len(indices):
                break
            candidates = column if len(indices) == len(self) else column.take(indices)
            indices = indices[to_mask(pc.equal(trim_cells(candidates), cell))]
        return indices

    def is_after_blank_line(self, index: int) -> bool:
        """Return whether the file has an omitted line directly above the row at `index`."""
        return index > 0 and bool(self.lines[index] > self.lines[index - 1] + 1)

    def format_location(self, indices: RowIndices) -> str:
        """Return the location in the file of the rows at `indices`: "line 7", "rows 2 and 9"."""
        lines = self.lines[indices].tolist()
        suffix = "s" if len(lines) > 1 else ""
        return f"{self.row_unit}{suffix} {format_list(lines)}"
