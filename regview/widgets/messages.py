"""Messages on a page. They are rendered as plain text, so they may quote the user's data."""

import html
from collections.abc import Iterable
from typing import Literal

import streamlit as st

from regcore import Note


def show_message(text: str, tone: Literal["plain", "quiet", "note", "warning"] = "plain") -> None:
    """Show `text` as a paragraph styled by `tone`. Screen readers announce a warning."""
    role = ' role="alert"' if tone == "warning" else ""
    st.html(f'<p class="message {tone}"{role}>{html.escape(text)}</p>')


def show_notes(notes: Iterable[Note]) -> None:
    """Show the message of each of `notes`."""
    for note in notes:
        show_message(note.message, "note")
