import pytest

from regcore import DataError
from regcore.teaching import exercises
from regview.practice.question_bank import load_topics
from regview.practice.quiz import RETRY_DELAY, QuestionFilter, Quiz, draw_items

TOPICS_BY_ID = load_topics()
TOPICS = list(TOPICS_BY_ID.values())


def test_seed_determines_quiz_and_short_quiz_spans_topics():
    def list_questions(seed):
        return [(item.prompt, item.options) for item in draw_items(TOPICS, QuestionFilter.BOTH, 10, seed)]

    assert list_questions(4) == list_questions(4) != list_questions(5)
    assert len({item.topic_title for item in draw_items(TOPICS, QuestionFilter.BOTH, 10, 4)}) == 10


def test_documented_link_gives_released_problems():
    items = draw_items([TOPICS_BY_ID["linear"], TOPICS_BY_ID["metrics"]], QuestionFilter.PROBLEMS, 5, 7)
    assert [(item.question.kind, item.correct_answer) for item in items] == [
        ("origin_slope", "2.8"),
        ("rmse", "3.775"),
        ("sse", "26"),
        ("mae", "4.5"),
        ("prediction", "32"),
    ]


def test_seed_gives_released_card_and_option_order():
    item = draw_items(TOPICS, QuestionFilter.CARDS, 3, 0)[-1]
    assert item.prompt == "In y = A·exp(−kt) + C, what is the value at t = 0?"
    assert item.options == ["A + C", "A − k + C", "A"]


def test_missed_item_is_requeued_until_solved():
    quiz = Quiz(draw_items(TOPICS, QuestionFilter.PROBLEMS, 6, 0))
    first_item = quiz.current_item
    asked_items = []
    while item := quiz.current_item:
        asked_items.append(item)
        should_miss = item.question is first_item.question and item.miss_count < 2
        quiz.submit_answer("987654" if should_miss else item.correct_answer)
        quiz.advance_queue()
    attempts = [item for item in asked_items if item.question is first_item.question]
    assert asked_items[RETRY_DELAY + 1] is attempts[1]
    assert len({item.prompt for item in attempts}) == 3
    assert (quiz.solved_count, quiz.missed_items, len(asked_items)) == (6, [first_item], 8)


def test_unparsable_and_repeated_answers_leave_state_unchanged():
    quiz = Quiz(draw_items(TOPICS, QuestionFilter.PROBLEMS, 2, 0))
    with pytest.raises(DataError):
        quiz.submit_answer("1..5")
    quiz.advance_queue()
    assert (quiz.response, quiz.missed_items, quiz.step_count) == (None, [], 0)
    quiz.submit_answer(None)
    quiz.submit_answer(quiz.current_item.correct_answer)
    assert not quiz.response.is_correct


def test_known_slip_gets_its_feedback():
    items = draw_items(TOPICS, QuestionFilter.PROBLEMS, None, 0)
    item = next(item for item in items if item.question.kind == "descent_step")
    slip_value = exercises.generate_exercise("descent_step", item.seed).slips["uphill"]
    assert "steps uphill" in item.grade_answer(str(slip_value)).feedback
