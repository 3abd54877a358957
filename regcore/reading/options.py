"""The overrides of `read_table`, as one immutable and serializable value."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

import msgspec

from regcore.errors import DataError
from regcore.formatting import format_list

# One ASCII character, other than a quotation mark, a line break or null.
type Separator = Annotated[str, msgspec.Meta(pattern=r'\A(?!["\r\n])[\x01-\x7f]\Z')]


class ColumnType(StrEnum):
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"


class RaggedRowPolicy(StrEnum):
    """What to do with rows whose cell count differs from the header's."""

    KEEP = "keep"
    SKIP = "skip"
    LABELS = "labels"  # Each row starts with a label that the header does not name.


class CensoringPolicy(StrEnum):
    """The value to use for a cell such as "<0.05"."""

    HALF = "half"
    LIMIT = "limit"
    ZERO = "zero"
    MISSING = "missing"


COLUMN_KEYWORDS = ("types", "missing", "merge_case", "skip_columns", "swap_dates", "censored", "fill_down")
COLUMN_TYPES = tuple(column_type.value for column_type in ColumnType)

_EXPECTED_VALUES = frozendict(
    sheet="the sheet's name",
    encoding="a name such as 'cp1252'",
    separator="one character, such as ',' or '\\t'",
    quotes="True or False",
    header_row="a line number, or 0 for no header",
    skip_rows="a list of line numbers",
    keep_rows="a list of line numbers",
    skip_columns="a list of column names",
    ragged="'keep', 'skip' or 'labels'",
    decimal="'.' or ','",
    day_first="True or False",
    types="a mapping from columns to 'number', 'date' or 'text'",
    missing="a mapping from columns to lists of marks, written as text",
    merge_case="a list of column names",
    last_row="a line number",
    last_year="a year from 1100 to 2500",
    swap_dates="a mapping from columns to True or False",
    censored="a mapping from columns to 'half', 'limit', 'zero' or 'missing'",
    fill_down="a mapping from columns to True or False",
)


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The overrides that `read_table` documents. `from_overrides` and decoding validate them; the constructor does not."""

    sheet: str | None = None
    encoding: str | None = None
    separator: Separator | None = None
    quotes: bool = True
    header_row: Annotated[int, msgspec.Meta(ge=0)] | None = None
    skip_rows: tuple[int, ...] = ()
    keep_rows: tuple[int, ...] = ()
    skip_columns: tuple[str, ...] = ()
    ragged: RaggedRowPolicy | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    types: frozendict[str, ColumnType] = frozendict()
    missing: frozendict[str, tuple[str, ...]] = frozendict()
    merge_case: tuple[str, ...] = ()
    last_row: Annotated[int, msgspec.Meta(ge=1, lt=2**62)] | None = None
    last_year: Annotated[int, msgspec.Meta(ge=1100, le=2500)] | None = None
    swap_dates: frozendict[str, bool] = frozendict()
    censored: frozendict[str, CensoringPolicy] = frozendict()
    fill_down: frozendict[str, bool] = frozendict()

    @classmethod
    def from_overrides(cls, overrides: Mapping[str, Any]) -> Self:
        """Convert `overrides`, which are keywords of `read_table`. Raises `DataError` for an invalid one."""
        fields = {}
        for keyword, value in overrides.items():
            if keyword not in _EXPECTED_VALUES:
                raise DataError(f"{keyword!r} is not a keyword of read_table.")
            try:
                converted = msgspec.convert({keyword: _to_literal(value)}, cls)
            except msgspec.ValidationError, UnicodeError:
                raise DataError(f"{keyword}={value!r} cannot be used. Give {_EXPECTED_VALUES[keyword]}.") from None
            if getattr(converted, keyword) != getattr(_DEFAULT_OPTIONS, keyword):
                fields[keyword] = getattr(converted, keyword)
        return cls(**fields)

    def to_overrides(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults, as plain literals for `read_table`."""
        return {
            keyword: _to_literal(value)
            for keyword, value in msgspec.structs.asdict(self).items()
            if value != getattr(_DEFAULT_OPTIONS, keyword)
        }

    def select_columns(self, names: Sequence[str]) -> list[int]:
        """Return the indices in `names` of the columns to read. Raises `DataError` if an override names another column."""
        for name in (name for keyword in COLUMN_KEYWORDS for name in getattr(self, keyword)):
            if name not in names:
                raise DataError(f"The table has no column named “{name}”. Its columns are {format_list(names, 12)}.")
        indices = [index for index, name in enumerate(names) if name not in self.skip_columns]
        if not indices:
            raise DataError("skip_columns leaves out every column. Keep at least one.")
        return indices


_DEFAULT_OPTIONS = ReadOptions()


def _to_literal(value: Any) -> Any:
    """Convert containers to `dict` and `list`, and subclasses of `str` (enums, NumPy strings) to `str`."""
    if isinstance(value, Mapping):
        return {_to_literal(key): _to_literal(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_literal(item) for item in value]
    return str(value) if isinstance(value, str) else value
