"""A visitor's quizzes: one for each recent selection of topics and options, so that a new selection erases nothing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from regcore import DataError
from regview.practice.question_bank import Topic
from regview.practice.quiz import QuestionFilter, Quiz, draw_items
from regview.state.control_group import MAX_SEED

MAX_QUIZ_COUNT = 12
_MAX_ANSWER_COUNT = 2000


class QuizSpec(msgspec.Struct, frozen=True):
    """The arguments of `draw_items`, with topics by id. No `topic_ids` means every topic."""

    topic_ids: tuple[str, ...]
    question_filter: QuestionFilter
    max_count: Annotated[int, msgspec.Meta(ge=1)] | None
    seed: Annotated[int, msgspec.Meta(ge=0, le=MAX_SEED)]


class StoredQuiz(msgspec.Struct, frozen=True):
    """A quiz as its `answers`, which are graded again on restoring. `digest` identifies its questions."""

    spec: QuizSpec
    digest: str
    answers: Annotated[list[str | None], msgspec.Meta(max_length=_MAX_ANSWER_COUNT)]
    step_count: int


class StoredProgress(msgspec.Struct, frozen=True):
    """The stored form of `PracticeProgress`."""

    quizzes: Annotated[list[StoredQuiz], msgspec.Meta(max_length=MAX_QUIZ_COUNT)]
    active_spec: QuizSpec | None
    selected_spec: QuizSpec | None


@dataclass
class PracticeProgress:
    """The `quizzes` by specification, least recently shown first.

    `active_spec` is that of the quiz on screen, and `selected_spec` is what the page's controls select.
    """

    quizzes: dict[QuizSpec, Quiz] = field(default_factory=dict)
    active_spec: QuizSpec | None = None
    selected_spec: QuizSpec | None = None

    @property
    def active_quiz(self) -> Quiz | None:
        return self.quizzes.get(self.active_spec) if self.active_spec else None

    def select_quiz(self, spec: QuizSpec, topics: dict[str, Topic], *, can_interrupt: bool) -> tuple[QuizSpec, Quiz]:
        """Select `spec`, and return the quiz of `topics` to show with its specification.

        A quiz in progress stays on screen, unless `can_interrupt` is set. Raises `DataError` if there is no question.
        """
        active = self.active_quiz
        # A quiz that has just been completed stays too, for its summary.
        is_retained = active and (active.is_in_progress or (active.answers and spec == self.selected_spec))
        self.selected_spec = spec
        if self.active_spec and is_retained and not can_interrupt:
            spec = self.active_spec
        new_quiz = _draw_quiz(spec, topics)
        if not new_quiz.items:
            self.active_spec = None
            raise DataError("These topics have no questions of that kind. Choose other topics, or look under Options.")
        previous = self.quizzes.pop(spec, new_quiz)
        quiz = previous if previous.items == new_quiz.items else new_quiz  # A question file may have been edited.
        started = [(key, other) for key, other in self.quizzes.items() if other.is_in_progress]
        self.quizzes = dict([*started[1 - MAX_QUIZ_COUNT :], (spec, quiz)])
        self.active_spec = spec
        return spec, quiz

    def activate_selection(self) -> None:
        """Show the selected quiz. The active one keeps its progress."""
        self.active_spec = None

    def discard_active_quiz(self) -> None:
        """Forget the progress of the quiz on screen."""
        if self.active_spec:
            self.quizzes.pop(self.active_spec, None)

    def to_stored(self) -> StoredProgress | None:
        """Return the started quizzes, or None if there are none."""
        quizzes = [
            StoredQuiz(spec, _compute_digest(quiz), quiz.answers, quiz.step_count)
            for spec, quiz in self.quizzes.items()
            if quiz.answers
        ]
        return StoredProgress(quizzes, self.active_spec, self.selected_spec) if quizzes else None

    def restore_quizzes(self, stored: StoredProgress, topics: dict[str, Topic]) -> None:
        """Add the quizzes in `stored` whose questions in `topics` are unchanged, and activate its active one."""
        for stored_quiz in stored.quizzes:
            quiz = _draw_quiz(stored_quiz.spec, topics)
            if _compute_digest(quiz) == stored_quiz.digest:
                _replay_answers(quiz, stored_quiz.answers, stored_quiz.step_count)
                self.quizzes[stored_quiz.spec] = quiz
        self.active_spec = stored.active_spec


def _draw_quiz(spec: QuizSpec, topics: dict[str, Topic]) -> Quiz:
    selected = [topic for topic_id, topic in topics.items() if topic_id in spec.topic_ids or not spec.topic_ids]
    return Quiz(draw_items(selected, spec.question_filter, spec.max_count, spec.seed))


def _compute_digest(quiz: Quiz) -> str:
    return hashlib.sha256(repr([(item.question.ask, item.seed) for item in quiz.items]).encode()).hexdigest()[:16]


def _replay_answers(quiz: Quiz, answers: Sequence[str | None], step_count: int) -> None:
    for answer in answers:
        item = quiz.current_item
        if item is None or (item.options and answer is not None and answer not in item.options):
            return
        try:
            quiz.submit_answer(answer)
        except DataError:
            return
        if quiz.step_count < step_count:
            quiz.advance_queue()
