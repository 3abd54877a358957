"""The stored form of questions. Field names are TOML keys, so renaming one breaks instructors' files.

A `description` in a field's metadata is the message that `decode_toml` reports when the field is invalid.
"""

from typing import Annotated

import msgspec

type Text = Annotated[str, msgspec.Meta(min_length=1)]
type Distractors = Annotated[
    tuple[Text, ...],
    msgspec.Meta(min_length=1, description='Give wrong as a list of options in quotes, such as ["One", "Another"]'),
]


class Schema(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Base class of a TOML table: immutable, and a misspelled key is an error."""


class Question(Schema, frozen=True, kw_only=True):
    """The fields of every question: the prompt `ask`, and the explanation `why` that follows an answer."""

    ask: Text
    why: Text


class ChoiceQuestion(Question, frozen=True, kw_only=True):
    """A multiple-choice question with the correct option `right` and the distractors `wrong`."""

    right: Text
    wrong: Distractors

    def __post_init__(self) -> None:
        options = [self.right, *self.wrong]
        if len(set(options)) < len(options):
            raise ValueError("Two options are the same. Make them differ")


class Card(ChoiceQuestion, frozen=True, kw_only=True):
    """A practice card, whose options are shuffled.

    `link` opens the view that shows its idea (see `parse_link`). `plot` names a residual pattern to draw beside it.
    """

    link: Text | None = None
    plot: Text | None = None


class Scene(ChoiceQuestion, frozen=True, kw_only=True):
    """A lesson's "Try this" question, which `?scene=<id>` opens.

    `setup` holds the URL settings that apply on opening, and `reveal` those that apply after an answer. With `play`,
    an answer also animates the primary slider. The order of `options` is fixed, because links store `answer=<index>`:
    `right` is at `right_index`, and `wrong` fills the other indices in order.
    """

    id: Text
    title: Text
    right_index: int
    setup: frozendict[str, str] = frozendict()
    reveal: frozendict[str, str] = frozendict()
    play: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.right_index <= len(self.wrong):
            raise ValueError(f"Give right_index as a number from 0 to {len(self.wrong)}, not {self.right_index}")

    @property
    def options(self) -> tuple[str, ...]:
        """All options, in display order."""
        return (*self.wrong[: self.right_index], self.right, *self.wrong[self.right_index :])
