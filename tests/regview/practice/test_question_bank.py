import re
import shutil
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from regcore import DataError
from regcore.teaching import exercises
from regview.catalog import LESSON_PATHS, PAGES
from regview.practice.question_bank import DIRECTORY_VARIABLE, load_topics
from regview.practice.quiz import QuestionFilter, QuizItem, draw_items
from tests.page_driver import INVALID_NUMBER_PATTERN, PROJECT_ROOT

TOPICS = load_topics()
CARDS = [card for topic in TOPICS.values() for card in topic.cards]
PROBLEMS = [problem for topic in TOPICS.values() for problem in topic.problems]
CARD_FILE = 'title = "Mine"\n[[card]]\nask = "Why?"\nright = "So"\nwrong = ["No"]\nwhy = "Because."\n'
PROBLEM_FILE = 'title = "Mine"\n[[problem]]\nkind = "odds"\nask = "Odds of {chance}?"\nwhy = "{answer}"\n'


@pytest.fixture
def question_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("REGRESSION_LAB_QUESTIONS", str(tmp_path))
    return tmp_path


def count_words(text):
    return len(text.split())


def test_built_in_questions_cover_every_lesson_kind_and_pattern():
    assert list(TOPICS) == LESSON_PATHS
    assert all(len(topic.cards) >= 5 for topic in TOPICS.values())
    assert len({(card.ask, card.plot) for card in CARDS}) == len(CARDS) >= 80
    assert sorted(problem.kind for problem in PROBLEMS) == sorted(exercises.KINDS)
    assert {card.plot for card in CARDS} == {None, *exercises.PATTERNS}
    assert all(question.link for question in [*CARDS, *PROBLEMS])


@pytest.mark.parametrize("measure_length", [len, count_words])
@pytest.mark.parametrize("rank", [0, 1, -1], ids=["shortest", "second", "longest"])
def test_option_length_does_not_predict_correct_option(measure_length, rank):
    """Choosing by length rank, with ties broken at random, scores within the 90% interval of guessing."""
    score = 0
    for card in CARDS:
        lengths = sorted(map(measure_length, [card.right, *card.wrong]))
        if measure_length(card.right) == lengths[rank]:
            score += 1 / lengths.count(lengths[rank])
    probabilities = np.array([1 / (1 + len(card.wrong)) for card in CARDS])
    assert abs(score - probabilities.sum()) < 1.64 * np.sqrt(probabilities @ (1 - probabilities))


def test_correct_option_index_is_uniform():
    items = [item for seed in range(30) for item in draw_items(list(TOPICS.values()), QuestionFilter.CARDS, None, seed)]
    counts = Counter((len(item.options), item.options.index(item.correct_answer)) for item in items)
    for option_count in {option_count for option_count, _ in counts}:
        assert stats.chisquare([counts[option_count, index] for index in range(option_count)]).pvalue > 0.01


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.kind)
def test_problem_explanation_contains_accepted_answer(problem):
    assert problem.slips.keys() == exercises.generate_exercise(problem.kind, 0).slips.keys()
    for seed in range(25):
        item = QuizItem("", problem, seed)
        assert item.correct_answer in item.explanation
        assert item.grade_answer(item.correct_answer).is_correct
        assert not INVALID_NUMBER_PATTERN.search(item.prompt + item.explanation)
        assert not re.search(r"[{}]|×10|[+−] −", item.prompt + item.explanation)


def test_custom_directory_replaces_built_in_questions_and_is_reloaded(question_directory):
    file = question_directory / "week 1.toml"
    file.write_text(CARD_FILE, encoding="utf-8-sig")
    assert load_topics()["week 1"].cards[0].ask == "Why?"
    file.write_text(CARD_FILE.replace("Why?", "How?"))
    assert [topic.cards[0].ask for topic in load_topics().values()] == ["How?"]


def test_copied_lesson_files_load_in_course_order_before_other_files(question_directory):
    for path in LESSON_PATHS:
        shutil.copy(PAGES[path].directory / "questions.toml", question_directory / f"{path}.toml")
    for topic_id in ("b", "a"):
        (question_directory / f"{topic_id}.toml").write_text("format_version = 1\n" + CARD_FILE)
    topics = load_topics()
    assert list(topics) == [*LESSON_PATHS, "a", "b"]
    assert {path: topics[path] for path in LESSON_PATHS} == TOPICS


def test_documented_example_loads_and_every_kind_is_documented(question_directory):
    document = (PROJECT_ROOT / "docs" / "practice.md").read_text(encoding="utf-8")
    example = re.search("```toml\n(.*?)```", document, re.DOTALL)[1]
    (question_directory / "example.toml").write_text(example, encoding="utf-8")
    topic = load_topics()["example"]
    assert (len(topic.cards), len(topic.problems)) == (1, 1)
    assert [name for name in [*exercises.KINDS, *exercises.PATTERNS] if f"`{name}`" not in document] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CARD_FILE.replace('"Why?"', "Why?"), "line 3"),
        (CARD_FILE.replace('title = "Mine"', ""), "Give title"),
        ('title = "Mine"', "at least one"),
        (CARD_FILE.replace("[[card]]", "[card]"), "double brackets"),
        (CARD_FILE.replace("why =", "reason ="), "In card 1: There is no key named “reason”"),
        (CARD_FILE.replace('"So"', "5"), "Give right as text"),
        (CARD_FILE.replace('["No"]', '"No"'), "list of options"),
        (CARD_FILE.replace('["No"]', "[]"), "list of options"),
        (CARD_FILE.replace('"No"', '"So"'), "are the same"),
        (CARD_FILE + 'plot = "fan"', "In card 1: There is no plot named “fan”. Choose from cloud"),
        (CARD_FILE + 'link = "lines?view=eye"', "no page named “lines”"),
        (CARD_FILE + 'link = ""', "Give link as text"),
        (PROBLEM_FILE.replace('"odds"', '"evens"'), "In problem 1: There is no kind"),
        (PROBLEM_FILE.replace("{chance}", "{p}"), "no blank named “p”. Choose from chance"),
        (PROBLEM_FILE + 'slips.oops = "No."', "no slip named"),
        (PROBLEM_FILE + 'slips = "No."', "Give each slip"),
        (PROBLEM_FILE + "slips.against = 1", "Give each slip"),
        (PROBLEM_FILE + 'link = "lines"', "In problem 1: There is no page named “lines”"),
        ("format_version = 2\n" + CARD_FILE + "new_key = 1", "needs a newer Regression Lab"),
        (CARD_FILE.replace("Why", "Où"), "UTF-8"),
    ],
)
def test_malformed_file_error_names_file_and_cause(question_directory, text, expected):
    (question_directory / "mine.toml").write_text(text, encoding="cp1252")
    with pytest.raises(DataError, match=rf"mine\.toml.*{expected}"):
        load_topics()


def test_file_name_with_comma_is_rejected(question_directory):
    (question_directory / "a,b.toml").write_text(CARD_FILE)
    with pytest.raises(DataError, match=r"a,b\.toml.*without a comma"):
        load_topics()


def test_empty_directory_error_names_environment_variable(question_directory):
    with pytest.raises(DataError, match=DIRECTORY_VARIABLE):
        load_topics()
