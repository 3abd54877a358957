"""The server's end of storage in the visitor's browser. It does not import Streamlit; see `regview.widgets.storage`.

A *document* is a small value under a name, such as a page's settings. An *entry* is a titled piece of work with
files, in a collection that a page can list. Saving needs no reply: each run sends the current documents and entries,
and the browser writes those that changed. Only a file is acknowledged, so that it is sent once.
"""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from regview.state.entry_transfer import DAMAGED_MESSAGE, EntryTransfer
from regview.state.storage_protocol import (
    MAX_CHUNK_SIZE,
    ChunkMessage,
    EntryHeader,
    OpenMessage,
    SnapshotMessage,
    StatusMessage,
    StorageError,
    StorageMessage,
)
lazy from regcore import DataError


@dataclass(frozen=True)
class DocumentType[Value]:
    """The schema of the document `name`. Raise `format_version` when an earlier release could not read `value_type`.

    Every tab has its own copy. If `is_shared`, the document also outlives the tab: a new tab starts with the copy
    that was changed last.
    """

    name: str
    value_type: type[Value]
    format_version: int = 1
    is_shared: bool = False


@dataclass(frozen=True)
class Entry:
    """A piece of work. `text` is versioned by its owner, and `files` are keyed by their SHA-256 hex digest.

    A list shows `title` and `detail`. Saving under a new `id` adds an entry, and leaves the previous one stored.
    """

    id: str
    title: str
    detail: str
    text: str
    files: Mapping[str, bytes] = field(repr=False)


class _Envelope(msgspec.Struct):
    format_version: int
    value: msgspec.Raw


