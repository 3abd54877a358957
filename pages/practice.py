"""Practice: concept cards and generated problems on every lesson, with a retry for each missed question."""

import streamlit as st

from regview.practice import forms
from regview.practice.progress import PracticeProgress, QuizSpec, StoredProgress
from regview.practice.question_bank import load_topics
from regview.practice.quiz import QuestionFilter
from regview.state.browser_store import DocumentType
from regview.state.control_group import MAX_SEED
from regview.widgets import navigation
from regview.widgets.page_layout import PageLayout
from regview.widgets.storage import get_store, show_storage_warning

FILTER_LABELS: dict[str, str] = {
    QuestionFilter.BOTH.value: "Concepts and problems",
    QuestionFilter.CARDS.value: "Concepts only",
    QuestionFilter.PROBLEMS.value: "Problems only",
}
LENGTH_LABELS = {"5": "5", "10": "10", "20": "20", "all": "All"}
QUESTION_WIDTH = 760  # In pixels. Keeps lines short enough to read.
PRESENTING_QUESTION_WIDTH = QUESTION_WIDTH * 3 // 2  # presenting.css enlarges the text by the same factor.
PROGRESS_DOCUMENT = DocumentType("practice", StoredProgress, is_shared=True)


def render() -> None:
    progress: PracticeProgress = st.session_state.setdefault("practice.progress", PracticeProgress())
    with PageLayout("practice", on_reset=progress.discard_active_quiz) as layout:
        can_interrupt = bool(layout.settings.unvalidated_names)  # A link has just named a quiz.
        topics = load_topics()
        topic_titles = {topic_id: topic.title for topic_id, topic in topics.items()}
        topic_ids = layout.toolbar.add_multiselect("topics", "Topics", topic_titles)
        question_filter = QuestionFilter(layout.options.add_menu("kind", "Questions", FILTER_LABELS))
        length = layout.options.add_choice("length", "How many", LENGTH_LABELS, "10")
        seed = layout.options.add_seed_input()
        selected_spec = QuizSpec(
            tuple(sorted(topic_ids)), question_filter, None if length == "all" else int(length), seed
        )

        if stored := get_store().receive_document(PROGRESS_DOCUMENT):
            progress.restore_quizzes(stored, topics)
            can_interrupt = bool(layout.settings.values) and stored.selected_spec != selected_spec
        get_store().track_document(PROGRESS_DOCUMENT, progress.to_stored)
        spec, quiz = progress.select_quiz(selected_spec, topics, can_interrupt=can_interrupt)

        fit = quiz.current_item.plotted_fit if quiz.current_item else None
        width = PRESENTING_QUESTION_WIDTH if layout.is_presenting else QUESTION_WIDTH
        with layout.body, st.container(gap="xsmall") if fit else st.container(width=width, key="question"):
            if spec != selected_spec and quiz.is_in_progress:
                forms.show_switch_offer(progress.activate_selection)
            forms.show_progress(quiz, spec.seed)
            if quiz.current_item:
                forms.show_question(quiz, f"answer.{quiz.current_item.seed}.{quiz.step_count}")
            else:
                forms.show_summary(quiz)
                next_seed = str((seed + 1) % (MAX_SEED + 1))
                arguments = ["seed", next_seed, "0"]
                st.button(
                    "New quiz", key="new_quiz", type="primary", on_click=layout.settings.write_value, args=arguments
                )
            show_storage_warning("this quiz may start again if you reload the page.")
        with layout.actions:
            forms.keep_focus(quiz)
        if fit:
            layout.show_live_view(lambda: forms.build_residual_frame(fit))


if __name__ == "__main__":
    navigation.render_app()
