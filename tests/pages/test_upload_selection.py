"""The visitor's table stays selected across tabs, scenes and lessons."""

import numpy as np
import pandas as pd
import pytest

from regview.catalog import PAGES
from regview.lessons.context import LessonContext
from regview.lessons.introspection import define_lesson
from regview.state.upload import UPLOAD_SESSION_KEY, Upload
from tests.page_driver import PageDriver


def make_upload():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 3)), columns=["dose", "age", "weight"])
    return Upload("mine.csv", frame.assign(cured=rng.choice(["no", "yes"], 40)), "mine")


def show_lesson(session, path, link=None, **values):
    context = LessonContext(path, session)
    if link:
        context.settings.load_link(link)
    context.settings.values.update(values)
    define_lesson(context)
    context.settings.collect_ignored()
    return context


@pytest.fixture
def session():
    session = {UPLOAD_SESSION_KEY: make_upload()}
    show_lesson(session, "linear", {"data": "upload", "x": "2", "y": "1"})
    return session


@pytest.mark.parametrize("view", PAGES["logistic"].views)
def test_upload_is_selected_on_every_tab_of_another_lesson(session, view):
    assert show_lesson(session, "logistic", view=view).upload_key == "mine"


def test_columns_follow_to_another_lesson(session):
    assert show_lesson(session, "polynomial").settings.values.items() >= {"x": "2", "y": "1"}.items()


def test_scene_shows_example_and_upload_returns_after_close(session):
    scenes = LessonContext("linear", session).scenes
    scenes.open_scene(next(scene for scene in scenes.scenes if "points" in scene.reveal))
    assert not show_lesson(session, "linear").upload_key
    scenes.choose_option(0)
    assert not show_lesson(session, "linear").upload_key
    scenes.close_scene()
    context = show_lesson(session, "linear")
    assert context.upload_key == "mine"
    assert "points" not in context.settings.values


def test_changed_scene_keeps_example_until_tab_changes(session):
    scenes = LessonContext("linear", session).scenes
    scenes.open_scene(scenes.scenes[0])
    show_lesson(session, "linear", at="3").close_changed_scene()
    assert not scenes.current
    assert not show_lesson(session, "linear").upload_key
    assert show_lesson(session, "linear", view="bowl").upload_key == "mine"


def test_link_with_settings_shows_its_own_data(session):
    assert not show_lesson(session, "polynomial", {"degree": "9"}).upload_key


def test_unsuitable_table_falls_back_to_example_and_stays_selected(session):
    session[UPLOAD_SESSION_KEY] = Upload("mine.csv", make_upload().frame.drop(columns="cured"), "numbers")
    context = show_lesson(session, "logistic")
    assert not context.upload_key
    assert "lacks the columns" in context.credits[0]
    assert show_lesson(session, "trees").upload_key == "numbers"


def test_menu_selects_and_deselects_upload():
    page = PageDriver("linear", {UPLOAD_SESSION_KEY: make_upload()})
    for option in ["upload", "salary"]:
        page.app.selectbox("linear.data").set_value(option)
        selection = page.run().app.session_state["shared_data"].upload_selection
        assert selection.is_selected == (option == "upload")
