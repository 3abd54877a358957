"""The messages that the browser's storage sends. They are untrusted input. live/static/storage_sync.js is the sender."""

from typing import Annotated, Literal

import msgspec

MAX_CHUNK_SIZE = 4 * 2**20  # Bytes of a file in one message.
_MAX_TEXT_LENGTH = 5_000_000  # Browsers allow about this much in sessionStorage.
_MAX_FILE_COUNT = 4  # For one entry.

type Name = Annotated[str, msgspec.Meta(max_length=200)]
type Digest = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]  # SHA-256.
type Text = Annotated[str, msgspec.Meta(max_length=_MAX_TEXT_LENGTH)]
type FileSize = Annotated[int, msgspec.Meta(ge=0)]
type StorageError = Literal["", "full", "refused"]


class EntryHeader(msgspec.Struct, frozen=True):
    """A stored entry without the bytes of its files. `sizes` has the length of each file, by digest."""

    id: Name
    text: Text
    sizes: Annotated[dict[Digest, FileSize], msgspec.Meta(max_length=_MAX_FILE_COUNT)]


class _Message(msgspec.Struct, frozen=True, tag_field="kind"):
    pass


class ReconnectMessage(_Message, frozen=True, tag="reconnect"):
    """Only runs the page, which reveals whether its session still exists."""


class SnapshotMessage(_Message, frozen=True, tag="snapshot"):
    """The tab's documents by name, and its open entry in each collection."""

    documents: Annotated[dict[Name, Text], msgspec.Meta(max_length=1000)]
    entries: Annotated[dict[Name, EntryHeader], msgspec.Meta(max_length=4)]


class OpenMessage(_Message, frozen=True, tag="open"):
    """The visitor selected `entry` in the list of `collection`."""

    collection: Name
    entry: EntryHeader


class ChunkMessage(_Message, frozen=True, tag="chunk"):
    """The bytes of the file `digest` from `offset`. `content` is empty if the browser no longer has the file."""

    digest: Digest
    offset: int
    content: Annotated[bytes, msgspec.Meta(max_length=MAX_CHUNK_SIZE)]


class StatusMessage(_Message, frozen=True, tag="status"):
    """The files of open entries that the browser lacks, and the reason that its last write failed."""

    missing: Annotated[list[Digest], msgspec.Meta(max_length=100)]
    error: StorageError


type StorageMessage = ReconnectMessage | SnapshotMessage | OpenMessage | ChunkMessage | StatusMessage
