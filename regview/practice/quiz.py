"""Quiz logic without Streamlit: seeded sampling of questions, grading, and the retry queue."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import zip_longest

import numpy as np

from regcore.models.ols import LeastSquaresFit
from regcore.teaching import exercises
from regview.activities import Card, Link, parse_link
from regview.formatting import format_number
from regview.practice.question_bank import PLACEHOLDER_PATTERN, Problem, Topic

RETRY_DELAY = 3  # The number of other questions before a missed one is asked again.


class QuestionFilter(StrEnum):
    """Which questions a quiz includes. The values are those of the URL parameter `kind`."""

    BOTH = "both"
    CARDS = "cards"
    PROBLEMS = "problems"


@dataclass(frozen=True)
class Response:
    """A graded answer. `text` is empty if the solution was revealed instead, and `feedback` describes a known slip."""

    is_correct: bool
    text: str = ""
    feedback: str = ""


@dataclass(frozen=True)
class QuizItem:
    """One instance of a card or problem. `seed` determines its numbers, its plot and the order of its options."""

    topic_title: str
    question: Card | Problem
    seed: int
    miss_count: int = 0

    @property
    def prompt(self) -> str:
        return self._fill_placeholders(self.question.ask)

    @property
    def explanation(self) -> str:
        return self._fill_placeholders(self.question.why)

    @property
    def correct_answer(self) -> str:
        return self.question.right if isinstance(self.question, Card) else self._fill_placeholders("{answer}")

    @property
    def options(self) -> list[str]:
        """A card's shuffled options. A problem has none, because its answer is typed."""
        if not isinstance(self.question, Card):
            return []
        options = [self.question.right, *self.question.wrong]
        return [options[index] for index in np.random.default_rng(self.seed).permutation(len(options))]

    @property
    def link(self) -> Link | None:
        return parse_link(self.question.link) if self.question.link else None

    @cached_property
    def plotted_fit(self) -> LeastSquaresFit | None:
        """The fit whose residuals a card asks about, if it has a `plot`."""
        if isinstance(self.question, Card) and self.question.plot:
            return exercises.generate_fit_with_pattern(self.question.plot, self.seed)
        return None

    def grade_answer(self, text: str) -> Response:
        """Grade `text`, a card's option or a typed number. Raises a `DataError` if a number cannot be parsed."""
        if isinstance(self.question, Card):
            return Response(text == self.question.right, text)
        grade = exercises.grade_answer(exercises.generate_exercise(self.question.kind, self.seed), text)
        feedback = self.question.slips.get(grade.slip, "") if grade.slip else ""
        return Response(grade.is_correct, text, self._fill_placeholders(feedback))

    def _fill_placeholders(self, template: str) -> str:
        if isinstance(self.question, Card):
            return template
        exercise = exercises.generate_exercise(self.question.kind, self.seed)
        values = exercise.values | {"answer": exercise.answer}

        def format_value(placeholder: re.Match[str]) -> str:
            # Rounding keeps floating-point error around zero from appearing as 1×10⁻¹⁶.
            numbers = np.round(np.ravel(values[placeholder[1]]), 10)
            return ", ".join(map(format_number, numbers))

        return PLACEHOLDER_PATTERN.sub(format_value, template)


def draw_items(
    topics: Sequence[Topic], question_filter: QuestionFilter, max_count: int | None, seed: int
) -> list[QuizItem]:
    """Draw up to `max_count` questions that pass `question_filter`, round-robin so that a short quiz spans `topics`.

    Shared links store `seed`, so the order of the random draws must not change.
    """
    rng = np.random.default_rng(seed)
    items_by_topic = []
    for topic_index in rng.permutation(len(topics)).tolist():
        topic = topics[topic_index]
        questions: list[Card | Problem] = []
        if question_filter != QuestionFilter.PROBLEMS:
            questions += topic.cards
        if question_filter != QuestionFilter.CARDS:
            questions += topic.problems
        order = rng.permutation(len(questions))
        items_by_topic.append([QuizItem(topic.title, questions[index], int(rng.integers(2**62))) for index in order])
    interleaved = [item for round_items in zip_longest(*items_by_topic) for item in round_items if item]
    return interleaved[:max_count]


@dataclass
class Quiz:
    """One session's progress through `items`.

    The head of `queue` is displayed, and `response` is set once it is answered. `missed_items` are those answered
    incorrectly at the first attempt. `answers` are the graded arguments of `submit_answer`, and `step_count` counts
    the calls of `advance_queue` that had an effect.
    """

    items: Sequence[QuizItem]
    queue: list[QuizItem] = field(init=False)
    response: Response | None = None
    missed_items: list[QuizItem] = field(default_factory=list)
    answers: list[str | None] = field(default_factory=list)
    step_count: int = 0

    def __post_init__(self) -> None:
        self.queue = list(self.items)

    @property
    def current_item(self) -> QuizItem | None:
        """The displayed item, or None when the quiz is complete."""
        return self.queue[0] if self.queue else None

    @property
    def is_in_progress(self) -> bool:
        return bool(self.answers and self.queue)

    @property
    def solved_count(self) -> int:
        dequeued_count = len(self.items) - len(self.queue)
        return dequeued_count + 1 if self.response and self.response.is_correct else dequeued_count

    def submit_answer(self, text: str | None) -> None:
        """Grade `text` for the current item, unless it is already answered. None reveals the solution, as a miss.

        Text that is not a number raises a `DataError` and leaves the quiz unchanged.
        """
        item = self.current_item
        if item is None or self.response:
            return
        self.response = Response(is_correct=False) if text is None else item.grade_answer(text)
        self.answers.append(text)
        if not self.response.is_correct and item.miss_count == 0:
            self.missed_items.append(item)

    def advance_queue(self) -> None:
        """Dequeue the current item if it is answered. A missed item is requeued with a new seed."""
        if self.response is None:
            return
        item = self.queue.pop(0)
        if not self.response.is_correct:
            self.queue.insert(RETRY_DELAY, replace(item, seed=item.seed + 1, miss_count=item.miss_count + 1))
        self.response = None
        self.step_count += 1
