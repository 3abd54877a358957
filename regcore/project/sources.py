"""Serializable references to a table: a built-in example, or a file with its reading overrides."""

import secrets
from collections.abc import Mapping
from copy import replace
from typing import Any

import msgspec

from regcore.project.immutable import FrozenSpec
from regcore.reading import ReadOptions


class ExampleSource(FrozenSpec, frozen=True, tag="example"):
    """The data set `key` of `regcore.datasets`."""

    key: str


class FileSource(FrozenSpec, frozen=True, tag="file"):
    """An uploaded file or pasted text. The bytes are stored outside the specification, under `file_id`."""

    name: str
    is_pasted: bool = False
    read_options: ReadOptions = msgspec.field(default_factory=ReadOptions)
    file_id: str = msgspec.field(default_factory=secrets.token_hex)

    @property
    def overrides(self) -> dict[str, Any]:
        """`read_options` as keywords of `regcore.read_table`."""
        return self.read_options.to_overrides()

    def with_overrides(self, overrides: Mapping[str, Any]) -> FileSource:
        """Return this source with the `read_table` keywords `overrides` in place of its own."""
        return replace(self, read_options=ReadOptions.from_overrides(overrides))
