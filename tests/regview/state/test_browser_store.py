import base64
import hashlib

import pytest

from regview.state.browser_store import BrowserStore, DocumentType, Entry

COUNTS_DOCUMENT = DocumentType("counts", list[int])
CONTENT = b"x,y\n1,2\n"
DIGEST = hashlib.sha256(CONTENT).hexdigest()
HEADER = {"id": "first", "text": "{}", "sizes": {DIGEST: len(CONTENT)}}


def open_store(documents=None, entries=None, max_file_size=2**20):
    store = BrowserStore(max_file_size)
    store.handle_message({"kind": "snapshot", "documents": documents or {}, "entries": entries or {}})
    return store


def send_chunk(store, offset, content):
    encoded = base64.b64encode(content).decode()
    store.handle_message({"kind": "chunk", "digest": DIGEST, "offset": offset, "content": encoded})


def test_format_1_document_is_written_and_read_once():
    text = '{"format_version":1,"value":[1,2]}'
    store = open_store({"counts": text})
    store.track_document(COUNTS_DOCUMENT, lambda: [1, 2])
    assert not store.build_packet()["documents"], "an unread document must not be overwritten"
    assert store.receive_document(COUNTS_DOCUMENT) == [1, 2]
    assert store.receive_document(COUNTS_DOCUMENT) is None
    assert store.build_packet()["documents"]["counts"]["text"] == text


@pytest.mark.parametrize(
    ("text", "is_overwritten"),
    [
        ('{"format_version":2,"value":[1]}', False),
        ('{"format_version":1,"value":["a"]}', True),
        ('{"format_version":1,"value":' + "[" * 100_000, True),
        ("", True),
    ],
    ids=["newer", "mistyped", "nested", "empty"],
)
def test_unreadable_document_is_ignored_and_newer_one_is_preserved(text, is_overwritten):
    store = open_store({"counts": text})
    assert store.receive_document(COUNTS_DOCUMENT) is None
    store.track_document(COUNTS_DOCUMENT, lambda: [3])
    assert bool(store.build_packet()["documents"]) == is_overwritten


@pytest.mark.parametrize("message", [3, {"kind": "other"}, {"kind": "snapshot", "documents": {"a": 1}, "entries": {}}])
def test_invalid_message_ends_wait_for_snapshot(message):
    store = BrowserStore(100)
    store.handle_message(message)
    assert store.has_snapshot
    assert not store.complete_transfers


def test_file_is_sent_until_acknowledged_and_again_if_lost():
    store = open_store()
    store.track_entry("analyze", lambda: Entry("first", "a.csv", "", "{}", {DIGEST: CONTENT}))
    assert store.build_packet()["missing"] == [DIGEST]
    store.handle_message({"kind": "status", "missing": [], "error": ""})
    assert store.build_packet() == store.build_packet()
    assert not store.unsaved_files
    store.handle_message({"kind": "status", "missing": [DIGEST], "error": "full"})
    assert (store.unsaved_files, store.error) == ({DIGEST: CONTENT}, "full")


def test_chunks_are_reassembled_and_repeats_are_ignored():
    store = open_store(entries={"analyze": HEADER})
    store.track_entry("analyze", lambda: None)
    for _ in range(2):
        send_chunk(store, 0, CONTENT[:3])
    packet = store.build_packet()
    assert packet["request"]["offset"] == 3
    assert not packet["entries"], "the tab's entry must stay open while it is received"
    send_chunk(store, 3, CONTENT[3:])
    assert [transfer.files for transfer in store.complete_transfers] == [{DIGEST: CONTENT}]


@pytest.mark.parametrize("content", [b"", CONTENT[::-1], CONTENT * 2])
def test_missing_or_damaged_file_is_refused(content):
    store = open_store(entries={"analyze": HEADER})
    send_chunk(store, 0, content)
    assert "damaged" in store.restore_errors["analyze"]
    assert not store.is_transferring
    assert not store.complete_transfers


def test_oversized_file_is_refused_before_any_transfer():
    store = open_store(entries={"analyze": HEADER | {"sizes": {DIGEST: 2**20 + 1}}})
    assert "1 MB" in store.restore_errors["analyze"]
    assert store.build_packet()["request"] is None
