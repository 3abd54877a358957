"""A scene's text is shown only with the data and settings that it was written for."""

import pytest

from regview.catalog import LESSON_PATHS, PAGES
from regview.lessons.introspection import describe_view
from tests.page_driver import PageDriver
from tests.pages.scene_helpers import find_scene

SCENE_CASES = [
    pytest.param(path, scene, id=f"{path}-{scene.id}", marks=() if path == "data" else pytest.mark.exhaustive)
    for path in LESSON_PATHS
    for scene in PAGES[path].scenes
]


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize(("path", "scene"), SCENE_CASES)
def test_scene_stays_open_until_any_control_changes(path, scene, is_answered):
    link = {**scene.setup, "scene": scene.id} | ({**scene.reveal, "answer": "0"} if is_answered else {})
    view = describe_view(path, link)
    context = view.context
    assert context.scenes.current == scene
    values = dict(context.settings.values)
    played_slider = context.controller.primary_slider if scene.play and is_answered else None
    for name in [*view.controls, *view.sliders]:
        context.settings.values = values | {name: "123456"}
        context.close_changed_scene()
        assert bool(context.scenes.current) == bool(played_slider and name == played_slider.name), name


def test_switching_data_closes_scene():
    page = PageDriver("linear", scene="far-point")
    page.app.selectbox("linear.data").set_value("wages")
    assert page.run().link == {"view": "predict", "data": "wages"}
    assert not any("Predict:" in message for message in page.messages)


def test_answer_after_unrendered_change_moves_no_point():
    context = describe_view("linear", {"view": "predict", "scene": "far-point"}).context
    context.settings.values["data"] = "wages"
    context.scenes.choose_option(0)
    assert context.settings.values == {"view": "predict", "data": "wages"}


def test_link_with_only_scene_and_answer_applies_setup_and_reveal():
    page = PageDriver("linear", scene="far-point", answer=find_scene("linear", "far-point").right_index)
    assert page.readouts["Slope"].startswith("7.2")
    assert any("Right:" in message for message in page.messages)
