"""Five-point survey ratings, which are categories unless the user requests their scores."""

import math
from collections.abc import Sequence

import pandas as pd

from regcore.formatting import format_count, format_list
from regcore.notes import Note
from regcore.reading.choices import Alternative, build_choice_note
from regcore.reading.options import ColumnType, ReadOptions

_ENDPOINTS = (("disagree", "agree"), ("dissatisfied", "satisfied"), ("unlikely", "likely"))
_NON_ANSWERS = ("don't know", "don’t know", "no opinion", "not applicable", "prefer not to say")
_SCORING_RULE = "1 is the most negative answer, 3 neutral and 5 the most positive. Any such as “Don't know” are missing"
_MIN_DISTINCT_ANSWERS = 3
_SAMPLE_ROWS = 50


def _build_scale(negative: str, positive: str, qualifier: str) -> dict[str, float]:
    return {
        f"strongly {negative}": 1,
        f"very {negative}": 1,
        f"{qualifier}{negative}": 2,
        "neutral": 3,
        "undecided": 3,
        f"neither {positive} nor {negative}": 3,
        f"neither {negative} nor {positive}": 3,
        f"{qualifier}{positive}": 4,
        f"strongly {positive}": 5,
        f"very {positive}": 5,
    }


# An answer has the same score in every scale, so a second file that lacks some answers is scored consistently.
_SCALES = tuple(
    frozendict(scale | dict.fromkeys(_NON_ANSWERS, math.nan))
    for scale in (
        *(_build_scale(*endpoints, qualifier) for endpoints in _ENDPOINTS for qualifier in ("", "somewhat ")),
        {"never": 1.0, "rarely": 2.0, "sometimes": 3.0, "often": 4.0, "always": 5.0},
    )
)


def score_ratings(answers: Sequence[str]) -> dict[str, float]:
    """Return the score of each of `answers`, or an empty dictionary unless one scale contains all of them."""
    for scale in _SCALES:
        if all(answer.casefold() in scale for answer in answers):
            return {answer: scale[answer.casefold()] for answer in answers}
    return {}


def build_rating_notes(frame: pd.DataFrame, scored_names: Sequence[str], options: ReadOptions) -> list[Note]:
    """Return notes that list `scored_names`, and offer to score the ratings in `frame` that have no type in `options`."""
    notes = []
    if scored_names:
        notes.append(Note("scored", f"Scored {format_list(scored_names, 3)}: {_SCORING_RULE}."))
    text_names = [str(name) for name, dtype in frame.dtypes.items() if dtype.kind == "O" and name not in options.types]
    rating_names = [name for name in text_names if _has_ratings(frame[name])]
    if rating_names:
        count = format_count(len(rating_names), "column")
        reason = f"Ratings in {count} are read as unordered categories, so cannot be the target."
        changes = {"types": dict.fromkeys(rating_names, ColumnType.NUMBER.value)}
        notes.append(build_choice_note(options, "ratings", reason, Alternative("Score them from 1 to 5", changes)))
    return notes


def _has_ratings(column: pd.Series) -> bool:
    sample = column.head(_SAMPLE_ROWS).dropna().tolist()
    if sample and not score_ratings(sample):  # The first rows rule out most columns without a full pass.
        return False
    return len(score_ratings(column.dropna().unique().tolist())) >= _MIN_DISTINCT_ANSWERS
