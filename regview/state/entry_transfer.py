"""Reassembles a stored entry from the chunks that the browser sends."""

import hashlib
from dataclasses import dataclass, field

from regview.state.storage_protocol import ChunkMessage, EntryHeader
lazy from regcore import DataError

DAMAGED_MESSAGE = "The copy in this browser is damaged or incomplete. Open the original file again."


@dataclass
class EntryTransfer:
    """The entry `header` of `collection`, and the `files` received so far, by digest.

    `is_selected` is true if the visitor selected it in a list, and false if the tab already had it open.
    """

    collection: str
    header: EntryHeader
    is_selected: bool
    files: dict[str, bytes] = field(default_factory=dict)
    _buffer: bytearray = field(default_factory=bytearray)

    @property
    def next_request(self) -> tuple[str, int] | None:
        """The digest and offset of the next chunk, or None when every file is complete."""
        return next(((digest, len(self._buffer)) for digest in self.header.sizes if digest not in self.files), None)

    def add_chunk(self, chunk: ChunkMessage) -> None:
        """Append `chunk` if it answers `next_request`. Raises `DataError` if the file does not match its digest."""
        if (chunk.digest, chunk.offset) != self.next_request:
            return
        self._buffer += chunk.content
        if chunk.content and len(self._buffer) < self.header.sizes[chunk.digest]:
            return
        if hashlib.sha256(self._buffer).hexdigest() != chunk.digest:
            raise DataError(DAMAGED_MESSAGE)
        self.files[chunk.digest] = self._buffer.take_bytes()
