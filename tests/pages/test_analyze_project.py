"""Undo, redo, Replace data, Open project and repeated clicks on the Analyze page."""

from copy import replace

import pytest
import streamlit as st

from pages.analyze import VIEWS
from regcore.project import PredictionInput, Project, edits, encode_project
from tests.analyze_driver import AnalyzeDriver, make_file

CSV = "id,x,kind,y\n" + "".join(f"r{x},{x},{'ab'[x % 2]},{x * x + x * x % 7}\n" for x in range(1, 41))
UNDO = "undo.repeatable"
REDO = "redo.repeatable"


def upload_file(page, uploader, content, name="other.csv"):
    content = content.encode() if isinstance(content, str) else content
    return page.set_widget("file_uploader", f"{uploader}.{page.session.upload_count}", (name, content, "text/plain"))


def test_reset_is_undone_and_retains_test_open_count():
    page = AnalyzeDriver(data="auto", view="compare", log="mpg", sealed=1, rivals="none")
    assert page.get_widget("button", UNDO).disabled
    expected = page.click_button("Open the test set").project.spec
    assert page.click_button("Reset").link == {"data": "auto"}
    assert page.project.spec.test_open_count == 1
    assert page.click_key(UNDO).project.spec == expected
    assert page.link["log"] == "mpg"
    assert page.click_key(REDO).link == {"data": "auto"}


def test_unusable_upload_does_not_displace_analysis():
    page = AnalyzeDriver(CSV)
    spec = page.project.spec
    for uploader, expected in [("file", "is a PDF"), ("replacement_file", "is a PDF"), ("project_file", "is damaged")]:
        assert expected in upload_file(page, uploader, b"%PDF-1.4").message_text
        assert page.project.spec is spec
    assert "was not opened" not in page.click_button("Dismiss").message_text


@pytest.mark.exhaustive
def test_ambiguous_replacement_is_applied_after_choice():
    page = AnalyzeDriver(CSV).replace_spec(excluded_rows=frozenset({2, 3}))
    upload_file(page, "replacement_file", CSV.replace("r2,2,a,8\n", "r2,2,a,8,9,9\n"))
    assert page.project.file.source.name == "mine.csv"
    page.click_key("pending.choice.0.0")
    assert page.project.file.source.name == "other.csv"
    assert "The analysis now uses other.csv" in page.message_text
    assert "other.csv" not in page.click_key(UNDO).message_text
    assert page.project.spec.excluded_rows == {2, 3}


@pytest.mark.exhaustive
def test_new_file_and_opened_project_are_undone():
    page = AnalyzeDriver(CSV).replace_spec(excluded_rows=frozenset({2}))
    spec = page.project.spec
    assert not upload_file(page, "file", CSV).project.spec.excluded_rows
    assert page.click_key(UNDO).project.spec == spec
    assert page.click_key(REDO).app.session_state["upload"].name == "other.csv"

    saved = Project.from_example("auto")
    saved.update_spec(edits.exclude_rows, [5])
    assert upload_file(page, "file", encode_project(saved), "a.reglab").link == {"data": "auto", "excluded": "5"}
    page.set_widget("selectbox", "data", "engel")
    assert page.set_widget("selectbox", "data", "auto").link == {"data": "auto", "excluded": "5"}


@pytest.mark.exhaustive
@pytest.mark.parametrize("view", VIEWS)
def test_repeating_any_button_callback_equals_one_click(view, monkeypatch):
    """Streamlit runs a callback again on a double click, with the arguments of the first click."""
    create_button = st.button
    call_count = 1

    def create_repeating_button(*arguments, args=(), **keywords):
        on_click = keywords.pop("on_click", None)

        def repeat_callback():
            for _ in range(call_count):
                on_click(*args)

        return create_button(*arguments, on_click=repeat_callback if on_click else None, **keywords)

    monkeypatch.setattr(st, "button", create_repeating_button)
    project = Project.from_file(make_file(f"{CSV}Total,820,,\n"))
    for changes in ({"log": ["x"]}, {"log": [], "predictors": ["x"]}):
        project.update_spec(edits.apply_remedy, project.analysis.model, changes)
    project.update_spec(edits.exclude_rows, [3])
    project.update_spec(edits.update_split, is_sealed=True, fold_count=2)
    project.update_spec(edits.set_alternative_models, [])
    project.update_spec(edits.update_prediction, input=PredictionInput.FILE)
    project.attach_prediction_file(make_file("x\n3\n"))
    page = AnalyzeDriver()

    def reset_page():
        page.session.upload_project = Project(project.spec, project.files.values())
        page.session.has_seen_notes = False
        page.app.session_state["presenting"] = False
        page.settings.load_link({"view": view, "selected": str(project.analysis.training_frame.index[0])})
        return page.run()

    def get_state():
        current = page.session.upload_project
        if current is None:
            return None
        state = [current.spec, dict(page.settings.values), page.app.session_state["presenting"]]
        current.undo_change()
        return [*state, replace(current.spec, test_open_count=0)]

    indices = [index for index, button in enumerate(reset_page().app.button) if not button.disabled]
    assert len(indices) >= 3
    for index in indices:
        states = []
        for call_count in (1, 2):  # noqa: B007
            button = reset_page().app.button[index].click()
            page.run()
            states.append(get_state())
        assert states[0] == states[1], button.label
