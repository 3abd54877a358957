"""Non-fatal facts attached to a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A fact about a result. `kind` is an identifier for programs; `message` is plain text for users."""

    kind: str
    message: str
