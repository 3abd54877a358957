"""The result of `read_table`: the data, and a record of how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from regcore.linalg.arrays import IntArray
from regcore.notes import Note
from regcore.reading.options import ColumnType

_TYPES_BY_DTYPE_KIND = frozendict(M=ColumnType.DATE, O=ColumnType.TEXT)


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows in `frame`, indexed from 0. `lines[i]` is the line or sheet row of row i, counted from 1.

    `format` is a value of `FileFormat`, and fields that do not apply to it are None. `header_row` is 0 for no
    header. `overrides` are the keywords of `read_table` that reproduce this table from the same file.
    """

    frame: pd.DataFrame
    notes: tuple[Note, ...]
    lines: IntArray
    name: str = ""
    format: str = "text"
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    day_first: bool | None = None  # None unless a date such as 31/01/2024 was read, and all such columns agree.
    overrides: Mapping[str, Any] = field(default_factory=dict)

    @property
    def types(self) -> dict[str, str]:
        """Each column's type: "number", "date" or "text"."""
        return {
            str(name): _TYPES_BY_DTYPE_KIND.get(dtype.kind, ColumnType.NUMBER).value
            for name, dtype in self.frame.dtypes.items()
        }
