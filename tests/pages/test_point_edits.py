"""Point edits: what discards them, what they reveal, and their download."""

import io
import json

import pandas as pd
import pytest

from regview.lessons.introspection import define_lesson, describe_view
from regview.state.upload import UPLOAD_SESSION_KEY, Upload
from tests.page_driver import PageDriver


@pytest.mark.parametrize(
    ("path", "link", "seed_name"),
    [
        ("linear", {"points": "2"}, "seed"),
        pytest.param("polynomial", {"points": "2"}, "seed", marks=pytest.mark.exhaustive),
        pytest.param("polynomial", {"points": "2", "data": "auto"}, "draws", marks=pytest.mark.exhaustive),
        pytest.param("exponential", {"points": "2"}, "seed", marks=pytest.mark.exhaustive),
        pytest.param("trees", {"points": "2", "view": "resample"}, "seed", marks=pytest.mark.exhaustive),
        pytest.param("logistic", {"points": "2", "view": "map"}, "map_seed", marks=pytest.mark.exhaustive),
        pytest.param("diagnostics", {"excluded": "2"}, "seed", marks=pytest.mark.exhaustive),
    ],
)
def test_new_seed_discards_row_edits(path, link, seed_name):
    page = PageDriver(path, **link)
    assert "2" in page.link.values()
    page.app.number_input(f"{path}.{seed_name}").set_value(77)
    assert not page.run().link.keys() & {"points", "excluded"}


@pytest.mark.parametrize(("path", "view"), [("linear", "eye"), ("exponential", "hand")])
def test_drag_across_page_runs_is_one_edit_and_hides_best_fit(path, view):
    context = describe_view(path, {"view": view}).context
    for y in range(40, 45):
        context.controller.handle_event({"kind": "drag", "name": "points", "row": 3, "x": 5, "y": y, "gesture": 1})
        define_lesson(context)  # Without the websocket, each step reruns the page.
    assert context.controller.points.edits == [(3, (5, 44))]
    frame = describe_view(path, context.settings.values).frame
    assert not [readout for readout in frame.readouts if readout.label.startswith("Best")]


def test_download_has_edited_points_and_escaped_names():
    upload = Upload("mine.csv", pd.DataFrame({"=dose": [1.0, 2, 3, 4], "effect": [2.0, 5, 6, 9]}), "mine")
    page = PageDriver("linear", {UPLOAD_SESSION_KEY: upload}, data="upload", points="1_2~2.5~4")
    next(button for button in page.app.button if button.label == "Download as CSV").click()
    (action,) = [
        item for item in page.run().app.get("bidi_component") if item.proto.component_name == "browser_actions"
    ]
    downloaded = pd.read_csv(io.StringIO(json.loads(action.proto.json)["text"]))
    assert downloaded.to_dict("list") == {"'=dose": [2.5, 3, 4], "effect": [4, 6, 9]}