class BrowserStore:
    """One session's view of its tab's storage. A file of more than `max_file_size` bytes is not accepted."""

    def __init__(self, max_file_size: int) -> None:
        self.has_snapshot = False
        self.error: StorageError = ""
        self.restore_errors: dict[str, str] = {}  # By collection, the reason that its entry was not restored.
        self._token = secrets.token_urlsafe(12)
        self._max_file_size = max_file_size
        self._unread_texts: dict[str, str] = {}
        self._documents: dict[str, tuple[DocumentType[Any], Callable[[], object]]] = {}
        self._collections: dict[str, Callable[[], Entry | None]] = {}
        self._removed_ids: set[str] = set()
        self._transfers: list[EntryTransfer] = []
        self._files: dict[str, bytes] = {}
        self._stored_digests: set[str] = set()
        self._last_packet: dict[str, Any] = {}
        self._sequence = 0

    def receive_document[Value](self, document_type: DocumentType[Value]) -> Value | None:
        """Return the browser's value of `document_type`, once. Otherwise, or if it is invalid, return None.

        Call this on every run, since the value can arrive after the first. A newer format is left as it is stored.
        """
        text = self._unread_texts.pop(document_type.name, None)
        if text is None:
            return None
        try:
            envelope = msgspec.json.decode(text, type=_Envelope)
            if envelope.format_version <= document_type.format_version:
                return msgspec.json.decode(envelope.value, type=document_type.value_type)
        except ValueError, RecursionError:
            return None
        self._unread_texts[document_type.name] = text
        return None

    def track_document[Value](self, document_type: DocumentType[Value], get_value: Callable[[], Value | None]) -> None:
        """From now on, save the result of `get_value` as `document_type` on every run. None deletes the document."""
        self._documents[document_type.name] = document_type, get_value

    def track_entry(self, collection: str, get_entry: Callable[[], Entry | None]) -> None:
        """From now on, save the result of `get_entry` in `collection` on every run. None means that none is open."""
        self._collections[collection] = get_entry

    def remove_entry(self, entry_id: str) -> None:
        """Delete the entry `entry_id` from the browser, with the files that no other entry uses."""
        self._removed_ids.add(entry_id)

    @property
    def is_transferring(self) -> bool:
        return any(transfer.next_request for transfer in self._transfers)

    @property
    def unsaved_files(self) -> dict[str, bytes]:
        """The files of the last packet's entries that the browser has not acknowledged, by digest."""
        return {digest: content for digest, content in self._files.items() if digest not in self._stored_digests}

    @property
    def complete_transfers(self) -> list[EntryTransfer]:
        """The entries that the browser has sent, once all of their files have arrived."""
        return [] if self.is_transferring else list(self._transfers)

    def finalize_transfer(self, transfer: EntryTransfer) -> None:
        """Release `transfer`, whose files are then known to be in the browser."""
        self._transfers.remove(transfer)
        self._stored_digests.update(transfer.files)

    def cancel_transfers(self, reason: str) -> None:
        """Discard the entries that are being received, and record `reason` in `restore_errors`."""
        self.restore_errors |= {transfer.collection: reason for transfer in self._transfers}
        self._transfers = []

    def handle_message(self, raw_message: object) -> None:
        """Validate and apply `raw_message`, a decoded JSON value from the browser."""
        try:
            message = msgspec.convert(raw_message, StorageMessage)
        except msgspec.ValidationError:
            self.has_snapshot = True  # A repeat would be as invalid, so the page must not wait for one.
            self.cancel_transfers(DAMAGED_MESSAGE)
            return
        match message:
            case SnapshotMessage() if not self.has_snapshot:
                self.has_snapshot = True
                self._unread_texts = message.documents
                for collection, header in message.entries.items():
                    self._start_transfer(collection, header, is_selected=False)
            case OpenMessage():
                self._start_transfer(message.collection, message.entry, is_selected=True)
            case ChunkMessage():
                try:
                    for transfer in self._transfers:
                        transfer.add_chunk(message)
                except DataError as error:
                    self.cancel_transfers(str(error))
            case StatusMessage():
                self._stored_digests = self._files.keys() - message.missing
                self.error = message.error

    def build_packet(self, *, is_waiting: bool = False) -> dict[str, Any]:
        """Return the state that storage_sync.js stores and answers. `is_waiting` says that the page awaits a reply."""
        receiving = {transfer.collection for transfer in self._transfers}
        entries = {name: get_entry() for name, get_entry in self._collections.items() if name not in receiving}
        open_entries = [entry for entry in entries.values() if entry]
        self._files = {digest: content for entry in open_entries for digest, content in entry.files.items()}
        self._stored_digests.intersection_update(self._files)
        self._removed_ids.difference_update(entry.id for entry in open_entries)
        request = next(filter(None, (transfer.next_request for transfer in self._transfers)), None)
        packet = {
            "token": self._token,
            "hasSnapshot": self.has_snapshot,
            "isWaiting": is_waiting,
            "request": request and {"digest": request[0], "offset": request[1], "size": MAX_CHUNK_SIZE},
            "documents": {
                name: {"text": _encode_document(document_type, get_value()), "isShared": document_type.is_shared}
                for name, (document_type, get_value) in self._documents.items()
                if name not in self._unread_texts
            },
            "entries": {name: entry and _describe_entry(entry) for name, entry in entries.items()},
            "removedIds": sorted(self._removed_ids),
            "missing": sorted(self.unsaved_files),
            "error": self.error,
        }
        if packet != self._last_packet:
            self._last_packet = packet
            self._sequence += 1
        return packet | {"sequence": self._sequence}

    def _start_transfer(self, collection: str, header: EntryHeader, *, is_selected: bool) -> None:
        self.restore_errors.pop(collection, None)
        if max(header.sizes.values(), default=0) > self._max_file_size:
            limit = f"{self._max_file_size // 2**20} MB"
            self.restore_errors[collection] = f"Its file is larger than the {limit} that this server accepts."
            return
        others = [transfer for transfer in self._transfers if transfer.collection != collection]
        self._transfers = [*others[-3:], EntryTransfer(collection, header, is_selected)]


def _encode_document(document_type: DocumentType[Any], value: object) -> str | None:
    if value is None:
        return None
    return msgspec.json.encode({"format_version": document_type.format_version, "value": value}).decode()


def _describe_entry(entry: Entry) -> dict[str, Any]:
    sizes = {digest: len(content) for digest, content in entry.files.items()}
    return {"id": entry.id, "title": entry.title, "detail": entry.detail, "text": entry.text, "sizes": sizes}
