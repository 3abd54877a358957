"""The server's end of the event protocol between one page and its live component. See static/channel.js."""

import secrets
import threading
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Protocol
from weakref import WeakValueDictionary

type Event = Mapping[str, Any]  # "kind", "number", optionally "moving", and the fields of its kind.
type Message = Mapping[str, Any]  # "token", and the unacknowledged "events".


class EventKind(StrEnum):
    """The values of an event's "kind". Each comment lists the event's other fields."""

    SLIDE = "slide"  # name, value
    DRAG = "drag"  # name, row, x, y, gesture
    ADD = "add"  # x, y
    DELETE = "delete"  # row
    UNDO = "undo"
    SELECT = "select"  # rows (those drawn), figure (its index), x and y (the vertices of the lasso)
    TOGGLE = "toggle"  # row
    SCENE = "scene"  # step
    RESEND = "resend"


class ViewController(Protocol):
    """What a session needs from the view that is mounted."""

    def handle_event(self, event: Event) -> None: ...

    def build_packet(self, session: LiveSession) -> bytes: ...


class UnknownSessionError(Exception):
    """No session in this process has both the message's token and a mounted view."""


class LiveSession:
    """The protocol state for one visit to one page.

    The browser repeats numbered events until they are acknowledged, so messages may be coalesced or dropped.
    Only that browser knows `token`, which authenticates its messages and keeps a replica that takes over the
    visitor from replaying events meant for another. Hold `lock` to read or change the page's settings.
    """

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(16)
        self.lock = threading.Lock()
        self.controller: ViewController | None = None  # Set by the page's latest run.
        self.acknowledged_number = 0
        self.is_dragging = False  # During a drag only the current frame is computed.
        self.sent_cache_key = ""  # Identifies the precomputed frames that the browser has.
        _SESSIONS_BY_TOKEN[self.token] = self

    def apply_message(self, message: Message, controller: ViewController) -> None:
        """Pass the new events of `message` to `controller`. A message with another session's token is ignored."""
        if message["token"] != self.token:
            return
        for event in message["events"]:
            if event["number"] <= self.acknowledged_number:
                continue
            self.acknowledged_number = event["number"]
            self.is_dragging = bool(event.get("moving"))
            if event["kind"] == EventKind.RESEND:
                self.sent_cache_key = ""
            controller.handle_event(event)


# Weak, so that an entry is freed with the Streamlit session that holds it.
_SESSIONS_BY_TOKEN: WeakValueDictionary[str, LiveSession] = WeakValueDictionary()


def process_message(message: Message) -> bytes:
    """Apply `message` without rerunning the page. Return the response packet, which is empty if the drag has ended."""
    session = _SESSIONS_BY_TOKEN.get(message["token"])
    if session is None:
        raise UnknownSessionError("No session has the message's token.")
    with session.lock:
        if session.controller is None:
            raise UnknownSessionError("The session has no mounted view.")
        session.apply_message(message, session.controller)
        return session.controller.build_packet(session) if session.is_dragging else b""
