"""Loads question files, one TOML file for each topic. docs/practice.md describes the format."""

import os
import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from regcore import DataError
from regcore.teaching import exercises
from regview.activities import Card, Question, Schema, Text, decode_toml, parse_link
from regview.activities.decoding import describe_unknown_name, read_text
from regview.catalog import LESSON_PATHS, PAGES

DIRECTORY_VARIABLE = "REGRESSION_LAB_QUESTIONS"
PLACEHOLDER_PATTERN = re.compile(r"\{(\w+)\}")

type _SlipFeedback = Annotated[
    frozendict[str, Text], msgspec.Meta(description='Give each slip a line such as slips.name = "What went wrong."')
]
type _FormatVersion = Annotated[
    Literal[1],
    msgspec.Meta(description="This release reads only format_version = 1. A newer file needs a newer Regression Lab"),
]


class Problem(Question, frozen=True, kw_only=True):
    """The text for the generated exercises of one `kind`, with {placeholders} for an exercise's values and answer.

    `slips` maps the name of a common mistake to its feedback. `link` is as for a `Card`.
    """

    kind: Text
    slips: _SlipFeedback = frozendict()
    link: Text | None = None

    def __post_init__(self) -> None:
        _require_known_names("kind", [self.kind], exercises.KINDS)
        example = exercises.generate_exercise(self.kind, 0)
        _require_known_names("slip", self.slips, example.slips)
        placeholders = PLACEHOLDER_PATTERN.findall(" ".join([self.ask, self.why, *self.slips.values()]))
        _require_known_names("blank", placeholders, [*example.values, "answer"])
        _validate_link(self.link)


class PracticeCard(Card, frozen=True, kw_only=True):
    """A card whose `plot` and `link` are checked against the available patterns and pages."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.plot:
            _require_known_names("plot", [self.plot], exercises.PATTERNS)
        _validate_link(self.link)


class Topic(Schema, frozen=True, kw_only=True):
    """The contents of one question file."""

    format_version: _FormatVersion = 1
    title: Text
    cards: tuple[PracticeCard, ...] = msgspec.field(default=(), name="card")
    problems: tuple[Problem, ...] = msgspec.field(default=(), name="problem")

    def __post_init__(self) -> None:
        if not self.cards and not self.problems:
            raise ValueError("Add at least one [[card]] or [[problem]]")


def load_topics() -> dict[str, Topic]:
    """Return topics by id in course order: those in the directory `DIRECTORY_VARIABLE`, or else the lessons' own.

    Files are read on every call, so an edit needs no restart.
    """
    directory = os.environ.get(DIRECTORY_VARIABLE)
    if directory:
        return {file.stem: _read_topic(file, file.name) for file in _list_custom_files(Path(directory))}
    files = {path: PAGES[path].directory / "questions.toml" for path in LESSON_PATHS}
    return {path: _read_topic(file, f"{path}/{file.name}") for path, file in files.items() if file.exists()}


def _list_custom_files(directory: Path) -> list[Path]:
    """Return the files named after a page in course order, and then the others alphabetically."""
    page_indices = {path: index for index, path in enumerate(PAGES)}
    files = sorted(directory.glob("[!.]*.toml"), key=lambda file: (page_indices.get(file.stem, len(PAGES)), file.stem))
    if not files:
        raise DataError(
            f"No question files were found. Set {DIRECTORY_VARIABLE} to a folder of .toml files, or unset it."
        )
    for file in files:
        if "," in file.stem:  # Links separate topic ids with commas.
            raise DataError(f"The file {file.name} needs fixing. Rename it without a comma.")
    return files


def _read_topic(file: Path, file_name: str) -> Topic:
    return _decode_topic(read_text(file, file_name), file_name)


@lru_cache(maxsize=64)  # Every rerun of the page loads all files, and validating a problem runs its generator.
def _decode_topic(text: str, file_name: str) -> Topic:
    return decode_toml(text, Topic, file_name=file_name)


def _validate_link(link: str | None) -> None:
    if link:
        _require_known_names("page", [parse_link(link).path], PAGES)


def _require_known_names(category: str, names: Iterable[str], known_names: Collection[str]) -> None:
    for name in names:
        if name not in known_names:
            raise ValueError(describe_unknown_name(category, name, known_names))
