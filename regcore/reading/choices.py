"""Notes and errors that offer other ways to read a file, as overrides for `read_table`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from regcore.errors import DataError
from regcore.notes import Note
from regcore.reading.options import ColumnType, ReadOptions

_MAX_KEYWORDS_LENGTH = 200  # Characters. A list of line numbers can be as long as the file.


@dataclass(frozen=True)
class Choice:
    """One way to read a file: `read_table(source, **overrides)`. `overrides` includes those already in force."""

    label: str
    overrides: Mapping[str, Any]


@dataclass(frozen=True)
class ChoiceNote(Note):
    """The file was read one way, and `choices` are the others. `reason` is `message` without their keywords."""

    choices: tuple[Choice, ...]
    reason: str


class ChoiceError(DataError):
    """The file cannot be read safely until one of `choices` is applied. `kind` and `reason` are as in `ChoiceNote`."""

    def __init__(self, message: str, kind: str = "", choices: tuple[Choice, ...] = (), reason: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.choices = choices
        self.reason = reason


class Alternative(NamedTuple):
    """A choice's `label`, and its `changes` to the overrides in force as plain literals. Lists and dicts are merged."""

    label: str
    changes: dict[str, Any]


def build_choice_note(options: ReadOptions, kind: str, reason: str, *alternatives: Alternative) -> ChoiceNote:
    """Return a note of this `kind` that states `reason` and offers `alternatives` to the current `options`."""
    return ChoiceNote(kind, _format_message(reason, alternatives), _build_choices(options, alternatives), reason)


def build_choice_error(options: ReadOptions, kind: str, reason: str, *alternatives: Alternative) -> ChoiceError:
    """Return an error of this `kind` that states `reason` and offers `alternatives` to the current `options`."""
    return ChoiceError(_format_message(reason, alternatives), kind, _build_choices(options, alternatives), reason)


def build_type_alternative(name: str, column_type: ColumnType) -> Alternative:
    """Return the alternative of reading the column `name` as `column_type`."""
    noun = "text" if column_type is ColumnType.TEXT else f"{column_type}s"
    return Alternative(f"Read it as {noun}", {"types": {name: column_type.value}})


def _build_choices(options: ReadOptions, alternatives: Sequence[Alternative]) -> tuple[Choice, ...]:
    choices = []
    for label, changes in alternatives:
        overrides = options.to_overrides()
        for keyword, value in changes.items():
            overrides[keyword] = _merge_override(overrides.get(keyword), value)
        choices.append(Choice(label, overrides))
    return tuple(choices)


def _merge_override(current: Any, change: Any) -> Any:
    if isinstance(change, dict):
        return {**(current or {}), **change}
    if isinstance(change, list):
        return [*(current or ()), *change]
    return change


def _format_message(reason: str, alternatives: Sequence[Alternative]) -> str:
    sentences = [reason]
    for label, changes in alternatives:
        keywords = ", ".join(f"{keyword}={value!r}" for keyword, value in changes.items())
        if len(keywords) >= _MAX_KEYWORDS_LENGTH:
            keywords = f"{keywords[:_MAX_KEYWORDS_LENGTH]}…"
        sentences.append(f"{label} with {keywords}.")
    return " ".join(sentences)
