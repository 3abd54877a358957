from copy import replace

import msgspec

from regview.practice.progress import PracticeProgress, QuizSpec, StoredProgress
from regview.practice.question_bank import load_topics
from regview.practice.quiz import QuestionFilter

TREES_SPEC = QuizSpec(("trees",), QuestionFilter.CARDS, 5, 0)
METRICS_SPEC = replace(TREES_SPEC, topic_ids=("metrics",))


def start_quiz():
    """Return progress with one missed question, and the next one answered correctly."""
    progress = PracticeProgress()
    _, quiz = progress.select_quiz(TREES_SPEC, load_topics(), can_interrupt=False)
    quiz.submit_answer(None)
    quiz.advance_queue()
    quiz.submit_answer(quiz.current_item.correct_answer)
    return progress, quiz


def restore_progress(stored, topics):
    progress = PracticeProgress()
    progress.restore_quizzes(msgspec.json.decode(msgspec.json.encode(stored), type=StoredProgress), topics)
    return progress


def test_other_selection_keeps_quiz_on_screen_and_switching_keeps_its_progress():
    progress, quiz = start_quiz()
    assert progress.select_quiz(METRICS_SPEC, load_topics(), can_interrupt=False) == (TREES_SPEC, quiz)
    progress.activate_selection()
    assert progress.select_quiz(METRICS_SPEC, load_topics(), can_interrupt=False)[0] == METRICS_SPEC
    assert progress.select_quiz(TREES_SPEC, load_topics(), can_interrupt=False)[1] is quiz


def test_retained_quiz_shows_its_summary_until_selection_changes():
    progress, quiz = start_quiz()
    progress.select_quiz(METRICS_SPEC, load_topics(), can_interrupt=False)
    while quiz.current_item:
        quiz.submit_answer(quiz.current_item.correct_answer)
        quiz.advance_queue()
    assert progress.select_quiz(METRICS_SPEC, load_topics(), can_interrupt=False)[1] is quiz
    assert not progress.select_quiz(replace(METRICS_SPEC, seed=1), load_topics(), can_interrupt=False)[1].answers


def test_restored_quiz_equals_original():
    progress, quiz = start_quiz()
    assert restore_progress(progress.to_stored(), load_topics()).active_quiz == quiz


def test_quiz_with_changed_questions_is_not_restored():
    progress, _ = start_quiz()
    assert restore_progress(progress.to_stored(), {"trees": load_topics()["metrics"]}).active_quiz is None


def test_stored_answer_that_is_not_an_option_is_dropped():
    stored = start_quiz()[0].to_stored()
    stored.quizzes[0].answers[1] = "not an option"
    assert restore_progress(stored, load_topics()).active_quiz.answers == [None]
