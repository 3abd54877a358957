from playwright.sync_api import expect

from benchmarks.harness import wait_until_idle
from regview.practice.question_bank import load_topics
from regview.practice.quiz import QuestionFilter, draw_items


def test_keyboard_answer_persists_across_navigation_to_lesson(visit):
    first_item, second_item = draw_items([load_topics()["descent"]], QuestionFilter.PROBLEMS, 2, 0)
    page = visit("practice?topics=descent&kind=problems")
    page.get_by_label("Your answer").fill(first_item.correct_answer.replace(".", ","))
    page.keyboard.press("Enter")
    expect(page.get_by_text(first_item.explanation)).to_be_visible()
    page.get_by_role("link", name="See it in Gradient descent").click()
    expect(page.get_by_role("slider", name="Iteration")).to_be_visible()
    wait_until_idle(page)
    page.go_back()
    expect(page.get_by_text("1 of 3 solved")).to_be_visible()
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.get_by_text(second_item.prompt[:12])).to_be_visible()
    expect(page.get_by_label("Your answer")).to_have_value("")


def test_submit_button_keeps_focus_from_check_to_next(visit):
    page = visit("practice?kind=cards&topics=trees")
    page.get_by_test_id("stRadio").get_by_role("radio").first.press("Space")
    page.get_by_role("button", name="Check").press("Enter")
    expect(page.get_by_role("button", name="Next")).to_be_focused()
