"""The question schema that scenes and practice cards share, and its TOML decoder. Nothing here imports Streamlit."""

from regview.activities.decoding import decode_toml, read_toml
from regview.activities.links import Link, parse_link
from regview.activities.schema import Card, ChoiceQuestion, Question, Scene, Schema, Text

__all__ = [
    "Card",
    "ChoiceQuestion",
    "Link",
    "Question",
    "Scene",
    "Schema",
    "Text",
    "decode_toml",
    "parse_link",
    "read_toml",
]
