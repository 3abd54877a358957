import html
from urllib.parse import urlencode

import plotly.graph_objects as go
import pytest

from regview.activities import parse_link
from regview.formatting import escape_markdown
from regview.practice.question_bank import DIRECTORY_VARIABLE, load_topics
from tests.page_driver import PageDriver


def list_link_cases():
    """Return each distinct link of the built-in questions. Only the first link to each page runs by default."""
    texts = [question.link for topic in load_topics().values() for question in [*topic.cards, *topic.problems]]
    seen_paths = set()
    cases = []
    for text in dict.fromkeys(texts):
        link = parse_link(text)
        cases.append(pytest.param(link, id=text, marks=[pytest.mark.exhaustive] if link.path in seen_paths else []))
        seen_paths.add(link.path)
    return cases


def get_current_item(page):
    return page.app.session_state["practice.progress"].active_quiz.current_item


def click_button(page, label):
    next(button for button in page.app.button if button.label == label).click()
    return page.run()


def submit_answer(page, text):
    (page.app.radio or page.app.text_input)[0].set_value(text)
    return click_button(page, "Check")


def submit_correct_answer(page):
    return submit_answer(page, get_current_item(page).correct_answer)


def get_message_text(page):
    return html.unescape(" ".join(page.messages))


@pytest.mark.parametrize("link", list_link_cases())
def test_question_link_opens_without_ignored_settings(link):
    page = PageDriver(link.path, **link.settings)
    assert "not understood" not in get_message_text(page)
    assert page.link == link.settings, "a rewritten URL keeps Back from returning to the quiz"
    assert page.frame["figures"]
    assert ("Predict:" in get_message_text(page)) == ("scene" in link.settings)


def test_quiz_with_one_miss_ends_in_summary():
    page = PageDriver("practice", length=5, seed=3)
    missed_item = get_current_item(page)
    assert missed_item.explanation not in get_message_text(page)
    click_button(page, "Show me")
    assert missed_item.explanation in get_message_text(page)
    assert page.app.get("page_link")[0].proto.query_string == urlencode(missed_item.link.settings)
    click_button(page, "Next")
    for _ in range(5):
        assert "Right:" in get_message_text(submit_correct_answer(page))
        click_button(page, "Next")
    assert page.app.header[0].value == "4 of 5 right the first time"
    assert missed_item.prompt in get_message_text(page)
    assert page.link == {"length": "5", "seed": "3"}
    assert "0 of 5 solved · Seed 4" in get_message_text(click_button(page, "New quiz"))


def test_same_link_gives_same_quiz_on_selected_topics():
    pages = [PageDriver("practice", topics="trees,metrics", seed=12) for _ in range(2)]
    first_quiz, second_quiz = (page.app.session_state["practice.progress"].active_quiz for page in pages)
    assert first_quiz.items == second_quiz.items
    assert {item.topic_title for item in first_quiz.items} == {"Trees", "Metrics"}


@pytest.mark.parametrize(("kind", "expected"), [("cards", "Choose an option"), ("problems", "Type one number")])
def test_empty_answer_shows_error_and_allows_retry(kind, expected):
    page = click_button(PageDriver("practice", kind=kind), "Check")
    assert expected in get_message_text(page)
    assert "Right:" in get_message_text(submit_correct_answer(page))


def test_reset_discards_progress():
    page = PageDriver("practice")
    assert "1 of 10 solved" in get_message_text(submit_correct_answer(page))
    assert "0 of 10 solved" in get_message_text(click_button(page, "Reset"))


def test_plot_cards_show_residuals_without_revealing_answer():
    page = PageDriver("practice", topics="diagnostics", length="all")
    figures = []
    while item := get_current_item(page):
        assert any(element.proto.bytes for element in page.app.get("bidi_component")) == bool(item.question.plot)
        if item.question.plot:
            figures += [go.Figure(figure) for figure in page.frame["figures"]]
            assert item.correct_answer not in repr(page.frame)
        click_button(submit_correct_answer(page), "Next")
    assert len(figures) == 12


def test_custom_question_text_is_escaped_and_errors_are_shown(tmp_path, monkeypatch):
    monkeypatch.setenv(DIRECTORY_VARIABLE, str(tmp_path))
    markup = "<b>$5</b> *or* ![x](y)?"
    file_text = f'title = "T"\n[[card]]\nask = "{markup}"\nright = "a"\nwrong = ["b"]\nwhy = "{markup}"'
    (tmp_path / "mine.toml").write_text(file_text)
    page = submit_answer(PageDriver("practice"), "b")
    assert page.app.header[0].value == escape_markdown(markup)
    assert html.escape(markup) in page.messages[-1]
    assert "no questions of that kind" in get_message_text(PageDriver("practice", kind="problems"))
    (tmp_path / "mine.toml").write_text(file_text[:-1])
    assert "mine.toml needs fixing" in get_message_text(PageDriver("practice"))
