"""The Practice page's Streamlit elements: progress, the question form with its solution, and the final summary."""

from collections.abc import Callable

import streamlit as st

from regcore import DataError
from regcore.formatting import format_count
from regcore.models.ols import LeastSquaresFit
from regcore.teaching.exercises import MAX_ANSWER_LENGTH
from regview.catalog import PAGES
from regview.figures.diagnostics import ResidualPlots
from regview.formatting import escape_markdown
from regview.live.frame import Readout, ViewFrame
from regview.practice.quiz import Quiz, QuizItem, Response
from regview.widgets import browser_actions, site
from regview.widgets.messages import show_message

_INPUT_ERROR_KEY = "practice.input_error"


def show_progress(quiz: Quiz, seed: int) -> None:
    """Show the progress bar and status line of `quiz`, which was drawn with `seed`."""
    parts = []
    if item := quiz.current_item:
        parts.append(f"{item.topic_title}, another try" if item.miss_count else item.topic_title)
    parts += [f"{quiz.solved_count} of {len(quiz.items)} solved", f"Seed {seed}"]
    if quiz.response and not quiz.response.is_correct:
        parts.append("This one will come back")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(quiz.solved_count / len(quiz.items), width=140)
        show_message(" · ".join(parts), "quiet")


def show_switch_offer(switch_quiz: Callable[[], None]) -> None:
    """Say that the quiz in progress differs from the selected one, with a button that calls `switch_quiz`."""
    with st.container(horizontal=True, vertical_alignment="center"):
        show_message("You are partway through a quiz with other choices. It is kept if you switch.", "quiet")
        st.button("Switch quiz", on_click=switch_quiz)


def show_question(quiz: Quiz, input_key: str) -> None:
    """Show the current item of `quiz`. `input_key` must be new for each attempt, so that no answer carries over."""
    item = quiz.queue[0]
    with st.form("question", border=not item.plotted_fit):
        if item.plotted_fit:  # A single row leaves room for the plot.
            container = st.container(key="banner", horizontal=True, vertical_alignment="center")
            with container:
                show_message(item.prompt)
        else:
            container = st.container(gap="medium")
            container.header(escape_markdown(item.prompt), anchor=False)
        with container:
            _show_answer_input(item, quiz.response, input_key)
            _show_buttons(quiz, input_key)
    if input_error := st.session_state.pop(_INPUT_ERROR_KEY, ""):
        show_message(input_error, "warning")
    if quiz.response:
        show_message(_format_outcome(item, quiz.response), "note" if quiz.response.is_correct else "warning")
        show_message(item.explanation)


def show_summary(quiz: Quiz) -> None:
    """Show the score of the completed `quiz`, and review its missed items."""
    item_count = len(quiz.items)
    missed_count = len(quiz.missed_items)
    st.header(f"{item_count - missed_count} of {item_count} right the first time", anchor=False)
    if missed_count:
        show_message(f"You came back and solved {format_count(missed_count, 'question')} more. Worth another look:")
    for item in quiz.missed_items:
        with st.container(border=True, gap="xsmall"):
            show_message(item.prompt)
            show_message(f"{item.correct_answer.rstrip('.')}. {item.explanation}", "quiet")
            _show_lesson_link(item)


def keep_focus(quiz: Quiz) -> None:
    """After each step of `quiz`, move the keyboard focus to the control that the learner needs next."""
    if not quiz.current_item:
        selector = ".st-key-new_quiz button"
    elif quiz.response:
        selector = ".st-key-submit button"
    else:
        selector = ".stForm input:enabled"
    browser_actions.move_focus(selector, f"{quiz.step_count} {selector}")


def build_residual_frame(fit: LeastSquaresFit) -> ViewFrame:
    """Build the two residual plots of `fit` that a card with a `plot` asks about."""
    plots = ResidualPlots(fit)
    figures = [plots.plot_against_fitted(), plots.plot_in_order()]
    readouts = [Readout("Rows", fit.summary["n"]), Readout("R²", fit.summary["r2"])]
    sentence = "The same residuals, against the fitted values and in the order in which the rows were recorded."
    return ViewFrame(figures, readouts, sentence, equal_widths=True)


def _show_answer_input(item: QuizItem, response: Response | None, input_key: str) -> None:
    options = item.options
    if response:  # Streamlit discards a widget's value while another page is open.
        st.session_state[input_key] = response.text or (None if options else "")
    if options:
        st.radio(
            escape_markdown(item.prompt),
            options,
            index=None,
            format_func=escape_markdown,
            key=input_key,
            disabled=response is not None,
            horizontal=item.plotted_fit is not None,
            label_visibility="collapsed",
        )
    else:
        label = "Your answer: a decimal (two places are enough), a fraction or a percent"
        st.text_input(label, key=input_key, max_chars=MAX_ANSWER_LENGTH, autocomplete="off", width=460)


def _show_buttons(quiz: Quiz, input_key: str) -> None:
    # Check and Next share a key, so that the keyboard focus stays on the button.
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        if quiz.response:
            st.form_submit_button("Next", key="submit", type="primary", on_click=quiz.advance_queue)
            _show_lesson_link(quiz.queue[0])
        else:
            st.form_submit_button("Check", key="submit", type="primary", on_click=_submit_input, args=[quiz, input_key])
            st.form_submit_button("Show me", key="reveal", type="tertiary", on_click=quiz.submit_answer, args=[None])


def _submit_input(quiz: Quiz, input_key: str) -> None:
    text = st.session_state.get(input_key)
    if text is None:
        st.session_state[_INPUT_ERROR_KEY] = "Choose an option first."
        return
    try:
        quiz.submit_answer(text)
    except DataError as error:
        st.session_state[_INPUT_ERROR_KEY] = str(error)


def _format_outcome(item: QuizItem, response: Response) -> str:
    answer = f"“{item.correct_answer.rstrip('.')}.”" if item.options else f"{item.correct_answer}."
    if response.is_correct:
        return f"Right: {answer}"
    parts = ["Not quite." if response.text else "", response.feedback, f"The answer: {answer}"]
    return " ".join(filter(None, parts))


def _show_lesson_link(item: QuizItem) -> None:
    if link := item.link:
        label = f"See it in {PAGES[link.path].title} →"
        st.page_link(site.get_streamlit_page(link.path), label=label, query_params=dict(link.settings))
