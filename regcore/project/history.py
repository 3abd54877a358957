"""The undo and redo stacks of a project. They hold specifications and file bytes, never a table or a fit."""

from collections.abc import Mapping
from typing import NamedTuple

from regcore.project.spec import AnalysisSpec

MAX_UNDO_COUNT = 200


class Revision(NamedTuple):
    """A `spec`, and the `contents` of its files by `FileSource.file_id`. Revisions share the bytes of a file."""

    spec: AnalysisSpec
    contents: Mapping[str, bytes]


class History:
    """The revisions before and after the current one, nearest last.

    The oldest are discarded past `MAX_UNDO_COUNT`, or when the files that only they refer to exceed `max_byte_count`.
    """

    def __init__(self, max_byte_count: int) -> None:
        self._max_byte_count = max_byte_count
        self.undo_stack: list[Revision] = []
        self.redo_stack: list[Revision] = []

    def record_change(self, previous: Revision, current: Revision) -> None:
        """Make `previous` the revision that an undo of `current` returns to."""
        self.redo_stack.clear()
        self.undo_stack.append(previous)
        del self.undo_stack[:-MAX_UNDO_COUNT]
        while len(self.undo_stack) > 1 and self.count_retained_bytes(current) > self._max_byte_count:
            del self.undo_stack[0]

    def count_retained_bytes(self, current: Revision) -> int:
        """Return the size of the files that the stacks refer to and `current` does not."""
        sizes = {
            file_id: len(content)
            for revision in (*self.undo_stack, *self.redo_stack)
            for file_id, content in revision.contents.items()
            if file_id not in current.contents
        }
        return sum(sizes.values())
